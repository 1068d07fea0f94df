//! The roots of unity by which the transform splits each node of its tree.

use std::array;
use std::f64::consts::{FRAC_PI_2, PI};

use super::complex::{LANES, Points};

/// The real and imaginary part of a root of unity.
pub type Twiddle = [f32; 2];

/// A remainder modulo xⁿ - c, where c lies on the unit circle at this angle.
#[derive(Clone, Copy)]
pub struct FactorNode {
    angle_rad: f64,
}

impl FactorNode {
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

    pub fn leaf_twiddles(self) -> LeafTwiddles {
        let by_lane = |node_of: &dyn Fn(usize) -> Self| {
            let twiddles: [_; LANES] = array::from_fn(|lane| node_of(lane).radix_4_twiddles());
            array::from_fn(|power| Points {
                re: twiddles.map(|twiddles| twiddles[power][0]),
                im: twiddles.map(|twiddles| twiddles[power][1]),
            })
        };
        LeafTwiddles {
            whole: self.radix_4_twiddles(),
            quarters: by_lane(&|lane| self.quarters()[lane / 4]),
            sixteenths: by_lane(&|lane| self.quarters()[lane / 4].quarters()[lane % 4]),
        }
    }
}

/// The twiddles that split a leaf, then its quarters, each in four lanes, and then their quarters, each in one.
pub struct LeafTwiddles {
    pub whole: [Twiddle; 3],
    pub quarters: [Points; 3],
    pub sixteenths: [Points; 3],
}
