//! The convolver against convolution by its definition.
//!
//! Single-precision transforms leave an error near -130 dB. The promise, and so the tolerance, is -100 dB.

use std::ops::Range;

use fastrand::Rng;

use super::*;
use crate::testing::{convolve_directly, energy, noise, residual_db, simd_levels, without_allocating};

const TOLERANCE_DB: f64 = -100.0;

/// The first tap and the block length of each part of a response, as `docs/convolver.md` gives them.
const PARTS: [(usize, usize); 6] =
    [(0, 64), (512, 256), (2_048, 1_024), (8_192, 4_096), (32_768, 16_384), (196_608, 65_536)];

type Response = Vec<Vec<f32>>;

/// A few taps in every part and at its edges, so that even a long response is quick to convolve directly.
fn sparse_response(channel_count: usize, frames: usize, random: &mut Rng) -> Response {
    let mut response = vec![vec![0.0; frames]; channel_count];
    for taps in &mut response {
        for part in (0..PARTS.len()).map(|part| part_taps(part, frames)).filter(|part| !part.is_empty()) {
            for tap in [part.start, part.end - 1, random.usize(part.clone()), random.usize(part)] {
                taps[tap] = random.f32() + 0.5;
            }
        }
    }
    response
}

fn part_taps(part: usize, frames: usize) -> Range<usize> {
    PARTS[part].0.min(frames)..PARTS.get(part + 1).map_or(frames, |next| next.0.min(frames))
}

/// The input convolved with some of a response's taps, truncated to the input's length.
fn convolve_taps(input: &[f32], response: &[f32], taps: Range<usize>) -> Vec<f32> {
    let mut output = vec![0.0; input.len()];
    for tap in taps.filter(|&tap| response[tap] != 0.0) {
        for (output, sample) in output.iter_mut().skip(tap).zip(input) {
            *output += sample * response[tap];
        }
    }
    output
}

fn convolve_sparse(input: &[f32], response: &[f32]) -> Vec<f32> {
    convolve_taps(input, response, 0..response.len())
}

/// A convolver that is fed in blocks of random length under the allocation trap, with all that it has put out.
struct Rig {
    convolver: Convolver,
    sender: ResponseSender,
    outputs: Vec<Vec<f32>>,
    random: Rng,
}

impl Rig {
    fn new(output_count: usize, reserved_frames: usize) -> Self {
        Self::build(Level::new(), RETIRE_QUEUE_LEN, output_count, reserved_frames, 0)
    }

    fn build(simd_level: Level, queue_len: usize, output_count: usize, reserved_frames: usize, seed: u64) -> Self {
        let (convolver, sender) =
            Convolver::build(simd_level, queue_len, Purpose::General, output_count, reserved_frames).unwrap();
        Self { convolver, sender, outputs: vec![Vec::new(); output_count], random: Rng::with_seed(seed) }
    }

    /// Goes on with `input` from where it stopped, up to `end`.
    fn play(&mut self, input: &[f32], end: usize) {
        let mut start = self.outputs[0].len();
        for output in &mut self.outputs {
            output.resize(end, f32::NAN);
        }
        while start < end {
            let lengths = [0, 1, 63, 64, 128, 735, self.random.usize(..3_000)];
            let block = start..end.min(start + self.random.choice(lengths).unwrap());
            let mut outputs: Vec<_> = self.outputs.iter_mut().map(|output| &mut output[block.clone()]).collect();
            without_allocating(|| self.convolver.process(&input[block.clone()], &mut outputs));
            start = block.end;
        }
    }

    /// The error of the first output from `start` on.
    fn residual_db(&self, expected: &[f32], start: usize) -> f64 {
        residual_db(&self.outputs[0][start..], &expected[start..])
    }
}

