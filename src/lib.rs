mod error;
mod files;
mod limits;
mod sharing;

mod dsp;
mod space;

mod audio_file;

mod adm;

mod convolver;

mod headphones;
mod hrtf;

mod room;

mod propagation;

mod response;

mod joc;

mod spatializer;

mod scene;

mod engine;

mod tracking;

mod editor;
mod plugin;

mod host;

mod cli;

#[cfg(test)]
mod testing;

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
