//! A traced room as a listener meets it: how soon it is ready, how soon it follows a jump, and its memory over an hour.

use std::sync::Arc;
use std::time::{Duration, Instant};

use roomwalk::internals::ScenePlayer;
use roomwalk::live::{self, Ambience, Control, Feed, Options, OutputFormat, Renderer, RoomControls, SourceOptions};
use serde_json::json;

use crate::harness::{RATE_HZ, Table, cpu_time, figure, noise, resident_mb, time_in_turn};
use crate::scenes::{BLOCK_FRAMES, Playback, hall_walk, score};

pub fn start() {
    let headings = ["Room        ", "Loading", "First player", "Another", "Reset"];
    let table = Table::new("ms of CPU for a scene of two sources, with nothing in memory at first", &headings);
    for room in ["studio", "apartment", "concert-hall", "cathedral"] {
        let scene = json!({"room": room, "sources": [{"input": 1}, {"input": 2}]});
        let [loading_s] = time_in_turn(3, [&mut || drop(score(&scene))]);
        let score = score(&scene);
        let mut build = || drop(ScenePlayer::new(Arc::clone(&score)));
        let [first_s] = time_in_turn(3, [&mut build]);
        let mut playback = Playback::new(&scene);
        let [another_s] = time_in_turn(3, [&mut build]);
        playback.play(3);
        let reset_s = cpu_time(|| playback.player.reset()).as_secs_f64();
        let times = [loading_s, first_s, another_s, reset_s].map(|time_s| figure(1e3 * time_s));
        table.row(&[&[room.to_owned()], &times[..]].concat());
    }
}

/// The early reflections alone, with no time of flight to wait for, for a listener who starts at `place`.
fn early_reflections(room: &str, source: [f32; 3], place: [f32; 3], offline: bool) -> (Control, Renderer) {
    let mut options = Options::new(RATE_HZ);
    options.ambience = Ambience::Room(room.into());
    options.input_count = 1;
    options.offline = offline;
    options.format = OutputFormat::Omni;
    options.limiter = None;
    options.spatializer.propagation_delay = false;
    let mut controls = RoomControls::default();
    controls.direct_db = -100.0;
    controls.late_db = -100.0;
    let (mut control, renderer) = live::open(options).unwrap();
    control.set_room_controls(controls).unwrap();
    control.set_listener(place, [0.0; 3]).unwrap();
    control.create_source(Feed::Input(0), source, &SourceOptions::default()).unwrap();
    (control, renderer)
}

/// A listener in real time is teleported back and forth, and compared with two who have stood in those places all
/// along.
pub fn latency() {
    /// Blocks between teleports: out of step with the engine's grid.
    const STAY: usize = 151;
    const TELEPORTS: usize = 15;
    let title = "ms from a teleport until the early reflections are those of the new place, to -10 dB";
    let table = Table::new(title, &["Room        ", "Median", "Worst"]);
    let block_time = Duration::from_secs_f64(BLOCK_FRAMES as f64 / f64::from(RATE_HZ));
    let input = noise((TELEPORTS + 1) * STAY * BLOCK_FRAMES, 1);
    let hear = |renderer: &mut Renderer, block: &[f32]| {
        let mut output = [[0.0; BLOCK_FRAMES]];
        renderer.process(&[block], &mut output);
        output[0]
    };
    for (room, source, places) in [
        ("apartment", [4.3, 2.3, 1.5], [[1.8, 3.9, 1.6], [7.5, 2.5, 1.6]]),
        ("concert-hall", [6.8, 1.2, 2.3], [[14.8, 1.2, 1.6], [11.0, -7.0, 1.6]]),
    ] {
        let references = places.map(|place| {
            let (_, mut renderer) = early_reflections(room, source, place, true);
            input.chunks(BLOCK_FRAMES).map(|block| hear(&mut renderer, block)).collect::<Vec<_>>()
        });
        let (mut control, mut renderer) = early_reflections(room, source, places[0], false);
        let mut waits = Vec::new();
        let start = Instant::now();
        for (number, block) in input.chunks(BLOCK_FRAMES).enumerate() {
            let stay = number / STAY;
            if number > 0 && number.is_multiple_of(STAY) {
                control.teleport_listener(places[stay % 2], [0.0; 3]).unwrap();
            }
            let heard = hear(&mut renderer, block);
            let wanted = references[stay % 2][number];
            let error: f32 = heard.iter().zip(wanted).map(|(heard, wanted)| (heard - wanted).powi(2)).sum();
            let has_arrived = error < 0.1 * wanted.iter().map(|sample| sample * sample).sum::<f32>();
            if waits.len() < stay && (has_arrived || number % STAY == STAY - 1) {
                waits.push(number % STAY + 1);
            }
            std::thread::sleep((start + block_time * (number as u32 + 1)).saturating_duration_since(Instant::now()));
        }
        waits.sort_unstable();
        let in_ms = |rank: usize| figure(1e3 * block_time.as_secs_f64() * waits[rank] as f64);
        table.row(&[room.to_owned(), in_ms(TELEPORTS / 2), in_ms(TELEPORTS - 1)]);
    }
}

/// Random places, so that the walk never stops finding new ones.
pub fn hour() {
    let mut random = fastrand::Rng::with_seed(1);
    let mut place = || [10.0 + 28.0 * random.f64(), 18.0 * random.f64() - 9.0, 1.2 + random.f64()];
    let mut scene = hall_walk(0);
    scene["listener"]["path"] = (0..=360).map(|leg| json!({"t": 10 * leg, "position": place()})).collect();
    let mut playback = Playback::new(&scene);
    let table = Table::new("Walking in the concert hall", &["Minutes", "Memory, MB"]);
    for minutes in (10..=60).step_by(10) {
        playback.play(600);
        table.row(&[minutes.to_string(), figure(resident_mb())]);
    }
}
