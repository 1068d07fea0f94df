//! Eight bars and a last chord for guitar, kalimba and shaker, in the key and the tempo of the tabla recording.

use fastrand::Rng;

use super::synthesis::{MonoMix, burst, decaying_sine, pluck};

/// The recording is four bars long.
const BAR_S: f32 = 10.674 / 4.0;
const EIGHTH_S: f32 = BAR_S / 8.0;
const BARS: usize = 8;
const LAST_CHORD_S: f32 = 3.5;
const LENGTH_S: f32 = BARS as f32 * BAR_S + LAST_CHORD_S + 0.2;

/// MIDI notes, from the bass up.
const C_ADD_9: [u8; 5] = [48, 55, 62, 64, 67];
const A_MINOR_7: [u8; 5] = [45, 52, 60, 64, 67];
const F_MAJOR_9: [u8; 5] = [41, 53, 60, 64, 67];
const G_SUS_4: [u8; 5] = [43, 55, 60, 62, 67];
const CHORDS: [[u8; 5]; 4] = [C_ADD_9, A_MINOR_7, F_MAJOR_9, G_SUS_4];
/// Which note of the chord each eighth plucks.
const PICKING: [usize; 8] = [0, 2, 1, 3, 4, 1, 3, 2];

/// From the third bar on, a note or a rest for each eighth.
const MELODY: [[u8; 8]; 6] = [
    [81, 0, 0, 79, 76, 0, 72, 0],
    [74, 0, 0, 0, 0, 72, 74, 79],
    [76, 0, 0, 79, 84, 0, 79, 0],
    [81, 0, 79, 76, 0, 0, 72, 76],
    [81, 0, 0, 84, 88, 0, 84, 81],
    [86, 0, 84, 0, 79, 0, 81, 86],
];

fn frequency_hz(note: u8) -> f32 {
    440.0 * ((f32::from(note) - 69.0) / 12.0).exp2()
}

/// Up to 8 ms late and 2 dB softer, as a player would be.
fn humanize(random: &mut Rng, eighths: f32) -> (f32, f32) {
    (eighths * EIGHTH_S + 0.008 * random.f32(), 1.0 - 0.2 * random.f32())
}

pub fn guitar() -> Vec<f32> {
    let mut mixdown = MonoMix::new(LENGTH_S);
    let mut random = Rng::with_seed(1);
    for eighth in 0..8 * BARS {
        let (time_s, gain) = humanize(&mut random, eighth as f32);
        let note = CHORDS[eighth / 8 % CHORDS.len()][PICKING[eighth % 8]];
        // The note rings until the hand moves to the next chord.
        let length_s = (8 - eighth % 8) as f32 * EIGHTH_S + 0.1;
        mixdown.add(time_s, gain, &pluck(&mut random, frequency_hz(note), length_s));
    }
    for (string, note) in C_ADD_9.into_iter().enumerate() {
        let time_s = BARS as f32 * BAR_S + 0.025 * string as f32;
        mixdown.add(time_s, 0.8, &pluck(&mut random, frequency_hz(note), LAST_CHORD_S));
    }
    mixdown.finish()
}

pub fn kalimba() -> Vec<f32> {
    /// A tine's modes: frequency as a multiple of the lowest, amplitude, and decay time in seconds.
    const MODES: [(f32, f32, f32); 3] = [(1.0, 1.0, 2.2), (2.0, 0.12, 0.7), (6.27, 0.35, 0.25)];
    const LAST_NOTE: u8 = 84;
    let mut mixdown = MonoMix::new(LENGTH_S);
    let mut random = Rng::with_seed(2);
    let notes = MELODY.as_flattened().iter().chain(&[LAST_NOTE]).zip(8 * (BARS - MELODY.len())..);
    for (&note, eighth) in notes.filter(|&(&note, _)| note > 0) {
        let (time_s, gain) = humanize(&mut random, eighth as f32);
        for (multiple, amplitude, decay_s) in MODES {
            mixdown.add(time_s, gain * amplitude, &decaying_sine(multiple * frequency_hz(note), decay_s, 0.0));
        }
        mixdown.add(time_s, gain, &burst(&mut random, [300.0, 5_000.0], 0.0, 0.02));
    }
    mixdown.finish()
}

pub fn shaker() -> Vec<f32> {
    const ACCENTS: [f32; 4] = [0.8, 0.3, 1.0, 0.45];
    let mut mixdown = MonoMix::new(LENGTH_S);
    let mut random = Rng::with_seed(3);
    for sixteenth in 1..=16 * BARS {
        // The seeds land on the beat, so the stroke begins before it.
        let (time_s, gain) = humanize(&mut random, 0.5 * sixteenth as f32);
        let attack_s = 0.025;
        let stroke = burst(&mut random, [3_000.0, 11_000.0], attack_s, 0.14);
        mixdown.add(time_s - attack_s, gain * ACCENTS[sixteenth % 4], &stroke);
    }
    mixdown.finish()
}
