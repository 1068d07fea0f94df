//! The echogram, the decay times and the figures of the place where the listener is.

use egui::{Align2, Painter, Rect, Sense, Stroke, Ui, pos2, vec2};
use glam::Vec3;

use super::background::BackgroundWorker;
use super::response::{ResponseAnalysis, ResponseSetup, measure};
use super::session::Session;
use super::theme;
use super::widgets::round_step;
use crate::room::RoomControls;
use crate::scene::EulerPose;
use crate::space::OutputFormat;

const RANGE_DB: f32 = 70.0;
const POINT_COUNT: usize = 400;
/// Positions are rounded to this. A smaller move changes no figure by much, and is not worth a new response.
const GRID_M: f32 = 0.1;
/// The least time between two responses.
const MIN_INTERVAL_S: f64 = 0.25;

pub struct Plots {
    pub(super) measurer: BackgroundWorker<ResponseSetup, Option<ResponseAnalysis>>,
    pub(super) measurement: Option<ResponseAnalysis>,
    measured_s: f64,
}

impl Plots {
    pub fn new() -> Self {
        // The last player is kept, so that the next finds ready what they share.
        let mut player = None;
        let measurer = BackgroundWorker::new(move |setup: ResponseSetup| {
            measure(player.insert(setup.player().ok()?), POINT_COUNT)
        });
        Self { measurer, measurement: None, measured_s: f64::NEG_INFINITY }
    }

    pub fn show(&mut self, ui: &mut Ui, session: &Session) {
        self.refresh(ui.input(|input| input.time), session);
        let (area, _) = ui.allocate_exact_size(ui.available_size(), Sense::hover());
        let area = area.with_min_x(area.left() + 8.0);
        let (plots, figures) = area.split_top_bottom_at_y(area.bottom() - 38.0);
        let (echogram, decays) = plots.split_left_right_at_x(plots.right() - (0.4 * plots.width()).clamp(130.0, 260.0));
        let echogram = echogram.with_max_x(echogram.right() - 8.0);
        let painter = ui.painter();
        for (rect, title) in [(echogram, "Echogram"), (decays, "Decay time, s")] {
            painter.rect_filled(rect, 4.0, theme::BACKGROUND);
            painter.text(rect.right_top() + vec2(-6.0, 4.0), Align2::RIGHT_TOP, title, theme::small(), theme::MUTED);
        }
        let inside = |rect: Rect| Rect::from_min_max(rect.min + vec2(6.0, 8.0), rect.max - vec2(6.0, 17.0));
        if let Some(measurement) = &self.measurement {
            draw_echogram(painter, inside(echogram), measurement);
            draw_decays(painter, inside(decays), measurement);
        }
        if session.scene().room.is_none() {
            painter.text(echogram.center(), Align2::CENTER_CENTER, "No room to measure", theme::small(), theme::MUTED);
        }
        show_figures(ui, figures.with_min_y(figures.top() + 5.0), self.measurement.as_ref());
    }

    fn refresh(&mut self, now_s: f64, session: &Session) {
        if let Some(measurement) = self.measurer.take_result(&session.instance) {
            self.measurement = measurement;
            self.measured_s = now_s;
        }
        if session.loaded().is_none_or(|loaded| loaded.assets.room.is_none()) {
            self.measurement = None;
            self.measurer.invalidate();
        } else if now_s - self.measured_s >= MIN_INTERVAL_S {
            let snap = |position: Vec3| (position / GRID_M).round() * GRID_M;
            let listener = EulerPose::at(snap(session.listener().position));
            if let Some(setup) =
                ResponseSetup::new(session, snap(session.focused_position()), listener, OutputFormat::Omni)
            {
                self.measurer.request(setup);
            }
        }
    }
}

