//! A small picture of each place that is in sight, drawn from its geometry, with its decay time and its size.

use egui::{ColorImage, Context, Pos2, Rect, TextureHandle, TextureOptions, Vec2, vec2};

use super::catalogue::Entry;
use crate::editor::background::BackgroundWorker;
use crate::editor::picture::{Camera, Model, Projection, Quality, Shot};
use crate::plugin::{Instance, KeptRoom};
use crate::room::BakeMonitor;
use crate::scene::{RoomAsset, RoomChoice, RoomOrigin};

pub const SIZE: Vec2 = vec2(200.0, 120.0);
/// So many are drawn between two frames.
const BATCH: usize = 2;

pub struct Thumbnail {
    /// `None` for what has no geometry.
    pub texture: Option<TextureHandle>,
    pub facts: String,
}

type Drawn = (KeptRoom, Option<ColorImage>, String);

pub struct Thumbnails {
    worker: BackgroundWorker<(Vec<KeptRoom>, f32), Vec<Drawn>>,
    drawn: Vec<(KeptRoom, Thumbnail)>,
}

impl Thumbnails {
    pub fn new() -> Self {
        let draw_all = |(rooms, pixels_per_point): (Vec<KeptRoom>, f32)| {
            rooms.into_iter().map(|room| draw(room, pixels_per_point)).collect()
        };
        Self { worker: BackgroundWorker::new(draw_all), drawn: Vec::new() }
    }

    #[cfg(all(test, feature = "editor-tests"))]
    pub fn is_busy(&self) -> bool {
        self.worker.is_busy()
    }

    pub fn get(&self, entry: &Entry) -> Option<&Thumbnail> {
        self.drawn.iter().find(|(room, _)| *room == entry.room).map(|(_, thumbnail)| thumbnail)
    }

    pub fn refresh<'a>(&mut self, context: &Context, instance: &Instance, in_sight: impl Iterator<Item = &'a Entry>) {
        for (room, picture, facts) in self.worker.take_result(instance).into_iter().flatten() {
            let texture = picture.map(|picture| context.load_texture("place", picture, TextureOptions::LINEAR));
            self.drawn.push((room, Thumbnail { texture, facts }));
            context.request_repaint();
        }
        let lacking = in_sight.filter(|entry| self.get(entry).is_none()).take(BATCH);
        let rooms: Vec<KeptRoom> = lacking.map(|entry| entry.room.clone()).collect();
        if !rooms.is_empty() {
            self.worker.request(context, (rooms, context.pixels_per_point()));
        }
    }
}

fn draw(room: KeptRoom, pixels_per_point: f32) -> Drawn {
    let cancelled = BakeMonitor::cancelled();
    let load =
        |choice| RoomOrigin { choice, embedded: room.embedded.clone() }.load(&Default::default(), &cancelled).ok();
    let asset = room.choice.clone().and_then(load);
    let model = match (&room.choice, &asset) {
        (Some(choice), Some(RoomAsset::Traced(traced))) => Some(Model::of_room(choice, traced)),
        (Some(RoomChoice::InPlace(file)), _) => file.as_plan().and_then(|plan| Model::of_plan(plan).ok()),
        _ => None,
    };
    let traced = asset.as_ref().and_then(RoomAsset::traced);
    let picture = model.as_ref().and_then(|model| {
        let spots = traced.map(|room| room.placement().spots);
        let cut =
            model.cut_for(spots.and_then(|spots| model.floor_below(spots.listener)).unwrap_or(model.bounds.min.z));
        let bounds = spots.map_or(model.bounds, |spots| model.bounds_about([spots.listener, spots.source], cut));
        let camera = Camera::fitting(Projection::Orbit, Rect::from_min_size(Pos2::ZERO, SIZE), bounds, vec2(8.0, 4.0));
        model.render(Shot { camera, cut: Some(cut), pixels_per_point }, Quality::Fine, || true)
    });
    let facts = match (&asset, &model) {
        (Some(RoomAsset::Measured(response)), _) => format!("Measured, {:.1} s long", response.duration_s()),
        (_, Some(model)) => model.facts(traced.map(|room| &**room)),
        _ => String::new(),
    };
    (room, picture, facts)
}
