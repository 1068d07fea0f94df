//! The plugin as a session has it: how soon it sounds, what many linked inserts cost, and the editor's frame.

use std::sync::Arc;
use std::time::{Duration, Instant};

use cpu_time::ThreadTime;
use nice_plug::context::gui::{GuiContext, GuiContextInner};
use nice_plug::prelude::{ParamPtr, PluginApi, PluginState};
use roomwalk::Scene;
use roomwalk::internals::{Kind, Processor, editor_without_window};
use serde_json::{Value, json};

use crate::harness::{RATE_HZ, Table, cpu_time, figure, is_chosen, noise, resident_mb};

const BLOCK_FRAMES: usize = 128;
const LONG_BLOCK_FRAMES: usize = 512;

fn play_block(insert: &mut Processor, input: &[f32]) {
    let mut channels = [[0.0; LONG_BLOCK_FRAMES]; 2];
    channels[0][..input.len()].copy_from_slice(input);
    insert.process(&mut channels.each_mut().map(|channel| &mut channel[..input.len()]), None, std::iter::empty());
}

fn mono_insert(scene: &Value) -> Processor {
    let mut insert = Processor::new(Kind::Insert);
    let scene = Scene::parse(&scene.to_string()).unwrap();
    insert.instance().edit(|project| {
        project.open_scene(scene);
    });
    insert.activate(RATE_HZ, 1).unwrap();
    insert.instance().wait_for_load(Duration::MAX);
    insert
}

pub fn start() {
    let table = Table::new("A new insert, in ms of the clock", &["Others open", "Made, as for a scan", "Sounding"]);
    let mut open = Vec::new();
    for others in 0..2 {
        let mut shortest = [Duration::MAX; 2];
        for _ in 0..5 {
            open.truncate(others);
            let start = Instant::now();
            let insert = open.push_mut(Processor::new(Kind::Insert));
            let made = start.elapsed();
            insert.activate(RATE_HZ, 2).unwrap();
            insert.instance().wait_for_load(Duration::MAX);
            play_block(insert, &noise(BLOCK_FRAMES, 1));
            shortest = [shortest[0].min(made), shortest[1].min(start.elapsed())];
        }
        table.row(&[[others.to_string()].as_slice(), &shortest.map(|time| figure(1e3 * time.as_secs_f64()))].concat());
    }
}

/// Plays a second at the pace of real time, so that the workers are asked as often as they would be. Returns the CPU
/// time, in per cent of that second.
fn play_a_second(inserts: &mut [Processor], input: &[f32], block_frames: usize) -> f64 {
    let start = Instant::now();
    let cpu_used = cpu_time(|| {
        for (block, count) in input.chunks(block_frames).zip(1..) {
            for insert in inserts.iter_mut() {
                play_block(insert, block);
            }
            let due = Duration::from_secs_f64((count * block_frames) as f64 / f64::from(RATE_HZ));
            std::thread::sleep(due.saturating_sub(start.elapsed()));
        }
    });
    100.0 * cpu_used.as_secs_f64()
}

pub fn linked() {
    /// The first second is not counted: it has the first responses, and the memory's first touch.
    const SECONDS: usize = 9;
    let headings = ["Room        ", "Inserts", "% of a core, block 128", "Block 512", "The process, MB"];
    let table = Table::new("Linked mono inserts and a walking listener, workers included", &headings);
    let input = noise(RATE_HZ as usize, 1);
    for (room, walk, sources_origin) in
        [("studio", [[1.5, 2.0], [4.5, 6.0]], [6.2, 4.1]), ("concert-hall", [[22.0, -3.0], [12.0, 2.0]], [6.8, 1.2])]
    {
        for count in [1, 12, 32].into_iter().filter(|count| is_chosen(&format!("{count} in {room}"))) {
            let path = [0, 1]
                .map(|end| json!({"t": end * SECONDS, "position": [walk[end][0], walk[end][1], 1.7], "yaw": 90 * end}));
            let place = |index: usize| {
                [sources_origin[0] + 0.3 * (index % 3) as f64, sources_origin[1] + 0.3 * (index / 3) as f64 - 1.5, 2.2]
            };
            let scene = |index| json!({"room": room, "listener": {"path": path}, "sources": [{"input": 1, "position": place(index)}]});
            let mut inserts: Vec<Processor> = (0..count).map(|index| mono_insert(&scene(index))).collect();
            inserts[0].instance().share_scene("Stage");
            for insert in &inserts[1..] {
                insert.instance().join_scene(insert.instance().open_scenes()[0].id);
            }
            play_a_second(&mut inserts, &input, LONG_BLOCK_FRAMES);
            let mut percents = [0.0; 2];
            for second in 1..SECONDS {
                let block_frames = [BLOCK_FRAMES, LONG_BLOCK_FRAMES][second % 2];
                percents[second % 2] += play_a_second(&mut inserts, &input, block_frames) / (SECONDS / 2) as f64;
            }
            let [short, long] = percents.map(figure);
            table.row(&[room.to_owned(), count.to_string(), short, long, figure(resident_mb())]);
        }
    }
}

struct NullHost;

impl GuiContextInner for NullHost {
    fn plugin_api(&self) -> PluginApi {
        PluginApi::Clap
    }
    unsafe fn raw_begin_set_parameter(&self, _: ParamPtr) {}
    unsafe fn raw_set_parameter_normalized(&self, _: ParamPtr, _: f32) {}
    unsafe fn raw_end_set_parameter(&self, _: ParamPtr) {}
    fn get_state(&self) -> PluginState {
        unreachable!("the editor has the instance")
    }
    fn set_state(&self, _: PluginState) {}
    fn request_restart(&self) {}
}

/// `ROOMWALK_BENCH_ROOM` names a room file or a bundle in place of the cathedral.
pub fn editor() {
    let room = std::env::var("ROOMWALK_BENCH_ROOM").unwrap_or_else(|_| "cathedral".to_owned());
    let places = noise(2_000, 1);
    let source =
        |[x, y]: &[f32; 2]| json!({"audio": "factory:drips", "loop": true, "position": [20.0 + 15.0 * x, 8.0 * y, 2]});
    let mut insert =
        mono_insert(&json!({"room": room, "sources": places.as_chunks().0.iter().map(source).collect::<Vec<_>>()}));
    let context = egui::Context::default();
    let mut show = editor_without_window(insert.instance(), GuiContext::new(Arc::new(NullHost)), &context);
    let screen_rect = Some(egui::Rect::from_min_size(egui::Pos2::ZERO, egui::vec2(1_920.0, 1_200.0)));
    let frame = |_| {
        play_block(&mut insert, &[0.0; BLOCK_FRAMES]);
        std::thread::sleep(Duration::from_millis(20));
        let start = ThreadTime::now();
        let mut output = context.run_ui(egui::RawInput { screen_rect, ..Default::default() }, &mut show);
        output.textures_delta.clear();
        std::hint::black_box(context.tessellate(output.shapes, output.pixels_per_point));
        1e3 * start.elapsed().as_secs_f64()
    };
    // The first frames make the fonts and wait for the pictures.
    let mut times_ms: Vec<f64> = (0..250).map(frame).collect::<Vec<_>>().split_off(100);
    times_ms.sort_by(f64::total_cmp);
    let table = Table::new(
        "A frame of the editor at 1920 by 1200 with 1,000 sources, laid out and tessellated",
        &["Median, ms", "Longest, ms"],
    );
    table.row(&[figure(times_ms[times_ms.len() / 2]), figure(times_ms[times_ms.len() - 1])]);
}
