//! Keeps a spatializer supplied with the pages of its streamed clips.

use crate::Result;
use crate::spatializer::Spatializer;
use crate::streaming::{Page, PageCache, PageReader};
use crate::workers::{Job, JobHandle, Workers};

/// Room in the cache's index for each source. Only the pages that are wanted take memory.
const PAGES_PER_SOURCE: usize = 128;
const MAX_PAGES: usize = 1 << 15;
/// After a seek, no disk can be in time. One that needs no longer than this is not called late.
const SEEK_GRACE_S: f32 = 0.25;

struct PageOrder {
    reader: PageReader,
    pages: Vec<Page>,
    spent: Vec<Page>,
}

impl Job for PageOrder {
    fn run(&mut self) -> Result<()> {
        // One file's failure must not silence the others.
        let mut result = Ok(());
        for page in &mut self.pages {
            result = result.and(self.reader.fill(page, self.spent.pop()));
        }
        self.spent.clear();
        result
    }
}

pub struct DiskFeed {
    job: JobHandle<PageOrder>,
    grace_frames: i64,
    /// Whether a source has had to be silent since this was last asked.
    was_late: bool,
}

impl DiskFeed {
    pub fn new(spatializer: &mut Spatializer, source_capacity: usize, rate_hz: u32, workers: &Workers) -> Result<Self> {
        let cache = PageCache::new((PAGES_PER_SOURCE * source_capacity).min(MAX_PAGES));
        let [pages, spent] = [(); 2].map(|()| Vec::with_capacity(cache.capacity()));
        *spatializer.pages_mut() = cache;
        let order = PageOrder { reader: PageReader::default(), pages, spent };
        Ok(Self {
            job: JobHandle::new(order, &workers.disk()?, &workers.failure),
            grace_frames: (SEEK_GRACE_S * rate_hz as f32) as i64,
            was_late: false,
        })
    }

    /// Once a step, when the sources' delays are known. Only an offline render `may_wait`.
    pub fn supply(&mut self, spatializer: &mut Spatializer, frames_since_seek: i64, may_wait: bool) {
        spatializer.prefetch_for_sources();
        self.exchange(spatializer.pages_mut(), false);
        while spatializer.is_starved() {
            // With no order out, the cache is full and waiting would not help.
            if !may_wait || self.job.job().is_some() {
                spatializer.mute_starved();
                self.was_late |= frames_since_seek > self.grace_frames;
                return;
            }
            self.exchange(spatializer.pages_mut(), true);
        }
    }

    fn exchange(&mut self, cache: &mut PageCache, wait: bool) {
        if let Some(order) = self.job.collect(wait) {
            order.pages.drain(..).for_each(|page| cache.insert(page));
        }
        // Spent pages are still here only after a panic, and there would be no room for more.
        let Some(order) = self.job.job().filter(|order| order.spent.is_empty()) else { return };
        cache.order(&mut order.pages, &mut order.spent);
        if !order.pages.is_empty() || !order.spent.is_empty() {
            self.job.send();
        }
    }

    pub fn take_lateness(&mut self) -> bool {
        std::mem::take(&mut self.was_late)
    }
}
