//! Fills pages from the disk, on a worker.

use std::collections::VecDeque;
use std::sync::Arc;

use super::{PAGE_FRAMES, Page, StreamedFile};
use crate::Result;
use crate::audio_file::AudioReader;
use crate::error::ensure;

/// A process may have only some hundreds of files open, and most of those are the host's.
const MAX_OPEN_FILES: usize = 32;

struct OpenFile {
    file: Arc<StreamedFile>,
    reader: AudioReader,
    next_page: usize,
}

#[derive(Default)]
pub struct PageReader {
    /// The most recently used file comes first.
    open_files: VecDeque<OpenFile>,
    /// An ADM master's channels, before they are copied to its tracks.
    master_channels: Vec<Vec<f32>>,
}

impl PageReader {
    /// Reads a page, reusing the memory of `evicted` if there is one.
    pub fn fill(&mut self, page: &mut Page, evicted: Option<Page>) -> Result<()> {
        let file = &page.file;
        let mut reader = self.reader_at(file, page.index)?;
        let mut channels = evicted.map(|evicted| evicted.channels).unwrap_or_default();
        let first_frame = page.index * PAGE_FRAMES;
        let wanted_frames = PAGE_FRAMES.min(file.frames - first_frame);
        let decoded = if file.master.is_some() { &mut self.master_channels } else { &mut channels };
        decoded.resize_with(reader.channels(), || Vec::with_capacity(PAGE_FRAMES));
        let frames = reader.read(decoded, wanted_frames)?;
        ensure!(
            frames == wanted_frames,
            Damaged,
            "{}: the file has become shorter while it played",
            file.path.display()
        );

        channels.resize_with(file.channel_count, Vec::new);
        for (track, samples) in file.master.iter().flat_map(|master| &master.tracks).zip(&mut channels) {
            samples.clone_from(&self.master_channels[track.channel_index]);
            track.apply_gain(first_frame as u64, file.rate_hz, samples);
        }
        page.channels = channels;
        if let Some(warning) = reader.warning() {
            file.warning.get_or_init(|| warning);
        }
        self.open_files.truncate(MAX_OPEN_FILES - 1);
        self.open_files.push_front(OpenFile { file: Arc::clone(file), reader, next_page: page.index + 1 });
        Ok(())
    }

    fn reader_at(&mut self, file: &Arc<StreamedFile>, page_index: usize) -> Result<AudioReader> {
        let position = self.open_files.iter().position(|open| Arc::ptr_eq(&open.file, file));
        let (mut reader, next_page) = match position.and_then(|position| self.open_files.remove(position)) {
            Some(open) => (open.reader, open.next_page),
            None => (AudioReader::open(&file.path)?.resampled(file.rate_hz), 0),
        };
        if next_page != page_index {
            reader.seek((page_index * PAGE_FRAMES) as u64)?;
        }
        Ok(reader)
    }
}
