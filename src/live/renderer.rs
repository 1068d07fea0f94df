//! The audio callback's half of the API: at each step, reads the control's messages and smooths them into commands.

use glam::{Quat, Vec3};

use super::message::{Message, RendererEnd, SourceChange};
use crate::dsp::smoothing::OnePole;
use crate::engine::glide::{AngleRamp, Glide, glide_pole};
use crate::engine::{Command, Controller, Engine, EngineConfig, Mixer, StartCommand, StepTiming};
use crate::space::{Pose, orientation_from_degrees};
use crate::spatializer::{Signal, SourceId, SourceParams, Trigger};

/// Makes the sound. The renderer never allocates, frees or locks, so drop it outside the audio callback.
pub struct Renderer {
    engine: Engine,
    receiver: MessageReceiver,
}

impl Renderer {
    pub(super) fn new(config: &EngineConfig, engine: Engine, queues: RendererEnd) -> Self {
        let receiver = MessageReceiver {
            queues,
            teleport_count: 0,
            has_listener: false,
            slots: vec![None; config.source_capacity],
            unloading: Vec::with_capacity(config.clip_capacity),
            listener: Glide::at(Vec3::ZERO),
            angles_deg: Vec3::ZERO,
            angle_ramp: AngleRamp::at(Vec3::ZERO),
            bus_gains: vec![Glide::at(1.0); config.bus_count],
            rate_hz: config.rate_hz,
        };
        Self { engine, receiver }
    }

    /// Overwrites a block of any length, as far as the shortest of `outputs` goes, with no latency.
    ///
    /// Outputs beyond the format's channels become silent. Input that is missing or not finite counts as silence.
    pub fn process(&mut self, inputs: &[&[f32]], outputs: &mut [impl AsMut<[f32]>]) {
        self.engine.process(&mut self.receiver, inputs, outputs);
        let reports = &mut self.receiver.queues.reports;
        let report = reports.input_buffer_mut();
        let spatializer = self.engine.mixer.spatializer();
        report.stats = spatializer.stats();
        report.rebuild_count = self.engine.rebuild_count();
        for (entry, cluster) in report.clusters.iter_mut().zip(spatializer.clusters().map(Some).chain([None])) {
            *entry = cluster;
        }
        reports.publish();
    }
}

/// What the caller has set for the source of one handle.
#[derive(Clone, Copy)]
struct SourceSlot {
    id: SourceId,
    position: Glide<Vec3>,
    orientation: Quat,
    gain: Glide<f32>,
    params: SourceParams,
}

impl SourceSlot {
    fn change(&mut self, change: &SourceChange, mixer: &mut Mixer) {
        let Some(is_new) = mixer.spatializer().source(self.id).map(|source| source.is_new) else { return };
        match *change {
            SourceChange::Move { position, jumps } if jumps || is_new => {
                self.position = Glide::at(position);
                mixer.apply(Command::CutSource(self.id, Pose { position, orientation: self.orientation }));
            }
            SourceChange::Move { position, .. } => self.position.target = position,
            SourceChange::Turn(orientation) => self.orientation = orientation,
            SourceChange::Gain(gain) if is_new => self.gain = Glide::at(gain),
            SourceChange::Gain(gain) => self.gain.target = gain,
            SourceChange::Bus(bus) => self.params.bus = bus,
            SourceChange::Stop => mixer.apply(Command::StopSource(self.id)),
        }
    }

    fn step(&mut self, pole: OnePole, mixer: &mut Mixer) {
        let pose = Pose { position: self.position.step(pole), orientation: self.orientation };
        self.params.gain = self.gain.step(pole);
        mixer.apply(Command::MoveSource(self.id, pose));
        mixer.apply(Command::SetSourceParams(self.id, self.params));
    }
}

struct MessageReceiver {
    queues: RendererEnd,
    teleport_count: u64,
    /// Whether a listener position has arrived. The first is not glided to, however late it comes.
    has_listener: bool,
    slots: Vec<Option<SourceSlot>>,
    /// The clips whose sources are still fading out.
    unloading: Vec<usize>,
    listener: Glide<Vec3>,
    angles_deg: Vec3,
    angle_ramp: AngleRamp,
    bus_gains: Vec<Glide<f32>>,
    rate_hz: u32,
}

