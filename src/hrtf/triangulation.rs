//! The Delaunay triangles of a set of directions, which say what to blend for any direction between them.

use glam::{DVec3, Vec3};

/// Makes up for rounding where a direction lies on an edge, or four lie on a circle, as they do on every regular grid.
const TOLERANCE: f64 = 1e-14;

/// Corners go anticlockwise, seen from outside.
#[derive(Clone, Copy)]
struct Triangle {
    corners: [u32; 3],
    /// The triangle across the edge that faces each corner.
    neighbours: [u32; 3],
}

pub struct Triangulation {
    points: Vec<DVec3>,
    triangles: Vec<Triangle>,
}

impl Triangulation {
    /// Takes distinct directions, and gives `None` if they leave too wide a gap to surround the centre.
    pub fn new(directions: &[Vec3]) -> Option<Self> {
        let points: Vec<DVec3> = directions.iter().map(|direction| direction.as_dvec3().normalize()).collect();
        let nearest = |target: [f64; 3]| {
            let closeness = |&index: &u32| points[index as usize].dot(target.into());
            (0..points.len() as u32).max_by(|a, b| closeness(a).total_cmp(&closeness(b)))
        };
        let seeds @ [a, b, c, d] =
            [nearest([1., 1., 1.])?, nearest([1., -1., -1.])?, nearest([-1., 1., -1.])?, nearest([-1., -1., 1.])?];
        // A tetrahedron, whose face n lies opposite seed n.
        let triangles = vec![
            Triangle { corners: [b, d, c], neighbours: [1, 3, 2] },
            Triangle { corners: [a, c, d], neighbours: [0, 2, 3] },
            Triangle { corners: [a, d, b], neighbours: [0, 3, 1] },
            Triangle { corners: [a, b, c], neighbours: [0, 1, 2] },
        ];
        let mut this = Self { points, triangles };
        let faces_outwards = |[a, b, c]: [DVec3; 3]| a.dot(b.cross(c)) > TOLERANCE;
        if !(0..4).all(|triangle| faces_outwards(this.corner_points(triangle))) {
            return None;
        }
        // In the order of a grid, each point would flip a whole fan of edges.
        let mut others: Vec<u32> = (0..directions.len() as u32).filter(|index| !seeds.contains(index)).collect();
        fastrand::Rng::with_seed(1).shuffle(&mut others);
        for point in others {
            this.insert(point);
        }
        Some(this)
    }

    /// The three directions round `direction`, with weights that sum to 1.
    /// The search starts at `triangle`, which may be 0, and leaves it ready for a direction close by.
    pub fn blend(&self, direction: Vec3, triangle: &mut usize) -> [(usize, f32); 3] {
        let coordinates = self.walk(direction.as_dvec3(), triangle).max(DVec3::splat(f64::MIN_POSITIVE));
        let weights = (coordinates / coordinates.element_sum()).as_vec3();
        std::array::from_fn(|corner| (self.triangles[*triangle].corners[corner] as usize, weights[corner]))
    }

    /// The fraction of the sphere that each direction stands for: a third of each of its triangles.
    pub fn area_weights(&self) -> Vec<f32> {
        let mut weights = vec![0.0; self.points.len()];
        for (index, triangle) in self.triangles.iter().enumerate() {
            let [a, b, c] = self.corner_points(index);
            let solid_angle = 2.0 * a.dot(b.cross(c)).atan2(1.0 + a.dot(b) + b.dot(c) + c.dot(a));
            for corner in triangle.corners {
                weights[corner as usize] += (solid_angle / (3.0 * 4.0 * std::f64::consts::PI)) as f32;
            }
        }
        weights
    }

    fn corner_points(&self, triangle: usize) -> [DVec3; 3] {
        self.triangles[triangle].corners.map(|corner| self.points[corner as usize])
    }

    /// Crosses edges towards `target` until it is inside, and returns its barycentric coordinates, not yet scaled.
    fn walk(&self, target: DVec3, triangle: &mut usize) -> DVec3 {
        // No walk in a Delaunay triangulation enters a triangle twice; the bound only rules out a hang.
        for _ in 0..self.triangles.len() {
            let [a, b, c] = self.corner_points(*triangle);
            let coordinates = DVec3::new(target.dot(b.cross(c)), target.dot(c.cross(a)), target.dot(a.cross(b)));
            if coordinates.min_element() >= -TOLERANCE {
                return coordinates;
            }
            *triangle = self.triangles[*triangle].neighbours[coordinates.min_position()] as usize;
        }
        DVec3::ONE
    }

