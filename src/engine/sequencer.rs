//! Plays a score: moves things along their paths, starts clips and events, and follows the host's transport.

use std::sync::Arc;

use glam::{Quat, Vec3};

use super::mixer::{Director, Stage, Step};
use super::offsets::SmoothOffsets;
use crate::dsp::STEP_FRAMES;
use crate::propagation::Directivity;
use crate::scene::{Part, Score};
use crate::space::{Pose, orientation_from_degrees};
use crate::spatializer::{Playback, Signal, SourceId, Spatializer, Trigger};

/// More notes than this within one step are dropped.
const MAX_WAITING_NOTES: usize = 256;
/// A host that counts in seconds may round its position by this many frames.
const TIMELINE_JITTER_FRAMES: i64 = 2;
/// When time jumps, what has moved less than this glides; a stop and a start must not make a sound.
const MIN_CUT_M: f32 = 0.03;
const MIN_CUT_RADIANS: f32 = 0.05;
/// A revision that moves the listener less than this is part of a drag, and glides.
const MAX_DRAG_M: f32 = 2.0;

/// How scene time follows the engine's clock.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Timeline {
    Running { lead_frames: i64 },
    Held { frame: i64 },
}

impl Timeline {
    fn scene_frame(self, engine_frame: i64) -> i64 {
        match self {
            Self::Running { lead_frames } => engine_frame + lead_frames,
            Self::Held { frame } => frame,
        }
    }
}

#[derive(Clone, Copy, Default)]
struct Player {
    /// `None` until the part begins.
    source: Option<SourceId>,
    shot: usize,
    /// When the sound that is being heard left the source.
    emitted_s: f64,
}

pub(super) struct Sequencer {
    pub score: Arc<Score>,
    pub offsets: SmoothOffsets,
    level_keeping_gain: f32,
    /// As the host last said, and as the present step has it.
    wanted_timeline: Timeline,
    timeline: Timeline,
    /// The score has changed, so that places may differ and cues have other numbers.
    is_revised: bool,
    listener_shot: usize,
    players: Vec<Player>,
    /// Cues that start before this scene frame have been dealt with.
    cued_until: i64,
    notes: Vec<Trigger>,
}

impl Sequencer {
    pub fn new(score: Arc<Score>, level_keeping_gain: f32) -> Self {
        let timeline = Timeline::Running { lead_frames: 0 };
        Self {
            players: vec![Player::default(); score.parts.len()],
            score,
            offsets: SmoothOffsets::default(),
            level_keeping_gain,
            wanted_timeline: timeline,
            timeline,
            is_revised: false,
            listener_shot: 0,
            cued_until: i64::MIN,
            notes: Vec::with_capacity(MAX_WAITING_NOTES),
        }
    }

    pub fn reset(&mut self) {
        self.wanted_timeline = Timeline::Running { lead_frames: 0 };
        self.timeline = self.wanted_timeline;
        self.players.fill(Player::default());
        self.notes.clear();
    }

    pub fn revise(&mut self, engine_frame: i64, score: &mut Arc<Score>) {
        let [old, new] = [&self.score, score].map(|score| score.listener.at(self.scene_time_s(engine_frame)));
        if old.position.distance(new.position) < MAX_DRAG_M {
            self.offsets.listener_m.displace(old.position - new.position);
            self.offsets.turn.displace(old.angles_deg - new.angles_deg);
        }
        std::mem::swap(&mut self.score, score);
        self.is_revised = true;
    }

    pub fn locate(&mut self, engine_frame: i64, scene_frame: i64, is_playing: bool) {
        let was_playing = matches!(self.wanted_timeline, Timeline::Running { .. });
        let drift_frames = scene_frame - self.wanted_timeline.scene_frame(engine_frame);
        if is_playing != was_playing || drift_frames.abs() > TIMELINE_JITTER_FRAMES {
            self.wanted_timeline = match is_playing {
                true => Timeline::Running { lead_frames: scene_frame - engine_frame },
                false => Timeline::Held { frame: scene_frame },
            };
        }
    }

    pub fn scene_time_s(&self, engine_frame: i64) -> f64 {
        self.timeline.scene_frame(engine_frame) as f64 / f64::from(self.score.blueprint.rate_hz)
    }

