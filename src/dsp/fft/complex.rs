//! Complex numbers by the vector, in memory and in registers.

use std::ops::{Add, Sub};

use fearless_simd::{f32x16, prelude::*};

pub const LANES: usize = 16;

/// Sixteen neighbouring complex points, with the parts apart so that arithmetic needs no shuffles.
#[derive(Clone, Copy, Default)]
#[repr(C, align(64))]
pub struct Points {
    pub re: [f32; LANES],
    pub im: [f32; LANES],
}

/// A complex number in each lane of a vector.
#[derive(Clone, Copy)]
pub struct ComplexLanes<V> {
    pub re: V,
    pub im: V,
}

/// [`Points`] in registers.
pub type Complex<S> = ComplexLanes<f32x16<S>>;

/// As many of the [`Points`] as fill the processor's own vectors, for kernels that would run out of registers.
pub type Strip<S> = ComplexLanes<<S as Simd>::f32s>;

/// How many strips [`Points`] have.
pub const fn strip_count<S: Simd>() -> usize {
    LANES / S::f32s::LEN
}

impl Points {
    #[inline(always)]
    pub fn load_strip<S: Simd>(&self, simd: S, strip: usize) -> Strip<S> {
        let lanes = strip * S::f32s::LEN..(strip + 1) * S::f32s::LEN;
        ComplexLanes {
            re: S::f32s::from_slice(simd, &self.re[lanes.clone()]),
            im: S::f32s::from_slice(simd, &self.im[lanes]),
        }
    }

    #[inline(always)]
    pub fn store_strip<S: Simd>(&mut self, strip: usize, values: Strip<S>) {
        let lanes = strip * S::f32s::LEN..(strip + 1) * S::f32s::LEN;
        values.re.store_slice(&mut self.re[lanes.clone()]);
        values.im.store_slice(&mut self.im[lanes]);
    }

    #[inline(always)]
    pub fn load<S: Simd>(&self, simd: S) -> Complex<S> {
        Complex { re: f32x16::load_array_ref(simd, &self.re), im: f32x16::load_array_ref(simd, &self.im) }
    }
}

impl<S: Simd> Complex<S> {
    #[inline(always)]
    pub fn store(self, points: &mut Points) {
        self.re.store_array(&mut points.re);
        self.im.store_array(&mut points.im);
    }
}

impl<V> ComplexLanes<V> {
    #[inline(always)]
    pub fn splat<S: Simd>(simd: S, [re, im]: [f32; 2]) -> Self
    where
        V: Floats<S>,
    {
        Self { re: V::splat(simd, re), im: V::splat(simd, im) }
    }

    #[inline(always)]
    pub fn zero<S: Simd>(simd: S) -> Self
    where
        V: Floats<S>,
    {
        Self::splat(simd, [0.0; 2])
    }

    #[inline(always)]
    pub fn times<S: Simd>(self, other: Self) -> Self
    where
        V: Floats<S>,
    {
        Self { re: self.re.mul_sub(other.re, self.im * other.im), im: self.re.mul_add(other.im, self.im * other.re) }
    }

    #[inline(always)]
    pub fn times_conjugate<S: Simd>(self, other: Self) -> Self
    where
        V: Floats<S>,
    {
        Self { re: self.re.mul_add(other.re, self.im * other.im), im: self.im.mul_sub(other.re, self.re * other.im) }
    }

    /// `self + a b`
    #[inline(always)]
    pub fn plus_product<S: Simd>(self, a: Self, b: Self) -> Self
    where
        V: Floats<S>,
    {
        Self {
            re: (-a.im).mul_add(b.im, a.re.mul_add(b.re, self.re)),
            im: a.im.mul_add(b.re, a.re.mul_add(b.im, self.im)),
        }
    }

    /// `self + gains · other`, for real gains.
    #[inline(always)]
    pub fn plus_scaled<S: Simd>(self, other: Self, gains: impl SimdInto<V, S> + Copy) -> Self
    where
        V: Floats<S>,
    {
        Self { re: other.re.mul_add(gains, self.re), im: other.im.mul_add(gains, self.im) }
    }
}

/// A vector of `f32` of any length.
pub trait Floats<S: Simd>: SimdFloat<S, Element = f32> {}

impl<S: Simd, V: SimdFloat<S, Element = f32>> Floats<S> for V {}

impl<V: Add<Output = V> + Sub<Output = V>> ComplexLanes<V> {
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

impl<V: Add<Output = V>> Add for ComplexLanes<V> {
    type Output = Self;

    #[inline(always)]
    fn add(self, other: Self) -> Self {
        Self { re: self.re + other.re, im: self.im + other.im }
    }
}

impl<V: Sub<Output = V>> Sub for ComplexLanes<V> {
    type Output = Self;

    #[inline(always)]
    fn sub(self, other: Self) -> Self {
        Self { re: self.re - other.re, im: self.im - other.im }
    }
}
