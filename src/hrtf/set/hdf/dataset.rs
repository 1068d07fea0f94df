//! The numbers of one dataset.

use std::io::Read;

use flate2::read::ZlibDecoder;

use super::{Bytes, DAMAGED, REPACK, UNDEFINED, header_messages};
use crate::error::{bail, ensure, error};
use crate::{Result, limits};

// Header messages.
const DATASPACE: usize = 0x01;
const DATATYPE: usize = 0x03;
const LAYOUT: usize = 0x08;
const FILTERS: usize = 0x0b;

// Filters.
const DEFLATE: usize = 1;
const SHUFFLE: usize = 2;
const CHECKSUM: usize = 3;
/// The most that deflation can shrink anything. A header that claims more is refused before memory is taken for it.
const MAX_DEFLATE_RATIO: usize = 1_032;

pub struct Dataset {
    pub shape: Vec<usize>,
    /// With the last dimension running fastest. Empty if the dataset was never written.
    pub values: Vec<f32>,
}

/// Reads the dataset whose object header is at `address`.
pub fn read(file: &[u8], address: usize) -> Result<Dataset> {
    let messages = header_messages(file, address)?;
    let find = |kind| messages.iter().find(|message| message.0 == kind).map(|message| message.1);
    let (Some(space), Some(number_type), Some(mut layout)) = (find(DATASPACE), find(DATATYPE), find(LAYOUT)) else {
        bail!(Damaged, "{DAMAGED}");
    };
    let (shape, numbers) = (shape(space)?, NumberType::new(number_type)?);
    let count = numbers.count_within_limit(&shape)?;
    let stored = match (layout.number(1)?, layout.number(1)?) {
        (3 | 4, 0) => Bytes::at(layout.0, 2)?,
        (3 | 4, 1) => match layout.number(8)? {
            UNDEFINED => return Ok(Dataset { shape, values: Vec::new() }),
            address => Bytes::at(file, address)?,
        },
        (3, 2) => {
            let filters = find(FILTERS).map_or(Ok(Vec::new()), filter_ids)?;
            let values = read_chunked(file, layout, &shape, numbers, &filters)?;
            return Ok(Dataset { shape, values });
        }
        _ => bail!(Unsupported, "its layout is not supported; {REPACK}"),
    };
    let bytes = { stored }.take(count * numbers.size)?;
    Ok(Dataset { shape, values: bytes.chunks_exact(numbers.size).map(numbers.decode).collect() })
}

fn shape(mut message: Bytes) -> Result<Vec<usize>> {
    let (version, rank) = (message.number(1)?, message.number(1)?);
    message.take(if version == 1 { 6 } else { 2 })?;
    message.numbers(rank, 8)
}

#[derive(Clone, Copy)]
struct NumberType {
    size: usize,
    decode: fn(&[u8]) -> f32,
}

impl NumberType {
    fn new(mut message: Bytes) -> Result<Self> {
        const INTEGER: usize = 0;
        const FLOAT: usize = 1;
        fn array<const N: usize>(bytes: &[u8]) -> [u8; N] {
            bytes.as_chunks().0[0]
        }
        let (class, is_big_endian, size) = (message.number(1)? & 0x0f, message.number(3)? & 1 == 1, message.number(4)?);
        let decode: fn(&[u8]) -> f32 = match (class, is_big_endian, size) {
            (FLOAT, false, 8) => |bytes| f64::from_le_bytes(array(bytes)) as f32,
            (FLOAT, false, 4) => |bytes| f32::from_le_bytes(array(bytes)),
            (INTEGER, false, 8) => |bytes| i64::from_le_bytes(array(bytes)) as f32,
            (INTEGER, false, 4) => |bytes| i32::from_le_bytes(array(bytes)) as f32,
            _ => bail!("it is not stored as little-endian 32-bit or 64-bit numbers; export the file again"),
        };
        Ok(Self { size, decode })
    }

    fn count_within_limit(self, shape: &[usize]) -> Result<usize> {
        let count = shape.iter().fold(1usize, |count, &length| count.saturating_mul(length));
        let (size_mb, limit_mb) = (count.saturating_mul(self.size).div_ceil(1_000_000), limits::MAX_SOFA_MB);
        ensure!(size_mb as u64 <= limit_mb, OverLimit, "it unpacks to {size_mb} MB, and the limit is {limit_mb} MB");
        Ok(count)
    }
}

