//! Which sources a bake traces, with how many rays, and what listens to each.

use std::time::{Duration, Instant};

use glam::Vec3;
use rayon::prelude::*;

use super::BakeMonitor;
use super::audience::{Audience, ProbeGraph};
use super::receivers::{FreePaths, Receivers, Sphere};
use super::tracer::{RaySource, Tracer};
use super::zones::Zones;
use crate::Result;
use crate::limits::MAX_PAIRS;
use crate::room::placement::MAX_SPACES_OF_A_HOUSE;
use crate::room::{Geometry, Placement, Recipe};

/// The probes together send this many times as many rays as one emitter, within the limits below.
const OWN_RAYS_FACTOR: u32 = 6;
const MIN_OWN_RAYS: u32 = 128;
const MAX_OWN_RAYS_DIVISOR: u32 = 8;

/// A probe's radius as a ratio of the free path around it. About one ray in 40 passes it between two bounces.
const PROBE_RADIUS_RATIO: f32 = 0.25;
/// A probe's own rays serve no other probe, so there are fewer, and it gathers them with a larger sphere.
const OWN_RADIUS_RATIO: f32 = 0.6;

/// In a large building, an emitter's audience is about as many probes as this many spaces have.
const HEARD_SPACES: usize = 24;
const MIN_AUDIENCE: usize = 64;

/// In a large building, each probe has the own rays that it would have as one of this many.
const MAX_SHARING_PROBES: usize = 300;

/// The emitters divide among them a number of rays that grows with the number of spaces to fill.
fn default_rays(emitter_count: usize, zone_count: usize) -> u32 {
    const RAYS_PER_ZONE: usize = 98_304;
    (RAYS_PER_ZONE * zone_count.clamp(2, 8) / emitter_count.max(1)).clamp(16_384, 98_304) as u32
}

/// The sources of a bake: the emitters, then each probe by itself.
pub struct BakePlan<'a> {
    pub placement: &'a Placement,
    pub seed: u64,
    pub emitter_rays: u32,
    own_rays: u32,
    geometry: &'a Geometry,
    zones: Zones,
    receivers: Receivers,
    /// `None` unless the building is so large that each emitter has an audience of its own.
    pub graph: Option<ProbeGraph<'a>>,
    emitter_free_paths_m: Vec<f32>,
    /// The sphere with which each probe hears itself, and the RMS free path around the probe.
    pub own_spheres: Vec<(Sphere, f32)>,
}

impl<'a> BakePlan<'a> {
    pub fn new(
        recipe: &Recipe,
        geometry: &'a Geometry,
        placement: &'a Placement,
        monitor: &BakeMonitor,
    ) -> Result<Self> {
        let Placement { probes, emitters, .. } = placement;
        // The placement's own size is no guide: a large building may be given one emitter, and as many as the user has
        // asked for may all stand in one hall.
        let asked_count = recipe.emitters.as_ref().map(Vec::len).or(recipe.emitter_count).unwrap_or(0);
        let needs_audiences =
            emitters.len() > MAX_SPACES_OF_A_HOUSE.max(asked_count) + 1 || emitters.len() * probes.len() > MAX_PAIRS;
        let audience_size = needs_audiences.then(|| (HEARD_SPACES * probes.len() / emitters.len()).max(MIN_AUDIENCE));
        Self::with_audiences_of(audience_size, recipe, geometry, placement, monitor)
    }

    pub fn with_audiences_of(
        audience_size: Option<usize>,
        recipe: &Recipe,
        geometry: &'a Geometry,
        placement: &'a Placement,
        monitor: &BakeMonitor,
    ) -> Result<Self> {
        let Placement { probes, emitters, .. } = placement;
        let spheres = |&probe| {
            monitor.check()?;
            let free_paths = FreePaths::new(geometry, probe);
            Ok((free_paths.sphere(PROBE_RADIUS_RATIO), (free_paths.sphere(OWN_RADIUS_RATIO), free_paths.free_path_m())))
        };
        let (spheres, own_spheres) = probes.par_iter().map(spheres).collect::<Result<(Vec<_>, Vec<_>)>>()?;
        let zones = if audience_size.is_some() { Zones::undivided(probes) } else { Zones::new(geometry, probes) };
        let emitter_rays = recipe.bake.rays.unwrap_or_else(|| default_rays(emitters.len(), zones.count()));
        let sharing_count = probes.len().clamp(1, audience_size.map_or(usize::MAX, |_| MAX_SHARING_PROBES));
        let own_rays = emitter_rays.saturating_mul(OWN_RAYS_FACTOR) / sharing_count as u32;
        Ok(Self {
            placement,
            seed: recipe.bake.seed,
            emitter_rays,
            own_rays: own_rays.min(emitter_rays / MAX_OWN_RAYS_DIVISOR).max(MIN_OWN_RAYS),
            geometry,
            zones,
            receivers: Receivers::new(spheres),
            graph: audience_size.map(|size| ProbeGraph::new(geometry, probes, size)),
            emitter_free_paths_m: emitters
                .iter()
                .map(|&emitter| FreePaths::new(geometry, emitter).free_path_m())
                .collect(),
            own_spheres,
        })
    }

