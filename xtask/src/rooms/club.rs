//! A brick cellar club, half full, with a curtained stage and a bar.

use super::furniture::{sofa, table};
use super::model::{Finish, Model, around, cluttered, plain, row};

const HEIGHT_M: f64 = 4.2;

pub fn build() -> Model {
    let mut model = Model::new("Club", [11.2, 6.4, 1.6], [15.2, 6.4, 2.0]);
    model.patch(plain("curtain"), [18.0, 6.0], 7.0, [0.5, 3.8]);
    model.patch(plain("bookshelf"), [6.0, 12.0], 6.0, [1.0, 2.8]);
    model.patch(plain("door"), [0.0, 10.0], 1.8, [0.0, 2.2]);
    model.patch(plain("bass-trap"), [0.0, 4.5], 7.0, [1.4, 3.6]);
    for x in row(3.0, 4.0, 3) {
        model.patch(plain("wood-panelling"), [x, 0.0], 3.0, [0.0, 2.4]);
    }
    let finish = Finish {
        floor: cluttered("stage-floor", 0.3),
        walls: cluttered("porous-brick", 0.35),
        ceiling: cluttered("plasterboard-ceiling", 0.5),
    };
    let outline = [[0.0, 0.0], [14.5, 0.0], [18.0, 2.0], [18.0, 10.0], [14.5, 12.0], [0.0, 12.0]];
    model.shell(finish, &outline, HEIGHT_M);
    for x in row(4.5, 4.2, 3) {
        model.block(cluttered("concrete", 0.4), around(x, 0.4), [0.01, 11.99], [3.7, HEIGHT_M - 0.01]);
        for y in [3.0, 9.0] {
            model.column(cluttered("brick", 0.5), [x, y], 0.5, [0.0, 3.7]);
        }
    }
    let stage = [[13.8, 2.1], [17.99, 2.1], [17.99, 9.9], [13.8, 9.9]];
    model.prism(cluttered("stage-floor", 0.4), &stage, [0.0, 0.5]);
    model.sweep_y(plain("mineral-wool"), [3.0, 9.0], &[[14.0, 3.9], [17.5, 3.5]]);
    model.block(cluttered("wood-panelling", 0.5), [3.0, 9.0], [10.2, 10.8], [0.0, 1.05]);
    for y in row(1.8, 2.6, 3) {
        sofa(&mut model, [0.05, 0.95], around(y, 2.0));
        table(&mut model, [1.3, 2.1], around(y, 1.2));
    }
    // Each block is a table with the people around it.
    for (x, y) in [(4.2, 5.0), (4.6, 7.4), (6.6, 1.6), (6.9, 4.3), (7.1, 7.7), (9.4, 4.9), (9.6, 7.9), (10.8, 1.7)] {
        model.block(plain("audience"), around(x, 1.3), around(y, 1.3), [0.0, 0.95]);
    }
    model.probe_spacing_m = Some(1.8);
    model
}
