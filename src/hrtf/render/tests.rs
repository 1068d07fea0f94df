use std::ops::Range;

use glam::Vec3;

use super::{AmbisonicDecoder, VoiceRenderer};
use crate::dsp::{SILENT_TICK, TICK_FRAMES, Tick};
use crate::hrtf::testing::{default_hrtf, on_horizon};
use crate::testing::{
    RATE_HZ, band_power_db, convolve_directly, energy, noise, residual_db, simd_levels, tone, without_allocating,
};

/// Single precision through two transforms leaves about -135 dB.
const ROUNDING_DB: f64 = -120.0;

/// Feeds `inputs` tick by tick, in seeded pieces if there is a seed, with NaN wherever input is not yet valid.
fn run(
    inputs: &[Vec<f32>],
    seed: Option<u64>,
    mut process: impl FnMut(usize, Range<usize>, &[Tick], &mut [Tick; 2]),
) -> [Vec<f32>; 2] {
    let mut random = seed.map(fastrand::Rng::with_seed);
    let mut output = [Vec::new(), Vec::new()];
    for tick in 0..inputs[0].len() / TICK_FRAMES {
        let mut ticks = vec![[f32::NAN; TICK_FRAMES]; inputs.len()];
        let mut ears = [SILENT_TICK; 2];
        let mut start = 0;
        while start < TICK_FRAMES {
            let end = random.as_mut().map_or(TICK_FRAMES, |random| random.usize(start + 1..=TICK_FRAMES));
            for (valid, input) in ticks.iter_mut().zip(inputs) {
                valid[..end].copy_from_slice(&input[tick * TICK_FRAMES..][..end]);
            }
            without_allocating(|| process(tick, start..end, &ticks, &mut ears));
            start = end;
        }
        for (output, ear) in output.iter_mut().zip(ears) {
            output.extend(ear);
        }
    }
    output
}

/// Plays `inputs` as voices, calling `control` before each tick.
fn play(
    renderer: &mut VoiceRenderer,
    inputs: &[Vec<f32>],
    seed: Option<u64>,
    mut control: impl FnMut(&mut VoiceRenderer, usize),
) -> [Vec<f32>; 2] {
    run(inputs, seed, |tick, frames, ticks, ears| {
        if frames.start == 0 {
            control(renderer, tick);
        }
        renderer.process(frames, ticks, ears);
    })
}

/// `signal` with silence outside `ticks`.
fn only(signal: &[f32], ticks: Range<usize>) -> Vec<f32> {
    (0..signal.len()).map(|frame| if ticks.contains(&(frame / TICK_FRAMES)) { signal[frame] } else { 0.0 }).collect()
}

#[track_caller]
fn assert_is_sum_of(ears: &[Vec<f32>; 2], parts: &[(Vec<f32>, [Vec<f32>; 2])]) {
    for (ear, actual) in ears.iter().enumerate() {
        let mut expected = vec![0.0; actual.len()];
        for (signal, responses) in parts {
            for (sum, part) in expected.iter_mut().zip(convolve_directly(signal, &responses[ear])) {
                *sum += part;
            }
        }
        assert!(residual_db(actual, &expected) < ROUNDING_DB);
    }
}

#[test]
fn voices_at_rest_are_plain_convolutions_in_any_pieces() {
    let hrtf = default_hrtf();
    let places = [(Vec3::X, 2.0), (on_horizon(100.0), 0.3), (Vec3::new(-0.6, -0.64, 0.48), 5.0)];
    // The last falls silent for long enough to be skipped, and comes back.
    let mut inputs = [1, 2, 3].map(|seed| noise(30 * TICK_FRAMES, seed));
    inputs[2][300..1200].fill(0.0);
    let parts: Vec<_> =
        (inputs.iter().zip(places)).map(|(input, (to, m))| (input.clone(), hrtf.response(to, m))).collect();
    for (simd_level, seed) in
        simd_levels().into_iter().flat_map(|simd_level| [(simd_level, None), (simd_level, Some(1))])
    {
        let mut renderer = VoiceRenderer::new(hrtf.clone(), 3).with_simd_level(simd_level);
        for (voice, &(direction, distance_m)) in places.iter().enumerate() {
            renderer.start(voice, direction, distance_m);
        }
        assert_is_sum_of(&play(&mut renderer, &inputs, seed, |_, _| {}), &parts);
    }
}

#[test]
fn a_stopped_voice_rings_out_where_it_was_while_it_plays_elsewhere() {
    let (hrtf, input) = (default_hrtf(), noise(30 * TICK_FRAMES, 1));
    let mut renderer = VoiceRenderer::new(hrtf.clone(), 1);
    let ears = play(&mut renderer, std::slice::from_ref(&input), Some(1), |renderer, tick| match tick {
        2 => renderer.start(0, Vec3::Y, 2.0),
        10 => renderer.start(0, -Vec3::Y, 2.0),
        11 => renderer.start(0, Vec3::Z, 2.0),
        20 | 21 => renderer.stop(0),
        _ => {}
    });
    let part = |(ticks, direction)| (only(&input, ticks), hrtf.response(direction, 2.0));
    assert_is_sum_of(&ears, &[(2..10, Vec3::Y), (10..11, -Vec3::Y), (11..20, Vec3::Z)].map(part));
    assert_eq!(energy(&ears[0][20 * TICK_FRAMES + hrtf.tail_frames()..]), 0.0);
}

