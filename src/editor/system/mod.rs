//! What the window needs of each system beyond the framework: whether it can be seen, and how keys reach the host.

cfg_select! {
    windows => {
        mod windows;
        pub use windows::{NativeWindow, pin_library};
    }
    target_os = "macos" => {
        mod macos;
        pub use macos::NativeWindow;
    }
    _ => {
        mod x11;
        pub use x11::NativeWindow;
    }
}

/// Keeps the plugin's code loaded until the host quits. A file dialog's thread may outlast the last instance.
#[cfg(unix)]
pub fn pin_library() {
    // SAFETY: the address is in this library, and the name that comes back for it stays valid while that is loaded.
    unsafe {
        let mut library: libc::Dl_info = std::mem::zeroed();
        if libc::dladdr(pin_library as *const libc::c_void, &mut library) != 0 {
            libc::dlopen(library.dli_fname, libc::RTLD_LAZY | libc::RTLD_NOLOAD | libc::RTLD_NODELETE);
        }
    }
}
