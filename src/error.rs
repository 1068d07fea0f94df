//! The one error type: a sentence for the user that names the file, the fault and, where there is one, the remedy.

use std::any::Any;
use std::fmt::{self, Display};
use std::io;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;

/// Why something could not be done: a kind for programs, and words that can be shown to a user as they are.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    kind: ErrorKind,
    message: String,
}

/// What a program can do about an [`Error`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// A value, a key or a file's contents are wrong. The message says which, and what would be right.
    Invalid,
    /// There is no file, or nothing built in, of that name.
    NotFound,
    /// The system refused something else, such as a write to a full disk.
    Io,
    /// A file or stored data is cut short or corrupt.
    Damaged,
    /// The data is in a form that Roomwalk does not read.
    Unsupported,
    /// A later Roomwalk wrote it.
    TooNew,
    /// The input is past one of Roomwalk's limits.
    OverLimit,
    /// A queue or a pool is full. The same call may succeed later.
    Full,
    /// The caller cancelled it.
    Cancelled,
    /// A fault in Roomwalk itself.
    Internal,
}

/// A result whose error is Roomwalk's [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

impl Error {
    pub(crate) fn new(kind: ErrorKind, message: impl Display) -> Self {
        Self { kind, message: message.to_string() }
    }

    /// Converts any other error. An error of Roomwalk's own keeps its kind.
    pub(crate) fn from_cause(cause: impl Display + 'static) -> Self {
        let any: &dyn Any = &cause;
        let kind = match (any.downcast_ref::<Self>(), any.downcast_ref::<io::Error>().map(io::Error::kind)) {
            (Some(own), _) => own.kind,
            (_, Some(io::ErrorKind::NotFound)) => ErrorKind::NotFound,
            (_, Some(_)) => ErrorKind::Io,
            (None, None) => ErrorKind::Invalid,
        };
        Self::new(kind, cause)
    }

    /// What sort of failure it is.
    pub fn kind(&self) -> ErrorKind {
        self.kind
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

impl<T, E: Display + 'static> Context<T> for Result<T, E> {
    fn within(self, place: impl Display) -> Result<T> {
        self.map_err(Error::from_cause).map_err(|error| Error::new(error.kind, format_args!("{place}: {error}")))
    }
}

/// Makes an [`Error`] with a formatted message. Its kind is `Invalid`, unless one comes first.
macro_rules! error {
    ($kind:ident, $($message:tt)+) => { $crate::Error::new($crate::ErrorKind::$kind, format_args!($($message)+)) };
    ($($message:tt)+) => { $crate::error::error!(Invalid, $($message)+) };
}

/// Returns such an error.
macro_rules! bail {
    ($($error:tt)+) => { return Err($crate::error::error!($($error)+)) };
}

/// Returns such an error unless the condition holds. A comparison with NaN does not hold.
macro_rules! ensure {
    ($condition:expr, $($error:tt)+) => {
        let holds: bool = $condition;
        if !holds {
            $crate::error::bail!($($error)+);
        }
    };
}

pub(crate) use {bail, ensure, error};

/// Runs a file reader that a damaged file can make panic, so that such a file cannot take a host down.
pub(crate) fn contain_reader_panic<T>(read: impl FnOnce() -> Result<T>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(read)).unwrap_or_else(|_| bail!(Damaged, "the file is damaged; export it again"))
}

/// Runs Roomwalk's own code, and turns a panic into an error that takes the blame.
pub(crate) fn contain_panic<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|panic| {
        let formatted = panic.downcast_ref::<String>().map(String::as_str);
        let cause = formatted.or(panic.downcast_ref::<&str>().copied()).unwrap_or("no cause given");
        bail!(
            Internal,
            "internal error ({cause}); this is a fault in Roomwalk and not in your files, so please report it"
        )
    })
}
