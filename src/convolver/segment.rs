//! One stage's span of a response, as spectra, and their product with the input's.

use std::ops::Range;

use fearless_simd::{Level, Simd, dispatch};
use fearless_simd_macros::simd;

use super::fade::Fade;
use super::layout::StageSpan;
use super::precision::{HalfPoints, Precision, StoredPoints};
use crate::dsp::fft::{LANES, Points, Strip, strip_count};
use crate::dsp::prefetch::prefetch_beyond;

/// Four strips are summed at a time, whose eight vectors hide the latency of the multiply-adds.
type SpectrumRun = [Points; RUN_LEN];
pub const RUN_LEN: usize = 4;

/// The spectrum of two consecutive blocks of input.
pub struct InputWindow {
    pub spectrum: Box<[Points]>,
    /// Whether `spectrum` has yet to be computed for the blocks that this window now stands for.
    pub is_stale: bool,
}

#[derive(Default)]
pub struct IrSegment {
    /// Indexed by run, channel and partition: the order of use, so that memory is read in one stream.
    spectra: Vec<SpectrumRun>,
    /// In place of `spectra`, at [`Precision::Half`].
    half_spectra: Vec<[HalfPoints; RUN_LEN]>,
    /// Indexed by channel and partition.
    scales: Vec<f32>,
    precision: Precision,
    channel_count: usize,
    pub partition_count: usize,
    /// The index of the stage that plays this segment.
    pub stage: usize,
    /// The length of the whole response.
    pub response_frames: usize,
    /// The fade from the previous segment into this one.
    pub fade: Fade,
    /// The energy of the first channel's taps, for [`ducking`](super::ducking).
    pub energy: f32,
}

impl IrSegment {
    /// Overwrites this segment with the `span` of a response, keeping its memory if that is about the right size.
    /// Without `channels`, the segment is silent.
    pub fn prepare(
        &mut self,
        simd_level: Level,
        span: StageSpan,
        channels: &[&[f32]],
        precision: Precision,
        scratch: &mut Vec<Points>,
    ) {
        self.response_frames = channels.iter().map(|channel| channel.len()).max().unwrap_or(0);
        self.partition_count = span.partition_count(self.response_frames);
        self.stage = span.index;
        self.channel_count = channels.len();
        self.precision = precision;
        match precision {
            Precision::Full => transform(simd_level, span, channels, scratch, &mut self.spectra, &mut self.scales),
            Precision::Half => transform(simd_level, span, channels, scratch, &mut self.half_spectra, &mut self.scales),
        }
    }

    /// For the given `runs` of each channel, multiplies each partition's spectrum by its input window's, and sums over
    /// `partitions`. All channels use a run of the input while it is in the first-level cache.
    #[inline]
    pub fn multiply(
        &self,
        simd_level: Level,
        runs: Range<usize>,
        partitions: Range<usize>,
        windows: &[InputWindow],
        sums: &mut [Box<[Points]>],
    ) {
        let windows = &windows[partitions.clone()];
        let run_len = self.channel_count * self.partition_count;
        let used = runs.start * run_len..runs.end * run_len;
        match self.precision {
            Precision::Full => {
                dispatch!(simd_level, simd => multiply_spectra(simd, &self.spectra[used], &self.scales, runs, partitions, windows, sums))
            }
            Precision::Half => {
                dispatch!(simd_level, simd => multiply_spectra(simd, &self.half_spectra[used], &self.scales, runs, partitions, windows, sums))
            }
        }
    }
}

