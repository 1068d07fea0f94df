//! The 36 polynomials in which all that depends on direction is expanded (§6).

use glam::DVec3;

pub const TERMS: usize = 36;

/// The terms at a unit vector, by rising degree. They span the spherical harmonics up to fifth order, and all but
/// the first average to zero over the sphere.
#[rustfmt::skip]
pub fn basis(DVec3 { x, y, z }: DVec3) -> [f64; TERMS] {
    let (xx, xy, yy) = (x * x, x * y, y * y);
    let (x4, xxyy, y4) = (xx * xx, xx * yy, yy * yy);
    [
        1.0,
        x, y, z,
        xx - 1.0 / 3.0, xy, x * z, yy - 1.0 / 3.0, y * z,
        x * (xx - 0.6), y * (xx - 0.2), z * (xx - 0.2), x * (yy - 0.2), xy * z, y * (yy - 0.6), z * (yy - 0.2),
        x4 - 0.2, xx * xy, xx * x * z, xxyy - 1.0 / 15.0, xx * y * z, xy * yy, x * yy * z, y4 - 0.2, yy * y * z,
        x * (x4 - 3.0 / 7.0), y * (x4 - 3.0 / 35.0), z * (x4 - 3.0 / 35.0), x * (xxyy - 3.0 / 35.0), xx * xy * z,
        y * (xxyy - 3.0 / 35.0), z * (xxyy - 1.0 / 35.0), x * (y4 - 3.0 / 35.0), xy * yy * z, y * (y4 - 3.0 / 7.0),
        z * (y4 - 3.0 / 35.0),
    ]
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::space::even_directions;

    #[test]
    fn only_the_first_term_has_a_mean() {
        const POINTS: usize = 4000;
        let terms: Vec<_> = even_directions(POINTS).map(|direction| basis(direction.as_dvec3())).collect();
        for term in 1..TERMS {
            // The spiral integrates the terms to about one part in the number of its points.
            assert!(terms.iter().map(|terms| terms[term]).sum::<f64>().abs() < 1.0, "term {term}");
        }
    }
}
