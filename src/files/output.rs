//! Files that appear whole or not at all, alone or as a set.

use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use tempfile::{NamedTempFile, TempPath};

use super::destination::Destination;
use crate::Result;
use crate::error::{Context, bail};

struct Unfinished {
    temporary: PathBuf,
    destination: Destination,
}

/// The outputs being written. An interrupt runs no destructor, so its handler removes their temporary files.
static UNFINISHED: Mutex<Vec<Unfinished>> = Mutex::new(Vec::new());

fn unfinished() -> MutexGuard<'static, Vec<Unfinished>> {
    let mut outputs = UNFINISHED.lock().unwrap_or_else(PoisonError::into_inner);
    // An output that was committed or dropped has no temporary file any more.
    outputs.retain(|output| output.temporary.exists());
    outputs
}

pub fn discard_unfinished() {
    for output in unfinished().drain(..) {
        let _ = fs::remove_file(output.temporary);
    }
}

/// A file written beside its destination, which it replaces on [`commit`](Self::commit). Dropped, it leaves no trace.
pub struct OutputFile {
    temporary: NamedTempFile,
    destination: Destination,
}

impl OutputFile {
    pub fn create(path: &Path) -> Result<Self> {
        let destination = Destination::of(path)?;
        let mut unfinished = unfinished();
        if let Some(other) = unfinished.iter().find(|other| other.destination.collides_with(&destination)) {
            let path = path.display();
            let other = other.destination.name.display();
            bail!("{path}: the output {other} has this name too, or differs only in case; choose another for one");
        }
        let temporary = destination.make_beside(|path| File::create_new(path)).in_file(path)?;
        // The replacement is as private as the old file. Some file systems keep no permissions, which is no fault.
        if let Ok(old) = fs::metadata(&destination.path)
            && !old.permissions().readonly()
        {
            let _ = temporary.as_file().set_permissions(old.permissions());
        }
        unfinished.push(Unfinished { temporary: temporary.path().to_owned(), destination: destination.clone() });
        Ok(Self { temporary, destination })
    }

    pub fn file(&mut self) -> &mut File {
        self.temporary.as_file_mut()
    }

    pub fn commit(self) -> Result<()> {
        commit_together(vec![self])
    }

    fn put_in_place(self) -> Result<()> {
        self.temporary
            .persist(&self.destination.path)
            .map_err(|failure| self.destination.rename_error(&failure.error))?;
        Ok(())
    }
}

/// Replaces a file in one step.
pub fn write(path: &Path, bytes: &[u8]) -> Result<()> {
    let mut output = OutputFile::create(path)?;
    output.file().write_all(bytes).in_file(path)?;
    output.commit()
}

/// Puts all of `outputs` in place or none, so that old and new stems are never mixed.
pub fn commit_together(mut outputs: Vec<OutputFile>) -> Result<()> {
    // A full disk may only show once the data is flushed.
    for output in &outputs {
        output.temporary.as_file().sync_data().in_file(&output.destination.name)?;
    }
    // The interrupt handler needs this lock, so it cannot end the process between two renames.
    let _uninterrupted = unfinished();
    // Nothing can fail after the last rename, so the file that it replaces needs no backup.
    let Some(last) = outputs.pop() else { return Ok(()) };
    let mut backups = Vec::new();
    let replace_all = || {
        for output in outputs {
            backups.push(Backup::set_aside(&output.destination)?);
            output.put_in_place()?;
        }
        last.put_in_place()
    };
    let result = replace_all();
    if result.is_err() {
        // All are restored before a failure is reported, since a backup that is dropped is deleted.
        let restored: Vec<Result<()>> = backups.into_iter().map(Backup::restore).collect();
        restored.into_iter().collect::<Result<()>>()?;
    }
    result
}

/// What was at a destination, kept until the whole set is in place. A rename can still fail: Windows refuses to replace
/// a file that a DAW has open.
struct Backup {
    destination: Destination,
    old_file: Option<TempPath>,
}

impl Backup {
    fn set_aside(destination: &Destination) -> Result<Self> {
        let mut old_file = None;
        if destination.path.is_file() {
            let moved = destination.make_beside(|path| fs::rename(&destination.path, path));
            old_file = Some(moved.map_err(|error| destination.rename_error(&error))?.into_temp_path());
        }
        Ok(Self { destination: destination.clone(), old_file })
    }

    fn restore(self) -> Result<()> {
        let Destination { name, path } = &self.destination;
        match self.old_file {
            Some(mut old_file) => {
                old_file.disable_cleanup(true);
                let rescue = format!("the old file is now {}; rename it back", old_file.display());
                fs::rename(&old_file, path).within(rescue).in_file(name)
            }
            None if path.is_file() => fs::remove_file(path).in_file(name),
            None => Ok(()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn output_of(path: &Path, bytes: &[u8]) -> OutputFile {
        let mut output = OutputFile::create(path).unwrap();
        output.file().write_all(bytes).unwrap();
        output
    }

    #[test]
    fn an_abandoned_output_keeps_the_old_file_and_leaves_nothing_else() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("mix.wav");
        write(&path, b"old").unwrap();
        drop(output_of(&path, b"new"));
        assert_eq!(fs::read(&path).unwrap(), b"old");
        assert_eq!(folder.path().read_dir().unwrap().count(), 1);
    }

    #[test]
    fn a_set_is_put_in_place_whole_or_not_at_all() {
        let folder = tempfile::tempdir().unwrap();
        let paths = ["main.wav", "room.wav", "mix.wav"].map(|name| folder.path().join(name));
        let new_set = || paths.iter().map(|path| output_of(path, b"new")).collect();
        write(&paths[0], b"old").unwrap();

        let outputs = new_set();
        // No file can replace a folder, so the last rename fails.
        fs::create_dir(&paths[2]).unwrap();
        assert!(commit_together(outputs).unwrap_err().to_string().contains("mix.wav"));
        fs::remove_dir(&paths[2]).unwrap();
        assert_eq!(fs::read(&paths[0]).unwrap(), b"old");
        assert_eq!(folder.path().read_dir().unwrap().count(), 1);

        commit_together(new_set()).unwrap();
        assert!(paths.iter().all(|path| fs::read(path).unwrap() == b"new"));
        assert_eq!(folder.path().read_dir().unwrap().count(), paths.len());
    }
}
