//! Lets all engines in a process share one copy of a large value, for as long as any of them needs it.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};

use crate::Result;

/// Locks a mutex whose data stays valid even if a holder has panicked.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Each value has its own lock, so that making one value blocks only the threads that want it.
type Entry<V> = Arc<Mutex<Weak<V>>>;

pub struct Shared<K, V> {
    entries: Mutex<BTreeMap<K, Entry<V>>>,
}

impl<K: Ord, V> Shared<K, V> {
    pub const fn new() -> Self {
        Self { entries: Mutex::new(BTreeMap::new()) }
    }

    pub fn get_or_make(&self, key: K, make: impl FnOnce() -> Result<V>) -> Result<Arc<V>> {
        let entry = {
            let mut entries = lock(&self.entries);
            entries.retain(|_, entry| Arc::strong_count(entry) > 1 || lock(entry).strong_count() > 0);
            Arc::clone(entries.entry(key).or_default())
        };
        let mut held = lock(&entry);
        let value = held.upgrade().map_or_else(|| make().map(Arc::new), Ok)?;
        *held = Arc::downgrade(&value);
        Ok(value)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_value_is_made_once_and_goes_with_its_last_user() {
        let shared = Shared::new();
        let first = shared.get_or_make("hall", || Ok(1)).unwrap();
        assert!(Arc::ptr_eq(&first, &shared.get_or_make("hall", || Ok(2)).unwrap()));
        drop(first);
        assert_eq!(*shared.get_or_make("hall", || Ok(3)).unwrap(), 3);
    }
}
