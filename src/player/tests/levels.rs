//! Nothing gets loud by surprise: not a source that is walked up to, nor a sound that had died away.

use super::rooms::hall;
use super::*;
use crate::player::Offsets;
use crate::room::RoomControls;
use crate::testing::{band_power_db, energy, noise, power_db, tone};

fn level_db(signal: &[f32]) -> f64 {
    power_db(energy(signal) / signal.len() as f64)
}

#[test]
fn nearness_raises_a_source_by_the_boost_at_most() {
    let input = noise(SECOND, 1);
    let boost_db = |room: Value, source: [f32; 3], listener: [f32; 3], max_boost_db: Option<f32>| {
        let output = json!({"keep_level": true, "max_boost_db": max_boost_db});
        let sources = json!([{"input": 1, "position": source}]);
        let scene =
            plain(json!({"room": room, "listener": {"position": listener}, "sources": sources, "output": output}));
        level_db(&render(&scene, &input, SECOND)[SECOND / 2..]) - level_db(&input)
    };
    // In the free field the level is 1 / r, held at 0.2 m.
    for (distance_m, max_boost_db, expected_db) in [(0.1, None, 13.98), (0.1, Some(6.0), 6.0), (2.0, Some(6.0), -6.02)]
    {
        assert!((boost_db(Value::Null, [distance_m, 0.0, 0.0], [0.0; 3], max_boost_db) - expected_db).abs() < 0.01);
    }
    // The room's energy is an estimate over all bands, which is good to about 1 dB.
    let in_the_open = ([5.0, 3.0, 2.0], [5.2, 3.0, 2.0]);
    let in_a_corner = ([0.2, 0.2, 0.2], [0.5, 0.3, 0.2]);
    for (source, listener) in [in_the_open, in_a_corner] {
        let held_db = boost_db(hall(), source, listener, Some(6.0));
        assert!((held_db - 6.0).abs() < 1.0, "{held_db} dB at {source:?}");
        assert!(boost_db(hall(), source, listener, None) > 12.0);
    }
}

#[test]
fn beside_an_ear_the_boost_holds_for_the_mean_of_both() {
    // Noise with most of its energy under 2 kHz, as music and speech have.
    let input: Vec<f32> = noise(SECOND / 2, 1).windows(16).map(|frames| frames.iter().sum::<f32>() / 16.0).collect();
    for distance_m in [0.15, 0.3] {
        let output = json!({"keep_level": true, "max_boost_db": 6});
        let scene = json!({"sources": [{"input": 1, "position": [0, distance_m, 0]}], "output": output});
        let boost_db =
            level_db(&play(&mut offline(&score(&scene, &[])), &input, input.len()).concat()) - level_db(&input);
        assert!((boost_db - 6.0).abs() < 2.0, "{boost_db} dB at {distance_m} m");
    }
}

#[test]
fn the_boost_leaves_the_room_controls_as_faders_at_the_spots() {
    let input = noise(SECOND / 2, 1);
    let [held_db, free_db] = [Some(6.0), None].map(|max_boost_db| {
        let output = json!({"keep_level": true, "max_boost_db": max_boost_db});
        let scene =
            json!({"room": hall(), "room_controls": {"late_db": 18}, "sources": [{"input": 1}], "output": output});
        level_db(&render(&plain(scene), &input, SECOND / 2))
    });
    assert!((held_db - free_db).abs() < 1.0, "{held_db} dB for {free_db}");
}

fn with_controls(controls: RoomControls) -> Offsets {
    Offsets { controls, ..Offsets::default() }
}

/// The level of each 50 ms, while `controls` change with the time since a sound ended.
fn ring_out_db(sound: &[f32], controls: impl Fn(f32) -> RoomControls) -> Vec<f64> {
    let mut player = offline(&score(&plain(json!({"room": hall(), "sources": [{"input": 1}]})), &[]));
    play(&mut player, sound, sound.len());
    let span = |index: usize| {
        player.set_offsets(&with_controls(controls(index as f32 / 20.0)));
        level_db(&play(&mut player, &[], SECOND / 20)[0])
    };
    (0..50).map(span).collect()
}

