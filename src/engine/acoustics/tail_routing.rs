//! Which source feeds which tail in a traced room. There are a few for the featured sources, and one that the crowd shares.
//!
//! A tail is built for one featured source, its leader. When there are more sources than tails, the others borrow
//! that of the nearest leader in their space, each at its own delay and level. Half of the tails are kept for sources
//! that have no leader there. Each tail has its own noise, so a stereo pair stays wide.

use std::sync::Arc;

use glam::Vec3;

use super::StepContext;
use super::features::Feature;
use super::feed::Feed;
use crate::Result;
use crate::dsp::band_filter::BandFilterBank;
use crate::dsp::ramp::{self, Piece, Ramp, approach};
use crate::dsp::{SILENT_TICK, Tick};
use crate::propagation::Directivity;
use crate::room::Room;
use crate::spatializer::{Anchor, SourceId, Spatializer};
use crate::tail::{Places, Synthesis, TAIL_CHANNELS, Tail};
use crate::workers::Workers;

const MAX_OWN_TAILS: usize = 8;
/// Beyond this many, only a source that cannot borrow gets one.
const USUAL_TAILS: usize = 4;
/// The shared tail comes first.
const SHARED: usize = 0;
/// Sources this near each other are one, and get one tail.
const SAME_PLACE_M: f32 = 0.02;
/// A tail that was built for a place this near is likely to need no rebuild, so it is better than a silent one.
const NEARBY_M: f32 = 2.0;
const DOOR_WIDTH_M: f32 = 1.1;
/// A borrower stays with its leader until another is this much nearer.
const LOYALTY: f32 = 0.7;
/// A borrower's level is scaled from its leader's by at most 12 dB.
const MAX_BORROWED_GAIN: f32 = 4.0;

/// How one feature is connected to the tails.
#[derive(Clone, Copy, Default)]
struct Route {
    tail: Option<usize>,
    /// Its share of power in each tail, and the resulting gain.
    shares: [f32; MAX_OWN_TAILS + 1],
    gains: [Ramp; MAX_OWN_TAILS + 1],
    borrowed_gain: f32,
    directivity: Directivity,
}

pub struct Tails {
    tails: Vec<Tail<Synthesis>>,
    /// For each tail, the feature that it is built for, and the source that this was playing then.
    leaders: Vec<Option<(usize, SourceId)>>,
    routes: Vec<Route>,
    /// For each feature, its sound on the way to the tails.
    pub feeds: Vec<Tick>,
    /// A source that beams its treble forward sends less of it into the room.
    colours: BandFilterBank,
    crowd_feed: Feed,
    room: Arc<Room>,
}

impl Tails {
    pub fn new(room: &Arc<Room>, feature_count: usize, rate_hz: u32, seed: u64, workers: &Workers) -> Result<Self> {
        let tail_count = 1 + feature_count.min(MAX_OWN_TAILS);
        let tail = |variant| Tail::new(Synthesis::new(room, variant, rate_hz, seed), TAIL_CHANNELS, rate_hz, workers);
        Ok(Self {
            tails: (0..tail_count).map(tail).collect::<Result<_>>()?,
            leaders: vec![None; tail_count],
            routes: vec![Route::default(); feature_count],
            feeds: vec![SILENT_TICK; feature_count],
            colours: BandFilterBank::new(rate_hz, feature_count),
            crowd_feed: Feed::new(rate_hz),
            room: Arc::clone(room),
        })
    }

    pub fn reset(&mut self) {
        self.tails.iter_mut().for_each(Tail::reset);
        self.leaders.fill(None);
        self.routes.fill(Route::default());
        self.colours.reset();
        self.crowd_feed.reset();
    }

    pub fn tail_frames(&self) -> usize {
        self.crowd_feed.delay_frames() + self.tails.iter().map(Tail::tail_frames).max().unwrap_or(0)
    }

