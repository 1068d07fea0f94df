//! The room on the audio thread: a traced one, a measured response, or the caller's own effect.

mod custom;
mod measured;
mod path_queries;
mod reflection_slots;
mod send_chain;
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
use crate::spatializer::{ReceivedEnergy, Sends, Spatializer};

/// What a room needs to know at the start of a step.
pub struct StepContext {
    pub frame: i64,
    pub is_scan: bool,
    /// Whether to wait for the workers, which only an offline render may.
    pub may_wait: bool,
    /// False in a stem of direct sound, which needs no tails.
    pub is_room_audible: bool,
    pub controls: RoomControls,
}

impl StepContext {
    fn is_first(&self) -> bool {
        self.frame == 0
    }
}

pub trait Acoustics: Send {
    fn bus_layout(&self) -> RoomBusLayout;
    fn sends(&self) -> Sends;
    /// Runs once the step's poses are set, and before [`Spatializer::update`].
    fn begin_step(&mut self, step: &StepContext, spatializer: &mut Spatializer);
    /// Adds to `room`, once the spatializer has processed the piece.
    fn process(&mut self, piece: &Piece, spatializer: &Spatializer, room: &mut RoomSignals);
    fn reset(&mut self);
    fn tail_frames(&self) -> usize;
    fn rebuild_count(&self) -> u64;
    /// The energy that a listener typically receives from a source of unit energy. Not for the audio thread.
    fn typical_energy(&self) -> ReceivedEnergy;
}

/// Whether the left and right of a room's output carry the same signal.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PairKind {
    Identical,
    Distinct,
}

impl PairKind {
    /// The gain with which the sum of both sides is as loud as either.
    pub fn summing_gain(self) -> f32 {
        if self == Self::Identical { 0.5 } else { FRAC_1_SQRT_2 }
    }
}

/// Which of the [`RoomSignals`] a room fills.
#[derive(Clone, Copy, Debug, Default)]
pub struct RoomBusLayout {
    pub has_reflections: bool,
    pub reverb_order: Option<usize>,
    pub pair: Option<PairKind>,
}

impl RoomBusLayout {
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
    /// AmbiX of the layout's `reverb_order`.
    pub reverb: [Tick; MAX_CHANNELS],
    /// Head-locked left and right.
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

    /// Sets `rotated` to these signals, rotated from the room's axes to the head's.
    pub fn rotate_into(&self, frames: Range<usize>, bus_layout: RoomBusLayout, rotator: &Rotator, rotated: &mut Self) {
        let reflections = (&self.reflections[..bus_layout.reflection_channels()], &mut rotated.reflections);
        for (bus, rotated) in [reflections, (&self.reverb[..bus_layout.reverb_channels()], &mut rotated.reverb)] {
            ramp::clear(frames.clone(), &mut rotated[..bus.len()]);
            if bus.iter().any(|channel| channel[frames.clone()].iter().any(|&sample| sample != 0.0)) {
                rotator.process(frames.clone(), bus, rotated);
            }
        }
        rotated.pair = self.pair;
    }
}