    /// Splits the triangle under `point` in three, then flips edges until all are Delaunay again (Lawson's method).
    fn insert(&mut self, point: u32) {
        let mut split = 0;
        self.walk(self.points[point as usize], &mut split);
        let Triangle { corners, neighbours } = self.triangles[split];
        let count = self.triangles.len() as u32;
        let parts = [split as u32, count, count + 1];
        self.triangles.extend([self.triangles[split]; 2]);
        for side in 0..3 {
            let (next, last) = ((side + 1) % 3, (side + 2) % 3);
            let corners = [point, corners[next], corners[last]];
            self.replace(parts[side], Triangle { corners, neighbours: [neighbours[side], parts[next], parts[last]] });
            self.relink(neighbours[side], split as u32, parts[side]);
        }
        let mut unchecked = parts.to_vec();
        while let Some(triangle) = unchecked.pop() {
            unchecked.extend(self.flip_if_needed(triangle).into_iter().flatten());
        }
    }

    /// Looks at the edge that faces corner 0, the new point. Both new triangles have that point as corner 0 too.
    fn flip_if_needed(&mut self, near: u32) -> Option<[u32; 2]> {
        let Triangle { corners: [point, b, c], neighbours: [far, beside_c, beside_b] } = self.triangles[near as usize];
        let Triangle { corners, neighbours } = self.triangles[far as usize];
        let side = neighbours.iter().position(|&neighbour| neighbour == near)?;
        let apex = corners[side];
        let beyond_b = neighbours[(side + 1) % 3];
        let beyond_c = neighbours[(side + 2) % 3];
        let [origin, first, second] = self.corner_points(near as usize);
        // On a sphere, inside a triangle's circle means above its plane.
        if (self.points[apex as usize] - origin).dot((first - origin).cross(second - origin)) <= TOLERANCE {
            return None;
        }
        self.replace(near, Triangle { corners: [point, b, apex], neighbours: [beyond_b, far, beside_b] });
        self.replace(far, Triangle { corners: [point, apex, c], neighbours: [beyond_c, beside_c, near] });
        self.relink(beyond_b, far, near);
        self.relink(beside_c, near, far);
        Some([near, far])
    }

    fn replace(&mut self, index: u32, triangle: Triangle) {
        self.triangles[index as usize] = triangle;
    }

    fn relink(&mut self, triangle: u32, old: u32, new: u32) {
        if let Some(link) = self.triangles[triangle as usize].neighbours.iter_mut().find(|link| **link == old) {
            *link = new;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::space::even_directions;

    /// Rings and meridians: full of points on one circle and on one edge, the hard case.
    fn regular_grid() -> Vec<Vec3> {
        let ring = |elevation: f32| {
            let at = move |azimuth: f32| Vec3::new(azimuth.cos(), azimuth.sin(), elevation.tan()).normalize();
            (0..72).map(move |step| at((5.0 * step as f32).to_radians()))
        };
        (-8..=8).flat_map(|step| ring((10.0 * step as f32).to_radians())).chain([Vec3::Z, -Vec3::Z]).collect()
    }

    #[test]
    fn every_direction_is_the_blend_of_close_corners() {
        for directions in [regular_grid(), even_directions(500).collect()] {
            let triangulation = Triangulation::new(&directions).unwrap();
            assert!((triangulation.area_weights().iter().sum::<f32>() - 1.0).abs() < 1e-4);
            let mut triangle = 0;
            for target in even_directions(3000).chain(directions.iter().copied()) {
                let blend = triangulation.blend(target, &mut triangle);
                let sum: Vec3 = blend.iter().map(|&(corner, weight)| directions[corner] * weight).sum();
                assert!(sum.normalize().abs_diff_eq(target, 1e-5));
                // Neither set has cells wider than 14°.
                assert!(blend.iter().all(|&(corner, _)| directions[corner].angle_between(target) < 14f32.to_radians()));
            }
        }
    }

    #[test]
    fn half_a_sphere_is_refused() {
        let upper: Vec<Vec3> = even_directions(100).filter(|direction| direction.z > 0.0).collect();
        assert!(Triangulation::new(&upper).is_none());
    }
}