#[test]
fn a_glide_is_a_straight_crossfade_over_128_frames() {
    let (hrtf, input) = (default_hrtf(), noise(12 * TICK_FRAMES, 1));
    let mut renderer = VoiceRenderer::new(hrtf.clone(), 1);
    renderer.start(0, Vec3::X, 2.0);
    let [left, _] = play(&mut renderer, std::slice::from_ref(&input), Some(1), |renderer, tick| {
        renderer.aim(0, if tick < 5 { Vec3::X } else { Vec3::Y }, 2.0);
    });
    let [old, new] = [Vec3::X, Vec3::Y].map(|direction| convolve_directly(&input, &hrtf.response(direction, 2.0)[0]));
    let fade = |frame: usize| ((frame as f32 + 1.0 - 5.0 * TICK_FRAMES as f32) / 128.0).clamp(0.0, 1.0);
    let expected: Vec<f32> =
        (0..left.len()).map(|frame| old[frame] + fade(frame) * (new[frame] - old[frame])).collect();
    assert!(residual_db(&left, &expected) < ROUNDING_DB);
}

#[test]
fn a_turn_a_second_does_not_click() {
    let input = [tone(500.0, RATE_HZ as usize)];
    for (ticks_per_aim, elevation) in [(1, 0.0), (4, 0.0), (1, -1.5)] {
        let mut renderer = VoiceRenderer::new(default_hrtf(), 1);
        renderer.start(0, Vec3::X, 2.0);
        let ears = play(&mut renderer, &input, None, |renderer, tick| {
            if tick % ticks_per_aim == 0 {
                let seconds = (tick * TICK_FRAMES) as f32 / RATE_HZ as f32;
                renderer.aim(0, on_horizon(360.0 * seconds).with_z(elevation), 1.1 - seconds);
            }
        });
        // The product's limit is -70 dB for everything together.
        let splatter_db = ears.map(|ear| band_power_db(&ear, |frequency_hz| frequency_hz > 2e3));
        assert!(splatter_db.iter().all(|&band_power_db| band_power_db < -80.0), "{splatter_db:?}");
    }
}

#[test]
fn any_controls_give_the_same_finite_sound_in_any_pieces_and_after_a_reset() {
    let inputs: Vec<_> = (0..4).map(|seed| only(&noise(200 * TICK_FRAMES, seed), 20 * seed as usize..190)).collect();
    let mut renderer = VoiceRenderer::new(default_hrtf(), inputs.len());
    let [whole, in_pieces] = [None, Some(1)].map(|seed| {
        renderer.reset();
        let mut random = fastrand::Rng::with_seed(7);
        play(&mut renderer, &inputs, seed, |renderer, _| {
            let mut number =
                || [0.0, f32::NAN, f32::INFINITY].get(random.usize(..30)).copied().unwrap_or(random.f32() - 0.5);
            let (direction, distance_m) = (Vec3::new(number(), number(), number()), 3.0 * number());
            match (random.usize(..inputs.len()), random.usize(..8)) {
                (voice, 0) => renderer.stop(voice),
                (voice, 1 | 2) => renderer.start(voice, direction, distance_m),
                (voice, _) => renderer.aim(voice, direction, distance_m),
            }
        })
    });
    assert!(residual_db(&in_pieces.concat(), &whole.concat()) < ROUNDING_DB);
}

#[test]
fn the_decoder_is_a_plain_convolution_of_each_channel() {
    let hrtf = default_hrtf();
    let bus: Vec<_> = (0..16).map(|acn| only(&noise(30 * TICK_FRAMES, acn as u64), acn..acn + 8)).collect();
    for order in 1..=3 {
        let pair = |ticks: &Vec<[Tick; 2]>| [0, 1].map(|ear| ticks.iter().flat_map(|ears| ears[ear]).collect());
        let parts: Vec<_> = bus
            .iter()
            .cloned()
            .zip(crate::hrtf::decoder_design::design(&hrtf, (order + 1) * (order + 1)).iter().map(pair))
            .collect();
        let mut decoder = AmbisonicDecoder::new(&hrtf, order);
        decoder.process(0..TICK_FRAMES, &[[1.0; TICK_FRAMES]; 16], &mut [SILENT_TICK; 2]);
        decoder.reset();
        assert_is_sum_of(&run(&bus, Some(1), |_, frames, bus, ears| decoder.process(frames, bus, ears)), &parts);
    }
}
