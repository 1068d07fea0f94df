use std::f32::consts::TAU;

use glam::{Vec3, vec3};

use super::*;
use crate::dsp::bands::BAND_CENTRES_HZ;
use crate::dsp::level::gain_to_db;
use crate::propagation::test_rooms::*;
use crate::propagation::{PathFinder, Travel};
use crate::room::Mesh;

const SIZE_M: Vec3 = vec3(9.0, 6.5, 3.7);

/// A shoebox's images and their orders, by Allen and Berkley's lattice.
fn lattice(source: Vec3) -> Vec<(Vec3, usize)> {
    let cells = (-3..=3).flat_map(|x| (-3..=3).flat_map(move |y| (-3..=3).map(move |z| [x, y, z])));
    let image = |cell: [i32; 3]| {
        let inside = |axis: usize| if cell[axis] % 2 == 0 { source[axis] } else { SIZE_M[axis] - source[axis] };
        Vec3::from_array(std::array::from_fn(|axis| cell[axis] as f32 * SIZE_M[axis] + inside(axis)))
    };
    let images = cells.map(|cell| (image(cell), cell.iter().map(|step| step.unsigned_abs() as usize).sum()));
    images.filter(|(_, order)| (1..=SPECULAR_ORDER).contains(order)).collect()
}

fn bounce_gain(order: usize) -> f32 {
    ((1.0 - ABSORPTION) * (1.0 - SCATTERING)).sqrt().powi(order as i32)
}

fn found(finder: &mut PathFinder, source: Vec3, listener: Vec3) -> Reflections {
    let mut reflections = Reflections::default();
    finder.reflections(0, source, listener, &mut reflections);
    reflections
}

#[track_caller]
fn assert_lattice(finder: &mut PathFinder, source: Vec3, listener: Vec3) {
    let reflections = found(finder, source, listener);
    for (image, order) in lattice(source) {
        let path = reflections
            .paths()
            .iter()
            .find(|path| path.image_transform.transform_point3(source).distance(image) < 1e-4);
        assert!(
            path.is_some_and(|path| (path.gains[0] - bounce_gain(order)).abs() < 1e-5),
            "{source} to {listener} by {image}: {path:?}"
        );
    }
    assert_eq!(reflections.paths().len(), 62, "{source} to {listener}");
}

#[test]
fn a_shoebox_has_its_lattice_of_images_also_where_paths_meet_corners() {
    let mut finder = finder(Mesh::shoebox(SIZE_M));
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..40 {
        let [source, listener] = [(); 2].map(|()| random_place(&mut random, Vec3::splat(0.01), SIZE_M - 0.01));
        finder.reset();
        assert_lattice(&mut finder, source, listener);
    }
    for (source, listener) in
        [(Vec3::ONE, Vec3::splat(2.0)), (0.5 * SIZE_M, 0.5 * SIZE_M), (0.25 * SIZE_M, 0.75 * SIZE_M)]
    {
        assert_lattice(&mut finder, source, listener);
    }
}

#[test]
fn no_image_is_lost_on_a_walk() {
    let mut finder = finder(Mesh::shoebox(SIZE_M));
    for fraction in (0..300).map(|step| step as f32 / 300.0) {
        let source = vec3(8.0, 1.0, 2.0).lerp(vec3(0.2, 1.7, 0.2), fraction);
        assert_lattice(&mut finder, source, vec3(1.0, 5.0, 1.7).lerp(vec3(8.9, 0.1, 3.5), fraction));
    }
}

#[test]
fn fewer_taps_carry_the_same_energy() {
    let mut finder = finder(Mesh::shoebox(SIZE_M));
    let source = vec3(2.1, 1.7, 1.2);
    let listener = vec3(6.3, 4.1, 1.7);
    finder.divide_taps_among(16);
    let reflections = found(&mut finder, source, listener);
    let energies =
        lattice(source).into_iter().map(|(image, order)| (bounce_gain(order) / image.distance(listener)).powi(2));
    assert_eq!(reflections.paths().len(), 24);
    assert!((reflections.energy(source, listener)[0] / energies.sum::<f32>() - 1.0).abs() < 1e-4);
}

