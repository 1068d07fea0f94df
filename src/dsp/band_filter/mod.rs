//! Minimum-phase filters that follow eight band gains, for many channels at once.
//!
//! Each channel is a level and a cascade of shelves. The two glide separately, since a level is cheap to change and may
//! reach zero, while a shape must move in decibels to stay between its two ends.

mod design;
mod lanes;
#[cfg(test)]
mod tests;

use std::ops::Range;

use fearless_simd::Level;

use self::design::{NEPERS_PER_DB, ShelfDesigner, ShelfShape};
use self::lanes::{HALF_LANE_COUNT, LANE_COUNT, LaneFilters};
use super::bands::{BAND_COUNT, Bands};
use super::{SILENT_TICK, TICK_FRAMES, Tick};

const FLAT: Bands = [1.0; BAND_COUNT];
const GLIDE_S: f32 = 0.01;
/// Coefficients move in straight lines, which stay close to a line in decibels for this far.
const MAX_RAMP_NEPERS: f32 = 1.5 * NEPERS_PER_DB;
/// A shape within this fraction (0.1 dB) of the last one in every band is not worth a new design.
const SHAPE_TOLERANCE: f32 = 0.012;

/// [`BandFilterBank::process`] is quickest for a multiple of this many channels.
pub const BATCH_CHANNELS: usize = HALF_LANE_COUNT;

/// A filter for each of a fixed number of channels, all flat at first. Gains are amplitudes, and not negative.
pub struct BandFilterBank {
    designer: ShelfDesigner,
    channels: Vec<ChannelState>,
    groups: Vec<LaneFilters>,
    glide_ticks: u32,
    simd_level: Level,
}

#[derive(Clone, Default)]
struct ChannelState {
    /// The loudest band's gain at the start of the tick.
    level: f32,
    target_level: f32,
    level_ticks_left: u32,
    /// The gains that `target` was designed for, divided by their largest.
    requested_gains: Bands,
    shape: ShelfShape,
    target: ShelfShape,
    /// Ticks until the target, and until the end of the present straight line of coefficients.
    ticks_left: u32,
    ramp_ticks_left: u32,
}

impl BandFilterBank {
    pub fn new(rate_hz: u32, channel_count: usize) -> Self {
        let group_count = channel_count.div_ceil(LANE_COUNT);
        let mut bank = Self {
            designer: ShelfDesigner::new(rate_hz),
            channels: vec![ChannelState::default(); group_count * LANE_COUNT],
            groups: vec![LaneFilters::default(); group_count],
            glide_ticks: (GLIDE_S * rate_hz as f32 / TICK_FRAMES as f32).ceil() as u32,
            simd_level: Level::new(),
        };
        bank.reset();
        bank
    }

    /// Makes every channel flat and silent.
    pub fn reset(&mut self) {
        for channel in 0..self.channels.len() {
            self.jump(channel, &FLAT);
        }
    }

    /// Clears the filters' states, and keeps the gains.
    pub fn silence(&mut self) {
        for group in &mut self.groups {
            for lane in 0..LANE_COUNT {
                group.silence(lane);
            }
        }
    }

    /// Sets a channel's gains at once and clears its state, for a new signal.
    pub fn jump(&mut self, channel: usize, gains: &Bands) {
        let (level, requested_gains) = level_and_shape(gains);
        let requested_gains = requested_gains.unwrap_or(FLAT);
        let shape = if requested_gains == FLAT { ShelfShape::default() } else { self.designer.shape(&requested_gains) };
        self.channels[channel] = ChannelState {
            level,
            target_level: level,
            requested_gains,
            shape,
            target: shape,
            ..ChannelState::default()
        };
        let group = &mut self.groups[channel / LANE_COUNT];
        group.hold(channel % LANE_COUNT, self.designer.cascade(&shape));
        group.silence(channel % LANE_COUNT);
    }

    /// Moves to `gains` in 10 ms, or at about 1 dB per millisecond if that is slower. Cheap if little has changed.
    pub fn glide(&mut self, channel: usize, gains: &Bands) {
        self.glide_unless_near(channel, gains, SHAPE_TOLERANCE);
    }

    /// Like [`Self::glide`], but keeps the shape while every band is within the fraction `tolerance` of it.
    pub fn glide_unless_near(&mut self, channel: usize, gains: &Bands, tolerance: f32) {
        let (level, requested_gains) = level_and_shape(gains);
        let state = &mut self.channels[channel];
        if level != state.target_level {
            state.target_level = level;
            state.level_ticks_left = self.glide_ticks;
        }
        let Some(requested_gains) = requested_gains.filter(|requested_gains| *requested_gains != state.requested_gains)
        else {
            return;
        };
        let is_close =
            requested_gains.iter().zip(&state.requested_gains).all(|(new, old)| (new - old).abs() <= tolerance * old);
        if is_close && requested_gains != FLAT {
            return;
        }
        state.requested_gains = requested_gains;
        state.target = self.designer.shape(&requested_gains);
        let ramp_count = (state.shape.distance(&state.target) / MAX_RAMP_NEPERS).ceil() as u32;
        state.ticks_left = self.glide_ticks.max(ramp_count);
        state.begin_ramp(&self.designer, &mut self.groups[channel / LANE_COUNT], channel % LANE_COUNT);
    }

