//! How one source, at one place, drives the resonators.
//!
//! The bank is late by its latency, and a scene without propagation delay wants the direct sound at time zero. So a
//! resonator is started with the phase and level that it would have reached by then. All that is lost is the start of the
//! response, where little but the direct sound has arrived.

use std::f32::consts::{LOG2_E, TAU};

use fearless_simd::Simd;
use glam::Vec3;

use super::direct_filter::{DirectFilter, PULSE_PERIODS};
use super::resampling::LATENCY_SAMPLES;
use super::tuning::{Phasors, Tuning};
use crate::dsp::exp2::fast_exp2;
use crate::room::modes::{Modes, Site};

/// A source, as the bass needs to know it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct BassSource {
    pub site: Site,
    pub gain: f32,
    /// The straight line to the listener.
    pub distance_m: f32,
    pub has_propagation_delay: bool,
    pub predelay_s: f32,
    /// The direct sound as it is played: its path's length, its gain on top of 1 / length, and where it comes from.
    pub direct_m: f32,
    pub direct_gain: f32,
    pub arrival: Vec3,
}

#[derive(Clone, Default)]
pub struct Coupling {
    pub gains: Phasors,
    pub delay_samples: usize,
    pub direct_filter: DirectFilter,
}

impl Coupling {
    /// How far back in the input it reads.
    pub fn reach_samples(&self) -> usize {
        self.delay_samples + self.direct_filter.reach_samples()
    }

    #[inline(always)]
    pub fn set<S: Simd>(&mut self, simd: S, modes: &Modes, tuning: &Tuning, source: &BassSource) {
        let flight_s = source.distance_m / tuning.sound_speed_m_s;
        let arrival_s = source.predelay_s + if source.has_propagation_delay { flight_s } else { 0.0 };
        // When the room's own time is zero, counted from the bank's first output.
        let emission_samples = arrival_s / tuning.sample_s - flight_s / tuning.room_sample_s - LATENCY_SAMPLES as f32;
        // Until the direct sound's pulse begins, the modes only cancel each other, and not quite.
        let silent_s = (flight_s - PULSE_PERIODS / tuning.crossover_hz).max(0.0);
        self.delay_samples = (emission_samples + silent_s / tuning.room_sample_s).ceil().max(0.0) as usize;
        let start_s = (self.delay_samples as f32 - emission_samples) * tuning.room_sample_s;

        modes.shapes.read_pressures(simd, &source.site, &mut self.gains.re);
        for group in 0..tuning.group_count {
            let (re, im) = (&mut self.gains.re[group], &mut self.gains.im[group]);
            for lane in 0..re.len() {
                let decay = fast_exp2(-LOG2_E * start_s * tuning.dampings_per_s[group][lane]);
                let gain = source.gain * re[lane] * tuning.gains[group][lane] * decay;
                let turns = start_s * tuning.frequencies_hz[group][lane];
                re[lane] = gain * sine_of_turns(turns + 0.25);
                im[lane] = gain * sine_of_turns(turns);
            }
        }
        self.direct_filter.set(tuning, source, start_s);
    }
}

/// Within 0.0002. Unlike the library's sine, this vectorises.
#[inline(always)]
fn sine_of_turns(turns: f32) -> f32 {
    let turns = turns - turns.round_ties_even();
    let angle = TAU * turns.min(0.5 - turns).max(-0.5 - turns);
    let square = angle * angle;
    angle * (1.0 - square * (1.0 / 6.0 - square * (1.0 / 120.0 - square * (1.0 / 5_040.0))))
}
