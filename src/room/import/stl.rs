//! STL, binary or text. It has no materials, but a text file's solids have names, which serve as such.

use glam::Vec3;

use super::builder::{MeshBuilder, UNNAMED_MATERIAL};
use super::{lines, read_point};
use crate::Result;
use crate::error::{Context, ensure};
use crate::room::mesh::check_triangle_count;

const COMMENT_BYTES: usize = 80;
/// A normal, three corners and two spare bytes.
const TRIANGLE_BYTES: usize = 50;

pub(super) fn read(bytes: &[u8], builder: &mut MeshBuilder) -> Result<()> {
    // Many binary files start with `solid` as text files do, so the length decides.
    match bytes.get(COMMENT_BYTES..).and_then(<[u8]>::split_first_chunk) {
        Some((count, triangles)) if triangles.len() / TRIANGLE_BYTES == u32::from_le_bytes(*count) as usize => {
            read_binary(triangles.as_chunks().0, builder)
        }
        _ => read_text(&encoding_rs::UTF_8.decode(bytes).0, builder),
    }
}

fn read_binary(triangles: &[[u8; TRIANGLE_BYTES]], builder: &mut MeshBuilder) -> Result<()> {
    check_triangle_count(triangles.len())?;
    triangles.iter().try_for_each(|triangle| {
        let (numbers, _) = triangle.as_chunks();
        let corner = |first: usize| Vec3::from_array([0, 1, 2].map(|axis| f32::from_le_bytes(numbers[first + axis])));
        builder.add_face(&[3, 6, 9].map(|first| corner(first).as_dvec3()), UNNAMED_MATERIAL)
    })
}

fn read_text(text: &str, builder: &mut MeshBuilder) -> Result<()> {
    let mut solid = UNNAMED_MATERIAL;
    let mut corners = Vec::new();
    let mut is_whole = false;
    for (line, number) in lines(text).map(str::trim).zip(1..) {
        let (keyword, rest) = line.split_once(char::is_whitespace).unwrap_or((line, ""));
        match keyword.to_ascii_lowercase().as_str() {
            "solid" => {
                solid = if rest.is_empty() { UNNAMED_MATERIAL } else { rest.trim() };
                is_whole = false;
            }
            "vertex" => corners.push(read_point(rest.split_whitespace()).within(format_args!("line {number}"))?),
            "endfacet" => {
                builder.add_face(&std::mem::take(&mut corners), solid).within(format_args!("line {number}"))?
            }
            "endsolid" => is_whole = true,
            _ => {}
        }
    }
    ensure!(is_whole, Damaged, "the file is cut short or is not STL; export it again");
    Ok(())
}
