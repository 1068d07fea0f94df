//! Sixteen taps, which are filtered and encoded together.

use std::ops::Range;

use fearless_simd::{f32x16, prelude::*};
use fearless_simd_macros::simd;

use super::line::{LANE_NUMBERS, LANES, MIDDLE_LANE, SplineLine, vectors_of};
use super::resting::RestingTap;
use super::tap::TapDelay;
use super::tap::{Tap, TapContext, TapState};
use crate::dsp::band_filter::{BATCH_CHANNELS, BandFilterBank};
use crate::dsp::bands::BAND_COUNT;
use crate::dsp::bus::TickBus;
use crate::dsp::ramp::{Piece, Ramp, mix_over_tick};
use crate::dsp::{TICK_FRAMES, Tick};
use crate::space::harmonics::MAX_CHANNELS;

pub const GROUP_TAPS: usize = 2 * BATCH_CHANNELS;
/// One reflection among dozens can be off by this fraction (0.5 dB) in a band. A filter at rest costs half as much.
const SPECTRUM_TOLERANCE: f32 = 0.06;

/// A tap's panning is held through each vector of frames while it changes by less than this over one. That halves the
/// work of encoding, and the error is 77 dB or more under the tap. It holds for a walk, 3 m from the image source.
const MAX_HELD_CHANGE: f32 = 5e-4;

/// Scratch for one group's signals, aligned for vectors.
#[repr(align(64))]
pub struct GroupSignals(pub [Tick; GROUP_TAPS]);

pub struct TapGroup {
    pub taps: [Tap; GROUP_TAPS],
    filters: BandFilterBank,
    /// The taps from this one on are silent. It is a whole number of batches.
    played_count: usize,
    /// Whether its taps are points between loudspeakers, and not ambisonic.
    has_points: bool,
}

impl TapGroup {
    pub fn new(rate_hz: u32, has_points: bool) -> Self {
        let filters = BandFilterBank::new(rate_hz, GROUP_TAPS);
        Self { taps: [Tap::FREE; GROUP_TAPS], filters, played_count: 0, has_points }
    }

    pub fn reset(&mut self) {
        self.filters.reset();
        self.taps = [Tap::FREE; GROUP_TAPS];
        self.played_count = 0;
    }

    pub fn silence(&mut self) {
        self.filters.silence();
    }

    /// Starts a step, and frees the taps that have faded out.
    pub fn step(&mut self, context: &TapContext) {
        for (lane, tap) in self.taps.iter_mut().enumerate().filter(|(_, tap)| tap.state != TapState::Free) {
            let was_audible = tap.is_audible();
            match tap.step(context, self.has_points) {
                Some(gains) if was_audible => self.filters.glide_unless_near(lane, &gains, SPECTRUM_TOLERANCE),
                Some(gains) if tap.is_audible() => self.filters.jump(lane, &gains),
                Some(_) => tap.is_spectrum_new = true,
                None => {}
            }

            if tap.fade.target == 0.0 && !tap.is_audible() {
                *tap = Tap::FREE;
                self.filters.jump(lane, &[1.0; BAND_COUNT]);
            }
        }
        if context.jump {
            self.filters.finish_glides();
        }
        let audible_count = self.taps.iter().rposition(Tap::is_audible).map_or(0, |last| last + 1);
        self.played_count = audible_count.next_multiple_of(BATCH_CHANNELS);
    }

    /// The taps that are heard, as they are once nothing changes.
    pub fn resting_taps(&self) -> impl Iterator<Item = RestingTap> {
        self.taps.iter().enumerate().filter(|(_, tap)| tap.is_audible()).map(|(lane, tap)| {
            let (level, spectrum) = self.filters.target(lane);
            let gains = tap.panning.map(|gain| gain * tap.level.target() * level);
            RestingTap { delay_frames: tap.delay.longest(), gains, spectrum }
        })
    }

    /// A group that plays up to [`GROUP_TAPS`] taps, which never change.
    pub fn of_resting(rate_hz: u32, resting: &[RestingTap]) -> Self {
        let mut group = Self::new(rate_hz, false);
        for (lane, (tap, resting)) in group.taps.iter_mut().zip(resting).enumerate() {
            tap.delay = TapDelay::at(resting.delay_frames);
            tap.panning = resting.gains;
            tap.level = Ramp::UNITY;
            group.filters.jump(lane, &resting.spectrum);
        }
        Self { played_count: resting.len().next_multiple_of(BATCH_CHANNELS), ..group }
    }

