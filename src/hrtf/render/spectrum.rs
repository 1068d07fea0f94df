//! The transform behind the binaural convolutions: two ticks of one channel, small enough to stay in registers.
//!
//! Overlap-save discards the half of each block that wraps round, so it does not matter that the wrap changes sign
//! here. That allows the right-angle convolution: one tick is the real part and the next the imaginary part of 64
//! complex samples, which are weighted by e^(iπn/128) and put through a 64-point FFT. The bins lie between the usual
//! ones, so there is no special case for 0 Hz or Nyquist and no pass to untangle a real signal.
//!
//! The FFT is an 8 × 8 matrix, one row to a vector: DFTs down the columns, twiddles, a transposition, and DFTs again.

use std::f32::consts::FRAC_1_SQRT_2;
use std::f64::consts::PI;

use fearless_simd::{f32x8, prelude::*};
use fearless_simd_macros::simd;

use crate::dsp::{TICK_FRAMES, Tick};

pub const LANES: usize = 8;
pub const ROWS: usize = TICK_FRAMES / LANES;

/// Eight complex numbers in memory.
#[derive(Clone, Copy, Default)]
#[repr(C, align(64))]
pub struct Row {
    real: [f32; LANES],
    imaginary: [f32; LANES],
}

pub type Spectrum = [Row; ROWS];

/// Eight complex numbers in registers.
#[derive(Clone, Copy)]
pub struct Bins<S: Simd> {
    real: f32x8<S>,
    imaginary: f32x8<S>,
}

impl<S: Simd> Bins<S> {
    #[inline(always)]
    pub fn zero(simd: S) -> Self {
        Self::splat(simd, [0.0; 2])
    }

    #[inline(always)]
    fn splat(simd: S, [real, imaginary]: [f32; 2]) -> Self {
        Self { real: f32x8::splat(simd, real), imaginary: f32x8::splat(simd, imaginary) }
    }

    #[inline(always)]
    pub fn load(simd: S, row: &Row) -> Self {
        Self { real: f32x8::load_array_ref(simd, &row.real), imaginary: f32x8::load_array_ref(simd, &row.imaginary) }
    }

    #[inline(always)]
    pub fn store(self, row: &mut Row) {
        self.real.store_array(&mut row.real);
        self.imaginary.store_array(&mut row.imaginary);
    }

    #[inline(always)]
    pub fn plus(self, other: Self) -> Self {
        Self { real: self.real + other.real, imaginary: self.imaginary + other.imaginary }
    }

    #[inline(always)]
    pub fn minus(self, other: Self) -> Self {
        Self { real: self.real - other.real, imaginary: self.imaginary - other.imaginary }
    }

    #[inline(always)]
    pub fn plus_scaled(self, other: Self, scale: f32) -> Self {
        Self { real: other.real.mul_add(scale, self.real), imaginary: other.imaginary.mul_add(scale, self.imaginary) }
    }

    #[inline(always)]
    pub fn plus_product(self, a: Self, b: Self) -> Self {
        Self {
            real: (-a.imaginary).mul_add(b.imaginary, a.real.mul_add(b.real, self.real)),
            imaginary: a.imaginary.mul_add(b.real, a.real.mul_add(b.imaginary, self.imaginary)),
        }
    }

    #[inline(always)]
    fn times(self, other: Self) -> Self {
        Self {
            real: self.real.mul_sub(other.real, self.imaginary * other.imaginary),
            imaginary: self.real.mul_add(other.imaginary, self.imaginary * other.real),
        }
    }

    #[inline(always)]
    fn times_minus_i(self) -> Self {
        Self { real: self.imaginary, imaginary: -self.real }
    }

    /// Between two of these, a forward transform acts as the inverse one.
    #[inline(always)]
    fn with_parts_swapped(self) -> Self {
        Self { real: self.imaginary, imaginary: self.real }
    }
}

/// The weight e^(iπn/128) of sample n = 8 row + lane is split into its row's part and its lane's.
pub struct Transform {
    row_weights: [[f32; 2]; ROWS],
    /// The FFT's twiddles, with the lane's part folded in.
    twiddles: Spectrum,
}

impl Transform {
    pub fn new() -> Self {
        let weight_angle = PI / (2 * TICK_FRAMES) as f64;
        let row_weights = std::array::from_fn(|row| {
            let (sine, cosine) = (weight_angle * (LANES * row) as f64).sin_cos();
            [cosine as f32, sine as f32]
        });
        let twiddles = std::array::from_fn(|row| {
            let step = weight_angle - 2.0 * PI * row as f64 / TICK_FRAMES as f64;
            Row {
                real: std::array::from_fn(|lane| (step * lane as f64).cos() as f32),
                imaginary: std::array::from_fn(|lane| (step * lane as f64).sin() as f32),
            }
        });
        Self { row_weights, twiddles }
    }
}

