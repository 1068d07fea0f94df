//! Catches an output's name that would cost the user a file, or mislead them.

use std::path::{Path, PathBuf};

use super::loading::{has_extension, is_mesh};
use crate::Result;
use crate::error::ensure;

pub fn check_output<'a>(output: &Path, inputs: impl IntoIterator<Item = &'a PathBuf>) -> Result<()> {
    let name = output.display();
    let is_input = |file| inputs.into_iter().any(|input| input.canonicalize().is_ok_and(|input| input == file));
    ensure!(!output.canonicalize().is_ok_and(is_input), "{name}: this is also an input; choose another name");
    ensure!(!is_mesh(output), "{name}: this is a mesh's name, and Roomwalk writes none; choose another");
    let is_other_audio = has_extension(output, &["flac", "aif", "aiff", "mp3", "ogg", "opus", "m4a"]);
    ensure!(!is_other_audio, "{name}: Roomwalk writes audio as WAV only; end the name in .wav");
    Ok(())
}
