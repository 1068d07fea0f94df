use glam::Vec3;
use realfft::RealFftPlanner;

use super::*;
use crate::dsp::bands::BAND_CENTRES_HZ;
use crate::room::echogram::{Echogram, Moments};
use crate::room::time_bins::{SPAN_COUNT, start_s};
use crate::space::harmonics::{encode, order_of};
use crate::testing::{RATE_HZ, energy, power_db};

type Tail = [Vec<f32>; TAIL_CHANNELS];

/// An exponential decay with an energy of 1 in each band, which starts at `first_bin`.
fn field(decay_s: Bands, first_bin: usize, moments: Moments) -> EnergyField {
    let left = |bin: usize, decay_s: f32| 1e-6f32.powf((start_s(bin) - start_s(first_bin)).max(0.0) / decay_s);
    let energies: Vec<Bands> = (0..28).map(|bin| decay_s.map(|s| left(bin, s) - left(bin + 1, s))).collect();
    let mut field = EnergyField::SILENT;
    field.add(&Echogram::new(&energies, decay_s, &[[moments; GROUP_COUNT]; SPAN_COUNT], 0.0), &[1.0; BAND_COUNT]);
    field
}

fn diffuse(decay_s: f32) -> EnergyField {
    field([decay_s; BAND_COUNT], 0, Moments::default())
}

fn render_at(rate_hz: u32, field: &EnergyField, controls: RoomControls, variant: u64) -> Tail {
    let mut tail = Tail::default();
    TailSynthesizer::new(rate_hz, 1).render(
        &TailSpec { field: field.clone(), controls, variant, ..TailSpec::default() },
        usize::MAX,
        &mut tail,
    );
    tail
}

fn render(field: &EnergyField, controls: RoomControls) -> Tail {
    render_at(RATE_HZ, field, controls, 0)
}

/// The part of a response within `octaves` around a frequency, and its mean power gain there in dB.
fn band(response: &[f32], rate_hz: u32, centre_hz: f32, octaves: f32) -> (Vec<f32>, f64) {
    let length = (2 * response.len()).next_power_of_two();
    let mut planner = RealFftPlanner::new();
    let mut signal = response.to_vec();
    let mut spectrum = vec![Default::default(); length / 2 + 1];
    signal.resize(length, 0.0);
    planner.plan_fft_forward(length).process(&mut signal, &mut spectrum).unwrap();
    // Soft edges, so that the filter does not ring for longer than the response.
    let gain = |bin: usize| {
        1.0 / (1.0 + (2.0 * (bin as f32 * rate_hz as f32 / length as f32 / centre_hz).log2() / octaves).powi(12))
    };
    for (bin, value) in spectrum.iter_mut().enumerate() {
        *value *= gain(bin);
    }
    spectrum[length / 2].im = 0.0;
    let passed: f32 = spectrum.iter().map(|value| value.norm_sqr()).sum();
    let gain_db = power_db((passed / (0..spectrum.len()).map(|bin| gain(bin).powi(2)).sum::<f32>()).into());
    planner.plan_fft_inverse(length).process(&mut spectrum, &mut signal).unwrap();
    signal.truncate(response.len());
    (signal, gain_db)
}

/// From the times at which the octave's decay curve passes -5 and -35 dB.
fn decay_s(response: &[f32], rate_hz: u32, centre_hz: f32) -> f32 {
    let (octave, _) = band(response, rate_hz, centre_hz, 1.0);
    let total = energy(&octave);
    let frame_at = |level_db: f64| {
        let mut left = total;
        let is_below = |sample: &f32| {
            left -= f64::from(sample * sample);
            power_db(left / total) < level_db
        };
        octave.iter().position(is_below).unwrap()
    };
    2.0 * (frame_at(-35.0) - frame_at(-5.0)) as f32 / rate_hz as f32
}

fn correlation(a: &[f32], b: &[f32]) -> f64 {
    a.iter().zip(b).map(|(a, b)| f64::from(a * b)).sum::<f64>() / (energy(a) * energy(b)).sqrt()
}

