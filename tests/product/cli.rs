//! The command line.

use serde_json::{Value, json};

use crate::{Roomwalk, built_plugin, energy, residual_db};

#[test]
fn the_demo_renders_below_full_scale() {
    let demo = Roomwalk::new().audio(&["render", "demo"]);
    assert!((15.0..=30.0).contains(&(demo.len() as f32 / 96_000.0)));
    assert!((0.1..=1.0).contains(&demo.iter().fold(0.0, |peak, sample| sample.abs().max(peak))));
}

#[test]
fn the_built_plugins_bounce_what_the_cli_renders_to_the_end_of_the_tail() {
    let (roomwalk, plugin) = (Roomwalk::new(), built_plugin());
    let walk = json!({"path": [{"t": 0, "position": [2, 3, 1.6]}, {"t": 1, "position": [3, 4, 1.6], "yaw": 120}]});
    let scenes = [
        (
            2,
            json!({"room": "studio", "listener": walk, "sources": [{"input": 1}, {"input": 2, "position": [5, 5, 1]}]}),
        ),
        (12, json!({"renderer": "joc", "sample_rate": 44_100, "sources": [{"input": 1, "layout": "7.1.4"}]})),
        (1, json!({"room": "booth", "sources": [{"input": 1}], "output": {"format": "ambix"}})),
    ];
    for (channels, scene) in scenes {
        roomwalk.write_noise("in.wav", channels);
        roomwalk.write_json("scene.json", &scene);
        let render = ["render", "scene.json", "--input", "in.wav"];
        let hosted = roomwalk.audio(&[&render[..], &["--block", "735", "--plugin", plugin.to_str().unwrap()]].concat());
        assert!(residual_db(&hosted, &roomwalk.audio(&render)) < -100.0, "{scene}");
    }
}

#[test]
fn a_missing_truncated_or_wrong_file_is_named_and_the_old_output_is_kept() {
    let roomwalk = Roomwalk::new();
    roomwalk.write_noise("in.wav", 1);
    roomwalk.write_json(
        "box.json",
        &json!({"shoebox": {"size": [3, 3, 3]}, "materials": {"*": "thick-carpet"}, "bake": {"rays": 100}}),
    );
    roomwalk.run(&["bake", "box.json", "-o", "whole.probes"]);
    let halve = |whole: &[u8], name: &str| std::fs::write(roomwalk.path(name), &whole[..whole.len() / 2]).unwrap();
    halve(&std::fs::read(roomwalk.path("whole.probes")).unwrap(), "cut.probes");
    halve(include_bytes!("../../src/hrtf/set/fixture/turntable.sofa"), "cut.sofa");
    halve(br#"{"sources": [{"input": 1}]}"#, "cut.json");
    halve(&std::fs::read(roomwalk.path("in.wav")).unwrap()[..40], "cut.wav");
    std::fs::write(roomwalk.path("out.wav"), "the old mix").unwrap();
    let calls: [(&[&str], &str); 9] = [
        (&["render", "absent.json"], "absent.json"),
        (&["render", "cut.json"], "cut.json"),
        (&["render", "cut.wav"], "cut.wav"),
        (&["render", "in.wav", "--room", "cut.probes"], "cut.probes"),
        (&["render", "in.wav", "--hrtf", "cut.sofa"], "cut.sofa"),
        (&["render", "in.wav", "--hrtf", "box.json"], "box.json"),
        (&["render", "in.wav", "--plugin", "box.json"], "box.json"),
        (&["convolve", "in.wav", "whole.probes"], "whole.probes"),
        (&["preset", "box.json"], "box.json"),
    ];
    for (arguments, culprit) in calls {
        let output = roomwalk.call(&[arguments, &["-o", "out.wav"]].concat());
        let message = String::from_utf8_lossy(&output.stderr);
        assert!(
            output.status.code() == Some(1) && message.contains("error: ") && message.contains(culprit),
            "{arguments:?}: {message}"
        );
    }
    assert_eq!(std::fs::read(roomwalk.path("out.wav")).unwrap(), b"the old mix");
    assert_eq!(roomwalk.call(&["render"]).status.code(), Some(2));
}

#[test]
fn a_baked_room_measures_what_eyring_predicts() {
    let roomwalk = Roomwalk::new();
    let surface = json!({"absorption": 0.2, "scattering": 1});
    roomwalk
        .write_json("box.json", &json!({"shoebox": {"size": [6, 5, 4]}, "materials": {"*": surface}, "air": false}));
    roomwalk.run(&[
        "ir",
        "box.json",
        "--source",
        "1.5,2,1.5",
        "--listener",
        "4,3,2",
        "--format",
        "omni",
        "-o",
        "ir.wav",
    ]);
    let figures: Value = serde_json::from_str(&roomwalk.run(&["analyze", "ir.wav", "--json"])).unwrap();
    let eyring_s = 0.161 * 120.0 / (-148.0 * 0.8f64.ln());
    // A real room decays a few per cent more slowly, since its free paths differ in length.
    assert!((figures["t30_s"][4].as_f64().unwrap() / eyring_s - 1.04).abs() < 0.08, "{figures}");
}

#[test]
fn the_manuals_example_files_work() {
    let roomwalk = Roomwalk::new();
    roomwalk.write_noise("in.wav", 6);
    let folder = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("docs/examples");
    let entries = ["rooms", "scenes"].into_iter().flat_map(|kind| folder.join(kind).read_dir().unwrap());
    let paths = entries.map(|entry| entry.unwrap().path().to_str().unwrap().to_owned());
    let examples: Vec<String> = paths.filter(|path| path.ends_with(".json")).collect();
    assert!(!examples.is_empty());
    for path in examples {
        let facts: Value = serde_json::from_str(&roomwalk.run(&["info", &path, "--json"])).unwrap();
        let arguments =
            if facts["kind"] == "room" { vec!["ir", &path] } else { vec!["render", &path, "--input", "in.wav"] };
        assert!(energy(roomwalk.audio(&arguments)) > 0.0, "{path}");
    }
}

#[test]
fn an_input_is_never_written_over_and_a_place_outside_the_room_is_named() {
    let roomwalk = Roomwalk::new();
    roomwalk.write_noise("in.wav", 1);
    let recording = std::fs::read(roomwalk.path("in.wav")).unwrap();
    roomwalk.write_json("scene.json", &json!({"sources": [{"audio": "in.wav", "bus": "in"}]}));
    let calls: [&[&str]; 4] = [
        &["render", "in.wav", "-o", "./in.wav"],
        &["analyze", "in.wav", "--plot", "in.wav"],
        &["render", "scene.json", "-o", "out.wav", "--stems", "."],
        &["render", "scene.json", "-o", "out.wav", "--stats", "out.wav"],
    ];
    for call in calls {
        assert_eq!(roomwalk.call(call).status.code(), Some(1));
    }
    assert_eq!(std::fs::read(roomwalk.path("in.wav")).unwrap(), recording);
    let warnings = roomwalk.call(&["ir", "booth", "--listener", "50,1,1", "-o", "out.wav"]).stderr;
    assert!(String::from_utf8_lossy(&warnings).contains("the listener at [50.0, 1.0, 1.0] is outside the room"));
}
