//! Ambisonics to two ears: each channel of the bus through its own pair of filters.

use std::ops::Range;
use std::sync::Arc;
use std::sync::OnceLock;

use fearless_simd::{Level, dispatch, prelude::*};
use fearless_simd_macros::simd;

use super::convolution::{BinauralMix, EarSpectra, InputSpectra, add_filtered, add_to_ears, partition};
use crate::dsp::SILENT_TICK;
use crate::dsp::fft::TickFft;
use crate::dsp::{TICK_FRAMES, Tick};
use crate::hrtf::{Hrtf, decoder_design};
use crate::space::harmonics::channel_count;

/// A filter for each channel. All decoders of an HRTF share them, so that many tracks keep one copy in the cache.
pub type DecoderFilters = Arc<[Box<[EarSpectra]>]>;

/// Decodes an AmbiX bus in the head's axes, with no latency and the same onset as the voices.
/// Silent channels cost next to nothing.
pub struct AmbisonicDecoder {
    simd_level: Level,
    fft: TickFft,
    filters: DecoderFilters,
    input_spectra: Vec<InputSpectra>,
    mix: BinauralMix,
    /// Whether the last piece had anything to filter.
    is_ringing: bool,
}

impl AmbisonicDecoder {
    /// A decoder for a bus of exactly this `order`, 1 to 3. The first one of each order takes some milliseconds.
    pub fn new(hrtf: &Hrtf, order: usize) -> Self {
        Self::with_filters(hrtf, &hrtf.decoder_filters[order - 1], channel_count(order))
    }

    /// A decoder for a diffuse field of which only W and Y are given. The ears get the levels and the coherence that
    /// all channels would give them.
    pub fn for_diffuse_pair(hrtf: &Hrtf) -> Self {
        Self::with_filters(hrtf, &hrtf.diffuse_pair_filters, 2)
    }

    fn with_filters(hrtf: &Hrtf, shared: &OnceLock<DecoderFilters>, channel_count: usize) -> Self {
        let simd_level = Level::new();
        let fft = TickFft::new();
        let filter = |response: &Vec<[Tick; 2]>| {
            let mut filter: Box<[_]> = vec![EarSpectra::default(); response.len()].into();
            dispatch!(simd_level, simd => partition(simd, &fft, response, &mut filter));
            filter
        };
        let design = || decoder_design::design(hrtf, channel_count).iter().map(filter).collect();
        let filters = Arc::clone(shared.get_or_init(design));
        let input_spectra = filters.iter().map(|filter| InputSpectra::new(filter.len())).collect();
        Self { simd_level, fft, filters, input_spectra, mix: BinauralMix::default(), is_ringing: false }
    }

    /// Adds `bus` to `ears`. Channels past the decoder's order are ignored, and missing ones are silent.
    pub fn process(&mut self, frames: Range<usize>, bus: &[Tick], ears: &mut [Tick; 2]) {
        if !frames.is_empty() && (self.is_ringing || !bus.is_empty()) {
            dispatch!(self.simd_level, simd => decode(simd, self, frames, bus, ears));
        }
    }

    pub fn reset(&mut self) {
        for spectra in &mut self.input_spectra {
            spectra.clear();
        }
    }
}

#[simd]
fn decode<S: Simd>(simd: S, decoder: &mut AmbisonicDecoder, frames: Range<usize>, bus: &[Tick], ears: &mut [Tick; 2]) {
    let AmbisonicDecoder { fft, filters, input_spectra, mix, is_ringing, .. } = decoder;
    mix.clear();
    *is_ringing = false;
    let bus = bus.iter().chain(std::iter::repeat(&SILENT_TICK));
    for ((spectra, filter), input) in input_spectra.iter_mut().zip(&**filters).zip(bus) {
        if spectra.push_input(simd, fft, input, frames.end) {
            add_filtered(simd, mix, spectra, filter);
            *is_ringing = true;
        }
        if frames.end == TICK_FRAMES {
            spectra.advance(input);
        }
    }
    add_to_ears(simd, fft, mix, frames, ears);
}
