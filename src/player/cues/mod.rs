//! Plays a scene with cues: one [`ActPlayer`] for each act that is heard, or soon may be.
//!
//! A worker builds an act's player ahead of its cue, and it waits parked. Shortly before the cue it runs, deaf to its
//! sources. At the cue it enters, and the one before it leaves. `supply` decides which acts have players.

mod job;
mod sheet;
mod supply;

use std::sync::Arc;

use job::PlayerId;
pub use sheet::CueSheet;
use supply::ActSupply;

use super::act_player::ActPlayer;
use super::timeline::Timeline;
use super::{Offsets, Revision, Score};
use crate::Result;
use crate::dsp::{CUT_S, STEP_FRAMES, TICK_FRAMES};
use crate::engine::{EngineSum, Handover, Stem};
use crate::spatializer::Stats;
use crate::workers::Workers;

/// An act runs for this long before its cue, so that in real time too its paths are known by then.
const STANDBY_S: f32 = 0.1;
/// With more old rooms than this, the one that has least left to ring is ended.
const MAX_LEAVING: usize = 3;
/// A room that is missing for longer than this after a seek is called late.
const SEEK_GRACE_S: f32 = 2.0;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Phase {
    Parked,
    Standby,
    Playing,
    Leaving,
    /// Waiting to be freed.
    Spent,
}

struct Slot {
    id: PlayerId,
    act: usize,
    /// The count of revisions that the player is up to date with.
    revision_count: u64,
    phase: Phase,
    player: Box<ActPlayer>,
}

impl Slot {
    fn is_running(&self) -> bool {
        matches!(self.phase, Phase::Standby | Phase::Playing | Phase::Leaving)
    }

    fn leave(&mut self, wait_frames: usize, handover: Handover) {
        self.player.engine.leave(wait_frames, handover);
        self.phase = Phase::Leaving;
    }
}

pub(super) struct CuePlayer {
    pub score: Arc<Score>,
    pub offsets: Offsets,
    pub is_offline: bool,
    /// Where the host's loop begins, if it tells.
    pub loop_start_frame: Option<i64>,
    pub timeline: Timeline,
    /// Frames since the reset.
    pub frame: i64,
    /// Whether an act has had to be silent for want of its room, since this was last cleared.
    pub was_late: bool,
    pub peak_stats: Stats,
    slots: Vec<Slot>,
    supply: ActSupply,
    sum: EngineSum,
    /// The start of the last step that was begun. A note may begin one before its first frame is asked for.
    begun_frame: Option<i64>,
    /// Where the transport last jumped to, and when.
    seek: (i64, i64),
    /// The responses that were built for the players that are gone.
    past_rebuild_count: u64,
}

impl CuePlayer {
    /// Loads the act that holds at `scene_frame`, so that it can be played at once.
    pub fn new(score: Arc<Score>, scene_frame: i64, workers: &Workers) -> Result<Self> {
        let config = &score.config;
        let mut player = Self {
            offsets: Offsets::default(),
            is_offline: false,
            loop_start_frame: None,
            timeline: Timeline::new(config.rate_hz),
            frame: 0,
            was_late: false,
            peak_stats: Stats::default(),
            slots: Vec::with_capacity(supply::MAX_PLAYERS),
            supply: ActSupply::new(workers)?,
            sum: EngineSum::new(config.input_count, config.formats[0].channel_count()),
            begun_frame: None,
            seek: (0, 0),
            past_rebuild_count: 0,
            score,
        };
        player.load_now(scene_frame);
        workers.failure.get().cloned().map_or(Ok(player), Err)
    }

    pub fn add_stems(&mut self, stems: &[Stem]) -> Result<()> {
        let config = &self.score.config;
        self.sum = EngineSum::new(config.input_count, Stem::total_channel_count(stems, config.formats[0]));
        self.supply.set_stems(stems);
        self.slots.iter_mut().try_for_each(|slot| slot.player.add_stems(stems))
    }

