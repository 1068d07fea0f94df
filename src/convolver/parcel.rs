//! What travels between the sender and the audio thread.

use rtrb::Producer;

use super::history::Page;
use super::layout::STAGE_COUNT;
use super::ring::Ring;
use super::segment::{Segment, Window};
use super::workspace::Workspace;

/// A response, with all the memory that the convolver lacks to play it. The audio thread exchanges the contents for
/// what it no longer needs, and sends the parcel back.
pub struct Parcel {
    pub pages: Ring<Box<Page>>,
    pub stages: [StageParcel; STAGE_COUNT],
}

pub struct StageParcel {
    pub segment: Option<Segment>,
    pub windows: Ring<Window>,
    /// Comes with the first response that reaches the stage.
    pub workspace: Option<Workspace>,
}

/// Memory on its way from the audio thread, to be used again or freed.
pub enum Retired {
    Parcel(Box<Parcel>),
    Segment(Segment),
}

impl Retired {
    /// The caller has seen that the queue has room, and nobody else fills it.
    pub fn send(self, retire_queue: &mut Producer<Self>) {
        let sent = retire_queue.push(self);
        debug_assert!(sent.is_ok());
    }
}
