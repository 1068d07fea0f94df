//! The first half of the build: a binary tree, split from the top by the surface area heuristic.

use glam::Vec4;

use super::Bounds;
use super::bvh::WIDTH;

const BIN_COUNT: usize = 24;
/// Below this depth, primitives are halved by count, which bounds the depth of the tree whatever the mesh.
const MAX_HEURISTIC_DEPTH: usize = 48;
/// Enough depth for two million primitives.
pub(super) const MAX_DEPTH: usize = MAX_HEURISTIC_DEPTH + 21;

/// A facet, as the build sees it.
#[derive(Clone, Copy)]
pub(super) struct BuildPrimitive {
    pub bounds: Bounds,
    pub facet: u32,
}

impl BuildPrimitive {
    /// What primitives can be sorted by: their centre, and their size. Sorting by size lifts the few large faces of a
    /// building out from among its furniture, whose boxes they would otherwise bloat.
    fn keys(&self) -> Vec4 {
        self.bounds.centre().extend(self.bounds.half_area().sqrt().sqrt())
    }
}

/// Some primitives, as a box and a count.
#[derive(Clone, Copy)]
struct Bin {
    bounds: Bounds,
    count: usize,
}

impl Bin {
    const EMPTY: Self = Self { bounds: Bounds::EMPTY, count: 0 };

    fn union(self, other: Self) -> Self {
        Self { bounds: self.bounds.union(other.bounds), count: self.count + other.count }
    }

    fn cost(&self) -> f32 {
        self.bounds.half_area() * self.count.div_ceil(WIDTH) as f32
    }
}

/// Reorders two or more primitives into two groups, and returns the size of the first.
pub(super) fn split(primitives: &mut [BuildPrimitive], depth: usize) -> usize {
    let by_heuristic = if depth < MAX_HEURISTIC_DEPTH { split_cheapest(primitives) } else { None };
    by_heuristic.unwrap_or(primitives.len() / 2)
}

/// `None` if the primitives are all alike.
fn split_cheapest(primitives: &mut [BuildPrimitive]) -> Option<usize> {
    let widen = |(low, high): (Vec4, Vec4), keys: Vec4| (low.min(keys), high.max(keys));
    let (low, high) = primitives.iter().map(BuildPrimitive::keys).fold((Vec4::MAX, Vec4::MIN), widen);
    let bin_count = BIN_COUNT.min(2 * primitives.len());
    let bins_per_key = (bin_count as f32 - 0.5) / (high - low).max(Vec4::splat(f32::EPSILON));
    let bins_of = |primitive: &BuildPrimitive| ((primitive.keys() - low) * bins_per_key).as_usizevec4();

    let mut bins = [[Bin::EMPTY; BIN_COUNT]; 4];
    for primitive in primitives.iter() {
        for (row, bin) in bins.iter_mut().zip(bins_of(primitive).to_array()) {
            row[bin] = row[bin].union(Bin { bounds: primitive.bounds, count: 1 });
        }
    }
    let borders = bins.iter().enumerate().filter_map(|(key, row)| Some((key, cheapest_border(&row[..bin_count])?)));
    let (key, (border, _)) = borders.min_by(|(_, a), (_, b)| a.1.total_cmp(&b.1))?;

    let mut first_count = 0;
    for index in 0..primitives.len() {
        if bins_of(&primitives[index])[key] < border {
            primitives.swap(first_count, index);
            first_count += 1;
        }
    }
    Some(first_count)
}

/// The first bin of the second group, and the cost of the two groups.
fn cheapest_border(bins: &[Bin]) -> Option<(usize, f32)> {
    let mut from_here_on = [Bin::EMPTY; BIN_COUNT + 1];
    for (index, bin) in bins.iter().enumerate().rev() {
        from_here_on[index] = bin.union(from_here_on[index + 1]);
    }
    let mut before = Bin::EMPTY;
    let costs = (1..bins.len()).filter_map(|border| {
        before = before.union(bins[border - 1]);
        (before.count > 0 && bins[border].count > 0).then(|| (border, before.cost() + from_here_on[border].cost()))
    });
    costs.min_by(|a, b| a.1.total_cmp(&b.1))
}
