//! Ambisonics to two ears: each channel of the bus through its own pair of filters.

use std::ops::Range;

use fearless_simd::{Level, dispatch, prelude::*};
use fearless_simd_macros::simd;

use super::convolution::{EarSpectra, History, Mix, add_filtered, add_to_ears, partition};
use super::spectrum::Transform;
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
    transform: Transform,
    channels: Vec<Channel>,
    mix: Mix,
}

impl AmbisonicDecoder {
    /// A decoder for a bus of exactly this `order`, 1 to 3. The first one of each order takes some milliseconds.
    pub fn new(hrtf: &Hrtf, order: usize) -> Self {
        let (level, transform) = (Level::new(), Transform::new());
        let channel = |response: &Vec<[Tick; 2]>| {
            let mut filter: Box<[_]> = vec![EarSpectra::default(); response.len()].into();
            dispatch!(level, simd => partition(simd, &transform, response, &mut filter));
            Channel { history: History::new(response.len()), filter }
        };
        let channels = hrtf.ambisonic_responses(order).iter().map(channel).collect();
        Self { level, transform, channels, mix: Mix::default() }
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
    let AmbisonicDecoder { transform, channels, mix, .. } = decoder;
    mix.clear();
    for (Channel { history, filter }, input) in channels.iter_mut().zip(bus) {
        if history.listen(simd, transform, input, frames.end) {
            add_filtered(simd, mix, history, filter);
        }
        if frames.end == TICK_FRAMES {
            history.advance(input);
        }
    }
    add_to_ears(simd, transform, mix, frames, ears);
}
