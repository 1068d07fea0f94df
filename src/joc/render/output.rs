//! From the mix of the channels to the ears: the room, the synthesis and resampling to the caller's rate.

use fearless_simd::Level;

use super::clock::SlotClock;
use super::gain_ramp::SubbandMix;
use super::resampler::{Resampler, ResamplerDelayLine};
use super::room::RoomNetwork;
use crate::dsp::{SILENT_TICK, TICK_FRAMES, Tick};
use crate::joc::filterbank::{Filterbank, LATENCY_SLOTS, QmfSynthesizer};

pub struct OutputChain {
    /// The output that plays while the next tick is gathered.
    pub ears: [Tick; 2],
    pub room: Option<RoomNetwork>,
    bank: &'static Filterbank,
    synthesizers: [QmfSynthesizer; 2],
    from_core: Option<(Resampler, [ResamplerDelayLine; 2])>,
}

impl OutputChain {
    pub fn new(room: Option<RoomNetwork>, from_core: Option<Resampler>) -> Self {
        let from_core = from_core.map(|resampler| {
            let delay_lines = [resampler.new_delay_line(), resampler.new_delay_line()];
            (resampler, delay_lines)
        });
        let synthesizers = [QmfSynthesizer::new(), QmfSynthesizer::new()];
        Self { ears: [SILENT_TICK; 2], room, bank: Filterbank::shared(), synthesizers, from_core }
    }

    pub fn reset(&mut self) {
        self.ears = [SILENT_TICK; 2];
        if let Some(room) = &mut self.room {
            room.reset();
        }
        self.synthesizers.fill(QmfSynthesizer::new());
        if let Some((_, delay_lines)) = &mut self.from_core {
            for delay_line in delay_lines {
                delay_line.reset();
            }
        }
    }

    pub fn render_slot(&mut self, simd_level: Level, slot: i64, mix: &mut SubbandMix) {
        if let Some(room) = &mut self.room {
            room.process(simd_level, mix);
        }
        for (ear_index, synthesizer) in self.synthesizers.iter_mut().enumerate() {
            self.ears[ear_index] = synthesizer.process(simd_level, self.bank, &mix.ears[ear_index]);
            if let Some((_, delay_lines)) = &mut self.from_core {
                // The output is stored under the time at which it went in, so that the whole latency is one shift when
                // it is read.
                delay_lines[ear_index].write(slot + 1 - LATENCY_SLOTS as i64, &self.ears[ear_index]);
            }
        }
    }

    pub fn finish_tick(&mut self, simd_level: Level, clock: &SlotClock) {
        if let Some((resampler, delay_lines)) = &mut self.from_core {
            resampler.plan(simd_level, (clock.tick + 1) * TICK_FRAMES as i64 - clock.latency_frames() as i64);
            for (delay_line, ear) in delay_lines.iter().zip(&mut self.ears) {
                resampler.read(simd_level, delay_line, ear);
            }
        }
    }
}
