//! Roomwalk puts dry tracks in a path-traced 3D room and lets a listener on headphones walk through it.

#![allow(dead_code, unused_imports)]

mod error;
mod files;
mod limits;

mod dsp;

mod space;

mod audio_file;

mod convolver;

mod hrtf;

mod room;

// propagation

mod response;

mod joc;

// spatializer, scene, engine

// tracking, plugin, editor

mod cli;

#[cfg(test)]
mod testing;

pub use convolver::{Convolver, Fade, FadeCurve, ResponseSender};
pub use error::{Error, Result};

/// What this package's own binary and benchmarks need. It is no part of the API and changes without notice.
#[doc(hidden)]
pub mod internals {
    pub use crate::cli::main as run_command_line;
    pub use crate::room::{Geometry, Mesh, RoomFile};
}
