//! Impulse responses: made from a baked room for a given source and listener, read from a file, or measured.

pub mod analysis;
mod field;
pub mod measured;
mod mixer;
mod tail;

pub use field::EnergyField;
pub use mixer::{ReverbLevels, TailMixer, is_served};
pub use tail::{TAIL_CHANNELS, TailSynthesizer};
