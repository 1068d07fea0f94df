//! Eight taps, which are filtered and encoded together.

use std::ops::Range;

use fearless_simd::{f32x8, prelude::*};

use super::line::{LANES, SplineLine};
use super::tap::{Conditions, Life, Tap};
use crate::dsp::band_filter::BandFilterBank;
use crate::dsp::bands::BAND_COUNT;
use crate::dsp::{TICK_FRAMES, Tick};
use crate::space::harmonics::MAX_CHANNELS;

pub const GROUP_TAPS: usize = 8;
/// The encoder keeps this many vectors of two channels in registers.
const BLOCK_VECTORS: usize = 4;
const BLOCK_FRAMES: usize = BLOCK_VECTORS * LANES;

/// Room for one group's signals, aligned for vectors.
#[repr(align(64))]
pub struct Signals(pub [Tick; GROUP_TAPS]);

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
        (self.taps, self.is_audible) = ([Tap::FREE; GROUP_TAPS], false);
    }

    pub fn silence(&mut self) {
        self.filters.silence();
    }

    /// Starts a step, and frees the taps that have faded out.
    pub fn step(&mut self, conditions: &Conditions) {
        for (lane, tap) in self.taps.iter_mut().enumerate().filter(|(_, tap)| tap.life != Life::Free) {
            let was_audible = tap.is_audible();
            match tap.step(conditions) {
                Some(gains) if was_audible => self.filters.glide(lane, &gains),
                Some(gains) if tap.is_audible() => self.filters.jump(lane, &gains),
                Some(_) => tap.is_spectrum_new = true,
                None => {}
            }
            if matches!(tap.life, Life::New { .. }) {
                tap.life = Life::Following;
            }
            if tap.fade.target == 0.0 && !tap.is_audible() {
                *tap = Tap::FREE;
                self.filters.jump(lane, &[1.0; BAND_COUNT]);
            }
        }
        self.is_audible = self.taps.iter().any(Tap::is_audible);
        self.is_ramping = self.taps.iter().any(|tap| tap.slopes != [0.0; MAX_CHANNELS]);
    }

    /// Adds its taps to `bus`, in a tick that starts `elapsed` frames into the step.
    #[inline(always)]
    pub fn play<S: Simd>(
        &mut self,
        simd: S,
        frames: &Range<usize>,
        elapsed: usize,
        line: &SplineLine,
        Signals(signals): &mut Signals,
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
        for block in frames.start / BLOCK_FRAMES..frames.end.div_ceil(BLOCK_FRAMES) {
            let first = block.min(TICK_FRAMES / BLOCK_FRAMES - 1) * BLOCK_FRAMES;
            self.encode(simd, first, signals, |tap| &tap.gains, bus);
            if self.is_ramping {
                // A gain's slope acts on the signal times the frames that have passed.
                for vector in (first..first + BLOCK_FRAMES).step_by(LANES) {
                    let passed = f32x8::load_array(simd, [0.0, 1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0])
                        + (elapsed + vector) as i32 as f32;
                    for signal in signals.iter_mut() {
                        (f32x8::from_slice(simd, &signal[vector..][..LANES]) * passed)
                            .store_slice(&mut signal[vector..][..LANES]);
                    }
                }
                self.encode(simd, first, signals, |tap| &tap.slopes, bus);
            }
        }
    }

    #[inline(always)]
    fn encode<S: Simd>(
        &self,
        simd: S,
        first: usize,
        signals: &[Tick; GROUP_TAPS],
        gains_of: impl Fn(&Tap) -> &[f32; MAX_CHANNELS],
        bus: &mut [Tick; MAX_CHANNELS],
    ) {
        for (pair, channels) in bus.as_chunks_mut::<2>().0.iter_mut().enumerate() {
            let mut sums = [load_block(simd, &channels[0], first), load_block(simd, &channels[1], first)];
            for (tap, signal) in self.taps.iter().zip(signals) {
                let (gains, block) = (&gains_of(tap)[2 * pair..][..2], load_block(simd, signal, first));
                for vector in 0..BLOCK_VECTORS {
                    sums[0][vector] = block[vector].mul_add(gains[0], sums[0][vector]);
                    sums[1][vector] = block[vector].mul_add(gains[1], sums[1][vector]);
                }
            }
            for (sums, channel) in sums.iter().zip(channels) {
                for (vector, sum) in sums.iter().enumerate() {
                    sum.store_slice(&mut channel[first + vector * LANES..][..LANES]);
                }
            }
        }
    }
}

#[inline(always)]
fn load_block<S: Simd>(simd: S, signal: &Tick, first: usize) -> [f32x8<S>; BLOCK_VECTORS] {
    let vectors = signal[first..][..BLOCK_FRAMES].as_chunks::<LANES>().0;
    [vectors[0].simd_into(simd), vectors[1].simd_into(simd), vectors[2].simd_into(simd), vectors[3].simd_into(simd)]
}
