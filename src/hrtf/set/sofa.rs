//! The variables of a SOFA file (AES69) that matter here, checked and in the head's axes.

use glam::{Mat3, Vec3};

use super::netcdf::{File, Variable};
use crate::error::{Context, bail, ensure, error};
use crate::{Result, limits};

const CONVENTIONS: [&str; 2] = ["SimpleFreeFieldHRIR", "GeneralFIR"];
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

pub fn read(bytes: &[u8]) -> Result<SofaRecording> {
    let file = File::open(bytes)?;
    let Some(convention) = file.global_attribute("SOFAConventions")? else {
        bail!("this is an HDF5 file, but it names no SOFA convention");
    };
    ensure!(
        CONVENTIONS.contains(&convention.as_str()),
        Unsupported,
        "the SOFA convention {convention} is not supported; use a file in {}",
        CONVENTIONS.join(" or ")
    );

    let responses = required(&file, "Data.IR")?;
    let &[count, receiver_count, tap_count] = responses.shape.as_slice() else {
        bail!("Data.IR has {} dimensions; it needs 3: measurements, receivers and taps", responses.shape.len());
    };
    ensure!(receiver_count == 2, "the file has {receiver_count} receivers; an HRTF has 2, the left and the right ear");
    ensure!(
        count <= MAX_MEASUREMENTS,
        OverLimit,
        "the file has {count} measurements, and the limit is {MAX_MEASUREMENTS}"
    );
    let rates = required(&file, "Data.SamplingRate")?.values;
    ensure!(rates.iter().all(|&rate| rate == rates[0]), "Data.SamplingRate must be one number for all measurements");
    let rate_hz = rates[0].round() as u32;
    limits::check_sample_rate(rate_hz)?;
    let delays_samples =
        optional(&file, "Data.Delay")?.map_or(Ok(vec![[0.0; 2]; count]), |delays| delays.rows(count))?;
    let positions = source_positions(&file, count)?;
    Ok(SofaRecording { convention, rate_hz, tap_count, positions, taps: responses.values, delays_samples })
}

/// Some databases move the source round the listener, and others turn the listener.
fn source_positions(file: &File, count: usize) -> Result<Vec<Vec3>> {
    let sources = required(file, "SourcePosition")?;
    // Where the type cannot be read, the numbers tell: a radius is positive, and a height is not always.
    let has_radii = sources.rows(count)?.iter().all(|&[_, _, last]: &[f32; 3]| last > 0.0);
    let sources = sources.points(count, is_spherical(file, "SourcePosition").unwrap_or(has_radii))?;
    let listener = |name, default, typed_by| match optional(file, name)? {
        Some(variable) => {
            variable.points(count, is_spherical(file, name).or(is_spherical(file, typed_by)) == Some(true))
        }
        None => Ok(vec![default; count]),
    };
    let centres = listener("ListenerPosition", Vec3::ZERO, "ListenerPosition")?;
    let views = listener("ListenerView", Vec3::X, "ListenerView")?;
    // By the standard, the up vector has no type of its own but the view's.
    let ups = listener("ListenerUp", Vec3::Z, "ListenerView")?;
    let in_head_axes = |index: usize| {
        let forward = views[index].normalize_or(Vec3::X);
        let left = ups[index].normalize_or(Vec3::Z).cross(forward).normalize_or(Vec3::Y);
        Mat3::from_cols(forward, left, forward.cross(left)).transpose() * (sources[index] - centres[index])
    };
    Ok((0..count).map(in_head_axes).collect())
}

impl Variable {
    /// A row for each measurement; the file may give one for all.
    fn rows<const N: usize>(&self, count: usize) -> Result<Vec<[f32; N]>> {
        match self.values.as_chunks() {
            ([row], []) => Ok(vec![*row; count]),
            (rows, []) if rows.len() == count => Ok(rows.to_vec()),
            _ => bail!("{} has the shape {:?}; it needs [1, {N}] or [{count}, {N}]", self.name, self.shape),
        }
    }

    fn points(&self, count: usize, is_spherical: bool) -> Result<Vec<Vec3>> {
        let from_spherical = |[azimuth_deg, elevation_deg, radius_m]: [f32; 3]| {
            let (azimuth, elevation) = (azimuth_deg.to_radians(), elevation_deg.to_radians());
            radius_m * Vec3::new(azimuth.cos() * elevation.cos(), azimuth.sin() * elevation.cos(), elevation.sin())
        };
        Ok(self
            .rows(count)?
            .into_iter()
            .map(|row| if is_spherical { from_spherical(row) } else { row.into() })
            .collect())
    }
}

fn required(file: &File, name: &'static str) -> Result<Variable> {
    optional(file, name)?.ok_or_else(|| error!("the SOFA file has no {name}; export it again"))
}

fn optional(file: &File, name: &'static str) -> Result<Option<Variable>> {
    file.variable(name).within(name)
}

fn is_spherical(file: &File, name: &str) -> Option<bool> {
    match file.attribute(name, "Type").ok()??.to_ascii_lowercase().as_str() {
        "spherical" => Some(true),
        "cartesian" => Some(false),
        _ => None,
    }
}
