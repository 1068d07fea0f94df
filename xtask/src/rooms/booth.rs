//! A voice booth: absorbers all round, but for a window and a door.

use super::furniture::table;
use super::model::{Finish, Model, cluttered, plain};

pub fn build() -> Model {
    let mut model = Model::new("Booth", [0.85, 1.55, 1.6], [2.85, 1.55, 1.5]);
    model.patch(cluttered("double-glazing", 0.2), [3.8, 1.5], 1.4, [0.95, 1.9]);
    model.patch(plain("door"), [0.0, 0.75], 0.85, [0.0, 2.0]);
    for (x, y) in [(1.0, 0.05), (2.7, 0.14), (1.2, 3.15), (2.7, 3.05)] {
        model.patch(plain("absorber-panel"), [x, y], 0.9, [0.7, 2.1]);
    }
    model.patch(plain("diffuser"), [0.0, 2.2], 1.2, [0.8, 2.0]);
    let finish = Finish {
        floor: cluttered("thin-carpet", 0.3),
        walls: cluttered("perforated-wood", 0.4),
        ceiling: plain("acoustic-foam"),
    };
    // No two walls are parallel.
    model.shell(finish, &[[0.0, 0.0], [3.9, 0.2], [3.7, 3.0], [0.0, 3.2]], 2.45);
    model.prism(plain("bass-trap"), &[[0.01, 2.85], [0.35, 3.17], [0.01, 3.19]], [0.0, 2.44]);
    table(&mut model, [3.15, 3.65], [0.9, 2.1]);
    model
}
