//! Modes as bytes, for the cache. Only the solver that wrote them reads them, so the layout is free to change.

use super::grid::Lattice;
use super::shapes::LinkedCell;
use super::{Mode, ModeLanes, Modes, Shapes};

/// The crossover, the modes, the lattice, the cells, the materials and the scales. The samples follow as they are in memory.
type Header = (f32, Vec<[f32; 2]>, [[f32; 3]; 2], Vec<([i32; 3], [[u32; 2]; 3], u32)>, Vec<bool>, Vec<ModeLanes>);

impl Modes {
    pub(in crate::room) fn to_bytes(&self) -> Vec<u8> {
        let Shapes { lattice, cells, is_permeable, scales, samples } = &self.shapes;
        let header: Header = (
            self.crossover_hz,
            self.modes.iter().map(|mode| [mode.frequency_hz, mode.damping_per_s]).collect(),
            [lattice.origin.into(), lattice.spacing_m.into()],
            cells.iter().map(|cell| (cell.point.into(), cell.neighbours, cell.air_space)).collect(),
            is_permeable.clone(),
            scales.clone(),
        );
        let mut bytes = postcard::to_stdvec(&header).expect("the header is plain numbers");
        bytes.extend_from_slice(bytemuck::cast_slice(samples));
        let checksum = blake3::hash(&bytes);
        bytes.extend_from_slice(checksum.as_bytes());
        bytes
    }

    /// `None` if the bytes are damaged.
    pub(in crate::room) fn from_bytes(bytes: &[u8]) -> Option<Self> {
        let (contents, _) =
            bytes.split_last_chunk().filter(|(contents, checksum)| blake3::hash(contents) == **checksum)?;
        let (header, samples): (Header, _) = postcard::take_from_bytes(contents).ok()?;
        let (crossover_hz, modes, [origin, spacing_m], cells, is_permeable, scales) = header;
        let mode = |[frequency_hz, damping_per_s]: [f32; 2]| Mode { frequency_hz, damping_per_s };
        let cell = |(point, neighbours, air_space): ([i32; 3], _, _)| LinkedCell {
            point: point.into(),
            neighbours,
            air_space,
        };
        let shapes = Shapes {
            lattice: Lattice { origin: origin.into(), spacing_m: spacing_m.into() },
            cells: cells.into_iter().map(cell).collect(),
            is_permeable,
            scales,
            samples: bytemuck::pod_collect_to_vec(samples),
        };
        Some(Self { crossover_hz, modes: modes.into_iter().map(mode).collect(), shapes })
    }
}
