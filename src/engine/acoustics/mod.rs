//! The room on the audio thread: a traced one, a measured response, or the caller's own effect.

mod custom;
mod features;
mod feed;
mod measured;
mod survey;
mod tail_routing;
mod traced;

use std::f32::consts::FRAC_1_SQRT_2;
use std::ops::Range;

pub use custom::{CustomAcoustics, Reverb};
pub use measured::MeasuredAcoustics;
pub use traced::TracedAcoustics;

use crate::dsp::ramp::{self, Piece};
use crate::dsp::{SILENT_TICK, Tick};
use crate::room::RoomControls;
use crate::space::Rotator;
use crate::space::harmonics::{MAX_CHANNELS, channel_count};
use crate::spatializer::{HeardEnergy, Sends, Spatializer};

/// The start of a step.
pub struct StepContext {
    pub frame: i64,
    pub is_scan: bool,
    /// Only offline.
    pub may_wait: bool,
    /// False in a stem of direct sound, which needs no tails.
    pub is_heard: bool,
    pub controls: RoomControls,
}

impl StepContext {
    fn is_first(&self) -> bool {
        self.frame == 0
    }
}

pub trait Acoustics: Send {
    fn shape(&self) -> RoomShape;
    fn sends(&self) -> Sends;
    /// Runs when the step's poses are set, and before the spatializer has worked out how they are heard.
    fn begin_step(&mut self, step: &StepContext, spatializer: &mut Spatializer);
    /// Adds to `room`, once the spatializer has processed the piece.
    fn process(&mut self, piece: &Piece, spatializer: &Spatializer, room: &mut RoomSignals);
    fn reset(&mut self);
    fn tail_frames(&self) -> usize;
    fn rebuild_count(&self) -> u64;
    /// What a listener typically hears of a source of unit energy. Not for the audio thread.
    fn typical_energy(&self) -> HeardEnergy;
}

/// How the two sides of a pair relate.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pair {
    Same,
    Different,
}

impl Pair {
    /// The gain with which their sum is as loud as either.
    pub fn summing_gain(self) -> f32 {
        if self == Self::Same { 0.5 } else { FRAC_1_SQRT_2 }
    }
}

/// Which of the [`RoomSignals`] a room fills.
#[derive(Clone, Copy, Debug, Default)]
pub struct RoomShape {
    pub has_reflections: bool,
    pub reverb_order: Option<usize>,
    pub pair: Option<Pair>,
}

impl RoomShape {
    pub fn reflection_channels(self) -> usize {
        if self.has_reflections { MAX_CHANNELS } else { 0 }
    }

    pub fn reverb_channels(self) -> usize {
        self.reverb_order.map_or(0, channel_count)
    }

    pub fn ambisonic_channels(self) -> usize {
        self.reflection_channels() + self.reverb_channels()
    }
}

pub struct RoomSignals {
    /// Third-order AmbiX.
    pub reflections: [Tick; MAX_CHANNELS],
    /// AmbiX of the shape's order.
    pub reverb: [Tick; MAX_CHANNELS],
    /// Left and right, which stay with the head.
    pub pair: [Tick; 2],
}

impl Default for RoomSignals {
    fn default() -> Self {
        Self { reflections: [SILENT_TICK; MAX_CHANNELS], reverb: [SILENT_TICK; MAX_CHANNELS], pair: [SILENT_TICK; 2] }
    }
}

impl RoomSignals {
    pub fn clear(&mut self, frames: Range<usize>) {
        for channels in [&mut self.reflections[..], &mut self.reverb, &mut self.pair] {
            ramp::clear(frames.clone(), channels);
        }
    }

    /// Sets `turned` to these signals, which are in the room's axes, in the head's.
    pub fn turn(&self, frames: Range<usize>, shape: RoomShape, rotator: &Rotator, turned: &mut Self) {
        let reflections = (&self.reflections[..shape.reflection_channels()], &mut turned.reflections);
        for (bus, turned) in [reflections, (&self.reverb[..shape.reverb_channels()], &mut turned.reverb)] {
            ramp::clear(frames.clone(), &mut turned[..bus.len()]);
            if bus.iter().any(|channel| channel[frames.clone()].iter().any(|&sample| sample != 0.0)) {
                rotator.process(frames.clone(), bus, turned);
            }
        }
        turned.pair = self.pair;
    }
}
