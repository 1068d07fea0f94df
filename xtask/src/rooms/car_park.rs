//! One deck of an underground car park: low, wide and bare, with beams, pillars and a few cars.

use super::model::{Finish, Flat, Model, Surface, around, cluttered, plain, rectangle, row};

const LENGTH_M: f64 = 45.0;
const WIDTH_M: f64 = 31.0;
const HEIGHT_M: f64 = 3.0;
const CONCRETE: Surface = cluttered("concrete", 0.3);

pub fn build() -> Model {
    let mut model = Model::new("Car park", [17.0, 8.2, 1.6], [22.0, 8.2, 1.5]);
    // The ramps, from which nothing comes back.
    model.patch(plain("open"), [0.0, 8.0], 6.0, [0.0, 2.4]);
    model.patch(plain("open"), [LENGTH_M, 23.0], 6.0, [0.0, 2.4]);
    // Pipes, ducts and lamps hang from the ceiling.
    let finish =
        Finish { floor: cluttered("concrete-floor", 0.15), walls: CONCRETE, ceiling: cluttered("concrete", 0.45) };
    model.shell(finish, &rectangle([0.0, LENGTH_M], [0.0, WIDTH_M]), HEIGHT_M);
    for x in row(7.5, 7.5, 5) {
        model.block(CONCRETE, around(x, 0.5), [0.01, WIDTH_M - 0.01], [HEIGHT_M - 0.5, HEIGHT_M - 0.01]);
        for y in [4.6, 11.6, 19.4, 26.4] {
            model.block(CONCRETE, around(x, 0.45), around(y, 0.6), [0.0, HEIGHT_M - 0.5]);
        }
    }
    for y in [6.0, 25.0] {
        // Thin ducts drum in the bass as plywood does.
        model.block(cluttered("plywood", 0.4), [0.5, LENGTH_M - 0.5], around(y, 0.9), [2.15, HEIGHT_M - 0.51]);
    }
    // Insulation, where there are flats above.
    model.level(plain("acoustic-plaster"), &rectangle([30.3, 37.2], [9.0, 22.0]), HEIGHT_M - 0.1);
    let cars =
        [(3.7, 2.6), (11.2, 2.7), (13.6, 2.5), (26.3, 2.6), (33.8, 2.8), (9.0, 13.2), (18.8, 13.3), (28.6, 13.1)];
    for (index, (x, y)) in cars.into_iter().enumerate() {
        add_car(&mut model, [x, y]);
        if index % 3 != 0 {
            add_car(&mut model, [LENGTH_M - x, WIDTH_M - y]);
        }
    }
    model.probe_spacing_m = Some(3.8);
    model
}

fn add_car(model: &mut Model, [x, y]: Flat) {
    model.block(cluttered("metal", 0.6), around(x, 1.8), around(y, 4.3), [0.2, 0.9]);
    model.block(cluttered("glass", 0.6), around(x, 1.5), around(y, 2.2), [0.9, 1.45]);
}
