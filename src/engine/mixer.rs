//! The signal chain and its clock: sources, room and output, run piece by piece on the control grid.
//!
//! What moves, and when, is up to a [`Director`]: a scene's timeline, or a game's commands.

use glam::Quat;

use super::acoustics::{Acoustics, Moment, RoomSignals};
use super::disk::DiskFeed;
use super::output::Output;
use crate::dsp::denormals::FlushToZero;
use crate::dsp::level::db_to_gain;
use crate::dsp::ramp::Piece;
use crate::dsp::{SILENT_TICK, STEP_FRAMES, TICK_FRAMES};
use crate::room::RoomControls;
use crate::space::Pose;
use crate::spatializer::{Spatializer, Stats};

/// About how often voices change hands and the workers are asked.
const SCAN_S: f32 = 0.021;
/// The time constant with which levels follow their controls.
const LEVEL_EASING_S: f32 = 0.015;
/// Louder input is no signal, and could overflow further on: +120 dB.
pub const MAX_INPUT: f32 = 1e6;

/// What a director works on.
pub struct Stage {
    pub spatializer: Spatializer,
    pub output: Output,
    pub controls: RoomControls,
    pub output_gain: f32,
    /// When time last jumped, so that streamed clips had to be fetched anew.
    pub seek_frame: i64,
    /// At the end of the present tick.
    head: Quat,
    listener_has_jumped: bool,
}

impl Stage {
    /// Says where the listener will be at the end of the step.
    pub fn place_listener(&mut self, pose: Pose, has_jumped: bool) {
        if has_jumped {
            self.spatializer.cut_listener(self.head);
        }
        self.listener_has_jumped |= has_jumped;
        self.spatializer.conditions.listener = pose;
    }
}

#[derive(Clone, Copy)]
pub struct Step {
    /// Its first frame, counted from the reset.
    pub frame: i64,
    /// Whether voices change hands and the workers are asked in this step, and how often that is.
    pub is_scan: bool,
    pub scan_frames: i64,
}

pub trait Director {
    /// Starts and stops sources, and puts everything where it will be at the end of the step.
    fn direct(&mut self, step: Step, stage: &mut Stage);

    /// The head's orientation at `frame`, the end of the next tick.
    fn head(&mut self, frame: i64) -> Quat;
}

pub struct Mixer {
    pub stage: Stage,
    /// Whether to wait for the workers, so that the result is the same every time.
    pub is_offline: bool,
    pub room_is_muted: bool,
    /// `None` unless a clip is streamed.
    pub disk: Option<DiskFeed>,
    acoustics: Option<Box<dyn Acoustics>>,
    room: RoomSignals,
    frame: i64,
    scan_frames: i64,
    level_easing: f32,
    eased_output_gain: f32,
    peak_stats: Stats,
}

impl Mixer {
    pub fn new(spatializer: Spatializer, acoustics: Option<Box<dyn Acoustics>>, output: Output, rate_hz: u32) -> Self {
        let step_s = STEP_FRAMES as f32 / rate_hz as f32;
        let controls = RoomControls::default();
        Self {
            stage: Stage {
                spatializer,
                output,
                controls,
                output_gain: 1.0,
                seek_frame: 0,
                head: Quat::IDENTITY,
                listener_has_jumped: false,
            },
            is_offline: false,
            room_is_muted: false,
            disk: None,
            acoustics,
            room: RoomSignals::default(),
            frame: 0,
            scan_frames: (SCAN_S / step_s).round().max(1.0) as i64 * STEP_FRAMES as i64,
            level_easing: 1.0 - (-step_s / LEVEL_EASING_S).exp(),
            eased_output_gain: 1.0,
            peak_stats: Stats::default(),
        }
    }

    pub fn reset(&mut self) {
        self.stage.spatializer.reset();
        self.stage.output.reset();
        if let Some(acoustics) = &mut self.acoustics {
            acoustics.reset();
        }
        (self.frame, self.peak_stats) = Default::default();
    }

    /// Frames since the reset.
    pub fn frame(&self) -> i64 {
        self.frame
    }

    pub fn peak_stats(&self) -> Stats {
        self.peak_stats
    }

    pub fn rebuild_count(&self) -> u64 {
        self.acoustics.as_ref().map_or(0, |acoustics| acoustics.rebuild_count())
    }

    /// For how long there can be output after every source has fallen silent, as things stand now.
    pub fn tail_frames(&self) -> usize {
        let delays = self.stage.spatializer.sources().iter().map(|source| source.delay_frames());
        let room_frames = self.acoustics.as_ref().map_or(0, |acoustics| acoustics.tail_frames());
        delays.fold(0.0, f64::max) as usize + room_frames + self.stage.output.tail_frames()
    }

