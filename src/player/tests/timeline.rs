//! The host's transport, notes and offsets.

use glam::Vec3;

use super::*;
use crate::dsp::STEP_FRAMES;
use crate::player::{Offsets, Transition};
use crate::testing::{band_power_db, energy, noise, residual_db, tone};

#[test]
fn clips_and_events_stay_in_step_through_seeks_and_stops() {
    let scene = plain(json!({
        "sources": [{"audio": "a", "start_s": 0.25, "position": [1, 0, 0]}],
        "sounds": {"a": {"audio": "a"}},
        "events": [{"t": 0.5, "sound": "a", "position": [2, 0, 0]}],
    }));
    let clip = noise(2 * SECOND, 1);
    let straight = render(&scene, &clip, 2 * SECOND);
    let mut player = offline(&score(&scene, &clip));
    // Up to a step passes before a jump is seen, and the crossfade takes 20 ms.
    let settled = STEP_FRAMES + SECOND / 50;
    for start in [SECOND, 1_234, 60_001] {
        player.locate(start as i64, true);
        let heard = play(&mut player, &[], 25_000).swap_remove(0);
        assert!(residual_db(&heard[settled..], &straight[start..][settled..25_000]) < -100.0, "from {start}");
    }
    player.locate(70_000, false);
    assert_eq!(energy(&play(&mut player, &[], 4_800)[0][settled..]), 0.0);
}

#[test]
fn a_seek_snaps_to_the_new_place_and_a_stop_holds_it() {
    let path = json!([{"t": 0, "position": [1, 0, 0]}, {"t": 90, "position": [10, 0, 0]}]);
    let scene = json!({"sources": [{"input": 1, "position": [0, 0, 0]}], "listener": {"path": path}, "output": {"format": "omni"}});
    let mut player = offline(&score(&scene, &[]));
    let input = tone(1_000.0, 9_600);
    let mut heard = play(&mut player, &input, 9_600).swap_remove(0);
    player.locate(70 * SECOND as i64, false);
    heard.extend(play(&mut player, &input, 9_600).swap_remove(0));
    assert!(band_power_db(&heard[4_800..14_400], |hz| (hz - 1_000.0).abs() > 400.0) < -40.0);
    assert!(((2.0 * energy(&heard[14_400..]) / 4_800.0).sqrt() - 1.0 / 8.0).abs() < 0.002);
}

#[test]
fn a_note_fires_its_sound_one_step_later_wherever_it_falls() {
    let scene = plain(json!({"sounds": {"a": {"audio": "a", "note": 60, "position": [2, 0, 0]}}}));
    let mut player = offline(&score(&scene, &[1.0]));
    for wait_frames in [0, 1, 700, 255] {
        play(&mut player, &[], wait_frames);
        player.play_note(59, 1.0);
        player.play_note(60, 0.5);
        let heard = play(&mut player, &[], 1_024).swap_remove(0);
        assert_eq!((heard[STEP_FRAMES], energy(&heard)), (0.25, 0.0625));
    }
}

#[test]
fn offsets_equal_the_same_change_to_the_scene() {
    let scene = |listener: Value, [left, right]: [[f32; 3]; 2]| json!({"listener": listener, "sources": [{"input": 1, "position": left}, {"input": 2, "position": right, "gain_db": -6}]});
    let input = noise(4_800, 1);
    let mut player = offline(&score(&scene(json!({"yaw": 10}), [[2.0, 1.0, 0.0], [2.0, -1.0, 0.0]]), &[]));
    let listener_m = Vec3::Z;
    let listener_deg = Vec3::new(30.0, 0.0, 5.0);
    player.set_offsets(&Offsets { listener_m, listener_deg, source_m: Vec3::X, width: 2.0, ..Offsets::default() });
    let moved = scene(json!({"position": [0, 0, 1], "yaw": 40, "roll": 5}), [[3.0, 2.0, 0.0], [3.0, -2.0, 0.0]]);
    assert!(residual_db(&play(&mut player, &input, 9_600)[0], &render(&moved, &input, 9_600)) < -100.0);
}

