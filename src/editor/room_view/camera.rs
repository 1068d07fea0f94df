//! Converts between the room's metres and the window's points.

use egui::{Pos2, Rect, pos2};
use glam::{Vec2, Vec3};

use crate::room::Bounds;

/// The limits of the zoom, in points to a metre.
const SCALES: std::ops::RangeInclusive<f32> = 0.02..=800.0;

/// The direction that the room is seen from. Both projections have x to the right.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Projection {
    /// From above, with y up the screen.
    Plan,
    /// Looking along y, with z up.
    Elevation,
}

impl Projection {
    pub fn flatten(self, point: Vec3) -> Vec2 {
        Vec2::new(point.x, if self == Self::Plan { point.y } else { point.z })
    }

    /// The coordinate that flattening drops.
    pub fn level(self, point: Vec3) -> f32 {
        if self == Self::Plan { point.z } else { point.y }
    }

    pub fn unproject(self, flat: Vec2, level_m: f32) -> Vec3 {
        if self == Self::Plan { flat.extend(level_m) } else { Vec3::new(flat.x, level_m, flat.y) }
    }

    pub fn view_direction(self) -> Vec3 {
        if self == Self::Plan { Vec3::NEG_Z } else { Vec3::Y }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub struct Camera {
    pub projection: Projection,
    pub rect: Rect,
    centre: Vec2,
    pub points_per_m: f32,
}

impl Camera {
    pub fn fitting(projection: Projection, rect: Rect, bounds: Bounds) -> Self {
        let margin = if projection == Projection::Plan { 72.0 } else { 28.0 };
        let space = Vec2::new(rect.width(), rect.height()) - margin;
        let points_per_m = (space / projection.flatten(bounds.size()).max(Vec2::ONE)).min_element();
        Self {
            projection,
            rect,
            centre: projection.flatten(bounds.centre()),
            points_per_m: points_per_m.clamp(*SCALES.start(), *SCALES.end()),
        }
    }

    pub fn to_screen(self, point: Vec3) -> Pos2 {
        self.flat_to_screen(self.projection.flatten(point))
    }

    pub fn flat_to_screen(self, flat: Vec2) -> Pos2 {
        let offset = (flat - self.centre) * self.points_per_m;
        pos2(self.rect.center().x + offset.x, self.rect.center().y - offset.y)
    }

    pub fn to_flat(self, screen: Pos2) -> Vec2 {
        self.centre + self.metres(screen - self.rect.center())
    }

    pub fn metres(self, delta: egui::Vec2) -> Vec2 {
        Vec2::new(delta.x, -delta.y) / self.points_per_m
    }

    pub fn pan(&mut self, delta: egui::Vec2) {
        self.centre -= self.metres(delta);
    }

    /// Zooms so that what is under `pointer` stays there.
    pub fn zoom(&mut self, factor: f32, pointer: Pos2) {
        let held = self.to_flat(pointer);
        self.points_per_m = (self.points_per_m * factor).clamp(*SCALES.start(), *SCALES.end());
        self.centre += held - self.to_flat(pointer);
    }
}
