//! The bake: traces sound from every emitter to every probe, and from every probe back to itself.

mod condense;
mod coverage;
mod decay;
mod monitor;
mod openness;
mod population;
mod ray;
mod receivers;
mod report;
mod tally;
#[cfg(test)]
mod tests;
mod tracer;
mod zones;

use std::time::{Duration, Instant};

use glam::Vec3;
use rayon::prelude::*;

pub use monitor::BakeMonitor;
pub use openness::{Openness, reduced_scattering};
pub use report::BakeReport;

use super::echogram::Echogram;
use super::{Geometry, Placement, ProbeBundle, Recipe, place};
use crate::Result;
use crate::limits::MAX_PAIRS;
use condense::condense;
use coverage::Coverage;
use receivers::{FreePaths, Receivers, Sphere};
use tracer::{RaySource, Tracer};
use zones::Zones;

/// Purely specular paths of up to this many bounces are left out of the bake and played as taps.
pub const SPECULAR_ORDER: usize = 3;

/// A value for `bake.rays` that gives a rough room about ten times sooner.
pub const DRAFT_RAYS: u32 = 2_000;

/// Goes up when the same recipe would bake differently, which retires cached bundles.
pub(super) const MODEL_VERSION: u32 = 4;

/// The most emitters that the bake adds to those placed, and how far below a probe one stands.
const MAX_ADDED_EMITTERS: usize = 36;
const ADDED_EMITTER_DROP_M: f32 = 0.02;

/// The probes together send this many times as many rays as one emitter, within the limits below.
const OWN_RAYS_FACTOR: u32 = 6;
const MIN_OWN_RAYS: u32 = 128;
const MAX_OWN_RAYS_DIVISOR: u32 = 8;

/// A probe's radius as a ratio of the free path around it. About one ray in 40 passes it between two bounces.
const PROBE_RADIUS_RATIO: f32 = 0.25;
/// A probe's own rays serve no other probe, so there are fewer, and it gathers them with a larger sphere.
const OWN_RADIUS_RATIO: f32 = 0.6;

/// Places probes and emitters where the recipe gives none, and traces the room. The result depends on the recipe alone.
pub fn bake(recipe: Recipe, monitor: &BakeMonitor) -> Result<ProbeBundle> {
    monitor.on_threads(|| bake_in_pool(recipe, monitor))
}

fn bake_in_pool(recipe: Recipe, monitor: &BakeMonitor) -> Result<ProbeBundle> {
    recipe.validate()?;
    let geometry = Geometry::checking(&recipe.mesh, &|| monitor.check())?;
    let placement = place(&recipe, &geometry)?;
    let plan = BakePlan::new(&recipe, &geometry, &placement, monitor)?;
    let tracer = Tracer::new(&recipe, &geometry, &plan.zones, monitor);
    monitor.announce(plan.total_rays(), plan.estimate(&tracer) / monitor.thread_count() as u32);

    let echograms = |source: &RaySource| -> Result<(Vec<Echogram>, f32)> {
        let tally = tracer.trace(source);
        let spheres = source.receivers.spheres.iter().enumerate();
        let echogram = |(probe, sphere): (usize, &Sphere)| {
            monitor.check().map(|()| condense(&tally, probe, sphere.centre.distance(source.position), &recipe.air))
        };
        Ok((spheres.map(echogram).collect::<Result<_>>()?, tally.escaped_fraction))
    };
    let emitters = 0..placement.emitters.len();
    let probes = 0..placement.probes.len();
    let (mut from_emitters, escaped_fractions): (Vec<_>, Vec<_>) =
        emitters.into_par_iter().map(|emitter| echograms(&plan.emitter(emitter))).collect::<Result<_>>()?;
    let own = |probe| Ok(plan.with_probe(probe, echograms)?.0.remove(0));
    let from_probes: Vec<Echogram> = probes.clone().into_par_iter().map(own).collect::<Result<_>>()?;

    let mut added = Vec::new();
    if recipe.emitters.is_none() {
        let mut coverage = Coverage::new(&placement.probes, &from_probes, recipe.air.sound_speed_m_s());
        for (&place, row) in placement.emitters.iter().zip(&from_emitters) {
            coverage.add_emitter(place, row);
        }
        let spare_count = (MAX_PAIRS / probes.len()).saturating_sub(from_emitters.len()).min(MAX_ADDED_EMITTERS);
        while let Some(probe) = coverage.take_most_reverberant().filter(|_| added.len() < spare_count) {
            let position = placement.probes[probe] - ADDED_EMITTER_DROP_M * Vec3::Z;
            added.push(position);
            let seed = [plan.seed, (from_emitters.len() + probes.len()) as u64];
            let source = RaySource { position, free_path_m: plan.own_spheres[probe].1, seed, ..plan.emitter(0) };
            let (row, _) = echograms(&source)?;
            coverage.add_emitter(position, &row);
            from_emitters.push(row);
        }
    }

    let report = BakeReport {
        volume_m3: placement.volume_m3,
        area_m2: recipe.mesh.area_m2(),
        escaped_fraction: (escaped_fractions.iter().sum::<f32>() / escaped_fractions.len().max(1) as f32).min(1.0),
        decay_s: report::mean_decay_s(&from_probes),
        unreached_probes: probes
            .filter(|&probe| from_probes[probe].energy > 0.0)
            .filter(|&probe| from_emitters.iter().all(|row| row[probe].reflected_energy == 0.0))
            .count(),
        rays: plan.emitter_rays,
    };
    let placement = Placement { emitters: [placement.emitters, added].concat(), ..placement };
    Ok(ProbeBundle { recipe, placement, report, from_emitters, from_probes, unknown_sections: Default::default() })
}

