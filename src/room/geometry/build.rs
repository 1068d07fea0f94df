//! Builds the hierarchy from the top, by the surface area heuristic.

use super::Bounds;
use super::bvh::{Bvh, Link, MAX_DEPTH, Node, WIDTH};
use super::facet::{Facet, FacetPacket};

const BIN_COUNT: usize = 32;

#[derive(Clone, Copy)]
struct Piece {
    bounds: Bounds,
    facet: u32,
}

pub(super) fn build(facets: &[Facet], margin_m: f32) -> Bvh {
    let mut pieces: Vec<Piece> = facets
        .iter()
        .zip(0..)
        .map(|(each, facet)| Piece { bounds: each.bounds().grown(2.0 * margin_m), facet })
        .collect();
    let mut bvh = Bvh { root: Link::default(), nodes: Vec::new(), packets: Vec::new() };
    bvh.root = add(&mut bvh, &mut pieces, facets, margin_m, 0);
    bvh
}

fn around(pieces: &[Piece]) -> Bounds {
    pieces.iter().fold(Bounds::EMPTY, |bounds, piece| bounds.union(piece.bounds))
}

fn add(bvh: &mut Bvh, pieces: &mut [Piece], facets: &[Facet], margin_m: f32, depth: usize) -> Link {
    if pieces.len() <= WIDTH {
        bvh.packets.push(FacetPacket::new(pieces.iter().map(|piece| &facets[piece.facet as usize]), margin_m));
        return Link::to_packet(bvh.packets.len() - 1);
    }
    let must_balance = depth + 8 >= MAX_DEPTH;
    let mut groups = vec![(around(pieces), pieces)];
    while groups.len() < WIDTH {
        let weight = |at: usize| if must_balance { groups[at].1.len() as f32 } else { groups[at].0.half_area() };
        let large = (0..groups.len()).filter(|&at| groups[at].1.len() > WIDTH);
        let Some(largest) = large.max_by(|&a, &b| weight(a).total_cmp(&weight(b))) else { break };
        let (_, group) = groups.swap_remove(largest);
        let middle = if must_balance { None } else { partition(group) }.unwrap_or(group.len() / 2);
        let (low, high) = group.split_at_mut(middle);
        groups.extend([(around(low), low), (around(high), high)]);
    }
    let children: Vec<_> =
        groups.into_iter().map(|(bounds, group)| (bounds, add(bvh, group, facets, margin_m, depth + 1))).collect();
    bvh.nodes.push(Node::new(&children));
    Link::to_node(bvh.nodes.len() - 1)
}

fn partition(pieces: &mut [Piece]) -> Option<usize> {
    let centres = Bounds::around(pieces.iter().map(|piece| piece.bounds.centre()));
    let bin_of = |piece: &Piece, axis: usize| {
        let share = (piece.bounds.centre() - centres.min)[axis] / centres.size()[axis];
        ((share * BIN_COUNT as f32) as usize).min(BIN_COUNT - 1)
    };
    let mut best = (f32::INFINITY, None);
    for axis in 0..3 {
        let mut bins = [(Bounds::EMPTY, 0usize); BIN_COUNT];
        for piece in pieces.iter() {
            let bin = &mut bins[bin_of(piece, axis)];
            *bin = (bin.0.union(piece.bounds), bin.1 + 1);
        }
        let merge = |a: (Bounds, usize), b: (Bounds, usize)| (a.0.union(b.0), a.1 + b.1);
        let mut above = bins;
        (0..BIN_COUNT - 1).rev().for_each(|bin| above[bin] = merge(bins[bin], above[bin + 1]));
        let mut below = bins[0];
        for border in 1..BIN_COUNT {
            let cost: f32 =
                [below, above[border]].iter().map(|side| side.0.half_area() * side.1.div_ceil(WIDTH) as f32).sum();
            if below.1 > 0 && above[border].1 > 0 && cost < best.0 {
                best = (cost, Some((axis, border, below.1)));
            }
            below = merge(below, bins[border]);
        }
    }
    let (axis, border, count) = best.1?;
    pieces.sort_by_key(|piece| bin_of(piece, axis) >= border);
    Some(count)
}
