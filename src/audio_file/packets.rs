//! AIFF and FLAC, through symphonia.

use std::fs::File;
use std::io::{Cursor, ErrorKind};
use std::path::Path;

use symphonia::core::audio::Channels;
use symphonia::core::codecs::audio::AudioDecoder;
use symphonia::core::errors::Error as SymphoniaError;
use symphonia::core::formats::{FormatReader, SeekMode, SeekTo, TrackType};
use symphonia::core::io::MediaSourceStream;
use symphonia::core::units::Timestamp;

use super::{Decoder, Format};
use crate::error::{bail, contain_reader_panic, ensure, error};
use crate::{Error, Result};

const CUT_SHORT: &str = "the file is cut short or damaged; copy or export it again";

pub struct PacketDecoder {
    container: Box<dyn FormatReader>,
    codec: Box<dyn AudioDecoder>,
    track_id: u32,
    /// The length that the header states.
    stated_frames: Option<u64>,
    next_frame: u64,
    /// Where the next packet must begin, if one has been read. The FLAC reader skips a damaged frame without a word.
    next_timestamp: Option<i64>,
    packet: Vec<Vec<f32>>,
}

impl PacketDecoder {
    pub(super) fn open(path: &Path) -> Result<(Self, Format)> {
        let file = File::open(path).map_err(Error::from_cause)?;
        contain_reader_panic(|| Self::probe(MediaSourceStream::new(Box::new(file), Default::default())))
    }

    pub(super) fn in_memory(bytes: &'static [u8]) -> Result<(Self, Format)> {
        Self::probe(MediaSourceStream::new(Box::new(Cursor::new(bytes)), Default::default()))
    }

    fn probe(stream: MediaSourceStream<'static>) -> Result<(Self, Format)> {
        let container = symphonia::default::get_probe()
            .probe(&Default::default(), stream, Default::default(), Default::default())
            .map_err(explain)?;
        let track = container.default_track(TrackType::Audio);
        let Some((track, parameters)) = track.and_then(|track| Some((track, track.codec_params.as_ref()?.audio()?)))
        else {
            bail!("the file holds no audio");
        };
        let channel_mask = match &parameters.channels {
            // Symphonia's positions have the bits of a WAV channel mask.
            Some(Channels::Positioned(positions)) => u32::try_from(positions.bits()).ok(),
            _ => None,
        };
        let format = Format {
            channels: parameters.channels.as_ref().map_or(0, Channels::count),
            rate_hz: parameters.sample_rate.unwrap_or(0),
            frames: track.num_frames,
            channel_mask,
            is_b_format: false,
        };
        ensure!(format.channels > 0, "the file has no channels; export it again");
        let codec =
            symphonia::default::get_codecs().make_audio_decoder(parameters, &Default::default()).map_err(explain)?;
        let track_id = track.id;
        Ok((
            Self {
                container,
                codec,
                track_id,
                stated_frames: format.frames,
                next_frame: 0,
                next_timestamp: None,
                packet: Vec::new(),
            },
            format,
        ))
    }

    fn decode_packet(&mut self) -> Result<bool> {
        let packet = match self.container.next_packet() {
            Err(SymphoniaError::IoError(error)) if error.kind() == ErrorKind::UnexpectedEof => None,
            other => other.map_err(explain)?,
        };
        let Some(packet) = packet else {
            ensure!(self.next_frame >= self.stated_frames.unwrap_or(0), Damaged, "{CUT_SHORT}");
            return Ok(false);
        };
        ensure!(self.next_timestamp.is_none_or(|expected| packet.pts.get() <= expected), Damaged, "{CUT_SHORT}");
        let decoded = self.codec.decode(&packet).map_err(explain)?;
        self.next_timestamp = Some(packet.pts.get() + decoded.frames() as i64);
        self.next_frame += decoded.frames() as u64;
        decoded.copy_to_vecs_planar(&mut self.packet);
        Ok(true)
    }
}

impl Decoder for PacketDecoder {
    fn append_block(&mut self, channels: &mut [Vec<f32>]) -> Result<bool> {
        if !contain_reader_panic(|| self.decode_packet())? {
            return Ok(false);
        }
        ensure!(self.packet.len() == channels.len(), "the number of channels changes within the file");
        for (channel, decoded) in channels.iter_mut().zip(&self.packet) {
            channel.extend_from_slice(decoded);
        }
        Ok(true)
    }

    fn seek(&mut self, frame: u64) -> Result<u64> {
        let target = SeekTo::Timestamp { ts: Timestamp::new(frame as i64), track_id: self.track_id };
        let reached = contain_reader_panic(|| self.container.seek(SeekMode::Accurate, target).map_err(explain))?;
        self.codec.reset();
        self.next_timestamp = None;
        self.next_frame = reached.actual_ts.get() as u64;
        Ok(self.next_frame)
    }
}

fn explain(error: SymphoniaError) -> Error {
    match error {
        SymphoniaError::IoError(error) if error.kind() == ErrorKind::UnexpectedEof => error!(Damaged, "{CUT_SHORT}"),
        SymphoniaError::IoError(error) => Error::from_cause(error),
        SymphoniaError::Unsupported(_) => {
            error!(Unsupported, "this is not uncompressed WAV or AIFF, or FLAC; export it as one of those")
        }
        error => error!(Damaged, "the file is damaged ({error}); export it again"),
    }
}
