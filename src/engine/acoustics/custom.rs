//! A reverb of the caller's own, in place of a room.

use super::send_chain::SendChain;
use super::{Acoustics, PairKind, RoomBusLayout, RoomSignals, StepContext};
use crate::dsp::ramp::Piece;
use crate::spatializer::{ReceivedEnergy, Sends, Spatializer};

/// An effect that takes the sources' reverb sends in place of a room.
pub trait Reverb: Send {
    /// Replaces the sends, which are panned by where each source is heard, with the wet signal alone.
    ///
    /// The engine calls this on the audio thread, with up to 64 frames at a time, so it must not allocate or lock.
    fn process(&mut self, left: &mut [f32], right: &mut [f32]);
}

pub struct CustomAcoustics {
    reverb: Box<dyn Reverb>,
    chains: [SendChain; 2],
}

impl CustomAcoustics {
    pub fn new(reverb: Box<dyn Reverb>, rate_hz: u32) -> Self {
        Self { reverb, chains: [(); 2].map(|()| SendChain::new(rate_hz)) }
    }
}

impl Acoustics for CustomAcoustics {
    fn bus_layout(&self) -> RoomBusLayout {
        RoomBusLayout { pair: Some(PairKind::Distinct), ..RoomBusLayout::default() }
    }

    fn sends(&self) -> Sends {
        Sends::Stereo
    }

    fn begin_step(&mut self, step: &StepContext, _: &mut Spatializer) {
        for chain in &mut self.chains {
            chain.begin_step(step);
        }
    }

    fn process(&mut self, piece: &Piece, spatializer: &Spatializer, room: &mut RoomSignals) {
        let [left, right] = room.pair.channels_mut(2) else { return };
        for ((chain, send), side) in self.chains.iter_mut().zip(&spatializer.sends).zip([&mut *left, right]) {
            chain.process(piece, send, side);
        }
        self.reverb.process(&mut left[piece.frames.clone()], &mut right[piece.frames.clone()]);
    }

    fn reset(&mut self) {
        for chain in &mut self.chains {
            chain.reset();
        }
    }

    fn tail_frames(&self) -> usize {
        0
    }

    fn rebuild_count(&self) -> u64 {
        0
    }

    /// Only the reverb itself knows for how long it rings.
    fn is_empty(&self) -> bool {
        false
    }

    fn typical_energy(&self) -> ReceivedEnergy {
        ReceivedEnergy::FREE_FIELD
    }
}
