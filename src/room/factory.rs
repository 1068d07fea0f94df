//! The rooms that ship inside the program, ready-baked. `cargo xtask rooms` makes them.

use super::ProbeBundle;
use crate::Result;
use crate::error::Context;

macro_rules! embed {
    ($($name:literal),+) => { &[$(($name, include_bytes!(concat!("../../presets/rooms/", $name, ".probes")))),+] };
}

static BUNDLES: &[(&str, &[u8])] =
    embed!("booth", "studio", "living-room", "club", "concert-hall", "cathedral", "car-park", "courtyard", "apartment");

pub fn names() -> impl Iterator<Item = &'static str> {
    BUNDLES.iter().map(|&(name, _)| name)
}

/// `None` if no factory room has this name.
pub fn bundle(name: &str) -> Option<Result<ProbeBundle>> {
    let (_, bytes) = BUNDLES.iter().find(|(known, _)| *known == name)?;
    Some(ProbeBundle::from_bytes(bytes).within(name))
}

#[cfg(test)]
mod tests {
    use std::path::Path;

    use glam::{Quat, Vec3};

    use super::*;
    use crate::room::placement::Spots;
    use crate::room::{BakeMonitor, Geometry, RoomFile, bake, place};

    const STALE: &str = "is stale; run `cargo xtask rooms`";

    fn baked(name: &str) -> ProbeBundle {
        bundle(name).unwrap().unwrap()
    }

    #[test]
    fn every_bundle_is_that_of_its_room_file() {
        for name in names() {
            let path = Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("presets/rooms/{name}.json"));
            let mut warnings = Vec::new();
            let recipe = RoomFile::read(&path).unwrap().load(&mut warnings).unwrap();
            assert_eq!(warnings, [""; 0]);
            let bundle = baked(name);
            assert!(bundle.recipe == recipe, "{name} {STALE}");
            // Another processor rounds differently, which can move a probe or two.
            let probes = place(&recipe, &Geometry::new(&recipe.mesh)).unwrap().probes;
            assert!(probes.len().abs_diff(bundle.placement.probes.len()) <= 2, "{name} {STALE}");
        }
    }

    #[test]
    fn the_bundles_are_from_this_tracer() {
        let shipped = baked("booth");
        let fresh = bake(shipped.recipe.clone(), &BakeMonitor::default()).unwrap();
        // With other rounding the rays take other paths, so only averages can be compared.
        for (fresh_s, shipped_s) in fresh.report.decay_s.into_iter().zip(shipped.report.decay_s) {
            assert!((fresh_s / shipped_s - 1.0).abs() < 0.02, "booth {STALE}");
        }
        assert!(
            fresh.to_bytes().len().abs_diff(shipped.to_bytes().len()) < fresh.to_bytes().len() / 50,
            "booth {STALE}"
        );
    }

    #[test]
    fn the_rooms_range_from_dry_to_vast_and_have_space_for_a_stereo_pair() {
        let mut decays_s = Vec::new();
        for name in names() {
            let ProbeBundle { recipe, placement, report, .. } = baked(name);
            decays_s.push(report.decay_s[3]);
            let geometry = Geometry::new(&recipe.mesh);
            let Spots { listener, yaw_deg, source } = placement.spots;
            let left = Quat::from_rotation_z(yaw_deg.to_radians()) * Vec3::Y;
            assert!(
                [-1.2, 0.0, 1.2].iter().all(|&side_m| geometry.is_clear(listener, source + side_m * left)),
                "{name}"
            );
        }
        assert!(decays_s.iter().any(|&decay_s| decay_s < 0.3) && decays_s.iter().any(|&decay_s| decay_s > 4.0));
    }
}
