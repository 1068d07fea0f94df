//! Blends the echograms of one trace for an actual source and listener.

use std::collections::HashMap;
use std::sync::Arc;

use glam::Vec3;

use super::departures::{self, Departures};
use super::lattice::{BlendWeights, Lattice, RecentCorners};
use super::neighbours::{emitters_for, probes_for, self_energies};
use super::reciprocity::{self, ErrorProfile};
use crate::dsp::bands::{BAND_COUNT, Bands};
use crate::dsp::exp2::fast_exp2;
use crate::room::Room;
use crate::room::echogram::Echogram;
use crate::room::time_bins::BIN_COUNT;
use crate::tail::EnergyField;

/// Interpolates between the probes and emitters of one trace. Its caches make it faster, and never change a result.
#[derive(Clone)]
pub struct EchogramBlender {
    room: Arc<Room>,
    self_energies: Vec<f32>,
    corners: RecentCorners,
    probes: Lattice,
    emitters: Lattice,
    /// The last listener's position and probes, which many sources share.
    listener: Option<(Vec3, BlendWeights)>,
    /// The last source's position, and its reciprocity errors by the emitter near the listener that gave them.
    errors: (Vec3, HashMap<usize, ErrorProfile>),
}

/// An echogram and its weight in a blend.
struct WeightedEchogram<'a> {
    echogram: &'a Echogram,
    weight: f32,
    /// What the echogram's energy is multiplied by at the actual distance.
    gains: Bands,
}

impl EchogramBlender {
    pub fn new(room: Arc<Room>) -> Self {
        let self_energies = self_energies(&room);
        Self {
            room,
            self_energies,
            corners: RecentCorners::default(),
            probes: Lattice::default(),
            emitters: Lattice::default(),
            listener: None,
            errors: Default::default(),
        }
    }

    /// The probes that a listener hears through, as indices into the placement's, with weights that sum to one.
    /// Outside the room there are none.
    pub fn probe_weights(&mut self, listener: Vec3) -> Vec<(usize, f32)> {
        if let Some((_, weights)) = self.listener.as_ref().filter(|(position, _)| *position == listener) {
            return weights.clone();
        }
        let weights = self.probes_at(listener);
        self.listener.insert((listener, weights)).1.clone()
    }

    /// The emitters that stand for a source, as indices into the placement's, with weights that sum to one.
    pub fn emitter_weights(&mut self, source: Vec3) -> Vec<(usize, f32)> {
        let corners = self.corners.at(self.room.geometry(), source);
        self.emitters.blend(corners, |corner| emitters_for(&self.room, &self.self_energies, corner))
    }

    /// The tail of a source, without the specular paths that taps play. With no source it is the shared reverb: all
    /// the reflections of a source at the listener's own position.
    pub fn mix(&mut self, source: Option<Vec3>, listener: Vec3) -> EnergyField {
        let mut field = blend(&self.echograms(source, listener));
        if let Some(error) = source.and_then(|source| self.error(source, listener)) {
            field.scale(&error.map(|doublings| fast_exp2(-doublings)));
        }
        field
    }

    /// The directions in which a source's tail leaves it.
    pub fn departures(&mut self, source: Vec3, listener: Vec3) -> Departures {
        let emitters = self.emitter_weights(listener);
        let probes = self.probes_at(source);
        departures::blend(&self.room, &emitters, &probes, listener - source)
    }

    /// The energy of what [`mix`](Self::mix) gives, as a mean over the bands: with the specular paths, and without.
    pub fn energies(&mut self, source: Option<Vec3>, listener: Vec3) -> [f32; 2] {
        let echograms = self.echograms(source, listener);
        [
            mean_cube_root(&echograms, |it| it.reflected_energy).powi(3),
            mean_cube_root(&echograms, |it| it.energy).powi(3),
        ]
    }

    /// As [`probe_weights`](Self::probe_weights), for a place that is not the listener's.
    pub fn probes_at(&mut self, position: Vec3) -> BlendWeights {
        self.probes.blend(self.corners.at(self.room.geometry(), position), |corner| probes_for(&self.room, corner))
    }

