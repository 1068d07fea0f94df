//! The convolver beside fft-convolver's two-stage engine, of which there is one for each output.

use std::hint::black_box;

use cpu_time::ThreadTime;
use fft_convolver::TwoStageFFTConvolver;
use roomwalk::{Convolver, ResponseSender};

use crate::harness::{RATE_HZ, Table, cpu_time, figure, noise, race, ratio};

const SECOND: usize = RATE_HZ as usize;

/// A multiple of both engines' longest partitions, so that every pass does the same work.
const PASS_FRAMES: usize = 65_536;
const PASSES: usize = 5;

/// About six swaps a second, out of step with the partitions.
const SWAP_INTERVAL_FRAMES: usize = 127 * 64;

type Response = Vec<Vec<f32>>;

fn response(output_count: usize, seconds: usize) -> Response {
    (1..=output_count as u64).map(|seed| noise(seconds * SECOND, seed)).collect()
}

enum Engine {
    Roomwalk(Box<(Convolver, ResponseSender)>),
    Peer(Vec<TwoStageFFTConvolver<f32>>),
}

struct Player {
    engine: Engine,
    block_frames: usize,
    outputs: Vec<Vec<f32>>,
}

impl Player {
    /// Has played for as long as the response lasts, since Roomwalk skips partitions that meet only silence.
    fn roomwalk(response: &Response, block_frames: usize) -> Self {
        let (convolver, sender) = Convolver::new(response.len(), 0).unwrap();
        let mut player = Self::new(Engine::Roomwalk(Box::new((convolver, sender))), response.len(), block_frames);
        player.swap(response);
        player.play(&noise(response[0].len() + PASS_FRAMES, 0));
        player
    }

    fn peer(response: &[Vec<f32>], block_frames: usize, (head_frames, tail_frames): (usize, usize)) -> Self {
        let mut engines = vec![TwoStageFFTConvolver::default(); response.len()];
        for (engine, taps) in engines.iter_mut().zip(response) {
            engine.init(head_frames, tail_frames, taps).unwrap();
        }
        Self::new(Engine::Peer(engines), response.len(), block_frames)
    }

    fn new(engine: Engine, output_count: usize, block_frames: usize) -> Self {
        Self { engine, block_frames, outputs: vec![vec![0.0; block_frames]; output_count] }
    }

    fn swap(&mut self, response: &Response) {
        if let Engine::Roomwalk(halves) = &mut self.engine {
            halves.1.send(response).unwrap();
        }
    }

    fn play(&mut self, input: &[f32]) {
        for block in input.chunks(self.block_frames) {
            match &mut self.engine {
                Engine::Roomwalk(halves) => halves.0.process(block, &mut self.outputs),
                Engine::Peer(engines) => {
                    for (engine, output) in engines.iter_mut().zip(&mut self.outputs) {
                        engine.process(block, &mut output[..block.len()]).unwrap();
                    }
                }
            }
            black_box(&mut self.outputs);
        }
    }
}

/// The head and tail sizes with which the peer is fastest at this block length.
/// The best head depends little on the tail, and the best tail much on the head, so the head is chosen first.
fn best_peer_sizes(response: &Response, block_frames: usize, input: &[f32]) -> (usize, usize) {
    let fastest = |candidates: [(usize, usize); 5]| {
        let mut runs = candidates.map(|sizes| {
            let mut player = Player::peer(&response[..1], block_frames, sizes);
            move || player.play(input)
        });
        let times = race(3, runs.each_mut().map(|run| run as &mut dyn FnMut()));
        candidates.into_iter().zip(times).min_by(|a, b| a.1.total_cmp(&b.1)).unwrap().0
    };
    let head = block_frames.next_power_of_two();
    let (head, _) = fastest([head / 2, head, head * 2, head * 4, head * 8].map(|head| (head, 8_192)));
    fastest([2_048, 4_096, 8_192, 16_384, 32_768].map(|tail| (head.min(tail), tail)))
}

fn ms_per_second(pass_s: f64) -> f64 {
    pass_s * 1e3 * SECOND as f64 / PASS_FRAMES as f64
}

pub fn cpu() {
    let input = noise(PASS_FRAMES, 0);
    let headings = ["IR (s)", "Block", "Peer's sizes", "2 outputs", "Peer's", "Ratio", "9 outputs", "Peer's", "Ratio"];
    let table = Table::new("Milliseconds of CPU for a second of audio", &headings);
    for seconds in [1, 3, 10] {
        let responses = [2, 9].map(|output_count| response(output_count, seconds));
        for block_frames in [64, 128, 512, 735] {
            let sizes = best_peer_sizes(&responses[0], block_frames, &input);
            let mut cells = vec![seconds.to_string(), block_frames.to_string(), format!("{}, {}", sizes.0, sizes.1)];
            for response in &responses {
                let mut ours = Player::roomwalk(response, block_frames);
                let mut peer = Player::peer(response, block_frames, sizes);
                let [ours, peer] =
                    race(PASSES, [&mut || ours.play(&input), &mut || peer.play(&input)]).map(ms_per_second);
                cells.extend([figure(ours), figure(peer), ratio(peer, ours)]);
            }
            table.row(&cells);
        }
    }

    let table = Table::new("Ten times the length, block 64", &["Outputs", "1 s IR", "10 s IR", "Ratio"]);
    for output_count in [2, 9] {
        let [mut short, mut long] = [1, 10].map(|seconds| Player::roomwalk(&response(output_count, seconds), 64));
        let [short, long] =
            race(3 * PASSES, [&mut || short.play(&input), &mut || long.play(&input)]).map(ms_per_second);
        table.row(&[output_count.to_string(), figure(short), figure(long), ratio(long, short)]);
    }
}

