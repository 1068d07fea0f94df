//! Renders the test sessions, which `tests/sessions/README.md` describes, to files that one can listen to.

use std::env::consts::EXE_SUFFIX;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::project::{Result, bundle, run, target_folder};

const SESSIONS: &str = "tests/sessions";

/// Writes each session's input, its preset and its bounce through the CLAP. Returns the folder that holds them.
pub fn render(flags: &[String]) -> Result<PathBuf> {
    let (clap, target) = (bundle(flags)?.join("Roomwalk.clap"), target_folder()?);
    let profile = if flags.iter().any(|flag| flag == "--release") { "release" } else { "debug" };
    let roomwalk = |verb: &str, scene: PathBuf, output: PathBuf| {
        let mut command = Command::new(target.join(profile).join(format!("roomwalk{EXE_SUFFIX}")));
        command.arg(verb).arg(scene).arg("-o").arg(output);
        command
    };
    for entry in Path::new(SESSIONS).read_dir()? {
        let session = entry?.path();
        let Some(name) = session.file_name().filter(|_| session.join("scene.json").is_file()) else { continue };
        let out = target.join("sessions").join(name);
        fs::create_dir_all(&out)?;
        run(&mut roomwalk("render", session.join("input.json"), out.join("input.wav")))?;
        let mut preset = roomwalk("preset", session.join("scene.json"), out.join("scene.vstpreset"));
        run(preset.args(name.to_string_lossy().starts_with("bus-").then_some("--bus")))?;
        let mut bounce = roomwalk("render", session.join("scene.json"), out.join("clap.wav"));
        bounce.arg("--input").arg(out.join("input.wav")).arg("--plugin").arg(&clap);
        run(bounce.arg("--automation").arg(session.join("automation.json")))?;
        println!("Rendered {}", out.join("clap.wav").display());
    }
    Ok(target.join("sessions"))
}

pub fn compare_with_ardour(flags: &[String]) -> Result {
    let (renders, vst3) = (render(flags)?, target_folder()?.join("bundled/Roomwalk.vst3"));
    run(Command::new("python3").arg(Path::new(SESSIONS).join("in_ardour.py")).arg(vst3).arg(renders))
}
