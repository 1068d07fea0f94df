//! Gives the macOS bundles Roomwalk's identity. The bundler calls each `com.nice-plug.roomwalk`, version 1.0.0, and
//! macOS and its hosts tell bundles, and their updates, apart by those two.

use std::env::consts::OS;
use std::fs;
use std::path::Path;
use std::process::Command;

use cargo_metadata::semver::Version;

use crate::project::{Result, run};

const EXTENSIONS: [&str; 3] = ["clap", "vst3", "app"];

/// Rewrites the `Info.plist` of each bundle in `bundled`. The bundles for other systems have none.
pub fn identify_bundles(bundled: &Path, version: &Version) -> Result {
    // Apple allows three numbers, and no suffix.
    let version = format!("{}.{}.{}", version.major, version.minor, version.patch);
    for extension in EXTENSIONS {
        let bundle = bundled.join("Roomwalk").with_extension(extension);
        let path = bundle.join("Contents/Info.plist");
        if !path.is_file() {
            continue;
        }
        let identifier = format!("org.roomwalk.roomwalk.{extension}");
        let mut plist = fs::read_to_string(&path)?;
        for (key, value) in [
            ("CFBundleIdentifier", &identifier),
            ("CFBundleShortVersionString", &version),
            ("CFBundleVersion", &version),
        ] {
            plist = with_string(&plist, key, value).ok_or_else(|| format!("{}: it has no {key}", path.display()))?;
        }
        fs::write(&path, plist)?;
        // The bundler's signature covers the old `Info.plist`.
        sign(&bundle)?;
    }
    Ok(())
}

/// Signs ad hoc, without which Apple's processors run no code. Only macOS has the tool.
pub fn sign(path: &Path) -> Result {
    if OS == "macos" { run(Command::new("codesign").args(["--force", "--sign", "-"]).arg(path)) } else { Ok(()) }
}

fn with_string(plist: &str, key: &str, value: &str) -> Option<String> {
    let (_, after_key) = plist.split_once(&format!("<key>{key}</key>"))?;
    let from_value = after_key.trim_start().strip_prefix("<string>")?;
    let (_, after_value) = from_value.split_once("</string>")?;
    Some(format!("{}{value}</string>{after_value}", plist.strip_suffix(from_value)?))
}

/// On macOS, `codesign` would refuse these bundles, which hold no code.
#[cfg(all(test, not(target_os = "macos")))]
mod tests {
    use nice_plug_xtask::{BundleType, CompilationTarget, maybe_create_macos_bundle_metadata};

    use super::*;

    #[test]
    fn each_bundle_gets_its_own_identifier_and_the_real_version_and_keeps_the_rest() {
        let bundled = tempfile::tempdir().unwrap();
        for extension in EXTENSIONS {
            let bundle = bundled.path().join(format!("Roomwalk.{extension}"));
            fs::create_dir_all(bundle.join("Contents")).unwrap();
            let target = CompilationTarget::MacOSUniversal;
            maybe_create_macos_bundle_metadata("roomwalk", "Roomwalk", &bundle, target, BundleType::Plugin).unwrap();
            let read = || fs::read_to_string(bundle.join("Contents/Info.plist")).unwrap();
            let expected = read()
                .replace(">com.nice-plug.roomwalk<", &format!(">org.roomwalk.roomwalk.{extension}<"))
                .replace(">1.0.0<", ">0.12.3<");
            assert!(expected.contains("org.roomwalk") && expected.matches("0.12.3").count() == 2);

            identify_bundles(bundled.path(), &Version::parse("0.12.3-beta.1").unwrap()).unwrap();
            assert_eq!(read(), expected);
        }
    }
}
