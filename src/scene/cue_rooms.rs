//! The rooms of a scene's cues. Each is loaded once to be checked, and after that only while it is near the playhead.

use std::sync::Arc;

use super::{Assets, EmbeddedAssets, EmbeddedBytes, Loader, RoomAsset, RoomChoice, Scene};
use crate::error::Context;
use crate::room::{BakeMonitor, ProbeBundle, Recipe, RoomControls, find_door};
use crate::{Error, ErrorKind, Result};

/// All that a room can be loaded from.
#[derive(Clone, PartialEq)]
pub struct RoomOrigin {
    pub choice: RoomChoice,
    pub embedded: Option<EmbeddedBytes>,
}

/// What is known of one cue's room.
#[derive(Clone)]
pub enum CueRoom {
    FreeField,
    Ready {
        origin: Arc<RoomOrigin>,
        door_names: Arc<[String]>,
    },
    /// It is still being baked. The cue is passed over meanwhile.
    Baking,
    /// The cue is passed over.
    Missing(Error),
}

impl RoomOrigin {
    /// The room, baked if need be, and with its modes if the controls play them.
    pub fn load(&self, controls: &RoomControls, monitor: &BakeMonitor) -> Result<RoomAsset> {
        let mut loader =
            Loader::with_embedded(0, monitor, EmbeddedAssets { room: self.embedded.clone(), ..Default::default() });
        let recipe = self.embedded.as_ref().filter(|_| !matches!(self.choice, RoomChoice::Measured(_)));
        let recipe = recipe.map(|bytes| Recipe::from_bytes(bytes)).transpose().within("the saved room")?;
        let room = match recipe.and_then(|recipe| self.choice.baked_already(&recipe)) {
            Some(room) => room,
            None => loader.room(&self.choice)?,
        };
        loader.solve_modes(Some(&room), controls)?;
        Ok(room)
    }
}

impl RoomChoice {
    /// Finds a recipe's room without baking: in the bundle that this names if that is still the same, or in the cache.
    pub fn baked_already(&self, recipe: &Recipe) -> Option<RoomAsset> {
        let cancelled = BakeMonitor::cancelled();
        let mut loader = Loader::new(0, &cancelled);
        let is_bundle = matches!(self, Self::File(path) if ProbeBundle::is_meant_by(path));
        let chosen = (is_bundle || matches!(self, Self::Factory(_))).then(|| loader.room(self).ok()).flatten();
        let chosen = chosen.filter(|room| room.traced().is_some_and(|room| room.recipe() == recipe));
        chosen.or_else(|| loader.baked(recipe.clone()).ok().map(RoomAsset::Traced))
    }
}

impl CueRoom {
    pub fn ready(origin: RoomOrigin, room: &RoomAsset) -> Self {
        Self::Ready {
            origin: Arc::new(origin),
            door_names: room.doors().iter().map(|door| door.name.clone()).collect(),
        }
    }

    /// `None` if the cue is passed over.
    fn door_names(&self) -> Option<&[String]> {
        match self {
            Self::FreeField => Some(&[]),
            Self::Ready { door_names, .. } => Some(door_names),
            Self::Baking | Self::Missing(_) => None,
        }
    }

    pub fn is_played(&self) -> bool {
        self.door_names().is_some()
    }
}

impl Loader<'_> {
    /// Loads the room of each cue in turn, and warns of what is wrong in it. A room whose file is missing is left out.
    pub(super) fn cue_rooms(&mut self, scene: &Scene) -> Result<Vec<CueRoom>> {
        let mut rooms = vec![CueRoom::FreeField; scene.cues.len()];
        for choice in scene.rooms() {
            let cues: Vec<usize> =
                (0..rooms.len()).filter(|&cue| scene.cues[cue].room.as_ref() == Some(choice)).collect();
            let Some(first) = cues.first() else { continue };
            let room = match self.room(choice).within(format_args!("cues[{first}]")) {
                Err(error) if error.kind() != ErrorKind::NotFound => return Err(error),
                room => room,
            };
            for cue in cues {
                rooms[cue] = match &room {
                    Ok(room) => {
                        let act = scene.act(Some(cue));
                        self.solve_modes(Some(room), &act.room_controls)?;
                        self.inspect_room(Some(room), &act);
                        self.warnings.extend(scene.unserved_position(Some(cue), room));
                        CueRoom::ready(RoomOrigin { choice: choice.clone(), embedded: None }, room)
                    }
                    Err(error) => CueRoom::Missing(error.clone()),
                };
            }
            self.warnings.extend(room.err().map(|error| format!("{error}. The room before it goes on")));
        }
        let mut seen = std::collections::BTreeSet::new();
        self.warnings.retain(|warning| seen.insert(warning.clone()));
        Ok(rooms)
    }
}

impl Assets {
    /// Checks that a cue's doors are in its room, and that the scene's own are in any of its rooms.
    pub fn check_doors(&self, scene: &Scene) -> Result<()> {
        let own = self.room.iter().flat_map(RoomAsset::doors).map(|door| door.name.as_str());
        for (index, (cue, room)) in scene.cues.iter().zip(&self.cue_rooms).enumerate() {
            let Some(names) = room.door_names() else { continue };
            for name in cue.doors.keys() {
                find_door(name, names.iter().map(String::as_str)).within(format_args!("cues[{index}]: doors"))?;
            }
        }
        // A door that is not found may be in a room that is missing.
        if self.cue_rooms.iter().all(CueRoom::is_played) {
            let of_cues = self.cue_rooms.iter().filter_map(CueRoom::door_names).flatten().map(String::as_str);
            for name in scene.doors.keys() {
                find_door(name, own.clone().chain(of_cues.clone())).within("doors")?;
            }
        }
        Ok(())
    }
}
