//! From the pressure's gradient to the flow of air, which is what the figures of eight in ambisonics hear.

use std::f32::consts::TAU;

use super::tuning::Tuning;
use super::{CHANNELS, Field};

/// The integral forgets what is slower than this, so that it cannot drift.
const LEAK_HZ: f32 = 2.0;

/// By Euler's equation, the flow is the integral over time of the gradient. Times `c`, it equals a plane wave's pressure.
#[derive(Default)]
pub struct FlowIntegrator {
    states: [f32; CHANNELS - 1],
}

impl FlowIntegrator {
    /// Integrates all channels but the first, by the trapezoidal rule.
    #[inline(always)]
    pub fn process(&mut self, tuning: &Tuning, field: &mut Field) {
        let gain = 0.5 * tuning.sound_speed_m_s * tuning.room_sample_s;
        let retention = 1.0 - TAU * LEAK_HZ * tuning.sample_s;
        for (state, batch) in self.states.iter_mut().zip(&mut field[1..]) {
            for sample in batch {
                let half_step = gain * *sample;
                *sample = *state + half_step;
                *state = retention * (*sample + half_step);
            }
        }
    }
}
