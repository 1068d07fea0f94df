//! A uniformly partitioned convolver for one span of the response.
//!
//! The first stage computes each tick when its input comes, and again as more of the tick comes. Every other stage
//! computes its next block bit by bit while the last one plays.

use std::mem;

use fearless_simd::Level;
use rtrb::Producer;

use super::crossfade::SegmentCrossfade;
use super::ducking::Ducking;
use super::history::InputHistory;
use super::ir_update::{Retired, StageUpdate};
use super::job::{BlockJob, JobContext};
use super::layout::StageSpan;
use super::ring::Ring;
use super::segment::InputWindow;
use super::workspace::Workspace;
use crate::dsp::{AlignedTick, TICK_FRAMES};

pub struct Stage {
    span: StageSpan,
    simd_level: Level,
    crossfade: SegmentCrossfade,
    windows: Ring<InputWindow>,
    /// A stage that no response has reached holds no memory.
    workspace: Option<Workspace>,
    job: BlockJob,
    is_playing: bool,
    ducking: Ducking,
}

impl Stage {
    pub fn new(span: StageSpan, simd_level: Level) -> Self {
        Self {
            span,
            simd_level,
            crossfade: SegmentCrossfade::default(),
            windows: Ring::EMPTY,
            workspace: None,
            job: BlockJob::default(),
            is_playing: false,
            ducking: Ducking::default(),
        }
    }

    /// Takes the update's segment and memory, and leaves in the update any segment that was still waiting.
    pub fn receive(&mut self, update: &mut StageUpdate) {
        if self.workspace.is_none() {
            self.workspace = update.workspace.take();
        }
        self.windows.lengthen(&mut update.windows);
        // Windows beyond those in use may hold input that the history has forgotten.
        let in_use = self.crossfade.segments().map(|segment| segment.partition_count).max().unwrap_or(0);
        for window in &mut self.windows[in_use..] {
            window.is_stale = true;
        }
        mem::swap(&mut self.crossfade.waiting, &mut update.segment);
    }

    /// Drops all input and output, and goes straight to the newest segment.
    pub fn clear(&mut self, retire_queue: &mut Producer<Retired>) {
        self.crossfade.skip_fades(retire_queue);
        for window in self.windows.iter_mut() {
            window.is_stale = true;
        }
        self.job = BlockJob::default();
        self.is_playing = false;
        self.ducking = Ducking::default();
    }

    /// The longest response that has taps in this stage and is heard or will be.
    pub fn longest_response_frames(&self) -> usize {
        let segments = self.crossfade.segments().filter(|segment| segment.partition_count > 0);
        segments.map(|segment| segment.response_frames).max().unwrap_or(0)
    }

    /// For the first stage: computes the tick that begins at `tick_start`, as far as its input has come, and returns
    /// it by channel unless it is silent.
    pub fn compute_tick(&mut self, tick_start: i64, history: &InputHistory) -> Option<&[AlignedTick]> {
        let workspace = self.workspace.as_mut()?;
        self.windows[0].is_stale = true;
        let simd_level = self.simd_level;
        let crossfade = &self.crossfade;
        let mut context = JobContext { simd_level, history, crossfade, windows: &mut self.windows, workspace };
        self.job = BlockJob::new(self.span, tick_start, &context);
        self.job.work(1, 1, &mut context);
        (!self.job.is_silent()).then_some(&workspace.computed)
    }

    /// Moves the windows and the fade on by a block.
    pub fn begin_block(&mut self, retire_queue: &mut Producer<Retired>) {
        self.crossfade.advance(self.span.block_frames(), retire_queue);
        self.windows.reuse_oldest();
        if let Some(newest) = self.windows.first_mut() {
            newest.is_stale = true;
        }
    }

    /// For the later stages: does the part of the next block's job that falls due in the coming tick.
    pub fn work_ahead(&mut self, history: &InputHistory, retire_queue: &mut Producer<Retired>) {
        let block_frames = self.span.block_frames();
        let tick = self.tick_in_block(history.next_frame());
        if tick == 0 {
            self.begin_block(retire_queue);
        }
        let Some(workspace) = &mut self.workspace else { return };
        let simd_level = self.simd_level;
        let crossfade = &self.crossfade;
        let mut context = JobContext { simd_level, history, crossfade, windows: &mut self.windows, workspace };
        if tick == 0 {
            mem::swap(&mut context.workspace.playing, &mut context.workspace.computed);
            self.is_playing = !self.job.is_silent();
            self.ducking.begin_block(crossfade.block_levels());
            self.job = BlockJob::new(self.span, history.next_frame() + block_frames as i64, &context);
        }
        self.job.work(tick + 1, block_frames / TICK_FRAMES, &mut context);
        let channel_count = workspace.sums.len();
        self.ducking.apply(crossfade.newest_energy(), &mut workspace.playing[tick * channel_count..][..channel_count]);
    }

    /// For the later stages: the tick that begins at `tick_start`, by channel, unless it is silent.
    pub fn playing_tick(&self, tick_start: i64, channel_count: usize) -> Option<&[AlignedTick]> {
        let workspace = self.workspace.as_ref().filter(|_| self.is_playing)?;
        Some(&workspace.playing[self.tick_in_block(tick_start) * channel_count..][..channel_count])
    }

    fn tick_in_block(&self, frame: i64) -> usize {
        (frame as usize & (self.span.block_frames() - 1)) / TICK_FRAMES
    }
}
