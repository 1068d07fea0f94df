//! The direct sound of a source that may be occluded: its diffraction path, and what it loses along that path.

mod edges;
mod fan;
mod graph;
mod search;
mod taut_path;
#[cfg(test)]
mod tests;

pub use graph::ListenerVisibility;
pub use search::{DiffractionPaths, EdgeMap};

use std::array::from_fn;

use glam::Vec3;

use self::taut_path::Polyline;
use crate::dsp::bands::{BAND_CENTRES_HZ, BAND_COUNT, Bands};
use crate::dsp::level::db_to_gain;

/// No shadow is deeper than this: past it, sound comes by other paths than the shortest.
const DEEPEST_SHADOW_DB: f32 = 30.0;
/// The root of the detour grows evenly with the depth in the shadow. Holding the loss under this multiple of it keeps
/// the treble, whose shadow is sharpest, to 2.5 dB per 10 cm for a listener 2 m behind an edge.
const STEEPEST_DB_PER_ROOT_M: f32 = 55.0;

/// How the direct sound gets from a source to the listener. A path stays usable while both move a little.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct DirectPath {
    /// Amplitudes on top of 1 / length. All zero if there is no clear path.
    pub gains: Bands,
    /// Amplitudes on top of 1 / distance of what goes straight through the obstacles. All zero for a visible source.
    pub transmitted: Bands,
    bend: Option<Bend>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
struct Bend {
    first_corner: Vec3,
    last_corner: Vec3,
    between_corners_m: f32,
    /// The two corners, drawn toward the runner-up path's, so that the direction does not flip when that takes over.
    leaves_toward: Vec3,
    arrives_from: Vec3,
}

impl Default for DirectPath {
    /// The path of a visible source.
    fn default() -> Self {
        Self { gains: [1.0; BAND_COUNT], transmitted: [0.0; BAND_COUNT], bend: None }
    }
}

impl DirectPath {
    /// No sound, along the straight line.
    pub const BLOCKED: Self = Self { gains: [0.0; BAND_COUNT], transmitted: [0.0; BAND_COUNT], bend: None };

    /// The path of an occluded source. `through` is what the walls on the straight line transmit.
    pub(super) fn occluded(paths: Option<&DiffractionPaths>, through: Bands, sound_speed_m_s: f32) -> Self {
        let Some(DiffractionPaths { best, runner_up }) = paths else {
            return Self { transmitted: through, ..Self::BLOCKED };
        };
        let (runner_up, weight) = runner_up.as_ref().map_or((best, 0.0), |(path, weight)| (path, *weight));
        let [own, runner_ups] = [best, runner_up].map(|path| shadow_gains(path, sound_speed_m_s));
        let gains: Bands = from_fn(|band| (own[band].powi(2) + weight * runner_ups[band].powi(2)).sqrt().min(1.0));
        // At the shadow's edge all of the sound still comes round, so none of it can come through as well.
        let transmitted = from_fn(|band| through[band] * (1.0 - gains[band]));

        let blend = |end: Vec3, own: Vec3, runner_ups: Vec3| {
            let direction = (own - end).normalize_or_zero() + weight * (runner_ups - end).normalize_or_zero();
            end + own.distance(end) * direction.normalize_or_zero()
        };
        let ([source, first_corner], [last_corner, listener]) = end_legs(best);
        let ([_, runner_up_first], [runner_up_last, _]) = end_legs(runner_up);
        let bend = Bend {
            first_corner,
            last_corner,
            between_corners_m: best.length_m - source.distance(first_corner) - last_corner.distance(listener),
            leaves_toward: blend(source, first_corner, runner_up_first),
            arrives_from: blend(listener, last_corner, runner_up_last),
        };
        Self { gains, transmitted, bend: (best.points.len() > 2).then_some(bend) }
    }

    /// Whether the source is visible from the listener.
    pub fn is_straight(&self) -> bool {
        *self == Self::default()
    }

    pub fn length_m(&self, source: Vec3, listener: Vec3) -> f32 {
        self.bend.map_or(source.distance(listener), |bend| {
            source.distance(bend.first_corner) + bend.between_corners_m + bend.last_corner.distance(listener)
        })
    }

    /// The unit vector from the listener toward where the sound comes from.
    pub fn arrival(&self, source: Vec3, listener: Vec3) -> Vec3 {
        (self.bend.map_or(source, |bend| bend.arrives_from) - listener).normalize_or(Vec3::X)
    }

    /// The unit vector along which the sound leaves the source.
    pub fn departure(&self, source: Vec3, listener: Vec3) -> Vec3 {
        (self.bend.map_or(listener, |bend| bend.leaves_toward) - source).normalize_or(-Vec3::X)
    }
}

fn end_legs(path: &Polyline) -> ([Vec3; 2], [Vec3; 2]) {
    let points = &path.points;
    let last = path.points.len() - 1;
    ([points[0], points[1]], [points[last - 1], points[last]])
}

/// Maekawa's chart is usually fitted as 10 log(3 + 20 N) dB, for the Fresnel number N = 2 detour / wavelength. That
/// has 5 dB at the shadow's edge and so would step; 10 log(1 + 20 N) starts at 0 and is within 0.4 dB of it from N = 1.
fn shadow_gains(path: &Polyline, sound_speed_m_s: f32) -> Bands {
    let ([source, _], [_, listener]) = end_legs(path);
    let detour_m = (path.length_m - source.distance(listener)).max(0.0);
    let floor = db_to_gain(-DEEPEST_SHADOW_DB.min(STEEPEST_DB_PER_ROOT_M * detour_m.sqrt()));
    BAND_CENTRES_HZ.map(|centre_hz| {
        let fresnel_number = 2.0 * detour_m * centre_hz / sound_speed_m_s;
        (1.0 + 20.0 * fresnel_number).sqrt().recip().max(floor)
    })
}
