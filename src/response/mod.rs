//! Impulse responses: made from a baked room for a given source and listener, read from a file, or measured.

mod field;
mod lattice;
mod mixer;
mod neighbours;
mod tail;

pub use field::EnergyField;
pub use mixer::TailMixer;
pub use tail::{TAIL_CHANNELS, TailSynthesizer};
