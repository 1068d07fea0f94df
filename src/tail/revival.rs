//! Tells when a new response would bring back sound that has died away.
//!
//! A convolver applies a new response to all the input that it remembers. If that response decays more slowly, an old
//! sound that had faded rings again. Steady sound is not revived, and nor is any by a response that is merely louder.

use crate::dsp::SILENT_TICK;
use crate::dsp::energy;
use crate::dsp::{TICK_FRAMES, Tick};

/// Levels are followed in bins of this length, for a little longer than the longest response.
const BINS_PER_S: u32 = 24;
const BIN_COUNT: usize = 64 * BINS_PER_S as usize;
/// What is still ringing may rise by 3 dB, over any number of responses.
const TOLERATED_RISE: f32 = 2.0;
/// Ringing this far below that of the loudest input counts as none: -100 dB.
const FLOOR: f32 = 1e-10;

/// The whole spectrum, the bass, the middle and the treble. A dead sound in one can be revived under a steady one in
/// another.
const RANGE_COUNT: usize = 4;
type RangeEnergies = [f32; RANGE_COUNT];

/// A rough split, which costs next to nothing: a sum is a low-pass, and a second difference a high-pass of 12 dB an
/// octave.
fn range_energies(tick: &Tick) -> RangeEnergies {
    fn above<const STRIDE: usize>(tick: &Tick) -> f32 {
        let mut differences = SILENT_TICK;
        for (frame, difference) in differences[..TICK_FRAMES - 2 * STRIDE].iter_mut().enumerate() {
            *difference = tick[frame] - 2.0 * tick[frame + STRIDE] + tick[frame + 2 * STRIDE];
        }
        energy(&differences)
    }
    let (chunks, _) = tick.as_chunks::<8>();
    let sums = chunks.iter().fold([0.0; 8], |sums, chunk| std::array::from_fn(|lane| sums[lane] + chunk[lane]));
    [energy(tick), sums.iter().sum::<f32>().powi(2), above::<8>(tick), above::<1>(tick)]
}

fn add(sums: RangeEnergies, energies: RangeEnergies) -> RangeEnergies {
    std::array::from_fn(|range| sums[range] + energies[range])
}

fn bin_frames(rate_hz: u32) -> usize {
    ((rate_hz / BINS_PER_S) as usize).next_multiple_of(TICK_FRAMES)
}

/// The energy of a convolver's input, by its age.
#[derive(Clone)]
pub struct InputEnvelope {
    /// A ring, indexed by the number of the bin.
    energies: [RangeEnergies; BIN_COUNT],
    frames: usize,
    bin_frames: usize,
}

impl InputEnvelope {
    pub fn new(rate_hz: u32) -> Self {
        Self { energies: [[0.0; RANGE_COUNT]; BIN_COUNT], frames: 0, bin_frames: bin_frames(rate_hz) }
    }

    pub fn reset(&mut self) {
        self.energies.fill([0.0; RANGE_COUNT]);
        self.frames = 0;
    }

    pub fn push(&mut self, tick: &Tick) {
        let newest = &mut self.energies[self.newest_bin() % BIN_COUNT];
        *newest = add(*newest, range_energies(tick));
        self.frames += TICK_FRAMES;
        if self.frames.is_multiple_of(self.bin_frames) {
            self.energies[self.newest_bin() % BIN_COUNT] = [0.0; RANGE_COUNT];
        }
    }

    fn newest_bin(&self) -> usize {
        self.frames / self.bin_frames
    }

    /// The bins' energies, newest first. The bin that is still being filled counts with the one before it.
    fn by_age(&self, range: usize) -> Vec<f32> {
        let bins = (0..=self.newest_bin()).rev().take(BIN_COUNT);
        let mut energies = bins.map(|bin| self.energies[bin % BIN_COUNT][range]);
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

    /// The envelope in each range.
    fn of_response(omni: &[f32], bin_frames: usize) -> [Self; RANGE_COUNT] {
        let of_bin = |bin: &[f32]| bin.as_chunks().0.iter().map(range_energies).fold([0.0; RANGE_COUNT], add);
        let bins: Vec<_> = omni.chunks(bin_frames).map(of_bin).collect();
        std::array::from_fn(|range| Self::new(bins.iter().map(|energies| energies[range]).collect()))
    }

    fn total(&self) -> f32 {
        self.0.iter().sum()
    }

    /// The level that the input from `min_age` back rings with.
    fn ringing(&self, input: &[f32], min_age: usize) -> f32 {
        input.iter().zip(&self.0).skip(min_age).map(|(input, response)| input * response).sum()
    }
}

/// Follows the responses of one convolver, on the worker.
pub struct RevivalGuard {
    playing: [DecayEnvelope; RANGE_COUNT],
    /// How much earlier responses have already raised what is ringing, in each range.
    rises: RangeEnergies,
    /// The input's newest bin when the playing response came.
    swap_bin: usize,
    bin_frames: usize,
}

impl RevivalGuard {
    pub fn new(rate_hz: u32) -> Self {
        Self { playing: Default::default(), rises: [1.0; RANGE_COUNT], swap_bin: 0, bin_frames: bin_frames(rate_hz) }
    }

    pub fn reset(&mut self) {
        self.playing = Default::default();
        self.rises = [1.0; RANGE_COUNT];
    }

    /// The energy of the newest response's first channel, roughly.
    pub fn response_energy(&self) -> f32 {
        self.playing[0].total()
    }

    /// Records the next response, by its first channel. Returns true if that response must not be applied to the input
    /// so far.
    pub fn would_revive(&mut self, omni: &[f32], input: &InputEnvelope) -> bool {
        let next = DecayEnvelope::of_response(omni, self.bin_frames);
        let bins_since_swap = input.newest_bin().saturating_sub(self.swap_bin);
        for (range, ((old, new), rise)) in self.playing.iter().zip(&next).zip(&mut self.rises).enumerate() {
            let energies = input.by_age(range);
            let loudest = energies.iter().copied().fold(0.0, f32::max);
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
        self.swap_bin = input.newest_bin();
        revives
    }

    /// A new convolver has taken over, with the same response and no input.
    pub fn forget_input(&mut self) {
        self.swap_bin = 0;
        self.rises = [1.0; RANGE_COUNT];
    }
}
