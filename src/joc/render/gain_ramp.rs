//! Takes a channel's gains from one control point to the next, slot by slot, and applies them (§7, §9).
//!
//! Gains move in a line and phases on a circle, so that a moving object's delay glides and its treble does not dip
//! between points. Each ear takes half the interaural delay: a phase for each band only approximates a delay, and at
//! half the length the ripple where bands meet is 0.8 dB rather than 3.7.

use std::f32::consts::PI;

use fearless_simd::{Level, dispatch, f32x16, prelude::*};
use fearless_simd_macros::simd;

use crate::dsp::fft::Complex;
use crate::joc::CORE_RATE_HZ;
use crate::joc::filterbank::{BandValues, Filterbank, QmfSlot};
use crate::joc::model::ChannelGains;

/// The sums over the channels, for one slot.
#[derive(Default)]
pub struct SubbandMix {
    pub ears: [QmfSlot; 2],
    pub room_input: QmfSlot,
}

#[derive(Clone, Default)]
pub struct BandGainRamp {
    from: ChannelGains,
    to: ChannelGains,
    /// The right ear's phase, whose conjugate is the left ear's, and how it turns in a slot.
    phases: QmfSlot,
    phase_steps: QmfSlot,
    slots_done: f32,
    slot_count: f32,
    is_at_rest: bool,
}

impl BandGainRamp {
    /// The gains that the next ramp will start from. Writing to them makes a jump.
    pub fn destination(&mut self) -> &mut ChannelGains {
        self.is_at_rest = false;
        &mut self.to
    }

    /// Starts a ramp from the last destination to the one that `write_target` writes.
    pub fn start(&mut self, simd_level: Level, slot_count: usize, write_target: impl FnOnce(&mut ChannelGains)) {
        self.from = self.to;
        write_target(self.destination());
        self.slots_done = 0.0;
        self.slot_count = slot_count as f32;
        let step_samples = (self.to.delay_samples - self.from.delay_samples) / self.slot_count;
        let centres_hz = &Filterbank::shared().centres_hz;
        for (delay_samples, phases) in
            [(self.from.delay_samples, &mut self.phases), (step_samples, &mut self.phase_steps)]
        {
            let half_delay_s = 0.5 * delay_samples / CORE_RATE_HZ as f32;
            dispatch!(simd_level, simd => delay_phases(simd, centres_hz, half_delay_s, phases));
        }
    }

    /// Stays at the last destination, which costs nothing from the second time on.
    pub fn rest(&mut self, simd_level: Level) {
        if !self.is_at_rest {
            self.start(simd_level, 1, |_| ());
            self.is_at_rest = true;
        }
        self.slots_done = 0.0;
    }

    #[inline(always)]
    pub fn process<S: Simd>(&mut self, simd: S, slot: &QmfSlot, mix: &mut SubbandMix) {
        let progress = self.slots_done / self.slot_count;
        self.slots_done += 1.0;
        let room_send = self.from.room_send + progress * (self.to.room_send - self.from.room_send);
        for (row, points) in slot.iter().enumerate() {
            let input = points.load(simd);
            let phase = self.phases[row].load(simd);
            phase.times(self.phase_steps[row].load(simd)).store(&mut self.phases[row]);
            for (ear_index, delayed) in [input.times_conjugate(phase), input.times(phase)].into_iter().enumerate() {
                let from = f32x16::load_array_ref(simd, &self.from.ears[ear_index].0[row]);
                let to = f32x16::load_array_ref(simd, &self.to.ears[ear_index].0[row]);
                let sum = &mut mix.ears[ear_index][row];
                sum.load(simd).plus_scaled(delayed, (to - from).mul_add(progress, from)).store(sum);
            }
            let sum = &mut mix.room_input[row];
            sum.load(simd).plus_scaled(input, room_send).store(sum);
        }
    }
}

/// e^(-2πi f t) for each band's f, by Taylor's series at half the angle, where six terms reach single precision.
#[simd]
fn delay_phases<S: Simd>(simd: S, centres_hz: &BandValues, delay_s: f32, phases: &mut QmfSlot) {
    const SINE: [f32; 6] = [-1.0 / 39_916_800.0, 1.0 / 362_880.0, -1.0 / 5_040.0, 1.0 / 120.0, -1.0 / 6.0, 1.0];
    const COSINE: [f32; 6] = [-1.0 / 3_628_800.0, 1.0 / 40_320.0, -1.0 / 720.0, 1.0 / 24.0, -0.5, 1.0];
    for (centres_hz, phases) in centres_hz.0.iter().zip(phases) {
        let cycles = f32x16::load_array_ref(simd, centres_hz) * -delay_s;
        let angle = (cycles - cycles.round_ties_even()) * PI;
        let square = angle * angle;
        let (mut sine, mut cosine) = (f32x16::splat(simd, SINE[0]), f32x16::splat(simd, COSINE[0]));
        for term in 1..SINE.len() {
            sine = sine.mul_add(square, SINE[term]);
            cosine = cosine.mul_add(square, COSINE[term]);
        }
        let half = Complex { re: cosine, im: sine * angle };
        half.times(half).store(phases);
    }
}
