//! A section drawing of the room: lines where the section plane meets the mesh, over a picture of what lies beyond it.
//!
//! The picture is cast with one ray a pixel, so that a frame costs the same however many triangles there are.

use egui::{Color32, ColorImage, Context, Painter, Rect, Stroke, TextureHandle, TextureOptions, pos2};
use glam::Vec2;

use super::camera::Camera;
use crate::editor::background::BackgroundWorker;
use crate::editor::theme;
use crate::plugin::Instance;
use crate::room::Room;
use crate::scene::Identified;

const MAX_PIXELS: f32 = 2e6;
/// The longest lines are kept; the picture shows the rest well enough.
const MAX_LINES: usize = 4_000;

#[derive(Clone, PartialEq)]
struct SectionRequest {
    room: Identified<Room>,
    camera: Camera,
    level_m: f32,
    pixels_per_point: f32,
}

/// A line of the section: its ends and its material.
type Line = ([Vec2; 2], u16);

pub struct Section {
    worker: BackgroundWorker<SectionRequest, (SectionRequest, ColorImage, Vec<Line>)>,
    shown: Option<(SectionRequest, TextureHandle, Vec<Line>)>,
}

impl Section {
    pub fn new() -> Self {
        Self {
            worker: BackgroundWorker::new(|section: SectionRequest| {
                (section.clone(), section.picture(), section.lines())
            }),
            shown: None,
        }
    }

    #[cfg(all(test, feature = "editor-tests"))]
    pub fn is_busy(&self) -> bool {
        self.worker.is_busy()
    }

    pub fn refresh(
        &mut self,
        context: &Context,
        instance: &Instance,
        room: &Identified<Room>,
        camera: Camera,
        level_m: f32,
    ) {
        if let Some((section, picture, lines)) = self.worker.take_result(instance) {
            self.shown = Some((section, context.load_texture("section", picture, TextureOptions::LINEAR), lines));
        }
        if self.shown.take_if(|(section, ..)| section.room != *room).is_some() {
            self.worker.invalidate();
        }
        let pixels_per_point = context.pixels_per_point().min((MAX_PIXELS / camera.rect.area()).sqrt());
        // Avoid round levels, where whole faces would lie in the section plane.
        self.worker.request(SectionRequest { room: room.clone(), camera, level_m: level_m + 0.003, pixels_per_point });
    }

    /// Until the next picture comes, the last is moved with the camera.
    pub fn draw(&self, painter: &Painter, camera: Camera) {
        let Some((section, picture, lines)) = &self.shown else { return };
        let [min, max] = [section.camera.rect.min, section.camera.rect.max]
            .map(|corner| camera.flat_to_screen(section.camera.to_flat(corner)));
        painter.image(
            picture.id(),
            Rect { min, max },
            Rect::from_min_max(pos2(0.0, 0.0), pos2(1.0, 1.0)),
            Color32::WHITE,
        );
        for &(ends, material) in lines {
            painter.line_segment(
                ends.map(|end| camera.flat_to_screen(end)),
                Stroke::new(2.2, theme::material(material.into())),
            );
        }
    }
}

impl SectionRequest {
    fn picture(&self) -> ColorImage {
        let Self { camera, level_m, .. } = self;
        let geometry = self.room.geometry();
        let size = (camera.rect.size() * self.pixels_per_point).ceil().max(egui::Vec2::splat(1.0));
        let width = size.x as usize;
        let height = size.y as usize;
        let view_direction = camera.projection.view_direction();
        let depth_m = camera.projection.level(geometry.bounds().size()).max(1.0);
        let cast_ray = |pixel: usize| {
            let fraction = egui::vec2((pixel % width) as f32 + 0.5, (pixel / width) as f32 + 0.5) / size;
            let origin = camera.projection.unproject(camera.to_flat(camera.rect.lerp_inside(fraction)), *level_m);
            geometry.closest_hit(origin, view_direction, f32::MAX)
        };
        let hits: Vec<_> = (0..width * height).map(cast_ray).collect();
        let face = |pixel: usize| {
            hits[pixel].map(|hit| (geometry.plane_index(hit.triangle), geometry.material_index(hit.triangle)))
        };
        let shade = |pixel: usize| {
            let Some(hit) = hits[pixel] else { return Color32::TRANSPARENT };
            let is_edge = [1, width].iter().any(|&back| pixel >= back && face(pixel - back) != face(pixel));
            let nearness = 1.0 - (hit.distance_m / depth_m).min(1.0).sqrt();
            let light = 0.08 + 0.06 * geometry.normal(hit.triangle).dot(view_direction).abs() + 0.16 * nearness;
            let colour = theme::material(geometry.material_index(hit.triangle));
            theme::BACKGROUND.lerp_to_gamma(colour, light + if is_edge { 0.14 } else { 0.0 })
        };
        ColorImage::new([width, height], (0..hits.len()).map(shade).collect())
    }

    fn lines(&self) -> Vec<Line> {
        let mesh = &self.room.recipe().mesh;
        let projection = self.camera.projection;
        let line = |triangle: usize| {
            let [a, b, c] = mesh.corners(triangle);
            let mut ends = [(a, b), (b, c), (c, a)].into_iter().filter_map(|(from, to)| {
                let (above, beyond) = (projection.level(from) - self.level_m, projection.level(to) - self.level_m);
                ((above > 0.0) != (beyond > 0.0)).then(|| projection.flatten(from.lerp(to, above / (above - beyond))))
            });
            Some(([ends.next()?, ends.next()?], mesh.triangle_materials[triangle]))
        };
        let mut lines: Vec<Line> = (0..mesh.triangles.len()).filter_map(line).collect();
        lines.sort_by(|([a, b], _), ([c, d], _)| c.distance_squared(*d).total_cmp(&a.distance_squared(*b)));
        lines.truncate(MAX_LINES);
        lines
    }
}
