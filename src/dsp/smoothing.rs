//! The one-pole smoother, with which every control follows its target from step to step.

use std::ops::{Add, Mul};

use super::STEP_FRAMES;

/// How far a smoothed value moves towards its target in one step.
#[derive(Clone, Copy, Debug)]
pub struct OnePole {
    coefficient: f32,
}

impl OnePole {
    /// Reaches the target in one step.
    pub const INSTANT: Self = Self { coefficient: 1.0 };

    pub fn new(time_constant_s: f32, rate_hz: u32) -> Self {
        Self::for_step_s(time_constant_s, STEP_FRAMES as f32 / rate_hz as f32)
    }

    pub fn for_step_s(time_constant_s: f32, step_s: f32) -> Self {
        Self { coefficient: 1.0 - (-step_s / time_constant_s).exp() }
    }

    pub fn or_instant_if(self, is_instant: bool) -> Self {
        if is_instant { Self::INSTANT } else { self }
    }

    /// The next value. It reaches the target exactly, so that a gain can become 0 or 1 and what depends on it can rest.
    #[inline]
    pub fn step<T: Smoothable>(self, value: T, target: T) -> T {
        let next = value * (1.0 - self.coefficient) + target * self.coefficient;
        if next == value || value.has_reached(target) { target } else { next }
    }
}

pub trait Smoothable: Copy + PartialEq + Add<Output = Self> + Mul<f32, Output = Self> {
    fn has_reached(self, target: Self) -> bool;
}

/// A difference that counts as none. As a gain it is -120 dB, and as a distance a micrometre.
const NEGLIGIBLE: f32 = 1e-6;

impl Smoothable for f32 {
    fn has_reached(self, target: Self) -> bool {
        (target - self).abs() < NEGLIGIBLE
    }
}

impl Smoothable for glam::Vec3 {
    fn has_reached(self, target: Self) -> bool {
        self.abs_diff_eq(target, NEGLIGIBLE)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::RATE_HZ;

    #[test]
    fn it_covers_one_minus_one_over_e_in_its_time_constant_and_then_arrives() {
        let pole = OnePole::new(10.0 * STEP_FRAMES as f32 / RATE_HZ as f32, RATE_HZ);
        let after = |steps, target: f32| (0..steps).fold(1.0, |value, _| pole.step(value, target));
        assert!((after(10, 0.0) - (-1.0f32).exp()).abs() < 1e-5);
        assert_eq!([after(200, 0.0), after(200, 70.1)], [0.0, 70.1]);
    }
}
