//! Plays one source's early reflections on the audio thread, as taps that glide along its delay line.
//!
//! A list of paths says only which image sources are audible, and their gains. Each tap's delay, direction and level
//! come from its image source and the present positions, so motion is smooth however late or rarely the lists arrive.

mod aim_smoother;
mod feed;
mod flight;
mod group;
mod line;
mod resting;
mod tap;
#[cfg(test)]
mod tests;

use fearless_simd::{Level, Simd, dispatch};
use glam::{Quat, Vec3};

use self::aim_smoother::AimSmoother;
use self::feed::TailFeed;
use self::group::{GROUP_TAPS, GroupSignals, TapGroup};
use self::line::SplineLine;
use self::tap::{Tap, TapContext, TapState};
use super::Directivity;
use super::reflections::{MAX_PATHS, Reflections};
use crate::dsp::bus::TickBus;
use crate::dsp::ramp::{self, Piece};
use crate::dsp::{CUT_S, SILENT_TICK, STEP_FRAMES, TICK_FRAMES, Tick, is_silent};
use crate::room::{Room, RoomControls};
use crate::space::Pose;
use crate::space::beds::BedLayout;

pub use resting::{RestingTapPlayer, RestingTaps};

/// Taps for two lists of paths, since a cut plays two positions at once.
const GROUP_COUNT: usize = 2 * MAX_PATHS / GROUP_TAPS;
/// On loudspeakers, so many of the strongest paths are points, and one stays a point down to the second rank. The others
/// join the tail, since at rest a response for each speaker would cost twice what all else does.
const POINT_RANKS: [usize; 2] = [6, 8];
const FADE_S: f32 = 0.02;
/// Designing a filter takes long enough that many at once would make a block late. The strongest paths come first.
const MAX_NEW_TAPS_PER_STEP: usize = 8;
/// The time that the lowest shelf of a tap's filter takes to ring out.
const FILTER_RING_S: f32 = 0.03;
/// The line holds the longest pre-delay and this many crossings of the room. A later reflection is left out.
const LINE_DIAGONALS: f32 = 8.0;
const LINE_S: std::ops::RangeInclusive<f32> = 1.0..=4.0;
/// A source that has been silent for this long is not just pausing between words.
const DORMANT_S: f32 = 0.25;
/// After a cut, a list that was made for positions farther off than this belongs to the time before.
const STALE_M: f32 = 1.0;

/// Where things will be in 256 frames, and how the room is to sound then.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct TapAim {
    pub source: Pose,
    pub listener: Vec3,
    pub directivity: Directivity,
    /// All but `direct_db`, the high-pass and the low-pass act on the taps.
    pub controls: RoomControls,
    /// The gain of what passes straight through walls.
    pub direct_gain: f32,
    /// Without propagation delay, the straight-line arrival is at time zero.
    pub propagation_delay: bool,
    /// Loudspeakers and the orientation that they turn with, if the strongest paths are to be points between them.
    /// From one layout to another there must be a step with none.
    pub speakers: Option<(BedLayout, Quat)>,
}

/// Where a player's taps go.
pub struct TapBuses<'a> {
    /// Third-order ambisonics in the room's axes. Without it these taps are paused, and their filters take 30 ms to
    /// fill again.
    pub ambisonic: Option<&'a mut TickBus>,
    /// The loudspeakers' channels, for the taps that are points.
    pub panned: &'a mut TickBus,
}

/// Plays one source's reflections. No tap, nor the tail's feed, comes sooner than 15 frames after the input.
pub struct TapPlayer {
    line: SplineLine,
    /// The first has the taps that are points between loudspeakers.
    groups: Vec<TapGroup>,
    signals: GroupSignals,
    feed: TailFeed,
    aim_smoother: AimSmoother,
    paths: Reflections,
    /// Whether the taps have yet to be matched with `paths`.
    are_paths_new: bool,
    /// Set from a cut until a list for the new position is playing.
    pending_cut: Option<PendingCut>,
    /// After a jump to a longer pre-delay, how long until the taps would read only what they have not played yet.
    held_frames: f32,
    fade_steps: u32,
    cut_steps: u32,
    /// Whether steps have been left out while the player was silent, so that the taps are not where the aim is.
    is_behind: bool,
    /// Whether the next step would repeat this one.
    will_repeat: bool,
    /// Whether this step repeats the last one.
    is_steady: bool,
    /// Whole ticks of silent input, in frames; and how many of those it takes for the output to be silent too.
    silent_frames: usize,
    ring_frames: usize,
    filter_ring_frames: usize,
    dormant_frames: usize,
    is_tick_silent: bool,
    /// How many groups, from the first, have played since they were last silenced.
    played_count: usize,
    simd_level: Level,
}

