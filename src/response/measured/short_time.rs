//! A short-time Fourier transform that gives a response back unchanged if its spectra are left alone.

use std::f32::consts::PI;
use std::sync::Arc;

use realfft::num_complex::Complex32;
use realfft::{ComplexToReal, RealFftPlanner, RealToComplex};

/// Frames are twice as long, so they resolve about 50 Hz.
const HOP_S: f32 = 0.01;
const SIZED: &str = "the buffers are sized for this transform";

pub struct StftBuffers {
    samples: Vec<f32>,
    pub spectrum: Vec<Complex32>,
    scratch: Vec<Complex32>,
}

/// Half-overlapping frames with a sine window both ways. The frame of hop 0 is centred on the onset.
pub struct ShortTimeTransform {
    pub onset: usize,
    pub hop_frames: usize,
    window: Vec<f32>,
    forward: Arc<dyn RealToComplex<f32>>,
    inverse: Arc<dyn ComplexToReal<f32>>,
}

impl ShortTimeTransform {
    pub fn new(onset: usize, rate_hz: u32) -> Self {
        let hop_frames = ((HOP_S * rate_hz as f32) as usize).next_power_of_two();
        let length = 2 * hop_frames;
        let window = (0..length).map(|frame| (PI * frame as f32 / length as f32).sin()).collect();
        let mut planner = RealFftPlanner::new();
        let (forward, inverse) = (planner.plan_fft_forward(length), planner.plan_fft_inverse(length));
        Self { onset, hop_frames, window, forward, inverse }
    }

    pub fn buffers(&self) -> StftBuffers {
        let scratch = vec![Complex32::ZERO; self.forward.get_scratch_len().max(self.inverse.get_scratch_len())];
        StftBuffers { samples: self.forward.make_input_vec(), spectrum: self.forward.make_output_vec(), scratch }
    }

    /// Where a frame starts in the signal, and how much of it lies before the signal's start.
    fn frame_start(&self, hop: usize) -> (usize, usize) {
        let centre = self.onset + hop * self.hop_frames;
        (centre.saturating_sub(self.hop_frames), self.hop_frames.saturating_sub(centre))
    }

    /// Writes what the frames from hop 0 on leave out.
    pub fn copy_before_first_frame(&self, signal: &[f32], output: &mut [f32]) {
        output[..self.onset].copy_from_slice(&signal[..self.onset]);
        let (start, skipped) = self.frame_start(0);
        for (sample, weight) in output[start..self.onset].iter_mut().zip(&self.window[skipped..]) {
            *sample *= 1.0 - weight * weight;
        }
    }

    pub fn analyse(&self, signal: &[f32], hop: usize, StftBuffers { samples, spectrum, scratch }: &mut StftBuffers) {
        let (start, skipped) = self.frame_start(hop);
        let Some(signal) = signal.get(start..) else { return spectrum.fill(Complex32::ZERO) };
        samples.fill(0.0);
        for ((windowed, weight), sample) in samples[skipped..].iter_mut().zip(&self.window[skipped..]).zip(signal) {
            *windowed = sample * weight;
        }
        self.forward.process_with_scratch(samples, spectrum, scratch).expect(SIZED);
    }

    pub fn add_synthesis(
        &self,
        StftBuffers { samples, spectrum, scratch }: &mut StftBuffers,
        hop: usize,
        output: &mut [f32],
    ) {
        spectrum[0].im = 0.0;
        spectrum[self.hop_frames].im = 0.0;
        self.inverse.process_with_scratch(spectrum, samples, scratch).expect(SIZED);
        let (start, skipped) = self.frame_start(hop);
        let scale = (self.window.len() as f32).recip();
        for ((sum, weight), sample) in output[start..].iter_mut().zip(&self.window[skipped..]).zip(&samples[skipped..])
        {
            *sum += sample * weight * scale;
        }
    }
}
