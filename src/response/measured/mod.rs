//! A measured impulse response as a room: read, level-matched, and reshaped by the room controls.

mod compact;
mod decay_curves;
mod decay_scaler;
mod layout;
mod short_time;
mod sofa;
mod stretch;
#[cfg(test)]
mod tests;

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

pub use layout::{Layout, ResponseOutput};
pub use sofa::RoomResponses;

use super::analysis::{OctaveFilter, onset_frame};
use crate::Result;
use crate::audio_file::{Audio, AudioReader};
use crate::dsp::bands::{BAND_CENTRES_HZ, BAND_COUNT};
use crate::error::{Context, ensure};
use crate::files::{json, kind};
use crate::limits::MAX_RESPONSE_S;
use crate::room::RoomControls;
use decay_scaler::DecayScaler;

/// The octaves whose mean power gain is made 1: 250 Hz to 4 kHz.
const MATCHED_BANDS: std::ops::RangeInclusive<usize> = 1..=5;
/// With its peak at 1, a response weaker than this in those octaves is silent there but for rounding.
const MIN_POWER_GAIN: f64 = 1e-10;
/// A response that the controls push past the limit of length fades out over this time.
const END_FADE_S: f64 = 0.5;

/// A measured response as a scene names it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct MeasuredEntry {
    pub ir: PathBuf,
    /// Without one, the file must leave no doubt of it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub layout: Option<Layout>,
    #[serde(default, skip_serializing_if = "json::is_default")]
    pub trim: bool,
    /// Which of a SOFA file's responses, from 1.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub measurement: Option<usize>,
}

impl MeasuredEntry {
    pub fn new(ir: PathBuf) -> Self {
        Self { ir, layout: None, trim: false, measurement: None }
    }
}

/// The file's samples at its own rate, with their peak at 1. Furse-Malham has become AmbiX.
#[derive(Clone, Debug, PartialEq)]
pub struct MeasuredResponse {
    layout: Layout,
    audio: Audio,
}

impl MeasuredResponse {
    pub fn read(&MeasuredEntry { ir: ref path, layout, trim, measurement }: &MeasuredEntry) -> Result<Self> {
        let (audio, layout) = if kind::is_sofa(path) {
            crate::sofa::read(path, RoomResponses::read)?.response(measurement, layout).in_file(path)?
        } else {
            ensure!(measurement.is_none(), "{}: `measurement` goes with a SOFA file; remove it", path.display());
            let reader = AudioReader::open(path)?;
            let layout =
                layout.map_or_else(|| Layout::infer(reader.channels(), reader.is_b_format()), Ok).in_file(path)?;
            let kept_count = layout.kept_channels(reader.channels()).in_file(path)?;
            (Audio::read_first_of_response(path, kept_count)?, layout)
        };
        let mut response = Self::new(audio, layout).in_file(path)?;
        if trim {
            response.trim();
        }
        Ok(response)
    }

    /// Drops what lies before the onset, but for a short fade that keeps the rise of the first arrival.
    fn trim(&mut self) {
        const LEAD_S: f32 = 0.001;
        let omni: Vec<&[f32]> = self.layout.omni_channels(&self.audio.channels).iter().map(Vec::as_slice).collect();
        let lead_frames = (LEAD_S * self.audio.rate_hz as f32) as usize;
        let Some(start) = onset_frame(&omni).and_then(|onset| onset.checked_sub(lead_frames)) else { return };
        for channel in &mut self.audio.channels {
            channel.drain(..start);
            for (frame, sample) in channel.iter_mut().take(lead_frames / 2).enumerate() {
                *sample *= frame as f32 / (lead_frames / 2) as f32;
            }
        }
    }

    fn new(mut audio: Audio, layout: Layout) -> Result<Self> {
        layout.check(audio.channels.len())?;
        let peak = audio.channels.iter().flatten().fold(0.0f32, |peak, sample| peak.max(sample.abs()));
        ensure!(peak > 0.0, "the response is silent");
        for sample in audio.channels.iter_mut().flatten() {
            *sample /= peak;
        }
        if layout == Layout::Fuma {
            return Self::new(Audio { channels: layout::fuma_to_ambix(audio.channels), ..audio }, Layout::Ambix);
        }
        let is_audible = power_gain(layout.omni_channels(&audio.channels), audio.rate_hz) > MIN_POWER_GAIN;
        let silent_part = if layout == Layout::Ambix { "in its W channel" } else { "between 250 Hz and 4 kHz" };
        ensure!(is_audible, "the response is silent {silent_part}");
        Ok(Self { layout, audio })
    }

