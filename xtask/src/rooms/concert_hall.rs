//! A shoebox hall with a coffered ceiling, pilasters and a balcony on three sides. The stage is at low x.

use super::model::{Finish, Model, Span, Surface, around, cluttered, plain, row};

const LENGTH_M: f64 = 44.0;
const HALF_WIDTH_M: f64 = 10.5;
const HEIGHT_M: f64 = 15.5;
const BALCONY_M: f64 = 5.5;
const STUCCO: Surface = cluttered("brick", 0.45);
const SEATS: Surface = plain("audience");

pub fn build() -> Model {
    let mut model = Model::new("Concert hall", [14.8, 1.2, 1.6], [6.8, 1.2, 2.3]);
    model.patch(cluttered("wood-panelling", 0.7), [0.0, 0.0], 9.0, [4.0, 13.0]); // The organ.
    model.patch(plain("diffuser"), [LENGTH_M, 0.0], 18.0, [1.0, 4.5]);
    for (x, side) in row(12.5, 5.0, 6).flat_map(|x| [(x, -1.0), (x, 1.0)]) {
        model.patch(cluttered("double-glazing", 0.3), [x, side * HALF_WIDTH_M], 2.2, [10.0, 13.5]);
        model.patch(cluttered("wood", 0.4), [x, side * HALF_WIDTH_M], 3.6, [0.0, 3.5]);
    }
    let finish = Finish { floor: cluttered("wood-floor", 0.3), walls: STUCCO, ceiling: plain("coffered-ceiling") };
    let half = [[0.0, 6.5], [9.0, HALF_WIDTH_M], [LENGTH_M, HALF_WIDTH_M]];
    let outline: Vec<_> = half.iter().copied().chain(half.iter().rev().map(|&[x, y]| [x, -y])).collect();
    model.shell(finish, &outline, HEIGHT_M);
    for x in row(10.0, 5.0, 7) {
        model.block(STUCCO, around(x, 0.8), across(HALF_WIDTH_M), [HEIGHT_M - 0.9, HEIGHT_M - 0.01]);
        for y in [-1.0, 1.0].map(|side| side * (HALF_WIDTH_M - 0.21)) {
            model.block(STUCCO, around(x, 0.8), around(y, 0.4), [0.0, HEIGHT_M - 0.9]);
        }
    }
    add_stage(&mut model);
    for x in row(13.2, 1.0, 28) {
        for y in [[-8.8, -0.6], [0.6, 8.8]] {
            model.block(SEATS, around(x, 0.5), y, [0.0, 0.85]);
        }
    }
    add_balconies(&mut model);
    model.probe_spacing_m = Some(3.4);
    model
}

/// From wall to wall, just short of both.
fn across(half_width_m: f64) -> Span {
    around(0.0, 2.0 * half_width_m - 0.02)
}

fn add_stage(model: &mut Model) {
    let outline = [[0.01, -6.45], [8.6, -10.25], [8.6, 10.25], [0.01, 6.45]];
    model.prism(cluttered("stage-floor", 0.4), &outline, [0.0, 0.8]);
    for x in row(1.5, 1.6, 3) {
        model.block(plain("orchestra"), around(x, 0.7), around(0.0, 11.0), [0.8, 1.6]);
    }
    // A canopy of slats, each too narrow to stand on, fills the gap between the direct sound and the walls' echoes.
    for x in row(2.0, 1.4, 8) {
        let z = 7.0 + 0.1 * x;
        for y in row(-4.5, 3.0, 4) {
            model.sweep_y(cluttered("wood", 0.4), around(y, 2.2), &[[x, z], [x + 0.7, z + 0.05]]);
        }
    }
}

fn add_balconies(model: &mut Model) {
    const DEPTH_M: f64 = 2.8;
    const REAR_M: f64 = 37.0;
    let slab = [BALCONY_M - 0.4, BALCONY_M];
    let parapet = [BALCONY_M, BALCONY_M + 0.9];
    let front = HALF_WIDTH_M - DEPTH_M;
    for side in [-1.0, 1.0] {
        model.block(STUCCO, [10.5, REAR_M], around(side * (front + 0.5 * DEPTH_M), DEPTH_M - 0.02), slab);
        model.sheet(cluttered("wood", 0.7), [10.5, side * front], [REAR_M, side * front], parapet);
        for y in row(front + 0.7, 1.0, 2) {
            model.block(SEATS, [11.0, REAR_M - 0.5], around(side * y, 0.5), [BALCONY_M, BALCONY_M + 0.8]);
        }
    }
    model.sheet(cluttered("wood", 0.7), [REAR_M, -front], [REAR_M, front], parapet);
    model.block(STUCCO, [REAR_M, LENGTH_M - 0.01], across(HALF_WIDTH_M), slab);
    for (x, rise_m) in row(REAR_M + 1.0, 1.0, 6).zip(row(0.28, 0.28, 6)) {
        model.block(SEATS, [x, x + 0.99], across(HALF_WIDTH_M), [BALCONY_M, BALCONY_M + rise_m]);
    }
}
