//! An energy field under the room controls, as energy in equal steps of time.

use std::array;
use std::f32::consts::LN_2;

use crate::dsp::bands::{BAND_COUNT, Bands};
use crate::dsp::exp2::fast_exp2;
use crate::limits::MAX_RESPONSE_S;
use crate::room::RoomControls;
use crate::room::time_bins::{self, BIN_COUNT};
use crate::tail::EnergyField;

/// A tail ends when every band is this many halvings, 60 dB, below the whole of the strongest.
const END_HALVINGS: f32 = 20.0;
/// A decay curve is straight from 100 dB down, where the field's own numbers would soon run out.
const MIN_TRUSTED_ENERGY_RATIO: f32 = 1e-10;
const SILENT_LEVEL: f32 = -1e3;

/// The binary logarithm of the energy still to come, for each band. It is straight within a bin.
struct DecayCurves([[f32; BIN_COUNT + 1]; BAND_COUNT]);

impl DecayCurves {
    fn new(field: &EnergyField) -> Self {
        let remaining = field.remaining();
        Self(array::from_fn(|band| {
            let total = remaining[0][band];
            let mut levels = [total.log2().max(SILENT_LEVEL); BIN_COUNT + 1];
            let mut halvings_per_s = 0.0;
            let mut is_trusted = total > 0.0;
            for bin in 0..BIN_COUNT {
                let width_s = time_bins::width_s(bin);
                let left = remaining[bin + 1][band];
                // A lone echo has no earlier slope to go on with, but it ends within its bin.
                let ends_at_once = remaining[bin][band] > 1e-3 * total && bin + 1 < BIN_COUNT;
                is_trusted &= left > MIN_TRUSTED_ENERGY_RATIO * total || ends_at_once;
                if is_trusted {
                    halvings_per_s = (remaining[bin][band] / left).log2().min(END_HALVINGS) / width_s;
                }
                levels[bin + 1] = levels[bin] - halvings_per_s * width_s;
            }
            levels
        }))
    }

    #[inline(always)]
    fn level(&self, band: usize, time_s: f32) -> f32 {
        let bin = time_bins::bin_at(time_s).min(BIN_COUNT - 1);
        let (start, end) = (self.0[band][bin], self.0[band][bin + 1]);
        start + (end - start) * (time_s - time_bins::start_s(bin)) / time_bins::width_s(bin)
    }

    fn levels(&self, time_s: f32, scales: &Bands) -> Bands {
        array::from_fn(|band| self.level(band, time_s * scales[band]))
    }
}

/// Replaces `energies` with each step's, up to the end of the tail. The early and late levels are not applied.
///
/// To scale a decay, each step loses the same fraction of what is left as it did in the room, which keeps the onset and
/// every echo in place; but what is left is read from the decay curve stretched in time. That multiplies the decay
/// time of a curve of any shape, and the energy with it, as less absorption would.
pub fn energies_by_step(field: &EnergyField, controls: &RoomControls, step_s: f32, energies: &mut Vec<Bands>) {
    energies.clear();
    let curves = DecayCurves::new(field);
    let plain = [1.0; BAND_COUNT];
    let stretched = controls.decay_scales().map(f32::recip);
    let mut before = curves.levels(0.0, &plain);
    let end_level = before.into_iter().fold(f32::MIN, f32::max) - END_HALVINGS;
    let room_step_s = step_s / controls.size_scale;
    for step in 0..(MAX_RESPONSE_S as f32 / step_s) as usize {
        let after = curves.levels((step + 1) as f32 * room_step_s, &plain);
        let left = if stretched == plain { before } else { curves.levels(step as f32 * room_step_s, &stretched) };
        if left.iter().all(|&level| level < end_level) {
            break;
        }
        energies.push(array::from_fn(|band| {
            // The integral over the step of the room's rate of loss times the stretched curve.
            let halvings = (before[band] - after[band]).max(0.0);
            fast_exp2(left[band]) * fraction_lost(halvings * stretched[band]) / stretched[band]
        }));
        before = after;
    }
}

/// 1 - 2^-x, which is a difference of nearly equal numbers when x is small.
#[inline(always)]
fn fraction_lost(halvings: f32) -> f32 {
    let x = halvings * LN_2;
    if halvings < 0.25 { x * (1.0 - x * (0.5 - x / 6.0)) } else { 1.0 - fast_exp2(-halvings) }
}
