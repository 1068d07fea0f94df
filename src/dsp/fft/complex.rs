//! Eight complex numbers at a time, in memory and in registers.

use std::ops::{Add, Sub};

use fearless_simd::{f32x8, prelude::*};

pub const LANES: usize = 8;

/// Eight neighbouring complex points: one cache line, with the parts apart so that arithmetic needs no shuffles.
#[derive(Clone, Copy, Default)]
#[repr(C, align(64))]
pub struct Points {
    pub re: [f32; LANES],
    pub im: [f32; LANES],
}

/// [`Points`] in registers.
#[derive(Clone, Copy)]
pub struct Complex<S: Simd> {
    pub re: f32x8<S>,
    pub im: f32x8<S>,
}

pub trait Load {
    fn load<S: Simd>(&self, simd: S) -> Complex<S>;
}

impl Load for Points {
    #[inline(always)]
    fn load<S: Simd>(&self, simd: S) -> Complex<S> {
        Complex { re: f32x8::load_array_ref(simd, &self.re), im: f32x8::load_array_ref(simd, &self.im) }
    }
}

/// One complex number goes into every lane.
impl Load for [f32; 2] {
    #[inline(always)]
    fn load<S: Simd>(&self, simd: S) -> Complex<S> {
        Complex { re: f32x8::splat(simd, self[0]), im: f32x8::splat(simd, self[1]) }
    }
}

impl<S: Simd> Complex<S> {
    #[inline(always)]
    pub fn zero(simd: S) -> Self {
        [0.0; 2].load(simd)
    }

    #[inline(always)]
    pub fn store(self, points: &mut Points) {
        self.re.store_array(&mut points.re);
        self.im.store_array(&mut points.im);
    }

    #[inline(always)]
    pub fn times(self, other: Self) -> Self {
        Self { re: self.re.mul_sub(other.re, self.im * other.im), im: self.re.mul_add(other.im, self.im * other.re) }
    }

    #[inline(always)]
    pub fn times_conjugate(self, other: Self) -> Self {
        Self { re: self.re.mul_add(other.re, self.im * other.im), im: self.im.mul_sub(other.re, self.re * other.im) }
    }

    /// `self + a b`
    #[inline(always)]
    pub fn plus_product(self, a: Self, b: Self) -> Self {
        Self {
            re: (-a.im).mul_add(b.im, a.re.mul_add(b.re, self.re)),
            im: a.im.mul_add(b.re, a.re.mul_add(b.im, self.im)),
        }
    }

    /// `self + i other`
    #[inline(always)]
    pub fn plus_i_times(self, other: Self) -> Self {
        Self { re: self.re - other.im, im: self.im + other.re }
    }

    /// `self - i other`
    #[inline(always)]
    pub fn minus_i_times(self, other: Self) -> Self {
        Self { re: self.re + other.im, im: self.im - other.re }
    }
}

impl<S: Simd> Add for Complex<S> {
    type Output = Self;

    #[inline(always)]
    fn add(self, other: Self) -> Self {
        Self { re: self.re + other.re, im: self.im + other.im }
    }
}

impl<S: Simd> Sub for Complex<S> {
    type Output = Self;

    #[inline(always)]
    fn sub(self, other: Self) -> Self {
        Self { re: self.re - other.re, im: self.im - other.im }
    }
}
