//! The factory rooms, as code. `cargo xtask rooms [NAME]...` writes their meshes and room files, and bakes them.

mod apartment;
mod booth;
mod car_park;
mod cathedral;
mod club;
mod concert_hall;
mod courtyard;
mod furniture;
mod living_room;
mod model;
mod studio;
mod text;

use std::error::Error;
use std::path::{Path, PathBuf};
use std::process::Command;

use model::Model;

/// Every bundle is embedded in the plugin.
const MAX_BUNDLE_BYTES: u64 = 1_500_000;

type Build = fn() -> Model;

const ROOMS: [(&str, Build); 9] = [
    ("booth", booth::build),
    ("studio", studio::build),
    ("living-room", living_room::build),
    ("club", club::build),
    ("concert-hall", concert_hall::build),
    ("cathedral", cathedral::build),
    ("car-park", car_park::build),
    ("courtyard", courtyard::build),
    ("apartment", apartment::build),
];

/// Writes and bakes the rooms named, or all of them.
pub fn run(names: &[String]) -> Result<(), Box<dyn Error + Send + Sync>> {
    if let Some(unknown) = names.iter().find(|name| !ROOMS.iter().any(|(known, _)| known == name)) {
        return Err(format!("no factory room is called {unknown}").into());
    }
    // Baked aside, since each bundle that changes makes cargo build the baker again.
    let chosen = || ROOMS.iter().filter(|(name, _)| names.is_empty() || names.iter().any(|chosen| chosen == name));
    for (name, build) in chosen() {
        let model = build();
        std::fs::write(preset(name, "obj"), text::obj(&model))?;
        std::fs::write(preset(name, "json"), text::room_file(&model, name))?;
        bake(&preset(name, "json"), &preset(name, "baked"))?;
    }
    for (name, _) in chosen() {
        std::fs::rename(preset(name, "baked"), preset(name, "probes"))?;
    }
    Ok(())
}

fn preset(name: &str, extension: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../presets/rooms").join(name).with_extension(extension)
}

fn bake(room_file: &Path, bundle: &Path) -> Result<(), Box<dyn Error + Send + Sync>> {
    let mut cargo = Command::new(env!("CARGO"));
    cargo
        .args(["run", "--release", "--quiet", "--package", "roomwalk", "--", "bake"])
        .arg(room_file)
        .arg("-o")
        .arg(bundle);
    if !cargo.status()?.success() {
        return Err(format!("{} could not be baked", room_file.display()).into());
    }
    let size = bundle.metadata()?.len();
    if size > MAX_BUNDLE_BYTES {
        return Err(format!("{} has {size} bytes, and the limit is {MAX_BUNDLE_BYTES}", bundle.display()).into());
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_presets_are_what_the_models_give() {
        for (name, build) in ROOMS {
            let model = build();
            for (extension, text) in [("obj", text::obj(&model)), ("json", text::room_file(&model, name))] {
                let saved = std::fs::read_to_string(preset(name, extension)).unwrap();
                assert!(saved.lines().eq(text.lines()), "{name}.{extension} is stale; run `cargo xtask rooms {name}`");
            }
        }
    }
}
