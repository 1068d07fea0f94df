//! The lowest eigenvectors of a Laplacian, by Chebyshev-filtered subspace iteration (Zhou and Saad).
//!
//! A Chebyshev polynomial of the matrix is small over the eigenvalues that are not wanted and grows fast below them. It
//! is applied to a set of random vectors, and the best eigenvectors within their span (Rayleigh and Ritz) start the next
//! round. Work is divided and summed in a fixed order, so the result is the same on any number of threads.

use nalgebra::{DMatrix, DMatrixView};
use rayon::prelude::*;

use super::laplacian::Laplacian;
use super::{MODE_LANES, ModeLanes};
use crate::Result;
use crate::room::BakeMonitor;

/// The polynomial's degree in each round. A high one would leave nothing of random vectors but the lowest few modes.
const DEGREES: [usize; 8] = [9, 18, 26, 30, 30, 30, 30, 30];
const USUAL_ROUNDS: f32 = 3.0;
/// The highest vectors of the subspace converge slowly, so it has this many times as many as are wanted.
const SUBSPACE_RATIO: f32 = 1.12;
/// The error of a vector against the highest eigenvalue. That of its eigenvalue is about the square of this.
const TOLERANCE: f32 = 0.02;
/// The top modes are faded out when they play, so only this share of the modes is held to the tolerance.
const STRICT_SHARE: f32 = 0.9;
const CELLS_PER_TASK: usize = 4_096;

/// Sixteen vectors, indexed by cell.
type Panel = Vec<ModeLanes>;

/// Up to `count` eigenvectors of unit length, from the lowest up. `expected_top` is about the last one's eigenvalue.
pub fn lowest(laplacian: &Laplacian, count: usize, expected_top: f32, monitor: &BakeMonitor) -> Result<Vec<Vec<f32>>> {
    let panel_count = ((SUBSPACE_RATIO * count as f32) as usize).div_ceil(MODE_LANES);
    let mut panels: Vec<Panel> = (0..panel_count).map(|seed| random_panel(laplacian.size(), seed as u64)).collect();
    let mut cutoff = 1.2 * expected_top;
    let mut count = count.min(laplacian.size());
    for (round, degree) in DEGREES.into_iter().enumerate() {
        let note_progress = |share: f32| {
            let rounds = round as f32 + share;
            monitor.note_mode_progress((rounds / (USUAL_ROUNDS + 0.3)).min(rounds / (rounds + 0.3)));
            monitor.check()
        };
        note_progress(0.0)?;
        let lowest_unwanted = cutoff.min(0.5 * laplacian.upper_bound);
        let filter = |panel: &mut Panel| monitor.check().map(|()| filter(laplacian, lowest_unwanted, degree, panel));
        panels.par_iter_mut().try_for_each(filter)?;
        note_progress(0.2)?;
        let images: Vec<Panel> = panels.par_iter().map(|panel| image(laplacian, panel)).collect();
        let [overlaps, projected] = products(&panels, &images, monitor)?;
        drop(images);
        note_progress(0.6)?;
        let (values, rotation) = ritz_pairs(overlaps, projected, laplacian.upper_bound);
        note_progress(0.8)?;
        panels = rotated(&panels, &rotation, monitor)?;

        // With fewer cells than vectors, those in excess are empty.
        count = count.min(values.partition_point(|&value| value < 0.9 * laplacian.upper_bound)).max(1);
        let errors: Vec<ModeLanes> =
            panels.par_iter().zip(values.as_chunks().0).map(|(panel, it)| errors(laplacian, panel, it)).collect();
        let strict_errors = &errors.as_flattened()[..(STRICT_SHARE * count as f32) as usize];
        if strict_errors.iter().all(|&error| error < TOLERANCE * values[count - 1]) {
            break;
        }
        // A first round leaves much of the high modes in the top vectors, whose eigenvalues then seem far too high.
        cutoff = values[values.len() - 1].min(1.15 * cutoff);
    }
    let vector = |index: usize| panels[index / MODE_LANES].iter().map(|lanes| lanes[index % MODE_LANES]).collect();
    Ok((0..count).into_par_iter().map(vector).collect())
}

fn random_panel(cell_count: usize, seed: u64) -> Panel {
    let mut random = fastrand::Rng::with_seed(seed).fork();
    (0..cell_count).map(|_| std::array::from_fn(|_| random.f32() - 0.5)).collect()
}

/// Damps all that lies from `lowest_unwanted` up, and brings each vector to unit length.
fn filter(laplacian: &Laplacian, lowest_unwanted: f32, degree: usize, panel: &mut Panel) {
    let middle = laplacian.upper_bound.midpoint(lowest_unwanted);
    let gain = (laplacian.upper_bound - middle).recip();
    let mut previous = vec![ModeLanes::default(); panel.len()];
    for order in 1..=degree {
        laplacian.recur(if order == 1 { gain } else { 2.0 * gain }, middle, panel, &mut previous);
        std::mem::swap(panel, &mut previous);
    }
    let lengths = lengths(panel.iter().copied());
    for lanes in panel {
        *lanes = std::array::from_fn(|lane| lanes[lane] / lengths[lane].max(f32::MIN_POSITIVE));
    }
}

