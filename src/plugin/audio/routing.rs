//! The way from the host's channels into an engine and back: `Input`, `Mix` and `Bypass`.

use std::ops::Range;

use super::live::Peaks;
use crate::dsp::delay::DelayLine;
use crate::dsp::level::db_to_gain;
use crate::dsp::limiter::{Limiter, LimiterSettings};
use crate::dsp::ramp::approach;
use crate::dsp::{SILENT_TICK, Tick};
use crate::engine::MAX_INPUT;
use crate::player::{OBJECT_COUNT, Offsets, ScenePlayer};
use crate::plugin::{InputMode, Kind, Parameters};
use crate::scene::Scene;
use crate::space::OutputFormat;

/// How long a gain takes from 0 to 1.
const FADE_S: f32 = 0.02;
/// Above that of the JOC renderer at any rate.
const MAX_LATENCY_S: f32 = 0.1;

/// A gain that moves in a straight line, a little each frame.
#[derive(Clone, Copy, Default)]
struct Fader {
    gain: f32,
    target: f32,
}

impl Fader {
    fn next(&mut self, stride: f32) -> f32 {
        self.gain = approach(self.gain, self.target, stride);
        self.gain
    }
}

/// What a scene's `output` does to the input that stands in for the scene while that loads.
#[derive(Clone, Copy)]
pub struct DryLevel {
    gain: f32,
    limiter: Option<LimiterSettings>,
}

impl Default for DryLevel {
    fn default() -> Self {
        Self::of(&Scene::default())
    }
}

impl DryLevel {
    pub fn of(scene: &Scene) -> Self {
        Self { gain: db_to_gain(scene.output.gain_db), limiter: scene.output.limiter }
    }
}

pub struct Routing {
    kind: Kind,
    rate_hz: u32,
    pub dry_level: DryLevel,
    /// For the input while there is no engine.
    stand_in_gain: Fader,
    stand_in_limiter: Option<Limiter>,
    pub input_count: usize,
    stride: f32,
    /// Whether nothing has been played since the reset, so that faders need not move.
    is_fresh: bool,
    /// Whether anything but silence has come in since the reset.
    pub has_heard: bool,
    /// How much of the left and of the right channel the engine's first input gets.
    first_input: [Fader; 2],
    wet_share: Fader,
    dry_lines: Vec<DelayLine>,
    /// These hold one piece, from their start.
    inputs: [Tick; OBJECT_COUNT],
    dry: [Tick; OBJECT_COUNT],
    peaks: Peaks,
}

impl Routing {
    pub fn new(kind: Kind, input_count: usize, rate_hz: u32) -> Self {
        let line = |_| DelayLine::new((MAX_LATENCY_S * rate_hz as f32) as usize);
        Self {
            kind,
            rate_hz,
            dry_level: DryLevel::default(),
            stand_in_gain: Fader::default(),
            stand_in_limiter: None,
            input_count,
            stride: (FADE_S * rate_hz as f32).recip(),
            is_fresh: true,
            has_heard: false,
            first_input: Default::default(),
            wet_share: Fader::default(),
            dry_lines: (0..input_count).map(line).collect(),
            inputs: [SILENT_TICK; OBJECT_COUNT],
            dry: [SILENT_TICK; OBJECT_COUNT],
            peaks: Peaks::default(),
        }
    }

    pub fn reset(&mut self) {
        self.dry_lines.iter_mut().for_each(DelayLine::reset);
        (self.is_fresh, self.has_heard) = (true, false);
    }

