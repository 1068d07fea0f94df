//! Keeps slow work out of the frame. Each request gets a thread, so an editor at rest has none.

use std::thread::JoinHandle;

use crate::error::{Context, contain_panic};
use crate::plugin::Instance;
use crate::{Error, Result};

type Compute<Input, Output> = Box<dyn FnMut(Input) -> Output + Send>;
type Completed<Input, Output> = Result<(Compute<Input, Output>, Output)>;

pub struct BackgroundWorker<Input, Output> {
    /// `None` while a thread is running it, and for good once that has failed.
    compute: Option<Compute<Input, Output>>,
    thread: Option<JoinHandle<Completed<Input, Output>>>,
    last_input: Option<Input>,
    failure: Option<Error>,
}

impl<Input: Clone + PartialEq + Send + 'static, Output: Send + 'static> BackgroundWorker<Input, Output> {
    pub fn new(compute: impl FnMut(Input) -> Output + Send + 'static) -> Self {
        Self { compute: Some(Box::new(compute)), thread: None, last_input: None, failure: None }
    }

    /// Starts computing on a thread, unless one is running or `input` is the same as last time.
    pub fn request(&mut self, input: Input) {
        let Some(mut compute) = self.compute.take_if(|_| self.last_input.as_ref() != Some(&input)) else { return };
        self.last_input = Some(input.clone());
        let output = move || contain_panic(|| Ok(compute(input))).map(|output| (compute, output));
        match std::thread::Builder::new().name("roomwalk-view".to_owned()).spawn(output).within("starting a thread") {
            Ok(thread) => self.thread = Some(thread),
            Err(error) => self.failure = Some(error),
        }
    }

    /// Makes the next request run even if its input is the same.
    pub fn invalidate(&mut self) {
        self.last_input = None;
    }

    /// The result, once it is ready. A failure is reported to `instance`, and the editor then lacks this part.
    pub fn take_result(&mut self, instance: &Instance) -> Option<Output> {
        let finished = || self.thread.take_if(|thread| thread.is_finished())?.join().ok();
        let result = self.failure.take().map(Err).or_else(finished)?;
        match result {
            Ok((compute, output)) => {
                self.compute = Some(compute);
                Some(output)
            }
            Err(fault) => {
                instance.report_fault(fault);
                None
            }
        }
    }

    #[cfg(all(test, feature = "editor-tests"))]
    pub fn is_busy(&self) -> bool {
        self.thread.is_some()
    }
}

impl<Input, Output> Drop for BackgroundWorker<Input, Output> {
    fn drop(&mut self) {
        if let Some(thread) = self.thread.take() {
            let _ = thread.join();
        }
    }
}
