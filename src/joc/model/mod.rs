//! A head as the renderer knows it: for any position, each band's gain at each ear, and the delay between the ears.

mod basis;
mod errors;
mod fit;
mod geometry;

#[cfg(test)]
pub(super) mod tests;

use std::f64::consts::{FRAC_1_SQRT_2, FRAC_PI_4};
use std::fmt;
use std::path::Path;

use fearless_simd::{Level, dispatch, f32x16, prelude::*};
use fearless_simd_macros::simd;
use glam::Vec3;

use super::filterbank::{BandValues, Filterbank, HYBRID_BANDS, ROWS};
use super::{CORE_RATE_HZ, JocMode, Profile};
use crate::Result;
use crate::dsp::fft::LANES;
use crate::hrtf::{HrtfSet, diffuse_coherences};
use basis::{TERMS, basis};
pub use errors::FitErrors;
use geometry::{EarPaths, ObjectGeometry, SOUND_SPEED_M_S};

/// The LFE's gain in the lowest bands (§8): a low-pass at about 120 Hz, 7 dB up in each ear.
#[rustfmt::skip]
const LFE_GAINS: [f64; HYBRID_BANDS] = [
    2.60290003, 1.80741799, 0.659342408, -0.0275855921, -0.105803289, -0.0699509233, 0.0749056414, -0.00919809937,
    0.00349014648, -0.0158600751, -0.000723021978, 0.00188189559, -0.000421735429, 0.0000329252762, 0.0000317397971,
    0.000000580376991,
];

/// Where a channel's sound comes from.
#[derive(Clone, Copy, PartialEq)]
pub enum ChannelPosition {
    Object { position_m: Vec3, profile: Profile },
    Lfe,
}

impl ChannelPosition {
    /// The position that is `progress` of the way to `next`, and has its profile.
    pub fn lerp(self, next: Self, progress: f32) -> Self {
        match (self, next) {
            (Self::Object { position_m: from, .. }, Self::Object { position_m: to, profile }) => {
                Self::Object { position_m: to + (1.0 - progress) * (from - to), profile }
            }
            _ => next,
        }
    }
}

/// The gains, delay and room send of a channel at one position.
#[derive(Clone, Copy, Default)]
pub struct ChannelGains {
    /// `[left, right]`
    pub ears: [BandValues; 2],
    /// How much later the right ear is, at the core's rate.
    pub delay_samples: f32,
    pub room_send: f32,
}

/// One ear's coefficients of the direction basis.
struct EarModel {
    /// Each band's gain, which is real, since the delay supplies all phase. Term 0 is the mean over directions, and the
    /// sound inside the head.
    band_gains: [BandValues; TERMS],
    /// Where positive, what the diffraction path round the head adds to the straight path.
    detour_m: [f64; TERMS],
    /// The RMS gain over all directions.
    diffuse_gains: BandValues,
}

/// What a head makes of sound that comes from all round, as a room's does.
pub struct DiffuseField {
    /// Each band's RMS gain, `[left, right]`.
    pub gains: [BandValues; 2],
    /// Each band's correlation between the ears.
    pub coherences: BandValues,
}

/// An HRTF fitted for the [`JocRenderer`](super::JocRenderer). A model never changes and suits any sample rate, so
/// renderers share it. Making one takes some tenths of a second.
pub struct JocModel {
    ears: Box<[EarModel; 2]>,
    diffuse_coherences: BandValues,
    warnings: Vec<String>,
}

impl JocModel {
    /// Fits Roomwalk's default head, equalised.
    pub fn built_in() -> Result<Self> {
        Ok(Self::fit(&HrtfSet::built_in(HrtfSet::BUILT_IN_NAMES[0])?, true))
    }

    /// Fits a SimpleFreeFieldHRIR or GeneralFIR file, at a diffuse-field gain of 0 dB. With `equalize`, the
    /// diffuse-field response is made flat and the bass extended.
    pub fn from_sofa(path: impl AsRef<Path>, equalize: bool) -> Result<Self> {
        Ok(Self::fit(&HrtfSet::from_sofa(path.as_ref())?, equalize))
    }

