//! Rates, blocks, tails, and objects that come and go.

use super::*;
use crate::dsp::SILENT_TICK;
use crate::testing::{energy, noise, residual_db, tone, without_allocating};

const RATES_HZ: [u32; 9] = [8_000, 22_050, 44_100, 47_999, 48_000, 48_001, 88_200, 96_000, 384_000];

#[test]
fn the_latency_is_true_to_the_sample_at_any_rate() {
    assert_eq!(renderer(RATE_HZ, 1, JocMode::Dry).latency_frames(), 1024);
    for rate_hz in RATES_HZ {
        let mut renderer = renderer(rate_hz, 1, JocMode::Dry);
        let (latency, frames) = (renderer.latency_frames(), rate_hz as usize / 4);
        // Up to 20 kHz, or to as large a fraction of a lower rate as that is of 44.1 kHz.
        let top_hz = 20_000.0 * f64::from(RATE_HZ) / f64::from(rate_hz.max(44_100));
        let tones = [0.01, 0.37, 1.0].map(|fraction| tone(fraction * top_hz, frames));
        let input: Vec<f32> = (0..frames).map(|frame| tones.iter().map(|tone| tone[frame]).sum()).collect();
        renderer.start_object(0, LEFT, Profile::Off);
        let [left, _] = play(&mut renderer, &input, |_, _| ());
        // The filterbank's own ripple is at -61 dB at worst. A hundredth of a sample at 48 kHz would give -37.
        let residual_db = residual_db(&left[2 * latency..], &input[latency..frames - latency]);
        assert!(residual_db < -58.0, "{rate_hz} Hz: {residual_db} dB");
    }
}

#[test]
fn what_the_core_cannot_hold_does_not_fold_back() {
    let mut renderer = renderer(96_000, 1, JocMode::Dry);
    renderer.start_object(0, LEFT, Profile::Off);
    let input = tone(28_000.0 / 2.0, 12_000);
    let [left, _] = play(&mut renderer, &input, |_, _| ());
    assert!(energy(&left[6_000..]) < 1e-8 * energy(&input[6_000..]));
}

#[test]
fn a_click_sounds_the_same_in_the_first_frame_and_after_a_sleep() {
    let mut renderer = renderer(32_000, 1, JocMode::default());
    renderer.start_object(0, FRONT, Profile::Mid);
    // A whole number of ticks, of slots and of control blocks.
    let input = click(0, renderer.tail_frames().next_multiple_of(1024));
    let first = play(&mut renderer, &input, |_, _| ());
    assert!(!renderer.is_ringing());
    assert_eq!(play(&mut renderer, &input, |_, _| ()), first);
}

/// Two objects and the LFE, which start, move, fall silent and stop at odd frames, in blocks of `block_frames()`.
fn busy_scene(renderer: &mut JocRenderer, mut block_frames: impl FnMut() -> usize) -> [Vec<f32>; 2] {
    const STEP: usize = 333;
    const FRAMES: usize = 40 * STEP;
    let mut inputs = [1, 2, 3].map(|seed| noise(FRAMES, seed));
    inputs[1][2_000..8_000].fill(0.0);
    let [mut left, mut right] = [vec![0.0; FRAMES], vec![0.0; FRAMES]];
    without_allocating(|| {
        renderer.reset();
        for step in 0..FRAMES / STEP {
            match step {
                1 | 12 | 30 => {
                    for index in [1, 0] {
                        renderer.start_object(index, LEFT, Profile::Far);
                    }
                }
                10 | 15 => renderer.stop_object(0),
                _ => {
                    for index in 0..2 {
                        renderer.set_object(index, circling(step * STEP, 9_000), Profile::Mid);
                    }
                }
            }
            let mut start = step * STEP;
            let end = (step + 1) * STEP;
            while start < end {
                let span = start..end.min(start + block_frames());
                let [first, second, lfe] = inputs.each_ref().map(|input| &input[span.clone()]);
                start = span.end;
                renderer.process(&[first, second], lfe, [&mut left[span.clone()], &mut right[span]]);
            }
        }
    });
    [left, right]
}

