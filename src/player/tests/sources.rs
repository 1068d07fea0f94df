//! Sources in free field, against the formulas for distance, Doppler and panning.

use super::*;
use crate::engine::Stem;
use crate::testing::{band_power_db, energy, gain_at, noise, power_db, residual_db, tone};

const SOUND_SPEED_M_S: f64 = 343.2;

fn omni(mut scene: Value) -> Value {
    scene["output"]["format"] = json!("omni");
    scene
}

#[test]
fn sound_arrives_by_distance_with_the_air_of_iso_9613() {
    let response = render(&omni(json!({"sources": [{"input": 1, "position": [60, 80, 0]}]})), &[1.0], SECOND / 2);
    let onset = response.iter().position(|sample| sample.abs() > 1e-3).unwrap();
    assert!((onset as f64 - 100.0 / SOUND_SPEED_M_S * SECOND as f64).abs() < 3.0);
    // The standard's table at 20 °C and 50%. Between octave bands a filter can only interpolate.
    for (frequency_hz, loss_db) in [(250.0, 0.13), (1_000.0, 0.47), (4_000.0, 2.97), (8_000.0, 10.5)] {
        let level_db = 2.0 * power_db(gain_at(&response, frequency_hz, RATE_HZ));
        assert!((level_db + 40.0 + loss_db).abs() < 0.7, "{level_db} dB at {frequency_hz} Hz");
    }
}

#[test]
fn doppler_differs_for_a_moving_source_and_a_moving_listener() {
    let path = json!([{"t": 0, "position": [150, 0, 0]}, {"t": 2, "position": [30, 0, 0]}]);
    let mach = 60.0 / SOUND_SPEED_M_S;
    let cases = [
        (json!({"sources": [{"input": 1, "path": path}]}), 1.0 / (1.0 - mach)),
        (json!({"sources": [{"input": 1, "position": [0, 0, 0]}], "listener": {"path": path}}), 1.0 + mach),
    ];
    for (scene, shift) in cases {
        let heard = render(&omni(scene), &tone(1_000.0, 2 * SECOND), 2 * SECOND);
        assert!(
            band_power_db(&heard[SECOND..], |hz| (hz - 1_000.0 * shift).abs() > 6.0) < -40.0,
            "no tone at {shift} kHz"
        );
    }
}

#[test]
fn a_cut_has_no_glide() {
    let path = json!([{"t": 0, "position": [0, 2, 0]}, {"t": 0.5, "position": [0, -20, 0], "cut": true}]);
    let heard = render(&omni(json!({"sources": [{"input": 1, "path": path}]})), &tone(2_000.0, SECOND), SECOND);
    assert!(band_power_db(&heard[SECOND * 4 / 10..SECOND * 6 / 10], |hz| (hz - 2_000.0).abs() > 400.0) < -40.0);
    let level = |start: usize| (2.0 * energy(&heard[start..][..240]) / 240.0).sqrt();
    assert!((level(SECOND / 2 - 240) - 0.5).abs() < 0.01 && (level(SECOND / 2 + 960) - 0.05).abs() < 0.003);
}

#[test]
fn every_format_hears_left_as_left_until_the_head_turns() {
    for (format, renderer) in [("binaural", "hrir"), ("binaural", "joc"), ("stereo", "hrir")] {
        for (yaw, head_locked, side) in [(0, false, 1.0), (180, false, -1.0), (180, true, 1.0)] {
            let scene = json!({
                "sources": [{"input": 1, "position": [0.5, 1, 0], "head_locked": head_locked, "profile": "near"}],
                "listener": {"yaw": yaw}, "renderer": renderer, "output": {"format": format},
            });
            let ears = play(&mut offline(&score(&scene, &[])), &noise(4_800, 1), 9_600);
            assert!(side * power_db(energy(&ears[0]) / energy(&ears[1])) > 5.0, "{format}, {renderer}, yaw {yaw}");
        }
    }
}

#[test]
fn a_bed_has_its_speakers_at_2_m_and_a_low_passed_lfe() {
    let scene = plain(json!({"sources": [{"input": 1, "layout": "5.1"}], "spatializer": {"max_voices": 1}}));
    let response = render(&scene, &[1.0], SECOND / 4);
    assert!((gain_at(&response, 5_000.0, RATE_HZ) - 2.5).abs() < 0.01, "five speakers, whatever the budget");
    assert!((gain_at(&response, 0.0, RATE_HZ) - 2.5 - 0.5 * 2.239).abs() < 0.01, "and the LFE 7 dB over one of them");
}

#[test]
fn input_that_is_not_finite_is_silence() {
    let scene = json!({"sources": [{"input": 1, "position": [0, 0, 0]}]});
    let mut input = noise(2_000, 1);
    input[100..103].fill(0.0);
    let clean = render(&scene, &input, 4_000);
    input[100..103].copy_from_slice(&[f32::NAN, f32::INFINITY, f32::MIN]);
    assert_eq!(render(&scene, &input, 4_000), clean);
}

#[test]
fn a_one_shot_keeps_its_sample_and_its_attack() {
    let scene = json!({
        "sounds": {"shot": {"audio": "shot"}},
        "events": [{"t": 12_345.0 / 48_000.0, "sound": "shot", "position": [2, 0, 0]}],
    });
    let burst = noise(1_000, 1);
    let mut expected = vec![0.0; SECOND / 2];
    expected[12_345..][..1_000].copy_from_slice(&scaled(&burst, 0.5));
    assert!(residual_db(&render(&plain(scene), &burst, SECOND / 2), &expected) < -120.0);
}

