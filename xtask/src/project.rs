//! What the tasks share: running cargo, and where it puts things. They run in the project's root.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

pub type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error + Send + Sync>>;

pub const BUNDLES: [&str; 2] = ["Roomwalk.clap", "Roomwalk.vst3"];

pub fn cargo(verb: &str) -> Command {
    let mut command = Command::new(env!("CARGO"));
    command.arg(verb);
    command
}

pub fn run(command: &mut Command) -> Result {
    let status = command.status().map_err(|error| format!("{}: {error}", command.get_program().display()))?;
    if status.success() { Ok(()) } else { Err(format!("{command:?} failed").into()) }
}

pub fn target_folder() -> Result<PathBuf> {
    Ok(cargo_metadata::MetadataCommand::new().no_deps().exec()?.target_directory.into())
}

/// Builds the bundles with cargo's `flags`, and returns the folder that they and the CLI are in.
pub fn bundle(flags: &[String]) -> Result<PathBuf> {
    let arguments = ["bundle", "roomwalk"].map(String::from).into_iter().chain(flags.iter().cloned());
    nice_plug_xtask::main_with_args("cargo xtask", arguments)?;
    Ok(target_folder()?.join("bundled"))
}

/// Replaces `to` with a copy of a file or a folder. The old one is unlinked, so a host that has it loaded plays on.
pub fn replace(from: &Path, to: &Path) -> Result {
    let named = |error: std::io::Error| format!("{}: {error}", to.display());
    match to.symlink_metadata() {
        Ok(old) if old.is_dir() => fs::remove_dir_all(to).map_err(named)?,
        Ok(_) => fs::remove_file(to).map_err(named)?,
        Err(_) => fs::create_dir_all(to.parent().unwrap_or(to)).map_err(named)?,
    }
    if from.is_dir() {
        for entry in from.read_dir()? {
            let name = entry?.file_name();
            replace(&from.join(&name), &to.join(&name))?;
        }
    } else {
        fs::copy(from, to).map_err(named)?;
    }
    Ok(())
}
