//! The direct sound of a source that may be hidden: the way that it takes, and what it loses on that way.

mod edges;
mod fan;
mod graph;
mod search;
mod string;
#[cfg(test)]
mod tests;

pub use graph::ListenerView;
pub use search::{EdgeMap, Ways};

use std::array::from_fn;

use glam::Vec3;

use self::string::Way;
use crate::dsp::bands::{BAND_CENTRES_HZ, BAND_COUNT, Bands};
use crate::dsp::level::db_to_gain;

/// No shadow is deeper than this: past it, sound comes by other ways than the shortest.
const DEEPEST_SHADOW_DB: f32 = 30.0;
/// The root of the detour grows evenly with the depth in the shadow. Holding the loss under this multiple of it keeps
/// the treble, whose shadow is sharpest, to 2.5 dB per 10 cm for a listener 2 m behind an edge.
const STEEPEST_DB_PER_ROOT_M: f32 = 55.0;

/// How the direct sound gets from a source to the listener. It stays usable while both move a little.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct DirectPath {
    /// Amplitudes on top of 1 / length. All zero if there is no open way.
    pub gains: Bands,
    /// Amplitudes on top of 1 / distance of what goes straight through the obstacles. All zero in plain sight.
    pub transmitted: Bands,
    bend: Option<Bend>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
struct Bend {
    first_corner: Vec3,
    last_corner: Vec3,
    between_corners_m: f32,
    /// The two corners, drawn toward a rival way's, so that the direction does not flip when that one takes over.
    leaves_toward: Vec3,
    arrives_from: Vec3,
}

impl Default for DirectPath {
    /// In plain sight.
    fn default() -> Self {
        Self { gains: [1.0; BAND_COUNT], transmitted: [0.0; BAND_COUNT], bend: None }
    }
}

impl DirectPath {
    /// No sound, along the straight line.
    pub const BLOCKED: Self = Self { gains: [0.0; BAND_COUNT], transmitted: [0.0; BAND_COUNT], bend: None };

    /// The path of a hidden source. `through` is what the walls on the straight line let pass.
    pub(super) fn hidden(ways: Option<&Ways>, through: Bands, sound_speed_m_s: f32) -> Self {
        let Some(Ways { best, rival }) = ways else {
            return Self { transmitted: through, ..Self::BLOCKED };
        };
        let (rival, weight) = rival.as_ref().map_or((best, 0.0), |(way, weight)| (way, *weight));
        let [own, rivals] = [best, rival].map(|way| shadow_gains(way, sound_speed_m_s));
        let gains: Bands = from_fn(|band| (own[band].powi(2) + weight * rivals[band].powi(2)).sqrt().min(1.0));
        // At the shadow's edge all of the sound still comes round, so none of it can come through as well.
        let transmitted = from_fn(|band| through[band] * (1.0 - gains[band]));

        let blend = |end: Vec3, own: Vec3, rivals: Vec3| {
            let direction = (own - end).normalize_or_zero() + weight * (rivals - end).normalize_or_zero();
            end + own.distance(end) * direction.normalize_or_zero()
        };
        let ([source, first_corner], [last_corner, listener]) = end_legs(best);
        let ([_, rivals_first], [rivals_last, _]) = end_legs(rival);
        let bend = Bend {
            first_corner,
            last_corner,
            between_corners_m: best.length_m - source.distance(first_corner) - last_corner.distance(listener),
            leaves_toward: blend(source, first_corner, rivals_first),
            arrives_from: blend(listener, last_corner, rivals_last),
        };
        Self { gains, transmitted, bend: (best.points.len() > 2).then_some(bend) }
    }

    /// Whether the source is in plain sight.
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

fn end_legs(way: &Way) -> ([Vec3; 2], [Vec3; 2]) {
    let (points, last) = (&way.points, way.points.len() - 1);
    ([points[0], points[1]], [points[last - 1], points[last]])
}

/// Maekawa's chart is usually fitted as 10 log(3 + 20 N) dB, for the Fresnel number N = 2 detour / wavelength. That
/// has 5 dB at the shadow's edge and so would step; 10 log(1 + 20 N) starts at 0 and is within 0.4 dB of it from N = 1.
fn shadow_gains(way: &Way, sound_speed_m_s: f32) -> Bands {
    let ([source, _], [_, listener]) = end_legs(way);
    let detour_m = (way.length_m - source.distance(listener)).max(0.0);
    let floor = db_to_gain(-DEEPEST_SHADOW_DB.min(STEEPEST_DB_PER_ROOT_M * detour_m.sqrt()));
    BAND_CENTRES_HZ.map(|centre_hz| {
        let fresnel_number = 2.0 * detour_m * centre_hz / sound_speed_m_s;
        (1.0 + 20.0 * fresnel_number).sqrt().recip().max(floor)
    })
}
