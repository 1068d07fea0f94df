//! The built-in sets as they are played, and the decoders made from them.

use glam::Vec3;
use realfft::num_complex::Complex64;

use super::testing::{default_hrtf, interaural_delay_us, level_db, on_horizon, transfer};
use super::{Hrtf, HrtfSet, near_field_energy};
use crate::space::even_directions;
use crate::space::harmonics::{self, order_of};
use crate::testing::{RATE_HZ, energy, power_db};

type Pair = [Vec<f32>; 2];

fn built_in(name: &str, rate_hz: u32, equalize: bool) -> Hrtf {
    Hrtf::new(&HrtfSet::built_in(name).unwrap(), rate_hz, equalize).unwrap()
}

fn all_round(hrtf: &Hrtf) -> Vec<Pair> {
    even_directions(331).map(|direction| hrtf.response(direction, 2.0)).collect()
}

/// Each ear's level in dB, and the ears' coherence, for uncorrelated sources of the given powers.
fn diffuse(sources: &[Pair], power: impl Fn(usize) -> f64, frequency_hz: f64, rate_hz: u32) -> ([f64; 2], f64) {
    let mut powers = [0.0; 2];
    let mut cross = 0.0;
    for (index, pair) in sources.iter().enumerate() {
        let [left, right] = pair.each_ref().map(|taps| transfer(taps, frequency_hz, rate_hz) * power(index).sqrt());
        powers = [powers[0] + left.norm_sqr(), powers[1] + right.norm_sqr()];
        cross += (left * right.conj()).re;
    }
    (powers.map(power_db), cross / (powers[0] * powers[1]).sqrt())
}

fn channel_responses(hrtf: &Hrtf, channel_count: usize) -> Vec<Pair> {
    let responses = super::decoder_design::design(hrtf, channel_count);
    responses.iter().map(|ticks| [0, 1].map(|ear| ticks.iter().flat_map(|ears| ears[ear]).collect())).collect()
}

fn decoded(channels: &[Pair], direction: Vec3) -> Pair {
    let gains = harmonics::encode(direction);
    let tap = |ear: usize, tap: usize| channels.iter().zip(gains).map(|(pair, gain)| gain * pair[ear][tap]).sum();
    [0, 1].map(|ear| (0..channels[0][0].len()).map(|index| tap(ear, index)).collect())
}

/// The first time within 20 dB of the peak.
fn onset_ms([left, right]: &Pair, rate_hz: u32) -> f32 {
    let levels: Vec<f32> = left.iter().zip(right).map(|(left, right)| left.abs().max(right.abs())).collect();
    let peak = levels.iter().copied().fold(0.0, f32::max);
    1e3 * levels.iter().position(|&level| level > 0.1 * peak).unwrap() as f32 / rate_hz as f32
}

fn thirds_hz() -> impl Iterator<Item = f64> {
    (-15..=12).map(|step| 1e3 * (f64::from(step) / 3.0).exp2())
}

#[test]
fn the_built_in_sets_are_the_published_ones() {
    let facts = HrtfSet::BUILT_IN_NAMES.map(|name| HrtfSet::built_in(name).unwrap().facts().clone());
    assert_eq!(facts.map(|facts| (facts.directions, facts.radius_m)), [(2702, 3.25), (710, 1.4)]);
    assert!(HrtfSet::built_in("mine").unwrap_err().to_string().contains("ku100 or kemar"));
}

#[test]
fn the_equalised_diffuse_field_is_flat_at_0_db_at_any_rate() {
    for (name, rate_hz) in [("ku100", 48_000), ("kemar", 44_100), ("kemar", 96_000)] {
        let responses = all_round(&built_in(name, rate_hz, true));
        for frequency_hz in thirds_hz() {
            let (levels_db, _) = diffuse(&responses, |_| 1.0 / responses.len() as f64, frequency_hz, rate_hz);
            // Blending neighbours loses a little treble.
            assert!(levels_db.iter().all(|level| level.abs() < 0.6), "{name}: {levels_db:?} at {frequency_hz} Hz");
        }
    }
}

#[test]
fn as_measured_the_diffuse_field_keeps_its_shape_round_0_db() {
    let responses = all_round(&built_in("kemar", RATE_HZ, false));
    let level_db = |frequency_hz| diffuse(&responses, |_| 1.0 / responses.len() as f64, frequency_hz, RATE_HZ).0[0];
    // The manikin's ear canal.
    assert!(level_db(2_500.0) - level_db(500.0) > 15.0);
    let powers = (0..76).map(|step| 10f64.powf(level_db(200.0 * (f64::from(step) / 12.0).exp2()) / 10.0));
    assert!(power_db(powers.sum::<f64>() / 76.0).abs() < 0.3);
}

