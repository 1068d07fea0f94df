//! STL, binary or text. It has no materials.

use std::io::Cursor;

use glam::Vec3;

use super::builder::{MeshBuilder, UNNAMED_MATERIAL};
use crate::Result;
use crate::error::Context;
use crate::room::mesh::check_triangle_count;

const HEADER_BYTES: usize = 80;
const COUNT_BYTES: usize = 4;
const TRIANGLE_BYTES: usize = 50;

pub(super) fn read(bytes: &[u8], builder: &mut MeshBuilder) -> Result<()> {
    const DAMAGED: &str = "this is not a whole STL file";
    let mut bytes = Cursor::new(bytes.to_vec());
    if let Some(count) = binary_triangle_count(bytes.get_ref()) {
        check_triangle_count(count)?;
        // Many programs start a binary file's comment with `solid`, which would pass for the text format.
        bytes.get_mut()[..HEADER_BYTES].fill(0);
    }
    for triangle in stl_io::create_stl_reader(&mut bytes).within(DAMAGED)? {
        let corners = triangle.within(DAMAGED)?.vertices.map(|vertex| Vec3::from_array(vertex.0).as_dvec3());
        builder.add_face(&corners, UNNAMED_MATERIAL)?;
    }
    Ok(())
}

/// The header's count, if the file is as long as a binary one with that count.
fn binary_triangle_count(bytes: &[u8]) -> Option<usize> {
    let (count, triangles) = bytes.get(HEADER_BYTES..)?.split_first_chunk::<COUNT_BYTES>()?;
    let count = u32::from_le_bytes(*count) as usize;
    (triangles.len() / TRIANGLE_BYTES == count).then_some(count)
}
