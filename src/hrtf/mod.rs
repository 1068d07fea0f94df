//! Head-related transfer functions: from a SOFA file to sound at two ears.
//!
//! An [`HrtfSet`] keeps, for each direction, the two magnitude spectra and the delay between the ears, which is free of
//! any sample rate. An [`Hrtf`] turns it into minimum-phase responses at one rate. These all start together, so
//! neighbours blend without comb filtering, and the delay is blended separately and put back afterwards. The
//! [`VoiceRenderer`] and the [`AmbisonicDecoder`] play them.

mod coherence;
mod decoder_design;
mod equalizer;
mod fractional_delay;
mod levels;
mod minimum_phase;
mod near_field;
mod render;
mod responses;
mod set;
mod sphere;
mod triangulation;

#[cfg(test)]
mod testing;
#[cfg(test)]
mod tests;

pub use coherence::diffuse_coherences;
pub use levels::LevelSpectrum;
pub use render::{AmbisonicDecoder, VoiceRenderer};
pub use responses::{Hrtf, near_field_energy};
pub use set::{HrtfSet, Measurement};
