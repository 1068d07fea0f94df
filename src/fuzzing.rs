//! What the targets in `fuzz/` call. Each reads any bytes and uses the result, and may fail but never panic.
//!
//! Bundles and states are given unpacked, since no fuzzer gets past a checksum.

use std::path::Path;
use std::sync::{Arc, LazyLock};

use crate::adm::Master;
use crate::audio_file::{self, AudioReader};
use crate::dsp::{SILENT_TICK, TICK_FRAMES};
use crate::error::ensure;
use crate::headphones::{HeadphoneEq, HeadphoneFilter};
use crate::hrtf::HrtfSet;
use crate::player::{ScenePlayer, Score};
use crate::plugin::Project;
use crate::response::measured::{MeasuredEntry, MeasuredResponse};
use crate::room::{BakeMonitor, ProbeBundle, Remedy, Room, RoomFile};
use crate::scene::{Identified, Loader, RoomAsset, RoomChoice, Scene, factory};
use crate::tracking::{Reading, Sender};
use crate::{Error, Result};

const RATE_HZ: u32 = 16_000;

fn file_of(bytes: &[u8]) -> tempfile::NamedTempFile {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, bytes).unwrap();
    file
}

/// Plays a moment of a scene, in `room` if there is one.
fn play(scene: &Scene, room: Option<RoomAsset>) -> Result<ScenePlayer> {
    let mut assets = Loader::new(RATE_HZ, &BakeMonitor::default()).assets(scene)?;
    assets.room = room.or(assets.room);
    let mut player = ScenePlayer::new(Arc::new(Score::new(scene, &assets, RATE_HZ, &mut Vec::new())?))?;
    let mut output = [[0.0; 1_100]; 16];
    player.set_offline(true);
    player.process(&[[0.1; 1_100]; 2], &mut output);
    assert!(output.as_flattened().iter().all(|sample| sample.is_finite()));
    Ok(player)
}

/// A scene of one source. A player of it stays open, so that the HRTF is prepared only once.
fn talker() -> &'static Scene {
    static TALKER: LazyLock<Scene> = LazyLock::new(|| {
        let scene = Scene::parse(r#"{"sources": [{"input": 1}]}"#).unwrap();
        std::mem::forget((Loader::new(RATE_HZ, &BakeMonitor::default()).hrtf(&scene.hrtf), play(&scene, None)));
        scene
    });
    &TALKER
}

/// The first byte chooses the version.
fn versioned(bytes: &[u8]) -> (u32, &[u8]) {
    bytes.split_first().map_or((1, bytes), |(&first, rest)| (1 + u32::from(first % 2), rest))
}

pub fn bundle(bytes: &[u8]) -> Result<()> {
    let (version, contents) = versioned(bytes);
    let value = Arc::new(Room::new(ProbeBundle::from_contents(version, contents)?));
    play(talker(), Some(RoomAsset::Traced(Identified { id: blake3::hash(contents).into(), value }))).map(drop)
}

pub fn state(bytes: &[u8]) -> Result<()> {
    let (version, contents) = versioned(bytes);
    let project = Project::from_contents(version, contents)?;
    assert!(Project::decode(&project.encode()?).is_ok_and(|again| again == project));
    let cancelled = BakeMonitor::cancelled();
    let scene = Scene { room: project.scene.room.clone(), ..Scene::default() };
    Loader::with_embedded(RATE_HZ, &cancelled, project.embedded).assets(&scene).map(drop)
}

pub fn scene(text: &[u8]) -> Result<()> {
    let scene = Scene::parse(str::from_utf8(text).map_err(Error::from_cause)?)?;
    let is_built_in = |(path, _): (&Path, bool)| factory::sound_name(path).is_some();
    let names_no_file = scene.recordings().all(is_built_in)
        && scene.sources.iter().all(|source| source.adm.is_none())
        && (&scene.hrtf.file, &scene.output.headphone_eq) == (&None, &None)
        && matches!(scene.room, None | Some(RoomChoice::Factory(_)));
    ensure!(names_no_file, "a fuzzer's paths are not opened");
    talker();
    play(&scene, None).map(drop)
}

/// Roomwalk's own reading of W64, AIFF, CAF, appended tags and MP4 edit lists. The codecs are symphonia's to fuzz.
pub fn container(bytes: &[u8]) -> Result<()> {
    audio_file::read_containers(file_of(bytes).path())
}

/// The first byte chooses the format. Whatever can be read gets a lid.
pub fn mesh(bytes: &[u8]) -> Result<()> {
    const EXTENSIONS: [&str; 5] = ["glb", "ply", "fbx", "obj", "stl"];
    let Some((&first, bytes)) = bytes.split_first() else { return Ok(()) };
    ensure!(!bytes.windows(4).any(|it| it == b"uri\""), "a fuzzer's paths are not opened");
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("room").with_extension(EXTENSIONS[usize::from(first) % EXTENSIONS.len()]);
    std::fs::write(&path, bytes).unwrap();
    let mut room = RoomFile::from_mesh_file(&path);
    room.apply(Remedy::Lid);
    room.load(&mut Vec::new()).map(drop)
}

/// RIFF, RF64 and ADM.
pub fn wave(bytes: &[u8]) -> Result<()> {
    let file = file_of(&[b"R", bytes.get(1..).unwrap_or_default()].concat());
    let mut reader = AudioReader::open(file.path())?;
    reader.read(&mut vec![Vec::new(); reader.channels()], TICK_FRAMES)?;
    for track in Master::read(file.path())?.iter().flat_map(|master| &master.tracks) {
        track.apply_gain(0, RATE_HZ, &mut [0.1; TICK_FRAMES]);
    }
    Ok(())
}

pub fn sofa(bytes: &[u8]) -> Result<()> {
    let file = tempfile::Builder::new().suffix(".sofa").tempfile().unwrap();
    std::fs::write(&file, bytes).unwrap();
    let as_room = MeasuredResponse::read(&MeasuredEntry { trim: true, ..MeasuredEntry::new(file.path().to_owned()) });
    HrtfSet::from_sofa(file.path()).map(drop).and(as_room.map(drop))
}

pub fn eq(text: &[u8]) -> Result<()> {
    let file = file_of(text);
    let mut ears = [SILENT_TICK.map(|_| 0.1); 2];
    HeadphoneFilter::new(&HeadphoneEq::read(file.path())?, RATE_HZ)?.process(0..TICK_FRAMES, &mut ears);
    assert!(ears.as_flattened().iter().all(|sample| sample.is_finite()));
    Ok(())
}

pub fn tracker(packet: &[u8]) -> Result<()> {
    for sender in Sender::ALL {
        let mut reading = Reading::default();
        reading.update(sender, packet);
        assert!(reading.pose.position.is_finite() && reading.pose.orientation.is_normalized());
    }
    Ok(())
}
