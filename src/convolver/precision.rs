//! How exactly a response's spectra are stored.

use fearless_simd::prelude::*;

use crate::dsp::fft::{LANES, Points, Strip};
use crate::dsp::peak;

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Precision {
    #[default]
    Full,
    /// Half the memory, for an error some 90 dB below each partition. The error wraps round in overlap-save, and ticks
    /// once a block under a steady note, so floating point of this size would not do.
    Half,
}

/// Each partition has a scale, which its points are stored in units of.
pub trait StoredPoints: Copy + Default {
    fn scale_for(spectrum: &[Points]) -> f32;
    fn of(points: &Points, scale: f32) -> Self;
    fn strip<S: Simd>(&self, simd: S, strip: usize, scale: f32) -> Strip<S>;
}

impl StoredPoints for Points {
    fn scale_for(_: &[Points]) -> f32 {
        1.0
    }

    #[inline(always)]
    fn of(points: &Points, _: f32) -> Self {
        *points
    }

    #[inline(always)]
    fn strip<S: Simd>(&self, simd: S, strip: usize, _: f32) -> Strip<S> {
        self.load_strip(simd, strip)
    }
}

/// [`Points`] as 16-bit integers. Each word has the imaginary part above the real part, and either is read as the upper
/// half of an `i32`.
#[derive(Clone, Copy, Default)]
#[repr(align(64))]
pub struct HalfPoints([i32; LANES]);

const HALF_WORD: f32 = 65_536.0;

impl StoredPoints for HalfPoints {
    fn scale_for(spectrum: &[Points]) -> f32 {
        let largest = spectrum.iter().map(|points| peak(&points.re).max(peak(&points.im))).fold(0.0, f32::max);
        (largest / f32::from(i16::MAX) / HALF_WORD).max(f32::MIN_POSITIVE)
    }

    fn of(points: &Points, scale: f32) -> Self {
        /// Adding this leaves the nearest integer in a float's lowest bits. Unlike a cast, that vectorises.
        const ROUNDER: f32 = 1.5 * (1 << 23) as f32;
        let per_unit = (scale * HALF_WORD).recip();
        let rounded = |part: f32| (part * per_unit + ROUNDER).to_bits() & 0xffff;
        Self(std::array::from_fn(|lane| (rounded(points.im[lane]) << 16 | rounded(points.re[lane])) as i32))
    }

    #[inline(always)]
    fn strip<S: Simd>(&self, simd: S, strip: usize, scale: f32) -> Strip<S> {
        let words = S::i32s::from_slice(simd, &self.0[strip * S::i32s::LEN..][..S::i32s::LEN]);
        Strip::<S> { re: S::f32s::float_from(words << 16) * scale, im: S::f32s::float_from(words & !0xffff) * scale }
    }
}
