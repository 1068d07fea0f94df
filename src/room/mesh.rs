//! A room's surfaces, as two-sided triangles in metres with z up.

use glam::Vec3;

use super::Bounds;
use crate::Result;
use crate::error::ensure;
use crate::limits::MAX_TRIANGLES;

/// This far from the origin, single precision still resolves a millimetre.
pub(super) const MAX_COORDINATE_M: f32 = 10_000.0;

/// Triangles in any winding. They need not close a volume.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Mesh {
    pub vertices: Vec<Vec3>,
    /// Indices into `vertices`.
    pub triangles: Vec<[u32; 3]>,
    /// For each triangle, an index into the recipe's materials.
    pub triangle_materials: Vec<u16>,
}

impl Mesh {
    /// A box from the origin to `size_m`. Its walls have material 0, its floor 1 and its ceiling 2.
    pub fn shoebox(size_m: Vec3) -> Self {
        let corner = |bits: u32| size_m * Vec3::new((bits & 1) as f32, (bits >> 1 & 1) as f32, (bits >> 2) as f32);
        let mut mesh = Self { vertices: (0..8).map(corner).collect(), ..Self::default() };
        let walls = [[0, 2, 6, 4], [1, 5, 7, 3], [0, 4, 5, 1], [2, 3, 7, 6]].map(|wall| (wall, 0));
        for ([a, b, c, d], material) in walls.into_iter().chain([([0, 1, 3, 2], 1), ([4, 6, 7, 5], 2)]) {
            mesh.triangles.extend([[a, b, c], [a, c, d]]);
            mesh.triangle_materials.extend([material; 2]);
        }
        mesh
    }

    /// Adds a flat, convex face with vertices of its own.
    pub fn add_convex_face(&mut self, corners: &[Vec3], material: u16) {
        let first = self.vertices.len() as u32;
        self.vertices.extend(corners);
        for corner in 2..corners.len() as u32 {
            self.triangles.push([first, first + corner - 1, first + corner]);
            self.triangle_materials.push(material);
        }
    }

    pub fn corners(&self, triangle: usize) -> [Vec3; 3] {
        self.triangles[triangle].map(|vertex| self.vertices[vertex as usize])
    }

    /// A triangle's normal times its area, in double precision so that slivers keep their direction.
    pub(super) fn area_vector(&self, triangle: usize) -> glam::DVec3 {
        let [a, b, c] = self.corners(triangle).map(|corner| corner.as_dvec3());
        0.5 * (b - a).cross(c - a)
    }

    pub fn triangle_area_m2(&self, triangle: usize) -> f32 {
        self.area_vector(triangle).length() as f32
    }

    /// The area of all faces, each counted on one side.
    pub fn area_m2(&self) -> f32 {
        (0..self.triangles.len()).map(|triangle| self.area_vector(triangle).length()).sum::<f64>() as f32
    }

    pub fn bounds(&self) -> Bounds {
        Bounds::around(self.vertices.iter().copied())
    }

    pub(super) fn validate(&self, material_count: usize) -> Result<()> {
        check_triangle_count(self.triangles.len())?;
        ensure!(!self.triangles.is_empty(), "the mesh has no faces; export surfaces, not only points or lines");
        let is_consistent = self.triangles.as_flattened().iter().all(|&vertex| (vertex as usize) < self.vertices.len())
            && self.triangle_materials.len() == self.triangles.len()
            && self.triangle_materials.iter().all(|&material| usize::from(material) < material_count);
        ensure!(is_consistent, "the mesh refers to a vertex or a material that it does not have");
        self.vertices.iter().try_for_each(|&vertex| check_position(vertex))
    }
}

pub(super) fn check_triangle_count(count: usize) -> Result<()> {
    ensure!(
        count <= MAX_TRIANGLES,
        OverLimit,
        "the mesh has more than the limit of {MAX_TRIANGLES} triangles; simplify it"
    );
    Ok(())
}

pub(super) fn check_position(position: Vec3) -> Result<()> {
    ensure!(
        position.abs().cmple(Vec3::splat(MAX_COORDINATE_M)).all(),
        OverLimit,
        "the point {position} is not within the limit of {MAX_COORDINATE_M} m of the origin; check the units, or move \
         the model"
    );
    Ok(())
}