#[test]
fn a_shoebox_of_slabs_that_are_pushed_through_each_other_has_the_same_lattice() {
    let mut mesh = Mesh::default();
    for axis in Vec3::AXES {
        for start in [-0.2 * axis, SIZE_M * axis] {
            let overhang = 0.4 * (Vec3::ONE - axis);
            add_block(&mut mesh, start - overhang, start + 0.2 * axis + SIZE_M * (Vec3::ONE - axis) + overhang);
        }
    }
    let reflections = found(&mut finder(mesh), vec3(0.6, 0.7, 0.5), vec3(1.3, 4.1, 0.9));
    // An edge that takes under 0.5% of a zone is not looked at, and in a corner a quarter of the zone counts.
    let is_whole = |path: &Reflection| path.gains[0] > 0.98f32.powi(path.order as i32) * bounce_gain(path.order);
    assert!(reflections.paths().len() == 62 && reflections.paths().iter().all(is_whole), "{:?}", reflections.paths());
}

/// The gains of the one reflection in the open, against those from an endless mirror.
fn shares(finder: &mut PathFinder, source: Vec3, listener: Vec3) -> Bands {
    found(finder, source, listener)
        .paths()
        .first()
        .map_or([0.0; BAND_COUNT], |path| path.gains.map(|gain| gain / bounce_gain(1)))
}

/// A panel in the plane x = 0, too small to count as open ground.
fn panel(size_m: [f32; 2]) -> Mesh {
    let mut mesh = Mesh::default();
    add_sheet(&mut mesh, 0.0, size_m.map(|side_m| -0.5 * side_m), size_m.map(|side_m| 0.5 * side_m));
    mesh
}

/// Kirchhoff's integral over such a panel, against the amplitude from an endless mirror.
fn kirchhoff(size_m: [f32; 2], source: Vec3, listener: Vec3, frequency_hz: f32) -> f32 {
    const CELLS: usize = 60;
    let wavelength_m = SOUND_SPEED_M_S / frequency_hz;
    let middle = |cell: usize, side_m: f32| ((cell as f32 + 0.5) / CELLS as f32 - 0.5) * side_m;
    let wavelet = |cell: usize| {
        let point = vec3(0.0, middle(cell % CELLS, size_m[0]), middle(cell / CELLS, size_m[1]));
        let [a_m, b_m] = [source, listener].map(|end| end.distance(point));
        glam::Vec2::from_angle(TAU * (a_m + b_m) / wavelength_m) * (source.x / a_m + listener.x / b_m)
            / (2.0 * a_m * b_m)
    };
    let sum = (0..CELLS * CELLS).map(wavelet).sum::<glam::Vec2>() * size_m[0] * size_m[1] / (CELLS * CELLS) as f32;
    sum.length() / wavelength_m * source.with_x(-source.x).distance(listener)
}

#[test]
fn a_small_panel_reflects_as_kirchhoffs_integral_says() {
    let ends = [(vec3(2.0, -0.3, 0.0), vec3(2.0, 0.3, 0.0)), (vec3(2.0, -3.0, 0.0), vec3(4.0, 6.0, 0.0))];
    for size_m in [[0.3, 0.3], [0.6, 0.6], [1.2, 1.2], [0.4, 1.5]] {
        let mut finder = finder(panel(size_m));
        for (source, listener) in ends {
            for (share, centre_hz) in shares(&mut finder, source, listener).into_iter().zip(BAND_CENTRES_HZ).take(6) {
                // The integral overshoots and ripples once the panel is wider than the zone, which bands do not follow.
                let expected = kirchhoff(size_m, source, listener, centre_hz);
                let error_db = gain_to_db(share / expected.min(1.0));
                let tolerance_db = if expected < 0.3 { 1.0 } else { 3.0 };
                assert!(error_db.abs() < tolerance_db, "{error_db} dB at {centre_hz} Hz from {size_m:?} to {listener}");
            }
        }
    }
}