/// The emitters divide among them a number of rays that grows with the number of spaces to fill.
fn default_rays(emitter_count: usize, zone_count: usize) -> u32 {
    const RAYS_PER_ZONE: usize = 98_304;
    (RAYS_PER_ZONE * zone_count.clamp(2, 8) / emitter_count.max(1)).clamp(16_384, 98_304) as u32
}

/// The sources of a bake: the emitters, then each probe by itself.
struct BakePlan<'a> {
    placement: &'a Placement,
    seed: u64,
    emitter_rays: u32,
    own_rays: u32,
    zones: Zones,
    receivers: Receivers,
    emitter_free_paths_m: Vec<f32>,
    /// The sphere with which each probe hears itself, and the RMS free path around the probe.
    own_spheres: Vec<(Sphere, f32)>,
}

impl<'a> BakePlan<'a> {
    fn new(recipe: &Recipe, geometry: &Geometry, placement: &'a Placement, monitor: &BakeMonitor) -> Result<Self> {
        let Placement { probes, emitters, .. } = placement;
        let spheres = |&probe| {
            monitor.check()?;
            let free_paths = FreePaths::new(geometry, probe);
            Ok((free_paths.sphere(PROBE_RADIUS_RATIO), (free_paths.sphere(OWN_RADIUS_RATIO), free_paths.free_path_m())))
        };
        let (spheres, own_spheres) = probes.par_iter().map(spheres).collect::<Result<(Vec<_>, Vec<_>)>>()?;
        let zones = Zones::new(geometry, probes);
        let emitter_rays = recipe.bake.rays.unwrap_or_else(|| default_rays(emitters.len(), zones.count()));
        let own_rays = emitter_rays.saturating_mul(OWN_RAYS_FACTOR) / probes.len().max(1) as u32;
        Ok(Self {
            placement,
            seed: recipe.bake.seed,
            emitter_rays,
            own_rays: own_rays.min(emitter_rays / MAX_OWN_RAYS_DIVISOR).max(MIN_OWN_RAYS),
            zones,
            receivers: Receivers::new(spheres),
            emitter_free_paths_m: emitters
                .iter()
                .map(|&emitter| FreePaths::new(geometry, emitter).free_path_m())
                .collect(),
            own_spheres,
        })
    }

    fn emitter(&self, emitter: usize) -> RaySource<'_> {
        RaySource {
            position: self.placement.emitters[emitter],
            free_path_m: self.emitter_free_paths_m[emitter],
            ray_count: self.emitter_rays,
            seed: [self.seed, emitter as u64],
            receivers: &self.receivers,
            receiver_zones: &self.zones.of_probes,
            has_taps: true,
        }
    }

    fn with_probe<T>(&self, probe: usize, use_source: impl FnOnce(&RaySource) -> T) -> T {
        let (sphere, free_path_m) = self.own_spheres[probe];
        use_source(&RaySource {
            position: sphere.centre,
            free_path_m,
            ray_count: self.own_rays,
            seed: [self.seed, (self.placement.emitters.len() + probe) as u64],
            receivers: &Receivers::new(vec![sphere]),
            receiver_zones: &self.zones.of_probes[probe..=probe],
            has_taps: false,
        })
    }

    fn ray_counts(&self) -> [u64; 2] {
        let Placement { probes, emitters, .. } = self.placement;
        [emitters.len() as u64 * u64::from(self.emitter_rays), probes.len() as u64 * u64::from(self.own_rays)]
    }

    fn total_rays(&self) -> u64 {
        self.ray_counts().iter().sum()
    }

    /// The time on one thread, from a few rays of a few sources of each kind.
    fn estimate(&self, tracer: &Tracer) -> Duration {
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
        let from_emitter = mean(self.placement.emitters.len(), &|emitter| seconds_per_ray(&self.emitter(emitter)));
        let from_probe = mean(self.placement.probes.len(), &|probe| self.with_probe(probe, seconds_per_ray));
        let [emitter_rays, probe_rays] = self.ray_counts();
        Duration::from_secs_f64(from_emitter * emitter_rays as f64 + from_probe * probe_rays as f64)
    }
}
