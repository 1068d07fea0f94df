//! One `Filter` line: how it is written, and the filter that it means.

use std::f64::consts::{FRAC_1_SQRT_2, LN_2, TAU};
use std::ops::RangeInclusive;

use super::words::Words;
use crate::Result;
use crate::dsp::biquad::{Biquad, Prototype, half_gain};
use crate::error::{bail, ensure};

pub const GAINS_DB: RangeInclusive<f64> = -60.0..=60.0;
const FREQUENCIES_HZ: RangeInclusive<f64> = 1.0..=192_000.0;
const QS: RangeInclusive<f64> = 0.01..=200.0;
const OCTAVES: RangeInclusive<f64> = 0.005..=10.0;

/// A shelf that falls this fast is the steepest without overshoot.
const FULL_SLOPE_DB: f64 = 12.0;
/// Equalizer APO's values for a line that gives no width.
const DEFAULT_SHELF_STEEPNESS: f64 = 0.9;
const DEFAULT_NOTCH_Q: f64 = 30.0;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Shape {
    Peak,
    LowShelf,
    HighShelf,
    LowPass,
    HighPass,
    BandPass,
    Notch,
    AllPass,
}

impl Shape {
    fn named(name: &str) -> Result<Self> {
        Ok(match name {
            "pk" | "peq" | "modal" => Self::Peak,
            "ls" | "lsc" | "lsq" => Self::LowShelf,
            "hs" | "hsc" | "hsq" => Self::HighShelf,
            "lp" | "lpq" => Self::LowPass,
            "hp" | "hpq" => Self::HighPass,
            "bp" => Self::BandPass,
            "no" => Self::Notch,
            "ap" => Self::AllPass,
            _ => bail!(
                Unsupported,
                "the filter type \"{name}\" is not supported; use PK, LSC, HSC, LP, HP, BP, NO or AP"
            ),
        })
    }

    fn is_shelf(self) -> bool {
        matches!(self, Self::LowShelf | Self::HighShelf)
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Width {
    Q(f64),
    Octaves(f64),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Band {
    shape: Shape,
    frequency_hz: f64,
    gain_db: f64,
    width: Width,
}

impl Band {
    /// `None` for a filter that is off or empty.
    pub fn parse(words: &mut Words) -> Result<Option<Self>> {
        words.accept("on");
        let Some(name) = words.take().filter(|name| name != "off" && name != "none") else { return Ok(None) };
        let shape = Shape::named(&name)?;
        let mut steepness = None;
        if shape.is_shelf() && words.is_at_number() {
            steepness = Some(words.number("the slope", 1.0..=FULL_SLOPE_DB)? / FULL_SLOPE_DB);
            words.accept("db");
        }
        let (frequency_hz, gain_db, width) = parse_values(words)?;
        let Some(mut frequency_hz) = frequency_hz else {
            bail!("the filter has no frequency; add one like `Fc 100 Hz`")
        };
        let needs_gain = shape == Shape::Peak || shape.is_shelf();
        ensure!(gain_db.is_some() || !needs_gain, "the filter has no gain; add one like `Gain -3 dB`");
        let gain_db = gain_db.unwrap_or(0.0);

        // `LS 6dB` and its like give the corner of the shelf's plateau instead of the middle of its slope.
        if let Some(steepness) = steepness.filter(|_| name == "ls" || name == "hs") {
            let to_middle = half_gain(gain_db.abs() / 2.0 / steepness);
            frequency_hz *= if shape == Shape::LowShelf { to_middle } else { to_middle.recip() };
        }
        let width = match (width, shape) {
            (Some(width), _) => width,
            (None, Shape::Peak | Shape::AllPass) => {
                bail!("the filter has no width; add one like `Q 1.4` or `BW Oct 1`")
            }
            (None, Shape::Notch) => Width::Q(DEFAULT_NOTCH_Q),
            (None, _) if shape.is_shelf() => Width::Q(shelf_q(gain_db, steepness.unwrap_or(DEFAULT_SHELF_STEEPNESS))),
            (None, _) => Width::Q(FRAC_1_SQRT_2),
        };
        Ok(Some(Self { shape, frequency_hz, gain_db, width }))
    }

    /// A band that lies above what the rate can hold leaves only the gain that it has below its frequency.
    pub fn design(&self, rate_hz: u32) -> Design {
        const HIGHEST_SHARE_OF_RATE: f64 = 0.49;
        let share = self.frequency_hz / f64::from(rate_hz);
        let angle = TAU * share.min(HIGHEST_SHARE_OF_RATE);
        let q = match self.width {
            Width::Q(q) => q,
            // The bilinear transform narrows a band by sin(angle) / angle.
            Width::Octaves(octaves) => (0.5 / (LN_2 / 2.0 * octaves * angle / angle.sin()).sinh()).max(*QS.start()),
        };
        let prototype = match self.shape {
            Shape::Peak => Prototype::peak(self.gain_db, q),
            Shape::LowShelf => Prototype::low_shelf(self.gain_db, q),
            Shape::HighShelf => Prototype::high_shelf(self.gain_db, q),
            Shape::LowPass => Prototype::low_pass(q),
            Shape::HighPass => Prototype::high_pass(q),
            Shape::BandPass => Prototype::band_pass(q),
            Shape::Notch => Prototype::notch(q),
            Shape::AllPass => Prototype::all_pass(q),
        };
        if share < HIGHEST_SHARE_OF_RATE {
            Design::Filter(prototype.at(self.frequency_hz, rate_hz))
        } else {
            Design::Gain(prototype.numerator[2] / prototype.denominator[2])
        }
    }
}

pub enum Design {
    Filter(Biquad),
    Gain(f64),
}

/// Frequency, gain and width, in any order.
fn parse_values(words: &mut Words) -> Result<(Option<f64>, Option<f64>, Option<Width>)> {
    let (mut frequency_hz, mut gain_db, mut width) = (None, None, None);
    loop {
        let is_repeated = if words.accept("fc") {
            frequency_hz.replace(words.frequency_hz(FREQUENCIES_HZ)?).is_some()
        } else if words.accept("gain") {
            let is_repeated = gain_db.replace(words.number("the gain", GAINS_DB)?).is_some();
            words.accept("db");
            is_repeated
        } else if words.accept("q") {
            width.replace(Width::Q(words.number("Q", QS)?)).is_some()
        } else if words.accept("bw") {
            words.accept("oct");
            let is_repeated =
                width.replace(Width::Octaves(words.number("the bandwidth in octaves", OCTAVES)?)).is_some();
            words.accept("oct");
            is_repeated
        } else if words.accept("t") && words.accept("60") {
            // Room EQ Wizard ends a modal filter with the decay time that it was aimed at.
            return Ok((frequency_hz, gain_db, width));
        } else {
            return words.finish().map(|()| (frequency_hz, gain_db, width));
        };
        ensure!(!is_repeated, "a value is given twice");
    }
}

fn shelf_q(gain_db: f64, steepness: f64) -> f64 {
    let half = half_gain(gain_db);
    ((half + half.recip()) * (steepness.recip() - 1.0) + 2.0).sqrt().recip()
}
