//! A measured impulse response as the room. It has no places, so every source shares it.

use std::sync::Arc;

use super::feed::Feed;
use super::{Acoustics, Pair, RoomShape, RoomSignals, StepContext};
use crate::Result;
use crate::dsp::ramp::Piece;
use crate::response::measured::{Layout, PreparedResponse, ResponseOutput};
use crate::room::RoomControls;
use crate::spatializer::{HeardEnergy, Sends, Spatializer};
use crate::tail::{Designer, Tail};
use crate::workers::Workers;

/// The response is as loud as the direct sound from this far away, as in a room of middling size.
const CRITICAL_DISTANCE_M: f32 = 2.0;

struct Reshaper {
    response: Arc<PreparedResponse>,
    feed: usize,
}

impl Designer for Reshaper {
    type Request = RoomControls;

    fn design(&mut self, controls: &RoomControls, _: bool, response: &mut Vec<Vec<f32>>) -> bool {
        self.response.render(self.feed, controls, response);
        response.iter_mut().flatten().for_each(|sample| *sample /= CRITICAL_DISTANCE_M);
        true
    }
}

pub struct MeasuredAcoustics {
    shape: RoomShape,
    /// One, or left and right for true stereo.
    chains: Vec<(Feed, Tail<Reshaper>)>,
}

impl MeasuredAcoustics {
    pub fn new(response: &Arc<PreparedResponse>, rate_hz: u32, workers: &Workers) -> Result<Self> {
        let shape = match response.output() {
            ResponseOutput::Pair => RoomShape {
                pair: Some(if response.layout() == Layout::Mono { Pair::Same } else { Pair::Different }),
                ..RoomShape::default()
            },
            ResponseOutput::Ambix { order } => RoomShape { reverb_order: Some(order), ..RoomShape::default() },
        };
        let channel_count = if shape.pair.is_some() { 2 } else { shape.reverb_channels() };
        let chain = |feed| {
            let reshaper = Reshaper { response: Arc::clone(response), feed };
            Ok((Feed::new(rate_hz), Tail::new(reshaper, channel_count, rate_hz, workers)?))
        };
        Ok(Self { shape, chains: (0..response.feed_count()).map(chain).collect::<Result<_>>()? })
    }
}

impl Acoustics for MeasuredAcoustics {
    fn shape(&self) -> RoomShape {
        self.shape
    }

    fn sends(&self) -> Sends {
        if self.chains.len() == 2 { Sends::Stereo } else { Sends::Mono }
    }

    fn begin_step(&mut self, step: &StepContext, _: &mut Spatializer) {
        for (feed, tail) in &mut self.chains {
            feed.begin_step(step);
            tail.collect(step.may_wait);
            if step.is_scan && step.is_heard {
                tail.ask(step.controls.of_response());
                tail.collect(step.may_wait);
            }
            tail.aim();
        }
    }

    fn process(&mut self, piece: &Piece, spatializer: &Spatializer, room: &mut RoomSignals) {
        let output = if self.shape.pair.is_some() { &mut room.pair[..] } else { &mut room.reverb };
        for ((feed, tail), send) in self.chains.iter_mut().zip(&spatializer.sends) {
            feed.process(piece, send, &mut tail.input);
            tail.process(piece, output);
        }
    }

    fn reset(&mut self) {
        for (feed, tail) in &mut self.chains {
            feed.reset();
            tail.reset();
        }
    }

    fn tail_frames(&self) -> usize {
        self.chains.iter().map(|(feed, tail)| feed.delay_frames() + tail.tail_frames()).max().unwrap_or(0)
    }

    fn rebuild_count(&self) -> u64 {
        self.chains.iter().map(|(_, tail)| tail.rebuild_count()).sum()
    }

    fn typical_energy(&self) -> HeardEnergy {
        let energy = CRITICAL_DISTANCE_M.powi(-2);
        HeardEnergy { direct: energy, room: energy }
    }
}
