//! An allocator that counts each thread's calls, to hold the audio thread to none.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;

thread_local! {
    static CALLS: Cell<u64> = const { Cell::new(0) };
}

struct CountingAllocator;

// SAFETY: every call is passed on to the system's allocator unchanged.
unsafe impl GlobalAlloc for CountingAllocator {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        CALLS.set(CALLS.get() + 1);
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        CALLS.set(CALLS.get() + 1);
        unsafe { System.dealloc(pointer, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: CountingAllocator = CountingAllocator;

/// Runs `work`, and fails the test if it allocates or frees on this thread.
#[track_caller]
pub fn without_allocating<T>(work: impl FnOnce() -> T) -> T {
    let before = CALLS.get();
    let result = work();
    let calls = CALLS.get() - before;
    assert_eq!(calls, 0, "the audio thread allocated or freed memory");
    result
}

#[test]
#[should_panic(expected = "allocated or freed")]
fn the_trap_springs() {
    without_allocating(|| std::hint::black_box(vec![1]));
}
