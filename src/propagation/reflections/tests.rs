use glam::{Vec3, vec3};

use super::*;
use crate::propagation::PathFinder;
use crate::propagation::test_rooms::*;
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
fn walking_through_a_furnished_suite_finds_what_trying_every_sequence_finds() {
    let mut mesh = two_rooms(0.2);
    add_block(&mut mesh, vec3(2.0, 0.5, 0.0), vec3(3.5, 1.3, 0.9));
    add_column(&mut mesh, vec3(5.5, 4.5, 0.0), 0.3, 5);
    let faces = crate::propagation::faces::Faces::new(room_with(mesh, 0.0));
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
        assert!(tracker.update(&faces, source, listener, 0.0, false));
        let heard: f32 = tracker.audible().iter().map(energy).sum();
        if step % 5 == 0 {
            let follow = |sequence: &image::FaceSequence| {
                sequence.follow(&faces, source, listener, sequence.unfold(&faces, source, listener).ok()?)
            };
            true_energy += sequences[1..].iter().filter_map(follow).map(|path| energy(&path)).sum::<f32>();
            heard_energy += heard;
        }
    }
    // 3% of the early energy is 0.13 dB.
    assert!((heard_energy / true_energy - 1.0).abs() < 0.03, "{heard_energy} of {true_energy}");
}
