//! The time axis of baked energy, counted from the straight-line arrival.
//!
//! Bins are 2 ms wide at first and double in width every eight, since a response grows smoother as it ages. That is
//! how floating-point numbers are spaced, so a time's bin is read from its bits.

use std::ops::Range;

pub const BIN_COUNT: usize = 96;
/// Directions are kept more coarsely, in spans that begin at 0, 16, 48, 112, 240 and 496 ms.
pub const SPAN_COUNT: usize = 6;

const BINS_PER_DOUBLING: usize = 8;
const FIRST_SPAN_S: f32 = 0.016;
const FRACTION_BITS: u32 = f32::MANTISSA_DIGITS - 1 - BINS_PER_DOUBLING.ilog2();
const ONE: u32 = 1f32.to_bits();

/// The bin that holds a time, which is [`BIN_COUNT`] or more past the end.
#[inline(always)]
pub fn bin_at(time_s: f32) -> usize {
    (((1.0 + time_s.max(0.0) * FIRST_SPAN_S.recip()).to_bits() - ONE) >> FRACTION_BITS) as usize
}

#[inline(always)]
pub fn start_s(bin: usize) -> f32 {
    (f32::from_bits(ONE + ((bin as u32) << FRACTION_BITS)) - 1.0) * FIRST_SPAN_S
}

#[inline(always)]
pub fn width_s(bin: usize) -> f32 {
    start_s(bin + 1) - start_s(bin)
}

#[inline(always)]
pub fn centre_s(bin: usize) -> f32 {
    0.5 * (start_s(bin) + start_s(bin + 1))
}

#[inline(always)]
pub fn span_of(bin: usize) -> usize {
    (bin / BINS_PER_DOUBLING).min(SPAN_COUNT - 1)
}

pub fn bins_of(span: usize) -> Range<usize> {
    span * BINS_PER_DOUBLING..if span + 1 == SPAN_COUNT { BIN_COUNT } else { (span + 1) * BINS_PER_DOUBLING }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn bins_tile_the_longest_response() {
        assert!((0..BIN_COUNT).all(|bin| bin_at(centre_s(bin)) == bin && bins_of(span_of(bin)).contains(&bin)));
        assert_eq!(start_s(0), 0.0);
        assert!(f64::from(start_s(BIN_COUNT)) > crate::limits::MAX_RESPONSE_S);
    }
}
