//! How much of the direct sound's Fresnel zone the obstacles on and beside the straight line cover.
//!
//! Only a face whose plane lies between the two ends stands in the way. A floor or a wall that the line runs along
//! reflects, and takes nothing.

use glam::Vec3;

use crate::dsp::bands::{BAND_COUNT, Bands};
use crate::propagation::faces::Faces;
use crate::propagation::fresnel_zone::FresnelZone;
use crate::propagation::rim::{LIFT_M, Side, is_on_face};

/// Only this many of the largest faces shade what is visible.
const MAX_FACES: usize = 2_048;
/// A ray through an obstacle reaches this far to either side of the face that shades.
const OBSTACLE_DEPTH_M: f32 = 0.5;

pub struct Shade {
    /// The largest share that one face covers, since the faces of one obstacle, and obstacles in a row, overlap.
    pub covered: Bands,
    /// The ends of a ray through the obstacle that covers the most, if that is beside the line.
    pub crossing: Option<[Vec3; 2]>,
}

impl Shade {
    pub fn on_line(faces: &Faces, source: Vec3, listener: Vec3) -> Self {
        let geometry = faces.geometry();
        let (direction, length_m) = (listener - source).normalize_and_length();
        let mut shade = Self { covered: [0.0; BAND_COUNT], crossing: None };
        for &face in faces.largest_first().iter().take(MAX_FACES) {
            let plane = geometry.plane(face);
            let [source_m, listener_m] = [source, listener].map(|end| plane.distance_m(end));
            if source_m * listener_m >= 0.0 || source_m.abs().min(listener_m.abs()) < geometry.surface_gap_m() {
                continue;
            }
            let before_m = length_m * source_m / (source_m - listener_m);
            let centre = source + before_m * direction;
            let zone = FresnelZone::new(centre, plane.normal, source, length_m, faces.sound_speed_m_s);
            if !zone.reaches(faces.bounds(face), 1.0) {
                continue;
            }
            let Some(overlap) = zone.overlap(faces, face, Side::Both, 1.0) else {
                if faces.bounds(face).grown(LIFT_M).contains(centre) && is_on_face(geometry, face, centre) {
                    return Self { covered: [1.0; BAND_COUNT], crossing: None };
                }
                continue;
            };
            let shares = overlap.shares(faces);
            let point = overlap.nearest_point;
            // What stands in the next room shades nothing here. One side of the face may be inside a solid.
            let is_in_reach = || {
                let sides = [LIFT_M, -LIFT_M].map(|lift_m| point + lift_m * plane.normal);
                overlap.is_centred_on_face || sides.iter().any(|&side| geometry.is_clear(centre + (side - point), side))
            };
            let covers_more = shares.iter().zip(&shade.covered).any(|(share, covered)| share > covered);
            if !covers_more || !is_in_reach() {
                continue;
            }
            if shares[0] > shade.covered[0] {
                let depths_m = [-before_m.min(OBSTACLE_DEPTH_M), (length_m - before_m).min(OBSTACLE_DEPTH_M)];
                shade.crossing = Some(depths_m.map(|depth_m| point + depth_m * direction));
            }
            shade.covered = std::array::from_fn(|band| shade.covered[band].max(shares[band]));
        }
        shade
    }
}