    /// Sources begin only at a step, so a fixed wait of one step is the least that keeps a rhythm exact.
    pub fn play_note(&mut self, engine_frame: i64, note: u8, velocity: f32) {
        for sound in self.score.sounds.iter().filter(|sound| sound.note == Some(note)) {
            let mut trigger =
                sound.trigger.varied_by(self.timeline.scene_frame(engine_frame) as u64 ^ u64::from(note) << 56);
            trigger.start_frame = engine_frame + STEP_FRAMES as i64;
            trigger.traits.gain *= velocity;
            if self.notes.len() < MAX_WAITING_NOTES {
                self.notes.push(trigger);
            }
        }
    }

    fn move_listener(&mut self, step: Step, may_have_jumped: bool, stage: &mut Stage) {
        let shot = self.score.listener.shot_at(self.scene_time_s(step.frame));
        let stance = self.score.listener.in_shot(shot, self.scene_time_s(step.frame + STEP_FRAMES as i64));
        let pose = Pose {
            position: stance.position + self.offsets.listener_m.value,
            orientation: orientation_from_degrees((stance.angles_deg + self.offsets.turn.angles_deg).into()),
        };
        let is_cut = if may_have_jumped {
            is_far_from(&pose, &stage.spatializer.conditions.listener)
        } else {
            shot != self.listener_shot
        };
        self.listener_shot = shot;
        stage.place_listener(pose, is_cut && step.frame > 0);
    }

    /// Starts the parts and cues that begin before `horizon`, in scene frames, and have not ended.
    fn start_sounds(&mut self, step: Step, horizon: i64, spatializer: &mut Spatializer) {
        let now = self.timeline.scene_frame(step.frame);
        let is_running = matches!(self.timeline, Timeline::Running { .. });
        let lead_frames = now - step.frame;
        // After a reset nothing was sounding, so there is nothing to fade from.
        let join = |spatializer: &mut Spatializer, source: Option<SourceId>, start_frame: i64| {
            source.inspect(|&id| {
                if start_frame < now && step.frame > 0 {
                    spatializer.fade_in(id)
                }
            })
        };
        for (part, player) in
            self.score.parts.iter().zip(&mut self.players).filter(|(_, player)| player.source.is_none())
        {
            player.source = match part.signal {
                Signal::Input(_) => spatializer.add_source(part.signal, part.traits, Pose::default()),
                Signal::Clip(playback) if is_running && playback.start_frame < horizon => {
                    let signal = Signal::Clip(Playback { start_frame: playback.start_frame - lead_frames, ..playback });
                    let source = spatializer.add_source(signal, part.traits, Pose::default());
                    join(spatializer, source, playback.start_frame)
                }
                Signal::Clip(_) => None,
            };
        }
        if !is_running {
            return;
        }
        let before = |frame: i64| self.score.cues.partition_point(|cue| cue.trigger.start_frame < frame);
        let due = &self.score.cues[before(self.cued_until)..before(horizon.max(self.cued_until))];
        for cue in due.iter().filter(|cue| cue.trigger.looping || cue.end_frame > now) {
            let trigger = Trigger { start_frame: cue.trigger.start_frame - lead_frames, ..cue.trigger };
            let listener = self.score.listener.at(self.scene_time_s(trigger.start_frame.max(step.frame) + 1));
            let source = spatializer.play_for(&trigger, listener.position + self.offsets.listener_m.value);
            join(spatializer, source, cue.trigger.start_frame);
        }
        self.cued_until = horizon.max(self.cued_until);
    }

    /// How far the host's parameters move a part that is at `position`, and the gain that they give it.
    #[inline]
    fn offset_of(&self, part: &Part, position: Vec3, middle: Vec3) -> (Vec3, f32) {
        let Some(channel) = self.score.host_channel(part) else { return (Vec3::ZERO, 1.0) };
        let common_m = (position - middle) * (self.offsets.width.value - 1.0) + self.offsets.source_m.value;
        self.offsets.objects.get(channel).map_or((common_m, 1.0), |(own_m, gain)| (common_m + own_m.value, gain.value))
    }

