//! Direct sound: each voice through the responses of its own direction and distance.

use std::ops::Range;
use std::sync::Arc;

use fearless_simd::{Level, dispatch, prelude::*};
use fearless_simd_macros::simd;
use glam::Vec3;

use super::convolution::{BinauralMix, EarSpectra, InputSpectra, add_fading, add_filtered, add_to_ears, partition};
use crate::dsp::fft::TickFft;
use crate::dsp::{SILENT_TICK, TICK_FRAMES, Tick};
use crate::hrtf::responses::{HeadRelativePosition, Hrtf, ResponseBuilder};

/// The crossfade between two filters is short enough that a turn of the head is heard within 3 ms. At 360° a second it
/// spans one degree.
const GLIDE_S: f32 = 0.002_67;

struct Voice {
    input_spectra: InputSpectra,
    filter: Box<[EarSpectra]>,
    /// The filter that fades out while `filter` fades in.
    old_filter: Box<[EarSpectra]>,
    glide_ticks_left: usize,
    /// The position that `filter` was built for; `None` until the voice has had something to filter.
    position: Option<HeadRelativePosition>,
    target: HeadRelativePosition,
    /// Where the search for the next direction starts.
    triangle: usize,
}

/// The HRTF, transform and scratch memory that all voices use in turn.
struct VoiceResources {
    hrtf: Arc<Hrtf>,
    fft: TickFft,
    builder: ResponseBuilder,
    glide_ticks: usize,
}

/// Renders any number of mono voices to two ears, with no latency. Idle and silent voices cost next to nothing.
pub struct VoiceRenderer {
    simd_level: Level,
    resources: VoiceResources,
    voices: Vec<Voice>,
    /// The voices between `start` and `stop`.
    active: Vec<usize>,
    /// What stopped voices still add to this tick and the following ones: a ring that starts at `present_tick`.
    ringing: Vec<BinauralMix>,
    present_tick: usize,
    mix: BinauralMix,
}

impl VoiceRenderer {
    pub fn new(hrtf: Arc<Hrtf>, voice_count: usize) -> Self {
        let partition_count = hrtf.tail_frames() / TICK_FRAMES;
        let silent_filter = || vec![EarSpectra::default(); partition_count].into();
        let voice = |_| Voice {
            input_spectra: InputSpectra::new(partition_count),
            filter: silent_filter(),
            old_filter: silent_filter(),
            glide_ticks_left: 0,
            position: None,
            target: HeadRelativePosition::far(Vec3::X),
            triangle: 0,
        };
        let glide_ticks = ((GLIDE_S * hrtf.rate_hz() as f32 / TICK_FRAMES as f32).round() as usize).max(1);
        Self {
            simd_level: Level::new(),
            resources: VoiceResources { fft: TickFft::new(), builder: ResponseBuilder::new(&hrtf), glide_ticks, hrtf },
            voices: (0..voice_count).map(voice).collect(),
            active: Vec::with_capacity(voice_count),
            ringing: vec![BinauralMix::default(); partition_count],
            present_tick: 0,
            mix: BinauralMix::default(),
        }
    }

    /// Starts a voice at once in `direction`, in the head's axes. What it played before rings out where it was.
    ///
    /// The distance only sets how the ears differ within a metre: gain and delay by distance are the caller's.
    pub fn start(&mut self, voice: usize, direction: Vec3, distance_m: f32) {
        self.stop(voice);
        self.active.push(voice);
        self.aim(voice, direction, distance_m);
    }

    /// Glides to a new position in 2.7 ms, after any glide that is under way.
    pub fn aim(&mut self, voice: usize, direction: Vec3, distance_m: f32) {
        self.voices[voice].target = HeadRelativePosition::new(direction, distance_m);
    }

    /// Ignores the voice's input from this tick on, and lets it ring out. It may be started again at once.
    pub fn stop(&mut self, voice: usize) {
        let Some(index) = self.active.iter().position(|&active| active == voice) else { return };
        self.active.swap_remove(index);
        dispatch!(self.simd_level, simd => ring_out(simd, self, voice));
        self.voices[voice].reset();
    }

