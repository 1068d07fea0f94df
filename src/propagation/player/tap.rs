//! One path as it is played: where it reads the line, and how it enters the bus.

use std::array::from_fn;

use super::line::{SHORTEST_DELAY_FRAMES, STEEPEST_SLOPE};
use super::{STEP_FRAMES, TapAim};
use crate::dsp::bands::{BAND_COUNT, Bands};
use crate::dsp::ramp::Ramp;
use crate::propagation::Directivity;
use crate::propagation::reflections::{NEAREST_M, Reflection};
use crate::space::harmonics::{MAX_CHANNELS, encode};
use crate::space::panning::{RegionHint, SpeakerArray};

const PER_FRAME: f32 = 1.0 / STEP_FRAMES as f32;
/// A moving tap keeps its filter until a band is off by this ratio of the loudest. A filter at rest costs half as much.
const MOVING_SPECTRUM_TOLERANCE: f32 = 0.08;

/// A delay in frames, at the start of the step and at its end.
#[derive(Clone, Copy, Default)]
pub struct TapDelay {
    start: f64,
    end: f64,
}

impl TapDelay {
    pub fn slope(&self) -> f32 {
        (self.end - self.start) as f32 * PER_FRAME
    }

    pub fn after(&self, frames: usize) -> f64 {
        self.start + (self.end - self.start) * f64::from(frames as f32 * PER_FRAME)
    }

    pub fn longest(&self) -> f64 {
        self.start.max(self.end)
    }

    /// Starts a step that stays where the last one ended.
    pub fn hold(&mut self) {
        self.start = self.end;
    }

    pub fn ramp_to(&mut self, target: f64) {
        let farthest = f64::from(STEEPEST_SLOPE) * STEP_FRAMES as f64;
        self.end = target.clamp(self.start - farthest, self.start + farthest);
    }

    pub fn at(frames: f64) -> Self {
        Self { start: frames, end: frames }
    }
}

/// A level that reaches its target in a whole number of steps.
#[derive(Clone, Copy, Default)]
pub struct TapFade {
    /// The level at the end of the step.
    pub level: f32,
    pub target: f32,
    steps_left: u32,
}

impl TapFade {
    pub fn ramp_to(&mut self, target: f32, steps: u32) {
        if steps == 0 {
            self.level = target;
        }
        if target != self.target || steps < self.steps_left {
            self.target = target;
            self.steps_left = steps;
        }
    }

    pub fn step(&mut self) {
        self.level += (self.target - self.level) / self.steps_left.max(1) as f32;
        self.steps_left = self.steps_left.saturating_sub(1);
        if self.steps_left == 0 {
            self.level = self.target;
        }
    }

    pub fn is_settled(&self) -> bool {
        self.level == self.target
    }
}

/// The values that are common to all taps in one step.
#[derive(Clone, Copy)]
pub struct TapContext {
    pub aim: TapAim,
    /// Whether the taps are silent, and so may be at their targets from the start of the step.
    pub jump: bool,
    pub facing: glam::Vec3,
    pub straight_m: f32,
    pub sound_speed_m_s: f32,
    pub frames_per_s: f32,
    pub longest_delay_frames: f64,
    /// The gain of all reflections, if early and late ones have the same.
    pub common_gain: Option<f32>,
}

impl TapContext {
    /// The delay of what comes `excess_s` after the straight-line arrival, or nothing if the line is too short for it.
    pub fn delay_frames(&self, excess_s: f32) -> Option<f64> {
        let straight_s = if self.aim.propagation_delay { self.straight_m / self.sound_speed_m_s } else { 0.0 };
        let frames = (f64::from(straight_s) + f64::from(excess_s)) * f64::from(self.frames_per_s);
        (frames <= self.longest_delay_frames).then_some(frames.max(SHORTEST_DELAY_FRAMES))
    }

