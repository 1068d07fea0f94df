//! Lets far sources in about the same direction share a voice: steps 1 to 4 of the allocation.

use std::f32::consts::{PI, TAU};

use glam::Vec3;

use super::allocation::{Allocation, Scratch};
use super::settings::Clustering;
use super::source::{Anchor, Source, VoicePriority};
use super::voices::{PolarPosition, Voice, VoiceGroup};

/// The limits are this much wider for staying than for joining, so that a member on the boundary does not flap.
const STAYING_SLACK: f32 = 1.25;
/// Nearer the poles than 60° of elevation, azimuth says little about the angle between two sources.
const STEEP_COSINE: f32 = 0.5;

/// How far from a cluster's centre a source may be, in angle and in distance.
#[derive(Clone, Copy)]
struct ClusterLimits {
    min_cosine: f32,
    distance_ratio: f32,
}

impl ClusterLimits {
    fn new(clustering: &Clustering, slack: f32) -> Self {
        let min_cosine = (clustering.max_angle_deg * slack).to_radians().cos();
        Self { min_cosine, distance_ratio: clustering.max_distance_ratio * slack }
    }

    fn covers(&self, centre: PolarPosition, source: PolarPosition) -> bool {
        centre.direction.dot(source.direction) >= self.min_cosine
            && (source.distance_m - centre.distance_m).abs() <= self.distance_ratio * centre.distance_m
    }
}

fn position_of(source: &Source) -> PolarPosition {
    PolarPosition { direction: source.direct_sound.direction, distance_m: source.direct_sound.distance_m }
}

fn centre_of(voice: &Voice) -> PolarPosition {
    let (direction, length_m) = voice.offset_sum.normalize_and_length();
    PolarPosition { direction, distance_m: length_m / voice.members as f32 }
}

fn is_clusterable(source: &Source) -> bool {
    source.is_audible && source.params.priority == VoicePriority::Clusterable && source.params.anchor == Anchor::Room
}

/// A far source that is in no cluster.
#[derive(Clone, Copy)]
pub(super) struct ClusterCandidate {
    source: usize,
    position: PolarPosition,
    group: VoiceGroup,
    azimuth: f32,
    is_steep: bool,
    is_taken: bool,
}

impl ClusterCandidate {
    fn new(source: usize, position: PolarPosition, group: VoiceGroup) -> Self {
        let Vec3 { x, y, z } = position.direction;
        let is_steep = 1.0 - z * z < STEEP_COSINE * STEEP_COSINE;
        Self { source, position, group, azimuth: y.atan2(x), is_steep, is_taken: false }
    }
}

/// Puts the candidates that are not steep first, by azimuth, and returns how many those are.
fn sort_by_azimuth(candidates: &mut [ClusterCandidate]) -> usize {
    candidates.sort_unstable_by(|a, b| {
        a.is_steep.cmp(&b.is_steep).then(a.azimuth.total_cmp(&b.azimuth)).then(a.source.cmp(&b.source))
    });
    candidates.partition_point(|candidate| !candidate.is_steep)
}

/// The other candidates that can be within `max_angle_deg` of `first`.
///
/// By the haversine formula, sin(angle/2) is at least cos(elevation) sin(azimuth difference/2) for the greater of two
/// elevations, which bounds the azimuths that need a look. Steep candidates are compared with all.
fn neighbours(
    candidates: &[ClusterCandidate],
    level_count: usize,
    first: usize,
    max_angle_deg: f32,
) -> impl Iterator<Item = usize> {
    let window = match candidates[first].is_steep {
        true => PI,
        false => 2.0 * ((0.5 * max_angle_deg.to_radians()).sin() / STEEP_COSINE).min(1.0).asin(),
    };
    let level = &candidates[..level_count];
    let azimuth = candidates[first].azimuth;
    let rank = move |azimuth: f32| level.partition_point(|candidate| candidate.azimuth < azimuth);
    let within = move |turns: f32| rank(azimuth + turns * TAU - window)..rank(azimuth + turns * TAU + window);
    let in_window = [0.0, 1.0, -1.0].into_iter().flat_map(within);
    in_window.chain(level_count..candidates.len()).filter(move |&other| other != first)
}

