//! Runs an input through a scene player or a plugin, as a host's offline bounce would, in bounded memory.

use std::ops::Range;

use crate::audio_file::{Audio, AudioReader};
use crate::player::{ScenePlayer, Score};
use crate::{Error, Result};

/// About how much is read and written at a time.
const CHUNK_FRAMES: usize = 8_192;
/// The JOC renderer's output ends with its last sample above this.
const JOC_SILENCE: f32 = 1e-8;

/// What a bounce renders through: a scene player or a hosted plugin.
pub trait BlockProcessor {
    /// One host block. All slices are equally long.
    fn process(&mut self, inputs: &[&[f32]], outputs: &mut [&mut [f32]]) -> Result<()>;
    fn latency_frames(&mut self) -> usize;
    /// The length of the tail after the last block.
    fn tail_frames(&mut self) -> usize;
}

impl BlockProcessor for ScenePlayer {
    fn process(&mut self, inputs: &[&[f32]], outputs: &mut [&mut [f32]]) -> Result<()> {
        ScenePlayer::process(self, inputs, outputs);
        self.failure().get().cloned().map_or(Ok(()), Err)
    }

    fn latency_frames(&mut self) -> usize {
        ScenePlayer::latency_frames(self)
    }

    fn tail_frames(&mut self) -> usize {
        ScenePlayer::tail_frames(self)
    }
}

/// The audio for the scene's inputs, at the scene's rate.
pub enum Input {
    InMemory(Audio),
    File(AudioReader),
}

impl Input {
    pub fn frames(&self) -> Option<u64> {
        match self {
            Self::InMemory(audio) => Some(audio.frames() as u64),
            Self::File(reader) => reader.frames(),
        }
    }

    pub fn warning(&self) -> Option<String> {
        match self {
            Self::InMemory(_) => None,
            Self::File(reader) => reader.warning(),
        }
    }

    /// Fills `inputs` from `first_frame` on, and returns how many frames it had: fewer than `frames` at its end.
    fn read(&mut self, first_frame: usize, frames: usize, inputs: &mut [Vec<f32>]) -> Result<usize> {
        match self {
            Self::InMemory(audio) => {
                let [start, end] = [first_frame, first_frame + frames].map(|frame| frame.min(audio.frames()));
                for (input, channel) in inputs.iter_mut().zip(&audio.channels) {
                    input.extend_from_slice(&channel[start..end]);
                }
                Ok(end - start)
            }
            Self::File(reader) => reader.read(inputs, frames),
        }
    }
}

pub struct Bounce<'a> {
    pub score: &'a Score,
    /// The length in frames. Without one, the bounce goes on until everything has rung out.
    pub length: Option<i64>,
    pub block_frames: usize,
    /// The processor's outputs: those of the mix, then those of any stems.
    pub channel_count: usize,
}

impl Bounce<'_> {
    pub fn run<E: From<Error>>(
        &self,
        mut input: Option<&mut Input>,
        processor: &mut dyn BlockProcessor,
        mut sink: impl FnMut(&[&[f32]]) -> Result<(), E>,
    ) -> Result<(), E> {
        let config = &self.score.config;
        let latency = processor.latency_frames() as i64;
        let chunk_frames = CHUNK_FRAMES.next_multiple_of(self.block_frames);
        let mut length = self.length;
        let mut inputs = vec![Vec::new(); config.input_count];
        let mut outputs = vec![Vec::new(); self.channel_count];
        let mut position = 0;
        let mut sounds_end = self.score.last_sound_frame;
        let mut trims_silence = false;
        while length.is_none_or(|length| position < length + latency) {
            let left = length.map_or(usize::MAX, |length| (length + latency - position) as usize);
            let mut frames = if trims_silence { left } else { left.min(chunk_frames) };
            for channel in &mut inputs {
                channel.clear();
            }
            let fed_frames =
                input.as_mut().map_or(Ok(0), |input| input.read(position as usize, frames, &mut inputs))?;
            for input in &mut inputs {
                input.resize(frames, 0.0);
            }
            if fed_frames > 0 {
                sounds_end = sounds_end.max(position + fed_frames as i64);
            }
            // The tail is asked for at the very frame where the last sound ends, whatever the block length.
            let is_last_sound = length.is_none() && fed_frames < frames && sounds_end <= position + frames as i64;
            if is_last_sound {
                frames = (sounds_end - position) as usize;
            }
            let mut kept = (latency - position).clamp(0, frames as i64) as usize..frames;
            self.process(processor, &inputs, frames, &mut outputs)?;
            if trims_silence {
                let mix = &outputs[..config.formats[0].channel_count()];
                kept.end = sounding_frames(mix).max(latency as usize).clamp(kept.start, frames);
            }
            sink(&slices(&outputs, kept))?;
            position += frames as i64;
            if is_last_sound {
                let tail_end = if sounds_end > 0 { sounds_end + processor.tail_frames() as i64 } else { 0 };
                length = Some(tail_end.max(self.score.last_loop_frame().unwrap_or(0)));
                trims_silence = config.is_pure_joc() && self.score.last_loop_frame().is_none();
            }
        }
        Ok(())
    }

    fn process(
        &self,
        processor: &mut dyn BlockProcessor,
        inputs: &[Vec<f32>],
        frames: usize,
        outputs: &mut [Vec<f32>],
    ) -> Result<()> {
        for output in outputs.iter_mut() {
            output.resize(frames, 0.0);
        }
        for start in (0..frames).step_by(self.block_frames) {
            let block = start..frames.min(start + self.block_frames);
            let mut outputs: Vec<&mut [f32]> = outputs.iter_mut().map(|output| &mut output[block.clone()]).collect();
            processor.process(&slices(inputs, block), &mut outputs)?;
        }
        Ok(())
    }
}

fn slices(channels: &[Vec<f32>], frames: Range<usize>) -> Vec<&[f32]> {
    channels.iter().map(|channel| &channel[frames.clone()]).collect()
}

fn sounding_frames(channels: &[Vec<f32>]) -> usize {
    let ends = channels.iter().filter_map(|channel| channel.iter().rposition(|sample| sample.abs() > JOC_SILENCE));
    ends.max().map_or(0, |last| last + 1)
}
