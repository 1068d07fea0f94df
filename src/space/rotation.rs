//! Turns an ambisonic signal from the room's axes into the head's.
//!
//! Each order has its own matrix. Rather than by recursion, it is found from what it must do: a plane wave from any
//! direction has to come out as the wave from the turned direction. A few directions pin it down.

use std::ops::Range;

use fearless_simd::{Level, Simd, dispatch};
use fearless_simd_macros::simd;
use glam::{Mat3, Quat, Vec3};
use nalgebra::DMatrix;

use super::even_directions;
use super::harmonics::{MAX_CHANNELS, encode, order_of};
use crate::dsp::Tick;
use crate::dsp::ramp::mix_over_tick;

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
        Self { directions, inverse, matrices: Default::default(), settled_on: None, simd_level: Level::new() }
    }

    pub fn jump(&mut self, head: Quat) {
        self.matrices = [self.matrix_for(head); 2];
        self.settled_on = Some(head);
    }

    /// Begins a tick that moves the matrix by `fraction` of its distance to that of `head`. Less than 1 crossfades, as
    /// a cut should.
    pub fn aim(&mut self, head: Quat, fraction: f32) {
        self.matrices[0] = self.matrices[1];
        if self.settled_on != Some(head) {
            let target = self.matrix_for(head);
            for (entry, target) in self.matrices[1].as_flattened_mut().iter_mut().zip(target.as_flattened()) {
                *entry += (target - *entry) * fraction;
            }
            self.settled_on = (fraction == 1.0).then_some(head);
        }
    }

    fn matrix_for(&self, head: Quat) -> Matrix {
        let into_head = Mat3::from_quat(head.inverse());
        let mut matrix = Matrix::default();
        for (&direction, inverse) in self.directions.iter().zip(&self.inverse) {
            for (row, gain) in matrix.iter_mut().zip(encode(into_head * direction)) {
                for (entry, weight) in row.iter_mut().zip(inverse) {
                    *entry += gain * weight;
                }
            }
        }
        matrix
    }

    /// Adds `input`, of any order, to the same channels of `output`.
    pub fn process(&self, frames: Range<usize>, input: &[Tick], output: &mut [Tick]) {
        dispatch!(self.simd_level, simd => rotate(simd, &self.matrices, frames, input, output));
    }
}

#[simd]
fn rotate<S: Simd>(_: S, [from, to]: &[Matrix; 2], frames: Range<usize>, input: &[Tick], output: &mut [Tick]) {
    for (row, output) in output[..input.len()].iter_mut().enumerate() {
        for column in same_order_as(row) {
            mix_over_tick(frames.clone(), [from[row][column], to[row][column]], &input[column], output);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::dsp::{SILENT_TICK, TICK_FRAMES};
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