#[test]
fn level_and_decay_are_the_fields_at_any_rate() {
    let decays_s = [1.6, 1.5, 1.3, 1.2, 1.1, 0.9, 0.7, 0.5];
    for rate_hz in [8_000, 44_100, 48_000, 192_000] {
        let [omni, ..] = render_at(rate_hz, &field(decays_s, 0, Moments::default()), RoomControls::default(), 0);
        for band_index in (1..7).filter(|&index| BAND_CENTRES_HZ[index] < rate_hz as f32 / 3.0) {
            let centre_hz = BAND_CENTRES_HZ[band_index];
            // The noise's own standard deviation is 0.3 dB at 250 Hz, and halves with each octave.
            let (gain_db, decay_s) = (band(&omni, rate_hz, centre_hz, 1.0).1, decay_s(&omni, rate_hz, centre_hz));
            assert!(
                gain_db.abs() < if centre_hz < 1_000.0 { 0.7 } else { 0.3 },
                "{gain_db} dB at {centre_hz} of {rate_hz} Hz"
            );
            assert!((decay_s / decays_s[band_index] - 1.0).abs() < 0.04, "{decay_s} s at {centre_hz} of {rate_hz} Hz");
        }
    }
}

#[test]
fn a_neutral_field_has_no_colour() {
    let [omni, ..] = render(&diffuse(1.0), RoomControls::default());
    for third in 0..13 {
        let gain_db = band(&omni, RATE_HZ, 1_000.0 * (third as f32 / 3.0).exp2(), 1.0 / 3.0).1;
        assert!(gain_db.abs() < 0.4, "{gain_db} dB, {third} thirds above 1 kHz");
    }
}

#[test]
fn a_diffuse_tail_has_uncorrelated_channels_and_variants() {
    let [tail, other] = [0, 1].map(|variant| render_at(RATE_HZ, &diffuse(1.0), RoomControls::default(), variant));
    for (channel, samples) in tail.iter().enumerate() {
        assert!(power_db(energy(samples) * (2 * order_of(channel) + 1) as f64).abs() < 0.15, "channel {channel}");
        // Independent noises of this length would correlate by 0.012 on average.
        assert!(tail[..channel].iter().all(|earlier| correlation(samples, earlier).abs() < 0.01));
        assert!(other.iter().all(|variant| correlation(samples, variant).abs() < 0.05));
    }
}

#[test]
fn the_noise_changes_with_either_place_as_a_measured_tail_does() {
    let (source, listener) = (Vec3::new(2.0, 3.0, 1.5), Vec3::new(5.0, -1.0, 1.6));
    let at = |source, listener| {
        let spec = TailSpec { field: diffuse(1.0), place: NoisePlace::new(source, listener), ..TailSpec::default() };
        let mut tail = Tail::default();
        TailSynthesizer::new(RATE_HZ, 1).render(&spec, usize::MAX, &mut tail);
        tail
    };
    let here = at(source, listener);
    // A measured tail correlated by 0.22 after 26 cm. Chance gives 0.02 here.
    for (distance_m, expected) in [(1e-5, 1.0), (0.02, 0.93), (0.26, 0.22), (0.6, 0.0), (25.0, 0.0)] {
        for there in [at(source + distance_m * Vec3::X, listener), at(source, listener - distance_m * Vec3::Z)] {
            for channel in [0, 1, 8] {
                let found = correlation(&here[channel], &there[channel]);
                assert!((found - expected).abs() < 0.06, "{found} after {distance_m} m");
                assert!(power_db(energy(&there[channel]) / energy(&here[channel])).abs() < 0.15);
            }
        }
    }
}

#[test]
fn a_tail_comes_from_where_its_energy_does_and_stays_the_same_noise() {
    let direction = Vec3::new(-2.0, 2.0, 1.0) / 3.0;
    let moments = array::from_fn(|index| 0.7 * encode(direction)[index + 1]);
    let tail = render(&field([1.1; BAND_COUNT], 0, moments), RoomControls::default());
    let flow = |channel: usize| {
        (correlation(&tail[0], &tail[channel]) * (energy(&tail[channel]) / energy(&tail[0])).sqrt()) as f32
    };
    assert!(Vec3::from([3, 1, 2].map(flow)).distance(0.7 * direction) < 0.04);
    assert!(correlation(&tail[0], &render(&diffuse(1.0), RoomControls::default())[0]) > 0.99);
}

#[test]
fn nothing_sounds_before_the_first_arrival() {
    let late = field([1.0; BAND_COUNT], 12, Moments::default());
    for (decay_scale, size_scale) in [(1.0, 1.0), (0.3, 1.0), (3.0, 1.0), (1.0, 2.0)] {
        let tail = render(&late, RoomControls { decay_scale, size_scale, ..RoomControls::default() });
        let onset = tail.iter().map(|channel| channel.iter().position(|&sample| sample != 0.0).unwrap()).min().unwrap();
        assert!((onset as f32 / RATE_HZ as f32 - size_scale * start_s(12)).abs() < 0.0014, "{onset}");
    }
}

