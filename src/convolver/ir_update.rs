//! What travels between the sender and the audio thread.

use rtrb::Producer;

use super::history::HistoryPage;
use super::layout::STAGE_COUNT;
use super::ring::Ring;
use super::segment::{InputWindow, IrSegment};
use super::workspace::Workspace;

/// A response, with all the memory that the convolver lacks to play it. The audio thread swaps the contents for
/// what it no longer needs, and sends the update back.
pub struct IrUpdate {
    pub pages: Ring<Box<HistoryPage>>,
    /// How much input is to be remembered, however short the response.
    pub reserved_frames: usize,
    pub stages: [StageUpdate; STAGE_COUNT],
}

pub struct StageUpdate {
    pub segment: Option<IrSegment>,
    pub windows: Ring<InputWindow>,
    /// The workspace comes only with the first response that reaches the stage.
    pub workspace: Option<Workspace>,
}

/// Memory on its way from the audio thread, to be used again or freed.
pub enum Retired {
    IrUpdate(Box<IrUpdate>),
    IrSegment(IrSegment),
}

impl Retired {
    /// The caller has seen that the queue has room, and nobody else fills it.
    pub fn send(self, retire_queue: &mut Producer<Self>) {
        let sent = retire_queue.push(self);
        debug_assert!(sent.is_ok());
    }
}
