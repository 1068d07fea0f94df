//! Chooses where the bake listens (probes), where it plays (emitters), and where a listener and a source start.
//!
//! Winding cannot be trusted to tell air from solid, so the mesh is scanned with rays instead:
//!
//! 1. [`columns`] splits vertical lines into gaps between faces, and joins gaps that see each other into spaces.
//! 2. [`floor`] stands a person in each gap that is high enough, and links neighbours that they could step to.
//! 3. [`habitable`] rules out roofs, ledges and the insides of solids.
//! 4. [`regions`] divides what is left at its narrow places, the doorways.
//! 5. [`zones`] groups the regions that lie open to each other.
//! 6. [`probes`], [`emitters`] and [`spots`] pick from those places.

mod columns;
mod emitters;
mod floor;
mod habitable;
mod probes;
mod regions;
mod spots;
#[cfg(test)]
mod tests;
mod zones;

use glam::Vec3;

use self::columns::{ColumnGrid, Columns};
use self::floor::Floor;
use self::probes::MIN_DOORWAYS_SERVED;
use self::regions::Regions;
use super::mesh::MAX_COORDINATE_M;
use super::{Geometry, ProbeLayout, Recipe};
use crate::Result;
use crate::error::ensure;
use crate::limits::{MAX_EMITTERS, MAX_PAIRS, MAX_PROBES};

/// A building with more spaces is large: its probes and emitters grow in number with its spaces.
pub(super) const MAX_SPACES_OF_A_HOUSE: usize = 48;
/// Around a mesh with no floor, people stand this far out on an imagined one.
const APRON_M: f32 = 4.0;
const INDOORS_SAMPLE_COUNT: usize = 16;

/// The places of a bake, and what was learnt of the room in choosing them.
#[derive(Clone, Debug, PartialEq)]
pub struct Placement {
    pub probes: Vec<Vec3>,
    pub emitters: Vec<Vec3>,
    pub spots: Spots,
    /// The usual distance from a probe to its neighbours.
    pub probe_spacing_m: f32,
    /// The air in the room, without its solids. Under open sky, that up to the top of the mesh.
    pub volume_m3: f32,
}

/// Where the listener and a source start.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Spots {
    pub listener: Vec3,
    pub yaw_deg: f32,
    pub source: Vec3,
}

impl Placement {
    /// Whether a placement that was read from a file can be used.
    pub(super) fn is_valid(&self) -> bool {
        let Spots { listener, yaw_deg, source } = self.spots;
        // People may stand a little outside a mesh.
        let is_near = |place: &Vec3| place.length() < 2.0 * MAX_COORDINATE_M;
        (1..=MAX_PROBES).contains(&self.probes.len())
            && (1..=MAX_EMITTERS).contains(&self.emitters.len())
            && self.probes.iter().chain(&self.emitters).chain([&listener, &source]).all(is_near)
            && yaw_deg.is_finite()
    }
}

/// Fills in whatever the recipe leaves open.
pub fn place(recipe: &Recipe, geometry: &Geometry) -> Result<Placement> {
    let mut scan = FloorScan::new(geometry, recipe, f32::INFINITY)?;
    if let ProbeLayout::Spacing(spacing_m) = recipe.probes {
        probes::check_spacing(spacing_m, scan.floor.area_m2())?;
        if spacing_m < 2.0 * scan.floor.step_m {
            scan = FloorScan::new(geometry, recipe, 0.5 * spacing_m)?;
        }
    }
    let FloorScan { floor, volume_m3 } = scan;
    let regions = Regions::new(&floor);
    let zones = zones::find(&floor, &regions, geometry)?;
    let is_large = zones.len().max(recipe.spaces.len()) > MAX_SPACES_OF_A_HOUSE;
    let (probes, probe_spacing_m) = match &recipe.probes {
        ProbeLayout::Automatic if is_large => {
            probes::for_spaces(&floor, &regions, geometry, zones.len().max(recipe.spaces.len()))?
        }
        ProbeLayout::Automatic => probes::within_budget(&floor, &regions, geometry)?,
        &ProbeLayout::Spacing(spacing_m) => {
            (probes::spaced(&floor, &regions, geometry, spacing_m, MIN_DOORWAYS_SERVED)?, spacing_m)
        }
        ProbeLayout::Positions(positions) => (positions.clone(), probes::spacing_of(positions, &floor)),
    };
    let automatic_emitters = || emitters::spread(&floor, &zones, geometry, recipe, is_large.then_some(probe_spacing_m));
    let emitters = recipe.emitters.clone().unwrap_or_else(automatic_emitters);
    ensure!(
        emitters.len() <= MAX_EMITTERS,
        OverLimit,
        "it needs {} emitters, and the limit is {MAX_EMITTERS}",
        emitters.len()
    );
    ensure!(
        is_large || emitters.len() * probes.len() <= MAX_PAIRS,
        OverLimit,
        "{} emitters and {} probes make more than the limit of {MAX_PAIRS} pairs; use fewer of either",
        emitters.len(),
        probes.len()
    );
    // People start in a plan's spaces, and not on the ground around them.
    let is_drawn = |node: &&usize| recipe.spaces.iter().any(|space| space.contains(floor.nodes[**node].ear));
    let drawn = regions.members.iter().find(|region| 2 * region.iter().filter(is_drawn).count() > region.len());
    let is_indoors = |region: &&Vec<usize>| {
        let sample = floor.sample(region, INDOORS_SAMPLE_COUNT);
        2 * sample.iter().filter(|&&ear| geometry.enclosure(ear).is_some()).count() > sample.len()
    };
    let indoors = || regions.members.iter().filter(|_| recipe.spots.are_indoors).find(is_indoors);
    let spots = spots::choose(&recipe.spots, &floor, drawn.or_else(indoors).unwrap_or(&regions.members[0]), geometry);
    Ok(Placement { probes, emitters, spots, probe_spacing_m, volume_m3 })
}

/// Wherever the user puts something there is air, whatever it looks like.
fn given_places(recipe: &Recipe) -> Vec<Vec3> {
    let mut places = recipe.emitters.clone().unwrap_or_default();
    if let ProbeLayout::Positions(positions) = &recipe.probes {
        places.extend(positions);
    }
    places.extend(recipe.spaces.iter().map(|space| space.middle + 0.7 * space.height_m * Vec3::Z));
    places.extend(recipe.spots.listener.into_iter().chain(recipe.spots.source));
    places
}

/// Where people can be, and how much air is around them.
struct FloorScan {
    floor: Floor,
    volume_m3: f32,
}

impl FloorScan {
    fn new(geometry: &Geometry, recipe: &Recipe, max_step_m: f32) -> Result<Self> {
        let bounds = geometry.bounds();
        let mut scan = Self::of(&Columns::new(geometry, ColumnGrid::new(bounds, max_step_m), None), geometry, recipe);
        if scan.floor.nodes.is_empty() {
            let grid = ColumnGrid::new(bounds.grown(APRON_M), max_step_m);
            scan = Self::of(&Columns::new(geometry, grid, Some(bounds.min.z)), geometry, recipe);
        }
        ensure!(!scan.floor.nodes.is_empty(), "there is nowhere to stand in this mesh; check its `units` and `up`");
        Ok(scan)
    }

    fn of(columns: &Columns, geometry: &Geometry, recipe: &Recipe) -> Self {
        let floor = habitable::keep_habitable(
            Floor::new(columns, geometry),
            columns,
            geometry,
            &given_places(recipe),
            recipe.spots.are_indoors,
        );
        Self { volume_m3: columns.volume_m3(floor.nodes.iter().map(|node| node.gap)), floor }
    }
}
