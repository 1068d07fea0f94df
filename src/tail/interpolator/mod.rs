//! Blends a bundle's echograms into the tail for an actual source and listener.

mod lattice;
mod neighbours;
mod reciprocity;
#[cfg(test)]
mod tests;

use std::collections::HashMap;
use std::sync::Arc;

use glam::Vec3;

use super::EnergyField;
use crate::dsp::bands::{BAND_COUNT, Bands};
use crate::dsp::exp2::fast_exp2;
use crate::room::Room;
use crate::room::echogram::Echogram;
use crate::room::time_bins::BIN_COUNT;
use lattice::{Lattice, Weights};
pub use neighbours::is_served;
use neighbours::{emitters_for, home_energies, probes_for};
use reciprocity::Profile;

/// It remembers where it has looked, which makes it faster and never changes a result.
#[derive(Clone)]
pub struct ProbeInterpolator {
    room: Arc<Room>,
    home_energies: Vec<f32>,
    probes: Lattice,
    emitters: Lattice,
    /// The last listener's place and probes, which many sources share.
    listener: Option<(Vec3, Weights)>,
    /// The last source's place, and its errors by the emitter that witnessed them.
    errors: (Vec3, HashMap<usize, Profile>),
}

/// An echogram's part in a blend.
struct Part<'a> {
    echogram: &'a Echogram,
    weight: f32,
    /// What its energy is multiplied by at the actual distance.
    gains: Bands,
}

/// Energies are means over the bands, for a source of unit energy.
#[derive(Clone, Copy, Debug, Default)]
pub struct ReverbLevels {
    /// The amplitude with which the source must feed the shared reverb for its reflections to have their true energy.
    pub reverb_gain: f32,
    pub reflected_energy: f32,
    /// Without the specular paths that taps play.
    pub tail_energy: f32,
}

impl ProbeInterpolator {
    pub fn new(room: Arc<Room>) -> Self {
        let home_energies = home_energies(&room);
        Self {
            room,
            home_energies,
            probes: Lattice::default(),
            emitters: Lattice::default(),
            listener: None,
            errors: Default::default(),
        }
    }

    /// The probes that a listener hears through, as indices into the placement's, with weights that sum to one.
    pub fn probe_weights(&mut self, listener: Vec3) -> Vec<(usize, f32)> {
        if let Some((_, weights)) = self.listener.as_ref().filter(|(position, _)| *position == listener) {
            return weights.clone();
        }
        let weights = self.probes.blend(self.room.geometry(), listener, |corner| probes_for(&self.room, corner));
        self.listener.insert((listener, weights)).1.clone()
    }

    /// The emitters that stand for a source, likewise.
    pub fn emitter_weights(&mut self, source: Vec3) -> Vec<(usize, f32)> {
        self.emitters
            .blend(self.room.geometry(), source, |corner| emitters_for(&self.room, &self.home_energies, corner))
    }

    /// The tail of a source, without the specular paths that taps play. With no source it is the shared reverb: all
    /// the reflections of a source at the listener's own place.
    pub fn mix(&mut self, source: Option<Vec3>, listener: Vec3) -> EnergyField {
        let mut field = blend(&self.parts(source, listener));
        if let Some(error) = source.and_then(|source| self.error(source, listener)) {
            field.scale(&error.map(|doublings| fast_exp2(-doublings)));
        }
        field
    }

    /// How loud a source's reflections are at the listener.
    pub fn levels(&mut self, source: Vec3, listener: Vec3) -> ReverbLevels {
        /// Where the listener's own place hardly reflects, no gain would make it sound like the source's.
        const MAX_GAIN: f32 = 4.0;
        let shared = mean_root(&self.parts(None, listener), |echogram| echogram.reflected_energy);
        let parts = self.parts(Some(source), listener);
        let own = mean_root(&parts, |echogram| echogram.reflected_energy);
        ReverbLevels {
            reverb_gain: if shared > 0.0 { (own / shared).powi(3).sqrt().min(MAX_GAIN) } else { 0.0 },
            reflected_energy: own.powi(3),
            tail_energy: mean_root(&parts, |echogram| echogram.energy).powi(3),
        }
    }

