mod precision;
mod sound;
mod stream;

use super::*;
use crate::joc::model::tests::model;
use crate::testing::RATE_HZ;

const FRONT: Vec3 = Vec3::new(1.5, 0.0, 0.0);
const LEFT: Vec3 = Vec3::new(0.0, 1.5, 0.0);

fn renderer(rate_hz: u32, object_count: usize, mode: JocMode) -> JocRenderer {
    JocRenderer::new(model(), rate_hz, object_count, mode).unwrap()
}

/// A unit impulse at `frame`.
fn click(frame: usize, frames: usize) -> Vec<f32> {
    (0..frames).map(|index| f32::from(index == frame)).collect()
}

/// Plays `input` on object 0, calling `control` before each tick with its first frame.
fn play(renderer: &mut JocRenderer, input: &[f32], mut control: impl FnMut(&mut JocRenderer, usize)) -> [Vec<f32>; 2] {
    let [mut left, mut right] = [vec![0.0; input.len()], vec![0.0; input.len()]];
    for start in (0..input.len()).step_by(TICK_FRAMES) {
        let span = start..input.len().min(start + TICK_FRAMES);
        control(renderer, start);
        renderer.process(&[&input[span.clone()]], &[], [&mut left[span.clone()], &mut right[span]]);
    }
    [left, right]
}

fn play_at(position_m: Vec3, profile: Profile, mode: JocMode, input: &[f32]) -> [Vec<f32>; 2] {
    let mut renderer = renderer(RATE_HZ, 1, mode);
    renderer.start_object(0, position_m, profile);
    play(&mut renderer, input, |_, _| ())
}

/// A point that circles the head at 180° a second.
fn circling(frame: usize, rate_hz: u32) -> Vec3 {
    let (sine, cosine) = (std::f32::consts::PI * frame as f32 / rate_hz as f32).sin_cos();
    1.5 * Vec3::new(cosine, sine, 0.0)
}
