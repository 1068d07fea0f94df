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
        Self { real: f32x8::splat(simd, 0.0), imaginary: f32x8::splat(simd, 0.0) }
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
    row_weights: Spectrum,
    /// The FFT's twiddles, with the lane's part folded in.
    twiddles: Spectrum,
}

impl Transform {
    pub fn new() -> Self {
        let weight_angle = PI / (2 * TICK_FRAMES) as f64;
        let row_weights = std::array::from_fn(|row| {
            let (sine, cosine) = (weight_angle * (LANES * row) as f64).sin_cos();
            Row { real: [cosine as f32; LANES], imaginary: [sine as f32; LANES] }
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
        *row = Bins { real, imaginary }.times(Bins::load(simd, &transform.row_weights[index]));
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
        let samples = row.times(Bins::load(simd, &transform.row_weights[index])).with_parts_swapped().imaginary;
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
    *rows = dft_8(*rows);
    if order == Order::TransposeFirst {
        transpose(simd, rows);
    }
    for (row, twiddle) in rows.iter_mut().zip(twiddles) {
        *row = row.times(Bins::load(simd, twiddle));
    }
    if order == Order::TwiddleFirst {
        transpose(simd, rows);
    }
    *rows = dft_8(*rows);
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
fn dft_8<S: Simd>(x: [Bins<S>; 8]) -> [Bins<S>; 8] {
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
fn transpose<S: Simd>(simd: S, rows: &mut [Bins<S>; ROWS]) {
    let (mut real, mut imaginary) = ([rows[0].real; ROWS], [rows[0].real; ROWS]);
    for (index, row) in rows.iter().enumerate() {
        (real[index], imaginary[index]) = (row.real, row.imaginary);
    }
    let (real, imaginary) = (transposed(simd, real), transposed(simd, imaginary));
    for (index, row) in rows.iter_mut().enumerate() {
        *row = Bins { real: real[index], imaginary: imaginary[index] };
    }
}

#[inline(always)]
fn transposed<S: Simd>(simd: S, mut rows: [f32x8<S>; ROWS]) -> [f32x8<S>; ROWS] {
    #[cfg(target_arch = "x86_64")]
    if let Some(avx2) = simd.level().as_avx2() {
        let mut matrix = [[0.0; LANES]; ROWS];
        for (values, row) in matrix.iter_mut().zip(rows) {
            row.store_array(values);
        }
        for (row, values) in rows.iter_mut().zip(transposed_with_avx2(avx2, matrix)) {
            *row = f32x8::load_array(simd, values);
        }
        return rows;
    }
    // Interleaving the matrix's two halves rotates the six bits of each element's index by one.
    for _ in 0..LANES.ilog2() {
        let before = rows;
        for (index, [low, high]) in rows.as_chunks_mut().0.iter_mut().enumerate() {
            (*low, *high) = simd.interleave_f32x8(before[index], before[index + ROWS / 2]);
        }
    }
    rows
}

#[cfg(target_arch = "x86_64")]
fearless_simd::kernel!(
    /// Half the shuffles of the portable way, whose every step crosses the halves of a vector.
    #[inline(always)]
    fn transposed_with_avx2(_avx2: Avx2, matrix: [[f32; LANES]; ROWS]) -> [[f32; LANES]; ROWS] {
        use std::arch::x86_64::{__m256, _mm256_permute2f128_ps, _mm256_unpackhi_ps, _mm256_unpacklo_ps};
        let zip = |a, b| (_mm256_unpacklo_ps(a, b), _mm256_unpackhi_ps(a, b));
        let halves = |a, b| (_mm256_permute2f128_ps::<0x20>(a, b), _mm256_permute2f128_ps::<0x31>(a, b));
        let [a, b, c, d, e, f, g, h]: [__m256; ROWS] = bytemuck::cast(matrix);
        let ((a, c), (b, d), (e, g), (f, h)) = (zip(a, c), zip(b, d), zip(e, g), zip(f, h));
        let ((a, b), (c, d), (e, f), (g, h)) = (zip(a, b), zip(c, d), zip(e, f), zip(g, h));
        let ((a, e), (b, f), (c, g), (d, h)) = (halves(a, e), halves(b, f), halves(c, g), halves(d, h));
        bytemuck::cast([a, b, c, d, e, f, g, h])
    }
);
