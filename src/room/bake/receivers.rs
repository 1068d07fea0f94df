//! The spheres with which probes gather rays.
//!
//! The mean energy density in a volume is the energy times the length of every ray inside it, over that volume. A
//! probe counts only the part of its sphere that it can see, so it never hears through a wall, however near.

use std::array;
use std::f32::consts::PI;

use fearless_simd::{f32x8, prelude::*};
use glam::Vec3;

use crate::room::Geometry;
use crate::space::even_directions;

const LANES: usize = 8;

/// The distance from a point to the nearest surface, in evenly spread directions.
pub struct FreePaths {
    position: Vec3,
    distances_m: Vec<f32>,
}

impl FreePaths {
    const DIRECTIONS: usize = 400;
    /// Under open sky, or in a very large hall, sizes follow this limit instead of the room.
    const MAX_DISTANCE_M: f32 = 16.0;
    const MIN_FREE_PATH_M: f32 = 0.2;

    pub fn new(geometry: &Geometry, position: Vec3) -> Self {
        let distance_m = |direction| {
            geometry
                .closest_hit(position, direction, Self::MAX_DISTANCE_M)
                .map_or(Self::MAX_DISTANCE_M, |hit| hit.distance_m)
        };
        Self { position, distances_m: even_directions(Self::DIRECTIONS).map(distance_m).collect() }
    }

    /// The root mean square of the distances, which is close to the mean free path around the point.
    pub fn free_path_m(&self) -> f32 {
        self.mean(|distance_m| distance_m * distance_m).sqrt().max(Self::MIN_FREE_PATH_M)
    }

    /// A sphere whose radius is `ratio` times the free path, so that it catches as many rays in a room of any size.
    pub fn sphere(&self, ratio: f32) -> Sphere {
        /// The corner of a box may come this much nearer than the nearest of the directions.
        const CLEARANCE_MARGIN: f32 = 0.75;
        const MIN_VISIBLE_FRACTION: f32 = 0.01;
        let radius_m = ratio * self.free_path_m();
        let visible_fraction =
            self.mean(|distance_m| (distance_m / radius_m).min(1.0).powi(3)).max(MIN_VISIBLE_FRACTION);
        Sphere {
            centre: self.position,
            radius_m,
            clear_radius_m: CLEARANCE_MARGIN * self.distances_m.iter().copied().fold(f32::INFINITY, f32::min),
            per_volume: (visible_fraction * 4.0 / 3.0 * PI * radius_m.powi(3)).recip(),
        }
    }

    fn mean(&self, of: impl Fn(f32) -> f32) -> f32 {
        self.distances_m.iter().copied().map(of).sum::<f32>() / Self::DIRECTIONS as f32
    }
}

#[derive(Clone, Copy)]
pub struct Sphere {
    pub centre: Vec3,
    radius_m: f32,
    /// Nothing can occlude a point this near to the centre.
    clear_radius_m: f32,
    /// One over the volume that the centre sees, in 1/m³.
    per_volume: f32,
}

/// The straight part of a ray between two surfaces.
#[derive(Clone, Copy)]
pub struct Segment {
    pub start: Vec3,
    pub direction: Vec3,
    pub length_m: f32,
}

impl Sphere {
    /// The weight with which the probe receives a segment's energy, if it does. Visibility is tested at one point,
    /// `fraction` along the chord; a random fraction makes that right on average.
    #[inline(always)]
    pub fn weight_of(&self, segment: &Segment, fraction: f32, geometry: &Geometry) -> Option<f32> {
        let to_centre = self.centre - segment.start;
        let abreast_m = to_centre.dot(segment.direction);
        let miss_squared = (to_centre - abreast_m * segment.direction).length_squared();
        let half_chord_m = (self.radius_m * self.radius_m - miss_squared).max(0.0).sqrt();
        let entry_m = (abreast_m - half_chord_m).max(0.0);
        let chord_m = (abreast_m + half_chord_m).min(segment.length_m) - entry_m;
        let to_point = (entry_m + fraction * chord_m) * segment.direction - to_centre;
        let is_received = chord_m > 0.0
            && (to_point.length_squared() <= self.clear_radius_m * self.clear_radius_m
                || self.sees(to_point, geometry));
        is_received.then_some(chord_m * self.per_volume)
    }

    /// Tests a little past the point, since one that all but touches a wall could be on either side of it.
    fn sees(&self, to_point: Vec3, geometry: &Geometry) -> bool {
        let (direction, distance_m) = to_point.normalize_and_length();
        geometry.closest_hit(self.centre, direction, distance_m + geometry.surface_gap_m()).is_none()
    }
}