    /// The stored form takes at most two bytes a sample, with an error 70 dB below the response all along its decay.
    pub fn to_bytes(&self) -> Vec<u8> {
        compact::encode(self.layout, &self.audio)
    }

    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        compact::decode(bytes).and_then(|(layout, audio)| Self::new(audio, layout)).within("the stored response")
    }

    /// What the user should know about these controls on this response. Finding out takes as long as preparing it.
    pub fn warning_about(&self, controls: &RoomControls) -> Option<&'static str> {
        let is_ignored =
            controls.decay_scales() != [1.0; BAND_COUNT] && self.prepared(self.audio.rate_hz).decay_scaler.is_none();
        is_ignored.then_some("the response has no decay to measure, so decay_scale and damping do nothing")
    }

    pub fn duration_s(&self) -> f32 {
        self.audio.frames() as f32 / self.audio.rate_hz as f32
    }

    /// Resamples, matches the level and measures the decay.
    pub fn prepared(&self, rate_hz: u32) -> PreparedResponse {
        let power_gain = power_gain(self.layout.omni_channels(&self.audio.channels), self.audio.rate_hz);
        let mut channels = self.audio.clone().resampled_as_response(rate_hz).channels;
        let scale = power_gain.sqrt().recip() as f32;
        for sample in channels.iter_mut().flatten() {
            *sample *= scale;
        }

        let omni: Vec<&[f32]> = self.layout.omni_channels(&channels).iter().map(Vec::as_slice).collect();
        let onset = onset_frame(&omni).unwrap_or(0);
        let decay_scaler = DecayScaler::new(&channels, &omni, onset, rate_hz);
        PreparedResponse { layout: self.layout, rate_hz, channels, onset, decay_scaler }
    }
}

/// The mean power gain over channels and over the matched octaves. A unit impulse has 1 at any rate.
fn power_gain(channels: &[Vec<f32>], rate_hz: u32) -> f64 {
    let filters = BAND_CENTRES_HZ[MATCHED_BANDS].iter().filter_map(|&centre_hz| OctaveFilter::new(centre_hz, rate_hz));
    let gains: Vec<f64> = filters
        .flat_map(|filter| channels.iter().map(move |channel| filter.energy(channel) / filter.energy(&[1.0])))
        .collect();
    gains.iter().sum::<f64>() / gains.len() as f64
}

/// A response at the engine's rate, from which any setting of the controls is quickly made.
pub struct PreparedResponse {
    layout: Layout,
    rate_hz: u32,
    channels: Vec<Vec<f32>>,
    onset: usize,
    /// `None` if no band has a decay to measure.
    decay_scaler: Option<DecayScaler>,
}

impl PreparedResponse {
    pub fn layout(&self) -> Layout {
        self.layout
    }

    /// How many inputs the response has: left and right for true stereo, over which a source is panned at constant
    /// power; otherwise one.
    pub fn feed_count(&self) -> usize {
        if self.layout == Layout::TrueStereo { 2 } else { 1 }
    }

    pub fn output(&self) -> ResponseOutput {
        match self.layout {
            Layout::Mono | Layout::Stereo | Layout::TrueStereo => ResponseOutput::Pair,
            Layout::Ambix | Layout::Fuma => ResponseOutput::Ambix { order: self.channels.len().isqrt() - 1 },
        }
    }

    /// Replaces `out` with the response from one feed to each channel of the [`output`](Self::output).
    ///
    /// The direct level, the pre-delay and the high-pass and low-pass filters are left to the engine.
    pub fn render(&self, feed: usize, controls: &RoomControls, out: &mut Vec<Vec<f32>>) {
        let count = self.channels.len() / self.feed_count();
        let first = feed * count;
        out.resize_with(self.output().channel_count(), Vec::new);
        let (rendered, copies) = out.split_at_mut(count);

        let max_frames = (MAX_RESPONSE_S * f64::from(self.rate_hz)) as usize;
        let scales = controls.decay_scales();
        let originals = &self.channels[first..first + count];
        match &self.decay_scaler {
            Some(decay_scaler) if scales != [1.0; BAND_COUNT] => {
                let room_frames = (max_frames.saturating_sub(self.onset) as f32 / controls.size_scale) as usize;
                decay_scaler.render(originals, first, &scales, room_frames, rendered);
            }
            _ => rendered.clone_from_slice(originals),
        }
        if controls.size_scale != 1.0 {
            stretch::stretch(rendered, self.onset, controls.size_scale, self.rate_hz, max_frames + 1);
        }
        if rendered[0].len() > max_frames {
            for channel in rendered.iter_mut() {
                self.fade_out(channel, max_frames);
            }
        }
        if (controls.early_db, controls.late_db) != (0.0, 0.0) {
            self.apply_levels(controls, rendered);
        }
        for copy in copies.iter_mut() {
            copy.clone_from(&rendered[0]);
        }
    }

    fn fade_out(&self, channel: &mut Vec<f32>, frames: usize) {
        channel.truncate(frames);
        let fade_frames = (END_FADE_S * f64::from(self.rate_hz)) as usize;
        for (sample, frames_left) in channel.iter_mut().rev().zip(0..fade_frames) {
            *sample *= frames_left as f32 / fade_frames as f32;
        }
    }

    fn apply_levels(&self, controls: &RoomControls, channels: &mut [Vec<f32>]) {
        // The early gain has turned into the late one well before this.
        let settled_s = 1.25 * RoomControls::EARLY_S;
        let rate = self.rate_hz as f32;
        let gains: Vec<f32> =
            (0..(settled_s * rate) as usize).map(|frame| controls.gain_after(frame as f32 / rate)).collect();
        let late_gain = controls.gain_after(settled_s);
        for channel in channels {
            let (before, after) = channel.split_at_mut(self.onset);
            let (early, late) = after.split_at_mut(gains.len().min(after.len()));
            for sample in before.iter_mut() {
                *sample *= gains[0];
            }
            for (sample, gain) in early.iter_mut().zip(&gains) {
                *sample *= gain;
            }
            for sample in late.iter_mut() {
                *sample *= late_gain;
            }
        }
    }
}
