//! Threads that do the engine's slow work, and the wait-free way to hand it to them.
//!
//! An [`Errand`] is one box that travels to a worker and back. While it is away nothing else is asked, so the next
//! request is always the newest, and the audio thread never allocates one or frees an answer.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Condvar, Mutex, Weak};
use std::thread::JoinHandle;

use rtrb::{Consumer, Producer, RingBuffer};

use crate::Result;
use crate::dsp::denormals::FlushToZero;
use crate::error::Context;
use crate::sharing::{Shared, lock};

/// More would compete with the host's own audio threads.
const MAX_THREADS_OF_A_KIND: usize = 4;

pub trait Job: Send + 'static {
    fn run(&mut self);
}

/// An errand's other end, as the worker sees it.
trait Counter: Send + Sync {
    fn serve(&self);
}

/// Requests, and answers.
type Queues<J> = (Consumer<Box<J>>, Producer<Box<J>>);

struct Desk<J> {
    queues: Mutex<Queues<J>>,
    served: Condvar,
}

impl<J: Job> Counter for Desk<J> {
    fn serve(&self) {
        let (requests, answers) = &mut *lock(&self.queues);
        if let Ok(mut job) = requests.pop() {
            // The box must come home even then, or an offline render would wait for ever.
            let _ = catch_unwind(AssertUnwindSafe(|| job.run()));
            let _ = answers.push(job);
            self.served.notify_all();
        }
    }
}

#[derive(Default)]
struct Round {
    counters: Mutex<Vec<Weak<dyn Counter>>>,
    /// The thread's park token cannot say this, since a job that waits for anything may use it up.
    has_work: AtomicBool,
    is_over: AtomicBool,
}

impl Round {
    fn walk(&self) {
        let _guard = FlushToZero::new();
        while !self.is_over.load(Ordering::Acquire) {
            if self.has_work.swap(false, Ordering::AcqRel) {
                let counters: Vec<_> = lock(&self.counters).iter().filter_map(Weak::upgrade).collect();
                counters.into_iter().for_each(|counter| counter.serve());
            } else {
                std::thread::park();
            }
        }
    }
}

/// A thread that serves any number of errands, and is joined when the last of them goes.
pub struct Worker {
    round: Arc<Round>,
    thread: Option<JoinHandle<()>>,
}

impl Worker {
    pub fn new(name: &str) -> Result<Self> {
        let round = Arc::new(Round::default());
        let walked = Arc::clone(&round);
        let thread = std::thread::Builder::new().name(name.to_owned()).spawn(move || walked.walk());
        Ok(Self { round, thread: Some(thread.within("starting a worker thread")?) })
    }

    /// Takes no lock, and calls the system only if the thread sleeps.
    fn wake(&self) {
        self.round.has_work.store(true, Ordering::Release);
        if let Some(thread) = &self.thread {
            thread.thread().unpark();
        }
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        self.round.is_over.store(true, Ordering::Release);
        self.wake();
        self.thread.take().map(JoinHandle::join);
    }
}

/// Paths have a thread of their own, so that a long tail cannot make a new place's reflections late.
#[derive(Clone)]
pub struct Workers {
    pub paths: Arc<Worker>,
    pub tails: Arc<Worker>,
}

impl Workers {
    /// The next pair of the few that all engines in the process share.
    pub fn shared() -> Result<Self> {
        static WORKERS: Shared<(&str, usize), Worker> = Shared::new();
        static TURN: Mutex<usize> = Mutex::new(0);
        let thread_count = std::thread::available_parallelism().map_or(1, usize::from).min(MAX_THREADS_OF_A_KIND);
        let mut turn = lock(&TURN);
        *turn = (*turn + 1) % thread_count;
        let worker = |name| WORKERS.get_or_make((name, *turn), || Worker::new(name));
        Ok(Self { paths: worker("roomwalk-paths")?, tails: worker("roomwalk-tails")? })
    }
}

pub struct Errand<J> {
    at_home: Option<Box<J>>,
    requests: Producer<Box<J>>,
    answers: Consumer<Box<J>>,
    desk: Arc<Desk<J>>,
    worker: Arc<Worker>,
}

impl<J: Job> Errand<J> {
    pub fn new(job: J, worker: &Arc<Worker>) -> Self {
        let ((requests, incoming), (outgoing, answers)) = (RingBuffer::new(1), RingBuffer::new(1));
        let desk = Arc::new(Desk { queues: Mutex::new((incoming, outgoing)), served: Condvar::new() });
        let mut counters = lock(&worker.round.counters);
        counters.retain(|counter| counter.strong_count() > 0);
        counters.push(Arc::downgrade(&desk) as Weak<dyn Counter>);
        Self { at_home: Some(Box::new(job)), requests, answers, desk, worker: Arc::clone(worker) }
    }

    /// The job, unless it is away.
    pub fn job(&mut self) -> Option<&mut J> {
        self.at_home.as_deref_mut()
    }

    pub fn send(&mut self) {
        if let Some(job) = self.at_home.take() {
            // There is one box and room for one, so this cannot fail and drop it.
            let _ = self.requests.push(job);
            self.worker.wake();
        }
    }

    /// The job, if it has just come back. Only an offline render may `wait` for it.
    pub fn collect(&mut self, wait: bool) -> Option<&mut J> {
        if self.at_home.is_some() {
            return None;
        }
        if wait {
            drop(self.desk.served.wait_while(lock(&self.desk.queues), |_| self.answers.is_empty()));
        }
        self.at_home = self.answers.pop().ok();
        self.job()
    }
}
