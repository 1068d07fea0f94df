//! What the host's main thread, the editor, the loading thread and the audio thread share of one plugin.
//!
//! An edit changes the project on the [`Desk`] and wakes the loading thread, which reads files, has rooms baked, and
//! leaves a new engine or a revised score in a [`TryLock`]. The audio thread uses only those and atomics, unless it is
//! offline: then it waits for the load.

mod baking;
mod links;
mod loader_thread;
mod loading;

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicU32};
use std::sync::{Arc, Condvar, Mutex, MutexGuard};
use std::time::Duration;

pub use baking::Bake;
pub use links::Peer;
use loader_thread::LoaderThread;
pub use loading::Loaded;

use super::audio::{Deliveries, DryLevel, Telemetry};
use super::block_events::BlockEvents;
use super::project::{Arrangement, Take};
use super::try_lock::TryLock;
use super::{Kind, Parameters, Project};
use crate::error::Context;
use crate::limits::check_sample_rate;
use crate::player::Transition;
use crate::sharing::lock;
use crate::tracking::{TrackedHead, Tracker};
use crate::{Error, Result};

/// Everything about an instance that an editor shows. It is cheap to copy.
#[derive(Clone, Default)]
pub struct Status {
    pub project: Arc<Project>,
    /// What is playing. It lags behind the project while that loads.
    pub loaded: Option<Arc<Loaded>>,
    /// The bake that the project is waiting for.
    pub bake: Option<Arc<Bake>>,
    pub is_loading: bool,
    /// Whether there is a baked room to go back to.
    pub can_cancel: bool,
    /// Why the last change, or the saved project, could not be loaded.
    pub failure: Option<Error>,
    /// A panic in Roomwalk's own code.
    pub fault: Option<Error>,
    /// Why the host's sample rate cannot be played, so that the input passes dry.
    pub rate_refusal: Option<Error>,
    /// A saved state that could not be read. It is saved back as it came, and until it is discarded nothing is edited.
    pub unreadable: Option<Arc<str>>,
    /// `None` while tracking is off.
    pub tracker: Option<Result<Arc<Tracker>>>,
    pub track_name: String,
    /// Counts the states that the host has loaded, and the rooms that other members have chosen. Undo stops at each.
    pub undo_epoch: u64,
}

#[derive(Default)]
struct Desk {
    status: Status,
    /// Counts the changes that need a load.
    generation: u64,
    /// For the changes that the loading thread has not yet taken up: a cut if any of them is.
    transition: Transition,
    /// `None` until the host activates the plugin, at a rate that can be played.
    rate_hz: Option<u32>,
    /// The last project that played, to go back to. A state from the host has none, and is never given up.
    fallback: Option<Arc<Project>>,
    /// The last whose room was no draft.
    last_baked: Option<Arc<Project>>,
    /// The members of its shared scene that have been closed while it was open.
    departed: BTreeSet<u64>,
    is_closed: bool,
}

pub struct Instance {
    pub kind: Kind,
    pub params: Parameters,
    pub head: Arc<TrackedHead>,
    pub(super) deliveries: TryLock<Deliveries>,
    pub(super) take: TryLock<Option<Take>>,
    /// `None` while no editor is open.
    pub(super) live: TryLock<Option<Telemetry>>,
    /// Only the audio thread uses these.
    pub block_events: TryLock<BlockEvents>,
    pub(super) dry_level: TryLock<DryLevel>,
    pub(super) tail_frames: AtomicU32,
    latency_frames: AtomicU32,
    /// Set when a sound file has had to be silent, until the user has seen that.
    pub was_disk_late: AtomicBool,
    is_offline: AtomicBool,
    /// The status's own, for the audio thread.
    is_loading: AtomicBool,
    desk: Mutex<Desk>,
    has_loaded: Condvar,
    loader_thread: LoaderThread,
}

impl Instance {
    /// Loads nothing and starts no thread until it is activated or shown.
    pub fn new(kind: Kind) -> Arc<Self> {
        let status = Status { project: Arc::new(Project::first(kind)), is_loading: true, ..Status::default() };
        let instance = Arc::new(Self {
            kind,
            params: Parameters::new(kind),
            head: Arc::default(),
            deliveries: TryLock::default(),
            take: TryLock::default(),
            live: TryLock::default(),
            block_events: TryLock::default(),
            dry_level: TryLock::default(),
            tail_frames: AtomicU32::new(0),
            latency_frames: AtomicU32::new(0),
            was_disk_late: AtomicBool::new(false),
            is_offline: AtomicBool::new(false),
            is_loading: AtomicBool::new(true),
            desk: Mutex::new(Desk { status, generation: 1, ..Desk::default() }),
            has_loaded: Condvar::new(),
            loader_thread: LoaderThread::default(),
        });
        links::register(&instance);
        instance
    }

