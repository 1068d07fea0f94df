//! The chunks of a WAV file: RIFF, and its 64-bit forms RF64 and BW64.

use std::fs::File;
use std::io::{BufReader, Read, Seek, SeekFrom, Take};
use std::path::Path;

use crate::error::{bail, ensure};
use crate::{Error, Result};

pub type ChunkId = [u8; 4];

const FILE_HEADER_BYTES: u64 = 12;
const CHUNK_HEADER_BYTES: u64 = 8;
/// Stands for "see `ds64`" in a 64-bit file, and for "not known" in a streamed one.
pub(super) const NO_SIZE: u32 = u32::MAX;
/// Programs that write to a pipe and treat sizes as signed claim about 2 GiB.
const STREAMED_SIZES: std::ops::RangeInclusive<u64> = 0x7FFF_0000..=0x8000_0000;
/// Real files have a dozen.
const MAX_CHUNKS: usize = 10_000;

#[derive(Clone, Copy)]
struct Chunk {
    id: ChunkId,
    start: u64,
    /// The size that the header claims. The file may end sooner.
    size: u64,
}

/// An open WAV file and where its chunks lie. Errors leave naming the file to the caller.
pub struct WaveFile {
    file: BufReader<File>,
    length: u64,
    chunks: Vec<Chunk>,
}

impl WaveFile {
    /// `None` if this is some other kind of file.
    pub fn open(path: &Path) -> Result<Option<Self>> {
        let metadata = path.metadata().map_err(Error::from_cause)?;
        ensure!(metadata.is_file(), Unsupported, "this is not an ordinary file");
        let file = BufReader::new(File::open(path).map_err(Error::from_cause)?);
        let mut wave = Self { file, length: metadata.len(), chunks: Vec::new() };
        let Some(header) = wave.bytes_at::<12>(0) else { return Ok(None) };
        match (&header[..4], &header[8..]) {
            (b"RIFF" | b"RF64" | b"BW64", b"WAVE") => wave.find_chunks(u32_at(&header, 4))?,
            (b"RIFX", b"WAVE") => {
                bail!(Unsupported, "big-endian WAV (RIFX) is not supported; export it as ordinary WAV")
            }
            _ => return Ok(None),
        }
        Ok(Some(wave))
    }

    pub fn has_chunk(&self, id: &ChunkId) -> bool {
        self.chunks.iter().any(|chunk| chunk.id == *id)
    }

    /// Streams the body of the first chunk of this name.
    pub fn chunk(&mut self, id: &ChunkId) -> Result<Take<&mut BufReader<File>>> {
        let size = self.seek_to_chunk(id)?;
        Ok(self.file.by_ref().take(size))
    }

