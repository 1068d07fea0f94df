//! Keeps denormal numbers, on which a CPU can be a hundred times slower, out of the audio thread's arithmetic.

use std::marker::PhantomData;

/// While this guard lives, the thread reads and writes denormal floats as zero. A guard inside another is nearly free.
pub struct FlushToZero {
    /// The mode to go back to, if this guard changed it.
    previous: Option<mode::Register>,
    /// The mode belongs to a thread, so the guard must not leave it.
    not_send: PhantomData<*const ()>,
}

impl FlushToZero {
    #[inline]
    pub fn new() -> Self {
        let current = mode::read();
        let flushing = current | mode::FLUSH_BITS;
        let mut previous = None;
        if flushing != current {
            mode::write(flushing);
            previous = Some(current);
        }
        Self { previous, not_send: PhantomData }
    }
}

impl Drop for FlushToZero {
    #[inline]
    fn drop(&mut self) {
        if let Some(previous) = self.previous {
            mode::write(previous);
        }
    }
}

#[cfg(target_arch = "x86_64")]
mod mode {
    use std::arch::asm;

    pub type Register = u32;

    /// MXCSR's flush-to-zero and denormals-are-zero bits.
    pub const FLUSH_BITS: Register = 1 << 15 | 1 << 6;

    #[inline]
    pub fn read() -> Register {
        let mut register = 0;
        // SAFETY: stores four bytes into `register`.
        unsafe { asm!("stmxcsr [{}]", in(reg) &raw mut register, options(nostack, preserves_flags)) };
        register
    }

    #[inline]
    pub fn write(register: Register) {
        // SAFETY: the value is one that was read, at most with the flush bits set, which change only denormal results.
        unsafe { asm!("ldmxcsr [{}]", in(reg) &raw const register, options(nostack)) };
    }
}

#[cfg(target_arch = "aarch64")]
mod mode {
    use std::arch::asm;

    pub type Register = u64;

    /// FPCR's flush-to-zero bit, which covers inputs and results.
    pub const FLUSH_BITS: Register = 1 << 24;

    #[inline]
    pub fn read() -> Register {
        let register;
        // SAFETY: reads a register that user code may read.
        unsafe { asm!("mrs {}, fpcr", out(reg) register, options(nostack, preserves_flags)) };
        register
    }

    #[inline]
    pub fn write(register: Register) {
        // SAFETY: the value is one that was read, at most with the flush bit set, which changes only denormal results.
        unsafe { asm!("msr fpcr, {}", in(reg) register, options(nostack, preserves_flags)) };
    }
}

/// Other processors keep their mode.
#[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64")))]
mod mode {
    pub type Register = u32;

    pub const FLUSH_BITS: Register = 0;

    pub fn read() -> Register {
        0
    }

    pub fn write(_: Register) {}
}

#[cfg(all(test, any(target_arch = "x86_64", target_arch = "aarch64")))]
mod tests {
    use std::hint::black_box;

    use super::*;

    fn is_flushing() -> bool {
        black_box(black_box(f32::MIN_POSITIVE) * 0.5).to_bits() == 0
    }

    #[test]
    fn flushes_until_the_outermost_guard_goes() {
        assert!(!is_flushing());
        let outer = FlushToZero::new();
        drop(FlushToZero::new());
        assert!(is_flushing());
        drop(outer);
        assert!(!is_flushing());
    }
}
