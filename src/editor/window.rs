//! The editor in the host's window.

use std::sync::Arc;

use egui::Ui;
use nice_plug::context::gui::GuiContext;
use nice_plug::editor::dpi::LogicalSize;
use nice_plug::prelude::{ResizeHint, TrackInfo};
use nice_plug_egui::baseview::HandlerError;
use nice_plug_egui::resizable_window::ResizableWindow;
use nice_plug_egui::{
    EguiEditor, EguiEditorState, EguiNiceSettings, Frame, Key, KeyCapture, NiceEguiApp, RepaintNotifier,
    create_egui_editor,
};

use super::{Editor, FIRST_SIZE, MIN_SIZE, Memory, chores, theme};
use crate::plugin::Instance;

/// By then the window has its size and its scale.
const SETTLED_PASS: u64 = 5;

pub struct Window {
    instance: Arc<Instance>,
    /// What an editor leaves for the next.
    memory: Memory,
    editor: Option<Editor>,
}

pub fn create(instance: &Arc<Instance>) -> Option<EguiEditor<Window>> {
    let state = EguiEditorState::from_size(LogicalSize::new(FIRST_SIZE.x, FIRST_SIZE.y), 1.0);
    let resizing = ResizeHint::resizable().with_min_logical_size(LogicalSize::new(MIN_SIZE.x, MIN_SIZE.y));
    let settings = EguiNiceSettings::new().with_tile(instance.kind.name()).with_resize_hint(resizing);
    let window = Window { instance: Arc::clone(instance), memory: Memory::default(), editor: None };
    create_egui_editor(state, RepaintNotifier::new(), settings, window)
}

impl NiceEguiApp for Window {
    fn build(&mut self, context: egui::Context, host: GuiContext, _: &mut Frame) -> Result<(), HandlerError> {
        self.editor_closed();
        theme::apply(&context);
        let memory = std::mem::take(&mut self.memory);
        self.editor = Some(Editor::open(&self.instance, host, memory, Arc::new(chores::ask_the_system)));
        Ok(())
    }

    fn ui(&mut self, ui: &mut Ui, frame: &mut Frame) {
        let Some(editor) = &mut self.editor else { return };
        // With a scale from the host, the framework opens a second window at the first one's size in pixels.
        if ui.cumulative_pass_nr() == SETTLED_PASS && ui.content_rect().width() < MIN_SIZE.x - 1.0 {
            ui.send_viewport_cmd(egui::ViewportCommand::InnerSize(FIRST_SIZE));
        }
        // The space bar stays the host's, to start and stop.
        let for_the_host = if ui.text_edit_focused() { Vec::new() } else { vec![Key::Character(" ".to_owned())] };
        frame.set_key_capture(KeyCapture::IgnoreKeys(for_the_host));
        ResizableWindow::new("window").min_size(MIN_SIZE).show(ui, |ui| editor.show(ui));
    }

    fn editor_closed(&mut self) {
        if let Some(editor) = self.editor.take() {
            self.memory = editor.close();
        }
    }

    fn track_info_changed(&mut self, info: TrackInfo) {
        self.instance.set_track_name(info.name());
    }
}
