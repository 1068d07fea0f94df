//! Puts dry sound in a path-traced 3D room, and lets a listener on headphones walk through it.
//!
//! | Start with | For |
//! |---|---|
//! | [`live`] | Sources, sounds and a room, played from a game or a tool |
//! | [`Convolver`] | Convolution with no latency, whose response can be swapped while it plays |
//! | [`JocRenderer`] | Objects to two ears, through a filterbank |
//!
//! Each has a program in `examples/`. The same library is the CLAP and VST3 plugin and the `roomwalk` command, and
//! `docs/architecture.md` says how its modules fit together.

mod adm;
mod audio_file;
mod cli;
mod convolver;
mod dsp;
mod editor;
mod engine;
mod error;
mod files;
#[cfg(fuzzing)]
pub mod fuzzing;
mod headphones;
mod host;
mod hrtf;
mod joc;
mod limits;
mod plugin;
mod propagation;
mod response;
mod room;
mod scene;
mod sharing;
mod space;
mod spatializer;
mod streaming;
#[cfg(test)]
mod testing;
mod tracking;

pub use convolver::{Convolver, Fade, FadeCurve, ResponseSender};
pub use engine::live;
pub use error::{Error, Result};
pub use joc::{JocMode, JocModel, JocRenderer, Profile as JocProfile};

/// What this package's own binary and benchmarks need. It is no part of the API and changes without notice.
#[doc(hidden)]
pub mod internals {
    pub use crate::cli::main as run_command_line;
    pub use crate::dsp::{SILENT_TICK, TICK_FRAMES, Tick};
    pub use crate::editor::without_window as editor_without_window;
    pub use crate::engine::Engine;
    pub use crate::host::{Activation, Bundle, HostedPlugin};
    pub use crate::hrtf::{AmbisonicDecoder, Hrtf, HrtfSet, VoiceRenderer};
    pub use crate::plugin::{Kind, Processor, clap_state};
    pub use crate::response::{EnergyField, TailMixer, TailSynthesizer};
    pub use crate::room::{
        BakeMonitor, Geometry, Material, Mesh, ProbeBundle, ProbeLayout, Recipe, Room, RoomControls, RoomFile, bake,
    };
    pub use crate::scene::{Loader, Scene, Score};
}
