//! Undo and redo, of the project and of the parameters that the editor has moved.

use std::collections::VecDeque;
use std::sync::Arc;

use super::Session;
use crate::plugin::Project;

const MAX_STEPS: usize = 200;

/// The state before one step, as far as the step changed it.
#[derive(Default)]
pub struct UndoStep {
    pub change: Option<Change>,
    pub normalized_values: Vec<(usize, f32)>,
}

pub struct Change {
    before: Arc<Project>,
    after: Arc<Project>,
}

impl UndoStep {
    /// Of several changes in one step, the first one's start and the last one's end are kept.
    pub fn add_change(&mut self, before: Arc<Project>, after: &Arc<Project>) {
        let before = self.change.take().map_or(before, |change| change.before);
        self.change = Some(Change { before, after: Arc::clone(after) });
    }
}

#[derive(Default)]
pub struct UndoHistory {
    undos: VecDeque<UndoStep>,
    redos: VecDeque<UndoStep>,
    undo_epoch: u64,
}

impl UndoHistory {
    pub fn record(&mut self, step: UndoStep) {
        if step.change.is_some() || !step.normalized_values.is_empty() {
            self.undos.truncate(MAX_STEPS - 1);
            self.undos.push_front(step);
            self.redos.clear();
        }
    }

    /// Clears the history when the epoch changes, since the steps of one state or room mean nothing in another.
    pub fn forget_unless_from(&mut self, undo_epoch: u64) {
        if self.undo_epoch != undo_epoch {
            *self = Self { undo_epoch, ..Self::default() };
        }
    }
}

impl Session {
    pub fn can_undo(&self) -> bool {
        !self.ui_state.undo_history.undos.is_empty()
    }

    pub fn can_redo(&self) -> bool {
        !self.ui_state.undo_history.redos.is_empty()
    }

    pub fn undo(&mut self) {
        self.end_step();
        if let Some(step) = self.ui_state.undo_history.undos.pop_front() {
            // Undo leaves a shared scene, and only its own button joins it.
            let unlinks = step.change.as_ref().is_some_and(|change| !change.before.is_linked_as(&change.after));
            let opposite = self.go_back_to(step);
            match unlinks {
                true => self.ui_state.undo_history.redos.clear(),
                false => self.ui_state.undo_history.redos.push_front(opposite),
            }
        }
    }

    pub fn redo(&mut self) {
        self.end_step();
        if let Some(step) = self.ui_state.undo_history.redos.pop_front() {
            let opposite = self.go_back_to(step);
            self.ui_state.undo_history.undos.push_front(opposite);
        }
    }

    fn go_back_to(&mut self, step: UndoStep) -> UndoStep {
        let instance = Arc::clone(&self.instance);
        if let Some(Change { before, after }) = step.change {
            self.edit(|project| project.undo(&before, &after));
            self.mark_unsaved();
        }
        for (index, normalized) in step.normalized_values {
            self.set_normalized(instance.params.continuous()[index], normalized);
        }
        let opposite = std::mem::take(&mut self.step);
        self.end_step();
        opposite
    }
}
