//! One output format: its panner for the voices, and its way of hearing the room.

use std::f32::consts::FRAC_1_SQRT_2;
use std::ops::Range;

use glam::{Quat, Vec3};

use super::panners::Panner;
use crate::dsp::delay::DelayLine;
use crate::dsp::ramp::mix;
use crate::dsp::{SILENT_TICK, Tick};
use crate::engine::acoustics::{RoomShape, RoomSignals};
use crate::headphones::HeadphoneFilter;
use crate::hrtf::{AmbisonicDecoder, Hrtf};
use crate::space::OutputFormat;
use crate::space::harmonics::{MAX_ORDER, encode};
use crate::spatializer::{Bearing, Spatializer, Voices};

/// A voice is aimed again only when it has turned by this many radians, or come nearer by this share.
const AIM_DEAD_BAND: f32 = 0.002;
/// Two cardioids, back to back, at this gain take from a diffuse field the power that panning gives a source.
const CARDIOID_GAIN: f32 = 0.612_372_44;

/// What only headphones need.
#[derive(Default)]
struct Headphones {
    /// A decoder is right only for the order that it was made for, so reflections and reverb each have their own.
    reflections: Option<AmbisonicDecoder>,
    reverb: Option<AmbisonicDecoder>,
    /// Holds the room back by the panner's latency.
    room_delay: Option<[DelayLine; 2]>,
    equalizer: Option<HeadphoneFilter>,
}

pub struct Mixdown {
    format: OutputFormat,
    shape: RoomShape,
    panner: Box<dyn Panner>,
    /// For each voice that the panner plays: its turn in the pool, and where it was last aimed.
    playing: Vec<Option<(u32, Bearing)>>,
    headphones: Headphones,
}

impl Mixdown {
    pub fn new(format: OutputFormat, panner: Box<dyn Panner>, shape: RoomShape, voice_count: usize) -> Self {
        Self { format, shape, panner, playing: vec![None; voice_count], headphones: Headphones::default() }
    }

    pub fn for_headphones(mut self, hrtf: &Hrtf, equalizer: Option<HeadphoneFilter>) -> Self {
        let latency_frames = self.panner.latency_frames();
        self.headphones = Headphones {
            reflections: self.shape.has_reflections.then(|| AmbisonicDecoder::new(hrtf, MAX_ORDER)),
            reverb: self.shape.reverb_order.map(|order| AmbisonicDecoder::new(hrtf, order)),
            room_delay: (latency_frames > 0).then(|| [(); 2].map(|()| DelayLine::new(latency_frames))),
            equalizer,
        };
        self
    }

    pub fn format(&self) -> OutputFormat {
        self.format
    }

    pub fn latency_frames(&self) -> usize {
        self.panner.latency_frames()
    }

    pub fn tail_frames(&self) -> usize {
        self.panner.tail_frames() + self.headphones.equalizer.as_ref().map_or(0, HeadphoneFilter::tail)
    }

    pub fn reset(&mut self) {
        let Headphones { reflections, reverb, room_delay, equalizer } = &mut self.headphones;
        reflections.iter_mut().chain(reverb).for_each(AmbisonicDecoder::reset);
        room_delay.iter_mut().flatten().for_each(DelayLine::reset);
        equalizer.iter_mut().for_each(HeadphoneFilter::reset);
        self.panner.reset();
        self.playing.fill(None);
    }

    /// Brings the panner in line with the voices as they will be at the end of the tick.
    pub fn begin_tick(&mut self, voices: &Voices, head: Quat, step_progress: f32) {
        self.panner.begin_tick();
        for (index, (voice, playing)) in voices.used().iter().zip(&mut self.playing).enumerate() {
            if playing.take_if(|(turn, _)| Some(*turn) != voice.turn).is_some() {
                self.panner.stop(index);
            }
            let Some(turn) = voice.turn else { continue };
            let bearing = voice.bearing(head, step_progress);
            match playing {
                None => self.panner.start(index, bearing, voice.profile()),
                Some((_, aimed)) if has_moved(aimed, &bearing) => self.panner.aim(index, bearing, voice.profile()),
                Some(_) => continue,
            }
            *playing = Some((turn, bearing));
        }
    }

