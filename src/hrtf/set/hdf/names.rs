//! Finding things by name: a group's members, and an object's text attributes.

use super::{Bytes, DAMAGED, UNDEFINED, dense, header_messages};
use crate::Result;
use crate::error::{bail, ensure};

// Header messages.
const LINK_INFO: usize = 0x02;
const LINK: usize = 0x06;
const ATTRIBUTE: usize = 0x0c;
const SYMBOL_TABLE: usize = 0x11;
const ATTRIBUTE_INFO: usize = 0x15;

/// A name, and the address of its object header.
pub type Member<'a> = (&'a [u8], usize);

pub fn members(file: &[u8], group: usize) -> Result<Vec<Member<'_>>> {
    let mut members = Vec::new();
    for (kind, body) in header_messages(file, group)? {
        match kind {
            LINK => members.push(link(body)?),
            LINK_INFO => members.extend(dense(file, body, 8, 4)?.into_iter().flat_map(link)),
            SYMBOL_TABLE => members.extend(symbols(file, body)?),
            _ => {}
        }
    }
    Ok(members)
}

/// `None` if there is none, or it is not text.
pub fn attribute(file: &[u8], object: usize, name: &str) -> Result<Option<String>> {
    let mut attributes = Vec::new();
    for (kind, body) in header_messages(file, object)? {
        match kind {
            ATTRIBUTE => attributes.push(body),
            ATTRIBUTE_INFO => attributes.extend(dense(file, body, 2, 0)?),
            _ => {}
        }
    }
    let text = attributes.into_iter().find_map(|attribute| text_if_named(file, attribute, name).ok().flatten());
    Ok(text.map(|text| String::from_utf8_lossy(until_zero(text)).trim().to_owned()))
}

/// The messages that a link or attribute info message leads to. It may begin with a counter of `counter_size`.
fn dense<'a>(file: &'a [u8], info: Bytes, counter_size: usize, id_offset: usize) -> Result<Vec<Bytes<'a>>> {
    let has_counter = info.skip(1)?.number(1)? & 1 != 0;
    let mut addresses = info.skip(2 + usize::from(has_counter) * counter_size)?;
    match addresses.number(8)? {
        UNDEFINED => Ok(Vec::new()),
        heap => dense::messages(file, heap, addresses.number(8)?, id_offset),
    }
}

fn link(mut message: Bytes<'_>) -> Result<Member<'_>> {
    let flags = usize::from(message.take(2)?[1]);
    // The link's type, its place in the order of creation, and its character set.
    let optional = [(0x08, 1), (0x04, 8), (0x10, 1)].map(|(flag, size)| if flags & flag == 0 { 0 } else { size });
    message.take(optional.iter().sum())?;
    let name_length = message.number(1 << (flags & 3))?;
    Ok((message.take(name_length)?, message.number(8)?))
}

/// The old kind of group, which h5py writes. One level of its tree holds 128 names or more.
fn symbols<'a>(file: &'a [u8], mut table: Bytes) -> Result<Vec<Member<'a>>> {
    const ENTRY_SIZE: usize = 40;
    const MAX_CHILDREN: usize = 256;
    let mut tree = Bytes::signed(file, table.number(8)?, b"TREE")?.skip(1)?;
    let names = Bytes::at(file, Bytes::signed(file, table.number(8)?, b"HEAP")?.skip(20)?.number(8)?)?;
    let (level, count) = (tree.number(1)?, tree.number(2)?);
    ensure!(level == 0 && count <= MAX_CHILDREN, Damaged, "{DAMAGED}");
    let mut members = Vec::new();
    // After the two siblings, keys and children alternate.
    for [_, child] in tree.skip(16)?.numbers(2 * count, 8)?.as_chunks().0 {
        let mut node = Bytes::signed(file, *child, b"SNOD")?.skip(2)?;
        for _ in 0..node.number(2)?.min(MAX_CHILDREN) {
            let mut entry = Bytes(node.take(ENTRY_SIZE)?);
            members.push((until_zero(names.skip(entry.number(8)?)?.0), entry.number(8)?));
        }
    }
    Ok(members)
}

fn text_if_named<'a>(file: &'a [u8], mut attribute: Bytes<'a>, name: &str) -> Result<Option<&'a [u8]>> {
    const FIXED_TEXT: usize = 3;
    const VARIABLE_LENGTH: usize = 9;
    let version = attribute.take(2)?[0];
    let sizes = attribute.numbers(3, 2)?;
    attribute.take(usize::from(version >= 3))?;
    let mut part = |index: usize| attribute.take(sizes[index].next_multiple_of(if version == 1 { 8 } else { 1 }));
    let (own_name, mut kind, _shape) = (part(0)?, Bytes(part(1)?), part(2)?);
    if until_zero(own_name) != name.as_bytes() {
        return Ok(None);
    }
    match kind.number(4)? & 0x0f {
        FIXED_TEXT => attribute.take(kind.number(4)?).map(Some),
        VARIABLE_LENGTH => global_object(file, attribute.skip(4)?).map(Some),
        _ => Ok(None),
    }
}

fn global_object<'a>(file: &'a [u8], mut id: Bytes) -> Result<&'a [u8]> {
    let (mut heap, wanted) = (Bytes::signed(file, id.number(8)?, b"GCOL")?.skip(12)?, id.number(4)?);
    loop {
        let (index, size) = (heap.number(8)? & 0xffff, heap.number(8)?);
        let object = heap.take(size)?;
        match index {
            0 => bail!(Damaged, "{DAMAGED}"),
            _ if index == wanted => return Ok(object),
            _ => heap = heap.skip(size.next_multiple_of(8) - size)?,
        }
    }
}

fn until_zero(text: &[u8]) -> &[u8] {
    text.split(|&byte| byte == 0).next().unwrap_or_default()
}
