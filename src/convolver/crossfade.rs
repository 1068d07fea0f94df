//! Which segments a stage plays: one fading out, one in, and one waiting for its turn.

use std::mem;

use rtrb::Producer;

use super::ducking::{self, BlockLevels};
use super::fade::{Fade, FadeSide};
use super::ir_update::Retired;
use super::segment::IrSegment;

#[derive(Default)]
pub struct SegmentCrossfade {
    /// The segment that fades out. It stays after its fade for as long as the retire queue is full, which holds up the
    /// next fade.
    old: Option<IrSegment>,
    new: IrSegment,
    pub waiting: Option<IrSegment>,
    /// How far into the fade the block being computed begins.
    faded_frames: usize,
}

impl SegmentCrossfade {
    /// Moves on to the next block, and begins a fade with it if a segment is waiting and the last fade is over.
    pub fn advance(&mut self, block_frames: usize, retire_queue: &mut Producer<Retired>) {
        if self.old.is_some() || self.waiting.is_some() {
            self.faded_frames = self.faded_frames.saturating_add(block_frames);
            if !self.is_fading() {
                self.promote(retire_queue);
            }
        }
    }

    /// Goes straight to the newest segment. Nothing may be ringing.
    pub fn skip_fades(&mut self, retire_queue: &mut Producer<Retired>) {
        self.promote(retire_queue);
        self.faded_frames = usize::MAX;
    }

    fn promote(&mut self, retire_queue: &mut Producer<Retired>) {
        if let Some(old) = self.old.take_if(|_| !retire_queue.is_full()) {
            Retired::IrSegment(old).send(retire_queue);
        }
        if let Some(waiting) = self.waiting.take_if(|_| self.old.is_none()) {
            self.old = Some(mem::replace(&mut self.new, waiting));
            self.faded_frames = 0;
        }
    }

    fn is_fading(&self) -> bool {
        self.old.is_some() && self.faded_frames < self.new.fade.frames
    }

    /// The segment on one side of the fade, if it is heard in this block.
    pub fn audible_segment(&self, side: FadeSide) -> Option<&IrSegment> {
        match side {
            FadeSide::Old => self.old.as_ref().filter(|_| self.is_fading()),
            FadeSide::New => Some(&self.new),
        }
    }

    /// The fade and the position in it, `offset_frames` into this block, unless it is over by then.
    pub fn fade_at(&self, offset_frames: usize) -> Option<(Fade, usize)> {
        let position = self.faded_frames.saturating_add(offset_frames);
        (self.old.is_some() && position < self.new.fade.frames).then_some((self.new.fade, position))
    }

    /// The ducking gain of the old segment throughout its fade.
    pub fn old_gain(&self) -> f32 {
        self.old.as_ref().map_or(1.0, |old| ducking::gain_for(old.energy, self.new.energy))
    }

    /// The levels of the block being computed.
    pub fn block_levels(&self) -> BlockLevels {
        BlockLevels { energy: self.new.energy, old_gain: if self.faded_frames == 0 { self.old_gain() } else { 1.0 } }
    }

    pub fn newest_energy(&self) -> f32 {
        self.waiting.as_ref().unwrap_or(&self.new).energy
    }

    /// The segments that are heard or will be.
    pub fn segments(&self) -> impl Iterator<Item = &IrSegment> {
        [self.audible_segment(FadeSide::Old), Some(&self.new), self.waiting.as_ref()].into_iter().flatten()
    }
}
