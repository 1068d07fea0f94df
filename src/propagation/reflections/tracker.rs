//! Keeps the image sources of one source while it and the listener move.
//!
//! Rays from both ends suggest sequences of faces. Each that is valid, or nearly, is kept and tested again only when
//! the two have moved far enough for the answer to change; so a reflection is known before it becomes visible.

use std::array::from_fn;
use std::collections::HashSet;
use std::f64::consts::TAU;

use glam::Vec3;

use super::image::{FaceSequence, passes_a_crack};
use super::{NEAREST_M, Reflection, air_gains};
use crate::dsp::bands::{BAND_COUNT, Bands};
use crate::propagation::faces::Faces;
use crate::room::SPECULAR_ORDER;

/// A longer move than this starts the search afresh: a jump, or one that a silent source has made since its last
/// search.
const JUMP_M: f32 = 1.0;
const STRIDE_M: f32 = 3.0;
const RAYS_PER_M: f32 = 400.0;
/// Searches are further apart where there are many sources, or a silent one, and must not cost more for that.
const MAX_RAYS_ON_THE_WAY: usize = 80;
const FRESH_RAYS_PER_FACE: usize = 32;
const FRESH_RAYS: std::ops::RangeInclusive<usize> = 256..=8_192;
/// Every sequence of this many of the largest faces is always a candidate, which makes a simple room exact.
const MAIN_FACES: usize = 6;
/// A fresh search tries the first-order path of this many of the largest faces, since rays may miss a small one.
const SINGLE_FACES: usize = 1_024;
/// A candidate that misses a face by more than this is forgotten.
const NEAR_MISS_M: f32 = 1.5;
/// A bounce is assumed to move at most this many times as far as the two ends together.
const BOUNCE_SPEED: f32 = 1.5;
/// After how much travel an occluded candidate is tested again, and after how much it is dropped.
const OCCLUDED_RETEST_M: f32 = 0.12;
const OCCLUDED_LIFETIME_M: f32 = 1.5;
const MAX_CANDIDATES: usize = 4_096;
/// Two images this near each other are one path, found with the faces of a corner in both orders.
const SAME_IMAGE_M: f32 = 5e-3;

#[derive(Clone, Copy)]
struct ImageCandidate {
    sequence: FaceSequence,
    is_main: bool,
    is_audible: bool,
    /// Travel left until the candidate is tested again, and until it is dropped.
    wait_m: f32,
    lifetime_m: f32,
}

#[derive(Clone, Default)]
pub struct ImageSourceTracker {
    /// The source and the listener at the last search.
    positions: Option<(Vec3, Vec3)>,
    candidates: Vec<ImageCandidate>,
    known: HashSet<FaceSequence>,
    rays_cast: u32,
    audible: AudiblePaths,
}

#[derive(Clone, Default)]
struct AudiblePaths {
    paths: Vec<Reflection>,
    /// The energy that rays would bring along these paths, less what the paths have.
    missing_energy: Bands,
}

/// The room and the positions of one search.
#[derive(Clone, Copy)]
pub struct ImageQuery<'a> {
    pub faces: &'a Faces,
    pub source: Vec3,
    pub listener: Vec3,
    /// Paths up to this order go on past the edges of their faces.
    pub edge_order: usize,
}

impl ImageSourceTracker {
    /// All reflections that the last search found audible, before air absorption.
    pub fn audible(&self) -> &[Reflection] {
        &self.audible.paths
    }

    /// The energy that the faces' edges take out of the specular reflections, less what they bring in from beside them.
    pub fn diffracted_energy(&self) -> Bands {
        self.audible.missing_energy.map(|energy| energy.max(0.0))
    }

    /// Searches, and returns true, once the two have moved by `search_interval_m`. After a jump it is more thorough.
    pub fn update(&mut self, query: ImageQuery, search_interval_m: f32, has_jumped: bool) -> bool {
        let ImageQuery { faces, source, listener, .. } = query;
        let travel_m = self.positions.map_or(f32::INFINITY, |last| last.0.distance(source) + last.1.distance(listener));
        if travel_m < search_interval_m {
            return false;
        }
        self.positions = Some((source, listener));
        self.audible.paths.clear();
        self.audible.missing_energy = [0.0; BAND_COUNT];
        let (max_travel_m, max_ray_count) =
            if has_jumped { (JUMP_M, usize::MAX) } else { (STRIDE_M, MAX_RAYS_ON_THE_WAY) };
        let ray_count = if travel_m <= max_travel_m {
            self.retest(query, travel_m);
            max_ray_count.min((travel_m * RAYS_PER_M) as usize)
        } else {
            self.start_afresh(query);
            (faces.count() * FRESH_RAYS_PER_FACE).clamp(*FRESH_RAYS.start(), *FRESH_RAYS.end())
        };
        for _ in 0..ray_count {
            self.rays_cast = self.rays_cast.wrapping_add(1);
            self.cast(query, self.rays_cast.is_multiple_of(2), spread_direction(self.rays_cast / 2));
        }
        true
    }

    fn start_afresh(&mut self, query: ImageQuery) {
        self.candidates.clear();
        self.known.clear();
        self.rays_cast = 0;
        let mut sequences = vec![FaceSequence::default()];
        for _ in 0..SPECULAR_ORDER {
            let longer = sequences.iter().flat_map(|sequence| {
                let main_faces = query.faces.largest_first().iter().take(MAIN_FACES);
                main_faces.filter(|&face| sequence.faces().last() != Some(face)).map(|&face| sequence.then(face))
            });
            sequences = longer.collect();
            for &sequence in sequences.iter() {
                self.consider(query, sequence, true);
            }
        }
        for &face in query.faces.largest_first().iter().take(SINGLE_FACES) {
            self.consider(query, FaceSequence::default().then(face), false);
        }
    }

