//! Stretches a response in time as a larger room would, keeping its spectrum, its energy and its direct sound.
//!
//! Playing the response slower would also make it duller. Instead, short grains are moved to their new times. Each gets
//! a random sign, so that the sound which neighbouring grains have in common does not add up to a comb filter.

use std::f32::consts::PI;

/// The grains' spacing and half their length: long enough to hold bass, short enough to place a reflection.
const HOP_S: f32 = 0.008;
/// The direct sound: this time after the onset stays in place. The reflections fade in over its second half.
const DIRECT_S: f32 = 0.004;

/// Stretches equally long channels after `onset`, to at most `max_frames` in all.
pub fn stretch(channels: &mut [Vec<f32>], onset: usize, scale: f32, rate_hz: u32, max_frames: usize) {
    let [hop, direct_frames] = [HOP_S, DIRECT_S].map(|time_s| (time_s * rate_hz as f32) as usize);
    let window: Vec<f32> = (0..2 * hop).map(|frame| (PI * frame as f32 / (2 * hop) as f32).sin()).collect();
    let old_frames = channels[0].len() - onset;
    let new_frames = (old_frames as f64 * f64::from(scale)) as usize;
    let new_frames = new_frames.min(max_frames.saturating_sub(onset)).max(direct_frames);

    let mut energies = [0.0; 2];
    let mut stretched = Vec::with_capacity(channels.len());
    for channel in &mut *channels {
        let reflections = take_reflections(channel, onset, direct_frames, hop);
        let moved = move_grains(&reflections, &window, scale, new_frames);
        energies = [energies[0] + energy(&reflections), energies[1] + energy(&moved[hop..hop + new_frames])];
        stretched.push(moved);
    }
    // One gain for all, which keeps the balance between the channels.
    let gain = if energies[1] > 0.0 { (energies[0] / energies[1]).sqrt() as f32 } else { 0.0 };
    for (channel, moved) in channels.iter_mut().zip(stretched) {
        channel.resize(onset + new_frames, 0.0);
        for (sum, sample) in channel[onset..].iter_mut().zip(&moved[hop..]) {
            *sum += sample * gain;
        }
    }
}

fn energy(signal: &[f32]) -> f64 {
    // Short sums in single precision are quick, and exact enough.
    signal.chunks(256).map(|part| f64::from(part.iter().map(|sample| sample * sample).sum::<f32>())).sum()
}

/// Leaves the direct sound in `channel` and returns the rest, from `lead_frames` before the onset.
fn take_reflections(channel: &mut Vec<f32>, onset: usize, direct_frames: usize, lead_frames: usize) -> Vec<f32> {
    let mut reflections = vec![0.0; lead_frames];
    reflections.extend_from_slice(&channel[onset..]);
    channel.truncate(onset + direct_frames);
    for (frame, (direct, reflected)) in channel[onset..].iter_mut().zip(&mut reflections[lead_frames..]).enumerate() {
        *reflected *= (2.0 * frame as f32 / direct_frames as f32 - 1.0).max(0.0);
        *direct -= *reflected;
    }
    reflections
}

/// Input and output both begin half a grain before the onset. The output runs on past `frames`.
fn move_grains(source: &[f32], window: &[f32], scale: f32, frames: usize) -> Vec<f32> {
    let hop = window.len() / 2;
    let mut moved = vec![0.0; frames + 3 * hop];
    let mut random = fastrand::Rng::with_seed(1);
    for start in (0..frames + hop).step_by(hop) {
        let sign = if start == 0 || random.bool() { 1.0 } else { -1.0 };
        let grain = source.get((start as f64 / f64::from(scale)) as usize..).unwrap_or_default();
        for ((sum, weight), sample) in moved[start..].iter_mut().zip(window).zip(grain) {
            *sum += sign * weight * sample;
        }
    }
    moved
}
