//! Which parts of streamed clips the sources need, now and soon.

use std::ops::Range;

use super::Spatializer;
use super::links::LinkState;
use super::signal::{Playback, Signal};
use super::source::Source;
use crate::dsp::STEP_FRAMES;
use crate::dsp::sinc::MAX_REACH;
use crate::streaming::{PAGE_FRAMES, PageCache};

/// How long the disk may take before a dropout is heard.
const READ_AHEAD_S: f64 = 1.0;
/// A step at four times the speed, with the strongest Doppler shift.
const LONGEST_STEP_FRAMES: f64 = 6.0 * STEP_FRAMES as f64;

impl Playback {
    /// The clip's frames that play between two times of the clip clock, with all that the interpolator reaches.
    fn positions(&self, times: Range<f64>) -> Range<i64> {
        let position = |time: f64| ((time - self.start_frame as f64) * self.speed) as i64;
        let reach = MAX_REACH as i64 + 2;
        position(times.start) - reach..position(times.end) + reach
    }
}

/// Each delay that a source is read at in this step: for the room, for the listener, and for the position before a cut.
fn delays_frames(source: &Source) -> impl Iterator<Item = f64> {
    let before_cuts = source.links.iter().filter_map(|link| match link.state {
        LinkState::Cut { delay_frames, .. } => Some(delay_frames),
        LinkState::Member | LinkState::Leaving => None,
    });
    [0.0, source.delay.start_frames].into_iter().chain(before_cuts)
}

impl Spatializer {
    pub fn pages_mut(&mut self) -> &mut PageCache {
        &mut self.signals.pages
    }

    /// Asks for what a playback will need from `time` on, by the clip clock.
    pub fn prefetch(&mut self, playback: &Playback, time: f64) {
        let clip = &self.signals.clips[playback.clip];
        let Some(file) = clip.streamed_file() else { return };
        let positions = playback.positions(time..time + READ_AHEAD_S * f64::from(self.rate_hz));
        let mut frames_ahead = (-positions.start).max(0) as usize;
        for frames in clip.frames_at(positions, playback.looping) {
            self.signals.pages.want(file, frames.clone(), frames_ahead / PAGE_FRAMES);
            frames_ahead += frames.len();
        }
    }

    /// Asks for what the sources are playing, and for the start of each sound, which may be played at any time.
    pub fn prefetch_for_sources(&mut self) {
        for index in 0..self.sources.all().len() {
            let source = &self.sources.all()[index];
            let Some(playback) = self.streamed_playback(source) else { continue };
            let source = *source;
            for delay_frames in delays_frames(&source) {
                self.prefetch(&playback, self.signals.clock.time_at(self.step_frame as f64 - delay_frames));
            }
        }
        for index in 0..self.sounds.len() {
            self.prefetch(&Playback { clip: self.sounds[index].clip, start_frame: 0, speed: 1.0, looping: false }, 0.0);
        }
    }

    pub fn is_starved(&self) -> bool {
        self.sources.all().iter().any(|source| self.lacks_pages(source))
    }

    /// Silences the sources that lack pages for this step. They fade in once the disk has caught up.
    pub fn mute_starved(&mut self) {
        for index in 0..self.sources.all().len() {
            if self.lacks_pages(&self.sources.all()[index]) {
                self.sources.all_mut()[index].gate.opens_frame = (self.step_frame + STEP_FRAMES as i64) as f64;
            }
        }
    }

    fn streamed_playback(&self, source: &Source) -> Option<Playback> {
        match source.signal {
            Signal::Clip(playback) => self.signals.clips[playback.clip].streamed_file().map(|_| playback),
            Signal::Input(_) => None,
        }
    }

    fn lacks_pages(&self, source: &Source) -> bool {
        let Signal::Clip(playback) = source.signal else { return false };
        let clip = &self.signals.clips[playback.clip];
        let Some(file) = clip.streamed_file() else { return false };
        delays_frames(source).any(|delay_frames| {
            let time = self.signals.clock.time_at(self.step_frame as f64 - delay_frames);
            let frames = clip.frames_at(playback.positions(time..time + LONGEST_STEP_FRAMES), playback.looping);
            frames.into_iter().any(|frames| !self.signals.pages.holds(file, frames))
        })
    }
}
