//! Writes a project as a scene file that the CLI renders as the plugin sounds.

use std::path::Path;

use super::folding::fold;
use crate::player::Offsets;
use crate::plugin::Loaded;
use crate::scene::{Carried, RoomAsset, RoomChoice, Scene};
use crate::{Error, Result, files};

impl Loaded {
    /// The scene with the host's parameters in it.
    pub fn folded_scene(&self, offsets: &Offsets) -> Scene {
        Scene { sample_rate: self.score.blueprint.rate_hz, ..fold(&self.project.scene, &self.score, offsets) }
    }

    /// A room that its files no longer describe goes beside the scene, as a bundle. Returns warnings.
    pub fn export(&self, offsets: &Offsets, path: &Path) -> Result<Vec<String>> {
        let (mut scene, carried) = (self.folded_scene(offsets), &self.project.carried);
        let room_alone = Scene { room: scene.room.clone(), ..Scene::default() };
        let mut on_disk = Carried::default();
        let is_on_disk = on_disk.complete(&room_alone).is_ok() && on_disk.room == carried.room;
        if let Some(room) = self.assets.room.as_ref().and_then(RoomAsset::traced).filter(|_| !is_on_disk) {
            // Never over another bundle, which other scenes may use.
            let bytes = room.bundle().to_bytes();
            let bundle = path.with_extension(format!("{}.probes", &blake3::hash(&bytes).to_hex()[..8]));
            files::write(&bundle, &bytes)?;
            scene.room = bundle.file_name().map(|name| RoomChoice::File(name.into()));
        }
        files::write(path, (serde_json::to_string_pretty(&scene).map_err(Error::from_cause)? + "\n").as_bytes())?;

        let response = match &scene.room {
            Some(RoomChoice::Measured(entry)) => Some(&entry.ir),
            _ => None,
        };
        let named = [response, scene.hrtf.file.as_ref(), scene.output.headphone_eq.as_ref()].into_iter().flatten();
        let gone = named.filter(|file| !file.exists()).chain(self.missing.keys());
        Ok(gone.map(|file| format!("{}: the scene names it, and it is not there", file.display())).collect())
    }
}
