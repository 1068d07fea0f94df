//! The project's own build tasks: `cargo xtask TASK`.

mod rooms;

fn main() -> Result<(), Box<dyn std::error::Error + Send + Sync>> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    match arguments.split_first() {
        Some((task, names)) if task == "rooms" => rooms::run(names),
        _ => Err("usage: cargo xtask rooms [NAME]...".into()),
    }
}
