//! Applies the host's parameters to a scene, so that it sounds the same without them.

use glam::Vec3;

use crate::dsp::level::{SILENCE_DB, gain_to_db};
use crate::player::{Offsets, Part, Score};
use crate::scene::{Motion, Scene, SourceEntry};
use crate::spatializer::Anchor;

/// `score` is the scene's, and has the positions that the scene leaves to defaults.
pub(super) fn apply_offsets(scene: &Scene, score: &Score, offsets: &Offsets) -> Scene {
    let mut with_offsets = scene.clone();
    apply_shared_offsets(&mut with_offsets, score, offsets);
    with_offsets.output.gain_db = add_gain(scene.output.gain_db, offsets.output_gain);
    let neutral = Offsets::default();
    if (offsets.source_m, offsets.width, offsets.objects) != (neutral.source_m, neutral.width, neutral.objects) {
        // A bed comes apart, since each of its channels can be moved.
        let entries = scene.sources.iter().enumerate().flat_map(|(index, entry)| {
            let parts = score.parts.iter().filter(move |part| part.entry == index);
            let fed = parts.filter_map(move |part| offset_source(entry, part, score, offsets));
            fed.chain(entry.input.is_none().then(|| entry.clone()))
        });
        with_offsets.sources = entries.collect();
    }
    with_offsets
}

/// Applies the offsets of what linked instances share: the room controls and the listener.
pub fn apply_shared_offsets(scene: &mut Scene, score: &Score, offsets: &Offsets) {
    scene.room_controls = offsets.apply_to(&scene.room_controls);
    if (offsets.listener_m, offsets.listener_deg) != (Vec3::ZERO, Vec3::ZERO) {
        scene.listener = Motion::through(score.listener.points(|mut key| {
            key.pose.position += offsets.listener_m;
            key.pose.angles_deg += offsets.listener_deg;
            key.pose
        }));
    }
}

fn offset_source(entry: &SourceEntry, part: &Part, score: &Score, offsets: &Offsets) -> Option<SourceEntry> {
    let channel = part.host_channel()?;
    let lfe = part.params.anchor == Anchor::Nowhere;
    let points = part.path.points(|mut key| {
        key.pose.position = offsets.place_input(channel, key.pose.position, score.middle_of_inputs(key.time_s));
        key.pose
    });
    let Motion { position, yaw, pitch, path, .. } = if lfe { Motion::default() } else { Motion::through(points) };
    Some(SourceEntry {
        input: Some(channel + 1),
        gain_db: add_gain(entry.gain_db, offsets.object(channel).gain),
        clusterable: entry.layout.map_or(entry.clusterable, |_| Some(false)),
        layout: None,
        oamd: None,
        position,
        yaw,
        pitch,
        path,
        lfe,
        ..entry.clone()
    })
}

fn add_gain(level_db: f32, gain: f32) -> f32 {
    if level_db <= SILENCE_DB || gain == 0.0 { SILENCE_DB } else { level_db + gain_to_db(gain) }
}
