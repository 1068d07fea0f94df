//! `cargo xtask install`: into the folders that the CLAP and VST3 specifications give each user.

use std::env;
use std::path::PathBuf;

use crate::project::{BUNDLES, Result, bundle, replace};

pub fn install() -> Result {
    let bundled = bundle(&["--release".to_owned()])?;
    for (name, folder) in BUNDLES.into_iter().zip(plugin_folders()?) {
        replace(&bundled.join(name), &folder.join(name))?;
        println!("Installed {}", folder.join(name).display());
    }
    Ok(())
}

/// For CLAP and for VST3.
fn plugin_folders() -> Result<[PathBuf; 2]> {
    let home = || env::home_dir().ok_or("the home folder is unknown");
    let (base, names) = match env::consts::OS {
        "windows" => (PathBuf::from(env::var("LOCALAPPDATA")?).join(r"Programs\Common"), ["CLAP", "VST3"]),
        "macos" => (home()?.join("Library/Audio/Plug-Ins"), ["CLAP", "VST3"]),
        _ => (home()?, [".clap", ".vst3"]),
    };
    Ok(names.map(|name| base.join(name)))
}
