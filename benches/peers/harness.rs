//! Times Roomwalk and its peers in turn, and prints the results as Markdown tables.
//!
//! On a shared machine identical runs differ by a factor of two, so a time means little and a ratio from one run a lot.

use std::time::Duration;

use cpu_time::ProcessTime;

pub const RATE_HZ: u32 = 48_000;
pub const ROW_VARIABLE: &str = "ROOMWALK_BENCH_ROW";

/// Runs every contender once to warm up, then all in turn `passes` times, and returns each one's shortest pass in
/// seconds of CPU time over all threads. Disturbances only ever add time, so the shortest pass is the truest.
pub fn time_in_turn<const N: usize>(passes: usize, mut contenders: [&mut dyn FnMut(); N]) -> [f64; N] {
    for contender in contenders.iter_mut() {
        contender();
    }
    let mut shortest_s = [f64::INFINITY; N];
    for _ in 0..passes {
        for (contender, shortest_s) in contenders.iter_mut().zip(&mut shortest_s) {
            *shortest_s = shortest_s.min(cpu_time(contender).as_secs_f64());
        }
    }
    shortest_s
}

/// The CPU time that `work` takes, over all threads.
pub fn cpu_time(work: impl FnOnce()) -> Duration {
    let start = ProcessTime::now();
    work();
    start.elapsed()
}

/// Whether a row is to be measured: `ROOMWALK_BENCH_ROW` may hold a part of one's name. A row that runs alone can be
/// profiled, and its memory includes nothing that the rows before it left behind.
pub fn is_chosen(row: &str) -> bool {
    row.contains(&std::env::var(ROW_VARIABLE).unwrap_or_default())
}

/// This process's resident memory, where the system is Linux.
pub fn resident_mb() -> f64 {
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    let kilobytes =
        status.lines().find_map(|line| line.strip_prefix("VmRSS:")?.trim_end_matches("kB").trim().parse().ok());
    kilobytes.unwrap_or(f64::NAN) / 1e3
}

/// Seeded white noise between -1 and 1.
pub fn noise(frames: usize, seed: u64) -> Vec<f32> {
    let mut random = fastrand::Rng::with_seed(seed);
    (0..frames).map(|_| 2.0 * random.f32() - 1.0).collect()
}

/// A table whose rows are printed as they are measured. Each column is as wide as its heading.
pub struct Table {
    widths: Vec<usize>,
}

impl Table {
    pub fn new(title: &str, headings: &[&str]) -> Self {
        let widths: Vec<usize> = headings.iter().map(|heading| heading.chars().count()).collect();
        let rules: Vec<String> = widths.iter().map(|&width| "-".repeat(width)).collect();
        println!("\n{title}\n\n| {} |\n| {} |", headings.join(" | "), rules.join(" | "));
        Self { widths }
    }

    pub fn row(&self, cells: &[String]) {
        let cells: Vec<String> =
            cells.iter().zip(&self.widths).map(|(cell, width)| format!("{cell:>width$}")).collect();
        println!("| {} |", cells.join(" | "));
    }
}

/// A measurement to three significant digits.
pub fn figure(value: f64) -> String {
    let decimals = (2.0 - value.abs().log10().floor()).clamp(0.0, 4.0) as usize;
    format!("{value:.decimals$}")
}

/// How many times `larger` is as large as `smaller`.
pub fn ratio(larger: f64, smaller: f64) -> String {
    format!("{:.1}×", larger / smaller)
}
