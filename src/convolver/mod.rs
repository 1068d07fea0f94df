//! Convolution without latency, from one input to many outputs, with responses that can be swapped while it plays.
//!
//! A response is divided into spans whose partitions grow fourfold from one to the next (`layout`). Each span has a
//! `stage` that convolves by overlap-save, spreading the `job` for its next block over the ticks of the present one.
//! All stages and outputs draw on one `history` of the input. The history belongs to no response, so a new one rings
//! with the input that came before it. The `sender` transforms responses into `segment`s and does all allocating and
//! freeing; each stage fades from one segment to the next in its own time (`crossfade`).

mod crossfade;
mod ducking;
mod fade;
mod history;
mod ir_update;
mod job;
mod layout;
mod precision;

mod ring;
mod segment;
mod sender;
mod stage;
#[cfg(test)]
mod tests;
mod workspace;

use fearless_simd::Simd;
use fearless_simd::{Level, dispatch};
use fearless_simd_macros::simd;
use rtrb::{Producer, RingBuffer};
use triple_buffer::TripleBuffer;

pub use fade::{Fade, FadeCurve};
pub(crate) use layout::{FIRST_TAPS, QuickStages};
use sender::Purpose;
pub use sender::ResponseSender;
pub(crate) use sender::SpareSegments;

use crate::Result;
use crate::dsp::bus::TickBus;
use crate::dsp::denormals::FlushToZero;
use crate::dsp::prefetch::prefetch_beyond;
use crate::dsp::ramp::{self, Piece, StepGains};
use crate::dsp::{AlignedTick, SILENT_TICK, TICK_FRAMES, Tick};
use crate::error::ensure;
use crate::limits::{MAX_RESPONSE_S, SAMPLE_RATES_HZ};
use history::InputHistory;
use ir_update::{IrUpdate, Retired};
use layout::{STAGE_COUNT, StageSpan};
use stage::Stage;

/// Every send empties the queue. Until the next, two updates can come back, and from each stage four segments: the two
/// that those updates replace, and two that it held before. So swaps do not wait for the sender.
const RETIRE_QUEUE_LEN: usize = 2 + 4 * STAGE_COUNT;

/// Turns a convolver's quick stages down, or off, while something else plays their part of the response.
#[derive(Clone, Copy)]
pub(crate) struct Muting<'a> {
    pub stages: QuickStages,
    /// `None` leaves the stages as they are.
    pub gains: Option<&'a StepGains>,
    /// Whether the stages do no work. The input is still remembered, so they resume with all of it.
    pub is_paused: bool,
}

impl<'a> Muting<'a> {
    pub const NONE: Self = Self { stages: QuickStages { count: 0 }, gains: None, is_paused: false };

    /// Gains for all stages.
    pub fn whole(gains: Option<&'a StepGains>) -> Self {
        Self { stages: QuickStages { count: STAGE_COUNT }, gains, is_paused: false }
    }
}

/// Convolves one input with an impulse response for each output, without latency and in blocks of any length.
///
/// Once made, it never allocates, frees or locks. Responses come from its [`ResponseSender`] on another thread.
///
/// ```
/// # fn main() -> roomwalk::Result<()> {
/// let (mut convolver, mut sender) = roomwalk::Convolver::new(2, 48_000)?;
/// sender.send(&[[1.0, 0.5], [0.0, -1.0]])?;
///
/// let mut outputs = [[0.0; 3]; 2];
/// convolver.process(&[1.0, 0.0, 0.0], &mut outputs);
/// assert!((outputs[0][1] - 0.5).abs() < 1e-6 && (outputs[1][1] + 1.0).abs() < 1e-6);
/// # Ok(())
/// # }
/// ```
///
/// # Swaps
///
/// A response is picked up at the next multiple of 64 frames since the last reset. Its first 512 taps begin to fade in
/// at once. Each later part begins its fade no later than input from that moment would reach it, unless it is still in
/// an earlier fade. If the convolver remembers no sound, the whole response takes over at once, without a fade.
pub struct Convolver {
    simd_level: Level,
    history: InputHistory,
    stages: [Stage; STAGE_COUNT],
    /// The present tick of each output.
    mix: Vec<AlignedTick>,
    mailbox: triple_buffer::Output<Option<Box<IrUpdate>>>,
    retire_queue: Producer<Retired>,
}

impl Convolver {
    /// The length of the longest response: 60 seconds at 384 kHz.
    pub const MAX_RESPONSE_FRAMES: usize = MAX_RESPONSE_S as usize * *SAMPLE_RATES_HZ.end() as usize;

