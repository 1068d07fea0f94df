//! A segment of a face's rim where it crosses a Fresnel zone, in the axes that make the zone a unit disc.

use std::f32::consts::{FRAC_PI_2, FRAC_PI_4, TAU};

use glam::{Vec2, Vec3, Vec4};

use super::rim::RimSegment;
use crate::dsp::bands::{BAND_COUNT, Bands};

/// A point that stands for a face is this far inside its rim, so that rays toward it meet the face.
pub const INSET_M: f32 = 0.005;
/// The squares of the bands' radii, in two vectors.
const SQUARED_RADII: [Vec4; 2] = [Vec4::new(1.0, 0.5, 0.25, 0.125), Vec4::new(0.0625, 0.03125, 0.015625, 0.0078125)];

#[derive(Clone, Copy)]
pub struct Chord<'a> {
    pub segment: &'a RimSegment,
    /// From the centre to the segment's nearest point.
    pub squared_distance: f32,
    /// The centre's distance from the segment's line, positive on the face's side.
    height: f32,
    /// The segment's ends along that line, from the centre's foot on it.
    from: f32,
    to: f32,
}

impl<'a> Chord<'a> {
    /// `None` if the segment is outside the disc.
    #[inline(always)]
    pub fn new(segment: &'a RimSegment, centre: Vec3, [first, second]: &[Vec3; 2]) -> Option<Self> {
        let in_disc = |vector: Vec3| Vec2::new(vector.dot(*first), vector.dot(*second));
        let start = in_disc(segment.outline.start - centre);
        let along = in_disc(segment.outline.along);
        let end = start + segment.outline.length_m * along;
        // Most segments miss the disc's square, or their line misses the disc. One branch for both is guessed well.
        let misses_square = start.min(end).max(-start.max(end)).max_element() >= 1.0;
        if misses_square | (start.perp_dot(along).powi(2) >= along.length_squared()) {
            return None;
        }
        let radii_per_m = along.length();
        let height = start.perp_dot(along) / radii_per_m;
        let from = start.dot(along) / radii_per_m;
        let to = from + radii_per_m * segment.outline.length_m;
        let squared_distance = height.powi(2) + from.max(-to).max(0.0).powi(2);
        (squared_distance < 1.0).then_some(Self { segment, squared_distance, height, from, to })
    }

    /// Whether the centre is on the face, given that this chord is the nearest. `None` if it is so at a corner.
    pub fn is_centre_inside(&self) -> Option<bool> {
        (self.from < 0.0 && self.to > 0.0).then_some(self.height >= 0.0)
    }

    /// The point that is nearest the centre, moved a little on to the face.
    pub fn nearest_point(&self) -> Vec3 {
        let outline = &self.segment.outline;
        let margin_m = INSET_M.min(0.5 * outline.length_m);
        let foot_m = outline.length_m * self.from / (self.from - self.to);
        outline.point(foot_m.max(margin_m).min(outline.length_m - margin_m)) + INSET_M * outline.inward
    }

    /// The share of each band's disc that lies behind the chord, as seen from the centre: a sector less a triangle. It
    /// is negative where the face begins there.
    #[inline]
    pub fn shares_beyond(&self) -> Bands {
        const LEAST_HEIGHT: f32 = 1e-6;
        let height = self.height.abs().max(LEAST_HEIGHT);
        let per_radian = if self.height >= 0.0 { 1.0 / TAU } else { -1.0 / TAU };
        let mut shares = [0.0; BAND_COUNT];
        for (shares, squared_radii) in shares.chunks_exact_mut(4).zip(SQUARED_RADII) {
            if squared_radii.x <= self.squared_distance {
                break;
            }
            let half_lengths = (squared_radii - height * height).max(Vec4::ZERO).map(f32::sqrt);
            let [from, to] = [self.from, self.to].map(|end| Vec4::splat(end).clamp(-half_lengths, half_lengths));
            let doubled_areas = height * (to - from);
            let angles = angles_of(height * height + from * to, doubled_areas);
            (per_radian * (angles - doubled_areas / squared_radii)).write_to_slice(shares);
        }
        shares
    }
}

/// The angles of vectors whose `y` is not negative, to 2e-5. The library's function would be most of a search's work.
#[inline(always)]
fn angles_of(x: Vec4, y: Vec4) -> Vec4 {
    /// The arctangent from -1 to 1 in odd powers, highest first: Abramowitz and Stegun, 4.4.47.
    const TERMS: [f32; 5] = [0.020_835_1, -0.085_133, 0.180_141, -0.330_299_5, 0.999_866];
    let tangent = (x.abs() - y) / (x.abs() + y);
    let from_diagonal = tangent * TERMS.iter().fold(Vec4::ZERO, |sum, &term| sum * tangent * tangent + term);
    let angles = FRAC_PI_2 - (FRAC_PI_4 + from_diagonal).copysign(x);
    Vec4::select(y.cmpgt(Vec4::ZERO), angles, Vec4::ZERO)
}