    /// Ends its threads and its links. The last call that the plugin makes.
    pub(super) fn close(&self) {
        links::unregister(self);
        self.desk().is_closed = true;
        self.loader_thread.join();
        let mut desk = self.desk();
        let status = std::mem::take(&mut desk.status);
        self.set_loading(&mut desk, false);
        drop(desk);
        drop(status);
    }

    fn desk(&self) -> MutexGuard<'_, Desk> {
        lock(&self.desk)
    }

    pub fn status(&self) -> Status {
        let desk = self.desk();
        Status { can_cancel: desk.last_baked.is_some(), ..desk.status.clone() }
    }

    pub fn save(&self) -> String {
        let Status { project, unreadable, .. } = self.status();
        // Every project on the desk has passed `check`, and its data `check_size`.
        unreadable.map_or_else(|| project.encode().unwrap_or_default(), |text| text.to_string())
    }

    pub fn load(&self, saved: &str) {
        let decoded = Project::decode(saved);
        let registry = links::registry();
        let mut desk = self.desk();
        desk.status.undo_epoch += 1;
        let played_as =
            desk.status.project.link.as_ref().filter(|_| desk.status.loaded.is_some()).map(|link| link.member);
        match decoded {
            Ok(project) => {
                (desk.status.project, desk.status.failure, desk.status.unreadable) = (Arc::new(project), None, None);
            }
            Err(error) => {
                Arc::make_mut(&mut desk.status.project).link = None;
                desk.status.failure = Err::<(), _>(error).within("the saved settings cannot be opened").err();
                desk.status.unreadable = Some(saved.into());
            }
        }
        desk.fallback = None;
        desk.last_baked = None;
        desk.transition = Transition::Cut;
        self.request_load(&mut desk);
        drop(desk);
        registry.rejoin(self, played_as);
    }

    /// Gives up a state that could not be read, or just forgets a failure.
    pub fn dismiss_failure(&self) {
        let status = &mut self.desk().status;
        (status.failure, status.unreadable) = (None, None);
    }

    pub fn report(&self, error: Error) {
        self.desk().status.failure = Some(error);
    }

    pub fn report_fault(&self, fault: Error) {
        self.desk().status.fault = Some(fault);
    }

    pub fn dismiss_fault(&self) {
        self.desk().status.fault = None;
    }

    /// Changes the project. A change that turns out to be wrong, now or when it loads, is reported and undone.
    pub fn edit(&self, edit: impl FnOnce(&mut Project)) {
        self.try_edit(Transition::Cut, |project| {
            edit(project);
            Ok(())
        });
    }

    pub fn try_edit(&self, transition: Transition, edit: impl FnOnce(&mut Project) -> Result<()>) {
        let mut desk = self.desk();
        if desk.status.unreadable.is_some() {
            return;
        }
        let mut project = Project::clone(&desk.status.project);
        match edit(&mut project).and_then(|()| project.check()) {
            Ok(()) if project == *desk.status.project => {}
            Ok(()) => self.replace_project(&mut desk, project, transition),
            Err(error) => desk.status.failure = Some(error),
        }
    }

    /// Goes back to the last baked room, which ends a bake unless others wait for it too.
    pub fn cancel_bake(&self) {
        let desk = self.desk();
        let (baked, arrangement) = (desk.last_baked.clone(), desk.status.arrangement(self.kind));
        drop(desk);
        baked.inspect(|baked| self.edit(|project| project.return_to_room_of(baked, arrangement)));
    }

    fn fall_back(&self, desk: &mut Desk) {
        let Some(fallback) = desk.fallback.as_ref().filter(|fallback| **fallback != desk.status.project) else {
            return;
        };
        let mut project = Project::clone(&desk.status.project);
        project.restore(fallback);
        desk.fallback = None;
        self.replace_project(desk, project, Transition::Cut);
    }

    fn replace_project(&self, desk: &mut Desk, mut project: Project, transition: Transition) {
        let is_news = !project.agrees_with(&desk.status.project);
        if let Some(link) = project.link.as_mut().filter(|_| is_news) {
            link.revision = link.revision.saturating_add(1);
        }
        desk.status.project = Arc::new(project);
        desk.transition = desk.transition.max(transition);
        self.request_load(desk);
    }

    /// Loads the project again, to find files that were missing or a port that was busy.
    pub fn retry(&self) {
        self.request_load(&mut self.desk());
    }

    fn request_load(&self, desk: &mut Desk) {
        let scene = &desk.status.project.scene;
        let latency_frames = desk.rate_hz.map_or(0, |rate_hz| self.kind.latency_frames(scene, rate_hz));
        self.latency_frames.store(latency_frames as u32, Relaxed);
        *self.dry_level.spin_lock() = DryLevel::of(scene);
        desk.generation += 1;
        self.set_loading(desk, true);
        self.loader_thread.wake();
    }

    fn set_loading(&self, desk: &mut Desk, is_loading: bool) {
        desk.status.is_loading = is_loading;
        self.is_loading.store(is_loading, Release);
        self.has_loaded.notify_all();
    }

    pub fn set_track_name(&self, name: &str) {
        name.clone_into(&mut self.desk().status.track_name);
    }

    /// Has engines built for the host's rate, if that can be played.
    pub fn set_rate(&self, rate_hz: u32) {
        let refusal = check_sample_rate(rate_hz).err();
        let playable_hz = refusal.is_none().then_some(rate_hz);
        let mut desk = self.desk();
        desk.status.rate_refusal = refusal;
        if desk.rate_hz != playable_hz || desk.status.loaded.is_none() {
            desk.rate_hz = playable_hz;
            self.request_load(&mut desk);
        }
    }

    /// Starts loading, if that has not begun.
    pub fn start(self: &Arc<Self>) -> Result<()> {
        self.loader_thread.start(self)
    }

    /// That of the project, which may still be loading.
    pub fn latency_frames(&self) -> u32 {
        self.latency_frames.load(Relaxed)
    }

    /// For the audio thread: has the events of a host's block `read`, and in force while it is processed.
    pub fn with_block_events<R, T>(&self, read: impl FnOnce(&mut BlockEvents) -> R, process: impl FnOnce() -> T) -> T {
        if let Some(mut events) = self.block_events.try_lock() {
            read(&mut events);
        }
        let result = process();
        if let Some(mut events) = self.block_events.try_lock() {
            events.end_block();
        }
        result
    }

    pub(super) fn is_loading(&self) -> bool {
        self.is_loading.load(Acquire)
    }

    pub fn wait_for_load(&self, limit: Duration) {
        // A linked instance that has not been started will not load, and has no news either.
        if self.loader_thread.has_started() {
            drop(self.has_loaded.wait_timeout_while(self.desk(), limit, |desk| desk.status.is_loading));
        }
    }

    pub fn set_offline(&self, is_offline: bool) {
        self.is_offline.store(is_offline, Relaxed);
    }

    pub(super) fn is_offline(&self) -> bool {
        self.is_offline.load(Relaxed)
    }

    /// For the audio thread, when it has handed something back to be freed.
    pub(super) fn wake_loader(&self) {
        self.loader_thread.wake();
    }

    /// `None` if the scene plays loops, which never end.
    pub fn tail_frames(&self) -> Option<u32> {
        Some(self.tail_frames.load(Relaxed)).filter(|&frames| frames != u32::MAX)
    }

    /// Starts or stops the audio thread's reports.
    pub fn set_watched(&self, is_watched: bool) {
        let mut live = is_watched.then(Telemetry::with_room_for_all);
        std::mem::swap(&mut *self.live.spin_lock(), &mut live);
    }

    /// Copies the audio thread's last report, and clears its peaks.
    pub fn read_telemetry(&self, copy: &mut Telemetry) {
        if let Some(live) = &mut *self.live.spin_lock() {
            live.hand_over(copy);
        }
    }

    /// Begins a take, or with `None` only ends one. Returns the take that was running.
    pub fn swap_take(&self, take: Option<Take>) -> Option<Take> {
        std::mem::replace(&mut *self.take.spin_lock(), take)
    }

    pub fn is_taking(&self) -> bool {
        self.take.spin_lock().is_some()
    }
}

impl Status {
    /// Where this instance's sources are arranged in the room that is playing.
    pub fn arrangement(&self, kind: Kind) -> Option<Arrangement> {
        self.loaded.as_ref().map(|loaded| Arrangement::of(kind, loaded.assets.room.as_ref()))
    }

    pub fn missing_files(&self) -> Vec<PathBuf> {
        self.loaded.iter().flat_map(|loaded| loaded.missing.keys().cloned()).collect()
    }
}
