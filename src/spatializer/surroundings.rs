//! What a room does to a source's direct sound, eased so that each new answer of the path finder leaves no step.

use glam::Vec3;

use crate::dsp::bands::{BAND_COUNT, Bands};
use crate::dsp::smoothing::OnePole;
use crate::propagation::DirectPath;
use crate::space::Pose;

/// The way that a source's direct sound takes.
pub(super) struct Way {
    /// From the listener towards the last leg.
    pub arrival: Vec3,
    /// From the source along the first leg.
    pub departure: Vec3,
    pub length_m: f32,
    /// `None` in plain sight.
    pub gains: Option<Bands>,
}

/// How a way differs from the straight line.
#[derive(Clone, Copy)]
struct Detour {
    gains: Bands,
    extra_m: f32,
    arrival_bend: Vec3,
    departure_bend: Vec3,
}

impl Detour {
    const NONE: Self =
        Self { gains: [1.0; BAND_COUNT], extra_m: 0.0, arrival_bend: Vec3::ZERO, departure_bend: Vec3::ZERO };

    fn step_towards(&self, target: &Self, pole: OnePole) -> Self {
        Self {
            gains: std::array::from_fn(|band| pole.step(self.gains[band], target.gains[band])),
            extra_m: pole.step(self.extra_m, target.extra_m),
            arrival_bend: pole.step(self.arrival_bend, target.arrival_bend),
            departure_bend: pole.step(self.departure_bend, target.departure_bend),
        }
    }

    fn is_negligible(&self) -> bool {
        const NEGLIGIBLE: f32 = 1e-4;
        let bends = self.arrival_bend.length() + self.departure_bend.length();
        self.extra_m + bends < NEGLIGIBLE && self.gains.iter().all(|gain| (gain - 1.0).abs() < NEGLIGIBLE)
    }
}

/// What the room stage knows about a source.
#[derive(Clone, Copy)]
pub struct Surroundings {
    /// `None` in plain sight.
    pub path: Option<DirectPath>,
    /// How strongly a source here excites the reverb at the listener, beside one at the listener.
    pub target_reverb_gain: f32,
    /// The energy of its reflections and tail at the listener, if the room has said.
    pub target_room_energy: Option<f32>,
    /// The share of its power that goes to its own reflections and tail, and not to the shared reverb.
    pub own_room_share: f32,
    /// The source's and the listener's place when the path was last asked for; `None` if one has jumped since.
    pub surveyed_at: Option<[Vec3; 2]>,
    /// When it began or last jumped. An answer to an earlier question is for another place.
    pub since_frame: i64,
    detour: Option<Detour>,
    reverb_gain: f32,
    room_energy: Option<f32>,
}

impl Default for Surroundings {
    fn default() -> Self {
        Self {
            path: None,
            target_reverb_gain: 1.0,
            target_room_energy: None,
            own_room_share: 0.0,
            surveyed_at: None,
            since_frame: 0,
            detour: None,
            reverb_gain: 1.0,
            room_energy: None,
        }
    }
}

impl Surroundings {
    pub fn reverb_gain(&self) -> f32 {
        self.reverb_gain
    }

    /// Moves a step towards the latest answer, or without one towards `typical_energy`.
    pub(super) fn follow_room_energy(&mut self, typical_energy: f32, pole: OnePole) -> f32 {
        let target = self.target_room_energy.unwrap_or(typical_energy);
        let energy = self.room_energy.get_or_insert(target);
        *energy = pole.step(*energy, target);
        *energy
    }

    pub(super) fn shared_room_gain(&self) -> f32 {
        (1.0 - self.own_room_share).sqrt()
    }

    /// Moves a step towards the latest answer.
    #[inline]
    pub(super) fn follow(&mut self, source: Vec3, listener: &Pose, pole: OnePole) -> Way {
        self.reverb_gain = pole.step(self.reverb_gain, self.target_reverb_gain);
        let offset = source - listener.position;
        let distance_m = offset.length();
        // A source inside the head counts as ahead.
        let straight = if distance_m > 1e-6 { offset / distance_m } else { listener.facing() };
        if self.path.is_none() && self.detour.is_none() {
            return Way { arrival: straight, departure: -straight, length_m: distance_m, gains: None };
        }
        self.follow_detour(source, listener, straight, pole)
    }

    fn follow_detour(&mut self, source: Vec3, listener: &Pose, straight: Vec3, pole: OnePole) -> Way {
        let distance_m = source.distance(listener.position);
        let target = self.path.as_ref().map_or(Detour::NONE, |path| {
            // With its own taps, what passes through the wall is one of them. Without, it must travel with this voice.
            let through = |band: usize| path.transmitted[band] * self.shared_room_gain();
            Detour {
                gains: std::array::from_fn(|band| path.gains[band].hypot(through(band))),
                extra_m: (path.length_m(source, listener.position) - distance_m).max(0.0),
                arrival_bend: path.arrival(source, listener.position) - straight,
                departure_bend: path.departure(source, listener.position) + straight,
            }
        });
        let detour = self.detour.unwrap_or(Detour::NONE).step_towards(&target, pole);
        self.detour = (!detour.is_negligible()).then_some(detour);
        Way {
            arrival: (straight + detour.arrival_bend).normalize_or(straight),
            departure: (detour.departure_bend - straight).normalize_or(-straight),
            length_m: distance_m + detour.extra_m,
            gains: Some(detour.gains),
        }
    }
}
