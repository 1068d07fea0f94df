//! Designs the tail of a traced room for a source and a listener: interpolates its energy, then synthesises that.

use std::sync::Arc;

use glam::Vec3;

use super::{Designer, EnergyField, ProbeInterpolator, TAIL_CHANNELS, TailSynthesizer};
use crate::room::{Room, RoomControls};

#[derive(Clone, Copy, PartialEq)]
pub struct Places {
    /// The source's position, or `None` for the shared tail.
    pub source: Option<Vec3>,
    pub listener: Vec3,
    pub controls: RoomControls,
}

pub struct Synthesis {
    interpolator: ProbeInterpolator,
    synthesizer: TailSynthesizer,
    variant: usize,
    playing: Option<(EnergyField, RoomControls)>,
}

impl Synthesis {
    /// Each `variant` has different noise.
    pub fn new(room: &Arc<Room>, variant: usize, rate_hz: u32, seed: u64) -> Self {
        let interpolator = ProbeInterpolator::new(Arc::clone(room));
        Self { interpolator, synthesizer: TailSynthesizer::new(rate_hz, seed), variant, playing: None }
    }
}

impl Designer for Synthesis {
    type Request = Places;

    fn design(&mut self, request: &Places, is_first: bool, response: &mut Vec<Vec<f32>>) -> bool {
        let field = self.interpolator.mix(request.source, request.listener);
        let is_same = |(old, controls): &(EnergyField, _)| *controls == request.controls && !field.differs_audibly(old);
        if !is_first && self.playing.as_ref().is_some_and(is_same) {
            return false;
        }
        response.resize_with(TAIL_CHANNELS, Vec::new);
        let Some(channels) = response.as_mut_array() else { return false };
        self.synthesizer.render(&field, &request.controls, self.variant, channels);
        if channels[0].is_empty() {
            // Silence has to be sent too, and a convolver refuses an empty response.
            channels[0].push(0.0);
        }
        self.playing = Some((field, request.controls));
        true
    }
}