    pub fn rebuild_count(&self) -> u64 {
        self.tails.iter().map(Tail::rebuild_count).sum()
    }

    /// Decides which tail each feature feeds.
    pub fn assign(&mut self, features: &[Feature]) {
        for tail in 0..self.leaders.len() {
            let position = self.leader_position(tail, features);
            let twin = position.and_then(|position| self.twin_of(position, features));
            let could_borrow = |position| self.leaders_around(position, features).any(|(other, _)| other < tail);
            let is_surplus = self.leader_count() > USUAL_TAILS && position.is_some_and(could_borrow);
            if position.is_none() || twin != Some(tail) || is_surplus {
                self.leaders[tail] = None;
            }
        }
        for (index, feature) in features.iter().enumerate() {
            let Some((position, source)) = feature.position().zip(feature.source) else { continue };
            let tail = self.twin_of(position, features).or_else(|| {
                let borrowed = self.nearest_leader(index, position, features);
                let may_lead = borrowed.is_none() || self.leader_count() < USUAL_TAILS;
                let free = may_lead.then(|| self.best_free_tail(position, borrowed.is_none())).flatten();
                free.inspect(|&free| self.leaders[free] = Some((index, source))).or(borrowed)
            });
            self.routes[index].tail = tail.or(Some(SHARED));
        }
    }

    fn leader_count(&self) -> usize {
        self.leaders.iter().flatten().count()
    }

    fn leader_position(&self, tail: usize, features: &[Feature]) -> Option<Vec3> {
        let (leader, source) = self.leaders[tail]?;
        features[leader].position().filter(|_| features[leader].source == Some(source))
    }

    /// The first tail whose leader is at `position`.
    fn twin_of(&self, position: Vec3, features: &[Feature]) -> Option<usize> {
        let is_there = |leader: Vec3| leader.distance(position) < SAME_PLACE_M;
        (0..self.tails.len()).find(|&tail| self.leader_position(tail, features).is_some_and(is_there))
    }

    /// Rebuilding a tail changes what still rings in it, so one that rings for another room is never taken.
    fn best_free_tail(&self, position: Vec3, is_needed: bool) -> Option<usize> {
        let own = SHARED + 1..self.tails.len();
        let busy_count =
            own.clone().filter(|&tail| self.leaders[tail].is_some() || self.tails[tail].is_ringing()).count();
        let cost = |tail: &Tail<Synthesis>| match tail.request().and_then(|places| places.source) {
            Some(old) if tail.is_ringing() => self.share_a_space(old, position).then(|| old.distance(position)),
            _ if busy_count < USUAL_TAILS => Some(NEARBY_M),
            _ => is_needed.then_some(f32::MAX),
        };
        let free = own.filter(|&tail| self.leaders[tail].is_none());
        cheapest(free.filter_map(|tail| Some((tail, cost(&self.tails[tail])?))))
    }

    /// Whether two places see each other through more than a door.
    fn share_a_space(&self, a: Vec3, b: Vec3) -> bool {
        let is_clear = |from, to| self.room.geometry().is_clear(from, to);
        let aside = DOOR_WIDTH_M * (b - a).cross(Vec3::Z).normalize_or(Vec3::Y);
        let is_open = |aside: Vec3| is_clear(a, a + aside) && is_clear(a + aside, b + aside);
        is_clear(a, b) && (a.distance(b) < NEARBY_M || is_open(aside) || is_open(-aside))
    }

    /// Their tails, and how far away they are.
    fn leaders_around(&self, position: Vec3, features: &[Feature]) -> impl Iterator<Item = (usize, f32)> {
        (0..self.tails.len()).filter_map(move |tail| {
            let leader = self.leader_position(tail, features)?;
            self.share_a_space(leader, position).then(|| (tail, leader.distance(position)))
        })
    }

