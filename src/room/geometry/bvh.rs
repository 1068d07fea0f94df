//! A bounding volume hierarchy with eight children to a node, which one ray tests at once.

use fearless_simd::f32x8;
use fearless_simd::prelude::*;
use glam::Vec3;

use super::facet::FacetPacket;
use super::stack::{self, Stack, Visit};
use super::{Bounds, Hit};

pub(super) const WIDTH: usize = 8;
/// Stands in for a direction's zero, whose reciprocal would make NaN of a box's side.
const TINY: f32 = 1e-20;

pub(super) type Lanes = [f32; WIDTH];

#[derive(Clone, Debug)]
pub(super) struct Bvh {
    pub root: ChildRef,
    pub nodes: Vec<Node>,
    pub packets: Vec<FacetPacket>,
}

/// The index of a node, or of a packet if the top bit is set.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct ChildRef(pub u32);

impl ChildRef {
    const PACKET: u32 = 1 << 31;

    pub fn to_node(index: usize) -> Self {
        Self(index as u32)
    }

    pub fn to_packet(index: usize) -> Self {
        Self(index as u32 | Self::PACKET)
    }

    #[inline(always)]
    fn is_packet(self) -> bool {
        self.0 & Self::PACKET != 0
    }

    #[inline(always)]
    fn index(self) -> usize {
        (self.0 & !Self::PACKET) as usize
    }
}

#[derive(Clone, Debug)]
#[repr(C, align(32))]
pub(super) struct Node {
    /// The children's boxes, as `[axis][low, high]`. An unused lane has an empty box.
    sides: [[Lanes; 2]; 3],
    children: [ChildRef; WIDTH],
}

impl Node {
    pub fn new(children: &[(Bounds, ChildRef)]) -> Self {
        let child = |lane: usize| children.get(lane).copied().unwrap_or((Bounds::EMPTY, ChildRef::default()));
        let side = |axis: usize, corner: fn(Bounds) -> Vec3| std::array::from_fn(|lane| corner(child(lane).0)[axis]);
        Self {
            sides: std::array::from_fn(|axis| [side(axis, |bounds| bounds.min), side(axis, |bounds| bounds.max)]),
            children: std::array::from_fn(|lane| child(lane).1),
        }
    }

    /// Where the ray enters each box, and a bit for each that it enters before `max_m`.
    #[inline(always)]
    fn intersect<S: Simd>(&self, ray: &SimdRay<S>, max_m: f32x8<S>) -> (f32x8<S>, u32) {
        let entry_m =
            (self.crossing(ray, 0, false).max(self.crossing(ray, 1, false))).max(self.crossing(ray, 2, false).max(0.0));
        let exit_m =
            (self.crossing(ray, 0, true).min(self.crossing(ray, 1, true))).min(self.crossing(ray, 2, true).min(max_m));
        (entry_m, entry_m.simd_le(exit_m).to_bitmask() as u32)
    }

    /// Puts the children in `lanes` on the stack, the nearest last, but for the very nearest, which it returns.
    #[inline(always)]
    fn descend_nearest(&self, entries_m: Lanes, mut lanes: u32, stack: &mut Stack) -> ChildRef {
        let first = take_lane(&mut lanes);
        if lanes == 0 {
            return self.children[first];
        }
        let mut nearest = Visit::new(entries_m[first], self.children[first]);
        let mut pushed = 0;
        while lanes != 0 {
            let lane = take_lane(&mut lanes);
            let other = Visit::new(entries_m[lane], self.children[lane]);
            stack.push_sorted(nearest.max(other), pushed);
            nearest = nearest.min(other);
            pushed += 1;
        }
        nearest.child_ref()
    }

    #[inline(always)]
    fn crossing<S: Simd>(&self, ray: &SimdRay<S>, axis: usize, is_exit: bool) -> f32x8<S> {
        let side = self.sides[axis][usize::from(ray.is_backwards[axis] != is_exit)];
        ray.reciprocal[axis].mul_sub(side, ray.scaled_origin[axis])
    }
}

/// One ray, repeated in every lane.
pub(super) struct SimdRay<S: Simd> {
    pub origin: [f32x8<S>; 3],
    pub direction: [f32x8<S>; 3],
    reciprocal: [f32x8<S>; 3],
    /// The origin times the reciprocal of the direction.
    scaled_origin: [f32x8<S>; 3],
    is_backwards: [bool; 3],
}

