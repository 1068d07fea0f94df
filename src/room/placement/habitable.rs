//! Tells floors from what only looks like one to a ray: roofs, ledges, and the insides of walls, pillars and blocks.

use std::collections::{BTreeMap, HashSet};

use glam::Vec3;

use super::columns::{Columns, Gap, SIDES};
use super::floor::Floor;
use crate::room::Geometry;

const MIN_AREA_M2: f32 = 1.5;
/// Half the width of the narrowest place that counts as a floor.
const MIN_CLEARANCE_M: f32 = 0.4;
/// A sealed space with less clearance than this, in a mesh that has roomier ones, is the inside of a wall.
const MAX_WALL_CLEARANCE_M: f32 = 0.75;
/// A space with this share of its outline against one larger space stands within it, perhaps against a wall.
const SURROUNDED_SHARE: f32 = 0.6;
/// How many places are tried against each other to tell whether a space is bare.
const SAMPLE_COUNT: usize = 24;

/// The stands that people could really use. `given` are places that are known to be in the air.
pub(super) fn only(floor: Floor, columns: &Columns, geometry: &Geometry, given: &[Vec3]) -> Floor {
    let bottoms_m = floor.stands.iter().map(|stand| columns.gaps[stand.gap].bottom_m);
    let aloft_m = bottoms_m.fold(f32::INFINITY, f32::min) + floor.headroom_m;
    let judge = Judge { floor: &floor, columns, geometry, aloft_m };
    let exterior = judge.exterior_spaces();
    let mut areas = floor.patches(|_, _| true);
    areas.retain(|area| !judge.is_roof(area) && !exterior.contains(&judge.gap(area[0]).space));
    judge.drop_cramped(&mut areas);

    let mut spaces: BTreeMap<usize, Vec<usize>> = BTreeMap::new();
    for area in areas {
        spaces.entry(judge.gap(area[0]).space).or_default().extend(area);
    }
    let vouched_for: HashSet<usize> = given.iter().filter_map(|&place| judge.space_around(place)).collect();
    let roomiest_m = spaces.values().map(|stands| floor.best_clearance_m(stands)).fold(0.0, f32::max);
    let wall_clearance_m = MAX_WALL_CLEARANCE_M.min(0.5 * roomiest_m);
    let is_air = |space: usize| {
        let is_wall = floor.best_clearance_m(&spaces[&space]) < wall_clearance_m;
        vouched_for.contains(&space) || !(is_wall || judge.is_solid(space, &spaces))
    };
    let kept: Vec<usize> =
        spaces.iter().filter(|(space, _)| is_air(**space)).flat_map(|(_, all)| all).copied().collect();
    floor.keeping(&kept)
}

struct Judge<'a> {
    floor: &'a Floor,
    columns: &'a Columns,
    geometry: &'a Geometry,
    /// A floor above this is a storey over the lowest.
    aloft_m: f32,
}

