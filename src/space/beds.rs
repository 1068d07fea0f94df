//! Loudspeaker layouts: which channel of a bed comes from where.

use glam::Vec3;
use serde::{Deserialize, Serialize};

use super::direction_from_degrees;

/// One channel of a bed.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Speaker {
    Lfe,
    /// A unit vector from the listener.
    Direction(Vec3),
}

impl Speaker {
    fn at(azimuth_deg: f32, elevation_deg: f32) -> Self {
        Self::Direction(direction_from_degrees(azimuth_deg, elevation_deg))
    }

    /// The speakers of a WAV channel mask, in the file's order. `None` unless it places exactly `channels` channels.
    pub fn from_channel_mask(mask: u32, channels: usize) -> Option<Vec<Self>> {
        // Writers disagree on whether the surrounds of 5.1 are the back pair or the side pair.
        let has_both_pairs = mask & BACK_PAIR != 0 && mask & SIDE_PAIR != 0;
        let (side_deg, back_deg) = if has_both_pairs { (SIDE_DEG, BACK_DEG) } else { (SURROUND_DEG, SURROUND_DEG) };
        // The mask has no bits for top sides, so a lone top pair, that of 7.1.2, is written as the top fronts.
        let top_front_deg = if mask & TOP_OTHERS == 0 { SIDE_DEG } else { TOP_FRONT_DEG };
        let by_bit = [
            Self::at(FRONT_DEG, 0.0),
            Self::at(-FRONT_DEG, 0.0),
            Self::at(0.0, 0.0),
            Self::Lfe,
            Self::at(back_deg, 0.0),
            Self::at(-back_deg, 0.0),
            Self::at(FRONT_DEG / 2.0, 0.0),
            Self::at(-FRONT_DEG / 2.0, 0.0),
            Self::at(180.0, 0.0),
            Self::at(side_deg, 0.0),
            Self::at(-side_deg, 0.0),
            Self::at(0.0, 90.0),
            Self::at(top_front_deg, TOP_DEG),
            Self::at(0.0, TOP_DEG),
            Self::at(-top_front_deg, TOP_DEG),
            Self::at(BACK_DEG, TOP_DEG),
            Self::at(180.0, TOP_DEG),
            Self::at(-BACK_DEG, TOP_DEG),
        ];
        let speakers: Vec<_> = (0..by_bit.len()).filter(|bit| mask >> bit & 1 == 1).map(|bit| by_bit[bit]).collect();
        (speakers.len() == channels).then_some(speakers)
    }
}

const FRONT_DEG: f32 = 30.0;
const WIDE_DEG: f32 = 60.0;
const SIDE_DEG: f32 = 90.0;
const SURROUND_DEG: f32 = 110.0;
const BACK_DEG: f32 = 135.0;
const TOP_FRONT_DEG: f32 = 45.0;
/// An elevation; the others are azimuths of the left speaker of a pair.
const TOP_DEG: f32 = 45.0;

const BACK_PAIR: u32 = 0x30;
const SIDE_PAIR: u32 = 0x600;
/// Every top speaker but the front left and right.
const TOP_OTHERS: u32 = 0x3_A800;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum BedLayout {
    #[serde(rename = "stereo")]
    Stereo,
    #[serde(rename = "5.1")]
    Surround51,
    #[serde(rename = "7.1")]
    Surround71,
    #[serde(rename = "5.1.4")]
    Surround514,
    #[serde(rename = "7.1.2")]
    Surround712,
    #[serde(rename = "7.1.4")]
    Surround714,
    #[serde(rename = "9.1.6")]
    Surround916,
}

impl BedLayout {
    pub const ALL: [Self; 7] = [
        Self::Stereo,
        Self::Surround51,
        Self::Surround71,
        Self::Surround514,
        Self::Surround712,
        Self::Surround714,
        Self::Surround916,
    ];