    /// `output` has this format's channels and is silent; `room` is in the head's axes.
    pub fn process(
        &mut self,
        frames: Range<usize>,
        spatializer: &Spatializer,
        room: &RoomSignals,
        output: &mut [Tick],
    ) {
        match (self.format, output.as_mut_array()) {
            (OutputFormat::Binaural, Some(ears)) => self.add_room_to_ears(frames.clone(), room, ears),
            (OutputFormat::Stereo, Some(speakers)) => add_room_to_speakers(frames.clone(), self.shape, room, speakers),
            (OutputFormat::Binaural | OutputFormat::Stereo, None) => {}
            (OutputFormat::Ambix | OutputFormat::Omni, _) => {
                add_room_to_ambisonics(frames.clone(), self.shape, room, output)
            }
        }
        self.panner.process(frames.clone(), spatializer.voices().signals(), &spatializer.lfe, output);
        if let (Some(equalizer), Some(ears)) = (&mut self.headphones.equalizer, output.as_mut_array()) {
            equalizer.process(frames, ears);
        }
    }

    fn add_room_to_ears(&mut self, frames: Range<usize>, room: &RoomSignals, ears: &mut [Tick; 2]) {
        let Headphones { reflections, reverb, room_delay, .. } = &mut self.headphones;
        for (decoder, bus) in [(reflections, &room.reflections), (reverb, &room.reverb)] {
            if let Some(decoder) = decoder {
                decoder.process(frames.clone(), bus, ears);
            }
        }
        if self.shape.pair.is_some() {
            ears.iter_mut().zip(&room.pair).for_each(|(ear, side)| mix(frames.clone(), 1.0, side, ear));
        }
        for (line, ear) in room_delay.iter_mut().flatten().zip(ears) {
            line.write(&ear[frames.clone()]);
            line.read_behind(self.panner.latency_frames(), &mut ear[frames.clone()]);
        }
    }
}

fn has_moved(from: &Bearing, to: &Bearing) -> bool {
    from.direction.distance_squared(to.direction) > AIM_DEAD_BAND * AIM_DEAD_BAND
        || (from.distance_m - to.distance_m).abs() > AIM_DEAD_BAND * from.distance_m
}

/// Coincident cardioids never put the two sides out of phase, so the sum to mono is the room's omni response.
fn add_room_to_speakers(frames: Range<usize>, shape: RoomShape, room: &RoomSignals, speakers: &mut [Tick; 2]) {
    let mut first_order = [SILENT_TICK; 2];
    add_room_to_ambisonics(frames.clone(), RoomShape { pair: None, ..shape }, room, &mut first_order);
    let [omni, leftward] = &first_order;
    for ((speaker, side), leftness) in speakers.iter_mut().zip(&room.pair).zip([1.0, -1.0]) {
        mix(frames.clone(), CARDIOID_GAIN, omni, speaker);
        mix(frames.clone(), CARDIOID_GAIN * leftness, leftward, speaker);
        mix(frames.clone(), FRAC_1_SQRT_2, side, speaker);
    }
}

fn add_room_to_ambisonics(frames: Range<usize>, shape: RoomShape, room: &RoomSignals, output: &mut [Tick]) {
    for bus in [&room.reflections[..shape.reflection_channels()], &room.reverb[..shape.reverb_channels()]] {
        bus.iter().zip(output.iter_mut()).for_each(|(channel, output)| mix(frames.clone(), 1.0, channel, output));
    }
    let Some(pair) = shape.pair else { return };
    for (side, direction) in room.pair.iter().zip([Vec3::Y, Vec3::NEG_Y]) {
        for (gain, output) in encode(direction).into_iter().zip(output.iter_mut()) {
            mix(frames.clone(), gain * pair.summing_gain(), side, output);
        }
    }
}
