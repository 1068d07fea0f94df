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
pub mod delay;
pub mod denormals;
pub mod exp2;
pub mod fft;

pub mod level;
pub mod limiter;
pub mod prefetch;
pub mod ramp;
pub mod sinc;
pub mod smoothing;
pub mod svf;
pub mod svf_bank;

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
    dot(samples, samples)
}

/// The sum of the products of `weights` with the first of `samples`, of which there are at least as many.
#[inline(always)]
pub fn dot(weights: &[f32], samples: &[f32]) -> f32 {
    // Several sums side by side vectorise, where one would wait for each addition.
    let (weight_chunks, last_weights) = weights.as_chunks::<16>();
    let (sample_chunks, last_samples) = samples[..weights.len()].as_chunks::<16>();
    let mut sums = [0.0; 16];
    for (weights, samples) in weight_chunks.iter().zip(sample_chunks) {
        sums = std::array::from_fn(|lane| sums[lane] + weights[lane] * samples[lane]);
    }
    sum_of_lanes(sums) + last_weights.iter().zip(last_samples).map(|(weight, sample)| weight * sample).sum::<f32>()
}

/// Summed by halves, which vectorises.
#[inline(always)]
pub fn sum_of_lanes(lanes: [f32; 16]) -> f32 {
    let eight: [f32; 8] = std::array::from_fn(|lane| lanes[lane] + lanes[lane + 8]);
    let four: [f32; 4] = std::array::from_fn(|lane| eight[lane] + eight[lane + 4]);
    (four[0] + four[2]) + (four[1] + four[3])
}
