//! Sample-rate conversion of programme audio: rubato's FFT resampler, with its delay taken out.

use rubato::audioadapter_buffers::direct::SequentialSliceOfVecs;
use rubato::{Fft, FixedSync, Resampler, WindowFunction};

use super::Decoder;
use crate::Result;

/// The filter's length at the lower rate. It is flat to 94% of that rate's Nyquist frequency: 20.7 kHz at 44.1 kHz.
const MIN_FILTER_FRAMES: usize = 512;

/// How many frames cover the same time at another rate.
pub fn resampled_frames(frames: u64, from_hz: u32, to_hz: u32) -> u64 {
    (u128::from(frames) * u128::from(to_hz)).div_ceil(u128::from(from_hz)) as u64
}

/// Turns blocks of one fixed length into blocks of another, half a block late.
pub struct BlockResampler {
    resampler: Fft<f32>,
    output: Vec<Vec<f32>>,
}

impl BlockResampler {
    /// Neither rate may be zero.
    pub fn new(channels: usize, from_hz: u32, to_hz: u32) -> Self {
        let (from_hz, to_hz) = (from_hz as usize, to_hz as usize);
        let divisor = greatest_common_divisor(from_hz, to_hz);
        // An even number of periods makes the delay a whole number of frames at both rates.
        let periods = MIN_FILTER_FRAMES.div_ceil(from_hz.min(to_hz) / divisor).next_multiple_of(2);
        let input_frames = periods * (from_hz / divisor);
        let window = WindowFunction::BlackmanHarris2;
        let resampler = Fft::new_custom(from_hz, to_hz, input_frames, 1, channels, window, FixedSync::Both)
            .expect("rates are checked where they enter");
        Self { output: vec![vec![0.0; resampler.fft_size_out()]; channels], resampler }
    }

    pub fn input_frames(&self) -> usize {
        self.resampler.fft_size_in()
    }

    /// The delay in frames at the output rate. The filter rings for this long before and after a sample.
    pub fn delay_frames(&self) -> usize {
        self.resampler.fft_size_out() / 2
    }

    /// Converts the first [`Self::input_frames`] of every channel.
    fn process(&mut self, input: &[Vec<f32>]) -> &[Vec<f32>] {
        const SIZED: &str = "the buffers are sized for this resampler";
        let channels = self.output.len();
        let output_frames = self.resampler.fft_size_out();
        let input = SequentialSliceOfVecs::new(input, channels, self.input_frames()).expect(SIZED);
        let mut output = SequentialSliceOfVecs::new_mut(&mut self.output, channels, output_frames).expect(SIZED);
        self.resampler.process_into_buffer(&input, &mut output, None).expect(SIZED);
        &self.output
    }

    /// Converts a whole mono signal, keeping the ringing on both sides: `frames` plus twice the delay.
    pub fn process_with_ringing(&mut self, signal: &[f32], frames: usize) -> Vec<f32> {
        self.resampler.reset();
        let length = frames + 2 * self.delay_frames();
        let mut output = Vec::with_capacity(length + 2 * self.delay_frames());
        let mut pieces = signal.chunks(self.input_frames());
        let mut block = [Vec::new()];
        while output.len() < length {
            pieces.next().unwrap_or_default().clone_into(&mut block[0]);
            block[0].resize(self.input_frames(), 0.0);
            output.extend_from_slice(&self.process(&block)[0]);
        }
        output.truncate(length);
        output
    }
}

fn greatest_common_divisor(a: usize, b: usize) -> usize {
    if b == 0 { a } else { greatest_common_divisor(b, a % b) }
}

pub fn resample_whole(channels: &[Vec<f32>], from_hz: u32, to_hz: u32) -> Vec<Vec<f32>> {
    let mut resampler = BlockResampler::new(1, from_hz, to_hz);
    let resample = |channel: &Vec<f32>| {
        let frames = resampled_frames(channel.len() as u64, from_hz, to_hz) as usize;
        let mut output = resampler.process_with_ringing(channel, frames);
        output.drain(..resampler.delay_frames());
        output.truncate(frames);
        output
    };
    channels.iter().map(resample).collect()
}

