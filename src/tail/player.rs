//! A convolver whose response a worker keeps up to date.
//!
//! Most responses are swapped in, and ring with the input that came before them. One that would revive a sound that
//! has died away comes in a new convolver instead, and the old convolver rings out with the response that it has.

use std::cell::RefCell;

use super::revival::{InputEnvelope, RevivalGuard};
use crate::Result;
use crate::convolver::{Convolver, Fade, FadeCurve, ResponseSender, SpareSegments};
use crate::dsp::ramp::{Piece, Ramp, approach};
use crate::dsp::{SILENT_TICK, STEP_FRAMES, TICK_FRAMES, Tick};
use crate::space::harmonics::MAX_CHANNELS;
use crate::workers::{Job, JobHandle, Workers};

/// How much input a longer response can ring with when it is swapped in.
const RESERVED_HISTORY_S: usize = 3;
/// Successive responses are made of the same noise, so a fade of constant amplitude does not dip.
const FADE_S: f32 = 0.03;

thread_local! {
    /// A response's samples and the memory for its spectra are megabytes, so all tails on a worker share one of each.
    static BUFFERS: RefCell<(Vec<Vec<f32>>, SpareSegments)> = RefCell::default();
}

/// Makes a tail's responses, on the worker.
pub trait Designer: Send + 'static {
    type Request: Copy + PartialEq + Send;

    /// Fills `response`, unless the result would sound like the last one. `is_first` says that there is no last one.
    fn design(&mut self, request: &Self::Request, is_first: bool, response: &mut Vec<Vec<f32>>) -> bool;
}

fn new_convolver(channel_count: usize, rate_hz: u32) -> Result<(Box<Convolver>, ResponseSender)> {
    let (convolver, mut sender) = Convolver::new(channel_count, RESERVED_HISTORY_S * rate_hz as usize)?;
    sender.set_fade(Fade { frames: (FADE_S * rate_hz as f32) as usize, curve: FadeCurve::Smooth });
    sender.is_ducking_enabled = true;
    Ok((Box::new(convolver), sender))
}

struct RebuildJob<D: Designer> {
    designer: D,
    sender: ResponseSender,
    guard: RevivalGuard,
    rate_hz: u32,
    /// `None` if the job only brings a convolver to be freed.
    request: Option<D::Request>,
    is_first: bool,
    input: InputEnvelope,
    /// Convolvers that have rung out.
    retired: [Option<Box<Convolver>>; 2],
    has_sent: bool,
    /// The convolver that the response was sent to, if that is a new one.
    successor: Option<Box<Convolver>>,
}

impl<D: Designer> Job for RebuildJob<D> {
    fn run(&mut self) -> Result<()> {
        self.retired = Default::default();
        self.has_sent = false;
        let Some(request) = self.request.take() else { return Ok(()) };
        BUFFERS.with_borrow_mut(|(response, spares)| {
            if !self.designer.design(&request, self.is_first, response) {
                self.sender.with_spares(spares, ResponseSender::collect);
                return Ok(());
            }
            if self.is_first {
                self.guard.reset();
            }
            if self.guard.would_revive(response, &self.input) {
                let (convolver, sender) = new_convolver(response.len(), self.rate_hz)?;
                self.successor = Some(convolver);
                self.sender = sender;
            }
            self.sender.with_spares(spares, |sender| sender.send(response))?;
            self.has_sent = true;
            Ok(())
        })
    }
}

/// A convolver that gets no more input.
struct RingOut {
    convolver: Box<Convolver>,
    /// The energy of the next convolver's first response. If later responses are quieter, the ring-out is turned down
    /// with them.
    reference_energy: f32,
    level: f32,
    gain: Ramp,
}

impl RingOut {
    fn new(convolver: Box<Convolver>, reference_energy: f32) -> Self {
        let mut gain = Ramp::default();
        gain.aim(1.0, true);
        Self { convolver, reference_energy, level: 1.0, gain }
    }

    fn aim(&mut self, response_energy: f32, max_step: f32) {
        self.level = approach(self.level, (response_energy / self.reference_energy).min(1.0).sqrt(), max_step);
        self.gain.aim(self.level, false);
    }

    fn has_ended(&self) -> bool {
        self.gain.is_silent() || !self.convolver.is_ringing()
    }

    fn process(&mut self, piece: &Piece, output: &mut [Tick]) {
        let mut ringing = [SILENT_TICK; MAX_CHANNELS];
        self.convolver.process_tick(piece.frames.clone(), &SILENT_TICK, &mut ringing);
        for (ringing, output) in ringing.iter().zip(output) {
            self.gain.mix(piece, ringing, output);
        }
    }
}

