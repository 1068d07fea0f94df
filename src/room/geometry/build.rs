//! Builds the wide hierarchy: a binary tree, collapsed in the way that costs a random ray least.
//!
//! The collapse is the dynamic programme of Ylitie, Karras and Laine, "Efficient Incoherent Ray Traversal on GPUs
//! Through Compressed Wide BVHs" (2017).

use std::ops::Range;

use super::bvh::{Bvh, ChildRef, Node, WIDTH};
use super::facet::{Facet, FacetPacket};
use super::split::{BuildPrimitive, split};
use super::{Bounds, CancelCheck};
use crate::Result;

/// The time to test a packet, against 1 for a node.
const PACKET_COST: f32 = 1.0;
/// Fewer facets than this are never split, or most of every packet would be empty.
const MIN_SPLIT: usize = 5;

pub(super) fn build(facets: &[Facet], margin_m: f32, check: CancelCheck) -> Result<Bvh> {
    // Twice the margin, to cover the rounding of the box test too.
    let primitive =
        |(facet, index): (&Facet, u32)| BuildPrimitive { bounds: facet.bounds().grown(2.0 * margin_m), facet: index };
    let mut builder = BvhBuilder {
        facets,
        margin_m,
        primitives: facets.iter().zip(0..).map(primitive).collect(),
        branches: Vec::new(),
        bvh: Bvh { root: ChildRef::default(), nodes: Vec::new(), packets: Vec::new() },
    };
    let root = builder.grow(0..facets.len(), 0, check)?;
    Ok(Bvh { root: builder.emit(root), ..builder.bvh })
}

/// A subtree of the binary tree.
struct Branch {
    bounds: Bounds,
    primitives: Range<usize>,
    halves: Option<[usize; 2]>,
    /// At index `n`, the subtree's least cost when it may fill `n + 1` lanes of its parent.
    costs: [f32; WIDTH],
}

struct BvhBuilder<'a> {
    facets: &'a [Facet],
    margin_m: f32,
    primitives: Vec<BuildPrimitive>,
    branches: Vec<Branch>,
    bvh: Bvh,
}

impl BvhBuilder<'_> {
    fn grow(&mut self, primitives: Range<usize>, depth: usize, check: CancelCheck) -> Result<usize> {
        check()?;
        let bounds = self.primitives[primitives.clone()]
            .iter()
            .fold(Bounds::EMPTY, |all, primitive| all.union(primitive.bounds));
        let packet_cost = if primitives.len() <= WIDTH { PACKET_COST * bounds.half_area() } else { f32::INFINITY };
        let mut branch = Branch { bounds, primitives: primitives.clone(), halves: None, costs: [packet_cost; WIDTH] };
        if primitives.len() >= MIN_SPLIT {
            let middle = primitives.start + split(&mut self.primitives[primitives.clone()], depth);
            let halves = [
                self.grow(primitives.start..middle, depth + 1, check)?,
                self.grow(middle..primitives.end, depth + 1, check)?,
            ];
            branch.halves = Some(halves);
            branch.costs[0] = packet_cost.min(bounds.half_area() + self.divide_lanes(halves, WIDTH).1);
            for lanes in 2..=WIDTH {
                branch.costs[lanes - 1] = branch.costs[0].min(self.divide_lanes(halves, lanes).1);
            }
        }
        self.branches.push(branch);
        Ok(self.branches.len() - 1)
    }

    /// How many of `lanes` the first half should get, and what both then cost.
    fn divide_lanes(&self, halves: [usize; 2], lanes: usize) -> (usize, f32) {
        let [first, second] = halves.map(|half| &self.branches[half].costs);
        let options = (1..lanes).map(|given| (given, first[given - 1] + second[lanes - given - 1]));
        options.min_by(|a, b| a.1.total_cmp(&b.1)).unwrap_or((1, f32::INFINITY))
    }

    /// Adds a branch to the hierarchy as one packet or one node.
    fn emit(&mut self, branch: usize) -> ChildRef {
        let Branch { ref primitives, halves, .. } = self.branches[branch];
        match halves.filter(|_| primitives.len() > WIDTH) {
            Some(halves) => {
                let mut children = Vec::new();
                self.emit_halves(halves, WIDTH, &mut children);
                self.bvh.nodes.push(Node::new(&children));
                ChildRef::to_node(self.bvh.nodes.len() - 1)
            }
            None => {
                let facets =
                    self.primitives[primitives.clone()].iter().map(|primitive| &self.facets[primitive.facet as usize]);
                self.bvh.packets.push(FacetPacket::new(facets, self.margin_m));
                ChildRef::to_packet(self.bvh.packets.len() - 1)
            }
        }
    }

    fn emit_halves(&mut self, halves: [usize; 2], lanes: usize, children: &mut Vec<(Bounds, ChildRef)>) {
        let (first_lanes, _) = self.divide_lanes(halves, lanes);
        for (half, lanes) in halves.into_iter().zip([first_lanes, lanes - first_lanes]) {
            let Branch { bounds, halves, costs, .. } = self.branches[half];
            match halves.filter(|_| costs[lanes - 1] < costs[0]) {
                Some(halves) => self.emit_halves(halves, lanes, children),
                None => children.push((bounds, self.emit(half))),
            }
        }
    }
}
