//! The things that have a place: where each is now, and how it is moved.

use std::sync::Arc;

use glam::{Quat, Vec3};

use super::Session;
use crate::player::{Offsets, Part, Score};
use crate::plugin::Kind;
use crate::scene::{EulerPose, Motion, Path, PathPoint, SourceEntry};
use crate::space::{orientation_from_degrees, wrap_degrees};
use crate::spatializer::Anchor;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Selection {
    #[default]
    Listener,
    /// An insert's two inputs as one, at their middle.
    Pair,
    /// An index into the scene's sources.
    Source(usize),
    Sound(String),
}

/// Where a part is heard from, unless it is an LFE.
pub fn place_of(part: &Part, score: &Score, offsets: &Offsets, listener: EulerPose, time_s: f64) -> Option<Vec3> {
    let mut position = part.path.at(time_s).position;
    if let Some(channel) = part.host_channel() {
        position = offsets.place_input(channel, position, score.middle_of_inputs(time_s));
    }
    match part.params.anchor {
        Anchor::Room => Some(position),
        Anchor::Head => Some(listener.position + orientation_from_degrees(listener.angles_deg.into()) * position),
        Anchor::Nowhere => None,
    }
}

/// Beds and ADM masters bring their own places.
pub fn can_be_placed(source: &SourceEntry) -> bool {
    source.layout.is_none() && source.adm.is_none() && source.oamd.is_none() && !source.lfe
}

impl Session {
    pub fn exists(&self, thing: &Selection) -> bool {
        match thing {
            Selection::Listener => true,
            Selection::Pair => self.pair().is_some(),
            Selection::Source(index) => *index < self.scene().sources.len(),
            Selection::Sound(name) => self.scene().sounds.contains_key(name),
        }
    }

    /// The sources that make up [`Thing::Pair`].
    pub fn pair(&self) -> Option<[usize; 2]> {
        let mut fed = self.scene().sources.iter().enumerate().filter(|(_, source)| source.input.is_some());
        let pair = [fed.next()?, fed.next()?];
        let is_pair = self.instance.kind == Kind::Insert && pair.iter().all(|(_, source)| can_be_placed(source));
        (is_pair && fed.next().is_none()).then(|| pair.map(|(index, _)| index))
    }

    /// What the parameters add to a thing's path.
    pub fn offset_of(&self, thing: &Selection) -> EulerPose {
        let (Offsets { listener_m, listener_deg, source_m, objects, .. }, sources) =
            (self.offsets, &self.scene().sources);
        let of_input = |input: usize| source_m + objects.get(input - 1).map_or(Vec3::ZERO, |object| object.position_m);
        match thing {
            Selection::Listener => EulerPose { position: listener_m, angles_deg: listener_deg },
            Selection::Pair => EulerPose::at(source_m),
            Selection::Source(index) => {
                EulerPose::at(sources.get(*index).and_then(|source| source.input).map_or(Vec3::ZERO, of_input))
            }
            Selection::Sound(_) => EulerPose::at(Vec3::ZERO),
        }
    }

    /// Where its path's points are heard.
    pub fn places_on_path(&self, thing: &Selection) -> Vec<(Vec3, PathPoint)> {
        let offset_m = self.offset_of(thing).position;
        self.points(thing).into_iter().map(|point| (point.position.unwrap_or_default() + offset_m, point)).collect()
    }

    pub fn select(&mut self, thing: Selection) {
        if self.memory.selected != thing {
            (self.memory.selected, self.selected_point) = (thing, None);
        }
    }

    pub fn name_of(&self, thing: &Selection) -> String {
        match thing {
            Selection::Listener => "Listener".to_owned(),
            Selection::Pair if self.status.track_name.is_empty() => "This track".to_owned(),
            Selection::Pair => self.status.track_name.clone(),
            Selection::Sound(name) => name.clone(),
            Selection::Source(index) => self.scene().sources.get(*index).map(SourceEntry::label).unwrap_or_default(),
        }
    }

    /// With the parameters and the tracker.
    pub fn listener(&self) -> EulerPose {
        let on_path =
            self.path(&Selection::Listener).map_or(EulerPose::at(Vec3::ZERO), |path| path.at(self.live.time_s));
        let (tracked, angles_deg) = (self.instance.head.offset(), on_path.angles_deg + self.offsets.listener_deg);
        let stepped_m = Quat::from_rotation_z(angles_deg.x.to_radians()) * tracked.position;
        EulerPose {
            position: on_path.position + self.offsets.listener_m + stepped_m,
            angles_deg: angles_deg + tracked.angles_deg,
        }
    }

    /// The place whose sound the plots and the layers show: the selected source's, or else the inputs'.
    pub fn place_in_focus(&self) -> Vec3 {
        let (listener, time_s) = (self.listener(), self.live.time_s);
        let of_parts = self.loaded().and_then(|loaded| {
            let score = &loaded.score;
            let is_selected = |part: &&Part| self.memory.selected == Selection::Source(part.entry);
            let mut parts = score.parts.iter().filter(is_selected).chain(&score.parts);
            // A pair is heard as one, from its middle.
            let offsets = Offsets { width: if self.instance.kind == Kind::Insert { 0.0 } else { 1.0 }, ..self.offsets };
            parts.find_map(|part| place_of(part, score, &offsets, listener, time_s))
        });
        let of_sound =
            matches!(self.memory.selected, Selection::Sound(_)).then(|| self.path(&self.memory.selected)).flatten();
        of_sound.map(|path| path.at(0.0).position).or(of_parts).unwrap_or_else(|| self.free_place())
    }

