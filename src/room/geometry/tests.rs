use fastrand::Rng;
use fearless_simd::{Level, dispatch};
use glam::{Quat, Vec3};

use super::*;
use crate::testing::without_allocating;

fn point(random: &mut Rng, side_m: f32) -> Vec3 {
    side_m * Vec3::new(random.f32(), random.f32(), random.f32())
}

fn direction(random: &mut Rng) -> Vec3 {
    (point(random, 2.0) - 1.0).normalize()
}

/// Triangles and quads of all sizes, flat and warped, convex and not, in a cube of 10 m.
fn clutter(random: &mut Rng, face_count: usize) -> Mesh {
    let mut mesh = Mesh::default();
    for _ in 0..face_count {
        let a = point(random, 10.0);
        let size_m = 0.1 + 8.0 * random.f32().powi(6);
        let across = size_m * direction(random);
        let along = size_m * random.f32() * direction(random);
        let far = a + 1.5 * (random.f32() * across + random.f32() * along);
        let warp = if random.bool() { Vec3::ZERO } else { 0.01 * direction(random) };
        let corners = [a + across, a + along, a, far + warp];
        mesh.add_convex_face(&corners[..3], 0);
        if random.bool() {
            mesh.add_convex_face(&[corners[0], corners[1], corners[3]], 0);
        }
    }
    mesh
}

/// Möller and Trumbore's test in double precision: the distance, and how far inside the nearest edge the hit is.
fn meet(mesh: &Mesh, triangle: usize, origin: Vec3, direction: Vec3) -> (f64, f64) {
    let [a, b, c] = mesh.corners(triangle).map(|corner| corner.as_dvec3());
    let offset = origin.as_dvec3() - a;
    let direction = direction.as_dvec3();
    let p = direction.cross(c - a);
    let q = offset.cross(b - a);
    let [distance_m, u, v] = [q.dot(c - a), p.dot(offset), q.dot(direction)].map(|term| term / p.dot(b - a));
    let inside = (u / (c - a).length()).min(v / (b - a).length()).min((1.0 - u - v) / (c - b).length());
    (distance_m, inside * (b - a).cross(c - a).length())
}

#[test]
fn rays_hit_what_brute_force_finds() {
    // Faces are grown by 5 micrometres, and a grazing ray magnifies rounding: within this of an edge, either will do.
    const DOUBT_M: f64 = 2e-4;
    let mut random = Rng::with_seed(1);
    for (face_count, level) in [(3, Level::new()), (40, Level::baseline()), (1_500, Level::new())] {
        let mesh = clutter(&mut random, face_count);
        let geometry = Geometry::new(&mesh);
        let mut hit_count = 0;
        for ray in 0..2_000 {
            let origin = point(&mut random, 10.0);
            let target = mesh.corners(random.usize(..mesh.triangles.len())).into_iter().sum::<Vec3>() / 3.0;
            let axis = Vec3::AXES[ray / 3 % 3] * if random.bool() { 1.0 } else { -1.0 };
            let direction = [direction(&mut random), (target - origin).normalize(), axis][ray % 3];
            let max_m = 15.0 * random.f32();
            let surely_blocked_m = (0..mesh.triangles.len())
                .map(|triangle| meet(&mesh, triangle, origin, direction))
                .filter(|&(distance_m, inside_m)| distance_m > DOUBT_M && inside_m > DOUBT_M)
                .fold(f64::INFINITY, |nearest_m, (distance_m, _)| nearest_m.min(distance_m));

            let hit = dispatch!(level, simd => geometry.closest_hit_simd(simd, origin, direction, max_m));
            let reach_m = hit.map_or(max_m, |hit| hit.distance_m);
            assert!(f64::from(reach_m) < surely_blocked_m + 10.0 * DOUBT_M, "ray {ray} passed a face");
            if let Some(hit) = hit {
                let (distance_m, inside_m) = meet(&mesh, hit.triangle as usize, origin, direction);
                assert!((distance_m - f64::from(hit.distance_m)).abs() < 10.0 * DOUBT_M && inside_m > -DOUBT_M);
                hit_count += 1;
            }
            assert_eq!(geometry.is_clear(origin, origin + max_m * direction), hit.is_none(), "ray {ray}");
        }
        assert!(hit_count > 300);
    }
}

#[test]
fn no_ray_slips_through_an_edge_or_a_corner() {
    let mut mesh = Mesh::shoebox(Vec3::new(40.0, 23.0, 17.0));
    let turn = Quat::from_axis_angle(Vec3::ONE.normalize(), 0.7);
    for vertex in &mut mesh.vertices {
        *vertex = turn * *vertex + 100.0;
    }
    let geometry = Geometry::new(&mesh);
    let mut random = Rng::with_seed(2);
    for ray in 0..100_000 {
        let origin = turn * (1.0 + point(&mut random, 15.0)) + 100.0;
        let mut corners = mesh.corners(ray % 12);
        random.shuffle(&mut corners);
        let target = corners[0].lerp(corners[1], (1.2 * random.f32()).min(1.0));
        assert!(geometry.closest_hit(origin, (target - origin).normalize(), f32::INFINITY).is_some(), "ray {ray}");
    }
}

