//! The variables of a SOFA file (AES69) that matter here, checked and in the head's axes.
//!
//! This uses sofar's HDF5 parser alone. Its higher level accepts conventions that it cannot read, and changes the gain
//! when it resamples.

use glam::{Mat3, Vec3};
use sofar::hdf::{self, DataObject, ParsedHdf};

use crate::error::{bail, ensure};
use crate::{Error, Result, limits};

const CONVENTIONS: [&str; 2] = ["SimpleFreeFieldHRIR", "GeneralFIR"];
const HDF5_SIGNATURE: &[u8] = b"\x89HDF\r\n\x1a\n";
/// What to do about storage that sofar does not read.
pub const REPACK_ADVICE: &str = "if other programs read it, store it uncompressed: nccopy -d0 -c / IN.sofa OUT.sofa";

pub struct Recording {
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

impl Recording {
    pub fn responses(&self, measurement: usize) -> [&[f32]; 2] {
        [0, 1].map(|receiver| &self.taps[(2 * measurement + receiver) * self.tap_count..][..self.tap_count])
    }
}

pub fn read(bytes: &[u8]) -> Result<Recording> {
    ensure!(bytes.starts_with(HDF5_SIGNATURE), "this is not a SOFA file");
    let file = hdf::parse_with_children(bytes)
        .map_err(|_| Error::new(format_args!("the SOFA file is cut short or damaged; {REPACK_ADVICE}")))?;
    let Some(convention) = attribute(&file.root, "SOFAConventions") else {
        bail!("this is an HDF5 file, but it names no SOFA convention");
    };
    ensure!(
        CONVENTIONS.contains(&convention),
        "the SOFA convention {convention} is not supported; use a file in {}",
        CONVENTIONS.join(" or ")
    );

    let responses = required(&file, "Data.IR")?;
    let &[count, receiver_count, tap_count] = responses.shape.as_slice() else {
        bail!("Data.IR has {} dimensions; it needs 3: measurements, receivers and taps", responses.shape.len());
    };
    ensure!(receiver_count == 2, "the file has {receiver_count} receivers; an HRTF has 2, the left and the right ear");
    let rates = required(&file, "Data.SamplingRate")?.values;
    ensure!(rates.iter().all(|&rate| rate == rates[0]), "Data.SamplingRate must be one number for all measurements");
    let rate_hz = rates[0].round() as u32;
    limits::check_sample_rate(rate_hz)?;
    let delays_samples =
        optional(&file, "Data.Delay")?.map_or(Ok(vec![[0.0; 2]; count]), |delays| delays.rows(count))?;
    let positions = source_positions(&file, count)?;
    Ok(Recording {
        convention: convention.into(),
        rate_hz,
        tap_count,
        positions,
        taps: responses.values,
        delays_samples,
    })
}

/// Some databases move the source round the listener, and others turn the listener.
fn source_positions(file: &ParsedHdf, count: usize) -> Result<Vec<Vec3>> {
    let sources = required(file, "SourcePosition")?;
    let sources = sources.points(count, sources.is_spherical.unwrap_or(true))?;
    let view_is_spherical = optional(file, "ListenerView")?.and_then(|view| view.is_spherical);
    let listener = |name, default, is_spherical: Option<bool>| match optional(file, name)? {
        Some(variable) => variable.points(count, variable.is_spherical.or(is_spherical).unwrap_or(false)),
        None => Ok(vec![default; count]),
    };
    let centres = listener("ListenerPosition", Vec3::ZERO, None)?;
    let views = listener("ListenerView", Vec3::X, None)?;
    // By the standard, the up vector has no type of its own but the view's.
    let ups = listener("ListenerUp", Vec3::Z, view_is_spherical)?;
    let in_head_axes = |index: usize| {
        let forward = views[index].normalize_or(Vec3::X);
        let left = ups[index].normalize_or(Vec3::Z).cross(forward).normalize_or(Vec3::Y);
        Mat3::from_cols(forward, left, forward.cross(left)).transpose() * (sources[index] - centres[index])
    };
    Ok((0..count).map(in_head_axes).collect())
}

struct Variable {
    name: &'static str,
    shape: Vec<usize>,
    /// Never empty.
    values: Vec<f32>,
    is_spherical: Option<bool>,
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

fn required(file: &ParsedHdf, name: &'static str) -> Result<Variable> {
    optional(file, name)?.ok_or_else(|| Error::new(format_args!("the SOFA file has no {name}; export it again")))
}

/// `None` if the variable is absent, or was declared and never written.
fn optional(file: &ParsedHdf, name: &'static str) -> Result<Option<Variable>> {
    const FLOAT_CLASS: u8 = 1;
    let Some(object) = file.get_child(name) else { return Ok(None) };
    let object = object.map_err(|_| {
        Error::new(format_args!("{name} is damaged, over the limit of 268 MB, or packed unusually; {REPACK_ADVICE}"))
    })?;
    if object.data.is_empty() {
        return Ok(None);
    }
    let bytes = &object.data;
    let values: Vec<f32> = match (object.dt.class_and_version & 0x0f == FLOAT_CLASS, object.dt.size) {
        (true, 8) => bytes.as_chunks().0.iter().map(|&bytes| f64::from_le_bytes(bytes) as f32).collect(),
        (true, 4) => bytes.as_chunks().0.iter().map(|&bytes| f32::from_le_bytes(bytes)).collect(),
        (false, 8) => bytes.as_chunks().0.iter().map(|&bytes| i64::from_le_bytes(bytes) as f32).collect(),
        (false, 4) => bytes.as_chunks().0.iter().map(|&bytes| i32::from_le_bytes(bytes) as f32).collect(),
        _ => bail!("{name} is not stored as 32-bit or 64-bit numbers; export it again"),
    };
    let shape: Vec<usize> = object.ds.dimension_size.iter().map(|&size| size as usize).collect();
    let claimed = shape.iter().try_fold(1usize, |product, &size| product.checked_mul(size));
    ensure!(claimed == Some(values.len()) && !values.is_empty(), "{name} is incomplete; export the file again");
    let is_spherical = attribute(&object, "Type").map(|kind| kind.eq_ignore_ascii_case("spherical"));
    Ok(Some(Variable { name, shape, values, is_spherical }))
}

fn attribute<'a>(object: &'a DataObject, name: &str) -> Option<&'a str> {
    let value = object.parsed_attributes.iter().find(|attribute| attribute.name == name)?.value.as_deref()?;
    Some(value.trim_matches(['\0', ' ']))
}
