//! `cargo xtask windows`: cross-builds for Windows on Linux, plays the test sessions under Wine, and compares them with
//! Linux's. All that it makes is in `target/windows`.

mod wine;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use self::wine::Wine;
use crate::project::{Result, bundle_apart, run, target_folder};
use crate::sessions::{self, SESSIONS};

const TARGET: &str = "x86_64-pc-windows-gnu";
const C_COMPILER: &str = "x86_64-w64-mingw32-gcc";
const PYTHON_VERSION: &str = "3.11";
/// Each program that is needed, and how to get it.
const TOOLS: [(&str, &str); 4] = [
    (C_COMPILER, "install MinGW-w64 (on Debian, gcc-mingw-w64-x86-64-win32)"),
    ("wine", "install Wine (on Debian, wine and wine64)"),
    ("micromamba", "install it, to fetch Python for Windows from conda-forge"),
    ("pip3", "install it (on Debian, python3-pip), to fetch pedalboard for Windows"),
];

/// Cargo's `flags` go to the Windows build alone.
pub fn test(flags: &[String]) -> Result {
    check_tools()?;
    let folder = target_folder()?.join("windows");
    let bundled = bundle_apart(&folder, &[&[format!("--target={TARGET}")], flags].concat())
        .map_err(|error| format!("{error}; if Rust lacks the target, run `rustup target add {TARGET}`"))?;
    let python = install_python(&folder.join("python"))?;
    let wine = Wine::set_up(&folder.join("wine"))?;

    let linux_renders = sessions::render(&[])?;
    let windows_renders = folder.join("sessions");
    let program = bundled.join("Roomwalk.exe");
    sessions::render_with(|| wine.command(&program), &bundled.join("Roomwalk.clap"), &windows_renders)?;

    // On Windows, pedalboard takes the library and not its bundle.
    let vst3 = bundled.join("Roomwalk.vst3/Contents/x86_64-win/Roomwalk.vst3");
    let mut compare = wine.command(&python);
    compare.arg("-B").arg(Path::new(SESSIONS).join("on_windows.py")).args([vst3, windows_renders, linux_renders]);
    wine::run_piped(&mut compare)
}

fn check_tools() -> Result {
    let missing: Vec<String> = TOOLS
        .iter()
        .filter(|(tool, _)| Command::new(tool).arg("--version").output().is_err())
        .map(|(tool, remedy)| format!("{tool} is not on the PATH; {remedy}"))
        .collect();
    if missing.is_empty() { Ok(()) } else { Err(missing.join("\n").into()) }
}

/// Installs Python for Windows with pedalboard in `folder`, unless it is there already. Returns the interpreter.
fn install_python(folder: &Path) -> Result<PathBuf> {
    let requirements = Path::new(SESSIONS).join("requirements-wine.txt");
    // Copied last, so that an install which failed or is out of date is done again.
    let installed = folder.join("requirements.txt");
    if fs::read(&installed).ok() != Some(fs::read(&requirements)?) {
        if folder.exists() {
            fs::remove_dir_all(folder)?;
        }
        run(Command::new("micromamba")
            .env("CONDA_OVERRIDE_WIN", "10")
            .args(["create", "--yes", "--quiet", "--channel", "conda-forge", "--platform", "win-64", "--prefix"])
            .arg(folder)
            .arg(format!("python={PYTHON_VERSION}")))?;
        run(Command::new("pip3")
            .args(["install", "--quiet", "--platform", "win_amd64", "--python-version", PYTHON_VERSION])
            .args(["--only-binary", ":all:", "--target"])
            .arg(folder.join("Lib/site-packages"))
            .arg("--requirement")
            .arg(&requirements))?;
        fs::copy(&requirements, &installed)?;
    }
    Ok(folder.join("python.exe"))
}
