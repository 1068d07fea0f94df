//! The audio thread's side: voices and ambisonic buses to two ears.

mod convolution;
mod decoder;
mod voices;

#[cfg(test)]
mod tests;

pub use decoder::{AmbisonicDecoder, DecoderFilters};
pub use voices::VoiceRenderer;