#[test]
fn a_point_on_a_wall_sees_the_room_without_allocating() {
    let geometry = Geometry::new(&Mesh::shoebox(Vec3::new(7.0, 5.0, 3.0)));
    without_allocating(|| {
        assert!(geometry.is_clear(Vec3::new(7.0, 2.0, 1.0), Vec3::new(1.0, 1.0, 0.0)));
        assert!(!geometry.is_clear(Vec3::new(7.01, 2.0, 1.0), Vec3::ONE));
        let hit = geometry.closest_hit(Vec3::ONE, Vec3::Z, 9.0).unwrap();
        assert_eq!((hit.distance_m, geometry.material_index(hit.triangle)), (2.0, 2));
    });
}

#[test]
fn bad_rays_and_empty_meshes_hit_nothing() {
    let geometry = Geometry::new(&clutter(&mut Rng::with_seed(3), 200));
    for (origin, direction) in
        [(Vec3::NAN, Vec3::X), (Vec3::ONE, Vec3::NAN), (Vec3::INFINITY, Vec3::X), (Vec3::ONE, Vec3::ZERO)]
    {
        assert_eq!(geometry.closest_hit(origin, direction, f32::INFINITY), None);
    }
    assert_eq!(geometry.closest_hit(Vec3::ONE, Vec3::X, f32::NAN), None);
    let mut lines = Mesh::default();
    lines.add_convex_face(&[Vec3::ZERO, Vec3::X, 2.0 * Vec3::X], 0);
    assert!(Geometry::new(&lines).is_clear(Vec3::new(1.0, 0.0, -1.0), Vec3::new(1.0, 0.0, 1.0)));
}

#[test]
fn faces_piled_on_one_spot_or_spread_over_many_scales_still_build() {
    let mut mesh = Mesh::default();
    for step in 0..3_000 {
        let size_m = 0.995f32.powi(step) * 1_000.0;
        mesh.add_convex_face(&[size_m * Vec3::X, size_m * Vec3::Y, size_m * Vec3::Z], 0);
        mesh.add_convex_face(&[Vec3::NEG_X, Vec3::NEG_Y, Vec3::NEG_Z], 0);
    }
    let hit = Geometry::new(&mesh).closest_hit(Vec3::splat(500.0), -Vec3::ONE.normalize(), f32::INFINITY);
    assert_eq!(hit.unwrap().triangle, 0);
}

#[test]
fn tiles_of_a_slanted_wall_share_a_plane_whatever_their_winding() {
    let mut random = Rng::with_seed(4);
    let mut mesh = Mesh::default();
    let turns: Vec<Quat> = (0..20).map(|_| Quat::from_axis_angle(direction(&mut random), 3.0 * random.f32())).collect();
    for (wall, turn) in turns.iter().flat_map(|turn| [(0.0, turn), (0.01, turn)]) {
        for tile in 0..50 {
            let corner = Vec3::new((tile % 10) as f32, (tile / 10) as f32, 3.0 + wall);
            let mut corners = [Vec3::ZERO, Vec3::X, Vec3::X + Vec3::Y, Vec3::Y].map(|step| *turn * (corner + step));
            if random.bool() {
                corners.reverse();
            }
            mesh.add_convex_face(&corners, 0);
        }
    }
    let geometry = Geometry::new(&mesh);
    assert_eq!(geometry.plane_count(), 40);
    for triangle in 0..mesh.triangles.len() {
        let plane = geometry.plane(geometry.plane_index(triangle as u32));
        assert!(plane.distance_m(mesh.corners(triangle)[1]).abs() < 1e-4);
    }
}

#[test]
fn of_faces_drawn_on_each_other_the_smaller_is_met_from_both_sides() {
    let mut random = Rng::with_seed(5);
    // Level, and slanted with its corners rounded to a millimetre.
    for turn in [Quat::IDENTITY, Quat::from_scaled_axis(Vec3::new(0.3, 0.5, 0.7))] {
        let half_sides_m = [2.0, 5.0, 1.0];
        let mut mesh = Mesh::default();
        for (material, half_side_m) in (0..).zip(half_sides_m) {
            let corner = |(x, y)| (1e3 * (turn * Vec3::new(x, y, 0.0) * half_side_m)).round() / 1e3;
            mesh.add_convex_face(&[(-1.0, -1.0), (1.0, -1.0), (1.0, 1.0), (-1.0, 1.0)].map(corner), material);
        }
        let geometry = Geometry::new(&mesh);
        for (material, from_m, to_m) in [(2, 0.0, 0.95), (0, 1.05, 1.95), (1, 2.05, 4.95)] {
            for _ in 0..200 {
                let target = Vec3::new(from_m + (to_m - from_m) * random.f32(), to_m * (2.0 * random.f32() - 1.0), 0.0);
                let origin = (target + direction(&mut random)).with_z(if random.bool() { 1.0 } else { -1.0 });
                let direction = turn * (target - origin).normalize();
                let hit = without_allocating(|| geometry.closest_hit(turn * origin, direction, f32::MAX)).unwrap();
                assert_eq!(geometry.material_index(hit.triangle), material, "at {target}");
            }
        }
    }
}

#[test]
fn a_build_ends_at_the_first_check_that_fails() {
    let mesh = clutter(&mut Rng::with_seed(6), 200);
    // One while the planes are grouped, and one while the tree is built.
    for allowed in [10, mesh.triangles.len() + 10] {
        let asked = std::cell::Cell::new(0);
        let check = || {
            if asked.replace(asked.get() + 1) < allowed { Ok(()) } else { Err(crate::error::error!(Cancelled, "stop")) }
        };
        assert!(Geometry::checking(&mesh, &check).is_err() && asked.get() == allowed + 1);
    }
}