#[test]
fn sound_arrives_within_half_a_millisecond_with_a_heads_delay() {
    let hrtf = default_hrtf();
    assert!(all_round(&hrtf).iter().all(|pair| onset_ms(pair, RATE_HZ) < 0.5));
    // The SOFA file's own responses give 849 µs.
    assert!((interaural_delay_us(&hrtf.response(Vec3::Y, 2.0), RATE_HZ) - 849.0).abs() < 15.0);
}

/// The pressure on a rigid sphere against that at its centre without it, from the series in spherical Hankel functions.
fn exact_sphere_db(angle_deg: f64, distance_m: f64, frequency_hz: f64) -> f64 {
    const ORDERS: usize = 70;
    let [at_surface, at_source] = [0.1, distance_m].map(|m| std::f64::consts::TAU * frequency_hz * m / 343.2);
    let hankel = |x: f64| {
        let mut orders = vec![Complex64::cis(x) / x, Complex64::cis(x) / Complex64::new(0.0, x)];
        for m in 0..ORDERS {
            orders.push(orders[m + 1] * (2 * m + 1) as f64 / x - orders[m]);
        }
        orders
    };
    // Both start at order -1.
    let (surface, source, cosine) = (hankel(at_surface), hankel(at_source), angle_deg.to_radians().cos());
    let mut legendre = [0.0, 1.0];
    let mut sum = Complex64::ZERO;
    for m in 0..ORDERS {
        let order = m as f64;
        let slope = surface[m] - surface[m + 1] * (order + 1.0) / at_surface;
        sum += source[m + 1].fdiv(slope) * (2.0 * order + 1.0) * legendre[1];
        legendre = [legendre[1], ((2.0 * order + 1.0) * cosine * legendre[1] - order * legendre[0]) / (order + 1.0)];
    }
    power_db((sum * at_source / at_surface.powi(2)).norm_sqr())
}

/// At each ear, by how much more a source `angle_deg` from the left one changes than it would on the sphere, as it
/// comes from `measured_m` to `distance_m`.
fn errors_from_sphere_db(hrtf: &Hrtf, measured_m: f64, angle_deg: f64, distance_m: f64, hz: f64) -> [f64; 2] {
    let [near, far] = [distance_m, measured_m].map(|m| hrtf.response(on_horizon(90.0 - angle_deg as f32), m as f32));
    [(0, angle_deg), (1, 180.0 - angle_deg)].map(|(ear, angle_deg)| {
        let played_db = level_db(&near[ear], hz, hrtf.rate_hz()) - level_db(&far[ear], hz, hrtf.rate_hz());
        played_db - (exact_sphere_db(angle_deg, distance_m, hz) - exact_sphere_db(angle_deg, measured_m, hz))
    })
}

#[test]
fn close_sources_change_as_they_do_on_a_rigid_sphere() {
    for (hrtf, measured_m) in [(&*default_hrtf(), 3.25), (&built_in("kemar", 96_000, true), 1.4)] {
        for angle_deg in (0..=13).map(|step| 7.0 * f64::from(step)) {
            // The bass is exact; above it, two shelves stand for a curve that ripples.
            for (hz, limit_db) in [(100.0, 0.2), (500.0, 1.0), (2e3, 1.0), (6e3, 1.0), (14e3, 1.0)] {
                for distance_m in [0.5, 0.31, 0.2] {
                    let errors_db = errors_from_sphere_db(hrtf, measured_m, angle_deg, distance_m, hz);
                    let context = format!("{angle_deg}°, {distance_m} m, {hz} Hz: {errors_db:?}");
                    assert!(errors_db.iter().all(|error_db| error_db.abs() < limit_db), "{context}");
                }
                // From here in the level is held, and both ears' errors count.
                for distance_m in [0.16, 0.12] {
                    let [left_db, right_db] = errors_from_sphere_db(hrtf, measured_m, angle_deg, distance_m, hz);
                    let error_db = left_db - right_db;
                    assert!(error_db.abs() < 1.5 * limit_db, "{angle_deg}°, {distance_m} m, {hz} Hz: {error_db}");
                }
            }
        }
    }
}

