//! Sends bursts of noise once round the head, and writes what the ears hear.
//!
//! `cargo run --release --example joc -- OUT.wav [HEAD.sofa]`

use std::error::Error;
use std::f32::consts::TAU;
use std::sync::Arc;

use roomwalk::{JocMode, JocModel, JocProfile, JocRenderer};

const RATE_HZ: u32 = 48_000;
const BLOCK_FRAMES: usize = 128;
const TURN_FRAMES: usize = 8 * RATE_HZ as usize;
const BURST_FRAMES: usize = RATE_HZ as usize / 4;
const RADIUS_M: f32 = 0.8;

fn position_m(frame: usize) -> [f32; 3] {
    let (sine, cosine) = (TAU * frame as f32 / TURN_FRAMES as f32).sin_cos();
    [RADIUS_M * cosine, RADIUS_M * sine, 0.0]
}

fn main() -> Result<(), Box<dyn Error>> {
    let mut arguments = std::env::args_os().skip(1);
    let output = arguments.next().ok_or("usage: joc OUT.wav [HEAD.sofa]")?;
    let model = match arguments.next() {
        Some(sofa) => JocModel::from_sofa(sofa, true)?,
        None => JocModel::built_in()?,
    };
    model.warnings().iter().for_each(|warning| eprintln!("warning: {warning}"));
    let mut renderer = JocRenderer::new(Arc::new(model), RATE_HZ, 1, JocMode::default())?;

    let mut random = fastrand::Rng::with_seed(1);
    let envelope = |frame: usize| (1.0 - (frame % BURST_FRAMES) as f32 / BURST_FRAMES as f32).powi(8);
    let mut input: Vec<f32> = (0..TURN_FRAMES).map(|frame| 0.3 * envelope(frame) * (random.f32() - 0.5)).collect();
    input.resize(TURN_FRAMES + renderer.tail_frames(), 0.0);

    let (mut left, mut right) = (vec![0.0; input.len()], vec![0.0; input.len()]);
    renderer.start_object(0, position_m(0), JocProfile::Mid);
    let ears = left.chunks_mut(BLOCK_FRAMES).zip(right.chunks_mut(BLOCK_FRAMES));
    for (block, (input, (left, right))) in input.chunks(BLOCK_FRAMES).zip(ears).enumerate() {
        renderer.set_object(0, position_m(block * BLOCK_FRAMES), JocProfile::Mid);
        renderer.process(&[input], &[], [left, right]);
    }

    let sample_format = hound::SampleFormat::Float;
    let format = hound::WavSpec { channels: 2, sample_rate: RATE_HZ, bits_per_sample: 32, sample_format };
    let mut writer = hound::WavWriter::create(output, format)?;
    for (&left, &right) in left.iter().zip(&right).skip(renderer.latency_frames()) {
        writer.write_sample(left)?;
        writer.write_sample(right)?;
    }
    Ok(writer.finalize()?)
}
