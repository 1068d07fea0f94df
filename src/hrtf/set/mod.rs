//! A set of measurements, free of any sample rate: how it is read from SOFA, and kept small.

mod analysis;
mod compact;
mod gaps;
mod selection;
mod sofa;

#[cfg(test)]
mod tests;

use std::path::Path;

use glam::Vec3;

use super::equalizer::Equalizer;
use super::levels::LevelSpectrum;
use super::triangulation::Triangulation;
use crate::Result;
use crate::error::{Context, bail, error};
use compact::PackedLevels;
use sofa::SofaRecording;

/// What a set was made from.
#[derive(Clone, Debug, PartialEq)]
pub struct HrtfFacts {
    pub convention: String,
    /// How many directions the file has, at all its distances.
    pub directions: usize,
    pub taps: usize,
    pub rate_hz: u32,
    /// The distance of the measurements that are used.
    pub radius_m: f32,
}

/// What the ears get from one direction.
#[derive(Clone, Debug)]
pub struct Measurement {
    pub direction: Vec3,
    /// `[left, right]`
    pub levels: [LevelSpectrum; 2],
    /// How much later the right ear hears 200 to 1500 Hz, by the peak of the cross-correlation.
    pub interaural_delay_s: f32,
}

/// A [`Measurement`] as it is kept.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct PackedMeasurement {
    pub direction: Vec3,
    interaural_delay_s: f32,
    /// The part of that delay which minimum-phase responses do not already have.
    pub added_delay_s: f32,
    levels: [PackedLevels; 2],
}

impl PackedMeasurement {
    pub fn levels(&self) -> [LevelSpectrum; 2] {
        self.levels.each_ref().map(PackedLevels::unpack)
    }
}

/// Head-related measurements, from a SOFA file or built in.
#[derive(Clone, Debug, PartialEq)]
pub struct HrtfSet {
    facts: HrtfFacts,
    /// The measured directions, then the estimates that fill the gaps.
    entries: Vec<PackedMeasurement>,
    measured_count: usize,
    /// Each ear's mean power over the sphere.
    diffuse_field: [PackedLevels; 2],
    warnings: Vec<String>,
}

impl HrtfSet {
    /// The names that [`Self::built_in`] takes. The first is the default.
    pub const BUILT_IN_NAMES: [&str; 2] = ["ku100", "kemar"];

    pub fn built_in(name: &str) -> Result<Self> {
        match name {
            "ku100" => Self::from_bytes(include_bytes!("../../../hrtf/ku100.hrtf")),
            "kemar" => Self::from_bytes(include_bytes!("../../../hrtf/kemar.hrtf")),
            _ => bail!(NotFound, "there is no built-in HRTF \"{name}\"; choose {}", Self::BUILT_IN_NAMES.join(" or ")),
        }
    }

    /// Reads a SimpleFreeFieldHRIR or GeneralFIR file. Show the user the set's [`Self::warnings`].
    pub fn from_sofa(path: &Path) -> Result<Self> {
        let mut set = Self::from_recording(crate::sofa::read(path, sofa::read)?).in_file(path)?;
        for warning in &mut set.warnings {
            *warning = format!("{}: {warning}", path.display());
        }
        Ok(set)
    }

    fn from_recording(recording: SofaRecording) -> Result<Self> {
        let mut warnings = Vec::new();
        let (chosen, radius_m) = selection::select(&recording, &mut warnings)?;
        let mut measurements = analysis::measure(&recording, &chosen, &mut warnings)?;
        analysis::fix_swapped_ears(&mut measurements, &mut warnings);
        let measured_count = measurements.len();
        gaps::fill(&mut measurements);
        let directions: Vec<Vec3> = measurements.iter().map(|measurement| measurement.direction).collect();
        let diffuse_field = analysis::diffuse_field(&measurements, &triangulate(&directions)?.area_weights());
        let added_delays_s = analysis::added_delays_s(&measurements);
        let entry = |(measurement, added_delay_s): (&Measurement, f32)| PackedMeasurement {
            direction: measurement.direction,
            interaural_delay_s: measurement.interaural_delay_s,
            added_delay_s,
            levels: measurement.levels.each_ref().map(PackedLevels::new),
        };
        let SofaRecording { convention, positions, tap_count, rate_hz, .. } = recording;
        Ok(Self {
            facts: HrtfFacts { convention, directions: positions.len(), taps: tap_count, rate_hz, radius_m },
            entries: measurements.iter().zip(added_delays_s).map(entry).collect(),
            measured_count,
            diffuse_field: diffuse_field.each_ref().map(PackedLevels::new),
            warnings,
        })
    }

    pub fn facts(&self) -> &HrtfFacts {
        &self.facts
    }

    /// What had to be left out or put right when the SOFA file was read.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    /// The measured directions, at the file's own level: see [`Self::equalizer`].
    pub fn measurements(&self) -> impl ExactSizeIterator<Item = Measurement> {
        self.completed_measurements().take(self.measured_count)
    }

    /// The measured directions, followed by estimates for the gaps between them.
    pub fn completed_measurements(&self) -> impl ExactSizeIterator<Item = Measurement> {
        self.entries.iter().map(|entry| Measurement {
            direction: entry.direction,
            levels: entry.levels(),
            interaural_delay_s: entry.interaural_delay_s,
        })
    }

    /// The equaliser that brings the measurements to a diffuse-field gain of 0 dB and, with `equalize`, flattens that
    /// field.
    pub fn equalizer(&self, equalize: bool) -> Equalizer {
        Equalizer::new(&self.diffuse_field.each_ref().map(PackedLevels::unpack), equalize)
    }

    pub(super) fn entries(&self) -> &[PackedMeasurement] {
        &self.entries
    }

    pub(super) fn triangulation(&self) -> Result<Triangulation> {
        triangulate(&self.entries.iter().map(|entry| entry.direction).collect::<Vec<_>>())
    }
}

fn triangulate(directions: &[Vec3]) -> Result<Triangulation> {
    Triangulation::new(directions).ok_or_else(|| error!("the HRTF's directions do not surround the head"))
}
