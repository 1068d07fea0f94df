//! A set as bytes, for a plugin's state and for the built-in sets: a tag, then postcard in a zlib stream.
//!
//! The built-in sets are in this form too, so a change to it fails the tests until it has a reader of its own.
//! Levels are rounded when the SOFA file is read and not when the set is saved, so saving loses nothing.

use std::io::{Read, Write};

use flate2::Compression;
use flate2::read::ZlibDecoder;
use flate2::write::ZlibEncoder;
use serde::{Deserialize, Serialize};

use super::analysis::MAX_INTERAURAL_DELAY_S;
use super::{Entry, HrtfSet};
use crate::Result;
use crate::error::bail;
use crate::hrtf::levels::{Levels, POINT_COUNT};

/// Ends in the version of the format.
const TAG: &[u8] = b"Roomwalk HRTF 1\n";
/// Several times what the largest set unpacks to.
const MAX_UNPACKED_BYTES: u64 = 8_000_000;
const STEP_DB: f32 = 0.2;
/// Levels stay this close to 0 dB, which keeps every power and product of them inside an `f32`.
pub const LEVEL_RANGE_DB: f32 = 120.0;

/// [`Levels`] in steps, each counted from the point before: mostly small numbers, which take a few bits.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PackedLevels(Vec<i16>);

impl PackedLevels {
    pub fn new(levels: &Levels) -> Self {
        let steps =
            levels.0.iter().map(|level| (level.clamp(-LEVEL_RANGE_DB, LEVEL_RANGE_DB) / STEP_DB).round() as i16);
        Self(steps.scan(0, |previous, steps| Some(steps - std::mem::replace(previous, steps))).collect())
    }

    pub fn unpack(&self) -> Levels {
        let (mut levels, mut steps) = (Levels([0.0; POINT_COUNT]), 0i16);
        for (level_db, &change) in levels.0.iter_mut().zip(&self.0) {
            steps = steps.wrapping_add(change);
            *level_db = (f32::from(steps) * STEP_DB).clamp(-LEVEL_RANGE_DB, LEVEL_RANGE_DB);
        }
        levels
    }
}

impl HrtfSet {
    /// About 200 bytes a direction. [`Self::from_bytes`] gives back exactly this set.
    pub fn to_bytes(&self) -> Vec<u8> {
        let unpacked = postcard::to_stdvec(self).expect("a set is plain data");
        let mut encoder = ZlibEncoder::new(TAG.to_vec(), Compression::default());
        encoder.write_all(&unpacked).and_then(|()| encoder.finish()).expect("writing to memory cannot fail")
    }

    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        let Some(packed) = bytes.strip_prefix(TAG) else {
            bail!("the saved HRTF is not in a form that this version of Roomwalk reads; load its SOFA file again");
        };
        let mut unpacked = Vec::new();
        let inflated = ZlibDecoder::new(packed).take(MAX_UNPACKED_BYTES).read_to_end(&mut unpacked);
        match inflated.ok().and_then(|_| postcard::from_bytes::<Self>(&unpacked).ok()) {
            Some(set) if set.is_sound() => Ok(set),
            _ => bail!("the saved HRTF is damaged; load its SOFA file again"),
        }
    }

    /// Whether everything that sizes a buffer or scales a signal is in range.
    fn is_sound(&self) -> bool {
        let is_sound = |entry: &Entry| {
            entry.direction.is_normalized()
                && entry.levels.iter().all(|levels| levels.0.len() == POINT_COUNT)
                && [entry.interaural_delay_s, entry.added_delay_s].iter().all(|s| s.abs() <= MAX_INTERAURAL_DELAY_S)
        };
        self.facts.radius_m > 0.0
            && self.facts.radius_m.is_finite()
            && (1..=self.entries.len()).contains(&self.measured_count)
            && self.entries.iter().all(is_sound)
    }
}
