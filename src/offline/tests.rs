//! The library as a program uses it, from a mesh in memory to a decay time.

use crate::room::Mesh;
use crate::room::test_rooms::{BOX_SIZE_M, eyring_s};
use crate::testing::{RATE_HZ, convolve_directly, noise, residual_db};
use crate::*;

const ABSORPTION: f32 = 0.2;

fn builder() -> RoomBuilder {
    let mesh = Mesh::shoebox(BOX_SIZE_M);
    let vertices: Vec<[f32; 3]> = mesh.vertices.iter().map(|vertex| vertex.to_array()).collect();
    let mut builder = RoomBuilder::new("Box");
    for half in mesh.triangles.chunks(6) {
        builder.add_surface(&vertices, half, &Material::uniform("walls", ABSORPTION, 1.0)).unwrap();
    }
    builder.set_rays(3_000).set_probe_spacing(4.0).set_spots([7.0, 3.0, 1.6], [2.0, 4.0, 1.5]);
    builder
}

#[test]
fn a_room_from_memory_survives_its_bytes_decays_as_eyring_says_and_renders_as_its_response() {
    let monitor = BakeMonitor::default();
    let room = Room::from_bytes(&builder().bake(&monitor).unwrap().to_bytes()).unwrap();
    assert_eq!(monitor.progress(), 1.0);
    assert_eq!((room.listener_spot_m(), room.source_spot_m()), ([7.0, 3.0, 1.6], [2.0, 4.0, 1.5]));
    let options = ImpulseOptions { format: OutputFormat::Omni, ..ImpulseOptions::default() };
    let response = room.impulse_response(&options).unwrap().channels.remove(0);
    let t30_s = analyze(&response, RATE_HZ).unwrap().bands[2].t30_s.unwrap();
    // Air takes a few percent at 500 Hz, and one response's noise a few more.
    assert!((t30_s as f32 / eyring_s(ABSORPTION, 0.0) - 1.0).abs() < 0.1, "{t30_s} s");

    let scene = Scene::parse(r#"{"sources": [{"input": 1}], "output": {"format": "omni"}}"#).unwrap();
    let input = noise(500, 1);
    let mut renderer = SceneRenderer::in_room(&scene, &room).unwrap();
    renderer.set_input(Audio { rate_hz: RATE_HZ, channels: vec![input.clone()] }).unwrap();
    let heard = renderer.render().unwrap().channels.remove(0);
    assert!(residual_db(&heard[..30_000], &convolve_directly(&input, &response)[..30_000]) < -80.0);
}

#[test]
fn errors_have_kinds() {
    fn kind<T>(result: Result<T>) -> Option<ErrorKind> {
        result.err().map(|error| error.kind())
    }
    let monitor = BakeMonitor::default();
    let cancelled = BakeMonitor::cancelled();
    let mut bytes = Room::open("booth", &monitor).unwrap().to_bytes();
    let missing_sound = Scene::parse(r#"{"sources": [{"audio": "no such file.wav"}]}"#).unwrap();
    let material = Material::uniform("wall", 0.1, 0.1);
    assert_eq!(kind(builder().bake(&cancelled)), Some(ErrorKind::Cancelled));
    assert_eq!(kind(builder().add_surface(&[[0.0; 3]], &[[0, 1, 2]], &material)), Some(ErrorKind::Invalid));
    assert_eq!(kind(Room::open("no such room", &monitor)), Some(ErrorKind::NotFound));
    assert_eq!(kind(SceneRenderer::new(&missing_sound, &monitor)), Some(ErrorKind::NotFound));
    assert_eq!(kind(Scene::parse(r#"{"sample_rate": 1000000}"#)), Some(ErrorKind::OverLimit));
    assert_eq!(kind(Scene::parse(r#"{"version": 99}"#)), Some(ErrorKind::TooNew));
    assert_eq!(kind(Room::from_bytes(b"RIFF")), Some(ErrorKind::Unsupported));
    assert_eq!(kind(Room::from_bytes(&bytes[..bytes.len() / 2])), Some(ErrorKind::Damaged));
    bytes[8] = 99;
    assert_eq!(kind(Room::from_bytes(&bytes)), Some(ErrorKind::TooNew));
}

#[test]
fn a_sink_can_end_a_render() {
    let mut renderer = SceneRenderer::new(&Scene::factory("apartment-walk").unwrap(), &BakeMonitor::default()).unwrap();
    let mut piece_count = 0;
    let result: Result<(), Box<dyn std::error::Error>> = renderer.render_with(|_| {
        piece_count += 1;
        Err("enough".into())
    });
    assert_eq!((result.unwrap_err().to_string().as_str(), piece_count), ("enough", 1));
}
