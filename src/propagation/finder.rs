//! Answers, away from the audio thread, which paths lead from a source to the listener.

use std::ops::RangeInclusive;
use std::sync::Arc;

use glam::Vec3;

use super::direct::{DiffractionPaths, DirectPath, EdgeMap, ListenerVisibility};
use super::faces::Faces;
use super::reflections::{ImageSourceTracker, MAX_PATHS, Reflection, Reflections, air_gains, thin};
use super::visibility;
use crate::dsp::bands::{BAND_COUNT, Bands};
use crate::room::Room;

/// The number of taps for all sources together. Many sources at once mask each other's weaker reflections.
const TAP_BUDGET: usize = 384;
const MIN_TAPS: usize = 16;
/// On the move, reflections come and go all the time, and the strong ones alone are told apart. These limits leave a
/// few taps of a whole batch for those that are fading out.
const MOVING_TAP_BUDGET: usize = 208;
const MOVING_TAPS: RangeInclusive<usize> = 13..=28;
/// Taps follow a move by themselves, so the search for image sources runs only after this much travel. The interval
/// grows with the number of sources, between these limits.
const MIN_SEARCH_INTERVAL_M: f32 = 0.05;
const MAX_SEARCH_INTERVAL_M: f32 = 0.4;
const SEARCH_INTERVAL_PER_SOURCE_M: f32 = 0.025;

/// How a source and the listener have come to where they are.
#[derive(Clone, Copy, PartialEq)]
pub enum Travel {
    Resting,
    Moving,
    /// One of them has jumped, or the source is another than before.
    Jumped,
}

/// Finds paths in one room. A clone shares the room's tables, and answers depend only on the calls made so far.
#[derive(Clone)]
pub struct PathFinder {
    faces: Arc<Faces>,
    edge_map: Arc<EdgeMap>,
    air_loss_per_m: Bands,
    transmits: bool,
    tap_limit: usize,
    moving_tap_limit: usize,
    search_interval_m: f32,
    listener_visibility: ListenerVisibility,
    /// The last answer of [`Self::direct`] for an occluded source, which [`Self::reflections`] mostly needs next.
    last_occluded: Option<(Vec3, Vec3, DirectPath)>,
    slots: Vec<SlotPaths>,
}

#[derive(Clone, Default)]
struct SlotPaths {
    tracker: ImageSourceTracker,
    playing: Vec<Reflection>,
    /// Whether `playing` has been thinned for motion.
    is_moving: bool,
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
            moving_tap_limit: *MOVING_TAPS.end(),
            search_interval_m: MIN_SEARCH_INTERVAL_M,
            listener_visibility: ListenerVisibility::default(),
            last_occluded: None,
            slots: Vec::new(),
        }
    }

    /// Forgets what each slot has found, so that the same calls give the same answers again.
    pub fn reset(&mut self) {
        self.slots.clear();
    }

    /// Sets how many sources have taps. With many, each gets fewer, which carry the same energy and are searched for
    /// less often.
    pub fn divide_taps_among(&mut self, source_count: usize) {
        self.tap_limit = (TAP_BUDGET / source_count.max(1)).clamp(MIN_TAPS, MAX_PATHS - 1);
        self.moving_tap_limit =
            (MOVING_TAP_BUDGET / source_count.max(1)).clamp(*MOVING_TAPS.start(), *MOVING_TAPS.end());
        self.search_interval_m =
            (SEARCH_INTERVAL_PER_SOURCE_M * source_count as f32).clamp(MIN_SEARCH_INTERVAL_M, MAX_SEARCH_INTERVAL_M);
    }

    /// The direct sound's path. For a visible source, finding it takes two rays.
    pub fn direct(&mut self, source: Vec3, listener: Vec3) -> DirectPath {
        if !self.is_occluded(source, listener) {
            return DirectPath::default();
        }
        if let Some((_, _, path)) = self.last_occluded.filter(|last| (last.0, last.1) == (source, listener)) {
            return path;
        }
        let paths = self.shortest_paths(source, listener);
        let geometry = self.faces.geometry();
        let recipe = self.faces.room().recipe();
        let through = visibility::transmission(geometry, &recipe.materials, source, listener);
        let path = DirectPath::occluded(paths.as_ref(), through, recipe.air.sound_speed_m_s());
        self.last_occluded = Some((source, listener, path));
        path
    }

    /// The points of the direct sound's path, both ends included, for drawing. Empty if there is no clear path.
    pub fn direct_path_points(&mut self, source: Vec3, listener: Vec3) -> Vec<Vec3> {
        if !self.is_occluded(source, listener) {
            return vec![source, listener];
        }
        self.shortest_paths(source, listener).map_or_else(Vec::new, |paths| paths.best.points)
    }

    /// Sets `paths` to a source's early reflections, and what walls transmit of its direct sound.
    ///
    /// A small `slot` number names the source: what was found for it is the start of its next search.
    pub fn reflections(&mut self, slot: usize, source: Vec3, listener: Vec3, paths: &mut Reflections) {
        self.reflections_for(Travel::Resting, slot, source, listener, paths);
    }

    /// As [`Self::reflections`]. On the move there are fewer, which carry the same energy.
    pub fn reflections_for(
        &mut self,
        travel: Travel,
        slot: usize,
        source: Vec3,
        listener: Vec3,
        paths: &mut Reflections,
    ) {
        if !are_valid_positions(source, listener) {
            paths.set(source, listener, []);
            return;
        }
        let transmitted = if self.transmits { self.direct(source, listener).transmitted } else { [0.0; BAND_COUNT] };
        let straight = (transmitted != [0.0; BAND_COUNT]).then(|| {
            let air = air_gains(&self.air_loss_per_m, source.distance(listener));
            Reflection::straight(std::array::from_fn(|band| transmitted[band] * air[band]))
        });
        if slot >= self.slots.len() {
            self.slots.resize_with(slot + 1, SlotPaths::default);
        }
        let SlotPaths { tracker, playing, is_moving } = &mut self.slots[slot];
        // Whatever the searches on the way have missed is found at its end.
        if *is_moving && travel == Travel::Resting {
            *tracker = ImageSourceTracker::default();
        }
        let has_searched =
            tracker.update(&self.faces, source, listener, self.search_interval_m, travel == Travel::Jumped);
        if has_searched || (*is_moving && travel != Travel::Moving) {
            *is_moving = travel == Travel::Moving;
            let limit = if *is_moving { self.moving_tap_limit } else { self.tap_limit };
            thin(tracker.audible(), source, listener, &self.air_loss_per_m, limit, playing);
        }
        paths.set(source, listener, straight.into_iter().chain(playing.iter().copied()));
    }

    fn is_occluded(&self, source: Vec3, listener: Vec3) -> bool {
        are_valid_positions(source, listener) && !visibility::is_visible(self.faces.geometry(), source, listener)
    }

    fn shortest_paths(&mut self, source: Vec3, listener: Vec3) -> Option<DiffractionPaths> {
        self.edge_map.shortest_paths(&self.faces, source, listener, &mut self.listener_visibility)
    }
}

/// Whether both positions are finite, and small enough to square.
fn are_valid_positions(source: Vec3, listener: Vec3) -> bool {
    const FARTHEST_M: f32 = 1e9;
    source.length() + listener.length() < FARTHEST_M
}
