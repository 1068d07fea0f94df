//! How another thread follows and stops a bake.

use std::num::NonZeroUsize;
use std::sync::OnceLock;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU32, AtomicU64};
use std::time::Duration;

use rayon::ThreadPoolBuilder;

use crate::Result;
use crate::error::{Context, ensure};

/// The progress of one bake and of solving its room's modes, and the means to cancel both. Nothing here changes a result.
#[derive(Debug, Default)]
pub struct BakeMonitor {
    thread_count: Option<NonZeroUsize>,
    /// The rays to trace and the time that they should take, once a trial has been timed.
    plan: OnceLock<(u64, Duration)>,
    traced_rays: AtomicU64,
    /// The bits of a fraction, which is above zero once the solver has begun.
    mode_progress: AtomicU32,
    cancelled: AtomicBool,
}

impl BakeMonitor {
    /// For a bake on this many threads. The default uses every core.
    pub fn with_threads(thread_count: NonZeroUsize) -> Self {
        Self { thread_count: Some(thread_count), ..Self::default() }
    }

    /// With this monitor, a room is read or found in the cache, but fails instead of being baked.
    pub(crate) fn cancelled() -> Self {
        Self { cancelled: AtomicBool::new(true), ..Self::default() }
    }

    /// How long the trace should take in all, which is known shortly before it starts.
    pub fn estimate(&self) -> Option<Duration> {
        self.plan.get().map(|&(_, duration)| duration)
    }

    /// The fraction of the rays that have been traced, from 0 to 1.
    pub fn progress(&self) -> f32 {
        self.plan.get().map_or(0.0, |&(rays, _)| (self.traced_rays.load(Relaxed) as f32 / rays.max(1) as f32).min(1.0))
    }

    /// How far the room's modes have been solved, from 0 to 1; `None` unless that has begun.
    pub fn mode_progress(&self) -> Option<f32> {
        Some(f32::from_bits(self.mode_progress.load(Relaxed))).filter(|&fraction| fraction > 0.0)
    }

    /// Makes the bake soon return an error of the kind [`Cancelled`](crate::ErrorKind::Cancelled).
    pub fn cancel(&self) {
        self.cancelled.store(true, Relaxed);
    }

    /// Whether [`cancel`](Self::cancel) was called.
    pub fn is_cancelled(&self) -> bool {
        self.cancelled.load(Relaxed)
    }

    pub(in crate::room) fn check(&self) -> Result<()> {
        ensure!(!self.is_cancelled(), Cancelled, "the bake was cancelled");
        Ok(())
    }

    pub(super) fn thread_count(&self) -> usize {
        self.thread_count.or_else(|| std::thread::available_parallelism().ok()).map_or(1, NonZeroUsize::get)
    }

    /// Runs `work` with a pool of threads that end with it, since a plugin may leave none behind.
    pub(in crate::room) fn on_threads<T: Send>(&self, work: impl FnOnce() -> Result<T> + Send) -> Result<T> {
        let threads = ThreadPoolBuilder::new().num_threads(self.thread_count());
        threads.build_scoped(|thread| thread.run(), |pool| pool.install(work)).within("starting the bake's threads")?
    }

    pub(in crate::room) fn note_mode_progress(&self, fraction: f32) {
        self.mode_progress.store(fraction.max(f32::EPSILON).to_bits(), Relaxed);
    }

    pub(super) fn announce(&self, rays: u64, estimate: Duration) {
        let _ = self.plan.set((rays, estimate));
    }

    /// The rays of a room's doors are known only roughly beforehand.
    pub(super) fn finish(&self) {
        self.traced_rays.fetch_max(self.plan.get().map_or(0, |&(rays, _)| rays), Relaxed);
    }

    pub(super) fn count(&self, rays: u32) {
        self.traced_rays.fetch_add(rays.into(), Relaxed);
    }
}
