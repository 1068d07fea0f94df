//! `roomwalk list`: the names of what is built in.

use serde_json::json;

use super::info::print_facts;
use crate::{Result, room, scene};

#[derive(clap::Args)]
pub struct Arguments {
    /// Prints JSON
    #[arg(long)]
    json: bool,
}

pub fn run(arguments: Arguments) -> Result<()> {
    let names = json!({
        "rooms": room::factory::names().collect::<Vec<_>>(),
        "scenes": scene::factory::names().collect::<Vec<_>>(),
        "materials": room::material_names().collect::<Vec<_>>(),
    });
    print_facts(&names, arguments.json)
}
