//! The loudest sources are featured: each has its own early reflections. The others share a reverb.
//!
//! A source changes sides by crossfading what it sends, so all that it has already sent rings out where it went.

use glam::Vec3;

use super::StepContext;
use super::feed::Cuts;
use crate::dsp::level::db_to_gain;
use crate::dsp::ramp::{Piece, Ramp, approach};
use crate::dsp::{SILENT_TICK, Tick};
use crate::propagation::{Directivity, TapAim, TapPlayer};
use crate::room::Room;
use crate::space::Pose;
use crate::space::harmonics::MAX_CHANNELS;
use crate::spatializer::{Anchor, Source, SourceId, Spatializer, TAKEOVER_MARGIN};

pub const MAX_FEATURED: usize = 16;
/// Players for sources that have lost their place and are ringing out.
const SPARE_PLAYERS: usize = 6;
/// Finding a newcomer's reflections is the path finder's dearest work.
const MAX_NEWCOMERS_PER_SCAN: usize = 4;
/// A hidden source still counts for this much: its reverberation may be all that is heard.
const HIDDEN_WEIGHT: f32 = 0.1;

pub struct Feature {
    /// The source that it plays or last played; `None` once that has rung out.
    pub source: Option<SourceId>,
    /// False while it fades or rings out.
    pub is_held: bool,
    /// When it last began or jumped. Paths that were asked for earlier are for another place.
    pub since_frame: i64,
    pub pose: Pose,
    pub directivity: Directivity,
    pub reverb_gain: f32,
    has_flight: bool,
    pub player: TapPlayer,
    prominence: f32,
    share: f32,
    gain: Ramp,
    cuts: Cuts,
}

impl Feature {
    pub fn position(&self) -> Option<Vec3> {
        self.source.map(|_| self.pose.position)
    }

    /// Adds its reflections to `bus`, and what its tail should hear to `tail_feed`.
    pub fn process(
        &mut self,
        piece: &Piece,
        spatializer: &Spatializer,
        bus: &mut [Tick; MAX_CHANNELS],
        tail_feed: &mut Tick,
    ) {
        let Some(id) = self.source else { return };
        let mut dry = SILENT_TICK;
        spatializer.read_emission(id, piece, &mut dry);
        self.gain.apply(piece, &mut dry);
        self.cuts.process(piece, &mut dry);
        self.player.process(piece.frames.clone(), &dry, bus, tail_feed);
    }

    fn take(&mut self, source: &Source, prominence: f32, step: &StepContext) {
        // One that is still fading out of this player simply turns round.
        if self.source.replace(source.id) != Some(source.id) {
            self.player.reset();
            self.share = f32::from(source.is_new);
            self.gain.aim(self.share, true);
            (self.since_frame, self.reverb_gain) = (step.frame, source.surroundings.target_reverb_gain);
            self.cuts.begin_step(&step.controls, true);
        }
        (self.is_held, self.prominence) = (true, prominence);
    }

    fn follow(&mut self, step: &StepContext, spatializer: &mut Spatializer) {
        let Some(id) = self.source else { return };
        let stride = spatializer.stride(spatializer.conditions.settings.crossfade_s);
        self.share = approach(self.share, f32::from(self.is_held), stride);
        // The two rooms are uncorrelated, so their powers add.
        self.gain.aim(self.share.sqrt(), false);
        self.cuts.begin_step(&step.controls, false);
        let Some(&source) = spatializer.source(id) else {
            (self.is_held, self.share) = (false, 0.0);
            return;
        };
        (self.pose, self.directivity) = (spatializer.pose_in_room(&source), source.params.directivity);
        self.has_flight = source.params.has_flight;
        if source.has_jumped && self.since_frame != step.frame {
            self.player.cut();
            self.since_frame = step.frame;
        }
        if let Some(source) = spatializer.source_mut(id) {
            source.surroundings.own_room_share = self.share;
        }
    }
}

pub struct Features {
    pub all: Vec<Feature>,
    /// For each source in the spatializer's order, its claim to be featured; 0 if it already is.
    claims: Vec<f32>,
}

