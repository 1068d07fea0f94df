//! `roomwalk preset`: a scene as a `.vstpreset`.

use std::path::PathBuf;

use super::loading::{load, read_scene, scene_files};
use super::outputs::check_output;
use super::warn;
use crate::error::Context;
use crate::plugin::{Kind, vst3_preset};
use crate::{Result, files};

#[derive(clap::Args)]
pub struct Arguments {
    /// A scene file or a factory scene
    scene: PathBuf,
    /// The .vstpreset file to write
    #[arg(short, long)]
    output: PathBuf,
    /// Writes it for Roomwalk Bus
    #[arg(long)]
    bus: bool,
}

pub fn run(arguments: Arguments) -> Result<()> {
    let scene = read_scene(&arguments.scene)?;
    check_output(&arguments.output, &scene_files(&scene, &arguments.scene))?;
    let kind = if arguments.bus { Kind::Bus } else { Kind::Insert };
    // Mistakes show here and not in a DAW, and the room's bake is in the cache when the plugin wants it.
    load(&scene)?;
    warn(&kind.misfits(&scene));
    files::write(&arguments.output, &vst3_preset(&scene, kind).in_file(&arguments.scene)?)
}