    fn parts(&mut self, source: Option<Vec3>, listener: Vec3) -> Vec<Part<'_>> {
        let probes = self.probe_weights(listener);
        let Some(source) = source else {
            let part = |(probe, weight)| Part {
                echogram: self.room.bundle().own_echogram(probe),
                weight,
                gains: [1.0; BAND_COUNT],
            };
            return probes.into_iter().map(part).collect();
        };
        let emitters = self.emitter_weights(source);
        pairs(&self.room, &emitters, &probes, source.distance(listener))
    }

    /// How far off the blend is, by [`reciprocity`].
    fn error(&mut self, source: Vec3, listener: Vec3) -> Option<Profile> {
        let (emitters, witnesses) = (self.emitter_weights(source), self.emitter_weights(listener));
        let (room, placement) = (&*self.room, self.room.placement());
        let mut probes_at = |place| self.probes.blend(room.geometry(), place, |corner| probes_for(room, corner));
        let probes = probes_at(source);
        let mean_distance_m = |places: &[Vec3], weights: &Weights| {
            weights.iter().map(|&(index, weight)| weight * places[index].distance(source)).sum()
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
        for (witness, weight) in witnesses {
            let error = self.errors.1.entry(witness).or_insert_with(|| {
                let (place, alone) = (placement.emitters[witness], vec![(witness, 1.0)]);
                let blended = blend(&pairs(room, &emitters, &probes_at(place), source.distance(place)));
                reciprocity::error(&blended, &blend(&pairs(room, &alone, &probes, source.distance(place))))
            });
            sum.iter_mut().zip(error).for_each(|(sum, error)| *sum += trust * weight * *error);
        }
        Some(sum)
    }
}

/// The parts for a source and a listener who are `distance_m` apart.
fn pairs<'a>(room: &'a Room, emitters: &Weights, probes: &Weights, distance_m: f32) -> Vec<Part<'a>> {
    let (placement, speed_m_s) = (room.placement(), room.recipe().air.sound_speed_m_s());
    let mut parts = Vec::with_capacity(emitters.len() * probes.len());
    for &(emitter, emitter_weight) in emitters {
        for &(probe, probe_weight) in probes {
            let echogram = room.bundle().echogram(emitter, probe);
            if echogram.reflected_energy > 0.0 {
                let baked_m = placement.emitters[emitter].distance(placement.probes[probe]);
                let gains = distance_gains(echogram, baked_m, distance_m, speed_m_s);
                parts.push(Part { echogram, weight: emitter_weight * probe_weight, gains });
            }
        }
    }
    parts
}

fn blend(parts: &[Part]) -> EnergyField {
    /// A part with less than this share of the energy is not worth its time.
    const NEGLIGIBLE: f32 = 5e-4;
    let energy_of = |echogram: &Echogram| echogram.energy;
    let mean_root = mean_root(parts, energy_of);
    let mut field = EnergyField::SILENT;
    for part in parts {
        let root = part.energy(energy_of).cbrt();
        if part.weight * root > NEGLIGIBLE * mean_root {
            // Each part gives its shape in proportion to its root, and together they have the mean's cube.
            let scale = part.weight * (mean_root / root).powi(2);
            field.add(part.echogram, &part.gains.map(|gain| gain * scale));
        }
    }
    field
}

impl Part<'_> {
    fn energy(&self, of: impl Fn(&Echogram) -> f32) -> f32 {
        of(self.echogram) * self.gains.iter().sum::<f32>() / BAND_COUNT as f32
    }
}

/// The weighted mean of the cube roots of the energies, which go as loudness does. In a plain mean, a little weight
/// on a loud probe beyond a door would drown the others, and the level would leap when that probe came into play.
fn mean_root(parts: &[Part], of: impl Fn(&Echogram) -> f32) -> f32 {
    parts.iter().map(|part| part.weight * part.energy(&of).cbrt()).sum()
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