    pub fn predelay_s(&self) -> f32 {
        1e-3 * self.aim.controls.predelay_ms
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum TapState {
    Free,
    Following,
    /// The tap belongs to the position before a cut, and stays there while it fades.
    Frozen,
}

#[derive(Clone, Copy)]
pub struct Tap {
    pub state: TapState,
    pub path: Reflection,
    /// The path's gains under the decay controls are `fade` times `spectrum`, whose largest is 1.
    pub fade: TapFade,
    spectrum: Bands,
    pub is_spectrum_new: bool,
    /// The spectrum that the filter was last given.
    filter_spectrum: Bands,
    pub delay: TapDelay,
    /// The tap's gain, and that gain at the end of the step before the fade.
    pub level: Ramp,
    unfaded_level: f32,
    /// Its direction as a gain into each channel of the bus: at the start of the step, its change per frame, and at the end.
    pub panning: [f32; MAX_CHANNELS],
    pub panning_slopes: [f32; MAX_CHANNELS],
    end_panning: [f32; MAX_CHANNELS],
    /// The steepest of those slopes.
    pub turn_per_frame: f32,
    region: RegionHint,
}

impl Tap {
    pub const FREE: Self = Self {
        state: TapState::Free,
        path: Reflection::straight([0.0; BAND_COUNT]),
        fade: TapFade { level: 0.0, target: 0.0, steps_left: 0 },
        spectrum: [1.0; BAND_COUNT],
        is_spectrum_new: false,
        filter_spectrum: [1.0; BAND_COUNT],
        delay: TapDelay { start: 0.0, end: 0.0 },
        level: Ramp::SILENT,
        unfaded_level: 0.0,
        panning: [0.0; MAX_CHANNELS],
        panning_slopes: [0.0; MAX_CHANNELS],
        end_panning: [0.0; MAX_CHANNELS],
        turn_per_frame: 0.0,
        region: RegionHint::NONE,
    };

    pub fn is_audible(&self) -> bool {
        !self.level.is_silent()
    }

    pub fn is_steady(&self) -> bool {
        self.level.is_steady() && self.turn_per_frame == 0.0 && self.delay.slope() == 0.0 && self.fade.is_settled()
    }

    /// Takes a path's latest gains. A longer decay is less absorption, so the unabsorbed part is raised to 1 / scale.
    pub fn follow(&mut self, path: &Reflection, decay_scales: Option<&Bands>, fade_steps: u32) {
        self.path = *path;
        let gains = decay_scales.map_or(path.gains, |scales| {
            from_fn(|band| path.gains[band] * path.unabsorbed[band].max(1e-3).powf(scales[band].recip() - 1.0))
        });
        let level = peak(&gains);
        if level.is_normal() {
            self.spectrum = gains.map(|gain| gain / level);
            self.is_spectrum_new = true;
        }
        self.fade.ramp_to(level, fade_steps);
    }

    /// Starts a step, as a point between loudspeakers if it `is_point`. Returns the gains for the tap's filter, if they
    /// may have changed.
    #[inline]
    pub fn step(&mut self, context: &TapContext, is_point: bool) -> Option<Bands> {
        let glides = self.level.target() != 0.0 && !context.jump;
        self.panning = self.end_panning;
        self.delay.hold();
        if context.jump {
            self.fade.ramp_to(self.fade.target, 0);
        }
        self.fade.step();
        let spectrum = if self.state == TapState::Frozen { None } else { self.aim(context, is_point, glides) };
        if is_point && context.aim.speakers.is_none() {
            self.unfaded_level = 0.0;
        }
        self.level.aim(self.unfaded_level * self.fade.level, context.jump);
        if !glides {
            self.panning = self.end_panning;
        }
        self.panning_slopes = from_fn(|channel| (self.end_panning[channel] - self.panning[channel]) * PER_FRAME);
        self.turn_per_frame = crate::dsp::peak(&self.panning_slopes);
        spectrum
    }

    fn aim(&mut self, context: &TapContext, is_point: bool, glides: bool) -> Option<Bands> {
        let TapContext { aim, .. } = context;
        let offset = self.path.image_transform.transform_point3(aim.source.position) - aim.listener;
        let (arrival, length_m) = offset.normalize_and_length();
        let (delay_frames, control_gain) = if self.path.order == 0 {
            (context.delay_frames(0.0), aim.direct_gain)
        } else {
            let excess_s = (length_m - context.straight_m).max(0.0) / context.sound_speed_m_s * aim.controls.size_scale;
            let gain = context.common_gain.unwrap_or_else(|| aim.controls.gain_after(excess_s));
            (context.delay_frames(excess_s + context.predelay_s()), gain)
        };
        let in_reach = delay_frames.unwrap_or(context.longest_delay_frames);
        if glides {
            self.delay.ramp_to(in_reach);
        } else {
            self.delay = TapDelay::at(in_reach);
        }

        // The image source faces in the reflected direction, and radiates along the line to the listener.
        let radiated = match aim.directivity {
            Directivity::Omni => [1.0; BAND_COUNT],
            pattern => pattern.gains(-self.path.image_transform.transform_vector3(context.facing).dot(arrival)),
        };
        let loudest = peak(&radiated);
        self.unfaded_level =
            if delay_frames.is_some() { control_gain * loudest / length_m.max(NEAREST_M) } else { 0.0 };
        if !is_point {
            self.end_panning = encode(arrival);
        } else if let Some((layout, head)) = aim.speakers {
            self.end_panning = SpeakerArray::of(layout).panner.gains_near(head.inverse() * arrival, &mut self.region);
        }

        if aim.directivity != Directivity::Voice {
            return self.take_new_spectrum();
        }
        Some(from_fn(|band| self.spectrum[band] * radiated[band] / loudest))
    }

    fn take_new_spectrum(&mut self) -> Option<Bands> {
        let error = || peak(&from_fn(|band| (self.spectrum[band] - self.filter_spectrum[band]).abs()));
        if !self.is_spectrum_new || (self.delay.slope() != 0.0 && error() < MOVING_SPECTRUM_TOLERANCE) {
            return None;
        }
        self.is_spectrum_new = false;
        self.filter_spectrum = self.spectrum;
        Some(self.spectrum)
    }
}

fn peak(gains: &Bands) -> f32 {
    gains.iter().fold(0.0, |most, &gain| if gain > most { gain } else { most })
}
