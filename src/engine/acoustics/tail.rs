//! A convolver whose response a worker keeps up to date.

use std::cell::RefCell;
use std::ops::Range;
use std::sync::Arc;

use crate::Result;
use crate::convolver::{Convolver, Fade, FadeCurve, ResponseSender, Spares};
use crate::dsp::{SILENT_TICK, Tick};
use crate::engine::workers::{Errand, Job, Worker};

/// How much input a longer response can ring with when it is swapped in.
const REMEMBERED_S: usize = 3;
/// Successive responses share their noise, so a fade of constant amplitude does not dip.
const FADE_S: f32 = 0.03;

thread_local! {
    /// A response's samples and the room for its spectra are megabytes, so all tails on a worker share one of each.
    static BUFFERS: RefCell<(Vec<Vec<f32>>, Spares)> = RefCell::default();
}

/// Makes a tail's responses, on the worker.
pub trait Designer: Send + 'static {
    type Request: Copy + PartialEq + Send;

    /// Fills `response`, unless the result would sound like the last one. `afresh` says that there is no last one.
    fn design(&mut self, request: &Self::Request, afresh: bool, response: &mut Vec<Vec<f32>>) -> bool;
}

struct Rebuild<D: Designer> {
    designer: D,
    sender: ResponseSender,
    request: Option<D::Request>,
    afresh: bool,
    has_sent: bool,
}

impl<D: Designer> Job for Rebuild<D> {
    fn run(&mut self) {
        self.has_sent = BUFFERS.with_borrow_mut(|(response, spares)| {
            let is_new = self.request.is_some_and(|request| self.designer.design(&request, self.afresh, response));
            // A response that the convolver refuses leaves the old one playing.
            self.sender.with_spares(spares, |sender| is_new && sender.send(response).is_ok())
        });
    }
}

pub struct Tail<D: Designer> {
    pub input: Tick,
    convolver: Convolver,
    errand: Errand<Rebuild<D>>,
    /// What was last asked for since the reset.
    request: Option<D::Request>,
    rebuild_count: u64,
}

impl<D: Designer> Tail<D> {
    pub fn new(designer: D, channel_count: usize, rate_hz: u32, worker: &Arc<Worker>) -> Result<Self> {
        let (convolver, mut sender) = Convolver::new(channel_count, REMEMBERED_S * rate_hz as usize)?;
        sender.set_fade(Fade { frames: (FADE_S * rate_hz as f32) as usize, curve: FadeCurve::Smooth });
        sender.ducks = true;
        let errand = Errand::new(Rebuild { designer, sender, request: None, afresh: true, has_sent: false }, worker);
        Ok(Self { input: SILENT_TICK, convolver, errand, request: None, rebuild_count: 0 })
    }

    pub fn reset(&mut self) {
        self.convolver.reset();
        (self.request, self.rebuild_count) = (None, 0);
    }

    pub fn request(&self) -> Option<&D::Request> {
        self.request.as_ref()
    }

    /// Asks for a response, unless it is the same as last time or the worker is still at that one.
    pub fn ask(&mut self, request: D::Request) {
        if let Some(job) = self.errand.job().filter(|_| self.request != Some(request)) {
            job.afresh = self.request.replace(request).is_none();
            job.request = Some(request);
            self.errand.send();
        }
    }

    pub fn collect(&mut self, wait: bool) {
        self.rebuild_count += u64::from(self.errand.collect(wait).is_some_and(|job| job.has_sent));
    }

    pub fn rebuild_count(&self) -> u64 {
        self.rebuild_count
    }

    pub fn is_ringing(&self) -> bool {
        self.convolver.is_ringing()
    }

    pub fn tail_frames(&self) -> usize {
        if self.request.is_some() { self.convolver.tail_frames() } else { 0 }
    }

    /// Adds the convolution of `input` to `output`.
    pub fn process(&mut self, frames: Range<usize>, output: &mut [Tick]) {
        self.convolver.process_tick(frames, &self.input, output);
    }
}
