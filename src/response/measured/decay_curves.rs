//! How far each octave of a response has fallen at each hop after its onset, as measured and then as continued.

use std::f64::consts::SQRT_2;

use crate::dsp::bands::{BAND_CENTRES_HZ, BAND_COUNT};
use crate::response::analysis::{BandDecay, OctaveFilter, without_padding};

/// A decay is trusted down to this far above its noise floor.
const HEADROOM_DB: f64 = 10.0;
/// Lower down, most files have been faded or gated.
const MAX_TRUSTED_DB: f64 = 60.0;
const MIN_TRUSTED_HOPS: usize = 3;
/// A band that has stopped falling at the end of what is trusted still goes on at this fraction of its mean slope.
const MIN_LATE_SLOPE_RATIO: f32 = 0.5;

#[derive(Clone)]
pub struct DecayCurve {
    /// How far the band has fallen at each hop: from 0 at the onset, rising, for as long as the response is clear of
    /// its noise.
    fall_db: Vec<f32>,
    late_db_per_hop: f32,
    /// The hop after which the band's own sound is not to be raised.
    pub last_trusted_hop: usize,
}

impl DecayCurve {
    /// A curve for each band. `None` if no band has a decay. A band without one follows its nearest neighbour, and is
    /// not trusted.
    pub fn of_bands(channels: &[&[f32]], hop_frames: usize, rate_hz: u32) -> Option<Vec<Self>> {
        let channels: Vec<_> = channels.iter().map(|channel| without_padding(channel)).collect();
        let measured = BAND_CENTRES_HZ.map(|centre_hz| Self::measure(&channels, centre_hz, hop_frames, rate_hz));
        let curve_of = |band: usize| {
            let nearest =
                (0..BAND_COUNT).filter(|&other| measured[other].is_some()).min_by_key(|other| other.abs_diff(band))?;
            let curve = measured[nearest].clone()?;
            Some(if nearest == band { curve } else { Self { last_trusted_hop: MIN_TRUSTED_HOPS, ..curve } })
        };
        (0..BAND_COUNT).map(curve_of).collect()
    }

    fn measure(channels: &[&[f32]], centre_hz: f32, hop_frames: usize, rate_hz: u32) -> Option<Self> {
        let (low_hz, high_hz) = (f64::from(centre_hz) / SQRT_2, f64::from(centre_hz) * SQRT_2);
        let filter = OctaveFilter::between(low_hz, high_hz.min(0.45 * f64::from(rate_hz)), rate_hz)?;
        let decay = BandDecay::measure(channels, filter, centre_hz, rate_hz)?;
        let trusted_db = (decay.range_db()? - HEADROOM_DB).min(MAX_TRUSTED_DB);
        let levels_db: Vec<f64> = decay.levels_db().take_while(|level_db| -level_db < trusted_db).collect();

        // The drop after the direct sound is no part of the decay, so the curve is read from the first hop on.
        let delay_frames = filter.centre_frames(&[1.0]) as usize;
        let from_first_hop: Vec<f32> = (1..)
            .map_while(|hop| levels_db.get((hop * hop_frames + delay_frames) / decay.step_frames))
            .map(|level_db| -level_db as f32)
            .collect();
        let hops = from_first_hop.len();
        if hops < MIN_TRUSTED_HOPS {
            return None;
        }
        let slope_from = |index: usize| (from_first_hop[hops - 1] - from_first_hop[index]) / (hops - 1 - index) as f32;
        let mean_slope = Some(slope_from(0)).filter(|&slope| slope > 0.0)?;
        let later_db = from_first_hop.iter().map(|fall_db| fall_db - from_first_hop[0] + mean_slope);
        Some(Self {
            fall_db: std::iter::once(0.0).chain(later_db).collect(),
            late_db_per_hop: slope_from(hops / 2).max(MIN_LATE_SLOPE_RATIO * mean_slope),
            last_trusted_hop: hops,
        })
    }

    pub fn fall_db(&self, hop: usize) -> f32 {
        let measured = hop.min(self.fall_db.len() - 1);
        self.fall_db[measured] + self.late_db_per_hop * (hop - measured) as f32
    }

    /// The first hop by which the band has fallen this far.
    pub fn hops_to_fall(&self, fall_db: f32) -> usize {
        let measured = self.fall_db.partition_point(|&so_far_db| so_far_db < fall_db);
        measured.saturating_add(((fall_db - self.fall_db(measured)) / self.late_db_per_hop).ceil() as usize)
    }
}
