//! The inverse modified discrete cosine transform (Princen and Bradley), with a sine window.
//!
//! The transform is orthonormal: whatever energy is put in a coefficient comes out, at that time and frequency, and
//! none is made or lost where windows or bands overlap. A type-IV cosine transform does the work, through an FFT of
//! half its length.

use std::f64::consts::{FRAC_PI_4, PI};
use std::sync::Arc;

use fearless_simd::{f32x8, prelude::*};
use rustfft::num_complex::Complex32;
use rustfft::{Fft, FftPlanner};

pub const LANES: usize = 8;
pub type MdctLanes = [f32; LANES];

/// One window's coefficients, in the order that the FFT takes them.
#[derive(Clone)]
pub struct MdctSpectrum {
    /// Coefficients 0, 2, 4 and so on.
    pub evens: Vec<MdctLanes>,
    /// The odd coefficients, from the last to the first.
    pub odds_reversed: Vec<MdctLanes>,
}

impl MdctSpectrum {
    pub fn new(hop_frames: usize) -> Self {
        let zeros = vec![[0.0; LANES]; hop_frames / 2 / LANES];
        Self { evens: zeros.clone(), odds_reversed: zeros }
    }
}

pub struct InverseMdct {
    fft: Arc<dyn Fft<f32>>,
    /// Cosines and sines that rotate the values before the FFT, and again after it.
    twiddles: Vec<[MdctLanes; 2]>,
    /// The window, going outwards from the middle of an overlap: where it is above √½, and where below.
    window: Vec<[MdctLanes; 2]>,
    points: Vec<Complex32>,
    scratch: Vec<Complex32>,
}

impl InverseMdct {
    /// `hop_frames` is a power of two, at least 32.
    pub fn new(hop_frames: usize) -> Self {
        let length = hop_frames as f64;
        let fft = FftPlanner::new().plan_fft_forward(hop_frames / 2);
        let table = |scale: f64, angle: &dyn Fn(f64) -> f64| {
            let lanes = |block: usize, of: fn(f64) -> f64| {
                std::array::from_fn(|lane| (scale * of(angle((block * LANES + lane) as f64))) as f32)
            };
            (0..hop_frames / 2 / LANES).map(|block| [lanes(block, f64::cos), lanes(block, f64::sin)]).collect()
        };
        Self {
            twiddles: table((2.0 / length).powf(0.25), &|index| -PI * (index + 0.125) / length),
            window: table(1.0, &|index| FRAC_PI_4 - PI * (index + 0.5) / (2.0 * length)),
            points: vec![Complex32::ZERO; hop_frames / 2],
            scratch: vec![Complex32::ZERO; fft.get_inplace_scratch_len()],
            fft,
        }
    }

    /// Writes the hop where this window overlaps the one before, times `gains`. `overlap` is half a hop long, and
    /// carries a channel from one call to the next.
    #[inline(always)]
    pub fn next_hop<S: Simd>(
        &mut self,
        simd: S,
        spectrum: &MdctSpectrum,
        overlap: &mut [MdctLanes],
        gains: &[MdctLanes],
        hop: &mut [MdctLanes],
    ) {
        let points = self.points.as_chunks_mut::<LANES>().0;
        let coefficients = spectrum.evens.iter().zip(&spectrum.odds_reversed);
        for ((point, twiddle), (even, odd)) in points.iter_mut().zip(&self.twiddles).zip(coefficients) {
            let (real, imaginary) = rotate(simd, (load(simd, even), load(simd, odd)), twiddle);
            let (first, second) = real.interleave(imaginary);
            let parts: [[f32; 2]; LANES] = bytemuck::cast([first.to_array(), second.to_array()]);
            *point = std::array::from_fn(|lane| Complex32::new(parts[lane][0], parts[lane][1]));
        }
        self.fft.process_with_scratch(&mut self.points, &mut self.scratch);

        let points = self.points.as_chunks().0;
        let middle = points.len();
        for front in 0..middle / 2 {
            let back = middle - 1 - front;
            let (front_real, front_imaginary) = rotate(simd, parts(simd, &points[front]), &self.twiddles[front]);
            let (back_real, back_imaginary) = rotate(simd, parts(simd, &points[back]), &self.twiddles[back]);
            // The cosine transform's first half, and its second half backwards.
            let heads = front_real.interleave(-back_imaginary.reverse());
            let tails = (-front_imaginary).interleave(back_real.reverse());
            for (index, head, tail) in [(2 * front, heads.0, tails.0), (2 * front + 1, heads.1, tails.1)] {
                let (high, low) = (load(simd, &self.window[index][0]), load(simd, &self.window[index][1]));
                let before = load(simd, &std::mem::replace(&mut overlap[index], tail.to_array()));
                let (later, earlier) = (middle + index, middle - 1 - index);
                hop[later] = (high.mul_sub(head, low * before) * load(simd, &gains[later])).to_array();
                hop[earlier] = (low.mul_add(head, high * before).reverse() * load(simd, &gains[earlier])).to_array();
            }
        }
    }
}

