//! Smooths values that arrive in stairs, once a host block or once a video frame.

use glam::Vec3;

use crate::dsp::TICK_FRAMES;
use crate::dsp::smoothing::{OnePole, Smoothable};
use crate::space::wrap_degrees;

/// The time constant of each of a glide's two poles. Together they lag by 50 ms, which hides stairs of up to 30 a
/// second.
const POLE_S: f32 = 0.025;
/// Angles that are set less often than this are separate turns, and not the stairs of one.
const MAX_STAIR_S: f32 = 0.05;

/// Either pole of a [`Glide`].
pub fn glide_pole(rate_hz: u32) -> OnePole {
    OnePole::new(POLE_S, rate_hz)
}

/// A smoother with two poles, so that speed, and with it Doppler, has no steps either.
#[derive(Clone, Copy, Default)]
pub struct Glide<T> {
    pub target: T,
    ahead: T,
    pub value: T,
}

impl<T: Smoothable> Glide<T> {
    pub fn at(value: T) -> Self {
        Self { target: value, ahead: value, value }
    }

    /// Shifts the present value, which then glides back to the target.
    pub fn displace(&mut self, by: T) {
        self.ahead = self.ahead + by;
        self.value = self.value + by;
    }

    pub fn step_to(&mut self, target: T, pole: OnePole) -> T {
        self.target = target;
        self.step(pole)
    }

    pub fn step(&mut self, pole: OnePole) -> T {
        self.ahead = pole.step(self.ahead, self.target);
        self.value = pole.step(self.value, self.ahead);
        self.value
    }
}

/// Ramps yaw, pitch and roll to a target, each by the shorter arc.
///
/// A stair is spread over the length of the one before, which turns a steady staircase into a straight line. A lone
/// turn takes one tick, as a head tracker needs.
#[derive(Clone, Copy, Default)]
pub struct AngleRamp {
    pub angles_deg: Vec3,
    target_deg: Vec3,
    ticks_left: u32,
    ticks_since_change: u32,
}

impl AngleRamp {
    pub fn at(angles_deg: Vec3) -> Self {
        Self { angles_deg, target_deg: angles_deg, ticks_left: 0, ticks_since_change: u32::MAX }
    }

    /// Shifts the present angles, which then ramp back to the target in about the time between two frames of an editor.
    pub fn displace(&mut self, by_deg: Vec3) {
        const TICKS: u32 = 16;
        if by_deg != Vec3::ZERO {
            self.angles_deg += by_deg;
            self.ticks_left = TICKS;
        }
    }

    pub fn tick(&mut self, target_deg: Vec3, rate_hz: u32) -> Vec3 {
        self.ticks_since_change = self.ticks_since_change.saturating_add(1);
        if target_deg != self.target_deg {
            let stair_s = self.ticks_since_change as f32 * TICK_FRAMES as f32 / rate_hz as f32;
            self.ticks_left = if stair_s <= MAX_STAIR_S { self.ticks_since_change } else { 1 };
            self.target_deg = target_deg;
            self.ticks_since_change = 0;
        }
        let remaining_deg = (target_deg - self.angles_deg).map(wrap_degrees);
        self.ticks_left = self.ticks_left.saturating_sub(1);
        self.angles_deg = target_deg - remaining_deg * (self.ticks_left as f32 / (self.ticks_left + 1) as f32);
        self.angles_deg
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::RATE_HZ;

    #[test]
    fn a_staircase_of_yaw_becomes_a_line_and_wraps_without_a_sweep() {
        let mut angle_ramp = AngleRamp::at(170.0 * Vec3::X);
        let stairs = (0..40).map(|tick| wrap_degrees(170.0 + 8.0 * (tick / 8 + 1) as f32));
        let yaws: Vec<f32> = stairs.map(|yaw| angle_ramp.tick(yaw * Vec3::X, RATE_HZ).x).collect();
        assert_eq!(yaws[0], 178.0, "the first turn is at once");
        assert!(yaws[7..].windows(2).all(|pair| ((pair[1] - pair[0]).rem_euclid(360.0) - 1.0).abs() < 1e-3));
    }

    #[test]
    fn a_glide_arrives() {
        let mut glide = Glide::at(Vec3::ZERO);
        let target = Vec3::new(1.3, -70.1, 0.02);
        for _ in 0..400 {
            glide.step_to(target, glide_pole(RATE_HZ));
        }
        assert_eq!(glide.value, target);
    }
}
