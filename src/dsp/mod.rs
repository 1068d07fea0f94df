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

pub mod bus;
pub mod decorrelator;
pub mod delay;
pub mod denormals;
pub mod exp2;
pub mod fft;

pub mod level;
pub mod limiter;
pub mod matrix;
pub mod power_fade;
pub mod prefetch;
pub mod ramp;
pub mod sinc;
pub mod smoothing;
pub mod svf;
pub mod svf_bank;

use fearless_simd::{f32x16, prelude::*};

/// The length of a tick, the unit of the control grid.
pub const TICK_FRAMES: usize = 64;

/// One channel for one tick.
pub type Tick = [f32; TICK_FRAMES];

pub const SILENT_TICK: Tick = [0.0; TICK_FRAMES];

/// A [`Tick`] that no vector load has to fetch from two cache lines.
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C, align(64))]
pub struct AlignedTick(pub Tick);

impl AlignedTick {
    pub const SILENT: Self = Self(SILENT_TICK);
}

/// Positions and gains are set once a step and glide in between. Only the head's turning is followed every tick.
pub const STEP_FRAMES: usize = 4 * TICK_FRAMES;

/// The crossfade from the old place to the new one at a cut.
pub const CUT_S: f32 = 0.01;

#[inline(always)]
pub fn store_tick<S: Simd>(vectors: [f32x16<S>; TICK_FRAMES / 16], tick: &mut Tick) {
    for (vector, stored) in vectors.into_iter().zip(tick.as_chunks_mut().0) {
        vector.store_array(stored);
    }
}

/// Whether all samples are zero. Without an early exit this vectorises, and the shift drops the sign of -0.
#[inline(always)]
pub fn is_silent(samples: &[f32]) -> bool {
    samples.iter().fold(0, |bits, sample| bits | sample.to_bits()) << 1 == 0
}

/// The largest magnitude among samples that are numbers.
#[inline]
pub fn peak(samples: &[f32]) -> f32 {
    // Such magnitudes are in the order of their bits, and a maximum of integers vectorises.
    f32::from_bits(samples.iter().fold(0, |most, sample| most.max(sample.abs().to_bits() as i32)) as u32)
}

/// The sum of the squares.
#[inline]
pub fn energy(samples: &[f32]) -> f32 {
    // Several sums side by side vectorise, where one would wait for each addition.
    let (chunks, rest) = samples.as_chunks::<16>();
    let add_squares = |sums: [f32; 16], chunk: &[f32; 16]| std::array::from_fn(|lane| sums[lane] + chunk[lane].powi(2));
    chunks.iter().fold([0.0; 16], add_squares).into_iter().chain(rest.iter().map(|sample| sample.powi(2))).sum()
}