#[test]
fn dense_responses_equal_direct_convolution() {
    for (seed, frames) in (0..).zip([1, 2, 63, 64, 65, 511, 512, 513, 2_049, 8_192, 8_193, 50_000]) {
        let mut input = noise(1_000, seed);
        let response = [noise(frames, seed + 100), noise(frames, seed + 200)];
        let expected = response.each_ref().map(|taps| convolve_directly(&input, taps));
        input.resize(expected[0].len(), 0.0);
        for simd_level in simd_levels() {
            let mut rig = Rig::build(simd_level, RETIRE_QUEUE_LEN, 2, 0, seed);
            rig.sender.send(&response).unwrap();
            rig.play(&input, input.len());
            for (output, expected) in rig.outputs.iter().zip(&expected) {
                assert!(residual_db(output, expected) < TOLERANCE_DB, "{frames} taps, {simd_level:?}");
            }
        }
    }
}

/// The timetable of `docs/convolver.md` for one part: the frame at which each response that is heard begins its fade.
fn fade_starts(part: usize, sends: &[(usize, Fade, Response)], end: usize) -> Vec<(usize, usize)> {
    let block_frames = PARTS[part].1;
    let lead_frames = if part == 0 { 0 } else { block_frames };
    let mut fade_starts = vec![(0, 0)];
    let mut free_from = 0;
    for boundary in (0..end).step_by(block_frames) {
        let newest = sends.iter().rposition(|send| send.0 <= boundary).unwrap();
        if boundary >= free_from && newest != fade_starts.last().unwrap().0 {
            fade_starts.push((newest, boundary + lead_frames));
            free_from = boundary + sends[newest].1.frames;
        }
    }
    fade_starts
}

fn fade_gain(curve: FadeCurve, t: f64) -> f32 {
    let smooth = 3.0 * t * t - 2.0 * t * t * t;
    (match curve {
        FadeCurve::Linear => t,
        FadeCurve::Smooth => smooth,
        FadeCurve::EqualPower => smooth.sqrt(),
    }) as f32
}

/// Each part of each response convolved with all the input, and crossfaded by the timetable.
fn expected_with_swaps(input: &[f32], sends: &[(usize, Fade, Response)], channel: usize) -> Vec<f32> {
    let mut sum = vec![0.0; input.len()];
    for part in 0..PARTS.len() {
        let mut faded = vec![0.0; input.len()];
        for (send, start) in fade_starts(part, sends, input.len()) {
            let (_, fade, response) = &sends[send];
            let new = convolve_taps(input, &response[channel], part_taps(part, response[channel].len()));
            for (position, (faded, new)) in faded.iter_mut().zip(new).skip(start).enumerate() {
                let t = position as f64 / fade.frames as f64;
                let is_fading = send > 0 && position < fade.frames;
                *faded = if is_fading {
                    *faded * fade_gain(fade.curve, 1.0 - t) + new * fade_gain(fade.curve, t)
                } else {
                    new
                };
            }
        }
        for (sum, faded) in sum.iter_mut().zip(faded) {
            *sum += faded;
        }
    }
    sum
}

#[test]
fn swaps_at_random_times_follow_the_documented_timetable() {
    for (seed, longest) in (0..).zip([[300, 1_500, 7_000, 30_000].repeat(3), vec![100_000, 350_000]].concat()) {
        let mut random = Rng::with_seed(seed);
        let channel_count = random.usize(1..=if longest > 50_000 { 2 } else { 9 });
        let mut input = noise(2 * longest + 3_000, seed);
        let gap_start = random.usize(1..input.len() / 2);
        input[gap_start..][..random.usize(..longest)].fill(0.0);

        let mut times: Vec<usize> = (0..5).map(|_| random.usize(1..input.len() - 100)).collect();
        times.extend([0, times[0], times[0] + 70]);
        times.sort_unstable();
        let sends: Vec<_> = (times.into_iter())
            .map(|time| {
                let frames = [0, 1, 100, 1_024, random.usize(..longest)][random.usize(..5)];
                let curve = random.choice([FadeCurve::Linear, FadeCurve::Smooth, FadeCurve::EqualPower]).unwrap();
                let length = if random.bool() { longest } else { random.usize(1..longest) };
                (time, Fade { frames, curve }, sparse_response(channel_count, length, &mut random))
            })
            .collect();
        let expected: Vec<_> = (0..channel_count).map(|channel| expected_with_swaps(&input, &sends, channel)).collect();

        for simd_level in simd_levels() {
            let mut rig = Rig::build(simd_level, RETIRE_QUEUE_LEN, channel_count, longest, seed);
            for (time, fade, response) in &sends {
                rig.play(&input, *time);
                rig.sender.set_fade(*fade);
                rig.sender.send(response).unwrap();
            }
            rig.play(&input, input.len());
            for (output, expected) in rig.outputs.iter().zip(&expected) {
                assert!(residual_db(output, expected) < TOLERANCE_DB, "seed {seed}, {simd_level:?}");
            }
        }
    }
}

