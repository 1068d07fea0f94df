//! A stage's buffers, and the lists of steps that its jobs go through.

use std::ops::Range;

use super::layout::StageSpan;
use super::segment::RUN_LEN;
use crate::dsp::fft::{Fft, Points};
use crate::dsp::{AlignedTick, TICK_FRAMES};

// Rough relative costs of one run of points. They only pace the work.
pub const MULTIPLY_COST: usize = 1;
const OUTER_PASS_COST: usize = 1;
const TILE_PASS_COST: usize = 3;
const COPY_COST: usize = 1;

/// Runs of all channels together: enough for memory to be read in long stretches, and few enough for a short step.
const RUNS_PER_STEP: usize = 16;

/// One step of a transform.
#[derive(Clone, Copy)]
pub struct FftStep {
    pub pass: usize,
    pub part: usize,
    pub cost: usize,
}

pub enum OutputStep {
    Multiply { runs: Range<usize> },
    Inverse { channel: usize, step: FftStep },
}

pub struct Workspace {
    pub fft: &'static Fft,
    /// The steps that transform one window.
    pub input_steps: Vec<FftStep>,
    /// The steps that compute all channels from one segment.
    pub output_steps: Vec<OutputStep>,
    /// The cost of one transform, in either direction.
    pub transform_cost: usize,
    /// Each channel's spectrum, which the inverse transform turns into samples.
    pub sums: Vec<Box<[Points]>>,
    /// The block being computed. Indexed by tick, then by channel.
    pub computed: Vec<AlignedTick>,
    /// The previous block, which plays meanwhile.
    pub playing: Vec<AlignedTick>,
}

impl Workspace {
    pub fn new(span: StageSpan, channel_count: usize) -> Self {
        let fft = span.fft();
        let input_steps: Vec<_> = (0..fft.pass_count()).flat_map(|pass| pass_steps(fft, pass)).collect();
        let computed = vec![AlignedTick::SILENT; channel_count * span.block_frames() / TICK_FRAMES];
        Self {
            fft,
            transform_cost: input_steps.iter().map(|step| step.cost).sum(),
            input_steps,
            output_steps: output_steps(fft, channel_count),
            sums: vec![span.zeroed_spectrum(); channel_count],
            playing: computed.clone(),
            computed,
        }
    }

    /// The cost of all output steps for `partition_count` partitions. With none, no step runs.
    pub fn output_cost(&self, partition_count: usize) -> usize {
        let multiply_cost = MULTIPLY_COST * self.sums[0].len() / RUN_LEN * partition_count;
        if partition_count == 0 { 0 } else { self.sums.len() * (multiply_cost + self.transform_cost) }
    }
}

fn pass_steps(fft: &Fft, pass: usize) -> impl Iterator<Item = FftStep> {
    let pass_cost = if pass + 1 == fft.pass_count() { TILE_PASS_COST } else { OUTER_PASS_COST };
    let cost = (pass_cost + if pass == 0 { COPY_COST } else { 0 }) * fft.tile_len() / RUN_LEN;
    (0..fft.tile_count()).map(move |part| FftStep { pass, part, cost })
}

/// Each tile is transformed back straight after its multiplication, while it is in the cache.
fn output_steps(fft: &Fft, channel_count: usize) -> Vec<OutputStep> {
    let tile_pass = fft.pass_count() - 1;
    let tile_runs = fft.tile_len() / RUN_LEN;
    let step_runs = RUNS_PER_STEP.div_ceil(channel_count);
    let mut steps = Vec::new();
    for tile in pass_steps(fft, tile_pass) {
        let (start, end) = (tile.part * tile_runs, (tile.part + 1) * tile_runs);
        let starts = (start..end).step_by(step_runs);
        steps.extend(starts.map(|start| OutputStep::Multiply { runs: start..end.min(start + step_runs) }));
        steps.extend((0..channel_count).map(|channel| OutputStep::Inverse { channel, step: tile }));
    }
    for channel in 0..channel_count {
        let outer_steps = (0..tile_pass).rev().flat_map(|pass| pass_steps(fft, pass));
        steps.extend(outer_steps.map(|step| OutputStep::Inverse { channel, step }));
    }
    steps
}
