//! A set as bytes, for a plugin's state and for the built-in sets: a tag, then its sections in a zlib stream.
//!
//! Levels are rounded when the SOFA file is read and not when the set is saved, so saving loses nothing.

use flate2::Compression;
use glam::Vec3;

use super::analysis::MAX_INTERAURAL_DELAY_S;
use super::{HrtfFacts, HrtfSet, PackedMeasurement};
use crate::Result;
use crate::error::bail;
use crate::hrtf::levels::{LevelSpectrum, POINT_COUNT};
use crate::stored::{Sections, compress, decompress, version_1};

/// The tag ends in the version of the format.
const TAG: &[u8] = b"Roomwalk HRTF 2\n";
const VERSION_1_TAG: &[u8] = b"Roomwalk HRTF 1\n";
/// Several times what the largest set unpacks to.
const MAX_UNPACKED_BYTES: usize = 8_000_000;
const STEP_DB: f32 = 0.2;
/// Levels stay this close to 0 dB, which keeps every power and product of them inside an `f32`.
pub const LEVEL_RANGE_DB: f32 = 120.0;

/// [`LevelSpectrum`] in steps, each counted from the point before: mostly small numbers, which take a few bits.
#[derive(Clone, Debug, PartialEq)]
pub struct PackedLevels(Vec<i16>);

impl PackedLevels {
    pub fn new(levels: &LevelSpectrum) -> Self {
        let steps =
            levels.0.iter().map(|level| (level.clamp(-LEVEL_RANGE_DB, LEVEL_RANGE_DB) / STEP_DB).round() as i16);
        Self(steps.scan(0, |previous, steps| Some(steps - std::mem::replace(previous, steps))).collect())
    }

    pub fn unpack(&self) -> LevelSpectrum {
        let mut levels = LevelSpectrum([0.0; POINT_COUNT]);
        let mut steps = 0i16;
        for (level_db, &change) in levels.0.iter_mut().zip(&self.0) {
            steps = steps.wrapping_add(change);
            *level_db = (f32::from(steps) * STEP_DB).clamp(-LEVEL_RANGE_DB, LEVEL_RANGE_DB);
        }
        levels
    }
}

impl HrtfSet {
    /// The stored form takes about 200 bytes a direction. [`Self::from_bytes`] gives back exactly this set.
    pub fn to_bytes(&self) -> Vec<u8> {
        let Self { facts, entries, measured_count, diffuse_field, warnings } = self;
        let ears = |levels: &[PackedLevels; 2]| levels.clone().map(|levels| levels.0);
        let stored = |entry: &PackedMeasurement| {
            (entry.direction, entry.interaural_delay_s, entry.added_delay_s, ears(&entry.levels))
        };
        let mut sections = Sections::default();
        sections.put("facts", &(&facts.convention, facts.directions, facts.taps, facts.rate_hz, facts.radius_m));
        sections.put("directions", &(entries.iter().map(stored).collect::<Vec<_>>(), measured_count));
        sections.put("diffuse field", &ears(diffuse_field));
        sections.put("warnings", warnings);
        [TAG, &compress(&sections.to_bytes(), Compression::default())].concat()
    }

    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        let unpack = |tag| bytes.strip_prefix(tag).map(|packed| decompress(packed, MAX_UNPACKED_BYTES));
        let sections = match (unpack(TAG), unpack(VERSION_1_TAG)) {
            (Some(unpacked), _) => unpacked.and_then(|bytes| Sections::from_bytes(&bytes)),
            (_, Some(unpacked)) => unpacked.and_then(|bytes| version_1::hrtf_set(&bytes)),
            (None, None) => bail!(
                Unsupported,
                "the saved HRTF is not in a form that this version of Roomwalk reads; load its SOFA file again"
            ),
        };
        match sections.and_then(Self::from_sections) {
            Ok(set) if set.is_valid() => Ok(set),
            _ => bail!(Damaged, "the saved HRTF is damaged; load its SOFA file again"),
        }
    }

    fn from_sections(mut sections: Sections) -> Result<Self> {
        type Ears = [Vec<i16>; 2];
        let (convention, directions, taps, rate_hz, radius_m) = sections.take("facts")?;
        let (entries, measured_count): (Vec<_>, _) = sections.take("directions")?;
        let entry = |(direction, interaural_delay_s, added_delay_s, ears): (Vec3, f32, f32, Ears)| PackedMeasurement {
            direction,
            interaural_delay_s,
            added_delay_s,
            levels: ears.map(PackedLevels),
        };
        Ok(Self {
            facts: HrtfFacts { convention, directions, taps, rate_hz, radius_m },
            entries: entries.into_iter().map(entry).collect(),
            measured_count,
            diffuse_field: sections.take::<Ears>("diffuse field")?.map(PackedLevels),
            warnings: sections.take_optional("warnings")?.unwrap_or_default(),
        })
    }

    /// Whether everything that sizes a buffer or scales a signal is in range.
    fn is_valid(&self) -> bool {
        let is_valid = |entry: &PackedMeasurement| {
            entry.direction.is_normalized()
                && entry.levels.iter().all(|levels| levels.0.len() == POINT_COUNT)
                && [entry.interaural_delay_s, entry.added_delay_s].iter().all(|s| s.abs() <= MAX_INTERAURAL_DELAY_S)
        };
        self.facts.radius_m > 0.0
            && self.facts.radius_m.is_finite()
            && (1..=self.entries.len()).contains(&self.measured_count)
            && self.entries.iter().all(is_valid)
    }
}
