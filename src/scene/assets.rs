//! Loads what a scene names. Whatever another engine in the process already holds is shared, not loaded again.

use std::collections::BTreeMap;
use std::ops::Deref;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::document::{HrtfChoice, Scene};
use super::recording::{LoadedMaster, Recording};
use super::room_choice::{MeasuredEntry, RoomChoice};
use crate::Result;
use crate::error::{Context, Error};
use crate::headphones::HeadphoneEq;
use crate::hrtf::HrtfSet;
use crate::response::measured::MeasuredResponse;
use crate::room::{BakeMonitor, ProbeBundle, Recipe, Room, RoomFile, bake_cached, factory};
use crate::sharing::Shared;

pub type Id = [u8; blake3::OUT_LEN];

/// Shared data with a hash of where it came from, by which it is compared and what is made from it is shared too.
pub struct Identified<T> {
    pub id: Id,
    pub value: Arc<T>,
}

impl<T> Identified<T> {
    fn shared(store: &Shared<Id, T>, origin: &[u8], make: impl FnOnce() -> Result<T>) -> Result<Self> {
        let id = blake3::hash(origin).into();
        Ok(Self { id, value: store.get_or_make(id, make)? })
    }

    /// Identifies what `read` makes of a file by its path, size and date, and by `options`.
    fn from_file(store: &Shared<Id, T>, path: &Path, options: &str, read: impl FnOnce() -> Result<T>) -> Result<Self> {
        let facts = path.metadata().in_file(path)?;
        let origin = format!("{path:?} {} {:?} {options}", facts.len(), facts.modified().ok());
        Self::shared(store, origin.as_bytes(), read)
    }
}

impl<T> Clone for Identified<T> {
    fn clone(&self) -> Self {
        Self { id: self.id, value: Arc::clone(&self.value) }
    }
}

impl<T> PartialEq for Identified<T> {
    fn eq(&self, other: &Self) -> bool {
        self.id == other.id
    }
}

impl<T> Deref for Identified<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.value
    }
}

#[derive(Clone, PartialEq)]
pub enum RoomAsset {
    Traced(Identified<Room>),
    Measured(Identified<MeasuredResponse>),
}

impl RoomAsset {
    pub fn traced(&self) -> Option<&Arc<Room>> {
        match self {
            Self::Traced(room) => Some(&room.value),
            Self::Measured(_) => None,
        }
    }
}

#[derive(Clone)]
pub struct Assets {
    pub room: Option<RoomAsset>,
    pub hrtf: Identified<HrtfSet>,
    pub headphone_eq: Option<Identified<HeadphoneEq>>,
    /// By path, and whether it is played as a loop. A sound that is not here is silent.
    pub recordings: BTreeMap<(PathBuf, bool), Arc<Recording>>,
    pub masters: BTreeMap<PathBuf, Arc<LoadedMaster>>,
}

static ROOMS: Shared<Id, Room> = Shared::new();
static RESPONSES: Shared<Id, MeasuredResponse> = Shared::new();
static HRTF_SETS: Shared<Id, HrtfSet> = Shared::new();
static HEADPHONE_EQS: Shared<Id, HeadphoneEq> = Shared::new();

pub struct Loader<'a> {
    pub rate_hz: u32,
    /// For rooms that have to be baked.
    pub monitor: &'a BakeMonitor,
    pub warnings: Vec<String>,
}

impl<'a> Loader<'a> {
    pub fn new(rate_hz: u32, monitor: &'a BakeMonitor) -> Self {
        Self { rate_hz, monitor, warnings: Vec::new() }
    }

    /// The room comes last, so that no bake precedes a simple mistake.
    pub fn assets(&mut self, scene: &Scene) -> Result<Assets> {
        let mut recordings = BTreeMap::new();
        for (path, looping) in scene.recordings() {
            recordings.insert((path.to_owned(), looping), Recording::load(path, self.rate_hz, looping)?);
        }
        let mut masters = BTreeMap::new();
        for path in scene.sources.iter().filter_map(|source| source.adm.as_ref()) {
            masters.insert(path.clone(), self.master(path)?);
        }
        let assets = Assets {
            hrtf: self.hrtf(&scene.hrtf)?,
            headphone_eq: scene.output.headphone_eq.as_deref().map(Self::headphone_eq).transpose()?,
            room: scene.room.as_ref().map(|choice| self.room(choice)).transpose()?,
            recordings,
            masters,
        };
        if let Some(RoomAsset::Measured(response)) = &assets.room {
            self.warnings.extend(response.warning_about(&scene.room_controls).map(str::to_owned));
        }
        Ok(assets)
    }

    pub fn master(&mut self, path: &Path) -> Result<Arc<LoadedMaster>> {
        let master = LoadedMaster::load(path, self.rate_hz)?;
        self.warnings.extend_from_slice(&master.metadata.warnings);
        Ok(master)
    }

    pub fn hrtf(&mut self, choice: &HrtfChoice) -> Result<Identified<HrtfSet>> {
        let name = choice.name.as_deref().unwrap_or(HrtfSet::BUILT_IN_NAMES[0]);
        let set = match &choice.file {
            Some(path) => Identified::from_file(&HRTF_SETS, path, "", || HrtfSet::from_sofa(path))?,
            None => Identified::shared(&HRTF_SETS, name.as_bytes(), || HrtfSet::built_in(name))?,
        };
        self.warnings.extend_from_slice(set.warnings());
        Ok(set)
    }

    pub fn headphone_eq(path: &Path) -> Result<Identified<HeadphoneEq>> {
        Identified::from_file(&HEADPHONE_EQS, path, "", || HeadphoneEq::read(path))
    }

    pub fn room(&mut self, choice: &RoomChoice) -> Result<RoomAsset> {
        let room = match choice {
            RoomChoice::Measured(MeasuredEntry { ir, layout }) => {
                let read = || MeasuredResponse::read(ir, *layout);
                return Identified::from_file(&RESPONSES, ir, &format!("{layout:?}"), read).map(RoomAsset::Measured);
            }
            RoomChoice::Factory(name) => {
                let bundle = || factory::bundle(name).unwrap_or_else(|| Err(no_such_room(Path::new(name))));
                Identified::shared(&ROOMS, name.as_bytes(), || bundle().map(Room::new))?
            }
            RoomChoice::File(path) if !path.exists() => return Err(no_such_room(path)),
            RoomChoice::File(path) if ProbeBundle::is_meant_by(path) => {
                Identified::from_file(&ROOMS, path, "", || ProbeBundle::read(path).map(Room::new))?
            }
            RoomChoice::File(path) => self.room_from_file(&RoomFile::read(path)?).in_file(path)?,
            RoomChoice::InPlace(file) => self.room_from_file(file).within("room")?,
        };
        Ok(RoomAsset::Traced(room))
    }

    fn room_from_file(&mut self, file: &RoomFile) -> Result<Identified<Room>> {
        let recipe = file.load(&mut self.warnings)?;
        self.baked(recipe)
    }

    /// From memory, from the cache, or baked now.
    pub fn baked(&mut self, recipe: Recipe) -> Result<Identified<Room>> {
        let origin = postcard::to_stdvec(&recipe).map_err(Error::new)?;
        let room = Identified::shared(&ROOMS, &origin, || bake_cached(recipe, self.monitor).map(Room::new))?;
        self.warnings.extend(room.bundle().report.warnings());
        Ok(room)
    }
}

fn no_such_room(path: &Path) -> Error {
    let names: Vec<&str> = factory::names().collect();
    Error::new(format_args!(
        "{}: there is no such file or factory room; those are {}",
        path.display(),
        names.join(", ")
    ))
}