#[derive(Clone, Copy)]
struct PendingCut {
    fade_steps: u32,
    lists_since: u32,
}

impl TapPlayer {
    pub fn new(rate_hz: u32, room: &Room) -> Self {
        let frames_per_s = rate_hz as f32;
        let sound_speed_m_s = room.recipe().air.sound_speed_m_s();
        let crossings_s = LINE_DIAGONALS * room.geometry().bounds().size().length() / sound_speed_m_s;
        let line_s = (1e-3 * RoomControls::MAX_PREDELAY_MS + crossings_s).clamp(*LINE_S.start(), *LINE_S.end());
        let line = SplineLine::new((line_s * frames_per_s) as usize);
        let steps = |time_s: f32| ramp::fade_steps(time_s, rate_hz) as u32;
        Self {
            aim_smoother: AimSmoother::new(frames_per_s, sound_speed_m_s, line.longest_delay_frames()),
            line,
            groups: (0..=GROUP_COUNT).map(|index| TapGroup::new(rate_hz, index == 0)).collect(),
            signals: GroupSignals([SILENT_TICK; GROUP_TAPS]),
            feed: TailFeed::default(),
            paths: Reflections::default(),
            are_paths_new: false,
            pending_cut: None,
            held_frames: 0.0,
            fade_steps: steps(FADE_S),
            cut_steps: steps(CUT_S),
            is_behind: false,
            will_repeat: false,
            is_steady: false,
            silent_frames: usize::MAX,
            ring_frames: 0,
            filter_ring_frames: (FILTER_RING_S * frames_per_s) as usize,
            dormant_frames: (DORMANT_S * frames_per_s) as usize,
            is_tick_silent: true,
            played_count: 0,
            simd_level: Level::new(),
        }
    }

    /// Forgets the signal, the paths and the aim. The next aim and paths apply at once.
    pub fn reset(&mut self) {
        self.line.reset();
        for group in &mut self.groups {
            group.reset();
        }
        self.aim_smoother.reset();
        self.paths.set(Vec3::ZERO, Vec3::ZERO, []);
        self.feed = TailFeed::default();
        self.pending_cut = None;
        self.held_frames = 0.0;

        self.will_repeat = false;
        self.silent_frames = usize::MAX;
        self.ring_frames = 0;
        self.is_tick_silent = true;
    }

    /// Clears a little of the line, in a step in which the player is not in use, so that the next reset is quick.
    pub fn scrub(&mut self) {
        const FRAMES_PER_STEP: usize = 4_096;
        self.line.scrub(FRAMES_PER_STEP);
    }

    /// From the next step on, taps that are not in `paths` fade out and new ones fade in, in 20 ms.
    pub fn set_paths(&mut self, paths: &Reflections) {
        if paths.paths() != self.paths.paths() || self.pending_cut.is_some() {
            self.are_paths_new = true;
        }
        self.paths.clone_from(paths);
        if let Some(pending_cut) = &mut self.pending_cut {
            pending_cut.lists_since += 1;
        }
    }

    /// Begins a step that glides to `aim`. A move or a change of timing that is too large to glide is a cut.
    pub fn begin_step(&mut self, aim: &TapAim) {
        self.aim_smoother.aim(aim);
        self.is_steady = self.will_repeat && !self.are_paths_new && self.aim_smoother.is_steady();
        let is_silent = !self.is_ringing();
        self.is_behind = is_silent && self.aim_smoother.is_gliding() && !self.are_paths_new;
        if !self.is_steady && !self.is_behind {
            self.step(is_silent);
        }
    }

