//! What an edge leaves of the direct sound, from the lit side through the shadow's boundary into its depth.

use std::array::from_fn;

use crate::dsp::bands::{BAND_CENTRES_HZ, Bands};
use crate::dsp::level::db_to_gain;

/// No shadow is deeper than this: past it, sound comes by other paths than the shortest.
const DEEPEST_SHADOW_DB: f32 = 30.0;
/// On the boundary, an edge covers half of the wave.
const BOUNDARY_GAIN: f32 = 0.5;
/// The root of the detour grows evenly with the depth in the shadow. Holding the further loss under this multiple of
/// it keeps the treble, whose shadow is sharpest, to 2.5 dB per 10 cm for a listener 2 m behind an edge.
const STEEPEST_DB_PER_ROOT_M: f32 = 55.0;
/// The band of 4 kHz is about that steep. On the lit side, the higher ones follow it.
const STEEPEST_BAND: usize = 5;
/// A source that is not shaded while it is visible loses the boundary's 6 dB over about this much detour.
const LATE_ONSET_M: f32 = 0.03;

/// The amplitudes of a visible source, of whose Fresnel zone obstacles cover the shares `covered`.
pub fn lit_gains(covered: &Bands) -> Bands {
    open_shares(covered).map(|open| open.max(BOUNDARY_GAIN))
}

/// The amplitudes of an occluded source, from the detours of its best path and of a runner-up that has some `weight`.
///
/// Round a narrow obstacle comes all of the zone that is not `covered`, but at most as much as two such paths bring in
/// phase. On the boundary, this equals [`lit_gains`].
pub fn shadow_gains(detours_m: [f32; 2], weight: f32, covered: Option<Bands>, sound_speed_m_s: f32) -> Bands {
    let [best, runner_up] = detours_m.map(|detour_m| half_plane_gains(detour_m, sound_speed_m_s));
    let open = covered.map_or_else(
        || best.map(|gain| gain * (1.0 + (-detours_m[0] / LATE_ONSET_M).exp())),
        |covered| open_shares(&covered),
    );
    from_fn(|band| {
        let round_edges = (best[band].powi(2) + weight * runner_up[band].powi(2)).sqrt();
        open[band].min(2.0 * best[band]).max(round_edges)
    })
}

fn open_shares(covered: &Bands) -> Bands {
    from_fn(|band| 1.0 - covered[band.min(STEEPEST_BAND)])
}

/// The knife-edge loss of ITU-R P.526, for the parameter v = 2 sqrt(detour / wavelength).
fn half_plane_gains(detour_m: f32, sound_speed_m_s: f32) -> Bands {
    let curve = |v: f32| ((v - 0.1).hypot(1.0) + v - 0.1).recip();
    let steepest = BOUNDARY_GAIN * db_to_gain(-STEEPEST_DB_PER_ROOT_M * detour_m.sqrt());
    let floor = steepest.max(db_to_gain(-DEEPEST_SHADOW_DB));
    BAND_CENTRES_HZ.map(|centre_hz| {
        let v = 2.0 * (detour_m * centre_hz / sound_speed_m_s).sqrt();
        (BOUNDARY_GAIN * curve(v) / curve(0.0)).max(floor)
    })
}