    /// Adds the group's taps to `bus`.
    #[inline(always)]
    pub fn play<S: Simd>(
        &mut self,
        simd: S,
        piece: &Piece,
        line: &SplineLine,
        GroupSignals(signals): &mut GroupSignals,
        bus: &mut TickBus,
    ) {
        if self.played_count == 0 {
            return;
        }
        let &Piece { ref frames, tick_offset: elapsed } = piece;
        let signals = &mut signals[..self.played_count];
        read_taps(simd, &self.taps, frames, elapsed, line, signals);
        self.filters.process(frames.clone(), signals);
        for (tap, signal) in self.taps.iter().zip(signals.iter_mut()) {
            tap.level.apply(piece, signal);
        }
        if self.has_points {
            return pan_taps(simd, &self.taps, signals, frames, elapsed, bus);
        }
        if frames.len() < TICK_FRAMES {
            for signal in signals.iter_mut() {
                signal[..frames.start].fill(0.0);
                signal[frames.end..].fill(0.0);
            }
        }
        for (taps, signals) in self.taps.as_chunks().0.iter().zip(signals.as_chunks().0) {
            encode_taps(simd, taps, signals, frames, elapsed, bus.all_mut());
        }
    }
}

#[simd]
fn read_taps<S: Simd>(
    simd: S,
    taps: &[Tap],
    frames: &Range<usize>,
    elapsed: usize,
    line: &SplineLine,
    signals: &mut [Tick],
) {
    for (tap, signal) in taps.iter().zip(signals) {
        if tap.is_audible() {
            line.read(simd, frames, tap.delay.after(elapsed), tap.delay.slope(), signal);
        } else {
            signal.fill(0.0);
        }
    }
}

/// Adds each tap's signal to the few speakers that it has. The tick starts `elapsed` frames into the step.
#[simd]
fn pan_taps<S: Simd>(_: S, taps: &[Tap], signals: &[Tick], frames: &Range<usize>, elapsed: usize, bus: &mut TickBus) {
    for (tap, signal) in taps.iter().zip(signals).filter(|(tap, _)| tap.is_audible()) {
        for (channel, (gain, slope)) in tap.panning.into_iter().zip(tap.panning_slopes).enumerate() {
            if gain != 0.0 || slope != 0.0 {
                let ends = [elapsed, elapsed + TICK_FRAMES].map(|frames| gain + slope * frames as f32);
                mix_over_tick(frames.clone(), ends, signal, &mut bus.channels_mut(channel + 1)[channel]);
            }
        }
    }
}

/// Adds each tap's signal to each channel. The tick starts `elapsed` frames into the step.
#[simd]
fn encode_taps<S: Simd>(
    simd: S,
    taps: &[Tap; BATCH_CHANNELS],
    signals: &[Tick; BATCH_CHANNELS],
    frames: &Range<usize>,
    elapsed: usize,
    bus: &mut [Tick; MAX_CHANNELS],
) {
    let is_turning_fast = taps.iter().any(|tap| tap.turn_per_frame * LANES as f32 > MAX_HELD_CHANGE);
    let from_middle = f32x16::load_array(simd, LANE_NUMBERS) - MIDDLE_LANE;
    for first in vectors_of(frames) {
        let middle_frame = (elapsed + first) as i32 as f32 + MIDDLE_LANE;

        let mut samples = [f32x16::splat(simd, 0.0); BATCH_CHANNELS];
        let mut middle_pannings = [[0.0; MAX_CHANNELS]; BATCH_CHANNELS];
        for (index, tap) in taps.iter().enumerate() {
            samples[index] = f32x16::from_slice(simd, &signals[index][first..][..LANES]);
            f32x16::load_array_ref(simd, &tap.panning_slopes)
                .mul_add(middle_frame, f32x16::load_array_ref(simd, &tap.panning))
                .store_array(&mut middle_pannings[index]);
        }
        for (channel, output) in bus.iter_mut().enumerate() {
            let output = &mut output[first..][..LANES];
            let mut sum = f32x16::from_slice(simd, output);
            for tap in 0..BATCH_CHANNELS {
                sum = samples[tap].mul_add(middle_pannings[tap][channel], sum);
            }
            if is_turning_fast {
                let mut change = f32x16::splat(simd, 0.0);
                for tap in 0..BATCH_CHANNELS {
                    change = samples[tap].mul_add(taps[tap].panning_slopes[channel], change);
                }
                sum = change.mul_add(from_middle, sum);
            }
            sum.store_slice(output);
        }
    }
}
