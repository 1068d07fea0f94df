//! The `roomwalk` command.

fn main() -> std::process::ExitCode {
    roomwalk::internals::run_command_line()
}
