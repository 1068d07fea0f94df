//! A reverb of the caller's own, in place of a room.

use super::feed::Feed;
use super::{Acoustics, Pair, RoomShape, RoomSignals, StepContext};
use crate::dsp::ramp::Piece;
use crate::spatializer::{HeardEnergy, Sends, Spatializer};

/// An effect that takes the sources' reverb sends in place of a room.
pub trait Reverb: Send {
    /// Replaces the sends, which are panned by where each source is heard, with the wet signal alone.
    ///
    /// It runs on the audio thread, with up to 64 frames at a time, so it must not allocate or lock.
    fn process(&mut self, left: &mut [f32], right: &mut [f32]);
}

pub struct CustomAcoustics {
    reverb: Box<dyn Reverb>,
    feeds: [Feed; 2],
}

impl CustomAcoustics {
    pub fn new(reverb: Box<dyn Reverb>, rate_hz: u32) -> Self {
        Self { reverb, feeds: [(); 2].map(|()| Feed::new(rate_hz)) }
    }
}

impl Acoustics for CustomAcoustics {
    fn shape(&self) -> RoomShape {
        RoomShape { pair: Some(Pair::Different), ..RoomShape::default() }
    }

    fn sends(&self) -> Sends {
        Sends::Stereo
    }

    fn begin_step(&mut self, step: &StepContext, _: &mut Spatializer) {
        self.feeds.iter_mut().for_each(|feed| feed.begin_step(step));
    }

    fn process(&mut self, piece: &Piece, spatializer: &Spatializer, room: &mut RoomSignals) {
        for ((feed, send), side) in self.feeds.iter_mut().zip(&spatializer.sends).zip(&mut room.pair) {
            feed.process(piece, send, side);
        }
        let [left, right] = &mut room.pair;
        self.reverb.process(&mut left[piece.frames.clone()], &mut right[piece.frames.clone()]);
    }

    fn reset(&mut self) {
        self.feeds.iter_mut().for_each(Feed::reset);
    }

    fn tail_frames(&self) -> usize {
        0
    }

    fn rebuild_count(&self) -> u64 {
        0
    }

    fn typical_energy(&self) -> HeardEnergy {
        HeardEnergy::FREE_FIELD
    }
}
