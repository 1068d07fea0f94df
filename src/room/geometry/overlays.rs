//! Faces that lie on other faces, as a carpet drawn on a floor or a panel on a wall.
//!
//! Rounding would decide which of the two a ray meets. What the modeller means is the one that covers less of the
//! plane.

use std::collections::HashMap;

use fearless_simd::dispatch;
use glam::Vec3;

use super::Geometry;
use super::planes::FLATNESS_M;
use crate::room::Mesh;

impl Geometry {
    /// For each triangle, the area that its material covers in its plane, or 0 if nothing overlaps in that plane. The
    /// list is empty if nothing overlaps anywhere.
    pub(super) fn find_covers_m2(&self, mesh: &Mesh) -> Vec<f32> {
        let triangles = 0..mesh.triangles.len() as u32;
        let plane_of = |triangle| self.plane_index(triangle) as usize;
        let mut first_materials = vec![None; self.planes.len()];
        let mut is_mixed = vec![false; self.planes.len()];
        for triangle in triangles.clone() {
            let material = self.material_index(triangle);
            is_mixed[plane_of(triangle)] |= *first_materials[plane_of(triangle)].get_or_insert(material) != material;
        }
        let mut has_overlap = vec![false; self.planes.len()];
        for triangle in triangles.clone().filter(|&triangle| is_mixed[plane_of(triangle)]) {
            let middle = mesh.corners(triangle as usize).into_iter().sum::<Vec3>() / 3.0;
            self.for_each_layer(triangle, middle, &mut |other| {
                has_overlap[plane_of(triangle)] |= self.material_index(other) != self.material_index(triangle);
            });
        }
        if !has_overlap.contains(&true) {
            return Vec::new();
        }
        let key = |triangle| (plane_of(triangle), self.material_index(triangle));
        let mut covers_m2 = HashMap::new();
        for triangle in triangles.clone().filter(|&triangle| has_overlap[plane_of(triangle)]) {
            *covers_m2.entry(key(triangle)).or_insert(0.0) += mesh.triangle_area_m2(triangle as usize);
        }
        triangles.map(|triangle| covers_m2.get(&key(triangle)).copied().unwrap_or(0.0)).collect()
    }

    /// The triangle that shows at a point of this one.
    #[inline(always)]
    pub(super) fn uppermost(&self, triangle: u32, point: Vec3) -> u32 {
        let mut uppermost = triangle;
        if self.covers_m2.get(triangle as usize).is_some_and(|&cover_m2| cover_m2 > 0.0) {
            let rank = |triangle: u32| (self.covers_m2[triangle as usize], self.material_index(triangle));
            self.for_each_layer(triangle, point, &mut |other| {
                if rank(other) < rank(uppermost) {
                    uppermost = other;
                }
            });
        }
        uppermost
    }

    /// Visits all triangles that hold a point of this one and lie in its plane.
    #[inline(never)]
    fn for_each_layer(&self, triangle: u32, point: Vec3, visit: &mut dyn FnMut(u32)) {
        let plane = self.plane_index(triangle);
        let normal = self.plane(plane).normal;
        let reach_m = 2.0 * (FLATNESS_M + self.margin_m);
        dispatch!(self.level, simd => self.bvh.any_hit(simd, point - reach_m * normal, normal, 2.0 * reach_m, |packet, lane| {
            let other = packet.triangle_at(lane, point);
            if self.plane_index(other) == plane {
                visit(other);
            }
            false
        }));
    }
}
