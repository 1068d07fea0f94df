//! The renderer's levels, delays, room and motion.

use std::f64::consts::TAU;

use super::*;
use crate::hrtf::Hrtf;
use crate::joc::model::tests::KEMAR;
use crate::space::even_directions;
use crate::testing::{band_power_db, energy, gain_at, noise, power_db, residual_db, tone};

/// The mean power gain of a response between two frequencies.
fn level_db(response: &[f32], from_hz: f64, to_hz: f64) -> f64 {
    const POINTS: u32 = 60;
    let frequencies = (0..POINTS).map(|point| from_hz + (to_hz - from_hz) * f64::from(point) / f64::from(POINTS - 1));
    power_db(frequencies.map(|hz| gain_at(response, hz, RATE_HZ).powi(2)).sum::<f64>() / f64::from(POINTS))
}

#[test]
fn direction_only_is_as_loud_as_the_hrir_renderer() {
    let hrtf = Hrtf::new(&KEMAR, RATE_HZ, true).unwrap();
    let mut errors_db = Vec::new();
    for direction in even_directions(12) {
        let ears = play_at(5.0 * direction, Profile::Far, JocMode::DirectionOnly, &click(0, 2048));
        for (ear, expected) in ears.iter().zip(hrtf.response(direction, 5.0)) {
            let error_db =
                |from_hz: f64| level_db(ear, from_hz, 2.0 * from_hz) - level_db(&expected, from_hz, 2.0 * from_hz);
            errors_db.extend([125.0, 500.0, 2_000.0, 8_000.0].map(error_db));
        }
    }
    let mean = |of: fn(f64) -> f64| errors_db.iter().map(|&error| of(error)).sum::<f64>() / errors_db.len() as f64;
    // No bias, and a scatter that is the fit's own error.
    assert!(mean(|error| error).abs() < 0.5 && mean(f64::abs) < 1.0, "{errors_db:.1?}");
}

#[test]
fn the_far_ear_is_later_by_the_measured_delay() {
    let measured = KEMAR.measurements().max_by(|a, b| a.direction.y.total_cmp(&b.direction.y)).unwrap();
    let [left, right] = play_at(1.4 * measured.direction, Profile::Far, JocMode::Dry, &click(0, 2048));
    let delay_s = |ear: &[f32], hz: f64| {
        let angle = |frame: usize| TAU * hz * (frame as f64 - 1024.0) / f64::from(RATE_HZ);
        let part = |of: fn(f64) -> f64| ear.iter().enumerate().map(|(n, &x)| f64::from(x) * of(angle(n))).sum::<f64>();
        part(f64::sin).atan2(part(f64::cos)) / (TAU * hz)
    };
    for hz in [140.0, 420.0, 850.0, 1_300.0] {
        // One phase stands for a whole band, which leaves up to a tenth.
        let ratio = (delay_s(&right, hz) - delay_s(&left, hz)) / f64::from(measured.interaural_delay_s);
        assert!((ratio - 1.0).abs() < 0.1, "{hz} Hz: {ratio}");
    }
}

#[test]
fn off_pans_with_equal_power_and_no_room() {
    for (position_m, expected) in [(FRONT, [0.5, 0.5]), (LEFT, [1.0, 0.0]), (Vec3::ZERO, [0.5, 0.5])] {
        let ears = play_at(position_m, Profile::Off, JocMode::default(), &click(0, 4096));
        for (ear, expected) in ears.iter().zip(expected) {
            assert!((energy(ear) - expected).abs() < 2e-3 && (energy(&ear[1024..1025]) - expected).abs() < 2e-3);
        }
    }
}

#[test]
fn the_lfe_is_a_low_pass_in_both_ears() {
    let (mut left, mut right) = (vec![0.0; 4096], vec![0.0; 4096]);
    renderer(RATE_HZ, 0, JocMode::default()).process(&[[0.0]; 0], &[1.0], [&mut left, &mut right]);
    assert_eq!(left, right);
    for (hz, expected_db) in [(30.0, 7.0), (100.0, 3.5), (150.0, -4.2), (200.0, -15.2)] {
        assert!((level_db(&left, hz, hz) - expected_db).abs() < 0.3, "{hz} Hz");
    }
    assert!(level_db(&left, 300.0, 20_000.0) < -40.0 && energy(&left[2048..]) == 0.0);
}

