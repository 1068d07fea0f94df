//! `--stems`: a file for each bus and for the room.

use std::collections::BTreeMap;
use std::path::Path;

use crate::Result;
use crate::audio_file::WavWriter;
use crate::engine::Stem;
use crate::error::{Context, bail, ensure};
use crate::offline::SceneRenderer;

const MAX_NAME_BYTES: usize = 255;
/// Names that Windows takes for devices, whatever their extension.
const DEVICES: [&str; 6] = ["con", "prn", "aux", "nul", "com", "lpt"];

pub fn open(
    folder: &Path,
    renderer: &SceneRenderer,
    create: impl Fn(&Path) -> Result<WavWriter>,
) -> Result<Vec<(Stem, WavWriter)>> {
    let buses = renderer.score().bus_names.iter().zip(1..).map(|(name, bus)| (name.as_str(), Stem::Bus(bus)));
    let mut stems = BTreeMap::new();
    for (name, stem) in [("main", Stem::Bus(0)), ("room", Stem::Room)].into_iter().chain(buses) {
        ensure!(
            !name.is_empty() && file_name(name).len() <= MAX_NAME_BYTES,
            "bus `{name}` needs a name of 1 to {MAX_NAME_BYTES} bytes to have a file; rename it"
        );
        // Most desktop file systems ignore case.
        if let Some((other, _)) = stems.insert(name.to_lowercase(), (name, stem)) {
            bail!("bus `{name}` and the stem `{other}` would share a file; rename the bus");
        }
    }
    std::fs::create_dir_all(folder).in_file(folder)?;
    stems.into_values().map(|(name, stem)| Ok((stem, create(&folder.join(file_name(name)))?))).collect()
}

/// Writes whatever a file system could take for more than a name as `%XX`, so a bus cannot lead out of the folder.
fn file_name(bus: &str) -> String {
    let base = bus.split('.').next().unwrap_or_default().trim_end_matches(|letter: char| letter.is_ascii_digit());
    let is_device = DEVICES.iter().any(|device| base.eq_ignore_ascii_case(device));
    let escape = |(index, letter): (usize, char)| {
        let is_unsafe =
            letter.is_ascii_control() || r#"/\:*?"<>|%"#.contains(letter) || index == 0 && (is_device || letter == '.');
        if is_unsafe { format!("%{:02X}", u32::from(letter)) } else { letter.to_string() }
    };
    bus.chars().enumerate().map(escape).chain([".wav".to_owned()]).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_bus_name_stays_a_name() {
        assert_eq!(file_name("Vögel 2.0"), "Vögel 2.0.wav");
        assert_eq!(file_name("../up"), "%2E.%2Fup.wav");
        assert_eq!(file_name(r"C:\x"), "C%3A%5Cx.wav");
        assert_eq!(file_name("COM1"), "%43OM1.wav");
    }
}
