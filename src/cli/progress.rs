//! Progress on stderr. A bar is drawn only on a terminal, and is gone when the work ends.

use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use super::print_message;
use crate::room::BakeMonitor;

/// A bar for `length` units of work, to be moved with `inc` or `set_position`.
pub fn bar(label: &str, length: u64) -> ProgressBar {
    let style = ProgressStyle::with_template("{msg} {wide_bar} {percent:>3}%, {eta} left");
    ProgressBar::new(length)
        .with_style(style.expect("the template is valid"))
        .with_message(label.to_owned())
        .with_finish(ProgressFinish::AndClear)
}

/// Runs `work`. If it starts a bake with `monitor`, prints the estimate and then shows the progress; and
/// likewise if it solves modes.
pub fn show_bake<T>(monitor: &BakeMonitor, work: impl FnOnce() -> T) -> T {
    const BAR_LENGTH: u64 = 1_000;
    const REFRESH: Duration = Duration::from_millis(50);
    let (working, ended) = mpsc::channel::<()>();
    std::thread::scope(|scope| {
        scope.spawn(move || {
            let mut shown = None;
            let mut solving = None;
            while ended.recv_timeout(REFRESH) == Err(RecvTimeoutError::Timeout) {
                if let Some(fraction) = monitor.mode_progress() {
                    shown = None;
                    let bar = solving.get_or_insert_with(|| bar("Solving the room's modes", BAR_LENGTH));
                    bar.set_position((fraction * BAR_LENGTH as f32) as u64);
                    continue;
                }
                let Some(estimate) = monitor.estimate() else { continue };
                let bar = shown.get_or_insert_with(|| {
                    print_message(format_args!(
                        "Baking the room will take about {:.0} s.",
                        estimate.as_secs_f32().ceil()
                    ));
                    bar("Baking", BAR_LENGTH)
                });
                bar.set_position((monitor.progress() * BAR_LENGTH as f32) as u64);
            }
        });
        let _working = working;
        work()
    })
}