#[test]
fn a_response_longer_than_the_reserve_rings_with_what_was_remembered() {
    let mut random = Rng::with_seed(1);
    let (short, long) = (sparse_response(1, 20_000, &mut random), sparse_response(1, 300_000, &mut random));
    let mut input = vec![0.0; 400_000];
    input[67_000..107_000].copy_from_slice(&noise(40_000, 2));
    let mut rig = Rig::new(1, 0);
    rig.sender.send(&short).unwrap();
    rig.play(&input, 70_000);
    // The first update is never picked up, so the second has to bring the memory of both.
    rig.sender.send(&[vec![1.0; 100_000]]).unwrap();
    rig.sender.send(&long).unwrap();
    rig.play(&input, input.len());
    assert!(rig.residual_db(&convolve_sparse(&input, &long[0]), 80_000) < TOLERANCE_DB);
}

#[test]
fn the_first_response_fades_in_on_input_that_came_before_it() {
    let (input, response) = (noise(60_000, 1), sparse_response(1, 30_000, &mut Rng::with_seed(2)));
    let mut rig = Rig::new(1, 30_000);
    rig.play(&input, 40_000);
    rig.sender.send(&response).unwrap();
    rig.play(&input, input.len());
    assert_eq!(energy(&rig.outputs[0][..=40_000]), 0.0);
    assert!(rig.residual_db(&convolve_sparse(&input, &response[0]), 40_000 + 8_192 + 1_024) < TOLERANCE_DB);
}

#[test]
fn a_full_retire_queue_delays_a_swap() {
    let input = noise(20_000, 1);
    let mut rig = Rig::build(Level::new(), 1, 1, 0, 0);
    rig.sender.send(&[[1.0]]).unwrap();
    rig.play(&input, 1_000);
    // The update fills the queue, so the stage cannot part with the segment before last.
    rig.sender.send(&[[2.0]]).unwrap();
    rig.play(&input, 10_000);
    assert!(rig.residual_db(&input[..10_000], 0) < TOLERANCE_DB);
    rig.sender.collect();
    rig.play(&input, 20_000);
    assert!(rig.residual_db(&convolve_sparse(&input, &[2.0]), 12_000) < TOLERANCE_DB);
}

#[test]
fn the_newest_response_wins_a_race_between_threads() {
    let Rig { mut convolver, mut sender, .. } = Rig::new(1, 0);
    let mut random = Rng::with_seed(1);
    let responses: Vec<_> =
        (1..=200).map(|count| sparse_response(1, random.usize(1..count * 300), &mut random)).collect();
    let block = noise(100, 2);
    std::thread::scope(|scope| {
        let worker = scope.spawn(|| {
            for response in &responses {
                sender.send(response).unwrap();
            }
        });
        while !worker.is_finished() {
            without_allocating(|| convolver.process(&block, &mut [[0.0; 100]]));
        }
    });
    let mut rig = Rig { convolver, sender, ..Rig::new(1, 0) };
    let input = noise(120_000, 3);
    rig.play(&input, input.len());
    assert!(rig.residual_db(&convolve_sparse(&input, &responses[199][0]), 100_000) < TOLERANCE_DB);
}