impl Judge<'_> {
    fn gap(&self, stand: usize) -> &Gap {
        &self.columns.gaps[self.floor.stands[stand].gap]
    }

    fn space_around(&self, point: Vec3) -> Option<usize> {
        let cell = self.columns.grid.cell(point);
        let is_in_sight = self.geometry.is_clear(point, self.columns.grid.position(cell).extend(point.z));
        Some(self.columns.gap_at(cell, point.z).filter(|_| is_in_sight)?.space)
    }

    fn is_under_sky(&self, stands: &[usize]) -> bool {
        2 * stands.iter().filter(|&&stand| self.gap(stand).top_m.is_infinite()).count() > stands.len()
    }

    fn is_aloft(&self, stand: usize) -> bool {
        self.gap(stand).bottom_m > self.aloft_m
    }

    /// Under the sky, and either with no way down to the lowest floor or lying over a hollow everywhere.
    fn is_roof(&self, area: &[usize]) -> bool {
        let is_over_a_hollow = |&stand: &usize| self.columns.gaps_in(self.gap(stand).cell).len() > 1;
        let aloft_count = area.iter().filter(|&&stand| self.is_aloft(stand)).count();
        let is_pitched_roof = 3 * aloft_count > area.len() && area.iter().all(is_over_a_hollow);
        self.is_under_sky(area) && (aloft_count == area.len() || is_pitched_roof)
    }

    /// Recesses in the outside of a shell, as under a raked balcony: aloft, and open to where the mesh has no floor.
    fn exterior_spaces(&self) -> HashSet<usize> {
        let is_on_the_brink = |&stand: &usize| {
            let ear = self.floor.stands[stand].ear;
            let mut voids = SIDES.iter().map(|&side| self.gap(stand).cell + side);
            voids.any(|cell| {
                self.columns.gap_at(cell, ear.z).is_none()
                    && self.geometry.is_clear(ear, self.columns.grid.position(cell).extend(ear.z))
            })
        };
        let (aloft, low): (Vec<_>, Vec<_>) = (0..self.floor.stands.len()).partition(|&stand| self.is_aloft(stand));
        let mut spaces: HashSet<_> = aloft.into_iter().filter(is_on_the_brink).map(|at| self.gap(at).space).collect();
        for stand in low {
            spaces.remove(&self.gap(stand).space);
        }
        spaces
    }

    /// Drops ledges, the tops of cupboards and the cavities of walls. In a tiny model, the best there is will do.
    fn drop_cramped(&self, areas: &mut Vec<Vec<usize>>) {
        let Some(largest) = areas.first() else { return };
        let min_area_m2 = MIN_AREA_M2.min(self.floor.area_of(largest.len()));
        let min_clearance_m = MIN_CLEARANCE_M.min(self.floor.best_clearance_m(largest));
        areas.retain(|area| {
            self.floor.area_of(area.len()) >= min_area_m2 && self.floor.best_clearance_m(area) >= min_clearance_m
        });
    }

    /// A sealed shell that stands in a room is a solid. Out of doors it may be a house, unless there is nothing in it.
    fn is_solid(&self, space: usize, spaces: &BTreeMap<usize, Vec<usize>>) -> bool {
        let stands = &spaces[&space];
        let Some(around) = self.surrounding_space(stands).and_then(|around| spaces.get(&around)) else { return false };
        // A room within very thick walls is surrounded too, but by something narrower than itself.
        let is_in_a_room = || self.floor.best_clearance_m(around) > self.floor.best_clearance_m(stands);
        around.len() > stands.len() && if self.is_under_sky(around) { self.is_bare(stands) } else { is_in_a_room() }
    }

    /// The space that is just one face away from most of the outline of `stands`.
    fn surrounding_space(&self, stands: &[usize]) -> Option<usize> {
        let mut lengths: BTreeMap<Option<usize>, usize> = BTreeMap::new();
        for &stand in stands {
            for side in (0..SIDES.len()).filter(|&side| self.floor.stands[stand].links[side].is_none()) {
                *lengths.entry(self.space_behind_wall(stand, side)).or_default() += 1;
            }
        }
        let outline: usize = lengths.values().sum();
        lengths.into_iter().find(|&(_, length)| length as f32 >= SURROUNDED_SHARE * outline as f32)?.0
    }

    fn space_behind_wall(&self, stand: usize, side: usize) -> Option<usize> {
        let (ear, cell) = (self.floor.stands[stand].ear, self.gap(stand).cell + SIDES[side]);
        let beyond = self.columns.grid.position(cell).extend(ear.z);
        let direction = (beyond - ear).normalize();
        let wall = self.geometry.closest_hit(ear, direction, ear.distance(beyond))?;
        let is_one_face = self.geometry.is_clear(ear + wall.distance_m * direction, beyond);
        Some(self.columns.gap_at(cell, ear.z).filter(|_| is_one_face)?.space)
    }

    /// Has one level floor with nothing on it, and no partitions.
    fn is_bare(&self, stands: &[usize]) -> bool {
        const LEVEL_M: f32 = 0.3;
        let sample = stands.iter().step_by(stands.len().div_ceil(SAMPLE_COUNT)).map(|&at| self.floor.stands[at].ear);
        let is_level = stands.iter().all(|&at| (self.gap(at).bottom_m - self.gap(stands[0]).bottom_m).abs() < LEVEL_M);
        is_level && sample.clone().all(|from| sample.clone().all(|to| self.geometry.is_clear(from, to)))
    }
}
