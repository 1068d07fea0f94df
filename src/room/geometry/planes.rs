//! Finds which triangles lie in one plane, so that a wall gives one image source however it was triangulated.

use std::collections::HashMap;

use glam::{IVec4, Vec3, Vec4};

use super::CancelCheck;
use crate::Result;
use crate::room::Mesh;

/// A triangle whose corners are this near a plane lies in it. Exporters often round to a millimetre.
pub(super) const FLATNESS_M: f32 = 1.5e-3;
/// Two planes whose normals differ by less than this are sure to be compared.
const NORMAL_SLACK: f32 = 0.002;
/// The side of a cell of the search grid, in slacks. The larger it is, the fewer planes straddle a border.
const CELL_SLACKS: f32 = 16.0;
/// Of a plane's two normals, the one towards this is kept. No wall is likely to be edge-on to it.
const FRONT: Vec3 = Vec3::new(0.531_7, 0.297_3, 0.793_1);

/// The points `p` for which `normal · p = offset_m`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Plane {
    pub normal: Vec3,
    pub offset_m: f32,
}

impl Plane {
    /// Positive on the side that the normal points to.
    #[inline(always)]
    pub fn distance_m(&self, point: Vec3) -> f32 {
        self.normal.dot(point) - self.offset_m
    }

    #[inline(always)]
    pub fn reflect(&self, point: Vec3) -> Vec3 {
        point - 2.0 * self.distance_m(point) * self.normal
    }

    fn of_triangle(mesh: &Mesh, triangle: usize) -> Self {
        let normal = mesh.area_vector(triangle).normalize_or(glam::DVec3::Z).as_vec3();
        let normal = if normal.dot(FRONT) < 0.0 { -normal } else { normal };
        Self { normal, offset_m: normal.dot(mesh.corners(triangle)[0]) }
    }
}

/// The planes, and the index of each triangle's. Large triangles go first, since their normals are the most exact.
pub(super) fn group(mesh: &Mesh, rounding_m: f32, check: CancelCheck) -> Result<(Vec<Plane>, Vec<u32>)> {
    let areas: Vec<f32> = (0..mesh.triangles.len()).map(|triangle| mesh.triangle_area_m2(triangle)).collect();
    let mut by_area: Vec<usize> = (0..areas.len()).collect();
    by_area.sort_by(|&a, &b| areas[b].total_cmp(&areas[a]));

    let flatness_m = FLATNESS_M + rounding_m;
    let mut grid = PlaneGrid::new(mesh, flatness_m);
    let mut planes: Vec<Plane> = Vec::new();
    let mut indices = vec![0; areas.len()];
    for triangle in by_area {
        check()?;
        let own = Plane::of_triangle(mesh, triangle);
        let corners = mesh.corners(triangle);
        let holds = |plane: &Plane| corners.iter().all(|&corner| plane.distance_m(corner).abs() <= flatness_m);
        let known = grid.near(&own).iter().copied().find(|&index| holds(&planes[index as usize]));
        indices[triangle] = known.unwrap_or_else(|| {
            grid.insert(&own, planes.len() as u32);
            planes.push(own);
            planes.len() as u32 - 1
        });
    }
    Ok((planes, indices))
}

/// A hash grid over normal and offset. A plane is entered in every cell within its slack, so a search opens only one.
struct PlaneGrid {
    centre: Vec3,
    slack: Vec4,
    cells: HashMap<IVec4, Vec<u32>>,
}

impl PlaneGrid {
    fn new(mesh: &Mesh, flatness_m: f32) -> Self {
        let bounds = mesh.bounds();
        let offset_slack_m = flatness_m + NORMAL_SLACK * 0.5 * bounds.size().length();
        Self { centre: bounds.centre(), slack: Vec3::splat(NORMAL_SLACK).extend(offset_slack_m), cells: HashMap::new() }
    }

    fn cell(&self, plane: &Plane, shift_slacks: f32) -> IVec4 {
        ((plane.normal.extend(plane.distance_m(self.centre)) / self.slack + shift_slacks) / CELL_SLACKS)
            .round()
            .as_ivec4()
    }

    fn near(&self, plane: &Plane) -> &[u32] {
        self.cells.get(&self.cell(plane, 0.0)).map_or(&[], Vec::as_slice)
    }

    fn insert(&mut self, plane: &Plane, index: u32) {
        let low = self.cell(plane, -1.0);
        let high = self.cell(plane, 1.0);
        let steps = (0..16).map(|bits| IVec4::new(bits & 1, bits >> 1 & 1, bits >> 2 & 1, bits >> 3));
        for cell in steps.map(|step| low + step).filter(|cell| cell.cmple(high).all()) {
            self.cells.entry(cell).or_default().push(index);
        }
    }
}