#[test]
fn a_revised_score_takes_over_as_it_plays() {
    let at = |x: f32| score(&plain(json!({"sources": [{"input": 1, "position": [x, 0, 0]}]})), &[]);
    let mut player = offline(&at(1.0));
    let mut reviser = player.reviser();
    assert!(reviser.prepare(&score(&plain(json!({"sources": []})), &[]), Transition::Cut).unwrap().is_none());
    assert_eq!(play(&mut player, &[1.0; 2_048], 2_048)[0][2_047], 1.0);
    let mut revision = reviser.prepare(&at(4.0), Transition::Cut).unwrap().unwrap();
    assert!(without_allocating(|| player.revise(&mut revision)));
    assert_eq!(play(&mut player, &[1.0; 2_048], 2_048)[0][2_047], 0.25);
}

#[test]
fn the_object_renderers_room_rings_on_at_a_revised_level() {
    let at = |room_db: f32| {
        let sources = json!([{"input": 1, "position": [2, 0, 0]}]);
        score(&json!({"renderer": "joc", "joc": {"t60_s": 2, "room_db": room_db}, "sources": sources}), &[])
    };
    let tail = |room_db: f32| {
        let mut player = offline(&at(0.0));
        play(&mut player, &noise(4_800, 1), 9_600);
        let mut revision = player.reviser().prepare(&at(room_db), Transition::Glide).unwrap().unwrap();
        assert!(without_allocating(|| player.revise(&mut revision)));
        play(&mut player, &[], 24_000).swap_remove(0).split_off(14_400)
    };
    assert!(residual_db(&tail(20.0), &scaled(&tail(0.0), 10.0)) < -80.0);
}

/// Plays a tone on the timeline while the host's position is `host_frame` of the engine's.
fn follow(block_frames: usize, host_frame: impl Fn(usize) -> f64) -> (Vec<f32>, f64) {
    let scene = plain(json!({"sources": [{"audio": "a", "position": [1, 0, 0]}]}));
    let mut player = offline(&score(&scene, &tone(1_000.0, 10 * SECOND)));
    let mut heard = Vec::new();
    while heard.len() < 3 * SECOND {
        player.locate(host_frame(heard.len()).round() as i64, true);
        heard.extend(play(&mut player, &[], block_frames).swap_remove(0));
    }
    let lag_frames = host_frame(heard.len()) - player.scene_time_s() * SECOND as f64;
    (heard, lag_frames)
}

#[test]
fn varispeed_plays_a_sound_file_at_that_speed_and_in_its_place() {
    for (speed, block_frames) in [(0.5, 64), (0.959, 441), (1.001, 512), (1.04, 1_024), (2.0, 256), (3.0, 4_096)] {
        let (heard, lag_frames) = follow(block_frames, |frame| speed * frame as f64);
        let splatter_db = band_power_db(&heard[2 * SECOND..], |hz| (hz - 1_000.0 * speed).abs() > 20.0);
        assert!(splatter_db < -60.0, "{splatter_db} dB at {speed} times");
        assert!(lag_frames.abs() < 0.001 * SECOND as f64, "{lag_frames} frames at {speed} times");
    }
}

#[test]
fn a_change_of_speed_or_a_nudge_is_a_glide_that_ends_on_the_very_frame() {
    let faster_for_a_while = |frame: usize| (frame + frame.clamp(12_000, 36_000) / 10 - 1_200) as f64;
    let nudged = |frame: usize| (frame + if frame > 20_000 { 300 } else { 0 }) as f64;
    for (heard, lag_frames) in [follow(512, faster_for_a_while), follow(512, nudged)] {
        // A sudden change of pitch has skirts too, but it leaves no step in the waveform.
        let steepest = heard.windows(2).map(|pair| (pair[1] - pair[0]).abs()).fold(0.0, f32::max);
        assert!(steepest < 1.2 * std::f32::consts::TAU * 1_000.0 / SECOND as f32, "{steepest}");
        let quietest_cycle = heard.chunks_exact(96).map(energy).fold(f64::MAX, f64::min);
        assert!(quietest_cycle > 0.9 * 48.0, "no crossfade dips it");
        assert!(lag_frames.abs() < 1.5 && (lag_frames - lag_frames.round()).abs() < 1e-6, "{lag_frames}");
    }
}
