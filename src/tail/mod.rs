//! The reverberant tail, from baked energy to sound.
//!
//! The `interpolator` blends the probes around a listener into an [`EnergyField`], and `synthesis` turns that into an
//! ambisonic impulse response. A [`Tail`] convolves with such responses, or with measured ones, as a worker renews them.

mod field;
mod interpolator;
mod player;
mod revival;
mod synthesis;
mod traced;

pub use field::EnergyField;
pub use interpolator::{ProbeInterpolator, ReverbLevels, is_served};
pub use player::{Designer, Tail};
pub use synthesis::{TAIL_CHANNELS, TailSynthesizer};
pub use traced::{Places, Synthesis};