#[test]
fn a_thick_or_framed_panel_mirrors_little_bass_and_a_creased_wall_all_of_it() {
    let (source, listener) = (vec3(2.0, -0.3, 0.0), vec3(2.0, 0.3, 0.0));
    let bass = |mesh: Mesh| {
        let reflections = found(&mut finder(mesh), source, listener);
        reflections.paths().iter().map(|path| path.gains[0] / bounce_gain(1)).sum::<f32>()
    };
    let expected = kirchhoff([0.4, 0.4], source, listener, BAND_CENTRES_HZ[0]);
    let mut thick = Mesh::default();
    add_block(&mut thick, vec3(-0.1, -0.2, -0.2), vec3(0.0, 0.2, 0.2));
    assert!(gain_to_db(bass(thick) / expected).abs() < 1.0);

    let mut framed = panel([0.4, 0.4]);
    let corners = [[-0.2, -0.2], [0.2, -0.2], [0.2, 0.2], [-0.2, 0.2], [-0.2, -0.2]].map(|[y, z]| vec3(0.0, y, z));
    for &[a, b] in corners.array_windows() {
        framed.add_convex_face(&[a, b, b + 0.02 * Vec3::X, a + 0.02 * Vec3::X], 0);
    }
    assert!(gain_to_db(bass(framed) / expected).abs() < 2.0);

    for depth_m in [-0.04, -0.013, 0.04] {
        let mut creased = Mesh::default();
        for y in [-1.5, 1.5] {
            let corners = [vec3(0.0, 0.0, -1.5), vec3(depth_m, y, -1.5), vec3(depth_m, y, 1.5), vec3(0.0, 0.0, 1.5)];
            creased.add_convex_face(&corners, 0);
        }
        assert!(gain_to_db(bass(creased)).abs() < 1.5, "{depth_m}");
    }
}

#[test]
fn a_reflection_is_halved_at_an_edge_and_dies_away_beyond_it() {
    let mut finder = finder(panel([4.4, 4.4]));
    let source = vec3(2.0, 2.2, 0.0);
    let walk: Vec<Bands> =
        (-250..=250).map(|cm| shares(&mut finder, source, source + 0.01 * cm as f32 * Vec3::Y)).collect();
    assert!(walk[0] == [1.0; BAND_COUNT] && walk[500] == [0.0; BAND_COUNT]);
    assert!(walk[250].iter().all(|share| (share - 0.5).abs() < 1e-3), "{:?}", walk[250]);
    for pair in walk.windows(2) {
        // The last 0.05 goes at once. Otherwise, a centimetre is 3% of the highest band's zone.
        assert!((0..BAND_COUNT).all(|band| (-1e-4..0.055).contains(&(pair[0][band] - pair[1][band]))), "{pair:?}");
    }
}

#[test]
fn a_patch_or_a_picture_on_a_wall_has_no_edges_and_its_narrow_sides_mirror_no_bass() {
    let mut mesh = Mesh::shoebox(SIZE_M);
    add_sheet(&mut mesh, SIZE_M.x, [2.8, 0.0], [3.4, 2.0]);
    add_block(&mut mesh, vec3(0.0, 2.8, 1.2), vec3(0.04, 3.4, 1.8));
    let mut finder = finder(mesh);
    let reflections = found(&mut finder, vec3(2.0, 3.0, 1.5), vec3(3.0, 3.2, 1.5));
    let first_order = reflections.paths().iter().filter(|path| path.order == 1);
    assert_eq!(
        first_order.map(|path| (path.gains[0] / bounce_gain(1) - 1.0).abs() < 1e-5).collect::<Vec<_>>(),
        [true; 6]
    );

    let reflections = found(&mut finder, vec3(0.03, 1.0, 1.5), vec3(0.02, 1.5, 1.5));
    let side = reflections.paths().iter().find(|path| path.order == 1 && (path.bounces()[0].y - 2.8).abs() < 1e-3);
    // With its image in the wall, the side is 8 by 60 cm, and Kirchhoff gives it its area over wavelength and focal length.
    let expected = 0.08 * 0.6 / (SOUND_SPEED_M_S / BAND_CENTRES_HZ[0] * 1.8 * 1.3 / 3.1);
    assert!(side.is_some_and(|path| gain_to_db(path.gains[0] / bounce_gain(1) / expected).abs() < 1.0), "{side:?}");
}

#[test]
fn what_a_panel_does_not_mirror_stays_in_a_room_and_is_lost_in_the_open() {
    let source = vec3(2.0, -0.3, 0.0);
    let listener = vec3(2.0, 0.3, 0.0);
    assert!(found(&mut finder(panel([0.3, 0.3])), source, listener).diffracted_energy()[0] < 1e-6);
    // The walls are so far off that their paths over the panel add next to nothing.
    let mut mesh = panel([0.3, 0.3]);
    add_block(&mut mesh, Vec3::splat(-40.0), Vec3::splat(50.0));
    let diffracted = found(&mut finder(mesh), source, listener).diffracted_energy();
    let expected = (1.0 - ABSORPTION) * bounce_gain(1).powi(2) / (4.0f32.powi(2) + 0.6f32.powi(2));
    assert!((diffracted[0] / expected - 1.0).abs() < 0.02 && diffracted[7] < 0.01 * expected, "{diffracted:?}");
}

