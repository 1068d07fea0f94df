//! The directions in which a tail's energy leaves its source.
//!
//! The bake keeps only where sound arrives from. But sound is reciprocal: it leaves a source for a listener in the
//! directions from which the probes at the source hear an emitter at the listener.

use std::array;

use glam::Vec3;

use super::lattice::BlendWeights;
use crate::room::Room;
use crate::room::echogram::{GROUP_COUNT, Moments};
use crate::room::time_bins::{self, SPAN_COUNT};
use crate::space::harmonics::{encode, order_of};

/// Indexed by span, then band group.
pub type Departures = [[Moments; GROUP_COUNT]; SPAN_COUNT];

/// `emitters` stand for the listener and `probes` for the source. `to_listener` is the straight line between the two.
pub fn blend(room: &Room, emitters: &BlendWeights, probes: &BlendWeights, to_listener: Vec3) -> Departures {
    let placement = room.placement();
    let detour_m = 0.5 * time_bins::start_s(time_bins::bins_of(0).end) * room.recipe().air.sound_speed_m_s();
    let wanted_lean = lean(to_listener, detour_m);
    let mut sums = Departures::default();
    let mut total_weight = 0.0;
    for &(emitter, emitter_weight) in emitters {
        for &(probe, probe_weight) in probes {
            let echogram = room.bundle().echogram(emitter, probe);
            let weight = emitter_weight * probe_weight * echogram.energy.cbrt();
            total_weight += weight;
            for (span, groups) in sums.iter_mut().enumerate() {
                for (group, sum) in groups.iter_mut().enumerate() {
                    add(sum, weight, &echogram.moments(span, group));
                }
            }
            // The first span leans toward the emitter, which may be metres from the listener. Later ones show the room.
            let baked_lean = lean(placement.emitters[emitter] - placement.probes[probe], detour_m);
            for sum in &mut sums[0] {
                add(sum, weight, &wanted_lean);
                add(sum, -weight, &baked_lean);
            }
        }
    }
    sums.map(|groups| groups.map(|sum| sum.map(|moment| moment / total_weight.max(f32::MIN_POSITIVE))))
}

/// Roughly how sound leaves if it is to reach the end of `line` by a detour. It turns on an ellipsoid round that line,
/// and each order of its moments falls by the eccentricity.
fn lean(line: Vec3, detour_m: f32) -> Moments {
    let (direction, length_m) = line.normalize_and_length();
    let eccentricity = length_m / (length_m + detour_m);
    let harmonics = encode(direction);
    array::from_fn(|index| harmonics[index + 1] * eccentricity.powi(order_of(index + 1) as i32))
}

fn add(sum: &mut Moments, weight: f32, moments: &Moments) {
    *sum = array::from_fn(|index| sum[index] + weight * moments[index]);
}
