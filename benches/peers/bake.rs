//! How the bake scales with triangles and threads, and what a tail costs beside one FFT of its samples.

use std::hint::black_box;
use std::num::NonZeroUsize;
use std::time::Instant;

use glam::{Vec3, vec3};
use realfft::RealFftPlanner;
use roomwalk::internals::{
    EnergyField, Mesh, ProbeBundle, ProbeInterpolator, ProbeLayout, Recipe, TailSpec, TailSynthesizer, bake,
};

use roomwalk::{BakeMonitor, Material, Room};

use crate::harness::{RATE_HZ, Table, figure, ratio, time_in_turn};

const SIZE_M: Vec3 = vec3(30.0, 18.0, 12.0);
const SOURCE: Vec3 = vec3(5.0, 8.0, 1.5);
const PASSES: usize = 3;

/// A box with rippled faces, each of `divisions` by `divisions` cells. The ripples keep its triangles from being
/// merged.
fn hall(divisions: u32) -> Recipe {
    let mut mesh = Mesh::default();
    let ripple = |point: Vec3| point + 0.05 * vec3((2.0 * point.y).sin(), (2.0 * point.z).sin(), (2.0 * point.x).sin());
    for (axis, side) in (0..3).flat_map(|axis| [(axis, 0.0), (axis, 1.0)]) {
        let [normal, across, along] = [0, 1, 2].map(|turn| Vec3::AXES[(axis + turn) % 3]);
        let corner = |(column, row): (u32, u32)| {
            ripple(SIZE_M * (side * normal + (column as f32 * across + row as f32 * along) / divisions as f32))
        };
        for (x, y) in (0..divisions * divisions).map(|cell| (cell % divisions, cell / divisions)) {
            mesh.add_convex_face(&[(x, y), (x + 1, y), (x + 1, y + 1)].map(corner), 0);
            mesh.add_convex_face(&[(x, y), (x + 1, y + 1), (x, y + 1)].map(corner), 0);
        }
    }
    let mut recipe = Recipe::new("hall", mesh, vec![Material::uniform("all", 0.14, 0.3)]);
    let probe = |index: u32| vec3(1.0 + 2.0 * (index % 15) as f32, 1.0 + 2.0 * (index / 15) as f32, 1.6);
    recipe.probes = ProbeLayout::Positions((0..15 * 9).map(probe).collect());
    recipe.emitters = Some([6.0, 24.0].into_iter().flat_map(|x| [vec3(x, 4.0, 1.5), vec3(x, 14.0, 1.5)]).collect());
    recipe.bake.rays = Some(8_192);
    recipe
}

fn bake_on(thread_count: usize, recipe: &Recipe) -> ProbeBundle {
    bake(recipe.clone(), &BakeMonitor::with_threads(NonZeroUsize::new(thread_count).unwrap())).unwrap()
}

pub fn scaling() {
    let (coarse, fine) = (hall(16), hall(51));
    let [coarse_s, fine_s] = time_in_turn(PASSES, [&mut || drop(bake_on(1, &coarse)), &mut || drop(bake_on(1, &fine))]);
    let table = Table::new("A bake of 135 probes and 4 emitters", &["triangles", "CPU, s", "against the first"]);
    for (recipe, time_s) in [(&coarse, coarse_s), (&fine, fine_s)] {
        table.row(&[recipe.mesh.triangles.len().to_string(), figure(time_s), ratio(time_s, coarse_s)]);
    }

    let mut shortest_s = [f64::MAX; 2];
    for threads in [1, 2].repeat(PASSES) {
        let start = Instant::now();
        bake_on(threads, &coarse);
        shortest_s[threads - 1] = shortest_s[threads - 1].min(start.elapsed().as_secs_f64());
    }
    let table = Table::new("The first of those, by the clock", &["1 thread, s", "2 threads, s", "speed-up"]);
    table.row(&[figure(shortest_s[0]), figure(shortest_s[1]), ratio(shortest_s[0], shortest_s[1])]);
}

pub fn rebuild() {
    const STEPS: usize = 400;
    const STEP_M: f32 = 0.05;
    const FFT_FRAMES: usize = 1_024;
    let mut interpolator = ProbeInterpolator::new(Room::from_bytes(&bake_on(2, &hall(1)).to_bytes()).unwrap());
    let listener_at = |step: usize| vec3(8.0 + STEP_M * step as f32, 7.3, 1.7);
    let field = interpolator.mix(Some(SOURCE), listener_at(0));
    let mut synthesizer = TailSynthesizer::new(RATE_HZ, 1);
    let mut tail = Default::default();
    let spec = TailSpec { field, ..TailSpec::default() };
    synthesizer.render(&spec, usize::MAX, &mut tail);
    let samples = tail.concat();
    let length_s = tail[0].len() as f64 / f64::from(RATE_HZ);

    let fft = RealFftPlanner::new().plan_fft_forward(FFT_FRAMES);
    let mut block = fft.make_input_vec();
    let mut spectrum = fft.make_output_vec();
    let mut scratch = fft.make_scratch_vec();
    let mut transform = || {
        for chunk in samples.chunks_exact(FFT_FRAMES) {
            block.copy_from_slice(chunk);
            fft.process_with_scratch(&mut block, black_box(&mut spectrum), &mut scratch).unwrap();
        }
    };
    let mut rebuilds = 0;
    let mut walk = || {
        let mut interpolator = interpolator.clone();
        let mut playing = EnergyField::SILENT;
        rebuilds = 0;
        for field in (0..STEPS).map(|step| interpolator.mix(Some(SOURCE), listener_at(step))) {
            if field.differs_audibly(&playing) {
                playing = field;
                rebuilds += 1;
            }
        }
    };
    let mut render = || synthesizer.render(&spec, usize::MAX, &mut tail);
    let [render_s, transform_s, walk_s] = time_in_turn(10 * PASSES, [&mut render, &mut transform, &mut walk]);

    let title = format!("A nine-channel tail of {length_s:.1} s");
    let table = Table::new(&title, &["synthesis, ms", "realfft on its samples, ms", "ratio"]);
    table.row(&[figure(1e3 * render_s), figure(1e3 * transform_s), ratio(render_s, transform_s)]);
    let table = Table::new("A walk of 20 m away from the source", &["blend and compare, µs a step", "rebuilds"]);
    table.row(&[figure(1e6 * walk_s / STEPS as f64), rebuilds.to_string()]);
}
