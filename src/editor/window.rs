//! The editor in its window: opened, hidden, shown again and closed.

use std::sync::{Arc, Mutex};

use egui::Ui;
use nice_plug::context::gui::GuiContext;
use nice_plug_egui::baseview::HandlerError;
use nice_plug_egui::resizable_window::ResizableWindow;
use nice_plug_egui::{Frame, NiceEguiApp};

use super::keys::{self, KeyOwners};
use super::system::{self, NativeWindow};
use super::{Editor, INITIAL_SIZE, MIN_SIZE, UiState, file_tasks, theme};
use crate::Error;
use crate::error::contain_panic;
use crate::plugin::Instance;
use crate::sharing::lock;

/// By this egui pass the window has its size and its scale.
const SETTLED_PASS: u64 = 5;

/// The window's thread draws with one copy, and the host's main thread closes it with another.
#[derive(Clone)]
pub struct Window {
    instance: Arc<Instance>,
    state: Arc<Mutex<WindowState>>,
}

#[derive(Default)]
struct WindowState {
    native: Option<NativeWindow>,
    editor: Option<Editor>,
    /// A panic in a frame closes the editor, and this is shown in its place.
    fault: Option<Error>,
    /// What an editor leaves for the next.
    ui_state: UiState,
}

impl WindowState {
    fn close_editor(&mut self) {
        let Some(editor) = self.editor.take() else { return };
        // The framework panics at a gesture's end if the host has destroyed the plugin before its window.
        self.ui_state = contain_panic(|| Ok(editor.close())).unwrap_or_default();
    }
}

impl Window {
    pub fn new(instance: &Arc<Instance>) -> Self {
        Self { instance: Arc::clone(instance), state: Arc::default() }
    }

    /// Ends the editor's gestures and joins its threads.
    pub fn close(&self) {
        lock(&self.state).close_editor();
    }

    /// Waits for the window's thread to end. Call this once the window has been told to close.
    pub fn wait_for_thread(&self) {
        let native = lock(&self.state).native.take();
        if let Some(native) = native {
            native.wait_for_thread();
        }
    }
}

impl NiceEguiApp for Window {
    fn build(&mut self, context: egui::Context, host: GuiContext, frame: &mut Frame) -> Result<(), HandlerError> {
        system::pin_library();
        theme::apply(&context);
        let owner = frame.baseview_window().platform_handle();
        let picker = Arc::new(move |dialog: &_| file_tasks::show_system_dialog(dialog, &owner));
        let mut state = lock(&self.state);
        state.native = Some(NativeWindow::new(frame.baseview_window())?);
        state.fault = None;
        state.editor = Some(Editor::open(&self.instance, host, std::mem::take(&mut state.ui_state), picker));
        Ok(())
    }

    fn ui(&mut self, ui: &mut Ui, frame: &mut Frame) {
        let state = &mut *lock(&self.state);
        let Some(native) = &mut state.native else { return };
        let is_visible = native.begin_frame(ui.ctx());
        native.pass_keys_to_host(ui, frame, KeyOwners::of(ui));
        keys::correct_held_letters(ui, native.held_keys().as_deref());
        if let Some(fault) = &state.fault {
            ui.colored_label(theme::ALERT, format!("{fault}. The sound goes on."));
        }
        let Some(editor) = &mut state.editor else { return };
        if !is_visible {
            return editor.suspend(ui);
        }
        // With a scale from the host, the framework opens a second window at the first one's size in pixels.
        if ui.cumulative_pass_nr() == SETTLED_PASS && ui.content_rect().width() < MIN_SIZE.x - 1.0 {
            ui.send_viewport_cmd(egui::ViewportCommand::InnerSize(INITIAL_SIZE));
        }
        let shown = contain_panic(|| {
            ResizableWindow::new("window").min_size(MIN_SIZE).show(ui, |ui| editor.show(ui));
            Ok(())
        });
        if let Err(fault) = shown {
            state.fault = Some(fault);
            state.close_editor();
            ui.request_repaint();
        }
    }
}
