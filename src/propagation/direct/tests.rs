use glam::{Vec3, vec3};

use super::*;
use crate::dsp::level::gain_to_db;
use crate::propagation::PathFinder;
use crate::propagation::test_rooms::*;
use crate::room::Mesh;

const TALKER: Vec3 = vec3(4.0, 3.0, 1.5);
const BAND_1_KHZ: usize = 3;
/// A path keeps 1 cm from each edge, which adds at most twice that.
const PER_CORNER_M: f32 = 0.02;

fn length_of(points: &[Vec3]) -> f32 {
    points.windows(2).map(|leg| leg[0].distance(leg[1])).sum()
}

fn loss_db(finder: &mut PathFinder, source: Vec3, listener: Vec3) -> f32 {
    -gain_to_db(finder.direct(source, listener).gains[BAND_1_KHZ])
}

/// The largest changes from one centimetre of a walk to the next: in length, in degrees of arrival, in dB at 1 kHz.
fn largest_steps(finder: &mut PathFinder, source: Vec3, from: Vec3, to: Vec3) -> [f32; 3] {
    let count = (from.distance(to) * 100.0) as usize;
    let heard = (0..=count).map(|step| from.lerp(to, step as f32 / count as f32)).map(|listener| {
        let path = finder.direct(source, listener);
        (path.length_m(source, listener), path.arrival(source, listener), gain_to_db(path.gains[BAND_1_KHZ]))
    });
    heard.collect::<Vec<_>>().windows(2).fold([0.0; 3], |most, pair| {
        let [(a_m, a, a_db), (b_m, b, b_db)] = [pair[0], pair[1]];
        [most[0].max((a_m - b_m).abs()), most[1].max(a.angle_between(b).to_degrees()), most[2].max((a_db - b_db).abs())]
    })
}

#[test]
fn a_hidden_source_is_heard_from_the_door_with_maekawas_loss() {
    let mut finder = finder(two_rooms(0.0));
    let listener = vec3(10.0, 5.7, 1.5);
    let jamb = vec3(8.0, 3.5, 1.5);
    assert!(finder.direct(TALKER, vec3(10.0, 3.0, 1.5)).is_straight());
    let path = finder.direct(TALKER, listener);
    let expected_m = length_of(&[TALKER, jamb, listener]);
    assert!((path.length_m(TALKER, listener) - expected_m).abs() < PER_CORNER_M);
    assert!(path.arrival(TALKER, listener).angle_between(jamb - listener) < 0.01);
    assert!(path.departure(TALKER, listener).angle_between(jamb - TALKER) < 0.01);
    let fresnel_number = 2.0 * (expected_m - TALKER.distance(listener)) * 1_000.0 / 343.2;
    let maekawa_db = 10.0 * (3.0 + 20.0 * fresnel_number).log10();
    assert!((loss_db(&mut finder, TALKER, listener) - maekawa_db).abs() < 0.4);
    assert!(path.gains.is_sorted_by(|low, high| low >= high) && path.transmitted == [0.0; BAND_COUNT]);
}

#[test]
fn the_path_through_a_door_is_the_shortest_of_all_points_in_it() {
    let mut finder = finder(two_rooms(0.0));
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..200 {
        let source = random_place(&mut random, Vec3::splat(0.1), vec3(7.9, 5.9, 2.9));
        let listener = random_place(&mut random, vec3(8.1, 0.1, 0.1), vec3(13.9, 5.9, 2.9));
        let opening = (0..=50).flat_map(|y| (0..=110).map(move |z| vec3(8.0, 2.5 + 0.02 * y as f32, 0.02 * z as f32)));
        let expected_m = opening.map(|point| length_of(&[source, point, listener])).fold(f32::MAX, f32::min);
        let found_m = finder.direct(source, listener).length_m(source, listener);
        assert!(
            (found_m - expected_m).abs() < 1.5 * PER_CORNER_M,
            "{found_m} for {expected_m} m, {source} to {listener}"
        );
    }
}

#[test]
fn a_path_winds_through_three_thick_doors() {
    let mut mesh = long_room();
    for (x_m, door_y_m) in [(3.0, 4.5), (6.0, 0.5), (9.0, 4.5)] {
        add_wall_with_door(&mut mesh, x_m, 0.2, door_y_m);
    }
    let source = vec3(1.0, 1.0, 0.5);
    let listener = vec3(11.0, 1.0, 2.0);
    let corners =
        [(3.0, 4.5), (3.2, 4.5), (6.0, 1.5), (6.2, 1.5), (9.0, 4.5), (9.2, 4.5)].map(|(x, y)| vec3(x, y, 0.0));
    let on_plan_m = length_of(&[&[source.with_z(0.0)], &corners[..], &[listener.with_z(0.0)]].concat());
    let points = finder(mesh).direct_path_points(source, listener);
    assert_eq!(points.len(), 8, "{points:?}");
    assert!((0.0..4.0 * PER_CORNER_M).contains(&(length_of(&points) - on_plan_m.hypot(1.5))), "{points:?}");
}

