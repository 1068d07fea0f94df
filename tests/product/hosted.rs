//! The CLAP in a host that treats it roughly.

use std::sync::Mutex;

use roomwalk::Scene;
use roomwalk::internals::{Activation, Bundle, HostedPlugin, clap_state};

use crate::allocation_trap::without_allocating;
use crate::{built_plugin, energy, residual_db};

const PLUGINS: [(&str, usize); 2] = [("org.roomwalk.roomwalk", 2), ("org.roomwalk.bus", 16)];
const BLOCK_FRAMES: usize = 256;

/// One test counts the process's threads, so they take turns.
static TURN: Mutex<()> = Mutex::new(());

fn activation(rate_hz: u32, is_offline: bool) -> Activation {
    Activation { rate_hz, max_block_frames: BLOCK_FRAMES, is_offline }
}

fn noise(frames: usize) -> Vec<f32> {
    let mut random = fastrand::Rng::with_seed(1);
    (0..frames).map(|_| random.f32() - 0.5).collect()
}

/// The left output, with `input` on the first two inputs.
fn play(plugin: &mut HostedPlugin, input: &[f32]) -> Vec<f32> {
    let mut output = vec![0.0; input.len()];
    for (input, output) in input.chunks(BLOCK_FRAMES).zip(output.chunks_mut(BLOCK_FRAMES)) {
        plugin.process(&[input; 2], &mut [output]).unwrap();
    }
    output
}

#[test]
fn the_built_clap_reopens_with_its_parameters_and_turns_the_short_way() {
    let _turn = TURN.lock();
    let bundle = Bundle::load(&built_plugin()).unwrap();
    let input = noise(12_000);
    let [mut first, mut second] = [(); 2].map(|()| HostedPlugin::new(&bundle, PLUGINS[0].0, 2).unwrap());
    first.activate(activation(48_000, true)).unwrap();
    assert_eq!(first.latency_frames(), 0);
    let neutral = play(&mut first, &input);
    assert!(first.tail_frames() > 12_000, "the room rings");
    for (name, text) in [("Listener Yaw", "179.9"), ("Decay", "2x"), ("Source Y", "-0,5 m"), ("Input", "Mono")] {
        first.set_parameter(name, text).unwrap();
    }
    play(&mut first, &input[..1]);
    first.reset();
    let changed = play(&mut first, &input);
    assert!(residual_db(&changed, &neutral) > -10.0);

    let state = first.save_state().unwrap();
    assert!(state.len() < 3_000, "{} bytes", state.len());
    second.load_state(&state).unwrap();
    second.activate(activation(48_000, true)).unwrap();
    assert!(residual_db(&play(&mut second, &input), &changed) < -100.0);
    second.set_parameter("Listener Yaw", "-179.9").unwrap();
    assert!(residual_db(&play(&mut second, &input[..512]), &play(&mut first, &input[..512])) < -15.0);
}

#[test]
fn every_rate_plays_or_passes_dry_and_bad_samples_do_not_stay() {
    let _turn = TURN.lock();
    let bundle = Bundle::load(&built_plugin()).unwrap();
    let mut input = noise(24_000);
    input[100..104].copy_from_slice(&[f32::NAN, f32::INFINITY, f32::NEG_INFINITY, f32::MAX]);
    for (id, channel_count) in PLUGINS {
        let mut plugin = HostedPlugin::new(&bundle, id, channel_count).unwrap();
        for rate_hz in [1, 1_000, 8_000, 11_025, 44_100, 47_999, 768_000, 176_400, 384_000] {
            plugin.activate(activation(rate_hz, true)).unwrap();
            let output = play(&mut plugin, &input);
            assert!(output.iter().all(|sample| sample.abs() < 10.0), "{id} at {rate_hz} Hz");
            assert!(energy(output[20_000..].iter().copied()) > 1.0, "{id} at {rate_hz} Hz");
            let is_dry = output[104..] == input[104..];
            assert_eq!(is_dry, !(8_000..=384_000).contains(&rate_hz), "{id} at {rate_hz} Hz");
        }
    }
}

