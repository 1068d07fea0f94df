use fearless_simd::dispatch;
use realfft::num_complex::Complex64;

use super::*;
use crate::testing::{RATE_HZ, gain_at, noise, power_db, residual_db, simd_levels};

fn analyze(simd_level: Level, samples: &[f32]) -> Vec<QmfSlot> {
    let mut analyzer = QmfAnalyzer::new();
    let slot = |tick| {
        let mut slot = QmfSlot::default();
        dispatch!(simd_level, simd => analyzer.process(simd, Filterbank::shared(), tick, &mut slot));
        slot
    };
    samples.as_chunks().0.iter().map(slot).collect()
}

/// Each slot's samples start at its own time here, which is 1 earlier than the formula has them.
fn synthesize(simd_level: Level, slots: &[QmfSlot]) -> Vec<f32> {
    let mut synthesizer = QmfSynthesizer::new();
    slots.iter().flat_map(|slot| synthesizer.process(simd_level, Filterbank::shared(), slot)).collect()
}

fn scale(slots: &mut [QmfSlot], band: &Subband, gain: f32) {
    for row in slots.iter_mut().map(|slot| &mut slot[band.lane / LANES]) {
        row.re[band.lane % LANES] *= gain;
        row.im[band.lane % LANES] *= gain;
    }
}

#[test]
fn the_prototype_and_the_centres_have_their_published_values() {
    let prototype = design::prototype();
    for (tap, expected) in [(320, 0.850166), (256, 0.365170), (192, -0.070043)] {
        assert!((prototype[tap] - expected).abs() < 1e-6);
    }
    for (index, band) in Filterbank::shared().bands.iter().enumerate() {
        assert_eq!(band.centre_hz.abs(), reference::centre_hz(index));
    }
}

#[test]
fn the_chain_delays_by_961_samples_at_every_phase() {
    for phase in [0, 1, 31, 63] {
        let mut click = vec![0.0; 2048];
        click[phase] = 1.0;
        let response = reference::synthesize(&reference::analyze(&click));
        assert!((response[phase + 961] - 1.0).abs() < 1e-3, "phase {phase}");
    }
    for phase in 0..TICK_FRAMES {
        let mut click = vec![0.0; 2048];
        click[phase] = 1.0;
        let response = synthesize(Level::new(), &analyze(Level::new(), &click));
        assert!((response[phase + 961 - 1] - 1.0).abs() < 1e-3, "phase {phase}");
    }
}

#[test]
fn noise_comes_back_to_better_than_60_db() {
    let input = noise(16_000, 1);
    let output = synthesize(Level::new(), &analyze(Level::new(), &input));
    assert!(residual_db(&output[960..], &input[..input.len() - 960]) < -64.0);
}

#[test]
fn the_fast_analysis_is_the_direct_formula() {
    let input = noise(64 * 40, 2);
    let expected = reference::analyze(&input);
    for simd_level in simd_levels() {
        let slots = analyze(simd_level, &input);
        for (index, band) in Filterbank::shared().bands.iter().enumerate() {
            // The formula counts time back from the newest sample but a half, and the FFT on from the oldest.
            let phase = Complex64::cis(TAU * band.qmf_centre_hz * 638.5 / f64::from(RATE_HZ));
            let mut error = 0.0;
            let mut energy = 0.0;
            for (slot, expected) in slots.iter().zip(&expected) {
                let Points { re, im } = slot[band.lane / LANES];
                let value = phase * Complex64::new(re[band.lane % LANES].into(), im[band.lane % LANES].into());
                error += (if band.centre_hz < 0.0 { value.conj() } else { value } - expected[index]).norm_sqr();
                energy += expected[index].norm_sqr();
            }
            // Single precision rounds at -144 dB of the whole, of which the weakest bands hold very little.
            assert!(power_db(error / energy) < -110.0, "band {index}, {simd_level:?}: {}", power_db(error / energy));
        }
    }
}

#[test]
fn the_fast_synthesis_is_the_direct_formula() {
    let (input, gains) = (noise(64 * 40, 3), noise(BAND_COUNT, 4));
    let mut bands = reference::analyze(&input);
    for (value, &gain) in bands.iter_mut().flat_map(|bands| bands.iter_mut().zip(&gains)) {
        *value *= f64::from(gain);
    }
    let expected = reference::synthesize(&bands);
    for simd_level in simd_levels() {
        let mut slots = analyze(simd_level, &input);
        for (band, &gain) in Filterbank::shared().bands.iter().zip(&gains) {
            scale(&mut slots, band, gain);
        }
        assert!(
            residual_db(&synthesize(simd_level, &slots)[..input.len() - 1], &expected[1..]) < -125.0,
            "{simd_level:?}"
        );
    }
}

#[test]
fn a_band_passes_what_its_passband_says() {
    let Filterbank { bands, passbands, .. } = Filterbank::shared();
    let mut click = vec![0.0; 2048];
    click[0] = 1.0;
    for kept in [0, 3, 8, 15, 16, 50, 76].map(|index| &bands[index]) {
        let mut slots = analyze(Level::new(), &click);
        for band in bands.iter().filter(|band| band.lane != kept.lane) {
            scale(&mut slots, band, 0.0);
        }
        let response = synthesize(Level::new(), &slots);
        for hz in [-40.0, 0.0, 70.0, 180.0].map(|offset_hz| kept.centre_hz.abs() + offset_hz) {
            let expected = (passbands.gain(kept, hz) + passbands.gain(kept, -hz)).abs();
            assert!((gain_at(&response, hz, RATE_HZ) - expected).abs() < 1e-3, "{hz} Hz");
        }
    }
}
