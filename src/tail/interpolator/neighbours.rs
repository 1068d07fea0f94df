//! Which probes stand for a listener's place, and which emitters for a source's.

use glam::Vec3;

use super::lattice::Weights;
use crate::room::{Geometry, Room};
use crate::space::even_directions;

const BLENDED_PROBES: usize = 4;
const BLENDED_EMITTERS: usize = 3;
/// How many of the nearest probes are looked for in a straight line, and how many round a corner.
const SOUGHT_PROBES: usize = 96;
const SOUGHT_ROUND_CORNER: usize = 12;

/// An index and a distance in metres.
type Candidate = (usize, f32);

/// The nearest probes in sight; in a nook, those round the corner; outside the room, the nearest of all.
pub fn probes_for(room: &Room, position: Vec3) -> Weights {
    let nearest = nearest(&room.placement().probes, position);
    reachable_probes(room, position, &nearest).unwrap_or_else(|| weigh(nearest, BLENDED_PROBES))
}

/// False outside the room, and in a closed space that has no probe.
pub fn is_served(room: &Room, position: Vec3) -> bool {
    let (geometry, placement) = (room.geometry(), room.placement());
    reachable_probes(room, position, &nearest(&placement.probes, position)).is_some()
        || placement.emitters.iter().any(|&emitter| geometry.is_clear(position, emitter))
}

fn reachable_probes(room: &Room, position: Vec3, nearest: &[Candidate]) -> Option<Weights> {
    let (geometry, probes) = (room.geometry(), &room.placement().probes);
    let in_sight = nearest.iter().filter(|&&(probe, _)| geometry.is_clear(position, probes[probe]));
    let mut found: Vec<Candidate> = in_sight.take(BLENDED_PROBES + 1).copied().collect();
    if found.is_empty() {
        let vantages = vantages(geometry, position);
        let shortest_way = |&(probe, _): &Candidate| {
            let open = vantages.iter().filter(|&&vantage| geometry.is_clear(vantage, probes[probe]));
            let lengths_m = open.map(|vantage| vantage.distance(position) + vantage.distance(probes[probe]));
            lengths_m.reduce(f32::min).map(|length_m| (probe, length_m))
        };
        found = nearest.iter().take(SOUGHT_ROUND_CORNER).filter_map(shortest_way).collect();
    }
    (!found.is_empty()).then(|| weigh(found, BLENDED_PROBES))
}

/// Points in the open around a place, from which more may be seen.
fn vantages(geometry: &Geometry, position: Vec3) -> Vec<Vec3> {
    const COUNT: usize = 20;
    const MAX_STEP_M: f32 = 3.0;
    const SHORT_OF_WALL: f32 = 0.8;
    let free_m =
        |direction| geometry.closest_hit(position, direction, MAX_STEP_M).map_or(MAX_STEP_M, |hit| hit.distance_m);
    even_directions(COUNT).map(|direction| position + SHORT_OF_WALL * free_m(direction) * direction).collect()
}

/// The emitters that are near and in the same space.
///
/// Sight is a poor guide to that: an emitter beyond a door may be in sight, and one behind a pillar not. But sound
/// is reciprocal, so how loud an emitter is here, against how loud it is at home, says how alike the two places are.
pub fn emitters_for(room: &Room, home_energies: &[f32], position: Vec3) -> Weights {
    const HIDDEN_FACTOR: f32 = 2.0;
    let placement = room.placement();
    let is_in_sight = |emitter: usize| room.geometry().is_clear(position, placement.emitters[emitter]);
    let mut candidates = nearest(&placement.emitters, position);
    if let Some(probes) = reachable_probes(room, position, &nearest(&placement.probes, position)) {
        candidates.retain_mut(|(emitter, distance_m)| {
            let energy = reflected_energy(room, *emitter, &probes);
            let likeness = energy / home_energies[*emitter].max(energy).sqrt();
            *distance_m *= if is_in_sight(*emitter) { 1.0 } else { HIDDEN_FACTOR } / likeness;
            distance_m.is_finite()
        });
    } else if candidates.iter().any(|&(emitter, _)| is_in_sight(emitter)) {
        candidates.retain(|&(emitter, _)| is_in_sight(emitter));
    }
    weigh(candidates, BLENDED_EMITTERS)
}

/// How loud each emitter's reflections are at its own place.
pub fn home_energies(room: &Room) -> Vec<f32> {
    let emitters = room.placement().emitters.iter().enumerate();
    emitters.map(|(emitter, &position)| reflected_energy(room, emitter, &probes_for(room, position))).collect()
}

fn reflected_energy(room: &Room, emitter: usize, probes: &Weights) -> f32 {
    probes.iter().map(|&(probe, weight)| weight * room.bundle().echogram(emitter, probe).reflected_energy).sum()
}

/// Nearest first.
fn nearest(places: &[Vec3], position: Vec3) -> Vec<Candidate> {
    /// Keeps a weight finite at the place itself.
    const MIN_DISTANCE_M: f32 = 0.01;
    let by_distance = |a: &Candidate, b: &Candidate| a.1.total_cmp(&b.1);
    let mut candidates: Vec<_> =
        places.iter().map(|place| place.distance(position).max(MIN_DISTANCE_M)).enumerate().collect();
    if candidates.len() > SOUGHT_PROBES {
        candidates.select_nth_unstable_by(SOUGHT_PROBES, by_distance);
        candidates.truncate(SOUGHT_PROBES);
    }
    candidates.sort_unstable_by(by_distance);
    candidates
}

/// Inverse-distance weights that fall to nothing at about the first candidate left out (Franke and Little's).
fn weigh(mut candidates: Vec<Candidate>, count: usize) -> Weights {
    /// So that a tie leaves something.
    const BEYOND: f32 = 1.02;
    candidates.sort_by(|a, b| a.1.total_cmp(&b.1));
    let Some(&(_, nearest_m)) = candidates.first().filter(|(_, distance_m)| distance_m.is_finite()) else {
        return Weights::new();
    };
    let edge = candidates.get(count).map_or(0.0, |(_, distance_m)| nearest_m / (BEYOND * distance_m));
    candidates.truncate(count);
    candidates.iter_mut().for_each(|(_, value)| *value = (nearest_m / *value - edge).powi(2));
    let total: f32 = candidates.iter().map(|(_, weight)| weight).sum();
    candidates.iter().map(|&(index, weight)| (index, weight / total)).collect()
}
