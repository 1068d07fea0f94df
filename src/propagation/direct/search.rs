//! The search for the shortest open ways between two points that do not see each other.
//!
//! Strings are tried shortest first. One that is blocked is led round the edges of the face in its way, which finds
//! what is near exactly, and makes a way grow out of the straight line without a step. Routes from the room's graph
//! join the same queue, for the doors that no face in the way would point to.

use std::sync::OnceLock;

use glam::Vec3;

use super::edges::{Edge, edges_of};
use super::fan;
use super::graph::{EdgeGraph, ListenerView};
use super::string::{SAME_CORNER_M, TightString, Way};
use crate::propagation::faces::Faces;
use crate::propagation::sight::{is_open, obstacle};

/// How many strings are tried before the graph is asked, and after.
const NEAR_TRIES: usize = 10;
const FAR_TRIES: usize = 30;
/// Of a face in the way, only the edges with the smallest detours are tried.
const EDGES_PER_FACE: usize = 4;
/// A second way is heard if it is longer than the best by less than this, and by less than the best one's detour.
const RIVAL_MARGIN_M: f32 = 0.6;

/// All that is known of a room's edges.
pub struct EdgeMap {
    /// By face. Few faces of a large mesh are ever in the way, so each is probed when it first is.
    edges: Vec<OnceLock<Vec<Edge>>>,
    graph: EdgeGraph,
}

/// The shortest way, and one that passes the obstacle elsewhere, with a weight that reaches 1 where the two tie.
pub struct Ways {
    pub best: Way,
    pub rival: Option<(Way, f32)>,
}

impl EdgeMap {
    pub fn new(faces: &Faces) -> Self {
        /// A smooth scan has millions of faces and no edges.
        const MAX_FACES_PROBED: usize = 4_096;
        let edges = vec![OnceLock::new(); faces.count()];
        let largest = faces.largest_first().iter().take(MAX_FACES_PROBED);
        let theirs = largest.flat_map(|&face| edges[face as usize].get_or_init(|| edges_of(faces, face)));
        Self { graph: EdgeGraph::new(faces.geometry(), theirs), edges }
    }

    pub fn shortest_ways(&self, faces: &Faces, source: Vec3, listener: Vec3, view: &mut ListenerView) -> Option<Ways> {
        let (geometry, straight_m) = (faces.geometry(), source.distance(listener));
        let mut search =
            Search { faces, map: self, straight_m, waiting: Vec::new(), known: Vec::new(), open: Vec::new() };
        search.offer(TightString::new(Vec::new(), vec![source, listener]));
        let is_complete = search.run(NEAR_TRIES);
        if !is_complete || search.open.is_empty() {
            search.open.extend(fan::ways_past(geometry, source, listener, search.bound_m()));
        }
        for route in self.graph.routes(geometry, source, listener, search.bound_m(), view) {
            let (edges, corners): (Vec<_>, Vec<_>) = route.into_iter().map(|node| self.graph.node(node)).unzip();
            let points = [&[source], &corners[..], &[listener]].concat();
            // The route is open as it stands, should the tight string be caught on too much furniture.
            search.open.push(Way::through(points.clone()));
            search.offer(TightString::new(edges, points));
        }
        search.run(FAR_TRIES);
        search.finish()
    }
}

struct Search<'a> {
    faces: &'a Faces,
    map: &'a EdgeMap,
    straight_m: f32,
    /// Longest first.
    waiting: Vec<TightString<'a>>,
    /// The number of points and their sum, for every string that has waited.
    known: Vec<(usize, Vec3)>,
    open: Vec<Way>,
}

impl<'a> Search<'a> {
    /// No longer way can matter.
    fn bound_m(&self) -> f32 {
        let best_m = self.open.iter().map(|way| way.length_m).fold(f32::INFINITY, f32::min);
        best_m + (best_m - self.straight_m).clamp(0.0, RIVAL_MARGIN_M)
    }

