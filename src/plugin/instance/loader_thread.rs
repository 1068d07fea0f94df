//! An instance's loading thread. It sleeps between changes, and frees what the audio thread has finished with.

use std::sync::{Arc, Mutex, OnceLock};
use std::thread::{JoinHandle, Thread};
use std::time::Duration;

use super::loading::{LoadCache, Loaded, Outcome};
use super::{Instance, links};
use crate::error::{Context, contain_panic};
use crate::player::Transition;
use crate::plugin::Project;
use crate::sharing::lock;
use crate::tracking::{Tracker, TrackerSettings};
use crate::{Error, Result};

/// How often it looks whether a bake has got further.
const BAKE_POLL: Duration = Duration::from_millis(5);

#[derive(Default)]
pub struct LoaderThread {
    thread: OnceLock<Thread>,
    handle: Mutex<Option<JoinHandle<()>>>,
}

impl LoaderThread {
    pub fn start(&self, instance: &Arc<Instance>) -> Result<()> {
        let mut handle = lock(&self.handle);
        if !self.has_started() {
            let instance = Arc::clone(instance);
            let thread = std::thread::Builder::new().name("roomwalk-load".to_owned()).spawn(move || instance.serve());
            let thread = handle.insert(thread.within("starting the loading thread")?).thread();
            self.thread.get_or_init(|| thread.clone()).unpark();
        }
        Ok(())
    }

    pub fn has_started(&self) -> bool {
        self.thread.get().is_some()
    }

    /// Takes no lock.
    pub fn wake(&self) {
        self.thread.get().map(Thread::unpark);
    }

    pub fn join(&self) {
        self.wake();
        lock(&self.handle).take().map(JoinHandle::join);
    }
}

impl Instance {
    fn serve(&self) {
        let (mut cache, mut tracked_with, mut tried_generation) = (LoadCache::default(), None, 0);
        loop {
            let spent = self.deliveries.spin_lock().take_spent();
            drop(spent);
            let mut desk = self.desk();
            if desk.is_closed {
                return;
            }
            let (generation, rate_hz, project) = (desk.generation, desk.rate_hz, Arc::clone(&desk.status.project));
            let undo_epoch = desk.status.undo_epoch;
            let transition = std::mem::take(&mut desk.transition);
            drop(desk);
            if generation == tried_generation && !cache.has_news() {
                if cache.running_bake().is_some() {
                    std::thread::park_timeout(BAKE_POLL);
                } else {
                    std::thread::park();
                }
                continue;
            }
            tried_generation = generation;
            self.follow_tracker(project.tracking, &mut tracked_with);
            let outcome = contain_panic(|| cache.load(self, Project::clone(&project), rate_hz, transition));
            if outcome.is_err() {
                cache.abandon_bake();
            }
            self.conclude(generation, undo_epoch, transition, outcome, &cache);
        }
    }

    fn conclude(
        &self,
        generation: u64,
        undo_epoch: u64,
        transition: Transition,
        outcome: Result<Outcome>,
        cache: &LoadCache,
    ) {
        // Linked instances hear of a change before a bounce that waits for this one goes on.
        let registry = links::registry();
        let mut desk = self.desk();
        let is_newest = desk.generation == generation;
        let old_bake = std::mem::replace(&mut desk.status.bake, cache.running_bake().cloned());
        let mut old_loaded: Option<Arc<Loaded>> = None;
        match outcome {
            Ok(Outcome::Baking) => {}
            Ok(Outcome::Playing(loaded)) => {
                if desk.status.undo_epoch == undo_epoch {
                    desk.fallback = Some(Arc::clone(&loaded.project));
                    if desk.status.bake.is_none() {
                        desk.last_baked = desk.fallback.clone();
                    }
                }
                old_loaded = desk.status.loaded.replace(loaded);
                if is_newest {
                    drop(desk);
                    registry.publish(self, transition);
                    desk = self.desk();
                }
            }
            Err(error) => self.fail(&mut desk, error, is_newest),
        }
        if desk.generation == generation && desk.status.bake.is_none() {
            self.set_loading(&mut desk, false);
        }
        // Dropping a bake waits for its thread, so not under the locks.
        drop((desk, registry));
        drop((old_bake, old_loaded));
    }

    fn fail(&self, desk: &mut super::Desk, error: Error, is_newest: bool) {
        // A newer project may have mended it, and will fail in its turn if not.
        if is_newest {
            desk.status.failure = Some(error);
            self.fall_back(desk);
        }
    }

    fn follow_tracker(&self, settings: TrackerSettings, tracked_with: &mut Option<TrackerSettings>) {
        if *tracked_with == Some(settings) {
            return;
        }
        let tracker = settings.enabled.then(|| Tracker::open(settings, &self.head).map(Arc::new));
        // A busy port is tried again with the next load.
        *tracked_with = Some(settings).filter(|_| !matches!(tracker, Some(Err(_))));
        let old = std::mem::replace(&mut self.desk().status.tracker, tracker);
        drop(old);
    }
}
