//! The object renderer that works in 77 frequency bands, after JustOneCacophony's "Binaural Rendering Mathematics",
//! whose sections the § numbers here refer to.
//!
//! Each object goes through a [`filterbank`]. In each band, a gain and a phase for each ear stand in for the head, and
//! the [`model`] gives them for any position. The objects are summed band by band, with a small room network, and two
//! synthesis banks make the ears' signals. [`render`] does this as a stream, at any sample rate.

mod filterbank;
mod model;
pub mod oamd;
mod profile;
mod render;

pub use model::{FitErrors, JocModel};
pub use profile::{JocMode, Profile};
pub use render::JocRenderer;

/// The rate that the filterbanks and the object metadata are defined at.
pub const CORE_RATE_HZ: u32 = 48_000;
