//! Signals, measurements and guards that the unit tests share.

mod allocation_trap;

pub use allocation_trap::without_allocating;

use std::f64::consts::TAU;

use fearless_simd::Level;
use realfft::RealFftPlanner;

pub const RATE_HZ: u32 = 48_000;

/// Every SIMD level that this machine can run.
pub fn simd_levels() -> Vec<Level> {
    let best = Level::new();
    #[cfg(target_arch = "x86_64")]
    let levels = [
        best.as_sse2().map(Level::Sse2),
        best.as_sse4_2().map(Level::Sse4_2),
        best.as_avx2().map(Level::Avx2),
        best.as_avx512().map(Level::Avx512),
    ];
    #[cfg(not(target_arch = "x86_64"))]
    let levels = [Some(best)];
    levels.into_iter().flatten().collect()
}

/// Seeded white noise between -1 and 1.
pub fn noise(frames: usize, seed: u64) -> Vec<f32> {
    let mut random = fastrand::Rng::with_seed(seed);
    (0..frames).map(|_| 2.0 * random.f32() - 1.0).collect()
}

/// A sine of amplitude 1 at [`RATE_HZ`].
pub fn tone(frequency_hz: f64, frames: usize) -> Vec<f32> {
    (0..frames).map(|frame| (TAU * frequency_hz * frame as f64 / f64::from(RATE_HZ)).sin() as f32).collect()
}

pub fn energy(signal: &[f32]) -> f64 {
    signal.iter().map(|&sample| f64::from(sample).powi(2)).sum()
}

pub fn power_db(ratio: f64) -> f64 {
    10.0 * ratio.max(1e-30).log10()
}

/// The difference's energy against the expected signal's.
pub fn residual_db(actual: &[f32], expected: &[f32]) -> f64 {
    assert_eq!(actual.len(), expected.len());
    assert!(energy(expected) > 0.0, "the reference is silent");
    let difference: Vec<f32> = actual.iter().zip(expected).map(|(a, b)| a - b).collect();
    assert!(energy(&difference).is_finite());
    power_db(energy(&difference) / energy(expected))
}

/// Convolution by its definition, in double precision.
pub fn convolve_directly(signal: &[f32], response: &[f32]) -> Vec<f32> {
    let mut sums = vec![0.0f64; signal.len() + response.len() - 1];
    for (start, &sample) in signal.iter().enumerate() {
        for (sum, &tap) in sums[start..].iter_mut().zip(response) {
            *sum += f64::from(sample) * f64::from(tap);
        }
    }
    sums.into_iter().map(|sum| sum as f32).collect()
}

/// The magnitude of an impulse response's transfer function at one frequency.
pub fn gain_at(response: &[f32], frequency_hz: f64, rate_hz: u32) -> f64 {
    let step = TAU * frequency_hz / f64::from(rate_hz);
    let (real, imaginary) = response.iter().enumerate().fold((0.0, 0.0), |(real, imaginary), (frame, &tap)| {
        let (sine, cosine) = (step * frame as f64).sin_cos();
        (real + f64::from(tap) * cosine, imaginary + f64::from(tap) * sine)
    });
    f64::hypot(real, imaginary)
}

/// The fraction, in dB, of a steady signal's energy at the frequencies (Hz, at [`RATE_HZ`]) that `counts` picks.
pub fn band_power_db(signal: &[f32], counts: impl Fn(f64) -> bool) -> f64 {
    let length = signal.len() as f64;
    let mut windowed: Vec<f64> = (signal.iter().enumerate())
        .map(|(frame, &sample)| f64::from(sample) * (0.5 * TAU * frame as f64 / length).sin().powi(4))
        .collect();
    let transform = RealFftPlanner::new().plan_fft_forward(signal.len());
    let mut spectrum = transform.make_output_vec();
    transform.process(&mut windowed, &mut spectrum).unwrap();
    let total: f64 = spectrum.iter().map(|bin| bin.norm_sqr()).sum();
    assert!(total > 0.0, "the signal is silent");
    let picked = spectrum.iter().enumerate().filter(|(bin, _)| counts(*bin as f64 * f64::from(RATE_HZ) / length));
    power_db(picked.map(|(_, bin)| bin.norm_sqr()).sum::<f64>() / total)
}

/// Waits for another thread. The limit only keeps a failure from hanging.
#[track_caller]
pub fn wait_until(mut is_so: impl FnMut() -> bool) {
    let start = std::time::Instant::now();
    while !is_so() {
        assert!(start.elapsed().as_secs() < 120, "it never happened");
        std::thread::sleep(std::time::Duration::from_millis(2));
    }
}

/// A port on the loopback interface that nothing uses just now.
pub fn free_udp_port() -> u16 {
    std::net::UdpSocket::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port()
}
