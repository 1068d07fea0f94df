//! Estimates for the directions that a set leaves out: below the chair, or everything off one plane.
//!
//! An estimate is what a sphere would give there, plus the amount by which the measurements nearby differ from a
//! sphere.

use glam::Vec3;

use super::Measurement;
use crate::hrtf::levels::LevelSpectrum;
use crate::hrtf::sphere;
use crate::space::even_directions;

/// The directions that are tested for gaps are about 13° apart.
const CANDIDATE_COUNT: usize = 240;
/// A direction further than this from any measurement is in a gap. The usual grids have none but below.
const GAP_DEG: f32 = 16.0;
/// Sources equally far to one side sound most alike, so a step sideways counts for more than one up or back.
const SIDEWAYS_WEIGHT: f32 = 2.5;

pub fn fill(measurements: &mut Vec<Measurement>) {
    let is_in_gap = |direction: &Vec3| {
        let gap_cosine = GAP_DEG.to_radians().cos();
        measurements.iter().all(|measured| measured.direction.dot(*direction) < gap_cosine)
    };
    let gaps: Vec<Vec3> = even_directions(CANDIDATE_COUNT).filter(is_in_gap).collect();
    if gaps.is_empty() {
        return;
    }
    let departures: Vec<Measurement> = measurements.iter().map(departure_from_sphere).collect();
    measurements.extend(gaps.into_iter().map(|direction| estimate(direction, &departures)));
}

fn on_sphere(direction: Vec3) -> Measurement {
    let levels: [LevelSpectrum; 2] = [direction.y, -direction.y].map(sphere::shadow);
    Measurement { direction, levels, interaural_delay_s: sphere::interaural_delay_s(direction.y) }
}

fn departure_from_sphere(measured: &Measurement) -> Measurement {
    let mut departure = measured.clone();
    add_scaled(&mut departure, &on_sphere(measured.direction), -1.0);
    departure
}

/// Shepard's interpolation, by the fourth power of distance: smooth, yet a dense set's far side has little say.
fn estimate(direction: Vec3, departures: &[Measurement]) -> Measurement {
    let stretch = Vec3::new(1.0, SIDEWAYS_WEIGHT, 1.0);
    let weight = |other: &Measurement| ((other.direction - direction) * stretch).length_squared().powi(-2);
    let total: f32 = departures.iter().map(weight).sum();
    let mut estimate = on_sphere(direction);
    for departure in departures {
        add_scaled(&mut estimate, departure, weight(departure) / total);
    }
    estimate
}

fn add_scaled(sum: &mut Measurement, other: &Measurement, scale: f32) {
    sum.interaural_delay_s += scale * other.interaural_delay_s;
    for (sum, other) in sum.levels.iter_mut().zip(&other.levels) {
        sum.add_scaled(other, scale);
    }
}
