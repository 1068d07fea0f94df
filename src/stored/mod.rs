//! How binary data is stored so that it can grow: bundles, and what a plugin's state holds.
//!
//! Stored data is a list of tagged [`Sections`]. A section's contents are numbers, text and tuples in postcard's
//! layout, and never a struct of the program's, so no change to one can change a format. A section's layout is fixed
//! once it is released: what is new goes into a new section, which a reader treats as optional.

pub mod version_1;

use std::collections::BTreeMap;
use std::io::{Read, Write};

use flate2::Compression;
use flate2::read::ZlibDecoder;
use flate2::write::ZlibEncoder;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::Result;
use crate::error::{ensure, error};

/// Each section's bytes by its tag. Tags are sorted, so that equal data gives equal bytes.
///
/// A reader takes the sections that it knows. What is left came from a later Roomwalk, and is kept to be written again.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Sections(BTreeMap<String, Vec<u8>>);

impl Sections {
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        let sections: Vec<(&str, &[u8])> = decode(bytes)?;
        Ok(Self(sections.into_iter().map(|(tag, bytes)| (tag.to_owned(), bytes.to_vec())).collect()))
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        encode(&self.0)
    }

    pub fn put(&mut self, tag: &str, contents: &impl Serialize) {
        self.put_bytes(tag, encode(contents));
    }

    /// Leaves the section out if there is nothing to put in it.
    pub fn put_optional(&mut self, tag: &str, contents: Option<&impl Serialize>) {
        if let Some(contents) = contents {
            self.put(tag, contents);
        }
    }

    pub fn put_bytes(&mut self, tag: &str, bytes: Vec<u8>) {
        self.0.insert(tag.to_owned(), bytes);
    }

    pub fn take<T: DeserializeOwned>(&mut self, tag: &str) -> Result<T> {
        decode(&self.take_bytes(tag)?)
    }

    pub fn take_optional<T: DeserializeOwned>(&mut self, tag: &str) -> Result<Option<T>> {
        self.take_optional_bytes(tag).map(|bytes| decode(&bytes)).transpose()
    }

    pub fn take_bytes(&mut self, tag: &str) -> Result<Vec<u8>> {
        self.take_optional_bytes(tag).ok_or_else(|| error!(Damaged, "it is damaged: it has no section `{tag}`"))
    }

    pub fn take_optional_bytes(&mut self, tag: &str) -> Option<Vec<u8>> {
        self.0.remove(tag)
    }
}

fn encode(contents: &impl Serialize) -> Vec<u8> {
    postcard::to_stdvec(contents).expect("stored data is plain numbers and text")
}

fn decode<'a, T: serde::Deserialize<'a>>(bytes: &'a [u8]) -> Result<T> {
    postcard::from_bytes(bytes).map_err(|_| error!(Damaged, "it is cut short or damaged"))
}

/// Packs `bytes` into a zlib stream.
pub fn compress(bytes: &[u8], effort: Compression) -> Vec<u8> {
    let mut encoder = ZlibEncoder::new(Vec::new(), effort);
    encoder.write_all(bytes).and_then(|()| encoder.finish()).expect("memory takes any write")
}

pub fn decompress(packed: &[u8], max_bytes: usize) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    let is_whole = ZlibDecoder::new(packed).take(max_bytes as u64 + 1).read_to_end(&mut bytes).is_ok();
    ensure!(is_whole, Damaged, "it is cut short or damaged");
    ensure!(bytes.len() <= max_bytes, OverLimit, "it unpacks to more than the limit of {max_bytes} bytes");
    Ok(bytes)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sections_have_the_documented_layout_and_unknown_ones_are_written_back() {
        let bytes = [2, 1, b'a', 2, 7, 1, 3, b'n', b'e', b'w', 1, 9];
        let mut sections = Sections::from_bytes(&bytes).unwrap();
        let known: (u8, bool) = sections.take("a").unwrap();
        assert_eq!(known, (7, true));
        assert_eq!(sections.take_optional::<u8>("absent"), Ok(None));
        assert_eq!(sections.take::<u8>("absent").unwrap_err().kind(), crate::ErrorKind::Damaged);
        sections.put("a", &known);
        assert_eq!(sections.to_bytes(), bytes);
    }
}
