//! Designs the tail of a traced room for a source and a listener: interpolates its energy, then synthesises that.

use std::sync::Arc;

use glam::Vec3;

use super::{Designer, EnergyField, ProbeInterpolator, TAIL_CHANNELS, TailResponse, TailSpec, TailSynthesizer};
use crate::convolver::FIRST_TAPS;
use crate::dsp::bands::Bands;
use crate::room::{Room, RoomControls};

/// No tail is taken to be diffuse before this.
const MIN_DIRECTIONAL_S: f32 = 0.04;
/// The diffuse part begins earlier than it did only if it is this far within the limit, so that it does not flap.
const DIFFUSE_HYSTERESIS: f32 = 0.8;

/// The source that a tail is built for.
#[derive(Clone, Copy, PartialEq)]
pub struct TailSource {
    pub position: Vec3,
    /// Energy that the bake left to the taps, and that they do not play.
    pub extra_energy: Bands,
}

impl TailSource {
    fn has_extra_energy_near(&self, other: &Self) -> bool {
        const TOLERATED_RATIO: f32 = 2.0;
        let [ours, theirs] = [self, other].map(|source| source.extra_energy.iter().sum::<f32>());
        ours.max(theirs) <= TOLERATED_RATIO * ours.min(theirs)
    }
}

#[derive(Clone, Copy, PartialEq)]
pub struct Places {
    /// `None` for the shared tail.
    pub source: Option<TailSource>,
    pub listener: Vec3,
    pub controls: RoomControls,
    /// Whether the output needs every channel of the tail, even where that is diffuse.
    pub needs_all_channels: bool,
}

impl Places {
    /// Whether the source and the listener together are within `limit_m` of those of `other`, and otherwise alike.
    pub fn is_near(&self, other: &Self, limit_m: f32) -> bool {
        let sources = self.source.zip(other.source);
        let source_m = sources.map_or(0.0, |(own, other)| own.position.distance(other.position));
        source_m + self.listener.distance(other.listener) < limit_m
            && sources.is_none_or(|(own, other)| own.has_extra_energy_near(&other))
    }

    pub fn has_settings_of(&self, other: &Self) -> bool {
        self.controls == other.controls && self.needs_all_channels == other.needs_all_channels
    }
}

pub struct Synthesis {
    interpolator: ProbeInterpolator,
    synthesizer: TailSynthesizer,
    variant: usize,
    rate_hz: u32,
    playing: Option<(TailSpec, Places)>,
}

impl Synthesis {
    /// Each `variant` has different noise.
    pub fn new(room: &Arc<Room>, variant: usize, rate_hz: u32, seed: u64) -> Self {
        let interpolator = ProbeInterpolator::new(Arc::clone(room));
        Self { interpolator, synthesizer: TailSynthesizer::new(rate_hz, seed), variant, rate_hz, playing: None }
    }

    /// What the newest response was made from.
    pub fn spec(&self) -> Option<&TailSpec> {
        self.playing.as_ref().map(|(spec, _)| spec)
    }

    fn field(&mut self, Places { source, listener, .. }: &Places) -> EnergyField {
        let mut field = self.interpolator.mix(source.map(|source| source.position), *listener);
        if let Some(source) = source {
            field.add_early(&source.extra_energy);
        }
        field
    }

    /// The first start of a convolver's stage from which the field has no audible direction.
    fn diffuse_from(&self, field: &EnergyField, controls: &RoomControls) -> Option<usize> {
        let present = self.spec().map_or(0, |spec| spec.diffuse_from.unwrap_or(usize::MAX));
        FIRST_TAPS.into_iter().find(|&frame| {
            let time_s = frame as f32 / self.rate_hz as f32;
            let limit = if frame < present { DIFFUSE_HYSTERESIS } else { 1.0 };
            time_s >= MIN_DIRECTIONAL_S && field.directionality_after(time_s / controls.size_scale) <= limit
        })
    }
}

impl Designer for Synthesis {
    type Request = Places;

    fn design(&mut self, request: &Places, is_first: bool, response: &mut TailResponse) -> bool {
        if is_first {
            self.playing = None;
        }
        let field = self.field(request);
        let is_same =
            |(old, places): &(TailSpec, _)| request.has_settings_of(places) && !field.differs_audibly(&old.field);
        if self.playing.as_ref().is_some_and(is_same) {
            return false;
        }
        let diffuse_from = if request.needs_all_channels { None } else { self.diffuse_from(&field, &request.controls) };
        let spec = TailSpec { field, controls: request.controls, variant: self.variant, diffuse_from };
        response.diffuse_from = diffuse_from;
        response.channels.resize_with(TAIL_CHANNELS, Vec::new);
        let Some(channels) = response.channels.as_mut_array() else { return false };
        self.synthesizer.render(&spec, usize::MAX, channels);
        if channels[0].is_empty() {
            // Silence has to be sent too, and a convolver refuses an empty response.
            channels[0].push(0.0);
        }
        self.playing = Some((spec, *request));
        true
    }
}