    /// Overwrites `outputs`, as far as the shortest goes. Input that is missing or not finite counts as silence.
    pub fn process(
        &mut self,
        director: &mut impl Director,
        inputs: &[impl AsRef<[f32]>],
        outputs: &mut [impl AsMut<[f32]>],
    ) {
        let _guard = FlushToZero::new();
        let frame_count = outputs.iter_mut().map(|output| output.as_mut().len()).min().unwrap_or(0);
        let mut done = 0;
        while done < frame_count {
            let step_offset = self.frame as usize % STEP_FRAMES;
            let (tick_offset, start) = (step_offset - step_offset % TICK_FRAMES, step_offset % TICK_FRAMES);
            let piece = Piece { frames: start..TICK_FRAMES.min(start + frame_count - done), tick_offset };
            let block = done..done + piece.frames.len();
            if step_offset == 0 {
                self.begin_step(director);
            }
            if start == 0 {
                self.begin_tick(director, tick_offset);
            }
            self.take_input(inputs, block.clone());
            self.render(&piece);
            let mut channels = self.stage.output.channels().iter();
            for output in outputs.iter_mut() {
                output.as_mut()[block.clone()]
                    .copy_from_slice(&channels.next().unwrap_or(&SILENT_TICK)[piece.frames.clone()]);
            }
            self.frame += block.len() as i64;
            done = block.end;
        }
    }

    fn begin_step(&mut self, director: &mut impl Director) {
        let (frame, stage) = (self.frame, &mut self.stage);
        let is_scan = frame % self.scan_frames == 0;
        stage.spatializer.begin_step(frame);
        director.direct(Step { frame, is_scan, scan_frames: self.scan_frames }, stage);

        let easing = if frame == 0 { 1.0 } else { self.level_easing };
        ease(&mut stage.spatializer.conditions.direct_gain, db_to_gain(stage.controls.direct_db), easing);
        ease(&mut self.eased_output_gain, stage.output_gain, easing);
        stage.output.aim_gain(self.eased_output_gain, frame == 0);
        if let Some(acoustics) = &mut self.acoustics {
            let moment = Moment {
                frame,
                is_scan,
                may_wait: self.is_offline,
                is_heard: !self.room_is_muted,
                controls: stage.controls,
            };
            acoustics.begin_step(&moment, &mut stage.spatializer);
        }
        stage.spatializer.update(is_scan);
        if let Some(disk) = &mut self.disk {
            disk.supply(&mut stage.spatializer, frame - stage.seek_frame, self.is_offline);
        }
        self.peak_stats = self.peak_stats.max(stage.spatializer.stats());
    }

    fn begin_tick(&mut self, director: &mut impl Director, tick_offset: usize) {
        let stage = &mut self.stage;
        stage.head = director.head(self.frame + TICK_FRAMES as i64);
        if std::mem::take(&mut stage.listener_has_jumped) {
            stage.output.cut();
        }
        let step_progress = (tick_offset + TICK_FRAMES) as f32 / STEP_FRAMES as f32;
        stage.output.begin_tick(stage.spatializer.voices(), stage.head, step_progress);
    }

    fn take_input(&mut self, inputs: &[impl AsRef<[f32]>], block: std::ops::Range<usize>) {
        for (channel, line) in self.stage.spatializer.inputs_mut().iter_mut().enumerate() {
            let given = inputs.get(channel).and_then(|input| input.as_ref().get(block.start..)).unwrap_or_default();
            let mut clean = SILENT_TICK;
            for (clean, &sample) in clean[..block.len()].iter_mut().zip(given) {
                *clean = if sample.abs() <= MAX_INPUT { sample } else { 0.0 };
            }
            line.write(&clean[..block.len()]);
        }
    }

    fn render(&mut self, piece: &Piece) {
        let Stage { spatializer, output, .. } = &mut self.stage;
        spatializer.process(piece);
        if let Some(acoustics) = self.acoustics.as_mut().filter(|_| !self.room_is_muted) {
            self.room.clear(piece.frames.clone());
            acoustics.process(piece, spatializer, &mut self.room);
        }
        output.process(piece, spatializer, &self.room);
    }
}

/// One step of an exponential approach that arrives, so that a gain can become exactly 0 or 1.
pub fn ease(value: &mut f32, target: f32, share: f32) {
    const CLOSE_ENOUGH: f32 = 1e-5;
    *value = if (target - *value).abs() < CLOSE_ENOUGH { target } else { *value * (1.0 - share) + target * share };
}
