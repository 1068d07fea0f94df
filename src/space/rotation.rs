//! Turns an ambisonic signal from the room's axes into the head's.
//!
//! Each order has its own matrix. Rather than by recursion, it is found from what it must do: a plane wave from any
//! direction has to come out as the wave from the turned direction. A few directions pin it down.

use std::ops::Range;

use fearless_simd::{Level, dispatch, f32x16, prelude::*};
use fearless_simd_macros::simd;
use glam::{Mat3, Quat, Vec3};
use nalgebra::DMatrix;

use super::even_directions;
use super::harmonics::{MAX_CHANNELS, encode, order_of};
use crate::dsp::ramp::TICK_PROGRESS;
use crate::dsp::{TICK_FRAMES, Tick};

/// Enough directions for the seven channels of the third order, with some to spare for a well-conditioned fit.
const SAMPLE_COUNT: usize = 11;

/// `[output channel][input channel]`. Only entries within one order are used.
type Matrix = [[f32; MAX_CHANNELS]; MAX_CHANNELS];

fn same_order_as(channel: usize) -> Range<usize> {
    order_of(channel).pow(2)..(order_of(channel) + 1).pow(2)
}

pub struct Rotator {
    directions: [Vec3; SAMPLE_COUNT],
    /// For each direction, its row of each order's pseudo-inverse.
    inverse: [[f32; MAX_CHANNELS]; SAMPLE_COUNT],
    /// The matrix at the start and at the end of this tick.
    matrices: [Matrix; 2],
    /// The orientation that the matrix has reached, if it has.
    settled_on: Option<Quat>,
    /// Whether the two matrices differ. If not, only the second is kept up.
    is_turning: bool,
    simd_level: Level,
}

impl Rotator {
    pub fn new() -> Self {
        let directions: Vec<Vec3> = even_directions(SAMPLE_COUNT).collect();
        let mut inverse = [[0.0; MAX_CHANNELS]; SAMPLE_COUNT];
        for channels in (0..MAX_CHANNELS).map(same_order_as) {
            let gain = |row: usize, column: usize| f64::from(encode(directions[column])[channels.start + row]);
            let gains = DMatrix::from_fn(channels.len(), SAMPLE_COUNT, gain);
            let gram_inverse = (&gains * gains.transpose()).try_inverse().expect("the directions span each order");
            for (row, solved) in inverse.iter_mut().zip((gram_inverse * gains).column_iter()) {
                for (entry, &value) in row[channels.clone()].iter_mut().zip(solved) {
                    *entry = value as f32;
                }
            }
        }
        let directions = std::array::from_fn(|index| directions[index]);
        Self {
            directions,
            inverse,
            matrices: Default::default(),
            settled_on: None,
            is_turning: false,
            simd_level: Level::new(),
        }
    }

    pub fn jump(&mut self, head: Quat) {
        self.matrices = [self.matrix_for(head); 2];
        self.settled_on = Some(head);
        self.is_turning = false;
    }

    /// Begins a tick that moves the matrix by `fraction` of its distance to that of `head`. Less than 1 crossfades, as
    /// a cut should.
    pub fn aim(&mut self, head: Quat, fraction: f32) {
        self.is_turning = self.settled_on != Some(head);
        if self.is_turning {
            self.matrices[0] = self.matrices[1];
            let target = self.matrix_for(head);
            for (entry, target) in self.matrices[1].as_flattened_mut().iter_mut().zip(target.as_flattened()) {
                *entry += (target - *entry) * fraction;
            }
            self.settled_on = (fraction == 1.0).then_some(head);
        }
    }

    fn matrix_for(&self, head: Quat) -> Matrix {
        dispatch!(self.simd_level, simd => self.fit_matrix(simd, head))
    }

