//! As much of HDF5 as SOFA files use, by the HDF5 File Format Specification, version 3.
//!
//! sofar's reader cannot serve. It refuses a whole file for one attribute that is long or has an accent, fails on the
//! large or many chunks that netCDF makes for a dense set, and takes all chunks for shuffled and deflated. This one
//! looks only at what it is asked for.

pub mod dataset;
mod dense;
pub mod names;

use crate::Result;
use crate::error::{bail, ensure, error};

pub const SIGNATURE: &[u8] = b"\x89HDF\r\n\x1a\n";

const DAMAGED: &str = "it is damaged; export the file again";
const REPACK: &str = "store it plainly with: nccopy -d0 -c / IN.sofa OUT.sofa";
/// The address of data that was never written.
const UNDEFINED: usize = usize::MAX;

/// A header message that says where more of them are.
const CONTINUATION: usize = 0x10;
/// Far more than any header has; a damaged one may point back at itself.
const MAX_HEADER_BLOCKS: usize = 100;

/// The address of the root group's object header.
pub fn root(file: &[u8]) -> Result<usize> {
    let version = Bytes::at(file, SIGNATURE.len())?.number(1)?;
    // Where the superblock has the size of an address, the base address, and the root's among those that follow.
    let (sizes_at, base_at, root_index) = if version < 2 { (13, 24 + 4 * version, 5) } else { (9, 12, 3) };
    ensure!(Bytes::at(file, sizes_at)?.numbers(2, 1)? == [8, 8], "its addresses are not of 64 bits; {REPACK}");
    let addresses = Bytes::at(file, base_at)?.numbers(root_index + 1, 8)?;
    ensure!(addresses[2] <= file.len(), Damaged, "it is cut short; download or export it again");
    Ok(addresses[root_index])
}

/// What is left to read.
#[derive(Clone, Copy)]
struct Bytes<'a>(&'a [u8]);

impl<'a> Bytes<'a> {
    fn at(file: &'a [u8], address: usize) -> Result<Self> {
        file.get(address..).map(Self).ok_or_else(|| error!(Damaged, "{DAMAGED}"))
    }

    /// What follows the four letters with which the structure at `address` must begin.
    fn signed(file: &'a [u8], address: usize, signature: &[u8; 4]) -> Result<Self> {
        Self::at(file, address)?.0.strip_prefix(signature).map(Self).ok_or_else(|| error!(Damaged, "{DAMAGED}"))
    }

    fn skip(mut self, count: usize) -> Result<Self> {
        self.take(count).map(|_| self)
    }

    fn take(&mut self, count: usize) -> Result<&'a [u8]> {
        self.0.split_off(..count).ok_or_else(|| error!(Damaged, "{DAMAGED}"))
    }

    fn number(&mut self, size: usize) -> Result<usize> {
        Ok(self.take(size)?.iter().rev().fold(0, |number, &byte| number << 8 | usize::from(byte)))
    }

    fn numbers(&mut self, count: usize, size: usize) -> Result<Vec<usize>> {
        (0..count).map(|_| self.number(size)).collect()
    }
}

fn header_messages(file: &[u8], address: usize) -> Result<Vec<(usize, Bytes<'_>)>> {
    let mut header = Bytes::at(file, address)?;
    let is_version_2 = header.0.starts_with(b"OHDR");
    // The sizes of a message's type, and of what lies between its length and its body.
    let (kind_size, flags_size, first_length) = if is_version_2 {
        let flags = usize::from(header.take(6)?[5]);
        let size_if = |flag: usize, size: usize| if flags & flag == 0 { 0 } else { size };
        header.take(size_if(0x20, 16) + size_if(0x10, 4))?;
        (1, 1 + size_if(0x04, 2), header.number(1 << (flags & 3))?)
    } else {
        (2, 4, header.numbers(4, 4)?[2])
    };
    let (mut blocks, mut messages) = (vec![Bytes(header.take(first_length)?)], Vec::new());
    for _ in 0..MAX_HEADER_BLOCKS {
        let Some(mut block) = blocks.pop() else { return Ok(messages) };
        while block.0.len() >= kind_size + 2 + flags_size {
            let (kind, length) = (block.number(kind_size)?, block.number(2)?);
            block.take(flags_size)?;
            let mut body = Bytes(block.take(length)?);
            if kind == CONTINUATION {
                let (mut next, length) = (Bytes::at(file, body.number(8)?)?, body.number(8)?);
                // Version 2 puts a signature before the messages and a checksum after them.
                let frame = if is_version_2 { 4 } else { 0 };
                next.take(frame)?;
                blocks.push(Bytes(next.take(length.saturating_sub(2 * frame))?));
            }
            messages.push((kind, body));
        }
    }
    bail!(Damaged, "{DAMAGED}")
}
