//! Minimum-phase filters that follow eight band gains, for many channels at once.
//!
//! Each channel is a level and a cascade of shelves. The two glide apart, since a level is cheap to change and may
//! reach zero, while a shape must move in decibels to stay between its two ends.

mod design;
mod lanes;
#[cfg(test)]
mod tests;

use std::ops::Range;

use fearless_simd::Level;

use self::design::{Designer, NEPERS_PER_DB, Shape};
use self::lanes::{LANE_COUNT, LaneFilters};
use super::bands::{BAND_COUNT, Bands};
use super::{SILENT_TICK, TICK_FRAMES, Tick};

const FLAT: Bands = [1.0; BAND_COUNT];
const GLIDE_S: f32 = 0.01;
/// Coefficients move in straight lines, which stay close to a line in decibels for this far.
const LONGEST_STRIDE: f32 = 1.5 * NEPERS_PER_DB;
/// A shape within this share (0.1 dB) of the last one in every band is not worth a new design.
const SAME_SHAPE: f32 = 0.012;

/// A filter for each of a fixed number of channels, all flat at first. Gains are amplitudes, and not negative.
pub struct BandFilterBank {
    designer: Designer,
    channels: Vec<Channel>,
    groups: Vec<LaneFilters>,
    glide_ticks: u32,
    simd_level: Level,
}

#[derive(Clone, Default)]
struct Channel {
    /// The loudest band's gain at the start of the tick.
    level: f32,
    target_level: f32,
    level_ticks_left: u32,
    /// The gains that `target` was designed for, over their largest.
    asked: Bands,
    shape: Shape,
    target: Shape,
    /// Ticks until the target, and until the end of the present straight line of coefficients.
    ticks_left: u32,
    stride_ticks_left: u32,
}

impl BandFilterBank {
    pub fn new(rate_hz: u32, channel_count: usize) -> Self {
        let group_count = channel_count.div_ceil(LANE_COUNT);
        let mut bank = Self {
            designer: Designer::new(rate_hz),
            channels: vec![Channel::default(); group_count * LANE_COUNT],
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

    /// Forgets the signals, and keeps the gains.
    pub fn silence(&mut self) {
        self.groups.iter_mut().for_each(|group| (0..LANE_COUNT).for_each(|lane| group.silence(lane)));
    }

    /// Starts a channel afresh, for a new signal.
    pub fn jump(&mut self, channel: usize, gains: &Bands) {
        let (level, asked) = level_and_shape(gains);
        let asked = asked.unwrap_or(FLAT);
        let shape = if asked == FLAT { Shape::default() } else { self.designer.shape(&asked) };
        self.channels[channel] =
            Channel { level, target_level: level, asked, shape, target: shape, ..Channel::default() };
        let group = &mut self.groups[channel / LANE_COUNT];
        group.hold(channel % LANE_COUNT, self.designer.cascade(&shape));
        group.silence(channel % LANE_COUNT);
    }

    /// Moves to `gains` in 10 ms, or at about 1 dB per millisecond if that is slower. Cheap if little has changed.
    pub fn glide(&mut self, channel: usize, gains: &Bands) {
        self.glide_unless_near(channel, gains, SAME_SHAPE);
    }

    /// The same, but the shape stays as it is while every band is within the share `tolerance` of it.
    pub fn glide_unless_near(&mut self, channel: usize, gains: &Bands, tolerance: f32) {
        let (level, asked) = level_and_shape(gains);
        let state = &mut self.channels[channel];
        if level != state.target_level {
            (state.target_level, state.level_ticks_left) = (level, self.glide_ticks);
        }
        let Some(asked) = asked.filter(|asked| *asked != state.asked) else { return };
        let is_close = asked.iter().zip(&state.asked).all(|(new, old)| (new - old).abs() <= tolerance * old);
        if is_close && asked != FLAT {
            return;
        }
        (state.asked, state.target) = (asked, self.designer.shape(&asked));
        let strides = (state.shape.distance(&state.target) / LONGEST_STRIDE).ceil() as u32;
        state.ticks_left = self.glide_ticks.max(strides);
        state.begin_stride(&self.designer, &mut self.groups[channel / LANE_COUNT], channel % LANE_COUNT);
    }

    /// Filters the first `channels.len()` channels in place; the others wait. Eight cost what one does.
    pub fn process(&mut self, frames: Range<usize>, channels: &mut [Tick]) {
        let groups = self.groups.iter_mut().zip(self.channels.chunks_mut(LANE_COUNT));
        for ((group, states), signals) in groups.zip(channels.chunks_mut(LANE_COUNT)) {
            let is_gliding = states.iter().any(|state| state.ticks_left > 0);
            if is_gliding || states.iter().any(|state| state.asked != FLAT) {
                filter_group(group, self.simd_level, is_gliding, frames.clone(), signals);
            }
            for (state, signal) in states.iter_mut().zip(signals) {
                state.apply_level(frames.clone(), signal);
            }
            if is_gliding && frames.end == TICK_FRAMES {
                group.advance_a_tick();
                for (lane, state) in states.iter_mut().enumerate() {
                    state.advance_shape(&self.designer, group, lane);
                }
            }
        }
    }
}

impl Channel {
    fn apply_level(&mut self, frames: Range<usize>, signal: &mut Tick) {
        if self.level_ticks_left == 0 {
            if self.level != 1.0 {
                signal[frames].iter_mut().for_each(|sample| *sample *= self.level);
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

    fn begin_stride(&mut self, designer: &Designer, group: &mut LaneFilters, lane: usize) {
        let share = LONGEST_STRIDE / self.shape.distance(&self.target);
        self.stride_ticks_left = ((share * self.ticks_left as f32) as u32).clamp(1, self.ticks_left);
        let end = self.shape.toward(&self.target, self.stride_ticks_left as f32 / self.ticks_left as f32);
        group.head_for(lane, designer.cascade(&end), self.stride_ticks_left);
    }

    fn advance_shape(&mut self, designer: &Designer, group: &mut LaneFilters, lane: usize) {
        if self.ticks_left == 0 {
            return;
        }
        self.shape = self.shape.toward(&self.target, 1.0 / self.ticks_left as f32);
        self.ticks_left -= 1;
        self.stride_ticks_left -= 1;
        if self.ticks_left == 0 {
            self.shape = self.target;
            group.hold(lane, designer.cascade(&self.target));
            if self.asked == FLAT {
                // The group may now be skipped, and must not wake with an old signal in it.
                group.silence(lane);
            }
        } else if self.stride_ticks_left == 0 {
            self.begin_stride(designer, group, lane);
        }
    }
}

/// The largest gain, and all of them over it. Silence has no shape, and neither has what is not a number.
fn level_and_shape(gains: &Bands) -> (f32, Option<Bands>) {
    let level = gains.iter().fold(0.0f32, |most, &gain| most.max(gain));
    if level.is_normal() { (level, Some(gains.map(|gain| (gain / level).max(0.0)))) } else { (0.0, None) }
}

fn filter_group(group: &mut LaneFilters, level: Level, is_gliding: bool, frames: Range<usize>, signals: &mut [Tick]) {
    if let Some(full) = signals.first_chunk_mut() {
        return group.process(level, is_gliding, frames, full);
    }
    let mut padded = [SILENT_TICK; LANE_COUNT];
    padded[..signals.len()].copy_from_slice(signals);
    group.process(level, is_gliding, frames, &mut padded);
    signals.copy_from_slice(&padded[..signals.len()]);
}