impl MessageReceiver {
    fn receive(&mut self, message: Message, frame: i64, mixer: &mut Mixer) {
        match message {
            Message::Command(command) => mixer.apply(command),
            Message::AddSound { index, clip, settings } => {
                mixer.load_clip(index, clip);
                mixer.define_sound(index, index, settings);
            }
            Message::UnloadSound(index) => self.unloading.push(index),
            Message::Create { slot, mut signal, params, position } => {
                if let Signal::Clip(playback) = &mut signal {
                    playback.start_frame = frame;
                }
                let id = mixer.start(StartCommand::Source(signal, params, Pose { position, ..Pose::default() }));
                // An input is already in mid-sound.
                if let (Some(id), Signal::Input(_), 1..) = (id, signal, frame) {
                    mixer.apply(Command::FadeIn(id));
                }
                self.occupy(slot, id, mixer);
            }
            Message::Play { slot, trigger } => {
                let listener = mixer.spatializer().conditions.listener.position;
                let id = mixer.start(StartCommand::Sound(Trigger { start_frame: frame, ..trigger }, listener));
                self.occupy(slot, id, mixer);
            }
            Message::SourceChange { slot, change } => {
                if let Some(slot) = &mut self.slots[slot] {
                    slot.change(&change, mixer);
                }
            }
            Message::Listener { position, angles_deg, jumps } => {
                self.listener.target = position;
                self.teleport_count += u64::from(jumps);
                let is_first = !self.has_listener;
                self.has_listener = true;
                if is_first || jumps || frame == 0 {
                    self.listener = Glide::at(position);
                    self.angle_ramp = AngleRamp::at(angles_deg);
                    self.angles_deg = angles_deg;
                    // Applied at once, so that the sounds that follow in the queue are culled from the new position.
                    let pose = self.listener_pose();
                    mixer.apply(if frame > 0 { Command::CutListener(pose) } else { Command::MoveListener(pose) });
                }
            }
            Message::BusGain { bus, gain } => self.bus_gains[bus].target = gain,
        }
    }

    fn occupy(&mut self, slot: usize, id: Option<SourceId>, mixer: &Mixer) {
        self.slots[slot] = id.and_then(|id| mixer.spatializer().source(id)).map(|source| SourceSlot {
            id: source.id,
            position: Glide::at(source.pose.position),
            orientation: source.pose.orientation,
            gain: Glide::at(source.params.gain),
            params: source.params,
        });
        if self.slots[slot].is_none() {
            let _ = self.queues.ended_slots.push(slot);
        }
    }

    fn listener_pose(&self) -> Pose {
        Pose { position: self.listener.value, orientation: orientation_from_degrees(self.angle_ramp.angles_deg.into()) }
    }
}

impl Controller for MessageReceiver {
    fn begin_step(&mut self, step: StepTiming, mixer: &mut Mixer) {
        // Only the messages that are waiting now, so that a busy game cannot keep the audio thread here.
        for _ in 0..self.queues.messages.slots() {
            let Ok(message) = self.queues.messages.pop() else { break };
            self.receive(message, step.frame, mixer);
        }
        let pole = glide_pole(self.rate_hz).or_instant_if(step.frame == 0);
        self.listener.step(pole);
        mixer.apply(Command::MoveListener(self.listener_pose()));
        for (bus, gain) in self.bus_gains.iter_mut().enumerate() {
            mixer.apply(Command::SetBusGain { bus, gain: gain.step(pole) });
        }
        for (index, entry) in self.slots.iter_mut().enumerate() {
            match entry {
                Some(slot) if mixer.spatializer().source(slot.id).is_some() => slot.step(pole, mixer),
                Some(_) => {
                    *entry = None;
                    let _ = self.queues.ended_slots.push(index);
                }
                None => {}
            }
        }
        self.unloading.retain(|&index| {
            let Some(clip) = mixer.unload_clip(index) else { return true };
            let _ = self.queues.unloaded_clips.push((index, clip));
            false
        });
    }

    fn head(&mut self, _: i64) -> Quat {
        let newest = self.queues.head.read();
        if newest.teleport_count == self.teleport_count {
            self.angles_deg = newest.angles_deg;
        }
        orientation_from_degrees(self.angle_ramp.tick(self.angles_deg, self.rate_hz).into())
    }
}