    fn offer(&mut self, string: TightString<'a>) {
        let (count, sum) = (string.way.points.len(), string.way.points.iter().sum::<Vec3>());
        if self.known.iter().all(|known| known.0 != count || known.1.distance(sum) > SAME_CORNER_M) {
            self.known.push((count, sum));
            let place = self.waiting.partition_point(|other| other.way.length_m > string.way.length_m);
            self.waiting.insert(place, string);
        }
    }

    /// Returns whether every string that could matter was tried.
    fn run(&mut self, tries: usize) -> bool {
        for _ in 0..tries {
            let bound_m = self.bound_m();
            let Some(string) = self.waiting.pop_if(|string| string.way.length_m < bound_m) else { return true };
            self.try_string(string);
        }
        false
    }

    fn try_string(&mut self, string: TightString<'a>) {
        let geometry = self.faces.geometry();
        let mut legs = string.way.points.windows(2).enumerate();
        let Some((leg, ends, near)) =
            legs.find_map(|(leg, ends)| Some((leg, ends, obstacle(geometry, ends[0], ends[1])?)))
        else {
            return self.open.push(string.way);
        };
        let near_face = geometry.plane_index(near.triangle);
        self.lead_round(&string, leg, near_face);
        let far_face = obstacle(geometry, ends[1], ends[0]).map(|far| geometry.plane_index(far.triangle));
        if let Some(far_face) = far_face.filter(|&face| face != near_face) {
            self.lead_round(&string, leg, far_face);
        }
    }

    fn lead_round(&mut self, string: &TightString<'a>, leg: usize, face: u32) {
        let (from, to) = (string.way.points[leg], string.way.points[leg + 1]);
        let edges = self.map.edges[face as usize].get_or_init(|| edges_of(self.faces, face));
        let mut detours: Vec<(f32, &Edge, Vec3)> = (edges.iter().filter(|edge| edge.holds(from, to)))
            .map(|edge| (edge, edge.point(edge.crossing_m(from, to))))
            .filter(|(_, point)| point.distance(from).min(point.distance(to)) > SAME_CORNER_M)
            .map(|(edge, point)| (point.distance(from) + point.distance(to), edge, point))
            .collect();
        detours.sort_by(|a, b| a.0.total_cmp(&b.0));
        for (_, edge, point) in detours.into_iter().take(EDGES_PER_FACE) {
            self.offer(string.led_round(leg, edge, point));
        }
    }

    fn finish(mut self) -> Option<Ways> {
        let bound_m = self.bound_m();
        self.open.sort_by(|a, b| a.length_m.total_cmp(&b.length_m));
        let mut ways = std::mem::take(&mut self.open).into_iter();
        let best = ways.next()?;
        let rival = ways.take_while(|way| way.length_m < bound_m).find(|way| self.are_parted(&best, way)).map(|way| {
            let weight = (bound_m - way.length_m) / (bound_m - best.length_m);
            (way, weight)
        });
        Some(Ways { best, rival })
    }

    /// Whether something stands between two ways. If not, the longer is only a slack version of the shorter.
    fn are_parted(&self, best: &Way, other: &Way) -> bool {
        /// A rung between two corners on one obstacle would graze it, and ways that end together have no rung.
        const SHORTEST_RUNG_M: f32 = 0.1;
        let mut travelled_m = 0.0;
        best.points.windows(2).take(best.points.len() - 2).any(|leg| {
            travelled_m += leg[0].distance(leg[1]);
            let across = other.point_at(travelled_m / best.length_m);
            let (direction, rung_m) = (across - leg[1]).normalize_and_length();
            let is_apart = other.points.iter().all(|corner| corner.distance(leg[1]) > SHORTEST_RUNG_M);
            // The obstacle is what the best way bends round, so it lies on the inside of that bend.
            let sag = best.points[0].lerp(best.points[best.points.len() - 1], travelled_m / best.length_m) - leg[1];
            is_apart
                && rung_m > SHORTEST_RUNG_M
                && direction.dot(sag) > 0.5 * sag.length()
                && !is_open(self.faces.geometry(), leg[1], across)
        })
    }
}