    /// The largest number of outputs.
    pub const MAX_OUTPUTS: usize = 1_024;

    /// Makes a convolver that is silent until it is sent a response.
    ///
    /// It remembers `reserved_frames` of input, at four bytes a frame, so that a response up to that length rings with
    /// all that came before it. A longer one rings with what is remembered, and brings the memory for more.
    ///
    /// # Errors
    ///
    /// There must be 1 to [`Self::MAX_OUTPUTS`] outputs and at most [`Self::MAX_RESPONSE_FRAMES`] reserved frames.
    pub fn new(output_count: usize, reserved_frames: usize) -> Result<(Self, ResponseSender)> {
        Self::build(Level::new(), RETIRE_QUEUE_LEN, Purpose::General, output_count, reserved_frames)
    }

    /// As [`Self::new`], for the tail of a room. It also remembers as much input as its newest response is long.
    pub(crate) fn for_tail(output_count: usize, reserved_frames: usize) -> Result<(Self, ResponseSender)> {
        Self::build(Level::new(), RETIRE_QUEUE_LEN, Purpose::Tail, output_count, reserved_frames)
    }

    /// Makes a convolver for one response that never changes, with an output for each of its channels.
    ///
    /// # Errors
    ///
    /// As for [`Self::new`] and [`ResponseSender::send`].
    pub fn with_response(response: &[impl AsRef<[f32]>]) -> Result<Self> {
        let (mut convolver, mut sender) = Self::new(response.len().max(1), 0)?;
        sender.send(response)?;
        convolver.receive_update();
        Ok(convolver)
    }

    fn build(
        simd_level: Level,
        retire_queue_len: usize,
        purpose: Purpose,
        output_count: usize,
        reserved_frames: usize,
    ) -> Result<(Self, ResponseSender)> {
        let limit = Self::MAX_OUTPUTS;
        ensure!(
            (1..=limit).contains(&output_count),
            OverLimit,
            "a convolver has 1 to {limit} outputs, not {output_count}"
        );
        sender::check_length("the reserved history", reserved_frames)?;
        let (mailbox_input, mailbox) = TripleBuffer::default().split();
        let (retire_queue, retired) = RingBuffer::new(retire_queue_len);
        let stored_frames = if purpose == Purpose::General { reserved_frames } else { 0 };
        let convolver = Self {
            simd_level,
            history: InputHistory::new(reserved_frames, stored_frames),
            stages: StageSpan::all().map(|span| Stage::new(span, simd_level)),
            mix: vec![AlignedTick::SILENT; output_count],
            mailbox,
            retire_queue,
        };
        let frames = [reserved_frames, stored_frames];
        Ok((convolver, ResponseSender::new(simd_level, purpose, output_count, frames, mailbox_input, retired)))
    }

    /// Convolves the next block of input, and overwrites as many frames of each output.
    ///
    /// Input that is not finite counts as silence. Frames and outputs for which there is no room are dropped, and
    /// surplus outputs are made silent.
    pub fn process(&mut self, input: &[f32], outputs: &mut [impl AsMut<[f32]>]) {
        let _flush = FlushToZero::new();
        let mut start = 0;
        while start < input.len() {
            let offset = self.history.next_frame() as usize % TICK_FRAMES;
            let piece = &input[start..input.len().min(start + TICK_FRAMES - offset)];
            let tick_start = self.convolve_piece(piece, 0);
            let Self { stages, mix, .. } = self;
            dispatch!(self.simd_level, simd => sum_stages(simd, stages, tick_start, mix));
            for (channel, output) in outputs.iter_mut().enumerate() {
                let tick = mix.get(channel).map_or(&SILENT_TICK, |tick| &tick.0);
                let output = output.as_mut().get_mut(start..).unwrap_or_default();
                let count = output.len().min(piece.len());
                output[..count].copy_from_slice(&tick[offset..][..count]);
            }
            start += piece.len();
        }
    }

    /// Convolves a piece of a tick and adds the result to the same frames of `output`. Denormals must be flushed.
    pub(crate) fn process_piece(&mut self, piece: &Piece, input: &Tick, muting: Muting, output: &mut TickBus) {
        if piece.frames.is_empty() {
            return;
        }
        let paused_count = if muting.is_paused { muting.stages.count } else { 0 };
        let tick_start = self.convolve_piece(&input[piece.frames.clone()], paused_count);
        let channel_count = self.mix.len();
        for (index, stage) in self.stages.iter().enumerate() {
            if let Some(ticks) = stage.playing_tick(tick_start, channel_count) {
                let gains = muting.gains.filter(|_| index < muting.stages.count);
                let output = output.channels_mut(channel_count);
                dispatch!(self.simd_level, simd => add_stage(simd, piece, gains, ticks, output));
            }
        }
    }

