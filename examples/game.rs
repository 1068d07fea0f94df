//! A game's sound in outline: a drone circles a courtyard while the player walks and drops stones.
//!
//! `cargo run --release --example game` writes `game.wav`. With a sound card, the renderer goes into its callback.

use std::f32::consts::TAU;

use roomwalk::live::{self, Ambience, Feed, Options, SoundSettings, SourceOptions};

const RATE_HZ: u32 = 48_000;
const VIDEO_FRAMES_PER_S: usize = 60;
const BLOCK_FRAMES: usize = RATE_HZ as usize / VIDEO_FRAMES_PER_S;
const LENGTH_S: usize = 10;
const EFFECTS_BUS: usize = 1;

/// A game would call `Control::load_sound` with a file.
fn synthesize(length_s: f32, sample_at: impl Fn(f32) -> f32) -> Vec<f32> {
    (0..(length_s * RATE_HZ as f32) as usize).map(|frame| sample_at(frame as f32 / RATE_HZ as f32)).collect()
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut options = Options::new(RATE_HZ);
    options.ambience = Ambience::Room("courtyard".into());
    // Only for a file, which is written faster than the room's workers expect. Never in an audio callback.
    options.offline = true;
    let (mut control, mut renderer) = live::open(options)?;

    let buzz = synthesize(1.0, |t| (1..30).map(|n| 0.2 * (TAU * 140.0 * n as f32 * t).sin() / n as f32).sum());
    let buzz = control.add_sound(&buzz, RATE_HZ, SoundSettings::default())?;
    let mut varied = SoundSettings::default();
    (varied.pitch_variation, varied.gain_variation, varied.max_instances) = (3.0, 0.4, 4);
    let knock =
        synthesize(0.1, |t| 0.5 * (TAU * 900.0 * t + 3.0 * (TAU * 1_370.0 * t).sin()).sin() * (-90.0 * t).exp());
    let knock = control.add_sound(&knock, RATE_HZ, varied)?;

    let drone_at = |t: f32| [10.0 + 7.0 * t.cos(), 7.5 + 5.0 * t.sin(), 3.0];
    let drone = control.create_source(Feed::Loop(buzz), drone_at(0.0), &SourceOptions::default())?;
    let mut effect = SourceOptions::default();
    effect.bus = EFFECTS_BUS;
    control.set_bus_gain(EFFECTS_BUS, -3.0)?;

    let spec = hound::WavSpec {
        channels: 2,
        sample_rate: RATE_HZ,
        bits_per_sample: 32,
        sample_format: hound::SampleFormat::Float,
    };
    let mut file = hound::WavWriter::create("game.wav", spec)?;
    for video_frame in 0..LENGTH_S * VIDEO_FRAMES_PER_S {
        // The game's thread, once a video frame.
        let t = video_frame as f32 / VIDEO_FRAMES_PER_S as f32;
        control.set_listener([2.0 + t, 4.0, 1.6], [20.0 * t.sin(), 0.0, 0.0])?;
        control.move_source(drone, drone_at(t))?;
        if video_frame % 40 == 0 {
            control.play_at(knock, [3.0 + t, 4.0 + (3.0 * t).sin(), 0.1], &effect)?;
        }
        if video_frame == (LENGTH_S - 2) * VIDEO_FRAMES_PER_S {
            println!("{:?}", control.stats());
            control.stop(drone)?;
        }

        // The audio callback, with blocks of any length.
        let mut ears = [[0.0; BLOCK_FRAMES]; 2];
        renderer.process(&[], &mut ears);
        for (&left, &right) in ears[0].iter().zip(&ears[1]) {
            file.write_sample(left)?;
            file.write_sample(right)?;
        }
    }
    Ok(file.finalize()?)
}
