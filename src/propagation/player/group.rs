//! Eight taps, which are filtered and encoded together.

use std::ops::Range;

use fearless_simd::{f32x16, prelude::*};

use super::line::{LANE_NUMBERS, LANES, SplineLine, vectors_of};
use super::tap::{Tap, TapContext, TapState};
use crate::dsp::band_filter::BandFilterBank;
use crate::dsp::bands::BAND_COUNT;
use crate::dsp::{TICK_FRAMES, Tick};
use crate::space::harmonics::MAX_CHANNELS;

pub const GROUP_TAPS: usize = 8;
/// One reflection among dozens can be off by this fraction (0.5 dB) in a band. A filter at rest costs half as much.
const SPECTRUM_TOLERANCE: f32 = 0.06;

/// Scratch for one group's signals, aligned for vectors.
#[repr(align(64))]
pub struct GroupSignals(pub [Tick; GROUP_TAPS]);

pub struct TapGroup {
    pub taps: [Tap; GROUP_TAPS],
    filters: BandFilterBank,
    is_audible: bool,
    /// Whether any gain into the bus changes in this step.
    is_ramping: bool,
}

impl TapGroup {
    pub fn new(rate_hz: u32) -> Self {
        let filters = BandFilterBank::new(rate_hz, GROUP_TAPS);
        Self { taps: [Tap::FREE; GROUP_TAPS], filters, is_audible: false, is_ramping: false }
    }

    pub fn reset(&mut self) {
        self.filters.reset();
        self.taps = [Tap::FREE; GROUP_TAPS];
        self.is_audible = false;
    }

    pub fn silence(&mut self) {
        self.filters.silence();
    }

    /// Starts a step, and frees the taps that have faded out.
    pub fn step(&mut self, context: &TapContext) {
        for (lane, tap) in self.taps.iter_mut().enumerate().filter(|(_, tap)| tap.state != TapState::Free) {
            let was_audible = tap.is_audible();
            match tap.step(context) {
                Some(gains) if was_audible => self.filters.glide_unless_near(lane, &gains, SPECTRUM_TOLERANCE),
                Some(gains) if tap.is_audible() => self.filters.jump(lane, &gains),
                Some(_) => tap.is_spectrum_new = true,
                None => {}
            }
            if matches!(tap.state, TapState::New { .. }) {
                tap.state = TapState::Following;
            }
            if tap.fade.target == 0.0 && !tap.is_audible() {
                *tap = Tap::FREE;
                self.filters.jump(lane, &[1.0; BAND_COUNT]);
            }
        }
        self.is_audible = self.taps.iter().any(Tap::is_audible);
        self.is_ramping = self.taps.iter().any(|tap| tap.is_ramping);
    }

    /// Adds the group's taps to `bus`, in a tick that starts `elapsed` frames into the step.
    #[inline(always)]
    #[expect(clippy::needless_range_loop, reason = "these loops must unroll, and adapters are not always inlined")]
    pub fn play<S: Simd>(
        &mut self,
        simd: S,
        frames: &Range<usize>,
        elapsed: usize,
        line: &SplineLine,
        GroupSignals(signals): &mut GroupSignals,
        bus: &mut [Tick; MAX_CHANNELS],
    ) {
        if !self.is_audible {
            return;
        }
        for (tap, signal) in self.taps.iter().zip(signals.iter_mut()) {
            if tap.is_audible() {
                line.read(simd, frames, tap.delay.after(elapsed), tap.delay.slope(), signal);
            } else {
                signal.fill(0.0);
            }
        }
        self.filters.process(frames.clone(), signals);
        if frames.len() < TICK_FRAMES {
            for signal in signals.iter_mut() {
                signal[..frames.start].fill(0.0);
                signal[frames.end..].fill(0.0);
            }
        }
        for first in vectors_of(frames) {
            let mut samples = [f32x16::splat(simd, 0.0); GROUP_TAPS];
            for tap in 0..GROUP_TAPS {
                samples[tap] = f32x16::from_slice(simd, &signals[tap][first..][..LANES]);
            }
            let passed = f32x16::load_array(simd, LANE_NUMBERS) + (elapsed + first) as i32 as f32;
            for (channel, output) in bus.iter_mut().enumerate() {
                let output = &mut output[first..][..LANES];
                let mut sum = f32x16::from_slice(simd, output);
                for tap in 0..GROUP_TAPS {
                    sum = samples[tap].mul_add(self.taps[tap].gains[channel], sum);
                }
                if self.is_ramping {
                    let mut change = f32x16::splat(simd, 0.0);
                    for tap in 0..GROUP_TAPS {
                        change = samples[tap].mul_add(self.taps[tap].slopes[channel], change);
                    }
                    sum = change.mul_add(passed, sum);
                }
                sum.store_slice(output);
            }
        }
    }
}
