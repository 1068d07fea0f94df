//! A delay line that any number of readers can glide along.

use super::sinc::{self, Interpolator};

/// The longest stretch that one read may span, kernel included.
const WINDOW_FRAMES: usize = 512;

/// The recent past of one signal, addressed by frames since its reset.
pub struct DelayLine {
    /// A ring whose first [`WINDOW_FRAMES`] are repeated after its end, so that every read is one slice.
    samples: Vec<f32>,
    ring_frames: usize,
    written_frames: i64,
    /// One past the last frame that was not zero.
    nonsilent_end_frame: i64,
}

impl DelayLine {
    pub fn new(max_delay_frames: usize) -> Self {
        let ring_frames = (max_delay_frames + WINDOW_FRAMES).next_power_of_two();
        Self {
            samples: vec![0.0; ring_frames + WINDOW_FRAMES],
            ring_frames,
            written_frames: 0,
            nonsilent_end_frame: i64::MIN,
        }
    }

    /// A line that uses only the start of its memory, and so delays by next to nothing, until it is
    /// [lengthened](Self::lengthen).
    pub fn short_for_now(max_delay_frames: usize) -> Self {
        let line = Self::new(max_delay_frames);
        Self { ring_frames: line.ring_frames.min(2 * WINDOW_FRAMES), ..line }
    }

    /// Makes the line as long as it can be. What it has already forgotten stays silent.
    pub fn lengthen(&mut self) {
        let ring_frames = self.samples.len() - WINDOW_FRAMES;
        if self.ring_frames < ring_frames {
            let mut recent = [0.0; WINDOW_FRAMES];
            self.read_behind(0, &mut recent);
            self.samples[..self.ring_frames + WINDOW_FRAMES].fill(0.0);
            self.ring_frames = ring_frames;
            self.written_frames -= WINDOW_FRAMES as i64;
            self.write(&recent);
        }
    }

    pub fn reset(&mut self) {
        // Only what was written is cleared: a long line that was never used stays unmapped.
        let used_frames = (self.written_frames as usize).min(self.ring_frames);
        self.samples[..used_frames].fill(0.0);
        self.samples[self.ring_frames..][..WINDOW_FRAMES].fill(0.0);
        self.written_frames = 0;
        self.nonsilent_end_frame = i64::MIN;
    }

    pub fn max_delay_frames(&self) -> usize {
        self.ring_frames - WINDOW_FRAMES
    }

    pub fn written_frames(&self) -> i64 {
        self.written_frames
    }

    /// Whether nothing but zeros was written from `frame` on.
    pub fn is_silent_since(&self, frame: i64) -> bool {
        self.nonsilent_end_frame <= frame
    }

    pub fn write(&mut self, mut input: &[f32]) {
        if !super::is_silent(input) {
            let trailing_zeros = input.iter().rev().take_while(|&&sample| sample == 0.0).count();
            self.nonsilent_end_frame = self.written_frames + (input.len() - trailing_zeros) as i64;
        } else if self.is_silent_since(self.written_frames - self.ring_frames as i64) {
            // The whole ring is zeros already.
            self.written_frames += input.len() as i64;
            return;
        }
        while !input.is_empty() {
            let start = self.index_of(self.written_frames);
            let (part, rest) = input.split_at(input.len().min(self.ring_frames - start));
            self.samples[start..][..part.len()].copy_from_slice(part);
            if start < WINDOW_FRAMES {
                let repeated = &part[..part.len().min(WINDOW_FRAMES - start)];
                self.samples[self.ring_frames + start..][..repeated.len()].copy_from_slice(repeated);
            }
            self.written_frames += part.len() as i64;
            input = rest;
        }
    }

    /// Sets `output[i]` to the signal at frame `position + i * speed`, for up to a tick at a speed of 0 to 4.
    ///
    /// Between samples, the position must stay [`Interpolator::reach`] frames behind what was written.
    pub fn read(&self, interpolator: &Interpolator, position: f64, speed: f64, output: &mut [f32]) {
        let first_frame = position as i64 - sinc::MAX_REACH as i64;
        let window = &self.samples[self.index_of(first_frame)..][..WINDOW_FRAMES];
        interpolator.read(window, position - first_frame as f64, speed, output);
    }

    /// Sets `output` to the frames that end `delay_frames` before the newest, for up to a tick.
    pub fn read_behind(&self, delay_frames: usize, output: &mut [f32]) {
        output.copy_from_slice(self.behind(delay_frames, output.len()));
    }

    /// The `count` frames that end `delay_frames` before the newest. There may be up to 512.
    #[inline]
    pub fn behind(&self, delay_frames: usize, count: usize) -> &[f32] {
        &self.samples[self.index_of(self.written_frames - (delay_frames + count) as i64)..][..count]
    }

    /// Silences all but the newest `kept_frames`.
    pub fn forget_before(&mut self, kept_frames: usize) {
        for age in kept_frames..self.ring_frames {
            self.samples[(self.written_frames - 1 - age as i64) as usize & (self.ring_frames - 1)] = 0.0;
        }
        self.samples.copy_within(..WINDOW_FRAMES, self.ring_frames);
    }

    fn index_of(&self, frame: i64) -> usize {
        frame as usize & (self.ring_frames - 1)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{residual_db, tone};

    #[test]
    fn reads_are_seamless_where_the_ring_wraps() {
        let (signal, interpolator) = (tone(1_000.0, 5000), Interpolator::new());
        let mut line = DelayLine::new(300);
        let mut delayed = vec![0.0; signal.len()];
        for (input, output) in signal.chunks(50).zip(delayed.chunks_mut(50)) {
            let position = line.written_frames() as f64 - 240.5;
            line.write(input);
            line.read(&interpolator, position, 1.0, output);
        }
        let mut expected = vec![0.0; 4000];
        interpolator.read(&signal, 1000.0 - 240.5, 1.0, &mut expected);
        assert!(residual_db(&delayed[1000..], &expected) < -120.0);
        assert_eq!(delayed[..230], [0.0; 230]);
    }
}
