//! A room that is ready to be heard.

use std::fmt;
use std::sync::Arc;

use super::{Geometry, Placement, ProbeBundle, Recipe};
use crate::Result;

/// A baked room, which never changes, so any number of renderers share it in an `Arc`.
pub struct Room {
    bundle: ProbeBundle,
    /// The bundle's mesh, prepared for ray queries.
    geometry: Geometry,
}

impl fmt::Debug for Room {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.debug_struct("Room").field("name", &self.recipe().name).finish_non_exhaustive()
    }
}

impl Room {
    pub(crate) fn new(bundle: ProbeBundle) -> Self {
        Self { geometry: Geometry::new(&bundle.recipe.mesh), bundle }
    }

    /// Reads a probe bundle, of this release or of any earlier one.
    ///
    /// # Errors
    ///
    /// If the bytes are no bundle, are damaged, or are in a later release's format.
    pub fn from_bytes(bytes: &[u8]) -> Result<Arc<Self>> {
        ProbeBundle::from_bytes(bytes).map(Self::new).map(Arc::new)
    }

    /// The room's probe bundle: the contents of a `.probes` file.
    pub fn to_bytes(&self) -> Vec<u8> {
        self.bundle.to_bytes()
    }

    /// The volume of the air in the room.
    pub fn volume_m3(&self) -> f32 {
        self.bundle.report.volume_m3
    }

    /// The room's mean decay time in each octave from 125 Hz to 16 kHz.
    pub fn decay_s(&self) -> [f32; 8] {
        self.bundle.report.decay_s
    }

    /// Where a listener stands unless it is placed.
    pub fn listener_spot_m(&self) -> [f32; 3] {
        self.placement().spots.listener.into()
    }

    /// Where a source stands unless it is placed.
    pub fn source_spot_m(&self) -> [f32; 3] {
        self.placement().spots.source.into()
    }

    /// What the bake found wrong with the mesh, such as a hole that sound escapes through.
    pub fn warnings(&self) -> Vec<String> {
        self.bundle.report.warnings()
    }

    pub(crate) fn bundle(&self) -> &ProbeBundle {
        &self.bundle
    }

    pub(crate) fn recipe(&self) -> &Recipe {
        &self.bundle.recipe
    }

    pub(crate) fn placement(&self) -> &Placement {
        &self.bundle.placement
    }

    pub(crate) fn geometry(&self) -> &Geometry {
        &self.geometry
    }
}
