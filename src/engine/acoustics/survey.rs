//! Asks the path finder, on its worker, which ways lead from each source to the listener.

use std::sync::Arc;

use glam::Vec3;

use super::StepContext;
use super::features::Features;
use crate::Result;
use crate::dsp::bands::BAND_COUNT;
use crate::propagation::{DirectPath, PathFinder, Reflections};
use crate::room::Room;
use crate::spatializer::{Anchor, SourceId, Spatializer};
use crate::tail::{ProbeInterpolator, ReverbLevels};
use crate::workers::{Job, JobHandle, Workers};

/// How many sources of a crowd are looked at again in each scan, in turn.
const CROWD_PER_SCAN: usize = 32;
/// How many lines of sight the audio thread checks in one step, for sources that cannot wait for the worker.
const MAX_GLANCES: usize = 64;

struct DirectQuery {
    id: SourceId,
    position: Vec3,
    path: DirectPath,
    levels: ReverbLevels,
    /// Of its reflections and tail together.
    room_energy: f32,
}

struct ReflectionQuery {
    /// The feature's source, its place and the listener's, as last asked.
    asked: Option<(SourceId, [Vec3; 2])>,
    frame: i64,
    is_open: bool,
    reflections: Reflections,
}

struct Questions {
    finder: PathFinder,
    engine: ProbeInterpolator,
    frame: i64,
    afresh: bool,
    listener: Vec3,
    direct: Vec<DirectQuery>,
    /// One for each feature.
    reflected: Vec<ReflectionQuery>,
}

impl Job for Questions {
    fn run(&mut self) -> Result<()> {
        if self.afresh {
            // What the finder remembers would make a second bounce differ from the first.
            self.finder.reset();
        }
        for query in &mut self.direct {
            query.path = self.finder.direct(query.position, self.listener);
            query.levels = self.engine.levels(query.position, self.listener);
            query.room_energy = query.levels.reflected_energy;
        }
        self.finder.share_taps_among(self.reflected.iter().filter(|query| query.asked.is_some()).count());
        for (slot, query) in self.reflected.iter_mut().enumerate().filter(|(_, query)| query.is_open) {
            let Some((id, [source, listener])) = query.asked else { continue };
            self.finder.reflections(slot, source, listener, &mut query.reflections);
            // Near a wall, the actual paths are much louder than the probes suggest.
            if let Some(direct) = self.direct.iter_mut().find(|direct| direct.id == id) {
                let specular_energy =
                    query.reflections.energy(source, listener).iter().sum::<f32>() / BAND_COUNT as f32;
                direct.room_energy = direct.levels.tail_energy + specular_energy;
            }
        }
        Ok(())
    }
}

pub struct Survey {
    job: JobHandle<Questions>,
    room: Arc<Room>,
    /// Whether nothing has been asked since the reset, so that an answer can only be stale.
    is_fresh: bool,
    /// Whether a source is waiting for its first answer.
    is_urgent: bool,
    crowd_cursor: usize,
}

impl Survey {
    pub fn new(
        room: &Arc<Room>,
        finder: PathFinder,
        source_capacity: usize,
        feature_count: usize,
        workers: &Workers,
    ) -> Self {
        let query = |_| ReflectionQuery { asked: None, frame: 0, is_open: false, reflections: Reflections::default() };
        let questions = Questions {
            finder,
            engine: ProbeInterpolator::new(Arc::clone(room)),
            frame: 0,
            afresh: false,
            listener: Vec3::ZERO,
            direct: Vec::with_capacity(source_capacity),
            reflected: (0..feature_count).map(query).collect(),
        };
        Self {
            job: JobHandle::new(questions, &workers.paths, &workers.failure),
            room: Arc::clone(room),
            is_fresh: true,
            is_urgent: false,
            crowd_cursor: 0,
        }
    }

    pub fn reset(&mut self) {
        (self.is_fresh, self.crowd_cursor) = (true, 0);
    }

