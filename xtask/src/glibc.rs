//! Keeps the Linux release running on old systems. A binary asks for the symbol versions of the glibc that it was
//! linked against, so the release is linked against an old one, and checked.

use std::fs;
use std::path::Path;

use goblin::elf::Elf;

use crate::project::Result;

/// The glibc of Debian 10 and RHEL 8.
const NEWEST_ALLOWED: [u32; 3] = [2, 28, 0];
pub const SYSROOT_VARIABLE: &str = "ROOMWALK_SYSROOT";

/// Cargo's flags for linking against the glibc in `sysroot`.
pub fn link_flags(sysroot: &Path) -> Result<Vec<String>> {
    let libraries = sysroot.join("usr/lib64");
    if !libraries.join("libc.so").is_file() {
        let sysroot = sysroot.display();
        return Err(
            format!("{SYSROOT_VARIABLE}: {sysroot} has no usr/lib64/libc.so; docs/daw.md says how to get one").into()
        );
    }
    let link_arguments = [
        format!("--sysroot={}", sysroot.display()),
        // The compiler would find this system's start-up files and libraries first.
        format!("-B{}", libraries.display()),
        format!("-L{}", libraries.display()),
        // This system's libgcc_s needs a newer glibc, but the user's own is loaded in its place.
        "-Wl,--allow-shlib-undefined".to_owned(),
        // A function that the old glibc lacks would otherwise be missed until a host loads the plugin.
        "-Wl,--no-undefined".to_owned(),
    ];
    let rustflags = link_arguments.map(|argument| format!("-Clink-arg={argument}"));
    Ok(vec!["--config".to_owned(), format!("build.rustflags={rustflags:?}")])
}

/// Fails if the program or library at `path` would not load on the oldest supported glibc.
pub fn check(path: &Path) -> Result {
    let named = |error: &dyn std::fmt::Display| format!("{}: {error}", path.display());
    let bytes = fs::read(path).map_err(|error| named(&error))?;
    let elf = Elf::parse(&bytes).map_err(|error| named(&error))?;
    let mut too_new = Vec::new();
    for library in elf.verneed.iter().flatten() {
        let versions = library.iter().filter_map(|version| elf.dynstrtab.get_at(version.vna_name));
        too_new.extend(versions.filter(|version| is_too_new(version)));
    }
    if too_new.is_empty() {
        return Ok(());
    }
    too_new.sort_unstable();
    too_new.dedup();
    let [major, minor, _] = NEWEST_ALLOWED;
    Err(named(&format_args!(
        "it needs {}, and a release may need no more than glibc {major}.{minor}; set {SYSROOT_VARIABLE} as docs/daw.md \
         says, and leave RUSTFLAGS unset",
        too_new.join(", ")
    ))
    .into())
}

fn is_too_new(symbol_version: &str) -> bool {
    let Some(version) = symbol_version.strip_prefix("GLIBC_") else { return false };
    let numbers: Option<Vec<u32>> = version.split('.').map(|number| number.parse().ok()).collect();
    // Those with a name, such as GLIBC_ABI_DT_RELR, came later.
    numbers.is_none_or(|numbers| numbers.as_slice() > NEWEST_ALLOWED.as_slice())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn versions_are_compared_as_numbers() {
        for version in ["GLIBC_2.2.5", "GLIBC_2.3", "GLIBC_2.9", "GLIBC_2.28", "GCC_4.2.0"] {
            assert!(!is_too_new(version), "{version}");
        }
        for version in ["GLIBC_2.29", "GLIBC_2.100", "GLIBC_3.0", "GLIBC_ABI_DT_RELR"] {
            assert!(is_too_new(version), "{version}");
        }
    }
}
