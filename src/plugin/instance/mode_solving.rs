//! Solves a room's modes in the background. A player takes them up by itself once the room has them.

use std::sync::{Arc, OnceLock};
use std::thread::JoinHandle;

use crate::Result;
use crate::error::{Context, contain_panic};
use crate::room::{BakeMonitor, Room};
use crate::scene::{Id, Identified};
use crate::sharing::Shared;

#[derive(Default)]
struct SolveJob {
    monitor: BakeMonitor,
    result: OnceLock<Result<()>>,
}

/// All instances that want the same room's modes share one of these, and the last to drop it cancels it.
pub struct ModeSolve {
    job: Arc<SolveJob>,
    thread: Option<JoinHandle<()>>,
}

impl ModeSolve {
    pub(super) fn shared(room: &Identified<Room>) -> Result<Arc<Self>> {
        static SOLVES: Shared<Id, ModeSolve> = Shared::new();
        SOLVES.get_or_make(room.id, || {
            let room = Arc::clone(&room.value);
            let job = Arc::new(SolveJob::default());
            let thread_job = Arc::clone(&job);
            let run = move || _ = thread_job.result.set(contain_panic(|| room.modes(&thread_job.monitor).map(drop)));
            let thread = std::thread::Builder::new().name("roomwalk-modes".to_owned()).spawn(run);
            Ok(Self { job, thread: Some(thread.within("starting to solve the room's modes")?) })
        })
    }

    /// `None` while it is running.
    pub(super) fn result(&self) -> Option<Result<()>> {
        self.job.result.get().cloned()
    }

    /// From 0 to 1.
    pub fn progress(&self) -> f32 {
        self.job.monitor.mode_progress().unwrap_or(0.0)
    }
}

impl Drop for ModeSolve {
    fn drop(&mut self) {
        self.job.monitor.cancel();
        if let Some(thread) = self.thread.take() {
            let _ = thread.join();
        }
    }
}