    fn sheet(&self) -> &CueSheet {
        self.score.cues.as_ref().expect("only a score with cues is given to a cue player")
    }

    fn frames_of(&self, time_s: f32) -> i64 {
        (time_s * self.score.config.rate_hz as f32) as i64
    }

    /// The player of the act that is heard, or else any that is about to be.
    pub fn playing(&self) -> Option<&ActPlayer> {
        let in_phase = |phase| self.slots.iter().find(|slot| slot.phase == phase);
        in_phase(Phase::Playing)
            .or_else(|| in_phase(Phase::Parked).filter(|_| self.frame == 0))
            .map(|slot| &*slot.player)
    }

    pub fn running(&mut self) -> impl Iterator<Item = &mut ActPlayer> {
        self.slots.iter_mut().filter(|slot| slot.is_running()).map(|slot| &mut *slot.player)
    }

    pub fn reset(&mut self) {
        for slot in self.slots.iter_mut().filter(|slot| slot.phase != Phase::Spent) {
            slot.player.reset();
            slot.phase = Phase::Parked;
        }
        self.timeline = Timeline::new(self.score.config.rate_hz);
        self.sum.reset();
        self.frame = 0;
        self.begun_frame = None;
        self.peak_stats = Stats::default();
        self.past_rebuild_count = 0;
    }

    pub fn locate(&mut self, scene_frame: i64, is_playing: bool) {
        self.timeline.locate(self.frame, scene_frame, is_playing);
        for player in self.running() {
            player.locate(scene_frame, is_playing);
        }
    }

    /// A note sounds a step later, so the acts on either side of a cue both get it, and one hears it.
    pub fn play_note(&mut self, note: u8, velocity: f32) {
        if (self.frame as usize).is_multiple_of(STEP_FRAMES) {
            self.begin_step();
        }
        for player in self.running() {
            player.play_note(note, velocity);
        }
    }

    /// Takes a new score. Each act's player is revised or replaced when the worker gets to it.
    pub fn revise(&mut self, revision: &mut Revision) {
        let (Some(old), Some(new)) = (&self.score.cues, &revision.score.cues) else { return };
        let now = self.timeline.scene_frame(self.frame);
        for slot in self.slots.iter_mut().filter(|slot| !matches!(slot.phase, Phase::Leaving | Phase::Spent)) {
            slot.act = new.act_at(if slot.phase == Phase::Playing { now } else { old.acts[slot.act].start_frame });
        }
        self.supply.note_revision(revision.transition, |act| new.act_at(old.acts[act].start_frame));
        std::mem::swap(&mut self.score, &mut revision.score);
    }

    pub fn tail_frames(&self) -> usize {
        let tail_frames = |slot: &Slot| match slot.phase {
            Phase::Playing | Phase::Standby => slot.player.engine.tail_frames(),
            Phase::Leaving => slot.player.engine.frames_left(),
            Phase::Parked | Phase::Spent => 0,
        };
        self.slots.iter().map(tail_frames).max().unwrap_or(0)
    }

    pub fn rebuild_count(&self) -> u64 {
        let running = self.slots.iter().filter(|slot| slot.is_running());
        self.past_rebuild_count + running.map(|slot| slot.player.engine.rebuild_count()).sum::<u64>()
    }

    pub fn process(&mut self, inputs: &[impl AsRef<[f32]>], outputs: &mut [impl AsMut<[f32]>]) {
        let frame_count = outputs.iter_mut().map(|output| output.as_mut().len()).min().unwrap_or(0);
        let mut done = 0;
        while done < frame_count {
            if (self.frame as usize).is_multiple_of(STEP_FRAMES) {
                self.begin_step();
            }
            let block = done..frame_count.min(done + TICK_FRAMES - self.frame as usize % TICK_FRAMES);
            self.sum.begin(inputs, block.clone());
            for Slot { player, .. } in self.slots.iter_mut().filter(|slot| slot.is_running()) {
                player.engine.is_offline = self.is_offline;
                player.sequencer.offsets.target = self.offsets;
                self.sum.add(|inputs, outputs| player.process(inputs, outputs));
                self.peak_stats = self.peak_stats.max(player.engine.peak_stats());
            }
            self.sum.finish(self.score.config.formats[0].channel_count(), outputs, block.clone());
            self.frame += block.len() as i64;
            done = block.end;
        }
    }