    /// Ends every glide at once. That is for a pause in the signal, since glides move only in [`Self::process`].
    pub fn finish_glides(&mut self) {
        for (channel, state) in self.channels.iter_mut().enumerate() {
            state.level = state.target_level;
            state.level_ticks_left = 0;
            if std::mem::take(&mut state.ticks_left) > 0 {
                state.shape = state.target;
                self.groups[channel / LANE_COUNT].hold(channel % LANE_COUNT, self.designer.cascade(&state.target));
            }
        }
    }

    /// The level that a channel has or glides to, and its gains divided by that.
    pub fn target(&self, channel: usize) -> (f32, Bands) {
        (self.channels[channel].target_level, self.channels[channel].requested_gains)
    }

    /// Filters the first `channels.len()` channels in place; the others wait. Eight channels cost what one does, and
    /// with AVX-512 so do sixteen.
    pub fn process(&mut self, frames: Range<usize>, channels: &mut [Tick]) {
        let groups = self.groups.iter_mut().zip(self.channels.chunks_mut(LANE_COUNT));
        for ((group, states), signals) in groups.zip(channels.chunks_mut(LANE_COUNT)) {
            let is_gliding = states.iter().any(|state| state.ticks_left > 0);
            if is_gliding || states[..signals.len()].iter().any(|state| state.requested_gains != FLAT) {
                filter_group(group, self.simd_level, is_gliding, frames.clone(), signals);
            }
            for (state, signal) in states.iter_mut().zip(signals) {
                state.apply_level(frames.clone(), signal);
            }
            if is_gliding && frames.end == TICK_FRAMES {
                group.advance_tick();
                for (lane, state) in states.iter_mut().enumerate() {
                    state.advance_shape(&self.designer, group, lane);
                }
            }
        }
    }
}

impl ChannelState {
    fn apply_level(&mut self, frames: Range<usize>, signal: &mut Tick) {
        if self.level_ticks_left == 0 {
            if self.level != 1.0 {
                for sample in &mut signal[frames] {
                    *sample *= self.level;
                }
            }
            return;
        }
        let slope = (self.target_level - self.level) / (self.level_ticks_left as usize * TICK_FRAMES) as f32;
        for (frame, sample) in (frames.start as i32..).zip(&mut signal[frames.clone()]) {
            *sample *= self.level + slope * frame as f32;
        }
        if frames.end == TICK_FRAMES {
            self.level_ticks_left -= 1;
            self.level = self.target_level - slope * (self.level_ticks_left as usize * TICK_FRAMES) as f32;
        }
    }

    fn begin_ramp(&mut self, designer: &ShelfDesigner, group: &mut LaneFilters, lane: usize) {
        let fraction = MAX_RAMP_NEPERS / self.shape.distance(&self.target);
        self.ramp_ticks_left = ((fraction * self.ticks_left as f32) as u32).clamp(1, self.ticks_left);
        let end = self.shape.lerp(&self.target, self.ramp_ticks_left as f32 / self.ticks_left as f32);
        group.ramp_to(lane, designer.cascade(&end), self.ramp_ticks_left);
    }

    fn advance_shape(&mut self, designer: &ShelfDesigner, group: &mut LaneFilters, lane: usize) {
        if self.ticks_left == 0 {
            return;
        }
        self.shape = self.shape.lerp(&self.target, 1.0 / self.ticks_left as f32);
        self.ticks_left -= 1;
        self.ramp_ticks_left -= 1;
        if self.ticks_left == 0 {
            self.shape = self.target;
            group.hold(lane, designer.cascade(&self.target));
            if self.requested_gains == FLAT {
                // The group may now be skipped, and must not wake with an old signal in it.
                group.silence(lane);
            }
        } else if self.ramp_ticks_left == 0 {
            self.begin_ramp(designer, group, lane);
        }
    }
}

/// The largest gain, and all gains divided by it. Gains that are silent or not numbers have no shape.
fn level_and_shape(gains: &Bands) -> (f32, Option<Bands>) {
    let level = gains.iter().fold(0.0f32, |most, &gain| most.max(gain));
    if level.is_normal() { (level, Some(gains.map(|gain| (gain / level).max(0.0)))) } else { (0.0, None) }
}

fn filter_group(
    group: &mut LaneFilters,
    simd_level: Level,
    is_gliding: bool,
    frames: Range<usize>,
    signals: &mut [Tick],
) {
    if signals.len().is_multiple_of(HALF_LANE_COUNT) {
        return group.process(simd_level, is_gliding, frames, signals);
    }
    let mut padded = [SILENT_TICK; LANE_COUNT];
    padded[..signals.len()].copy_from_slice(signals);
    group.process(simd_level, is_gliding, frames, &mut padded[..signals.len().next_multiple_of(HALF_LANE_COUNT)]);
    signals.copy_from_slice(&padded[..signals.len()]);
}
