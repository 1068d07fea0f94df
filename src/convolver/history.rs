//! The input so far, as samples. Stages transform it when they need it, so a stage that a longer response brings into
//! use can catch up with input that came before.

use std::ops::Range;

use fearless_simd::Simd;
use fearless_simd_macros::simd;

use super::layout::padded_frames;
use super::ring::Ring;
use crate::dsp::fft::MAX_TILE_SIZE;
use crate::dsp::{TICK_FRAMES, Tick};

const PAGE_FRAMES: usize = 4_096;

#[repr(align(64))]
pub struct HistoryPage([f32; PAGE_FRAMES]);

/// Frames are counted from the last reset, and those before it are silent.
pub struct InputHistory {
    pages: Ring<Box<HistoryPage>>,
    reserved_frames: usize,
    /// How many of the pages may be read. Memory left from before a reset must not make the same calls sound different.
    kept_page_count: usize,
    /// The frame with which the newest page begins.
    page_start: i64,
    /// The oldest frame that can be read. Earlier ones have been forgotten, or came before the reset.
    oldest_frame: i64,
    next_frame: i64,
    /// All input outside these frames is silent.
    nonsilent_frames: Range<i64>,
}

impl InputHistory {
    /// A history with pages for `stored_frames`. Input beyond its pages is forgotten, but still counts as ringing.
    pub fn new(reserved_frames: usize, stored_frames: usize) -> Self {
        Self {
            pages: Ring::extension(0, page_count(stored_frames), zeroed_page),
            kept_page_count: page_count(reserved_frames),
            reserved_frames,
            page_start: 0,
            oldest_frame: 0,
            next_frame: 0,
            nonsilent_frames: 0..0,
        }
    }

    /// The pages that a history long enough for one response lacks for another.
    pub fn extension(old_frames: usize, new_frames: usize) -> Ring<Box<HistoryPage>> {
        Ring::extension(page_count(old_frames), page_count(new_frames), zeroed_page)
    }

    pub fn lengthen(&mut self, extension: &mut Ring<Box<HistoryPage>>, reserved_frames: usize) {
        self.pages.lengthen(extension);
        self.reserved_frames = reserved_frames;
    }

    /// Remembers enough input for the reserve and for a response of this length, whose pages have arrived.
    pub fn keep_only_for(&mut self, response_frames: usize) {
        self.kept_page_count = page_count(response_frames.max(self.reserved_frames));
    }

    /// Remembers enough for a response of this length, and no less than before.
    pub fn keep_also_for(&mut self, response_frames: usize) {
        self.kept_page_count = self.kept_page_count.max(page_count(response_frames.max(self.reserved_frames)));
    }

    pub fn reset(&mut self) {
        self.page_start = 0;
        self.oldest_frame = 0;
        self.next_frame = 0;
        self.nonsilent_frames = 0..0;
    }

    /// The number of the next frame to come.
    pub fn next_frame(&self) -> i64 {
        self.next_frame
    }

    pub fn nonsilent_frames(&self) -> Range<i64> {
        self.nonsilent_frames.clone()
    }

    pub fn is_silent(&self) -> bool {
        self.nonsilent_frames.end <= self.oldest_frame
    }

    /// Appends a piece of one tick. Samples that are not finite, or are denormal, become silence.
    #[simd]
    pub fn push<S: Simd>(&mut self, _: S, piece: &[f32]) {
        if self.next_frame - self.page_start == PAGE_FRAMES as i64 {
            self.pages.reuse_oldest();
            self.page_start = self.next_frame;
            self.oldest_frame =
                self.oldest_frame.max(self.next_frame - ((self.kept_page_count - 1) * PAGE_FRAMES) as i64);
        }
        let ticks = self.pages[0].0.as_chunks_mut().0;
        let frame = (self.next_frame - self.page_start) as usize;
        let (tick, offset): (&mut Tick, _) = (&mut ticks[frame / TICK_FRAMES], frame % TICK_FRAMES);
        let has_sound = if let Some(whole) = piece.as_array::<TICK_FRAMES>() {
            // Knowing the length makes this a handful of instructions.
            store_normal(whole, tick)
        } else {
            // The first stage transforms the tick before it is whole.
            tick[offset + piece.len()..].fill(0.0);
            store_normal(piece, &mut tick[offset..])
        };
        let end = self.next_frame + piece.len() as i64;
        if has_sound {
            let trailing_zeros =
                tick[offset..][..piece.len()].iter().rev().take_while(|&&sample| sample == 0.0).count();
            let start = if self.is_silent() { self.next_frame } else { self.nonsilent_frames.start };
            self.nonsilent_frames = start..end - trailing_zeros as i64;
        }
        self.next_frame = end;
    }

    /// The input from `start` on. `count` is at most an FFT tile and divides `start`, so the frames lie in one page.
    pub fn frames(&self, start: i64, count: usize) -> &[f32] {
        static SILENCE: [f32; MAX_TILE_SIZE] = [0.0; MAX_TILE_SIZE];
        if start < self.oldest_frame {
            return &SILENCE[..count];
        }
        let age = self.page_start as u64 / PAGE_FRAMES as u64 - start as u64 / PAGE_FRAMES as u64;
        match self.pages.get(age as usize) {
            Some(page) => &page.0[start as usize % PAGE_FRAMES..][..count],
            None => &SILENCE[..count],
        }
    }
}

/// Copies `samples`, with zero for any that is not a normal number. Returns whether a stored sample is nonzero.
#[inline(always)]
fn store_normal(samples: &[f32], stored: &mut [f32]) -> bool {
    let mut any_bits = 0;
    for (stored, &sample) in stored.iter_mut().zip(samples) {
        let is_normal = (sample.abs() >= f32::MIN_POSITIVE) & (sample.abs() <= f32::MAX);
        *stored = if is_normal { sample } else { 0.0 };
        any_bits |= stored.to_bits();
    }
    any_bits != 0
}

/// One page more than the response covers, since the newest page is only partly written.
fn page_count(response_frames: usize) -> usize {
    padded_frames(response_frames).max(1).div_ceil(PAGE_FRAMES) + 1
}

fn zeroed_page() -> Box<HistoryPage> {
    Box::new(HistoryPage([0.0; PAGE_FRAMES]))
}
