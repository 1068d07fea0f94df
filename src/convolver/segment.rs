//! One stage's share of a response, as spectra, and their product with the input's.

use std::ops::Range;

use fearless_simd::{Level, Simd, dispatch};

use super::fade::Fade;
use super::layout::Span;
use crate::dsp::fft::{Complex, LANES, Points};

/// As many points as can be summed in registers: eight sums hide the latency of the multiply-adds.
type Run = [Points; RUN_LEN];
const RUN_LEN: usize = 4;

/// The spectrum of two consecutive blocks of input.
pub struct Window {
    pub spectrum: Box<[Points]>,
    /// Whether `spectrum` has yet to be computed for the blocks that this window now stands for.
    pub is_stale: bool,
}

#[derive(Default)]
pub struct Segment {
    /// Indexed by tile, channel, run and partition: the order of use, so that memory is read in one stream.
    spectra: Vec<Run>,
    channel_count: usize,
    pub partition_count: usize,
    /// The index of the stage that plays it.
    pub stage: usize,
    /// The length of the whole response.
    pub response_frames: usize,
    /// How this segment takes over.
    pub fade: Fade,
}

impl Segment {
    /// Overwrites this segment with the `span` of a response, keeping its memory if that is about the right size.
    pub fn prepare(&mut self, level: Level, span: Span, channels: &[&[f32]], fade: Fade, scratch: &mut Vec<Points>) {
        self.response_frames = channels.iter().map(|channel| channel.len()).max().unwrap_or(0);
        self.partition_count = span.partition_count(self.response_frames);
        (self.stage, self.channel_count, self.fade) = (span.index, channels.len(), fade);
        let block_frames = span.block_frames();
        self.resize(self.channel_count * self.partition_count * block_frames / (LANES * RUN_LEN));

        for (channel, taps) in channels.iter().enumerate() {
            for partition in 0..self.partition_count {
                let taps = taps.get(span.first_tap() + partition * block_frames..).unwrap_or_default();
                load_partition(&taps[..taps.len().min(block_frames)], block_frames, scratch);
                span.fft().forward(level, scratch);
                for (tile, spectrum) in scratch.chunks_exact(span.fft().tile_len()).enumerate() {
                    let place = self.place(tile, channel, spectrum.len());
                    let runs = self.spectra[place].chunks_exact_mut(self.partition_count);
                    runs.zip(spectrum.as_chunks().0).for_each(|(partitions, run)| partitions[partition] = *run);
                }
            }
        }
    }

    fn resize(&mut self, run_count: usize) {
        if !(run_count..=run_count + run_count / 4).contains(&self.spectra.capacity()) {
            self.spectra = Vec::with_capacity(run_count);
        }
        self.spectra.resize(run_count, Run::default());
    }

    /// Where the runs of all partitions lie for one tile of one channel.
    fn place(&self, tile: usize, channel: usize, tile_len: usize) -> Range<usize> {
        let len = tile_len / RUN_LEN * self.partition_count;
        let start = (tile * self.channel_count + channel) * len;
        start..start + len
    }

    /// Sets `sum` to one tile of the sum over `partitions` of each one's spectrum times its window's.
    pub fn multiply(
        &self,
        level: Level,
        (tile, channel): (usize, usize),
        partitions: Range<usize>,
        windows: &[Window],
        sum: &mut [Points],
    ) {
        let spectra = &self.spectra[self.place(tile, channel, sum.len())];
        let windows = &windows[partitions.clone()];
        let first_run = tile * sum.len() / RUN_LEN;
        dispatch!(level, simd => {
            for (run, sum) in sum.as_chunks_mut().0.iter_mut().enumerate() {
                let spectra = &spectra[run * self.partition_count..][partitions.clone()];
                multiply_run(simd, spectra, windows, first_run + run, sum);
            }
        });
    }
}

/// Lays out taps, followed by a block of silence, for the transform, and takes out its gain in advance.
fn load_partition(taps: &[f32], block_frames: usize, points: &mut Vec<Points>) {
    let scale = 1.0 / block_frames as f32;
    let (whole, rest) = taps.as_chunks::<LANES>();
    let mut last = [0.0; LANES];
    last[..rest.len()].copy_from_slice(rest);
    let scaled = |taps: &[f32; LANES]| Points { re: taps.map(|tap| tap * scale), im: [0.0; LANES] };
    points.clear();
    points.extend(whole.iter().map(scaled));
    points.extend((!rest.is_empty()).then(|| scaled(&last)));
    points.resize(block_frames / LANES, Points::default());
}

#[inline(always)]
fn multiply_run<S: Simd>(simd: S, partitions: &[Run], windows: &[Window], run: usize, result: &mut Run) {
    let mut sums = [Complex::splat(simd, [0.0; 2]); RUN_LEN];
    for (partition, window) in partitions.iter().zip(windows) {
        let input: &Run = &window.spectrum.as_chunks().0[run];
        for ((sum, input), taps) in sums.iter_mut().zip(input).zip(partition) {
            *sum = sum.plus_product(Complex::load(simd, input), Complex::load(simd, taps));
        }
    }
    for (sum, points) in sums.iter().zip(result) {
        sum.store(points);
    }
}
