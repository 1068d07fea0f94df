//! Answers, away from the audio thread, which paths lead from a source to the listener.

use std::ops::RangeInclusive;
use std::sync::Arc;

use glam::Vec3;

use super::direct::{DiffractionPaths, DirectPath, EdgeMap, ListenerVisibility, Shade};
use super::faces::Faces;
use super::reflections::{
    ImageQuery, ImageSourceTracker, MAX_PATHS, PathFader, Reflection, Reflections, air_gains, thin,
};
use super::visibility;
use crate::dsp::bands::{BAND_COUNT, Bands};
use crate::room::{Recipe, Room, SPECULAR_ORDER};

/// The number of taps for all sources together. Many sources at once mask each other's weaker reflections.
const TAP_BUDGET: usize = 384;
const MIN_TAPS: usize = 16;
/// On the move, reflections come and go all the time, and the strong ones alone are told apart. These limits leave a
/// few taps of a whole batch for those that are fading out.
const MOVING_TAP_BUDGET: usize = 208;
const MOVING_TAPS: RangeInclusive<usize> = 13..=28;
/// On the move, only paths up to this order go on past the edges of their faces. The others seldom get a tap then.
const MOVING_EDGE_ORDER: usize = 1;
/// Taps follow a move by themselves, so the search for image sources runs only after this much travel. The interval
/// grows with the number of sources, between these limits.
const MIN_SEARCH_INTERVAL_M: f32 = 0.1;
const MAX_SEARCH_INTERVAL_M: f32 = 0.64;
const SEARCH_INTERVAL_PER_SOURCE_M: f32 = 0.04;
/// The paths fade toward those of the last search in steps, each after this fraction of the interval.
const FADE_INTERVAL_FRACTION: f32 = 0.15;
/// After a move, each query lets the paths fade as far as this much travel would.
const STOPPING_TRAVEL_M: f32 = 0.04;

/// How a source and the listener have come to where they are.
#[derive(Clone, Copy, PartialEq)]
pub enum Travel {
    Resting,
    Moving,
    /// They have come to rest while the source sounds. The paths take a few queries to become those of a rest.
    Stopping,
    /// One of them has jumped, or the source is another than before.
    Jumped,
}

/// Finds paths in one room. A clone shares the room's tables, and answers depend only on the calls made so far.
#[derive(Clone)]
pub struct PathFinder {
    faces: Arc<Faces>,
    edge_map: Arc<EdgeMap>,
    /// The fraction of what edges diffract that the room brings back.
    returned_fractions: Bands,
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
    /// The paths that were last chosen to have taps.
    chosen: Vec<Reflection>,
    fader: PathFader,
    /// Whether the last query was made on the move.
    is_moving: bool,
}

