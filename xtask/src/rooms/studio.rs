//! A live room: wood and diffusers within splayed walls, with enough absorption for an even, short decay.

use super::furniture::{rug, sofa};
use super::model::{Finish, Model, around, cluttered, plain, row};

const HEIGHT_M: f64 = 4.4;

pub fn build() -> Model {
    let mut model = Model::new("Studio", [3.6, 4.1, 1.6], [6.2, 4.1, 1.5]);
    treat_walls(&mut model);
    let finish = Finish {
        floor: cluttered("wood-floor", 0.25),
        walls: cluttered("wood", 0.4),
        ceiling: cluttered("plasterboard-ceiling", 0.4),
    };
    model.shell(finish, &[[0.0, 0.6], [9.0, 0.0], [10.2, 2.6], [9.8, 7.9], [0.0, 7.0]], HEIGHT_M);
    for x in row(1.4, 2.6, 3) {
        // Tilted clouds, so that nothing bounces between floor and ceiling.
        model.sweep_y(plain("diffuser"), [1.6, 3.6], &[[x, 3.6], [x + 1.5, 3.95]]);
        model.sweep_y(plain("acoustic-tile"), [4.2, 6.2], &[[x, 3.95], [x + 1.5, 3.6]]);
    }
    model.prism(plain("bass-trap"), &[[0.01, 0.62], [0.8, 0.57], [0.01, 1.4]], [0.0, HEIGHT_M - 0.01]);
    model.prism(plain("bass-trap"), &[[9.0, 7.8], [9.84, 7.0], [9.78, 7.87]], [0.0, HEIGHT_M - 0.01]);

    let grand_piano = [[6.6, 0.8], [8.1, 0.7], [8.6, 1.2], [8.3, 1.7], [7.4, 1.8], [6.6, 2.3]];
    model.prism(cluttered("wood", 0.5), &grand_piano, [0.62, 1.0]);
    rug(&mut model, [7.0, 9.0], [4.9, 6.9]);
    sofa(&mut model, [0.1, 1.0], around(5.6, 2.0));
    model
}

fn treat_walls(model: &mut Model) {
    model.patch(cluttered("double-glazing", 0.2), [0.0, 3.0], 2.2, [0.95, 2.2]);
    model.patch(plain("diffuser"), [0.0, 3.8], 4.4, [2.4, 3.9]);
    model.patch(cluttered("stone", 0.7), [10.0, 5.0], 3.6, [0.0, HEIGHT_M]);
    model.patch(plain("absorber-panel"), [9.6, 1.3], 1.6, [0.8, 3.2]);
    // An absorber on one side faces a diffuser on the other.
    let treatments = [plain("absorber-panel"), plain("diffuser")];
    for (index, x) in row(1.8, 1.9, 4).enumerate() {
        model.patch(treatments[index % 2], [x, 0.6 - x / 15.0], 1.2, [0.7, 3.1]);
        model.patch(treatments[1 - index % 2], [x, 7.0 + x / 11.0], 1.2, [0.7, 3.1]);
    }
}
