use std::num::NonZeroUsize;

use glam::{Quat, Vec3, vec3};

use super::*;
use crate::ErrorKind;
use crate::room::test_rooms::{baked, recipe};
use crate::room::{Material, Mesh, Room};

const SIZE_M: Vec3 = vec3(3.7, 2.9, 2.3);
const SOUND_SPEED_M_S: f32 = 343.2;
/// By Paris's formula, a wall of this admittance absorbs 0.08.
const ADMITTANCE: f32 = 0.011;

fn room_of(mesh: Mesh, absorption: f32, places: &[Vec3]) -> Room {
    let mut recipe = recipe(mesh, vec![Material::uniform("all", absorption, 0.5); 3], places, places);
    recipe.bake.rays = Some(1_024);
    Room::new(baked(recipe))
}

fn unscaled(room: &Room) -> Result<Modes, NoModes> {
    solve_unscaled(room.bundle(), room.geometry(), &BakeMonitor::default()).unwrap()
}

/// The orders of a box's modes along its axes, and their frequencies, from the lowest up.
fn box_modes() -> Vec<(Vec3, f32)> {
    let orders = (0..1_000).map(|index| vec3((index % 10) as f32, (index / 10 % 10) as f32, (index / 100) as f32));
    let mut modes: Vec<_> = orders.map(|orders| (orders, 0.5 * SOUND_SPEED_M_S * (orders / SIZE_M).length())).collect();
    modes.sort_by(|a, b| a.1.total_cmp(&b.1));
    modes
}

#[test]
fn a_box_has_the_frequencies_damping_and_shapes_of_theory() {
    let room = room_of(Mesh::shoebox(SIZE_M), 0.08, &[Vec3::ONE]);
    let modes = unscaled(&room).unwrap();
    let theory = box_modes();
    assert_eq!(modes.crossover_hz, MAX_CROSSOVER_HZ);
    let expected_count = theory.partition_point(|mode| CROSSOVER_RATIO * mode.1 <= MAX_CROSSOVER_HZ);
    assert!(modes.modes.len().abs_diff(expected_count) <= 1, "{} of {expected_count}", modes.modes.len());
    let place = vec3(0.83, 2.11, 0.05);
    let site = modes.shapes.site(room.geometry(), place).unwrap();
    for (index, (mode, &(orders, frequency_hz))) in modes.modes.iter().zip(&theory).enumerate() {
        assert!((mode.frequency_hz - frequency_hz).abs() < (0.002 * frequency_hz).max(0.5), "{orders}: {mode:?}");
        // Modes of nearly one frequency may come in either order, or mixed.
        if theory.iter().filter(|other| (other.1 - frequency_hz).abs() < 0.6).count() > 1 {
            continue;
        }
        let weights = orders.min(Vec3::ONE) + 1.0;
        let damping_per_s = SOUND_SPEED_M_S * ADMITTANCE * (weights / SIZE_M).element_sum();
        assert!((mode.damping_per_s / damping_per_s - 1.0).abs() < 0.03, "{orders}: {mode:?}, not {damping_per_s}");
        let peak = (weights / SIZE_M).element_product().sqrt();
        let pressure = peak * (PI * orders * place / SIZE_M).map(f32::cos).element_product();
        assert!((modes.shapes.pressure(&site, index).abs() - pressure.abs()).abs() < 0.03 * peak, "{orders}");
    }
    assert_eq!(modes.shapes.site(room.geometry(), vec3(-0.01, 1.0, 1.0)), None);
    assert_eq!(Modes::from_bytes(&modes.to_bytes()), Some(modes));
}

#[test]
fn a_box_that_is_turned_against_the_grid_keeps_its_frequencies() {
    let turn = Quat::from_rotation_z(30f32.to_radians());
    let mut mesh = Mesh::shoebox(SIZE_M);
    for vertex in &mut mesh.vertices {
        *vertex = turn * *vertex;
    }
    let modes = unscaled(&room_of(mesh, 0.08, &[turn * Vec3::ONE])).unwrap();
    assert!(modes.modes.len() > 90);
    for (mode, (orders, frequency_hz)) in modes.modes.iter().zip(box_modes()).skip(1) {
        assert!((mode.frequency_hz / frequency_hz - 1.0).abs() < 0.01, "{orders}: {mode:?}, not {frequency_hz}");
    }
}