    /// Forgets all input and ends any fade, keeping the newest response. It takes no longer than a short block.
    pub fn reset(&mut self) {
        self.history.reset();
        self.clear_stages();
    }

    /// The delay that the convolver adds, in frames: none.
    pub fn latency_frames(&self) -> usize {
        0
    }

    /// For how many frames the output can go on after the input has ended, with the responses picked up so far.
    pub fn tail_frames(&self) -> usize {
        self.longest_response_frames().saturating_sub(1)
    }

    /// Whether the input so far has any output still to come.
    pub fn is_ringing(&self) -> bool {
        !self.history.is_silent()
            && self.history.next_frame() < self.history.nonsilent_frames().end + self.tail_frames() as i64
    }

    /// Whether all input has been forgotten, so that leaving out silent ticks would change nothing.
    pub(crate) fn is_empty(&self) -> bool {
        self.history.is_silent()
    }

    /// Whether memory waits for the sender to free it.
    pub(crate) fn has_retired_memory(&self) -> bool {
        self.retire_queue.slots() < self.retire_queue.buffer().capacity()
    }

    /// Has the stages, but for the first `paused_count`, compute a piece of a tick. Returns the tick's first frame.
    fn convolve_piece(&mut self, piece: &[f32], paused_count: usize) -> i64 {
        let offset = self.history.next_frame() % TICK_FRAMES as i64;
        let tick_start = self.history.next_frame() - offset;
        if offset == 0 {
            self.begin_tick(paused_count);
        }
        dispatch!(self.simd_level, simd => self.history.push(simd, piece));
        self.stages[0].compute_tick(tick_start, &self.history, paused_count > 0);
        tick_start
    }

    fn begin_tick(&mut self, paused_count: usize) {
        self.receive_update();
        let [first, later @ ..] = &mut self.stages;
        first.begin_block(&mut self.retire_queue);
        for (stage, index) in later.iter_mut().zip(1..) {
            stage.work_ahead(&self.history, &mut self.retire_queue, index < paused_count);
        }
    }

    /// Picks up a new response, if there is one. That may only happen between ticks.
    pub(crate) fn receive_update(&mut self) {
        if !self.mailbox.updated() || self.retire_queue.is_full() {
            return;
        }
        self.mailbox.update();
        let Some(mut update) = self.mailbox.output_buffer_mut().take() else { return };
        self.history.lengthen(&mut update.pages, update.reserved_frames);
        for (stage, update) in self.stages.iter_mut().zip(&mut update.stages) {
            stage.receive(update);
        }
        Retired::IrUpdate(update).send(&mut self.retire_queue);
        if self.history.is_silent() {
            self.clear_stages();
        } else {
            self.history.keep_also_for(self.longest_response_frames());
        }
    }

    /// With no sound in the history, leaves the newest response and no trace of the others.
    fn clear_stages(&mut self) {
        for stage in &mut self.stages {
            stage.clear(&mut self.retire_queue);
        }
        self.history.keep_only_for(self.longest_response_frames());
    }

    fn longest_response_frames(&self) -> usize {
        self.stages.iter().map(Stage::longest_response_frames).max().unwrap_or(0)
    }
}

#[simd]
fn sum_stages<S: Simd>(_: S, stages: &[Stage], tick_start: i64, sums: &mut [AlignedTick]) {
    let channel_count = sums.len();
    sums.fill(AlignedTick::SILENT);
    for stage in stages {
        let Some(ticks) = stage.playing_tick(tick_start, channel_count) else { continue };
        for (sum, tick) in sums.iter_mut().zip(ticks) {
            // This channel's next tick lies one tick of every channel further on.
            prefetch_beyond(tick, channel_count);
            ramp::add(0..TICK_FRAMES, &tick.0, &mut sum.0);
        }
    }
}

#[simd]
fn add_stage<S: Simd>(_: S, piece: &Piece, gains: Option<&StepGains>, ticks: &[AlignedTick], outputs: &mut [Tick]) {
    for (tick, output) in ticks.iter().zip(outputs) {
        prefetch_beyond(tick, ticks.len());
        match gains {
            None => ramp::add(piece.frames.clone(), &tick.0, output),
            Some(gains) => ramp::mix_along(piece, gains, &tick.0, output),
        }
    }
}
