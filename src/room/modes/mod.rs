//! A closed room's lowest modes: the standing waves that make its bass.
//!
//! 1. [`flood_fill`] fills the air with a [`grid`] of cells that are stretched to meet the walls.
//! 2. [`laplacian`] is the wave equation on those cells with rigid walls, and [`eigen`] finds its lowest solutions.
//! 3. [`dispersion`] takes the grid's error out of each frequency, and [`damping`] works out what the walls absorb.
//! 4. [`shapes`] keeps each mode's pressure, to be read at any place.

mod barriers;
mod damping;
mod dispersion;
mod eigen;
mod flood_fill;
mod grid;
mod laplacian;
mod shapes;
mod storage;
#[cfg(test)]
mod tests;

use std::f32::consts::{PI, TAU};
use std::fmt;

use rayon::prelude::*;

pub use damping::NEPERS_PER_DECAY;
pub use shapes::{MODE_LANES, ModeLanes, Shapes, Site};

use self::barriers::{Barriers, permeable};
use self::dispersion::Wavenumbers;
use self::grid::Grid;
use self::laplacian::Laplacian;
use super::{BakeMonitor, Geometry, ProbeBundle};
use crate::Result;

/// Goes up when the same room would be solved differently, which retires cached modes.
pub(super) const SOLVER_VERSION: u32 = 2;

/// The time to solve grows with the cube of this.
pub const MAX_MODES: usize = 400;
/// The crossover's frequency over that of the highest mode.
pub const CROSSOVER_RATIO: f32 = 0.68;
/// Above this, rays serve even a small room.
pub const MAX_CROSSOVER_HZ: f32 = 200.0;
/// Below this, too little music is left for modes to play.
const MIN_CROSSOVER_HZ: f32 = 60.0;
const CELLS_PER_WAVELENGTH: f32 = 6.5;
/// A small room gets finer cells than its wavelengths ask for, since they cost little and follow its walls better.
const MIN_CELLS: f32 = 6_000.0;
/// The largest share of a room's boundary that may be open.
const MAX_OPEN_SHARE: f32 = 0.05;
/// The most that its surfaces may absorb on average, in the lowest octave.
const MAX_ABSORPTION: f32 = 0.7;
/// A room that is too large, and loses more of its sound than this, is better called open.
const OPEN_ESCAPED_FRACTION: f32 = 0.3;

/// One standing wave.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Mode {
    pub frequency_hz: f32,
    /// The amplitude falls as e to the minus this, times the time.
    pub damping_per_s: f32,
}

#[derive(Debug, PartialEq)]
pub struct Modes {
    /// Modes play the room below this, and rays above.
    pub crossover_hz: f32,
    /// From the lowest up. Each sealed space has one at 0 Hz, in which its air is compressed as a whole.
    pub modes: Vec<Mode>,
    pub shapes: Shapes,
}

/// Why a room plays without modes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NoModes {
    Open,
    TooLarge,
    TooDead,
}

impl fmt::Display for NoModes {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Open => write!(formatter, "this room is too open to hold standing waves"),
            Self::TooLarge => {
                write!(formatter, "this room is too large, and its modes merge below {MIN_CROSSOVER_HZ} Hz")
            }
            Self::TooDead => write!(formatter, "this room absorbs too much bass to hold standing waves"),
        }
    }
}

/// The result depends on the bundle alone. An error means that `monitor` has cancelled it.
pub(super) fn solve(
    bundle: &ProbeBundle,
    geometry: &Geometry,
    monitor: &BakeMonitor,
) -> Result<Result<Modes, NoModes>> {
    let mut solved = monitor.on_threads(|| solve_unscaled(bundle, geometry, monitor))?;
    if let Ok(modes) = &mut solved {
        damping::meet_the_tracer(modes, &bundle.report.decay_s);
    }
    Ok(solved)
}