    /// Whether this step changes nothing.
    pub fn is_steady(&self) -> bool {
        self.is_steady
    }

    /// Whether the source has been silent for so long that its paths need hardly be kept up.
    pub fn is_dormant(&self) -> bool {
        self.silent_frames > self.ring_frames + self.dormant_frames
    }

    /// Whether the line holds nothing but silence.
    pub fn is_empty(&self) -> bool {
        self.is_tick_silent && self.silent_frames > self.line.length_frames()
    }

    /// Describes the ambisonic taps, which must be steady.
    pub fn describe(&self, resting: &mut RestingTaps) {
        resting.taps.clear();
        resting.taps.extend(self.groups[1..].iter().flat_map(TapGroup::resting_taps).take(MAX_PATHS));
        resting.feed_delay_frames = self.feed.longest_delay_frames();
        resting.ring_frames = self.ring_frames;
    }

    /// Makes the next aim a jump: the old position fades out in 10 ms, and the new one in as soon as its paths are set.
    pub fn cut(&mut self) {
        self.aim_smoother.cut();
    }

    /// Whether the player may still sound without more input.
    pub fn is_ringing(&self) -> bool {
        self.silent_frames <= self.ring_frames || !self.is_tick_silent
    }

    /// For how long the player sounds after its input, as things stand.
    pub fn tail_frames(&self) -> usize {
        self.ring_frames
    }

    /// Adds the reflections of `dry` to `buses`, and `dry` to `tail_feed`, delayed.
    pub fn process(&mut self, piece: &Piece, dry: &Tick, buses: TapBuses, tail_feed: &mut Tick) {
        let frames = piece.frames.clone();
        // What the filters still hold would otherwise come out when the taps play again, wherever that piece begins.
        let playing_count = if !self.is_ringing() { 0 } else { self.group_count_for(&buses) };
        for group in self.groups.iter_mut().take(self.played_count).skip(playing_count) {
            group.silence();
        }
        self.played_count = self.played_count.min(playing_count);
        self.is_tick_silent &= is_silent(&dry[frames.clone()]);
        if !self.is_tick_silent && std::mem::take(&mut self.is_behind) {
            self.step(true);
        }
        // Once the whole line is silent, it need not even be written.
        let is_empty = self.is_empty();
        if !is_empty {
            dispatch!(self.simd_level, simd => self.play(simd, piece, dry, buses, tail_feed));
        }
        if frames.end == TICK_FRAMES {
            if !is_empty {
                self.line.end_tick();
            }
            self.silent_frames = if self.is_tick_silent { self.silent_frames.saturating_add(TICK_FRAMES) } else { 0 };
            self.is_tick_silent = true;
        }
    }

    fn group_count_for(&self, buses: &TapBuses) -> usize {
        if buses.ambisonic.is_some() { self.groups.len() } else { 1 }
    }

    #[inline(always)]
    fn play<S: Simd>(&mut self, simd: S, piece: &Piece, dry: &Tick, buses: TapBuses, tail_feed: &mut Tick) {
        self.line.write(simd, piece.frames.clone(), dry);
        if !self.is_ringing() || self.aim_smoother.is_unstarted() {
            return;
        }
        self.feed.play(simd, piece, &self.line, tail_feed);
        self.played_count = self.group_count_for(&buses);
        self.groups[0].play(simd, piece, &self.line, &mut self.signals, buses.panned);
        if let Some(bus) = buses.ambisonic {
            for group in &mut self.groups[1..] {
                group.play(simd, piece, &self.line, &mut self.signals, bus);
            }
        }
    }