    fn begin_step(&mut self) {
        if self.begun_frame.replace(self.frame) == Some(self.frame) {
            return;
        }
        let has_jumped = self.timeline.begin_step(self.frame);
        let now = self.timeline.scene_frame(self.frame);
        if has_jumped && self.timeline.is_running() {
            self.seek = (now, self.frame);
        }
        let last_frame = now.max(self.timeline.scene_frame(self.frame + STEP_FRAMES as i64) - 1);
        let act = self.sheet().act_at(last_frame);
        self.sum.set_limiter(self.score.limiter, self.score.config.rate_hz);
        self.supply_acts(act, now);
        self.change_acts(act, now, has_jumped);
        self.end_old_acts();
    }

    /// Makes `act` the one that is heard, from its cue on if that is in this step.
    fn change_acts(&mut self, act: usize, now: i64, has_jumped: bool) {
        let acts = &self.sheet().acts;
        let (wait_frames, handover) = match usize::try_from(acts[act].start_frame.saturating_sub(now)) {
            Ok(wait_frames) if !has_jumped || wait_frames > 0 => (wait_frames, acts[act].handover),
            _ => (0, Handover { fade_frames: self.frames_of(CUT_S) as usize, rings_out: false }),
        };
        let is_running = self.timeline.is_running();
        let last_due = self.sheet().act_at(now + if is_running { self.frames_of(STANDBY_S) } else { 0 }).max(act);
        for slot in self.slots.iter_mut().filter(|slot| slot.phase == Phase::Playing && slot.act != act) {
            slot.leave(wait_frames, handover);
        }
        for due in act..=last_due {
            let in_phase =
                |phases: &[Phase]| self.slots.iter().position(|it| it.act == due && phases.contains(&it.phase));
            let Some(index) = in_phase(&[Phase::Standby, Phase::Playing]).or_else(|| in_phase(&[Phase::Parked])) else {
                self.was_late |= due == act && is_running && self.frame - self.seek.1 > self.frames_of(SEEK_GRACE_S);
                continue;
            };
            let slot = &mut self.slots[index];
            if slot.phase == Phase::Parked {
                slot.phase = Phase::Standby;
                slot.player.engine.stand_by();
                slot.player.resume_at(now, is_running);
            }
            if slot.phase == Phase::Standby && due == act {
                slot.phase = Phase::Playing;
                match (self.frame, wait_frames) {
                    (0, 0) => slot.player.engine.enter_at_once(),
                    _ => slot.player.engine.enter(wait_frames, handover),
                }
            }
        }
        for slot in self.slots.iter_mut().filter(|it| it.phase == Phase::Standby && !(act..=last_due).contains(&it.act))
        {
            slot.phase = Phase::Parked;
        }
    }

    fn end_old_acts(&mut self) {
        for slot in self.slots.iter_mut().filter(|it| it.phase == Phase::Leaving && it.player.engine.frames_left() == 0)
        {
            slot.phase = Phase::Spent;
            self.past_rebuild_count += slot.player.engine.rebuild_count();
        }
        let is_leaving = |slot: &Slot| slot.phase == Phase::Leaving;
        if self.slots.iter().filter(|slot| is_leaving(slot)).count() > MAX_LEAVING {
            let leaving = self.slots.iter_mut().filter(|slot| is_leaving(slot));
            if let Some(slot) = leaving.min_by_key(|slot| slot.player.engine.frames_left()) {
                slot.player.engine.hurry_off();
            }
        }
    }
}
