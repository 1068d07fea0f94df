//! The room controls and the levels.

use std::sync::Arc;

use egui::Ui;
use nice_plug::prelude::{FloatParam, Param};

use super::session::Session;
use super::widgets::knob;
use crate::room::RoomControls;

type Field = fn(&mut RoomControls) -> &mut f32;

pub fn show(ui: &mut Ui, session: &mut Session) {
    let instance = Arc::clone(&session.instance);
    let params = &instance.params;
    let levels: [(&FloatParam, Field, &str); 3] = [
        (&params.direct, |room| &mut room.direct_db, "The sound that comes straight from the source"),
        (&params.early, |room| &mut room.early_db, "Reflections in the first 80 ms, which tell where the walls are"),
        (&params.late, |room| &mut room.late_db, "The reverberation after them"),
    ];
    let shapes: [(&FloatParam, Field, &str); 6] = [
        (&params.decay, |room| &mut room.decay_scale, "Makes the room ring for a longer or a shorter time"),
        (&params.size, |room| &mut room.size_scale, "Spreads the reflections out, as in a larger room"),
        (&params.damping, |room| &mut room.damping, "Shortens the decay of the treble, or below 0 lengthens it"),
        (&params.predelay, |room| &mut room.predelay_ms, "Delays all reflections"),
        (&params.low_cut, |room| &mut room.low_cut_hz, "Takes bass out of the reflections"),
        (&params.high_cut, |room| &mut room.high_cut_hz, "Takes treble out of the reflections"),
    ];
    ui.vertical(|ui| {
        ui.spacing_mut().item_spacing = egui::vec2(2.0, 4.0);
        ui.horizontal(|ui| {
            for (param, field, tip) in levels {
                room_knob(ui, session, param, field, tip);
            }
            if let Some(source) = &params.source {
                own_knob(
                    ui,
                    session,
                    &source.width,
                    "How far apart the left and right channels stand; 0 makes them one",
                );
            }
            own_knob(ui, session, &params.mix, "The share of the output that is Roomwalk's, and not the dry input");
            own_knob(ui, session, &params.output, "The level of all that Roomwalk plays");
        });
        ui.horizontal(|ui| {
            for (param, field, tip) in shapes {
                room_knob(ui, session, param, field, tip);
            }
        });
    });
}

fn own_knob(ui: &mut Ui, session: &mut Session, param: &FloatParam, tip: &str) {
    if let Some(normalized) = knob(ui, param, session.normalized(param), tip) {
        session.set_normalized(param, normalized);
    }
}

/// Of the scene's cutoff and the parameter's, the one that passes less holds. The knob shows that one, and clears the
/// scene's when it is opened further.
fn cutoff_knob(ui: &mut Ui, session: &mut Session, param: &FloatParam, field: Field, tip: &str) {
    let of_scene = param.preview_normalized(*field(&mut session.scene().room_controls.clone()));
    let depth = |normalized: f32| (normalized - param.default_normalized_value()).abs();
    let own = session.normalized(param);
    let Some(normalized) = knob(ui, param, if depth(of_scene) > depth(own) { of_scene } else { own }, tip) else {
        return;
    };
    session.set_normalized(param, normalized);
    if depth(normalized) < depth(of_scene) {
        session.edit_scene(|scene| *field(&mut scene.room_controls) = *field(&mut RoomControls::default()));
    }
}

/// A knob for the parameter or, when the scene is being edited, for the scene's own value in the same range and units.
fn room_knob(ui: &mut Ui, session: &mut Session, param: &FloatParam, field: Field, tip: &str) {
    let params = &Arc::clone(&session.instance).params;
    let is_cutoff = [&params.low_cut, &params.high_cut].into_iter().any(|cutoff| std::ptr::eq(cutoff, param));
    if !session.edits_scene() {
        return if is_cutoff { cutoff_knob(ui, session, param, field, tip) } else { own_knob(ui, session, param, tip) };
    }
    // The parameters of factors hold their logarithms.
    let is_factor = *field(&mut RoomControls::default()) == 1.0;
    let value = *field(&mut session.scene().room_controls.clone());
    let normalized = param.preview_normalized(if is_factor { value.log2() } else { value });
    if let Some(plain) = knob(ui, param, normalized, tip).map(|normalized| param.preview_plain(normalized)) {
        session.edit_scene(|scene| *field(&mut scene.room_controls) = if is_factor { plain.exp2() } else { plain });
    }
}