#[test]
fn nothing_steps_on_the_way_from_afar_through_the_head() {
    let hrtf = default_hrtf();
    assert_eq!(hrtf.response(Vec3::Y, 1.0), hrtf.response(Vec3::Y, 30.0));
    let levels_db = |millimetres: i32| {
        let y_m = 1e-3 * millimetres as f32;
        hrtf.response(y_m * Vec3::Y, y_m.abs()).map(|ear| power_db(energy(&ear)))
    };
    for millimetres in -1_050..1_050 {
        let [from, to] = [millimetres, millimetres + 1].map(levels_db);
        // Within 0.2 m the far ear has 40 dB to lose and to regain.
        let limit_db = if millimetres.abs() > 200 { 0.1 } else { 1.0 };
        assert!((0..2).all(|ear| (to[ear] - from[ear]).abs() < limit_db), "{millimetres} mm: {from:?} to {to:?}");
    }
}

#[test]
fn the_energy_of_a_close_source_is_as_estimated_and_stops_rising_at_20_cm() {
    for hrtf in [&default_hrtf(), &built_in("kemar", RATE_HZ, true)] {
        let pink_energy = |direction: Vec3, distance_m: f32| {
            let ears = hrtf.response(direction, distance_m);
            let power = |hz: f64| ears.iter().map(|ear| transfer(ear, hz, RATE_HZ).norm_sqr()).sum::<f64>();
            thirds_hz().filter(|&hz| hz > 90.0).map(power).sum::<f64>()
        };
        for direction in even_directions(40).chain([Vec3::Y]) {
            for distance_m in [0.9, 0.5, 0.3, 0.2, 0.15, 0.1] {
                let played_db = power_db(pink_energy(direction, distance_m) / pink_energy(direction, 1.0));
                let estimated_db = power_db(near_field_energy(direction, distance_m).into());
                // What the manual promises for `max_boost_db`.
                assert!(
                    (played_db - estimated_db).abs() < 1.0,
                    "{direction}, {distance_m} m: {played_db} {estimated_db}"
                );
            }
            assert_eq!(near_field_energy(direction, 0.1), near_field_energy(direction, 0.2));
        }
    }
}

#[test]
fn a_decoded_diffuse_field_has_the_sets_own_level_and_coherence() {
    for hrtf in [&default_hrtf(), &built_in("kemar", 96_000, false)] {
        let (responses, rate_hz) = (all_round(hrtf), hrtf.rate_hz());
        for channel_count in [2, 4, 9, 16] {
            let channels = channel_responses(hrtf, channel_count);
            for frequency_hz in thirds_hz().filter(|&hz| hz > 100.0) {
                let natural = diffuse(&responses, |_| 1.0 / responses.len() as f64, frequency_hz, rate_hz);
                let played = diffuse(&channels, |acn| 1.0 / (2 * order_of(acn) + 1) as f64, frequency_hz, rate_hz);
                let context = format!("{channel_count} channels at {frequency_hz} Hz: {played:?} against {natural:?}");
                // Under what can be heard in noise: about 1 dB, and 0.3 of coherence near 0.
                assert!((0..2).all(|ear| (played.0[ear] - natural.0[ear]).abs() < 0.5), "{context}");
                assert!((played.1 - natural.1).abs() < 0.12, "{context}");
            }
        }
    }
}

#[test]
fn a_decoded_plane_wave_is_like_a_voice_from_there() {
    let hrtf = default_hrtf();
    // Truncating the series instead would miss the treble by 10 dB and more.
    for (order, limit_db, limit_us) in [(1, 4.5, 200.0), (2, 3.5, 60.0), (3, 3.0, 50.0)] {
        let channels = channel_responses(&hrtf, harmonics::channel_count(order));
        let mut errors_db = Vec::new();
        for direction in even_directions(50) {
            let (played, voice) = (decoded(&channels, direction), hrtf.response(direction, 2.0));
            let error_us = interaural_delay_us(&played, RATE_HZ) - interaural_delay_us(&voice, RATE_HZ);
            assert!(error_us.abs() < limit_us, "order {order}: {error_us} µs");
            assert!((onset_ms(&played, RATE_HZ) - onset_ms(&voice, RATE_HZ)).abs() < 0.45);
            let error_db = |hz| (level_db(&played[0], hz, RATE_HZ) - level_db(&voice[0], hz, RATE_HZ)).abs();
            errors_db.extend(thirds_hz().filter(|&hz| hz > 2e3).map(error_db));
        }
        let mean_db = errors_db.iter().sum::<f64>() / errors_db.len() as f64;
        assert!(mean_db < limit_db, "order {order}: {mean_db} dB");
    }
}
