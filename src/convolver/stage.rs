//! A uniformly partitioned convolver for one span of the response.
//!
//! The first stage computes each tick when its input comes, and again as more of the tick comes. Every other stage
//! computes its next block bit by bit while the last one plays.

use std::mem;

use fearless_simd::Level;
use rtrb::Producer;

use super::ducking::Ducking;
use super::history::History;
use super::job::{Job, Materials};
use super::layout::Span;
use super::parcel::{Retired, StageParcel};
use super::ring::Ring;
use super::segment::Window;
use super::succession::Succession;
use super::workspace::Workspace;
use crate::dsp::{AlignedTick, TICK_FRAMES};

pub struct Stage {
    span: Span,
    level: Level,
    succession: Succession,
    windows: Ring<Window>,
    /// A stage that no response has reached holds no memory.
    workspace: Option<Workspace>,
    job: Job,
    is_playing: bool,
    ducking: Ducking,
}

impl Stage {
    pub fn new(span: Span, level: Level) -> Self {
        let (succession, job, ducking) = Default::default();
        Self { span, level, succession, windows: Ring::EMPTY, workspace: None, job, is_playing: false, ducking }
    }

    /// Takes what the parcel brings, and leaves in it a segment that was still waiting.
    pub fn receive(&mut self, parcel: &mut StageParcel) {
        if self.workspace.is_none() {
            self.workspace = parcel.workspace.take();
        }
        self.windows.lengthen(&mut parcel.windows);
        // Windows beyond those in use may hold input that the history has forgotten.
        let in_use = self.succession.segments().map(|segment| segment.partition_count).max().unwrap_or(0);
        self.windows[in_use..].iter_mut().for_each(|window| window.is_stale = true);
        mem::swap(&mut self.succession.waiting, &mut parcel.segment);
    }

    /// Drops all input and output, and goes straight to the newest segment.
    pub fn clear(&mut self, retire_queue: &mut Producer<Retired>) {
        self.succession.skip_fades(retire_queue);
        self.windows.iter_mut().for_each(|window| window.is_stale = true);
        (self.job, self.is_playing, self.ducking) = Default::default();
    }

    /// The longest response that has taps in this stage and is heard or will be.
    pub fn longest_response_frames(&self) -> usize {
        let segments = self.succession.segments().filter(|segment| segment.partition_count > 0);
        segments.map(|segment| segment.response_frames).max().unwrap_or(0)
    }

    /// For the first stage: computes the tick that begins at `tick_start`, as far as its input has come, and returns
    /// it by channel unless it is silent.
    pub fn compute_tick(&mut self, tick_start: i64, history: &History) -> Option<&[AlignedTick]> {
        let workspace = self.workspace.as_mut()?;
        self.windows[0].is_stale = true;
        let (level, succession) = (self.level, &self.succession);
        let mut materials = Materials { level, history, succession, windows: &mut self.windows, workspace };
        self.job = Job::new(self.span, tick_start, &materials);
        self.job.work(1, 1, &mut materials);
        (!self.job.is_silent()).then_some(&workspace.computed)
    }

    /// Moves the windows and the fade on by a block.
    pub fn begin_block(&mut self, retire_queue: &mut Producer<Retired>) {
        self.succession.advance(self.span.block_frames(), retire_queue);
        self.windows.turn();
        if let Some(newest) = self.windows.first_mut() {
            newest.is_stale = true;
        }
    }

    /// For the later stages: does the share of work of the tick that is about to begin.
    pub fn work_ahead(&mut self, history: &History, retire_queue: &mut Producer<Retired>) {
        let (block_frames, tick) = (self.span.block_frames(), self.tick_in_block(history.now()));
        if tick == 0 {
            self.begin_block(retire_queue);
        }
        let Some(workspace) = &mut self.workspace else { return };
        let (level, succession) = (self.level, &self.succession);
        let mut materials = Materials { level, history, succession, windows: &mut self.windows, workspace };
        if tick == 0 {
            mem::swap(&mut materials.workspace.playing, &mut materials.workspace.computed);
            self.is_playing = !self.job.is_silent();
            self.ducking.begin_block(succession.block());
            self.job = Job::new(self.span, history.now() + block_frames as i64, &materials);
        }
        self.job.work(tick + 1, block_frames / TICK_FRAMES, &mut materials);
        let channel_count = workspace.sums.len();
        self.ducking.apply(succession.newest_energy(), &mut workspace.playing[tick * channel_count..][..channel_count]);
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
