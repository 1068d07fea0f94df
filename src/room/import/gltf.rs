//! glTF 2.0, as `.gltf` or `.glb`: the triangles of the default scene, moved by their nodes. Images are not read.

use std::borrow::Cow;
use std::path::Path;

use base64::prelude::{BASE64_STANDARD, Engine};
use glam::{DMat4, DVec3, Mat4, Vec3};
use gltf::buffer::Source;
use gltf::mesh::Mode;
use gltf::{Gltf, Primitive, Semantic};

use super::builder::{MeshBuilder, UNNAMED_MATERIAL};
use crate::error::{Context, bail, ensure};
use crate::limits::{MAX_MESH_MB, MAX_TRIANGLES};
use crate::room::mesh::check_triangle_count;
use crate::{Result, files};

/// Extensions that change how positions are stored. All others concern looks, and can be ignored.
const COMPRESSIONS: [&str; 3] = ["draco", "meshopt", "quantization"];

pub(super) fn read(bytes: &[u8], path: &Path, builder: &mut MeshBuilder) -> Result<()> {
    let file = parse(bytes)?;
    let primitives = placed_primitives(&file)?;
    let counts = primitives.iter().map(|(primitive, _)| triangle_count(primitive));
    check_triangle_count(counts.fold(0, usize::saturating_add))?;
    let buffers =
        file.buffers().map(|buffer| buffer_bytes(buffer.source(), &file, path)).collect::<Result<Vec<_>>>()?;
    primitives.iter().try_for_each(|(primitive, transform)| add_primitive(primitive, transform, &buffers, builder))
}

/// The names of the buffers and images that are not embedded.
pub(super) fn external_files(bytes: &[u8]) -> Result<Vec<String>> {
    let root = parse(bytes)?.document.into_json();
    let uris = root.buffers.iter().map(|buffer| &buffer.uri).chain(root.images.iter().map(|image| &image.uri));
    Ok(uris.flatten().filter(|uri| !uri.starts_with("data:")).map(|uri| file_name(uri)).collect())
}

fn file_name(uri: &str) -> String {
    percent_encoding::percent_decode_str(uri).decode_utf8_lossy().into_owned()
}

fn parse(bytes: &[u8]) -> Result<Gltf> {
    const DAMAGED: &str = "this is not a whole glTF 2.0 file";
    let Gltf { document, blob } = Gltf::from_slice_without_validation(bytes).within(DAMAGED)?;
    let mut root = document.into_json();
    for extension in root.extensions_required.drain(..) {
        let is_compression = COMPRESSIONS.iter().any(|kind| extension.contains(kind));
        ensure!(!is_compression, Unsupported, "the mesh is compressed with {extension}; export it without compression");
    }
    // A texture in a format that an extension brings would fail validation.
    root.textures.clear();
    for material in &mut root.materials {
        *material = gltf::json::Material { name: material.name.take(), ..Default::default() };
    }
    Ok(Gltf { document: gltf::Document::from_json(root).within(DAMAGED)?, blob })
}

/// Every primitive in the scene that has faces, with the transform from its coordinates to the scene's.
fn placed_primitives(file: &Gltf) -> Result<Vec<(Primitive<'_>, DMat4)>> {
    let Some(scene) = file.default_scene().or_else(|| file.scenes().next()) else {
        bail!("the file has no scene; export it with one");
    };
    let mut placed = Vec::new();
    let mut visited = vec![false; file.nodes().len()];
    let mut pending: Vec<_> = scene.nodes().map(|node| (node, DMat4::IDENTITY)).collect();
    while let Some((node, parent)) = pending.pop() {
        let is_repeated = std::mem::replace(&mut visited[node.index()], true);
        ensure!(!is_repeated, "node {} is in the scene twice; export the file again", node.index());
        let transform = parent * Mat4::from_cols_array_2d(&node.transform().matrix()).as_dmat4();
        let primitives = node.mesh().into_iter().flat_map(|mesh| mesh.primitives());
        placed.extend(primitives.filter(|each| triangle_count(each) > 0).map(|each| (each, transform)));
        check_triangle_count(placed.len())?;
        pending.extend(node.children().map(|child| (child, transform)));
    }
    Ok(placed)
}

/// The number of triangles that the file claims for a primitive.
fn triangle_count(primitive: &Primitive) -> usize {
    let corners = primitive.indices().or_else(|| primitive.get(&Semantic::Positions)).map_or(0, |list| list.count());
    match primitive.mode() {
        Mode::Triangles => corners / 3,
        Mode::TriangleStrip | Mode::TriangleFan => corners.saturating_sub(2),
        Mode::Points | Mode::Lines | Mode::LineLoop | Mode::LineStrip => 0,
    }
}

fn buffer_bytes<'a>(source: Source, file: &'a Gltf, path: &Path) -> Result<Cow<'a, [u8]>> {
    let Source::Uri(uri) = source else { return Ok(file.blob.as_deref().unwrap_or_default().into()) };
    let bytes = match uri.strip_prefix("data:").and_then(|data| data.split_once(";base64,")) {
        Some((_, encoded)) => BASE64_STANDARD.decode(encoded).within("an embedded buffer")?,
        None => files::read(&path.parent().unwrap_or(path).join(file_name(uri)), MAX_MESH_MB).within("its buffer")?,
    };
    Ok(bytes.into())
}

fn add_primitive(
    primitive: &Primitive,
    transform: &DMat4,
    buffers: &[Cow<[u8]>],
    builder: &mut MeshBuilder,
) -> Result<()> {
    const TRUNCATED: &str = "a mesh reaches past the end of its data; export the file again";
    let vertex_count = primitive.get(&Semantic::Positions).map_or(0, |positions| positions.count());
    ensure!(
        vertex_count <= 3 * MAX_TRIANGLES,
        OverLimit,
        "a mesh has more vertices than the limit of {MAX_TRIANGLES} triangles need"
    );
    let reader = primitive.reader(|buffer| buffers.get(buffer.index()).map(|bytes| &**bytes));
    let Some(positions) = reader.read_positions() else { bail!(Damaged, "{TRUNCATED}") };
    let vertices: Vec<DVec3> =
        positions.map(|at| transform.transform_point3(Vec3::from_array(at).as_dvec3())).collect();
    let corners: Option<Vec<DVec3>> = match primitive.indices() {
        Some(_) => reader
            .read_indices()
            .and_then(|list| list.into_u32().map(|at| vertices.get(at as usize).copied()).collect()),
        None => Some(vertices),
    };
    let Some(corners) = corners.filter(|corners| !corners.is_empty()) else { bail!(Damaged, "{TRUNCATED}") };

    let material = material_name(&primitive.material());
    match primitive.mode() {
        Mode::TriangleStrip => corners.windows(3).try_for_each(|face| builder.add_face(face, &material)),
        Mode::TriangleFan => {
            corners[1..].windows(2).try_for_each(|side| builder.add_face(&[corners[0], side[0], side[1]], &material))
        }
        _ => corners.chunks_exact(3).try_for_each(|face| builder.add_face(face, &material)),
    }
}

fn material_name(material: &gltf::Material) -> String {
    match (material.name(), material.index()) {
        (Some(name), _) => name.to_owned(),
        (None, Some(index)) => format!("material {index}"),
        (None, None) => UNNAMED_MATERIAL.to_owned(),
    }
}
