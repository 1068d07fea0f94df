//! A furnished living room with a bay window.

use super::furniture::{rug, shelves, sofa, table};
use super::model::{Finish, Model, cluttered, plain};

pub fn build() -> Model {
    let mut model = Model::new("Living room", [1.9, 2.2, 1.6], [4.4, 2.2, 1.5]);
    model.patch(cluttered("double-glazing", 0.3), [3.2, 5.5], 1.8, [0.7, 2.3]);
    for x in [1.9, 4.5] {
        model.patch(plain("heavy-curtain"), [x, 5.1], 0.9, [0.1, 2.5]);
    }
    model.patch(plain("curtain"), [6.3, 3.7], 1.2, [0.1, 2.5]);
    model.patch(plain("door"), [0.9, 0.0], 0.9, [0.0, 2.05]);
    let finish = Finish {
        floor: cluttered("wood-floor", 0.3),
        walls: cluttered("plasterboard", 0.4),
        ceiling: cluttered("plasterboard-ceiling", 0.25),
    };
    let outline = [[0.0, 0.0], [6.3, 0.0], [6.3, 4.7], [4.9, 4.7], [4.2, 5.5], [2.2, 5.5], [1.5, 4.7], [0.0, 4.7]];
    model.shell(finish, &outline, 2.65);
    sofa(&mut model, [0.05, 1.0], [1.2, 3.4]);
    sofa(&mut model, [2.7, 3.6], [4.2, 5.1]);
    rug(&mut model, [1.2, 4.2], [1.0, 3.5]);
    shelves(&mut model, [2.0, 4.6], [0.01, 0.33]);
    shelves(&mut model, [0.01, 0.33], [3.6, 4.6]);
    model.block(cluttered("plywood", 0.5), [5.85, 6.29], [0.9, 2.9], [0.0, 0.7]);
    table(&mut model, [5.0, 5.9], [3.5, 4.4]);
    model
}
