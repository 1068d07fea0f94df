//! Answers, away from the audio thread, which paths lead from a source to the listener.

use std::sync::Arc;

use glam::Vec3;

use super::direct::{DirectPath, EdgeMap, ListenerView, Ways};
use super::faces::Faces;
use super::reflections::{MAX_PATHS, Reflection, Reflections, Tracker, air_gains, thin};
use super::sight;
use crate::dsp::bands::{BAND_COUNT, Bands};
use crate::room::Room;

/// The taps that all sources share. Many sources at once mask each other's weaker reflections.
const TAP_BUDGET: usize = 384;
const FEWEST_TAPS: usize = 16;
/// Taps follow a move by themselves, so which of them exist is asked only this often: for a few sources, and at most.
const STRIDE_M: f32 = 0.05;
const LONGEST_STRIDE_M: f32 = 0.2;
const STRIDE_PER_SOURCE_M: f32 = 0.0125;

/// Finds paths in one room. A clone shares the room's tables, and answers depend only on the calls made so far.
#[derive(Clone)]
pub struct PathFinder {
    faces: Arc<Faces>,
    edge_map: Arc<EdgeMap>,
    air_loss_per_m: Bands,
    transmits: bool,
    tap_limit: usize,
    stride_m: f32,
    listener_view: ListenerView,
    /// The last answer of [`Self::direct`] for a hidden source, which [`Self::reflections`] mostly needs next.
    last_hidden: Option<(Vec3, Vec3, DirectPath)>,
    slots: Vec<Slot>,
}

#[derive(Clone, Default)]
struct Slot {
    tracker: Tracker,
    playing: Vec<Reflection>,
}

impl PathFinder {
    /// Maps the room's edges, which takes up to a few tenths of a second.
    pub fn new(room: Arc<Room>) -> Self {
        let air_loss_per_m = room.recipe().air.energy_loss_per_m();
        let transmits = room.recipe().materials.iter().any(|material| material.transmission != [0.0; BAND_COUNT]);
        let faces = Arc::new(Faces::new(room));
        Self {
            edge_map: Arc::new(EdgeMap::new(&faces)),
            faces,
            air_loss_per_m,
            transmits,
            tap_limit: MAX_PATHS - 1,
            stride_m: STRIDE_M,
            listener_view: ListenerView::default(),
            last_hidden: None,
            slots: Vec::new(),
        }
    }

    /// Forgets what each slot has found, so that the same calls give the same answers again.
    pub fn reset(&mut self) {
        self.slots.clear();
    }

    /// Says how many sources have taps. With many, each gets fewer, which carry the same energy and are looked for less
    /// often.
    pub fn share_taps_among(&mut self, source_count: usize) {
        self.tap_limit = (TAP_BUDGET / source_count.max(1)).clamp(FEWEST_TAPS, MAX_PATHS - 1);
        self.stride_m = (STRIDE_PER_SOURCE_M * source_count as f32).clamp(STRIDE_M, LONGEST_STRIDE_M);
    }

    /// The direct sound's path. In plain sight that takes two rays.
    pub fn direct(&mut self, source: Vec3, listener: Vec3) -> DirectPath {
        if !self.is_hidden(source, listener) {
            return DirectPath::default();
        }
        if let Some((_, _, path)) = self.last_hidden.filter(|last| (last.0, last.1) == (source, listener)) {
            return path;
        }
        let ways = self.shortest_ways(source, listener);
        let (geometry, recipe) = (self.faces.geometry(), self.faces.room().recipe());
        let through = sight::transmission(geometry, &recipe.materials, source, listener);
        let path = DirectPath::hidden(ways.as_ref(), through, recipe.air.sound_speed_m_s());
        self.last_hidden = Some((source, listener, path));
        path
    }

    /// The points of the direct sound's way, both ends included, for drawing. Empty if there is no open way.
    pub fn direct_way(&mut self, source: Vec3, listener: Vec3) -> Vec<Vec3> {
        if !self.is_hidden(source, listener) {
            return vec![source, listener];
        }
        self.shortest_ways(source, listener).map_or_else(Vec::new, |ways| ways.best.points)
    }

    /// Sets `paths` to a source's early reflections, and what walls transmit of its direct sound.
    ///
    /// A small `slot` number names the source: what was found for it is the start of its next search.
    pub fn reflections(&mut self, slot: usize, source: Vec3, listener: Vec3, paths: &mut Reflections) {
        if !are_places(source, listener) {
            return paths.set(source, listener, []);
        }
        let transmitted = if self.transmits { self.direct(source, listener).transmitted } else { [0.0; BAND_COUNT] };
        let straight = (transmitted != [0.0; BAND_COUNT]).then(|| {
            let air = air_gains(&self.air_loss_per_m, source.distance(listener));
            Reflection::straight(std::array::from_fn(|band| transmitted[band] * air[band]))
        });
        if slot >= self.slots.len() {
            self.slots.resize_with(slot + 1, Slot::default);
        }
        let Slot { tracker, playing } = &mut self.slots[slot];
        if let Some(heard) = tracker.update(&self.faces, source, listener, self.stride_m) {
            thin(heard, source, listener, &self.air_loss_per_m, self.tap_limit, playing);
        }
        paths.set(source, listener, straight.into_iter().chain(playing.iter().copied()));
    }

    fn is_hidden(&self, source: Vec3, listener: Vec3) -> bool {
        are_places(source, listener) && !sight::is_open(self.faces.geometry(), source, listener)
    }

    fn shortest_ways(&mut self, source: Vec3, listener: Vec3) -> Option<Ways> {
        self.edge_map.shortest_ways(&self.faces, source, listener, &mut self.listener_view)
    }
}

/// Whether both are numbers, and small enough to square.
fn are_places(source: Vec3, listener: Vec3) -> bool {
    const FARTHEST_M: f32 = 1e9;
    source.length() + listener.length() < FARTHEST_M
}