/// In the order in which they were applied.
fn filter_ids(mut message: Bytes) -> Result<Vec<usize>> {
    let (is_version_1, count) = (message.number(1)? == 1, message.number(1)?);
    message.take(if is_version_1 { 6 } else { 0 })?;
    let next_id = |_| {
        let id = message.number(2)?;
        ensure!(
            [DEFLATE, SHUFFLE, CHECKSUM].contains(&id),
            Unsupported,
            "its compression (filter {id}) is not supported; {REPACK}"
        );
        let name_length = if is_version_1 { message.number(2)? } else { 0 };
        let value_count = message.numbers(2, 2)?[1];
        message.take(name_length + 4 * value_count.next_multiple_of(if is_version_1 { 2 } else { 1 }))?;
        Ok(id)
    };
    (0..count).map(next_id).collect()
}

/// Walks the B-tree of chunks, and puts each in its place.
fn read_chunked(
    file: &[u8],
    mut layout: Bytes,
    shape: &[usize],
    numbers: NumberType,
    filters: &[usize],
) -> Result<Vec<f32>> {
    // Sizes and offsets have one more dimension, for the bytes of a number.
    ensure!(layout.number(1)? == shape.len() + 1 && !shape.is_empty(), Damaged, "{DAMAGED}");
    let (root, chunk_shape) = (layout.number(8)?, layout.numbers(shape.len(), 4)?);
    let (count, chunk_count) = (numbers.count_within_limit(shape)?, numbers.count_within_limit(&chunk_shape)?);
    if root == UNDEFINED || count == 0 || chunk_count == 0 {
        return Ok(Vec::new());
    }
    ensure!(count.max(chunk_count) * numbers.size / MAX_DEFLATE_RATIO <= file.len(), Damaged, "{DAMAGED}");
    // A tree has fewer nodes than chunks, so one with more entries than this runs in circles.
    let mut entries_left = 2 * shape.iter().zip(&chunk_shape).map(|(all, one)| all.div_ceil(*one)).product::<usize>();
    let (mut values, mut nodes) = (vec![0.0; count], vec![root]);
    while let Some(address) = nodes.pop() {
        let mut node = Bytes::at(file, address)?;
        ensure!(node.take(5)? == b"TREE\x01", Damaged, "{DAMAGED}");
        let (level, entry_count, _siblings) = (node.number(1)?, node.number(2)?, node.take(16)?);
        entries_left = entries_left.checked_sub(entry_count).ok_or_else(|| error!(Damaged, "{DAMAGED}"))?;
        for _ in 0..entry_count {
            let (size, skipped_filters) = (node.number(4)?, node.number(4)?);
            let (corner, child) = (node.numbers(shape.len() + 1, 8)?, node.number(8)?);
            if level > 0 {
                nodes.push(child);
                continue;
            }
            let mut bytes = Bytes::at(file, child)?.take(size)?.to_vec();
            for (_, &id) in (0..32).zip(filters).rev().filter(|(bit, _)| skipped_filters >> bit & 1 == 0) {
                bytes = undo_filter(id, bytes, numbers.size, chunk_count)?;
            }
            ensure!(bytes.len() == chunk_count * numbers.size, Damaged, "{DAMAGED}");
            place(&bytes, &chunk_shape, &corner, numbers, &mut values, shape);
        }
    }
    Ok(values)
}

fn undo_filter(id: usize, mut bytes: Vec<u8>, number_size: usize, count: usize) -> Result<Vec<u8>> {
    const CHECKSUM_SIZE: usize = 4;
    match id {
        DEFLATE => {
            let mut inflated = Vec::new();
            let mut decoder = ZlibDecoder::new(bytes.as_slice()).take((count * number_size + CHECKSUM_SIZE) as u64);
            decoder.read_to_end(&mut inflated).map_err(|_| error!(Damaged, "{DAMAGED}"))?;
            return Ok(inflated);
        }
        SHUFFLE => {
            // All first bytes come first, then all second bytes, and so on.
            let planes = bytes.clone();
            for (byte, plane) in planes.chunks_exact((planes.len() / number_size).max(1)).take(number_size).enumerate()
            {
                bytes.chunks_exact_mut(number_size).zip(plane).for_each(|(number, &value)| number[byte] = value);
            }
        }
        _ => bytes.truncate(bytes.len().saturating_sub(CHECKSUM_SIZE)),
    }
    Ok(bytes)
}

/// Copies a chunk to `corner`, one dimension at a time. Chunks at the edges reach past the dataset.
fn place(
    chunk: &[u8],
    chunk_shape: &[usize],
    corner: &[usize],
    numbers: NumberType,
    values: &mut [f32],
    shape: &[usize],
) {
    let sources = chunk.chunks_exact(chunk.len() / chunk_shape[0]);
    for (source, target) in sources.zip(values.chunks_exact_mut(values.len() / shape[0]).skip(corner[0])) {
        match shape.len() {
            1 => target[0] = (numbers.decode)(source),
            _ => place(source, &chunk_shape[1..], &corner[1..], numbers, target, &shape[1..]),
        }
    }
}
