//! A source's connections to voices. A source belongs to one voice at most, and may still be fading out of others.

use crate::dsp::STEP_FRAMES;
use crate::dsp::ramp::{Ramp, approach};

/// One link to belong to and two to fade out of. A source that needs more waits for a fade to end.
const CAPACITY: usize = 3;

/// Gains into the voice and into the two reverb sends.
pub type LinkLevels = [f32; 3];

/// A propagation delay over one step.
#[derive(Clone, Copy, Debug, Default)]
pub struct DelayRamp {
    pub start_frames: f64,
    pub slope: f64,
}

impl DelayRamp {
    pub fn fixed(frames: f64) -> Self {
        Self { start_frames: frames, slope: 0.0 }
    }

    #[inline]
    pub fn frames_at(&self, step_offset: usize) -> f64 {
        self.start_frames + self.slope * step_offset as f64
    }

    #[inline]
    pub fn end_frames(&self) -> f64 {
        self.frames_at(STEP_FRAMES)
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum LinkState {
    #[default]
    Member,
    /// Fading out, while it still follows the source.
    Leaving,
    /// Fading out at a position that the source has jumped from.
    Cut { delay_frames: f64, levels: LinkLevels },
}

#[derive(Clone, Copy, Debug, Default)]
pub struct VoiceLink {
    pub voice: usize,
    pub state: LinkState,
    /// How far the link has faded in, at the end of the step.
    pub fade: f32,
    pub ramps: [Ramp; 3],
    /// What a step adds to or takes from the fade.
    increment: f32,
    /// Whether the next step starts at its final level.
    jumps: bool,
}

/// The fraction of each kind of fade that one step covers.
#[derive(Clone, Copy, Debug)]
pub struct FadeIncrements {
    pub crossfade: f32,
    pub cut: f32,
}

/// How a source comes into a voice.
#[derive(Clone, Copy, Debug)]
pub enum JoinMode {
    AtOnce,
    Fading { increment: f32 },
}

/// Stored inline, with the count first: most sources have one link or none, and updating many is bound by memory.
#[derive(Clone, Copy, Debug, Default)]
#[repr(C)]
pub struct VoiceLinks {
    count: usize,
    slots: [VoiceLink; CAPACITY],
}

impl VoiceLinks {
    #[inline]
    pub fn iter(&self) -> impl Iterator<Item = &VoiceLink> {
        self.slots[..self.count].iter()
    }

    /// The voice that the source belongs to.
    #[inline]
    pub fn voice(&self) -> Option<usize> {
        self.iter().find(|link| matches!(link.state, LinkState::Member)).map(|link| link.voice)
    }

    pub fn can_join(&self) -> bool {
        self.count < CAPACITY
    }

    pub fn is_cutting(&self) -> bool {
        self.iter().any(|link| matches!(link.state, LinkState::Cut { .. }))
    }

    /// Leaves the present voice for another, if [`can_join`](Self::can_join).
    pub fn join(&mut self, voice: usize, mode: JoinMode) {
        self.leave();
        let (increment, jumps) = match mode {
            JoinMode::AtOnce => (1.0, true),
            JoinMode::Fading { increment } => (increment, false),
        };
        if let Some(free) = self.slots.get_mut(self.count) {
            *free = VoiceLink { voice, increment, jumps, ..VoiceLink::default() };
            self.count += 1;
        }
    }

    pub fn leave(&mut self) {
        self.retain(|link| {
            let was_member = link.state == LinkState::Member;
            if was_member {
                link.state = LinkState::Leaving;
            }
            // A link that was joined and left within one update was never heard, so it needs no fade.
            !was_member || link.fade > 0.0
        });
    }

    /// Leaves every voice, holding the delay and levels from before the jump.
    pub fn cut(&mut self, delay_frames: f64, levels: LinkLevels) {
        for link in self.slots[..self.count].iter_mut().filter(|link| !matches!(link.state, LinkState::Cut { .. })) {
            link.state = LinkState::Cut { delay_frames, levels };
        }
    }

    /// Begins a step that ends on `levels`.
    #[inline]
    pub fn advance(&mut self, levels: LinkLevels, increments: FadeIncrements) {
        self.retain(|link| {
            let (goal, increment, levels) = match link.state {
                LinkState::Member => (1.0, link.increment, levels),
                LinkState::Leaving => (0.0, increments.crossfade, levels),
                LinkState::Cut { levels, .. } => (0.0, increments.cut, levels),
            };
            let is_over = goal == 0.0 && link.fade == 0.0;
            link.fade = approach(link.fade, goal, increment);
            for (ramp, level) in link.ramps.iter_mut().zip(levels) {
                ramp.aim(level * link.fade, link.jumps);
            }
            link.jumps = false;
            !is_over
        });
    }

    #[inline(always)]
    fn retain(&mut self, mut is_kept: impl FnMut(&mut VoiceLink) -> bool) {
        for index in (0..self.count).rev() {
            if !is_kept(&mut self.slots[index]) {
                self.count -= 1;
                self.slots[index] = self.slots[self.count];
            }
        }
    }
}
