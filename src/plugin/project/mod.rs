//! What an instance saves, and the changes that can be made to it. Nothing here knows of threads or hosts.

mod apply_offsets;
mod arrangement;
mod encoding;
mod export;
mod take;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

pub use apply_offsets::apply_shared_offsets;
use arrangement::Move;
pub use arrangement::{Arrangement, BusLayout};
pub use take::{Take, TakeSource};

use crate::error::Context;
use crate::files::json::{self, is_default};
use crate::plugin::Kind;
use crate::room::{Material, Recipe};
use crate::scene::{EmbeddedAssets, EmbeddedBytes, Motion, RoomChoice, Scene};
use crate::stored::Sections;
use crate::tracking::TrackerSettings;
use crate::{Error, Result};

/// An instance's membership of a shared scene.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Link {
    /// Drawn when the scene is first shared. Scenes that merely have the same name stay apart.
    pub id: u64,
    pub name: String,
    /// Counts the changes to the shared part. Where members differ, the highest wins.
    pub revision: u64,
    /// Tells the instance from the other members, and gives away a copy of it.
    pub member: u64,
    /// Every member that it has known.
    pub roster: BTreeSet<u64>,
}

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Project {
    pub scene: Scene,
    #[serde(default, skip_serializing_if = "is_default")]
    pub tracking: TrackerSettings,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub link: Option<Link>,
    /// Set from the choice of a room until it has loaded.
    #[serde(skip_serializing_if = "Option::is_none")]
    moving: Option<Move>,
    #[serde(skip)]
    pub(crate) embedded: EmbeddedAssets,
    /// What a later Roomwalk has stored with it.
    #[serde(skip)]
    unknown_sections: Sections,
}

impl Project {
    pub(super) fn of(scene: Scene) -> Self {
        Self { scene, ..Self::default() }
    }

    /// Whether it can be played and saved.
    pub(super) fn check(&self) -> Result<()> {
        self.scene.check()?;
        self.embedded.check_size()?;
        serde_json::to_writer(std::io::sink(), self).within("the scene cannot be saved")
    }

    /// Changes the scene, and lets go of the data of files that it no longer names.
    pub fn edit_scene(&mut self, edit: impl FnOnce(&mut Scene)) {
        let Scene { room, hrtf, output, .. } = &self.scene;
        let (room, hrtf_file, headphone_eq) = (room.clone(), hrtf.file.clone(), output.headphone_eq.clone());
        edit(&mut self.scene);
        if self.scene.room != room {
            self.forget_room();
        }
        self.embedded.hrtf.take_if(|_| self.scene.hrtf.file != hrtf_file);
        self.embedded.headphone_eq.take_if(|_| self.scene.output.headphone_eq != headphone_eq);
    }

    fn forget_room(&mut self) {
        (self.embedded.room, self.embedded.notes) = (None, Vec::new());
    }

    /// Becomes as it was, but stays in the shared scene that it is in now.
    pub fn restore(&mut self, earlier: &Self) {
        *self = Self { link: self.link.take(), ..earlier.clone() };
    }

    /// Takes back the change from `before` to `after`. What linked instances have changed since then stays.
    pub fn undo(&mut self, before: &Self, after: &Self) {
        fn keep_unless_changed<T: Clone + PartialEq>(own: &mut T, [now, before, after]: [&T; 3]) {
            if before == after {
                own.clone_from(now);
            }
        }
        let now = self.clone();
        self.restore(before);
        self.link.take_if(|_| !before.is_linked_as(after));
        let all = [&now, before, after];
        let controls = all.map(|project| project.scene.room_controls.clone().values_mut().map(|value| *value));
        for (index, own) in self.scene.room_controls.values_mut().into_iter().enumerate() {
            keep_unless_changed(own, controls.each_ref().map(|values| &values[index]));
        }
        keep_unless_changed(&mut self.tracking, all.map(|project| &project.tracking));
        if before.scene.hrtf == after.scene.hrtf {
            (self.scene.hrtf, self.embedded.hrtf) = (now.scene.hrtf, now.embedded.hrtf);
        }
        // From amid a move, all goes back together, to be carried to the new room again.
        if before.has_room_of(after) && !before.is_moving() {
            keep_unless_changed(
                &mut self.scene.listener,
                [&now.scene.listener, &before.scene.listener, &after.scene.listener],
            );
            (self.scene.room, self.embedded.room) = (now.scene.room, now.embedded.room);
        }
    }

    /// Whether both are in the same shared scene, or in none.
    pub fn is_linked_as(&self, other: &Self) -> bool {
        self.link.as_ref().map(|link| link.id) == other.link.as_ref().map(|link| link.id)
    }

    /// Goes back into the room of `earlier` with all else as it is now. `seat` is that of the room that is playing.
    pub(super) fn return_to_room_of(&mut self, earlier: &Self, arrangement: Option<Arrangement>) {
        self.scene.room.clone_from(&earlier.scene.room);
        (self.embedded.room, self.embedded.notes) = (earlier.embedded.room.clone(), earlier.embedded.notes.clone());
        if self.scene.listener == Motion::default() {
            self.scene.listener = earlier.scene.listener.clone();
        }
        self.moving = self.moving.or(arrangement.map(|from| Move { from, with_listener: true }));
    }

