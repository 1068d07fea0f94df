//! Where more than eight links or attributes are kept: in a fractal heap, which a B-tree of version 2 indexes.

use super::{Bytes, DAMAGED, REPACK};
use crate::Result;
use crate::error::{bail, ensure};

/// The messages in a heap, but for those of over 4 kB, which lie elsewhere. A record has its ID at `id_offset`.
pub(super) fn messages(file: &[u8], heap: usize, tree: usize, id_offset: usize) -> Result<Vec<Bytes<'_>>> {
    const MANAGED: usize = 0;
    let (heap, mut messages) = (Heap::new(file, heap)?, Vec::new());
    for record in records(file, tree)? {
        let mut id = record.skip(id_offset)?;
        if id.number(1)? == MANAGED {
            messages.push(heap.object(id.number(heap.offset_size)?)?);
        }
    }
    Ok(messages)
}

/// Two levels hold some 500 records, which is ten times what a SOFA file has.
fn records(file: &[u8], tree: usize) -> Result<Vec<Bytes<'_>>> {
    /// A node's signature, version, type and checksum.
    const NODE_FRAME: usize = 10;
    let mut header = Bytes::signed(file, tree, b"BTHD")?.skip(2)?;
    let (node_size, record_size, depth) = (header.number(4)?, header.number(2)?, header.number(2)?);
    ensure!(depth <= 1, "it has too many names; {REPACK}");
    ensure!(record_size > 0 && node_size <= usize::from(u16::MAX), Damaged, "{DAMAGED}");
    let leaf_capacity = node_size.saturating_sub(NODE_FRAME) / record_size;
    header.take(2)?;
    let (root, count) = (header.number(8)?, header.number(2)?);

    let mut records = Vec::new();
    let mut read_node = |address, signature, count| {
        ensure!(count <= leaf_capacity, Damaged, "{DAMAGED}");
        let mut node = Bytes::signed(file, address, signature)?.skip(2)?;
        records.extend(node.take(count * record_size)?.chunks(record_size).map(Bytes));
        Ok(node)
    };
    if depth == 1 {
        let mut children = read_node(root, b"BTIN", count)?;
        for _ in 0..=count {
            read_node(children.number(8)?, b"BTLF", children.number(if leaf_capacity < 256 { 1 } else { 2 })?)?;
        }
    } else if count > 0 {
        read_node(root, b"BTLF", count)?;
    }
    Ok(records)
}

struct Heap<'a> {
    file: &'a [u8],
    /// Blocks stand in rows of this many. The first two rows have the first size, and each further one twice the last.
    row_length: usize,
    first_block_size: usize,
    offset_size: usize,
    root: usize,
    /// 0 if the root is the only block, and not a table of them.
    row_count: usize,
}

impl<'a> Heap<'a> {
    fn new(file: &'a [u8], address: usize) -> Result<Self> {
        /// Sizes, flags and twelve counters.
        const UNUSED: usize = 10 + 12 * 8;
        let mut header = Bytes::signed(file, address, b"FRHP")?.skip(UNUSED)?;
        let (row_length, first_block_size) = (header.number(2)?, header.number(8)?);
        let offset_size = header.skip(8)?.number(2)?.div_ceil(8);
        header.take(12)?;
        Ok(Self {
            file,
            row_length,
            first_block_size,
            offset_size,
            root: header.number(8)?,
            row_count: header.number(2)?,
        })
    }

    fn object(&self, mut offset: usize) -> Result<Bytes<'a>> {
        /// Later rows hold further tables, which only a heap of half a megabyte needs.
        const MAX_ROWS: usize = 8;
        if self.row_count == 0 {
            return Bytes::at(self.file, self.root)?.skip(offset);
        }
        let mut table = Bytes::signed(self.file, self.root, b"FHIB")?.skip(9 + self.offset_size)?;
        for block in 0..self.row_count.min(MAX_ROWS) * self.row_length {
            let size = self.first_block_size.saturating_mul(1 << (block / self.row_length).saturating_sub(1));
            let address = table.number(8)?;
            if offset < size {
                return Bytes::at(self.file, address)?.skip(offset);
            }
            offset -= size;
        }
        bail!(Damaged, "{DAMAGED}")
    }
}