#[test]
fn a_longer_decay_revives_nothing_whether_it_comes_at_once_or_slowly() {
    let decay = |decay_scale: f32| RoomControls { decay_scale, ..RoomControls::default() };
    let changes: [&dyn Fn(f32) -> RoomControls; 4] = [
        &|time_s| decay(if time_s < 0.4 { 1.0 } else { 8.0 }),
        &|time_s| decay(if time_s < 1.5 { 1.0 } else { 8.0 }),
        &|time_s| decay((2.0 * time_s).exp2().min(8.0)),
        &|time_s| decay(if (0.1..0.5).contains(&time_s) { 0.125 } else { 1.0 }),
    ];
    for (index, change) in changes.into_iter().enumerate() {
        let levels_db = ring_out_db(&noise(SECOND / 4, 1), change);
        // The 3 dB that are tolerated, and a floor for what the response's end truncates.
        let mut quietest_db = f64::MAX;
        for &level_db in &levels_db {
            assert!(level_db < (quietest_db + 3.0).max(-100.0), "change {index}: {levels_db:.0?}");
            quietest_db = quietest_db.min(level_db);
        }
    }
}

#[test]
fn treble_is_not_revived_under_a_bass_that_would_still_ring() {
    let damping = |time_s| RoomControls { damping: if time_s < 0.4 { 1.0 } else { -1.0 }, ..RoomControls::default() };
    let burst: Vec<f32> = tone(8_000.0, 4_800).iter().zip(tone(5.0, 4_800)).map(|(tone, fade)| tone * fade).collect();
    let levels_db = ring_out_db(&burst, damping);
    assert!(levels_db[8..].iter().all(|&level_db| level_db < (levels_db[7] + 3.0).max(-100.0)), "{levels_db:.0?}");
}

#[test]
fn a_dead_sound_is_not_revived_under_a_steady_bass() {
    let mut input = tone(60.0, 3 * SECOND);
    for (sample, burst) in input.iter_mut().zip(noise(SECOND / 5, 1)) {
        *sample += burst;
    }
    let mut player = offline(&score(&plain(json!({"room": hall(), "sources": [{"input": 1}]})), &[]));
    play(&mut player, &input[..2 * SECOND], 2 * SECOND);
    player.set_offsets(&with_controls(RoomControls { decay_scale: 8.0, ..RoomControls::default() }));
    let heard = play(&mut player, &input[2 * SECOND..], SECOND).swap_remove(0);
    // What is left is the splatter of the bass itself, from the change of tails.
    assert!(band_power_db(&heard, |frequency_hz| frequency_hz > 2_000.0) < -70.0);
}

#[test]
fn a_longer_predelay_plays_nothing_again() {
    for jump_s in [0.15, 0.4] {
        let predelay =
            |time_s| RoomControls { predelay_ms: if time_s < jump_s { 0.0 } else { 500.0 }, ..RoomControls::default() };
        let levels_db = ring_out_db(&noise(SECOND / 10, 1), predelay);
        assert!(levels_db.windows(2).all(|pair| pair[1] < (pair[0] + 1.0).max(-100.0)), "{levels_db:.0?}");
    }
}

#[test]
fn what_rings_out_after_a_longer_decay_has_no_hole_and_follows_the_fader() {
    let sound = noise(SECOND / 4, 1);
    let plain_db = ring_out_db(&sound, |_| RoomControls::default());
    let longer = |time_s| RoomControls { decay_scale: if time_s < 0.2 { 1.0 } else { 8.0 }, ..RoomControls::default() };
    let longer_db = ring_out_db(&sound, longer);
    assert!((0..10).all(|span| (longer_db[span] - plain_db[span]).abs() < 0.1), "{longer_db:.0?}");

    let muted = |time_s| if time_s < 0.3 { longer(time_s) } else { RoomControls { late_db: -100.0, ..longer(time_s) } };
    let muted_db = ring_out_db(&sound, muted);
    assert!(muted_db[8] < plain_db[8] - 6.0, "{muted_db:.0?}");
}
