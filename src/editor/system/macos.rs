//! The window on macOS, where the framework passes on the keys that the editor does not claim.

use egui::{Context, Key, Ui};
use nice_plug_egui::baseview::{HandlerError, WindowContext};
use nice_plug_egui::{Frame, KeyCapture};

use crate::editor::keys::KeyOwners;

pub struct NativeWindow;

impl NativeWindow {
    pub fn new(_: &WindowContext) -> Result<Self, HandlerError> {
        Ok(Self)
    }

    /// The window has no thread of its own here.
    pub fn wait_for_thread(self) {}

    /// Returns whether the window can be seen. Hosts here remove a view that they close.
    pub fn begin_frame(&mut self, _: &Context) -> bool {
        true
    }

    /// The system is not asked here.
    pub fn held_keys(&mut self) -> Option<Vec<Key>> {
        None
    }

    /// Sets which of the coming keys are captured. A change of modifiers gets a frame of its own, before the key that
    /// they go with.
    pub fn pass_keys_to_host(&mut self, ui: &Ui, frame: &mut Frame, owners: KeyOwners) {
        if owners.is_typing {
            return frame.set_key_capture(KeyCapture::CaptureAll);
        }
        let with_command = ui.input(|input| input.modifiers.command);
        let ours = Key::ALL.iter().filter(|&&key| !owners.belongs_to_host(Some(key), with_command));
        // The framework knows a key by its name on the web, or by its character in either case.
        let names = ours.flat_map(|key| [format!("{key:?}"), key.name().to_lowercase()]);
        frame.set_key_capture(KeyCapture::CaptureKeys(names.filter_map(|name| name.parse().ok()).collect()));
    }
}
