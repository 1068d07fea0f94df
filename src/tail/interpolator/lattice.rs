//! Makes a choice of probes or emitters continuous.
//!
//! Visibility changes in jumps. So the choice is made only at the corners of a fine lattice, and a position blends
//! the corners of its cell. It blends only the visible corners, which keeps it on its own side of every wall.

use std::collections::{HashMap, VecDeque};

use glam::{IVec3, Vec3};

use crate::room::Geometry;

const CELL_M: f32 = 0.3;
/// The lattice's offset in cells, which keeps corners out of the round coordinates at which walls stand.
const ORIGIN: Vec3 = Vec3::new(0.138_197, 0.207_107, 0.272_459);
/// The cache of corners is emptied when it holds this many.
const MAX_CORNERS: usize = 16_384;

/// Indices of probes or emitters, with weights that sum to one. The list is empty where nothing can be heard.
pub type BlendWeights = Vec<(usize, f32)>;

/// The corners around a position that it sees, with their weights.
#[derive(Clone)]
pub struct VisibleCorners {
    position: Vec3,
    corners: Vec<(IVec3, f32)>,
}

impl VisibleCorners {
    fn new(geometry: &Geometry, position: Vec3) -> Self {
        let in_cells = position / CELL_M - ORIGIN;
        let weighted = |bits: i32| {
            let corner = in_cells.floor().as_ivec3().saturating_add(IVec3::new(bits & 1, bits >> 1 & 1, bits >> 2));
            (corner, (1.0 - (corner.as_vec3() - in_cells).abs()).max(Vec3::ZERO).element_product())
        };
        let counts = |&(corner, weight): &(IVec3, f32)| {
            position.is_finite() && weight > 0.0 && is_corner_visible(geometry, position, position_of(corner))
        };
        Self { position, corners: (0..8).map(weighted).filter(counts).collect() }
    }
}

/// The corners of the last few positions, latest first. One tail asks for its source's and its listener's several times.
#[derive(Clone, Default)]
pub struct RecentCorners(VecDeque<VisibleCorners>);

impl RecentCorners {
    pub fn at(&mut self, geometry: &Geometry, position: Vec3) -> &VisibleCorners {
        const KEPT_COUNT: usize = 4;
        let known = self.0.iter().position(|known| known.position == position).and_then(|index| self.0.remove(index));
        self.0.truncate(KEPT_COUNT - 1);
        self.0.push_front(known.unwrap_or_else(|| VisibleCorners::new(geometry, position)));
        &self.0[0]
    }
}

#[derive(Clone, Default)]
pub struct Lattice {
    corners: HashMap<IVec3, BlendWeights>,
}

impl Lattice {
    /// Blends the weights that `choose` gives at the corners. They are cached, so `choose` must depend on the position
    /// alone.
    pub fn blend(&mut self, visible: &VisibleCorners, choose: impl Fn(Vec3) -> BlendWeights) -> BlendWeights {
        if !visible.position.is_finite() {
            return BlendWeights::new();
        }
        if self.corners.len() >= MAX_CORNERS {
            self.corners.clear();
        }
        let mut blend = BlendWeights::new();
        let mut visible_weight = 0.0;
        for &(corner, corner_weight) in &visible.corners {
            let weights = self.corners.entry(corner).or_insert_with(|| choose(position_of(corner)));
            // A position on the floor sees corners outside the room too, which must not thin its blend.
            visible_weight += if weights.is_empty() { 0.0 } else { corner_weight };
            add(&mut blend, weights, corner_weight);
        }
        if visible_weight == 0.0 {
            return choose(visible.position);
        }
        for (_, weight) in blend.iter_mut() {
            *weight /= visible_weight;
        }
        blend
    }
}

fn position_of(corner: IVec3) -> Vec3 {
    (corner.as_vec3() + ORIGIN) * CELL_M
}

/// A corner that lies in a wall would see both sides of it, so the line must be clear a little past the corner.
fn is_corner_visible(geometry: &Geometry, position: Vec3, corner: Vec3) -> bool {
    const PAST_M: f32 = 0.01;
    geometry.is_clear(position, corner + PAST_M * (corner - position).normalize_or_zero())
}

fn add(blend: &mut BlendWeights, weights: &BlendWeights, corner_weight: f32) {
    for &(index, weight) in weights {
        match blend.iter_mut().find(|(known, _)| *known == index) {
            Some((_, sum)) => *sum += corner_weight * weight,
            None => blend.push((index, corner_weight * weight)),
        }
    }
}
