//! Follows rays from one source until its sound has died away.
//!
//! Rays travel in batches, a bounce or two at a time; between those rounds the batch is rebalanced. A batch depends only
//! on its seed, and batches are summed in a fixed tree, so the result is the same on any number of threads.

use std::f32::consts::{PI, TAU};
use std::ops::Range;

use fastrand::Rng;
use fearless_simd::{Level, Simd, dispatch};
use fearless_simd_macros::simd;
use glam::{Quat, Vec3};

use super::BakeMonitor;
use super::population::Population;
use super::ray::{History, Outcome, Ray, Surface, dot, random_direction, scaled};
use super::receivers::{Receivers, Segment};
use super::tally::Tally;
use super::zones::{Zone, Zones};
use crate::dsp::bands::{BAND_COUNT, Bands};
use crate::limits::MAX_RESPONSE_S;
use crate::room::echogram::Moments;
use crate::room::{Air, Geometry, Hit, Recipe};
use crate::space::{even_directions, harmonics};

const BATCH_RAYS: u32 = 4_096;
/// A source of gain 1 at 1 m puts this much energy through a sphere around it.
const SOURCE_ENERGY: f32 = 4.0 * PI;
/// A batch ends when every band has fallen to this share of its start.
const QUIET: f32 = 1e-6;
/// Or when it has taken this many segments for each ray that it began with, as in a room that absorbs nothing.
const MAX_SEGMENTS_PER_RAY: u64 = 100;
const REACHES_PER_ROUND: f32 = 1.5;
/// A ray caught in a crack must not hold its round up.
const MAX_BOUNCES_PER_ROUND: usize = 64;
/// Time bins widen with age, so ever fewer rays fill them equally well: half as many after this many rounds.
const ROUNDS_TO_HALVE: f32 = 6.0;
const MIN_POPULATION_SHARE: f32 = 1.0 / 32.0;
const MIN_POPULATION: f32 = 24.0;
/// How far a ray that meets nothing is still heard.
const HORIZON_M: f32 = 1e5;
const GRAZING_COSINE: f32 = 0.005;
const BAND_MEAN: Bands = [1.0 / BAND_COUNT as f32; BAND_COUNT];

/// What all sources of a bake share.
pub struct Tracer<'a> {
    geometry: &'a Geometry,
    zones: &'a Zones,
    monitor: &'a BakeMonitor,
    surfaces: Vec<Surface>,
    air: Air,
}

/// A source, and the probes that listen to it.
pub struct Source<'a> {
    pub position: Vec3,
    /// The size of its surroundings.
    pub reach_m: f32,
    pub ray_count: u32,
    /// The recipe's seed and the source's number.
    pub seed: [u64; 2],
    pub receivers: &'a Receivers,
    /// The zone of each receiver.
    pub receiver_zones: &'a [Zone],
    /// Whether early specular paths are left out, for taps to play.
    pub has_taps: bool,
}

impl<'a> Tracer<'a> {
    pub fn new(recipe: &Recipe, geometry: &'a Geometry, zones: &'a Zones, monitor: &'a BakeMonitor) -> Self {
        Self {
            geometry,
            zones,
            monitor,
            surfaces: recipe.materials.iter().map(Surface::new).collect(),
            air: recipe.air,
        }
    }

    /// The tally is incomplete if the bake is cancelled.
    pub fn trace(&self, source: &Source) -> Tally {
        self.trace_batches(source, 0..source.ray_count.div_ceil(BATCH_RAYS))
    }

    fn trace_batches(&self, source: &Source, batches: Range<u32>) -> Tally {
        if batches.len() <= 1 || self.monitor.is_cancelled() {
            let batch_count = source.ray_count.div_ceil(BATCH_RAYS);
            let ray_count = source.ray_count / batch_count + u32::from(batches.start < source.ray_count % batch_count);
            let tally = self.trace_batch(source, batches.start, ray_count);
            self.monitor.count(ray_count);
            return tally;
        }
        let middle = batches.start.midpoint(batches.end);
        let half = |batches| move || self.trace_batches(source, batches);
        let (first, second) = rayon::join(half(batches.start..middle), half(middle..batches.end));
        first.merged(second)
    }

    pub fn trace_batch(&self, source: &Source, index: u32, ray_count: u32) -> Tally {
        let seed = blake3::hash(bytemuck::bytes_of(&[source.seed[0], source.seed[1], index.into()]));
        let mut batch = Batch {
            tracer: self,
            source,
            random: Rng::with_seed(bytemuck::pod_read_unaligned(&seed.as_bytes()[..8])),
            tally: Tally::new(source.receivers.spheres.len()),
            share: ray_count as f32 / source.ray_count as f32,
            straight_m: source.receivers.spheres.iter().map(|sphere| sphere.centre.distance(source.position)).collect(),
            seconds_per_m: self.air.sound_speed_m_s().recip(),
            touched: Vec::new(),
        };
        batch.run(ray_count);
        batch.tally
    }
}

struct Batch<'a> {
    tracer: &'a Tracer<'a>,
    source: &'a Source<'a>,
    random: Rng,
    tally: Tally,
    /// Of the source's energy.
    share: f32,
    /// From the source to each receiver.
    straight_m: Vec<f32>,
    seconds_per_m: f32,
    touched: Vec<usize>,
}

