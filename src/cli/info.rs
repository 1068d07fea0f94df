//! `roomwalk info`: says what a file is and what is in it.

use std::io::Write;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::loading::{is_room_file, read_scene};
use super::mesh_flags::MeshFlags;
use super::warn;
use crate::adm::Master;
use crate::audio_file::AudioReader;
use crate::error::{Context, Error};
use crate::files::kind::{is_audio, is_mesh, is_sofa};
use crate::hrtf::HrtfSet;
use crate::joc::FitErrors;
use crate::response::measured::RoomResponses;
use crate::room::{self, ProbeBundle, Recipe, Room, RoomFile};
use crate::scene::{self, Scene, SourceLayout};
use crate::{Result, sofa};

#[derive(clap::Args)]
pub struct Arguments {
    /// Audio, an ADM master, a SOFA file, a mesh, a room file, a bundle, a scene, or a factory name
    file: PathBuf,
    /// Prints JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    mesh: MeshFlags,
}

pub fn run(arguments: Arguments) -> Result<()> {
    let mut warnings = Vec::new();
    let facts = describe(&arguments, &mut warnings)?;
    warn(&warnings);
    print_facts(&facts, arguments.json)
}

fn describe(arguments: &Arguments, warnings: &mut Vec<String>) -> Result<Value> {
    let (path, as_json) = (arguments.file.as_path(), arguments.json);
    arguments.mesh.check(Some(path))?;
    let name = path.to_str().unwrap_or_default();
    if let Some(bundle) = room::factory::bundle(name) {
        Ok(describe_bundle(&bundle?))
    } else if HrtfSet::BUILT_IN_NAMES.contains(&name) {
        Ok(describe_hrtf(&HrtfSet::built_in(name)?, as_json, warnings))
    } else if is_sofa(path) {
        describe_sofa(path, as_json, warnings)
    } else if ProbeBundle::is_meant_by(path) {
        let room = Room::new(ProbeBundle::read(path)?);
        warnings.extend(room.warnings());
        Ok(describe_bundle(room.bundle()))
    } else if is_mesh(path) {
        Ok(describe_unbaked(&arguments.mesh.room_file(path).load(warnings)?, warnings))
    } else if is_audio(path) {
        describe_audio(path, warnings)
    } else if path.exists() && is_room_file(path)? {
        Ok(describe_unbaked(&RoomFile::read(path)?.load(warnings).in_file(path)?, warnings))
    } else {
        Ok(describe_scene(&read_scene(path)?))
    }
}

/// Adds the keys of `more` to `facts`.
fn joined(mut facts: Value, more: Value) -> Value {
    if let (Some(facts), Value::Object(more)) = (facts.as_object_mut(), more) {
        facts.extend(more);
    }
    facts
}

fn describe_audio(path: &Path, warnings: &mut Vec<String>) -> Result<Value> {
    let reader = AudioReader::open(path)?;
    let (channels, rate_hz, layouts) = (reader.channels(), reader.rate_hz(), SourceLayout::readings_of(path, &reader));
    let frames = reader.into_length()?;
    let facts = json!({
        "kind": "audio",
        "channels": channels,
        "sample_rate": rate_hz,
        "frames": frames,
        "duration_s": frames as f64 / f64::from(rate_hz),
    });
    let Some(master) = Master::read(path)? else {
        return Ok(joined(facts, json!({ "layouts": layouts })));
    };
    warnings.extend_from_slice(&master.warnings);
    let names: Vec<&str> = master.tracks.iter().map(|track| track.name.as_str()).collect();
    Ok(joined(facts, json!({ "kind": "adm", "tracks": names })))
}

fn describe_sofa(path: &Path, as_json: bool, warnings: &mut Vec<String>) -> Result<Value> {
    match sofa::read(path, |file| file.is_of_a_room()?.then(|| RoomResponses::read(file)).transpose())? {
        Some(responses) => Ok(json!({
            "kind": "responses",
            "convention": responses.convention,
            "measurements": responses.count(),
            "measurement": responses.most_frontal() + 1,
            "channels": responses.receiver_count,
            "sample_rate": responses.rate_hz,
            "duration_s": responses.duration_s(),
        })),
        None => Ok(describe_hrtf(&HrtfSet::from_sofa(path)?, as_json, warnings)),
    }
}

