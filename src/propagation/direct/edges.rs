//! The edges that sound diffracts round.
//!
//! Real meshes have T-junctions, cracks and parts pushed into each other, so how triangles connect says little. Each
//! face's outline is therefore probed with rays: it is an edge wherever a small ring round it is more than half free.

use std::collections::HashMap;
use std::f32::consts::{PI, TAU};

use glam::{IVec3, Vec3};

use crate::propagation::faces::Faces;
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
const PROBE_SPACING_M: f32 = 0.25;
const MAX_PROBES: usize = 64;
const BISECTIONS: usize = 7;
/// Corners this near each other are one.
const WELD_M: f32 = 5e-4;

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

/// A straight part of a face's outline.
struct OutlineSegment {
    start: Vec3,
    along: Vec3,
    length_m: f32,
    /// The direction into the face.
    inward: Vec3,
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
        segment.add_free_parts(faces.geometry(), &mut edges);
    }
    edges
}

/// The triangles' sides that have no neighbour in the face, with those in line joined.
fn outline(faces: &Faces, face: u32) -> Vec<OutlineSegment> {
    let normal = faces.geometry().plane(face).normal;
    let key = |point: Vec3| (point / WELD_M).round().as_ivec3();
    // With every triangle wound the same way, an inner side is one that also occurs backwards.
    let mut sides: Vec<(Vec3, Vec3)> = Vec::new();
    for &triangle in faces.triangles(face) {
        let [a, b, c] = faces.mesh().corners(triangle as usize);
        let [a, b, c] = if (b - a).cross(c - a).dot(normal) < 0.0 { [a, c, b] } else { [a, b, c] };
        sides.extend([(a, b), (b, c), (c, a)]);
    }
    let first_with_ends: HashMap<(IVec3, IVec3), usize> =
        sides.iter().enumerate().rev().map(|(index, &(from, to))| ((key(from), key(to)), index)).collect();
    let outer: Vec<(Vec3, Vec3)> = (sides.iter().copied().enumerate())
        .filter(|&(index, (from, to))| {
            first_with_ends[&(key(from), key(to))] == index && !first_with_ends.contains_key(&(key(to), key(from)))
        })
        .map(|(_, side)| side)
        .collect();

    let joined = join_in_line(&outer, key).into_iter().map(|(start, end)| {
        let (along, length_m) = (end - start).normalize_and_length();
        OutlineSegment { start, along, length_m, inward: normal.cross(along).normalize_or(Vec3::Z) }
    });
    joined.collect()
}

fn join_in_line(sides: &[(Vec3, Vec3)], key: impl Fn(Vec3) -> IVec3) -> Vec<(Vec3, Vec3)> {
    const IN_LINE: f32 = 0.999_99;
    let direction = |index: usize| (sides[index].1 - sides[index].0).normalize_or_zero();
    let starting_at: HashMap<IVec3, usize> =
        sides.iter().enumerate().map(|(index, side)| (key(side.0), index)).collect();
    let next_in_line = |index: usize| {
        starting_at.get(&key(sides[index].1)).copied().filter(|&next| direction(next).dot(direction(index)) > IN_LINE)
    };
    let mut is_continuation = vec![false; sides.len()];
    for next in (0..sides.len()).filter_map(next_in_line) {
        is_continuation[next] = true;
    }
    let firsts = (0..sides.len()).filter(|&index| !is_continuation[index]);
    let last_from =
        |first: usize| std::iter::successors(Some(first), |&index| next_in_line(index)).take(sides.len()).last();
    firsts.filter_map(|first| Some((sides[first].0, sides[last_from(first)?].1))).collect()
}

impl OutlineSegment {
    fn add_free_parts(&self, geometry: &Geometry, edges: &mut Vec<Edge>) {
        let inset_m = RING_RADIUS_M.min(0.5 * self.length_m);
        let span_m = self.length_m - 2.0 * inset_m;
        let gaps = ((span_m / PROBE_SPACING_M).ceil() as usize).min(MAX_PROBES);
        let places_m = (0..=gaps).map(|probe| inset_m + span_m * probe as f32 / gaps.max(1) as f32);
        let probes: Vec<(f32, Option<Wedge>)> = places_m.map(|at_m| (at_m, self.wedge(geometry, at_m))).collect();
        let mut first = 0;
        for run in probes.chunk_by(|a, b| a.1.is_some() == b.1.is_some()) {
            let after = first + run.len();
            if let Some(wedge) = run[run.len() / 2].1 {
                let border_m = |free: usize, closed: usize| self.border_m(geometry, probes[free].0, probes[closed].0);
                let from_m = if first == 0 { 0.0 } else { border_m(first, first - 1) };
                let to_m = if after == probes.len() { self.length_m } else { border_m(after - 1, after) };
                let margin_m = CLEARANCE_M.min(0.5 * (to_m - from_m));
                edges.push(Edge {
                    start: self.start + (from_m + margin_m) * self.along + CLEARANCE_M * wedge.outward,
                    along: self.along,
                    length_m: (to_m - from_m - 2.0 * margin_m).max(0.0),
                    sides: [self.inward, wedge.other_side],
                });
            }
            first = after;
        }
    }

    fn border_m(&self, geometry: &Geometry, mut free_m: f32, mut closed_m: f32) -> f32 {
        for _ in 0..BISECTIONS {
            let middle_m = free_m.midpoint(closed_m);
            if self.wedge(geometry, middle_m).is_some() {
                free_m = middle_m;
            } else {
                closed_m = middle_m;
            }
        }
        free_m
    }

    fn wedge(&self, geometry: &Geometry, at_m: f32) -> Option<Wedge> {
        let centre = self.start + at_m * self.along;
        let normal = self.along.cross(self.inward);
        [normal, -normal].into_iter().find_map(|up| {
            let toward = |angle: f32| angle.cos() * self.inward + angle.sin() * up;
            let corner = |index: usize| {
                RING_RADIUS_M * toward(RING_GAP + (TAU - 2.0 * RING_GAP) * index as f32 / RING_CHORDS as f32)
            };
            let stop = (0..RING_CHORDS).find_map(|chord| {
                let from = corner(chord);
                let (direction, length_m) = (corner(chord + 1) - from).normalize_and_length();
                geometry.closest_hit(centre + from, direction, length_m).map(|hit| from + hit.distance_m * direction)
            });
            let free_angle = stop.map_or(TAU, |point| point.dot(up).atan2(point.dot(self.inward)).rem_euclid(TAU));
            (free_angle > PI + SLIGHTEST_BEND)
                .then(|| Wedge { other_side: toward(free_angle), outward: toward(0.5 * free_angle) })
        })
    }
}
