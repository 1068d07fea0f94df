//! What a ray is tested against: flat convex quads, eight at a time.
//!
//! Most triangles of a building pair up into quads, which halves the work. A lone triangle is a quad whose fourth
//! corner lies on a side. Each is stored as its plane and a map from space to its own coordinates `(u, v)`, as in
//! Baldwin and Weber, "Fast Ray-Triangle Intersections by Coordinate Transformation" (2016):
//!
//! ```text
//! (0, 1) d ------ c
//!        | \      |      abd is the first triangle, where u + v <= 1,
//!        |    \   |      and bcd the second.
//! (0, 0) a ------ b (1, 0)
//! ```

use fearless_simd::prelude::*;
use fearless_simd::{f32x8, mask32x8};
use glam::{DVec2, DVec3, DVec4, Vec3};

use super::Bounds;
use super::bvh::{Lanes, SimdRay, WIDTH};
use crate::room::Mesh;

/// A quad's angles at `b` and `d` must be convex by this much, in its own coordinates.
const MIN_CONVEXITY: f64 = 0.05;

/// One triangle, or two that make a flat convex quad.
#[derive(Clone, Copy, Debug)]
pub(super) struct Facet {
    /// `a`, `b`, `c` and `d`.
    pub corners: [Vec3; 4],
    triangles: [u32; 2],
}

/// Pairs up triangles whose longest sides are the same edge, and leaves out those with no area.
pub(super) fn facets(mesh: &Mesh, flatness_m: f32) -> Vec<Facet> {
    let mut halves: Vec<QuadHalf> = (0..mesh.triangles.len())
        .filter(|&triangle| mesh.triangle_area_m2(triangle) > 0.0)
        .map(|triangle| QuadHalf::new(mesh, triangle))
        .collect();
    halves.sort_by_key(|half| half.diagonal.map(bits));
    let mut facets = Vec::with_capacity(halves.len());
    let mut rest = halves.as_slice();
    while let [first, others @ ..] = rest {
        let quad = others.first().and_then(|second| first.join(second, flatness_m));
        rest = &others[usize::from(quad.is_some())..];
        facets.push(quad.unwrap_or_else(|| first.alone()));
    }
    facets
}

fn bits(point: Vec3) -> [u32; 3] {
    point.to_array().map(f32::to_bits)
}

/// A triangle, as its longest side and the corner across from it.
struct QuadHalf {
    apex: Vec3,
    diagonal: [Vec3; 2],
    triangle: u32,
}

impl QuadHalf {
    fn new(mesh: &Mesh, triangle: usize) -> Self {
        let mut corners = mesh.corners(triangle);
        let side_across = |at: usize| corners[(at + 1) % 3].distance_squared(corners[(at + 2) % 3]);
        let apex = (0..3).max_by(|&a, &b| side_across(a).total_cmp(&side_across(b))).unwrap_or(0);
        corners.rotate_left(apex);
        let [apex, mut diagonal @ ..] = corners;
        diagonal.sort_by_key(|&end| bits(end));
        Self { apex, diagonal, triangle: triangle as u32 }
    }

    fn alone(&self) -> Facet {
        let [b, d] = self.diagonal;
        Facet { corners: [self.apex, b, b.midpoint(d), d], triangles: [self.triangle; 2] }
    }

    fn join(&self, other: &Self, flatness_m: f32) -> Option<Facet> {
        let [b, d] = self.diagonal;
        let quad = Facet { corners: [self.apex, b, other.apex, d], triangles: [self.triangle, other.triangle] };
        let [height_m, u, v] = quad.maps().map(|map| map.dot(other.apex.as_dvec3().extend(1.0)));
        let is_convex = u.min(v) > MIN_CONVEXITY && u + v > 1.0;
        (self.diagonal == other.diagonal && is_convex && height_m.abs() <= f64::from(0.5 * flatness_m)).then_some(quad)
    }
}

impl Facet {
    pub fn bounds(&self) -> Bounds {
        Bounds::around(self.corners)
    }

    /// The linear functions of `(x, y, z, 1)` that give the height over the plane, `u` and `v`.
    fn maps(&self) -> [DVec4; 3] {
        let [a, b, _, d] = self.corners.map(|corner| corner.as_dvec3());
        let normal = (b - a).cross(d - a);
        let dual = normal / normal.length_squared();
        let gradients: [DVec3; 3] = [normal.normalize(), (d - a).cross(dual), dual.cross(b - a)];
        gradients.map(|gradient| gradient.extend(-gradient.dot(a)))
    }
}

