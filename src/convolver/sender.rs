//! The half of the convolver that lives on another thread, and does all its allocating and freeing.

use fearless_simd::Level;
use rtrb::Consumer;

use super::Convolver;
use super::ducking;
use super::fade::Fade;
use super::history::InputHistory;
use super::ir_update::{IrUpdate, Retired, StageUpdate};
use super::layout::{STAGE_COUNT, StageSpan};
use super::ring::Ring;
use super::segment::{InputWindow, IrSegment};
use super::workspace::Workspace;
use crate::Result;
use crate::dsp::denormals::FlushToZero;
use crate::dsp::fft::Points;
use crate::error::{bail, ensure};

/// A retired segment for each stage, kept for reuse: fresh memory would take longer to map than to fill.
#[derive(Default)]
pub(crate) struct SpareSegments([Option<IrSegment>; STAGE_COUNT]);

/// Prepares impulse responses and sends them to its [`Convolver`]. Not for the audio thread.
pub struct ResponseSender {
    simd_level: Level,
    output_count: usize,
    reserved_frames: usize,
    fade: Fade,
    mailbox: triple_buffer::Input<Option<Box<IrUpdate>>>,
    retire_queue: Consumer<Retired>,
    /// The longest response that the convolver has memory for, without and with the update last sent.
    longest_delivered_frames: usize,
    longest_sent_frames: usize,
    spares: SpareSegments,
    /// Whether segments carry their energy, which turns on [`ducking`].
    pub(crate) is_ducking_enabled: bool,
    scratch: Vec<Points>,
}

impl ResponseSender {
    pub(super) fn new(
        simd_level: Level,
        output_count: usize,
        reserved_frames: usize,
        mailbox: triple_buffer::Input<Option<Box<IrUpdate>>>,
        retire_queue: Consumer<Retired>,
    ) -> Self {
        Self {
            simd_level,
            output_count,
            reserved_frames,
            fade: Fade::default(),
            mailbox,
            retire_queue,
            longest_delivered_frames: 0,
            longest_sent_frames: 0,
            spares: Default::default(),
            is_ducking_enabled: false,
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
        self.send_channels(&response.iter().map(AsRef::as_ref).collect::<Vec<_>>())
    }

    fn send_channels(&mut self, channels: &[&[f32]]) -> Result<()> {
        let frames = check_response(channels, self.output_count)?;
        self.collect();
        let segments = StageSpan::all().map(|span| self.prepare_segment(span, channels));

        // Taking back an update that was not picked up leaves no doubt about how much memory the convolver has.
        match self.swap_mailbox(None) {
            Some(update) => self.recycle(Retired::IrUpdate(update)),
            None => self.longest_delivered_frames = self.longest_sent_frames,
        }
        self.longest_sent_frames = self.longest_delivered_frames.max(frames);
        let update = self.build_update(segments);
        self.swap_mailbox(Some(update));
        Ok(())
    }

    fn prepare_segment(&mut self, span: StageSpan, channels: &[&[f32]]) -> IrSegment {
        let _flush = FlushToZero::new();
        let mut segment = self.spares.0[span.index].take().unwrap_or_default();
        segment.prepare(self.simd_level, span, channels, self.fade, &mut self.scratch);
        let taps = channels[0].get(span.taps(channels[0].len())).unwrap_or_default();
        let is_ducked = self.is_ducking_enabled && span.block_frames() >= ducking::MIN_BLOCK_FRAMES;
        segment.energy = if is_ducked { taps.iter().map(|tap| tap * tap).sum() } else { 0.0 };
        segment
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
            if segment.partition_count > 0 {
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

    fn build_update(&self, segments: [IrSegment; STAGE_COUNT]) -> Box<IrUpdate> {
        let (old_frames, new_frames) = (self.longest_delivered_frames, self.longest_sent_frames);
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
        Box::new(IrUpdate { pages: InputHistory::extension(old_frames.max(self.reserved_frames), new_frames), stages })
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
