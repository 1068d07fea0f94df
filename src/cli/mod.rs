//! The command line. Each command has a file with its `Arguments` and a `run`.

mod bake;
mod bits;
mod progress;

use std::process::ExitCode;

use clap::{Parser, Subcommand};

use crate::Result;

/// Puts dry tracks in a 3D room and lets a listener on headphones walk through it.
#[derive(Parser)]
#[command(name = "roomwalk", version)]
struct CommandLine {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Traces a room into a probe bundle
    Bake(bake::Arguments),
}

fn run(command: Command) -> Result<()> {
    match command {
        Command::Bake(arguments) => bake::run(arguments),
    }
}

/// Runs the command that the process was called with.
#[allow(unreachable_code)]
pub fn main() -> ExitCode {
    // Outputs are written under a temporary name, which an interrupt would leave behind.
    let _ = ctrlc::set_handler(|| {
        crate::files::discard_unfinished();
        std::process::exit(130);
    });
    match run(CommandLine::parse().command) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}
