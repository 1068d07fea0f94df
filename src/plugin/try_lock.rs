//! A value that the audio thread shares with another, and never waits for.

use try_lock::Locked;

/// Whoever finds it in use comes back later: the audio thread in its next block, and any other at once. It is only a
/// flag, whereas the system's mutex may allocate when it is first tried.
#[derive(Default)]
pub struct TryLock<T>(try_lock::TryLock<T>);

impl<T> TryLock<T> {
    /// Returns `None` if the value is in use. For the audio thread.
    pub fn try_lock(&self) -> Option<Locked<'_, T>> {
        self.0.try_lock()
    }

    /// Waits for the value. For other threads, which should only copy or swap while they hold it.
    pub fn spin_lock(&self) -> Locked<'_, T> {
        loop {
            match self.try_lock() {
                Some(value) => return value,
                None => std::thread::yield_now(),
            }
        }
    }
}