/// The responses of an object at `mid`: its direct sound, and its room.
fn direct_and_room(position_m: Vec3, t60_s: f32, frames: usize) -> [[Vec<f32>; 2]; 2] {
    let [wet, dry] =
        [JocMode::Room { t60_s }, JocMode::Dry].map(|mode| play_at(position_m, Profile::Mid, mode, &click(0, frames)));
    let room = [0, 1].map(|ear_index| difference(&wet[ear_index], &dry[ear_index]));
    [dry, room]
}

fn difference(signal: &[f32], other: &[f32]) -> Vec<f32> {
    signal.iter().zip(other).map(|(a, b)| a - b).collect()
}

#[test]
fn the_room_decays_as_set_at_one_level() {
    for t60_s in [0.3, 0.85] {
        let [_, [left, right]] = direct_and_room(Vec3::X, t60_s, 30_000);
        let decay_db = power_db(energy(&left[5_000..9_800]) / energy(&left[14_600..19_400]));
        assert!((0.2 * 60.0 / decay_db / f64::from(t60_s) - 1.0).abs() < 0.1, "{decay_db} dB in 0.2 s");
        for (from_hz, to_hz) in [(50.0, 1_200.0), (2_000.0, 14_000.0)] {
            // Sixty points of a random spectrum scatter by 0.6 dB.
            let level_db = (level_db(&left, from_hz, to_hz) + level_db(&right, from_hz, to_hz)) / 2.0;
            assert!((level_db + 21.0).abs() < 1.5, "{level_db} dB from {from_hz} Hz");
        }
    }
    let [near, _] = play_at(Vec3::X, Profile::Near, JocMode::default(), &click(0, 8_000));
    assert_eq!(energy(&near[2048..]), 0.0);
}

#[test]
fn at_mid_the_room_is_8_db_under_the_direct_sound_even_in_the_corners() {
    let pink_energy = |ears: &[Vec<f32>; 2]| {
        let octave = |ear: &[f32], from_hz: f64| 10f64.powf(level_db(ear, from_hz, 2.0 * from_hz) / 10.0);
        (0..7).flat_map(|step| ears.iter().map(move |ear| octave(ear, 90.0 * f64::from(step).exp2()))).sum::<f64>()
    };
    for direction in [Vec3::X, Vec3::NEG_X, Vec3::Y, Vec3::ONE, Vec3::new(-1.0, 1.0, 1.0)] {
        let [direct, room] = direct_and_room(Profile::Mid.distance_m() * direction, JocMode::DEFAULT_T60_S, 8_000);
        let ratio_db = power_db(pink_energy(&direct) / pink_energy(&room));
        assert!(ratio_db > 8.0, "{direction}: {ratio_db} dB");
    }
}

#[test]
fn the_room_is_as_coherent_as_a_diffuse_field_round_the_measured_head() {
    let hrtf = Hrtf::new(&KEMAR, RATE_HZ, true).unwrap();
    let all_round: Vec<_> = even_directions(200).map(|direction| hrtf.response(direction, 5.0)).collect();
    let [_, room] = direct_and_room(Vec3::X, 1.0, 24_000);
    // Between equally loud ears, the correlation follows from the powers of their sum and their difference.
    let coherence = |pairs: &[[Vec<f32>; 2]], from_hz: f64| {
        let [sum, difference] = [1.0, -1.0].map(|sign| {
            let power = |[left, right]: &[Vec<f32>; 2]| {
                let mixed: Vec<f32> = left.iter().zip(right).map(|(left, right)| left + sign * right).collect();
                10f64.powf(level_db(&mixed, from_hz, 2.0 * from_hz) / 10.0)
            };
            pairs.iter().map(power).sum::<f64>()
        });
        (sum - difference) / (sum + difference)
    };
    // Sixty points of a random spectrum scatter by 0.09 (1 - coherence²), and the lowest bands are 94 Hz wide.
    for (from_hz, limit) in [(40.0, 0.05), (90.0, 0.1), (180.0, 0.15), (360.0, 0.2), (1_400.0, 0.2), (5_600.0, 0.2)] {
        let [played, natural] = [std::slice::from_ref(&room), &all_round].map(|pairs| coherence(pairs, from_hz));
        assert!((played - natural).abs() < limit, "from {from_hz} Hz: {played} against {natural}");
    }
}

