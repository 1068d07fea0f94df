//! Signal-processing parts that know nothing of rooms or scenes.
//!
//! # Ticks
//!
//! The engine divides time into ticks of [`TICK_FRAMES`], counted from the last reset, and splits each host block into
//! pieces that stay inside one tick. A processor on this grid takes whole-tick buffers and the `frames` of the piece:
//! its input is valid up to `frames.end`, and it touches only `frames` of its output. Controls change only before a
//! tick's first piece. So nothing is delayed, and the result does not depend on the host's block length.

pub mod band_filter;
pub mod bands;
pub mod biquad;

pub mod delay;
pub mod denormals;
pub mod exp2;
pub mod fft;

pub mod level;
pub mod limiter;
pub mod ramp;
pub mod sinc;
pub mod smoothing;
pub mod svf;

/// The length of a tick, the unit of the control grid.
pub const TICK_FRAMES: usize = 64;

/// One channel for one tick.
pub type Tick = [f32; TICK_FRAMES];

pub const SILENT_TICK: Tick = [0.0; TICK_FRAMES];

/// A [`Tick`] that no vector load has to fetch from two cache lines.
#[derive(Clone, Copy)]
#[repr(C, align(64))]
pub struct AlignedTick(pub Tick);

impl AlignedTick {
    pub const SILENT: Self = Self(SILENT_TICK);
}

/// Positions and gains are set once a step and glide in between. Only the head's turning is followed every tick.
pub const STEP_FRAMES: usize = 4 * TICK_FRAMES;