fn prominence(source: &Source, spatializer: &Spatializer) -> f32 {
    if source.params.anchor == Anchor::Nowhere {
        return 0.0;
    }
    let conditions = &spatializer.conditions;
    let in_plain_sight = source.loudness_in_plain_sight(&conditions.listener, conditions.settings.planar);
    let is_unmeasured = source.is_new || source.has_jumped;
    source.params.send_gain
        * if is_unmeasured { in_plain_sight } else { source.loudness().max(HIDDEN_WEIGHT * in_plain_sight) }
}

impl Features {
    pub fn new(room: &Room, source_capacity: usize, rate_hz: u32) -> Self {
        let feature = |_| Feature {
            source: None,
            is_held: false,
            since_frame: 0,
            pose: Pose::default(),
            directivity: Directivity::Omni,
            reverb_gain: 1.0,
            has_flight: true,
            player: TapPlayer::new(rate_hz, room),
            prominence: 0.0,
            share: 0.0,
            gain: Ramp::default(),
            cuts: Cuts::new(rate_hz),
        };
        let all = (0..source_capacity.min(MAX_FEATURED + SPARE_PLAYERS)).map(feature).collect();
        Self { all, claims: Vec::with_capacity(source_capacity) }
    }

    pub fn reset(&mut self) {
        self.all.iter_mut().for_each(|feature| (feature.source, feature.is_held) = (None, false));
    }

    /// Gives the loudest sources a player, as far as there are free ones.
    pub fn choose(&mut self, step: &StepContext, spatializer: &Spatializer) {
        let threshold = HIDDEN_WEIGHT * db_to_gain(spatializer.conditions.settings.silence_threshold_db);
        for feature in self.all.iter_mut().filter(|feature| feature.is_held) {
            let source = feature.source.and_then(|id| spatializer.source(id));
            feature.prominence = source.map_or(0.0, |source| prominence(source, spatializer));
            feature.is_held = feature.prominence > threshold;
        }
        self.claims.clear();
        self.claims.extend(spatializer.sources().iter().map(|source| {
            let is_held = source.surroundings.own_room_share > 0.0
                && self.all.iter().any(|feature| feature.is_held && feature.source == Some(source.id));
            if is_held { 0.0 } else { prominence(source, spatializer) }
        }));
        for _ in 0..if step.is_first() { MAX_FEATURED } else { MAX_NEWCOMERS_PER_SCAN } {
            let loudest = self.claims.iter_mut().zip(spatializer.sources()).rev().max_by(|a, b| a.0.total_cmp(b.0));
            let Some((priority, source)) = loudest.filter(|(priority, _)| **priority > TAKEOVER_MARGIN * threshold)
            else {
                break;
            };
            let priority = std::mem::take(priority);
            let Some(index) = self.make_room(source.id, priority) else { break };
            self.all[index].take(source, priority, step);
        }
    }

    fn make_room(&mut self, id: SourceId, priority: f32) -> Option<usize> {
        let playing = |source| self.all.iter().position(|feature| feature.source == source);
        let index = playing(Some(id)).or_else(|| playing(None))?;
        if self.all.iter().filter(|feature| feature.is_held).count() >= MAX_FEATURED {
            let held = self.all.iter_mut().filter(|feature| feature.is_held);
            let quietest = held.min_by(|a, b| a.prominence.total_cmp(&b.prominence))?;
            if priority < TAKEOVER_MARGIN * quietest.prominence {
                return None;
            }
            quietest.is_held = false;
        }
        Some(index)
    }

    /// Takes up the sources' new poses, and frees the players that have rung out.
    pub fn follow(&mut self, step: &StepContext, spatializer: &mut Spatializer) {
        for feature in &mut self.all {
            if !feature.is_held && feature.gain.is_silent() && !feature.player.is_ringing() {
                feature.source = None;
            }
            feature.follow(step, spatializer);
        }
    }

    pub fn aim(&mut self, step: &StepContext, spatializer: &Spatializer) {
        let conditions = &spatializer.conditions;
        for feature in self.all.iter_mut().filter(|feature| feature.source.is_some()) {
            feature.player.aim(&TapAim {
                source: feature.pose,
                listener: conditions.listener.position,
                directivity: feature.directivity,
                controls: step.controls,
                direct_gain: db_to_gain(step.controls.direct_db),
                propagation_delay: conditions.settings.propagation_delay && feature.has_flight,
            });
        }
    }
}