impl<S: Simd> SimdRay<S> {
    /// `None` for a ray that is not finite, which could enter even an empty box.
    #[inline(always)]
    fn new(simd: S, origin: Vec3, direction: Vec3) -> Option<Self> {
        let reciprocal = direction.abs().max(Vec3::splat(TINY)).copysign(direction).recip();
        let scaled_origin = origin * reciprocal;
        if !(scaled_origin + direction).element_sum().is_finite() {
            return None;
        }
        Some(Self {
            origin: splat(simd, origin),
            direction: splat(simd, direction),
            reciprocal: splat(simd, reciprocal),
            scaled_origin: splat(simd, scaled_origin),
            is_backwards: [reciprocal.x < 0.0, reciprocal.y < 0.0, reciprocal.z < 0.0],
        })
    }
}

#[inline(always)]
fn splat<S: Simd>(simd: S, vector: Vec3) -> [f32x8<S>; 3] {
    [f32x8::splat(simd, vector.x), f32x8::splat(simd, vector.y), f32x8::splat(simd, vector.z)]
}

/// Clears the lowest bit, and gives its lane.
#[inline(always)]
fn take_lane(lanes: &mut u32) -> usize {
    let lane = lanes.trailing_zeros() as usize % WIDTH;
    *lanes &= lanes.wrapping_sub(1);
    lane
}

impl Bvh {
    #[inline(always)]
    pub fn closest_hit<S: Simd>(&self, simd: S, origin: Vec3, direction: Vec3, max_m: f32) -> Option<Hit> {
        let ray = SimdRay::new(simd, origin, direction)?;
        let mut slots = stack::slots();
        let mut stack = Stack::new(&mut slots);
        let mut nearest_m = max_m;
        let mut nearest = None;
        let mut child_ref = self.root;
        'walk: loop {
            if child_ref.is_packet() {
                let packet = &self.packets[child_ref.index()];
                let (distances_m, hits) = packet.intersect(&ray, f32x8::splat(simd, nearest_m));
                if hits.any_true() {
                    let distances_m = hits.select(distances_m, f32x8::splat(simd, f32::INFINITY));
                    nearest_m = distances_m.reduce_min();
                    nearest = Some((packet, distances_m.simd_eq(nearest_m).to_bitmask() as u32));
                }
            } else {
                let node = &self.nodes[child_ref.index()];
                let (entries_m, lanes) = node.intersect(&ray, f32x8::splat(simd, nearest_m));
                if lanes != 0 {
                    child_ref = node.descend_nearest(entries_m.to_array(), lanes, &mut stack);
                    continue;
                }
            }
            while let Some(visit) = stack.pop() {
                if visit.entry_m() < nearest_m {
                    child_ref = visit.child_ref();
                    continue 'walk;
                }
            }
            let (packet, mut lanes) = nearest?;
            let triangle = packet.triangle_at(take_lane(&mut lanes), origin + nearest_m * direction);
            return Some(Hit { distance_m: nearest_m, triangle });
        }
    }

    /// Whether the ray meets a facet, given as a packet and a lane, that `counts`. Facets come in no order.
    #[inline(always)]
    pub fn any_hit<S: Simd>(
        &self,
        simd: S,
        origin: Vec3,
        direction: Vec3,
        max_m: f32,
        mut counts: impl FnMut(&FacetPacket, usize) -> bool,
    ) -> bool {
        let Some(ray) = SimdRay::new(simd, origin, direction) else { return false };
        let max_m = f32x8::splat(simd, max_m);
        let mut slots = stack::slots();
        let mut stack = Stack::new(&mut slots);
        let mut child_ref = self.root;
        loop {
            if child_ref.is_packet() {
                let packet = &self.packets[child_ref.index()];
                let mut lanes = packet.intersect(&ray, max_m).1.to_bitmask() as u32;
                while lanes != 0 {
                    if counts(packet, take_lane(&mut lanes)) {
                        return true;
                    }
                }
            } else {
                let node = &self.nodes[child_ref.index()];
                let (_, mut lanes) = node.intersect(&ray, max_m);
                if lanes != 0 {
                    child_ref = node.children[take_lane(&mut lanes)];
                    while lanes != 0 {
                        stack.push(Visit::new(0.0, node.children[take_lane(&mut lanes)]));
                    }
                    continue;
                }
            }
            let Some(visit) = stack.pop() else { return false };
            child_ref = visit.child_ref();
        }
    }
}
