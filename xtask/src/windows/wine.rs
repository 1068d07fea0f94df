//! A Wine prefix of the project's own, which needs no display and leaves the user's alone.

use std::ffi::OsStr;
use std::io;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use super::C_COMPILER;
use crate::project::{Result, run};

/// No offer to install Mono or Gecko, no entries in the desktop's menus, and no debugger's dialog after a crash.
const DISABLED_LIBRARIES: &str = "mscoree,mshtml,winemenubuilder.exe,winedbg.exe=";

pub struct Wine {
    prefix: PathBuf,
}

impl Wine {
    pub fn set_up(prefix: &Path) -> Result<Self> {
        let wine = Self { prefix: prefix.to_owned() };
        // Wine's first command creates the prefix.
        run(wine.command("reg").args(["add", r"HKCU\Software\Wine\Drivers", "/v", "Graphics", "/d", "null", "/f"]))?;
        run(wine.command("winecfg").args(["-v", "win10"]))?;
        // Rust's standard library imports this, and Wine 8 lacks it.
        let library = prefix.join("drive_c/windows/system32/bcryptprimitives.dll");
        if !library.exists() {
            let source = "xtask/src/windows/bcryptprimitives.c";
            run(Command::new(C_COMPILER).args(["-shared", source, "-ladvapi32", "-o"]).arg(library))?;
        }
        Ok(wine)
    }

    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new("wine");
        command.env("WINEPREFIX", &self.prefix).env("WINEDLLOVERRIDES", DISABLED_LIBRARIES).env("WINEDEBUG", "-all");
        // Wine reads file names in the locale's encoding.
        command.env("LC_ALL", "C.UTF-8");
        command.arg(program);
        command
    }
}

/// Runs a command with pipes as its standard streams, without which Python does not start under Wine.
pub fn run_piped(command: &mut Command) -> Result {
    let output = command.stdin(Stdio::piped()).output()?;
    io::copy(&mut output.stdout.as_slice(), &mut io::stdout())?;
    io::copy(&mut output.stderr.as_slice(), &mut io::stderr())?;
    if output.status.success() { Ok(()) } else { Err(format!("{command:?} failed").into()) }
}