    /// An emitter, to which every probe listens.
    pub fn emitter(&self, emitter: usize) -> RaySource<'_> {
        RaySource {
            position: self.placement.emitters[emitter],
            free_path_m: self.emitter_free_paths_m[emitter],
            ray_count: self.emitter_rays,
            seed: [self.seed, emitter as u64],
            receivers: &self.receivers,
            receiver_zones: &self.zones.of_probes,
            zones: &self.zones,
            has_taps: true,
            port: None,
        }
    }

    /// Narrows a source that every probe listens to down to its audience, if it has one of its own.
    pub fn with_audience<T>(
        &self,
        source: RaySource,
        use_source: impl FnOnce(&RaySource, Option<&Audience>) -> T,
    ) -> T {
        let Some(graph) = &self.graph else { return use_source(&source, None) };
        let audience = graph.audience_of(source.position);
        let spheres: Vec<Sphere> = audience.listening.iter().map(|&probe| self.receivers.spheres[probe]).collect();
        let zones = &Zones::new(self.geometry, &spheres.iter().map(|sphere| sphere.centre).collect::<Vec<Vec3>>());
        let receivers = &Receivers::new(spheres);
        use_source(&RaySource { receivers, receiver_zones: &zones.of_probes, zones, ..source }, Some(&audience))
    }

    pub fn with_probe<T>(&self, probe: usize, use_source: impl FnOnce(&RaySource) -> T) -> T {
        let (sphere, free_path_m) = self.own_spheres[probe];
        use_source(&RaySource {
            position: sphere.centre,
            free_path_m,
            ray_count: self.own_rays,
            seed: [self.seed, (self.placement.emitters.len() + probe) as u64],
            receivers: &Receivers::new(vec![sphere]),
            receiver_zones: &self.zones.of_probes[probe..=probe],
            zones: &self.zones,
            has_taps: false,
            port: None,
        })
    }

    /// The emitters whose sound tells of a leak: those within walls, and not on the ground around them. If none is, all.
    pub fn emitters_indoors(&self) -> Vec<usize> {
        /// In the inner corner of an L-shaped house, walls stand in three quarters of all directions.
        const MIN_WALLED_FRACTION: f32 = 0.8;
        let emitters = &self.placement.emitters;
        let indoors: Vec<usize> = (0..emitters.len())
            .filter(|&index| self.geometry.walled_fraction(emitters[index]) > MIN_WALLED_FRACTION)
            .collect();
        if indoors.is_empty() { (0..emitters.len()).collect() } else { indoors }
    }

    pub fn ray_counts(&self) -> [u64; 2] {
        let Placement { probes, emitters, .. } = self.placement;
        [emitters.len() as u64 * u64::from(self.emitter_rays), probes.len() as u64 * u64::from(self.own_rays)]
    }

    pub fn total_rays(&self) -> u64 {
        self.ray_counts().iter().sum()
    }

    /// The time on one thread, from a few rays of a few sources of each kind.
    pub fn estimate(&self, tracer: &Tracer) -> Duration {
        const TRIAL_SOURCES: usize = 3;
        const TRIAL_RAYS: u32 = 256;
        let seconds_per_ray = |source: &RaySource| {
            let start = Instant::now();
            tracer.trace_batch(source, 0, TRIAL_RAYS);
            start.elapsed().as_secs_f64() / f64::from(TRIAL_RAYS)
        };
        let mean = |count: usize, time: &dyn Fn(usize) -> f64| {
            let tried = count.min(TRIAL_SOURCES);
            (0..tried).map(|trial| time(trial * count / tried) / tried as f64).sum::<f64>()
        };
        let of_emitter = |emitter| self.with_audience(self.emitter(emitter), |source, _| seconds_per_ray(source));
        let from_emitter = mean(self.placement.emitters.len(), &of_emitter);
        let from_probe = mean(self.placement.probes.len(), &|probe| self.with_probe(probe, seconds_per_ray));
        let [emitter_rays, probe_rays] = self.ray_counts();
        Duration::from_secs_f64(from_emitter * emitter_rays as f64 + from_probe * probe_rays as f64)
    }
}
