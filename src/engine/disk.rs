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

struct PageJob {
    reader: PageReader,
    pages: Vec<Page>,
    evicted: Vec<Page>,
}

impl Job for PageJob {
    fn run(&mut self) -> Result<()> {
        // One file's failure must not silence the others.
        let mut result = Ok(());
        for page in &mut self.pages {
            result = result.and(self.reader.fill(page, self.evicted.pop()));
        }
        self.evicted.clear();
        result
    }
}

pub struct DiskStreamer {
    job: JobHandle<PageJob>,
    grace_frames: i64,
    /// Whether a source has been muted for missing pages since the last `take_lateness`.
    was_late: bool,
}

impl DiskStreamer {
    pub fn new(spatializer: &mut Spatializer, source_capacity: usize, rate_hz: u32, workers: &Workers) -> Result<Self> {
        let cache = PageCache::new((PAGES_PER_SOURCE * source_capacity).min(MAX_PAGES));
        let [pages, evicted] = [(); 2].map(|()| Vec::with_capacity(cache.capacity()));
        *spatializer.pages_mut() = cache;
        let page_job = PageJob { reader: PageReader::default(), pages, evicted };
        Ok(Self {
            job: JobHandle::new(page_job, &workers.disk()?, &workers.failure),
            grace_frames: (SEEK_GRACE_S * rate_hz as f32) as i64,
            was_late: false,
        })
    }

    /// Runs once a step, when the sources' delays are known. Only an offline render `may_wait`.
    pub fn supply(&mut self, spatializer: &mut Spatializer, frames_since_seek: i64, may_wait: bool) {
        spatializer.prefetch_for_sources();
        self.exchange(spatializer.pages_mut(), false);
        while spatializer.is_starved() {
            // An idle job means that the cache is full, so waiting would not help.
            if !may_wait || self.job.is_idle() {
                spatializer.mute_starved();
                self.was_late |= frames_since_seek > self.grace_frames;
                return;
            }
            self.exchange(spatializer.pages_mut(), true);
        }
    }

    fn exchange(&mut self, cache: &mut PageCache, wait: bool) {
        if let Some(page_job) = self.job.collect(wait) {
            for page in page_job.pages.drain(..) {
                cache.insert(page);
            }
        }
        // Evicted pages are still here only after a panic, and there would be no room for more.
        let Some(page_job) = self.job.job().filter(|page_job| page_job.evicted.is_empty()) else { return };
        cache.plan_requests(&mut page_job.pages, &mut page_job.evicted);
        if !page_job.pages.is_empty() || !page_job.evicted.is_empty() {
            self.job.send();
        }
    }

    pub fn take_lateness(&mut self) -> bool {
        std::mem::take(&mut self.was_late)
    }
}
