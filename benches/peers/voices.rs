//! Binaural voices beside sofar's renderer, and what the decoders and a first start cost.

use std::hint::black_box;
use std::sync::Arc;

use glam::Vec3;
use roomwalk::internals::{AmbisonicDecoder, Hrtf, HrtfSet, SILENT_TICK, TICK_FRAMES, Tick, VoiceRenderer};
use sofar::filter::Filter;
use sofar::render::{FilterTransition, Renderer, RendererPlan};

use crate::harness::{RATE_HZ, Table, figure, noise, ratio, time_in_turn};

const BLOCK_FRAMES: usize = 128;
const BLOCKS: usize = 75;
pub const PASS_S: f64 = (BLOCKS * BLOCK_FRAMES) as f64 / RATE_HZ as f64;
const PASSES: usize = 15;
const ALLOCATED_VOICES: usize = 200;

pub fn default_hrtf() -> Hrtf {
    Hrtf::new(&HrtfSet::built_in("ku100").unwrap(), RATE_HZ, true).unwrap()
}

fn noise_ticks(count: usize) -> Vec<Tick> {
    noise(count * TICK_FRAMES, 1).as_chunks().0.to_vec()
}

/// Each voice circles at its own height, at 360° a second.
fn direction(voice: usize, block: usize) -> Vec3 {
    let azimuth = voice as f32 + std::f32::consts::TAU * (block * BLOCK_FRAMES) as f32 / RATE_HZ as f32;
    Vec3::new(azimuth.cos(), azimuth.sin(), 0.7 * (voice as f32).sin()).normalize()
}

fn ours(hrtf: &Arc<Hrtf>, voice_count: usize, is_moving: bool) -> impl FnMut() {
    let mut renderer = VoiceRenderer::new(hrtf.clone(), ALLOCATED_VOICES);
    let inputs = noise_ticks(ALLOCATED_VOICES);
    for voice in 0..voice_count {
        renderer.start(voice, direction(voice, 0), 2.0);
    }
    let paths: Vec<Vec<Vec3>> =
        (0..BLOCKS).map(|block| (0..voice_count).map(|voice| direction(voice, block)).collect()).collect();
    move || {
        for directions in &paths {
            if is_moving {
                for (voice, &direction) in directions.iter().enumerate() {
                    renderer.aim(voice, direction, 2.0);
                }
            }
            for _ in 0..BLOCK_FRAMES / TICK_FRAMES {
                let mut ears = [SILENT_TICK; 2];
                renderer.process(0..TICK_FRAMES, &inputs, &mut ears);
                black_box(ears);
            }
        }
    }
}

/// sofar plays the very same responses. They are looked up beforehand, so unlike Roomwalk it pays nothing for that.
pub fn sofar(hrtf: &Hrtf, voice_count: usize, is_moving: bool, transition: FilterTransition) -> impl FnMut() + use<> {
    let plan = RendererPlan::builder(hrtf.tail_frames()).with_partition_len(BLOCK_FRAMES).build().unwrap();
    let filter = |voice, block| {
        let [left, right] = hrtf.response(direction(voice, block), 2.0).map(Vec::into_boxed_slice);
        Filter { left, right, ldelay: 0.0, rdelay: 0.0 }
    };
    let paths: Vec<Vec<Filter>> =
        (0..BLOCKS).map(|block| (0..voice_count).map(|voice| filter(voice, block)).collect()).collect();
    let renderer = Renderer::builder(&plan).with_filter_transition(transition).build().unwrap();
    let mut renderers = vec![renderer; voice_count];
    let input = noise(BLOCK_FRAMES, 1);
    for (renderer, filter) in renderers.iter_mut().zip(&paths[0]) {
        renderer.set_filter(filter).unwrap();
    }
    move || {
        for filters in &paths {
            let (mut left, mut right) = ([0.0; BLOCK_FRAMES], [0.0; BLOCK_FRAMES]);
            for (renderer, filter) in renderers.iter_mut().zip(filters) {
                if is_moving {
                    renderer.set_filter(filter).unwrap();
                }
                renderer.process_block_add(&input, &mut left, &mut right).unwrap();
            }
            black_box((left, right));
        }
    }
}

pub fn voices() {
    let hrtf = Arc::new(default_hrtf());
    let table = Table::new(
        &format!("ms of CPU per voice and second; {} taps, block {BLOCK_FRAMES}", hrtf.tail_frames()),
        &["Voices     ", "Roomwalk", "sofar, crossfading", "Ratio", "sofar, switching", "Ratio"],
    );
    for (voice_count, is_moving) in [(1, true), (16, true), (64, true), (1, false), (16, false)] {
        let [ours_s, fading_s, switching_s] = time_in_turn(
            PASSES,
            [
                &mut ours(&hrtf, voice_count, is_moving),
                &mut sofar(&hrtf, voice_count, is_moving, FilterTransition::crossfade(BLOCK_FRAMES)),
                &mut sofar(&hrtf, voice_count, is_moving, FilterTransition::default()),
            ],
        );
        let per_voice = |pass_s: f64| figure(1e3 * pass_s / PASS_S / voice_count as f64);
        table.row(&[
            format!("{voice_count}, {}", if is_moving { "moving" } else { "at rest" }),
            per_voice(ours_s),
            per_voice(fading_s),
            ratio(fading_s, ours_s),
            per_voice(switching_s),
            ratio(switching_s, ours_s),
        ]);
    }
}

pub fn decoders() {
    let hrtf = default_hrtf();
    let table = Table::new("ms of CPU per second", &["Order", "Sounding", "Silent"]);
    for order in 1..=3 {
        let decode = |bus: Vec<Tick>| {
            let mut decoder = AmbisonicDecoder::new(&hrtf, order);
            move || {
                for _ in 0..BLOCKS * BLOCK_FRAMES / TICK_FRAMES {
                    decoder.process(0..TICK_FRAMES, &bus, black_box(&mut [SILENT_TICK; 2]));
                }
            }
        };
        let times_s = time_in_turn(PASSES, [&mut decode(noise_ticks(16)), &mut decode(vec![SILENT_TICK; 16])]);
        let [sounding, silent] = times_s.map(|pass_s| figure(1e3 * pass_s / PASS_S));
        table.row(&[order.to_string(), sounding, silent]);
    }
}

pub fn start() {
    let set = HrtfSet::built_in("ku100").unwrap();
    let table = Table::new("ms of CPU for the KU 100", &["Rate, Hz", "Unpacking", "Responses", "With both decoders"]);
    for rate_hz in [48_000, 96_000, 192_000] {
        let prepare = || Hrtf::new(&set, rate_hz, true).unwrap();
        let with_decoders = |hrtf: Hrtf| [2, 3].map(|order| AmbisonicDecoder::new(&hrtf, order));
        let times_s = time_in_turn(
            3,
            [&mut || drop(black_box(HrtfSet::built_in("ku100"))), &mut || drop(black_box(prepare())), &mut || {
                drop(black_box(with_decoders(prepare())))
            }],
        );
        let [unpacking, responses, everything] = times_s.map(|time_s| figure(1e3 * time_s));
        table.row(&[rate_hz.to_string(), unpacking, responses, everything]);
    }
}
