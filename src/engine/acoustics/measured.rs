//! A measured impulse response as the room. It does not depend on position, so every source shares it.

use std::sync::Arc;

use super::send_chain::SendChain;
use super::{Acoustics, PairKind, RoomBusLayout, RoomSignals, StepContext};
use crate::Result;
use crate::convolver::Muting;
use crate::dsp::ramp::Piece;
use crate::response::measured::{Layout, PreparedResponse, ResponseOutput};
use crate::room::RoomControls;
use crate::spatializer::{ReceivedEnergy, Sends, Spatializer};
use crate::tail::{Designer, Tail};
use crate::tail::{TailOutput, TailResponse, TailShape};
use crate::workers::Workers;

/// The response is as loud as the direct sound from this far away, as in a room of middling size.
const CRITICAL_DISTANCE_M: f32 = 2.0;

/// Enough for a response that the room controls lengthen.
const RESERVED_HISTORY_S: f32 = 3.0;

struct ResponseDesigner {
    response: Arc<PreparedResponse>,
    feed: usize,
}

impl Designer for ResponseDesigner {
    type Request = RoomControls;

    fn design(&mut self, controls: &RoomControls, _: bool, response: &mut TailResponse) -> bool {
        response.diffuse_from = None;
        self.response.render(self.feed, controls, &mut response.channels);
        for sample in response.channels.iter_mut().flatten() {
            *sample /= CRITICAL_DISTANCE_M;
        }
        true
    }
}

pub struct MeasuredAcoustics {
    bus_layout: RoomBusLayout,
    /// One chain, or left and right for true stereo.
    chains: Vec<(SendChain, Tail<ResponseDesigner>)>,
}

impl MeasuredAcoustics {
    pub fn new(response: &Arc<PreparedResponse>, rate_hz: u32, workers: &Workers) -> Result<Self> {
        let bus_layout = match response.output() {
            ResponseOutput::Pair => RoomBusLayout {
                pair: Some(if response.layout() == Layout::Mono { PairKind::Identical } else { PairKind::Distinct }),
                ..RoomBusLayout::default()
            },
            ResponseOutput::Ambix { order } => RoomBusLayout { reverb_order: Some(order), ..RoomBusLayout::default() },
        };
        let shape = TailShape {
            channel_count: response.output().channel_count(),
            rate_hz,
            reserved_history_s: RESERVED_HISTORY_S,
        };
        let chain = |feed| {
            let designer = ResponseDesigner { response: Arc::clone(response), feed };
            Ok((SendChain::new(rate_hz), Tail::new(designer, shape, workers)?))
        };
        Ok(Self { bus_layout, chains: (0..response.feed_count()).map(chain).collect::<Result<_>>()? })
    }
}

impl Acoustics for MeasuredAcoustics {
    fn bus_layout(&self) -> RoomBusLayout {
        self.bus_layout
    }

    fn sends(&self) -> Sends {
        if self.chains.len() == 2 { Sends::Stereo } else { Sends::Mono }
    }

    fn begin_step(&mut self, step: &StepContext, _: &mut Spatializer) {
        for (feed, tail) in &mut self.chains {
            feed.begin_step(step);
            tail.collect(step.may_wait);
            if step.is_scan {
                tail.ask(step.controls.of_response());
                tail.collect(step.may_wait);
            }
            if step.is_slow_scan {
                tail.free_retired_memory(step.may_wait);
            }
            tail.aim();
        }
    }

    fn process(&mut self, piece: &Piece, spatializer: &Spatializer, room: &mut RoomSignals) {
        let directional = if self.bus_layout.pair.is_some() { &mut room.pair } else { &mut room.reverb };
        let mut output = TailOutput { directional, diffuse: &mut room.diffuse };
        for ((feed, tail), send) in self.chains.iter_mut().zip(&spatializer.sends) {
            feed.process(piece, send, &mut tail.input);
            tail.process(piece, Muting::NONE, &mut output);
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

    fn is_empty(&self) -> bool {
        self.chains.iter().all(|(_, tail)| tail.is_empty())
    }

    fn typical_energy(&self) -> ReceivedEnergy {
        let energy = CRITICAL_DISTANCE_M.powi(-2);
        ReceivedEnergy { direct: energy, room: energy }
    }
}