    /// With `jump`, which is for a silent player, everything is at its target at once.
    fn step(&mut self, jump: bool) {
        let Some(step) = self.aim_smoother.step(!self.feed.is_crossfading(), jump) else { return };
        let cut_steps = step.is_cut.then_some(if jump { 0 } else { self.cut_steps });
        if let Some(fade_steps) = cut_steps {
            for tap in self.taps().filter(|tap| tap.state != TapState::Free) {
                tap.state = TapState::Frozen;
                tap.fade.ramp_to(0.0, fade_steps);
            }
            self.pending_cut = Some(PendingCut { fade_steps, lists_since: 0 });
        }
        self.held_frames = (self.held_frames - STEP_FRAMES as f32).max(0.0) + step.added_predelay_frames;
        let is_held = self.held_frames > STEP_FRAMES as f32;
        if is_held {
            self.are_paths_new = true;
        } else if self.are_paths_new || step.is_cut || step.is_spectrum_new {
            self.match_paths(&step.context);
        }
        if let Some(pending_cut) = &mut self.pending_cut {
            pending_cut.fade_steps = self.cut_steps;
        }
        self.feed.step(&step.context, cut_steps, is_held);
        for group in &mut self.groups {
            group.step(&step.context);
        }

        let mut longest_frames = self.feed.longest_delay_frames();
        let mut is_steady = self.feed.is_steady();
        for tap in self.taps().filter(|tap| tap.state != TapState::Free) {
            longest_frames = longest_frames.max(tap.delay.longest());
            is_steady = is_steady && tap.is_steady();
        }
        self.ring_frames = longest_frames as usize + self.filter_ring_frames;
        self.will_repeat = is_steady;
    }

    /// Gives each path its tap, and fades out the taps that have none.
    fn match_paths(&mut self, TapContext { aim, jump, .. }: &TapContext) {
        let apart_m = self.paths.source.distance(aim.source.position) + self.paths.listener.distance(aim.listener);
        self.are_paths_new = false;
        // Only one list can have been under way at the cut, so the second is trusted wherever it was made.
        if self.pending_cut.is_some_and(|pending_cut| apart_m > STALE_M && pending_cut.lists_since < 2) {
            return;
        }
        let is_hurried = *jump || self.pending_cut.is_some();
        let fade_steps = self.pending_cut.take().map_or(self.fade_steps, |pending_cut| pending_cut.fade_steps);
        let is_decay_plain = aim.controls.decay_scale == 1.0 && aim.controls.damping == 0.0;
        let decay_scales = (!is_decay_plain).then(|| aim.controls.decay_scales());
        let paths = self.paths.paths();
        let mut has_tap = [false; MAX_PATHS];
        let [new_point_count, max_point_count] = if aim.speakers.is_some() { POINT_RANKS } else { [0; 2] };
        let (points, others) = self.groups.split_at_mut(1);
        // A path that changes from one kind of tap to the other fades out in one and in in the other.
        let kinds = [
            (points, 0..max_point_count, 0..new_point_count),
            (others, new_point_count..MAX_PATHS, new_point_count..MAX_PATHS),
        ];
        let mut budget = if is_hurried { MAX_PATHS } else { MAX_NEW_TAPS_PER_STEP };
        for (groups, kept_ranks, new_ranks) in kinds {
            for tap in taps_of(groups).filter(|tap| tap.state == TapState::Following) {
                let mut ranks = kept_ranks.clone().take_while(|&rank| rank < paths.len());
                match ranks.find(|&rank| !has_tap[rank] && paths[rank].is_same_path(&tap.path)) {
                    Some(rank) => {
                        has_tap[rank] = true;
                        tap.follow(&paths[rank], decay_scales.as_ref(), fade_steps);
                    }
                    None => tap.fade.ramp_to(0.0, fade_steps),
                }
            }
            let mut free_taps = taps_of(groups).filter(|tap| tap.state == TapState::Free);
            for rank in new_ranks.take_while(|&rank| rank < paths.len()).filter(|&rank| !has_tap[rank]) {
                // A later step has a new budget, and the taps that are now fading out.
                let Some(tap) = free_taps.next().filter(|_| budget > 0) else {
                    self.are_paths_new = true;
                    break;
                };
                budget -= 1;
                tap.state = TapState::Following;
                tap.follow(&paths[rank], decay_scales.as_ref(), fade_steps);
            }
        }
    }

    fn taps(&mut self) -> impl Iterator<Item = &mut Tap> {
        taps_of(&mut self.groups)
    }
}

fn taps_of(groups: &mut [TapGroup]) -> impl Iterator<Item = &mut Tap> {
    groups.iter_mut().flat_map(|group| &mut group.taps)
}
