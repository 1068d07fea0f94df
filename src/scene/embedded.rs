//! The user's room, HRTF and headphone EQ as bytes that a project embeds, so that it opens without their files.
//!
//! The plugin always plays from these bytes, so a project sounds the same on the day that it is made and ever after.

use super::assets::{Id, Identified, Loader};
use super::document::Scene;
use super::room_choice::RoomChoice;
use crate::Result;
use crate::sharing::Shared;

/// However many instances embed the same bytes, they are in memory once, and so is what is made from them.
pub type EmbeddedBytes = Identified<Vec<u8>>;

impl EmbeddedBytes {
    pub fn new(bytes: Vec<u8>) -> Result<Self> {
        static STORE: Shared<Id, Vec<u8>> = Shared::new();
        let id = blake3::hash(&bytes).into();
        Ok(Self { id, value: STORE.get_or_make(id, || Ok(bytes))? })
    }
}

/// Each is `None` if the scene names no such file, or until that has been read.
#[derive(Clone, Default, PartialEq)]
pub struct EmbeddedAssets {
    /// A measured response if the scene's room is one, and otherwise a recipe.
    pub room: Option<EmbeddedBytes>,
    pub hrtf: Option<EmbeddedBytes>,
    pub headphone_eq: Option<EmbeddedBytes>,
    /// What had to be guessed when the room was read. It is not saved.
    pub notes: Vec<String>,
}

impl EmbeddedAssets {
    /// Reads the files that the scene names and that are not embedded yet. Nothing is baked.
    pub fn complete(&mut self, scene: &Scene) -> Result<()> {
        if let (None, Some(path)) = (&self.hrtf, &scene.hrtf.file) {
            self.hrtf = Some(EmbeddedBytes::new(Loader::read_hrtf(path)?.to_bytes())?);
        }
        if let (None, Some(path)) = (&self.headphone_eq, &scene.output.headphone_eq) {
            self.headphone_eq = Some(EmbeddedBytes::new(Loader::read_headphone_eq(path)?.to_bytes())?);
        }
        let bytes = match scene.room.as_ref().filter(|_| self.room.is_none()) {
            None | Some(RoomChoice::Factory(_)) => return Ok(()),
            Some(RoomChoice::Measured(entry)) => Loader::read_response(entry)?.to_bytes(),
            Some(choice) => Loader::read_recipe(choice, &mut self.notes)?.to_bytes(),
        };
        self.room = Some(EmbeddedBytes::new(bytes)?);
        Ok(())
    }
}
