//! Where the listener and a source start: facing each other across the middle of the largest room.

use glam::{Vec2, Vec3};

use super::Spots;
use super::floor::Floor;
use crate::room::{Bounds, Geometry, GivenSpots};

/// The listener and the source are this fraction of the room's width apart, within the limits that follow.
const DISTANCE_FRACTION: f32 = 0.3;
const MIN_DISTANCE_M: f32 = 2.0;
const MAX_DISTANCE_M: f32 = 6.0;
/// Both keep this fraction of the width off the centre line, where reflections from both sides would coincide.
const OFF_CENTRE_FRACTION: f32 = 0.07;

pub(super) fn choose(given: &GivenSpots, floor: &Floor, room: &[usize], geometry: &Geometry) -> Spots {
    let width_m = floor.area_of(room.len()).sqrt();
    let distance_m = (DISTANCE_FRACTION * width_m).clamp(MIN_DISTANCE_M, MAX_DISTANCE_M);
    let extent_m = Bounds::around(room.iter().map(|&node| floor.nodes[node].ear)).size();
    let lengthwise = if extent_m.x >= extent_m.y { Vec2::X } else { Vec2::Y };
    let ahead = given.yaw_deg.map_or(lengthwise, |yaw_deg| Vec2::from_angle(yaw_deg.to_radians()));
    let reach = (distance_m * ahead).extend(0.0);

    let listener = given.listener.unwrap_or_else(|| match given.source {
        Some(source) => partner(source, -reach, floor, geometry),
        None => {
            let aside = (OFF_CENTRE_FRACTION * width_m * ahead.perp()).extend(0.0);
            floor.nearest(room, floor.centroid(room) - 0.6 * reach + aside)
        }
    });
    let source = given.source.unwrap_or_else(|| partner(listener, reach, floor, geometry));
    let yaw_deg = given.yaw_deg.unwrap_or_else(|| (source - listener).truncate().to_angle().to_degrees());
    Spots { listener, yaw_deg, source }
}

/// The place visible from `from` that is most nearly `reach` away from it, and clear of walls.
fn partner(from: Vec3, reach: Vec3, floor: &Floor, geometry: &Geometry) -> Vec3 {
    const WANTED_CLEARANCE_M: f32 = 1.0;
    const DIRECTION_WEIGHT: f32 = 0.5;
    const CLEARANCE_WEIGHT: f32 = 2.0;
    let mut candidates: Vec<(f32, Vec3)> = (floor.nodes.iter())
        .map(|node| {
            let offset = node.ear - from;
            let cramped_m = (WANTED_CLEARANCE_M - node.clearance_m).max(0.0);
            let misplaced_m = (offset.length() - reach.length()).abs() + DIRECTION_WEIGHT * offset.distance(reach);
            (misplaced_m + CLEARANCE_WEIGHT * cramped_m, node.ear)
        })
        .collect();
    candidates.sort_by(|a, b| a.0.total_cmp(&b.0));
    candidates.into_iter().map(|(_, ear)| ear).find(|&ear| geometry.is_clear(from, ear)).unwrap_or(from + reach)
}
