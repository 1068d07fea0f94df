//! The roots of unity by which the transform splits each node of its tree.

use std::array;
use std::f64::consts::{FRAC_PI_2, PI};

use super::complex::{LANES, Points};

/// The real and imaginary part of a root of unity.
pub type Twiddle = [f32; 2];

/// A remainder modulo xⁿ - c, where c lies on the unit circle at this angle.
#[derive(Clone, Copy)]
pub struct Node {
    angle_rad: f64,
}

impl Node {
    /// c = i
    pub const ROOT: Self = Self { angle_rad: FRAC_PI_2 };

    /// xⁿ - c is the product of x^(n/2) - √c and x^(n/2) + √c.
    fn halves(self) -> [Self; 2] {
        [0.0, PI].map(|turn_rad| Self { angle_rad: self.angle_rad / 2.0 + turn_rad })
    }

    pub fn quarters(self) -> [Self; 4] {
        array::from_fn(|index| self.halves()[index / 2].halves()[index % 2])
    }

    fn power(self, exponent: f64) -> Twiddle {
        let (sine, cosine) = (self.angle_rad * exponent).sin_cos();
        [cosine as f32, sine as f32]
    }

    pub fn radix_4_twiddles(self) -> [Twiddle; 3] {
        [0.25, 0.5, 0.75].map(|exponent| self.power(exponent))
    }

    /// One twiddle to split into halves, then three for each half.
    fn radix_8_twiddles(self) -> [Twiddle; 7] {
        let [[a, b, c], [d, e, f]] = self.halves().map(Self::radix_4_twiddles);
        [self.power(0.5), a, b, c, d, e, f]
    }

    pub fn leaf_twiddles(self) -> LeafTwiddles {
        let rows: [_; LANES] = array::from_fn(|row| self.halves()[row / 4].quarters()[row % 4].radix_8_twiddles());
        LeafTwiddles {
            whole: self.radix_8_twiddles(),
            rows: array::from_fn(|index| Points {
                re: rows.map(|row| row[index][0]),
                im: rows.map(|row| row[index][1]),
            }),
        }
    }
}

pub struct LeafTwiddles {
    /// Splits the leaf into its eight rows.
    pub whole: [Twiddle; 7],
    /// Splits the rows, one in each lane.
    pub rows: [Points; 7],
}
