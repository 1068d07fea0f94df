//! A power of two for loops that should vectorise, which a call to the maths library prevents.

/// Two to the power `exponent`, within 0.01%. It is zero below 2⁻¹⁰⁰, so that no denormal number follows.
#[inline(always)]
pub fn fast_exp2(exponent: f32) -> f32 {
    const LIMIT: f32 = 100.0;
    /// Adding this rounds to a whole number and leaves it in the low bits.
    const ROUNDER: f32 = 12_582_912.0;
    const MANTISSA_BITS: u32 = 23;
    let limited = exponent.clamp(-LIMIT, LIMIT);
    let rounded = limited + ROUNDER;
    let x = (limited - (rounded - ROUNDER)) * std::f32::consts::LN_2;
    let series = 1.0 + x * (1.0 + x * (1.0 / 2.0 + x * (1.0 / 6.0 + x * (1.0 / 24.0))));
    let power = f32::from_bits(series.to_bits().wrapping_add(rounded.to_bits() << MANTISSA_BITS));
    if exponent > -LIMIT { power } else { 0.0 }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_follows_the_library_and_ends_in_zero() {
        for exponent in (-9_900..9_900).map(|step| step as f32 / 100.0) {
            assert!((fast_exp2(exponent) / exponent.exp2() - 1.0).abs() < 1e-4, "{exponent}");
        }
        assert_eq!([fast_exp2(-101.0), fast_exp2(f32::NEG_INFINITY)], [0.0; 2]);
    }
}
