//! The pressure of every mode at any place in the room, and its gradient.
//!
//! A quadratic B-spline over the 27 cells around a place is smooth as the place moves. Those cells are found by
//! following links, so nothing is read through a wall; where a link is cut, the cell stands for its own mirror image.

use fearless_simd::{f32x16, prelude::*};
use glam::{IVec3, Vec3};

use super::barriers::Barriers;
use super::dispersion::Wavenumbers;
use super::grid::{Grid, Lattice, Side, sort_key};
use crate::room::Geometry;

/// Modes are kept and worked on in groups of this many.
pub const MODE_LANES: usize = 16;
pub type ModeLanes = [f32; MODE_LANES];

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct LinkedCell {
    pub point: IVec3,
    /// By axis, then down and up; the cell's own index where it has no neighbour.
    pub neighbours: [[u32; 2]; 3],
    pub air_space: u32,
}

#[derive(Debug, PartialEq)]
pub struct Shapes {
    pub(super) lattice: Lattice,
    pub(super) cells: Vec<LinkedCell>,
    /// By material.
    pub(super) is_permeable: Vec<bool>,
    /// By group: the pressure that one step of `samples` stands for. Lanes past the last mode are zero.
    pub(super) scales: Vec<ModeLanes>,
    /// By cell, then group.
    pub(super) samples: Vec<[i16; MODE_LANES]>,
}

/// A place in the air of a room.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Site {
    cell: u32,
    /// From the cell's centre, in cells.
    offset: Vec3,
    /// No mode joins two places that differ in this.
    pub air_space: u32,
}

impl Shapes {
    /// `fields` has each mode's pressures and wavenumbers.
    pub(super) fn new(grid: &Grid, fields: &[(Vec<f32>, Wavenumbers)], is_permeable: Vec<bool>) -> Self {
        let cells = grid.cells.iter().enumerate().map(|(index, cell)| {
            let neighbour = |side| if let Side::Cell(other) = side { other as u32 } else { index as u32 };
            let neighbours = cell.sides.map(|sides| sides.map(neighbour));
            LinkedCell { point: cell.point, neighbours, air_space: cell.air_space }
        });
        let group_count = fields.len().div_ceil(MODE_LANES);
        let mut scales = vec![ModeLanes::default(); group_count];
        let mut samples = vec![[0; MODE_LANES]; grid.cells.len() * group_count];
        for (mode, (pressures, wavenumbers)) in fields.iter().enumerate() {
            let step = crate::dsp::peak(pressures) / f32::from(i16::MAX);
            let spline_gain = (1.0 - 0.5 * wavenumbers.half_cell_sines()).element_product();
            scales.as_flattened_mut()[mode] = step / spline_gain;
            for (row, pressure) in samples.chunks_mut(group_count).zip(pressures) {
                row.as_flattened_mut()[mode] = (pressure / step).round() as i16;
            }
        }
        Self { lattice: grid.lattice, cells: cells.collect(), is_permeable, scales, samples }
    }

    /// `None` for a position outside the room, or inside something solid.
    pub fn site(&self, geometry: &Geometry, position: Vec3) -> Option<Site> {
        let coordinates = self.lattice.coordinates(position);
        let barriers = Barriers { geometry, is_permeable: &self.is_permeable };
        let site_at = |point: IVec3| {
            let cell = self.cells.binary_search_by_key(&sort_key(point), |cell| sort_key(cell.point)).ok()?;
            barriers.is_clear(position, self.lattice.centre(point)).then(|| Site {
                cell: cell as u32,
                offset: (coordinates - point.as_vec3()).clamp(Vec3::splat(-0.5), Vec3::splat(0.5)),
                air_space: self.cells[cell].air_space,
            })
        };
        site_at(coordinates.round().as_ivec3())
            .or_else(|| self.lattice.points_around(position).into_iter().find_map(site_at))
    }

    /// Sets each group of `pressures`. A mode's squared pressure integrates to 1 over the room.
    #[inline(always)]
    pub fn read_pressures<S: Simd>(&self, simd: S, site: &Site, pressures: &mut [ModeLanes]) {
        self.read(simd, site, site.offset.to_array().map(spline), pressures);
    }

    /// Sets each group of `slopes` to the pressure's change per metre along `axis`.
    #[inline(always)]
    pub fn read_slopes<S: Simd>(&self, simd: S, site: &Site, axis: usize, slopes: &mut [ModeLanes]) {
        let mut weights = site.offset.to_array().map(spline);
        weights[axis] = spline_slope(site.offset[axis]).map(|slope| slope / self.lattice.spacing_m[axis]);
        self.read(simd, site, weights, slopes);
    }

    /// One mode's pressure.
    pub fn pressure(&self, site: &Site, mode: usize) -> f32 {
        let terms = self.stencil(site, site.offset.to_array().map(spline));
        let sum: f32 = terms.iter().map(|(row, weight)| weight * f32::from(row.as_flattened()[mode])).sum();
        sum * self.scales.as_flattened()[mode]
    }

    /// About the largest magnitude that a mode has anywhere.
    pub fn peak_pressure(&self, mode: usize) -> f32 {
        f32::from(i16::MAX) * self.scales.as_flattened()[mode]
    }

    #[inline(always)]
    fn read<S: Simd>(&self, simd: S, site: &Site, weights: [[f32; 3]; 3], values: &mut [ModeLanes]) {
        let terms = self.stencil(site, weights);
        for (group, (values, scales)) in values.iter_mut().zip(&self.scales).enumerate() {
            let mut sum = f32x16::splat(simd, 0.0);
            for (row, weight) in terms {
                sum = f32x16::load_array(simd, row[group].map(f32::from)).mul_add(weight, sum);
            }
            (sum * f32x16::load_array_ref(simd, scales)).store_array(values);
        }
    }

    /// The samples of the 27 cells around a site, with their weights.
    fn stencil(&self, site: &Site, weights: [[f32; 3]; 3]) -> [(&[[i16; MODE_LANES]], f32); 27] {
        let group_count = self.scales.len();
        std::array::from_fn(|index| {
            let mut cell = site.cell as usize;
            let mut weight = 1.0;
            for (axis, place) in [index % 3, index / 3 % 3, index / 9].into_iter().enumerate() {
                let [below, above] = self.cells[cell].neighbours[axis];
                cell = [below as usize, cell, above as usize][place];
                weight *= weights[axis][place];
            }
            (&self.samples[cell * group_count..][..group_count], weight)
        })
    }
}

/// The weights of the cell below, the cell itself and the one above.
fn spline(offset: f32) -> [f32; 3] {
    [0.5 * (0.5 - offset).powi(2), 0.75 - offset * offset, 0.5 * (0.5 + offset).powi(2)]
}

fn spline_slope(offset: f32) -> [f32; 3] {
    [offset - 0.5, -2.0 * offset, offset + 0.5]
}
