//! Bakes a mesh from memory, walks through it, and prints its decay time.

use roomwalk::live::{self, Ambience, Feed, Options, SoundSettings, SourceOptions};
use roomwalk::{BakeMonitor, ImpulseOptions, Material, OutputFormat, RoomBuilder, analyze};

const RATE_HZ: u32 = 48_000;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    // A hall of 12 by 7 by 4 m. The bits of a corner's index say which ends of the three axes it is at.
    let corners: Vec<[f32; 3]> =
        (0..8u8).map(|bits| [12 * (bits & 1), 7 * (bits >> 1 & 1), 4 * (bits >> 2)].map(f32::from)).collect();
    let quad = |[a, b, c, d]: [u32; 4]| [[a, b, c], [a, c, d]];
    let shell = [[0, 2, 6, 4], [1, 5, 7, 3], [0, 4, 5, 1], [2, 3, 7, 6], [4, 6, 7, 5]].map(quad);
    let carpet = Material::from_library("carpet").ok_or("the library has no carpet")?;
    let mut builder = RoomBuilder::new("Hall");
    builder.add_surface(&corners, shell.as_flattened(), &Material::uniform("panelling", 0.12, 0.3))?;
    builder.add_surface(&corners, &quad([0, 1, 3, 2]), &carpet)?;
    let room = builder.bake(&BakeMonitor::default())?;

    let mut options = Options::new(RATE_HZ);
    options.ambience = Ambience::Baked(room.clone());
    options.offline = true;
    let (mut control, mut renderer) = live::open(options)?;
    let buzz: Vec<f32> = (0..RATE_HZ / 5).map(|frame| (frame % 240) as f32 / 1_200.0 - 0.1).collect();
    let sound = control.add_sound(&buzz, RATE_HZ, SoundSettings::default())?;
    control.create_source(Feed::Loop(sound), [11.0, 3.0, 1.5], &SourceOptions::default())?;

    // Towards the source at 1 m/s, with 50 video frames a second.
    let mut ears = [[0.0f32; RATE_HZ as usize / 50]; 2];
    for frame in 1..=450 {
        let x_m = 1.0 + frame as f32 / 50.0;
        control.set_listener([x_m, 3.5, 1.7], [0.0; 3])?;
        renderer.process(&[], &mut ears);
        if frame % 150 == 0 {
            let power = ears[0].iter().map(|sample| sample * sample).sum::<f32>() / ears[0].len() as f32;
            println!("At x = {x_m:4.1} m the left ear has {:.1} dBFS", 10.0 * power.log10());
        }
    }

    let mut impulse = ImpulseOptions::default();
    impulse.format = OutputFormat::Omni;
    let response = room.impulse_response(&impulse)?;
    for band in analyze(&response.channels[0], response.rate_hz)?.bands {
        if let Some(t30_s) = band.t30_s {
            println!("T30 at {:4} Hz: {t30_s:.2} s", band.centre_hz);
        }
    }
    Ok(())
}
