//! Uniformly partitioned overlap-save from many channels to two ears, one tick to a partition.
//!
//! Each channel costs one forward transform a tick. Products are summed as spectra, so all channels share the inverse
//! transforms. A tick that arrives in pieces is computed again for each piece, which is why there is no latency.

use std::ops::Range;

use fearless_simd::{f32x16, prelude::*};
use fearless_simd_macros::simd;

use crate::dsp::fft::{LANES, LEAF_ROWS, Leaf, Strip, TickFft, load_leaf, store_leaf, strip_count};
use crate::dsp::is_silent;
use crate::dsp::{SILENT_TICK, TICK_FRAMES, Tick};

/// `[left, right]`
pub type EarSpectra = [Leaf; 2];

/// Turns a response, given as `[partition][ear]`, into a filter.
#[inline(always)]
pub fn partition<S: Simd>(simd: S, fft: &TickFft, response: &[[Tick; 2]], filter: &mut [EarSpectra]) {
    for (taps, spectra) in response.as_flattened().iter().zip(filter.as_flattened_mut()) {
        store_leaf(fft.of_ticks(simd, taps, &SILENT_TICK), spectra);
    }
}

/// The spectra of one channel's recent input, one for each partition of a filter: a frequency-domain delay line.
pub struct InputSpectra {
    previous_tick: Tick,
    /// A ring: the present tick's spectrum is at `newest`, and older ones follow it.
    spectra: Box<[Leaf]>,
    newest: usize,
    /// For how many more ticks the input so far can be heard.
    ringing_ticks: usize,
}

impl InputSpectra {
    pub fn new(partition_count: usize) -> Self {
        let spectra = vec![Leaf::default(); partition_count].into();
        Self { previous_tick: SILENT_TICK, spectra, newest: 0, ringing_ticks: 0 }
    }

    pub fn clear(&mut self) {
        self.previous_tick = SILENT_TICK;
        self.spectra.fill(Leaf::default());
        self.ringing_ticks = 0;
    }

    /// Takes the present tick up to `frame_count`. Returns false if all that a filter could reach is silent.
    #[inline(always)]
    pub fn push_input<S: Simd>(&mut self, simd: S, fft: &TickFft, input: &Tick, frame_count: usize) -> bool {
        let mut padded;
        let input = if frame_count == TICK_FRAMES {
            input
        } else {
            padded = SILENT_TICK;
            padded[..frame_count].copy_from_slice(&input[..frame_count]);
            &padded
        };
        if !is_silent(input) {
            // A tick is part of two spectra, of which the later one stays for the length of the ring.
            self.ringing_ticks = self.spectra.len() + 1;
        }
        if self.ringing_ticks == 0 {
            return false;
        }
        store_leaf(fft.of_ticks(simd, &self.previous_tick, input), &mut self.spectra[self.newest]);
        true
    }

    /// Ends a tick, all of which has been pushed.
    #[inline(always)]
    pub fn advance(&mut self, input: &Tick) {
        if self.ringing_ticks > 0 {
            self.ringing_ticks -= 1;
            self.previous_tick = *input;
            self.newest = self.newest.checked_sub(1).unwrap_or(self.spectra.len() - 1);
        }
    }

    /// One strip of the filtered spectrum, for each ear of each filter.
    #[inline(always)]
    fn filtered<S: Simd, const N: usize>(
        &self,
        simd: S,
        filters: [&[EarSpectra]; N],
        row: usize,
        strip: usize,
    ) -> [[Strip<S>; 2]; N] {
        let count = self.spectra.len();
        let mut sums = [[Strip::<S>::zero(simd); 2]; N];
        let mut position = self.newest;
        for partition in 0..count {
            let input = self.spectra[position][row].load_strip(simd, strip);
            for (sums, filter) in sums.iter_mut().zip(filters) {
                for (sum, taps) in sums.iter_mut().zip(&filter[..count][partition]) {
                    *sum = sum.plus_product(input, taps[row].load_strip(simd, strip));
                }
            }
            position = if position + 1 == count { 0 } else { position + 1 };
        }
        sums
    }
}

/// One tick at the ears, as spectra: what is heard is `steady`, plus `rising` under a ramp from 0 to 1.
#[derive(Clone, Default)]
pub struct BinauralMix {
    steady: EarSpectra,
    rising: EarSpectra,
    has_steady: bool,
    has_rising: bool,
}

impl BinauralMix {
    pub fn clear(&mut self) {
        if self.has_steady {
            *self = Self::default();
        }
    }

    pub fn copy_from(&mut self, other: &Self) {
        if self.has_steady || other.has_steady {
            self.clone_from(other);
        }
    }
}

#[simd]
pub fn add_filtered<S: Simd>(simd: S, mix: &mut BinauralMix, input_spectra: &InputSpectra, filter: &[EarSpectra]) {
    mix.has_steady = true;
    for row in 0..LEAF_ROWS {
        for strip in 0..strip_count::<S>() {
            let [sums] = input_spectra.filtered(simd, [filter], row, strip);
            for (steady, sum) in mix.steady.iter_mut().zip(sums) {
                steady[row].store_strip::<S>(strip, steady[row].load_strip(simd, strip) + sum);
            }
        }
    }
}

/// Adds a crossfade from the first filter to the second, which covers the range `progress` of its length in this tick.
#[simd]
pub fn add_fading<S: Simd>(
    simd: S,
    mix: &mut BinauralMix,
    input_spectra: &InputSpectra,
    filters: [&[EarSpectra]; 2],
    progress: Range<f32>,
) {
    mix.has_steady = true;
    mix.has_rising = true;
    let rise = progress.end - progress.start;
    for row in 0..LEAF_ROWS {
        for strip in 0..strip_count::<S>() {
            let [old, new] = input_spectra.filtered(simd, filters, row, strip);
            for ear in 0..2 {
                let change = new[ear] - old[ear];
                let steady = &mut mix.steady[ear][row];
                let rising = &mut mix.rising[ear][row];
                let at_start = old[ear].plus_scaled(change, progress.start);
                steady.store_strip::<S>(strip, steady.load_strip(simd, strip) + at_start);
                rising.store_strip::<S>(strip, rising.load_strip(simd, strip).plus_scaled(change, rise));
            }
        }
    }
}

#[simd]
pub fn add_to_ears<S: Simd>(simd: S, fft: &TickFft, mix: &BinauralMix, frames: Range<usize>, ears: &mut [Tick; 2]) {
    /// The inverse of the transform's gain, and the ramp's step.
    const PER_FRAME: f32 = 1.0 / TICK_FRAMES as f32;
    if !mix.has_steady {
        return;
    }
    for (ear, output) in ears.iter_mut().enumerate() {
        let mut rows = fft.inverse(simd, load_leaf(simd, &mix.steady[ear]));
        if mix.has_rising {
            let mut ramp = f32x16::from_fn(simd, |lane| (lane + 1) as f32 * PER_FRAME);
            for (row, rising) in rows.iter_mut().zip(fft.inverse(simd, load_leaf(simd, &mix.rising[ear]))) {
                row.im = rising.im.mul_add(ramp, row.im);
                ramp += LANES as f32 * PER_FRAME;
            }
        }
        let mut samples = SILENT_TICK;
        for (samples, row) in samples.as_chunks_mut().0.iter_mut().zip(rows) {
            (row.im * PER_FRAME).store_array(samples);
        }
        for (output, samples) in output[frames.clone()].iter_mut().zip(&samples[frames.clone()]) {
            *output += samples;
        }
    }
}
