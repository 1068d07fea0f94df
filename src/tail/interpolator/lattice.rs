//! Makes a choice of probes or emitters continuous.
//!
//! What is in sight changes in jumps. So the choice is made only at the corners of a fine lattice, and a place blends
//! the corners of its cell. It blends only those that it sees, which keeps it on its own side of every wall.

use std::collections::HashMap;

use glam::{IVec3, Vec3};

use crate::room::Geometry;

const CELL_M: f32 = 0.3;
/// In cells. It keeps corners out of the round coordinates at which walls stand.
const ORIGIN: Vec3 = Vec3::new(0.138_197, 0.207_107, 0.272_459);
/// When this many corners are remembered, they are forgotten.
const MAX_CORNERS: usize = 16_384;

/// Indices of probes or emitters, with weights that sum to one. It is empty where nothing can be heard.
pub type Weights = Vec<(usize, f32)>;

#[derive(Clone, Default)]
pub struct Lattice {
    corners: HashMap<IVec3, Weights>,
}

impl Lattice {
    /// `choose` must always give the same for the same place.
    pub fn blend(&mut self, geometry: &Geometry, position: Vec3, choose: impl Fn(Vec3) -> Weights) -> Weights {
        if !position.is_finite() {
            return Weights::new();
        }
        if self.corners.len() >= MAX_CORNERS {
            self.corners.clear();
        }
        let in_cells = position / CELL_M - ORIGIN;
        let mut blend = Weights::new();
        let mut seen_share = 0.0;
        for bits in 0..8 {
            let step = IVec3::new(bits & 1, bits >> 1 & 1, bits >> 2);
            let corner = in_cells.floor().as_ivec3().saturating_add(step);
            let share = (1.0 - (corner.as_vec3() - in_cells).abs()).max(Vec3::ZERO).element_product();
            let corner_position = (corner.as_vec3() + ORIGIN) * CELL_M;
            if share > 0.0 && sees(geometry, position, corner_position) {
                seen_share += share;
                add(&mut blend, self.corners.entry(corner).or_insert_with(|| choose(corner_position)), share);
            }
        }
        if seen_share == 0.0 {
            return choose(position);
        }
        blend.iter_mut().for_each(|(_, weight)| *weight /= seen_share);
        blend
    }
}

/// A corner that lies in a wall would see both sides of it, so the line must be clear a little past the corner.
fn sees(geometry: &Geometry, position: Vec3, corner: Vec3) -> bool {
    const PAST_M: f32 = 0.01;
    geometry.is_clear(position, corner + PAST_M * (corner - position).normalize_or_zero())
}

fn add(blend: &mut Weights, weights: &Weights, share: f32) {
    for &(index, weight) in weights {
        match blend.iter_mut().find(|(known, _)| *known == index) {
            Some((_, sum)) => *sum += share * weight,
            None => blend.push((index, share * weight)),
        }
    }
}