impl PathFinder {
    /// Maps the room's edges, which takes up to a few tenths of a second.
    pub fn new(room: Arc<Room>) -> Self {
        let returned_fractions = returned_fractions(&room);
        let transmits = room.recipe().materials.iter().any(|material| material.transmission != [0.0; BAND_COUNT]);
        let faces = Arc::new(Faces::new(room));
        Self {
            edge_map: Arc::new(EdgeMap::new(&faces)),
            faces,
            returned_fractions,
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

    /// The direct sound's path.
    pub fn direct(&mut self, source: Vec3, listener: Vec3) -> DirectPath {
        if !are_valid_positions(source, listener) {
            return DirectPath::default();
        }
        if let Some(path) = self.occluded_path(source, listener) {
            return path;
        }
        let shade = Shade::on_line(&self.faces, source, listener);
        let crossing = shade.crossing.filter(|_| self.transmits);
        DirectPath::visible(&shade, crossing.map_or([0.0; BAND_COUNT], |[from, to]| self.transmission(from, to)))
    }

    /// As [`Self::direct`], but edges shade only what they hide, so a visible source takes just two rays.
    pub fn rough_direct(&mut self, source: Vec3, listener: Vec3) -> DirectPath {
        if !self.is_occluded(source, listener) {
            return DirectPath::default();
        }
        let paths = self.shortest_paths(source, listener);
        DirectPath::occluded(paths.as_ref(), None, self.transmission(source, listener), self.faces.sound_speed_m_s)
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
            *paths = Reflections::default();
            paths.set(source, listener, []);
            return;
        }
        let occluded_path = if self.transmits { self.occluded_path(source, listener) } else { None };
        let straight = occluded_path.filter(|path| path.transmitted != [0.0; BAND_COUNT]).map(|path| {
            let air = air_gains(&self.faces.air_loss_per_m, source.distance(listener));
            Reflection::straight(std::array::from_fn(|band| path.transmitted[band] * air[band]))
        });
        if slot >= self.slots.len() {
            self.slots.resize_with(slot + 1, SlotPaths::default);
        }
        let SlotPaths { tracker, chosen, fader, is_moving } = &mut self.slots[slot];
        let was_moving = std::mem::replace(is_moving, travel == Travel::Moving);
        // Whatever the searches on the way have missed is found at its end, and the way leaves no trace.
        if was_moving && !*is_moving {
            *tracker = ImageSourceTracker::default();
            chosen.clear();
        }
        let (edge_order, interval_m, tap_limit) = match is_moving {
            true => (MOVING_EDGE_ORDER, self.search_interval_m, self.moving_tap_limit),
            false => (SPECULAR_ORDER, f32::MIN_POSITIVE, self.tap_limit),
        };
        let query = ImageQuery { faces: &self.faces, source, listener, edge_order };
        if tracker.update(query, interval_m, travel == Travel::Jumped) {
            thin(tracker.audible(), source, listener, &self.faces.air_loss_per_m, tap_limit, chosen);
        }
        let diffracted = tracker.diffracted_energy();
        let returned = std::array::from_fn(|band| diffracted[band] * self.returned_fractions[band]);
        match travel {
            Travel::Moving if fader.travel_m(source, listener) < FADE_INTERVAL_FRACTION * interval_m => {}
            Travel::Moving => fader.follow(chosen, returned, source, listener),
            Travel::Stopping => fader.settle(chosen, returned, source, listener, STOPPING_TRAVEL_M),
            Travel::Resting | Travel::Jumped => fader.settle(chosen, returned, source, listener, f32::INFINITY),
        }
        paths.set(source, listener, straight.into_iter().chain(fader.playing()));
        paths.diffracted_energy = fader.diffracted_energy();
        paths.is_fading = fader.is_fading();
    }

    /// `None` for a visible source.
    fn occluded_path(&mut self, source: Vec3, listener: Vec3) -> Option<DirectPath> {
        if let Some((_, _, path)) = self.last_occluded.filter(|last| (last.0, last.1) == (source, listener)) {
            return Some(path);
        }
        if !self.is_occluded(source, listener) {
            return None;
        }
        let paths = self.shortest_paths(source, listener);
        let covered = paths.is_some().then(|| Shade::on_line(&self.faces, source, listener).covered);
        let through = self.transmission(source, listener);
        let path = DirectPath::occluded(paths.as_ref(), covered, through, self.faces.sound_speed_m_s);
        self.last_occluded = Some((source, listener, path));
        Some(path)
    }

    fn transmission(&self, from: Vec3, to: Vec3) -> Bands {
        visibility::transmission(self.faces.geometry(), &self.faces.room().recipe().materials, from, to)
    }

    fn is_occluded(&self, source: Vec3, listener: Vec3) -> bool {
        are_valid_positions(source, listener) && !visibility::is_visible(self.faces.geometry(), source, listener)
    }

    fn shortest_paths(&mut self, source: Vec3, listener: Vec3) -> Option<DiffractionPaths> {
        self.edge_map.shortest_paths(&self.faces, source, listener, &mut self.listener_visibility)
    }
}

/// Sound that an edge has turned aside reaches the listener only if it stays in the room, and after one more bounce.
fn returned_fractions(room: &Room) -> Bands {
    let Recipe { mesh, materials, .. } = room.recipe();
    let mut areas_m2 = vec![0.0; materials.len()];
    for (triangle, &material) in mesh.triangle_materials.iter().enumerate() {
        areas_m2[usize::from(material)] += mesh.triangle_area_m2(triangle);
    }
    let kept_per_m2 = (1.0 - room.bundle().report.escaped_fraction) / areas_m2.iter().sum::<f32>().max(f32::EPSILON);
    std::array::from_fn(|band| {
        let reflecting_m2 =
            materials.iter().zip(&areas_m2).map(|(material, area_m2)| material.reflectance()[band] * area_m2);
        kept_per_m2 * reflecting_m2.sum::<f32>()
    })
}

/// Whether both positions are finite, and small enough to square.
fn are_valid_positions(source: Vec3, listener: Vec3) -> bool {
    const FARTHEST_M: f32 = 1e9;
    source.length() + listener.length() < FARTHEST_M
}
