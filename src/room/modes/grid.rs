//! The air of a room, as cells on a lattice.

use glam::{IVec3, Vec3};

/// Where the centres of the cells are.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Lattice {
    pub origin: Vec3,
    pub spacing_m: Vec3,
}

impl Lattice {
    pub fn centre(&self, point: IVec3) -> Vec3 {
        self.origin + point.as_vec3() * self.spacing_m
    }

    /// A position in units of cells.
    pub fn coordinates(&self, position: Vec3) -> Vec3 {
        (position - self.origin) / self.spacing_m
    }

    /// The 27 points around a position, nearest first.
    pub fn points_around(&self, position: Vec3) -> [IVec3; 27] {
        let coordinates = self.coordinates(position).clamp(Vec3::splat(-1e9), Vec3::splat(1e9));
        let nearest = coordinates.round().as_ivec3();
        let mut points = std::array::from_fn(|index| {
            nearest + IVec3::new(index as i32 % 3, index as i32 / 3 % 3, index as i32 / 9) - IVec3::ONE
        });
        points.sort_unstable_by_key(|point: &IVec3| point.as_vec3().distance_squared(coordinates).to_bits());
        points
    }
}

/// What lies on one side of a cell.
#[derive(Clone, Copy)]
pub enum Side {
    /// The index of another cell.
    Cell(usize),
    /// `cosine` is that between the face's normal and the axis.
    Wall { material: usize, cosine: f32 },
    /// Outdoors, through an opening.
    Open,
}

pub struct Cell {
    pub point: IVec3,
    /// By axis, then down and up.
    pub sides: [[Side; 2]; 3],
    pub size_m: Vec3,
    /// The open area toward the next cell up along each axis.
    pub apertures_m2: [f32; 3],
    /// Cells that are linked, however indirectly, have the same number.
    pub air_space: u32,
}

impl Cell {
    pub fn volume_m3(&self) -> f32 {
        self.size_m.element_product()
    }

    pub fn cross_section_m2(&self, axis: usize) -> f32 {
        self.volume_m3() / self.size_m[axis]
    }

    /// The cell's share of the room's boundary: each part's axis, material (`None` for an opening) and area.
    pub fn boundary(&self) -> impl Iterator<Item = (usize, Option<usize>, f32)> {
        let sides = (0..3).flat_map(|axis| self.sides[axis].map(|side| (axis, side)));
        sides.filter_map(|(axis, side)| match side {
            Side::Cell(_) => None,
            // A slanting wall is met along several axes, and its projections times their cosines add up to its area.
            Side::Wall { material, cosine } => Some((axis, Some(material), cosine * self.cross_section_m2(axis))),
            Side::Open => Some((axis, None, self.cross_section_m2(axis))),
        })
    }
}

pub struct Grid {
    pub lattice: Lattice,
    /// In the order of [`sort_key`].
    pub cells: Vec<Cell>,
}

pub fn sort_key(point: IVec3) -> [i32; 3] {
    [point.z, point.y, point.x]
}

impl Grid {
    pub fn volume_m3(&self) -> f32 {
        self.cells.iter().map(Cell::volume_m3).sum()
    }

    /// The area of the air's boundary, with each part weighted by its material, or by `None` if it is an opening.
    pub fn boundary_m2(&self, weight: impl Fn(Option<usize>) -> f32) -> f32 {
        self.cells.iter().flat_map(Cell::boundary).map(|(_, material, area_m2)| weight(material) * area_m2).sum()
    }

    /// The area through which a cell and the one above it along `axis` exchange air, over the distance between them.
    pub fn conductance_m(&self, [below, above]: [usize; 2], axis: usize) -> f32 {
        /// A wide link to a sliver would make the equations stiff.
        const MAX_WIDENING: f32 = 2.5;
        let narrower_m2 = self.cells[below].cross_section_m2(axis).min(self.cells[above].cross_section_m2(axis));
        self.cells[below].apertures_m2[axis].min(MAX_WIDENING * narrower_m2) / self.lattice.spacing_m[axis]
    }
}
