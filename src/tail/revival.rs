//! Tells when a new response would bring back sound that has died away.
//!
//! A convolver applies a new response to all the input that it remembers. If that response decays more slowly, an old
//! sound that had faded rings again. Steady sound is not revived, and nor is any by a response that is merely louder.

use crate::dsp::{TICK_FRAMES, Tick};

/// Levels are followed in bins of this length, for a little longer than the longest response.
const BINS_PER_S: u32 = 24;
const BIN_COUNT: usize = 64 * BINS_PER_S as usize;
/// What is still ringing may rise by 3 dB, over any number of responses.
const TOLERATED_RISE: f32 = 2.0;
/// Ringing this far below that of the loudest input counts as none: -100 dB.
const FLOOR: f32 = 1e-10;

fn bin_frames(rate_hz: u32) -> usize {
    ((rate_hz / BINS_PER_S) as usize).next_multiple_of(TICK_FRAMES)
}

/// The energy of a convolver's input, by its age.
#[derive(Clone)]
pub struct InputEnvelope {
    /// A ring, indexed by the number of the bin.
    energies: [f32; BIN_COUNT],
    frames: usize,
    bin_frames: usize,
}

impl InputEnvelope {
    pub fn new(rate_hz: u32) -> Self {
        Self { energies: [0.0; BIN_COUNT], frames: 0, bin_frames: bin_frames(rate_hz) }
    }

    pub fn reset(&mut self) {
        self.energies.fill(0.0);
        self.frames = 0;
    }

    pub fn push(&mut self, tick: &Tick) {
        self.energies[self.newest_bin() % BIN_COUNT] += energy(tick.iter().copied());
        self.frames += TICK_FRAMES;
        if self.frames.is_multiple_of(self.bin_frames) {
            self.energies[self.newest_bin() % BIN_COUNT] = 0.0;
        }
    }

    fn newest_bin(&self) -> usize {
        self.frames / self.bin_frames
    }

    /// The bins' energies, newest first. The bin that is still being filled counts with the one before it.
    fn by_age(&self) -> Vec<f32> {
        let bins = (0..=self.newest_bin()).rev().take(BIN_COUNT);
        let mut energies = bins.map(|bin| self.energies[bin % BIN_COUNT]);
        let newest = energies.by_ref().take(2).sum();
        std::iter::once(newest).chain(energies).collect()
    }
}

/// For each age in bins, the most energy that a response still has to come.
#[derive(Default)]
struct DecayEnvelope(Vec<f32>);

impl DecayEnvelope {
    fn new(mut energies: Vec<f32>) -> Self {
        for bin in (1..energies.len()).rev() {
            energies[bin - 1] = energies[bin - 1].max(energies[bin]);
        }
        Self(energies)
    }

    /// The envelopes of the whole response and of its treble, which dies sooner and can be revived under a bass that
    /// still rings.
    fn of_response(response: &[Vec<f32>], bin_frames: usize) -> [Self; 2] {
        let bins = || response[0].chunks(bin_frames);
        let second_difference = |taps: &[f32]| taps[0] - 2.0 * taps[1] + taps[2];
        let whole = bins().map(|bin| energy(bin.iter().copied())).collect();
        let treble = bins().map(|bin| energy(bin.windows(3).map(second_difference))).collect();
        [whole, treble].map(Self::new)
    }

    fn total(&self) -> f32 {
        self.0.iter().sum()
    }

    /// The level that the input from `min_age` back rings with.
    fn ringing(&self, input: &[f32], min_age: usize) -> f32 {
        input.iter().zip(&self.0).skip(min_age).map(|(input, response)| input * response).sum()
    }
}

fn energy(samples: impl Iterator<Item = f32>) -> f32 {
    samples.map(|sample| sample * sample).sum()
}

/// Follows the responses of one convolver, on the worker.
pub struct RevivalGuard {
    playing: [DecayEnvelope; 2],
    /// How much earlier responses have already raised what is ringing, in the whole and in the treble.
    rises: [f32; 2],
    /// The input's newest bin when the playing response came.
    swap_bin: usize,
    bin_frames: usize,
}

impl RevivalGuard {
    pub fn new(rate_hz: u32) -> Self {
        Self { playing: Default::default(), rises: [1.0; 2], swap_bin: 0, bin_frames: bin_frames(rate_hz) }
    }

    pub fn reset(&mut self) {
        self.playing = Default::default();
        self.rises = [1.0; 2];
    }

    /// The energy of the newest response's first channel, roughly.
    pub fn response_energy(&self) -> f32 {
        self.playing[0].total()
    }

    /// Records the next response. Returns true if that response must not be applied to the input so far.
    pub fn would_revive(&mut self, response: &[Vec<f32>], input: &InputEnvelope) -> bool {
        let next = DecayEnvelope::of_response(response, self.bin_frames);
        let bins_since_swap = input.newest_bin().saturating_sub(self.swap_bin);
        let energies = input.by_age();
        let loudest = energies.iter().copied().fold(0.0, f32::max);
        for ((old, new), rise) in self.playing.iter().zip(&next).zip(&mut self.rises) {
            let before = old.ringing(&energies, 0) + FLOOR * loudest * old.total();
            let after = new.ringing(&energies, 0) + FLOOR * loudest * new.total();
            // With a silent response before, or no input, nothing was ringing and nothing has decayed.
            if before == 0.0 {
                *rise = 1.0;
                continue;
            }
            let raised_fraction = old.ringing(&energies, bins_since_swap) / before;
            let louder_by = (new.total() / old.total()).max(1.0);
            *rise = ((1.0 + (*rise - 1.0) * raised_fraction) * after / before / louder_by).max(1.0);
        }
        let revives = self.rises.iter().any(|&rise| rise > TOLERATED_RISE);
        self.playing = next;
        self.swap_bin = if revives { 0 } else { input.newest_bin() };
        if revives {
            self.rises = [1.0; 2];
        }
        revives
    }
}
