//! Ambisonics to two ears: each channel of the bus through its own pair of filters.

use std::ops::Range;

use fearless_simd::{Level, dispatch, prelude::*};
use fearless_simd_macros::simd;

use super::convolution::{EarSpectra, History, Mix, add_filtered, add_to_ears, partition};
use crate::dsp::fft::TickFft;
use crate::dsp::{TICK_FRAMES, Tick};
use crate::hrtf::Hrtf;

struct Channel {
    history: History,
    filter: Box<[EarSpectra]>,
}

/// Decodes an AmbiX bus in the head's axes, with no latency and the same onset as the voices.
/// Silent channels cost next to nothing.
pub struct AmbisonicDecoder {
    level: Level,
    fft: TickFft,
    channels: Vec<Channel>,
    mix: Mix,
}

impl AmbisonicDecoder {
    /// A decoder for a bus of exactly this `order`, 1 to 3. The first one of each order takes some milliseconds.
    pub fn new(hrtf: &Hrtf, order: usize) -> Self {
        let (level, fft) = (Level::new(), TickFft::new());
        let channel = |response: &Vec<[Tick; 2]>| {
            let mut filter: Box<[_]> = vec![EarSpectra::default(); response.len()].into();
            dispatch!(level, simd => partition(simd, &fft, response, &mut filter));
            Channel { history: History::new(response.len()), filter }
        };
        let channels = hrtf.ambisonic_responses(order).iter().map(channel).collect();
        Self { level, fft, channels, mix: Mix::default() }
    }

    /// Adds `bus` to `ears`. Channels past the decoder's order are ignored.
    pub fn process(&mut self, frames: Range<usize>, bus: &[Tick], ears: &mut [Tick; 2]) {
        if !frames.is_empty() {
            dispatch!(self.level, simd => decode(simd, self, frames, bus, ears));
        }
    }

    pub fn reset(&mut self) {
        self.channels.iter_mut().for_each(|channel| channel.history.clear());
    }
}

#[simd]
fn decode<S: Simd>(simd: S, decoder: &mut AmbisonicDecoder, frames: Range<usize>, bus: &[Tick], ears: &mut [Tick; 2]) {
    let AmbisonicDecoder { fft, channels, mix, .. } = decoder;
    mix.clear();
    for (Channel { history, filter }, input) in channels.iter_mut().zip(bus) {
        if history.listen(simd, fft, input, frames.end) {
            add_filtered(simd, mix, history, filter);
        }
        if frames.end == TICK_FRAMES {
            history.advance(input);
        }
    }
    add_to_ears(simd, fft, mix, frames, ears);
}
