//! The work behind one block of a stage's output, divided into steps so that it can be spread over many ticks.
//!
//! A job transforms the input windows that are stale (usually just the newest). Then, for each segment that is heard,
//! it multiplies, transforms back and stores the half of the result that did not wrap round: overlap-save.

use std::ops::Range;

use fearless_simd::Simd;
use fearless_simd::{Level, dispatch};
use fearless_simd_macros::simd;

use super::crossfade::SegmentCrossfade;
use super::fade::FadeSide;
use super::history::InputHistory;
use super::layout::StageSpan;
use super::segment::InputWindow;
use super::workspace::{FftStep, MULTIPLY_COST, OutputStep, Workspace};
use crate::dsp::fft::{LANES, Points};
use crate::dsp::prefetch::prefetch_beyond;
use crate::dsp::{AlignedTick, SILENT_TICK, TICK_FRAMES, Tick};

const TICK_LEN: usize = TICK_FRAMES / LANES;

/// What a job works on.
pub struct JobContext<'a> {
    pub simd_level: Level,
    pub history: &'a InputHistory,
    pub crossfade: &'a SegmentCrossfade,
    /// Window p goes with partition p.
    pub windows: &'a mut [InputWindow],
    pub workspace: &'a mut Workspace,
}

#[derive(Default)]
pub struct BlockJob {
    /// The frame at which the first partition's window begins. Each further one begins a block earlier.
    first_window_start: i64,
    /// The windows still to be looked at.
    windows: Range<usize>,
    /// The partitions whose input window is not silent, of the old segment and of the new.
    old_partitions: Range<usize>,
    new_partitions: Range<usize>,
    /// The steps taken on the window at hand, and for each segment.
    input_step: usize,
    old_step: usize,
    new_step: usize,
    total_cost: usize,
    spent_cost: usize,
}

impl BlockJob {
    /// Plans the output block that begins at `block_start`.
    #[inline]
    pub fn new(span: StageSpan, block_start: i64, context: &JobContext) -> Self {
        let JobContext { history, crossfade, workspace, .. } = context;
        let first_window_start = block_start - (span.first_tap() + span.block_frames()) as i64;
        let Range { start, end } =
            nonsilent_windows(history.nonsilent_frames(), first_window_start, span.block_frames());
        let partitions = |side| {
            start..crossfade.audible_segment(side).map_or(0, |segment| segment.partition_count).min(end).max(start)
        };
        let (old_partitions, new_partitions) = (partitions(FadeSide::Old), partitions(FadeSide::New));
        let windows = start..old_partitions.end.max(new_partitions.end);

        let stale_count = windows.clone().filter(|&window| context.windows[window].is_stale).count();
        let total_cost = stale_count * workspace.transform_cost
            + workspace.output_cost(old_partitions.len())
            + workspace.output_cost(new_partitions.len());
        Self { first_window_start, windows, old_partitions, new_partitions, total_cost, ..Self::default() }
    }

    /// A silent job stores nothing.
    pub fn is_silent(&self) -> bool {
        self.total_cost == 0
    }

    /// Works until the job is as far as it should be after `ticks` of `tick_count`, a power of two.
    #[inline]
    pub fn work(&mut self, ticks: usize, tick_count: usize, context: &mut JobContext) {
        let due_cost = ((self.total_cost as u64 * ticks as u64) >> tick_count.ilog2()) as usize;
        if self.spent_cost < due_cost {
            self.transform_input(due_cost, context);
            self.compute_output(FadeSide::Old, due_cost, context);
            self.compute_output(FadeSide::New, due_cost, context);
        }
    }

    fn transform_input(&mut self, due_cost: usize, context: &mut JobContext) {
        let JobContext { simd_level, history, windows, workspace, .. } = context;
        while !self.windows.is_empty() {
            let window = &mut windows[self.windows.start];
            while window.is_stale {
                if self.spent_cost >= due_cost {
                    return;
                }
                let FftStep { pass, part, cost } = workspace.input_steps[self.input_step];
                if pass == 0 {
                    let start = self.first_window_start - (self.windows.start * window.spectrum.len() * LANES) as i64;
                    dispatch!(*simd_level, simd => load_window(simd, history, start, workspace.fft.ranges(part), &mut window.spectrum));
                }
                workspace.fft.step::<true>(*simd_level, &mut window.spectrum, pass, part);
                self.spent_cost += cost;
                self.input_step += 1;
                window.is_stale = self.input_step < workspace.input_steps.len();
            }
            self.windows.start += 1;
            self.input_step = 0;
        }
    }