/// Another decoder's stream at a new rate.
pub struct ResamplingDecoder {
    source: Box<dyn Decoder>,
    resampler: BlockResampler,
    from_hz: u32,
    to_hz: u32,
    /// Samples that are decoded and not yet converted.
    waiting: Vec<Vec<f32>>,
    has_source_ended: bool,
    decoded_frames: u64,
    delivered_frames: u64,
    /// What is left of the resampler's delay, or of the run-up to a seek.
    frames_to_skip: usize,
}

impl ResamplingDecoder {
    pub(super) fn new(source: Box<dyn Decoder>, channels: usize, from_hz: u32, to_hz: u32) -> Self {
        let resampler = BlockResampler::new(channels, from_hz, to_hz);
        Self {
            source,
            frames_to_skip: resampler.delay_frames(),
            resampler,
            from_hz,
            to_hz,
            waiting: vec![Vec::new(); channels],
            has_source_ended: false,
            decoded_frames: 0,
            delivered_frames: 0,
        }
    }

    fn decode_block(&mut self) -> Result<()> {
        let before = self.waiting[0].len();
        self.has_source_ended = !self.source.append_block(&mut self.waiting)?;
        self.decoded_frames += (self.waiting[0].len() - before) as u64;
        Ok(())
    }

    /// Makes sure that a whole block is waiting, with silence after the source's end.
    fn fill(&mut self) -> Result<()> {
        let needed = self.resampler.input_frames();
        while self.waiting[0].len() < needed && !self.has_source_ended {
            self.decode_block()?;
        }
        for channel in &mut self.waiting {
            channel.resize(channel.len().max(needed), 0.0);
        }
        Ok(())
    }
}

impl Decoder for ResamplingDecoder {
    fn append_block(&mut self, channels: &mut [Vec<f32>]) -> Result<bool> {
        self.fill()?;
        let known_frames = resampled_frames(self.decoded_frames, self.from_hz, self.to_hz);
        let frames_left = known_frames.saturating_sub(self.delivered_frames);
        if frames_left == 0 && self.has_source_ended {
            return Ok(false);
        }
        let converted = self.resampler.process(&self.waiting);
        let skipped = self.frames_to_skip.min(converted[0].len());
        self.frames_to_skip -= skipped;
        let frames = frames_left.min((converted[0].len() - skipped) as u64);
        for (channel, converted) in channels.iter_mut().zip(converted) {
            channel.extend_from_slice(&converted[skipped..][..frames as usize]);
        }
        self.delivered_frames += frames;
        for channel in &mut self.waiting {
            channel.drain(..self.resampler.input_frames());
        }
        Ok(true)
    }

    /// Starts on the same grid of blocks as from the beginning, and one early, so that the samples are the same.
    fn seek(&mut self, frame: u64) -> Result<u64> {
        let delay_frames = self.resampler.delay_frames() as u64;
        let output_frames = self.resampler.resampler.fft_size_out() as u64;
        let first_block = ((frame + delay_frames) / output_frames).saturating_sub(1);
        let first_input_frame = first_block * self.resampler.input_frames() as u64;
        self.resampler.resampler.reset();
        for channel in &mut self.waiting {
            channel.clear();
        }
        self.has_source_ended = false;
        self.decoded_frames = self.source.seek(first_input_frame)?;
        while self.decoded_frames < first_input_frame && !self.has_source_ended {
            for channel in &mut self.waiting {
                channel.clear();
            }
            self.decode_block()?;
        }
        let kept_frames = self.decoded_frames.saturating_sub(first_input_frame) as usize;
        for channel in &mut self.waiting {
            channel.drain(..channel.len().saturating_sub(kept_frames));
        }
        self.frames_to_skip = (frame + delay_frames - first_block * output_frames) as usize;
        self.delivered_frames = frame;
        Ok(frame)
    }
}