    fn move_sources(&mut self, step: Step, may_have_jumped: bool, spatializer: &mut Spatializer) {
        let (start_s, end_s) = (self.scene_time_s(step.frame), self.scene_time_s(step.frame + STEP_FRAMES as i64));
        let is_running = end_s > start_s;
        let frame_s = if is_running { f64::from(self.score.blueprint.rate_hz).recip() } else { 0.0 };
        let middle = if self.offsets.width.value == 1.0 { Vec3::ZERO } else { self.score.middle_of_inputs(end_s) };
        for (index, part) in self.score.parts.iter().enumerate() {
            let player = self.players[index];
            let Some((id, source)) = player.source.and_then(|id| Some((id, spatializer.source(id)?))) else { continue };
            let shot = part.path.shot_at(start_s);
            // A moving source is heard from where it was when the sound left it, which makes its Doppler shift exact.
            let emitted_s = if !part.traits.has_flight {
                end_s
            } else if source.is_new || may_have_jumped || shot != player.shot {
                end_s - frame_s * spatializer.conditions.flight_frames(part.path.in_shot(shot, end_s).position)
            } else {
                (end_s - frame_s * source.delay_frames()).max(player.emitted_s)
            };
            let stance = part.path.in_shot(shot, emitted_s);
            let (offset_m, gain) = self.offset_of(part, stance.position, middle);
            let is_aimed = part.traits.directivity != Directivity::Omni;
            let orientation =
                if is_aimed { orientation_from_degrees(stance.angles_deg.into()) } else { Quat::IDENTITY };
            let pose = Pose { position: stance.position + offset_m, orientation };
            let Some(source) = spatializer.source_mut(id) else { continue };
            source.has_jumped |=
                !source.is_new && if may_have_jumped { is_far_from(&pose, &source.pose) } else { shot != player.shot };
            (source.pose, source.traits) = (pose, part.traits);
            source.traits.gain *= gain;
            self.players[index] = Player { shot, emitted_s, ..player };
        }
    }
}

fn is_far_from(pose: &Pose, old: &Pose) -> bool {
    pose.position.distance(old.position) > MIN_CUT_M
        || pose.orientation.angle_between(old.orientation) > MIN_CUT_RADIANS
}

impl Director for Sequencer {
    fn direct(&mut self, step: Step, stage: &mut Stage) {
        let time_has_jumped =
            std::mem::replace(&mut self.timeline, self.wanted_timeline) != self.timeline || step.frame == 0;
        let may_have_jumped = std::mem::take(&mut self.is_revised) || time_has_jumped;
        self.offsets.step(step.frame == 0, self.score.blueprint.rate_hz);
        stage.controls = self.offsets.target.apply_to(&self.score.controls);
        let level_keeping_gain = if self.score.keep_level { self.level_keeping_gain } else { 1.0 };
        stage.output_gain = self.score.output_gain * self.offsets.target.output_gain * level_keeping_gain;
        stage.spatializer.conditions.bus_gains.copy_from_slice(&self.score.bus_gains);
        self.move_listener(step, may_have_jumped, stage);

        let spatializer = &mut stage.spatializer;
        if time_has_jumped {
            spatializer.stop_clips();
            spatializer.forget_starts();
            self.cued_until = i64::MIN;
            let clips =
                self.players.iter_mut().zip(&self.score.parts).filter(|(_, part)| part.signal.start_frame().is_some());
            clips.for_each(|(player, _)| player.source = None);
        }
        if step.is_scan || time_has_jumped {
            // A scan ahead of time, so that in real time too a sound's paths are known before its attack.
            self.start_sounds(step, self.timeline.scene_frame(step.frame) + 2 * step.scan_frames, spatializer);
        }
        for trigger in self.notes.drain(..) {
            spatializer.play(&trigger);
        }
        self.move_sources(step, may_have_jumped, spatializer);
    }

    fn head(&mut self, frame: i64) -> Quat {
        let on_path_deg = self.score.listener.in_shot(self.listener_shot, self.scene_time_s(frame)).angles_deg;
        let added_deg = self.offsets.turn.tick(self.offsets.target.listener_deg, self.score.blueprint.rate_hz);
        orientation_from_degrees((on_path_deg + added_deg).into())
    }
}
