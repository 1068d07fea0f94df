//! The variables of a SOFA file that make an HRTF, checked and in the head's axes.

use glam::Vec3;

use crate::Result;
use crate::error::{bail, ensure};
use crate::sofa::{File, HRTF_CONVENTIONS};

/// The densest databases have a tenth as many, at all their distances together.
const MAX_MEASUREMENTS: usize = 1_000_000;

pub struct SofaRecording {
    pub convention: String,
    pub rate_hz: u32,
    pub tap_count: usize,
    /// Each measurement's source, from the centre of the head.
    pub positions: Vec<Vec3>,
    /// `[measurement][receiver][tap]`
    pub taps: Vec<f32>,
    /// `[measurement][receiver]`
    pub delays_samples: Vec<[f32; 2]>,
}

impl SofaRecording {
    pub fn responses(&self, measurement: usize) -> [&[f32]; 2] {
        [0, 1].map(|receiver| &self.taps[(2 * measurement + receiver) * self.tap_count..][..self.tap_count])
    }
}

pub fn read(file: &File) -> Result<SofaRecording> {
    let convention = file.convention()?;
    ensure!(
        HRTF_CONVENTIONS.contains(&convention.as_str()),
        Unsupported,
        "the SOFA convention {convention} is not supported as an HRTF; use a file in {}",
        HRTF_CONVENTIONS.join(" or ")
    );

    let responses = file.required("Data.IR")?;
    let &[count, receiver_count, tap_count] = responses.shape.as_slice() else {
        bail!("Data.IR has {} dimensions; it needs 3: measurements, receivers and taps", responses.shape.len());
    };
    ensure!(receiver_count == 2, "the file has {receiver_count} receivers; an HRTF has 2, the left and the right ear");
    ensure!(
        count <= MAX_MEASUREMENTS,
        OverLimit,
        "the file has {count} measurements, and the limit is {MAX_MEASUREMENTS}"
    );
    let rate_hz = file.rate_hz()?;
    let delays_samples = file.optional("Data.Delay")?.map_or(Ok(vec![[0.0; 2]; count]), |delays| delays.rows(count))?;
    let positions = file.source_positions(count)?;
    Ok(SofaRecording { convention, rate_hz, tap_count, positions, taps: responses.values, delays_samples })
}