    #[simd]
    fn fit_matrix<S: Simd>(&self, simd: S, head: Quat) -> Matrix {
        let into_head = Mat3::from_quat(head.inverse());
        let gains = self.directions.map(|direction| encode(into_head * direction));
        let mut matrix = Matrix::default();
        for (channel, row) in matrix.iter_mut().enumerate() {
            let mut sum = f32x16::splat(simd, 0.0);
            for (gains, inverse) in gains.iter().zip(&self.inverse) {
                sum = f32x16::load_array_ref(simd, inverse).mul_add(gains[channel], sum);
            }
            sum.store_array(row);
        }
        matrix
    }

    /// Sets `frames` of `output`, and maybe some beside them, to `input` turned. Both have the channels of one order.
    pub fn process(&self, frames: Range<usize>, input: &[Tick], output: &mut [Tick]) {
        let matrices = if self.is_turning { &self.matrices[..] } else { &self.matrices[1..] };
        dispatch!(self.simd_level, simd => rotate(simd, matrices, frames, input, output));
    }
}

#[simd]
fn rotate<S: Simd>(simd: S, matrices: &[Matrix], frames: Range<usize>, input: &[Tick], output: &mut [Tick]) {
    output[..input.len().min(1)].copy_from_slice(&input[..input.len().min(1)]);
    rotate_order::<S, 1, 3>(simd, matrices, &frames, input, output);
    rotate_order::<S, 4, 5>(simd, matrices, &frames, input, output);
    rotate_order::<S, 9, 7>(simd, matrices, &frames, input, output);
}

/// Turns the `COUNT` channels from `FIRST` on, if there are such, by one matrix or by a crossfade of two.
#[inline(always)]
fn rotate_order<S: Simd, const FIRST: usize, const COUNT: usize>(
    simd: S,
    matrices: &[Matrix],
    frames: &Range<usize>,
    input: &[Tick],
    output: &mut [Tick],
) {
    let Some(input) = input.get(FIRST..FIRST + COUNT) else { return };
    let lanes = S::f32s::LEN;
    for first in (frames.start / lanes..frames.end.min(TICK_FRAMES).div_ceil(lanes)).map(|vector| vector * lanes) {
        let mut samples = [S::f32s::splat(simd, 0.0); COUNT];
        for column in 0..COUNT {
            samples[column] = S::f32s::from_slice(simd, &input[column][first..][..lanes]);
        }
        let progress = S::f32s::from_slice(simd, &TICK_PROGRESS[first..][..lanes]);
        for (row, output) in (FIRST..).zip(&mut output[FIRST..FIRST + COUNT]) {
            let mut turned = weighted_sum::<S, COUNT>(&samples, &matrices[0][row][FIRST..]);
            if let [_, to] = matrices {
                turned = (weighted_sum::<S, COUNT>(&samples, &to[row][FIRST..]) - turned).mul_add(progress, turned);
            }
            turned.store_slice(&mut output[first..][..lanes]);
        }
    }
}

#[inline(always)]
fn weighted_sum<S: Simd, const COUNT: usize>(samples: &[S::f32s; COUNT], weights: &[f32]) -> S::f32s {
    let mut sum = samples[0] * weights[0];
    for column in 1..COUNT {
        sum = samples[column].mul_add(weights[column], sum);
    }
    sum
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::dsp::SILENT_TICK;
    use crate::space::orientation_from_degrees;

    #[test]
    fn a_turned_plane_wave_is_the_wave_from_the_turned_direction() {
        let head = orientation_from_degrees([130.0, -35.0, 70.0]);
        let mut rotator = Rotator::new();
        rotator.jump(head);
        for direction in even_directions(40) {
            let mut turned = [SILENT_TICK; MAX_CHANNELS];
            rotator.process(0..TICK_FRAMES, &encode(direction).map(|gain| [gain; TICK_FRAMES]), &mut turned);
            for (channel, expected) in turned.iter().zip(encode(head.inverse() * direction)) {
                assert!((channel[17] - expected).abs() < 1e-5);
            }
        }
    }
}
