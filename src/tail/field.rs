//! The energy of a room's tail at one place, over time, band and direction.

use std::array;

use crate::dsp::bands::{BAND_COUNT, Bands};
use crate::room::echogram::{Echogram, GROUP_COUNT, Moments, group_sums};
use crate::room::time_bins::{self, BIN_COUNT, SPAN_COUNT};

/// Time counts from the straight-line arrival, and energy against the source's own at 1 m.
#[derive(Clone, Debug, PartialEq)]
pub struct EnergyField {
    energies: [Bands; BIN_COUNT],
    /// Harmonics times energy. Indexed by span, then band group.
    flows: [[Moments; GROUP_COUNT]; SPAN_COUNT],
}

impl Default for EnergyField {
    fn default() -> Self {
        Self::SILENT
    }
}

impl EnergyField {
    pub const SILENT: Self =
        Self { energies: [[0.0; BAND_COUNT]; BIN_COUNT], flows: [[[0.0; 8]; GROUP_COUNT]; SPAN_COUNT] };

    /// Less than this is silence: 120 dB below the source at 1 m.
    pub(super) const INAUDIBLE: f32 = 1e-12;

    pub(super) fn add(&mut self, echogram: &Echogram, gains: &Bands) {
        let mut span_energies = [[0.0; BAND_COUNT]; SPAN_COUNT];
        echogram.for_each_bin(gains, |bin, energies| {
            self.energies[bin] = sum(&self.energies[bin], &energies);
            let span = &mut span_energies[time_bins::span_of(bin)];
            *span = sum(span, &energies);
        });
        for (span, flows) in self.flows.iter_mut().enumerate() {
            for (group, energy) in group_sums(&span_energies[span]).into_iter().enumerate() {
                flows[group] = sum(&flows[group], &echogram.moments(span, group).map(|mean| mean * energy));
            }
        }
    }

    /// Multiplies each bin by its gain.
    pub(super) fn scale(&mut self, gains: &[f32; BIN_COUNT]) {
        let before = self.broadband();
        self.energies.iter_mut().zip(gains).for_each(|(bands, gain)| *bands = bands.map(|energy| energy * gain));
        let after = self.broadband();
        for (span, flows) in self.flows.iter_mut().enumerate() {
            let [before, after] = [&before, &after].map(|bins| bins[time_bins::bins_of(span)].iter().sum::<f32>());
            flows.as_flattened_mut().iter_mut().for_each(|flow| *flow *= after / before.max(f32::MIN_POSITIVE));
        }
    }

    pub(super) fn broadband(&self) -> [f32; BIN_COUNT] {
        self.energies.each_ref().map(|bands| bands.iter().sum())
    }

    /// The whole tail's.
    pub fn energy(&self) -> Bands {
        self.energies.iter().fold([0.0; BAND_COUNT], |total, bands| sum(&total, bands))
    }

    pub fn is_silent(&self) -> bool {
        self.energy().iter().all(|&energy| energy < Self::INAUDIBLE)
    }

    /// Points of a time in seconds and the energy per second then, spaced ever more widely.
    pub fn echogram(&self) -> impl Iterator<Item = (f32, Bands)> {
        let point = |(bin, bands): (usize, &Bands)| {
            (time_bins::centre_s(bin), bands.map(|energy| energy / time_bins::width_s(bin)))
        };
        self.energies.iter().enumerate().map(point)
    }

    /// The energy still to come at the start of each bin, and after the last: Schroeder's decay curve.
    pub(super) fn remaining(&self) -> [Bands; BIN_COUNT + 1] {
        let mut remaining = [[0.0; BAND_COUNT]; BIN_COUNT + 1];
        for bin in (0..BIN_COUNT).rev() {
            remaining[bin] = sum(&remaining[bin + 1], &self.energies[bin]);
        }
        remaining
    }

    /// Where each band group comes from during a span.
    pub(super) fn moments(&self, span: usize) -> [Moments; GROUP_COUNT] {
        let in_span = &self.energies[time_bins::bins_of(span)];
        let energies = group_sums(&in_span.iter().fold([0.0; BAND_COUNT], |total, bands| sum(&total, bands)));
        array::from_fn(|group| self.flows[span][group].map(|flow| flow / energies[group].max(f32::MIN_POSITIVE)))
    }

    /// Whether a listener could tell the two apart by level, clarity, decay, colour or direction.
    pub fn differs_audibly(&self, other: &Self) -> bool {
        let (ours, theirs) = (self.remaining(), other.remaining());
        let totals = group_sums(&sum(&ours[0], &theirs[0]));
        let masked = (MASKED_SHARE * totals.iter().sum::<f32>()).max(Self::INAUDIBLE);
        (0..GROUP_COUNT).filter(|&group| totals[group] > masked).any(|group| {
            let left = |bin: usize| [&ours, &theirs].map(|curve| group_sums(&curve[bin])[group]);
            let mut checkpoints = (0..BIN_COUNT).step_by(CHECKPOINT_BINS);
            checkpoints.any(|bin| levels_differ(left(bin), totals[group]))
                || DIRECTION_SPANS.into_iter().any(|span| {
                    let [our_energy, their_energy] = left(time_bins::bins_of(span).start);
                    our_energy.min(their_energy) > HEARD_SHARE * totals[group]
                        && directions_differ(
                            self.mean_from(span, group, our_energy),
                            other.mean_from(span, group, their_energy),
                        )
                })
        })
    }

    /// The direction of all the `energy` from a span on.
    fn mean_from(&self, span: usize, group: usize, energy: f32) -> Moments {
        self.flows[span..].iter().fold([0.0; 8], |total, flows| sum(&total, &flows[group])).map(|flow| flow / energy)
    }
}

/// A band group this far below the others is not listened to.
const MASKED_SHARE: f32 = 1e-3;
/// Decay curves are compared down to here, the end of the range of T30.
const HEARD_SHARE: f32 = 3e-4;
const CHECKPOINT_BINS: usize = 4;
/// Directions are compared for the whole tail, and for its late part alone.
const DIRECTION_SPANS: [usize; 2] = [0, 3];

/// ISO 3382-1 gives 1 dB of level or clarity, and 5% of decay time, as just noticeable.
fn levels_differ([ours, theirs]: [f32; 2], both_totals: f32) -> bool {
    const LEVEL_STEP_DB: f32 = 0.8;
    const DECAY_STEP: f32 = 0.05;
    let share = (ours + theirs) / both_totals;
    share > HEARD_SHARE && (ours / theirs).log10().abs() > LEVEL_STEP_DB / 10.0 - DECAY_STEP * share.log10()
}

fn directions_differ(ours: Moments, theirs: Moments) -> bool {
    /// For sound from one direction, a turn of about 6°. In a diffuse field, about 1 dB between the ears.
    const STEP: f32 = 0.15;
    /// The second order says how wide a sound is, which is heard less keenly than where it is.
    const WEIGHTS: Moments = [1.0, 1.0, 1.0, 0.4, 0.4, 0.4, 0.4, 0.4];
    (0..WEIGHTS.len()).map(|index| WEIGHTS[index] * (ours[index] - theirs[index]).powi(2)).sum::<f32>() > STEP * STEP
}

#[inline(always)]
fn sum(a: &[f32; 8], b: &[f32; 8]) -> [f32; 8] {
    array::from_fn(|index| a[index] + b[index])
}
