//! Ambisonics to two ears: each channel of the bus through its own pair of filters.

use std::ops::Range;
use std::sync::Arc;

use fearless_simd::{Level, dispatch, prelude::*};
use fearless_simd_macros::simd;

use super::convolution::{EarSpectra, History, Mix, add_filtered, add_to_ears, partition};
use crate::dsp::fft::TickFft;
use crate::dsp::{TICK_FRAMES, Tick};
use crate::hrtf::{Hrtf, decoder_design};

/// One for each channel. All decoders of an HRTF share them, so that many tracks keep one copy in the cache.
pub type DecoderFilters = Arc<[Box<[EarSpectra]>]>;

/// Decodes an AmbiX bus in the head's axes, with no latency and the same onset as the voices.
/// Silent channels cost next to nothing.
pub struct AmbisonicDecoder {
    level: Level,
    fft: TickFft,
    filters: DecoderFilters,
    histories: Vec<History>,
    mix: Mix,
}

impl AmbisonicDecoder {
    /// A decoder for a bus of exactly this `order`, 1 to 3. The first one of each order takes some milliseconds.
    pub fn new(hrtf: &Hrtf, order: usize) -> Self {
        let (level, fft) = (Level::new(), TickFft::new());
        let filter = |response: &Vec<[Tick; 2]>| {
            let mut filter: Box<[_]> = vec![EarSpectra::default(); response.len()].into();
            dispatch!(level, simd => partition(simd, &fft, response, &mut filter));
            filter
        };
        let design = || decoder_design::design(hrtf, order).iter().map(filter).collect();
        let filters = Arc::clone(hrtf.decoder_filters[order - 1].get_or_init(design));
        let histories = filters.iter().map(|filter| History::new(filter.len())).collect();
        Self { level, fft, filters, histories, mix: Mix::default() }
    }

    /// Adds `bus` to `ears`. Channels past the decoder's order are ignored.
    pub fn process(&mut self, frames: Range<usize>, bus: &[Tick], ears: &mut [Tick; 2]) {
        if !frames.is_empty() {
            dispatch!(self.level, simd => decode(simd, self, frames, bus, ears));
        }
    }

    pub fn reset(&mut self) {
        self.histories.iter_mut().for_each(History::clear);
    }
}

#[simd]
fn decode<S: Simd>(simd: S, decoder: &mut AmbisonicDecoder, frames: Range<usize>, bus: &[Tick], ears: &mut [Tick; 2]) {
    let AmbisonicDecoder { fft, filters, histories, mix, .. } = decoder;
    mix.clear();
    for ((history, filter), input) in histories.iter_mut().zip(&**filters).zip(bus) {
        if history.listen(simd, fft, input, frames.end) {
            add_filtered(simd, mix, history, filter);
        }
        if frames.end == TICK_FRAMES {
            history.advance(input);
        }
    }
    add_to_ears(simd, fft, mix, frames, ears);
}
