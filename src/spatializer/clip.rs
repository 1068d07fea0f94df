//! A mono sound at the engine's rate, in memory or on disk.

use std::ops::Range;
use std::sync::Arc;

use crate::streaming::{PageCache, StreamedFile};

/// Clones share the samples.
#[derive(Clone, Default)]
pub enum Clip {
    /// Silence, which stands for a file that is missing, or a sound that has been unloaded.
    #[default]
    Empty,
    InMemory(Arc<Vec<f32>>),
    Streamed {
        file: Arc<StreamedFile>,
        channel: usize,
    },
}

impl From<Vec<f32>> for Clip {
    fn from(samples: Vec<f32>) -> Self {
        Self::InMemory(Arc::new(samples))
    }
}

impl Clip {
    pub fn frames(&self) -> usize {
        match self {
            Self::Empty => 0,
            Self::InMemory(samples) => samples.len(),
            Self::Streamed { file, .. } => file.frames,
        }
    }

    pub fn streamed_file(&self) -> Option<&Arc<StreamedFile>> {
        match self {
            Self::Empty | Self::InMemory(_) => None,
            Self::Streamed { file, .. } => Some(file),
        }
    }

    /// Whether one is a clone of the other, or both are empty.
    pub fn is_same_as(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Empty, Self::Empty) => true,
            (Self::InMemory(own), Self::InMemory(others)) => Arc::ptr_eq(own, others),
            (Self::Streamed { file, channel }, Self::Streamed { file: other_file, channel: other_channel }) => {
                Arc::ptr_eq(file, other_file) && channel == other_channel
            }
            _ => false,
        }
    }

    /// As many samples from `frame` on as are contiguous in memory.
    #[inline]
    pub(super) fn samples_from<'a>(&'a self, frame: usize, pages: &'a PageCache) -> &'a [f32] {
        match self {
            Self::Empty => &[],
            Self::InMemory(samples) => samples.get(frame..).unwrap_or_default(),
            Self::Streamed { file, channel } => pages.samples_from(file, *channel, frame),
        }
    }

    /// The frames that are played at `positions`, which may lie outside the clip: up to a loop's seam, and after it.
    pub(super) fn frames_at(&self, positions: Range<i64>, looping: bool) -> [Range<usize>; 2] {
        let length = self.frames();
        let [start, end] = [positions.start, positions.end].map(|position| position.max(0) as usize);
        if !looping || length == 0 {
            return [start.min(length)..end.min(length), 0..0];
        }
        let first = start % length;
        let last = first + (end - start).min(length);
        [first..last.min(length), 0..last.saturating_sub(length)]
    }
}
