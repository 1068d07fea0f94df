//! Finds the indoor air of a mesh, cell by cell.
//!
//! Six rays leave each cell's centre. One that meets a face before the next centre cuts that link, and the cell is
//! stretched or shrunk to end on the face. So a thin sheet parts the air, and a wall stands where it is and not at a
//! multiple of the spacing.

use std::collections::HashMap;

use glam::{IVec3, Vec3};

use super::barriers::Barriers;
use super::grid::{Cell, Grid, Lattice, Side, sort_key};
use crate::room::Hit;

/// Three times what the modes of a room ask for. More means that the fill has found air that the bake did not count.
const MAX_CELLS: usize = 80_000;
/// Moves the lattice, in cells, so that no centre lies in a face that was drawn at round figures.
const NUDGE: Vec3 = Vec3::new(0.001_3, 0.001_7, 0.002_3);
/// A place from which this many of the six rays meet nothing is outdoors.
const OUTDOOR_ESCAPES: usize = 3;
/// A centre between two faces that nearly touch still has this much of a cell.
const MIN_SIZE_RATIO: f32 = 0.02;

/// The indoor air that can be reached from `seeds`, in cells of at most `spacing_m`; `None` if it is too much.
pub fn fill(barriers: Barriers, seeds: &[Vec3], spacing_m: f32) -> Option<Grid> {
    let bounds = barriers.geometry.bounds();
    let size_m = bounds.size().max(Vec3::splat(spacing_m));
    let spacing_m = size_m / (size_m / spacing_m).ceil();
    let lattice = Lattice { origin: bounds.min + (0.5 + NUDGE) * spacing_m, spacing_m };
    let mut fill = FloodFill { barriers, lattice, scans: HashMap::new(), air_spaces: HashMap::new() };
    for (air_space, &seed) in (0..).zip(seeds) {
        let mut points = lattice.points_around(seed).into_iter();
        if let Some(start) = points.find(|&point| barriers.is_clear(seed, lattice.centre(point))) {
            fill.spread_from(start, air_space)?;
        }
    }
    Some(Grid { lattice, cells: fill.cells() })
}

/// What the six rays from a point meet, by axis, then down and up.
type Scan = [[Option<Hit>; 2]; 3];

struct FloodFill<'a> {
    barriers: Barriers<'a>,
    lattice: Lattice,
    scans: HashMap<IVec3, Scan>,
    /// The points that have been filled.
    air_spaces: HashMap<IVec3, u32>,
}

fn step(axis: usize, side: usize) -> IVec3 {
    IVec3::AXES[axis] * (2 * side as i32 - 1)
}

impl FloodFill<'_> {
    fn scan(&mut self, point: IVec3) -> Scan {
        let centre = self.lattice.centre(point);
        let cast = |axis, side| self.barriers.closest_hit(centre, step(axis, side).as_vec3(), f32::MAX);
        *self.scans.entry(point).or_insert_with(|| [0, 1, 2].map(|axis| [0, 1].map(|side| cast(axis, side))))
    }

    /// The face between a point and its neighbour. Both look, so that they agree even about one that a ray grazes.
    fn wall(&mut self, point: IVec3, axis: usize, side: usize) -> Option<Hit> {
        let spacing_m = self.lattice.spacing_m[axis];
        let is_between = |hit: &Hit| hit.distance_m <= spacing_m;
        self.scan(point)[axis][side].filter(is_between).or_else(|| {
            let from_beyond = self.scan(point + step(axis, side))[axis][1 - side].filter(is_between)?;
            Some(Hit { distance_m: spacing_m - from_beyond.distance_m, ..from_beyond })
        })
    }

    fn spread_from(&mut self, start: IVec3, air_space: u32) -> Option<()> {
        let mut waiting = vec![start];
        while let Some(point) = waiting.pop() {
            let escapes = self.scan(point).as_flattened().iter().filter(|hit| hit.is_none()).count();
            if escapes >= OUTDOOR_ESCAPES || self.air_spaces.contains_key(&point) {
                continue;
            }
            self.air_spaces.insert(point, air_space);
            if self.air_spaces.len() > MAX_CELLS {
                return None;
            }
            for (axis, side) in (0..6).map(|index| (index / 2, index % 2)) {
                if self.wall(point, axis, side).is_none() {
                    waiting.push(point + step(axis, side));
                }
            }
        }
        Some(())
    }

    fn cells(mut self) -> Vec<Cell> {
        let mut points: Vec<IVec3> = self.air_spaces.keys().copied().collect();
        points.sort_by_key(|&point| sort_key(point));
        points.iter().map(|&point| self.cell(point, &points)).collect()
    }

    fn cell(&mut self, point: IVec3, sorted_points: &[IVec3]) -> Cell {
        let spacing_m = self.lattice.spacing_m;
        let mut size_m = spacing_m;
        let mut side_of = |axis: usize, side: usize| match self.wall(point, axis, side) {
            Some(Hit { distance_m, triangle }) => {
                size_m[axis] += distance_m - 0.5 * spacing_m[axis];
                let cosine = self.barriers.geometry.normal(triangle)[axis].abs();
                Side::Wall { material: self.barriers.geometry.material_index(triangle), cosine }
            }
            None => {
                let neighbour = sort_key(point + step(axis, side));
                sorted_points.binary_search_by_key(&neighbour, |&it| sort_key(it)).map_or(Side::Open, Side::Cell)
            }
        };
        let sides = [0, 1, 2].map(|axis| [0, 1].map(|side| side_of(axis, side)));
        let apertures_m2 = [0, 1, 2].map(|axis| match sides[axis][1] {
            Side::Cell(_) => [1, 2].map(|turn| self.width_m(point, axis, (axis + turn) % 3)).iter().product(),
            _ => 0.0,
        });
        let size_m = size_m.max(MIN_SIZE_RATIO * spacing_m);
        Cell { point, sides, size_m, apertures_m2, air_space: self.air_spaces[&point] }
    }

    /// How wide the link from `point` up along `axis` is, measured along `across`.
    fn width_m(&mut self, point: IVec3, axis: usize, across: usize) -> f32 {
        const BISECTIONS: i32 = 5;
        let spacing_m = self.lattice.spacing_m[across];
        let ends = [point, point + step(axis, 1)].map(|end| self.lattice.centre(end));
        let mut reach_m = |side: usize| {
            let beside = point + step(across, side);
            if self.wall(point, across, side).is_none() && self.wall(beside, axis, 1).is_none() {
                return 0.5 * spacing_m;
            }
            // The last link before a wall carries all that flows along it. Without that, a slanting wall slows waves.
            let aside = step(across, side).as_vec3();
            if let Some(hit) = self.barriers.closest_hit(ends[0].midpoint(ends[1]), aside, 2.0 * spacing_m) {
                return hit.distance_m;
            }
            // The link passes an edge, such as the jamb of a door in a thin wall.
            let is_clear = |shift_m: f32| self.barriers.is_clear(ends[0] + shift_m * aside, ends[1] + shift_m * aside);
            (1..=BISECTIONS).fold(0.0, |clear_m, halvings| {
                let tried_m = clear_m + spacing_m * 0.5f32.powi(halvings);
                if is_clear(tried_m) { tried_m } else { clear_m }
            })
        };
        (reach_m(0) + reach_m(1)).max(MIN_SIZE_RATIO * spacing_m)
    }
}
