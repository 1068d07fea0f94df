//! The worker's side of a tail: it designs each response, and decides which convolver is to play it.

use std::cell::RefCell;

use super::convolver::{TailConvolver, TailResponse, TailSender, TailShape, TailSpares};
use super::revival::{InputEnvelope, RevivalGuard};
use crate::Result;
use crate::workers::Job;

/// A convolver is replaced, to give its memory back, once that would hold twice its response and this many frames more.
const TOLERATED_SURPLUS_FRAMES: usize = 1 << 17;
/// A worker keeps the memory of a response up to this many samples.
const MAX_KEPT_SAMPLES: usize = 1 << 21;

thread_local! {
    /// A response's samples and the memory for its spectra are megabytes, so all tails on a worker share one of each.
    static BUFFERS: RefCell<(TailResponse, TailSpares)> = RefCell::default();
}

/// Makes a tail's responses, on the worker.
pub trait Designer: Send + 'static {
    type Request: Copy + PartialEq + Send;

    /// Fills `response`, unless the result would sound like the last one. `is_first` says that there is no last one.
    fn design(&mut self, request: &Self::Request, is_first: bool, response: &mut TailResponse) -> bool;
}

pub struct RebuildJob<D: Designer> {
    pub designer: D,
    sender: TailSender,
    pub guard: RevivalGuard,
    shape: TailShape,
    /// `None` if the job only frees memory.
    pub request: Option<D::Request>,
    pub is_first: bool,
    pub input: InputEnvelope,
    /// Convolvers that have rung out.
    pub retired: [Option<Box<TailConvolver>>; 2],
    pub has_sent: bool,
    /// Whether a convolver that is ringing out was replaced for its size.
    has_surplus: bool,
    /// The convolver that the response was sent to, if that is a new one.
    pub successor: Option<Box<TailConvolver>>,
}

impl<D: Designer> Job for RebuildJob<D> {
    fn run(&mut self) -> Result<()> {
        let had_retired = std::mem::take(&mut self.retired).iter().any(Option::is_some);
        if had_retired && std::mem::take(&mut self.has_surplus) {
            give_back_free_memory();
        }
        self.has_sent = false;
        BUFFERS.with_borrow_mut(|(response, spares)| {
            self.sender.collect(spares);
            response.fade = None;
            if self.request.take().is_some_and(|request| self.designer.design(&request, self.is_first, response)) {
                self.send(response, spares)?;
            }
            if response.channels.iter().map(Vec::capacity).sum::<usize>() > MAX_KEPT_SAMPLES {
                *response = TailResponse::default();
                give_back_free_memory();
            }
            Ok(())
        })
    }
}

impl<D: Designer> RebuildJob<D> {
    pub fn new(designer: D, sender: TailSender, shape: TailShape) -> Self {
        Self {
            designer,
            sender,
            guard: RevivalGuard::new(shape.rate_hz),
            shape,
            request: None,
            is_first: true,
            input: InputEnvelope::new(shape.rate_hz),
            retired: Default::default(),
            has_sent: false,
            has_surplus: false,
            successor: None,
        }
    }

    fn send(&mut self, response: &TailResponse, spares: &mut TailSpares) -> Result<()> {
        if self.is_first {
            self.guard.reset();
        }
        let omni = &response.channels[0];
        let would_revive = self.guard.would_revive(omni, &self.input);
        if !would_revive {
            self.sender.send(response, spares)?;
        }
        let is_oversized = self.sender.capacity_frames() > 2 * omni.len() + TOLERATED_SURPLUS_FRAMES;
        self.has_surplus |= is_oversized;
        if would_revive || is_oversized {
            let (convolver, sender) = TailConvolver::new(self.shape)?;
            self.successor = Some(convolver);
            self.sender = sender;
            self.sender.send(response, spares)?;
            self.guard.forget_input();
        }
        self.has_sent = true;
        Ok(())
    }
}

/// glibc keeps freed memory that lies below any that is in use, unless it is asked for it. Other allocators need no
/// help.
fn give_back_free_memory() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    // SAFETY: it touches only memory that is free.
    unsafe {
        libc::malloc_trim(0);
    }
}
