//! One mode's pressure, as colour on a section through the room at the listener's place.

use egui::{Color32, ColorImage, Painter, Rect, TextureHandle, TextureOptions, pos2};
use glam::Vec2;

use super::camera::{Camera, Projection};
use crate::editor::background::BackgroundWorker;
use crate::editor::session::Session;
use crate::editor::theme;
use crate::room::Room;
use crate::scene::Identified;

/// Along the room's longer side.
const PIXELS: f32 = 240.0;
const MAX_OPACITY: f32 = 0.6;

#[derive(Clone, PartialEq)]
struct MapRequest {
    room: Identified<Room>,
    mode: usize,
    projection: Projection,
    level_m: f32,
}

pub struct ModeMap {
    worker: BackgroundWorker<MapRequest, (MapRequest, ColorImage)>,
    shown: Option<(MapRequest, TextureHandle)>,
}

impl ModeMap {
    pub fn new() -> Self {
        Self { worker: BackgroundWorker::new(|map: MapRequest| (map.clone(), map.picture())), shown: None }
    }

    #[cfg(all(test, feature = "editor-tests"))]
    pub fn is_busy(&self) -> bool {
        self.worker.is_busy()
    }

    pub fn draw(&mut self, painter: &Painter, session: &Session, camera: Camera, level_m: f32) {
        if let Some((map, picture)) = self.worker.take_result(&session.instance) {
            self.shown = Some((map, painter.ctx().load_texture("mode", picture, TextureOptions::LINEAR)));
        }
        let room = session.room().filter(|room| room.solved_modes().is_some_and(|modes| modes.is_ok()));
        let Some((room, mode)) = room.zip(session.ui_state.layers.mode) else {
            self.shown = None;
            return self.worker.invalidate();
        };
        self.worker.request(MapRequest { room: room.clone(), mode, projection: camera.projection, level_m });
        if let Some((_, picture)) = self.shown.as_ref().filter(|(map, _)| map.room == *room) {
            let bounds = room.geometry().bounds();
            let rect = Rect::from_two_pos(camera.to_screen(bounds.min), camera.to_screen(bounds.max));
            painter.image(picture.id(), rect, Rect::from_min_max(pos2(0.0, 1.0), pos2(1.0, 0.0)), Color32::WHITE);
        }
    }
}

impl MapRequest {
    /// The rows run up the screen.
    fn picture(&self) -> ColorImage {
        let Self { room, mode, projection, level_m } = self;
        let bounds = room.geometry().bounds();
        let size_m = projection.flatten(bounds.size());
        let size = (PIXELS * size_m / size_m.max_element()).ceil().max(Vec2::ONE);
        let (width, height) = (size.x as usize, size.y as usize);
        let modes = room.solved_modes().and_then(Result::ok).filter(|modes| *mode < modes.modes.len());
        let pressure = |pixel: usize| {
            let fraction = (Vec2::new((pixel % width) as f32, (pixel / width) as f32) + 0.5) / size;
            let position = projection.unproject(projection.flatten(bounds.min) + fraction * size_m, *level_m);
            let shapes = &modes?.shapes;
            Some(shapes.pressure(&shapes.site(room.geometry(), position)?, *mode) / shapes.peak_pressure(*mode))
        };
        let shade = |pressure: f32| {
            let colour = if pressure > 0.0 { theme::COMPRESSION } else { theme::RAREFACTION };
            colour.gamma_multiply(MAX_OPACITY * pressure.abs().min(1.0).powf(0.7))
        };
        ColorImage::new(
            [width, height],
            (0..width * height).map(|pixel| shade(pressure(pixel).unwrap_or(0.0))).collect(),
        )
    }
}