fn draw_echogram(painter: &Painter, rect: Rect, measurement: &ResponseAnalysis) {
    let levels = &measurement.echogram_db;
    let count = levels.iter().rposition(|&level_db| level_db > -RANGE_DB).map_or(1, |last| last + 1);
    let point_s = measurement.duration_s / levels.len() as f32;
    let width = rect.width() / count as f32;
    let shown_s = point_s * count as f32;
    let step_s = round_step(shown_s * 32.0 / rect.width());
    for tick in 0..=((shown_s - 16.0 / width * point_s) / step_s) as usize {
        let time_s = tick as f32 * step_s;
        let x = rect.left() + tick as f32 * step_s / shown_s * rect.width();
        let (text, align) = if tick == 0 {
            ("0 s".to_owned(), Align2::LEFT_TOP)
        } else {
            (format!("{}", (time_s * 1e4).round() / 1e4), Align2::CENTER_TOP)
        };
        painter.vline(x, rect.top() + 12.0..=rect.bottom(), Stroke::new(1.0, theme::RAISED));
        painter.text(pos2(x, rect.bottom() + 2.0), align, text, theme::small(), theme::MUTED);
    }
    let mut bars = egui::Mesh::default();
    for (index, level_db) in levels[..count].iter().enumerate() {
        let is_early = index as f32 * point_s < measurement.arrival_s + RoomControls::EARLY_S;
        let left = rect.left() + index as f32 * width;
        let top = rect.top() + rect.height() * (-level_db / RANGE_DB).min(1.0);
        let bar = Rect::from_min_max(pos2(left, top), pos2(left + width.max(1.0), rect.bottom()));
        bars.add_colored_rect(bar, theme::BACKGROUND.lerp_to_gamma(theme::SOURCE, if is_early { 1.0 } else { 0.55 }));
    }
    painter.add(bars);
}

fn draw_decays(painter: &Painter, rect: Rect, measurement: &ResponseAnalysis) {
    let times_s = measurement.bands.iter().map(|band| band.t30_s.or(band.t20_s).map(|time_s| time_s as f32));
    let longest_s = times_s.clone().flatten().fold(0.05, f32::max);
    let width = rect.width() / measurement.bands.len() as f32;
    let is_roomy = width > 24.0;
    for (index, (band, time_s)) in measurement.bands.iter().zip(times_s).enumerate() {
        let x = rect.left() + (index as f32 + 0.5) * width;
        let has_labels = is_roomy || index % 2 == 1;
        if has_labels {
            let name = if band.centre_hz < 1_000.0 {
                format!("{}", band.centre_hz)
            } else {
                format!("{}k", band.centre_hz / 1e3)
            };
            painter.text(pos2(x, rect.bottom() + 2.0), Align2::CENTER_TOP, name, theme::small(), theme::MUTED);
        }
        let Some(time_s) = time_s else { continue };
        let top = rect.bottom() - (rect.height() - 28.0) * time_s / longest_s;
        let bar = Rect::from_x_y_ranges(x - 0.3 * width..=x + 0.3 * width, top..=rect.bottom());
        painter.rect_filled(bar, 2.0, theme::BACKGROUND.lerp_to_gamma(theme::SOURCE, 0.55));
        if has_labels {
            painter.text(
                pos2(x, top - 1.0),
                Align2::CENTER_BOTTOM,
                format!("{time_s:.1}"),
                theme::small(),
                theme::TEXT,
            );
        }
    }
}

fn show_figures(ui: &Ui, rect: Rect, measurement: Option<&ResponseAnalysis>) {
    // ISO 3382-1 averages the octaves of 500 Hz and 1 kHz.
    let middle = |figure: fn(&_) -> Option<f64>| {
        measurement?.bands.get(2..4)?.iter().map(figure).sum::<Option<f64>>().map(|sum| sum / 2.0)
    };
    let decay = middle(|band| band.t30_s.or(band.t20_s)).map(|time_s| format!("{time_s:.2} s"));
    let clarity = middle(|band| band.c80_db).map(|level_db| format!("{level_db:+.1} dB"));
    let ratio = measurement
        .and_then(|measurement| measurement.direct_to_reverberant_db)
        .map(|level_db| format!("{level_db:+.1} dB"));
    let figures = [
        ("Decay", decay, "T30: how long sound takes to fall by 60 dB, at 500 Hz and 1 kHz"),
        ("Clarity", clarity, "C80: the first 80 ms against the rest. Concert halls have about 0 dB"),
        ("Direct to room", ratio, "The direct sound against all reflections. It falls with distance"),
    ];
    let size = vec2((rect.width() / 3.0).min(130.0), rect.height());
    for (index, (name, value, tip)) in figures.into_iter().enumerate() {
        let cell = Rect::from_min_size(rect.min + vec2(index as f32 * size.x, 0.0), size);
        ui.painter().text(cell.left_top(), Align2::LEFT_TOP, name, theme::small(), theme::MUTED);
        let value = value.unwrap_or_else(|| "–".to_owned());
        ui.painter().text(
            cell.left_bottom(),
            Align2::LEFT_BOTTOM,
            value,
            egui::FontId::proportional(17.0),
            theme::TEXT,
        );
        ui.interact(cell, ui.scope_id().with(name), Sense::hover()).on_hover_text(tip);
    }
}
