//! A project as text, which is what the framework's state holds: a version, a colon, and zlib in Base64.
//!
//! Inside are the project as JSON and the carried data, in postcard's layout. `../tests/states/` has one of each version.

use std::io::{Read, Write};

use base64::Engine;
use base64::engine::general_purpose::STANDARD as BASE64;
use flate2::Compression;
use flate2::read::ZlibDecoder;
use flate2::write::ZlibEncoder;

use super::carried::pack;
use super::{Carried, Project};
use crate::error::{bail, ensure};
use crate::files::json::check_version;
use crate::{Error, Result, scene};

/// Goes up when anything inside changes so that an older Roomwalk would misread it.
const VERSION: u32 = 1;
/// Once unpacked. The framework loads no CLAP state much larger than this.
const MAX_STATE_MB: u64 = 200;
const DAMAGED: &str = "it is cut short or damaged; open a backup of the project";

type Contents<'a> = (&'a str, [Option<&'a [u8]>; 3]);

impl Project {
    pub(crate) fn encode(&self) -> Result<String> {
        let document = serde_json::to_string(self).map_err(Error::new)?;
        let Carried { room, hrtf, headphone_eq, .. } = &self.carried;
        let carried = [room, hrtf, headphone_eq].map(|packed| packed.as_ref().map(|packed| packed.value.as_slice()));
        let contents = postcard::to_stdvec::<Contents>(&(&document, carried)).map_err(Error::new)?;
        check_size(contents.len())?;
        let mut encoder = ZlibEncoder::new(Vec::new(), Compression::default());
        let packed = encoder.write_all(&contents).and_then(|()| encoder.finish()).map_err(Error::new)?;
        Ok(format!("{VERSION}:{}", BASE64.encode(packed)))
    }

    pub(crate) fn decode(text: &str) -> Result<Self> {
        let Some((Ok(version), text)) = text.split_once(':').map(|(version, rest)| (version.parse(), rest)) else {
            bail!("{DAMAGED}");
        };
        check_version(version, VERSION)?;
        let Ok(packed) = BASE64.decode(text) else { bail!("{DAMAGED}") };
        let mut contents = Vec::new();
        let mut decoder = ZlibDecoder::new(packed.as_slice()).take(MAX_STATE_MB * 1_000_000 + 1);
        ensure!(decoder.read_to_end(&mut contents).is_ok(), "{DAMAGED}");
        check_size(contents.len())?;
        Self::from_contents(&contents)
    }

    pub(crate) fn from_contents(contents: &[u8]) -> Result<Self> {
        let Ok((document, carried)) = postcard::from_bytes::<Contents>(contents) else { bail!("{DAMAGED}") };
        let mut project: Self = crate::files::json::parse(document, VERSION)?;
        check_version(project.scene.version, scene::VERSION)?;
        project.scene.check()?;
        let [room, hrtf, headphone_eq] = carried.map(|bytes| bytes.map(|bytes| pack(bytes.to_vec())).transpose());
        project.carried = Carried { room: room?, hrtf: hrtf?, headphone_eq: headphone_eq?, notes: Vec::new() };
        Ok(project)
    }
}

impl Carried {
    /// Refuses what could be played but not saved.
    pub fn check_size(&self) -> Result<()> {
        check_size([&self.room, &self.hrtf, &self.headphone_eq].into_iter().flatten().map(|packed| packed.len()).sum())
    }
}

fn check_size(bytes: usize) -> Result<()> {
    ensure!(
        bytes as u64 <= MAX_STATE_MB * 1_000_000,
        "the scene with its room and HRTF is over a plugin state's limit of {MAX_STATE_MB} MB"
    );
    Ok(())
}
