//! File dialogs and what follows them, on a thread of their own so that the host never waits.

use std::path::PathBuf;
use std::sync::Arc;
use std::thread::JoinHandle;

use crate::error::{Context, contain_panic};
use crate::plugin::Project;
use crate::{Error, Result};

pub const AUDIO: &[&str] = &["wav", "flac", "aif", "aiff"];

pub struct Dialog {
    pub title: &'static str,
    pub extensions: &'static [&'static str],
    /// The name to offer, if the file is to be written.
    pub save_as: Option<String>,
}

impl Dialog {
    pub fn open(title: &'static str, extensions: &'static [&'static str]) -> Self {
        Self { title, extensions, save_as: None }
    }
}

/// Shows a dialog and waits for it.
pub type Picker = Arc<dyn Fn(&Dialog) -> Option<PathBuf> + Send + Sync>;

pub fn ask_the_system(dialog: &Dialog) -> Option<PathBuf> {
    // Linux's dialogs tell upper case from lower.
    let endings: Vec<String> =
        dialog.extensions.iter().flat_map(|&ending| [ending.to_owned(), ending.to_uppercase()]).collect();
    let system = rfd::FileDialog::new().set_title(dialog.title).add_filter(dialog.extensions.join(", "), &endings);
    match &dialog.save_as {
        Some(name) => system.set_file_name(name).save_file(),
        None => system.add_filter("All files", &["*"]).pick_file(),
    }
}

pub type Edit = Box<dyn FnOnce(&mut Project) + Send>;

pub enum Done {
    Edit(Edit),
    /// What to tell the user.
    Notes(Vec<String>),
}

/// One at a time. Nobody can close a dialog but its user, so the thread is not joined if the editor goes first.
pub struct Chores {
    picker: Picker,
    running: Option<JoinHandle<Option<Result<Done>>>>,
}

impl Chores {
    pub fn new(picker: Picker) -> Self {
        Self { picker, running: None }
    }

    pub fn is_busy(&self) -> bool {
        self.running.is_some()
    }

    pub fn start(&mut self, dialog: Dialog, work: impl FnOnce(PathBuf) -> Result<Done> + Send + 'static) -> Result<()> {
        if self.is_busy() {
            return Err(Error::new("a file dialog is open already; close it first"));
        }
        let picker = Arc::clone(&self.picker);
        let run = move || picker(&dialog).map(|path| contain_panic(|| work(path)));
        let thread = std::thread::Builder::new().name("roomwalk-files".to_owned()).spawn(run);
        self.running = Some(thread.within("opening a file dialog")?);
        Ok(())
    }

    pub fn finished(&mut self) -> Option<Result<Done>> {
        let result = self.running.take_if(|thread| thread.is_finished())?.join();
        result.unwrap_or_else(|_| Some(Err(Error::new("the file dialog failed"))))
    }
}
