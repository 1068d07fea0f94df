//! The pages that the audio thread holds, and those that it lacks. The cache neither allocates nor frees.

use std::ops::Range;
use std::sync::Arc;

use super::{PAGE_FRAMES, Page, PageKey, StreamedFile, key_of};

struct ResidentPage {
    page: Page,
    is_wanted: bool,
}

struct MissingPage {
    page: Page,
    /// How many pages will be played before this one.
    pages_ahead: usize,
}

/// Both lists are sorted by page key, for binary search.
#[derive(Default)]
pub struct PageCache {
    resident: Vec<ResidentPage>,
    missing: Vec<MissingPage>,
}

impl PageCache {
    pub fn new(capacity: usize) -> Self {
        Self { resident: Vec::with_capacity(capacity), missing: Vec::with_capacity(capacity) }
    }

    pub fn capacity(&self) -> usize {
        self.resident.capacity()
    }

    /// Marks every page for eviction, unless [`want`](Self::want) asks for it again.
    pub fn clear_wanted(&mut self) {
        for resident in &mut self.resident {
            resident.is_wanted = false;
        }
        self.missing.clear();
    }

    /// Asks for the pages that hold `frames`, which will be played once `pages_ahead` others have been.
    pub fn want(&mut self, file: &Arc<StreamedFile>, frames: Range<usize>, pages_ahead: usize) {
        for (index, pages_ahead) in pages_of(frames).zip(pages_ahead..) {
            let key = key_of(file, index);
            if let Ok(position) = self.find(key) {
                self.resident[position].is_wanted = true;
                continue;
            }
            match self.missing.binary_search_by_key(&key, |missing| missing.page.key()) {
                Ok(position) => {
                    self.missing[position].pages_ahead = self.missing[position].pages_ahead.min(pages_ahead)
                }
                Err(position) if self.missing.len() < self.missing.capacity() => {
                    let page = Page { file: Arc::clone(file), index, channels: Vec::new() };
                    self.missing.insert(position, MissingPage { page, pages_ahead });
                }
                Err(_) => {}
            }
        }
    }

    /// Moves the pages that are not wanted to `evicted`, and blank pages for the most urgent of the missing to
    /// `requests`. Both lists must be empty, and have the cache's capacity.
    pub fn plan_requests(&mut self, requests: &mut Vec<Page>, evicted: &mut Vec<Page>) {
        evicted.extend(self.resident.extract_if(.., |resident| !resident.is_wanted).map(|resident| resident.page));
        // A short request comes back sooner, and a seek may be waiting for the next.
        let soonest = self.missing.iter().map(|missing| missing.pages_ahead).min().unwrap_or(0);
        let urgent = self.missing.extract_if(.., |missing| missing.pages_ahead <= soonest + 1);
        requests.extend(urgent.take(self.resident.capacity() - self.resident.len()).map(|missing| missing.page));
    }

    /// Stores a page that the last request has fetched.
    pub fn insert(&mut self, page: Page) {
        if let Ok(position) = self.missing.binary_search_by_key(&page.key(), |missing| missing.page.key()) {
            self.missing.remove(position);
        }
        let (Ok(position) | Err(position)) = self.find(page.key());
        self.resident.insert(position, ResidentPage { page, is_wanted: true });
    }

    pub fn holds(&self, file: &Arc<StreamedFile>, frames: Range<usize>) -> bool {
        pages_of(frames).all(|index| self.find(key_of(file, index)).is_ok())
    }

    /// A channel's samples from `frame` to the end of its page; none if that is missing.
    pub fn samples_from(&self, file: &Arc<StreamedFile>, channel: usize, frame: usize) -> &[f32] {
        let page = self.find(key_of(file, frame / PAGE_FRAMES)).ok().map(|position| &self.resident[position].page);
        page.and_then(|page| page.channels.get(channel)?.get(frame % PAGE_FRAMES..)).unwrap_or_default()
    }

    fn find(&self, key: PageKey) -> Result<usize, usize> {
        self.resident.binary_search_by_key(&key, |resident| resident.page.key())
    }
}

fn pages_of(frames: Range<usize>) -> Range<usize> {
    if frames.is_empty() { 0..0 } else { frames.start / PAGE_FRAMES..frames.end.div_ceil(PAGE_FRAMES) }
}