#[test]
fn a_transport_event_within_a_block_lands_on_its_frame() {
    const BLOCK_FRAMES: usize = 4_096;
    let _turn = TURN.lock();
    let bundle = Bundle::built_in().unwrap();
    let scene = r#"{"sources": [{"audio": "factory:rain", "position": [1, 0, 0]}], "output": {"format": "omni"}}"#;
    let bounce = |looped_frames| {
        let mut plugin = HostedPlugin::new(&bundle, PLUGINS[0].0, 2).unwrap();
        plugin.load_state(&clap_state(&Scene::parse(scene).unwrap()).unwrap()).unwrap();
        plugin.activate(Activation { max_block_frames: BLOCK_FRAMES, ..activation(48_000, true) }).unwrap();
        plugin.looped_frames = looped_frames;
        let mut output = vec![0.0; 10 * BLOCK_FRAMES];
        for block in output.chunks_mut(BLOCK_FRAMES) {
            plugin.process(&[], &mut [block]).unwrap();
        }
        output
    };
    let straight = bounce(None);
    assert_eq!(bounce(Some(20_000..20_000))[..], straight[..], "an event that moves nothing");
    // A step passes before a jump is seen, and its crossfade takes 20 ms.
    assert!(residual_db(&bounce(Some(1_000..23_000))[25_000..], &straight[3_000..18_960]) < -100.0);
}

/// The names of the process's threads, on systems that list them in `/proc`.
fn own_threads() -> Vec<String> {
    let tasks = std::fs::read_dir("/proc/self/task").into_iter().flatten().flatten();
    tasks
        .filter_map(|task| std::fs::read_to_string(task.path().join("comm")).ok())
        .filter(|name| name.starts_with("roomwalk-"))
        .collect()
}

#[test]
fn sixty_four_instances_come_and_go_on_four_threads() {
    let _turn = TURN.lock();
    let bundle = Bundle::built_in().unwrap();
    let input = noise(BLOCK_FRAMES);
    let state_of = |scene: &str| clap_state(&Scene::parse(scene).unwrap()).unwrap();
    let states = [
        state_of(r#"{"room": "booth", "sources": [{"input": 1}]}"#),
        state_of(
            r#"{"room": "studio", "listener": {"path": [{"t": 0}, {"t": 1, "position": [5, 3, 1]}]}, "sources": [{"input": 2}]}"#,
        ),
        state_of(r#"{"renderer": "joc", "sources": [{"input": 1, "layout": "stereo"}]}"#),
        state_of(r#"{"sounds": {"crow": {"audio": "factory:crow", "note": 60}}, "sources": [{"audio": "gone.wav"}]}"#),
    ];
    let session = |seed| {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut plugins = Vec::new();
        let mut unmade = 16;
        while unmade > 0 || !plugins.is_empty() {
            let rate_hz = random.choice([44_100, 48_000, 96_000]).unwrap();
            if unmade > 0 && (plugins.is_empty() || random.u8(..5) == 0) {
                let (id, channel_count) = PLUGINS[usize::from(random.u8(..4) == 0)];
                plugins
                    .push_mut(HostedPlugin::new(&bundle, id, channel_count).unwrap())
                    .activate(activation(rate_hz, false))
                    .unwrap();
                unmade -= 1;
            }
            let index = random.usize(..plugins.len());
            let plugin = &mut plugins[index];
            match random.u8(..12) {
                0 => plugin.activate(activation(rate_hz, false)).unwrap(),
                1 | 2 => plugin.load_state(random.choice(&states).unwrap()).unwrap(),
                3 => plugin.save_state().and_then(|state| plugin.load_state(&state)).unwrap(),
                4 => without_allocating(|| plugin.reset()),
                5 => plugin.play_note(60, 1.0),
                _ => plugin.automate("Listener X", 0, 0.4 + 0.2 * random.f64()).unwrap(),
            }
            for _ in 0..8 {
                let mut output = [0.0; BLOCK_FRAMES];
                let frames = random.usize(1..=BLOCK_FRAMES);
                without_allocating(|| plugin.process(&[&input[..frames]; 2], &mut [&mut output[..frames]])).unwrap();
                assert!(output.iter().all(|sample| sample.is_finite()));
            }
            if random.u8(..10) == 0 {
                plugins.swap_remove(index);
            }
        }
    };
    std::thread::scope(|scope| {
        for seed in 0..4 {
            scope.spawn(move || session(seed));
        }
    });
    // A thread that has been joined may still be listed for a moment.
    std::thread::sleep(std::time::Duration::from_millis(100));
    assert_eq!(own_threads(), [""; 0]);
}
