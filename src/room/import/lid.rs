//! A ceiling for a model that has none.
//!
//! The top of the mesh may be a lamp or a chimney, and one wall may be lower than the rest. So the lid goes at the
//! highest top of a wall at which the walls still enclose about all that they do lower down.

use std::collections::BTreeMap;

use glam::{Vec2, Vec3};
use rayon::prelude::*;

use crate::room::{Bounds, Geometry, Mesh};

/// What its surface is called among the materials.
pub(in crate::room) const LID_NAME: &str = "lid";
/// The sine of the most that a wall leans.
const MAX_LEAN: f64 = 0.35;
/// A lid leaves this much room under it, or in a low model this fraction of its height.
const MIN_HEIGHT_M: f32 = 1.8;
const MIN_HEIGHT_FRACTION: f32 = 0.6;
/// The heights at which the most wall ends are tried, each this far under its top.
const TRIED_HEIGHTS: usize = 32;
const UNDER_TOP_M: f32 = 0.02;
const POINTS_ACROSS: usize = 24;

const ABOUT_ALL: f32 = 0.9;

/// The lid's corners. `None` if no walls stand under the open sky.
pub(in crate::room) fn lid_for(mesh: &Mesh) -> Option<[Vec3; 4]> {
    let whole = mesh.bounds();
    let lowest_m = whole.min.z + MIN_HEIGHT_M.min(MIN_HEIGHT_FRACTION * whole.size().z);
    let is_upright = |&triangle: &usize| mesh.area_vector(triangle).normalize_or_zero().z.abs() < MAX_LEAN;
    let mut walls_by_top_mm: BTreeMap<i32, (f32, Bounds)> = BTreeMap::new();
    for triangle in (0..mesh.triangles.len()).filter(is_upright) {
        let own = Bounds::around(mesh.corners(triangle));
        if own.max.z >= lowest_m {
            let (area_m2, bounds) = walls_by_top_mm.entry((1e3 * own.max.z).round() as i32).or_insert((0.0, own));
            *area_m2 += mesh.triangle_area_m2(triangle);
            *bounds = bounds.union(own);
        }
    }
    let mut walls: Vec<(f32, Bounds)> = walls_by_top_mm.into_values().collect();
    walls.sort_by(|a, b| b.0.total_cmp(&a.0));
    let reaching = |top_m: f32| {
        let bounds = walls.iter().map(|&(_, bounds)| bounds).filter(|bounds| bounds.max.z >= top_m);
        bounds.fold(Bounds::EMPTY, Bounds::union)
    };
    let geometry = Geometry::new(mesh);
    let all_walls = reaching(lowest_m);
    let with_points =
        |(_, wall): &(f32, Bounds)| (wall.max.z, enclosed_points(&geometry, all_walls, wall.max.z - UNDER_TOP_M));
    let tops: Vec<(f32, f32)> = walls.par_iter().take(TRIED_HEIGHTS).map(with_points).collect();
    let most = tops.iter().map(|&(_, points)| points).fold(0.0, f32::max);
    let closing = tops.iter().filter(|&&(_, points)| points > ABOUT_ALL * most);
    let top_m = closing.map(|&(top_m, _)| top_m).reduce(f32::max)?;
    let Bounds { min, max } = reaching(top_m);
    Some([(min.x, min.y), (max.x, min.y), (max.x, max.y), (min.x, max.y)].map(|(x, y)| Vec3::new(x, y, top_m)))
}

/// How many points of a grid at this height are in a room under the open sky. A gap in the walls counts heavily.
fn enclosed_points(geometry: &Geometry, within: Bounds, height_m: f32) -> f32 {
    /// Less than this over a face is a roof behind its parapet, or the top of a cupboard.
    const MIN_DEPTH_M: f32 = 1.2;
    let at_point = |index: usize| {
        let cell = Vec2::new((index % POINTS_ACROSS) as f32, (index / POINTS_ACROSS) as f32) + 0.507;
        let point = (within.min.truncate() + cell / POINTS_ACROSS as f32 * within.size().truncate()).extend(height_m);
        let meets = |direction: Vec3, max_m: f32| geometry.closest_hit(point, direction, max_m).is_some();
        if meets(Vec3::Z, f32::MAX) || meets(Vec3::NEG_Z, MIN_DEPTH_M.min(0.5 * geometry.bounds().size().z)) {
            return 0.0;
        }
        geometry.enclosure(point).map_or(0.0, |fraction| fraction.powi(8))
    };
    (0..POINTS_ACROSS * POINTS_ACROSS).map(at_point).sum()
}
