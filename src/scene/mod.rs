//! Scenes. A [`Scene`] is the document; its [`Assets`] are the files that it names, loaded; a [`Score`] is both
//! together, worked out for one sample rate so that the audio thread can play it as it is.

mod assets;
mod check;
mod document;
mod editing;
pub mod factory;
mod output_entry;
mod parts;
mod path;
mod recording;
mod room_choice;
mod score;
mod source_entry;

pub use assets::{Assets, Id, Identified, Loader, RoomAsset};
pub use document::{EventEntry, HrtfChoice, JocEntry, Motion, PathPoint, RendererChoice, Scene, SoundEntry, VERSION};
pub use output_entry::{MAX_BOOSTS_DB, OutputEntry, OutputFormat, USUAL_MAX_BOOST_DB};
pub use parts::Part;
pub use path::{Key, Path, Stance};
pub use recording::Recording;
pub use room_choice::{MeasuredEntry, RoomChoice};
pub use score::{Blueprint, Score};
pub use source_entry::SourceEntry;
