//! A source's connections to voices. It belongs to one at most, and may still be fading out of others.

use crate::dsp::STEP_FRAMES;
use crate::dsp::ramp::{Ramp, approach};

/// One to belong to and two to fade out of. A source that needs more waits for a fade to end.
const CAPACITY: usize = 3;

/// Gains into the voice and into the two reverb sends.
pub type Levels = [f32; 3];

/// A propagation delay over one step.
#[derive(Clone, Copy, Debug, Default)]
pub struct Delay {
    pub start_frames: f64,
    pub slope: f64,
}

impl Delay {
    pub fn fixed(frames: f64) -> Self {
        Self { start_frames: frames, slope: 0.0 }
    }

    pub fn frames_at(&self, step_offset: usize) -> f64 {
        self.start_frames + self.slope * step_offset as f64
    }

    pub fn end_frames(&self) -> f64 {
        self.frames_at(STEP_FRAMES)
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum LinkState {
    Member,
    /// Fading out, while it still follows the source.
    Leaving,
    /// Fading out of a place that the source has jumped from.
    Cut {
        delay_frames: f64,
        levels: Levels,
    },
}

#[derive(Clone, Copy, Debug)]
pub struct Link {
    pub voice: usize,
    pub state: LinkState,
    /// How far it has faded in, at the end of the step.
    pub fade: f32,
    pub ramps: [Ramp; 3],
    /// What a step adds to or takes from the fade.
    stride: f32,
    /// Whether the next step starts at its final level.
    jumps: bool,
}

/// The share of a fade that one step covers.
#[derive(Clone, Copy, Debug)]
pub struct Strides {
    pub crossfade: f32,
    pub cut: f32,
}

/// How a source comes into a voice.
#[derive(Clone, Copy, Debug)]
pub enum Entry {
    AtOnce,
    Fading { stride: f32 },
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Links([Option<Link>; CAPACITY]);

impl Links {
    pub fn iter(&self) -> impl Iterator<Item = &Link> {
        self.0.iter().flatten()
    }

    /// The voice that the source belongs to.
    pub fn voice(&self) -> Option<usize> {
        self.iter().find(|link| link.state == LinkState::Member).map(|link| link.voice)
    }

    pub fn can_join(&self) -> bool {
        self.0.iter().any(Option::is_none)
    }

    pub fn is_cutting(&self) -> bool {
        self.iter().any(|link| matches!(link.state, LinkState::Cut { .. }))
    }

    /// Leaves the present voice for another, if [`can_join`](Self::can_join).
    pub fn join(&mut self, voice: usize, entry: Entry) {
        self.leave();
        let (stride, jumps) = match entry {
            Entry::AtOnce => (1.0, true),
            Entry::Fading { stride } => (stride, false),
        };
        if let Some(free) = self.0.iter_mut().find(|link| link.is_none()) {
            *free = Some(Link { voice, state: LinkState::Member, fade: 0.0, ramps: Default::default(), stride, jumps });
        }
    }

    pub fn leave(&mut self) {
        for slot in &mut self.0 {
            match slot {
                // Joined and left within one update: it was never heard.
                Some(link) if link.state == LinkState::Member && link.fade == 0.0 => *slot = None,
                Some(link) if link.state == LinkState::Member => link.state = LinkState::Leaving,
                _ => {}
            }
        }
    }

    /// Leaves every voice, holding the delay and levels that it had there.
    pub fn cut(&mut self, delay_frames: f64, levels: Levels) {
        for link in self.0.iter_mut().flatten().filter(|link| !matches!(link.state, LinkState::Cut { .. })) {
            link.state = LinkState::Cut { delay_frames, levels };
        }
    }

    /// Begins a step that ends on `levels`.
    pub fn advance(&mut self, levels: Levels, strides: Strides) {
        for slot in &mut self.0 {
            let Some(link) = slot else { continue };
            let (goal, stride, levels) = match link.state {
                LinkState::Member => (1.0, link.stride, levels),
                LinkState::Leaving => (0.0, strides.crossfade, levels),
                LinkState::Cut { levels, .. } => (0.0, strides.cut, levels),
            };
            if goal == 0.0 && link.fade == 0.0 {
                *slot = None;
                continue;
            }
            link.fade = approach(link.fade, goal, stride);
            for (ramp, level) in link.ramps.iter_mut().zip(levels) {
                ramp.aim(level * link.fade, link.jumps);
            }
            link.jumps = false;
        }
    }
}
