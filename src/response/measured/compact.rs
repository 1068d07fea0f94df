//! A response as it is kept in a plugin's state: half-precision samples, deflated.
//!
//! Floating point keeps the error below the response all along its decay, which the room controls may raise.

use std::io::{Read, Write};

use flate2::Compression;
use flate2::read::ZlibDecoder;
use flate2::write::ZlibEncoder;
use half::f16;
use serde::{Deserialize, Serialize};

use super::Layout;
use crate::Result;
use crate::audio_file::{Audio, check_response_size};
use crate::error::{Context, ensure};
use crate::limits::check_sample_rate;

const VERSION: u8 = 1;
/// Puts a peak of 1 at the top of half precision, whose full accuracy then reaches 174 dB down.
const SCALE: f32 = 32_768.0;

#[derive(Serialize, Deserialize)]
struct Header {
    version: u8,
    layout: Layout,
    rate_hz: u32,
    channels: u8,
    frames: u32,
}

pub fn encode(layout: Layout, audio: &Audio) -> Vec<u8> {
    const IN_MEMORY: &str = "writing to memory cannot fail";
    let (channels, frames) = (audio.channels.len() as u8, audio.frames() as u32);
    let header = Header { version: VERSION, layout, rate_hz: audio.rate_hz, channels, frames };
    let mut encoder = ZlibEncoder::new(postcard::to_stdvec(&header).expect(IN_MEMORY), Compression::fast());
    for channel in &audio.channels {
        // The bytes that hold the exponents shrink only when they are kept together.
        let bytes = channel.iter().map(|sample| f16::from_f32(sample * SCALE).to_le_bytes().into());
        let (low, high): (Vec<u8>, Vec<u8>) = bytes.unzip::<u8, u8, _, _>();
        encoder.write_all(&[low, high].concat()).expect(IN_MEMORY);
    }
    encoder.finish().expect(IN_MEMORY)
}

pub fn decode(bytes: &[u8]) -> Result<(Layout, Audio)> {
    const DAMAGED: &str = "it is damaged";
    ensure!(bytes.first().is_none_or(|&version| version == VERSION), "it is from a newer version of Roomwalk");
    let (header, body) = postcard::take_from_bytes::<Header>(bytes).within(DAMAGED)?;
    let Header { layout, rate_hz, channels, frames, .. } = header;
    layout.check(channels.into())?;
    check_sample_rate(rate_hz)?;
    check_response_size(channels.into(), frames.into(), rate_hz)?;

    let channel_bytes = 2 * frames as usize;
    let expected_bytes = usize::from(channels) * channel_bytes;
    let mut planes = Vec::new();
    ZlibDecoder::new(body).take(expected_bytes as u64 + 1).read_to_end(&mut planes).within(DAMAGED)?;
    ensure!(planes.len() == expected_bytes, "{DAMAGED}");
    let decode_channel = |planes: &[u8]| {
        let (low, high) = planes.split_at(frames as usize);
        low.iter().zip(high).map(|(&low, &high)| f16::from_le_bytes([low, high]).to_f32() / SCALE).collect()
    };
    let channels: Vec<Vec<f32>> = planes.chunks_exact(channel_bytes).map(decode_channel).collect();
    ensure!(channels.iter().flatten().all(|sample| sample.is_finite()), "{DAMAGED}");
    Ok((layout, Audio { rate_hz, channels }))
}
