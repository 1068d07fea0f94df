//! A value that the audio thread shares with another, and never waits for.

use std::sync::{Mutex, MutexGuard, TryLockError};

/// Whoever finds it in use comes back later: the audio thread in its next block, and any other at once. Nobody ever
/// sleeps on the mutex, so it is only a flag, and letting go of it never calls the system.
#[derive(Default)]
pub struct Hatch<T>(Mutex<T>);

impl<T> Hatch<T> {
    /// For the audio thread.
    pub fn try_open(&self) -> Option<MutexGuard<'_, T>> {
        match self.0.try_lock() {
            Ok(value) => Some(value),
            Err(TryLockError::Poisoned(poisoned)) => Some(poisoned.into_inner()),
            Err(TryLockError::WouldBlock) => None,
        }
    }

    /// For other threads, which should only copy or swap while it is open.
    pub fn open(&self) -> MutexGuard<'_, T> {
        loop {
            match self.try_open() {
                Some(value) => return value,
                None => std::thread::yield_now(),
            }
        }
    }
}
