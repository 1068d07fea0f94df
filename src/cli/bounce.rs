//! Runs inputs through an engine or a plugin into WAV files, as a host's offline bounce would, in bounded memory.

use std::collections::BTreeSet;
use std::ops::Range;
use std::path::Path;

use super::{progress, warn};
use crate::Result;
use crate::audio_file::{AudioReader, WavWriter};
use crate::engine::Engine;
use crate::scene::Score;

/// About how much is read and written at a time.
const CHUNK_FRAMES: usize = 8_192;
/// The JOC renderer's output ends with its last sample above this.
const JOC_SILENCE: f32 = 1e-8;

/// What makes the sound.
pub trait Processor {
    /// One host block. All slices are equally long.
    fn process(&mut self, inputs: &[&[f32]], outputs: &mut [&mut [f32]]) -> Result<()>;
    fn latency_frames(&mut self) -> usize;
    /// As things stand after the last block.
    fn tail_frames(&mut self) -> usize;
}

impl Processor for Engine {
    fn process(&mut self, inputs: &[&[f32]], outputs: &mut [&mut [f32]]) -> Result<()> {
        Engine::process(self, inputs, outputs);
        self.failure().get().cloned().map_or(Ok(()), Err)
    }

    fn latency_frames(&mut self) -> usize {
        Engine::latency_frames(self)
    }

    fn tail_frames(&mut self) -> usize {
        Engine::tail_frames(self)
    }
}

/// Where the inputs come from.
pub enum Feed {
    /// A unit impulse on the first.
    Impulse,
    /// A file's channels on the first so many.
    File { reader: AudioReader, channel_count: usize },
}

impl Feed {
    pub fn file(path: &Path, score: &Score) -> Result<Self> {
        let reader = AudioReader::open(path)?.resampled(score.blueprint.rate_hz);
        let (given, wanted) = (reader.channels(), score.blueprint.input_count);
        if given < wanted {
            warn(&[format!("{}: the scene plays input {wanted}, and the file has only {given}", path.display())]);
        } else if wanted == 0 {
            warn(&[format!("{}: it is not heard, since no source has an `input`", path.display())]);
        }
        Ok(Self::File { reader, channel_count: given.min(wanted) })
    }

    fn reader(&self) -> Option<&AudioReader> {
        match self {
            Self::Impulse => None,
            Self::File { reader, .. } => Some(reader),
        }
    }

    /// Fills its inputs from `first_frame` on, and returns how many frames it had: fewer than `frames` at its end.
    fn read(&mut self, first_frame: i64, frames: usize, inputs: &mut [Vec<f32>]) -> Result<usize> {
        match self {
            Self::Impulse => {
                inputs[0].extend((first_frame == 0).then_some(1.0));
                Ok(inputs[0].len())
            }
            Self::File { reader, channel_count } => reader.read(&mut inputs[..*channel_count], frames),
        }
    }
}

/// A processor and the file that it goes to.
pub struct Take<'a> {
    pub processor: &'a mut dyn Processor,
    pub writer: &'a mut WavWriter,
}

pub struct Bounce<'a> {
    pub score: &'a Score,
    pub duration_s: Option<f64>,
    pub block_frames: usize,
    pub feed: Option<Feed>,
}

impl Bounce<'_> {
    /// The first take decides the length of all.
    pub fn run(mut self, takes: &mut [Take]) -> Result<()> {
        let blueprint = &self.score.blueprint;
        let latency = takes[0].processor.latency_frames() as i64;
        let chunk_frames = CHUNK_FRAMES.next_multiple_of(self.block_frames);
        let mut length = self.duration_s.map(|duration_s| (duration_s * f64::from(blueprint.rate_hz)).round() as i64);
        let mut inputs = vec![Vec::new(); blueprint.input_count];
        let mut outputs = vec![Vec::new(); blueprint.formats[0].channel_count()];
        let (mut position, mut sounds_end) = (0, self.score.last_sound_frame);
        let mut trims = false;
        let bar = progress::bar("Rendering", length.unwrap_or_else(|| self.expected_frames()) as u64);
        while length.is_none_or(|length| position < length + latency) {
            let left = length.map_or(usize::MAX, |length| (length + latency - position) as usize);
            let mut frames = if trims { left } else { left.min(chunk_frames) };
            let fed_frames = self.read(position, frames, &mut inputs)?;
            if fed_frames > 0 {
                sounds_end = sounds_end.max(position + fed_frames as i64);
            }
            // The tail is asked for at the very frame where the last sound ends, whatever the block length.
            let is_last_sound = length.is_none() && fed_frames < frames && sounds_end <= position + frames as i64;
            if is_last_sound {
                frames = (sounds_end - position) as usize;
            }
            let mut kept = (latency - position).clamp(0, frames as i64) as usize..frames;
            for (index, take) in takes.iter_mut().enumerate() {
                self.process(take.processor, &inputs, frames, &mut outputs)?;
                if trims && index == 0 {
                    kept.end = sounding_frames(&outputs).max(latency as usize).clamp(kept.start, frames);
                }
                take.writer.write(&slices(&outputs, kept.clone()))?;
            }
            position += frames as i64;
            bar.set_position(position as u64);
            if is_last_sound {
                let tail_end = if sounds_end > 0 { sounds_end + takes[0].processor.tail_frames() as i64 } else { 0 };
                length = Some(tail_end.max(self.score.last_loop_frame().unwrap_or(0)));
                trims = blueprint.joc.is_some() && blueprint.room.is_none() && self.score.last_loop_frame().is_none();
            }
        }
        bar.finish_and_clear();
        let of_input = self.feed.as_ref().and_then(|feed| feed.reader()?.warning());
        let of_clips = self.score.clips.iter().filter_map(|clip| clip.streamed_file()?.warning().cloned());
        warn(&Vec::from_iter(of_clips.chain(of_input).collect::<BTreeSet<_>>()));
        Ok(())
    }

    fn expected_frames(&self) -> i64 {
        let of_input = self.feed.iter().filter_map(|feed| feed.reader()?.frames()).map(|frames| frames as i64);
        of_input.chain(self.score.last_loop_frame()).fold(self.score.last_sound_frame, i64::max)
    }

    /// Fills every input with `frames` frames, and returns how many of them the feed had.
    fn read(&mut self, position: i64, frames: usize, inputs: &mut [Vec<f32>]) -> Result<usize> {
        inputs.iter_mut().for_each(Vec::clear);
        let fed_frames = self.feed.as_mut().map_or(Ok(0), |feed| feed.read(position, frames, inputs))?;
        inputs.iter_mut().for_each(|input| input.resize(frames, 0.0));
        Ok(fed_frames)
    }

    fn process(
        &self,
        processor: &mut dyn Processor,
        inputs: &[Vec<f32>],
        frames: usize,
        outputs: &mut [Vec<f32>],
    ) -> Result<()> {
        outputs.iter_mut().for_each(|output| output.resize(frames, 0.0));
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