fn describe_hrtf(set: &HrtfSet, as_json: bool, warnings: &mut Vec<String>) -> Value {
    warnings.extend_from_slice(set.warnings());
    let facts = set.facts();
    let errors = FitErrors::of(set);
    json!({
        "kind": "hrtf",
        "convention": facts.convention,
        "directions": facts.directions,
        "taps": facts.taps,
        "sample_rate": facts.rate_hz,
        "radius_m": facts.radius_m,
        "joc_fit": if as_json { json!(errors) } else { json!(errors.to_string()) },
    })
}

fn describe_unbaked(recipe: &Recipe, warnings: &mut Vec<String>) -> Value {
    if recipe.is_meant_to_be_closed() {
        warnings.extend(room::estimate_escape(recipe).and_then(|fraction| room::leak_warning(recipe, fraction)));
    }
    describe_room("room", recipe)
}

fn describe_room(kind: &str, recipe: &Recipe) -> Value {
    json!({
        "kind": kind,
        "name": recipe.name,
        "triangles": recipe.mesh.triangles.len(),
        "size_m": recipe.mesh.bounds().size(),
        "area_m2": recipe.mesh.area_m2(),
        "materials": recipe.material_names().collect::<Vec<_>>(),
        "library_materials": recipe.materials.iter().map(|it| it.library_name()).collect::<Vec<_>>(),
        "spaces": recipe.spaces.iter().map(|space| &space.name).collect::<Vec<_>>(),
        "doors": recipe.doors.iter().map(|door| &door.name).collect::<Vec<_>>(),
    })
}

fn describe_bundle(ProbeBundle { recipe, placement, report, .. }: &ProbeBundle) -> Value {
    let spots = placement.spots;
    let baked = json!({
        "volume_m3": report.volume_m3,
        "t30_s": report.decay_s,
        "spots": { "listener": spots.listener, "yaw": spots.yaw_deg, "source": spots.source },
        "probes": placement.probes,
        "emitters": placement.emitters,
    });
    joined(describe_room("probes", recipe), baked)
}

fn describe_scene(scene: &Scene) -> Value {
    let room = scene.room.as_ref().map(|room| match room {
        scene::RoomChoice::InPlace(_) => json!("written in place"),
        named => json!(named),
    });
    json!({
        "kind": "scene",
        "sample_rate": scene.sample_rate,
        "duration_s": scene.duration_s,
        "room": room,
        "cues": scene.cues.len(),
        "renderer": scene.renderer,
        "format": scene.output.format,
        "sources": scene.sources.len(),
        "sounds": scene.sounds.len(),
        "events": scene.events.len(),
        "buses": scene.buses.keys().collect::<Vec<_>>(),
    })
}

/// Prints an object as JSON, or as a line for each key.
pub fn print_facts(facts: &Value, as_json: bool) -> Result<()> {
    let lines = facts.as_object().into_iter().flatten().map(|(key, value)| format!("{key:<12} {}\n", plain(value)));
    let text =
        if as_json { serde_json::to_string_pretty(facts).map_err(Error::from_cause)? + "\n" } else { lines.collect() };
    std::io::stdout().write_all(text.as_bytes()).within("printing")
}

fn plain(value: &Value) -> String {
    match value {
        Value::Null => "none".to_owned(),
        Value::String(text) => text.clone(),
        Value::Number(number) => {
            number.as_f64().map_or_else(String::new, |number| ((number * 1e3).round() / 1e3).to_string())
        }
        // Lists of positions are for programs; people want their number.
        Value::Array(items) if items.first().is_some_and(Value::is_array) => items.len().to_string(),
        Value::Array(items) => items.iter().map(plain).collect::<Vec<_>>().join(", "),
        Value::Object(fields) => {
            fields.iter().map(|(key, value)| format!("{key} ({})", plain(value))).collect::<Vec<_>>().join(", ")
        }
        Value::Bool(flag) => flag.to_string(),
    }
}
