//! Ray queries on a mesh, and the planes that its triangles lie in.
//!
//! Faces are two-sided. Each is grown by a few rounding errors, so that no ray slips between two that share an edge.

mod bounds;
mod build;
mod bvh;
mod facet;
mod overlays;
mod planes;
mod split;
mod stack;
mod surfacing;
#[cfg(test)]
mod tests;

use fearless_simd::{Level, Simd, dispatch};
use fearless_simd_macros::simd;
use glam::Vec3;

pub use self::bounds::Bounds;
use self::bvh::Bvh;
pub use self::planes::Plane;
use super::Mesh;
use crate::Result;
use crate::space::even_directions;

/// Parallel faces this near each other are one wall, which was modelled twice or has a lining on each side.
pub const SAME_WALL_M: f32 = 0.0035;
/// A surface this near to either end of a visibility ray does not block it, so a point on a wall sees the room.
const END_GAP_M: f32 = 1e-4;
/// How many rounding errors of the largest coordinate a face is grown by.
const MARGIN_ROUNDINGS: f32 = 4.0;

/// Called often during a build. An error from it cancels the build.
type CancelCheck<'a> = &'a dyn Fn() -> Result<()>;

/// Where a ray meets the mesh.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Hit {
    pub distance_m: f32,
    /// An index into the mesh's triangles.
    pub triangle: u32,
}

/// A mesh, prepared for rays. No query allocates.
#[derive(Clone, Debug)]
pub struct Geometry {
    bvh: Bvh,
    attributes: Vec<TriangleAttributes>,
    planes: Vec<Plane>,
    plane_indices: Vec<u32>,
    /// Which of two faces that overlap is met: see [`overlays`].
    covers_m2: Vec<f32>,
    bounds: Bounds,
    margin_m: f32,
    level: Level,
}

/// What a bounce needs to know of a triangle, in one cache line.
#[derive(Clone, Copy, Debug)]
struct TriangleAttributes {
    normal: Vec3,
    material: u16,
}

impl Geometry {
    /// The mesh must be that of a valid recipe.
    pub fn new(mesh: &Mesh) -> Self {
        Self::checking(mesh, &|| Ok(())).expect("only the check can fail")
    }

    /// As [`Self::new`], but `check` can cancel the build, since the largest meshes take seconds.
    pub(super) fn checking(mesh: &Mesh, check: CancelCheck) -> Result<Self> {
        let bounds = mesh.bounds();
        let reach_m = mesh.vertices.iter().map(|vertex| vertex.abs().max_element()).fold(1.0, f32::max);
        let margin_m = MARGIN_ROUNDINGS * f32::EPSILON * reach_m;
        let attributes = (mesh.triangle_materials.iter().enumerate())
            .map(|(triangle, &material)| TriangleAttributes {
                normal: mesh.area_vector(triangle).normalize_or(glam::DVec3::Z).as_vec3(),
                material,
            })
            .collect();
        let (planes, plane_indices) = planes::group(mesh, margin_m, check)?;
        let bvh = build::build(&facet::facets(mesh, margin_m), margin_m, check)?;
        let geometry = Self {
            bvh,
            attributes,
            planes,
            plane_indices,
            covers_m2: Vec::new(),
            bounds,
            margin_m,
            level: Level::new(),
        };
        Ok(Self { covers_m2: geometry.find_covers_m2(mesh), ..geometry })
    }

    /// The first face that a ray meets beyond its origin and within `max_m`. `direction` has length 1.
    pub fn closest_hit(&self, origin: Vec3, direction: Vec3, max_m: f32) -> Option<Hit> {
        dispatch!(self.level, simd => self.cast_for_closest(simd, origin, direction, max_m))
    }

    #[simd]
    fn cast_for_closest<S: Simd>(&self, simd: S, origin: Vec3, direction: Vec3, max_m: f32) -> Option<Hit> {
        self.closest_hit_simd(simd, origin, direction, max_m)
    }

    /// Whether no face lies between two points.
    pub fn is_clear(&self, from: Vec3, to: Vec3) -> bool {
        dispatch!(self.level, simd => self.cast_for_any(simd, from, to))
    }

