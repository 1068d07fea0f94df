//! From the mix of the channels to the ears: the room, the synthesis and the way back to the caller's rate.

use fearless_simd::Level;

use super::clock::Clock;
use super::glide::Mix;
use super::resampler::{History, Resampler};
use super::room::Room;
use crate::dsp::{SILENT_TICK, TICK_FRAMES, Tick};
use crate::joc::filterbank::{Filterbank, LATENCY_SLOTS, Synthesizer};

pub struct Output {
    /// What is played while the next tick is gathered.
    pub ears: [Tick; 2],
    room: Option<Room>,
    bank: &'static Filterbank,
    synthesizers: [Synthesizer; 2],
    from_core: Option<(Resampler, [History; 2])>,
}

impl Output {
    pub fn new(room: Option<Room>, from_core: Option<Resampler>) -> Self {
        let from_core = from_core.map(|resampler| {
            let histories = [resampler.new_history(), resampler.new_history()];
            (resampler, histories)
        });
        let synthesizers = [Synthesizer::new(), Synthesizer::new()];
        Self { ears: [SILENT_TICK; 2], room, bank: Filterbank::shared(), synthesizers, from_core }
    }

    pub fn reset(&mut self) {
        self.ears = [SILENT_TICK; 2];
        self.room.iter_mut().for_each(Room::reset);
        self.synthesizers.fill(Synthesizer::new());
        self.from_core.iter_mut().flat_map(|(_, histories)| histories).for_each(History::reset);
    }

    pub fn render_slot(&mut self, level: Level, slot: i64, mix: &mut Mix) {
        if let Some(room) = &mut self.room {
            room.process(level, mix);
        }
        for (side, synthesizer) in self.synthesizers.iter_mut().enumerate() {
            self.ears[side] = synthesizer.process(level, self.bank, &mix.ears[side]);
            if let Some((_, histories)) = &mut self.from_core {
                // Filed under the time at which it went in, so that the whole latency is one shift when it is read.
                histories[side].write(slot + 1 - LATENCY_SLOTS as i64, &self.ears[side]);
            }
        }
    }

    pub fn finish_tick(&mut self, level: Level, clock: &Clock) {
        if let Some((resampler, histories)) = &mut self.from_core {
            resampler.plan(level, (clock.tick + 1) * TICK_FRAMES as i64 - clock.latency_frames() as i64);
            histories.iter().zip(&mut self.ears).for_each(|(history, ear)| resampler.read(level, history, ear));
        }
    }
}
