//! A response as it is kept in a plugin's state: half-precision samples, deflated.
//!
//! Floating point keeps the error below the response all along its decay, which the room controls may raise.

use flate2::Compression;
use half::f16;

use super::Layout;
use crate::Result;
use crate::audio_file::{Audio, check_response_size};
use crate::error::{bail, ensure};
use crate::files::json;
use crate::limits::check_sample_rate;
use crate::stored::{Sections, compress, decompress, version_1};

/// The first byte. Sections follow it.
const VERSION: u8 = 2;
/// Puts a peak of 1 at the top of half precision, whose full accuracy then reaches 174 dB down.
const SCALE: f32 = 32_768.0;

pub fn encode(layout: Layout, audio: &Audio) -> Vec<u8> {
    let mut planes = Vec::new();
    for channel in &audio.channels {
        // The bytes that hold the exponents shrink only when they are kept together.
        let bytes = channel.iter().map(|sample| f16::from_f32(sample * SCALE).to_le_bytes());
        planes.extend(bytes.clone().map(|[low, _]| low));
        planes.extend(bytes.map(|[_, high]| high));
    }
    let mut sections = Sections::default();
    // The layout is stored as text, by its name in a scene.
    sections.put("layout", &serde_json::json!(layout));
    sections.put("size", &(audio.rate_hz, audio.channels.len() as u32, audio.frames() as u32));
    sections.put_bytes("samples", compress(&planes, Compression::fast()));
    [vec![VERSION], sections.to_bytes()].concat()
}

pub fn decode(bytes: &[u8]) -> Result<(Layout, Audio)> {
    const DAMAGED: &str = "it is damaged";
    let mut sections = match bytes {
        [1, ..] => version_1::response(bytes)?,
        [VERSION, sections @ ..] => Sections::from_bytes(sections)?,
        [0, ..] | [] => bail!(Damaged, "{DAMAGED}"),
        _ => bail!(TooNew, "it is from a newer version of Roomwalk"),
    };
    let layout: Layout = json::from_value(sections.take::<String>("layout")?.into())?;
    let (rate_hz, channels, frames): (u32, u32, u32) = sections.take("size")?;
    layout.check(channels as usize)?;
    check_sample_rate(rate_hz)?;
    check_response_size(channels as usize, frames.into(), rate_hz)?;

    let channel_bytes = 2 * frames as usize;
    let expected_bytes = channels as usize * channel_bytes;
    let planes = decompress(&sections.take_bytes("samples")?, expected_bytes)?;
    ensure!(planes.len() == expected_bytes, Damaged, "{DAMAGED}");
    let decode_channel = |planes: &[u8]| {
        let (low, high) = planes.split_at(frames as usize);
        low.iter().zip(high).map(|(&low, &high)| f16::from_le_bytes([low, high]).to_f32() / SCALE).collect()
    };
    let channels: Vec<Vec<f32>> = planes.chunks_exact(channel_bytes).map(decode_channel).collect();
    ensure!(channels.iter().flatten().all(|sample| sample.is_finite()), Damaged, "{DAMAGED}");
    Ok((layout, Audio { rate_hz, channels }))
}