    /// Drops what is known about sources that are new or have jumped, and returns whether there are any.
    ///
    /// Until the worker answers, such a source is heard if it is in plain sight, and not otherwise.
    pub fn notice_jumps(&mut self, step: &StepContext, spatializer: &mut Spatializer) -> bool {
        let (listener, planar) = (spatializer.conditions.listener, spatializer.conditions.settings.planar);
        let mut count = 0;
        for source in spatializer.sources_mut().iter_mut().filter(|source| source.is_new || source.has_jumped) {
            count += 1;
            let position = source.pose_in_room(&listener, planar).position;
            let is_seen = source.params.anchor == Anchor::Head
                || (count <= MAX_GLANCES && self.room.geometry().is_clear(position, listener.position));
            let known = &mut source.surroundings;
            (known.path, known.target_reverb_gain) = ((!is_seen).then_some(DirectPath::BLOCKED), f32::from(is_seen));
            (known.surveyed_at, known.since_frame) = (None, step.frame);
        }
        self.is_urgent |= count > 0;
        count > 0
    }

    pub fn exchange(&mut self, step: &StepContext, spatializer: &mut Spatializer, features: &mut Features) {
        self.collect(step, spatializer, features);
        if step.is_scan || self.is_urgent {
            self.ask(step, spatializer, features);
            self.collect(step, spatializer, features);
        }
    }

    fn ask(&mut self, step: &StepContext, spatializer: &mut Spatializer, features: &Features) {
        let Some(questions) = self.job.job() else { return };
        let (listener, planar) = (spatializer.conditions.listener, spatializer.conditions.settings.planar);
        (questions.frame, questions.listener) = (step.frame, listener.position);
        questions.afresh = std::mem::take(&mut self.is_fresh);
        self.is_urgent = false;

        let source_count = spatializer.sources().len().max(1);
        let first = self.crowd_cursor % source_count;
        self.crowd_cursor = first + CROWD_PER_SCAN;
        questions.direct.clear();
        for (index, source) in spatializer.sources_mut().iter_mut().enumerate() {
            let (position, known) = (source.pose_in_room(&listener, planar).position, &mut source.surroundings);
            let has_its_turn = (index + source_count - first) % source_count < CROWD_PER_SCAN;
            let is_due = has_its_turn || known.own_room_share > 0.0 || known.surveyed_at.is_none();
            let places = Some([position, listener.position]);
            if is_due && known.surveyed_at != places && source.params.anchor != Anchor::Nowhere {
                known.surveyed_at = places;
                questions.direct.push(DirectQuery {
                    id: source.id,
                    position,
                    path: DirectPath::default(),
                    levels: ReverbLevels::default(),
                    room_energy: 0.0,
                });
            }
        }
        for (query, feature) in questions.reflected.iter_mut().zip(&features.all) {
            let wanted = feature.source.map(|id| (id, [feature.pose.position, listener.position]));
            query.is_open =
                wanted.is_some() && (wanted != query.asked || feature.since_frame > query.frame || questions.afresh);
            (query.asked, query.frame) = (wanted, step.frame);
        }
        if !questions.direct.is_empty() || questions.reflected.iter().any(|query| query.is_open) {
            self.job.send();
        } else {
            self.is_fresh = questions.afresh;
        }
    }

    fn collect(&mut self, step: &StepContext, spatializer: &mut Spatializer, features: &mut Features) {
        let Some(answers) = self.job.collect(step.may_wait).filter(|_| !self.is_fresh) else { return };
        for answer in &answers.direct {
            let source = spatializer.source_mut(answer.id);
            if let Some(source) = source.filter(|source| source.surroundings.since_frame <= answers.frame) {
                // What goes with the head would otherwise vanish whenever the listener came near a wall.
                let is_hidden = !answer.path.is_straight() && source.params.anchor != Anchor::Head;
                source.surroundings.path = is_hidden.then_some(answer.path);
                source.surroundings.target_reverb_gain = answer.levels.reverb_gain;
                source.surroundings.target_room_energy = Some(answer.room_energy);
            }
        }
        for (answer, feature) in answers.reflected.iter().zip(&mut features.all) {
            if answer.is_open
                && answer.asked.map(|(id, _)| id) == feature.source
                && feature.since_frame <= answers.frame
            {
                feature.player.set_paths(&answer.reflections);
            }
            if let Some(source) = feature.source.and_then(|id| spatializer.source(id)) {
                feature.reverb_gain = source.surroundings.target_reverb_gain;
            }
        }
    }
}