impl Batch<'_> {
    fn run(&mut self, ray_count: u32) {
        let (level, air_loss_per_m) = (Level::new(), self.tracer.air.energy_loss_per_m());
        let mut population = self.emit(ray_count);
        for round in 1.. {
            let until_m = round as f32 * REACHES_PER_ROUND * self.source.reach_m;
            dispatch!(level, simd => self.advance(simd, &mut population, until_m));
            if population.rays.is_empty() {
                return;
            }
            let mut left = population.energy().into_iter().zip(air_loss_per_m);
            if left.all(|(energy, loss_per_m)| energy * (-loss_per_m * until_m).exp() < QUIET)
                || f64::from(until_m * self.seconds_per_m) > MAX_RESPONSE_S
                || self.tally.segment_count > MAX_SEGMENTS_PER_RAY * u64::from(ray_count)
            {
                self.tally.complete_m = until_m;
                return;
            }
            let share = (1.0 + round as f32 / ROUNDS_TO_HALVE).recip().max(MIN_POPULATION_SHARE);
            population.rebalance((share * ray_count as f32).max(MIN_POPULATION), self.tracer.zones, &mut self.random);
        }
    }

    /// Evenly spread directions, turned at random, are less noisy than independent ones.
    fn emit(&mut self, ray_count: u32) -> Population {
        let turn = Quat::from_rotation_arc(Vec3::Z, random_direction(&mut self.random))
            * Quat::from_rotation_z(TAU * self.random.f32());
        let zone = self.tracer.zones.at(self.tracer.geometry, self.source.position);
        let ray = |direction: Vec3| Ray {
            position: self.source.position,
            direction: (turn * direction).normalize(),
            travelled_m: 0.0,
            energy: [(ray_count as f32).recip(); BAND_COUNT],
            history: History::Straight,
            zone,
        };
        Population::new(even_directions(ray_count as usize).map(ray).collect())
    }

    /// Takes every ray past `until_m`, and drops those that end on the way.
    #[simd]
    fn advance<S: Simd>(&mut self, simd: S, population: &mut Population, until_m: f32) {
        let mut kept = 0;
        'rays: for index in 0..population.rays.len() {
            let mut ray = population.rays[index];
            for _ in 0..MAX_BOUNCES_PER_ROUND {
                if ray.travelled_m >= until_m {
                    break;
                }
                if self.tracer.monitor.is_cancelled() || !self.step(simd, &mut ray, &population.worth) {
                    continue 'rays;
                }
            }
            population.rays[kept] = ray;
            kept += 1;
        }
        population.rays.truncate(kept);
    }

    /// Takes a ray to the next surface and turns it there. Returns whether it goes on.
    #[inline(always)]
    fn step<S: Simd>(&mut self, simd: S, ray: &mut Ray, worth: &Bands) -> bool {
        let geometry = self.tracer.geometry;
        self.tally.segment_count += 1;
        let Some(Hit { distance_m, triangle }) =
            geometry.closest_hit_simd(simd, ray.position, ray.direction, HORIZON_M)
        else {
            self.gather(simd, ray, HORIZON_M);
            if ray.zone != Zone::THROUGH_WALL {
                self.tally.escaped_share += self.share * dot(&ray.energy, &BAND_MEAN);
            }
            return false;
        };
        let normal = geometry.normal(triangle);
        let cosine = normal.dot(ray.direction);
        // The ray stops short on its own line, which is known to be free. A step along the normal could cross the
        // next wall in a sharp corner.
        let gap_m = 2.0 * geometry.surface_gap_m() / cosine.abs().max(GRAZING_COSINE);
        let free_m = (distance_m - gap_m).max(0.0);
        self.gather(simd, ray, free_m);
        let surface = &self.tracer.surfaces[geometry.material_index(triangle)];
        let Some(outcome) = surface.choose(&mut ray.energy, worth, &mut self.random) else { return false };
        ray.position += ray.direction * if outcome == Outcome::Transmitted { distance_m + gap_m } else { free_m };
        ray.travelled_m += distance_m;
        ray.turn(outcome, -cosine.signum() * normal, &mut self.random);
        true
    }

    /// Adds the next `length_m` of a ray to the probes that it passes.
    #[inline(always)]
    fn gather<S: Simd>(&mut self, simd: S, ray: &mut Ray, length_m: f32) {
        let Source { receivers, receiver_zones, has_taps, .. } = *self.source;
        let segment = Segment { start: ray.position, direction: ray.direction, length_m };
        receivers.find_touched(simd, &segment, &mut self.touched);
        if self.touched.is_empty() {
            return;
        }
        let all_harmonics = harmonics::encode(-ray.direction);
        let harmonics: Moments = std::array::from_fn(|index| all_harmonics[index + 1]);
        let (fraction, mut farthest_m) = (self.random.f32(), 0.0);
        for &probe in &self.touched {
            let sphere = &receivers.spheres[probe];
            let Some(heard) = sphere.share_of(&segment, fraction, self.tracer.geometry) else { continue };
            let energy = scaled(&ray.energy, heard * self.share * SOURCE_ENERGY);
            // Timed as if it went to the centre, so that a large sphere makes nothing arrive early.
            let last_leg_m = sphere.centre.distance(ray.position);
            match ray.history {
                History::Straight | History::StraightThrough => {}
                History::Mirrored(_) if has_taps => self.tally.specular_energy[probe] += dot(&energy, &BAND_MEAN),
                History::Mirrored(_) | History::Tail => {
                    let excess_m = ray.travelled_m + last_leg_m - self.straight_m[probe];
                    self.tally.add(probe, excess_m * self.seconds_per_m, &energy, &harmonics);
                }
            }
            if last_leg_m > farthest_m {
                (farthest_m, ray.zone) = (last_leg_m, receiver_zones[probe]);
            }
        }
    }
}
