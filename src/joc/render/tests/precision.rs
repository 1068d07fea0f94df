//! The whole renderer against the description's formulas in double precision.

use std::f64::consts::PI;

use realfft::num_complex::Complex64;

use super::*;
use crate::dsp::fft::LANES;
use crate::joc::filterbank::reference::{self, SubbandSamples};
use crate::joc::filterbank::{BAND_COUNT, Filterbank};
use crate::joc::model::tests::exact_gains;
use crate::testing::{noise, residual_db, simd_levels};

const SLOTS: usize = 150;
const T60_S: f32 = 0.5;

/// Still at first, then quickly through the head and out of bounds.
fn position_m(frame: usize) -> Vec3 {
    Vec3::new(0.1, 1.2, -0.3) + frame.saturating_sub(1_024) as f32 * Vec3::new(0.0, -5e-4, 1e-4)
}

/// Each ear's direct sound, and the room's input.
fn direct_sound(input: &[f32]) -> [Vec<SubbandSamples>; 3] {
    let [mut left, mut right, mut room] = [(); 3].map(|()| reference::analyze(input));
    for (slot, ((left, right), room)) in left.iter_mut().zip(&mut right).zip(&mut room).enumerate() {
        let (point, progress) = (slot.saturating_sub(10) / 8, (slot.saturating_sub(10) % 8) as f64 / 8.0);
        let [from, to] = [point, point + 1].map(|point| exact_gains(&model(), position_m(512 * point), Profile::Mid));
        let blend = |from: f64, to: f64| from + progress * (to - from);
        for band in 0..BAND_COUNT {
            let half_angle = PI * reference::centre_hz(band) * blend(from.1, to.1) / 48_000.0;
            for (ear_index, ear, angle) in [(0, &mut *left, half_angle), (1, &mut *right, -half_angle)] {
                ear[band] *= Complex64::from_polar(blend(from.0[ear_index][band], to.0[ear_index][band]), angle);
            }
            room[band] *= blend(from.2, to.2);
        }
    }
    [left, right, room]
}

fn add_room(ears: &mut [Vec<SubbandSamples>; 2], input: &[SubbandSamples]) {
    const SIGNS: [[f64; 4]; 4] = [[1., 1., 1., 1.], [1., -1., 1., -1.], [1., 1., -1., -1.], [1., -1., -1., 1.]];
    let room = RoomNetwork::new(Level::new(), T60_S, &model().diffuse_field()).unwrap();
    let (feedback, output_gains) = room.coefficients();
    let past =
        |signal: &[Complex64], age: usize| signal.len().checked_sub(age).map_or(Complex64::ZERO, |at| signal[at]);
    let combine =
        |row: usize, values: [Complex64; 4]| (0..4).map(|line| SIGNS[row][line] * values[line]).sum::<Complex64>();
    for (index, band) in Filterbank::shared().bands.iter().enumerate() {
        let mut all_passes = [const { Vec::new() }; 3];
        let mut lines = [const { Vec::new() }; 4];
        for (slot, input) in input.iter().enumerate() {
            let taps = lines.each_ref().map(|line| past(line, 8));
            for (ear, gains) in ears.iter_mut().zip(output_gains) {
                let [outer, inner] = gains.map(|gains| f64::from(gains.get(band)));
                ear[slot][index] += outer * (taps[0] - taps[3]) + inner * (taps[1] - taps[2]);
            }
            let mut value = input[index];
            for (all_pass, age) in all_passes.iter_mut().zip([2, 3, 5]) {
                let delayed = past(all_pass, age);
                all_pass.push(value - 0.5 * delayed);
                value = 0.5 * past(all_pass, 1) + delayed;
            }
            let delayed = std::array::from_fn(|line| past(&lines[line], [23, 29, 37, 43][line]));
            for (line, row) in feedback.iter().map(|slot| slot[band.lane / LANES]).enumerate() {
                let [re, im] = [row.re, row.im].map(|part| f64::from(part[band.lane % LANES]));
                lines[line]
                    .push(Complex64::new(re, im * band.centre_hz.signum()) * (value + combine(line, delayed) / 2.0));
            }
        }
    }
}

#[test]
fn single_precision_is_within_100_db_of_double() {
    let input = noise(SLOTS * TICK_FRAMES, 1);
    let [left, right, room_input] = direct_sound(&input);
    let mut expected = [left, right];
    add_room(&mut expected, &room_input);
    let expected = expected.map(|bands| reference::synthesize(&bands));
    for simd_level in simd_levels() {
        let mut renderer = JocRenderer { simd_level, ..renderer(RATE_HZ, 1, JocMode::Room { t60_s: T60_S }) };
        renderer.start_object(0, position_m(0), Profile::Mid);
        let ears =
            play(&mut renderer, &input, |renderer, frame| renderer.set_object(0, position_m(frame), Profile::Mid));
        for (ear, expected) in ears.iter().zip(&expected) {
            let residual_db = residual_db(&ear[63..], &expected[..input.len() - 63]);
            println!("{residual_db:.1} dB");
            assert!(residual_db < -100.0, "{simd_level:?}");
        }
    }
}
