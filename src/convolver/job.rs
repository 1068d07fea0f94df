//! The work behind one block of a stage's output, cut into steps so that it can be spread over many ticks.
//!
//! A job transforms the input windows that are stale (usually just the newest). Then, for each segment that is heard,
//! it multiplies, transforms back and stores the half of the result that did not wrap round: overlap-save.

use std::ops::Range;

use fearless_simd::{Level, dispatch};

use super::fade::Side;
use super::history::History;
use super::layout::Span;
use super::segment::Window;
use super::succession::Succession;
use crate::dsp::fft::{Fft, LANES, Points};
use crate::dsp::{SILENT_TICK, TICK_FRAMES, Tick};

/// Rough times for the steps, in which a pass over one tile is 1. They only pace the work.
const PASS_COST: usize = 1;
const TILE_COST: usize = 4;
const PARTITION_COST: usize = 2;

#[derive(Clone, Copy)]
enum InputStep {
    Load { tile: usize },
    Pass { pass: usize, part: usize },
    Tile { tile: usize },
}

#[derive(Clone, Copy)]
enum OutputStep {
    /// Multiplies, and transforms the tile back while it is in the cache.
    Tile {
        channel: usize,
        tile: usize,
    },
    Pass {
        channel: usize,
        pass: usize,
        part: usize,
    },
    Store {
        channel: usize,
        tile: usize,
    },
}

/// A stage's buffers and its lists of steps.
pub struct Workspace {
    fft: &'static Fft,
    channel_count: usize,
    input_steps: Vec<InputStep>,
    output_steps: Vec<OutputStep>,
    /// Indexed by channel, then by point.
    sums: Vec<Points>,
    /// The block being computed. Indexed by tick, then by channel.
    pub computed: Vec<Tick>,
    /// The block before it.
    pub playing: Vec<Tick>,
}

impl Workspace {
    pub fn new(span: Span, channel_count: usize) -> Self {
        let fft = span.fft();
        let (tiles, passes) = (0..fft.tile_count(), 0..fft.outer_pass_count());

        let mut input_steps: Vec<_> = tiles.clone().map(|tile| InputStep::Load { tile }).collect();
        for pass in passes.clone() {
            input_steps.extend(tiles.clone().map(|part| InputStep::Pass { pass, part }));
        }
        input_steps.extend(tiles.clone().map(|tile| InputStep::Tile { tile }));

        // All channels take their turn at a tile of the input before the next one is fetched from memory.
        let mut output_steps = Vec::new();
        for tile in tiles.clone() {
            output_steps.extend((0..channel_count).map(|channel| OutputStep::Tile { channel, tile }));
        }
        for channel in 0..channel_count {
            for pass in passes.clone().rev() {
                output_steps.extend(tiles.clone().map(|part| OutputStep::Pass { channel, pass, part }));
            }
            output_steps.extend(tiles.clone().map(|tile| OutputStep::Store { channel, tile }));
        }

        let sums = vec![Points::default(); channel_count * span.block_frames() / LANES];
        let computed = vec![SILENT_TICK; channel_count * span.block_frames() / TICK_FRAMES];
        Self { fft, channel_count, input_steps, output_steps, sums, playing: computed.clone(), computed }
    }

    fn tile_frames(&self) -> usize {
        self.fft.tile_len() * LANES
    }

    fn block_frames(&self) -> usize {
        self.fft.tile_count() * self.tile_frames()
    }