    #[inline(always)]
    fn compute_output(&mut self, side: FadeSide, due_cost: usize, context: &mut JobContext) {
        let JobContext { simd_level, crossfade, windows, workspace, .. } = context;
        let (partitions, steps_taken) = match side {
            FadeSide::Old => (&self.old_partitions, &mut self.old_step),
            FadeSide::New => (&self.new_partitions, &mut self.new_step),
        };
        let Some(segment) = crossfade.audible_segment(side).filter(|_| !partitions.is_empty()) else { return };
        let writer =
            FadeWriter { crossfade, side, accumulates: side == FadeSide::New && !self.old_partitions.is_empty() };
        let Workspace { fft, output_steps, sums, computed, .. } = workspace;
        let channel_count = sums.len();
        while let Some(step) = output_steps.get(*steps_taken).filter(|_| self.spent_cost < due_cost) {
            *steps_taken += 1;
            match *step {
                OutputStep::Multiply { ref runs } => {
                    segment.multiply(*simd_level, runs.clone(), partitions.clone(), windows, sums);
                    self.spent_cost += MULTIPLY_COST * runs.len() * channel_count * partitions.len();
                }
                OutputStep::Inverse { channel, step: FftStep { pass, part, cost } } => {
                    let sum = &mut sums[channel];
                    fft.step::<false>(*simd_level, sum, pass, part);
                    if pass == 0 {
                        let output = &mut computed[channel..];
                        dispatch!(*simd_level, simd => writer.store(simd, sum, fft.ranges(part), output, channel_count));
                    }
                    self.spent_cost += cost;
                }
            }
        }
    }
}

/// The windows that overlap `nonsilent_frames`. Window p covers two blocks, and begins p blocks before the first.
fn nonsilent_windows(nonsilent_frames: Range<i64>, first_window_start: i64, block_frames: usize) -> Range<usize> {
    if nonsilent_frames.is_empty() {
        return 0..0;
    }
    let block = block_frames as i64;
    let blocks_in = |frames: i64| (frames.max(0) >> block_frames.ilog2()) as usize;
    let first_window_end = first_window_start + 2 * block;
    blocks_in(first_window_start - nonsilent_frames.end + block)
        ..blocks_in(first_window_end - nonsilent_frames.start + block - 1)
}

/// Fills `ranges` of the window that begins at frame `start`. The transform takes its earlier block as the real parts
/// and its later block as the imaginary parts.
#[simd]
fn load_window<S: Simd>(
    _: S,
    history: &InputHistory,
    start: i64,
    ranges: impl Iterator<Item = Range<usize>>,
    window: &mut [Points],
) {
    for range in ranges {
        let earlier = history.frames(start + (range.start * LANES) as i64, range.len() * LANES);
        let later = history.frames(start + ((window.len() + range.start) * LANES) as i64, range.len() * LANES);
        let range_len = range.len();
        for ((points, re), im) in window[range].iter_mut().zip(earlier.as_chunks().0).zip(later.as_chunks().0) {
            // The next step goes on from the end of each range.
            prefetch_beyond(re, range_len);
            prefetch_beyond(im, range_len);
            points.re = *re;
            points.im = *im;
        }
    }
}

/// Writes one segment's result into the output block, under its side of the fade.
struct FadeWriter<'a> {
    crossfade: &'a SegmentCrossfade,
    side: FadeSide,
    /// Whether the other side of the fade is in the block already, so that this side must be added.
    accumulates: bool,
}

impl FadeWriter<'_> {
    /// Stores `ranges` of a channel's result in every `stride`th tick of `output`.
    #[simd]
    fn store<S: Simd>(
        &self,
        _: S,
        sum: &[Points],
        ranges: impl Iterator<Item = Range<usize>>,
        output: &mut [AlignedTick],
        stride: usize,
    ) {
        for range in ranges {
            for (tick, points) in (range.start / TICK_LEN..).zip(sum[range].as_chunks().0) {
                let samples = later_block(points);
                let output = &mut output[tick * stride].0;
                match (self.crossfade.fade_at(tick * TICK_FRAMES), self.side) {
                    (None, FadeSide::New) => *output = samples,
                    (None, FadeSide::Old) => *output = SILENT_TICK,
                    (Some((fade, position)), side) => {
                        let ducking_gain = if side == FadeSide::Old { self.crossfade.old_gain() } else { 1.0 };
                        let gains = fade.gains(side, position).map(|gain| gain * ducking_gain);
                        for frame in 0..TICK_FRAMES {
                            output[frame] =
                                samples[frame] * gains[frame] + if self.accumulates { output[frame] } else { 0.0 };
                        }
                    }
                }
            }
        }
    }
}

#[inline(always)]
fn later_block(sum: &[Points; TICK_LEN]) -> Tick {
    let mut samples = SILENT_TICK;
    for (samples, points) in samples.as_chunks_mut().0.iter_mut().zip(sum) {
        *samples = points.im;
    }
    samples
}