fn furnished_suite() -> Mesh {
    let mut mesh = two_rooms(0.2);
    add_block(&mut mesh, vec3(2.0, 0.5, 0.0), vec3(3.5, 1.3, 0.9));
    add_column(&mut mesh, vec3(5.5, 4.5, 0.0), 0.3, 5);
    mesh
}

#[test]
fn the_bass_does_not_step_from_a_rest_through_a_walk_to_a_rest_that_forgets_it() {
    let mut finder = finder(furnished_suite());
    let source = vec3(3.1, 2.7, 1.4);
    let place = |step: usize| vec3(7.3, 2.0, 1.6).lerp(vec3(1.0, 4.5, 1.6), step.min(400) as f32 / 400.0);
    let mut reflections = found(&mut finder, source, place(0));
    for step in 1..=440 {
        let listener = place(step);
        let before = reflections.clone();
        let travel = if step <= 400 { Travel::Moving } else { Travel::Stopping };
        finder.reflections_for(travel, 0, source, listener, &mut reflections);
        let gain_in = |list: &Reflections, path: &Reflection| {
            list.paths().iter().find(|other| other.is_same_path(path)).map_or(0.0, |other| other.gains[0])
        };
        let born = reflections.paths().iter().filter(|path| gain_in(&before, path) == 0.0);
        let change = |path: &Reflection| {
            (gain_in(&reflections, path) - gain_in(&before, path))
                / path.image_transform.transform_point3(source).distance(listener)
        };
        let changed_energy: f32 = before.paths().iter().chain(born).map(|path| change(path).powi(2)).sum();
        // A change by 6% in amplitude is at most 0.5 dB.
        assert!(changed_energy < 0.06f32.powi(2) * before.energy(source, listener)[0], "{changed_energy} at {step}");
    }
    finder.reset();
    assert!(!reflections.is_fading() && reflections.paths() == found(&mut finder, source, place(400)).paths());
}

#[test]
fn walking_through_a_furnished_suite_finds_what_trying_every_sequence_finds() {
    let faces = crate::propagation::faces::Faces::new(room_with(furnished_suite(), 0.0));
    let mut sequences = vec![image::FaceSequence::default()];
    for index in 0.. {
        let Some(&shorter) = sequences.get(index).filter(|sequence| sequence.faces().len() < SPECULAR_ORDER) else {
            break;
        };
        let other_faces = (0..faces.count() as u32).filter(|face| shorter.faces().last() != Some(face));
        sequences.extend(other_faces.map(|face| shorter.then(face)));
    }
    let source = vec3(3.1, 2.7, 1.4);
    let mut tracker = ImageSourceTracker::default();
    let mut heard_energy = 0.0;
    let mut true_energy = 0.0;
    for step in 0..150 {
        let listener = vec3(1.0, 4.1, 1.6).lerp(vec3(12.0, 2.4, 1.7), step as f32 / 150.0);
        let energy = |path: &Reflection| {
            (path.gains[0] / path.image_transform.transform_point3(source).distance(listener)).powi(2)
        };
        assert!(tracker.update(ImageQuery { faces: &faces, source, listener, edge_order: SPECULAR_ORDER }, 0.0, false));
        let heard: f32 = tracker.audible().iter().map(energy).sum();
        if step % 5 == 0 {
            let follow = |sequence: &image::FaceSequence| {
                let unfolded = sequence.unfold(&faces, source, listener, SPECULAR_ORDER).ok()?;
                let path = sequence.follow(&faces, source, listener, unfolded.bounces)?;
                Some(energy(&path) * unfolded.shares(&faces)?[0].powi(2))
            };
            true_energy += sequences[1..].iter().filter_map(follow).sum::<f32>();
            heard_energy += heard;
        }
    }
    // 3% of the early energy is 0.13 dB.
    assert!((heard_energy / true_energy - 1.0).abs() < 0.03, "{heard_energy} of {true_energy}");
}
