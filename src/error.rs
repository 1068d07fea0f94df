//! The one error type: a sentence for the user that names the file, the fault and, where there is one, the remedy.

use std::fmt::{self, Display};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;

/// Why something could not be done, in words that can be shown to a user as they are.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    message: String,
}

/// A result whose error is Roomwalk's [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

impl Error {
    pub(crate) fn new(message: impl Display) -> Self {
        Self { message: message.to_string() }
    }
}

impl Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.message)
    }
}

impl std::error::Error for Error {}

/// Says where a failure happened.
pub(crate) trait Context<T>: Sized {
    /// Puts `place`, such as a key or a step, before the message.
    fn within(self, place: impl Display) -> Result<T>;

    fn in_file(self, path: &Path) -> Result<T> {
        self.within(path.display())
    }
}

impl<T, E: Display> Context<T> for Result<T, E> {
    fn within(self, place: impl Display) -> Result<T> {
        self.map_err(|error| Error::new(format_args!("{place}: {error}")))
    }
}

/// Returns an [`Error`] with a formatted message.
macro_rules! bail {
    ($($message:tt)+) => { return Err($crate::Error::new(format_args!($($message)+))) };
}

/// Returns an [`Error`] unless the condition holds. A comparison with NaN does not hold.
macro_rules! ensure {
    ($condition:expr, $($message:tt)+) => {
        let holds: bool = $condition;
        if !holds {
            $crate::error::bail!($($message)+);
        }
    };
}

pub(crate) use {bail, ensure};

/// Runs a file reader that a damaged file can make panic, so that such a file cannot take a host down.
pub(crate) fn contain_reader_panic<T>(read: impl FnOnce() -> Result<T>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(read)).unwrap_or_else(|_| bail!("the file is damaged; export it again"))
}

/// Runs Roomwalk's own code, and turns a panic into an error that takes the blame.
pub(crate) fn contain_panic<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|panic| {
        let formatted = panic.downcast_ref::<String>().map(String::as_str);
        let cause = formatted.or(panic.downcast_ref::<&str>().copied()).unwrap_or("no cause given");
        bail!("internal error ({cause}); this is a fault in Roomwalk and not in your files, so please report it")
    })
}