#[test]
fn sounds_follow_their_rules() {
    // Each instance is a constant, at 1 m, 0.5 m, 4 m and 0.25 m, so the sum tells which are playing.
    let playing = |rules: Value| {
        let events = [1.0, 0.5, 4.0, 0.25].into_iter().zip(1..);
        let events: Vec<Value> =
            events.map(|(x, n)| json!({"t": 0.1 * f64::from(n), "sound": "a", "position": [x, 0, 0]})).collect();
        let mut scene = json!({"sounds": {"a": rules}, "events": events});
        scene["sounds"]["a"]["audio"] = json!("a");
        render(&plain(scene), &[1.0; SECOND], SECOND / 2)[SECOND / 2 - 1]
    };
    assert_eq!(playing(json!({})), 7.25);
    assert_eq!(playing(json!({"max_instances": 2})), 4.25);
    assert_eq!(playing(json!({"max_instances": 2, "steal": "none"})), 3.0);
    assert_eq!(playing(json!({"max_instances": 2, "steal": "quietest"})), 6.0);
    assert_eq!(playing(json!({"min_interval_s": 0.15})), 1.25);
    assert!((3.625..7.2).contains(&playing(json!({"gain_variation": 0.5}))));
}

#[test]
fn an_inaudible_one_shot_is_culled_unless_told_not_to_be() {
    let sources = |cull: bool| {
        let event = json!({"t": 0, "sound": "a", "position": [5_000, 0, 0], "cull": cull});
        let mut player = offline(&score(&json!({"sounds": {"a": {"audio": "a"}}, "events": [event]}), &[1.0; 100]));
        play(&mut player, &[], 512);
        player.peak_stats().sources
    };
    assert_eq!([true, false].map(sources), [0, 1]);
}

#[test]
fn a_suspended_loop_resumes_in_time() {
    let path = [(0.1, 1), (0.2, 500), (1.0, 500), (1.1, 1)].map(|(t, x)| json!({"t": t, "position": [x, 0, 0]}));
    let scene =
        json!({"sources": [{"audio": "a", "loop": true, "path": path}], "spatializer": {"distance_model": "linear"}});
    let cycle = noise(7_000, 1);
    let mut player = offline(&score(&plain(scene), &cycle));
    let heard = play(&mut player, &[], 77_000).swap_remove(0);
    assert!(residual_db(&heard[70_000..], &cycle) < -100.0);
    assert_eq!(player.peak_stats().suspended_loops, 1);
}

#[test]
fn a_moving_crowd_changes_voices_without_clicks() {
    let mut random = fastrand::Rng::with_seed(1);
    let mut place = || [(); 2].map(|()| 120.0 * random.f32() - 60.0);
    let sources: Vec<Value> = (0..200)
        .map(|_| {
            let path = [(0, place()), (10, place())].map(|(t, [x, y])| json!({"t": t, "position": [x, y, 1]}));
            json!({"audio": "hum", "loop": true, "path": path})
        })
        .collect();
    let mut player =
        offline(&score(&json!({"sources": sources, "spatializer": {"max_voices": 24}}), &tone(300.0, 1_600)));
    let ears = play(&mut player, &[], 2 * SECOND);
    assert!(band_power_db(&ears[0][SECOND / 2..], |hz| hz > 2_000.0) < -70.0);
    let stats = player.peak_stats();
    assert!(stats.voices == 24 && stats.clusters > 5 && stats.virtual_sources > 0, "{stats:?}");
}

#[test]
fn stems_sum_to_the_mix() {
    let scene = json!({
        "room": rooms::hall(),
        "sources": [{"input": 1, "position": [2, 2, 1]}, {"input": 1, "position": [5, 1, 2], "bus": "side"}],
        "buses": {"side": {"gain_db": -6}},
    });
    let score = score(&scene, &[]);
    let input = noise(4_800, 1);
    let stems = [Stem::Bus(0), Stem::Bus(1), Stem::Room];
    let mut outputs = vec![vec![0.0; 9_600]; 2 * (1 + stems.len())];
    offline(&score).with_stems(&stems).unwrap().process(&[&input], &mut outputs);
    let (mix, stems) = outputs.split_at(2);
    assert_eq!(mix, play_in_blocks(&mut offline(&score), &input, 9_600, || 9_600));
    assert!(stems.iter().all(|channel| energy(channel) > 1.0));
    let sum: Vec<f32> = (0..9_600).map(|frame| stems.iter().step_by(2).map(|left| left[frame]).sum()).collect();
    assert!(residual_db(&sum, &mix[0]) < -100.0);
}

#[test]
fn an_event_on_a_cut_is_judged_from_the_new_place() {
    let scene = plain(json!({
        "listener": {"path": [{"t": 0, "position": [200, 0, 0]}, {"t": 0.5, "position": [0, 0, 0], "cut": true}]},
        "sounds": {"clap": {"audio": "clap"}}, "events": [{"t": 0.5, "sound": "clap", "position": [1, 0, 0]}],
        "spatializer": {"distance_model": "inverse"},
    }));
    let clap = noise(SECOND / 4, 1);
    assert!(power_db(energy(&render(&scene, &clap, SECOND)) / energy(&clap)).abs() < 0.5);
}

#[test]
fn a_source_passes_through_the_head_without_a_click() {
    let path = json!([{"t": 0, "position": [0, -1, 0]}, {"t": 1, "position": [0, 1, 0]}]);
    let scene = json!({"sources": [{"input": 1, "path": path}], "spatializer": {"propagation_delay": false}});
    let left = render(&scene, &tone(500.0, SECOND), SECOND);
    assert!(band_power_db(&left[SECOND * 48 / 100..SECOND * 52 / 100], |hz| hz > 2_500.0) < -65.0);
}
