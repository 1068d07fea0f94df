//! A tail belongs to its room, its place and its source's facing.

use std::f32::consts::PI;

use glam::Vec3;

use super::*;
use crate::testing::{band_power_db, energy, noise, power_db, residual_db, tone};

const SEAT: [f32; 3] = [6.0, 4.0, 1.6];
const SPOT: [f32; 3] = [2.5, 2.2, 1.5];

/// What comes after 80 ms.
fn late(room: Value, source: Value) -> Value {
    let controls = json!({"direct_db": -100, "early_db": -100});
    plain(json!({"room": room, "listener": {"position": SEAT}, "sources": [source], "room_controls": controls}))
}

fn standing(position: [f32; 3]) -> Value {
    json!({"input": 1, "position": position})
}

/// A source that reaches [`SPOT`] after one second.
fn arriving(from: [f32; 3], is_cut: bool) -> Value {
    json!({"input": 1, "path": [{"t": 0, "position": from}, {"t": 1, "position": SPOT, "cut": is_cut}]})
}

#[test]
fn the_tails_of_other_rooms_and_places_add_in_power() {
    let mut taller = rooms::hall();
    taller["shoebox"]["size"][2] = json!(4.2);
    let response = |room, position| render(&late(room, standing(position)), &[1.0], SECOND / 2);
    let first = response(rooms::hall(), SPOT);
    assert!(first == response(rooms::hall(), SPOT));
    for second in [response(taller, SPOT), response(rooms::hall(), [2.5, 2.9, 1.5])] {
        for sign in [1.0, -1.0] {
            let sum: Vec<f32> = first.iter().zip(&second).map(|(first, second)| first + sign * second).collect();
            // One noise would give +3 dB, or cancel. Chance gives 0.1 dB.
            assert!(power_db(energy(&sum) / (energy(&first) + energy(&second))).abs() < 0.35);
        }
    }
}

#[test]
fn after_a_cut_the_first_40_ms_of_the_room_are_the_new_places_within_30_ms() {
    let heard = |source: Value, input: &[f32]| {
        let mut scene = late(rooms::hall(), source);
        scene["room_controls"] = json!({"direct_db": -100});
        render(&scene, input, input.len()).split_off(SECOND + 3 * SECOND / 100)
    };
    // The noise begins at the cut, so the later parts of the tail, which change over later, have not had it yet.
    let mut input = noise(SECOND + SECOND / 25, 1);
    for sample in &mut input[..SECOND] {
        *sample *= 1e-4;
    }
    let residual_db = residual_db(&heard(arriving([7.0, 1.0, 1.2], true), &input), &heard(standing(SPOT), &input));
    assert!(residual_db < -50.0, "{residual_db}");
}

#[test]
fn the_late_parts_of_a_tail_change_over_after_a_cut_without_a_click() {
    let heard = render(&late(rooms::hall(), arriving([7.0, 1.0, 1.2], true)), &tone(440.0, 2 * SECOND), 2 * SECOND);
    let splatter_db = band_power_db(&heard[SECOND * 9 / 10..SECOND * 13 / 10], |frequency_hz| frequency_hz > 2_000.0);
    assert!(splatter_db < -75.0, "{splatter_db}");
}

#[test]
fn a_resting_tail_is_the_same_however_its_source_came_there() {
    let heard = |source: Value, click: usize| {
        let input = [vec![0.0; click], vec![1.0]].concat();
        render(&late(rooms::hall(), source), &input, click + SECOND / 2).split_off(click)
    };
    let stayed = heard(standing(SPOT), 0);
    assert!(residual_db(&heard(arriving([8.0, 1.0, 2.0], false), 2 * SECOND), &stayed) < -55.0);
    assert!(residual_db(&heard(arriving([2.45, 2.2, 1.5], false), 2 * SECOND), &stayed) < -55.0);
    assert!(residual_db(&heard(arriving([8.0, 1.0, 2.0], true), SECOND + SECOND / 10), &stayed) < -55.0);
}

