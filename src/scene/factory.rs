//! The scenes and sounds that are built in.

use std::path::Path;

use super::Scene;
use crate::Result;
use crate::audio_file::Audio;
use crate::error::bail;

/// In place of a file's path, this and a name mean a built-in sound.
const SOUND_PREFIX: &str = "factory:";

const SCENES: [(&str, &str); 0] = [];

pub fn names() -> impl Iterator<Item = &'static str> {
    SCENES.iter().map(|&(name, _)| name)
}

pub fn scene(name: &str) -> Option<Result<Scene>> {
    SCENES.iter().find(|scene| scene.0 == name).map(|(_, text)| Scene::parse(text))
}

pub(super) fn sound_name(path: &Path) -> Option<&str> {
    path.to_str()?.strip_prefix(SOUND_PREFIX)
}

pub(super) fn sound(name: &str) -> Result<Audio> {
    bail!("there is no built-in sound `{name}`")
}
