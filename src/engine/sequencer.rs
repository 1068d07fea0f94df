//! Plays a score: moves things along their paths, starts clips and events, and follows the host's transport.

use std::sync::Arc;

use glam::{Quat, Vec3};

use super::mixer::{Director, Stage, Step};
use super::offsets::SmoothOffsets;
use super::timeline::Timeline;
use crate::dsp::STEP_FRAMES;
use crate::propagation::Directivity;
use crate::scene::{Part, Score};
use crate::space::{Pose, orientation_from_degrees};
use crate::spatializer::{BoostLimit, HeardEnergy, Playback, Signal, SourceId, Spatializer, Trigger};

/// More notes than this within one step are dropped.
const MAX_WAITING_NOTES: usize = 256;
/// In a room whose spots hardly hear each other, `keep_level` must not turn everything else up without end: 30 dB.
const MAX_LEVEL_KEEPING_GAIN: f32 = 31.6;
/// When time jumps, what has moved less than this glides; a stop and a start must not make a sound.
const MIN_CUT_M: f32 = 0.03;
const MIN_CUT_RADIANS: f32 = 0.05;
/// A revision that moves the listener less than this is part of a drag, and glides.
const MAX_DRAG_M: f32 = 2.0;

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
    pub timeline: Timeline,
    /// False for a stem.
    pub is_limited: bool,
    /// Between the room's spots.
    typical_energy: HeardEnergy,
    /// Where the transport last began to play, and so where a host's loop will return to.
    landing_frame: i64,
    /// The score has changed, so that places may differ and cues have other numbers.
    is_revised: bool,
    listener_shot: usize,
    players: Vec<Player>,
    /// Cues that start before this scene frame have been dealt with.
    cued_until: i64,
    notes: Vec<Trigger>,
}

impl Sequencer {
    pub fn new(score: Arc<Score>, typical_energy: HeardEnergy) -> Self {
        Self {
            players: vec![Player::default(); score.parts.len()],
            timeline: Timeline::new(score.blueprint.rate_hz),
            score,
            offsets: SmoothOffsets::default(),
            is_limited: true,
            typical_energy,
            landing_frame: 0,
            is_revised: false,
            listener_shot: 0,
            cued_until: i64::MIN,
            notes: Vec::with_capacity(MAX_WAITING_NOTES),
        }
    }

    pub fn reset(&mut self) {
        self.timeline = Timeline::new(self.score.blueprint.rate_hz);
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

    pub fn scene_time_s(&self, engine_frame: i64) -> f64 {
        self.timeline.scene_time_s(engine_frame)
    }

    /// Sources begin only at a step, so a fixed wait of one step is the least that keeps a rhythm exact.
    pub fn play_note(&mut self, engine_frame: i64, note: u8, velocity: f32) {
        for sound in self.score.sounds.iter().filter(|sound| sound.note == Some(note)) {
            let mut trigger =
                sound.trigger.varied_by(self.timeline.scene_frame(engine_frame) as u64 ^ u64::from(note) << 56);
            trigger.start_frame = engine_frame + STEP_FRAMES as i64 + self.timeline.slip_frames(engine_frame) as i64;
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
        let is_running = self.timeline.is_running();
        let lead_frames = self.timeline.lead_frames();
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
            let listener = self
                .score
                .listener
                .at((cue.trigger.start_frame.max(now) + 1) as f64 / f64::from(self.score.blueprint.rate_hz));
            let source = spatializer.play_for(&trigger, listener.position + self.offsets.listener_m.value);
            join(spatializer, source, cue.trigger.start_frame);
        }
        self.cued_until = horizon.max(self.cued_until);
    }

    /// Has the parts that are streamed fetched for where they will start: soon, after a stop, or after a loop.
    fn prefetch_parts(&self, step: Step, spatializer: &mut Spatializer) {
        for (part, player) in self.score.parts.iter().zip(&self.players) {
            let Signal::Clip(playback) = &part.signal else { continue };
            spatializer.prefetch(playback, self.landing_frame as f64);
            if player.source.is_none() {
                spatializer.prefetch(playback, self.timeline.scene_frame(step.frame) as f64);
            }
        }
    }

    fn set_levels(&self, stage: &mut Stage) {
        let score = &self.score;
        let level_keeping_gain = match score.keep_level {
            true => self.typical_energy.total().sqrt().recip().min(MAX_LEVEL_KEEPING_GAIN),
            false => 1.0,
        };
        stage.controls = self.offsets.target.apply_to(&score.controls);
        stage.output_gain = score.output_gain * self.offsets.target.output_gain * level_keeping_gain;
        stage.output.set_limiter(score.limiter.filter(|_| self.is_limited));
        let conditions = &mut stage.spatializer.conditions;
        conditions.bus_gains.copy_from_slice(&score.bus_gains);
        conditions.boost_limit = score
            .max_boost
            .map(|boost| BoostLimit::new(boost / level_keeping_gain, self.typical_energy, &stage.controls));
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
        let time_has_jumped = self.timeline.begin_step(step.frame);
        stage.spatializer.slip_clips(self.timeline.slip_frames(step.frame + STEP_FRAMES as i64));
        let may_have_jumped = std::mem::take(&mut self.is_revised) || time_has_jumped;
        self.offsets.step(step.frame == 0, self.score.blueprint.rate_hz);
        self.set_levels(stage);
        self.move_listener(step, may_have_jumped, stage);

        let spatializer = &mut stage.spatializer;
        if time_has_jumped {
            stage.seek_frame = step.frame;
            if self.timeline.is_running() {
                self.landing_frame = self.timeline.scene_frame(step.frame);
            }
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
        if self.score.is_streamed {
            self.prefetch_parts(step, spatializer);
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
