//! What the pointer and the keys do to the listener and the sources.

use std::sync::Arc;

use egui::{Key, Ui};
use glam::{Quat, Vec3};

use super::markers::Handle;
use crate::editor::session::{Selection, Session};
use crate::editor::widgets::drag_scale;
use crate::plugin::{Take, TakeSource};
use crate::scene::{EulerPose, Path};
use crate::space::wrap_degrees;

const WALK_M_S: f32 = 1.4;
const TURN_DEG_S: f32 = 90.0;
/// A recording is written this far ahead of the playhead, which the audio thread is past by the time it gets there.
const RECORDING_LEAD_S: f64 = 0.1;

/// What dragging in the room does.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Tool {
    #[default]
    Move,
    /// Adds points to the selected path.
    Draw,
    /// Writes moves into a path while the host plays.
    Record,
}

/// How drawn points are timed and turned.
#[derive(Clone, Copy)]
pub struct Drawing {
    pub pace_m_s: f32,
    pub faces_forward: bool,
}

impl Default for Drawing {
    fn default() -> Self {
        Self { pace_m_s: WALK_M_S, faces_forward: true }
    }
}

struct PathRecording {
    selection: Selection,
    original: Path,
    take: Take,
    pose: EulerPose,
}

#[derive(Default)]
pub struct Mover {
    recording: Option<PathRecording>,
}

fn turn(yaw_deg: f32) -> EulerPose {
    EulerPose { position: Vec3::ZERO, angles_deg: yaw_deg * Vec3::X }
}

impl Mover {
    /// Called in every frame of a drag. `delta_m` is how far the pointer has gone, and `yaw_deg` how far round the
    /// head.
    pub fn drag(&mut self, session: &mut Session, handle: &Handle, delta_m: Vec3, yaw_deg: f32) {
        let by = if *handle == Handle::Nose { turn(wrap_degrees(yaw_deg)) } else { EulerPose::at(delta_m) };
        let instance = Arc::clone(&session.instance);
        let selected = session.ui_state.selected.clone();
        if session.tool == Tool::Record && session.telemetry.is_running && !matches!(handle, Handle::Point(_)) {
            return self.record(session, selected, by);
        }
        if by == EulerPose::at(Vec3::ZERO) {
            return;
        }
        if *handle == Handle::Inputs && session.edits_scene() && session.path(&selected).is_some() {
            return session.shift(&selected, None, by);
        }
        let params = &instance.params;
        let mut shift = |position_m: &[_; 3]| {
            for (param, change) in position_m.iter().zip(delta_m.to_array()) {
                session.add_to(param, change);
            }
        };
        match (handle, &params.source) {
            (Handle::Inputs, Some(source)) => shift(&source.position_m),
            (Handle::Object(channel), _) => {
                if let Some(object) = params.objects.get(*channel) {
                    shift(&object.position_m);
                }
            }
            (Handle::Width(arm), Some(source)) => {
                session.add_to(&source.width, delta_m.dot(*arm) / arm.length_squared().max(0.01))
            }
            (Handle::Listener | Handle::Nose, _) => session.move_listener(by),
            (Handle::Whole(selection), _) => session.shift(selection, None, by),
            (Handle::Point(index), _) => session.shift(&selected, Some(*index), by),
            (Handle::Inputs | Handle::Width(_), None) => {}
        }
    }

    /// Walks the listener with the keys. Returns whether any is held.
    pub fn walk(&mut self, ui: &Ui, session: &mut Session) -> bool {
        let axis = |more: &[Key], less: &[Key]| {
            let is_down = |keys: &[Key]| {
                ui.input(|input| !input.modifiers.command && keys.iter().any(|&key| input.key_down(key)))
            };
            f32::from(is_down(more)) - f32::from(is_down(less))
        };
        let stride = Vec3::new(
            axis(&[Key::W, Key::ArrowUp], &[Key::S, Key::ArrowDown]),
            axis(&[Key::A], &[Key::D]),
            axis(&[Key::PageUp], &[Key::PageDown]),
        );
        let turning = axis(&[Key::Q, Key::ArrowLeft], &[Key::E, Key::ArrowRight]);
        if stride == Vec3::ZERO && turning == 0.0 {
            return false;
        }
        let elapsed_s = ui.input(|input| input.stable_dt.min(0.1)) * drag_scale(ui);
        let heading = Quat::from_rotation_z(session.listener().angles_deg.x.to_radians());
        let by =
            EulerPose { position: heading * stride * WALK_M_S * elapsed_s, ..turn(turning * TURN_DEG_S * elapsed_s) };
        match session.tool == Tool::Record && session.telemetry.is_running {
            true => self.record(session, Selection::Listener, by),
            false => session.move_listener(by),
        }
        true
    }

