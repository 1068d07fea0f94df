//! The guard that keeps an output from replacing a file that the same job reads.

use std::path::{Path, PathBuf};

use same_file::is_same_file;

use crate::Result;
use crate::error::bail;

/// Fails if writing `output` would replace one of `inputs`, or a file in one that is a folder, as a plugin on macOS is.
///
/// The file system says whether two names are one file, so links and differences of case are seen through.
pub fn protect_inputs(inputs: &[PathBuf], output: &Path) -> Result<()> {
    // An output that is not there yet replaces nothing.
    let Ok(replaced) = output.canonicalize() else { return Ok(()) };
    // Comparing opens both files, which would wait for ever on a named pipe.
    let is_ordinary = |path: &Path| path.is_file() || path.is_dir();
    for input in inputs.iter().filter(|input| is_ordinary(input)) {
        if replaced.ancestors().any(|path| is_ordinary(path) && is_same_file(path, input).unwrap_or(false)) {
            bail!("{}: this would overwrite the input {}; choose another name", output.display(), input.display());
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    #[test]
    fn an_input_is_known_by_any_of_its_names() {
        let folder = tempfile::tempdir().unwrap();
        let path = |name: &str| folder.path().join(name);
        fs::create_dir(path("plugin.clap")).unwrap();
        for name in ["take.wav", "mix.wav", "plugin.clap/library"] {
            fs::write(path(name), "the same bytes").unwrap();
        }
        fs::hard_link(path("take.wav"), path("hard.wav")).unwrap();
        let inputs = ["absent.wav", "take.wav", "plugin.clap"].map(path);
        let is_refused = |name| protect_inputs(&inputs, &path(name)).is_err();

        for name in ["take.wav", "plugin.clap/../take.wav", "hard.wav", "plugin.clap/library"] {
            assert!(is_refused(name), "{name}");
        }
        #[cfg(unix)]
        {
            std::os::unix::fs::symlink(path("take.wav"), path("soft.wav")).unwrap();
            assert!(is_refused("soft.wav"));
        }
        assert_eq!(is_refused("TAKE.WAV"), path("TAKE.WAV").exists(), "it depends on the file system");
        assert!(!is_refused("mix.wav") && !is_refused("new.wav"));
    }
}
