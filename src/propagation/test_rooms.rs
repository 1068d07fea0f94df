//! Small rooms whose paths can be worked out by hand.

use std::f32::consts::TAU;
use std::sync::Arc;

use glam::{Vec3, vec3};

use super::PathFinder;
use crate::room::{BakeMonitor, Material, Mesh, ProbeLayout, Recipe, Room, bake};

pub const ABSORPTION: f32 = 0.2;
pub const SCATTERING: f32 = 0.1;
pub const SOUND_SPEED_M_S: f32 = 343.2;
pub const HEIGHT_M: f32 = 3.0;
pub const DOOR_HEIGHT_M: f32 = 2.2;
/// The material of what is put into a room.
const INNER: u16 = 3;

/// A room without air, whose inner walls pass `transmission` of the energy. Its bake is a token one.
pub fn room_with(mesh: Mesh, transmission: f32) -> Arc<Room> {
    let mut materials =
        ["walls", "floor", "ceiling", "inner"].map(|name| Material::uniform(name, ABSORPTION, SCATTERING));
    materials[usize::from(INNER)].transmission.fill(transmission);
    let mut recipe = Recipe::new("test", mesh, materials.to_vec());
    recipe.air.absorbs = false;
    recipe.emitters = Some(vec![Vec3::ONE]);
    recipe.probes = ProbeLayout::Positions(vec![Vec3::splat(1.5)]);
    recipe.bake.rays = Some(64);
    Arc::new(Room::new(bake(recipe, &BakeMonitor::with_threads(std::num::NonZeroUsize::MIN)).unwrap()))
}

pub fn finder(mesh: Mesh) -> PathFinder {
    PathFinder::new(room_with(mesh, 0.0))
}

/// A sheet at `x_m`, between two corners given as (y, z).
pub fn add_sheet(mesh: &mut Mesh, x_m: f32, [y0, z0]: [f32; 2], [y1, z1]: [f32; 2]) {
    mesh.add_convex_face(&[vec3(x_m, y0, z0), vec3(x_m, y1, z0), vec3(x_m, y1, z1), vec3(x_m, y0, z1)], INNER);
}

pub fn add_block(mesh: &mut Mesh, min: Vec3, max: Vec3) {
    let block = Mesh::shoebox(max - min);
    for triangle in 0..block.triangles.len() {
        mesh.add_convex_face(&block.corners(triangle).map(|corner| corner + min), INNER);
    }
}

/// A wall across a room 6 m wide, with a door 1 m wide from `door_y_m`. Its parts meet in T-junctions.
pub fn add_wall_with_door(mesh: &mut Mesh, x_m: f32, thickness_m: f32, door_y_m: f32) {
    for (y0, y1, z0) in [(0.0, door_y_m, 0.0), (door_y_m + 1.0, 6.0, 0.0), (door_y_m, door_y_m + 1.0, DOOR_HEIGHT_M)] {
        if thickness_m == 0.0 {
            add_sheet(mesh, x_m, [y0, z0], [y1, HEIGHT_M]);
        } else {
            add_block(mesh, vec3(x_m, y0, z0), vec3(x_m + thickness_m, y1, HEIGHT_M));
        }
    }
}

pub fn add_column(mesh: &mut Mesh, foot: Vec3, radius_m: f32, sides: usize) {
    let corner = |side: usize| foot + radius_m * glam::Vec2::from_angle(TAU * side as f32 / sides as f32).extend(0.0);
    for (a, b) in (0..sides).map(|side| (corner(side), corner((side + 1) % sides))) {
        mesh.add_convex_face(&[a, b, b + HEIGHT_M * Vec3::Z, a + HEIGHT_M * Vec3::Z], INNER);
    }
}

/// 14 by 6 m.
pub fn long_room() -> Mesh {
    Mesh::shoebox(vec3(14.0, 6.0, HEIGHT_M))
}

/// The long room with a wall at x = 8 m, open from y = 2.5 to 3.5 m.
pub fn two_rooms(thickness_m: f32) -> Mesh {
    let mut mesh = long_room();
    add_wall_with_door(&mut mesh, 8.0, thickness_m, 2.5);
    mesh
}

pub fn random_place(random: &mut fastrand::Rng, min: Vec3, max: Vec3) -> Vec3 {
    min + (max - min) * vec3(random.f32(), random.f32(), random.f32())
}
