//! From an object's position to what each ear sees of it, and to its gains by distance (§5 to §7).

use glam::{DVec3, Vec3};

use crate::joc::{JocMode, Profile};

pub const SOUND_SPEED_M_S: f64 = 343.3;
/// From the head's centre to an ear.
const EAR_OFFSET_M: f64 = 0.0875;
/// Closer than this, an object blends into the sound of the head's centre.
pub const MIN_RADIUS_M: f64 = 0.2;
/// The direct sound is 3 dB down where this times the squared distance is 1, at 8.7 m.
const ROLLOFF_PER_M2: f64 = 0.01318;

/// The straight lines from a point to the `[left, right]` ears.
pub struct EarPaths {
    pub directions: [DVec3; 2],
    pub lengths_m: [f64; 2],
}

impl EarPaths {
    pub fn new(direction: DVec3, radius_m: f64) -> Self {
        let point = direction * radius_m.max(MIN_RADIUS_M);
        let paths = [point - EAR_OFFSET_M * DVec3::Y, point + EAR_OFFSET_M * DVec3::Y];
        let lengths_m = paths.map(DVec3::length);
        Self { directions: [paths[0] / lengths_m[0], paths[1] / lengths_m[1]], lengths_m }
    }

    /// Each ear's amplitude weight, by the inverse of its distance. Their powers sum to 1.
    pub fn weights(&self) -> [f64; 2] {
        let [left_m, right_m] = self.lengths_m;
        let both_m = (left_m * left_m + right_m * right_m).sqrt();
        [right_m / both_m, left_m / both_m]
    }
}

/// An object's direction, distance and distance gains, once it is held within its profile's bounds.
pub struct ObjectGeometry {
    pub direction: DVec3,
    pub radius_m: f64,
    /// 1 outside the head, falling to 0 at its centre: the description's α.
    pub outwardness: f64,
    pub direct_gain: f64,
    pub room_send: f64,
}

impl ObjectGeometry {
    pub fn new(position_m: Vec3, profile: Profile, mode: JocMode) -> Self {
        let position_m = position_m.as_dvec3();
        let inside_m = position_m / (position_m.abs().max_element() / f64::from(profile.distance_m())).max(1.0);
        let direction = inside_m.normalize_or(DVec3::X);
        let radius_m = inside_m.length();
        if mode == JocMode::DirectionOnly {
            return Self { direction, radius_m, outwardness: 1.0, direct_gain: 1.0, room_send: 0.0 };
        }
        let distance_m = if matches!(profile, Profile::Mid | Profile::Far) { radius_m } else { 0.0 };
        let direct_gain = (1.0 + ROLLOFF_PER_M2 * distance_m * distance_m).sqrt().recip();
        let outwardness = (radius_m / MIN_RADIUS_M).min(1.0);
        Self { direction, radius_m, outwardness, direct_gain, room_send: distance_m * direct_gain }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_point_beside_the_head_is_an_ear_spacing_nearer_to_one_ear() {
        let paths = EarPaths::new(DVec3::Y, 1.0);
        assert!((paths.lengths_m[1] - paths.lengths_m[0] - 0.175).abs() < 1e-12);
        let [left, right] = paths.weights();
        assert!((left / right - 1.0875 / 0.9125).abs() < 1e-12 && (left.hypot(right) - 1.0).abs() < 1e-12);
    }

    #[test]
    fn each_ear_sees_a_point_in_front_towards_the_other_side() {
        let [left, right] = EarPaths::new(DVec3::X, 0.35).directions;
        assert!((left.y / left.x + 0.25).abs() < 1e-12 && (right.y / right.x - 0.25).abs() < 1e-12);
    }

    #[test]
    fn a_point_out_of_bounds_comes_back_along_its_ray() {
        let geometry = ObjectGeometry::new(Vec3::new(30.0, -40.0, 0.0), Profile::Near, JocMode::Dry);
        assert!(geometry.direction.abs_diff_eq(DVec3::new(0.6, -0.8, 0.0), 1e-12));
        assert!((geometry.radius_m - 1.25).abs() < 1e-12);
        assert_eq!((geometry.direct_gain, geometry.room_send), (1.0, 0.0));
    }

    #[test]
    fn distance_trades_direct_sound_for_room() {
        let far = ObjectGeometry::new(6.0 * Vec3::X, Profile::Far, JocMode::default());
        assert!((far.direct_gain - 0.82353).abs() < 1e-5 && (far.room_send / far.direct_gain - 6.0).abs() < 1e-12);
    }
}
