//! From the room's buses to the channels of one output format.

use std::f32::consts::FRAC_1_SQRT_2;
use std::ops::Range;
use std::sync::Arc;

use glam::Vec3;

use crate::dsp::Tick;
use crate::dsp::bus::TickBus;
use crate::dsp::ramp::{self, mix};
use crate::engine::acoustics::{PairKind, RoomBusLayout, RoomSignals};
use crate::hrtf::{AmbisonicDecoder, Hrtf};
use crate::space::harmonics::{MAX_ORDER, encode};
use crate::space::{OutputFormat, Rotator};

/// Two cardioids, back to back, at this gain take from a diffuse field the power that panning gives a source.
const CARDIOID_GAIN: f32 = 0.612_372_44;

/// The room's ambisonic buses, in the head's axes.
#[derive(Default)]
pub struct TurnedRoom {
    reflections: TickBus,
    reverb: TickBus,
}

impl TurnedRoom {
    pub fn turn(&mut self, frames: Range<usize>, room: &RoomSignals, rotator: &Rotator) {
        for (bus, turned) in [(&room.reflections, &mut self.reflections), (&room.reverb, &mut self.reverb)] {
            // A bus that is silent so far may still come to be used in this tick.
            if frames.start == 0 {
                turned.clear();
            }
            if !bus.used().is_empty() {
                rotator.process(frames.clone(), bus.used(), turned.channels_mut(bus.used().len()));
            }
        }
    }
}

/// All that a [`RoomDecoder`] is made from. Cloning it does not allocate.
#[derive(Clone)]
pub struct RoomDecoding {
    pub format: OutputFormat,
    pub bus_layout: RoomBusLayout,
    /// Set for headphones.
    pub hrtf: Option<Arc<Hrtf>>,
}

impl RoomDecoding {
    /// Whether a diffuse field needs more channels than W and Y.
    pub fn needs_all_channels(&self) -> bool {
        match self.format {
            OutputFormat::Ambix => true,
            OutputFormat::Binaural | OutputFormat::Stereo | OutputFormat::Omni => false,
        }
    }

    pub fn tail_frames(&self) -> usize {
        self.hrtf.as_ref().map_or(0, |hrtf| hrtf.tail_frames())
    }
}

pub struct RoomDecoder {
    pub decoding: RoomDecoding,
    /// For the reflections, the reverb and the diffuse bus. A decoder is right only for the channels that it was made
    /// for, so each bus has its own.
    to_ears: [Option<AmbisonicDecoder>; 3],
}

impl RoomDecoder {
    pub fn new(decoding: RoomDecoding) -> Self {
        let RoomBusLayout { has_reflections, reverb_order, .. } = decoding.bus_layout;
        let to_ears = decoding.hrtf.as_ref().map(|hrtf| {
            [
                has_reflections.then(|| AmbisonicDecoder::new(hrtf, MAX_ORDER)),
                reverb_order.map(|order| AmbisonicDecoder::new(hrtf, order)),
                has_reflections.then(|| AmbisonicDecoder::for_diffuse_pair(hrtf)),
            ]
        });
        Self { to_ears: to_ears.unwrap_or_default(), decoding }
    }

    pub fn reset(&mut self) {
        for decoder in self.to_ears.iter_mut().flatten() {
            decoder.reset();
        }
    }

    /// Adds the room to `output`, which has the format's channels.
    pub fn process(&mut self, frames: Range<usize>, room: &RoomSignals, turned: &TurnedRoom, output: &mut [Tick]) {
        let buses = [turned.reflections.used(), turned.reverb.used(), room.diffuse.used()];
        let pair = room.pair.used();
        add(frames.clone(), room.decoded.used(), output);
        match (self.decoding.format, output.as_mut_array()) {
            (OutputFormat::Binaural, Some(ears)) => {
                for (decoder, bus) in self.to_ears.iter_mut().zip(buses) {
                    if let Some(decoder) = decoder {
                        decoder.process(frames.clone(), bus, ears);
                    }
                }
                add(frames, pair, ears);
            }
            (OutputFormat::Stereo, Some(speakers)) => add_to_speakers(frames, buses, pair, speakers),
            (OutputFormat::Binaural | OutputFormat::Stereo, None) => {}
            (OutputFormat::Ambix | OutputFormat::Omni, _) => {
                for bus in buses {
                    add(frames.clone(), bus, output);
                }
                encode_pair(frames, self.decoding.bus_layout.pair, pair, output);
            }
        }
    }
}

fn add(frames: Range<usize>, channels: &[Tick], output: &mut [Tick]) {
    for (channel, output) in channels.iter().zip(output) {
        ramp::add(frames.clone(), channel, output);
    }
}

/// Coincident cardioids never put the two sides out of phase, so the sum to mono is the room's omni response.
fn add_to_speakers(frames: Range<usize>, buses: [&[Tick]; 3], pair: &[Tick], speakers: &mut [Tick; 2]) {
    for (speaker, leftness) in speakers.iter_mut().zip([1.0, -1.0]) {
        for [omni, leftward] in buses.into_iter().filter_map(<[Tick]>::first_chunk) {
            mix(frames.clone(), CARDIOID_GAIN, omni, speaker);
            mix(frames.clone(), CARDIOID_GAIN * leftness, leftward, speaker);
        }
    }
    for (speaker, side) in speakers.iter_mut().zip(pair) {
        mix(frames.clone(), FRAC_1_SQRT_2, side, speaker);
    }
}

fn encode_pair(frames: Range<usize>, kind: Option<PairKind>, pair: &[Tick], output: &mut [Tick]) {
    let Some(kind) = kind else { return };
    for (side, direction) in pair.iter().zip([Vec3::Y, Vec3::NEG_Y]) {
        for (gain, output) in encode(direction).into_iter().zip(output.iter_mut()) {
            mix(frames.clone(), gain * kind.summing_gain(), side, output);
        }
    }
}
