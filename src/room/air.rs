//! The speed of sound, and what air absorbs according to ISO 9613-1, at sea-level pressure.

use std::ops::RangeInclusive;

use crate::Result;
use crate::dsp::bands::{BAND_CENTRES_HZ, Bands};
use crate::error::ensure;

const ZERO_CELSIUS_K: f64 = 273.15;
const REFERENCE_K: f64 = 293.15;
const TRIPLE_POINT_K: f64 = 273.16;
const SPEED_AT_ZERO_CELSIUS_M_S: f32 = 331.3;
const TEMPERATURES_C: RangeInclusive<f32> = -40.0..=60.0;

/// The air in a room.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Air {
    pub temperature_c: f32,
    pub humidity_percent: f32,
    /// When false, the air only sets the speed of sound.
    pub absorbs: bool,
}

impl Default for Air {
    fn default() -> Self {
        Self { temperature_c: 20.0, humidity_percent: 50.0, absorbs: true }
    }
}

impl Air {
    pub fn sound_speed_m_s(&self) -> f32 {
        SPEED_AT_ZERO_CELSIUS_M_S * (1.0 + self.temperature_c / ZERO_CELSIUS_K as f32).sqrt()
    }

    /// The `m` of each band, where energy falls with distance `d` as `exp(-m d)`.
    pub fn energy_loss_per_m(&self) -> Bands {
        BAND_CENTRES_HZ.map(|centre_hz| self.energy_loss_per_m_at(centre_hz))
    }

    /// The `m` of a pure tone: classical absorption, plus the relaxation of oxygen and of nitrogen.
    pub fn energy_loss_per_m_at(&self, frequency_hz: f32) -> f32 {
        if !self.absorbs {
            return 0.0;
        }
        let kelvin = f64::from(self.temperature_c) + ZERO_CELSIUS_K;
        let warmth = kelvin / REFERENCE_K;
        let saturation = 10f64.powf(4.6151 - 6.8346 * (TRIPLE_POINT_K / kelvin).powf(1.261));
        let vapour_percent = f64::from(self.humidity_percent) * saturation;
        let oxygen_hz = 24.0 + 4.04e4 * vapour_percent * (0.02 + vapour_percent) / (0.391 + vapour_percent);
        let nitrogen_hz =
            (9.0 + 280.0 * vapour_percent * (-4.17 * (warmth.cbrt().recip() - 1.0)).exp()) / warmth.sqrt();

        let squared_hz = f64::from(frequency_hz).powi(2);
        let oxygen = 0.01275 * (-2239.1 / kelvin).exp() / (oxygen_hz + squared_hz / oxygen_hz);
        let nitrogen = 0.1068 * (-3352.0 / kelvin).exp() / (nitrogen_hz + squared_hz / nitrogen_hz);
        let nepers_per_m = squared_hz * (1.84e-11 * warmth.sqrt() + (oxygen + nitrogen) * warmth.powf(-2.5));
        (2.0 * nepers_per_m) as f32
    }

    pub(super) fn validate(&self) -> Result<()> {
        let Self { temperature_c, humidity_percent, .. } = self;
        ensure!(
            TEMPERATURES_C.contains(temperature_c),
            "temperature_c is {temperature_c}, and must be from {} to {} degrees Celsius",
            TEMPERATURES_C.start(),
            TEMPERATURES_C.end()
        );
        ensure!(
            (0.0..=100.0).contains(humidity_percent),
            "humidity_percent is {humidity_percent}, and must be from 0 to 100"
        );
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn absorption_matches_the_table_of_iso_9613_2() {
        // dB/km at 500 Hz, 1, 2, 4 and 8 kHz. The table is for exact band centres, and is rounded to 0.1 dB or 3
        // digits.
        let table = [
            (10.0, 70.0, [1.9, 3.7, 9.7, 32.8, 117.0]),
            (20.0, 70.0, [2.8, 5.0, 9.0, 22.9, 76.6]),
            (15.0, 20.0, [2.7, 8.2, 28.2, 88.8, 202.0]),
        ];
        for (temperature_c, humidity_percent, published) in table {
            let air = Air { temperature_c, humidity_percent, absorbs: true };
            for (octave, published_db) in (-1..).zip(published) {
                let loss_per_km = 1_000.0 * air.energy_loss_per_m_at(1_000.0 * 10f32.powf(0.3 * octave as f32));
                let found_db = 10.0 * loss_per_km.exp().log10();
                assert!((found_db - published_db).abs() < 0.05 + 0.005 * published_db, "{found_db} for {published_db}");
            }
        }
    }

    #[test]
    fn air_that_is_off_still_carries_sound() {
        let air = Air { absorbs: false, ..Air::default() };
        assert_eq!(air.energy_loss_per_m(), [0.0; 8]);
        assert!((air.sound_speed_m_s() - 343.2).abs() < 0.05);
    }
}
