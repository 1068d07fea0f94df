//! Wide flat faces under open sky, which scatter less than their material says.
//!
//! A material's scattering stands for a room's edges and clutter too, which sound meets at any angle. Open ground has
//! only its own roughness, and by Rayleigh's criterion that counts for less the flatter the sound comes in.

use glam::Vec3;

use crate::dsp::bands::Bands;
use crate::room::{Geometry, Mesh};
use crate::space::even_directions;

/// A smaller plane is an object, and no ground.
const MIN_AREA_M2: f32 = 20.0;
const RAYS_PER_SIDE: usize = 128;
/// A face begins to be open where the first fraction of the rays that leave it escape, and is wholly so at the second.
/// A lone wall on the ground loses half of its rays.
const ESCAPED_FRACTIONS: [f32; 2] = [0.6, 0.9];

pub struct Openness {
    /// From 0 to 1 for each plane: on the side that its normal points to, and on the other.
    sides: Vec<[f32; 2]>,
}

impl Openness {
    pub fn new(mesh: &Mesh, geometry: &Geometry) -> Self {
        let plane_of = |triangle: &usize| geometry.plane_index(*triangle as u32);
        let mut triangles: Vec<usize> = (0..mesh.triangles.len()).collect();
        triangles.sort_by_key(plane_of);
        let mut sides = vec![[0.0; 2]; geometry.plane_count()];
        for triangles in triangles.chunk_by(|a, b| plane_of(a) == plane_of(b)) {
            let area_m2: f32 = triangles.iter().map(|&triangle| mesh.triangle_area_m2(triangle)).sum();
            if area_m2 >= MIN_AREA_M2 {
                let plane = plane_of(&triangles[0]);
                let normal = geometry.plane(plane).normal;
                let points = spread_points(mesh, triangles, area_m2);
                sides[plane as usize] = [normal, -normal].map(|outward| openness_toward(geometry, &points, outward));
            }
        }
        Self { sides }
    }

    /// The fraction of its roughness that a triangle shows to a ray along `direction`, which has stopped just short of
    /// it at `point`. `None` where it shows all, as it does indoors.
    #[inline(always)]
    pub fn roughness(&self, geometry: &Geometry, triangle: u32, point: Vec3, direction: Vec3) -> Option<f32> {
        let plane = geometry.plane_index(triangle);
        let normal = geometry.plane(plane).normal;
        let cosine = normal.dot(direction);
        let openness = self.sides[plane as usize][usize::from(cosine > 0.0)];
        // The floor of a house may lie in the plane of the ground around it.
        let is_open = openness > 0.0 && geometry.closest_hit(point, -cosine.signum() * normal, f32::MAX).is_none();
        is_open.then(|| 1.0 - openness * (1.0 - cosine * cosine).max(0.0))
    }
}

/// The scattering of a surface that shows only a fraction of its `roughness`. What stays specular is exp(-g), where g
/// is the variance of the reflected phase, and goes with the squared cosine of incidence.
pub fn reduced_scattering(scattering: &Bands, roughness: f32) -> Bands {
    scattering.map(|coefficient| 1.0 - (1.0 - coefficient).powf(roughness))
}

/// Points on the triangles, evenly by area.
fn spread_points(mesh: &Mesh, triangles: &[usize], area_m2: f32) -> Vec<Vec3> {
    let mut random = fastrand::Rng::with_seed(1);
    let mut points = Vec::with_capacity(RAYS_PER_SIDE);
    let mut passed_m2 = 0.0;
    for &triangle in triangles {
        passed_m2 += mesh.triangle_area_m2(triangle);
        let [a, b, c] = mesh.corners(triangle);
        while (points.len() as f32 + 0.5) / RAYS_PER_SIDE as f32 <= passed_m2 / area_m2 {
            points.push(a.lerp(b.lerp(c, random.f32()), random.f32().sqrt()));
        }
    }
    random.shuffle(&mut points);
    points
}

fn openness_toward(geometry: &Geometry, points: &[Vec3], outward: Vec3) -> f32 {
    /// Clear of a face that is not quite flat.
    const LIFT_M: f32 = 0.005;
    let lift = LIFT_M.max(geometry.surface_gap_m()) * outward;
    let lambert_directions = even_directions(points.len()).map(|even| (outward + even).normalize_or(outward));
    let escaped_count = (points.iter().zip(lambert_directions))
        .filter(|&(&point, direction)| geometry.closest_hit(point + lift, direction, f32::MAX).is_none())
        .count();
    let [closed, open] = ESCAPED_FRACTIONS;
    ((escaped_count as f32 / points.len().max(1) as f32 - closed) / (open - closed)).clamp(0.0, 1.0)
}
