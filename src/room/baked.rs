//! A room that is ready to be heard.

use super::{Geometry, Placement, ProbeBundle, Recipe};

/// A probe bundle with its mesh prepared for ray queries. It never changes, so engines share it in an `Arc`.
pub struct Room {
    bundle: ProbeBundle,
    geometry: Geometry,
}

impl Room {
    /// Prepares the bundle's mesh.
    pub fn new(bundle: ProbeBundle) -> Self {
        Self { geometry: Geometry::new(&bundle.recipe.mesh), bundle }
    }

    /// Everything that was baked.
    pub fn bundle(&self) -> &ProbeBundle {
        &self.bundle
    }

    /// The mesh, materials and settings that it was baked from.
    pub fn recipe(&self) -> &Recipe {
        &self.bundle.recipe
    }

    /// Its probes, emitters and starting spots.
    pub fn placement(&self) -> &Placement {
        &self.bundle.placement
    }

    pub(crate) fn geometry(&self) -> &Geometry {
        &self.geometry
    }
}
