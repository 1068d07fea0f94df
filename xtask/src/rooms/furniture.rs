//! Things that several rooms have. Each is as coarse as it can be: detail under 30 cm is scattering, not shape.

use super::model::{Model, Span, cluttered, plain, rectangle};

/// A top without legs, with things on it.
pub fn table(model: &mut Model, x: Span, y: Span) {
    model.level(cluttered("door", 0.5), &rectangle(x, y), 0.74);
}

/// A sofa or an armchair, with its back along the side of low x.
pub fn sofa(model: &mut Model, x: Span, y: Span) {
    let seat_starts = x[0] + 0.25;
    model.block(plain("upholstery"), [x[0], seat_starts], y, [0.0, 0.85]);
    model.block(plain("upholstery"), [seat_starts, x[1]], y, [0.0, 0.45]);
}

pub fn rug(model: &mut Model, x: Span, y: Span) {
    model.block(plain("thick-carpet"), x, y, [0.0, 0.02]);
}

pub fn shelves(model: &mut Model, x: Span, y: Span) {
    model.block(plain("bookshelf"), x, y, [0.0, 2.1]);
}
