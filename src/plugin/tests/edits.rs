//! Edits of a scene while it plays.

use glam::Vec3;
use serde_json::{Value, json};

use super::{SECOND, Track, small_room};
use crate::player::Transition;
use crate::plugin::Project;
use crate::space::OutputFormat;
use crate::testing::{band_power_db, energy, noise, power_db, residual_db, tone};

/// Drags the first source from `start` at `velocity_m_s`, with an edit for each of an editor's frames. Returns the left
/// output.
fn drag(scene: &Value, start: Vec3, velocity_m_s: Vec3, input: &[f32]) -> Vec<f32> {
    const EDITS_PER_S: usize = 60;
    let mut track = Track::with_scene(scene);
    track.instance.set_offline(true);
    let mut output = Vec::new();
    for (index, block) in input.chunks(SECOND / EDITS_PER_S).enumerate() {
        let position = start + velocity_m_s * index as f32 / EDITS_PER_S as f32;
        track.instance.try_edit(Transition::Glide, |project| {
            project.scene.sources[0].position = Some(position);
            Ok(())
        });
        track.settle();
        output.extend(track.play([block; 2]).swap_remove(0));
    }
    output
}

#[test]
fn a_source_that_is_dragged_at_3_m_s_glides() {
    let in_the_open = json!({"sources": [{"input": 1}]});
    let in_the_hall = json!({"room": "concert-hall", "listener": {"position": [14, 1, 2]}, "sources": [{"input": 1}]});
    // Doppler moves the tone by up to 9 Hz. In a room, reflections that fade in and out widen it, as on any walk.
    let cases = [(in_the_open, Vec3::new(2.0, -3.0, 0.0), 300.0), (in_the_hall, Vec3::new(11.0, -3.0, 2.0), 900.0)];
    for (scene, start, width_hz) in cases {
        let output = drag(&scene, start, 3.0 * Vec3::Y, &tone(1_000.0, 2 * SECOND));
        let splatter_db = band_power_db(&output[SECOND / 2..], |hz| (hz - 1_000.0).abs() > width_hz);
        assert!(splatter_db < -70.0, "{splatter_db:.1} dB in {scene}");
    }
}

#[test]
fn a_hidden_source_keeps_its_level_while_it_is_dragged() {
    let room = crate::Room::new(crate::room::factory::bundle("apartment").unwrap().unwrap());
    let spots = room.placement().spots;
    let is_hidden = |probe: &&Vec3| !room.geometry().is_clear(spots.listener, **probe);
    let start = *room.placement().probes.iter().find(is_hidden).unwrap();
    let scene =
        json!({"room": "apartment", "room_controls": {"late_db": -96, "early_db": -96}, "sources": [{"input": 1}]});
    let input = noise(SECOND, 1);
    let [still, dragged] = [0.0, 0.3].map(|speed_m_s| drag(&scene, start, -speed_m_s * Vec3::Z, &input));
    let change_db = power_db(energy(&dragged[SECOND / 2..]) / energy(&still[SECOND / 2..]));
    assert!(change_db.abs() < 3.0, "{change_db:.1} dB");
}

/// Both outputs for 100 ms, which begin 100 ms after `edit`. The only input is a burst that ends before the edit.
fn tail_after(scene: &Value, edit: impl FnOnce(&mut Project)) -> Vec<Vec<f32>> {
    let mut track = Track::with_scene(scene);
    let silence = vec![0.0; SECOND / 10];
    track.instance.set_offline(true);
    track.play([&noise(SECOND / 10, 1); 2]);
    track.play([&silence; 2]);
    track.instance.edit(edit);
    track.settle();
    track.play([&silence; 2]);
    track.play([&silence; 2])
}

#[test]
fn the_room_rings_on_through_an_edit_of_a_scene_that_lacks_a_file() {
    let scene = json!({"room": small_room(), "sources": [{"input": 1}, {"audio": "/gone/a.wav"}]});
    let untouched = tail_after(&scene, |_| {});
    let edited = tail_after(&scene, |project| project.scene.sources[1].gain_db = -3.0);
    assert!(energy(&untouched[0]) > 0.0 && residual_db(&edited[0], &untouched[0]) < -100.0);
}

#[test]
fn the_room_rings_on_through_a_change_of_a_sounds_level() {
    let scene = json!({"room": small_room(), "sources": [{"input": 1}], "sounds": {"crow": {"audio": "factory:crow"}}});
    let edited = tail_after(&scene, |project| project.scene.sounds.get_mut("crow").unwrap().gain_db = -3.0);
    assert!(energy(&edited[0]) > 0.0 && residual_db(&edited[0], &tail_after(&scene, |_| {})[0]) < -100.0);
}

#[test]
fn the_room_rings_on_through_a_change_of_format_or_of_the_spatializer() {
    let scene = json!({"room": "concert-hall", "sources": [{"input": 1}]});
    let mut in_stereo = scene.clone();
    in_stereo["output"] = json!({"format": "stereo"});
    let switched = tail_after(&scene, |project| project.scene.output.format = OutputFormat::Stereo);
    assert!(residual_db(&switched[0], &tail_after(&in_stereo, |_| {})[0]) < -80.0);

    let retuned = tail_after(&scene, |project| {
        project.scene.spatializer.max_voices = Some(100);
        project.scene.spatializer.clustering = None;
    });
    assert!(residual_db(&retuned[0], &tail_after(&scene, |_| {})[0]) < -80.0);
}