#[test]
fn a_bad_response_is_refused_by_name_and_the_old_one_plays_on() {
    let input = noise(3_000, 1);
    let mut rig = Rig::new(1, 0);
    rig.sender.send(&[[0.5, 1.0]]).unwrap();
    for (response, fault) in [
        (vec![], "is empty"),
        (vec![vec![]], "is empty"),
        (vec![vec![1.0]; 2], "has 2 channels"),
        (vec![vec![1.0, f32::NAN]], "channel 1 has NaN at frame 1"),
        (vec![vec![f32::NEG_INFINITY]], "not finite"),
        (vec![vec![0.0; Convolver::MAX_RESPONSE_FRAMES + 1]], "the limit is 23040000"),
    ] {
        let message = rig.sender.send(&response).unwrap_err().to_string();
        assert!(message.contains(fault), "{message}");
        rig.play(&input, rig.outputs[0].len() + 500);
    }
    assert!(rig.residual_db(&convolve_sparse(&input, &[0.5, 1.0]), 0) < TOLERANCE_DB);
    assert!(Convolver::new(0, 0).is_err() && Convolver::new(1, usize::MAX).is_err());
}

#[test]
fn input_that_is_not_finite_or_is_denormal_counts_as_silence() {
    let mut input = noise(20_000, 1);
    let response = sparse_response(1, 10_000, &mut Rng::with_seed(2));
    input[100..104].fill(0.0);
    let expected = convolve_sparse(&input, &response[0]);
    input[100..104].copy_from_slice(&[f32::NAN, f32::INFINITY, f32::NEG_INFINITY, 1e-40]);
    let mut rig = Rig::new(1, 0);
    rig.sender.send(&response).unwrap();
    rig.play(&input, input.len());
    assert!(rig.residual_db(&expected, 0) < TOLERANCE_DB);
}

#[test]
fn an_overflow_passes_with_the_tail() {
    let mut input = noise(30_000, 1);
    let response = sparse_response(1, 10_000, &mut Rng::with_seed(2));
    let expected = convolve_sparse(&input, &response[0]);
    input[..100].fill(f32::MAX);
    let mut rig = Rig::new(1, 0);
    rig.sender.send(&response).unwrap();
    rig.play(&input, input.len());
    assert!(rig.residual_db(&expected, 20_000) < TOLERANCE_DB);
}

#[test]
fn it_falls_silent_after_the_tail_and_wakes_again() {
    let response = sparse_response(1, 10_000, &mut Rng::with_seed(1));
    let input = [noise(1_000, 2), vec![0.0; 59_000], noise(15_000, 3)].concat();
    let mut rig = Rig::new(1, 0);
    rig.sender.send(&response).unwrap();
    rig.play(&input, 10_998);
    assert_eq!((rig.convolver.tail_frames(), rig.convolver.is_ringing()), (9_999, true));
    rig.play(&input, 10_999);
    assert!(!rig.convolver.is_ringing());
    rig.play(&input, input.len());
    assert_eq!(energy(&rig.outputs[0][11_000 + 2 * 4_096..59_968]), 0.0);
    assert!(rig.residual_db(&convolve_sparse(&input, &response[0]), 0) < TOLERANCE_DB);
}

#[test]
fn a_reset_in_a_fade_leaves_only_the_newest_response() {
    let mut random = Rng::with_seed(1);
    let responses = [60_000, 3_000, 70_000].map(|frames| sparse_response(1, frames, &mut random));
    let input = noise(90_000, 2);
    let mut rig = Rig::new(1, 0);
    for (response, end) in responses.iter().zip([80_000, 80_100, 80_333]) {
        rig.sender.send(response).unwrap();
        rig.play(&input, end);
    }
    without_allocating(|| rig.convolver.reset());
    rig.outputs[0].clear();
    rig.play(&input, input.len());
    assert!(rig.residual_db(&convolve_sparse(&input, &responses[2][0]), 0) < TOLERANCE_DB);
}

#[test]
fn after_a_reset_the_same_calls_give_the_same_samples_as_when_new() {
    let mut random = Rng::with_seed(1);
    let [short, long] = [10_000, 100_000].map(|frames| sparse_response(1, frames, &mut random));
    let input = noise(150_000, 2);
    let mut rig = Rig::new(1, 0);
    let [first, second] = [(); 2].map(|_| {
        rig.random.seed(3);
        for (response, end) in [(&short, 80_000), (&long, input.len())] {
            rig.sender.send(response).unwrap();
            rig.play(&input, end);
        }
        rig.convolver.reset();
        std::mem::take(&mut rig.outputs[0])
    });
    assert!(energy(&first) > 0.0 && first == second);
}

