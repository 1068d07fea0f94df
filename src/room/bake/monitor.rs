//! How another thread follows and stops a bake.

use std::num::NonZeroUsize;
use std::sync::OnceLock;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::time::Duration;

use crate::Result;
use crate::error::ensure;

/// The progress of one bake, and the means to cancel it. Nothing here changes the bake's result.
#[derive(Debug, Default)]
pub struct BakeMonitor {
    thread_count: Option<NonZeroUsize>,
    /// The rays to trace and the time that they should take, once a trial has been timed.
    plan: OnceLock<(u64, Duration)>,
    traced_rays: AtomicU64,
    cancelled: AtomicBool,
}

impl BakeMonitor {
    /// For a bake on this many threads. The default uses every core.
    pub fn with_threads(thread_count: NonZeroUsize) -> Self {
        Self { thread_count: Some(thread_count), ..Self::default() }
    }

    /// How long the trace should take in all, which is known shortly before it starts.
    pub fn estimate(&self) -> Option<Duration> {
        self.plan.get().map(|&(_, duration)| duration)
    }

    /// The fraction of the rays that have been traced, from 0 to 1.
    pub fn progress(&self) -> f32 {
        self.plan.get().map_or(0.0, |&(rays, _)| (self.traced_rays.load(Relaxed) as f32 / rays.max(1) as f32).min(1.0))
    }

    /// Makes the bake soon return an error of the kind [`Cancelled`](crate::ErrorKind::Cancelled).
    pub fn cancel(&self) {
        self.cancelled.store(true, Relaxed);
    }

    /// Whether [`cancel`](Self::cancel) was called.
    pub fn is_cancelled(&self) -> bool {
        self.cancelled.load(Relaxed)
    }

    pub(super) fn check(&self) -> Result<()> {
        ensure!(!self.is_cancelled(), Cancelled, "the bake was cancelled");
        Ok(())
    }

    pub(super) fn thread_count(&self) -> usize {
        self.thread_count.or_else(|| std::thread::available_parallelism().ok()).map_or(1, NonZeroUsize::get)
    }

    pub(super) fn announce(&self, rays: u64, estimate: Duration) {
        let _ = self.plan.set((rays, estimate));
    }

    pub(super) fn count(&self, rays: u32) {
        self.traced_rays.fetch_add(rays.into(), Relaxed);
    }
}
