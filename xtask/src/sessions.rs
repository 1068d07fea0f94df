//! Renders the test sessions, which `tests/sessions/README.md` describes, to files that one can listen to.

use std::env::consts::EXE_SUFFIX;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::project::{Result, TEST_CACHE, bundle, run, target_folder};

pub const SESSIONS: &str = "tests/sessions";

/// Builds for this system with cargo's `flags`, and renders. Returns the folder that holds the renders.
pub fn render(flags: &[String]) -> Result<PathBuf> {
    let (clap, target) = (bundle(flags)?.join("Roomwalk.clap"), target_folder()?);
    let profile = if flags.iter().any(|flag| flag == "--release") { "release" } else { "debug" };
    let program = target.join(profile).join(format!("roomwalk{EXE_SUFFIX}"));
    let renders = target.join("sessions");
    render_with(|| Command::new(&program), &clap, &renders)?;
    Ok(renders)
}

/// Writes each session's input, its preset and its bounce through `clap` into `renders`, with the CLI that `cli`
/// starts.
pub fn render_with(cli: impl Fn() -> Command, clap: &Path, renders: &Path) -> Result {
    let cache = target_folder()?.join(TEST_CACHE);
    let roomwalk = |verb: &str, scene: PathBuf, output: PathBuf| {
        let mut command = cli();
        command.env("ROOMWALK_CACHE", &cache).arg(verb).arg(scene).arg("-o").arg(output);
        command
    };
    for entry in Path::new(SESSIONS).read_dir()? {
        let session = entry?.path();
        let Some(name) = session.file_name().filter(|_| session.join("scene.json").is_file()) else { continue };
        let out = renders.join(name);
        fs::create_dir_all(&out)?;
        run(&mut roomwalk("render", session.join("input.json"), out.join("input.wav")))?;
        let mut preset = roomwalk("preset", session.join("scene.json"), out.join("scene.vstpreset"));
        run(preset.args(name.to_string_lossy().starts_with("bus-").then_some("--bus")))?;
        let mut bounce = roomwalk("render", session.join("scene.json"), out.join("clap.wav"));
        bounce.arg("--input").arg(out.join("input.wav")).arg("--plugin").arg(clap);
        run(bounce.arg("--automation").arg(session.join("automation.json")))?;
        println!("Rendered {}", out.join("clap.wav").display());
    }
    Ok(())
}

pub fn compare_with_ardour(flags: &[String]) -> Result {
    let (renders, vst3) = (render(flags)?, target_folder()?.join("bundled/Roomwalk.vst3"));
    run(Command::new("python3").arg(Path::new(SESSIONS).join("in_ardour.py")).arg(vst3).arg(renders))
}
