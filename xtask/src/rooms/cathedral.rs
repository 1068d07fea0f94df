//! A Gothic cathedral: a vaulted nave between two aisles, a transept, and a choir that ends in an apse.

use super::model::{Flat, Model, Span, Surface, around, cluttered, plain, rectangle, row};

const STONE: Surface = cluttered("stone", 0.3);
const CARVED: Surface = plain("carved-stone");
const TIMBER: Surface = cluttered("wood-panelling", 0.5);
const GLASS: Surface = plain("leaded-glass");

const BAY_M: f64 = 7.0;
const NAVE_BAYS: u32 = 6;
const CROSSING: Span = [42.0, 54.0];
const CHOIR_END_M: f64 = 66.0;
const APSE_END_M: f64 = 71.0;
/// Half-widths.
const NAVE_M: f64 = 6.0;
const AISLES_M: f64 = 11.5;
const TRANSEPT_M: f64 = 19.0;
/// Heights.
const AISLE_TOP_M: f64 = 10.0;
const SPRING_M: f64 = 20.0;
const VAULT: [Flat; 7] = [[-6.0, 20.0], [-5.0, 23.2], [-2.9, 25.7], [0.0, 27.0], [2.9, 25.7], [5.0, 23.2], [6.0, 20.0]];

pub fn build() -> Model {
    let mut model = Model::new("Cathedral", [37.5, 0.5, 1.6], [44.5, 0.5, 1.6]);
    model.patch(GLASS, [0.0, 0.0], 7.0, [11.0, 18.0]);
    model.patch(plain("door"), [0.0, 0.0], 4.0, [0.0, 6.0]);
    model.patch(GLASS, [APSE_END_M, 0.0], 3.6, [6.0, 18.0]);
    model.wall(CARVED, [0.0, -NAVE_M], [0.0, NAVE_M], [0.0, SPRING_M]);
    model.wall(CARVED, [APSE_END_M, -2.5], [APSE_END_M, 2.5], [0.0, SPRING_M]);
    for side in [-1.0, 1.0] {
        add_aisle(&mut model, side);
        add_transept_and_choir(&mut model, side);
    }
    let apse = [[CHOIR_END_M, -NAVE_M], [APSE_END_M, -2.5], [APSE_END_M, 2.5], [CHOIR_END_M, NAVE_M]];
    model.level(CARVED, &apse, SPRING_M);
    model.sweep_x(CARVED, [0.0, CHOIR_END_M], &VAULT);
    for x in [0.0, CHOIR_END_M] {
        model.face(STONE, VAULT.map(|[y, z]| [x, y, z]));
    }
    let floor = cluttered("marble", 0.2);
    model.level(floor, &rectangle([0.0, CROSSING[0]], [-AISLES_M, AISLES_M]), 0.0);
    model.level(floor, &rectangle(CROSSING, [-TRANSEPT_M, TRANSEPT_M]), 0.0);
    model.level(floor, &rectangle([CROSSING[1], CHOIR_END_M], [-NAVE_M, NAVE_M]), 0.0);
    model.level(floor, &apse, 0.0);
    furnish(&mut model);
    model.probe_spacing_m = Some(4.0);
    model
}

fn add_aisle(model: &mut Model, side: f64) {
    let (inner, outer) = (side * NAVE_M, side * AISLES_M);
    for x in row(0.5 * BAY_M, BAY_M, NAVE_BAYS) {
        model.patch(GLASS, [x, outer], 2.8, [3.0, 8.5]);
        model.patch(GLASS, [x, inner], 3.0, [13.5, 19.0]);
    }
    model.wall(STONE, [0.0, inner], [0.0, outer], [0.0, AISLE_TOP_M]);
    model.wall(CARVED, [0.0, outer], [CROSSING[0], outer], [0.0, AISLE_TOP_M]);
    model.level(TIMBER, &rectangle([0.0, CROSSING[0]], [inner, outer]), AISLE_TOP_M);
    // The wall over the arcade hangs below the aisle's ceiling, where the arches would be.
    model.wall(CARVED, [0.0, inner], [CROSSING[0], inner], [AISLE_TOP_M - 1.5, SPRING_M]);
    for x in row(BAY_M, BAY_M, NAVE_BAYS) {
        model.column(CARVED, [x, inner], 1.5, [0.0, AISLE_TOP_M - 0.01]);
    }
}

fn add_transept_and_choir(model: &mut Model, side: f64) {
    let ([west, east], full_height) = (CROSSING, [0.0, SPRING_M]);
    let (inner, aisle, end) = (side * NAVE_M, side * AISLES_M, side * TRANSEPT_M);
    model.patch(GLASS, [west.midpoint(east), end], 7.0, [8.0, 18.0]);
    for x in row(east + 3.0, 6.0, 2) {
        model.patch(GLASS, [x, inner], 3.0, [8.0, 18.0]);
    }
    model.wall(STONE, [west, inner], [west, aisle], [AISLE_TOP_M, SPRING_M]);
    let outline =
        [[west, aisle], [west, end], [east, end], [east, inner], [CHOIR_END_M, inner], [APSE_END_M, side * 2.5]];
    outline.windows(2).for_each(|ends| model.wall(CARVED, ends[0], ends[1], full_height));
    model.level(TIMBER, &rectangle(CROSSING, [inner, end]), SPRING_M);
}

fn furnish(model: &mut Model) {
    for side in [-1.0, 1.0] {
        for x in row(13.0, 1.5, 16) {
            let pew = if x > 28.0 { "sparse-audience" } else { "wooden-seats" };
            model.block(plain(pew), around(x, 0.45), around(side * 3.0, 3.4), [0.0, 0.85]);
        }
        model.block(cluttered("wood-panelling", 0.7), [55.0, 64.0], around(side * 5.3, 1.3), [0.0, 1.0]);
        // A tapestry.
        model.sheet(plain("velvet"), [53.9, side * 9.0], [53.9, side * 16.0], [2.0, 7.0]);
    }
    model.block(CARVED, [66.5, 67.7], around(0.0, 3.0), [0.0, 1.0]);
}
