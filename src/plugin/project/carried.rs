//! The user's room, HRTF and headphone EQ as a project carries them, so that it opens without their files.
//!
//! The plugin always plays from these bytes, so a project sounds the same on the day that it is made and ever after.

use crate::error::Context;
use crate::headphones::HeadphoneEq;
use crate::hrtf::HrtfSet;
use crate::response::measured::MeasuredResponse;
use crate::room::{ProbeBundle, Recipe, RoomFile};
use crate::scene::{Id, Identified, Loader, MeasuredEntry, RoomAsset, RoomChoice, Scene};
use crate::sharing::Shared;
use crate::{Error, Result};

/// However many instances carry the same bytes, they are in memory once, and so is what is made from them.
pub type Packed = Identified<Vec<u8>>;

pub(super) fn pack(bytes: Vec<u8>) -> Result<Packed> {
    static PACKS: Shared<Id, Vec<u8>> = Shared::new();
    let id = blake3::hash(&bytes).into();
    Ok(Identified { id, value: PACKS.get_or_make(id, || Ok(bytes))? })
}

pub fn unpack_recipe(packed: &Packed) -> Result<Recipe> {
    let recipe: Recipe = postcard::from_bytes(&packed.value).within("the saved room")?;
    recipe.validate().within("the saved room")?;
    Ok(recipe)
}

fn unpack<T>(packed: &Packed, store: &Shared<Id, T>, read: fn(&[u8]) -> Result<T>) -> Result<Identified<T>> {
    Ok(Identified { id: packed.id, value: store.get_or_make(packed.id, || read(&packed.value))? })
}

/// Each is `None` if the scene names no such file, or until that has been read.
#[derive(Clone, Default, PartialEq)]
pub struct Carried {
    /// A measured response if the scene's room is one, and otherwise a recipe.
    pub room: Option<Packed>,
    pub hrtf: Option<Packed>,
    pub headphone_eq: Option<Packed>,
    /// What had to be guessed when the room was read. It is not saved.
    pub notes: Vec<String>,
}

impl Carried {
    /// Reads the files that the scene names and that are not carried yet. Nothing is baked.
    pub fn complete(&mut self, scene: &Scene) -> Result<()> {
        if let (None, Some(path)) = (&self.hrtf, &scene.hrtf.file) {
            self.hrtf = Some(pack(HrtfSet::from_sofa(path)?.to_bytes())?);
        }
        if let (None, Some(path)) = (&self.headphone_eq, &scene.output.headphone_eq) {
            self.headphone_eq = Some(pack(HeadphoneEq::read(path)?.to_bytes())?);
        }
        let (None, Some(choice)) = (&self.room, &scene.room) else { return Ok(()) };
        let warnings = &mut self.notes;
        let recipe = match choice {
            RoomChoice::Factory(_) => return Ok(()),
            RoomChoice::Measured(MeasuredEntry { ir, layout }) => {
                self.room = Some(pack(MeasuredResponse::read(ir, *layout)?.to_bytes())?);
                return Ok(());
            }
            RoomChoice::File(path) if ProbeBundle::is_meant_by(path) => ProbeBundle::read(path)?.recipe,
            RoomChoice::File(path) => RoomFile::read(path)?.load(warnings).in_file(path)?,
            RoomChoice::InPlace(file) => file.load(warnings).within("room")?,
        };
        self.carry_recipe(&recipe)
    }

    pub fn carry_recipe(&mut self, recipe: &Recipe) -> Result<()> {
        self.room = Some(pack(postcard::to_stdvec(recipe).map_err(Error::new)?)?);
        Ok(())
    }

    pub fn load_hrtf(&self, scene: &Scene, loader: &mut Loader) -> Result<Identified<HrtfSet>> {
        static SETS: Shared<Id, HrtfSet> = Shared::new();
        let Some(packed) = &self.hrtf else { return loader.hrtf(&scene.hrtf) };
        let set = unpack(packed, &SETS, HrtfSet::from_bytes).within("the saved HRTF")?;
        loader.warnings.extend_from_slice(set.warnings());
        Ok(set)
    }

    pub fn load_headphone_eq(&self) -> Result<Option<Identified<HeadphoneEq>>> {
        static EQS: Shared<Id, HeadphoneEq> = Shared::new();
        let load = |packed| unpack(packed, &EQS, HeadphoneEq::from_bytes).within("the saved headphone EQ");
        self.headphone_eq.as_ref().map(load).transpose()
    }

    /// A factory room or a measured response.
    pub fn load_unbaked_room(&self, choice: &RoomChoice, loader: &mut Loader) -> Result<RoomAsset> {
        static RESPONSES: Shared<Id, MeasuredResponse> = Shared::new();
        let Some(packed) = &self.room else { return loader.room(choice) };
        unpack(packed, &RESPONSES, MeasuredResponse::from_bytes).within("the saved response").map(RoomAsset::Measured)
    }
}

#[cfg(fuzzing)]
impl super::Project {
    pub(crate) fn unpack_carried(&self) -> Result<()> {
        let (Carried { room, hrtf, .. }, is_measured) =
            (&self.carried, matches!(self.scene.room, Some(RoomChoice::Measured(_))));
        match room {
            Some(room) if is_measured => drop(MeasuredResponse::from_bytes(room)?),
            Some(room) => drop(unpack_recipe(room)?),
            None => {}
        }
        hrtf.as_ref().map(|hrtf| HrtfSet::from_bytes(hrtf)).transpose()?;
        self.carried.load_headphone_eq().map(drop)
    }
}