    fn retest(&mut self, query: ImageQuery, travel_m: f32) {
        let mut lost = Vec::new();
        self.candidates.retain_mut(|candidate| {
            candidate.wait_m -= travel_m;
            candidate.lifetime_m -= travel_m;
            let was_audible = candidate.is_audible;
            let is_kept = candidate.wait_m > 0.0 || candidate.test(query, &mut self.audible);
            if was_audible && !candidate.is_audible {
                lost.push(candidate.sequence);
            }
            if !is_kept {
                self.known.remove(&candidate.sequence);
            }
            is_kept
        });
        // A path that has left one face has mostly gone on to the next, which a ray along it finds.
        for sequence in lost {
            let image = sequence.image(query.faces.geometry(), query.source);
            let direction = (image - query.listener).normalize_or(Vec3::X);
            for successor in
                FaceSequence::of_ray(query.faces.geometry(), query.listener, direction).map(FaceSequence::reversed)
            {
                match self.candidates.iter_mut().find(|candidate| candidate.sequence == successor) {
                    Some(waiting) if !waiting.is_audible => _ = waiting.test(query, &mut self.audible),
                    Some(_) => {}
                    None => self.consider(query, successor, false),
                }
            }
        }
    }

    fn cast(&mut self, query: ImageQuery, is_from_listener: bool, direction: Vec3) {
        let origin = if is_from_listener { query.listener } else { query.source };
        for sequence in FaceSequence::of_ray(query.faces.geometry(), origin, direction) {
            self.consider(query, if is_from_listener { sequence.reversed() } else { sequence }, false);
        }
    }

    fn consider(&mut self, query: ImageQuery, sequence: FaceSequence, is_main: bool) {
        if self.known.contains(&sequence) {
            return;
        }
        let mut candidate =
            ImageCandidate { sequence, is_main, is_audible: false, wait_m: 0.0, lifetime_m: OCCLUDED_LIFETIME_M };
        if candidate.test(query, &mut self.audible) && (candidate.is_audible || self.candidates.len() < MAX_CANDIDATES)
        {
            self.known.insert(sequence);
            self.candidates.push(candidate);
        }
    }
}

impl ImageCandidate {
    /// Adds the candidate's path to `audible` if there is one. Returns whether the candidate is worth keeping.
    fn test(&mut self, query: ImageQuery, audible: &mut AudiblePaths) -> bool {
        let ImageQuery { faces, source, listener, edge_order } = query;
        let was_audible = std::mem::take(&mut self.is_audible);
        let unfolded = match self.sequence.unfold(faces, source, listener, edge_order) {
            Ok(unfolded) => unfolded,
            Err(miss_m) => {
                self.wait_m = miss_m.min(NEAR_MISS_M) / BOUNCE_SPEED;
                return self.is_main || miss_m < NEAR_MISS_M;
            }
        };
        let path = self.sequence.follow(faces, source, listener, unfolded.bounces);
        let weighted = path.and_then(|path| Some((path, unfolded.shares(faces)?)));
        let is_open = |path: &Reflection| was_audible || !passes_a_crack(faces.geometry(), source, listener, path);
        let Some((path, shares)) = weighted.filter(|(path, _)| is_open(path)) else {
            self.wait_m = OCCLUDED_RETEST_M;
            return self.is_main || self.lifetime_m > 0.0;
        };
        self.is_audible = true;
        self.wait_m = 0.0;
        self.lifetime_m = OCCLUDED_LIFETIME_M;
        audible.add(query, path, shares, unfolded.is_specular());
        true
    }
}

impl AudiblePaths {
    /// Adds a `path` that has the gains of endless mirrors, weighted by its shares.
    fn add(&mut self, query: ImageQuery, path: Reflection, shares: Bands, is_specular: bool) {
        let ImageQuery { faces, source, listener, .. } = query;
        let image = path.image_transform.transform_point3(source);
        let is_duplicate = |other: &Reflection| {
            other.order == path.order && other.image_transform.transform_point3(source).abs_diff_eq(image, SAME_IMAGE_M)
        };
        if self.paths.iter().any(is_duplicate) {
            return;
        }
        if shares != [1.0; BAND_COUNT] {
            let length_m = image.distance(listener).max(NEAREST_M);
            let air = air_gains(&faces.air_loss_per_m, length_m);
            for (band, missing) in self.missing_energy.iter_mut().enumerate() {
                let mirrored = (path.gains[band] * air[band] / length_m).powi(2);
                *missing += mirrored * (f32::from(is_specular) - shares[band].powi(2));
            }
        }
        self.paths.push(Reflection { gains: from_fn(|band| path.gains[band] * shares[band]), ..path });
    }
}

/// Directions of which any run covers the sphere evenly: Roberts' R2 sequence, from the plastic number.
fn spread_direction(index: u32) -> Vec3 {
    const PLASTIC: f64 = 1.324_717_957_244_746;
    let [turn, height] = [PLASTIC, PLASTIC * PLASTIC].map(|divisor| (0.5 + f64::from(index) / divisor).fract());
    let z = (2.0 * height - 1.0) as f32;
    let (sine, cosine) = ((TAU * turn) as f32).sin_cos();
    let radius = (1.0 - z * z).sqrt();
    Vec3::new(radius * cosine, radius * sine, z)
}