/// Replaces `spectra` with those of the `span` of a response.
fn transform<P: StoredPoints>(
    simd_level: Level,
    span: StageSpan,
    channels: &[&[f32]],
    scratch: &mut Vec<Points>,
    spectra: &mut Vec<[P; RUN_LEN]>,
    scales: &mut Vec<f32>,
) {
    let partition_count = span.partition_count(channels.iter().map(|channel| channel.len()).max().unwrap_or(0));
    let block_frames = span.block_frames();
    let run_count = channels.len() * partition_count * block_frames / (LANES * RUN_LEN);
    // A tail's length wavers as the listener walks, and trading megabytes each time would fragment the heap.
    if !(run_count..=run_count + run_count / 2).contains(&spectra.capacity()) {
        *spectra = Vec::with_capacity(run_count);
    }
    spectra.resize(run_count, Default::default());
    scales.clear();
    for (channel, taps) in channels.iter().enumerate() {
        for partition in 0..partition_count {
            let taps = taps.get(span.first_tap() + partition * block_frames..).unwrap_or_default();
            load_partition(&taps[..taps.len().min(block_frames)], block_frames, scratch);
            span.fft().forward(simd_level, scratch);
            let scale = *scales.push_mut(P::scale_for(scratch));
            let runs = spectra.chunks_exact_mut(channels.len() * partition_count);
            for (run, points) in runs.zip(scratch.as_chunks::<RUN_LEN>().0) {
                run[channel * partition_count + partition] = points.each_ref().map(|points| P::of(points, scale));
            }
        }
    }
}

#[simd]
fn multiply_spectra<S: Simd, P: StoredPoints>(
    simd: S,
    mut spectra: &[[P; RUN_LEN]],
    scales: &[f32],
    runs: Range<usize>,
    partitions: Range<usize>,
    windows: &[InputWindow],
    sums: &mut [Box<[Points]>],
) {
    let partition_count = scales.len() / sums.len();
    for run in runs {
        for (channel, sum) in sums.iter_mut().enumerate() {
            let scales = &scales[channel * partition_count..][partitions.clone()];
            multiply_run(simd, &spectra[partitions.clone()], scales, windows, run, &mut sum.as_chunks_mut().0[run]);
            spectra = &spectra[partition_count..];
        }
    }
}

/// Lays out taps, followed by a block of silence, for the transform, and divides out the transform's gain in advance.
fn load_partition(taps: &[f32], block_frames: usize, points: &mut Vec<Points>) {
    let scale = 1.0 / block_frames as f32;
    let (whole, rest) = taps.as_chunks::<LANES>();
    let mut last = [0.0; LANES];
    last[..rest.len()].copy_from_slice(rest);
    let scaled = |taps: &[f32; LANES]| Points { re: std::array::from_fn(|lane| taps[lane] * scale), im: [0.0; LANES] };
    points.clear();
    points.extend(whole.iter().map(scaled));
    points.extend((!rest.is_empty()).then(|| scaled(&last)));
    points.resize(block_frames / LANES, Points::default());
}

#[inline(always)]
fn multiply_run<S: Simd, P: StoredPoints>(
    simd: S,
    partitions: &[[P; RUN_LEN]],
    scales: &[f32],
    windows: &[InputWindow],
    run: usize,
    result: &mut SpectrumRun,
) {
    let strips = strip_count::<S>();
    for first in (0..RUN_LEN * strips).step_by(RUN_LEN) {
        let mut sums = [Strip::<S>::zero(simd); RUN_LEN];
        for ((taps, window), &scale) in partitions.iter().zip(windows).zip(scales) {
            let input: &SpectrumRun = &window.spectrum.as_chunks().0[run];
            for (index, sum) in (first..).zip(&mut sums) {
                let (row, strip) = (index / strips, index % strips);
                if strip == 0 {
                    prefetch_beyond(&taps[row], 8 * RUN_LEN);
                    prefetch_beyond(&input[row], 2 * RUN_LEN);
                }
                *sum = sum.plus_product(input[row].load_strip(simd, strip), taps[row].strip(simd, strip, scale));
            }
        }
        for (index, sum) in (first..).zip(sums) {
            result[index / strips].store_strip::<S>(index % strips, sum);
        }
    }
}

#[test]
fn spectra_take_at_most_three_times_the_memory_of_the_samples() {
    let taps = vec![1.0; 200_000];
    let mut segments = StageSpan::all().map(|span| (span, IrSegment::default()));
    // One tap into a stage is the worst case. From long to short, so that memory kept for reuse would show.
    for frames in StageSpan::all()[1..].iter().rev().map(|span| span.first_tap() + 1) {
        let mut bytes = 0;
        for (span, segment) in &mut segments {
            segment.prepare(Level::new(), *span, &[&taps[..frames]], Precision::Full, &mut Vec::new());
            bytes += segment.spectra.capacity() * size_of::<SpectrumRun>();
        }
        assert!(bytes <= 3 * size_of_val(&taps[..frames]), "{frames} taps");
    }
}
