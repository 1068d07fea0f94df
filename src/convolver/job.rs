//! The work behind one block of a stage's output, cut into steps so that it can be spread over many ticks.
//!
//! A job transforms the input windows that are stale (usually just the newest). Then, for each segment that is heard,
//! it multiplies, transforms back and stores the half of the result that did not wrap round: overlap-save.

use std::ops::Range;

use fearless_simd::{Level, dispatch};

use super::fade::Side;
use super::history::History;
use super::layout::Span;
use super::prefetch::prefetch_beyond;
use super::segment::Window;
use super::succession::Succession;
use super::workspace::{MULTIPLY_COST, OutputStep, Part, Workspace};
use crate::dsp::fft::{LANES, Points};
use crate::dsp::{AlignedTick, SILENT_TICK, TICK_FRAMES, Tick};

const TICK_LEN: usize = TICK_FRAMES / LANES;

/// What a job works on.
pub struct Materials<'a> {
    pub level: Level,
    pub history: &'a History,
    pub succession: &'a Succession,
    /// Window p goes with partition p.
    pub windows: &'a mut [Window],
    pub workspace: &'a mut Workspace,
}

#[derive(Default)]
pub struct Job {
    /// The frame at which the first partition's window begins. Each further one begins a block earlier.
    first_window_start: i64,
    /// The windows still to be looked at.
    windows: Range<usize>,
    /// The partitions that meet any sound, of the old segment and of the new.
    old_partitions: Range<usize>,
    new_partitions: Range<usize>,
    /// The steps taken on the window at hand, and for each segment.
    input_step: usize,
    old_step: usize,
    new_step: usize,
    total_cost: usize,
    spent_cost: usize,
}