    fn echograms(&mut self, source: Option<Vec3>, listener: Vec3) -> Vec<WeightedEchogram<'_>> {
        let probes = self.probe_weights(listener);
        let Some(source) = source else {
            let weighted = |(probe, weight)| WeightedEchogram {
                echogram: self.room.bundle().own_echogram(probe),
                weight,
                gains: [1.0; BAND_COUNT],
            };
            return probes.into_iter().map(weighted).collect();
        };
        let emitters = self.emitter_weights(source);
        pair_echograms(&self.room, &emitters, &probes, source.distance(listener))
    }

    /// How far off the blend is, by [`reciprocity`].
    fn error(&mut self, source: Vec3, listener: Vec3) -> Option<ErrorProfile> {
        let emitters = self.emitter_weights(source);
        let listener_emitters = self.emitter_weights(listener);
        let room = &*self.room;
        let placement = self.room.placement();
        let mut probes_at =
            |position| self.probes.blend(self.corners.at(room.geometry(), position), |corner| probes_for(room, corner));
        let probes = probes_at(source);
        let mean_distance_m = |positions: &[Vec3], weights: &BlendWeights| {
            weights.iter().map(|&(index, weight)| weight * positions[index].distance(source)).sum()
        };
        let trust = reciprocity::trust(
            mean_distance_m(&placement.emitters, &emitters),
            mean_distance_m(&placement.probes, &probes),
        );
        if trust == 0.0 || trust.is_nan() {
            return None;
        }
        if self.errors.0 != source {
            self.errors = (source, HashMap::new());
        }
        let mut sum = [0.0; BIN_COUNT];
        for (listener_emitter, weight) in listener_emitters {
            let error = self.errors.1.entry(listener_emitter).or_insert_with(|| {
                let position = placement.emitters[listener_emitter];
                let alone = vec![(listener_emitter, 1.0)];
                let probes_there = probes_at(position);
                if !(is_baked(room, &emitters, &probes_there) && is_baked(room, &alone, &probes)) {
                    return [0.0; BIN_COUNT];
                }
                let blended = blend(&pair_echograms(room, &emitters, &probes_there, source.distance(position)));
                reciprocity::error(&blended, &blend(&pair_echograms(room, &alone, &probes, source.distance(position))))
            });
            for (sum, error) in sum.iter_mut().zip(error) {
                *sum += trust * weight * *error;
            }
        }
        Some(sum)
    }
}

/// Whether nearly all of a blend was traced. In a large building, a far pair is silent only because it was not.
fn is_baked(room: &Room, emitters: &BlendWeights, probes: &BlendWeights) -> bool {
    const MAX_MISSING_WEIGHT: f32 = 0.05;
    let missing_of = |&(emitter, emitter_weight): &(usize, f32)| {
        let missing = probes.iter().filter(|&&(probe, _)| !room.bundle().has_pair(emitter, probe));
        emitter_weight * missing.map(|(_, weight)| weight).sum::<f32>()
    };
    emitters.iter().map(missing_of).sum::<f32>() <= MAX_MISSING_WEIGHT
}

/// The echograms of every emitter and probe pair, for a source and a listener who are `distance_m` apart.
fn pair_echograms<'a>(
    room: &'a Room,
    emitters: &BlendWeights,
    probes: &BlendWeights,
    distance_m: f32,
) -> Vec<WeightedEchogram<'a>> {
    let placement = room.placement();
    let speed_m_s = room.recipe().air.sound_speed_m_s();
    let mut echograms = Vec::with_capacity(emitters.len() * probes.len());
    for &(emitter, emitter_weight) in emitters {
        for &(probe, probe_weight) in probes {
            let echogram = room.bundle().echogram(emitter, probe);
            if echogram.reflected_energy > 0.0 {
                let baked_m = placement.emitters[emitter].distance(placement.probes[probe]);
                let gains = distance_gains(echogram, baked_m, distance_m, speed_m_s);
                echograms.push(WeightedEchogram { echogram, weight: emitter_weight * probe_weight, gains });
            }
        }
    }
    echograms
}

fn blend(echograms: &[WeightedEchogram]) -> EnergyField {
    /// An echogram with less than this fraction of the energy is not worth its time.
    const NEGLIGIBLE: f32 = 5e-4;
    let energy_of = |echogram: &Echogram| echogram.energy;
    let mean_cube_root = mean_cube_root(echograms, energy_of);
    let mut field = EnergyField::SILENT;
    for weighted in echograms {
        let root = weighted.energy(energy_of).cbrt();
        if weighted.weight * root > NEGLIGIBLE * mean_cube_root {
            // Each echogram gives its shape in proportion to its root, and together they have the mean's cube.
            let scale = weighted.weight * (mean_cube_root / root).powi(2);
            field.add(weighted.echogram, &weighted.gains.map(|gain| gain * scale));
        }
    }
    field
}

impl WeightedEchogram<'_> {
    fn energy(&self, of: impl Fn(&Echogram) -> f32) -> f32 {
        of(self.echogram) * self.gains.iter().sum::<f32>() / BAND_COUNT as f32
    }
}

/// The weighted mean of the cube roots of the energies, which go as loudness does. In a plain mean, a little weight
/// on a loud probe beyond a door would drown the others, and the level would leap when that probe came into play.
fn mean_cube_root(echograms: &[WeightedEchogram], of: impl Fn(&Echogram) -> f32) -> f32 {
    echograms.iter().map(|weighted| weighted.weight * weighted.energy(&of).cbrt()).sum()
}

/// A room decays from the moment of emission, so a tail that starts later starts lower (Barron's revised theory).
/// Where it decays very fast, as in the open, it is still no steeper than spreading from a source.
fn distance_gains(echogram: &Echogram, baked_m: f32, actual_m: f32, speed_m_s: f32) -> Bands {
    /// About the detour to the nearest surface and back.
    const DETOUR_M: f32 = 3.0;
    let spreading = 2.0 * ((baked_m + DETOUR_M) / (actual_m + DETOUR_M)).log2();
    let sooner_s = (baked_m - actual_m) / speed_m_s;
    echogram.halvings_per_s().map(|rate| fast_exp2((rate * sooner_s).max(spreading.min(0.0)).min(spreading.max(0.0))))
}
