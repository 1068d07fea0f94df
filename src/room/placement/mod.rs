//! Chooses where the bake listens (probes), where it plays (emitters), and where a listener and a source start.

use glam::Vec3;
use serde::{Deserialize, Serialize};

use super::{Geometry, ProbeLayout, Recipe};
use crate::Result;
use crate::error::ensure;
use crate::limits::MAX_PROBES;

/// The places of a bake, and what was learnt of the room in choosing them.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Placement {
    pub probes: Vec<Vec3>,
    pub emitters: Vec<Vec3>,
    pub spots: Spots,
    /// The usual distance from a probe to its neighbours.
    pub probe_spacing_m: f32,
    /// The air in the room, without its solids. Under open sky, that within the mesh's bounds.
    pub volume_m3: f32,
}

/// Where the listener and a source start.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Spots {
    pub listener: Vec3,
    pub yaw_deg: f32,
    pub source: Vec3,
}

/// Fills in whatever the recipe leaves open.
pub fn place(recipe: &Recipe, geometry: &Geometry) -> Result<Placement> {
    let bounds = geometry.bounds();
    let size = bounds.size();
    let grid = |spacing_m: f32| -> Result<Vec<Vec3>> {
        let [columns, rows] = [size.x, size.y].map(|side| (side / spacing_m).round().max(1.0));
        ensure!(columns * rows <= MAX_PROBES as f32, "probes: the limit is {MAX_PROBES}");
        let point = |index: u32| {
            let (x, y) = ((index % columns as u32) as f32 + 0.5, (index / columns as u32) as f32 + 0.5);
            bounds.min + Vec3::new(x * size.x / columns, y * size.y / rows, (0.7 * size.z).min(1.6))
        };
        Ok((0..(columns * rows) as u32).map(point).collect())
    };
    let probe_spacing_m = match recipe.probes {
        ProbeLayout::Spacing(spacing_m) => spacing_m,
        _ => (size.x * size.y / 200.0).sqrt().max(1.5),
    };
    let probes = match &recipe.probes {
        ProbeLayout::Positions(positions) => positions.clone(),
        _ => grid(probe_spacing_m)?,
    };
    let emitters = recipe.emitters.clone().map_or_else(|| grid(2.7 * probe_spacing_m), Ok)?;
    let spots = Spots {
        listener: recipe.spots.listener.unwrap_or(probes[probes.len() / 2]),
        yaw_deg: recipe.spots.yaw_deg.unwrap_or(0.0),
        source: recipe.spots.source.unwrap_or(emitters[0]),
    };
    Ok(Placement { probes, emitters, spots, probe_spacing_m, volume_m3: size.element_product() })
}
