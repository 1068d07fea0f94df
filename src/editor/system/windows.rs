//! The window on Windows, where the framework takes every key from the host.

use std::time::Duration;

use egui::{Context, Event, Key, Ui};
use nice_plug_egui::Frame;
use nice_plug_egui::baseview::{HandlerError, WindowContext};
use raw_window_handle::{HasWindowHandle, RawWindowHandle};
use windows_sys::Win32::Foundation::HWND;
use windows_sys::Win32::System::LibraryLoader::{
    GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS, GET_MODULE_HANDLE_EX_FLAG_PIN, GetModuleHandleExW,
};
use windows_sys::Win32::UI::Input::KeyboardAndMouse::*;
use windows_sys::Win32::UI::WindowsAndMessaging::{GetParent, IsWindowVisible, PostMessageW, WM_KEYDOWN, WM_KEYUP};

use crate::editor::keys::KeyOwners;

/// Nothing tells a child window that its parent is shown again.
const HIDDEN_POLL: Duration = Duration::from_millis(250);

/// Keeps the plugin's code loaded until the host quits. A file dialog's thread may outlast the last instance.
pub fn pin_library() {
    let flags = GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS | GET_MODULE_HANDLE_EX_FLAG_PIN;
    // SAFETY: with these flags, the name is any address in the library.
    unsafe { GetModuleHandleExW(flags, pin_library as *const u16, &mut std::ptr::null_mut()) };
}

pub struct NativeWindow {
    /// An `HWND`, as a number that can be sent between threads.
    handle: isize,
    /// Keys whose press went to the host, which gets their release too.
    hosts_keys: Vec<Key>,
}

impl NativeWindow {
    pub fn new(context: &WindowContext) -> Result<Self, HandlerError> {
        let RawWindowHandle::Win32(handle) = context.window_handle()?.as_raw() else {
            return Err(std::io::Error::other("this is not a Win32 window").into());
        };
        Ok(Self { handle: handle.hwnd.get(), hosts_keys: Vec::new() })
    }

    /// The window has no thread of its own here.
    pub fn wait_for_thread(self) {}

    /// Returns whether the window can be seen.
    pub fn begin_frame(&mut self, context: &Context) -> bool {
        context.request_repaint_after(HIDDEN_POLL);
        // SAFETY: the window is alive while it draws.
        unsafe { IsWindowVisible(self.handle as HWND) != 0 }
    }

    pub fn pass_keys_to_host(&mut self, ui: &Ui, _: &mut Frame, owners: KeyOwners) {
        for event in ui.input(|input| input.events.clone()) {
            let Event::Key { key, pressed, modifiers, .. } = event else { continue };
            let was_hosts = self.hosts_keys.contains(&key);
            self.hosts_keys.retain(|&held| held != key);
            if pressed && owners.belongs_to_host(Some(key), modifiers.command) {
                self.hosts_keys.push(key);
                self.post_to_parent(key, WM_KEYDOWN);
            } else if !pressed && was_hosts {
                self.post_to_parent(key, WM_KEYUP);
            }
        }
    }

    fn post_to_parent(&self, key: Key, message: u32) {
        const ONCE: u32 = 1;
        const RELEASED: u32 = 0b11 << 30;
        let Some(code) = virtual_key(key) else { return };
        // SAFETY: the window is alive while it draws, and the message carries no pointer.
        unsafe {
            let scan_code = MapVirtualKeyW(code.into(), MAPVK_VK_TO_VSC);
            let details = ONCE | scan_code << 16 | if message == WM_KEYUP { RELEASED } else { 0 };
            PostMessageW(GetParent(self.handle as HWND), message, code.into(), details as isize);
        }
    }
}

fn virtual_key(key: Key) -> Option<VIRTUAL_KEY> {
    let function_key = key.name().strip_prefix('F').and_then(|number| number.parse::<u16>().ok());
    Some(match key {
        Key::Space => VK_SPACE,
        Key::Enter => VK_RETURN,
        Key::Backspace => VK_BACK,
        Key::Delete => VK_DELETE,
        Key::Insert => VK_INSERT,
        Key::Home => VK_HOME,
        Key::End => VK_END,
        Key::PageUp => VK_PRIOR,
        Key::PageDown => VK_NEXT,
        Key::ArrowLeft => VK_LEFT,
        Key::ArrowRight => VK_RIGHT,
        Key::ArrowUp => VK_UP,
        Key::ArrowDown => VK_DOWN,
        Key::Minus => VK_OEM_MINUS,
        _ if function_key.is_some() => VK_F1 + function_key? - 1,
        _ => {
            let &[symbol] = key.symbol_or_name().as_bytes() else { return None };
            // SAFETY: it only looks the character up in the keyboard's layout.
            u16::try_from(unsafe { VkKeyScanW(symbol.to_ascii_lowercase().into()) }).ok()? & 0xFF
        }
    })
}
