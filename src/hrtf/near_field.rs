//! What a source's nearness does at each ear, from the exact pressure on a rigid sphere (Duda and Martens).
//!
//! Closeness is the sphere's radius over the source's distance from its centre, so a plane wave has 0.

use std::f32::consts::{PI, TAU};
use std::sync::LazyLock;

use glam::{Vec2, Vec3};
use realfft::num_complex::Complex64;

use super::sphere::SOUND_SPEED_M_S;

/// From here on, distance does not change how the ears differ.
pub const FAR_FIELD_M: f32 = 1.0;
/// Closer than this, the responses stop changing.
pub const AT_EAR_M: f32 = 0.12;
/// Gain by distance stops here, so from here in the two ears together get no louder.
pub const LOUDEST_M: f32 = 0.2;
/// Up to here a source is played at its true distance. Beyond, it recedes faster, to be distant at [`FAR_FIELD_M`].
const EXACT_M: f32 = 0.5;
/// The mean of a head's half width, length and height, all of which shade an ear. The ears themselves are closer in.
const RADIUS_M: f32 = 0.1;

/// The sphere is solved at these frequencies, and a first-order shelf leads from each to the next.
const FREQUENCIES_HZ: [f32; 3] = [50.0, 1_500.0, 20_000.0];
const SHELF_CENTRES_HZ: [f32; 2] = [450.0, 7_000.0];
const ANGLE_STEPS: usize = 36;
const CLOSENESS_STEPS: usize = 10;
const MAX_CLOSENESS: f32 = RADIUS_M / AT_EAR_M;

/// `[closeness][angle from the ear]`: the gains at [`FREQUENCIES_HZ`] against a plane wave's, times the [`chord`].
/// Without its sharp peak at the ear, what is left is smooth enough to interpolate.
static GAINS: LazyLock<[[Vec3; ANGLE_STEPS + 1]; CLOSENESS_STEPS + 1]> = LazyLock::new(|| {
    std::array::from_fn(|row| {
        let closeness = MAX_CLOSENESS * row as f32 / CLOSENESS_STEPS as f32;
        let series = FREQUENCIES_HZ.map(|hz| [closeness, 0.0].map(|closeness| SphereSeries::new(closeness, hz)));
        std::array::from_fn(|column| {
            let cosine = (PI * column as f32 / ANGLE_STEPS as f32).cos();
            let gains = series.each_ref().map(|[near, plane]| near.pressure(cosine) / plane.pressure(cosine));
            chord(cosine, closeness) * Vec3::from(gains)
        })
    })
});

/// Takes a set's responses from the distance at which they were measured to any other.
pub struct NearField {
    measured_m: f32,
    rate_hz: f32,
}

impl NearField {
    pub fn new(measured_m: f32, rate_hz: u32) -> Self {
        // The audio thread must find the table ready.
        LazyLock::force(&GAINS);
        Self { measured_m: measured_m.max(AT_EAR_M), rate_hz: rate_hz as f32 }
    }

    /// Filters the `[left, right]` responses of `direction`, for a distance from [`AT_EAR_M`] to [`FAR_FIELD_M`].
    #[inline]
    pub fn apply(&self, direction: Vec3, distance_m: f32, [left, right]: [&mut [f32]; 2]) {
        if distance_m == self.measured_m.min(FAR_FIELD_M) {
            return;
        }
        let played = held_gains(direction, played_closeness(distance_m, self.measured_m.max(FAR_FIELD_M)));
        let measured = held_gains(direction, RADIUS_M / self.measured_m);
        let [bass, middle, treble] =
            [0, 1, 2].map(|band| Vec2::new(played[0][band] / measured[0][band], played[1][band] / measured[1][band]));
        let mut lower = Shelves::new(SHELF_CENTRES_HZ[0] / self.rate_hz, middle / bass);
        let mut upper = Shelves::new(SHELF_CENTRES_HZ[1] / self.rate_hz, treble / middle);
        for (left, right) in left.iter_mut().zip(right) {
            let taps = upper.process(lower.process(bass * Vec2::new(*left, *right)));
            *left = taps.x;
            *right = taps.y;
        }
    }
}

/// About how much more energy the two ears together get from `direction` than the distance alone would give them.
pub fn energy(direction: Vec3, distance_m: f32) -> f32 {
    energy_of(direction, gains(direction, played_closeness(distance_m.max(LOUDEST_M), f32::INFINITY)))
}

/// `far_m` is the distance that [`FAR_FIELD_M`] stands for.
fn played_closeness(distance_m: f32, far_m: f32) -> f32 {
    let farness = (1.0 / EXACT_M - 1.0 / distance_m) / (1.0 / EXACT_M - 1.0 / FAR_FIELD_M);
    RADIUS_M * (1.0 / distance_m - farness.max(0.0) * (1.0 / FAR_FIELD_M - 1.0 / far_m))
}

