//! The faces that bound a standing wave. Cloth does not: bass moves it along with the air.

use glam::Vec3;

use crate::room::{Geometry, Hit, Material};

/// A face that lets through more than this of the lowest octave is no barrier.
const MAX_TRANSMISSION: f32 = 0.5;
/// Behind this many faces that are no barrier, the next counts as one.
const MAX_LAYERS: usize = 16;

/// For each material, whether modes pass through it.
pub fn permeable(materials: &[Material]) -> Vec<bool> {
    materials.iter().map(|material| material.transmission[0] > MAX_TRANSMISSION).collect()
}

#[derive(Clone, Copy)]
pub struct Barriers<'a> {
    pub geometry: &'a Geometry,
    /// By material.
    pub is_permeable: &'a [bool],
}

impl Barriers<'_> {
    pub fn closest_hit(&self, origin: Vec3, direction: Vec3, max_m: f32) -> Option<Hit> {
        let hit_after = |start_m: f32| {
            let hit = self.geometry.closest_hit(origin + start_m * direction, direction, max_m - start_m)?;
            Some(Hit { distance_m: start_m + hit.distance_m, ..hit })
        };
        let mut hit = hit_after(0.0)?;
        for _ in 0..MAX_LAYERS {
            if !self.is_permeable[self.geometry.material_index(hit.triangle)] {
                break;
            }
            hit = hit_after(hit.distance_m + self.geometry.surface_gap_m())?;
        }
        Some(hit)
    }

    /// A point that lies on a barrier sees both sides of it.
    pub fn is_clear(&self, from: Vec3, to: Vec3) -> bool {
        let gap_m = self.geometry.surface_gap_m();
        let (direction, length_m) = (to - from).normalize_and_length();
        length_m <= 2.0 * gap_m
            || self.closest_hit(from + gap_m * direction, direction, length_m - 2.0 * gap_m).is_none()
    }
}
