//! Closest-hit rays beside obvhs, on the paths that sound takes through a hall.
//!
//! `ROOMWALK_BENCH_MESH` names a mesh file to use in place of the generated hall.

use std::hint::black_box;
use std::time::Duration;

use fastrand::Rng;
use glam::{Vec3, vec3};
use obvhs::BvhBuildParams;
use obvhs::bvh2::builder::build_bvh2_from_tris;
use obvhs::cwbvh::builder::build_cwbvh_from_tris;
use obvhs::ray::{Ray, RayHit};
use obvhs::rt_triangle::RtTriangle;
use obvhs::triangle::Triangle;
use roomwalk::internals::{Geometry, Mesh, RoomFile};

use crate::harness::{Table, cpu_time, figure, ratio, time_in_turn};

const RAY_COUNT: usize = 50_000;
const BOUNCES: usize = 50;
const PASSES: usize = 7;

/// An origin and a direction.
type Leg = (Vec3, Vec3);

pub fn closest_hit() {
    let mesh = std::env::var_os("ROOMWALK_BENCH_MESH").map_or_else(hall, |path| {
        RoomFile::from_mesh_file(path.as_ref()).load(&mut Vec::new()).expect("the mesh must be readable").mesh
    });
    let geometry = Geometry::new(&mesh);
    let legs = diffuse_paths(&geometry);
    let build_ms = 1e3 * cpu_time(|| drop(black_box(Geometry::new(&mesh)))).as_secs_f64();
    let title = format!("Millions of rays a second; {} triangles, built in {build_ms:.0} ms", mesh.triangles.len());
    let table =
        Table::new(&title, &["obvhs build", "Roomwalk", "obvhs, 8 wide", "obvhs, binary", "against the faster"]);

    let ours =
        |(origin, direction)| geometry.closest_hit(origin, direction, f32::MAX).map_or(f32::MAX, |hit| hit.distance_m);
    let triangles: Vec<Triangle> = (0..mesh.triangles.len())
        .map(|triangle| mesh.corners(triangle).map(Into::into))
        .map(|[v0, v1, v2]| Triangle { v0, v1, v2 })
        .collect();
    let reordered =
        |order: &[u32]| order.iter().map(|&at| RtTriangle::from(&triangles[at as usize])).collect::<Vec<_>>();
    let builds = [
        ("medium", BvhBuildParams::medium_build()),
        ("slow", BvhBuildParams::slow_build()),
        ("very slow", BvhBuildParams::very_slow_build()),
    ];
    for (name, parameters) in builds {
        let mut build_time = Duration::ZERO;
        let wide = build_cwbvh_from_tris(&triangles, parameters, &mut build_time);
        let binary = build_bvh2_from_tris(&triangles, parameters, &mut build_time);
        let wide_faces = reordered(&wide.primitive_indices);
        let binary_faces = reordered(&binary.primitive_indices);
        let by_wide =
            |leg| peer_distance_m(leg, |ray, hit| wide.ray_traverse(ray, hit, |ray, at| wide_faces[at].intersect(ray)));
        let by_binary = |leg| {
            peer_distance_m(leg, |ray, hit| binary.ray_traverse(ray, hit, |ray, at| binary_faces[at].intersect(ray)))
        };
        let disputed = legs.iter().filter(|&&leg| (ours(leg) - by_wide(leg)).abs() > 0.01).count();
        assert!(disputed < RAY_COUNT / 1_000, "the two disagree on {disputed} rays");

        let times_s = time_in_turn(
            PASSES,
            [&mut || cast(&legs, ours), &mut || cast(&legs, by_wide), &mut || cast(&legs, by_binary)],
        );
        let [own, wide, binary] = times_s.map(|time_s| figure(RAY_COUNT as f64 / time_s / 1e6));
        table.row(&[name.to_owned(), own, wide, binary, ratio(times_s[1].min(times_s[2]), times_s[0])]);
    }
}

fn cast(legs: &[Leg], distance_m: impl Fn(Leg) -> f32) {
    for &leg in legs {
        black_box(distance_m(leg));
    }
}

fn peer_distance_m((origin, direction): Leg, traverse: impl Fn(Ray, &mut RayHit) -> bool) -> f32 {
    let mut hit = RayHit::none();
    if traverse(Ray::new_inf(origin.into(), direction.into()), &mut hit) { hit.t } else { f32::MAX }
}

/// The legs of paths that start in the middle of the room and scatter by Lambert's law at each bounce.
fn diffuse_paths(geometry: &Geometry) -> Vec<Leg> {
    let mut random = Rng::with_seed(1);
    let mut legs = Vec::new();
    while legs.len() < RAY_COUNT {
        let mut origin = geometry.bounds().centre();
        let mut direction = any_direction(&mut random);
        for _ in 0..BOUNCES {
            legs.push((origin, direction));
            let Some(hit) = geometry.closest_hit(origin, direction, f32::MAX) else { break };
            let normal = geometry.normal(hit.triangle);
            let inwards = -normal * normal.dot(direction).signum();
            origin += hit.distance_m * direction + geometry.surface_gap_m() * inwards;
            direction = (inwards + any_direction(&mut random)).normalize_or(inwards);
        }
    }
    legs.truncate(RAY_COUNT);
    legs
}

fn any_direction(random: &mut Rng) -> Vec3 {
    let z = 2.0 * random.f32() - 1.0;
    let (sine, cosine) = (std::f32::consts::TAU * random.f32()).sin_cos();
    (glam::vec2(cosine, sine) * (1.0 - z * z).sqrt()).extend(z)
}

/// A hall of 50 by 20 by 16 m with coffers, pilasters, two balconies and 1,300 seats: about 32,000 triangles.
fn hall() -> Mesh {
    let mut mesh = Mesh::shoebox(vec3(50.0, 20.0, 16.0));
    let mut add_block = |corner: Vec3, size_m: Vec3, lean: f32| {
        let block = Mesh::shoebox(size_m);
        for triangle in 0..block.triangles.len() {
            mesh.add_convex_face(&block.corners(triangle).map(|at| corner + at + lean * at.z * Vec3::X), 0);
        }
    };
    let steps =
        |first_m: f32, step_m: f32, count: u16| (0..count).map(move |index| first_m + step_m * f32::from(index));
    for x in steps(2.0, 4.0, 12) {
        add_block(vec3(x, 0.0, 15.4), vec3(0.6, 20.0, 0.6), 0.0);
        for y in [0.0, 19.5] {
            add_block(vec3(x, y, 0.0), vec3(0.6, 0.5, 15.4), 0.0);
        }
    }
    for y in [0.0, 17.0] {
        add_block(vec3(10.0, y, 5.0), vec3(40.0, 3.0, 0.4), 0.0);
    }
    let stalls = steps(2.0, 0.6, 27).map(|y| (y, 0.0));
    for (y, floor_m) in stalls.chain(steps(0.8, 0.6, 3).chain(steps(17.4, 0.6, 3)).map(|y| (y, 5.4))) {
        for x in steps(11.0, 0.95, 40) {
            add_block(vec3(x, y, floor_m + 0.4), vec3(0.45, 0.5, 0.08), 0.0);
            add_block(vec3(x + 0.45, y, floor_m + 0.4), vec3(0.06, 0.5, 0.5), 0.2);
        }
    }
    mesh
}
