//! Object audio metadata (§4): coded positions, and when they take effect.

use glam::Vec3;
use serde::{Deserialize, Serialize};

use crate::Result;
use crate::error::{Context, ensure};

/// By how much decoded object audio lags its metadata.
const OBJECT_DELAY_SAMPLES: u64 = 1473;
/// A ramp waits this long before it moves. One that is no longer than this is a jump.
const RAMP_WAIT_SAMPLES: u64 = 64;
const FULL_SCALE: i32 = 32_767;
const HORIZONTAL_STEPS: f32 = 62.0;
const VERTICAL_STEPS: f32 = 15.0;
/// The limit on times: over eight months, and exact in an `f64`.
const MAX_SAMPLES: u64 = 1 << 40;

/// One coded position. Times are in samples at 48 kHz.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Update {
    pub at: u64,
    /// Left to right and front to back from 0 to 32767, then floor to ceiling from -32767 to 32767.
    pub q: [i32; 3],
    #[serde(default)]
    pub ramp: u64,
}

impl Update {
    fn check(&self, previous_at: u64) -> Result<()> {
        let Self { at, q: [across, back, up], ramp } = *self;
        ensure!(at.max(ramp) <= MAX_SAMPLES, OverLimit, "`at` or `ramp` is past the limit of {MAX_SAMPLES} samples");
        ensure!(at >= previous_at, "`at` goes back from {previous_at} to {at}; put the updates in time order");
        ensure!(
            [across, back].iter().all(|q| (0..=FULL_SCALE).contains(q)) && (-FULL_SCALE - 1..=FULL_SCALE).contains(&up),
            "`q` is {:?}; its first two values go from 0 to {FULL_SCALE}, and its third from -{FULL_SCALE} to {FULL_SCALE}",
            self.q
        );
        Ok(())
    }

    fn position(&self) -> Vec3 {
        let on_grid = |q: i32, steps: f32| (steps * q as f32 / FULL_SCALE as f32).round() / steps;
        let [across, back, up] = self.q;
        let [across, back] = [across, back].map(|q| on_grid(q, HORIZONTAL_STEPS));
        Vec3::new(1.0 - 2.0 * back, 1.0 - 2.0 * across, on_grid(up, VERTICAL_STEPS))
    }

    /// The last sample at the old position, and the first at the new one.
    fn span(&self) -> (u64, u64) {
        let due = self.at + OBJECT_DELAY_SAMPLES;
        if self.ramp > RAMP_WAIT_SAMPLES { (due + RAMP_WAIT_SAMPLES, due + self.ramp) } else { (due - 1, due) }
    }
}

/// The path that `updates` describe, to be followed linearly: samples at 48 kHz, strictly rising from 0, with
/// positions in Roomwalk's axes and in units of [`Profile::distance_m`](super::Profile::distance_m).
///
/// The first update is the position at sample 0. One that interrupts a ramp starts from where that has got to.
pub fn keyframes(updates: &[Update]) -> Result<Vec<(u64, Vec3)>> {
    ensure!(!updates.is_empty(), "`oamd` is empty; give at least one update");
    let mut previous_at = 0;
    for (index, update) in updates.iter().enumerate() {
        update.check(previous_at).within(format_args!("oamd[{index}]"))?;
        previous_at = update.at;
    }
    let mut path = vec![(0, updates[0].position())];
    for update in &updates[1..] {
        let (start, end) = update.span();
        let kept = path.partition_point(|&(sample, _)| sample < start);
        let (before, from) = path[kept - 1];
        let reached = path
            .get(kept)
            .map_or(from, |&(after, to)| from.lerp(to, (start - before) as f32 / (after - before) as f32));
        path.truncate(kept);
        path.extend([(start, reached), (end, update.position())]);
    }
    Ok(path)
}

#[cfg(test)]
mod tests {
    use super::*;

    const FRONT_LEFT: Vec3 = Vec3::new(1.0, 1.0, 0.0);
    const FRONT_RIGHT: Vec3 = Vec3::new(1.0, -1.0, 0.0);

    fn update(at: u64, across: i32, ramp: u64) -> Update {
        Update { at, q: [across, 0, 0], ramp }
    }

    #[test]
    fn positions_fall_on_the_coded_grid() {
        let position = |q| Update { at: 0, q, ramp: 0 }.position();
        assert_eq!(position([16_384, 16_200, 1_000]), Vec3::ZERO);
        assert_eq!(position([32_767, 32_767, -32_768]), -Vec3::ONE);
    }

    #[test]
    fn ramps_and_jumps_come_after_the_object_delay() {
        let path = keyframes(&[update(900, 0, 512), update(48_000, 32_767, 1536), update(60_000, 0, 64)]).unwrap();
        let expected =
            [(0, FRONT_LEFT), (49_537, FRONT_LEFT), (51_009, FRONT_RIGHT), (61_472, FRONT_RIGHT), (61_473, FRONT_LEFT)];
        assert_eq!(path, expected);
    }

    #[test]
    fn an_interrupted_ramp_turns_where_it_is() {
        let path = keyframes(&[update(0, 0, 0), update(0, 32_767, 1064), update(500, 0, 164)]).unwrap();
        assert_eq!(path[2..], [(2037, Vec3::X), (2137, FRONT_LEFT)]);
    }

    #[test]
    fn any_ordered_updates_give_rising_times_inside_the_cube() {
        let mut random = fastrand::Rng::with_seed(1);
        let mut updates: Vec<Update> =
            (0..2000).map(|_| update(random.u64(..100_000), random.i32(0..32_768), random.u64(..200))).collect();
        updates.sort_by_key(|update| update.at);
        let path = keyframes(&updates).unwrap();
        assert!(path.is_sorted_by(|a, b| a.0 < b.0));
        assert!(path.iter().all(|(_, position)| position.abs().max_element() <= 1.0 + f32::EPSILON));
    }

    #[test]
    fn faults_are_refused_by_index() {
        let message = |updates: &[Update]| keyframes(updates).unwrap_err().to_string();
        assert!(message(&[]).contains("empty"));
        assert!(message(&[update(9, 0, 0), update(8, 0, 0)]).starts_with("oamd[1]: `at` goes back"));
        assert!(message(&[update(0, -1, 0)]).contains("0 to 32767"));
        assert!(message(&[update(u64::MAX, 0, 0)]).contains("limit"));
    }
}
