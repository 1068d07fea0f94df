//! The input so far, as samples. Stages transform it when they need it, so a stage that a longer response wakes can
//! catch up with input that came before.

use std::ops::Range;

use super::layout::padded_frames;
use super::ring::Ring;
use crate::dsp::fft::MAX_TILE_SIZE;
use crate::dsp::{TICK_FRAMES, Tick};

const PAGE_FRAMES: usize = 4_096;

#[repr(align(64))]
pub struct Page([f32; PAGE_FRAMES]);

/// Frames are counted from the last reset, and those before it are silent.
pub struct History {
    pages: Ring<Box<Page>>,
    reserved_frames: usize,
    /// How many of the pages count. Memory left from before a reset must not make the same calls sound different.
    kept_page_count: usize,
    /// The frame with which the newest page begins.
    page_start: i64,
    /// Earlier frames have been forgotten, or came before the reset.
    oldest: i64,
    now: i64,
    /// All input outside these frames is silent.
    sound: Range<i64>,
}

impl History {
    pub fn new(reserved_frames: usize) -> Self {
        let pages = Ring::extension(0, page_count(reserved_frames), blank_page);
        Self { kept_page_count: pages.len(), pages, reserved_frames, page_start: 0, oldest: 0, now: 0, sound: 0..0 }
    }

    /// The pages that a history long enough for one response lacks for another.
    pub fn extension(old_frames: usize, new_frames: usize) -> Ring<Box<Page>> {
        Ring::extension(page_count(old_frames), page_count(new_frames), blank_page)
    }

    pub fn lengthen(&mut self, extension: &mut Ring<Box<Page>>) {
        self.pages.lengthen(extension);
    }

    /// Remembers enough input for the reserve and for a response of this length, whose pages have arrived.
    pub fn keep_only_for(&mut self, response_frames: usize) {
        self.kept_page_count = page_count(response_frames.max(self.reserved_frames));
    }

    /// Remembers enough for a response of this length, and no less than before.
    pub fn keep_also_for(&mut self, response_frames: usize) {
        self.kept_page_count = self.kept_page_count.max(page_count(response_frames));
    }

    pub fn reset(&mut self) {
        (self.page_start, self.oldest, self.now, self.sound) = (0, 0, 0, 0..0);
    }

    /// The number of the next frame to come.
    pub fn now(&self) -> i64 {
        self.now
    }

    pub fn sound(&self) -> Range<i64> {
        self.sound.clone()
    }

    pub fn is_silent(&self) -> bool {
        self.sound.end <= self.oldest
    }

    /// Appends a piece of one tick. Samples that are not finite, or are denormal, become silence.
    #[inline(always)]
    pub fn push(&mut self, piece: &[f32]) {
        if self.now - self.page_start == PAGE_FRAMES as i64 {
            self.pages.turn();
            self.page_start = self.now;
            self.oldest = self.oldest.max(self.now - ((self.kept_page_count - 1) * PAGE_FRAMES) as i64);
        }
        let (ticks, frame) = (self.pages[0].0.as_chunks_mut().0, (self.now - self.page_start) as usize);
        let (tick, offset): (&mut Tick, _) = (&mut ticks[frame / TICK_FRAMES], frame % TICK_FRAMES);
        let has_sound = if let Some(whole) = piece.as_array::<TICK_FRAMES>() {
            // Knowing the length makes this a handful of instructions.
            store_normal(whole, tick)
        } else {
            // The first stage transforms the tick before it is whole.
            tick[offset + piece.len()..].fill(0.0);
            store_normal(piece, &mut tick[offset..])
        };
        let end = self.now + piece.len() as i64;
        if has_sound {
            let trailing_zeros =
                tick[offset..][..piece.len()].iter().rev().take_while(|&&sample| sample == 0.0).count();
            let start = if self.is_silent() { self.now } else { self.sound.start };
            self.sound = start..end - trailing_zeros as i64;
        }
        self.now = end;
    }

    /// A tile's worth of frames or fewer, beginning at a multiple of their number and so lying in one page.
    pub fn frames(&self, start: i64, count: usize) -> &[f32] {
        static SILENCE: [f32; MAX_TILE_SIZE] = [0.0; MAX_TILE_SIZE];
        if start < self.oldest {
            return &SILENCE[..count];
        }
        let age = self.page_start as u64 / PAGE_FRAMES as u64 - start as u64 / PAGE_FRAMES as u64;
        &self.pages[age as usize].0[start as usize % PAGE_FRAMES..][..count]
    }
}

/// Tells whether any of the samples is sound.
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

/// One more than the response covers, since the newest page is only partly written.
fn page_count(response_frames: usize) -> usize {
    padded_frames(response_frames).max(1).div_ceil(PAGE_FRAMES) + 1
}

fn blank_page() -> Box<Page> {
    Box::new(Page([0.0; PAGE_FRAMES]))
}
