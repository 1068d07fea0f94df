//! A baked room: occlusion for every source, early reflections for the loudest, and tails that follow the listener.

use std::sync::Arc;

use super::features::Features;
use super::survey::Survey;
use super::tail_routing::Tails;
use super::{Acoustics, RoomShape, RoomSignals, StepContext};
use crate::Result;
use crate::dsp::bands::Bands;
use crate::dsp::ramp::{self, Piece};
use crate::propagation::{PathFinder, Reflections};
use crate::room::Room;
use crate::scene::{Id, Identified};
use crate::sharing::Shared;
use crate::spatializer::{HeardEnergy, NEAREST_M, Sends, Spatializer};
use crate::tail::ProbeInterpolator;
use crate::workers::Workers;

const TAIL_ORDER: usize = 2;

pub struct TracedAcoustics {
    room: Arc<Room>,
    /// Never used itself. Its copies share its map of the room's edges, which is slow to make.
    finder: Arc<PathFinder>,
    features: Features,
    survey: Survey,
    tails: Tails,
}

impl TracedAcoustics {
    pub fn new(
        room: &Identified<Room>,
        source_capacity: usize,
        rate_hz: u32,
        seed: u64,
        workers: &Workers,
    ) -> Result<Self> {
        static FINDERS: Shared<Id, PathFinder> = Shared::new();
        let finder = FINDERS.get_or_make(room.id, || Ok(PathFinder::new(Arc::clone(&room.value))))?;
        let room = &room.value;
        let features = Features::new(room, source_capacity, rate_hz);
        Ok(Self {
            survey: Survey::new(room, PathFinder::clone(&finder), source_capacity, features.all.len(), workers),
            tails: Tails::new(room, features.all.len(), rate_hz, seed, workers)?,
            features,
            room: Arc::clone(room),
            finder,
        })
    }
}

impl Acoustics for TracedAcoustics {
    fn shape(&self) -> RoomShape {
        RoomShape { has_reflections: true, reverb_order: Some(TAIL_ORDER), pair: None }
    }

    fn sends(&self) -> Sends {
        Sends::Mono
    }

    fn begin_step(&mut self, step: &StepContext, spatializer: &mut Spatializer) {
        let is_due = self.survey.notice_jumps(step, spatializer) || step.is_scan;
        if is_due {
            self.features.choose(step, spatializer);
        }
        self.features.follow(step, spatializer);
        self.survey.exchange(step, spatializer, &mut self.features);
        self.features.aim(step, spatializer);
        if is_due {
            self.tails.assign(&self.features.all);
        }
        self.tails.exchange(step, is_due && step.is_heard, spatializer, &self.features.all);
        self.tails.aim(step, &self.features.all, spatializer.stride(spatializer.conditions.settings.crossfade_s));
    }

    fn process(&mut self, piece: &Piece, spatializer: &Spatializer, room: &mut RoomSignals) {
        ramp::clear(piece.frames.clone(), &mut self.tails.feeds);
        for (feature, feed) in self.features.all.iter_mut().zip(&mut self.tails.feeds) {
            feature.process(piece, spatializer, &mut room.reflections, feed);
        }
        self.tails.process(piece, &spatializer.sends[0], &mut room.reverb);
    }

    fn reset(&mut self) {
        self.features.reset();
        self.survey.reset();
        self.tails.reset();
    }

    fn tail_frames(&self) -> usize {
        let playing = self.features.all.iter().filter(|feature| feature.source.is_some());
        playing.map(|feature| feature.player.tail_frames()).fold(self.tails.tail_frames(), usize::max)
    }

    fn rebuild_count(&self) -> u64 {
        self.tails.rebuild_count()
    }

    /// Between the room's two spots, in the bands where loudness is judged.
    fn typical_energy(&self) -> HeardEnergy {
        const BANDS_250_HZ_TO_4_KHZ: std::ops::Range<usize> = 1..6;
        let room = &self.room;
        let (source, listener) = (room.placement().spots.source, room.placement().spots.listener);
        let (mut finder, mut reflections) = (PathFinder::clone(&self.finder), Reflections::default());
        finder.reflections(0, source, listener, &mut reflections);
        let path = finder.direct(source, listener);
        let direct = path.gains.map(|gain| (gain / path.length_m(source, listener).max(NEAREST_M)).powi(2));
        let tail = ProbeInterpolator::new(Arc::clone(room)).mix(Some(source), listener).energy();
        let mean = |bands: Bands| bands[BANDS_250_HZ_TO_4_KHZ].iter().sum::<f32>() / BANDS_250_HZ_TO_4_KHZ.len() as f32;
        HeardEnergy { direct: mean(direct), room: mean(reflections.energy(source, listener)) + mean(tail) }
    }
}
