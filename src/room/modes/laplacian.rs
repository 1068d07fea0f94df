//! The negative Laplacian on a grid's cells, with rigid walls. Its eigenvalues are the modes' squared wavenumbers.
//!
//! A finite-volume balance gives `K ψ = k² V ψ`, with the links' conductances in `K` and the cells' volumes in `V`.
//! For the vector `√V ψ` that is an ordinary symmetric problem.

use fearless_simd::{Level, dispatch, f32x16, prelude::*};
use fearless_simd_macros::simd;

use super::ModeLanes;
use super::grid::{Grid, Side};

/// One row of the matrix. A side with no neighbour has a weight of zero.
#[derive(Clone, Copy, Default)]
struct Row {
    diagonal: f32,
    neighbours: [(u32, f32); 6],
}

pub struct Laplacian {
    rows: Vec<Row>,
    root_volumes: Vec<f32>,
    /// No eigenvalue is larger.
    pub upper_bound: f32,
}

impl Laplacian {
    pub fn new(grid: &Grid) -> Self {
        let root_volumes: Vec<f32> = grid.cells.iter().map(|cell| cell.volume_m3().sqrt()).collect();
        let row = |index: usize| {
            let mut row = Row::default();
            for (side_index, side) in grid.cells[index].sides.as_flattened().iter().enumerate() {
                if let Side::Cell(other) = *side {
                    let conductance =
                        grid.conductance_m([index.min(other), index.max(other)], side_index / 2) / root_volumes[index];
                    row.diagonal += conductance / root_volumes[index];
                    row.neighbours[side_index] = (other as u32, -conductance / root_volumes[other]);
                }
            }
            row
        };
        let rows: Vec<Row> = (0..grid.cells.len()).map(row).collect();
        // Gershgorin's bound.
        let reach = |row: &Row| row.diagonal - row.neighbours.iter().map(|(_, weight)| weight).sum::<f32>();
        Self { upper_bound: rows.iter().map(reach).fold(f32::EPSILON, f32::max), rows, root_volumes }
    }

    pub fn size(&self) -> usize {
        self.rows.len()
    }

    /// The pressures of an eigenvector of unit length. Their squares integrate to 1 over the room.
    pub fn pressures(&self, vector: Vec<f32>) -> Vec<f32> {
        vector.into_iter().zip(&self.root_volumes).map(|(value, root_volume)| value / root_volume).collect()
    }

    /// Sets `output` to `gain · (matrix - shift) · input - output`, which is a step of Chebyshev's recurrence.
    pub fn recur(&self, gain: f32, shift: f32, input: &[ModeLanes], output: &mut [ModeLanes]) {
        dispatch!(Level::new(), simd => self.recur_lanes(simd, gain, shift, input, output));
    }

    #[simd]
    fn recur_lanes<S: Simd>(&self, simd: S, gain: f32, shift: f32, input: &[ModeLanes], output: &mut [ModeLanes]) {
        for ((row, own), output) in self.rows.iter().zip(input).zip(output) {
            let mut sum = f32x16::load_array_ref(simd, own) * (row.diagonal - shift);
            for (neighbour, weight) in row.neighbours {
                sum = f32x16::load_array_ref(simd, &input[neighbour as usize]).mul_add(weight, sum);
            }
            (sum * gain - f32x16::load_array_ref(simd, output)).store_array(output);
        }
    }
}