#[test]
fn new_noise_comes_in_with_no_dip_and_no_tick() {
    const WINDOW: usize = SECOND / 20;
    for from_x_m in [2.47, 4.0] {
        let scene = late(rooms::hall(), arriving([from_x_m, 2.2, 1.5], false));
        let heard = render(&scene, &noise(2 * SECOND, 1), 2 * SECOND);
        let usual = energy(&heard[SECOND..]) / (SECOND / WINDOW) as f64;
        // The wrong curve would give 3 dB, and a window's own level scatters by 0.2 dB.
        assert!(heard[SECOND..].chunks(WINDOW).all(|window| power_db(energy(window) / usual).abs() < 0.8));
        for part in render(&scene, &tone(110.0, 2 * SECOND), 2 * SECOND)[SECOND..].windows(2 * WINDOW).step_by(WINDOW) {
            assert!(band_power_db(part, |frequency_hz| frequency_hz > 1_500.0) < -70.0);
        }
    }
}

#[test]
fn a_held_bass_note_keeps_its_level_when_the_listener_stops() {
    let mut scene = late(rooms::hall(), standing(SPOT));
    scene["listener"] = json!({"path": [{"t": 0.6, "position": [6.8, 4.0, 1.6]}, {"t": 1.6, "position": SEAT}]});
    for frequency_hz in [55.0, 80.0, 110.0] {
        let heard = render(&scene, &tone(frequency_hz, 3 * SECOND), 3 * SECOND);
        let levels: Vec<f64> = heard[18 * SECOND / 10..].chunks(SECOND / 5).map(energy).collect();
        // The fade of constant power swells it for a moment.
        let is_held = |level: &f64| (-1.5..3.5).contains(&power_db(level / levels[0]));
        assert!(levels.iter().all(is_held), "{levels:?} at {frequency_hz} Hz");
    }
}

#[test]
fn the_pauses_of_a_drag_keep_the_noise() {
    let key = |n: u8| json!({"t": 0.25 * f32::from(n), "position": [2.5 + 0.05 * f32::from(n / 2), 2.2, 1.5]});
    let source = json!({"input": 1, "path": (1..10).map(key).collect::<Vec<_>>()});
    let mut player = offline(&score(&late(rooms::hall(), source), &[]));
    let mut rebuilds_after = |frames: usize| {
        play(&mut player, &noise(frames, 1), frames);
        player.rebuild_count()
    };
    assert_eq!(rebuilds_after(2 * SECOND + SECOND / 4), 1);
    assert_eq!(rebuilds_after(SECOND), 2);
}

const CORRIDOR_M: Vec3 = Vec3::new(16.0, 5.0, 3.5);
const CORRIDOR_ABSORPTION: f32 = 0.2;

/// The energy that a cardioid sends to a listener in the first 16 ms, up to 48 ms and up to 112 ms after the straight
/// line. Rays scatter through the corridor by Lambert's law, and each bounce radiates to the listener.
fn traced_energies(source: Vec3, facing: Vec3, listener: Vec3) -> [f32; 3] {
    const RAY_COUNT: usize = 8_000;
    let directions: Vec<Vec3> = crate::space::even_directions(RAY_COUNT).collect();
    let mut random = fastrand::Rng::with_seed(1);
    let mut energies = [0.0; 3];
    for mut direction in directions.iter().copied() {
        let mut energy = 4.0 * PI / RAY_COUNT as f32 * (0.5 + 0.5 * direction.dot(facing)).powi(2);
        let mut position = source;
        let mut excess_m = -source.distance(listener);
        for _ in 0..25 {
            let to_walls_m = (Vec3::select(direction.cmpgt(Vec3::ZERO), CORRIDOR_M, Vec3::ZERO) - position) / direction;
            let normal = -direction.signum() * Vec3::AXES[to_walls_m.abs().min_position()];
            position += to_walls_m.abs().min_element() * direction;
            excess_m += to_walls_m.abs().min_element();
            energy *= 1.0 - CORRIDOR_ABSORPTION;
            let (toward, distance_m) = (listener - position).normalize_and_length();
            if let Some(span) = [0.016, 0.048, 0.112].iter().position(|&end_s| (excess_m + distance_m) / 343.0 < end_s)
            {
                energies[span] += energy * toward.dot(normal) / (PI * distance_m * distance_m);
            }
            direction = (normal + directions[random.usize(..RAY_COUNT)]).normalize();
        }
    }
    energies
}