/// Up to eight facets, one in each lane. An unused lane is all zeros, and its distance of 0/0 never counts.
#[derive(Clone, Debug, Default)]
#[repr(C, align(64))]
pub(super) struct FacetPacket {
    /// `[height, u, v][x, y, z, 1]`.
    maps: [[Lanes; 4]; 3],
    /// The far sides: inside, `u + slants[0] v <= 1` and `v + slants[1] u <= 1`.
    slants: [Lanes; 2],
    triangles: [[u32; 2]; WIDTH],
}

impl FacetPacket {
    /// Moves each side of each facet outwards by `margin_m`.
    pub fn new<'a>(facets: impl Iterator<Item = &'a Facet>, margin_m: f32) -> Self {
        let mut packet = Self::default();
        for (lane, facet) in facets.enumerate() {
            let [height, u, v] = facet.maps();
            let c = facet.corners[2].as_dvec3().extend(1.0);
            let is_triangle = facet.triangles[0] == facet.triangles[1];
            let far = if is_triangle { DVec2::splat(0.5) } else { DVec2::new(u.dot(c), v.dot(c)) };
            let slants = [(1.0 - far.x) / far.y, (1.0 - far.y) / far.x];

            let margin = |side: DVec4| f64::from(margin_m) * side.truncate().length();
            let u_margin = margin(u);
            let v_margin = margin(v);
            let u_reach = 1.0 + u_margin + slants[0] * v_margin + margin(u + slants[0] * v);
            let v_reach = 1.0 + v_margin + slants[1] * u_margin + margin(v + slants[1] * u);
            let grown = [height, (u + u_margin * DVec4::W) / u_reach, (v + v_margin * DVec4::W) / v_reach];
            for (stored, map) in packet.maps.iter_mut().zip(grown) {
                for (lanes, term) in stored.iter_mut().zip(map.to_array()) {
                    lanes[lane] = term as f32;
                }
            }
            packet.slants[0][lane] = (slants[0] * v_reach / u_reach) as f32;
            packet.slants[1][lane] = (slants[1] * u_reach / v_reach) as f32;
            packet.triangles[lane] = facet.triangles;
        }
        packet
    }

    /// The distance to each facet's plane, and whether the ray meets the facet there, before `max_m`.
    #[inline(always)]
    pub fn intersect<S: Simd>(&self, ray: &SimdRay<S>, max_m: f32x8<S>) -> (f32x8<S>, mask32x8<S>) {
        let simd = max_m.simd;
        let [height, u, v] = &self.maps;
        let [x, y, z] = ray.direction;
        let zero = f32x8::splat(simd, 0.0);
        let climb = x.mul_add(height[0], y.mul_add(height[1], z * f32x8::load_array(simd, height[2])));
        let distance_m = -apply(height, ray.origin) / climb;
        let point = [
            x.mul_add(distance_m, ray.origin[0]),
            y.mul_add(distance_m, ray.origin[1]),
            z.mul_add(distance_m, ray.origin[2]),
        ];
        let u = apply(u, point);
        let v = apply(v, point);
        let outermost = v.mul_add(self.slants[0], u).max(u.mul_add(self.slants[1], v));
        let is_inside = u.min(v).simd_ge(zero) & outermost.simd_le(1.0);
        (distance_m, is_inside & distance_m.simd_gt(zero) & distance_m.simd_lt(max_m))
    }

    /// Which of the triangles in a lane holds `point`.
    #[inline(always)]
    pub fn triangle_at(&self, lane: usize, point: Vec3) -> u32 {
        let [_, u, v] = &self.maps;
        let term = |index: usize| u[index][lane] + v[index][lane];
        let is_second = Vec3::new(term(0), term(1), term(2)).dot(point) + term(3) > 1.0;
        self.triangles[lane][usize::from(is_second)]
    }
}

#[inline(always)]
fn apply<S: Simd>(map: &[Lanes; 4], [x, y, z]: [f32x8<S>; 3]) -> f32x8<S> {
    x.mul_add(map[0], y.mul_add(map[1], z.mul_add(map[2], map[3])))
}