    /// The only layout with this many channels. Ten could be 5.1.4 or 7.1.2.
    pub fn from_channel_count(channels: usize) -> Option<Self> {
        let mut fitting = Self::ALL.into_iter().filter(|layout| layout.channel_count() == channels);
        fitting.next().filter(|_| fitting.next().is_none())
    }

    /// As a scene spells it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Stereo => "stereo",
            Self::Surround51 => "5.1",
            Self::Surround71 => "7.1",
            Self::Surround514 => "5.1.4",
            Self::Surround712 => "7.1.2",
            Self::Surround714 => "7.1.4",
            Self::Surround916 => "9.1.6",
        }
    }

    pub fn channel_count(self) -> usize {
        let (ear_level, top) = self.pairs_deg();
        2 * (1 + ear_level.len() + top.len()) + if self == Self::Stereo { 0 } else { 2 }
    }

    /// In WAV order: L, R, C, LFE, then pairs, left first: backs before sides, then wides, then tops from the front.
    pub fn speakers(self) -> Vec<Speaker> {
        let pair = |azimuth_deg: f32, elevation_deg| [azimuth_deg, -azimuth_deg].map(|a| Speaker::at(a, elevation_deg));
        let (ear_level, top) = self.pairs_deg();
        let mut speakers = pair(FRONT_DEG, 0.0).to_vec();
        if self != Self::Stereo {
            speakers.extend([Speaker::at(0.0, 0.0), Speaker::Lfe]);
        }
        speakers.extend(ear_level.iter().flat_map(|&azimuth_deg| pair(azimuth_deg, 0.0)));
        speakers.extend(top.iter().flat_map(|&azimuth_deg| pair(azimuth_deg, TOP_DEG)));
        speakers
    }

    /// The azimuths of the pairs after the LFE: at ear level, and above.
    fn pairs_deg(self) -> (&'static [f32], &'static [f32]) {
        match self {
            Self::Stereo => (&[], &[]),
            Self::Surround51 => (&[SURROUND_DEG], &[]),
            Self::Surround71 => (&[BACK_DEG, SIDE_DEG], &[]),
            Self::Surround514 => (&[SURROUND_DEG], &[TOP_FRONT_DEG, BACK_DEG]),
            Self::Surround712 => (&[BACK_DEG, SIDE_DEG], &[SIDE_DEG]),
            Self::Surround714 => (&[BACK_DEG, SIDE_DEG], &[TOP_FRONT_DEG, BACK_DEG]),
            Self::Surround916 => (&[BACK_DEG, SIDE_DEG, WIDE_DEG], &[TOP_FRONT_DEG, SIDE_DEG, BACK_DEG]),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn layouts_agree_with_the_usual_channel_masks() {
        let masks = [
            (BedLayout::Stereo, 0x3),
            (BedLayout::Surround51, 0x3F),
            (BedLayout::Surround51, 0x60F),
            (BedLayout::Surround71, 0x63F),
            (BedLayout::Surround514, 0x2_D60F),
            (BedLayout::Surround712, 0x563F),
            (BedLayout::Surround714, 0x2_D63F),
        ];
        for (layout, mask) in masks {
            assert_eq!(Speaker::from_channel_mask(mask, layout.channel_count()), Some(layout.speakers()), "{layout:?}");
        }
        assert_eq!(Speaker::from_channel_mask(0x3, 6), None);
    }

    #[test]
    fn names_count_the_speakers() {
        for layout in BedLayout::ALL {
            assert_eq!(serde_json::to_value(layout).unwrap(), layout.name());
            let named: usize = layout.name().split('.').map(|count| count.parse().unwrap_or(2)).sum();
            assert_eq!(layout.speakers().len(), named);
            assert_eq!(BedLayout::from_channel_count(named), (named != 10).then_some(layout));
        }
    }

    #[test]
    fn the_left_surround_is_behind_on_the_left() {
        let Speaker::Direction(direction) = BedLayout::Surround51.speakers()[4] else { panic!("it is the LFE") };
        assert!(direction.abs_diff_eq(Vec3::new(-0.342, 0.940, 0.0), 1e-3));
    }
}