#[test]
fn pieces_of_ticks_are_added_to_the_outputs() {
    let (input, response) = (noise(100 * TICK_FRAMES, 1), noise(3_000, 2));
    let mut convolver = Convolver::with_response(&[&response]).unwrap();
    let mut output = Vec::new();
    for (index, tick) in input.as_chunks().0.iter().enumerate() {
        let mut bus = TickBus::default();
        bus.channels_mut(1).fill([1.0; TICK_FRAMES]);
        let split = index % TICK_FRAMES;
        for frames in [0..split, split..TICK_FRAMES] {
            convolver.process_piece(&Piece { frames, tick_offset: 0 }, tick, Muting::NONE, &mut bus);
        }
        output.extend(bus.used()[0].map(|sample| sample - 1.0));
    }
    assert!(residual_db(&output, &convolve_directly(&input, &response)[..input.len()]) < TOLERANCE_DB);
}

#[test]
fn channels_and_outputs_may_differ_in_length() {
    let mut convolver = Convolver::with_response(&[vec![0.0, 2.0], vec![3.0], vec![]]).unwrap();
    let mut outputs = [vec![9.0; 3], vec![9.0], vec![9.0; 2], vec![9.0; 2]];
    convolver.process(&[1.0, 1.0], &mut outputs);
    assert!(residual_db(&outputs.concat(), &[0.0, 2.0, 9.0, 3.0, 0.0, 0.0, 0.0, 0.0]) < TOLERANCE_DB);
}

/// The first output for `input`, with the muting that `muting_at` gives for each tick.
fn play_ticks(convolver: &mut Convolver, input: &[f32], muting_at: impl Fn(usize) -> Muting<'static>) -> Vec<f32> {
    let play_tick = |(index, tick)| {
        let mut bus = TickBus::default();
        without_allocating(|| convolver.process_piece(&Piece::whole(index), tick, muting_at(index), &mut bus));
        bus.channels_mut(1)[0]
    };
    input.as_chunks().0.iter().enumerate().flat_map(play_tick).collect()
}

#[test]
fn paused_stages_resume_in_time_with_all_the_input_that_they_missed() {
    let stages = QuickStages::at(48_000);
    let (input, response) = (noise(320 * TICK_FRAMES, 1), noise(10_000, 2));
    let mut late_part = response.clone();
    late_part[..stages.tap_count()].fill(0.0);
    let [whole, late] = [&response, &late_part].map(|taps| convolve_directly(&input, taps));
    for resume_tick in 240..256 {
        let muting_at = |tick| Muting { stages, gains: None, is_paused: (50..resume_tick).contains(&tick) };
        let output = play_ticks(&mut Convolver::with_response(&[&response]).unwrap(), &input, muting_at);
        let paused = 200 * TICK_FRAMES..resume_tick * TICK_FRAMES;
        // The last stage to resume then fades in for a step.
        let resumed = paused.end + stages.resume_frames() + 256..input.len();
        assert!(residual_db(&output[paused.clone()], &late[paused]) < TOLERANCE_DB);
        assert!(residual_db(&output[resumed.clone()], &whole[resumed]) < TOLERANCE_DB, "tick {resume_tick}");
    }
}

#[test]
fn a_long_tail_rings_to_its_end_from_a_short_history_and_at_half_precision() {
    let response = noise(600_000, 2);
    let mut input = vec![0.0; 640_000];
    let clicks = [(100, 1.0), (30_000, -0.5)];
    let mut expected = input.clone();
    for (frame, gain) in clicks {
        input[frame] = gain;
        for (sum, tap) in expected[frame..].iter_mut().zip(&response) {
            *sum += gain * tap;
        }
    }
    let (mut convolver, mut sender) = Convolver::for_tail(1, 0).unwrap();
    sender.send(&[&response]).unwrap();
    let output = play_ticks(&mut convolver, &input, |_| Muting::NONE);
    assert!(residual_db(&output[..4_096], &expected[..4_096]) < TOLERANCE_DB);
    // Sixteen bits, with room for peaks of four times the mean.
    assert!(residual_db(&output, &expected) < -85.0);
}
