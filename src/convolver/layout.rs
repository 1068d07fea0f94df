//! How a response is divided into partitions. Every response is divided alike, so that all can share one input history.

use std::ops::Range;
use std::sync::OnceLock;

use crate::dsp::TICK_FRAMES;
use crate::dsp::fft::{Fft, LANES, Points};

pub const STAGE_COUNT: usize = 6;

/// The taps at which the stages begin. A stage begins at least two of its blocks into the response: one block passes
/// while its input arrives, and the work is spread over the next. The last begins a block later, because its transforms
/// outgrow the cache and pay only for a response that goes on well beyond that.
pub const FIRST_TAPS: [usize; STAGE_COUNT] = [0, 512, 2_048, 8_192, 32_768, 196_608];

/// The part of any response that one stage plays, in partitions as long as the stage's blocks.
#[derive(Clone, Copy)]
pub struct StageSpan {
    pub index: usize,
}

impl StageSpan {
    pub fn all() -> [Self; STAGE_COUNT] {
        std::array::from_fn(|index| Self { index })
    }

    /// Each stage's blocks are four times as long as the last one's. Larger steps would save transforms, but those
    /// cost less than fetching the additional partitions from memory.
    pub fn block_frames(self) -> usize {
        TICK_FRAMES << (2 * self.index)
    }

    pub fn first_tap(self) -> usize {
        FIRST_TAPS[self.index]
    }

    pub fn taps(self, response_frames: usize) -> Range<usize> {
        let end = FIRST_TAPS.get(self.index + 1).map_or(response_frames, |&next| next.min(response_frames));
        self.first_tap()..end.max(self.first_tap())
    }

    pub fn partition_count(self, response_frames: usize) -> usize {
        self.taps(response_frames).len().div_ceil(self.block_frames())
    }

    pub fn zeroed_spectrum(self) -> Box<[Points]> {
        vec![Points::default(); self.block_frames() / LANES].into()
    }

    /// Plans the transform on first use. All convolvers share it, which saves cache too.
    pub fn fft(self) -> &'static Fft {
        static PLANS: [OnceLock<Fft>; STAGE_COUNT] = [const { OnceLock::new() }; STAGE_COUNT];
        PLANS[self.index].get_or_init(|| Fft::new(self.block_frames()))
    }
}

/// The first stages, whose blocks are short enough for them to be paused and to resume before anybody notices.
#[derive(Clone, Copy)]
pub struct QuickStages {
    pub count: usize,
}

impl QuickStages {
    const MAX_BLOCK_S: f32 = 0.025;

    pub fn at(rate_hz: u32) -> Self {
        let is_quick = |span: &StageSpan| span.block_frames() as f32 <= Self::MAX_BLOCK_S * rate_hz as f32;
        Self { count: StageSpan::all().into_iter().filter(is_quick).count() }
    }

    /// How many of a response's taps these stages play.
    pub fn tap_count(self) -> usize {
        FIRST_TAPS[self.count]
    }

    /// How long after a pause all of them play again. A stage begins work at the start or in the middle of a block.
    pub fn resume_frames(self) -> usize {
        3 * StageSpan { index: self.count - 1 }.block_frames() / 2
    }
}

/// A response's length with its last partition filled up.
pub fn padded_frames(response_frames: usize) -> usize {
    let last = StageSpan::all().into_iter().rfind(|span| span.first_tap() < response_frames);
    last.map_or(0, |span| response_frames.next_multiple_of(span.block_frames()))
}
