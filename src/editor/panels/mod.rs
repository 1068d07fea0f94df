//! The settings beside the room, a tab for each subject.

mod bass;
mod bus;
mod ears;
mod level;
mod link;
mod path;
mod room;
mod sounds;
mod sources;

use egui::{Button, ScrollArea, Ui};

use super::room_view::Tool;
use super::session::Session;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Tab {
    #[default]
    Room,
    Sources,
    Sounds,
    Path,
    Ears,
    Link,
}

impl Tab {
    pub const ALL: [Self; 6] = [Self::Room, Self::Sources, Self::Sounds, Self::Path, Self::Ears, Self::Link];
}

/// What has been entered and not yet applied.
#[derive(Default)]
pub struct Panels {
    room: room::RoomForm,
    path: path::PathForm,
    bus_name: String,
    scene_name: String,
}

impl Panels {
    pub fn show(&mut self, ui: &mut Ui, session: &mut Session) {
        ui.horizontal(|ui| {
            ui.spacing_mut().item_spacing.x = 1.0;
            ui.spacing_mut().button_padding.x = 6.0;
            for tab in Tab::ALL {
                let name = match session.peers.len() {
                    others if tab == Tab::Link && session.is_linked() => format!("Link {}", others + 1),
                    _ => format!("{tab:?}"),
                };
                if ui
                    .add(Button::selectable(session.ui_state.tab == tab, name).min_size(egui::vec2(45.0, 26.0)))
                    .clicked()
                {
                    session.ui_state.tab = tab;
                    session.tool = Tool::Move;
                }
            }
        });
        ui.separator();
        let tab = session.ui_state.tab;
        ScrollArea::vertical().id_salt(tab as u8).auto_shrink(false).show(ui, |ui| {
            ui.set_width(ui.available_width() - 8.0);
            match tab {
                Tab::Room => room::show(ui, session, &mut self.room),
                Tab::Sources => sources::show(ui, session),
                Tab::Sounds => sounds::show(ui, session, &mut self.bus_name),
                Tab::Path => path::show(ui, session, &mut self.path),
                Tab::Ears => ears::show(ui, session),
                Tab::Link => link::show(ui, session, &mut self.scene_name),
            }
        });
    }
}

/// `concert-hall` is `Concert hall`.
pub fn title_of(name: &str) -> String {
    let mut letters = name.chars().map(|letter| if letter == '-' { ' ' } else { letter });
    letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect()
}
