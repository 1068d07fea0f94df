//! Writes a project as a scene file that the CLI renders as the plugin sounds.

use std::path::Path;

use super::apply_offsets::apply_offsets;
use crate::player::Offsets;
use crate::plugin::Loaded;
use crate::scene::{EmbeddedAssets, RoomAsset, RoomChoice, Scene};
use crate::{Error, Result, files};

impl Loaded {
    /// The scene with the host's parameters in it.
    pub fn scene_with_offsets(&self, offsets: &Offsets) -> Scene {
        Scene { sample_rate: self.score.config.rate_hz, ..apply_offsets(&self.project.scene, &self.score, offsets) }
    }

    /// Fails if writing `output` would replace a file that the scene is made from.
    pub fn protect_files(&self, output: &Path) -> Result<()> {
        files::protect_inputs(&self.project.scene.files(), output)
    }

    /// Writes the scene file. A room that its files no longer describe is written beside it, as a bundle. Returns
    /// warnings.
    pub fn export(&self, offsets: &Offsets, path: &Path) -> Result<Vec<String>> {
        self.protect_files(path)?;
        let mut scene = self.scene_with_offsets(offsets);
        let embedded = &self.project.embedded;
        let room_alone = Scene { room: scene.room.clone(), ..Scene::default() };
        let mut on_disk = EmbeddedAssets::default();
        let is_on_disk = on_disk.complete(&room_alone).is_ok() && on_disk.room == embedded.room;
        if let Some(room) = self.assets.room.as_ref().and_then(RoomAsset::traced).filter(|_| !is_on_disk) {
            // The hash in the name keeps this from replacing another bundle, which other scenes may use.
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
