//! How loud a source is in each direction.

use serde::{Deserialize, Serialize};

use crate::dsp::bands::{BAND_COUNT, Bands};

/// A source's radiation pattern: symmetric about the direction that it faces, and of unit gain in that direction.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Directivity {
    /// The same in all directions.
    #[default]
    Omni,
    /// Half the amplitude at the sides and none behind, in every band.
    Cardioid,
    /// A talker: nearly even in the bass, with the head's shadow deepening toward the treble.
    Voice,
}

/// A talker's amplitude at the side and behind, as rounded estimates: -1 to -9 dB, and -2 to -26 dB.
const VOICE_SIDE: Bands = [0.89, 0.84, 0.79, 0.71, 0.56, 0.5, 0.42, 0.35];
const VOICE_BACK: Bands = [0.79, 0.63, 0.53, 0.42, 0.25, 0.14, 0.08, 0.05];

impl Directivity {
    /// Amplitudes toward a direction whose angle from the front has this cosine.
    pub(crate) fn gains(self, cosine: f32) -> Bands {
        let cosine = cosine.clamp(-1.0, 1.0);
        match self {
            Self::Omni => [1.0; BAND_COUNT],
            Self::Cardioid => [0.5 + 0.5 * cosine; BAND_COUNT],
            Self::Voice => std::array::from_fn(|band| {
                let [constant, linear, square] = voice_parabola(band);
                constant + cosine * (linear + cosine * square)
            }),
        }
    }

    /// The root mean square of the gains over all directions: how strongly the source feeds a room's reverberation.
    pub(crate) fn diffuse_gains(self) -> Bands {
        match self {
            Self::Omni => [1.0; BAND_COUNT],
            Self::Cardioid => [(1.0f32 / 3.0).sqrt(); BAND_COUNT],
            Self::Voice => std::array::from_fn(|band| {
                let [constant, linear, square] = voice_parabola(band);
                (constant * constant + (linear * linear + 2.0 * constant * square) / 3.0 + square * square / 5.0).sqrt()
            }),
        }
    }
}

/// The polynomial in the cosine that passes through the front, the side and the back.
fn voice_parabola(band: usize) -> [f32; 3] {
    let side = VOICE_SIDE[band];
    let back = VOICE_BACK[band];
    [side, 0.5 * (1.0 - back), 0.5 * (1.0 + back) - side]
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::space::even_directions;

    #[test]
    fn patterns_fall_from_unity_and_average_to_their_diffuse_gains() {
        for pattern in [Directivity::Omni, Directivity::Cardioid, Directivity::Voice] {
            for band in 0..BAND_COUNT {
                let gains: Vec<f32> = even_directions(2000).map(|direction| pattern.gains(direction.z)[band]).collect();
                assert!((pattern.gains(1.0)[band] - 1.0).abs() < 1e-6);
                assert!(gains.windows(2).all(|pair| (0.0..=pair[0] + 1e-6).contains(&pair[1])), "{pattern:?} {band}");
                let mean_power = gains.iter().map(|gain| gain * gain).sum::<f32>() / gains.len() as f32;
                assert!((mean_power.sqrt() - pattern.diffuse_gains()[band]).abs() < 1e-3);
            }
        }
    }
}