/// Eight spheres side by side, to be tested at once.
struct SphereBlock {
    centres: [[f32; LANES]; 3],
    /// Negative in unused lanes.
    radii_squared: [f32; LANES],
}

impl SphereBlock {
    fn new(spheres: &[(Vec3, f32)]) -> Self {
        Self {
            centres: array::from_fn(|axis| {
                array::from_fn(|lane| spheres.get(lane).map_or(0.0, |(centre, _)| centre[axis]))
            }),
            radii_squared: array::from_fn(|lane| spheres.get(lane).map_or(-1.0, |(_, radius_m)| radius_m * radius_m)),
        }
    }

    /// The lanes whose sphere the segment touches.
    #[inline(always)]
    fn touched<S: Simd>(&self, simd: S, segment: &Segment) -> SetBits {
        let Segment { start, direction, length_m } = *segment;
        let x = f32x8::load_array_ref(simd, &self.centres[0]) - start.x;
        let y = f32x8::load_array_ref(simd, &self.centres[1]) - start.y;
        let z = f32x8::load_array_ref(simd, &self.centres[2]) - start.z;
        let nearest_m = (x * direction.x + y * direction.y + z * direction.z).max(0.0).min(length_m);
        let x = x - nearest_m * direction.x;
        let y = y - nearest_m * direction.y;
        let z = z - nearest_m * direction.z;
        SetBits((x * x + y * y + z * z).simd_lt(f32x8::load_array_ref(simd, &self.radii_squared)).to_bitmask())
    }
}

struct SetBits(u64);

impl Iterator for SetBits {
    type Item = usize;

    #[inline(always)]
    fn next(&mut self) -> Option<usize> {
        let lowest = (self.0 != 0).then_some(self.0.trailing_zeros() as usize);
        self.0 &= self.0.wrapping_sub(1);
        lowest
    }
}

/// All the probes that listen to a source, in a two-level tree.
pub struct Receivers {
    pub spheres: Vec<Sphere>,
    /// Indices into `spheres`, neighbours together, in the order of the lanes of `blocks`.
    order: Vec<usize>,
    blocks: Vec<SphereBlock>,
    /// A sphere around each of `blocks`.
    bounds: Vec<SphereBlock>,
}

impl Receivers {
    pub fn new(spheres: Vec<Sphere>) -> Self {
        let mut order: Vec<usize> = (0..spheres.len()).collect();
        gather_neighbours(&mut order, &spheres);
        let ordered: Vec<_> = order.iter().map(|&probe| (spheres[probe].centre, spheres[probe].radius_m)).collect();
        let around = |block: &[(Vec3, f32)]| {
            let middle = block.iter().map(|(centre, _)| centre).sum::<Vec3>() / block.len() as f32;
            (middle, block.iter().map(|(centre, radius_m)| centre.distance(middle) + radius_m).fold(0.0, f32::max))
        };
        let bounds: Vec<_> = ordered.chunks(LANES).map(around).collect();
        let [blocks, bounds] = [ordered, bounds].map(|level| level.chunks(LANES).map(SphereBlock::new).collect());
        Self { spheres, order, blocks, bounds }
    }

    /// Replaces `probes` with those whose sphere the segment touches.
    #[inline(always)]
    pub fn find_touched<S: Simd>(&self, simd: S, segment: &Segment, probes: &mut Vec<usize>) {
        probes.clear();
        for (index, bounds) in self.bounds.iter().enumerate() {
            for lane in bounds.touched(simd, segment) {
                let block = index * LANES + lane;
                for lane in self.blocks[block].touched(simd, segment) {
                    probes.push(self.order[block * LANES + lane]);
                }
            }
        }
    }
}

/// Halves the probes along their longest axis until each part fits a block.
fn gather_neighbours(probes: &mut [usize], spheres: &[Sphere]) {
    if probes.len() <= LANES {
        return;
    }
    let centres = probes.iter().map(|&probe| spheres[probe].centre);
    let axis = (centres.clone().fold(Vec3::MIN, Vec3::max) - centres.fold(Vec3::MAX, Vec3::min)).max_position();
    probes.sort_by(|&a, &b| spheres[a].centre[axis].total_cmp(&spheres[b].centre[axis]));
    let (lower, upper) = probes.split_at_mut((probes.len() / 2).next_multiple_of(LANES));
    gather_neighbours(lower, spheres);
    gather_neighbours(upper, spheres);
}