#[test]
fn blocks_and_resets_change_nothing_and_nothing_allocates() {
    for rate_hz in [8_000, 44_100, 48_000, 192_000] {
        let mut renderer = renderer(rate_hz, 2, JocMode::default());
        let whole = busy_scene(&mut renderer, || 333);
        let mut random = fastrand::Rng::with_seed(1);
        assert!(energy(&whole[0]) > 1.0);
        assert!(busy_scene(&mut renderer, || 1) == whole);
        assert!(busy_scene(&mut renderer, || random.usize(..150)) == whole);
    }
}

#[test]
fn pieces_of_ticks_add_what_blocks_give() {
    let input = noise(64 * 50, 1);
    let mut renderer = renderer(RATE_HZ, 1, JocMode::default());
    let [expected, _] = play_at(FRONT, Profile::Mid, JocMode::default(), &input);
    renderer.start_object(0, FRONT, Profile::Mid);
    for (tick, expected) in input.as_chunks().0.iter().zip(expected.as_chunks::<TICK_FRAMES>().0) {
        let mut ears = [[1.0; TICK_FRAMES]; 2];
        for frames in [0..0, 0..17, 17..64, 64..64] {
            without_allocating(|| renderer.process_tick(frames, &[*tick], &SILENT_TICK, &mut ears));
        }
        assert_eq!(ears[0], expected.map(|sample| sample + 1.0));
    }
}

#[test]
fn a_stopped_object_rings_out_and_then_is_left_alone() {
    for rate_hz in RATES_HZ {
        let mut renderer = renderer(rate_hz, 300, JocMode::Dry);
        let mut input = noise(640 + renderer.tail_frames(), 1);
        let mut awake = self::renderer(rate_hz, 1, JocMode::Dry);
        renderer.start_object(0, LEFT, Profile::Mid);
        let stopped = play(&mut renderer, &input, |renderer, frame| {
            if frame == 640 {
                renderer.stop_object(0);
            }
        });
        assert_eq!(renderer.active, [300]);

        input[640..].fill(0.0);
        awake.channel_ring_ticks = usize::MAX;
        awake.tail_ticks = usize::MAX;
        awake.start_object(0, LEFT, Profile::Mid);
        assert!(play(&mut awake, &input, |_, _| ()) == stopped, "{rate_hz} Hz");
    }
}

#[test]
fn the_room_has_died_away_when_the_tail_ends() {
    for t60_s in [0.1, 1.0] {
        let mut renderer = renderer(RATE_HZ, 1, JocMode::Room { t60_s });
        renderer.set_room_db(*JocMode::ROOM_RANGE_DB.end());
        renderer.start_object(0, Vec3::splat(10.0), Profile::Far);
        let mut input: Vec<f32> = noise(20_000, 1).iter().map(|sample| 15.0 * sample).collect();
        input.resize(20_000 + renderer.tail_frames() + 100, 0.0);
        let [left, _] = play(&mut renderer, &input, |_, _| ());
        let (before, after) = left[left.len() - 1_000..].split_at(900);
        assert!(energy(before) > 0.0 && before.iter().all(|sample| sample.abs() < 1e-8));
        assert_eq!(energy(after), 0.0);
    }
}

#[test]
fn settings_past_a_limit_are_refused_with_its_number() {
    let message = |rate_hz, count, mode| JocRenderer::new(model(), rate_hz, count, mode).unwrap_err().to_string();
    assert!(message(4_000, 1, JocMode::Dry).contains("8000"));
    assert!(message(RATE_HZ, usize::MAX, JocMode::Dry).contains("4096"));
    assert!(message(RATE_HZ, 1, JocMode::Room { t60_s: f32::NAN }).contains("0.1 to 10 s"));
}
