//! Cache prefetching. Long responses and many delay lines outgrow the nearer caches, and are read in too many short
//! stretches for the processor to foresee.

/// Prefetches the value that lies `distance` places after this one in memory, whether or not there is one.
#[inline(always)]
#[cfg_attr(not(target_arch = "x86_64"), expect(unused_variables))]
pub fn prefetch_beyond<T>(value: &T, distance: usize) {
    #[cfg(target_arch = "x86_64")]
    {
        use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
        const LINE_BYTES: usize = 64;
        let start = std::ptr::from_ref(value).wrapping_add(distance);
        for line in 0..size_of::<T>().div_ceil(LINE_BYTES) {
            // SAFETY: a prefetch never faults and changes nothing that a program can see, whatever the address.
            unsafe { _mm_prefetch::<_MM_HINT_T0>(start.wrapping_byte_add(line * LINE_BYTES).cast()) };
        }
    }
}
