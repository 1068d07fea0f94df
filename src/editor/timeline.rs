//! The selected path along the host's timeline: its points, its cuts and the playhead.

use egui::{Align2, CursorIcon, Rect, Sense, Shape, Stroke, Ui, Vec2, pos2, vec2};

use super::session::{Selection, Session};
use super::theme;
use super::widgets::{drag_scale, round_step};
use crate::scene::PathPoint;

/// Points keep their order, and at least this far apart.
const MIN_GAP_S: f64 = 0.01;

pub fn show(ui: &mut Ui, session: &mut Session) {
    let selection = session.ui_state.selected.clone();
    let mut points = if session.has_path(&selection) { session.points(&selection) } else { Vec::new() };
    let (rect, response) = ui.allocate_exact_size(ui.available_size(), Sense::click_and_drag());
    let rect = rect.shrink2(vec2(8.0, 0.0));
    let playhead_s = session.telemetry.time_s;

    // The scale holds still during a drag.
    let last_s = points.last().map_or(0.0, |point| point.t).max(playhead_s).max(8.0) as f32;
    let first_s = points.first().map_or(0.0, |point| point.t).min(0.0);
    let span_s = (1.05 * (last_s - first_s as f32) / round_step(last_s / 8.0)).ceil() * round_step(last_s / 8.0);
    let held = ui.data(|data| data.get_temp(response.id)).filter(|_| response.dragged());
    let (start_s, span_s): (f64, f32) = held.unwrap_or((first_s, span_s));
    ui.data_mut(|data| data.insert_temp(response.id, (start_s, span_s)));
    let x_of = |time_s: f64| rect.left() + (time_s - start_s) as f32 / span_s * rect.width();

    let reach = |x: f32| {
        points
            .iter()
            .map(|point| (x_of(point.t) - x).abs())
            .enumerate()
            .filter(|(_, gap)| *gap < 8.0)
            .min_by(|a, b| a.1.total_cmp(&b.1))
    };
    let hovered = response.hover_pos().and_then(|pointer| reach(pointer.x)).map(|(index, _)| index);
    if response.is_pointer_button_down_on() && ui.input(|input| input.pointer.any_pressed()) {
        session.selected_point = hovered;
    }
    if hovered.is_some() {
        ui.set_cursor_icon(CursorIcon::ResizeHorizontal);
    }
    if let Some(index) = session.selected_point.filter(|&index| response.drag_delta().x != 0.0 && index < points.len())
    {
        let time_s = points[index].t + f64::from(response.drag_delta().x * drag_scale(ui) * span_s / rect.width());
        retime(&mut points, index, time_s);
        session.set_points(&selection, points.clone());
    }

    let painter = ui.painter();
    let lane_y = rect.top() + 11.0;
    let step_s = f64::from(round_step(span_s * 60.0 / rect.width()));
    for tick in (start_s / step_s).ceil() as i64..((start_s + f64::from(span_s)) / step_s).ceil() as i64 {
        let x = x_of(tick as f64 * step_s);
        let time_s = (tick as f64 * step_s * 100.0).round() / 100.0;
        painter.vline(x, rect.y_range(), Stroke::new(1.0, theme::RAISED));
        painter.text(
            pos2(x + 4.0, rect.bottom()),
            Align2::LEFT_BOTTOM,
            format!("{time_s} s"),
            theme::small(),
            theme::MUTED,
        );
    }
    let colour = if selection == Selection::Listener { theme::LISTENER } else { theme::SOURCE };
    for pair in points.windows(2).filter(|pair| !pair[1].cut) {
        painter.hline(x_of(pair[0].t)..=x_of(pair[1].t), lane_y, Stroke::new(2.0, colour.gamma_multiply(0.5)));
    }
    for (index, point) in points.iter().enumerate() {
        let centre = pos2(x_of(point.t), lane_y);
        let colour = if session.selected_point == Some(index) { theme::TEXT } else { colour };
        let corners = [Vec2::X, Vec2::Y, -Vec2::X, -Vec2::Y].map(|corner| centre + 5.5 * corner);
        painter.add(Shape::convex_polygon(corners.into(), colour, Stroke::NONE));
        if point.cut {
            painter.rect_filled(Rect::from_center_size(centre, vec2(2.0, 22.0)), 0.0, colour);
        }
    }
    painter.vline(x_of(playhead_s), rect.y_range(), Stroke::new(1.5, theme::TEXT));
    response.on_hover_text("The host's timeline. Drag a point to change its time");
}

/// Moves a point as near to `time_s` as its neighbours allow.
pub fn retime(points: &mut [PathPoint], index: usize, time_s: f64) {
    let earliest_s = index.checked_sub(1).map_or(f64::MIN, |before| points[before].t + MIN_GAP_S);
    let latest_s = points.get(index + 1).map_or(f64::MAX, |after| after.t - MIN_GAP_S);
    if earliest_s <= latest_s {
        points[index].t = time_s.clamp(earliest_s, latest_s);
    }
}
