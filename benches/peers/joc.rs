//! The object renderer beside sofar's, which convolves each object with its own pair of responses.

use std::f32::consts::PI;
use std::hint::black_box;
use std::sync::Arc;

use glam::Vec3;
use roomwalk::internals::{Hrtf, HrtfSet};
use roomwalk::{JocMode, JocModel, JocProfile, JocRenderer};
use sofar::filter::Filter;
use sofar::render::{FilterTransition, Renderer, RendererPlan};

use crate::harness::{RATE_HZ, Table, figure, noise, ratio, time_in_turn};

const BLOCK_FRAMES: usize = 512;
const BLOCKS: usize = 24;
const PASSES: usize = 25;
const DISTANCE_M: f32 = 2.0;

/// Each object circles at its own height, at about 180° a second.
fn direction(object: usize, block: usize) -> Vec3 {
    let azimuth = object as f32 + PI * (block * BLOCK_FRAMES) as f32 / RATE_HZ as f32;
    Vec3::new(azimuth.cos(), azimuth.sin(), 0.7 * (object as f32).sin()).normalize()
}

/// `[block][object]`
fn paths<T>(object_count: usize, at: impl Fn(Vec3) -> T) -> Vec<Vec<T>> {
    (0..BLOCKS).map(|block| (0..object_count).map(|object| at(direction(object, block))).collect()).collect()
}

/// Roomwalk's renderer with the LFE and the room, and `allocated - sounding` objects that are stopped.
fn ours(model: &Arc<JocModel>, rate_hz: u32, sounding: usize, allocated: usize) -> impl FnMut() + use<> {
    let mut renderer = JocRenderer::new(model.clone(), rate_hz, allocated, JocMode::default()).unwrap();
    let inputs: Vec<Vec<f32>> = (0..=sounding).map(|seed| noise(BLOCK_FRAMES, seed as u64)).collect();
    let paths = paths(sounding, |direction| DISTANCE_M * direction);
    for (object, &position) in paths[0].iter().enumerate() {
        renderer.start_object(object, position, JocProfile::Mid);
    }
    move || {
        for positions in &paths {
            let (mut left, mut right) = ([0.0; BLOCK_FRAMES], [0.0; BLOCK_FRAMES]);
            for (object, &position) in positions.iter().enumerate() {
                renderer.set_object(object, position, JocProfile::Mid);
            }
            renderer.process(&inputs[1..], &inputs[0], [&mut left, &mut right]);
            black_box((left, right));
        }
    }
}

/// sofar's renderer without an LFE or a room, and with its responses looked up beforehand.
fn sofar(hrtf: &Hrtf, object_count: usize, transition: FilterTransition) -> impl FnMut() + use<> {
    let plan = RendererPlan::builder(hrtf.tail_frames()).with_partition_len(BLOCK_FRAMES).build().unwrap();
    let paths = paths(object_count, |direction| {
        let [left, right] = hrtf.response(direction, DISTANCE_M).map(Vec::into_boxed_slice);
        Filter { left, right, ldelay: 0.0, rdelay: 0.0 }
    });
    let renderer = Renderer::builder(&plan).with_filter_transition(transition).build().unwrap();
    let mut renderers = vec![renderer; object_count];
    let input = noise(BLOCK_FRAMES, 1);
    move || {
        for filters in &paths {
            let (mut left, mut right) = ([0.0; BLOCK_FRAMES], [0.0; BLOCK_FRAMES]);
            for (renderer, filter) in renderers.iter_mut().zip(filters) {
                renderer.set_filter(filter).unwrap();
                renderer.process_block_add(&input, &mut left, &mut right).unwrap();
            }
            black_box((left, right));
        }
    }
}

pub fn objects() {
    let model = Arc::new(JocModel::built_in().unwrap());
    let set = HrtfSet::built_in("ku100").unwrap();
    let table = Table::new(
        &format!("ms of CPU per second for moving objects; block {BLOCK_FRAMES}"),
        &["Objects  ", "Rate, Hz", "Roomwalk", "Real time", "sofar, crossfading", "Ratio", "sofar, switching", "Ratio"],
    );
    let cases = [(15, 15, RATE_HZ), (15, 300, RATE_HZ), (118, 118, RATE_HZ), (15, 15, 44_100), (15, 15, 96_000)];
    for (sounding, allocated, rate_hz) in cases {
        let hrtf = Hrtf::new(&set, rate_hz, true).unwrap();
        let [ours_s, fading_s, switching_s] = time_in_turn(
            PASSES,
            [
                &mut ours(&model, rate_hz, sounding, allocated),
                &mut sofar(&hrtf, sounding, FilterTransition::crossfade(BLOCK_FRAMES)),
                &mut sofar(&hrtf, sounding, FilterTransition::default()),
            ],
        );
        let audio_s = (BLOCKS * BLOCK_FRAMES) as f64 / f64::from(rate_hz);
        let per_second = |pass_s: f64| figure(1e3 * pass_s / audio_s);
        table.row(&[
            format!("{sounding} of {allocated}"),
            rate_hz.to_string(),
            per_second(ours_s),
            ratio(audio_s, ours_s),
            per_second(fading_s),
            ratio(fading_s, ours_s),
            per_second(switching_s),
            ratio(switching_s, ours_s),
        ]);
    }
}

pub fn fit() {
    let [fit_s] = time_in_turn(3, [&mut || drop(black_box(JocModel::built_in()))]);
    Table::new("ms of CPU", &["Unpacking and fitting the KU 100"]).row(&[figure(1e3 * fit_s)]);
}
