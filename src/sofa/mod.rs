//! What all SOFA files (AES69) have in common, those of heads and those of rooms: a rate, and positions.

mod netcdf;

use std::path::Path;

use glam::{Mat3, Vec3};
pub use netcdf::{File, Variable};

use crate::error::{Context, bail, contain_reader_panic, ensure, error};
use crate::space::direction_from_degrees;
use crate::{Result, files, limits};

pub const HRTF_CONVENTIONS: [&str; 2] = ["SimpleFreeFieldHRIR", "GeneralFIR"];
/// Where a file gives all its directions a radius of 0, they are taken to be this far away, as most measurements are.
const UNSTATED_RADIUS_M: f32 = 1.5;

/// Opens a file, and has `take` read what it needs. Errors name the file.
pub fn read<T>(path: &Path, take: impl FnOnce(&File) -> Result<T>) -> Result<T> {
    let bytes = files::read(path, limits::MAX_SOFA_MB)?;
    contain_reader_panic(|| take(&File::open(&bytes)?)).in_file(path)
}

impl File {
    pub fn convention(&self) -> Result<String> {
        self.global_attribute("SOFAConventions")?
            .ok_or_else(|| error!("this is an HDF5 file, but it names no SOFA convention"))
    }

    /// Whether it is no HRTF, by its convention or its responses' length.
    pub fn is_of_a_room(&self) -> Result<bool> {
        const LONGEST_HRIR_S: f64 = 0.2;
        let tap_count = self.last_dimension("Data.IR")?.unwrap_or(0);
        let may_be_of_a_head = HRTF_CONVENTIONS.contains(&self.convention()?.as_str());
        Ok(!may_be_of_a_head || tap_count as f64 > LONGEST_HRIR_S * f64::from(self.rate_hz()?))
    }

    pub fn rate_hz(&self) -> Result<u32> {
        let rates = self.required("Data.SamplingRate")?.values;
        ensure!(
            rates.iter().all(|&rate| rate == rates[0]),
            "Data.SamplingRate must be one number for all measurements"
        );
        let rate_hz = rates[0].round() as u32;
        limits::check_sample_rate(rate_hz).map(|()| rate_hz)
    }

    /// Each measurement's source, in the listener's axes. Some files move the source, and others turn the listener.
    pub fn source_positions(&self, count: usize) -> Result<Vec<Vec3>> {
        self.positions_around_sources(count, &[Vec3::ZERO])
    }

    /// As [`Self::source_positions`], for each of a source's loudspeakers.
    pub fn emitter_positions(&self, count: usize, emitter_count: usize) -> Result<Vec<Vec3>> {
        let mut offsets = vec![Vec3::ZERO; emitter_count];
        if let Some(emitters) = self.optional("EmitterPosition")?.filter(|_| emitter_count > 1) {
            let is_spherical = self.is_spherical("EmitterPosition") == Some(true);
            for (emitter, offset) in offsets.iter_mut().enumerate() {
                *offset = point([0, 1, 2].map(|axis| emitters.at(&[emitter, axis])), is_spherical);
            }
        }
        self.positions_around_sources(count, &offsets)
    }

    fn positions_around_sources(&self, count: usize, offsets: &[Vec3]) -> Result<Vec<Vec3>> {
        let mut sources = self.required("SourcePosition")?;
        let radii: Vec<f32> = sources.rows(count)?.iter().map(|&[_, _, last]: &[f32; 3]| last).collect();
        // Where the type cannot be read, the numbers tell: a radius is positive, and a height is not always.
        let is_spherical = self.is_spherical("SourcePosition").unwrap_or(radii.iter().all(|&radius| radius > 0.0));
        if is_spherical && offsets.len() == 1 {
            fill_in_radii(sources.values.as_chunks_mut().0);
        }
        let sources = sources.points(count, is_spherical)?;
        let listener = |name, default, typed_by| match self.optional(name)? {
            Some(variable) => {
                variable.points(count, self.is_spherical(name).or(self.is_spherical(typed_by)) == Some(true))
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
            let to_head = Mat3::from_cols(forward, left, forward.cross(left)).transpose();
            let source = sources[index] - centres[index];
            offsets.iter().map(move |offset| to_head * (source + offset))
        };
        Ok((0..count).flat_map(in_head_axes).collect())
    }

    pub fn required(&self, name: &'static str) -> Result<Variable> {
        self.optional(name)?.ok_or_else(|| error!("the SOFA file has no {name}; export it again"))
    }

    pub fn optional(&self, name: &'static str) -> Result<Option<Variable>> {
        self.variable(name).within(name)
    }

    /// An attribute of a variable, in lower case, if it can be read.
    pub fn keyword(&self, variable: &str, name: &str) -> Option<String> {
        Some(self.attribute(variable, name).ok()??.trim().to_ascii_lowercase())
    }

    pub fn is_spherical(&self, name: &str) -> Option<bool> {
        match self.keyword(name, "Type")?.as_str() {
            "spherical" => Some(true),
            "cartesian" => Some(false),
            _ => None,
        }
    }
}

impl Variable {
    /// A row for each measurement; the file may give one for all.
    pub fn rows<const N: usize>(&self, count: usize) -> Result<Vec<[f32; N]>> {
        match self.values.as_chunks() {
            ([row], []) => Ok(vec![*row; count]),
            (rows, []) if rows.len() == count => Ok(rows.to_vec()),
            _ => bail!("{} has the shape {:?}; it needs [1, {N}] or [{count}, {N}]", self.name, self.shape),
        }
    }

    /// The value at the first `indices`. A dimension of 1 holds for all.
    pub fn at(&self, indices: &[usize]) -> f32 {
        let indices = indices.iter().chain(std::iter::repeat(&0));
        self.values
            [self.shape.iter().zip(indices).fold(0, |flat, (&length, &index)| flat * length + index.min(length - 1))]
    }

    fn points(&self, count: usize, is_spherical: bool) -> Result<Vec<Vec3>> {
        Ok(self.rows(count)?.into_iter().map(|row| point(row, is_spherical)).collect())
    }
}

fn point(row @ [azimuth_deg, elevation_deg, radius_m]: [f32; 3], is_spherical: bool) -> Vec3 {
    if is_spherical { radius_m * direction_from_degrees(azimuth_deg, elevation_deg) } else { row.into() }
}

/// A direction with a radius of 0 is as far away as most others. Among stated radii, a row of zeros is no direction.
fn fill_in_radii(rows: &mut [[f32; 3]]) {
    let mut stated_m: Vec<f32> = rows.iter().map(|row| row[2]).filter(|&radius_m| radius_m > 0.0).collect();
    stated_m.sort_by(f32::total_cmp);
    let median_m = stated_m.get(stated_m.len() / 2).copied();
    for row in rows.iter_mut().filter(|row| row[2] == 0.0 && (**row != [0.0; 3] || median_m.is_none())) {
        row[2] = median_m.unwrap_or(UNSTATED_RADIUS_M);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_radius_of_0_is_that_of_the_other_directions() {
        let mut mixed = [[0.0, 0.0, 2.0], [90.0, 0.0, 0.0], [0.0; 3], [30.0, 0.0, 2.0], [60.0, 0.0, 0.5]];
        fill_in_radii(&mut mixed);
        assert_eq!(mixed.map(|row| row[2]), [2.0, 2.0, 0.0, 2.0, 0.5]);
        let mut unstated = [[0.0; 3], [90.0, 0.0, 0.0]];
        fill_in_radii(&mut unstated);
        assert_eq!(unstated.map(|row| row[2]), [UNSTATED_RADIUS_M; 2]);
    }
}
