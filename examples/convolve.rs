//! Plays clicks through a small room, swaps it for a hall from another thread, and prints the level over time.
//!
//! `cargo run --release --example convolve`

use std::thread;

use roomwalk::{Convolver, Fade, FadeCurve};

const RATE_HZ: usize = 48_000;
const BLOCK_FRAMES: usize = RATE_HZ / 10;

/// A stereo response: noise that falls by 60 dB in `decay_s`.
fn reverb(decay_s: f32) -> [Vec<f32>; 2] {
    let frames = (decay_s * RATE_HZ as f32) as usize;
    [1, 2].map(|seed| {
        let mut random = fastrand::Rng::with_seed(seed);
        (0..frames).map(|frame| (random.f32() - 0.5) * 0.001f32.powf(frame as f32 / frames as f32)).collect()
    })
}

/// Stands in for an audio callback: one click, then silence.
fn play_a_click(convolver: &mut Convolver, block_count: usize) {
    let (mut input, mut outputs) = ([0.0; BLOCK_FRAMES], [[0.0; BLOCK_FRAMES]; 2]);
    for block in 0..block_count {
        input[0] = if block == 0 { 1.0 } else { 0.0 };
        convolver.process(&input, &mut outputs);
        let power = outputs[0].iter().map(|sample| sample * sample).sum::<f32>() / BLOCK_FRAMES as f32;
        let level_db = (10.0 * power.log10()).max(-80.0);
        println!("{level_db:4.0} dB {}", "#".repeat((level_db + 80.0) as usize));
    }
}

fn main() -> roomwalk::Result<()> {
    // With three seconds of input remembered, the hall also rings with the click that came before it.
    let (mut convolver, mut sender) = Convolver::new(2, 3 * RATE_HZ)?;
    sender.send(&reverb(0.4))?;
    println!("A small room");
    play_a_click(&mut convolver, 6);

    // The sender does all the allocating and freeing, so it belongs on a thread that may wait.
    let worker = thread::spawn(move || {
        sender.set_fade(Fade { frames: RATE_HZ / 20, curve: FadeCurve::EqualPower });
        sender.send(&reverb(3.0))
    });
    worker.join().expect("the worker panicked")?;
    println!("A hall");
    play_a_click(&mut convolver, 20);
    Ok(())
}
