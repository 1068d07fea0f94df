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
use crate::dsp::ramp::TICK_PROGRESS;
use crate::dsp::{AlignedTick, TICK_FRAMES};

/// After a pause, the first block fades in over this many ticks, since it begins in the middle of a sound.
const FADE_IN_TICKS: usize = 4;

#[derive(Clone, Copy, PartialEq)]
enum Pause {
    None,
    /// Nothing has played since a pause began.
    Silent,
    FadingIn,
}

pub struct Stage {
    span: StageSpan,
    simd_level: Level,
    crossfade: SegmentCrossfade,
    windows: Ring<InputWindow>,
    /// A stage that no response has reached holds no memory.
    workspace: Option<Workspace>,
    job: BlockJob,
    /// The tick of the present block at which the job began, if it has.
    job_start_tick: Option<usize>,
    is_playing: bool,
    pause: Pause,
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
            job_start_tick: None,
            is_playing: false,
            pause: Pause::None,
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
        self.pause = Pause::None;
        self.ducking = Ducking::default();
    }

    /// The longest response that has taps in this stage and is heard or will be.
    pub fn longest_response_frames(&self) -> usize {
        let segments = self.crossfade.segments().filter(|segment| segment.partition_count > 0);
        segments.map(|segment| segment.response_frames).max().unwrap_or(0)
    }

    /// For the first stage: computes the tick that begins at `tick_start`, as far as its input has come.
    pub fn compute_tick(&mut self, tick_start: i64, history: &InputHistory, is_paused: bool) {
        self.is_playing = false;
        let Some(workspace) = self.workspace.as_mut().filter(|_| !is_paused) else { return };
        self.windows[0].is_stale = true;
        let simd_level = self.simd_level;
        let crossfade = &self.crossfade;
        let mut context = JobContext { simd_level, history, crossfade, windows: &mut self.windows, workspace };
        self.job = BlockJob::new(self.span, tick_start, &context);
        self.job.work(1, 1, &mut context);
        mem::swap(&mut workspace.playing, &mut workspace.computed);
        self.is_playing = !self.job.is_silent();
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
    pub fn work_ahead(&mut self, history: &InputHistory, retire_queue: &mut Producer<Retired>, is_paused: bool) {
        let tick_count = self.span.block_frames() / TICK_FRAMES;
        let tick = self.tick_in_block(history.next_frame());
        if tick == 0 {
            self.begin_block(retire_queue);
            self.play_computed_block();
        }
        if is_paused {
            self.job = BlockJob::default();
            self.job_start_tick = None;
            self.is_playing = false;
            self.pause = Pause::Silent;
            return;
        }
        let Some(workspace) = &mut self.workspace else { return };
        let simd_level = self.simd_level;
        let crossfade = &self.crossfade;
        let mut context = JobContext { simd_level, history, crossfade, windows: &mut self.windows, workspace };
        // After a pause, half a block is time enough at twice the pace.
        let may_resume = self.pause == Pause::Silent && tick == tick_count / 2;
        if self.job_start_tick.is_none() && (tick == 0 || may_resume) {
            let block_start = history.next_frame() + ((tick_count - tick) * TICK_FRAMES) as i64;
            self.job = BlockJob::new(self.span, block_start, &context);
            self.job_start_tick = Some(tick);
        }
        if let Some(start_tick) = self.job_start_tick {
            self.job.work(tick + 1 - start_tick, tick_count - start_tick, &mut context);
        }
        let channel_count = workspace.sums.len();
        let playing = &mut workspace.playing[tick * channel_count..][..channel_count];
        self.ducking.apply(crossfade.newest_energy(), playing);
        if self.pause == Pause::FadingIn && tick < FADE_IN_TICKS {
            fade_in(tick, playing);
        }
    }

    fn play_computed_block(&mut self) {
        let Some(workspace) = &mut self.workspace else { return };
        mem::swap(&mut workspace.playing, &mut workspace.computed);
        self.is_playing = !mem::take(&mut self.job).is_silent();
        self.ducking.begin_block(self.crossfade.block_levels());
        self.pause = match (self.pause, self.job_start_tick.take()) {
            (Pause::Silent, None) => Pause::Silent,
            (Pause::Silent, Some(_)) => Pause::FadingIn,
            (Pause::FadingIn | Pause::None, _) => Pause::None,
        };
    }

    /// The tick that begins at `tick_start`, by channel, unless it is silent.
    pub fn playing_tick(&self, tick_start: i64, channel_count: usize) -> Option<&[AlignedTick]> {
        let workspace = self.workspace.as_ref().filter(|_| self.is_playing)?;
        Some(&workspace.playing[self.tick_in_block(tick_start) * channel_count..][..channel_count])
    }

    fn tick_in_block(&self, frame: i64) -> usize {
        (frame as usize & (self.span.block_frames() - 1)) / TICK_FRAMES
    }
}

fn fade_in(tick: usize, channels: &mut [AlignedTick]) {
    for channel in channels {
        for (sample, progress) in channel.0.iter_mut().zip(TICK_PROGRESS) {
            *sample *= (tick as f32 + progress) / FADE_IN_TICKS as f32;
        }
    }
}