    fn nearest_leader(&self, index: usize, position: Vec3, features: &[Feature]) -> Option<usize> {
        let bias = |tail| if self.routes[index].tail == Some(tail) { LOYALTY } else { 1.0 };
        cheapest(self.leaders_around(position, features).map(|(tail, distance_m)| (tail, bias(tail) * distance_m)))
    }

    /// Has the tails that are in use, or still ring, rebuilt for where things are now.
    pub fn exchange(&mut self, step: &StepContext, is_due: bool, spatializer: &Spatializer, features: &[Feature]) {
        self.tails.iter_mut().for_each(|tail| tail.collect(step.may_wait));
        if !is_due {
            return;
        }
        let (listener, controls) = (spatializer.conditions.listener.position, step.controls.of_response());
        let mut placed = spatializer.sources().iter().filter(|source| source.params.anchor != Anchor::Nowhere);
        let has_crowd = placed.any(|source| source.surroundings.own_room_share < 1.0 && source.params.send_gain > 0.0)
            || self.routes.iter().any(|route| route.tail == Some(SHARED));
        for index in 0..self.tails.len() {
            let (leader, tail) = (self.leader_position(index, features), &mut self.tails[index]);
            let source = leader.or(tail.request().and_then(|places| places.source));
            let is_in_use = if index == SHARED { has_crowd } else { leader.is_some() };
            if is_in_use || (tail.is_ringing() && tail.request().is_some()) {
                tail.ask(Places { source, listener, controls });
            }
        }
        self.tails.iter_mut().for_each(|tail| tail.collect(step.may_wait));
    }

    /// Sets the step's gains from the features into the tails. `stride` is how far a crossfade gets in it.
    pub fn aim(&mut self, step: &StepContext, features: &[Feature], stride: f32) {
        self.crowd_feed.begin_step(step);
        self.tails.iter_mut().for_each(Tail::aim);
        for (index, (route, feature)) in self.routes.iter_mut().zip(features).enumerate() {
            let Some(chosen) = route.tail.filter(|_| feature.source.is_some()) else {
                *route = Route { directivity: route.directivity, ..Route::default() };
                continue;
            };
            let is_new = route.shares.iter().all(|&share| share == 0.0);
            let stride = if is_new { 1.0 } else { stride };
            let gain = match self.leaders[chosen].map(|(leader, _)| features[leader].reverb_gain) {
                _ if chosen == SHARED => feature.reverb_gain,
                Some(leader_gain) if leader_gain > 0.0 => (feature.reverb_gain / leader_gain).min(MAX_BORROWED_GAIN),
                _ => 1.0,
            };
            route.borrowed_gain += (gain - route.borrowed_gain) * stride;
            for (tail, (share, ramp)) in route.shares.iter_mut().zip(&mut route.gains).enumerate() {
                *share = approach(*share, f32::from(tail == chosen), stride);
                ramp.aim(share.sqrt() * route.borrowed_gain, is_new);
            }
            if std::mem::replace(&mut route.directivity, feature.directivity) != feature.directivity {
                self.colours.jump(index, &feature.directivity.diffuse_gains());
            }
        }
    }

    /// Adds the tails of `crowd` and of the feeds to `reverb`.
    pub fn process(&mut self, piece: &Piece, crowd: &Tick, reverb: &mut [Tick]) {
        self.colours.process(piece.frames.clone(), &mut self.feeds);
        for (index, tail) in self.tails.iter_mut().enumerate() {
            if index == SHARED {
                self.crowd_feed.process(piece, crowd, &mut tail.input);
            } else {
                ramp::clear(piece.frames.clone(), std::slice::from_mut(&mut tail.input));
            }
            for (route, feed) in self.routes.iter().zip(&self.feeds) {
                route.gains[index].mix(piece, feed, &mut tail.input);
            }
            tail.process(piece, reverb);
        }
    }
}

fn cheapest(costs: impl Iterator<Item = (usize, f32)>) -> Option<usize> {
    costs.min_by(|a, b| a.1.total_cmp(&b.1)).map(|(tail, _)| tail)
}
