//! The whole engine in a traced room, workers included, beside one fixed response in fft-convolver.

use std::hint::black_box;
use std::sync::Arc;
use std::time::{Duration, Instant};

use fft_convolver::TwoStageFFTConvolver;
use roomwalk::internals::{Loader, ScenePlayer, Score};
use roomwalk::live::{self, Ambience, Control, Feed, Options, OutputFormat, Renderer, RoomControls, SourceOptions};
use roomwalk::{BakeMonitor, Scene};
use serde_json::{Value, json};

use crate::harness::{RATE_HZ, Table, cpu_time, figure, is_chosen, noise, ratio, resident_mb, time_in_turn};

pub const BLOCK_FRAMES: usize = 128;
const SECOND: usize = RATE_HZ as usize;
const SPEED_M_S: f64 = 1.4;
/// After this many seconds the convolvers have a whole tail's worth of input to work on.
const FILLING_S: usize = 3;
const WALK_S: usize = 12;
const PASSES: usize = 3;

pub fn score(scene: &Value) -> Arc<Score> {
    let scene = Scene::parse(&scene.to_string()).unwrap();
    let assets = Loader::new(RATE_HZ, &BakeMonitor::default()).assets(&scene).unwrap();
    Arc::new(Score::new(&scene, &assets, RATE_HZ, &mut Vec::new()).unwrap())
}

/// An offline player, which skips no rebuild however fast it is run, with noise on all its inputs.
pub struct Playback {
    pub player: ScenePlayer,
    input: Vec<f32>,
}

impl Playback {
    pub fn new(scene: &Value) -> Self {
        let mut player = ScenePlayer::new(score(scene)).unwrap();
        player.set_offline(true);
        Self { player, input: noise(SECOND, 1) }
    }

    pub fn play(&mut self, seconds: usize) {
        let mut ears = [[0.0; BLOCK_FRAMES]; 2];
        for block in (0..seconds).flat_map(|_| self.input.chunks(BLOCK_FRAMES)) {
            self.player.process(&[block; 16], black_box(&mut ears));
        }
    }
}

/// Back and forth between two places at a walking pace, turning at 45° a second.
fn pacing(ends: [[f64; 3]; 2], seconds: usize) -> Value {
    let leg_s = (0..3).map(|axis| (ends[0][axis] - ends[1][axis]).powi(2)).sum::<f64>().sqrt() / SPEED_M_S;
    let point =
        |leg: usize| json!({"t": leg as f64 * leg_s, "position": ends[leg % 2], "yaw": 45.0 * leg as f64 * leg_s});
    (0..=(seconds as f64 / leg_s).ceil() as usize).map(point).collect()
}

fn hall_walk(seconds: usize) -> Value {
    let path = pacing([[10.0, 1.0, 1.6], [38.0, -4.0, 1.6]], seconds);
    json!({"room": "concert-hall", "listener": {"path": path}, "sources": [{"input": 1}]})
}

/// A stereo response of 3 s, at the partition sizes that suit it best at this block length.
fn peer() -> impl FnMut() {
    let mut convolvers = [1, 2].map(|seed| {
        let mut convolver = TwoStageFFTConvolver::<f32>::default();
        convolver.init(BLOCK_FRAMES, 4_096, &noise(3 * SECOND, seed)).unwrap();
        convolver
    });
    let input = noise(SECOND, 0);
    let mut output = [0.0; BLOCK_FRAMES];
    move || {
        for block in input.chunks(BLOCK_FRAMES) {
            for convolver in &mut convolvers {
                convolver.process(block, black_box(&mut output)).unwrap();
            }
        }
    }
}

pub fn cpu() {
    let seconds = FILLING_S + WALK_S;
    let with = |key: &str, value: Value| {
        let mut scene = hall_walk(seconds);
        scene[key] = value;
        scene
    };
    let musician = |input: usize| {
        let y = input as f64 - 8.5;
        json!({"input": input, "path": pacing([[6.0 + 0.1 * y, 0.8 * y, 2.3], [12.0, -y, 2.3]], seconds)})
    };
    let next_room = json!({
        "room": "apartment", "sources": [{"input": 1, "position": [10.6, 5.4, 1.4]}],
        "listener": {"path": pacing([[2.0, 2.4, 1.6], [15.5, 2.6, 1.6]], seconds)},
    });
    let cases = [
        ("Hall, walking and turning", hall_walk(seconds)),
        ("Hall, turning", with("listener", json!({"path": [{"t": 0}, {"t": seconds, "yaw": 45 * seconds}]}))),
        ("Hall, standing", with("listener", json!({}))),
        ("Apartment, past an open door", next_room),
        ("Hall, 16 sources, all walking", with("sources", (1..=16).map(musician).collect())),
    ];
    let headings =
        ["Scene                        ", "% of a core", "Peer's", "Ratio", "Rebuilds a second", "Memory, MB"];
    let table = Table::new("Binaural, at block 128. The peer plays one fixed stereo response of 3 s", &headings);
    for (name, scene) in cases.into_iter().filter(|(name, _)| is_chosen(name)) {
        let mut playback = Playback::new(&scene);
        let mut peer = peer();
        let mut rebuild_count = 0;
        // Places differ in cost, so the same walk is repeated, and each of its seconds keeps its shortest time.
        let mut shortest_s = [[f64::INFINITY; 2]; WALK_S];
        for _ in 0..PASSES {
            playback.player.reset();
            playback.play(FILLING_S);
            let first_count = playback.player.rebuild_count();
            for [ours_s, peer_s] in &mut shortest_s {
                *ours_s = ours_s.min(cpu_time(|| playback.play(1)).as_secs_f64());
                *peer_s = peer_s.min(cpu_time(&mut peer).as_secs_f64());
            }
            rebuild_count = playback.player.rebuild_count() - first_count;
        }
        let percent = |who: usize| 100.0 * shortest_s.iter().map(|times_s| times_s[who]).sum::<f64>() / WALK_S as f64;
        let ours = percent(0);
        let theirs = percent(1);
        let rate = rebuild_count as f64 / WALK_S as f64;
        let memory = figure(resident_mb());
        table.row(&[name.to_owned(), figure(ours), figure(theirs), ratio(ours, theirs), format!("{rate:.1}"), memory]);
    }
}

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

/// A listener in real time is teleported back and forth, and compared with two who have stood in those places all along.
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