#[inline(always)]
pub fn load<S: Simd>(simd: S, lanes: &MdctLanes) -> f32x8<S> {
    f32x8::load_array_ref(simd, lanes)
}

/// Sixteen values as the even ones and the odd ones.
#[inline(always)]
pub fn split<S: Simd>(simd: S, values: &[MdctLanes; 2]) -> (f32x8<S>, f32x8<S>) {
    load(simd, &values[0]).deinterleave(load(simd, &values[1]))
}

#[inline(always)]
fn parts<S: Simd>(simd: S, points: &[Complex32; LANES]) -> (f32x8<S>, f32x8<S>) {
    let parts: [[f32; 2]; LANES] = std::array::from_fn(|lane| [points[lane].re, points[lane].im]);
    split(simd, &bytemuck::cast(parts))
}

#[inline(always)]
fn rotate<S: Simd>(simd: S, (real, imaginary): (f32x8<S>, f32x8<S>), twiddle: &[MdctLanes; 2]) -> (f32x8<S>, f32x8<S>) {
    let (cosine, sine) = (load(simd, &twiddle[0]), load(simd, &twiddle[1]));
    (real.mul_sub(cosine, imaginary * sine), real.mul_add(sine, imaginary * cosine))
}

#[cfg(test)]
mod tests {
    use fearless_simd::{Level, dispatch};

    use super::*;
    use crate::testing::{noise, residual_db};

    #[test]
    fn it_is_a_sum_of_windowed_cosines() {
        const HOP: usize = 64;
        let coefficients = noise(HOP, 1);
        let mut spectrum = MdctSpectrum::new(HOP);
        for (index, pair) in coefficients.chunks(2).enumerate() {
            spectrum.evens.as_flattened_mut()[index] = pair[0];
            spectrum.odds_reversed.as_flattened_mut()[HOP / 2 - 1 - index] = pair[1];
        }
        let mut transform = InverseMdct::new(HOP);
        let mut overlap = [[0.0; LANES]; HOP / 2 / LANES];
        let mut output = [[0.0; LANES]; 2 * HOP / LANES];
        let gains = [[1.0; LANES]; HOP / LANES];
        for (spectrum, hop) in [spectrum, MdctSpectrum::new(HOP)].iter().zip(output.chunks_mut(HOP / LANES)) {
            dispatch!(Level::new(), simd => transform.next_hop(simd, spectrum, &mut overlap, &gains, hop));
        }
        let sample = |frame: usize| {
            let (time, length) = (frame as f64 + 0.5, HOP as f64);
            let cosine = |index: usize| (PI / length * (time - length / 2.0) * (index as f64 + 0.5)).cos();
            let sum: f64 =
                coefficients.iter().enumerate().map(|(index, &value)| f64::from(value) * cosine(index)).sum();
            ((2.0 / length).sqrt() * (PI * time / (2.0 * length)).sin() * sum) as f32
        };
        assert!(residual_db(output.as_flattened(), &(0..2 * HOP).map(sample).collect::<Vec<_>>()) < -120.0);
    }
}
