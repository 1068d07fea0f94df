//! A sound file in memory, at the engine's rate. However many sources and engines play it, it is there once.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use realfft::RealFftPlanner;

use super::factory;
use crate::Result;
use crate::adm::Master;
use crate::audio_file::Audio;
use crate::error::{Context, Error};
use crate::sharing::Shared;
use crate::spatializer::Clip;

/// A longer loop is too large to transform whole, and its seam comes round too rarely to matter.
const MAX_SEAMLESS_FRAMES: usize = 1 << 22;

pub struct Recording {
    pub channels: Vec<Clip>,
}

impl Recording {
    pub fn load(path: &Path, rate_hz: u32, looping: bool) -> Result<Arc<Self>> {
        static RECORDINGS: Shared<(PathBuf, Option<SystemTime>, u32, bool), Recording> = Shared::new();
        let modified = path.metadata().and_then(|facts| facts.modified()).ok();
        RECORDINGS.get_or_make((path.to_owned(), modified, rate_hz, looping), || {
            let audio = factory::sound_name(path).map_or_else(|| Audio::read(path), factory::sound)?;
            Self::new(audio, rate_hz, looping).in_file(path)
        })
    }

    /// The tracks of an ADM master, with their gains applied.
    pub fn of_tracks(path: &Path, master: &Master, rate_hz: u32) -> Result<Self> {
        let audio = Audio::read(path)?.resampled(rate_hz);
        let tracks = master.tracks.iter().map(|track| {
            let mut samples = audio.channels[track.channel_index].clone();
            track.apply_gain(0, rate_hz, &mut samples);
            Clip::from(samples)
        });
        Ok(Self { channels: tracks.collect() })
    }

    pub fn new(audio: Audio, rate_hz: u32, looping: bool) -> Result<Self> {
        let ratio = f64::from(rate_hz) / f64::from(audio.rate_hz);
        let channels = if looping && ratio != 1.0 && (1..=MAX_SEAMLESS_FRAMES).contains(&audio.frames()) {
            let frames = ((audio.frames() as f64 * ratio).round() as usize).max(1);
            audio.channels.into_iter().map(|cycle| resample_cycle(cycle, frames)).collect::<Result<_>>()?
        } else {
            audio.resampled(rate_hz).channels
        };
        Ok(Self { channels: channels.into_iter().map(Clip::from).collect() })
    }
}

/// Resamples one period of a periodic signal through its spectrum. An ordinary resampler would hear silence at both
/// ends, and leave a click at the seam.
fn resample_cycle(mut cycle: Vec<f32>, frames: usize) -> Result<Vec<f32>> {
    let mut planner = RealFftPlanner::new();
    let (forward, inverse) = (planner.plan_fft_forward(cycle.len()), planner.plan_fft_inverse(frames));
    let (mut spectrum, mut resampled) = (forward.make_output_vec(), inverse.make_output_vec());
    forward.process(&mut cycle, &mut spectrum).map_err(Error::new)?;
    spectrum.truncate(cycle.len().min(frames).div_ceil(2));
    spectrum.resize(inverse.complex_len(), 0.0.into());
    spectrum[0].im = 0.0;
    spectrum.iter_mut().for_each(|bin| *bin /= cycle.len() as f32);
    inverse.process(&mut spectrum, &mut resampled).map_err(Error::new)?;
    Ok(resampled)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{residual_db, tone};

    #[test]
    fn a_resampled_loop_is_exact_up_to_its_seam() {
        let audio = Audio { rate_hz: 24_000, channels: vec![tone(2_000.0, 240)] };
        let recording = Recording::new(audio, 48_000, true).unwrap();
        assert!(residual_db(&recording.channels[0], &tone(1_000.0, 480)) < -100.0);
    }
}
