//! A headphone equalisation at one rate, on the audio thread.

use std::ops::Range;

use super::band::BandDesign;
use super::graphic::minimum_phase_response;
use super::settings::EarSettings;
use super::{EqSource, HeadphoneEq};
use crate::audio_file::resample_response;
use crate::dsp::Tick;
use crate::dsp::biquad::Biquad;
use crate::limits::MAX_RESPONSE_S;
use crate::{Convolver, Result};

/// The tail lasts until the slowest filter has fallen this far.
const TAIL_DROP_DB: f64 = 100.0;

/// Filters two ears in place. The filter adds no latency of its own.
pub struct HeadphoneFilter {
    ears: [EarFilter; 2],
    tail_frames: usize,
}

struct EarFilter {
    gain: f64,
    biquads: Vec<Biquad>,
    convolver: Option<Convolver>,
}

impl HeadphoneFilter {
    pub fn new(eq: &HeadphoneEq, rate_hz: u32) -> Result<Self> {
        let max_frames = (MAX_RESPONSE_S * f64::from(rate_hz)) as usize;
        let ear = |ear_index: usize| {
            let settings = &eq.ears[ear_index];
            let response = match &eq.source {
                EqSource::Response { rate_hz: from_hz, channels } => {
                    Some(resample_response(&channels[ear_index % channels.len()], *from_hz, rate_hz))
                }
                EqSource::Settings(_) if settings.curves.is_empty() => None,
                EqSource::Settings(_) => Some(minimum_phase_response(&settings.curves, rate_hz)),
            };
            EarFilter::new(settings, response, rate_hz)
        };
        let ears = [ear(0)?, ear(1)?];
        Ok(Self { tail_frames: ears[0].tail().max(ears[1].tail()).min(max_frames), ears })
    }

    pub fn process(&mut self, frames: Range<usize>, ears: &mut [Tick; 2]) {
        for (ear, tick) in self.ears.iter_mut().zip(ears) {
            ear.process(frames.clone(), tick);
        }
    }

    pub fn reset(&mut self) {
        for ear in &mut self.ears {
            for biquad in &mut ear.biquads {
                biquad.reset();
            }
            if let Some(convolver) = &mut ear.convolver {
                convolver.reset();
            }
        }
    }

    /// For how many frames the output goes on after the input has ended.
    pub fn tail(&self) -> usize {
        self.tail_frames
    }
}

impl EarFilter {
    fn new(settings: &EarSettings, response: Option<Vec<f32>>, rate_hz: u32) -> Result<Self> {
        let mut gain = 10f64.powf(settings.preamp_db / 20.0);
        let mut biquads = Vec::new();
        for band in &settings.bands {
            match band.design(rate_hz) {
                BandDesign::Filter(biquad) => biquads.push(biquad),
                BandDesign::Gain(band_gain) => gain *= band_gain,
            }
        }
        let convolver = response.map(|response| Convolver::with_response(&[response])).transpose()?;
        Ok(Self { gain, biquads, convolver })
    }

    fn tail(&self) -> usize {
        let ring_frames = self.biquads.iter().map(|biquad| biquad.ring_frames(TAIL_DROP_DB)).max().unwrap_or(0);
        ring_frames.saturating_add(self.convolver.as_ref().map_or(0, Convolver::tail_frames))
    }

    fn process(&mut self, frames: Range<usize>, tick: &mut Tick) {
        for sample in &mut tick[frames.clone()] {
            // One sample that is not finite would stay in the filters for ever.
            let input = if sample.is_finite() { f64::from(*sample) * self.gain } else { 0.0 };
            *sample = self.biquads.iter_mut().fold(input, |value, biquad| biquad.process(value)) as f32;
        }
        if let Some(convolver) = &mut self.convolver {
            let input = *tick;
            convolver.process(&input[frames.clone()], &mut [&mut tick[frames]]);
        }
    }
}