    /// Adds the active voices, whose inputs are `inputs[voice]`, to `ears`.
    pub fn process(&mut self, frames: Range<usize>, inputs: &[Tick], ears: &mut [Tick; 2]) {
        if !frames.is_empty() {
            dispatch!(self.simd_level, simd => render(simd, self, frames, inputs, ears));
        }
    }

    /// Silences and stops every voice.
    pub fn reset(&mut self) {
        for voice in self.active.drain(..) {
            self.voices[voice].reset();
        }
        for mix in &mut self.ringing {
            mix.clear();
        }
    }

    #[cfg(test)]
    pub fn with_simd_level(self, simd_level: Level) -> Self {
        Self { simd_level, ..self }
    }
}

#[simd]
fn render<S: Simd>(simd: S, renderer: &mut VoiceRenderer, frames: Range<usize>, inputs: &[Tick], ears: &mut [Tick; 2]) {
    let VoiceRenderer { resources, voices, active, ringing, present_tick, mix, .. } = renderer;
    mix.copy_from(&ringing[*present_tick]);
    for &index in active.iter() {
        render_voice(simd, &mut voices[index], resources, &inputs[index], frames.end, mix);
    }
    add_to_ears(simd, &resources.fft, mix, frames.clone(), ears);
    if frames.end == TICK_FRAMES {
        ringing[*present_tick].clear();
        *present_tick = (*present_tick + 1) % ringing.len();
    }
}

/// Plays silence through the voice ahead of time, which frees the voice to be started again.
#[simd]
fn ring_out<S: Simd>(simd: S, renderer: &mut VoiceRenderer, voice: usize) {
    let voice = &mut renderer.voices[voice];
    let Some(position) = voice.position else { return };
    voice.target = position;
    let (later, sooner) = renderer.ringing.split_at_mut(renderer.present_tick);
    for mix in sooner.iter_mut().chain(later) {
        render_voice(simd, voice, &mut renderer.resources, &SILENT_TICK, TICK_FRAMES, mix);
    }
}

/// Adds the present tick of one voice, up to `frame_count`, to `mix`.
#[simd]
fn render_voice<S: Simd>(
    simd: S,
    voice: &mut Voice,
    resources: &mut VoiceResources,
    input: &Tick,
    frame_count: usize,
    mix: &mut BinauralMix,
) {
    if !voice.input_spectra.push_input(simd, &resources.fft, input, frame_count) {
        // With nothing to hear there is no need to follow the position: the next sound starts with a jump.
        voice.position = None;
        voice.glide_ticks_left = 0;
        return;
    }
    if voice.glide_ticks_left == 0 && voice.position != Some(voice.target) {
        std::mem::swap(&mut voice.filter, &mut voice.old_filter);
        let response = resources.builder.build(simd, &resources.hrtf, voice.target, &mut voice.triangle);
        partition(simd, &resources.fft, response, &mut voice.filter);
        if voice.position.replace(voice.target).is_some() {
            voice.glide_ticks_left = resources.glide_ticks;
        }
    }
    if voice.glide_ticks_left == 0 {
        add_filtered(simd, mix, &voice.input_spectra, &voice.filter);
    } else {
        let step = 1.0 / resources.glide_ticks as f32;
        let done = 1.0 - step * voice.glide_ticks_left as f32;
        add_fading(simd, mix, &voice.input_spectra, [&voice.old_filter, &voice.filter], done..done + step);
    }
    if frame_count == TICK_FRAMES {
        voice.input_spectra.advance(input);
        voice.glide_ticks_left = voice.glide_ticks_left.saturating_sub(1);
    }
}

impl Voice {
    fn reset(&mut self) {
        self.input_spectra.clear();
        self.position = None;
        self.glide_ticks_left = 0;
        self.triangle = 0;
    }
}