    /// For a new source: a step ahead of the listener, on this side of any wall.
    pub fn free_place(&self) -> Vec3 {
        const AHEAD_M: f32 = 1.5;
        let listener = self.listener();
        let ahead = Quat::from_rotation_z(listener.angles_deg.x.to_radians()) * Vec3::X;
        let wall = self.room().and_then(|room| room.geometry().closest_hit(listener.position, ahead, 2.0 * AHEAD_M));
        listener.position + ahead * wall.map_or(AHEAD_M, |wall| wall.distance_m / 2.0)
    }

    pub fn has_path(&self, thing: &Selection) -> bool {
        match thing {
            Selection::Listener => !self.scene().listener.path.is_empty(),
            Selection::Source(index) => self.scene().sources.get(*index).is_some_and(|source| !source.path.is_empty()),
            Selection::Pair => self.pair().into_iter().flatten().any(|index| self.has_path(&Selection::Source(index))),
            Selection::Sound(_) => false,
        }
    }

    /// As the scene has it, without the parameters. `None` for what cannot be placed.
    pub fn path(&self, thing: &Selection) -> Option<Path> {
        let score = &self.loaded()?.score;
        let start = |path: &Path| path.at(f64::NEG_INFINITY);
        match thing {
            Selection::Listener => Some(Path::new(&self.scene().listener, start(&score.listener))),
            Selection::Pair => {
                let [first, second] = self.pair()?.map(|index| self.path(&Selection::Source(index)));
                let mut paths = [first?, second?];
                paths.sort_by_key(|path| path.keys().count());
                let [other, timed] = paths;
                let middle = timed.points(|key| EulerPose {
                    position: key.pose.position.midpoint(other.at(key.time_s).position),
                    ..key.pose
                });
                Some(Path::new(&Motion::through(middle), start(&timed)))
            }
            Selection::Source(index) => {
                let source = self.scene().sources.get(*index).filter(|source| can_be_placed(source))?;
                Some(Path::new(&source.motion(), start(&score.parts.iter().find(|part| part.entry == *index)?.path)))
            }
            Selection::Sound(name) => {
                let (index, (_, sound)) =
                    self.scene().sounds.iter().enumerate().find(|(_, (known, _))| *known == name)?;
                let position = sound.position.or(score.sounds.get(index).map(|sound| sound.trigger.pose.position))?;
                Some(Path::fixed(EulerPose::at(position)))
            }
        }
    }

    /// With every value written out. What stands still has one.
    pub fn points(&self, thing: &Selection) -> Vec<PathPoint> {
        self.path(thing).map(|path| path.points(|key| key.pose)).unwrap_or_default()
    }

    /// With one point, it stands still there.
    pub fn set_points(&mut self, thing: &Selection, points: Vec<PathPoint>) {
        if points.is_empty() {
            return;
        }
        if let (Selection::Pair, Some(pair)) = (thing, self.pair()) {
            return self.set_pairs_points(pair, &points);
        }
        let motion = Motion::through(points);
        self.edit_scene(|scene| match thing {
            Selection::Pair => {}
            Selection::Listener => scene.listener = motion,
            Selection::Source(index) => {
                scene.sources.get_mut(*index).into_iter().for_each(|source| source.set_motion(motion.clone()))
            }
            Selection::Sound(name) => {
                scene.sounds.get_mut(name).into_iter().for_each(|sound| sound.position = motion.position)
            }
        });
    }

    /// The two keep the spacing that they start with.
    fn set_pairs_points(&mut self, pair: [usize; 2], middle: &[PathPoint]) {
        let starts = pair.map(|index| self.points(&Selection::Source(index)).first().and_then(|point| point.position));
        let [Some(first), Some(second)] = starts else { return };
        self.edit_scene(|scene| {
            for (index, arm) in pair.into_iter().zip([0.5 * (first - second), 0.5 * (second - first)]) {
                let aside = |point: &PathPoint| PathPoint { position: point.position.map(|at| at + arm), ..*point };
                scene.sources[index].set_motion(Motion::through(middle.iter().map(aside).collect()));
            }
        });
    }

    /// Moves and turns it in the scene: one point of its path, or all.
    pub fn shift(&mut self, thing: &Selection, only_point: Option<usize>, mut by: EulerPose) {
        if matches!(thing, Selection::Source(index) if self.scene().sources.get(*index).is_some_and(|source| source.head_locked))
        {
            by.position = orientation_from_degrees(self.listener().angles_deg.into()).inverse() * by.position;
        }
        let mut points = self.points(thing);
        for (_, point) in
            points.iter_mut().enumerate().filter(|(index, _)| only_point.is_none_or(|only| only == *index))
        {
            point.position = point.position.map(|position| position + by.position);
            (point.yaw, point.pitch) =
                (point.yaw.map(|yaw| yaw + by.angles_deg.x), point.pitch.map(|pitch| pitch + by.angles_deg.y));
        }
        self.set_points(thing, points);
    }

    /// Through the parameters, or in the scene.
    pub fn move_listener(&mut self, by: EulerPose) {
        if self.edits_scene() {
            return self.shift(&Selection::Listener, None, by);
        }
        let instance = Arc::clone(&self.instance);
        instance
            .params
            .listener_m
            .iter()
            .zip(by.position.to_array())
            .for_each(|(param, change)| self.add_to(param, change));
        for (param, change) in instance.params.listener_deg.iter().zip(by.angles_deg.to_array()) {
            let value = self.value(param);
            if change != 0.0 {
                self.add_to(param, wrap_degrees(value + change) - value);
            }
        }
    }
}