#[test]
fn two_rooms_breathe_through_a_hatch_as_a_helmholtz_resonator_and_not_through_a_wall() {
    const SIDE_M: f32 = 2.0;
    let places = [vec3(1.0, 1.0, 1.0), vec3(3.0, 1.0, 1.0)];
    let solved = |hatch_m: f32| {
        let mut mesh = Mesh::shoebox(vec3(2.0 * SIDE_M, SIDE_M, SIDE_M));
        let [low, high] = [-0.5, 0.5].map(|half| 0.5 * SIDE_M + half * hatch_m);
        for [y0, y1, z0, z1] in
            [[0.0, low, 0.0, SIDE_M], [high, SIDE_M, 0.0, SIDE_M], [low, high, 0.0, low], [low, high, high, SIDE_M]]
        {
            mesh.add_convex_face(&[[y0, z0], [y1, z0], [y1, z1], [y0, z1]].map(|[y, z]| vec3(SIDE_M, y, z)), 0);
        }
        let room = room_of(mesh, 0.1, &places);
        let modes = unscaled(&room).unwrap();
        let air_spaces = places.map(|place| modes.shapes.site(room.geometry(), place).unwrap().air_space);
        (modes.modes[1].frequency_hz, air_spaces[0] == air_spaces[1])
    };
    let (sealed_hz, are_joined) = solved(0.0);
    assert!(sealed_hz < 1.0 && !are_joined);
    for hatch_m in [0.5, 0.6] {
        // Rayleigh's conductivity of an opening is the diameter of a circle of its area. That is for a small one.
        let conductivity_m = 2.0 * hatch_m / PI.sqrt();
        let helmholtz_hz = SOUND_SPEED_M_S / TAU * (conductivity_m * 2.0 / SIDE_M.powi(3)).sqrt();
        let (open_hz, are_joined) = solved(hatch_m);
        assert!((open_hz / helmholtz_hz - 1.0).abs() < 0.1 && are_joined, "{open_hz} Hz, not {helmholtz_hz}");
    }
}

#[test]
fn a_curtain_across_a_room_leaves_its_modes_in_place() {
    let mut mesh = Mesh::shoebox(SIZE_M);
    mesh.add_convex_face(&[[0.0, 0.0], [1.0, 0.0], [1.0, 1.0], [0.0, 1.0]].map(|[y, z]| SIZE_M * vec3(0.4, y, z)), 3);
    let mut materials = vec![Material::uniform("all", 0.1, 0.5); 3];
    materials.extend(Material::from_library("hanging-curtain"));
    let mut recipe = recipe(mesh, materials, &[Vec3::ONE], &[Vec3::ONE, Vec3::splat(2.0)]);
    recipe.bake.rays = Some(256);
    let modes = unscaled(&Room::new(baked(recipe))).unwrap();
    assert!((modes.modes[1].frequency_hz / box_modes()[1].1 - 1.0).abs() < 0.002, "{:?}", modes.modes[1]);
}

#[test]
fn a_room_without_modes_says_why() {
    let mut roofless = Mesh::shoebox(SIZE_M);
    let is_below = |triangle: &usize| roofless.corners(*triangle).iter().any(|corner| corner.z < SIZE_M.z);
    let kept: Vec<usize> = (0..roofless.triangles.len()).filter(is_below).collect();
    roofless.triangles = kept.iter().map(|&triangle| roofless.triangles[triangle]).collect();
    roofless.triangle_materials.truncate(kept.len());
    let reason = |mesh, absorption| unscaled(&room_of(mesh, absorption, &[Vec3::ONE])).err();
    assert_eq!(reason(roofless, 0.1), Some(NoModes::Open));
    assert_eq!(reason(Mesh::shoebox(vec3(30.0, 20.0, 10.0)), 0.3), Some(NoModes::TooLarge));
    assert_eq!(reason(Mesh::shoebox(SIZE_M), 0.99), Some(NoModes::TooDead));
}

#[test]
fn a_cupboard_is_solved_alike_on_any_threads_and_decays_as_it_was_traced() {
    let room = room_of(Mesh::shoebox(vec3(1.9, 1.6, 2.2)), 0.1, &[Vec3::ONE]);
    let on = |threads| {
        let monitor = BakeMonitor::with_threads(NonZeroUsize::new(threads).unwrap());
        let modes = solve(room.bundle(), room.geometry(), &monitor).unwrap().unwrap();
        assert_eq!(monitor.mode_progress(), Some(1.0));
        modes
    };
    let modes = on(1);
    assert_eq!(modes, on(3));
    let mean_per_s = modes.modes[8..].iter().map(|it| it.damping_per_s).sum::<f32>() / (modes.modes.len() - 8) as f32;
    // A decay time follows the slower modes, so it is a little longer than that of the mean.
    assert!((0.85..1.0).contains(&(6.91 / mean_per_s / room.decay_s()[1])), "{mean_per_s}");

    let cancelled = BakeMonitor::cancelled();
    assert_eq!(room.solve_modes(&cancelled).unwrap_err().kind(), ErrorKind::Cancelled);
    assert_eq!(room.solve_modes(&BakeMonitor::default()), Ok(modes.crossover_hz));
}
