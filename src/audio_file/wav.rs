//! The `fmt ` chunk of a WAV file, and its samples.

use std::fs::File;
use std::io::{BufReader, Read, Seek, SeekFrom, Take};

use super::riff::{WaveFile, u16_at, u32_at};
use super::{Decoder, Format};
use crate::error::{bail, ensure};
use crate::{Error, Result};

pub const INTEGER_TAG: u16 = 1;
pub const FLOAT_TAG: u16 = 3;
pub const EXTENSIBLE_TAG: u16 = 0xFFFE;
/// What follows the tag in the sub-format GUID of an `.amb` file.
const B_FORMAT_GUID_TAIL: [u8; 14] = [0, 0, 0x21, 0x07, 0xD3, 0x11, 0x86, 0x44, 0xC8, 0xC1, 0xCA, 0, 0, 0];

const BASIC_FORMAT_BYTES: usize = 16;
const EXTENSIBLE_FORMAT_BYTES: usize = 40;
/// Small enough to stay in the cache while its channels are taken apart.
const BLOCK_BYTES: usize = 1 << 17;

/// Appends the sample at byte `offset` of each frame of `frame_bytes` in `block`.
type Unpack = fn(block: &[u8], frame_bytes: usize, offset: usize, channel: &mut Vec<f32>);

pub struct WavDecoder {
    samples: Take<BufReader<File>>,
    data_bytes: u64,
    unpack: Unpack,
    frame_bytes: usize,
    block: Vec<u8>,
}

impl WavDecoder {
    pub(super) fn new(mut file: WaveFile) -> Result<(Self, Format)> {
        let fields = file.chunk_bytes(b"fmt ", EXTENSIBLE_FORMAT_BYTES as u64)?;
        let is_extensible = fields.starts_with(&EXTENSIBLE_TAG.to_le_bytes());
        let needed_bytes = if is_extensible { EXTENSIBLE_FORMAT_BYTES } else { BASIC_FORMAT_BYTES };
        ensure!(fields.len() >= needed_bytes, "the `fmt ` chunk is too short; export the file again");

        let channels = usize::from(u16_at(&fields, 2));
        let bits = u16_at(&fields, 14);
        ensure!(channels > 0, "the file has no channels; export it again");
        // Samples fill their containers from the top, so the container's size alone sets the scale.
        let sample_bytes = usize::from(bits.div_ceil(8)).max(usize::from(u16_at(&fields, 12)) / channels);
        let unpack = unpacker(u16_at(&fields, if is_extensible { 24 } else { 0 }), sample_bytes)?;
        let frame_bytes = channels * sample_bytes;

        let samples = file.into_samples()?;
        let format = Format {
            channels,
            rate_hz: u32_at(&fields, 4),
            frames: Some(samples.limit() / frame_bytes as u64),
            channel_mask: is_extensible.then(|| u32_at(&fields, 20)).filter(|&mask| mask != 0),
            is_b_format: is_extensible && fields.ends_with(&B_FORMAT_GUID_TAIL),
        };
        Ok((Self { data_bytes: samples.limit(), samples, unpack, frame_bytes, block: Vec::new() }, format))
    }
}

impl Decoder for WavDecoder {
    fn append_block(&mut self, channels: &mut [Vec<f32>]) -> Result<bool> {
        let frames_left = self.samples.limit() / self.frame_bytes as u64;
        let frames = frames_left.min(BLOCK_BYTES.div_ceil(self.frame_bytes) as u64) as usize;
        self.block.resize(frames * self.frame_bytes, 0);
        self.samples.read_exact(&mut self.block).map_err(Error::from_cause)?;
        let sample_bytes = self.frame_bytes / channels.len();
        for (index, channel) in channels.iter_mut().enumerate() {
            (self.unpack)(&self.block, self.frame_bytes, index * sample_bytes, channel);
        }
        Ok(frames > 0)
    }

    fn seek(&mut self, frame: u64) -> Result<u64> {
        let bytes_left = self.data_bytes.saturating_sub(frame * self.frame_bytes as u64);
        let distance = self.samples.limit() as i64 - bytes_left as i64;
        self.samples.get_mut().seek(SeekFrom::Current(distance)).map_err(Error::from_cause)?;
        self.samples.set_limit(bytes_left);
        Ok(frame)
    }
}

fn unpacker(tag: u16, sample_bytes: usize) -> Result<Unpack> {
    macro_rules! unpack {
        ($bytes:literal, $to_float:expr) => {
            |block, frame_bytes, offset, channel| {
                let samples = block
                    .chunks_exact(frame_bytes)
                    .map(|frame| <[u8; $bytes]>::try_from(&frame[offset..offset + $bytes]).unwrap_or_default());
                channel.extend(samples.map($to_float));
            }
        };
    }
    Ok(match (tag, sample_bytes) {
        // Only 8-bit WAV is unsigned.
        (INTEGER_TAG, 1) => unpack!(1, |[a]| integer_to_float([0, 0, 0, a ^ 0x80])),
        (INTEGER_TAG, 2) => unpack!(2, |[a, b]| integer_to_float([0, 0, a, b])),
        (INTEGER_TAG, 3) => unpack!(3, |[a, b, c]| integer_to_float([0, a, b, c])),
        (INTEGER_TAG, 4) => unpack!(4, integer_to_float),
        (FLOAT_TAG, 4) => unpack!(4, f32::from_le_bytes),
        (FLOAT_TAG, 8) => unpack!(8, |bytes| f64::from_le_bytes(bytes) as f32),
        (INTEGER_TAG | FLOAT_TAG, _) => {
            bail!(
                Unsupported,
                "{}-bit samples of this kind are not supported; export it as 24-bit WAV",
                8 * sample_bytes
            )
        }
        _ => bail!(
            Unsupported,
            "the samples are compressed (WAV format tag {tag:#06x}); export it as PCM or floating point"
        ),
    })
}

fn integer_to_float(bytes: [u8; 4]) -> f32 {
    i32::from_le_bytes(bytes) as f32 / -(i32::MIN as f32)
}
