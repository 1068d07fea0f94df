//! The half of the convolver that lives on another thread, and does all its allocating and freeing.

use std::ops::Range;

use fearless_simd::Level;
use rtrb::Consumer;

use super::Convolver;
use super::ducking;
use super::fade::Fade;
use super::history::InputHistory;
use super::ir_update::{IrUpdate, Retired, StageUpdate};
use super::layout::{STAGE_COUNT, StageSpan};
use super::precision::Precision;
use super::ring::Ring;
use super::segment::{InputWindow, IrSegment};
use super::workspace::Workspace;
use crate::Result;
use crate::dsp::denormals::FlushToZero;
use crate::dsp::energy;
use crate::dsp::fft::Points;
use crate::error::{bail, ensure};

/// A retired segment for each stage, kept for reuse: fresh memory would take longer to map than to fill.
#[derive(Default)]
pub(crate) struct SpareSegments([Option<IrSegment>; STAGE_COUNT]);

/// From here on, 170 ms at 48 kHz, a tail is stored at half precision.
const HALF_PRECISION_TAP: usize = 8_192;

/// What a convolver is for.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Purpose {
    /// Any response, exactly.
    General,
    /// A room's tail. It has [`ducking`], takes its memory only with its first response, and keeps its late part at
    /// half precision.
    Tail,
}

impl Purpose {
    /// How much input to keep as samples, for `remembered_frames` to ring.
    pub fn stored_frames(self, remembered_frames: usize) -> usize {
        let last = StageSpan { index: STAGE_COUNT - 1 };
        match self {
            Self::General => remembered_frames,
            // Older input lives on in the last stage's windows.
            Self::Tail => remembered_frames.min(last.first_tap() + 2 * last.block_frames()),
        }
    }
}

#[derive(Clone, Copy)]
struct Capacity {
    response_frames: usize,
    history_frames: usize,
}

/// A response that has been transformed, and is ready to be sent.
pub(crate) struct PreparedSegments {
    segments: [IrSegment; STAGE_COUNT],
    frames: usize,
    reserved_frames: usize,
}

/// Prepares impulse responses and sends them to its [`Convolver`]. Not for the audio thread.
pub struct ResponseSender {
    simd_level: Level,
    output_count: usize,
    reserved_frames: usize,
    fade: Fade,
    mailbox: triple_buffer::Input<Option<Box<IrUpdate>>>,
    retire_queue: Consumer<Retired>,
    /// The memory that the convolver has, without and with the update last sent.
    delivered: Capacity,
    sent: Capacity,
    spares: SpareSegments,
    purpose: Purpose,
    scratch: Vec<Points>,
}

impl ResponseSender {
    pub(super) fn new(
        simd_level: Level,
        purpose: Purpose,
        output_count: usize,
        [reserved_frames, history_frames]: [usize; 2],
        mailbox: triple_buffer::Input<Option<Box<IrUpdate>>>,
        retire_queue: Consumer<Retired>,
    ) -> Self {
        let capacity = Capacity { response_frames: 0, history_frames };
        Self {
            simd_level,
            output_count,
            reserved_frames,
            fade: Fade::default(),
            mailbox,
            retire_queue,
            delivered: capacity,
            sent: capacity,
            spares: Default::default(),
            purpose,
            scratch: Vec::new(),
        }
    }

    /// Sets the fade into the responses sent from now on.
    pub fn set_fade(&mut self, fade: Fade) {
        self.fade = fade;
    }

    /// Sends a response with one channel for each output. The channels may differ in length. The response replaces any
    /// that is still waiting for its turn, and sending never blocks, whether or not the convolver is running.
    ///
    /// # Errors
    ///
    /// A response that is empty, is longer than [`Convolver::MAX_RESPONSE_FRAMES`], has a sample that is not finite or
    /// has the wrong number of channels is refused, and the convolver plays on as before.
    pub fn send(&mut self, response: &[impl AsRef<[f32]>]) -> Result<()> {
        let channels: Vec<_> = response.iter().map(AsRef::as_ref).collect();
        let prepared = self.prepare(&channels, 0..usize::MAX)?;
        self.deliver(prepared);
        Ok(())
    }

    /// Transforms the `taps` of a response, and leaves the others out. Either end is where a stage begins, or beyond
    /// the response.
    pub(crate) fn prepare(&mut self, channels: &[&[f32]], taps: Range<usize>) -> Result<PreparedSegments> {
        let whole_frames = check_response(channels, self.output_count)?;
        self.collect();
        let _flush = FlushToZero::new();
        let is_tail = self.purpose == Purpose::Tail;
        let up_to_end: Vec<_> = channels.iter().map(|channel| &channel[..channel.len().min(taps.end)]).collect();
        let segments = StageSpan::all().map(|span| {
            let played = if span.first_tap() < taps.start { &[] } else { &up_to_end[..] };
            let precision =
                if is_tail && span.first_tap() >= HALF_PRECISION_TAP { Precision::Half } else { Precision::Full };
            let is_needed = !played.is_empty() && span.first_tap() < whole_frames.min(taps.end);
            let spare = self.spares.0[span.index].take_if(|_| is_needed);
            let mut segment = spare.unwrap_or_default();
            segment.prepare(self.simd_level, span, played, precision, &mut self.scratch);
            segment.fade = self.fade;
            // Taps that are left out count too: another convolver takes them over, and this one must not duck first.
            let own_taps = channels[0].get(span.taps(channels[0].len())).unwrap_or_default();
            let is_ducked = is_tail && span.block_frames() >= ducking::MIN_BLOCK_FRAMES;
            segment.energy = if is_ducked { energy(own_taps) } else { 0.0 };
            segment
        });
        let frames = if taps.start < whole_frames { whole_frames.min(taps.end) } else { 0 };
        let reserved_frames = self.reserved_frames.max(if is_tail { whole_frames } else { 0 });
        Ok(PreparedSegments { segments, frames, reserved_frames })
    }