pub struct Tail<D: Designer> {
    pub input: Tick,
    convolver: Box<Convolver>,
    input_envelope: InputEnvelope,
    ringing_out: Option<RingOut>,
    /// The previous ring-out, which a quick fade ends early.
    fading_out: Option<RingOut>,
    response_energy: f32,
    fade_step: f32,
    job: JobHandle<RebuildJob<D>>,
    /// The last request since the reset.
    request: Option<D::Request>,
    rebuild_count: u64,
}

impl<D: Designer> Tail<D> {
    pub fn new(designer: D, channel_count: usize, rate_hz: u32, workers: &Workers) -> Result<Self> {
        let (convolver, sender) = new_convolver(channel_count, rate_hz)?;
        let rebuild = RebuildJob {
            designer,
            sender,
            guard: RevivalGuard::new(rate_hz),
            rate_hz,
            request: None,
            is_first: true,
            input: InputEnvelope::new(rate_hz),
            retired: Default::default(),
            has_sent: false,
            successor: None,
        };
        Ok(Self {
            input: SILENT_TICK,
            convolver,
            input_envelope: InputEnvelope::new(rate_hz),
            ringing_out: None,
            fading_out: None,
            response_energy: 0.0,
            fade_step: STEP_FRAMES as f32 / (FADE_S * rate_hz as f32),
            job: JobHandle::new(rebuild, &workers.tails, &workers.failure),
            request: None,
            rebuild_count: 0,
        })
    }

    pub fn reset(&mut self) {
        self.convolver.reset();
        self.input_envelope.reset();
        for old in self.ringing_out.iter_mut().chain(&mut self.fading_out) {
            old.convolver.reset();
        }
        self.request = None;
        self.rebuild_count = 0;
    }

    pub fn request(&self) -> Option<&D::Request> {
        self.request.as_ref()
    }

    /// Asks for a response, unless the request is unchanged, or the worker or a fade is still busy with the last one.
    pub fn ask(&mut self, request: D::Request) {
        if self.request == Some(request) || self.fading_out.is_some() {
            return;
        }
        if let Some(job) = self.job.job() {
            job.is_first = self.request.is_none();
            self.request = Some(request);
            job.request = Some(request);
            job.input.clone_from(&self.input_envelope);
            self.job.send();
        }
    }

    /// Takes the worker's answer, and gives it the convolvers that have rung out.
    pub fn collect(&mut self, wait: bool) {
        if let Some(job) = self.job.collect(wait) {
            self.rebuild_count += u64::from(job.has_sent);
            self.response_energy = job.guard.response_energy();
            if let Some(successor) = job.successor.take() {
                let old = RingOut::new(std::mem::replace(&mut self.convolver, successor), self.response_energy);
                self.fading_out = self.ringing_out.replace(old);
                self.input_envelope.reset();
            }
        }
        let Some(job) = self.job.job() else { return };
        for (retired, slot) in job.retired.iter_mut().zip([&mut self.ringing_out, &mut self.fading_out]) {
            *retired = slot.take_if(|old| old.has_ended()).map(|old| old.convolver);
        }
        if job.retired.iter().any(Option::is_some) {
            self.job.send();
            self.job.collect(wait);
        }
    }

    /// Sets the step's gains.
    pub fn aim(&mut self) {
        if let Some(old) = &mut self.ringing_out {
            old.aim(self.response_energy, self.fade_step);
        }
        if let Some(old) = &mut self.fading_out {
            old.aim(0.0, self.fade_step);
        }
    }

    pub fn rebuild_count(&self) -> u64 {
        self.rebuild_count
    }

    pub fn is_ringing(&self) -> bool {
        self.convolver.is_ringing() || self.ringing_out.is_some()
    }

    pub fn tail_frames(&self) -> usize {
        let old_frames = self.ringing_out.as_ref().map_or(0, |old| old.convolver.tail_frames());
        if self.request.is_some() { self.convolver.tail_frames().max(old_frames) } else { 0 }
    }

    /// Adds the convolution of `input` to `output`.
    pub fn process(&mut self, piece: &Piece, output: &mut [Tick]) {
        self.convolver.process_tick(piece.frames.clone(), &self.input, output);
        for old in self.ringing_out.iter_mut().chain(&mut self.fading_out) {
            old.process(piece, output);
        }
        if piece.frames.end == TICK_FRAMES {
            self.input_envelope.push(&self.input);
        }
    }
}
