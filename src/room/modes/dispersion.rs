//! A mode's wavenumber, without the grid's error.
//!
//! A second difference over a spacing `h` takes a wave `k` for one of `(2 / h) sin(k h / 2)`, which is 4% low at the top
//! mode. How low depends on the wave's direction, so the mode's own curvature along each axis says what to add.

use glam::Vec3;

use super::grid::{Grid, Side};

pub struct Wavenumbers {
    /// The eigenvalue's part from each axis: the squared wavenumber along it, as the grid has it.
    squares: Vec3,
    /// The mean fourth power of the wavenumber along each axis. In a mix of waves, it is not the square of `squares`.
    fourth_powers: Vec3,
    spacing_m: Vec3,
}

impl Wavenumbers {
    pub fn of(grid: &Grid, pressures: &[f32]) -> Self {
        let spacing_m = grid.lattice.spacing_m;
        let mut squares = Vec3::ZERO;
        let mut curvatures = Vec3::ZERO;
        let mut inner_energy = f32::MIN_POSITIVE;
        for (index, (cell, pressure)) in grid.cells.iter().zip(pressures).enumerate() {
            let mut second_differences = Vec3::NAN;
            for (axis, sides) in cell.sides.iter().enumerate() {
                let [below, Side::Cell(above)] = *sides else { continue };
                squares[axis] += grid.conductance_m([index, above], axis) * (pressures[above] - pressure).powi(2);
                if let Side::Cell(below) = below {
                    second_differences[axis] = pressures[above] - 2.0 * pressure + pressures[below];
                }
            }
            // At a slanting wall, the steps of the grid bend the mode more than any wave does.
            if second_differences.is_finite() {
                curvatures += second_differences * second_differences;
                inner_energy += pressure * pressure;
            }
        }
        let fourth_powers = curvatures / inner_energy / spacing_m.powf(4.0);
        // The most that waves can have, which is when they run along one axis.
        let most = squares * squares.element_sum();
        Self { squares, fourth_powers: fourth_powers.clamp(squares * squares, most.max(squares * squares)), spacing_m }
    }

    /// In radians per metre, by the series of the arc sine.
    pub fn undispersed(&self) -> f32 {
        let spacing_m2 = self.spacing_m * self.spacing_m;
        let first_terms = spacing_m2 * self.fourth_powers / 12.0;
        let second_terms = spacing_m2 * spacing_m2 * self.fourth_powers.powf(1.5) / 90.0;
        (self.squares + first_terms + second_terms).element_sum().sqrt()
    }

    /// Along each axis, the squared sine of the phase that the mode turns through in half a cell.
    pub fn half_cell_sines(&self) -> Vec3 {
        (0.25 * self.squares * self.spacing_m * self.spacing_m).min(Vec3::splat(0.5))
    }
}