    /// The cost of transforming a window, or a channel's sum, with the copy in or out.
    fn transform_cost(&self) -> usize {
        self.fft.tile_count() * (TILE_COST + (self.fft.outer_pass_count() + 1) * PASS_COST)
    }
}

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
    pub fn new(span: Span, block_start: i64, materials: &Materials) -> Self {
        let (block_frames, sound) = (span.block_frames(), materials.history.sound());
        let first_window_start = block_start - (span.first_tap() + block_frames) as i64;
        let blocks_in = |frames: i64| (frames.max(0) >> block_frames.ilog2()) as usize;
        let first = blocks_in(first_window_start + block_frames as i64 - sound.end);
        let end = if sound.is_empty() {
            0
        } else {
            blocks_in(first_window_start + 3 * block_frames as i64 - 1 - sound.start)
        };
        let [old_partitions, new_partitions] = [Side::Old, Side::New].map(|side| {
            first..materials.succession.heard(side).map_or(0, |segment| segment.partition_count).min(end).max(first)
        });
        let windows = first..old_partitions.end.max(new_partitions.end);

        let workspace = &materials.workspace;
        let stale_count = windows.clone().filter(|&window| materials.windows[window].is_stale).count();
        let output_cost = |partitions: &Range<usize>| {
            let multiply_cost = workspace.fft.tile_count() * partitions.len() * PARTITION_COST;
            if partitions.is_empty() {
                0
            } else {
                workspace.channel_count * (multiply_cost + workspace.transform_cost())
            }
        };
        let total_cost =
            stale_count * workspace.transform_cost() + output_cost(&old_partitions) + output_cost(&new_partitions);
        Self { first_window_start, windows, old_partitions, new_partitions, total_cost, ..Self::default() }
    }

    /// A silent job stores nothing.
    pub fn is_silent(&self) -> bool {
        self.total_cost == 0
    }

    /// Works until the job is as far as it should be after `ticks` of `tick_count`, a power of two.
    pub fn work(&mut self, ticks: usize, tick_count: usize, materials: &mut Materials) {
        let due_cost = ((self.total_cost as u64 * ticks as u64) >> tick_count.ilog2()) as usize;
        while self.spent_cost < due_cost {
            self.spent_cost += self.step(materials);
        }
    }

    /// Takes the next step and returns its cost.
    fn step(&mut self, materials: &mut Materials) -> usize {
        while !self.windows.is_empty() {
            if materials.windows[self.windows.start].is_stale {
                return self.input_step(materials);
            }
            self.windows.start += 1;
        }
        let steps = &materials.workspace.output_steps;
        let old_is_due = !self.old_partitions.is_empty() && self.old_step < steps.len();
        let (side, taken) = if old_is_due { (Side::Old, &mut self.old_step) } else { (Side::New, &mut self.new_step) };
        let step = steps[*taken];
        *taken += 1;
        self.output_step(step, side, materials)
    }

    fn input_step(&mut self, Materials { level, history, windows, workspace, .. }: &mut Materials) -> usize {
        let (fft, window) = (workspace.fft, &mut windows[self.windows.start]);
        let step = workspace.input_steps[self.input_step];
        self.input_step += 1;
        if self.input_step == workspace.input_steps.len() {
            (self.input_step, window.is_stale) = (0, false);
        }
        match step {
            InputStep::Load { tile } => {
                let (tile_frames, block_frames) = (workspace.tile_frames(), workspace.block_frames());
                let start =
                    self.first_window_start - (self.windows.start * block_frames) as i64 + (tile * tile_frames) as i64;
                let (earlier, later) =
                    (history.frames(start, tile_frames), history.frames(start + block_frames as i64, tile_frames));
                load(*level, earlier, later, &mut window.spectrum[tile * fft.tile_len()..]);
                PASS_COST
            }
            InputStep::Pass { pass, part } => {
                fft.outer_pass::<true>(*level, &mut window.spectrum, pass, part);
                PASS_COST
            }
            InputStep::Tile { tile } => {
                fft.tile::<true>(*level, &mut window.spectrum, tile);
                TILE_COST
            }
        }
    }

    fn output_step(&self, step: OutputStep, side: Side, materials: &mut Materials) -> usize {
        let Materials { level, succession, windows, workspace, .. } = materials;
        let (fft, tile_len, block_len) = (workspace.fft, workspace.fft.tile_len(), workspace.block_frames() / LANES);
        match step {
            OutputStep::Tile { channel, tile } => {
                let partitions = if side == Side::Old { &self.old_partitions } else { &self.new_partitions };
                let sum = &mut workspace.sums[channel * block_len..][..block_len];
                if let Some(segment) = succession.heard(side) {
                    segment.multiply(
                        *level,
                        (tile, channel),
                        partitions.clone(),
                        windows,
                        &mut sum[tile * tile_len..][..tile_len],
                    );
                }
                fft.tile::<false>(*level, sum, tile);
                TILE_COST + partitions.len() * PARTITION_COST
            }
            OutputStep::Pass { channel, pass, part } => {
                fft.outer_pass::<false>(*level, &mut workspace.sums[channel * block_len..][..block_len], pass, part);
                PASS_COST
            }
            OutputStep::Store { channel, tile } => {
                let adds = side == Side::New && !self.old_partitions.is_empty();
                let sum = &workspace.sums[channel * block_len + tile * tile_len..][..tile_len];
                let first_tick = tile * workspace.tile_frames() / TICK_FRAMES;
                dispatch!(*level, _ => {
                    for (tick, points) in (first_tick..).zip(sum.as_chunks().0) {
                        let output = &mut workspace.computed[tick * workspace.channel_count + channel];
                        match (succession.fade_at(tick * TICK_FRAMES), side) {
                            (Some((fade, position)), _) => store_faded(points, &fade.gains(side, position), adds, output),
                            (None, Side::Old) => *output = SILENT_TICK,
                            (None, Side::New) => store(points, output),
                        }
                    }
                });
                PASS_COST
            }
        }
    }
}

/// The transform takes a window's earlier block as the real parts and its later block as the imaginary parts.
fn load(level: Level, earlier: &[f32], later: &[f32], window: &mut [Points]) {
    dispatch!(level, _ => {
        for ((points, &re), &im) in window.iter_mut().zip(earlier.as_chunks().0).zip(later.as_chunks().0) {
            *points = Points { re, im };
        }
    });
}

#[inline(always)]
fn store(sum: &[Points; TICK_FRAMES / LANES], output: &mut Tick) {
    for (output, points) in output.as_chunks_mut().0.iter_mut().zip(sum) {
        *output = points.im;
    }
}

#[inline(always)]
fn store_faded(sum: &[Points; TICK_FRAMES / LANES], gains: &Tick, adds: bool, output: &mut Tick) {
    let mut samples = SILENT_TICK;
    store(sum, &mut samples);
    for ((output, sample), gain) in output.iter_mut().zip(samples).zip(gains) {
        *output = sample * gain + if adds { *output } else { 0.0 };
    }
}