#[test]
fn decay_size_and_damping_scale_decay_times() {
    let neutral = RoomControls::default();
    for (controls, scales, gain_db) in [
        (RoomControls { decay_scale: 0.5, ..neutral }, [0.5, 0.5], -3.0),
        (RoomControls { decay_scale: 10.0, ..neutral }, [10.0, 10.0], 10.0),
        (RoomControls { size_scale: 2.0, ..neutral }, [2.0, 2.0], 0.0),
        (RoomControls { damping: 1.0, ..neutral }, [1.0, 0.5], 0.0),
        (RoomControls { damping: -1.0, ..neutral }, [1.0, 2.0], 0.0),
    ] {
        let [omni, ..] = render(&diffuse(0.6), controls);
        for (centre_hz, scale) in [500.0, 8_000.0].into_iter().zip(scales) {
            // Damping slopes across an octave, whose slower side then shows.
            let ratio = decay_s(&omni, RATE_HZ, centre_hz) / (0.6 * scale);
            assert!((ratio - 1.0).abs() < 0.06, "{ratio} at {centre_hz} Hz with {controls:?}");
        }
        assert!((band(&omni, RATE_HZ, 700.0, 1.0).1 - gain_db).abs() < 0.7, "{controls:?}");
    }
}

#[test]
fn early_and_late_part_at_80_ms() {
    let (field, neutral) = (diffuse(1.0), RoomControls::default());
    let [early, ..] = render(&field, RoomControls { late_db: -100.0, ..neutral });
    let [late, ..] = render(&field, RoomControls { early_db: -100.0, late_db: 6.0, ..neutral });
    let late_fraction = 1e-6f64.powf(0.08);
    assert!(early.len() < RATE_HZ as usize / 10 && power_db(energy(&early) / (1.0 - late_fraction)).abs() < 0.2);
    assert!(
        late[..3_700].iter().all(|&sample| sample == 0.0)
            && (power_db(energy(&late) / late_fraction) - 6.0).abs() < 0.2
    );
    assert!(render(&field, RoomControls { early_db: -100.0, late_db: -100.0, ..neutral })[0].is_empty());
    assert!(render(&EnergyField::SILENT, neutral)[0].is_empty());
}

#[test]
fn extra_energy_joins_the_first_80_ms_from_the_same_direction() {
    let from_the_left: Moments = array::from_fn(|index| 0.4 * encode(Vec3::Y)[index + 1]);
    let plain = field([1.0; BAND_COUNT], 0, from_the_left);
    let mut raised = plain.clone();
    raised.add_early(&[0.5; BAND_COUNT]);
    let [plain, raised] = [plain, raised].map(|field| render(&field, RoomControls::default()));
    let added = |channel: usize, frames: std::ops::Range<usize>| {
        energy(&raised[channel][frames.clone()]) - energy(&plain[channel][frames])
    };
    // The noise's energy is exact only over whole windows, of 21 ms.
    assert!((added(0, 0..4_096) - 0.5).abs() < 0.02 && added(0, 4_096..24_000).abs() < 0.005);
    assert!((correlation(&raised[0], &raised[1]) - correlation(&plain[0], &plain[1])).abs() < 0.01);
}

#[test]
fn an_endless_tail_fades_out_at_the_limit() {
    let [omni, ..] = render_at(8_000, &diffuse(1_000.0), RoomControls::default(), 0);
    assert!((59.9..60.1).contains(&(omni.len() as f32 / 8_000.0)));
    assert!(energy(&omni[omni.len() - 80..]) < 1e-3 * energy(&omni[400_000..][..80]));
}

#[test]
fn a_tail_through_a_door_is_never_diffuse_and_an_even_one_is_at_once() {
    let from_the_left: Moments = array::from_fn(|index| 0.4 * encode(Vec3::Y)[index + 1]);
    let through_a_door = field([2.0; BAND_COUNT], 0, from_the_left);
    for time_s in [0.04, 0.17, 0.7] {
        assert!(through_a_door.directionality_after(time_s) > 2.0);
        assert_eq!(diffuse(2.0).directionality_after(time_s), 0.0);
    }
}

#[test]
fn the_diffuse_part_goes_on_in_two_channels_with_the_same_noise() {
    let whole = render(&diffuse(1.0), RoomControls::default());
    let spec = TailSpec { field: diffuse(1.0), diffuse_from: Some(8_192), ..TailSpec::default() };
    let mut parted = Tail::default();
    TailSynthesizer::new(RATE_HZ, 1).render(&spec, usize::MAX, &mut parted);
    for (index, (parted, whole)) in parted.iter().zip(&whole).enumerate() {
        assert_eq!(parted[..], whole[..if index < DIFFUSE_CHANNELS { whole.len() } else { 8_192 }]);
    }
}
