//! Files that appear whole or not at all.

use std::fs::File;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use tempfile::NamedTempFile;

use crate::Result;
use crate::error::{Context, ensure};

/// Temporary files still being written, and their destinations. An interrupt runs no destructor, so its handler
/// removes these.
static UNFINISHED: Mutex<Vec<(PathBuf, PathBuf)>> = Mutex::new(Vec::new());

fn unfinished() -> MutexGuard<'static, Vec<(PathBuf, PathBuf)>> {
    UNFINISHED.lock().unwrap_or_else(PoisonError::into_inner)
}

pub fn discard_unfinished() {
    for (path, _) in unfinished().drain(..) {
        let _ = std::fs::remove_file(path);
    }
}

/// A file written beside its destination, which it replaces on [`commit`](Self::commit). Dropped, it leaves no trace.
pub struct OutputFile {
    temporary: NamedTempFile,
    destination: PathBuf,
}

impl OutputFile {
    pub fn create(path: &Path) -> Result<Self> {
        // Renaming would replace a link or a device instead of writing to it.
        let destination = path.canonicalize().or_else(|_| std::path::absolute(path)).in_file(path)?;
        ensure!(destination.is_file() || !destination.exists(), "{}: this is not an ordinary file", path.display());
        let folder = destination.parent().unwrap_or(&destination);
        ensure!(folder.is_dir(), "{}: its folder does not exist; create it first", path.display());
        let is_taken = unfinished().iter().any(|(temporary, taken)| *taken == destination && temporary.exists());
        ensure!(!is_taken, "{}: two outputs have this name; choose another for one", path.display());
        let temporary = tempfile::Builder::new()
            .prefix(".roomwalk-")
            .make_in(folder, |path| File::create_new(path))
            .in_file(path)?;
        unfinished().push((temporary.path().to_owned(), destination.clone()));
        Ok(Self { temporary, destination })
    }

    pub fn file(&mut self) -> &mut File {
        self.temporary.as_file_mut()
    }

    pub fn commit(self) -> Result<()> {
        // A full disk may only show once the data is flushed.
        self.temporary.as_file().sync_data().in_file(&self.destination)?;
        unfinished().retain(|(path, _)| path != self.temporary.path());
        self.temporary.persist(&self.destination).map_err(|failure| failure.error).in_file(&self.destination)?;
        Ok(())
    }
}

/// Replaces a file in one step.
pub fn write(path: &Path, bytes: &[u8]) -> Result<()> {
    let mut output = OutputFile::create(path)?;
    output.file().write_all(bytes).in_file(path)?;
    output.commit()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_abandoned_output_keeps_the_old_file_and_leaves_nothing_else() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("mix.wav");
        write(&path, b"old").unwrap();
        OutputFile::create(&path).unwrap().file().write_all(b"new").unwrap();
        assert_eq!(std::fs::read(&path).unwrap(), b"old");
        assert_eq!(folder.path().read_dir().unwrap().count(), 1);
    }
}
