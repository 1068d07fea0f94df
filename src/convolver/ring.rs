//! A ring of buffers, newest first, that the audio thread can lengthen by moving pointers only.

use std::ops::{Deref, DerefMut};

pub struct Ring<T>(Vec<T>);

impl<T> Ring<T> {
    pub const EMPTY: Self = Self(Vec::new());

    /// The extension that takes a ring of `old_len` items to at least `new_len`: the missing items, with room for the
    /// others.
    pub fn extension(old_len: usize, new_len: usize, make: impl FnMut() -> T) -> Self {
        let mut items = Vec::new();
        if new_len > old_len {
            items.reserve_exact(new_len);
            items.resize_with(new_len - old_len, make);
        }
        Self(items)
    }

    /// Puts the extension's items behind the oldest, and leaves in it the memory that is to be freed.
    pub fn lengthen(&mut self, extension: &mut Self) {
        if !extension.is_empty() {
            let old_len = self.len();
            extension.0.append(&mut self.0);
            extension.rotate_right(old_len);
            std::mem::swap(self, extension);
        }
    }

    /// Makes the oldest item the newest, to be overwritten.
    pub fn reuse_oldest(&mut self) {
        if !self.is_empty() {
            self.rotate_right(1);
        }
    }
}

impl<T> Deref for Ring<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        &self.0
    }
}

impl<T> DerefMut for Ring<T> {
    fn deref_mut(&mut self) -> &mut [T] {
        &mut self.0
    }
}
