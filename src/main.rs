//! The `roomwalk` command.

fn main() -> std::process::ExitCode {
    roomwalk::run_command_line()
}