impl Job {
    /// Plans the output block that begins at `block_start`.
    #[inline]
    pub fn new(span: Span, block_start: i64, materials: &Materials) -> Self {
        let Materials { history, succession, workspace, .. } = materials;
        let first_window_start = block_start - (span.first_tap() + span.block_frames()) as i64;
        let Range { start, end } = sounding_windows(history.sound(), first_window_start, span.block_frames());
        let partitions =
            |side| start..succession.heard(side).map_or(0, |segment| segment.partition_count).min(end).max(start);
        let (old_partitions, new_partitions) = (partitions(Side::Old), partitions(Side::New));
        let windows = start..old_partitions.end.max(new_partitions.end);

        let stale_count = windows.clone().filter(|&window| materials.windows[window].is_stale).count();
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
    pub fn work(&mut self, ticks: usize, tick_count: usize, materials: &mut Materials) {
        let due_cost = ((self.total_cost as u64 * ticks as u64) >> tick_count.ilog2()) as usize;
        if self.spent_cost < due_cost {
            self.transform_input(due_cost, materials);
            self.compute_output(Side::Old, due_cost, materials);
            self.compute_output(Side::New, due_cost, materials);
        }
    }

    fn transform_input(&mut self, due_cost: usize, materials: &mut Materials) {
        let Materials { level, history, windows, workspace, .. } = materials;
        while !self.windows.is_empty() {
            let window = &mut windows[self.windows.start];
            while window.is_stale {
                if self.spent_cost >= due_cost {
                    return;
                }
                let Part { pass, part, cost } = workspace.input_steps[self.input_step];
                if pass == 0 {
                    let start = self.first_window_start - (self.windows.start * window.spectrum.len() * LANES) as i64;
                    dispatch!(*level, _ => load(history, start, workspace.fft.stretches(part), &mut window.spectrum));
                }
                workspace.fft.step::<true>(*level, &mut window.spectrum, pass, part);
                self.spent_cost += cost;
                self.input_step += 1;
                window.is_stale = self.input_step < workspace.input_steps.len();
            }
            (self.windows.start, self.input_step) = (self.windows.start + 1, 0);
        }
    }

    #[inline(always)]
    fn compute_output(&mut self, side: Side, due_cost: usize, materials: &mut Materials) {
        let Materials { level, succession, windows, workspace, .. } = materials;
        let (partitions, steps_taken) = match side {
            Side::Old => (&self.old_partitions, &mut self.old_step),
            Side::New => (&self.new_partitions, &mut self.new_step),
        };
        let Some(segment) = succession.heard(side).filter(|_| !partitions.is_empty()) else { return };
        let blend = Blend { succession, side, adds: side == Side::New && !self.old_partitions.is_empty() };
        let Workspace { fft, output_steps, sums, computed, .. } = workspace;
        let channel_count = sums.len();
        while let Some(step) = output_steps.get(*steps_taken).filter(|_| self.spent_cost < due_cost) {
            *steps_taken += 1;
            match *step {
                OutputStep::Multiply { ref runs } => {
                    segment.multiply(*level, runs.clone(), partitions.clone(), windows, sums);
                    self.spent_cost += MULTIPLY_COST * runs.len() * channel_count * partitions.len();
                }
                OutputStep::Inverse { channel, part: Part { pass, part, cost } } => {
                    let sum = &mut sums[channel];
                    fft.step::<false>(*level, sum, pass, part);
                    if pass == 0 {
                        let output = &mut computed[channel..];
                        dispatch!(*level, _ => blend.store(sum, fft.stretches(part), output, channel_count));
                    }
                    self.spent_cost += cost;
                }
            }
        }
    }
}

/// The windows that overlap `sound`. Window p covers two blocks, and begins p blocks before the first.
fn sounding_windows(sound: Range<i64>, first_window_start: i64, block_frames: usize) -> Range<usize> {
    if sound.is_empty() {
        return 0..0;
    }
    let (block, blocks_in) = (block_frames as i64, |frames: i64| (frames.max(0) >> block_frames.ilog2()) as usize);
    let first_window_end = first_window_start + 2 * block;
    blocks_in(first_window_start - sound.end + block)..blocks_in(first_window_end - sound.start + block - 1)
}

/// Fills stretches of the window that begins at frame `start`. The transform takes its earlier block as the real parts
/// and its later block as the imaginary parts.
#[inline(always)]
fn load(history: &History, start: i64, stretches: impl Iterator<Item = Range<usize>>, window: &mut [Points]) {
    for stretch in stretches {
        let earlier = history.frames(start + (stretch.start * LANES) as i64, stretch.len() * LANES);
        let later = history.frames(start + ((window.len() + stretch.start) * LANES) as i64, stretch.len() * LANES);
        let stretch_len = stretch.len();
        for ((points, re), im) in window[stretch].iter_mut().zip(earlier.as_chunks().0).zip(later.as_chunks().0) {
            // The next step goes on from the end of each stretch.
            [re, im].into_iter().for_each(|samples| prefetch_beyond(samples, stretch_len));
            points.re = *re;
            points.im = *im;
        }
    }
}

/// How one segment's result goes into the block.
struct Blend<'a> {
    succession: &'a Succession,
    side: Side,
    /// Whether the other side of the fade is there already.
    adds: bool,
}

impl Blend<'_> {
    /// Stores stretches of a channel's result in every `stride`th tick of `output`.
    #[inline(always)]
    fn store(
        &self,
        sum: &[Points],
        stretches: impl Iterator<Item = Range<usize>>,
        output: &mut [AlignedTick],
        stride: usize,
    ) {
        for stretch in stretches {
            for (tick, points) in (stretch.start / TICK_LEN..).zip(sum[stretch].as_chunks().0) {
                let (samples, output) = (later_block(points), &mut output[tick * stride].0);
                match (self.succession.fade_at(tick * TICK_FRAMES), self.side) {
                    (None, Side::New) => *output = samples,
                    (None, Side::Old) => *output = SILENT_TICK,
                    (Some((fade, position)), side) => {
                        let level = if side == Side::Old { self.succession.old_gain() } else { 1.0 };
                        let gains = fade.gains(side, position).map(|gain| gain * level);
                        for frame in 0..TICK_FRAMES {
                            output[frame] = samples[frame] * gains[frame] + if self.adds { output[frame] } else { 0.0 };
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