    pub fn end_recording(&mut self) {
        self.recording = None;
    }

    fn record(&mut self, session: &mut Session, selection: Selection, by: EulerPose) {
        let time_s = session.telemetry.time_s + RECORDING_LEAD_S;
        self.recording.take_if(|recording| recording.selection != selection);
        if self.recording.is_none() {
            let Some(original) = session.path(&selection).filter(|_| !matches!(selection, Selection::Sound(_))) else {
                return;
            };
            let take = Take::new(TakeSource::Automation);
            self.recording = Some(PathRecording { pose: original.at(time_s), take, original, selection });
        }
        let Some(PathRecording { selection, original, take, pose }) = &mut self.recording else { return };
        *pose = EulerPose { position: pose.position + by.position, angles_deg: pose.angles_deg + by.angles_deg };
        let old = original.at(time_s);
        take.record(
            time_s,
            EulerPose { position: pose.position - old.position, angles_deg: pose.angles_deg - old.angles_deg },
        );
        let mut points = take.written_into(original).path;
        if original.keys().all(|key| key.time_s <= time_s) {
            // There is nothing to rejoin, so the path ends where the drag does.
            points.pop();
        }
        session.set_points(selection, points);
    }
}

/// Puts what stands still in the scene back on the room's spot.
fn return_to_spot(session: &mut Session, handle: &Handle) -> Option<()> {
    let spots = session.room()?.placement().spots;
    let selection = session.ui_state.selected.clone();
    let now = session.path(&selection).filter(|_| !session.has_path(&selection))?.at(0.0);
    let by = match handle {
        Handle::Listener => EulerPose::at(spots.listener - now.position),
        Handle::Nose => turn(spots.yaw_deg - now.angles_deg.x),
        Handle::Inputs => EulerPose::at(spots.source - now.position),
        _ => return None,
    };
    session.shift(&selection, None, by);
    Some(())
}

/// Handles a double-click: takes back what the parameters add, and what drags have changed in the scene.
pub fn reset(session: &mut Session, handle: &Handle) {
    if session.edits_scene() {
        return_to_spot(session, handle);
    }
    let instance = Arc::clone(&session.instance);
    let params = &instance.params;
    match (handle, &params.source) {
        (Handle::Listener, _) => session.reset(&params.listener_m),
        (Handle::Nose, _) => session.reset(&params.listener_deg),
        (Handle::Inputs, Some(source)) => session.reset(&source.position_m),
        (Handle::Width(_), Some(source)) => session.reset([&source.width]),
        (Handle::Object(channel), _) => {
            session.reset(params.objects.get(*channel).into_iter().flat_map(|object| &object.position_m))
        }
        _ => {}
    }
}

/// Extends the selected path to `target`, at the height of its last point.
pub fn draw_to(session: &mut Session, target: Vec3) {
    let selection = session.ui_state.selected.clone();
    let mut points = if matches!(selection, Selection::Sound(_)) { Vec::new() } else { session.points(&selection) };
    let Some(last) = points.last_mut() else { return };
    if !session.has_path(&selection) {
        last.t = session.telemetry.time_s;
    }
    let from = last.position.unwrap_or_default();
    let yaw_deg = last.yaw.unwrap_or_default();
    let offset = session.offset_of(&selection);
    let delta = (target - offset.position).with_z(from.z) - from;
    let mut next = *last;
    next.t = last.t + f64::from((delta.length() / session.ui_state.drawing.pace_m_s).max(0.01));
    next.position = Some(from + delta);
    next.cut = false;
    if session.ui_state.drawing.faces_forward && delta != Vec3::ZERO {
        next.yaw =
            Some(yaw_deg + wrap_degrees(delta.truncate().to_angle().to_degrees() - offset.angles_deg.x - yaw_deg));
    }
    points.push(next);
    session.selected_point = Some(points.len() - 1);
    session.set_points(&selection, points);
}
