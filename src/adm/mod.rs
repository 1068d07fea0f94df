//! Masters in the Audio Definition Model: which tracks of a WAV file to play, and where each is over time.
//!
//! `chna` ties the file's channels to the formats that `axml` describes, and Dolby's `dbmd` adds binaural modes.
//! Where the model leaves room for doubt, the EBU ADM Renderer's reading is followed.

mod block;
mod channel_format;
mod chunks;
mod document;
mod keyframes;
mod selection;
#[cfg(test)]
mod tests;
mod timeline;
mod xml;

use std::path::Path;

pub use keyframes::Keyframe;

use crate::Result;
use crate::audio_file::AudioReader;
use crate::audio_file::riff::WaveFile;
use crate::error::{Context, ensure};
use document::Document;

#[derive(Clone, Debug, PartialEq)]
pub struct Master {
    pub tracks: Vec<Track>,
    /// What the file asks for that is not rendered. Each names the file.
    pub warnings: Vec<String>,
}

/// One object or bed channel to render. Several may share a channel of the file.
#[derive(Clone, Debug, PartialEq)]
pub struct Track {
    /// The file's channel, counted from 0.
    pub channel_index: usize,
    pub name: String,
    pub kind: TrackKind,
    pub binaural_mode: Option<BinauralMode>,
    pub head_locked: bool,
    /// There is at least one keyframe, and they are in order of time. Values move linearly between them and hold
    /// outside; two at one time are a jump.
    pub keyframes: Vec<Keyframe>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TrackKind {
    Lfe,
    /// A channel of a bed, at distance 1.
    Speaker,
    Object,
}

/// How far away the mixer wanted a track to sound on headphones.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BinauralMode {
    /// Plain panning.
    Off,
    Near,
    Mid,
    Far,
}

impl Master {
    /// `None` for audio without such metadata. The samples are left to an [`AudioReader`].
    pub fn read(path: &Path) -> Result<Option<Self>> {
        let Some(mut file) = WaveFile::open(path).in_file(path)? else { return Ok(None) };
        let channel_count = AudioReader::open(path)?.channels();
        let mut master = Self::from_chunks(&mut file, channel_count).in_file(path)?;
        for warning in master.iter_mut().flat_map(|master| &mut master.warnings) {
            *warning = format!("{}: {warning}", path.display());
        }
        Ok(master)
    }

    fn from_chunks(file: &mut WaveFile, channel_count: usize) -> Result<Option<Self>> {
        let entries = chunks::read_track_entries(file)?;
        let is_stale = !file.has_chunk(b"axml") && entries.iter().any(|entry| entry.track_number > channel_count);
        if is_stale {
            // An editor that removes channels from a master may copy its `chna` along, which then describes nothing.
            return Ok(None);
        }
        let document = if file.has_chunk(b"axml") {
            Document::parse(file.chunk(b"axml")?).within("the `axml` chunk")?
        } else {
            let is_elsewhere = file.has_chunk(b"bxml") || file.has_chunk(b"sxml");
            ensure!(
                !is_elsewhere,
                Unsupported,
                "compressed and serial ADM are not supported; export it with an `axml` chunk"
            );
            Document::default()
        };
        if entries.is_empty() {
            // Broadcast files also use `axml` for catalogue data alone.
            ensure!(document.objects.is_empty(), "no `chna` chunk ties the ADM objects to tracks; export it again");
            return Ok(None);
        }
        let mut master = selection::select(document, &entries, channel_count)?;
        match chunks::read_binaural_modes(file) {
            Ok(modes) => {
                for track in &mut master.tracks {
                    track.binaural_mode = track.binaural_mode.or(modes.get(track.channel_index).copied().flatten());
                }
            }
            Err(error) => master.warnings.push(format!("the binaural modes are ignored: {error}")),
        }
        Ok(Some(master))
    }
}

impl Track {
    /// Multiplies the channel's samples from `first_frame` on by the track's gain, exactly to the sample.
    pub fn apply_gain(&self, first_frame: u64, rate_hz: u32, samples: &mut [f32]) {
        keyframes::apply_gain(&self.keyframes, first_frame, rate_hz, samples);
    }
}
