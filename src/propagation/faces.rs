//! A mesh as sound sees it: one face for each plane, however many triangles lie in it.

use std::sync::{Arc, OnceLock};

use super::rim::Rim;
use crate::dsp::bands::Bands;
use crate::room::{Bounds, Geometry, Mesh, Openness, Room};

/// Faces are numbered as the geometry's planes are.
pub struct Faces {
    room: Arc<Room>,
    bounds: Vec<Bounds>,
    /// Triangle indices, sorted by face.
    triangles: Vec<u32>,
    largest_first: Vec<u32>,
    /// Sound comes near few faces of a large mesh, so each rim is probed when it is first needed.
    rims: Vec<OnceLock<Rim>>,
    pub openness: Openness,
    pub air_loss_per_m: Bands,
    pub sound_speed_m_s: f32,
}

impl Faces {
    pub fn new(room: Arc<Room>) -> Self {
        let mesh = &room.recipe().mesh;
        let geometry = room.geometry();
        let mut bounds = vec![Bounds::EMPTY; geometry.plane_count()];
        let mut areas_m2 = vec![0.0; geometry.plane_count()];
        let mut triangles: Vec<u32> = (0..mesh.triangles.len() as u32).collect();
        for &triangle in &triangles {
            let face = geometry.plane_index(triangle) as usize;
            bounds[face] = bounds[face].union(Bounds::around(mesh.corners(triangle as usize)));
            areas_m2[face] += mesh.triangle_area_m2(triangle as usize);
        }
        triangles.sort_by_key(|&triangle| geometry.plane_index(triangle));
        let mut largest_first: Vec<u32> = (0..bounds.len() as u32).collect();
        largest_first.sort_by(|&a, &b| areas_m2[b as usize].total_cmp(&areas_m2[a as usize]));
        Self {
            rims: vec![OnceLock::new(); bounds.len()],
            openness: Openness::new(mesh, geometry),
            air_loss_per_m: room.recipe().air.energy_loss_per_m(),
            sound_speed_m_s: room.recipe().air.sound_speed_m_s(),
            room,
            bounds,
            triangles,
            largest_first,
        }
    }

    pub fn room(&self) -> &Room {
        &self.room
    }

    pub fn geometry(&self) -> &Geometry {
        self.room.geometry()
    }

    pub fn mesh(&self) -> &Mesh {
        &self.room.recipe().mesh
    }

    pub fn count(&self) -> usize {
        self.bounds.len()
    }

    pub fn largest_first(&self) -> &[u32] {
        &self.largest_first
    }

    pub fn bounds(&self, face: u32) -> &Bounds {
        &self.bounds[face as usize]
    }

    pub fn rim(&self, face: u32) -> &Rim {
        self.rims[face as usize].get_or_init(|| Rim::new(self, face))
    }

    pub fn triangles(&self, face: u32) -> &[u32] {
        let start_of =
            |face: u32| self.triangles.partition_point(|&triangle| self.geometry().plane_index(triangle) < face);
        &self.triangles[start_of(face)..start_of(face + 1)]
    }
}
