//! Noise whose level is not random: coefficients that are all +1 or -1.
//!
//! Gaussian noise would make each octave of a tail up to a decibel too loud or too soft, bend its decay, and lean it
//! to one ear. Here every coefficient has the same energy, and in every 16 of them the channels are exactly orthogonal.
//! The sum of hundreds of cosines with random signs is Gaussian in time all the same.

use std::array;
use std::sync::Arc;

use fastrand::Rng;

use super::TAIL_CHANNELS;
use super::mdct::{LANES, MdctLanes};
use super::place::{NoisePlace, TileFlips, TileWaves};
use crate::sharing::Shared;

pub const TILE_COEFFICIENTS: usize = 2 * LANES;
const TILE_COUNT: usize = 256;

/// The signs of 16 neighbouring coefficients. Indexed by even or odd, then channel.
pub type SignTile = [[MdctLanes; TAIL_CHANNELS]; 2];

/// The coefficients of each parity that ignore the listener's place: up to about 250 Hz. New noise gives a held note
/// another level, which in the bass would be heard whenever the listener came to rest.
const BASS_LANES: usize = 3;

/// What each tile is multiplied by at a place.
pub struct PlaceFlips {
    usual: Vec<TileFlips>,
    /// For a tile that is the lowest of its window.
    lowest: Vec<TileFlips>,
}

pub struct SignNoise {
    seed: u64,
    tiles: Vec<SignTile>,
    /// By tile.
    waves: Vec<TileWaves>,
}

impl SignNoise {
    pub fn shared(seed: u64) -> Arc<Self> {
        static NOISES: Shared<u64, SignNoise> = Shared::new();
        NOISES.get_or_make(seed, || Ok(Self::new(seed))).expect("making noise cannot fail")
    }

    fn new(seed: u64) -> Self {
        let mut random = Rng::with_seed(seed);
        Self {
            tiles: (0..TILE_COUNT).map(|_| random_tile(&mut random)).collect(),
            seed: random.u64(..),
            waves: (0..TILE_COUNT).map(|_| TileWaves::random(&mut random)).collect(),
        }
    }

    pub fn flips_at(&self, place: &NoisePlace) -> PlaceFlips {
        let usual = self.usual_flips_at(place);
        let mut lowest = usual.clone();
        for ([evens, odds], bass) in lowest.iter_mut().zip(self.usual_flips_at(&place.without_listener())) {
            evens[..BASS_LANES].copy_from_slice(&bass[0][..BASS_LANES]);
            // The odd coefficients run from the last to the first.
            odds[LANES - BASS_LANES..].copy_from_slice(&bass[1][LANES - BASS_LANES..]);
        }
        PlaceFlips { usual, lowest }
    }

    fn usual_flips_at(&self, place: &NoisePlace) -> Vec<TileFlips> {
        self.waves.iter().map(|waves| waves.flips_at(place)).collect()
    }

    /// How alike one variant's noise is at two places, from 1 down to about 0.
    pub fn correlation(&self, places: [&NoisePlace; 2]) -> f32 {
        let [ours, theirs] = places.map(|place| self.usual_flips_at(place));
        let [ours, theirs] = [&ours, &theirs].map(|flips| flips.as_flattened().as_flattened());
        ours.iter().zip(theirs).map(|(our, their)| our * their).sum::<f32>() / ours.len() as f32
    }

    /// One window's tiles and their `flips`, from the lowest frequency up.
    #[inline(always)]
    pub fn window<'a>(
        &'a self,
        variant: u64,
        flips: &'a PlaceFlips,
        window: usize,
    ) -> impl Iterator<Item = (&'a SignTile, &'a TileFlips)> {
        let variant_seed = Rng::with_seed(self.seed ^ variant).u64(..);
        let mut random = Rng::with_seed(variant_seed ^ window as u64).fork();
        std::iter::once(&flips.lowest).chain(std::iter::repeat(&flips.usual)).map(move |flips| {
            let tile = random.usize(..TILE_COUNT);
            (&self.tiles[tile], &flips[tile])
        })
    }
}

/// Rows of a Hadamard matrix whose rows and columns have been shuffled and negated at random.
fn random_tile(random: &mut Rng) -> SignTile {
    let mut shuffled = || {
        let mut lines: [(usize, u32); TILE_COEFFICIENTS] = array::from_fn(|index| (index, random.u32(..2)));
        random.shuffle(&mut lines);
        lines
    };
    let (rows, columns) = (shuffled(), shuffled());
    let sign = |(row, row_flip): (usize, u32), (column, column_flip): (usize, u32)| {
        if ((row & column).count_ones() + row_flip + column_flip).is_multiple_of(2) { 1.0 } else { -1.0 }
    };
    array::from_fn(|half| array::from_fn(|row| array::from_fn(|lane| sign(rows[row], columns[half * LANES + lane]))))
}
