//! The shortest path from the source to the listener round a given sequence of edges, found by pulling it taut.

use glam::Vec3;

use super::edges::Edge;

const MAX_PULLS: usize = 12;
/// Pulling stops when it moves no corner farther than this.
const SETTLED_M: f32 = 1e-3;
/// Corners this near each other are one.
pub const SAME_CORNER_M: f32 = 4e-3;

/// A path from the source to the listener, which may be clear or blocked.
#[derive(Clone, Debug)]
pub struct Polyline {
    pub points: Vec<Vec3>,
    pub length_m: f32,
}

impl Polyline {
    pub fn through(points: Vec<Vec3>) -> Self {
        Self { length_m: points.windows(2).map(|leg| leg[0].distance(leg[1])).sum(), points }
    }

    /// The point at a fraction of the length.
    pub fn point_at(&self, fraction: f32) -> Vec3 {
        let mut left_m = fraction * self.length_m;
        self.points.windows(2).fold(self.points[0], |point, leg| {
            let (direction, length_m) = (leg[1] - leg[0]).normalize_and_length();
            let advance_m = left_m.min(length_m);
            left_m -= advance_m;
            point + advance_m * direction
        })
    }
}

/// A diffraction path and the edges that it bends at. Corner `i`, on `edges[i]`, is `polyline.points[i + 1]`.
#[derive(Clone, Debug)]
pub struct TautPath<'a> {
    edges: Vec<&'a Edge>,
    pub polyline: Polyline,
}

impl<'a> TautPath<'a> {
    /// Pulls a path through `points` (both ends included) taut, and drops the edges that it does not bend at.
    pub fn new(mut edges: Vec<&'a Edge>, mut points: Vec<Vec3>) -> Self {
        loop {
            pull(&edges, &mut points);
            let is_slack = |&corner: &usize| {
                points[corner].distance(points[corner + 1]) < SAME_CORNER_M
                    || !edges[corner].bends_path(points[corner], points[corner + 2])
            };
            let Some(slack) = (0..edges.len()).find(is_slack) else {
                return Self { edges, polyline: Polyline::through(points) };
            };
            edges.remove(slack);
            points.remove(slack + 1);
        }
    }

    /// This path with one leg led round another edge, which it first touches at `point`.
    pub fn led_round(&self, leg: usize, edge: &'a Edge, point: Vec3) -> Self {
        let edges = [&self.edges[..leg], &[edge], &self.edges[leg..]].concat();
        Self::new(edges, [&self.polyline.points[..=leg], &[point], &self.polyline.points[leg + 1..]].concat())
    }
}

fn pull(edges: &[&Edge], points: &mut [Vec3]) {
    for _ in 0..MAX_PULLS {
        let together_m = if edges.len() > 1 { slide_together(edges, points) } else { 0.0 };
        let mut moved_m = together_m;
        for (corner, edge) in edges.iter().enumerate() {
            let point = edge.point(edge.crossing_m(points[corner], points[corner + 2]));
            moved_m = moved_m.max(point.distance(points[corner + 1]));
            points[corner + 1] = point;
        }
        if edges.len() == 1 || moved_m < SETTLED_M {
            return;
        }
    }
}

/// Moves all corners at once, since two that are close, as on a door's frame, hold each other back when moved singly.
///
/// Each leg is taken as a spring of stiffness 1 / length, whose balance is a tridiagonal system (Weiszfeld's method,
/// solved by the Thomas algorithm). A corner at the end of its edge stays there. Returns the longest move.
fn slide_together(edges: &[&Edge], points: &mut [Vec3]) -> f32 {
    let place_m = |corner: usize, points: &[Vec3]| (points[corner + 1] - edges[corner].start).dot(edges[corner].along);
    // Each corner's move is `own + coupling * the next one's`.
    let mut rows: Vec<(f32, f32)> = Vec::with_capacity(edges.len());
    for (corner, edge) in edges.iter().enumerate() {
        if !(SETTLED_M..edge.length_m - SETTLED_M).contains(&place_m(corner, points)) {
            rows.push((0.0, 0.0));
            continue;
        }
        let legs = [points[corner] - points[corner + 1], points[corner + 2] - points[corner + 1]];
        let [back, ahead] = legs.map(|leg| leg.length().max(SETTLED_M).recip());
        let force = (back * legs[0] + ahead * legs[1]).dot(edge.along);
        let tie =
            |other: Option<&&Edge>, stiffness: f32| other.map_or(0.0, |other| stiffness * other.along.dot(edge.along));
        let to_last = tie(edges[..corner].last(), back);
        let to_next = tie(edges.get(corner + 1), ahead);
        let (own, coupling) = rows.last().copied().unwrap_or_default();
        let pivot = back + ahead - to_last * coupling;
        rows.push(((force + to_last * own) / pivot, to_next / pivot));
    }
    let mut next_move_m = 0.0;
    let mut longest_m = 0.0f32;
    for (corner, (own, coupling)) in rows.into_iter().enumerate().rev() {
        let edge = edges[corner];
        let at_m = place_m(corner, points);
        next_move_m = (at_m + own + coupling * next_move_m).clamp(0.0, edge.length_m) - at_m;
        points[corner + 1] = edge.point(at_m + next_move_m);
        longest_m = longest_m.max(next_move_m.abs());
    }
    longest_m
}