fn in_the_corridor(sources: Value, listener: Vec3) -> Value {
    let surface = json!({"absorption": CORRIDOR_ABSORPTION, "scattering": 1});
    let shoebox = json!({"size": CORRIDOR_M.to_array(), "walls": surface, "floor": surface, "ceiling": surface});
    plain(json!({
        "room": {"shoebox": shoebox, "air": false, "bake": {"rays": 8_000}},
        "listener": {"position": listener.to_array()},
        "sources": sources,
        "room_controls": {"direct_db": -100},
    }))
}

fn cardioid(position: Vec3, yaw_deg: f32) -> Value {
    json!({"input": 1, "position": position.to_array(), "yaw": yaw_deg, "directivity": "cardioid"})
}

fn span_energies(response: &[f32]) -> [f64; 3] {
    [0..768, 768..2_304, 2_304..5_376].map(|frames| energy(&response[frames]))
}

#[test]
fn turning_away_changes_the_tail_as_it_does_a_trace_from_a_cardioid() {
    for (source, listener) in [([4.0, 2.5, 1.5], [13.0, 2.0, 1.6]), ([7.0, 2.0, 1.5], [8.5, 2.5, 1.6])] {
        let [source, listener] = [source, listener].map(Vec3::from);
        let [toward, away] = [0.0, 180.0].map(|yaw_deg| {
            span_energies(&render(&in_the_corridor(json!([cardioid(source, yaw_deg)]), listener), &[1.0], SECOND / 4))
        });
        let [traced_toward, traced_away] = [Vec3::X, -Vec3::X].map(|facing| traced_energies(source, facing, listener));
        // The first span rests on a rule of thumb, and facing away it lies near the null of the pattern.
        for (span, tolerance_db) in [3.0, 1.0, 0.7].into_iter().enumerate() {
            let found_db = power_db(toward[span] / away[span]);
            let traced_db = power_db(f64::from(traced_toward[span] / traced_away[span]));
            assert!((found_db - traced_db).abs() < tolerance_db, "{found_db} dB, not {traced_db}, in span {span}");
        }
    }
}

#[test]
fn a_tail_follows_a_turn_but_not_for_a_source_that_borrows_it() {
    const CLICK: usize = SECOND / 2;
    let (source, listener) = (Vec3::new(4.0, 2.5, 1.5), Vec3::new(13.0, 2.0, 1.6));
    let early_db = |sources: Value| {
        let input = [vec![0.0; CLICK], vec![1.0]].concat();
        let heard = render(&in_the_corridor(sources, listener), &input, SECOND);
        power_db(energy(&heard[CLICK..][..SECOND / 20]))
    };
    let path = json!([{"t": 0, "position": source.to_array()}, {"t": 0.15, "yaw": 180}]);
    let turned_db = early_db(json!([{"input": 1, "path": path, "directivity": "cardioid"}]));
    let [toward_db, away_db] = [0.0, 180.0].map(|yaw_deg| early_db(json!([cardioid(source, yaw_deg)])));
    assert!((turned_db - away_db).abs() < 1.5 && toward_db > away_db + 4.0, "{turned_db}, {toward_db}, {away_db}");

    // These owners are silent but count as louder, and take all the tails.
    let beside_owners_db = |yaw_deg: f32| {
        let owner = |n: u8| {
            let position = (source + f32::from(n) * 0.3 * Vec3::Y).to_array();
            json!({"audio": "a", "loop": true, "gain_db": 20, "position": position, "yaw": yaw_deg, "directivity": "cardioid"})
        };
        let sources = (1..5).map(owner).chain([json!({"input": 1, "position": source.to_array()})]).collect();
        let score = score(&in_the_corridor(sources, listener), &[0.0]);
        power_db(energy(&play(&mut offline(&score), &[1.0], SECOND / 20)[0]))
    };
    assert!((beside_owners_db(0.0) - beside_owners_db(180.0)).abs() < 0.01);
}
