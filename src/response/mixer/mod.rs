//! Blends a bundle's echograms into the tail for an actual source and listener.

mod lattice;
mod neighbours;
#[cfg(test)]
mod tests;

use std::sync::Arc;

use glam::Vec3;

use super::EnergyField;
use crate::dsp::bands::{BAND_COUNT, Bands};
use crate::dsp::exp2::fast_exp2;
use crate::room::Room;
use crate::room::echogram::Echogram;
use lattice::{Lattice, Weights};
use neighbours::{emitters_for, home_energies, probes_for};

/// It remembers where it has looked, which makes it faster and never changes a result.
#[derive(Clone)]
pub struct TailMixer {
    room: Arc<Room>,
    home_energies: Vec<f32>,
    probes: Lattice,
    emitters: Lattice,
    /// The last listener's place and probes, which many sources share.
    listener: Option<(Vec3, Weights)>,
}

/// An echogram's part in a blend.
struct Part<'a> {
    echogram: &'a Echogram,
    weight: f32,
    /// What its energy is multiplied by at the actual distance.
    gains: Bands,
}

impl TailMixer {
    pub fn new(room: Arc<Room>) -> Self {
        let home_energies = home_energies(&room);
        Self { room, home_energies, probes: Lattice::default(), emitters: Lattice::default(), listener: None }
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
        /// A part with less than this share of the energy is not worth its time.
        const NEGLIGIBLE: f32 = 5e-4;
        let parts = self.parts(source, listener);
        let energy_of = |echogram: &Echogram| echogram.energy;
        let mean_root = mean_root(&parts, energy_of);
        let mut field = EnergyField::SILENT;
        for part in &parts {
            let root = part.energy(energy_of).cbrt();
            if part.weight * root > NEGLIGIBLE * mean_root {
                // Each part gives its shape in proportion to its root, and together they have the mean's cube.
                let scale = part.weight * (mean_root / root).powi(2);
                field.add(part.echogram, &part.gains.map(|gain| gain * scale));
            }
        }
        field
    }

    /// The amplitude with which a source must feed the shared reverb for its reflections to have their true energy.
    pub fn reverb_gain(&mut self, source: Vec3, listener: Vec3) -> f32 {
        /// Where the listener's own place hardly reflects, no gain would make it sound like the source's.
        const MAX_GAIN: f32 = 4.0;
        let [wanted, shared] = [Some(source), None]
            .map(|source| mean_root(&self.parts(source, listener), |echogram| echogram.reflected_energy));
        if shared > 0.0 { (wanted / shared).powi(3).sqrt().min(MAX_GAIN) } else { 0.0 }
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
        let (placement, speed_m_s) = (self.room.placement(), self.room.recipe().air.sound_speed_m_s());
        let mut parts = Vec::with_capacity(emitters.len() * probes.len());
        for (emitter, emitter_weight) in emitters {
            for &(probe, probe_weight) in &probes {
                let echogram = self.room.bundle().echogram(emitter, probe);
                if echogram.reflected_energy > 0.0 {
                    let baked_m = placement.emitters[emitter].distance(placement.probes[probe]);
                    let gains = distance_gains(echogram, baked_m, source.distance(listener), speed_m_s);
                    parts.push(Part { echogram, weight: emitter_weight * probe_weight, gains });
                }
            }
        }
        parts
    }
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
