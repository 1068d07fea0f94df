//! How to mix nine independent noises so that they arrive as a field's energy does.
//!
//! Uncorrelated plane waves with a given power over the sphere have an ambisonic signal with a certain covariance.
//! Its Cholesky factor gives noise the same covariance. The factor is triangular, so the omni channel is always the
//! first noise alone: direction never changes a tail's level, and tails for nearby positions crossfade without a dip.

use std::array;
use std::sync::LazyLock;

use glam::Vec3;

use super::TAIL_CHANNELS;
use crate::room::echogram::Moments;
use crate::space::harmonics::{encode, order_of};

type Harmonics = [f32; TAIL_CHANNELS];

/// Indexed by output channel, then noise. Only the lower triangle is used.
pub type MixingMatrix = [Harmonics; TAIL_CHANNELS];

const POINT_COUNT: usize = 50;

/// Lebedev's 50 directions and their weights, which integrate polynomials up to degree 11 exactly.
static POINTS: LazyLock<Vec<(Harmonics, f32)>> = LazyLock::new(|| {
    let weight = |point: Vec3| match (point.abs().element_sum() as u8, point.abs().max_element() as u8) {
        (1, 1) => Some(4.0 / 315.0),
        (2, 1) => Some(64.0 / 2_835.0),
        (3, 1) => Some(27.0 / 1_280.0),
        (5, 3) if point.element_product() != 0.0 => Some(14_641.0 / 725_760.0),
        _ => None,
    };
    let steps = [-3.0, -1.0, 0.0, 1.0, 3.0];
    let grid = steps.into_iter().flat_map(|x| steps.into_iter().flat_map(move |y| steps.map(|z| Vec3::new(x, y, z))));
    let harmonics = |point: Vec3| array::from_fn(|channel| encode(point.normalize())[channel]);
    grid.filter_map(|point| Some((harmonics(point), weight(point)?))).collect()
});

pub fn mixing_for(moments: &Moments) -> MixingMatrix {
    let mut covariance = [[0.0; TAIL_CHANNELS]; TAIL_CHANNELS];
    for ((harmonics, _), power) in POINTS.iter().zip(powers(moments)) {
        for (row, gain) in covariance.iter_mut().zip(harmonics) {
            *row = array::from_fn(|column| row[column] + power * gain * harmonics[column]);
        }
    }
    cholesky(&covariance)
}

/// The fraction of the energy from each of [`POINTS`]: the smoothest that has these moments and is nowhere negative.
///
/// A second-order series for sound from a doorway has negative lobes. Merely clipping them would smear the door over
/// half the sphere, so the series is corrected until what survives the clipping has the right moments.
fn powers(moments: &Moments) -> [f32; POINT_COUNT] {
    const ROUNDS: usize = 24;
    const MOMENTUM: f32 = 0.75;
    const SETTLED: f32 = 1e-3;
    /// A little from everywhere keeps the covariance positive definite.
    const DIFFUSE_FLOOR: f32 = 0.005;
    let wanted: Harmonics = array::from_fn(|channel| if channel == 0 { 1.0 } else { moments[channel - 1] });
    let per_moment: Harmonics = array::from_fn(|channel| (2 * order_of(channel) + 1) as f32);
    let mut series: Harmonics = array::from_fn(|channel| per_moment[channel] * wanted[channel]);
    let mut powers = [0.0; POINT_COUNT];
    let mut change = [0.0; TAIL_CHANNELS];
    for _ in 0..ROUNDS {
        let mut missing = wanted;
        for ((harmonics, weight), power) in POINTS.iter().zip(&mut powers) {
            *power =
                weight * harmonics.iter().zip(series).map(|(gain, term)| gain * term).sum::<f32>().max(DIFFUSE_FLOOR);
            missing = array::from_fn(|channel| missing[channel] - *power * harmonics[channel]);
        }
        if missing.iter().all(|error| error.abs() < SETTLED) {
            break;
        }
        change = array::from_fn(|channel| MOMENTUM * change[channel] + per_moment[channel] * missing[channel]);
        series = array::from_fn(|channel| series[channel] + change[channel]);
    }
    let total: f32 = powers.iter().sum();
    powers.map(|power| power / total)
}

fn cholesky(covariance: &MixingMatrix) -> MixingMatrix {
    const MIN_PIVOT: f32 = 1e-6;
    let mut factor = [[0.0; TAIL_CHANNELS]; TAIL_CHANNELS];
    for row in 0..TAIL_CHANNELS {
        for column in 0..=row {
            let rest = covariance[row][column] - (0..column).map(|k| factor[row][k] * factor[column][k]).sum::<f32>();
            factor[row][column] =
                if column == row { rest.max(MIN_PIVOT).sqrt() } else { rest / factor[column][column] };
        }
    }
    factor
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::space::even_directions;

    fn covariance(mixing: &MixingMatrix, a: usize, b: usize) -> f32 {
        (0..TAIL_CHANNELS).map(|noise| mixing[a][noise] * mixing[b][noise]).sum()
    }

    #[test]
    fn a_diffuse_field_has_independent_channels_of_sn3d_power() {
        assert_eq!(POINTS.len(), POINT_COUNT);
        let mixing = mixing_for(&Moments::default());
        for (a, b) in (0..TAIL_CHANNELS).flat_map(|a| (0..TAIL_CHANNELS).map(move |b| (a, b))) {
            let expected = if a == b { 1.0 / (2 * order_of(a) + 1) as f32 } else { 0.0 };
            assert!((covariance(&mixing, a, b) - expected).abs() < 1e-5, "channels {a} and {b}");
        }
    }

    #[test]
    fn a_plane_wave_stays_narrow_and_in_place() {
        for direction in even_directions(40) {
            let mixing = mixing_for(&array::from_fn(|index| encode(direction)[index + 1]));
            let flow = Vec3::from([3, 1, 2].map(|channel| covariance(&mixing, 0, channel)));
            // Clipping alone gives a length of about 0.6. The 50 directions are 30° apart.
            assert!(flow.length() > 0.8 && flow.angle_between(direction).to_degrees() < 5.0, "{direction}: {flow}");
        }
    }
}