/// The [`gains`], with their energy held from [`LOUDEST_M`] in.
fn held_gains(direction: Vec3, closeness: f32) -> [Vec3; 2] {
    const LOUDEST_CLOSENESS: f32 = RADIUS_M / LOUDEST_M;
    let ears = gains(direction, closeness);
    if closeness <= LOUDEST_CLOSENESS {
        return ears;
    }
    let hold = (energy_of(direction, gains(direction, LOUDEST_CLOSENESS)) / energy_of(direction, ears)).sqrt();
    ears.map(|gains| hold * gains)
}

fn energy_of(direction: Vec3, [left, right]: [Vec3; 2]) -> f32 {
    /// How much of the sum moves to the ear that faces the source, by the shadow of the head.
    const SHADOW: f32 = 0.25;
    /// The fractions of pink noise that [`FREQUENCIES_HZ`] stand for.
    const PINK_FRACTIONS: Vec3 = Vec3::new(0.3, 0.55, 0.15);
    let shift = SHADOW * direction.y;
    PINK_FRACTIONS.dot((0.5 + shift) * left * left + (0.5 - shift) * right * right)
}

/// The `[left, right]` gains at [`FREQUENCIES_HZ`], against a plane wave that is as loud at the head's centre.
fn gains(direction: Vec3, closeness: f32) -> [Vec3; 2] {
    let locate = |fraction: f32, steps: usize| {
        let below = ((fraction * steps as f32) as usize).min(steps - 1);
        (below, fraction * steps as f32 - below as f32)
    };
    let table = &*GAINS;
    let (row, nearer) = locate(closeness / MAX_CLOSENESS, CLOSENESS_STEPS);
    let left_angle = direction.y.clamp(-1.0, 1.0).acos();
    [(left_angle, direction.y), (PI - left_angle, -direction.y)].map(|(angle, cosine)| {
        let (column, wider) = locate(angle / PI, ANGLE_STEPS);
        let [outer, inner] = [row, row + 1].map(|row| table[row][column].lerp(table[row][column + 1], wider));
        outer.lerp(inner, nearer) / chord(cosine, closeness)
    })
}

/// The straight line from the source to an ear, in units of the source's distance.
fn chord(cosine: f32, closeness: f32) -> f32 {
    (1.0 - 2.0 * cosine * closeness + closeness * closeness).sqrt()
}

/// The pressure on the sphere at one frequency, as coefficients of the Legendre polynomials, but for a common factor.
struct SphereSeries([Complex64; Self::TERMS]);

impl SphereSeries {
    /// At 20 kHz and the greatest closeness, the terms beyond these are under a millionth.
    const TERMS: usize = 100;

    /// Term m is (2m + 1) hₘ(kr) / hₘ'(ka). The Hankel functions would overflow, so only their ratios are kept.
    fn new(closeness: f32, frequency_hz: f32) -> Self {
        let closeness = f64::from(closeness);
        let ka = f64::from(TAU * frequency_hz * RADIUS_M / SOUND_SPEED_M_S);
        // hₘ₋₁ / hₘ at each of the two radii.
        let mut at_surface = Complex64::I;
        let mut at_source = Complex64::I;
        let mut source_over_surface = Complex64::ONE;
        Self(std::array::from_fn(|order| {
            let weight = (2 * order + 1) as f64;
            let term = weight * source_over_surface / (at_surface - (order + 1) as f64 / ka);
            at_surface = (weight / ka - at_surface).inv();
            at_source = (weight * closeness / ka - at_source).inv();
            source_over_surface *= at_surface / at_source;
            term
        }))
    }

    fn pressure(&self, cosine: f32) -> f32 {
        let mut sum = Complex64::ZERO;
        let mut legendre = [0.0, 1.0];
        for (order, term) in self.0.iter().enumerate() {
            let order = order as f64;
            let [previous, present] = legendre;
            sum += term * present;
            legendre =
                [present, ((2.0 * order + 1.0) * f64::from(cosine) * present - order * previous) / (order + 1.0)];
        }
        sum.norm() as f32
    }
}

/// A first-order shelf for each ear, which leaves the bass as it is.
struct Shelves {
    poles: Vec2,
    zeros: Vec2,
    scales: Vec2,
    last_inputs: Vec2,
    last_outputs: Vec2,
}

impl Shelves {
    /// The pole and the zero are the analogue filter's, so the centre may lie above the Nyquist frequency.
    fn new(centre_cycles_per_sample: f32, treble_gains: Vec2) -> Self {
        let spread = treble_gains.map(f32::sqrt);
        let poles = (-TAU * centre_cycles_per_sample * spread).exp();
        let zeros = (-TAU * centre_cycles_per_sample / spread).exp();
        Self { poles, zeros, scales: (1.0 - poles) / (1.0 - zeros), last_inputs: Vec2::ZERO, last_outputs: Vec2::ZERO }
    }

    #[inline(always)]
    fn process(&mut self, inputs: Vec2) -> Vec2 {
        self.last_outputs = self.scales * (inputs - self.zeros * self.last_inputs) + self.poles * self.last_outputs;
        self.last_inputs = inputs;
        self.last_outputs
    }
}