/// Times each block of a pass. Every pass does the same work in the same block, so keeping each block's shortest time
/// takes out disturbances and leaves the engine's own peaks.
fn time_blocks(player: &mut Player, input: &[f32], swap_to: Option<&Response>, shortest_us: &mut [f64]) {
    for (index, (block, shortest_us)) in input.chunks(player.block_frames).zip(shortest_us).enumerate() {
        if let Some(response) = swap_to.filter(|_| index % (SWAP_INTERVAL_FRAMES / player.block_frames) == 0) {
            player.swap(response);
        }
        let start = ThreadTime::now();
        player.play(block);
        *shortest_us = shortest_us.min(start.elapsed().as_secs_f64() * 1e6);
    }
}

pub fn worst_block() {
    const BLOCK_FRAMES: usize = 64;
    let input = noise(PASS_FRAMES, 0);
    let headings = ["IR (s)", "Outputs", "Mean", "Worst", "Mean, swapping", "Worst, swapping", "Peer's worst", "Ratio"];
    let table =
        Table::new("Microseconds for a block of 64; the ratio is the peer's worst to ours while swapping", &headings);
    for (seconds, output_count) in [(1, 2), (3, 2), (10, 2), (3, 9)] {
        let response = response(output_count, seconds);
        let peer = Player::peer(&response, BLOCK_FRAMES, best_peer_sizes(&response, BLOCK_FRAMES, &input));
        let ours = || Player::roomwalk(&response, BLOCK_FRAMES);
        let mut runs = [(ours(), None), (ours(), Some(&response)), (peer, None)];
        let mut times_us = [(); 3].map(|_| vec![f64::INFINITY; PASS_FRAMES / BLOCK_FRAMES]);
        for pass in 0..PASSES + 2 {
            for ((player, swap_to), times_us) in runs.iter_mut().zip(&mut times_us) {
                // It takes two passes for the swaps to reach the longest partitions.
                if pass == 2 {
                    times_us.fill(f64::INFINITY);
                }
                time_blocks(player, &input, *swap_to, times_us);
            }
        }
        let mean = times_us.each_ref().map(|times| times.iter().sum::<f64>() / times.len() as f64);
        let worst = times_us.map(|times| times.into_iter().fold(0.0, f64::max));
        let mut cells = vec![seconds.to_string(), output_count.to_string()];
        cells.extend([mean[0], worst[0], mean[1], worst[1], worst[2]].map(figure));
        cells.push(ratio(worst[2], worst[1]));
        table.row(&cells);
    }
}

/// What the convolver costs when it is not convolving ordinary sound.
pub fn upkeep() {
    let headings = ["Outputs", "Noise", "Tiny noise", "Silence", "No IR", "Block 1", "One send (ms)", "Reset (µs)"];
    let table = Table::new("Milliseconds of CPU for a second of audio, 3 s IR, block 64", &headings);
    let (loud, silence) = (noise(PASS_FRAMES, 0), vec![0.0; PASS_FRAMES]);
    // Just above the denormal range, so that products and sums fall into it.
    let tiny: Vec<f32> = loud.iter().map(|sample| sample * 1e-37).collect();
    for output_count in [2, 9] {
        let response = response(output_count, 3);
        let [mut on_noise, mut on_tiny, mut on_silence] = [(); 3].map(|_| Player::roomwalk(&response, 64));
        let mut by_frame = Player::roomwalk(&response, 1);
        let mut empty =
            Player::new(Engine::Roomwalk(Box::new(Convolver::new(output_count, 0).unwrap())), output_count, 64);
        let times = race(
            PASSES,
            [
                &mut || on_noise.play(&loud),
                &mut || on_tiny.play(&tiny),
                &mut || on_silence.play(&silence),
                &mut || empty.play(&loud),
                &mut || by_frame.play(&loud),
            ],
        );
        let [send_s] = race(PASSES, [&mut || on_noise.swap(&response)]);
        let Engine::Roomwalk(mut halves) = on_noise.engine else { unreachable!() };
        let reset_s = cpu_time(|| (0..1_000).for_each(|_| black_box(&mut halves.0).reset())).as_secs_f64() / 1e3;

        let mut cells = vec![output_count.to_string()];
        cells.extend(times.map(ms_per_second).into_iter().chain([send_s * 1e3, reset_s * 1e6]).map(figure));
        table.row(&cells);
    }
}