    /// The body of a chunk, or its first `max_bytes`.
    pub fn chunk_bytes(&mut self, id: &ChunkId, max_bytes: u64) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        self.chunk(id)?.take(max_bytes).read_to_end(&mut bytes).map_err(Error::from_cause)?;
        Ok(bytes)
    }

    pub(super) fn into_samples(mut self) -> Result<Take<BufReader<File>>> {
        let size = self.seek_to_chunk(b"data")?;
        Ok(self.file.take(size))
    }

    fn seek_to_chunk(&mut self, id: &ChunkId) -> Result<u64> {
        let name = id.escape_ascii();
        let Some(&Chunk { start, size, .. }) = self.chunks.iter().find(|chunk| chunk.id == *id) else {
            bail!(Damaged, "there is no `{name}` chunk, so the file is cut short or damaged; copy or export it again");
        };
        let present = self.length - start;
        ensure!(
            size <= present,
            Damaged,
            "the file is cut short: its `{name}` chunk has {present} of {size} bytes; copy or export it again"
        );
        self.file.seek(SeekFrom::Start(start)).map_err(Error::from_cause)?;
        Ok(size)
    }

    /// Walks to the end of the file, since some writers leave later chunks out of the RIFF size.
    fn find_chunks(&mut self, riff_size: u32) -> Result<()> {
        let mut long_sizes = Vec::new();
        let mut position = FILE_HEADER_BYTES;
        while let Some((id, short_size)) = self.chunk_header_at(position) {
            ensure!(
                self.chunks.len() < MAX_CHUNKS,
                OverLimit,
                "the file has more than the limit of {MAX_CHUNKS} chunks"
            );
            let start = position + CHUNK_HEADER_BYTES;
            let long_size = long_sizes.iter().find(|&&(long_id, _)| long_id == id && short_size == NO_SIZE);
            let mut size = long_size.map_or(u64::from(short_size), |&(_, size)| size);
            if id == *b"data" && self.is_streamed(start, size, long_size.is_some(), riff_size) {
                size = self.length - start;
            }
            self.chunks.push(Chunk { id, start, size });
            if id == *b"ds64" && long_sizes.is_empty() {
                long_sizes = parse_long_sizes(&self.chunk_bytes(&id, 4_096)?);
            }
            position = start.saturating_add(size);
            // An odd chunk should be followed by a byte of padding, which some writers forget.
            if size % 2 == 1 && self.chunk_header_at(position).is_none() {
                position = position.saturating_add(1);
            }
        }
        Ok(())
    }

    /// Whether the size of `data` is a placeholder from a writer that could not go back to fill it in.
    fn is_streamed(&mut self, start: u64, size: u64, is_long: bool, riff_size: u32) -> bool {
        match size {
            0 => !self.has_whole_chunk_at(start),
            u64::MAX => true,
            _ if is_long => false,
            _ if size == u64::from(NO_SIZE) => true,
            _ => {
                let is_last = start + size + 1 >= u64::from(riff_size) + CHUNK_HEADER_BYTES;
                STREAMED_SIZES.contains(&size) && is_last
            }
        }
    }

    fn has_whole_chunk_at(&mut self, position: u64) -> bool {
        let header = self.chunk_header_at(position);
        header
            .is_some_and(|(_, size)| size == NO_SIZE || position + CHUNK_HEADER_BYTES + u64::from(size) <= self.length)
    }

    fn chunk_header_at(&mut self, position: u64) -> Option<(ChunkId, u32)> {
        let header = self.bytes_at::<8>(position)?;
        let id = *header.first_chunk::<4>()?;
        let is_name = id[0].is_ascii_graphic() && id.iter().all(|&byte| byte.is_ascii_graphic() || byte == b' ');
        is_name.then(|| (id, u32_at(&header, 4)))
    }

    fn bytes_at<const COUNT: usize>(&mut self, position: u64) -> Option<[u8; COUNT]> {
        let mut bytes = [0; COUNT];
        self.file.seek(SeekFrom::Start(position)).ok()?;
        self.file.read_exact(&mut bytes).ok()?;
        Some(bytes)
    }
}

/// `ds64` holds the sizes of the file and of `data`, a frame count, and a table of other chunks' sizes.
fn parse_long_sizes(ds64: &[u8]) -> Vec<(ChunkId, u64)> {
    const DATA_SIZE: std::ops::Range<usize> = 8..16;
    const TABLE_START: usize = 28;
    let size = |bytes: &[u8]| bytes.try_into().ok().map(u64::from_le_bytes);
    let data = ds64.get(DATA_SIZE).and_then(size).map(|size| (*b"data", size));
    let (table, _) = ds64.get(TABLE_START..).unwrap_or_default().as_chunks::<12>();
    data.into_iter().chain(table.iter().filter_map(|entry| Some((*entry.first_chunk()?, size(&entry[4..])?)))).collect()
}

/// The caller has checked the length.
pub fn u16_at(bytes: &[u8], offset: usize) -> u16 {
    u16::from_le_bytes([bytes[offset], bytes[offset + 1]])
}

/// The caller has checked the length.
pub fn u32_at(bytes: &[u8], offset: usize) -> u32 {
    u32::from(u16_at(bytes, offset)) | u32::from(u16_at(bytes, offset + 2)) << 16
}
