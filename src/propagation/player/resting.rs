//! A player's taps while nothing moves: a fixed filter, which another thread can measure.

use fearless_simd::{Level, dispatch};

use super::group::{GROUP_TAPS, GroupSignals, TapGroup};
use super::line::SplineLine;
use crate::dsp::bands::Bands;
use crate::dsp::bus::TickBus;
use crate::dsp::ramp::Piece;
use crate::dsp::{SILENT_TICK, Tick};
use crate::propagation::reflections::MAX_PATHS;
use crate::space::harmonics::MAX_CHANNELS;

#[derive(Clone, Copy)]
pub struct RestingTap {
    pub delay_frames: f64,
    pub gains: [f32; MAX_CHANNELS],
    pub spectrum: Bands,
}

/// Filled on the audio thread, within its capacity.
pub struct RestingTaps {
    pub(super) taps: Vec<RestingTap>,
    pub(super) feed_delay_frames: f64,
    /// For how long the taps and the feed sound after their input.
    pub ring_frames: usize,
}

impl Default for RestingTaps {
    fn default() -> Self {
        Self { taps: Vec::with_capacity(MAX_PATHS), feed_delay_frames: 0.0, ring_frames: 0 }
    }
}

/// Plays [`RestingTaps`] as the player that they came from does.
pub struct RestingTapPlayer {
    line: SplineLine,
    groups: Vec<TapGroup>,
    feed_delay_frames: f64,
}

impl RestingTapPlayer {
    pub fn new(resting: &RestingTaps, rate_hz: u32) -> Self {
        let groups = resting.taps.chunks(GROUP_TAPS).map(|taps| TapGroup::of_resting(rate_hz, taps)).collect();
        Self { line: SplineLine::new(resting.ring_frames), groups, feed_delay_frames: resting.feed_delay_frames }
    }

    /// Adds a whole tick of reflections to `bus`, and returns the tail's feed.
    pub fn process(&mut self, dry: &Tick, bus: &mut TickBus) -> Tick {
        let piece = Piece::whole(0);
        let mut signals = GroupSignals([SILENT_TICK; GROUP_TAPS]);
        let mut feed = SILENT_TICK;
        dispatch!(Level::new(), simd => {
            self.line.write(simd, piece.frames.clone(), dry);
            self.line.read(simd, &piece.frames, self.feed_delay_frames, 0.0, &mut feed);
            for group in &mut self.groups {
                group.play(simd, &piece, &self.line, &mut signals, bus);
            }
        });
        self.line.end_tick();
        feed
    }
}
