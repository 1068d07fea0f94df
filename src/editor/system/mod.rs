//! What the window needs of each system beyond the framework: whether it can be seen, and how keys reach the host.

#[cfg(target_os = "macos")]
mod macos;
#[cfg(windows)]
mod windows;
#[cfg(all(unix, not(target_os = "macos")))]
mod x11;

#[cfg(target_os = "macos")]
pub use macos::NativeWindow;
#[cfg(windows)]
pub use windows::{NativeWindow, pin_library};
#[cfg(all(unix, not(target_os = "macos")))]
pub use x11::NativeWindow;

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
