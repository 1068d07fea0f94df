//! A knob with a parameter's name, range and units.

use std::f32::consts::PI;

use egui::{Align2, Key, Pos2, Rect, Sense, Shape, Stroke, TextEdit, Ui, Vec2, WidgetInfo, vec2};
use nice_plug::prelude::{FloatParam, Param};

use super::drag_scale;
use crate::editor::theme;

const SIZE: Vec2 = vec2(58.0, 78.0);
const RADIUS: f32 = 17.0;
/// How far the pointer goes for the whole range.
const TRAVEL: f32 = 220.0;

/// Shows a `normalized` value, and returns the one that the user has set.
pub fn knob(ui: &mut Ui, param: &FloatParam, normalized: f32, tip: &str) -> Option<f32> {
    let (id, rect) = ui.allocate_space(SIZE);
    let (dial, readout) = rect.split_top_bottom_at_y(rect.bottom() - 18.0);
    let response = ui.interact(dial, id.with(param.name()), Sense::click_and_drag()).on_hover_text(tip);
    response.widget_info(|| WidgetInfo::slider(ui.is_enabled(), normalized.into(), param.name()));

    let centre = dial.center_bottom() - vec2(0.0, RADIUS + 3.0);
    let neutral = param.default_normalized_value();
    let is_lit = response.hovered() || response.dragged();
    let painter = ui.painter();
    painter.text(dial.center_top(), Align2::CENTER_TOP, param.name(), theme::small(), theme::MUTED);
    painter.circle_filled(centre, RADIUS - 4.5, if is_lit { theme::LINE } else { theme::RAISED });
    painter.add(arc(centre, 0.0, 1.0, Stroke::new(3.0, theme::LINE)));
    painter.add(arc(centre, neutral, normalized, Stroke::new(3.0, theme::SOURCE)));
    painter.line_segment(
        [4.0, RADIUS - 4.5].map(|radius| centre + radius * towards(normalized)),
        Stroke::new(2.0, theme::TEXT),
    );

    let typed = readout_field(ui, readout, param, normalized);
    let pull = response.drag_delta();
    let dragged =
        (pull != Vec2::ZERO).then(|| (normalized + (pull.x - pull.y) * drag_scale(ui) / TRAVEL).clamp(0.0, 1.0));
    response.double_clicked().then_some(neutral).or(dragged).or(typed)
}

fn towards(normalized: f32) -> Vec2 {
    Vec2::angled(PI * (0.75 + 1.5 * normalized))
}

fn arc(centre: Pos2, from: f32, to: f32, stroke: Stroke) -> Shape {
    let steps = ((to - from).abs() * 32.0).ceil() as usize;
    let point = |step| centre + RADIUS * towards(from + (to - from) * step as f32 / steps as f32);
    if steps == 0 { Shape::Noop } else { Shape::line((0..=steps).map(point).collect(), stroke) }
}

/// The value as text. A click selects it all for typing.
fn readout_field(ui: &mut Ui, rect: Rect, param: &FloatParam, normalized: f32) -> Option<f32> {
    let id = ui.make_persistent_id(("readout", param.name()));
    let shown = param.normalized_value_to_string(normalized, true);
    let mut text = ui.data_mut(|data| data.remove_temp(id)).unwrap_or_else(|| shown.clone());
    let field = TextEdit::singleline(&mut text).id(id).frame(egui::Frame::NONE).font(theme::small());
    let response =
        ui.place(rect, field.align(Align2::CENTER_TOP).margin(0)).accessible_name(format!("{} value", param.name()));
    if response.gained_focus() {
        let mut state = TextEdit::load_state(ui.ctx(), id).unwrap_or_default();
        let all = [0, text.chars().count()].map(egui::text::CCursor::new);
        state.cursor.set_char_range(Some(egui::text::CCursorRange::two(all[0], all[1])));
        state.store(ui.ctx(), id);
    }
    if response.has_focus() {
        ui.data_mut(|data| data.insert_temp(id, text));
        return None;
    }
    let is_entered = response.lost_focus() && text != shown && !ui.input(|input| input.key_pressed(Key::Escape));
    is_entered.then(|| param.string_to_normalized_value(&text)).flatten()
}
