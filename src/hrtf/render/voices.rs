//! Direct sound: each voice through the responses of its own direction and distance.

use std::ops::Range;
use std::sync::Arc;

use fearless_simd::{Level, dispatch, prelude::*};
use fearless_simd_macros::simd;
use glam::Vec3;

use super::convolution::{EarSpectra, History, Mix, add_fading, add_filtered, add_to_ears, partition};
use crate::dsp::fft::TickFft;
use crate::dsp::{SILENT_TICK, TICK_FRAMES, Tick};
use crate::hrtf::responses::{Hrtf, Place, ResponseBuilder};

/// Short enough that a turn of the head is heard within 3 ms. At 360° a second it spans one degree.
const GLIDE_S: f32 = 0.002_67;

struct Voice {
    history: History,
    filter: Box<[EarSpectra]>,
    /// What `filter` is fading in over.
    old_filter: Box<[EarSpectra]>,
    glide_ticks_left: usize,
    /// Where `filter` is for; `None` until the voice has had something to filter.
    place: Option<Place>,
    target: Place,
    /// Where the search for the next direction starts.
    triangle: usize,
}

/// What the voices take turns to use.
struct Workshop {
    hrtf: Arc<Hrtf>,
    fft: TickFft,
    builder: ResponseBuilder,
    glide_ticks: usize,
}

/// Renders any number of mono voices to two ears, with no latency. Idle and silent voices cost next to nothing.
pub struct VoiceRenderer {
    level: Level,
    workshop: Workshop,
    voices: Vec<Voice>,
    /// The voices between `start` and `stop`.
    sounding: Vec<usize>,
    /// What stopped voices still add to this tick and the following ones: a ring that starts at `present`.
    ringing: Vec<Mix>,
    present: usize,
    mix: Mix,
}

impl VoiceRenderer {
    pub fn new(hrtf: Arc<Hrtf>, voice_count: usize) -> Self {
        let partition_count = hrtf.tail_frames() / TICK_FRAMES;
        let silent_filter = || vec![EarSpectra::default(); partition_count].into();
        let voice = |_| Voice {
            history: History::new(partition_count),
            filter: silent_filter(),
            old_filter: silent_filter(),
            glide_ticks_left: 0,
            place: None,
            target: Place::far(Vec3::X),
            triangle: 0,
        };
        let glide_ticks = ((GLIDE_S * hrtf.rate_hz() as f32 / TICK_FRAMES as f32).round() as usize).max(1);
        Self {
            level: Level::new(),
            workshop: Workshop { fft: TickFft::new(), builder: ResponseBuilder::new(&hrtf), glide_ticks, hrtf },
            voices: (0..voice_count).map(voice).collect(),
            sounding: Vec::with_capacity(voice_count),
            ringing: vec![Mix::default(); partition_count],
            present: 0,
            mix: Mix::default(),
        }
    }

    /// Starts a voice at once in `direction`, in the head's axes. What it played before rings out where it was.
    ///
    /// The distance only sets how the ears differ within a metre: gain and delay by distance are the caller's.
    pub fn start(&mut self, voice: usize, direction: Vec3, distance_m: f32) {
        self.stop(voice);
        self.sounding.push(voice);
        self.aim(voice, direction, distance_m);
    }

    /// Glides to a new place in 2.7 ms, after any glide that is under way.
    pub fn aim(&mut self, voice: usize, direction: Vec3, distance_m: f32) {
        self.voices[voice].target = Place::new(direction, distance_m);
    }

    /// Ignores the voice's input from this tick on, and lets it ring out. It may be started again at once.
    pub fn stop(&mut self, voice: usize) {
        let Some(position) = self.sounding.iter().position(|&sounding| sounding == voice) else { return };
        self.sounding.swap_remove(position);
        dispatch!(self.level, simd => ring_out(simd, self, voice));
        self.voices[voice].forget();
    }

    /// Adds the sounding voices, whose inputs are `inputs[voice]`, to `ears`.
    pub fn process(&mut self, frames: Range<usize>, inputs: &[Tick], ears: &mut [Tick; 2]) {
        if !frames.is_empty() {
            dispatch!(self.level, simd => render(simd, self, frames, inputs, ears));
        }
    }

    /// Silences and stops every voice.
    pub fn reset(&mut self) {
        for voice in self.sounding.drain(..) {
            self.voices[voice].forget();
        }
        self.ringing.iter_mut().for_each(Mix::clear);
    }

    #[cfg(test)]
    pub fn with_level(self, level: Level) -> Self {
        Self { level, ..self }
    }
}

#[simd]
fn render<S: Simd>(simd: S, renderer: &mut VoiceRenderer, frames: Range<usize>, inputs: &[Tick], ears: &mut [Tick; 2]) {
    let VoiceRenderer { workshop, voices, sounding, ringing, present, mix, .. } = renderer;
    mix.copy_from(&ringing[*present]);
    for &index in sounding.iter() {
        play(simd, &mut voices[index], workshop, &inputs[index], frames.end, mix);
    }
    add_to_ears(simd, &workshop.fft, mix, frames.clone(), ears);
    if frames.end == TICK_FRAMES {
        ringing[*present].clear();
        *present = (*present + 1) % ringing.len();
    }
}

/// Plays silence through the voice ahead of time, which leaves it free.
#[simd]
fn ring_out<S: Simd>(simd: S, renderer: &mut VoiceRenderer, voice: usize) {
    let voice = &mut renderer.voices[voice];
    let Some(place) = voice.place else { return };
    voice.target = place;
    let (later, sooner) = renderer.ringing.split_at_mut(renderer.present);
    for mix in sooner.iter_mut().chain(later) {
        play(simd, voice, &mut renderer.workshop, &SILENT_TICK, TICK_FRAMES, mix);
    }
}

/// Adds the present tick of one voice, up to `frame_count`, to `mix`.
#[simd]
fn play<S: Simd>(simd: S, voice: &mut Voice, workshop: &mut Workshop, input: &Tick, frame_count: usize, mix: &mut Mix) {
    if !voice.history.listen(simd, &workshop.fft, input, frame_count) {
        // With nothing to hear there is no need to follow the place: the next sound starts with a jump.
        (voice.place, voice.glide_ticks_left) = (None, 0);
        return;
    }
    if voice.glide_ticks_left == 0 && voice.place != Some(voice.target) {
        std::mem::swap(&mut voice.filter, &mut voice.old_filter);
        let response = workshop.builder.build(simd, &workshop.hrtf, voice.target, &mut voice.triangle);
        partition(simd, &workshop.fft, response, &mut voice.filter);
        if voice.place.replace(voice.target).is_some() {
            voice.glide_ticks_left = workshop.glide_ticks;
        }
    }
    if voice.glide_ticks_left == 0 {
        add_filtered(simd, mix, &voice.history, &voice.filter);
    } else {
        let step = 1.0 / workshop.glide_ticks as f32;
        let done = 1.0 - step * voice.glide_ticks_left as f32;
        add_fading(simd, mix, &voice.history, [&voice.old_filter, &voice.filter], done..done + step);
    }
    if frame_count == TICK_FRAMES {
        voice.history.advance(input);
        voice.glide_ticks_left = voice.glide_ticks_left.saturating_sub(1);
    }
}

impl Voice {
    fn forget(&mut self) {
        self.history.clear();
        (self.place, self.glide_ticks_left, self.triangle) = (None, 0, 0);
    }
}
