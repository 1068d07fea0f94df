//! The editor as the framework embeds it in a host's window, and what the framework leaves undone when that closes.
//!
//! The framework never tells the editor of the closing, and on X11 it returns to the host while the window's thread is
//! still running.

use std::error::Error;
use std::sync::Arc;
use std::time::Duration;

use nice_plug::context::gui::GuiContext;
use nice_plug::editor::dpi::{LogicalSize, NativeSize};
use nice_plug::editor::{Editor, EditorHandle, HostMethods, ParentWindowHandle, SpawnedEditor};
use nice_plug::prelude::{ResizeHint, TrackInfo};
use nice_plug_egui::{
    EguiEditor, EguiEditorHandle, EguiEditorState, EguiNiceSettings, RepaintNotifier, baseview, create_egui_editor,
};

use super::window::Window;
use super::{INITIAL_SIZE, MIN_SIZE};
use crate::plugin::Instance;

/// The editor asks for its own frames, and only while it can be seen. The framework's timer would never rest.
const FRAMEWORK_POLL: Duration = Duration::from_secs(3_600);

pub struct EmbeddedEditor {
    instance: Arc<Instance>,
    window: Window,
    egui: EguiEditor<Window>,
}

impl EmbeddedEditor {
    pub fn new(instance: &Arc<Instance>) -> Option<Self> {
        let state = EguiEditorState::from_size(LogicalSize::new(INITIAL_SIZE.x, INITIAL_SIZE.y), 1.0);
        let resizing = ResizeHint::resizable().with_min_logical_size(LogicalSize::new(MIN_SIZE.x, MIN_SIZE.y));
        let settings = EguiNiceSettings::new()
            .with_tile(instance.kind.name())
            .with_resize_hint(resizing)
            .with_repaint_poll_interval(FRAMEWORK_POLL);
        let window = Window::new(instance);
        let egui = create_egui_editor(state, RepaintNotifier::new(), settings, window.clone())?;
        Some(Self { instance: Arc::clone(instance), window, egui })
    }
}

impl Editor for EmbeddedEditor {
    type Handle = WindowHandle;

    fn spawn(
        &self,
        parent: Option<ParentWindowHandle>,
        wait_for_parent: bool,
        scale_factor: Option<f64>,
        context: GuiContext,
        host: Option<HostMethods>,
    ) -> Result<SpawnedEditor<WindowHandle>, Box<dyn Error>> {
        let spawned = self.egui.spawn(parent, wait_for_parent, scale_factor, context, host);
        let SpawnedEditor { handle, window } = match spawned {
            Ok(spawned) => spawned,
            Err(error) => {
                self.window.close();
                return Err(error);
            }
        };
        let window = OpenWindow { native: window, _last: WaitOnDrop(self.window.clone()) };
        Ok(SpawnedEditor { handle: WindowHandle { egui: handle, window: self.window.clone() }, window })
    }

    fn size(&self) -> NativeSize<u32> {
        self.egui.size()
    }

    fn resize_hint(&self) -> ResizeHint {
        self.egui.resize_hint()
    }

    fn track_info_updated(&self, info: TrackInfo) {
        self.instance.set_track_name(info.name());
    }
}

/// Fields are dropped in order, so the wait comes after the window has been told to go.
pub struct OpenWindow {
    pub native: baseview::Window,
    _last: WaitOnDrop,
}

struct WaitOnDrop(Window);

impl Drop for WaitOnDrop {
    fn drop(&mut self) {
        self.0.wait_for_thread();
    }
}

/// Dropping this handle closes the editor, on the host's main thread.
pub struct WindowHandle {
    egui: EguiEditorHandle,
    window: Window,
}

impl Drop for WindowHandle {
    fn drop(&mut self) {
        self.window.close();
    }
}

impl EditorHandle for WindowHandle {
    type Window = OpenWindow;
    type Error = baseview::Error;

    fn run_until_closed(window: OpenWindow) -> Result<(), Self::Error> {
        EguiEditorHandle::run_until_closed(window.native)
    }

    fn set_parent(&self, parent: ParentWindowHandle, window: &OpenWindow) -> Result<(), Self::Error> {
        self.egui.set_parent(parent, &window.native)
    }

    fn show(&self, window: &OpenWindow) -> Result<(), Self::Error> {
        self.egui.show(&window.native)
    }

    fn hide(&self, window: &OpenWindow) -> Result<(), Self::Error> {
        self.egui.hide(&window.native)
    }

    fn set_size(&self, size: NativeSize<u32>, window: &OpenWindow) -> Result<(), Self::Error> {
        self.egui.set_size(size, &window.native)
    }

    fn adjust_size(&self, size: NativeSize<u32>, window: &OpenWindow) -> Option<NativeSize<u32>> {
        self.egui.adjust_size(size, &window.native)
    }

    fn set_fallback_scale_factor(&self, scale_factor: f64, window: &OpenWindow) -> Result<(), Self::Error> {
        self.egui.set_fallback_scale_factor(scale_factor, &window.native)
    }

    fn host_main_thread_callback(&self, window: &OpenWindow) {
        self.egui.host_main_thread_callback(&window.native);
    }

    // Each frame reads the parameters for itself.
    fn param_value_changed(&self, _id: &str, _value: f32) {}

    fn param_modulation_changed(&self, _id: &str, _offset: f32) {}
}
