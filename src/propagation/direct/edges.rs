//! The edges that sound diffracts round.
//!
//! Real meshes have T-junctions, cracks and parts pushed into each other, so how triangles connect says little. Each
//! face's outline is therefore probed with rays: it is an edge wherever a small ring round it is more than half free.

use std::f32::consts::{PI, TAU};

use glam::Vec3;

use crate::propagation::faces::Faces;
use crate::propagation::outline::{OutlineSegment, outline};
use crate::room::Geometry;

/// Diffraction paths keep this far from an edge, so that their legs graze nothing.
pub const CLEARANCE_M: f32 = 0.01;
/// A gap narrower than the ring is a crack, and has no edges.
const RING_RADIUS_M: f32 = 0.02;
const RING_CHORDS: usize = 5;
/// The ring starts and ends this far off its own face, in radians.
const RING_GAP: f32 = 0.05;
/// A crease flatter than this, in radians, is part of a smooth surface.
const SLIGHTEST_BEND: f32 = 0.07;

/// A straight line that runs [`CLEARANCE_M`] outside the tip of a wedge.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Edge {
    pub start: Vec3,
    pub along: Vec3,
    pub length_m: f32,
    /// The directions from the tip along the wedge's two sides, square to the edge. For a thin sheet they are equal.
    sides: [Vec3; 2],
}

impl Edge {
    pub fn point(&self, at_m: f32) -> Vec3 {
        self.start + at_m * self.along
    }

    /// Where the shortest path between two points touches the edge. Unfolded about the edge, that path is straight.
    pub fn crossing_m(&self, from: Vec3, to: Vec3) -> f32 {
        let [(from_m, from_radius_m), (to_m, to_radius_m)] = [from, to].map(|point| {
            let at_m = (point - self.start).dot(self.along);
            (at_m, point.distance(self.point(at_m)))
        });
        let fraction = from_radius_m / (from_radius_m + to_radius_m).max(f32::MIN_POSITIVE);
        (from_m + fraction * (to_m - from_m)).clamp(0.0, self.length_m)
    }

    /// Whether the shortest path between two points, led round the edge, bends at it.
    pub fn bends_path(&self, from: Vec3, to: Vec3) -> bool {
        let from = from - self.start;
        let to = to - self.start;
        let turn = |a: Vec3, b: Vec3| a.cross(b).dot(self.along);
        let is_between =
            |a: Vec3, middle: Vec3, b: Vec3| turn(a, middle) * turn(a, b) > 0.0 && turn(middle, b) * turn(a, b) > 0.0;
        let is_behind = |point: Vec3| is_between(self.sides[0], point, self.sides[1]);
        self.sides.iter().any(|&side| is_between(from, side, to)) && !(is_behind(from) && is_behind(to))
    }
}

#[derive(Clone, Copy)]
struct Wedge {
    other_side: Vec3,
    /// The middle of the free angle.
    outward: Vec3,
}

pub fn edges_of(faces: &Faces, face: u32) -> Vec<Edge> {
    let mut edges = Vec::new();
    for segment in outline(faces, face) {
        for (free_m, wedge) in segment.stretches(|point| wedge(faces.geometry(), &segment, point), |_, _| true) {
            let length_m = free_m.end - free_m.start;
            let margin_m = CLEARANCE_M.min(0.5 * length_m);
            edges.push(Edge {
                start: segment.point(free_m.start + margin_m) + CLEARANCE_M * wedge.outward,
                along: segment.along,
                length_m: (length_m - 2.0 * margin_m).max(0.0),
                sides: [segment.inward, wedge.other_side],
            });
        }
    }
    edges
}

fn wedge(geometry: &Geometry, segment: &OutlineSegment, centre: Vec3) -> Option<Wedge> {
    let normal = segment.along.cross(segment.inward);
    [normal, -normal].into_iter().find_map(|up| {
        let toward = |angle: f32| angle.cos() * segment.inward + angle.sin() * up;
        let corner = |index: usize| {
            RING_RADIUS_M * toward(RING_GAP + (TAU - 2.0 * RING_GAP) * index as f32 / RING_CHORDS as f32)
        };
        let stop = (0..RING_CHORDS).find_map(|chord| {
            let from = corner(chord);
            let (direction, length_m) = (corner(chord + 1) - from).normalize_and_length();
            geometry.closest_hit(centre + from, direction, length_m).map(|hit| from + hit.distance_m * direction)
        });
        let free_angle = stop.map_or(TAU, |point| point.dot(up).atan2(point.dot(segment.inward)).rem_euclid(TAU));
        (free_angle > PI + SLIGHTEST_BEND)
            .then(|| Wedge { other_side: toward(free_angle), outward: toward(0.5 * free_angle) })
    })
}
