//! How exactly a response's spectra are stored.

use fearless_simd::prelude::*;

use crate::dsp::fft::{LANES, Points, Strip};

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Precision {
    #[default]
    Full,
    /// Half the memory, for an error some 55 dB below the part of the response that is stored so.
    Half,
}

pub trait StoredPoints: Copy + Default {
    fn of(points: &Points) -> Self;
    fn strip<S: Simd>(&self, simd: S, strip: usize) -> Strip<S>;
}

impl StoredPoints for Points {
    #[inline(always)]
    fn of(points: &Points) -> Self {
        *points
    }

    #[inline(always)]
    fn strip<S: Simd>(&self, simd: S, strip: usize) -> Strip<S> {
        self.load_strip(simd, strip)
    }
}

/// [`Points`] in bfloat16, the upper half of an `f32`. Each word has the imaginary part above the real part.
#[derive(Clone, Copy, Default)]
#[repr(align(64))]
pub struct HalfPoints([u32; LANES]);

const UPPER_HALF: u32 = 0xffff_0000;

impl StoredPoints for HalfPoints {
    fn of(points: &Points) -> Self {
        let rounded = |part: f32| part.to_bits().wrapping_add(0x8000) & UPPER_HALF;
        Self(std::array::from_fn(|lane| rounded(points.im[lane]) | rounded(points.re[lane]) >> 16))
    }

    #[inline(always)]
    fn strip<S: Simd>(&self, simd: S, strip: usize) -> Strip<S> {
        let words = S::u32s::from_slice(simd, &self.0[strip * S::u32s::LEN..][..S::u32s::LEN]);
        Strip::<S> { re: (words << 16).bitcast(), im: (words & UPPER_HALF).bitcast() }
    }
}