#[test]
fn room_db_scales_the_room_alone_and_glides_while_it_rings_on() {
    const CHANGE_FRAME: usize = 300 * TICK_FRAMES;
    let input = tone(500.0, 48_000);
    let [dry, _] = play_at(FRONT, Profile::Mid, JocMode::Dry, &input);
    let room = |first_db: f32, later_db: f32| {
        let mut renderer = renderer(RATE_HZ, 1, JocMode::Room { t60_s: 2.0 });
        renderer.start_object(0, FRONT, Profile::Mid);
        let [wet, _] = play(&mut renderer, &input, |renderer, frame| {
            renderer.set_room_db(if frame < CHANGE_FRAME { first_db } else { later_db });
        });
        difference(&wet, &dry)
    };
    let [plain, raised, changed] = [room(0.0, 0.0), room(20.0, 20.0), room(0.0, 20.0)];
    assert!(residual_db(&raised, &plain.iter().map(|sample| 10.0 * sample).collect::<Vec<_>>()) < -80.0);
    // A room that had started again would take seconds to catch up.
    assert!(residual_db(&changed[32_000..], &raised[32_000..]) < -80.0);
    let splatter_db = band_power_db(&changed[..2 * CHANGE_FRAME], |hz| (hz - 500.0).abs() > 200.0);
    assert!(splatter_db < -45.0, "{splatter_db} dB");
    assert_eq!(energy(&room(-200.0, f32::NEG_INFINITY)), 0.0);
    assert_eq!(room(f32::NAN, f32::NAN), plain);
}

#[test]
fn motion_leaves_no_zipper_at_any_rate() {
    for (rate_hz, hz, limit_db) in [(48_000, 500.0, -65.0), (48_000, 4_000.0, -55.0), (44_100, 4_000.0, -55.0)] {
        let mut renderer = renderer(rate_hz, 1, JocMode::Dry);
        renderer.start_object(0, circling(0, rate_hz), Profile::Mid);
        let control =
            |renderer: &mut JocRenderer, frame| renderer.set_object(0, circling(frame, rate_hz), Profile::Mid);
        let [left, _] = play(&mut renderer, &tone(hz, 96_000), control);
        // Gains that were held for a control block would put lines 94 Hz apart, at -42 and -25 dB.
        let sidebands_db = band_power_db(&left[4_000..], |other_hz| (other_hz - hz).abs() > 60.0);
        println!("{sidebands_db:.1} dB");
        assert!(sidebands_db < limit_db, "{hz} Hz at {rate_hz} Hz: {sidebands_db} dB");
    }
}

#[test]
fn a_position_applies_to_the_sound_that_came_with_it() {
    for rate_hz in [8_000, 44_100, 48_000, 192_000] {
        for jumps in [false, true] {
            let (frames, middle) = (rate_hz as usize / 4, (rate_hz as usize / 8).next_multiple_of(TICK_FRAMES));
            let mut renderer = renderer(rate_hz, 1, JocMode::Dry);
            renderer.start_object(0, LEFT, Profile::Off);
            let [left, right] = play(&mut renderer, &vec![1.0; frames], |renderer, frame| match jumps {
                true if frame == middle => renderer.start_object(0, -LEFT, Profile::Off),
                true => (),
                false => {
                    renderer.set_object(0, [1.0, (middle as f32 - frame as f32) / frames as f32, 0.0], Profile::Off)
                }
            });
            let latency = renderer.latency_frames();
            let crossing = (latency..frames).find(|&frame| right[frame] > left[frame]).unwrap() - latency;
            // A jump falls between two slots.
            let (error_s, limit_s) =
                (crossing.abs_diff(middle) as f32 / rate_hz as f32, if jumps { 1e-3 } else { 2e-4 });
            assert!(error_s < limit_s, "{rate_hz} Hz, jumping {jumps}: {crossing} for {middle}");
        }
    }
}

#[test]
fn faulty_samples_and_positions_do_not_stay() {
    let mut input = noise(8_000, 1);
    input[100..104].copy_from_slice(&[f32::NAN, f32::INFINITY, f32::MIN, f32::MAX]);
    let mut renderer = renderer(44_100, 1, JocMode::default());
    renderer.start_object(0, [f32::NAN; 3], Profile::Far);
    let positions =
        [Vec3::MAX, Vec3::NEG_INFINITY, Vec3::splat(1e-40), Vec3::ZERO, Vec3::NAN, 0.0875 * Vec3::Y, Vec3::MIN];
    let ears = play(&mut renderer, &input, |renderer, frame| {
        renderer.set_object(0, positions[frame / TICK_FRAMES % positions.len()], Profile::Far);
        renderer.start_object(1, FRONT, Profile::Far);
    });
    assert!(ears.iter().flatten().all(|sample| sample.abs() < 50.0) && energy(&ears[0]) > 1.0);
}
