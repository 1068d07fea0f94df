//! A rough division of the probes into spaces, by which rays are shared out. It affects noise, never the mean.

use glam::Vec3;

use crate::room::Geometry;

const MAX_ZONES: usize = 64;
/// A corridor is divided too, though one end sees the other.
const MAX_RADIUS_M: f32 = 15.0;
/// The size that [`Zone::THROUGH_WALL`] is given, as a share of all probes.
const THROUGH_WALL_SIZE: f32 = 0.1;

/// The zone of the last probe that a ray passed.
#[derive(Clone, Copy, PartialEq)]
pub struct Zone(u8);

impl Zone {
    /// For a ray that has passed no probe since it went through a surface.
    pub const THROUGH_WALL: Self = Self(0);

    pub fn index(self) -> usize {
        self.0.into()
    }
}

pub struct Zones {
    centres: Vec<Vec3>,
    pub of_probes: Vec<Zone>,
    /// The share of the probes in each zone.
    pub sizes: Vec<f32>,
}

impl Zones {
    /// A probe that sees no zone's centre becomes one.
    pub fn new(geometry: &Geometry, probes: &[Vec3]) -> Self {
        let mut centres: Vec<Vec3> = Vec::new();
        for &probe in probes {
            let serves = |&centre: &Vec3| centre.distance(probe) < MAX_RADIUS_M && geometry.is_clear(centre, probe);
            if centres.len() < MAX_ZONES && !centres.iter().any(serves) {
                centres.push(probe);
            }
        }
        let mut zones = Self { sizes: vec![0.0; centres.len() + 1], centres, of_probes: Vec::new() };
        zones.of_probes = probes.iter().map(|&probe| zones.at(geometry, probe)).collect();
        zones.sizes[Zone::THROUGH_WALL.index()] = THROUGH_WALL_SIZE;
        for zone in &zones.of_probes {
            zones.sizes[zone.index()] += (probes.len() as f32).recip();
        }
        zones
    }

    /// The zone with the nearest centre in sight, or else the nearest.
    pub fn at(&self, geometry: &Geometry, position: Vec3) -> Zone {
        let mut nearest: Vec<(u8, Vec3)> = (1..).zip(self.centres.iter().copied()).collect();
        nearest.sort_by(|(_, a), (_, b)| a.distance_squared(position).total_cmp(&b.distance_squared(position)));
        let in_sight = nearest.iter().find(|(_, centre)| geometry.is_clear(position, *centre));
        in_sight.or(nearest.first()).map_or(Zone::THROUGH_WALL, |&(index, _)| Zone(index))
    }
}
