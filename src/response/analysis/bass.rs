//! The low end of a response's spectrum, where a room's modes stand apart.

use realfft::RealFftPlanner;

use super::floor::to_db;

/// The response is padded to at least this, so that a sharp mode has several points.
const MIN_LENGTH_S: usize = 8;

/// Points of a frequency in hertz and the response's gain there in dB, up to `top_hz`.
pub fn bass_response_db(response: &[f32], rate_hz: u32, top_hz: f64) -> Vec<(f64, f64)> {
    let length = response.len().max(MIN_LENGTH_S * rate_hz as usize).next_power_of_two();
    let mut padded = response.to_vec();
    padded.resize(length, 0.0);
    let transform = RealFftPlanner::new().plan_fft_forward(length);
    let mut spectrum = transform.make_output_vec();
    transform.process(&mut padded, &mut spectrum).expect("the buffers have the transform's lengths");
    let points = spectrum
        .iter()
        .enumerate()
        .map(|(bin, value)| (bin as f64 * f64::from(rate_hz) / length as f64, to_db(f64::from(value.norm_sqr()))));
    points.take_while(|&(frequency_hz, _)| frequency_hz <= top_hz).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::RATE_HZ;

    #[test]
    fn an_echo_makes_a_comb() {
        let mut response = vec![0.0; 481];
        response[0] = 1.0;
        response[480] = 0.5;
        for (frequency_hz, gain_db) in bass_response_db(&response, RATE_HZ, 300.0) {
            let expected_db = 10.0 * (1.25 + (std::f64::consts::TAU * frequency_hz / 100.0).cos()).log10();
            assert!((gain_db - expected_db).abs() < 1e-3 && frequency_hz <= 300.0);
        }
    }
}
