//! Ctrl+C and other requests to end. Outputs are written under a temporary name, which they would leave behind.

/// What a shell reports for a command that Ctrl+C ended.
const INTERRUPTED_STATUS: i32 = 130;

pub fn install_handler() {
    // `nohup` ignores the hangup so that a render outlives its terminal, and `ctrlc` would undo that.
    #[cfg(unix)]
    let is_under_nohup = ignore_hangup();
    let _ = ctrlc::set_handler(|| {
        crate::files::discard_unfinished();
        std::process::exit(INTERRUPTED_STATUS);
    });
    #[cfg(unix)]
    if is_under_nohup {
        ignore_hangup();
    }
}

/// Returns whether the signal was ignored already.
#[cfg(unix)]
fn ignore_hangup() -> bool {
    // SAFETY: ignoring a signal installs no code.
    unsafe { libc::signal(libc::SIGHUP, libc::SIG_IGN) == libc::SIG_IGN }
}
