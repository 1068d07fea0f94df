//! One output format: its panner for the voices, and its decoding of the room.

use std::f32::consts::FRAC_1_SQRT_2;
use std::ops::Range;

use glam::{Quat, Vec3};

use super::panners::Panner;
use crate::dsp::delay::DelayLine;
use crate::dsp::ramp::mix;
use crate::dsp::{SILENT_TICK, Tick};
use crate::engine::acoustics::{RoomBusLayout, RoomSignals};
use crate::headphones::HeadphoneFilter;
use crate::hrtf::{AmbisonicDecoder, Hrtf};
use crate::space::OutputFormat;
use crate::space::harmonics::{MAX_ORDER, encode};
use crate::spatializer::{PolarPosition, Spatializer, Voices};

/// A voice is aimed again only when it has turned by this many radians, or its distance has changed by this fraction.
const AIM_DEAD_BAND: f32 = 0.002;
/// Two cardioids, back to back, at this gain take from a diffuse field the power that panning gives a source.
const CARDIOID_GAIN: f32 = 0.612_372_44;

/// What only headphones need.
#[derive(Default)]
struct Headphones {
    /// A decoder is right only for the order that it was made for, so reflections and reverb each have their own.
    reflections: Option<AmbisonicDecoder>,
    reverb: Option<AmbisonicDecoder>,
    /// Delays the room by the panner's latency.
    room_delay: Option<[DelayLine; 2]>,
    equalizer: Option<HeadphoneFilter>,
}

pub struct Mixdown {
    format: OutputFormat,
    bus_layout: RoomBusLayout,
    panner: Box<dyn Panner>,
    /// For each voice that the panner plays: its generation in the pool, and where it was last aimed.
    playing: Vec<Option<(u32, PolarPosition)>>,
    headphones: Headphones,
}

impl Mixdown {
    pub fn new(format: OutputFormat, panner: Box<dyn Panner>, bus_layout: RoomBusLayout, voice_count: usize) -> Self {
        Self { format, bus_layout, panner, playing: vec![None; voice_count], headphones: Headphones::default() }
    }

    pub fn for_headphones(mut self, hrtf: &Hrtf, equalizer: Option<HeadphoneFilter>) -> Self {
        let latency_frames = self.panner.latency_frames();
        self.headphones = Headphones {
            reflections: self.bus_layout.has_reflections.then(|| AmbisonicDecoder::new(hrtf, MAX_ORDER)),
            reverb: self.bus_layout.reverb_order.map(|order| AmbisonicDecoder::new(hrtf, order)),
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
        for decoder in reflections.iter_mut().chain(reverb) {
            decoder.reset();
        }
        for line in room_delay.iter_mut().flatten() {
            line.reset();
        }
        if let Some(equalizer) = equalizer {
            equalizer.reset();
        }
        self.panner.reset();
        self.playing.fill(None);
    }

    /// Brings the panner in line with the voices as they will be at the end of the tick.
    pub fn begin_tick(&mut self, voices: &Voices, head: Quat, step_progress: f32) {
        self.panner.begin_tick();
        for (index, (voice, playing)) in voices.used().iter().zip(&mut self.playing).enumerate() {
            if playing.take_if(|(generation, _)| Some(*generation) != voice.generation).is_some() {
                self.panner.stop(index);
            }
            let Some(generation) = voice.generation else { continue };
            let position = voice.position_in_head(head, step_progress);
            match playing {
                None => self.panner.start(index, position, voice.profile()),
                Some((_, aimed)) if has_moved(aimed, &position) => self.panner.aim(index, position, voice.profile()),
                Some(_) => continue,
            }
            *playing = Some((generation, position));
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
            (OutputFormat::Stereo, Some(speakers)) => {
                add_room_to_speakers(frames.clone(), self.bus_layout, room, speakers)
            }
            (OutputFormat::Binaural | OutputFormat::Stereo, None) => {}
            (OutputFormat::Ambix | OutputFormat::Omni, _) => {
                add_room_to_ambisonics(frames.clone(), self.bus_layout, room, output)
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
        if self.bus_layout.pair.is_some() {
            for (ear, side) in ears.iter_mut().zip(&room.pair) {
                mix(frames.clone(), 1.0, side, ear);
            }
        }
        for (line, ear) in room_delay.iter_mut().flatten().zip(ears) {
            line.write(&ear[frames.clone()]);
            line.read_behind(self.panner.latency_frames(), &mut ear[frames.clone()]);
        }
    }
}

fn has_moved(from: &PolarPosition, to: &PolarPosition) -> bool {
    from.direction.distance_squared(to.direction) > AIM_DEAD_BAND * AIM_DEAD_BAND
        || (from.distance_m - to.distance_m).abs() > AIM_DEAD_BAND * from.distance_m
}

/// Coincident cardioids never put the two sides out of phase, so the sum to mono is the room's omni response.
fn add_room_to_speakers(frames: Range<usize>, bus_layout: RoomBusLayout, room: &RoomSignals, speakers: &mut [Tick; 2]) {
    let mut first_order = [SILENT_TICK; 2];
    add_room_to_ambisonics(frames.clone(), RoomBusLayout { pair: None, ..bus_layout }, room, &mut first_order);
    let [omni, leftward] = &first_order;
    for ((speaker, side), leftness) in speakers.iter_mut().zip(&room.pair).zip([1.0, -1.0]) {
        mix(frames.clone(), CARDIOID_GAIN, omni, speaker);
        mix(frames.clone(), CARDIOID_GAIN * leftness, leftward, speaker);
        mix(frames.clone(), FRAC_1_SQRT_2, side, speaker);
    }
}

fn add_room_to_ambisonics(frames: Range<usize>, bus_layout: RoomBusLayout, room: &RoomSignals, output: &mut [Tick]) {
    for bus in [&room.reflections[..bus_layout.reflection_channels()], &room.reverb[..bus_layout.reverb_channels()]] {
        for (channel, output) in bus.iter().zip(output.iter_mut()) {
            mix(frames.clone(), 1.0, channel, output);
        }
    }
    let Some(pair) = bus_layout.pair else { return };
    for (side, direction) in room.pair.iter().zip([Vec3::Y, Vec3::NEG_Y]) {
        for (gain, output) in encode(direction).into_iter().zip(output.iter_mut()) {
            mix(frames.clone(), gain * pair.summing_gain(), side, output);
        }
    }
}