    #[simd]
    fn cast_for_any<S: Simd>(&self, simd: S, from: Vec3, to: Vec3) -> bool {
        self.is_clear_simd(simd, from, to)
    }

    /// [`Self::closest_hit`], for a loop that has dispatched already.
    #[inline(always)]
    pub fn closest_hit_simd<S: Simd>(&self, simd: S, origin: Vec3, direction: Vec3, max_m: f32) -> Option<Hit> {
        let Hit { distance_m, triangle } = self.bvh.closest_hit(simd, origin, direction, max_m)?;
        Some(Hit { distance_m, triangle: self.uppermost(triangle, origin + distance_m * direction) })
    }

    /// [`Self::is_clear`], for a loop that has dispatched already.
    #[inline(always)]
    pub fn is_clear_simd<S: Simd>(&self, simd: S, from: Vec3, to: Vec3) -> bool {
        let gap_m = self.surface_gap_m();
        let length_m = from.distance(to);
        if length_m <= 2.0 * gap_m {
            return true;
        }
        let direction = (to - from) / length_m;
        !self.bvh.any_hit(simd, from + gap_m * direction, direction, length_m - 2.0 * gap_m, |_, _| true)
    }

    /// How far a line that has just passed a triangle must go on to pass the other face of the same wall, if it has one.
    pub fn rest_of_wall_m(&self, triangle: u32, from: Vec3, direction: Vec3) -> f32 {
        let normal = self.normal(triangle);
        let per_depth = normal.dot(direction).abs().max(0.02).recip();
        let face = self.closest_hit(from, direction, SAME_WALL_M * per_depth);
        let lining = face.filter(|face| self.normal(face.triangle).dot(normal).abs() > 0.999);
        lining.map_or(0.0, |lining| lining.distance_m + 2.0 * self.surface_gap_m() * per_depth)
    }

    /// Whether a point lies in the open, and not within a room or a solid.
    pub fn is_in_the_open(&self, point: Vec3) -> bool {
        const DIRECTIONS: usize = 40;
        /// In the inner corner of a building on the ground, an eighth of all directions is sky.
        const MIN_ESCAPES: usize = 4;
        let escapes = even_directions(DIRECTIONS).filter(|&way| self.closest_hit(point, way, f32::MAX).is_none());
        escapes.take(MIN_ESCAPES).count() == MIN_ESCAPES
    }

    /// The fraction of all level directions in which a point has a face.
    pub fn walled_fraction(&self, point: Vec3) -> f32 {
        const DIRECTIONS: usize = 32;
        let angles = (0..DIRECTIONS).map(|way| std::f32::consts::TAU * (way as f32 + 0.3) / DIRECTIONS as f32);
        let walls =
            angles.filter_map(|angle| self.closest_hit(point, glam::Vec2::from_angle(angle).extend(0.0), f32::MAX));
        walls.count() as f32 / DIRECTIONS as f32
    }

    /// The walled fraction of a point that is in a building, with or without a roof. Beside one, it is mostly under half.
    pub fn enclosure(&self, point: Vec3) -> Option<f32> {
        Some(self.walled_fraction(point)).filter(|&fraction| fraction >= 0.6)
    }

    /// How far off a face, along its normal, a ray must start so that rounding cannot put it behind that face.
    #[inline(always)]
    pub fn surface_gap_m(&self) -> f32 {
        END_GAP_M.max(2.0 * self.margin_m)
    }

    /// A unit normal, pointing to either side.
    #[inline(always)]
    pub fn normal(&self, triangle: u32) -> Vec3 {
        self.attributes[triangle as usize].normal
    }

    #[inline(always)]
    pub fn material_index(&self, triangle: u32) -> usize {
        usize::from(self.attributes[triangle as usize].material)
    }

    /// Coplanar triangles share an index, whether they touch or not. Planes with larger triangles come first.
    #[inline(always)]
    pub fn plane_index(&self, triangle: u32) -> u32 {
        self.plane_indices[triangle as usize]
    }

    #[inline(always)]
    pub fn plane(&self, index: u32) -> Plane {
        self.planes[index as usize]
    }

    pub fn plane_count(&self) -> usize {
        self.planes.len()
    }

    pub fn bounds(&self) -> Bounds {
        self.bounds
    }
}