    pub(crate) fn deliver(&mut self, prepared: PreparedSegments) {
        // Taking back an update that was not picked up leaves no doubt about how much memory the convolver has.
        match self.swap_mailbox(None) {
            Some(update) => self.recycle(Retired::IrUpdate(update)),
            None => self.delivered = self.sent,
        }
        let history_frames = self.purpose.stored_frames(prepared.frames.max(prepared.reserved_frames));
        self.sent = Capacity {
            response_frames: self.delivered.response_frames.max(prepared.frames),
            history_frames: self.delivered.history_frames.max(history_frames),
        };
        let update = self.build_update(prepared);
        self.swap_mailbox(Some(update));
    }

    /// The longest response that the convolver keeps memory for.
    pub(crate) fn capacity_frames(&self) -> usize {
        self.sent.response_frames
    }

    /// Takes back the responses that the convolver has finished with, and frees all but enough memory for the next
    /// one. [`send`](Self::send) does this too, so it is needed only to free memory sooner.
    pub fn collect(&mut self) {
        while let Ok(retired) = self.retire_queue.pop() {
            self.recycle(retired);
        }
    }

    /// Runs `work` with a pool in place of this sender's spares, so that many senders on one thread keep one set
    /// between them.
    pub(crate) fn with_spares<T>(&mut self, pool: &mut SpareSegments, work: impl FnOnce(&mut Self) -> T) -> T {
        std::mem::swap(&mut self.spares, pool);
        self.collect();
        let result = work(self);
        std::mem::swap(&mut self.spares, pool);
        result
    }

    /// Puts `update` into the mailbox and returns what was in it.
    fn swap_mailbox(&mut self, update: Option<Box<IrUpdate>>) -> Option<Box<IrUpdate>> {
        *self.mailbox.input_buffer_mut() = update;
        self.mailbox.publish();
        self.mailbox.input_buffer_mut().take()
    }

    fn recycle(&mut self, retired: Retired) {
        let mut keep = |segment: IrSegment| {
            // The last stage's segment can be far too large to keep in reserve.
            if segment.partition_count > 0 && segment.stage + 1 < STAGE_COUNT {
                let stage = segment.stage;
                self.spares.0[stage] = Some(segment);
            }
        };
        match retired {
            Retired::IrSegment(segment) => keep(segment),
            Retired::IrUpdate(update) => {
                for segment in update.stages.into_iter().filter_map(|stage| stage.segment) {
                    keep(segment);
                }
            }
        }
    }

    fn build_update(&self, PreparedSegments { segments, reserved_frames, .. }: PreparedSegments) -> Box<IrUpdate> {
        let (old_frames, new_frames) = (self.delivered.response_frames, self.sent.response_frames);
        let stages = segments.map(|segment| {
            let span = StageSpan { index: segment.stage };
            let (old_count, new_count) = (span.partition_count(old_frames), span.partition_count(new_frames));
            let blank = || InputWindow { spectrum: span.zeroed_spectrum(), is_stale: true };
            StageUpdate {
                segment: Some(segment),
                windows: Ring::extension(old_count, new_count, blank),
                workspace: (old_count == 0 && new_count > 0).then(|| Workspace::new(span, self.output_count)),
            }
        });
        let pages = InputHistory::extension(self.delivered.history_frames, self.sent.history_frames);
        Box::new(IrUpdate { pages, reserved_frames, stages })
    }
}

/// Returns the response's length.
fn check_response(channels: &[&[f32]], output_count: usize) -> Result<usize> {
    let frames = channels.iter().map(|channel| channel.len()).max().unwrap_or(0);
    ensure!(frames > 0, "the impulse response is empty");
    ensure!(
        channels.len() == output_count,
        "the impulse response has {} channels, but the convolver has {output_count} outputs",
        channels.len()
    );
    check_length("the impulse response", frames)?;
    for (channel, taps) in (1..).zip(channels) {
        // Without an early exit the usual case is vectorised.
        if !taps.iter().fold(true, |all, tap| all & tap.is_finite()) {
            let frame = taps.iter().take_while(|tap| tap.is_finite()).count();
            bail!("the impulse response is not finite: channel {channel} has {} at frame {frame}", taps[frame]);
        }
    }
    Ok(frames)
}

pub(super) fn check_length(what: &str, frames: usize) -> Result<()> {
    let limit = Convolver::MAX_RESPONSE_FRAMES;
    ensure!(
        frames <= limit,
        OverLimit,
        "{what} is too long: it has {frames} frames and the limit is {limit}; shorten it"
    );
    Ok(())
}
