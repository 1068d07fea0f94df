//! Where an output goes.

use std::io;
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

use crate::error::{Context, bail, ensure, error};
use crate::{Error, Result};

#[derive(Clone)]
pub struct Destination {
    /// The name as the user wrote it, for messages.
    pub name: PathBuf,
    /// Where the name leads, through links and `..`. A rename would replace a link instead of writing through it.
    pub path: PathBuf,
}

impl Destination {
    pub fn of(name: &Path) -> Result<Self> {
        let path = name.canonicalize().or_else(|_| path_of_new_file(name))?;
        // A rename would replace a device too.
        ensure!(path.is_file() || !path.exists(), Unsupported, "{}: this is not an ordinary file", name.display());
        Ok(Self { name: name.to_owned(), path })
    }

    /// Windows, macOS and memory cards take names that differ only in case for one file.
    pub fn collides_with(&self, other: &Self) -> bool {
        let lowercase_name = |path: &Path| path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
        self.path.parent() == other.path.parent() && lowercase_name(&self.path) == lowercase_name(&other.path)
    }

    /// A temporary file in the same folder, since a rename cannot cross file systems.
    pub fn make_beside<F>(&self, make: impl FnMut(&Path) -> io::Result<F>) -> io::Result<NamedTempFile<F>> {
        tempfile::Builder::new().prefix(".roomwalk-").make_in(self.path.parent().unwrap_or(&self.path), make)
    }

    /// The error for a rename that the system refused.
    pub fn rename_error(&self, cause: &io::Error) -> Error {
        let name = self.name.display();
        error!(Io, "{name}: it cannot be replaced: {cause}; close any program that has it open")
    }
}

fn path_of_new_file(name: &Path) -> Result<PathBuf> {
    let absolute = std::path::absolute(name).in_file(name)?;
    match (absolute.parent().filter(|folder| folder.is_dir()), absolute.file_name()) {
        (Some(folder), Some(file_name)) => Ok(folder.canonicalize().in_file(name)?.join(file_name)),
        _ => bail!(NotFound, "{}: its folder does not exist; create it first", name.display()),
    }
}