/// The modes with the damping that theory gives.
fn solve_unscaled(bundle: &ProbeBundle, geometry: &Geometry, monitor: &BakeMonitor) -> Result<Result<Modes, NoModes>> {
    let grid = match grid_of(bundle, geometry) {
        Ok(grid) => grid,
        Err(reason) => return Ok(Err(reason)),
    };
    let recipe = &bundle.recipe;
    let hz_per_wavenumber = recipe.air.sound_speed_m_s() / TAU;
    let size = RoomSize { volume_m3: grid.volume_m3(), area_m2: grid.boundary_m2(|_| 1.0) };
    let top_wavenumber = size.top_wavenumber(hz_per_wavenumber);
    // Weyl's formula leaves out the edges' term, which counts in a small room.
    let wanted_count = ((1.15 * size.mode_count(top_wavenumber)) as usize + MODE_LANES).min(MAX_MODES);

    let laplacian = Laplacian::new(&grid);
    let vectors = eigen::lowest(&laplacian, wanted_count, top_wavenumber.powi(2), monitor)?;
    let walls = damping::Walls::new(&grid, recipe);
    let describe = |vector: Vec<f32>| {
        let pressures = laplacian.pressures(vector);
        let wavenumbers = Wavenumbers::of(&grid, &pressures);
        let frequency_hz = wavenumbers.undispersed() * hz_per_wavenumber;
        let damping_per_s = walls.damping_per_s(&pressures, &wavenumbers, frequency_hz);
        (Mode { frequency_hz, damping_per_s }, (pressures, wavenumbers))
    };
    let mut found: Vec<_> = vectors.into_par_iter().map(describe).collect();
    found.sort_by(|a, b| a.0.frequency_hz.total_cmp(&b.0.frequency_hz));
    let top_hz = found.last().map_or(0.0, |(mode, _)| mode.frequency_hz);
    let crossover_hz = (CROSSOVER_RATIO * top_hz).min(MAX_CROSSOVER_HZ);
    found.retain(|(mode, _)| CROSSOVER_RATIO * mode.frequency_hz <= crossover_hz);
    let (modes, fields): (Vec<_>, Vec<_>) = found.into_iter().unzip();
    monitor.note_mode_progress(1.0);
    Ok(Ok(Modes { crossover_hz, modes, shapes: Shapes::new(&grid, &fields, permeable(&recipe.materials)) }))
}

/// The grid of a room that can have modes.
fn grid_of(bundle: &ProbeBundle, geometry: &Geometry) -> Result<Grid, NoModes> {
    let ProbeBundle { recipe, placement, report, .. } = bundle;
    let hz_per_wavenumber = recipe.air.sound_speed_m_s() / TAU;
    let too_large = if report.escaped_fraction > OPEN_ESCAPED_FRACTION { NoModes::Open } else { NoModes::TooLarge };
    let seeds: Vec<_> = placement.probes.iter().chain(&placement.emitters).copied().collect();
    let barriers = Barriers { geometry, is_permeable: &permeable(&recipe.materials) };
    let grid_for = |size: RoomSize| {
        let top_wavenumber = size.top_wavenumber(hz_per_wavenumber);
        if CROSSOVER_RATIO * top_wavenumber * hz_per_wavenumber < MIN_CROSSOVER_HZ {
            return Err(too_large);
        }
        let spacing_m = (TAU / top_wavenumber / CELLS_PER_WAVELENGTH).min((size.volume_m3 / MIN_CELLS).cbrt());
        flood_fill::fill(barriers, &seeds, spacing_m).ok_or(too_large)
    };
    if report.volume_m3 <= 0.0 {
        return Err(NoModes::Open);
    }
    // The mesh's own area counts what is hidden and the outsides of walls, so a first grid measures the air's.
    let cube_m2 = 6.0 * report.volume_m3.powf(2.0 / 3.0);
    let trial = grid_for(RoomSize { volume_m3: report.volume_m3, area_m2: cube_m2 })?;
    let area_m2 = trial.boundary_m2(|_| 1.0);
    let absorption = |material: Option<usize>| material.map_or(1.0, |it| 1.0 - recipe.materials[it].reflectance()[0]);
    if trial.cells.is_empty() || trial.boundary_m2(|material| f32::from(material.is_none())) > MAX_OPEN_SHARE * area_m2
    {
        return Err(NoModes::Open);
    }
    if trial.boundary_m2(absorption) > MAX_ABSORPTION * area_m2 {
        return Err(NoModes::TooDead);
    }
    let grid = grid_for(RoomSize { volume_m3: trial.volume_m3(), area_m2 })?;
    if grid.cells.is_empty() { Err(NoModes::Open) } else { Ok(grid) }
}

#[derive(Clone, Copy)]
struct RoomSize {
    volume_m3: f32,
    area_m2: f32,
}

impl RoomSize {
    /// About how many modes lie below a wavenumber, by Weyl's formula.
    fn mode_count(self, wavenumber: f32) -> f32 {
        self.volume_m3 * wavenumber.powi(3) / (6.0 * PI * PI) + self.area_m2 * wavenumber.powi(2) / (16.0 * PI)
    }

    /// The wavenumber of the highest mode to be solved for.
    fn top_wavenumber(self, hz_per_wavenumber: f32) -> f32 {
        let highest = MAX_CROSSOVER_HZ / CROSSOVER_RATIO / hz_per_wavenumber;
        bisect(highest, |wavenumber| self.mode_count(wavenumber) < MAX_MODES as f32)
    }
}

/// The largest value from 0 to `most` that `is_low`.
fn bisect(most: f32, is_low: impl Fn(f32) -> bool) -> f32 {
    let mut value = 0.0;
    let mut step = most;
    for _ in 0..f32::MANTISSA_DIGITS {
        step *= 0.5;
        if is_low(value + step) {
            value += step;
        }
    }
    value
}
