//! Keeps slow work out of the frame. Each question gets a thread, so an editor at rest has none.

use std::thread::JoinHandle;

use crate::error::{Context, contain_panic};
use crate::plugin::Instance;
use crate::{Error, Result};

type Work<Q, A> = Box<dyn FnMut(Q) -> A + Send>;
type Answered<Q, A> = Result<(Work<Q, A>, A)>;

pub struct Background<Q, A> {
    /// `None` while it is away on a thread, and for good once that has failed.
    work: Option<Work<Q, A>>,
    thread: Option<JoinHandle<Answered<Q, A>>>,
    asked: Option<Q>,
    failure: Option<Error>,
}

impl<Q: Clone + PartialEq + Send + 'static, A: Send + 'static> Background<Q, A> {
    pub fn new(work: impl FnMut(Q) -> A + Send + 'static) -> Self {
        Self { work: Some(Box::new(work)), thread: None, asked: None, failure: None }
    }

    /// Asks, unless it is busy or has answered this already.
    pub fn ask(&mut self, question: Q) {
        let Some(mut work) = self.work.take_if(|_| self.asked.as_ref() != Some(&question)) else { return };
        self.asked = Some(question.clone());
        let answer = move || contain_panic(|| Ok(work(question))).map(|answer| (work, answer));
        match std::thread::Builder::new().name("roomwalk-view".to_owned()).spawn(answer).within("starting a thread") {
            Ok(thread) => self.thread = Some(thread),
            Err(error) => self.failure = Some(error),
        }
    }

    /// So that the same question is answered again.
    pub fn forget(&mut self) {
        self.asked = None;
    }

    /// A failure is reported to `instance`, and the picture then lacks this part.
    pub fn new_answer(&mut self, instance: &Instance) -> Option<A> {
        let finished = || self.thread.take_if(|thread| thread.is_finished())?.join().ok();
        let result = self.failure.take().map(Err).or_else(finished)?;
        let (work, answer) = result.map_err(|fault| instance.report_fault(fault)).ok()?;
        self.work = Some(work);
        Some(answer)
    }

    #[cfg(all(test, feature = "editor-tests"))]
    pub fn is_busy(&self) -> bool {
        self.thread.is_some()
    }
}

impl<Q, A> Drop for Background<Q, A> {
    fn drop(&mut self) {
        self.thread.take().map(JoinHandle::join);
    }
}