    /// The tracker belongs to the user's desk and not to the scene, so it stays.
    pub fn start_again(&mut self, kind: Kind) {
        self.restore(&Self { tracking: self.tracking, ..Self::first(kind) });
    }

    /// Takes a whole scene, and reads its files afresh.
    pub fn open_scene(&mut self, scene: Scene) {
        (self.scene, self.embedded, self.moving) = (scene, EmbeddedAssets::default(), None);
    }

    /// Moves into a room, which is read afresh. `seat` is that of the room that is playing.
    pub fn choose_room(&mut self, room: Option<RoomChoice>, arrangement: Option<Arrangement>) {
        self.scene.room = room;
        self.forget_room();
        if self.scene.listener.path.is_empty() {
            self.scene.listener = Motion::default();
        }
        self.moving = self.moving.or(arrangement.map(|from| Move { from, with_listener: true }));
    }

    /// Gives a surface of the room, whose recipe as it plays is `playing`, a material from the library.
    pub fn assign_material(&mut self, playing: &Recipe, surface: &str, material: &Material) -> Result<()> {
        let mut recipe =
            self.embedded.room.as_ref().map_or_else(|| Ok(playing.clone()), |room| Recipe::from_bytes(room))?;
        recipe.assign_material(surface, material)?;
        if let Some(RoomChoice::InPlace(file)) = &mut self.scene.room {
            // So that the scene's JSON still says all about the room.
            let mut written = serde_json::to_value(&**file).map_err(Error::from_cause)?;
            let holder = if written.get("shoebox").is_some() { "shoebox" } else { "materials" };
            written[holder][surface] = material.name.as_str().into();
            **file = json::from_value(written)?;
        }
        self.embedded.notes.clear();
        self.embedded.room = Some(EmbeddedBytes::new(recipe.to_bytes())?);
        Ok(())
    }

    /// Takes what another has read of the files that both name.
    pub(super) fn take_embedded_from(&mut self, other: &Self) {
        let (own, others) = (&mut self.embedded, &other.embedded);
        if own.room.is_none()
            && self.scene.room == other.scene.room
            && !matches!(self.scene.room, Some(RoomChoice::Factory(_)))
        {
            (own.room, own.notes) = (others.room.clone(), others.notes.clone());
        }
        if own.hrtf.is_none() && self.scene.hrtf.file == other.scene.hrtf.file {
            own.hrtf.clone_from(&others.hrtf);
        }
        if own.headphone_eq.is_none() && self.scene.output.headphone_eq == other.scene.output.headphone_eq {
            own.headphone_eq.clone_from(&others.headphone_eq);
        }
    }

    /// A room whose file has yet to be read counts as the same.
    pub fn has_room_of(&self, other: &Self) -> bool {
        let embedded = self.embedded.room.as_ref().zip(other.embedded.room.as_ref());
        self.scene.room == other.scene.room && embedded.is_none_or(|(own, others)| own == others)
    }

    /// Whether the part that linked instances share is the same in both.
    pub(super) fn agrees_with(&self, other: &Self) -> bool {
        let (own, others) = (&self.scene, &other.scene);
        (&own.room, &self.embedded.room, own.room_controls)
            == (&others.room, &other.embedded.room, others.room_controls)
            && (&own.hrtf, &self.embedded.hrtf) == (&others.hrtf, &other.embedded.hrtf)
            && (&own.listener, self.tracking) == (&others.listener, other.tracking)
    }

    /// Takes over that part. In another room, the sources will move there from `seat`.
    pub(super) fn adopt(&mut self, other: &Self, arrangement: Option<Arrangement>) {
        let (own, others) = (&mut self.scene, &other.scene);
        if own.room != others.room {
            self.moving = self.moving.or(arrangement.map(|from| Move { from, with_listener: false }));
        }
        (own.room, own.room_controls) = (others.room.clone(), others.room_controls);
        (own.hrtf, own.listener) = (others.hrtf.clone(), others.listener.clone());
        (self.embedded.room, self.embedded.hrtf) = (other.embedded.room.clone(), other.embedded.hrtf.clone());
        self.tracking = other.tracking;
        if let (Some(own), Some(others)) = (&mut self.link, &other.link) {
            own.revision = others.revision;
        }
    }

    /// Points the scene at `found` for `lost`, and at its namesake in that folder for each other file of `missing`.
    pub fn relink(&mut self, lost: &Path, found: &Path, missing: &[PathBuf]) {
        let Scene { sources, sounds, .. } = &mut self.scene;
        let of_sources = sources.iter_mut().flat_map(|source| [&mut source.audio, &mut source.adm]).flatten();
        for path in of_sources.chain(sounds.values_mut().map(|sound| &mut sound.audio)) {
            // The project may come from a system with the other separator.
            let namesake = found.with_file_name(path.to_string_lossy().rsplit(['/', '\\']).next().unwrap_or_default());
            if path == lost {
                *path = found.to_owned();
            } else if missing.contains(path) && namesake.is_file() {
                *path = namesake;
            }
        }
    }
}
