//! What sources play. A signal can be read at any moment, so a source keeps no playhead: one that goes unheard costs
//! nothing and comes back in time, and propagation delay is only a matter of where to read.

use super::clip::Clip;
use super::clip_clock::ClipClock;
use crate::dsp::TICK_FRAMES;
use crate::dsp::delay::DelayLine;
use crate::dsp::sinc::{Interpolator, MAX_REACH};
use crate::streaming::PageCache;

/// The range of playback speeds, three octaves either way.
pub const MAX_PITCH_SEMITONES: f32 = 36.0;
/// The highest pitch with the strongest Doppler shift.
const MAX_SPEED: usize = 12;
const SCRATCH_FRAMES: usize = MAX_SPEED * TICK_FRAMES + 2 * MAX_REACH + 2;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Signal {
    /// A channel of the caller's input, from 0.
    Input(usize),
    Clip(Playback),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Playback {
    pub clip: usize,
    /// When the clip's first sample leaves the source, by the clip clock. That may lie in the past.
    pub start_frame: i64,
    pub speed: f64,
    pub looping: bool,
}

impl Signal {
    pub fn start_frame(&self) -> Option<i64> {
        match self {
            Self::Input(_) => None,
            Self::Clip(playback) => Some(playback.start_frame),
        }
    }

    pub fn clip(&self) -> Option<usize> {
        match self {
            Self::Input(_) => None,
            Self::Clip(playback) => Some(playback.clip),
        }
    }

    pub fn is_loop(&self) -> bool {
        matches!(self, Self::Clip(Playback { looping: true, .. }))
    }
}

pub struct SignalStore {
    pub inputs: Vec<DelayLine>,
    pub clips: Vec<Clip>,
    pub clock: ClipClock,
    pub pages: PageCache,
    interpolator: Interpolator,
}

impl SignalStore {
    pub fn new(input_count: usize, max_delay_frames: usize, clips: Vec<Clip>) -> Self {
        let inputs = (0..input_count).map(|_| DelayLine::short_for_now(max_delay_frames)).collect();
        Self { inputs, clips, clock: ClipClock::new(), pages: PageCache::default(), interpolator: Interpolator::new() }
    }

    /// When the signal's last sample has left the source, by the clip clock, if it ever does.
    pub fn last_frame(&self, signal: &Signal) -> Option<i64> {
        match signal {
            Signal::Clip(playback) if !playback.looping => {
                let frames = self.clips[playback.clip].frames() as f64 / playback.speed;
                Some(playback.start_frame + frames as i64)
            }
            _ => None,
        }
    }

    pub fn max_delay_frames(&self, signal: &Signal) -> f64 {
        match *signal {
            Signal::Input(channel) => self.inputs[channel].max_delay_frames() as f64,
            Signal::Clip(_) => f64::MAX,
        }
    }

    /// Sets `output[i]` to what left the source at frame `emitted + i * read_speed`. Returns false, having written
    /// nothing, if that is all silence.
    #[inline]
    pub fn read(&self, signal: &Signal, emitted: f64, read_speed: f64, output: &mut [f32]) -> bool {
        match *signal {
            Signal::Input(channel) => {
                let line = &self.inputs[channel];
                let sounding = !line.is_silent_since(emitted as i64 - MAX_REACH as i64);
                if sounding {
                    line.read(&self.interpolator, emitted, read_speed, output);
                }
                sounding
            }
            Signal::Clip(Playback { clip, start_frame, speed, looping }) => {
                let frames = output.len() as f64;
                let slip_frames = self.clock.slip_frames(emitted);
                let read_speed =
                    read_speed + (self.clock.slip_frames(emitted + read_speed * frames) - slip_frames) / frames;
                let position = (emitted + slip_frames - start_frame as f64) * speed;
                self.read_clip(&self.clips[clip], looping, position, (read_speed * speed).min(MAX_SPEED as f64), output)
            }
        }
    }

    fn read_clip(&self, clip: &Clip, looping: bool, position: f64, speed: f64, output: &mut [f32]) -> bool {
        let length = clip.frames() as i64;
        let reach = self.interpolator.reach(speed) as i64;
        let first = position as i64 - reach - 1;
        let span = (speed * output.len() as f64) as i64 + 2 * reach + 3;
        if length == 0 || first + span <= 0 || (first >= length && !looping) {
            return false;
        }
        let position = position - first as f64;
        let first = if first >= length { first % length } else { first };
        let adjacent = usize::try_from(first).map_or(&[][..], |first| clip.samples_from(first, &self.pages));
        if adjacent.len() >= span as usize {
            self.interpolator.read(adjacent, position, speed, output);
            return true;
        }
        // At the ends, between pages and across a loop's seam, the kernel needs a contiguous copy of its samples.
        let mut scratch = [0.0; SCRATCH_FRAMES];
        let mut next = first.max(0);
        while next < first + span && (looping || next < length) {
            let run = clip.samples_from((next % length) as usize, &self.pages);
            if run.is_empty() {
                break;
            }
            let count = run.len().min((first + span - next) as usize);
            scratch[(next - first) as usize..][..count].copy_from_slice(&run[..count]);
            next += count as i64;
        }
        self.interpolator.read(&scratch, position, speed, output);
        true
    }
}

/// Fades a signal in where it starts in mid-sound, and out where it is stopped.
#[derive(Clone, Copy, Debug)]
pub struct Gate {
    pub opens_frame: f64,
    pub closes_frame: f64,
}

impl Gate {
    pub const OPEN: Self = Self { opens_frame: f64::NEG_INFINITY, closes_frame: f64::INFINITY };
    pub const FADE_S: f64 = 0.02;

    pub fn is_closing(&self) -> bool {
        self.closes_frame.is_finite()
    }

    #[inline]
    pub fn apply(&self, first_frame: f64, fade_frames: f64, samples: &mut [f32]) {
        if first_frame >= self.opens_frame + fade_frames && first_frame + samples.len() as f64 <= self.closes_frame {
            return;
        }
        for (index, sample) in samples.iter_mut().enumerate() {
            let frame = first_frame + index as f64;
            let opened = (frame - self.opens_frame) / fade_frames;
            let closed = (frame - self.closes_frame) / fade_frames;
            *sample *= (opened.clamp(0.0, 1.0) * (1.0 - closed.clamp(0.0, 1.0))) as f32;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{residual_db, tone};

    #[test]
    fn a_loop_has_no_seam_at_any_pitch() {
        // Three whole cycles, so that the loop is one endless tone.
        let signals = SignalStore::new(0, 0, vec![tone(1_000.0, 144).into()]);
        for speed in [0.37, 1.0, 7.9] {
            let signal = Signal::Clip(Playback { clip: 0, start_frame: -4800, speed, looping: true });
            let mut output = vec![0.0; 1280];
            for (tick, output) in output.chunks_mut(TICK_FRAMES).enumerate() {
                assert!(signals.read(&signal, (tick * TICK_FRAMES) as f64, 1.0, output));
            }
            assert!(residual_db(&output, &tone(1_000.0 * speed, 6080)[4800..]) < -65.0, "at {speed} times");
        }
    }
}
