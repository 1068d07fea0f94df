//! Keeps slow work out of the frame: a thread that answers the newest question.

use std::sync::mpsc::{self, Receiver, Sender};
use std::thread::JoinHandle;

pub struct Background<Q, A> {
    questions: Option<Sender<Q>>,
    answers: Receiver<A>,
    asked: Option<Q>,
    is_busy: bool,
    thread: Option<JoinHandle<()>>,
}

impl<Q: Clone + PartialEq + Send + 'static, A: Send + 'static> Background<Q, A> {
    /// If the thread cannot start or fails, there are no more answers, and the picture lacks that part.
    pub fn new(mut work: impl FnMut(Q) -> A + Send + 'static) -> Self {
        let ((questions, incoming), (outgoing, answers)) = (mpsc::channel(), mpsc::channel());
        let serve = move || incoming.into_iter().for_each(|question| drop(outgoing.send(work(question))));
        let thread = std::thread::Builder::new().name("roomwalk-view".to_owned()).spawn(serve).ok();
        Self { questions: Some(questions), answers, asked: None, is_busy: false, thread }
    }

    /// Asks, unless it is busy or has answered this already.
    pub fn ask(&mut self, question: Q) {
        if !self.is_busy && self.asked.as_ref() != Some(&question) {
            self.is_busy = self.questions.as_ref().is_some_and(|questions| questions.send(question.clone()).is_ok());
            self.asked = Some(question);
        }
    }

    /// So that the same question is answered again.
    pub fn forget(&mut self) {
        self.asked = None;
    }

    pub fn new_answer(&mut self) -> Option<A> {
        self.answers.try_recv().ok().inspect(|_| self.is_busy = false)
    }

    #[cfg(test)]
    pub fn is_busy(&self) -> bool {
        self.is_busy
    }
}

impl<Q, A> Drop for Background<Q, A> {
    fn drop(&mut self) {
        self.questions = None;
        self.thread.take().map(JoinHandle::join);
    }
}
