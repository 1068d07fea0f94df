//! `cargo xtask dist`: one archive with all that a user needs, and the notices that must travel with it.

use std::collections::BTreeSet;
use std::env::consts::{ARCH, EXE_SUFFIX, OS};
use std::fmt::Write;
use std::fs;
use std::path::Path;
use std::process::Command;

use crate::macos;
use crate::project::{BUNDLES, Result, bundle, cargo, replace, run, run_bundler, target_folder, version};

const DOCUMENTS: [&str; 6] =
    ["README.md", "LICENSE-MIT", "LICENSE-APACHE", "docs", "hrtf/README.md", "presets/README.md"];

pub fn pack() -> Result {
    let target = target_folder()?;
    let (architecture, program) = if OS == "macos" {
        run_bundler(["bundle-universal", "roomwalk", "--release"].map(String::from))?;
        ("universal", target.join("bundled/Roomwalk.app/Contents/MacOS/Roomwalk"))
    } else {
        bundle(&["--release".to_owned()])?;
        (ARCH, target.join(format!("release/roomwalk{EXE_SUFFIX}")))
    };
    let metadata = cargo_metadata::MetadataCommand::new().exec()?;
    let version = version()?;
    let (dist, name) = (target.join("dist"), format!("roomwalk-{version}-{OS}-{architecture}"));
    let folder = dist.join(&name);
    if folder.exists() {
        fs::remove_dir_all(&folder)?;
    }
    let packed_program = folder.join(format!("roomwalk{EXE_SUFFIX}"));
    replace(&program, &packed_program)?;
    // On macOS it was signed as part of an application bundle, and is valid only there.
    macos::sign(&packed_program)?;
    BUNDLES.iter().try_for_each(|bundle| replace(&target.join("bundled").join(bundle), &folder.join(bundle)))?;
    DOCUMENTS.iter().try_for_each(|document| replace(Path::new(document), &folder.join(document)))?;
    fs::write(folder.join("THIRD-PARTY.txt"), notices(&metadata)?)?;

    // Every system that Roomwalk runs on has a tar that picks the format by the name.
    let archive = format!("{name}.{}", if OS == "linux" { "tar.gz" } else { "zip" });
    run(Command::new("tar").current_dir(&dist).args(["-a", "-c", "-f", &archive, &name]))?;
    println!("Packed {}", dist.join(archive).display());
    Ok(())
}

/// The licence of each crate that is linked in, with the texts that it ships.
fn notices(metadata: &cargo_metadata::Metadata) -> Result<String> {
    let tree =
        cargo("tree").args(["--edges", "normal,no-proc-macro", "--prefix", "none", "--format", "{p}"]).output()?;
    let tree = String::from_utf8(tree.stdout)?;
    let linked: BTreeSet<&str> = tree.lines().map(|line| line.trim_end_matches(" (*)")).collect();
    let mut text =
        "Roomwalk is built with these crates, unchanged. Each one's source is published under its name.\n".to_owned();
    for package in &metadata.packages {
        let title = format!("{} v{}", package.name, package.version);
        let Some(folder) = package.manifest_path.parent().filter(|_| linked.contains(title.as_str())) else { continue };
        writeln!(text, "\n==== {title}: {} ====", package.license.as_deref().unwrap_or("see below"))?;
        // Fonts keep their licences beside them.
        let entries =
            [folder.to_owned(), folder.join("fonts")].into_iter().filter_map(|folder| folder.read_dir_utf8().ok());
        let files: BTreeSet<_> = entries.flatten().flatten().map(|entry| entry.into_path()).collect();
        for file in files.iter().filter(|file| file.is_file()) {
            let name = file.file_name().unwrap_or_default().to_uppercase();
            let is_of_a_font = file.parent() != Some(folder) && name.ends_with(".TXT");
            if is_of_a_font || ["LICEN", "COPYING", "NOTICE"].iter().any(|start| name.starts_with(start)) {
                writeln!(text, "\n{}", String::from_utf8_lossy(&fs::read(file)?))?;
            }
        }
    }
    Ok(text)
}
