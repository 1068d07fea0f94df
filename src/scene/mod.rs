//! Scenes. A [`Scene`] is the document, and its [`Assets`] are what it names, loaded.

mod assets;
mod check;
mod document;
mod editing;
mod embedded;
pub mod factory;
mod output_entry;
mod path;
mod recording;
mod room_choice;
mod source_entry;

pub use assets::{Assets, Id, Identified, Loader, NO_MODES, RoomAsset};
pub use check::check_source_count;
pub use document::{EventEntry, HrtfChoice, JocEntry, Motion, PathPoint, RendererChoice, Scene, SoundEntry, VERSION};
pub use embedded::{EmbeddedAssets, EmbeddedBytes};
pub use output_entry::{MAX_BOOSTS_DB, OutputEntry, USUAL_MAX_BOOST_DB};
pub use path::{EulerPose, Key, Path};
pub use recording::{LoadedMaster, Recording};
pub use room_choice::{MeasuredEntry, RoomChoice};
pub use source_entry::{SPEAKER_DISTANCE_M, SourceEntry};