#[test]
fn a_door_in_another_wall_is_found() {
    // The only path into the box leads past it and in through its far side.
    let mut mesh = long_room();
    add_sheet(&mut mesh, 6.0, [0.0, 0.0], [4.0, HEIGHT_M]);
    add_block(&mut mesh, vec3(6.0, 4.0, 0.0), vec3(9.0, 4.1, HEIGHT_M));
    add_sheet(&mut mesh, 9.0, [1.0, 0.0], [4.0, HEIGHT_M]);
    let source = vec3(7.0, 3.0, 1.5);
    let listener = vec3(2.0, 1.0, 1.5);
    let corners = [(9.0, 1.0), (9.0, 4.1), (6.0, 4.1)].map(|(x, y)| vec3(x, y, 1.5));
    let expected_m = length_of(&[&[source], &corners[..], &[listener]].concat());
    let points = finder(mesh).direct_path_points(source, listener);
    assert!((length_of(&points) - expected_m).abs() < 3.0 * PER_CORNER_M, "{points:?}");
}

#[test]
fn walking_into_a_shadow_makes_no_step() {
    for thickness_m in [0.0, 0.01, 0.25] {
        let mut finder = finder(two_rooms(thickness_m));
        for (from, to) in [(vec3(10.0, 0.3, 1.5), vec3(10.0, 5.7, 1.5)), (vec3(11.0, 3.0, 1.0), vec3(9.0, 5.0, 2.9))] {
            let steps = largest_steps(&mut finder, TALKER, from, to);
            // A centimetre changes the length by as much at most, and the direction by 0.3 degrees at 2 m.
            assert!(steps[0] < 0.012 && steps[1] < 1.0 && steps[2] < 0.3, "{steps:?} at {thickness_m} m toward {to}");
        }
    }
}

#[test]
fn a_column_shades_a_little_and_hands_over_from_side_to_side() {
    for sides in [4, 12, 48, 200] {
        let mut mesh = long_room();
        add_column(&mut mesh, vec3(7.0, 3.0, 0.0), 0.25, sides);
        let mut finder = finder(mesh);
        let loss_db = loss_db(&mut finder, TALKER, vec3(10.0, 3.0, 1.5));
        assert!((1.0..4.0).contains(&loss_db), "{loss_db} dB behind {sides} sides");
        // The two sides are 10 degrees apart.
        let steps = largest_steps(&mut finder, TALKER, vec3(10.0, 2.0, 1.5), vec3(10.0, 4.0, 1.5));
        assert!(steps[0] < 0.012 && steps[1] < 1.5 && steps[2] < 0.5, "{steps:?} behind {sides} sides");
    }
}

#[test]
fn a_sealed_wall_passes_only_what_it_transmits_even_at_its_cracks() {
    let mut mesh = long_room();
    add_sheet(&mut mesh, 8.0, [0.0, 0.002], [2.998, HEIGHT_M]);
    add_sheet(&mut mesh, 8.0, [3.002, 0.002], [6.0, HEIGHT_M]);
    let mut finder = PathFinder::new(room_with(mesh, 0.04));
    let mut random = fastrand::Rng::with_seed(2);
    let others = (0..100).map(|_| random_place(&mut random, vec3(8.1, 0.1, 0.1), vec3(13.9, 5.9, 2.9)));
    let mut reflections = crate::propagation::Reflections::default();
    for listener in others.chain([vec3(10.0, 3.0, 1.5)]) {
        let path = finder.direct(TALKER, listener);
        assert_eq!(path.gains, [0.0; BAND_COUNT], "{listener}");
        assert!((path.transmitted[0] - 0.2).abs() < 1e-6, "{listener}");
        finder.reflections(0, TALKER, listener, &mut reflections);
        assert_eq!(reflections.paths().iter().map(|path| path.order).collect::<Vec<_>>(), [0], "{listener}");
    }
}

#[test]
fn any_places_in_any_mesh_give_bounded_answers() {
    let mut random = fastrand::Rng::with_seed(3);
    let mut mesh = Mesh::shoebox(Vec3::splat(4.0));
    let on_grid = |random: &mut fastrand::Rng| random_place(random, -Vec3::ONE, Vec3::splat(5.0)).round();
    for _ in 0..30 {
        mesh.add_convex_face(&[on_grid(&mut random), on_grid(&mut random), on_grid(&mut random)], 0);
    }
    let mut finder = finder(mesh);
    let mut reflections = crate::propagation::Reflections::default();
    for round in 0..300 {
        let source = on_grid(&mut random);
        let listener = on_grid(&mut random);
        let path = finder.direct(source, listener);
        assert!(path.gains.iter().all(|gain| (0.0..=1.0).contains(gain)));
        assert!(path.length_m(source, listener) >= source.distance(listener) - 1e-4);
        assert!(path.arrival(source, listener).is_normalized() && path.departure(source, listener).is_normalized());
        if round % 10 == 0 {
            finder.reflections(0, source, listener, &mut reflections);
            assert!(reflections.energy(source, listener)[0] < 100.0);
        }
    }
    assert!(finder.direct(Vec3::NAN, Vec3::ONE).is_straight());
}
