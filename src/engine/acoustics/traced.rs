//! A baked room: occlusion for every source, early reflections for the loudest, and tails that follow the listener.

use std::sync::Arc;

use super::path_queries::PathQueries;
use super::reflection_slots::ReflectionSlots;
use super::tail_routing::TailRouter;
use super::{Acoustics, RoomBusLayout, RoomSignals, StepContext};
use crate::Result;
use crate::dsp::bands::Bands;
use crate::dsp::ramp::{self, Piece};
use crate::propagation::{PathFinder, Reflections};
use crate::room::Room;
use crate::scene::{Id, Identified};
use crate::sharing::Shared;
use crate::spatializer::{NEAREST_M, ReceivedEnergy, Sends, Spatializer};
use crate::tail::ProbeInterpolator;
use crate::workers::Workers;

const TAIL_ORDER: usize = 2;

pub struct TracedAcoustics {
    room: Arc<Room>,
    /// Only ever cloned. The clones share its map of the room's edges, which is slow to make.
    finder: Arc<PathFinder>,
    slots: ReflectionSlots,
    path_queries: PathQueries,
    tails: TailRouter,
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
        let slots = ReflectionSlots::new(room, source_capacity, rate_hz);
        Ok(Self {
            path_queries: PathQueries::new(room, PathFinder::clone(&finder), source_capacity, slots.all.len(), workers),
            tails: TailRouter::new(room, slots.all.len(), rate_hz, seed, workers)?,
            slots,
            room: Arc::clone(room),
            finder,
        })
    }
}

impl Acoustics for TracedAcoustics {
    fn bus_layout(&self) -> RoomBusLayout {
        RoomBusLayout { has_reflections: true, reverb_order: Some(TAIL_ORDER), pair: None }
    }

    fn sends(&self) -> Sends {
        Sends::Mono
    }

    fn begin_step(&mut self, step: &StepContext, spatializer: &mut Spatializer) {
        let is_due = self.path_queries.invalidate_jumped(step, spatializer) || step.is_scan;
        if is_due {
            self.slots.choose(step, spatializer);
        }
        self.slots.follow(step, spatializer);
        self.path_queries.exchange(step, spatializer, &mut self.slots);
        self.slots.aim(step, spatializer);
        if is_due {
            self.tails.assign(&self.slots.all);
        }
        self.tails.exchange(step, is_due && step.is_room_audible, spatializer, &self.slots.all);
        self.tails.aim(step, &self.slots.all, spatializer.fade_increment(spatializer.conditions.settings.crossfade_s));
    }

    fn process(&mut self, piece: &Piece, spatializer: &Spatializer, room: &mut RoomSignals) {
        ramp::clear(piece.frames.clone(), &mut self.tails.feeds);
        for (slot, feed) in self.slots.all.iter_mut().zip(&mut self.tails.feeds) {
            slot.process(piece, spatializer, &mut room.reflections, feed);
        }
        self.tails.process(piece, &spatializer.sends[0], &mut room.reverb);
    }

    fn reset(&mut self) {
        self.slots.reset();
        self.path_queries.reset();
        self.tails.reset();
    }

    fn tail_frames(&self) -> usize {
        let playing = self.slots.all.iter().filter(|slot| slot.source.is_some());
        playing.map(|slot| slot.player.tail_frames()).fold(self.tails.tail_frames(), usize::max)
    }

    fn rebuild_count(&self) -> u64 {
        self.tails.rebuild_count()
    }

    /// The energy between the room's two spots, in the bands where loudness is judged.
    fn typical_energy(&self) -> ReceivedEnergy {
        const BANDS_250_HZ_TO_4_KHZ: std::ops::Range<usize> = 1..6;
        let room = &self.room;
        let source = room.placement().spots.source;
        let listener = room.placement().spots.listener;
        let mut finder = PathFinder::clone(&self.finder);
        let mut reflections = Reflections::default();
        finder.reflections(0, source, listener, &mut reflections);
        let path = finder.direct(source, listener);
        let direct = path.gains.map(|gain| (gain / path.length_m(source, listener).max(NEAREST_M)).powi(2));
        let tail = ProbeInterpolator::new(Arc::clone(room)).mix(Some(source), listener).energy();
        let mean = |bands: Bands| bands[BANDS_250_HZ_TO_4_KHZ].iter().sum::<f32>() / BANDS_250_HZ_TO_4_KHZ.len() as f32;
        ReceivedEnergy { direct: mean(direct), room: mean(reflections.energy(source, listener)) + mean(tail) }
    }
}
