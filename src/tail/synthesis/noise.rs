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
use crate::sharing::Shared;

pub const TILE_COEFFICIENTS: usize = 2 * LANES;
const TILE_COUNT: usize = 256;

/// The signs of 16 neighbouring coefficients. Indexed by even or odd, then channel.
pub type SignTile = [[MdctLanes; TAIL_CHANNELS]; 2];

pub struct SignNoise {
    seed: u64,
    tiles: Vec<SignTile>,
}

impl SignNoise {
    pub fn shared(seed: u64) -> Arc<Self> {
        static NOISES: Shared<u64, SignNoise> = Shared::new();
        NOISES.get_or_make(seed, || Ok(Self::new(seed))).expect("making noise cannot fail")
    }

    fn new(seed: u64) -> Self {
        let mut random = Rng::with_seed(seed);
        Self { tiles: (0..TILE_COUNT).map(|_| random_tile(&mut random)).collect(), seed: random.u64(..) }
    }

    /// One window's tiles, from the lowest frequency up.
    #[inline(always)]
    pub fn window(&self, variant: usize, window: usize) -> impl Iterator<Item = &SignTile> {
        let mut random = Rng::with_seed(self.seed ^ ((variant as u64) << 32 | window as u64)).fork();
        std::iter::repeat_with(move || &self.tiles[random.usize(..TILE_COUNT)])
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