fn lengths(vectors: impl Iterator<Item = ModeLanes>) -> ModeLanes {
    let add_squares = |sums: [f64; MODE_LANES], lanes: ModeLanes| {
        std::array::from_fn(|lane| sums[lane] + f64::from(lanes[lane]).powi(2))
    };
    vectors.fold([0.0; MODE_LANES], add_squares).map(|sum| sum.sqrt() as f32)
}

/// The matrix times each vector.
fn image(laplacian: &Laplacian, panel: &Panel) -> Panel {
    let mut image = vec![ModeLanes::default(); panel.len()];
    laplacian.recur(1.0, 0.0, panel, &mut image);
    image
}

/// How far each vector is from being an eigenvector with its value.
fn errors(laplacian: &Laplacian, panel: &Panel, values: &ModeLanes) -> ModeLanes {
    let image = image(laplacian, panel);
    lengths(image.iter().zip(panel).map(|(image, own)| std::array::from_fn(|it| image[it] - values[it] * own[it])))
}

/// A run of cells from `first_cell` on, as a matrix with a row for each vector.
fn slab(panels: &[Panel], first_cell: usize) -> DMatrix<f32> {
    let cells = first_cell..panels[0].len().min(first_cell + CELLS_PER_TASK);
    let mut values = Vec::with_capacity(cells.len() * panels.len() * MODE_LANES);
    for cell in cells.clone() {
        for panel in panels {
            values.extend_from_slice(&panel[cell]);
        }
    }
    DMatrix::from_vec(panels.len() * MODE_LANES, cells.len(), values)
}

/// The result of `work` for the first cell of each slab.
fn by_slab<T: Send>(panels: &[Panel], monitor: &BakeMonitor, work: impl Fn(usize) -> T + Sync) -> Result<Vec<T>> {
    let first_cells = (0..panels[0].len()).into_par_iter().step_by(CELLS_PER_TASK);
    first_cells.map(|first_cell| monitor.check().map(|()| work(first_cell))).collect()
}

/// The inner products of all vectors with each other, and with each other's images.
fn products(panels: &[Panel], images: &[Panel], monitor: &BakeMonitor) -> Result<[DMatrix<f64>; 2]> {
    let size = panels.len() * MODE_LANES;
    let of_slabs = by_slab(panels, monitor, |first_cell| {
        let vectors = slab(panels, first_cell);
        let transposed = DMatrixView::from_slice_with_strides(vectors.as_slice(), vectors.ncols(), size, size, 1);
        [&vectors * transposed, slab(images, first_cell) * transposed]
    })?;
    Ok([0, 1].map(|which| of_slabs.iter().map(|products| products[which].map(f64::from)).sum()))
}

/// The eigenvalues within the subspace, from the lowest up, and in each row the mix of vectors that has one.
fn ritz_pairs(overlaps: DMatrix<f64>, projected: DMatrix<f64>, upper_bound: f32) -> (Vec<f32>, DMatrix<f32>) {
    let size = overlaps.nrows();
    let identity = DMatrix::<f64>::identity(size, size);
    // Rounding can make nearly equal vectors seem dependent. What is added for that has the highest eigenvalue.
    let floors = std::iter::successors(Some(1e-7), |floor| Some(10.0 * floor));
    let mut factors = floors.filter_map(|floor| Some((floor, (&overlaps + floor * &identity).cholesky()?)));
    let (floor, factor) = factors.next().expect("a large enough diagonal makes any matrix positive");
    let mut whitening = identity.clone();
    factor.l_dirty().solve_lower_triangular_mut(&mut whitening);
    let projected = projected + floor * f64::from(upper_bound) * identity;
    let eigen = (&whitening * projected * whitening.transpose()).symmetric_eigen();
    let mut order: Vec<usize> = (0..size).collect();
    order.sort_by(|&a, &b| eigen.eigenvalues[a].total_cmp(&eigen.eigenvalues[b]));
    let values = order.iter().map(|&index| eigen.eigenvalues[index] as f32).collect();
    (values, (eigen.eigenvectors.select_columns(&order).transpose() * whitening).map(|it| it as f32))
}

fn rotated(panels: &[Panel], rotation: &DMatrix<f32>, monitor: &BakeMonitor) -> Result<Vec<Panel>> {
    let slabs = by_slab(panels, monitor, |first_cell| rotation * slab(panels, first_cell))?;
    let panel = |index: usize| {
        let cells = slabs.iter().flat_map(|slab| slab.as_slice().as_chunks().0.chunks(panels.len()));
        cells.map(|cell| cell[index]).collect()
    };
    Ok((0..panels.len()).into_par_iter().map(panel).collect())
}
