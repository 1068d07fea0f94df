//! The exact test of one image source (Borish, 1984): reflect the source in each face, then trace the path back.

use std::array::from_fn;

use glam::{Affine3A, Mat3, Vec3};

use super::Reflection;
use crate::dsp::bands::BAND_COUNT;
use crate::propagation::faces::Faces;
use crate::propagation::visibility::crack;
use crate::room::{Geometry, Plane, SPECULAR_ORDER};

/// A bounce this near the corner of two faces counts for both, so that a path into the corner itself is not lost.
const CORNER_M: f32 = 2e-3;
/// How far past its plane a face is looked for, since a ray that grazes a slightly uneven face meets it late.
const OVERSHOOT_M: f32 = 0.05;

/// The faces that a path meets, from the source on.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct FaceSequence {
    faces: [u32; SPECULAR_ORDER],
    order: u8,
}

impl FaceSequence {
    pub fn faces(&self) -> &[u32] {
        &self.faces[..usize::from(self.order)]
    }

    pub fn then(mut self, face: u32) -> Self {
        self.faces[usize::from(self.order)] = face;
        Self { order: self.order + 1, ..self }
    }

    pub fn reversed(mut self) -> Self {
        self.faces[..usize::from(self.order)].reverse();
        self
    }

    /// The sequences of a ray after each of its bounces.
    pub fn of_ray(geometry: &Geometry, mut origin: Vec3, mut direction: Vec3) -> impl Iterator<Item = Self> {
        (0..SPECULAR_ORDER).scan(Self::default(), move |sequence, _| {
            let hit = geometry.closest_hit(origin, direction, f32::MAX)?;
            let normal = geometry.normal(hit.triangle);
            origin = lifted(geometry, origin + hit.distance_m * direction, direction, normal);
            direction = direction.reflect(normal);
            *sequence = sequence.then(geometry.plane_index(hit.triangle));
            Some(*sequence)
        })
    }

    pub fn image(&self, geometry: &Geometry, source: Vec3) -> Vec3 {
        self.faces().iter().fold(source, |image, &face| geometry.plane(face).reflect(image))
    }

    /// Where the path would bounce, or by how many metres it misses a face. This casts no ray, and so is cheap.
    pub fn unfold(&self, faces: &Faces, source: Vec3, listener: Vec3) -> Result<[Vec3; SPECULAR_ORDER], f32> {
        let geometry = faces.geometry();
        let gap_m = geometry.surface_gap_m();
        let mut bounces = [Vec3::ZERO; SPECULAR_ORDER];
        let mut image = self.image(geometry, source);
        let mut target = listener;
        for (index, &face) in self.faces().iter().enumerate().rev() {
            let plane = geometry.plane(face);
            let image_m = plane.distance_m(image);
            let behind_m = image_m.abs();
            let ahead_m = -image_m.signum() * plane.distance_m(target);
            // An end that lies in a face has no reflection from it, but a bounce may lie in the next face too.
            let least_ahead_m = if index + 1 == self.faces().len() { gap_m } else { -gap_m };
            if behind_m < gap_m || ahead_m < least_ahead_m {
                return Err(behind_m.min(ahead_m.abs()));
            }
            target = target.lerp(image, ahead_m.max(0.0) / (ahead_m.max(0.0) + behind_m));
            let bounds = faces.bounds(face);
            let outside_m = target.distance(target.clamp(bounds.min, bounds.max));
            if outside_m > CORNER_M {
                return Err(outside_m);
            }
            bounces[index] = target;
            image = plane.reflect(image);
        }
        Ok(bounces)
    }

    /// The reflection, before air absorption, if each bounce is on its face and no leg is occluded.
    pub fn follow(
        &self,
        faces: &Faces,
        source: Vec3,
        listener: Vec3,
        bounces: [Vec3; SPECULAR_ORDER],
    ) -> Option<Reflection> {
        let geometry = faces.geometry();
        let mut unabsorbed = [1.0; BAND_COUNT];
        let mut unscattered = [1.0; BAND_COUNT];
        let mut origin = listener;
        for (&face, bounce) in self.faces().iter().zip(bounces).rev() {
            let (direction, length_m) = (bounce - origin).normalize_and_length();
            let hit = geometry.closest_hit(origin, direction, length_m + OVERSHOOT_M)?;
            if geometry.plane_index(hit.triangle) != face && (hit.distance_m - length_m).abs() > CORNER_M {
                return None;
            }
            let material = &faces.room().recipe().materials[geometry.material_index(hit.triangle)];
            let reflectance = material.reflectance();
            unabsorbed = from_fn(|band| unabsorbed[band] * reflectance[band]);
            unscattered = from_fn(|band| unscattered[band] * (1.0 - material.scattering[band]));
            origin = lifted(geometry, origin + hit.distance_m * direction, direction, geometry.normal(hit.triangle));
        }
        geometry.is_clear(origin, source).then(|| Reflection {
            image_transform: self
                .faces()
                .iter()
                .fold(Affine3A::IDENTITY, |before, &face| reflection_transform(geometry.plane(face)) * before),
            gains: from_fn(|band| f32::sqrt(unabsorbed[band] * unscattered[band])),
            unabsorbed: unabsorbed.map(f32::sqrt),
            order: self.faces().len(),
            bounces,
        })
    }
}

pub fn passes_a_crack(geometry: &Geometry, source: Vec3, listener: Vec3, path: &Reflection) -> bool {
    let starts = std::iter::once(&source).chain(path.bounces());
    starts.zip(path.bounces().iter().chain([&listener])).any(|(&from, &to)| crack(geometry, from, to).is_some())
}

/// Where a ray goes on after a hit: back along itself, to stay inside a corner, and off the face.
fn lifted(geometry: &Geometry, hit: Vec3, direction: Vec3, normal: Vec3) -> Vec3 {
    hit - geometry.surface_gap_m() * (3.0 * direction + direction.dot(normal).signum() * normal)
}

fn reflection_transform(Plane { normal, offset_m }: Plane) -> Affine3A {
    let projection = Mat3::from_cols(normal.x * normal, normal.y * normal, normal.z * normal);
    Affine3A::from_mat3_translation(Mat3::IDENTITY - 2.0 * projection, 2.0 * offset_m * normal)
}
