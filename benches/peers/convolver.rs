//! The convolver beside fft-convolver's two-stage engine, of which there is one for each output.

use std::hint::black_box;

use cpu_time::ThreadTime;
use fft_convolver::TwoStageFFTConvolver;
use roomwalk::{Convolver, ResponseSender};

use crate::harness::{RATE_HZ, Table, cpu_time, figure, noise, ratio, time_in_turn};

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

enum Implementation {
    Roomwalk(Box<(Convolver, ResponseSender)>),
    Peer(Vec<TwoStageFFTConvolver<f32>>),
}

struct Contender {
    implementation: Implementation,
    block_frames: usize,
    outputs: Vec<Vec<f32>>,
}

impl Contender {
    /// Has played for as long as the response lasts, since Roomwalk skips partitions that meet only silence.
    fn roomwalk(response: &Response, block_frames: usize) -> Self {
        let (convolver, sender) = Convolver::new(response.len(), 0).unwrap();
        let mut contender =
            Self::new(Implementation::Roomwalk(Box::new((convolver, sender))), response.len(), block_frames);
        contender.swap(response);
        contender.play(&noise(response[0].len() + PASS_FRAMES, 0));
        contender
    }

    fn peer(response: &[Vec<f32>], block_frames: usize, (head_frames, tail_frames): (usize, usize)) -> Self {
        let mut convolvers = vec![TwoStageFFTConvolver::default(); response.len()];
        for (convolver, taps) in convolvers.iter_mut().zip(response) {
            convolver.init(head_frames, tail_frames, taps).unwrap();
        }
        Self::new(Implementation::Peer(convolvers), response.len(), block_frames)
    }

    fn new(implementation: Implementation, output_count: usize, block_frames: usize) -> Self {
        Self { implementation, block_frames, outputs: vec![vec![0.0; block_frames]; output_count] }
    }

    fn swap(&mut self, response: &Response) {
        if let Implementation::Roomwalk(halves) = &mut self.implementation {
            halves.1.send(response).unwrap();
        }
    }

    fn play(&mut self, input: &[f32]) {
        for block in input.chunks(self.block_frames) {
            match &mut self.implementation {
                Implementation::Roomwalk(halves) => halves.0.process(block, &mut self.outputs),
                Implementation::Peer(convolvers) => {
                    for (convolver, output) in convolvers.iter_mut().zip(&mut self.outputs) {
                        convolver.process(block, &mut output[..block.len()]).unwrap();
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
            let mut contender = Contender::peer(&response[..1], block_frames, sizes);
            move || contender.play(input)
        });
        let times = time_in_turn(3, runs.each_mut().map(|run| run as &mut dyn FnMut()));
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
                let mut ours = Contender::roomwalk(response, block_frames);
                let mut peer = Contender::peer(response, block_frames, sizes);
                let [ours, peer] =
                    time_in_turn(PASSES, [&mut || ours.play(&input), &mut || peer.play(&input)]).map(ms_per_second);
                cells.extend([figure(ours), figure(peer), ratio(peer, ours)]);
            }
            table.row(&cells);
        }
    }

    let table = Table::new("Ten times the length, block 64", &["Outputs", "1 s IR", "10 s IR", "Ratio"]);
    for output_count in [2, 9] {
        let [mut short, mut long] = [1, 10].map(|seconds| Contender::roomwalk(&response(output_count, seconds), 64));
        let [short, long] =
            time_in_turn(3 * PASSES, [&mut || short.play(&input), &mut || long.play(&input)]).map(ms_per_second);
        table.row(&[output_count.to_string(), figure(short), figure(long), ratio(long, short)]);
    }
}

/// Times each block of a pass. Every pass does the same work in the same block, so keeping each block's shortest time
/// takes out disturbances and leaves the engine's own peaks.
fn time_blocks(contender: &mut Contender, input: &[f32], swap_to: Option<&Response>, shortest_us: &mut [f64]) {
    for (index, (block, shortest_us)) in input.chunks(contender.block_frames).zip(shortest_us).enumerate() {
        if let Some(response) = swap_to.filter(|_| index % (SWAP_INTERVAL_FRAMES / contender.block_frames) == 0) {
            contender.swap(response);
        }
        let start = ThreadTime::now();
        contender.play(block);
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
        let peer = Contender::peer(&response, BLOCK_FRAMES, best_peer_sizes(&response, BLOCK_FRAMES, &input));
        let ours = || Contender::roomwalk(&response, BLOCK_FRAMES);
        let mut runs = [(ours(), None), (ours(), Some(&response)), (peer, None)];
        let mut times_us = [(); 3].map(|_| vec![f64::INFINITY; PASS_FRAMES / BLOCK_FRAMES]);
        for pass in 0..PASSES + 2 {
            for ((contender, swap_to), times_us) in runs.iter_mut().zip(&mut times_us) {
                // It takes two passes for the swaps to reach the longest partitions.
                if pass == 2 {
                    times_us.fill(f64::INFINITY);
                }
                time_blocks(contender, &input, *swap_to, times_us);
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
    let loud = noise(PASS_FRAMES, 0);
    let silence = vec![0.0; PASS_FRAMES];
    // Just above the denormal range, so that products and sums fall into it.
    let tiny: Vec<f32> = loud.iter().map(|sample| sample * 1e-37).collect();
    for output_count in [2, 9] {
        let response = response(output_count, 3);
        let [mut on_noise, mut on_tiny, mut on_silence] = [(); 3].map(|_| Contender::roomwalk(&response, 64));
        let mut by_frame = Contender::roomwalk(&response, 1);
        let mut empty = Contender::new(
            Implementation::Roomwalk(Box::new(Convolver::new(output_count, 0).unwrap())),
            output_count,
            64,
        );
        let times = time_in_turn(
            PASSES,
            [
                &mut || on_noise.play(&loud),
                &mut || on_tiny.play(&tiny),
                &mut || on_silence.play(&silence),
                &mut || empty.play(&loud),
                &mut || by_frame.play(&loud),
            ],
        );
        let [send_s] = time_in_turn(PASSES, [&mut || on_noise.swap(&response)]);
        let Implementation::Roomwalk(mut halves) = on_noise.implementation else { unreachable!() };
        let reset_s = cpu_time(|| {
            for _ in 0..1_000 {
                black_box(&mut halves.0).reset();
            }
        })
        .as_secs_f64()
            / 1e3;

        let mut cells = vec![output_count.to_string()];
        cells.extend(times.map(ms_per_second).into_iter().chain([send_s * 1e3, reset_s * 1e6]).map(figure));
        table.row(&cells);
    }
}