    /// Takes up the parameters. Where they make one source of a pair, that is added to `offsets`.
    pub fn follow(&mut self, params: &Parameters, scene_input_count: usize, offsets: &mut Offsets) {
        let mode = if self.input_count == 1 { InputMode::Left } else { params.input_mode() };
        [self.first_input[0].target, self.first_input[1].target] = match mode {
            InputMode::Scene | InputMode::Left => [1.0, 0.0],
            InputMode::Mono => [0.5, 0.5],
            InputMode::Right => [0.0, 1.0],
        };
        if mode != InputMode::Scene && scene_input_count > 1 {
            // The first moves to the middle, with the power of both.
            (offsets.width, offsets.objects[0].gain, offsets.objects[1].gain) = (0.0, std::f32::consts::SQRT_2, 0.0);
        }
        self.wet_share.target = params.wet_share();
        self.stand_in_gain.target = self.dry_level.gain * offsets.output_gain;
        // Input that is not turned up passes as it came.
        let is_raised = self.stand_in_gain.target.max(self.stand_in_gain.gain) > 1.0;
        Limiter::update(&mut self.stand_in_limiter, self.dry_level.limiter.filter(|_| is_raised), self.rate_hz);
        if self.is_fresh {
            self.first_input
                .iter_mut()
                .chain([&mut self.wet_share, &mut self.stand_in_gain])
                .for_each(|fader| fader.gain = fader.target);
        }
    }

    pub fn take_input(&mut self, channels: &[&mut [f32]], block: Range<usize>, latency_frames: usize) {
        let length = block.len();
        self.is_fresh = false;
        for (index, (channel, line)) in channels.iter().zip(&mut self.dry_lines).enumerate() {
            let input = &mut self.inputs[index][..length];
            for (clean, &sample) in input.iter_mut().zip(&channel[block.clone()]) {
                *clean = if sample.abs() <= MAX_INPUT { sample } else { 0.0 };
            }
            self.peaks.inputs[index] = peak(self.peaks.inputs[index], input);
            self.has_heard |= self.peaks.inputs[index] > 0.0;
            line.write(input);
            line.read_behind(latency_frames.min(line.max_delay_frames()), &mut self.dry[index][..length]);
        }
        if self.input_count == 1 {
            self.dry[1] = self.dry[0];
        } else if self.kind == Kind::Insert {
            let ([left, right, ..], [of_left, of_right]) = (&mut self.inputs, &mut self.first_input);
            for (left, right) in left[..length].iter_mut().zip(right) {
                *left = *left * of_left.next(self.stride) + *right * of_right.next(self.stride);
            }
        }
    }

    pub fn play(&self, player: &mut ScenePlayer, length: usize, output: &mut [Tick; OBJECT_COUNT]) {
        let mut outputs = output.each_mut().map(|channel| &mut channel[..length]);
        player.process(&self.inputs[..self.input_count], &mut outputs[..self.kind.channel_count()]);
        match player.score().config.formats[0] {
            OutputFormat::Omni => output[1] = output[0],
            OutputFormat::Binaural | OutputFormat::Stereo | OutputFormat::Ambix => {}
        }
    }

    pub fn pass_dry(&mut self, length: usize, output: &mut [Tick; OBJECT_COUNT]) {
        for frame in 0..length {
            let gain = self.stand_in_gain.next(self.stride * self.stand_in_gain.gain.max(1.0));
            for (output, dry) in output.iter_mut().zip(&self.dry) {
                output[frame] = dry[frame] * gain;
            }
        }
        if let Some(limiter) = &mut self.stand_in_limiter {
            limiter.process(0..length, output);
        }
    }

    pub fn give_output(&mut self, wet: &[Tick; OBJECT_COUNT], channels: &mut [&mut [f32]], block: Range<usize>) {
        let mut shares = SILENT_TICK;
        shares[..block.len()].fill_with(|| self.wet_share.next(self.stride));
        for (index, (channel, (wet, dry))) in channels.iter_mut().zip(wet.iter().zip(&self.dry)).enumerate() {
            let output = &mut channel[block.clone()];
            for (sample, ((wet, dry), share)) in output.iter_mut().zip(wet.iter().zip(dry).zip(&shares)) {
                *sample = wet * share + dry * (1.0 - share);
            }
            self.peaks.outputs[index] = peak(self.peaks.outputs[index], output);
        }
    }

    pub fn peaks(&self) -> &Peaks {
        &self.peaks
    }

    pub fn clear_peaks(&mut self) {
        self.peaks = Peaks::default();
    }
}

fn peak(so_far: f32, samples: &[f32]) -> f32 {
    samples.iter().fold(so_far, |peak, sample| peak.max(sample.abs()))
}
