use super::*;
use crate::dsp::bands::BAND_CENTRES_HZ;
use crate::dsp::level::db_to_gain;
use crate::testing::{RATE_HZ, band_power_db, energy, gain_at, noise, tone, without_allocating};

const CHANNEL: usize = 9;

/// Plays `signal` through one channel of eleven in pieces, calling `before_tick` with each tick's number.
fn play(
    bank: &mut BandFilterBank,
    signal: &[f32],
    piece: usize,
    mut before_tick: impl FnMut(&mut BandFilterBank, usize),
) -> Vec<f32> {
    let mut output = signal.to_vec();
    without_allocating(|| {
        for (number, tick) in output.as_chunks_mut().0.iter_mut().enumerate() {
            before_tick(bank, number);
            let mut channels = [SILENT_TICK; 11];
            channels[CHANNEL] = *tick;
            for start in (0..TICK_FRAMES).step_by(piece) {
                bank.process(start..TICK_FRAMES.min(start + piece), &mut channels);
            }
            *tick = channels[CHANNEL];
        }
    });
    output
}

fn impulse_response(rate_hz: u32, levels_db: Bands) -> Vec<f32> {
    let mut bank = BandFilterBank::new(rate_hz, 11);
    bank.jump(CHANNEL, &levels_db.map(db_to_gain));
    let mut impulse = vec![0.0; rate_hz as usize / 8];
    impulse[0] = 1.0;
    play(&mut bank, &impulse, TICK_FRAMES, |_, _| {})
}

#[test]
fn band_gains_are_met_at_every_rate() {
    let air = [0.0, -0.1, -0.2, -0.4, -0.9, -2.6, -7.0, -18.0];
    let carpet = [-1.0, -2.0, -5.0, -11.0, -16.0, -14.0, -17.0, -20.0];
    let panel = [-9.0, -3.0, 1.0, 3.0, 1.0, 2.0, 3.0, 3.0];
    for rate_hz in [8_000, 22_050, 44_100, 48_000, 384_000] {
        for levels_db in [air, carpet, panel] {
            let response = impulse_response(rate_hz, levels_db);
            for (centre_hz, level_db) in BAND_CENTRES_HZ.into_iter().zip(levels_db) {
                let found_db = 20.0 * gain_at(&response, centre_hz.into(), rate_hz).log10() as f32;
                // A quarter of the smallest difference that is heard, and finer than any table of materials. The air's
                // last 11 dB are more than a second-order shelf falls in an octave, unless it is near half the rate.
                let is_too_steep = levels_db == air && centre_hz >= 8_000.0 && rate_hz > 48_000;
                let is_met = (found_db - level_db).abs() < if is_too_steep { 1.0 } else { 0.25 };
                assert!(is_met || centre_hz > 0.4 * rate_hz as f32, "{found_db} dB at {centre_hz} of {rate_hz} Hz");
            }
        }
    }
}

#[test]
fn a_slope_has_no_ripple_and_no_delay() {
    let response = impulse_response(RATE_HZ, std::array::from_fn(|band| -3.0 * band as f32));
    for third in 3..18 {
        let found_db = 20.0 * gain_at(&response, 125.0 * (f64::from(third) / 3.0).exp2(), RATE_HZ).log10();
        assert!((found_db + f64::from(third)).abs() < 0.15, "{found_db} dB at third {third}");
    }
    assert!(energy(&response[..12]) > 0.5 * energy(&response));
}

#[test]
fn wild_gains_never_boost_by_much() {
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..40 {
        let mut levels_db: Bands = std::array::from_fn(|_| -110.0 * random.f32().powi(2));
        levels_db[random.usize(..BAND_COUNT)] = 0.0;
        let response = impulse_response(RATE_HZ, levels_db);
        let gains = (0..28).map(|third| gain_at(&response, 40.0 * (f64::from(third) / 3.0).exp2(), RATE_HZ));
        let peak_db = 20.0 * gains.fold(0.0, f64::max).log10();
        // No material zigzags like this; between two such bands the shelves may overshoot, but not run away.
        assert!((-1.0..9.0).contains(&peak_db), "{peak_db} dB for {levels_db:?}");
    }
}

#[test]
fn flat_is_exact_also_after_a_glide() {
    let signal = noise(64 * TICK_FRAMES, 1);
    let output = play(&mut BandFilterBank::new(RATE_HZ, 11), &signal, 64, |bank, tick| match tick {
        8 => bank.glide(CHANNEL, &[1.0, 0.9, 0.8, 0.7, 0.6, 0.5, 0.4, 0.3]),
        24 => bank.glide(CHANNEL, &FLAT),
        _ => {}
    });
    let same = |ticks: Range<usize>| (ticks.start * 64..ticks.end * 64).all(|frame| output[frame] == signal[frame]);
    assert!(same(0..8) && !same(8..24) && same(40..64));
}

#[test]
fn glides_neither_click_nor_overshoot_nor_depend_on_the_pieces() {
    let dull = [0.5, 0.3, 0.2, 0.1, 0.06, 0.04, 0.03, 0.01];
    let thin = [0.001, 0.01, 0.1, 0.4, 1.0, 1.0, 1.0, 1.0];
    let [whole, pieces] = [64, 7].map(|piece| {
        play(&mut BandFilterBank::new(RATE_HZ, 11), &tone(500.0, 48_000), piece, |bank, tick| {
            bank.glide(CHANNEL, &[FLAT, dull, thin, [0.0; BAND_COUNT]][tick / 70 % 4]);
        })
    });
    assert_eq!(whole, pieces);
    assert!(whole.iter().all(|sample| sample.abs() < 1.05));
    let splatter_db = band_power_db(&whole, |frequency_hz| frequency_hz > 2_000.0);
    assert!(splatter_db < -65.0, "{splatter_db} dB");
}