    /// What had to be left out or put right in the SOFA file, in words for the user.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    pub(crate) fn fit(set: &HrtfSet, equalize: bool) -> Self {
        let samples = fit::samples(set, equalize);
        let ears = fit::fit(&samples, set.facts().radius_m);
        Self { ears, diffuse_coherences: band_coherences(set), warnings: set.warnings().to_vec() }
    }

    pub(super) fn diffuse_field(&self) -> DiffuseField {
        DiffuseField { gains: self.ears.each_ref().map(|ear| ear.diffuse_gains), coherences: self.diffuse_coherences }
    }

    pub(super) fn gains(&self, simd_level: Level, position: ChannelPosition, mode: JocMode, gains: &mut ChannelGains) {
        match position {
            ChannelPosition::Object { position_m, profile: Profile::Off } => {
                *gains = panned(&ObjectGeometry::new(position_m, Profile::Off, mode));
            }
            ChannelPosition::Object { position_m, profile } => {
                self.binaural(simd_level, &ObjectGeometry::new(position_m, profile, mode), gains)
            }
            ChannelPosition::Lfe => *gains = lfe(),
        }
    }

    /// The ears' band gains and the interaural delay of an object (§6 and §7).
    fn binaural(&self, simd_level: Level, geometry: &ObjectGeometry, gains: &mut ChannelGains) {
        let &ObjectGeometry { direction, radius_m, outwardness, direct_gain, room_send } = geometry;
        let paths = EarPaths::new(direction, radius_m);
        let weights = paths.weights();
        let mut lengths_m = paths.lengths_m;
        for (ear_index, ear) in self.ears.iter().enumerate() {
            let terms = basis(paths.directions[ear_index]);
            lengths_m[ear_index] += terms.iter().zip(&ear.detour_m).map(|(a, b)| a * b).sum::<f64>().max(0.0);
            let mut terms = terms.map(|term| (term * direct_gain * weights[ear_index] * outwardness) as f32);
            terms[0] += (direct_gain * FRAC_1_SQRT_2 * (1.0 - outwardness)) as f32;
            dispatch!(simd_level, simd => expand(simd, &ear.band_gains, &terms, &mut gains.ears[ear_index]));
        }
        let delay_s = outwardness * (lengths_m[1] - lengths_m[0]) / SOUND_SPEED_M_S;
        gains.delay_samples = (delay_s * f64::from(CORE_RATE_HZ)) as f32;
        gains.room_send = room_send as f32;
    }
}

impl fmt::Debug for JocModel {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("JocModel").field("warnings", &self.warnings).finish_non_exhaustive()
    }
}

/// These are the set's and not the fit's, whose one delay for all bands is too short in the bass.
fn band_coherences(set: &HrtfSet) -> BandValues {
    let bands = &Filterbank::shared().bands;
    let mut values = BandValues::default();
    for (band, coherence) in bands.iter().zip(diffuse_coherences(set, bands.map(|band| band.centre_hz.abs()))) {
        values.set(band, coherence as f32);
    }
    values
}

#[simd]
fn expand<S: Simd>(simd: S, field: &[BandValues; TERMS], terms: &[f32; TERMS], values: &mut BandValues) {
    let mut sums = [f32x16::splat(simd, 0.0); ROWS];
    for (coefficients, &term) in field.iter().zip(terms) {
        for (sum, row) in sums.iter_mut().zip(&coefficients.0) {
            *sum = f32x16::load_array_ref(simd, row).mul_add(term, *sum);
        }
    }
    for (sum, row) in sums.iter().zip(&mut values.0) {
        sum.store_array(row);
    }
}

fn panned(geometry: &ObjectGeometry) -> ChannelGains {
    let (right, left) = (FRAC_PI_4 * (1.0 - geometry.outwardness * geometry.direction.y)).sin_cos();
    ChannelGains { ears: [left, right].map(|gain| BandValues([[gain as f32; LANES]; ROWS])), ..ChannelGains::default() }
}

fn lfe() -> ChannelGains {
    let mut values = BandValues::default();
    for (band, gain) in Filterbank::shared().bands.iter().zip(LFE_GAINS) {
        values.set(band, gain as f32);
    }
    ChannelGains { ears: [values; 2], ..ChannelGains::default() }
}
