//! Changes to a scene that touch several of its keys.

use super::{Motion, PathPoint, Scene, SourceEntry};

impl Motion {
    /// A motion along `path`. With one point, it stands still there.
    pub fn through(path: Vec<PathPoint>) -> Self {
        match path[..] {
            [PathPoint { position, yaw, pitch, roll, .. }] => Self { position, yaw, pitch, roll, path: Vec::new() },
            _ => Self { path, ..Self::default() },
        }
    }
}

impl SourceEntry {
    pub fn set_motion(&mut self, Motion { position, yaw, pitch, path, .. }: Motion) {
        self.position = position;
        self.yaw = yaw;
        self.pitch = pitch;
        self.path = path;
    }

    /// The source's name, or else what it plays.
    pub fn label(&self) -> String {
        let file = self.audio.as_ref().or(self.adm.as_ref()).and_then(|path| path.file_stem());
        let of_file =
            file.map(|stem| stem.to_string_lossy().trim_start_matches(super::factory::SOUND_PREFIX).to_owned());
        self.name.clone().or(of_file).unwrap_or_else(|| format!("Input {}", self.input.unwrap_or(1)))
    }
}

impl Scene {
    /// Removes a bus. What was on it goes to the main bus.
    pub(crate) fn remove_bus(&mut self, name: &str) {
        self.buses.remove(name);
        let of_sounds = self.sounds.values_mut().map(|sound| &mut sound.bus);
        let of_events = self.events.iter_mut().map(|event| &mut event.bus);
        for bus in self.sources.iter_mut().map(|source| &mut source.bus).chain(of_sounds).chain(of_events) {
            bus.take_if(|bus| bus == name);
        }
    }

    /// Moves all that happens from `from_s` on, as when time is inserted into a session or deleted from it. Points of a
    /// path that the moved ones pass are removed.
    pub(crate) fn shift_times(&mut self, from_s: f64, by_s: f64) {
        let shift = |time_s: &mut f64| *time_s += if *time_s >= from_s { by_s } else { 0.0 };
        for path in self.sources.iter_mut().map(|source| &mut source.path).chain([&mut self.listener.path]) {
            let first_moved = path.partition_point(|point| point.t < from_s);
            let Some(landing_s) = path.get(first_moved).map(|point| point.t + by_s) else { continue };
            for point in &mut path[first_moved..] {
                point.t += by_s;
            }
            let first_passed = path[..first_moved].partition_point(|point| point.t <= landing_s);
            // The values that the removed points set must still hold after them.
            for passed in path.drain(first_passed..first_moved).rev().collect::<Vec<_>>() {
                let next = &mut path[first_passed];
                next.position = next.position.or(passed.position);
                next.yaw = next.yaw.or(passed.yaw);
                next.pitch = next.pitch.or(passed.pitch);
                next.roll = next.roll.or(passed.roll);
            }
        }
        for source in self.sources.iter_mut().filter(|source| source.input.is_none()) {
            shift(&mut source.start_s);
        }
        for event in &mut self.events {
            shift(&mut event.t);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn cutting_time_out_moves_what_follows_and_keeps_what_the_lost_points_set() {
        let scene = |path: &str, start_s: f64| {
            let sources =
                format!(r#"[{{"audio": "a.wav", "start_s": 1}}, {{"audio": "b.wav", "start_s": {start_s}}}]"#);
            Scene::parse(&format!(r#"{{"listener": {{"path": [{{"t": 0}}, {path}]}}, "sources": {sources}}}"#)).unwrap()
        };
        let mut edited = scene(r#"{"t": 4, "yaw": 90}, {"t": 6, "pitch": 10}, {"t": 9}"#, 7.0);
        edited.shift_times(5.0, -3.0);
        assert_eq!(edited, scene(r#"{"t": 3, "yaw": 90, "pitch": 10}, {"t": 6}"#, 4.0));
    }
}
