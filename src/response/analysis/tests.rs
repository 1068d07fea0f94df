use super::*;
use crate::testing::{RATE_HZ, noise};

/// White noise that falls by 60 dB in `decay_s`.
fn decaying(decay_s: f32, length_s: f32, rate_hz: u32) -> Vec<f32> {
    let fall = |frame: usize| 10f32.powf(-3.0 * frame as f32 / rate_hz as f32 / decay_s);
    noise((length_s * rate_hz as f32) as usize, 1).iter().enumerate().map(|(frame, x)| x * fall(frame)).collect()
}

fn with_floor(response: &[f32], floor_db: f32) -> Vec<f32> {
    response.iter().zip(noise(response.len(), 2)).map(|(x, hiss)| x + hiss * 10f32.powf(floor_db / 20.0)).collect()
}

fn bands(response: &[f32]) -> Vec<BandAnalysis> {
    analyze(response, RATE_HZ).unwrap().bands
}

#[track_caller]
fn assert_near(actual: Option<f64>, expected: f64, tolerance: f64) {
    assert!(actual.is_some_and(|actual| (actual - expected).abs() <= tolerance), "{actual:?}, not {expected}");
}

#[test]
fn octave_filters_have_the_butterworth_shape() {
    let filter = OctaveFilter::new(1_000.0, RATE_HZ).unwrap();
    // An octave from the centre, the prototype is at 1.5 * sqrt(2) times its cutoff: 1 / (1 + x^8) is -26.1 dB.
    for (frequency_hz, level_db) in [(1_000.0, 0.0), (707.1, -3.01), (1_414.2, -3.01), (500.0, -26.1)] {
        let tone = crate::testing::tone(frequency_hz, 24_000);
        let power = filter.powers(tone.into_iter()).skip(12_000).sum::<f64>() / 6_000.0;
        assert_near(Some(to_db(power)), level_db, 0.1);
    }
}

#[test]
fn an_exponential_decay_has_its_analytic_figures_at_any_rate() {
    for rate_hz in [22_050, 48_000, 96_000] {
        let analysis = analyze(&decaying(1.5, 2.0, rate_hz), rate_hz).unwrap();
        let time_constant_s = 1.5 / (6.0 * std::f64::consts::LN_10);
        let clarity_db = |limit_s: f64| to_db((limit_s / time_constant_s).exp_m1());
        // One draw of noise: at 4 kHz, 50 ms hold about 140 independent values, so energies scatter by 0.4 dB.
        let band = &analysis.bands[5];
        assert_near(band.t30_s, 1.5, 0.03);
        assert_near(band.t20_s, 1.5, 0.05);
        assert_near(band.edt_s, 1.5, 0.1);
        assert_near(band.c50_db, clarity_db(0.05), 0.9);
        assert_near(band.c80_db, clarity_db(0.08), 0.8);
        assert_near(band.d50, 1.0 - (-0.05 / time_constant_s).exp(), 0.05);
        assert_near(band.ts_ms, 1_000.0 * time_constant_s, 8.0);
        assert_eq!(analysis.bands[6].t30_s.is_some(), rate_hz > 22_628);
    }
}

#[test]
fn noise_delay_padding_fades_and_an_early_end_change_nothing() {
    for decay_s in [0.3, 1.2] {
        let clean = decaying(decay_s, 3.0, RATE_HZ);
        let noisy = with_floor(&clean, -52.0);
        let padded = [&[0.0; 5_000], &noisy[..], &[0.0; 90_000]].concat();
        let fade = |frame: usize| ((noisy.len() - frame) as f32 / 40_000.0).min(1.0);
        let faded: Vec<f32> = noisy.iter().enumerate().map(|(frame, x)| x * fade(frame)).collect();
        let truncated = clean[..(0.9 * decay_s * RATE_HZ as f32) as usize].to_vec();
        let expected = bands(&clean);
        for variant in [noisy, padded, faded, truncated] {
            // The smallest differences that can be heard are 5% and 1 dB.
            for (band, expected) in bands(&variant).iter().zip(&expected).skip(2) {
                assert_near(band.t30_s, expected.t30_s.unwrap(), 0.03 * f64::from(decay_s));
                assert_near(band.c80_db, expected.c80_db.unwrap(), 0.3);
                assert_near(band.ts_ms, expected.ts_ms.unwrap(), 0.5);
            }
        }
    }
}

#[test]
fn figures_drop_out_as_the_floor_rises() {
    for (floor_db, present) in [(-50.0, 4), (-40.0, 3), (-27.0, 2), (-12.0, 0), (20.0, 0)] {
        let band = &bands(&with_floor(&decaying(1.0, 2.5, RATE_HZ), floor_db))[4];
        let figures = [band.c80_db, band.edt_s, band.t20_s, band.t30_s];
        assert_eq!(figures.map(|figure| figure.is_some()), [0, 1, 2, 3].map(|rank| rank < present), "{floor_db}");
        if present > 0 {
            assert_near(band.range_db, -f64::from(floor_db), 2.0);
        }
    }
}

#[test]
fn a_gap_after_the_direct_sound_is_not_the_floor() {
    let response = with_floor(&[&[20.0][..], &[0.0; 4_800], &decaying(1.0, 2.5, RATE_HZ)].concat(), -55.0);
    assert_near(bands(&response)[5].t30_s, 1.0, 0.04);
}

#[test]
fn two_clicks_have_exact_clarity_and_no_decay_time() {
    let mut response = vec![0.0; 48_000];
    response[100] = 1.0;
    response[100 + 9_600] = 0.5;
    for band in [bands(&response), bands(&with_floor(&response, -120.0))].concat() {
        assert_near(band.c80_db, 6.02, 0.01);
        assert_near(band.d50, 0.8, 0.001);
        assert_near(band.ts_ms, 40.0, 0.1);
        assert_eq!(band.t30_s, None);
    }
}

#[test]
fn any_response_gives_finite_figures_or_none() {
    assert!(analyze(&[0.0; 9], RATE_HZ).is_err());
    let mut random = fastrand::Rng::with_seed(3);
    for _ in 0..150 {
        let mut response = decaying(0.002 + random.f32().powi(3), 0.001 + 0.5 * random.f32().powi(3), 8_000);
        let click = random.usize(..response.len());
        response[click] = 1_000.0 * random.f32().powi(8);
        for band in analyze(&response, 8_000).unwrap().bands {
            let figures = [band.t20_s, band.t30_s, band.edt_s, band.c50_db, band.c80_db, band.d50, band.ts_ms];
            assert!(figures.iter().flatten().all(|figure| figure.abs() < 2_000.0), "{figures:?}");
        }
    }
}
