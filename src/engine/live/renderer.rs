//! The audio callback's half: it carries out the commands at each step, and smooths what they set.

use glam::{Quat, Vec3};
use rtrb::{Consumer, Producer};

use super::command::{Change, Command, Head, Report};
use crate::engine::easing::{Glide, Turn, step_share};
use crate::engine::mixer::{Director, Mixer, Stage, Step};
use crate::scene::Blueprint;
use crate::space::{Pose, orientation_from_degrees};
use crate::spatializer::{Signal, SourceId, Spatializer, Trigger};

#[derive(Clone, Copy)]
struct Slot {
    id: SourceId,
    position: Glide<Vec3>,
    gain: Glide<f32>,
}

struct Commands {
    queue: Consumer<Command>,
    head: triple_buffer::Output<Head>,
    teleport_count: u64,
    /// The first place is not glided to, however late it comes.
    has_listener: bool,
    ended_slots: Producer<usize>,
    slots: Vec<Option<Slot>>,
    listener: Glide<Vec3>,
    angles_deg: Vec3,
    turn: Turn,
    bus_gains: Vec<Glide<f32>>,
    rate_hz: u32,
}

/// Makes the sound. It never allocates, frees or locks, so drop it outside the audio callback.
pub struct Renderer {
    mixer: Mixer,
    commands: Commands,
    reporter: triple_buffer::Input<Report>,
}

impl Renderer {
    pub(super) fn new(
        blueprint: &Blueprint,
        mixer: Mixer,
        queue: Consumer<Command>,
        head: triple_buffer::Output<Head>,
        ended_slots: Producer<usize>,
        reporter: triple_buffer::Input<Report>,
    ) -> Self {
        let commands = Commands {
            queue,
            head,
            teleport_count: 0,
            has_listener: false,
            ended_slots,
            slots: vec![None; blueprint.source_capacity],
            listener: Glide::at(Vec3::ZERO),
            angles_deg: Vec3::ZERO,
            turn: Turn::at(Vec3::ZERO),
            bus_gains: vec![Glide::at(1.0); blueprint.bus_count],
            rate_hz: blueprint.rate_hz,
        };
        Self { mixer, commands, reporter }
    }

    /// Overwrites a block of any length, as far as the shortest of `outputs` goes, with no latency.
    ///
    /// Outputs beyond the format's channels become silent. Input that is missing or not finite counts as silence.
    pub fn process(&mut self, inputs: &[&[f32]], outputs: &mut [impl AsMut<[f32]>]) {
        self.mixer.process(&mut self.commands, inputs, outputs);
        let (report, spatializer) = (self.reporter.input_buffer_mut(), &self.mixer.stage.spatializer);
        (report.stats, report.rebuild_count) = (spatializer.stats(), self.mixer.rebuild_count());
        let clusters = spatializer.clusters().map(Some).chain([None]);
        report.clusters.iter_mut().zip(clusters).for_each(|(entry, cluster)| *entry = cluster);
        self.reporter.publish();
    }
}

impl Commands {
    fn obey(&mut self, command: Command, frame: i64, stage: &mut Stage) {
        let spatializer = &mut stage.spatializer;
        match command {
            Command::AddSound(clip, settings) => {
                let clip = spatializer.add_clip(clip);
                spatializer.add_sound(clip, settings);
            }
            Command::Create { slot, mut signal, traits, position } => {
                if let Signal::Clip(playback) = &mut signal {
                    playback.start_frame = frame;
                }
                let id = spatializer.add_source(signal, traits, Pose { position, ..Pose::default() });
                // An input is already in mid-sound.
                if let (Some(id), Signal::Input(_), 1..) = (id, signal, frame) {
                    spatializer.fade_in(id);
                }
                self.occupy(slot, id, spatializer);
            }
            Command::Play { slot, trigger } => {
                let id = spatializer.play(&Trigger { start_frame: frame, ..trigger });
                self.occupy(slot, id, spatializer);
            }
            Command::Change { slot, change } => {
                self.slots[slot].iter_mut().for_each(|slot| slot.change(&change, spatializer))
            }
            Command::Listener { position, angles_deg, jumps } => {
                self.listener.target = position;
                self.teleport_count += u64::from(jumps);
                if !std::mem::replace(&mut self.has_listener, true) || jumps || frame == 0 {
                    (self.listener, self.turn, self.angles_deg) =
                        (Glide::at(position), Turn::at(angles_deg), angles_deg);
                    // At once, so that the sounds that follow in the queue are culled by the new place.
                    stage.place_listener(self.listener_pose(), frame > 0);
                }
            }
            Command::BusGain { bus, gain } => self.bus_gains[bus].target = gain,
            Command::OutputGain(gain) => stage.output_gain = gain,
            Command::Controls(controls) => stage.controls = controls,
            Command::Settings(settings) => spatializer.conditions.settings = settings,
            Command::Format(format) => stage.output.choose(format),
        }
    }

    fn occupy(&mut self, slot: usize, id: Option<SourceId>, spatializer: &Spatializer) {
        self.slots[slot] = id.and_then(|id| spatializer.source(id)).map(|source| Slot {
            id: source.id,
            position: Glide::at(source.pose.position),
            gain: Glide::at(source.traits.gain),
        });
        if self.slots[slot].is_none() {
            // The queue has room for every slot.
            let _ = self.ended_slots.push(slot);
        }
    }

    fn listener_pose(&self) -> Pose {
        Pose { position: self.listener.value, orientation: orientation_from_degrees(self.turn.angles_deg.into()) }
    }
}

impl Slot {
    fn change(&mut self, change: &Change, spatializer: &mut Spatializer) {
        let Some(source) = spatializer.source_mut(self.id) else { return };
        match *change {
            Change::Move { position, jumps } if jumps || source.is_new => {
                self.position = Glide::at(position);
                source.has_jumped = !source.is_new;
            }
            Change::Move { position, .. } => self.position.target = position,
            Change::Turn(orientation) => source.pose.orientation = orientation,
            Change::Gain(gain) if source.is_new => self.gain = Glide::at(gain),
            Change::Gain(gain) => self.gain.target = gain,
            Change::Bus(bus) => source.traits.bus = bus,
            Change::Stop => spatializer.stop(self.id),
        }
    }
}

impl Director for Commands {
    fn direct(&mut self, step: Step, stage: &mut Stage) {
        // Only those that are waiting now, so that a busy game cannot keep the audio thread here.
        for _ in 0..self.queue.slots() {
            let Ok(command) = self.queue.pop() else { break };
            self.obey(command, step.frame, stage);
        }
        let share = if step.frame == 0 { 1.0 } else { step_share(self.rate_hz) };
        stage.place_listener(Pose { position: self.listener.step(share), ..self.listener_pose() }, false);
        for (gain, followed) in stage.spatializer.conditions.bus_gains.iter_mut().zip(&mut self.bus_gains) {
            *gain = followed.step(share);
        }
        for (index, entry) in self.slots.iter_mut().enumerate() {
            let Some(slot) = entry else { continue };
            if let Some(source) = stage.spatializer.source_mut(slot.id) {
                (source.pose.position, source.traits.gain) = (slot.position.step(share), slot.gain.step(share));
            } else {
                *entry = None;
                let _ = self.ended_slots.push(index);
            }
        }
    }

    fn head(&mut self, _: i64) -> Quat {
        let newest = self.head.read();
        if newest.teleport_count == self.teleport_count {
            self.angles_deg = newest.angles_deg;
        }
        orientation_from_degrees(self.turn.tick(self.angles_deg, self.rate_hz).into())
    }
}