impl Allocation<'_> {
    pub(super) fn cluster(&mut self, clustering: Option<&Clustering>, scratch: &mut Scratch) {
        self.dismiss_strays(clustering);
        if let Some(clustering) = clustering {
            self.fill_clusters(clustering, scratch);
            self.form_clusters(clustering, scratch);
        }
        // The last member keeps the voice, which already points at it, so no crossfade is needed.
        for voice in self.voices.used_mut() {
            voice.is_cluster &= voice.members >= 2;
        }
    }

    fn cluster_of(&self, source: &Source) -> Option<&Voice> {
        source.links.voice().map(|voice| &self.voices.all[voice]).filter(|voice| voice.is_cluster)
    }

    fn dismiss_strays(&mut self, clustering: Option<&Clustering>) {
        let rules =
            clustering.map(|clustering| (clustering.split_distance_m, ClusterLimits::new(clustering, STAYING_SLACK)));
        for index in 0..self.sources.len() {
            let source = &self.sources[index];
            let Some(cluster) = self.cluster_of(source).filter(|cluster| cluster.members >= 2) else { continue };
            let fits = rules.is_some_and(|(split_distance_m, limits)| {
                source.direct_sound.distance_m > split_distance_m
                    && limits.covers(centre_of(cluster), position_of(source))
            });
            if !(fits && is_clusterable(source) && cluster.group == VoiceGroup::of(&source.params)) {
                self.leave(index);
            }
        }
    }

    /// Moves far sources into clusters that have room, and lists the others as candidates.
    fn fill_clusters(&mut self, clustering: &Clustering, Scratch { candidates, indices: open }: &mut Scratch) {
        let has_room = |voice: &Voice| voice.is_cluster && (1..clustering.max_members).contains(&voice.members);
        open.clear();
        open.extend((0..self.voices.used().len()).filter(|&voice| has_room(&self.voices.all[voice])));
        for &voice in open.iter() {
            self.voices.all[voice].centre = centre_of(&self.voices.all[voice]);
        }
        candidates.clear();
        let limits = ClusterLimits::new(clustering, 1.0);
        for index in 0..self.sources.len() {
            let source = &self.sources[index];
            let is_far = source.direct_sound.distance_m > clustering.merge_distance_m;
            if !(is_far && is_clusterable(source) && source.links.can_join() && self.cluster_of(source).is_none()) {
                continue;
            }
            let position = position_of(source);
            let group = VoiceGroup::of(&source.params);
            let voices = &self.voices.all;
            let closeness = |voice: usize| voices[voice].centre.direction.dot(position.direction);
            let fitting = open.iter().copied().filter(|&voice| {
                limits.covers(voices[voice].centre, position)
                    && voices[voice].group == group
                    && has_room(&voices[voice])
            });
            match fitting.max_by(|&a, &b| closeness(a).total_cmp(&closeness(b))) {
                Some(voice) => self.join(index, voice),
                None => candidates.push(ClusterCandidate::new(index, position, group)),
            }
        }
    }

    fn form_clusters(&mut self, clustering: &Clustering, Scratch { candidates, indices: members }: &mut Scratch) {
        let limits = ClusterLimits::new(clustering, 1.0);
        let level_count = sort_by_azimuth(candidates);
        for first in 0..candidates.len() {
            let first_member = candidates[first];
            if first_member.is_taken {
                continue;
            }
            let matches = neighbours(candidates, level_count, first, clustering.max_angle_deg).filter(|&other| {
                let other = &candidates[other];
                !other.is_taken
                    && limits.covers(first_member.position, other.position)
                    && other.group == first_member.group
            });
            members.clear();
            members.extend(std::iter::once(first).chain(matches).take(clustering.max_members));
            if members.len() < 2 {
                continue;
            }
            for member in members.iter_mut() {
                candidates[*member].is_taken = true;
                *member = candidates[*member].source;
            }
            self.drop_outliers(members, ClusterLimits::new(clustering, STAYING_SLACK));
            if members.len() >= 2 {
                self.create_cluster(members);
            }
        }
    }

    /// Two members can both be near the first and far from the centre, and would be dismissed again at once.
    fn drop_outliers(&self, members: &mut Vec<usize>, staying: ClusterLimits) {
        let mut trial = Voice::default();
        for &member in members.iter() {
            trial.admit(&self.sources[member]);
        }
        let centre = centre_of(&trial);
        members.retain(|&member| staying.covers(centre, position_of(&self.sources[member])));
    }

    fn create_cluster(&mut self, members: &[usize]) {
        let sources = || members.iter().map(|&member| &self.sources[member]);
        let group = VoiceGroup::of(&self.sources[members[0]].params);
        // A member's own voice serves: it glides to the centre as the others fade in, and the budget is not touched.
        let owned =
            sources().filter_map(|source| source.links.voice()).find(|&voice| self.voices.all[voice].group == group);
        let loudness = sources().map(Source::loudness).sum();
        let Some(voice) = owned.or_else(|| self.obtain_voice(members[0], loudness)) else { return };
        self.voices.all[voice].is_cluster = true;
        for &member in members {
            if self.sources[member].links.voice() != Some(voice) {
                self.join(member, voice);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_azimuth_window_finds_every_match_that_all_pairs_would() {
        let mut match_count = 0;
        for seed in 0..40 {
            let mut random = fastrand::Rng::with_seed(seed);
            let max_angle_deg = 1.0 + 89.0 * random.f32().powi(2);
            let mut candidate = |index| {
                let direction = Vec3::from_array([(); 3].map(|()| random.f32() - 0.5)).normalize();
                ClusterCandidate::new(index, PolarPosition { direction, distance_m: 30.0 }, VoiceGroup::default())
            };
            let mut candidates: Vec<ClusterCandidate> = (0..150).map(&mut candidate).collect();
            let level_count = sort_by_azimuth(&mut candidates);
            let limits = ClusterLimits::new(&Clustering { max_angle_deg, ..Clustering::default() }, 1.0);
            for (first, first_member) in candidates.iter().enumerate() {
                let fits =
                    |&other: &usize| other != first && limits.covers(first_member.position, candidates[other].position);
                let mut found: Vec<usize> =
                    neighbours(&candidates, level_count, first, max_angle_deg).filter(fits).collect();
                found.sort_unstable();
                assert_eq!(found, (0..candidates.len()).filter(fits).collect::<Vec<_>>(), "seed {seed}");
                match_count += found.len();
            }
        }
        assert!(match_count > 10_000);
    }
}
