//! Where the tracked head is, readable from the audio thread.

use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use glam::Vec3;

use crate::scene::EulerPose;

/// Each number is read whole. A reading may mix two packets, which are a few milliseconds apart.
#[derive(Default)]
pub struct TrackedHead {
    position_m: [AtomicU32; 3],
    angles_deg: [AtomicU32; 3],
}

impl TrackedHead {
    /// The pose relative to the centre; all zero without a tracker.
    pub fn offset(&self) -> EulerPose {
        let read = |cells: &[AtomicU32; 3]| Vec3::from(cells.each_ref().map(|cell| f32::from_bits(cell.load(Relaxed))));
        EulerPose { position: read(&self.position_m), angles_deg: read(&self.angles_deg) }
    }

    pub(super) fn set(&self, offset: EulerPose) {
        for (cells, values) in [(&self.position_m, offset.position), (&self.angles_deg, offset.angles_deg)] {
            for (cell, value) in cells.iter().zip(values.to_array()) {
                cell.store(value.to_bits(), Relaxed);
            }
        }
    }
}
