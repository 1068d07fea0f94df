//! The container of a SOFA file: netCDF-4 variables and attributes, which are HDF5 inside.

use hdf5_reader::error::Error as HdfError;
use hdf5_reader::{Attribute, Dataset, Datatype, H5Type, Hdf5File};

use crate::error::{bail, ensure, error};
use crate::{Error, Result, limits};

/// What netCDF gives for a variable that was declared and never written.
const FILL_VALUE: f32 = 9.969_21e36;

pub struct Variable {
    pub name: &'static str,
    pub shape: Vec<usize>,
    /// The values, with the last dimension running fastest. There is at least one.
    pub values: Vec<f32>,
}

pub struct File(Hdf5File);

impl File {
    pub fn open(bytes: &[u8]) -> Result<Self> {
        let file = Hdf5File::from_bytes(bytes).map_err(explain)?;
        let is_whole = file.superblock().eof_address <= bytes.len() as u64;
        ensure!(is_whole, Damaged, "it is cut short; download or export it again");
        Ok(Self(file))
    }

    pub fn global_attribute(&self, name: &str) -> Result<Option<String>> {
        text(self.0.root_group().and_then(|root| root.attribute(name)))
    }

    pub fn attribute(&self, variable: &str, name: &str) -> Result<Option<String>> {
        text(self.0.dataset(variable).and_then(|dataset| dataset.attribute(name)))
    }

    /// The length of a variable's last dimension, without unpacking its values.
    pub fn last_dimension(&self, name: &str) -> Result<Option<u64>> {
        Ok(if_present(self.0.dataset(name))?.and_then(|dataset| dataset.shape().last().copied()))
    }

    /// `None` if the variable is absent, or was declared and never written.
    pub fn variable(&self, name: &'static str) -> Result<Option<Variable>> {
        let Some(dataset) = if_present(self.0.dataset(name))? else { return Ok(None) };
        let size_mb = dataset.raw_byte_len().map_err(explain)?.div_ceil(1_000_000) as u64;
        let limit_mb = limits::MAX_SOFA_MB;
        ensure!(size_mb <= limit_mb, OverLimit, "it unpacks to {size_mb} MB, and the limit is {limit_mb} MB");
        let values = match dataset.dtype() {
            Datatype::FloatingPoint { size: 8, .. } => numbers(&dataset, |value: f64| value as f32),
            Datatype::FloatingPoint { size: 4, .. } => numbers(&dataset, |value: f32| value),
            Datatype::FixedPoint { size: 8, signed: true, .. } => numbers(&dataset, |value: i64| value as f32),
            Datatype::FixedPoint { size: 4, signed: true, .. } => numbers(&dataset, |value: i32| value as f32),
            Datatype::FixedPoint { size: 8, signed: false, .. } => numbers(&dataset, |value: u64| value as f32),
            Datatype::FixedPoint { size: 4, signed: false, .. } => numbers(&dataset, |value: u32| value as f32),
            _ => bail!(Unsupported, "it is not stored as 32-bit or 64-bit numbers; export the file again"),
        }?;
        let shape = dataset.shape().iter().map(|&length| length as usize).collect();
        let is_written = values.iter().any(|&value| value != FILL_VALUE);
        Ok(is_written.then_some(Variable { name, shape, values }))
    }
}

fn numbers<T: H5Type>(dataset: &Dataset, convert: fn(T) -> f32) -> Result<Vec<f32>> {
    Ok(dataset.read_array().map_err(explain)?.into_iter().map(convert).collect())
}

fn text(attribute: Result<Attribute, HdfError>) -> Result<Option<String>> {
    if_present(attribute.and_then(|attribute| attribute.read_string()))
}

fn if_present<T>(result: Result<T, HdfError>) -> Result<Option<T>> {
    match result.map_err(root_cause) {
        Err(HdfError::DatasetNotFound(_) | HdfError::AttributeNotFound(_)) => Ok(None),
        result => result.map(Some).map_err(explain),
    }
}

/// The reader wraps some errors in the path of their object, which our own context already names.
fn root_cause(error: HdfError) -> HdfError {
    match error {
        HdfError::Context { source, .. } => root_cause(*source),
        error => error,
    }
}

fn explain(cause: HdfError) -> Error {
    match root_cause(cause) {
        HdfError::InvalidMagic => error!(Unsupported, "this is not a SOFA file; choose one that was saved as SOFA"),
        HdfError::UnsupportedFilter(filter) => {
            error!(Unsupported, "it is packed with {filter}; store it plainly with: nccopy -d0 IN.sofa OUT.sofa")
        }
        cause => error!(Damaged, "it is cut short or damaged ({cause}); download or export it again"),
    }
}