/// The spectrum of `older` followed by `newer`.
#[simd]
pub fn forward<S: Simd>(simd: S, transform: &Transform, older: &Tick, newer: &Tick, spectrum: &mut Spectrum) {
    let mut rows = [Bins::zero(simd); ROWS];
    for (index, row) in rows.iter_mut().enumerate() {
        let real = f32x8::load_array_ref(simd, &older.as_chunks().0[index]);
        let imaginary = f32x8::load_array_ref(simd, &newer.as_chunks().0[index]);
        *row = Bins { real, imaginary }.times(Bins::splat(simd, transform.row_weights[index]));
    }
    fft(simd, &mut rows, &transform.twiddles, Order::TwiddleFirst);
    for (row, stored) in rows.iter().zip(spectrum) {
        row.store(stored);
    }
}

/// The newer of the two ticks that `spectrum` stands for.
#[simd]
pub fn inverse<S: Simd>(simd: S, transform: &Transform, spectrum: &Spectrum, newer: &mut Tick) {
    let mut rows = [Bins::zero(simd); ROWS];
    for (row, stored) in rows.iter_mut().zip(spectrum) {
        *row = Bins::load(simd, stored).with_parts_swapped();
    }
    fft(simd, &mut rows, &transform.twiddles, Order::TransposeFirst);
    for (index, row) in rows.iter().enumerate() {
        let samples = row.times(Bins::splat(simd, transform.row_weights[index])).with_parts_swapped().imaginary;
        (samples * (1.0 / TICK_FRAMES as f32)).store_array(&mut newer.as_chunks_mut().0[index]);
    }
}

/// The inverse retraces the forward transform's steps, so that one table of twiddles serves both.
#[derive(Clone, Copy, PartialEq)]
enum Order {
    TwiddleFirst,
    TransposeFirst,
}

#[inline(always)]
fn fft<S: Simd>(simd: S, rows: &mut [Bins<S>; ROWS], twiddles: &Spectrum, order: Order) {
    *rows = dft_8(simd, *rows);
    if order == Order::TransposeFirst {
        transpose(rows);
    }
    for (row, twiddle) in rows.iter_mut().zip(twiddles) {
        *row = row.times(Bins::load(simd, twiddle));
    }
    if order == Order::TwiddleFirst {
        transpose(rows);
    }
    *rows = dft_8(simd, *rows);
}

#[inline(always)]
fn dft_4<S: Simd>(a: Bins<S>, b: Bins<S>, c: Bins<S>, d: Bins<S>) -> [Bins<S>; 4] {
    let (even_sum, even_difference) = (a.plus(c), a.minus(c));
    let (odd_sum, odd_difference) = (b.plus(d), b.minus(d).times_minus_i());
    [
        even_sum.plus(odd_sum),
        even_difference.plus(odd_difference),
        even_sum.minus(odd_sum),
        even_difference.minus(odd_difference),
    ]
}

#[inline(always)]
fn dft_8<S: Simd>(_: S, x: [Bins<S>; 8]) -> [Bins<S>; 8] {
    let even = dft_4(x[0], x[2], x[4], x[6]);
    let odd = dft_4(x[1], x[3], x[5], x[7]);
    // The eighth turns still lack their factor of √½, which the last additions supply.
    let turned_once = odd[1].plus(odd[1].times_minus_i());
    let turned_twice = odd[2].times_minus_i();
    let turned_thrice = odd[3].times_minus_i().minus(odd[3]);
    [
        even[0].plus(odd[0]),
        even[1].plus_scaled(turned_once, FRAC_1_SQRT_2),
        even[2].plus(turned_twice),
        even[3].plus_scaled(turned_thrice, FRAC_1_SQRT_2),
        even[0].minus(odd[0]),
        even[1].plus_scaled(turned_once, -FRAC_1_SQRT_2),
        even[2].minus(turned_twice),
        even[3].plus_scaled(turned_thrice, -FRAC_1_SQRT_2),
    ]
}

#[inline(always)]
fn transpose<S: Simd>(rows: &mut [Bins<S>; ROWS]) {
    *rows = riffle(riffle(riffle(*rows)));
}

/// Interleaves the matrix's two halves, which rotates the six bits of each element's index by one.
#[inline(always)]
fn riffle<S: Simd>(rows: [Bins<S>; ROWS]) -> [Bins<S>; ROWS] {
    let mut riffled = rows;
    for (index, [low, high]) in riffled.as_chunks_mut().0.iter_mut().enumerate() {
        let (a, b) = (rows[index], rows[index + ROWS / 2]);
        (low.real, high.real) = a.real.interleave(b.real);
        (low.imaginary, high.imaginary) = a.imaginary.interleave(b.imaginary);
    }
    riffled
}
