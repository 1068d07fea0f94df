//! The object renderer that works in 77 frequency bands, after JustOneCacophony's "Binaural Rendering Mathematics".

pub mod oamd;
mod profile;

pub use profile::Profile;

/// The rate that the filterbanks and the object metadata are defined at.
pub const CORE_RATE_HZ: u32 = 48_000;
