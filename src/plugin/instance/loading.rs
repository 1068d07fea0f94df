//! From a project to an engine, reusing whatever has not changed since the last load.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use super::Instance;
use super::baking::{Bake, Stage};
use crate::engine::{Engine, JobFailure};
use crate::plugin::Project;
use crate::room::BakeMonitor;
use crate::scene::{Assets, Loader, Recording, RoomAsset, RoomChoice, Scene, Score};
use crate::{Error, Result};

/// A project with all that it needs.
pub struct Loaded {
    pub project: Arc<Project>,
    pub assets: Assets,
    pub score: Arc<Score>,
    pub warnings: Vec<String>,
    /// Sound files that cannot be read, and why. They are silent, and stay in the project.
    pub missing: BTreeMap<PathBuf, Error>,
    /// That of the engine which plays it.
    pub failure: JobFailure,
}

pub enum Outcome {
    /// There is not even a draft of the room yet.
    Baking,
    Playing(Arc<Loaded>),
}

/// What the loading thread keeps from one load to the next.
#[derive(Default)]
pub struct Workbench {
    /// That of the project's own room, finished or not, and how far it was when last looked at.
    bake: Option<(Arc<Bake>, Stage)>,
    /// What the audio thread has, or will find among its deliveries.
    delivered: Option<Arc<Score>>,
    failure: JobFailure,
}

impl Workbench {
    pub fn running_bake(&self) -> Option<&Arc<Bake>> {
        self.bake.as_ref().filter(|(_, stage)| *stage != Stage::Done).map(|(bake, _)| bake)
    }

    pub fn has_news(&self) -> bool {
        self.bake.as_ref().is_some_and(|(bake, stage)| bake.stage() != *stage)
    }

    pub fn abandon_bake(&mut self) {
        self.bake.take_if(|(_, stage)| *stage != Stage::Done);
    }

    pub fn load(&mut self, instance: &Instance, mut project: Project, host_rate_hz: Option<u32>) -> Result<Outcome> {
        let (rate_hz, monitor) = (host_rate_hz.unwrap_or(project.scene.sample_rate), BakeMonitor::default());
        let mut loader = Loader::new(rate_hz, &monitor);
        project.carried.complete(&project.scene)?;
        project.carried.check_size()?;
        instance.amend(|on_desk| on_desk.take_carried_from(&project));
        loader.warnings.extend(project.carried.notes.iter().cloned());

        let hrtf = project.carried.load_hrtf(&project.scene, &mut loader)?;
        let headphone_eq = project.carried.load_headphone_eq()?;
        let Some(room) = self.room(&project, &mut loader)? else { return Ok(Outcome::Baking) };
        if project.is_moving() {
            instance.amend(|on_desk| {
                if on_desk.has_room_of(&project) {
                    on_desk.settle(instance.kind, room.as_ref());
                }
            });
            project.settle(instance.kind, room.as_ref());
        }
        let mut assets = Assets { room, hrtf, headphone_eq, recordings: BTreeMap::new(), masters: BTreeMap::new() };
        let missing = Self::add_sounds(&project.scene, &mut assets, &mut loader);

        let mut warnings = loader.warnings;
        warnings.extend(instance.kind.misfits(&project.scene));
        let mut scene = project.scene.clone();
        scene.output.format = instance.kind.format_for(&scene);
        let score = Arc::new(Score::new(&scene, &assets, rate_hz, &mut warnings)?);
        if host_rate_hz.is_some() {
            self.deliver(instance, &score)?;
        } else {
            self.delivered = None;
        }
        let failure = self.failure.clone();
        let loaded = Arc::new(Loaded { project: Arc::new(project), assets, score, warnings, missing, failure });
        Ok(Outcome::Playing(loaded))
    }

    /// `None` if it is not ready, and `Some(None)` for the free field.
    fn room(&mut self, project: &Project, loader: &mut Loader) -> Result<Option<Option<RoomAsset>>> {
        let old_bake = self.bake.take();
        let Some(choice) = &project.scene.room else { return Ok(Some(None)) };
        let Some(recipe) = project.carried.room.as_ref().filter(|_| !matches!(choice, RoomChoice::Measured(_))) else {
            return project.carried.load_unbaked_room(choice, loader).map(|room| Some(Some(room)));
        };
        let bake = Bake::shared(recipe, choice)?;
        drop(old_bake);
        let (stage, room) = bake.result();
        self.bake = Some((bake, stage));
        let room = room.transpose()?;
        loader
            .warnings
            .extend(room.iter().flat_map(RoomAsset::traced).flat_map(|room| room.bundle().report.warnings()));
        Ok(room.map(Some))
    }

    fn add_sounds(scene: &Scene, assets: &mut Assets, loader: &mut Loader) -> BTreeMap<PathBuf, Error> {
        let mut missing = BTreeMap::new();
        for (path, looping) in scene.recordings() {
            let key = (path.to_owned(), looping);
            if !assets.recordings.contains_key(&key) && !missing.contains_key(path) {
                match Recording::load(path, loader.rate_hz, looping) {
                    Ok(recording) => drop(assets.recordings.insert(key, recording)),
                    Err(error) => drop(missing.insert(key.0, error)),
                }
            }
        }
        for path in scene.sources.iter().filter_map(|source| source.adm.as_ref()) {
            match loader.master(path) {
                Ok(master) => drop(assets.masters.insert(path.clone(), master)),
                Err(error) => drop(missing.insert(path.clone(), error)),
            }
        }
        missing
    }

    fn deliver(&mut self, instance: &Instance, score: &Arc<Score>) -> Result<()> {
        let can_become = self.delivered.as_ref().is_some_and(|delivered| delivered.can_become(score));
        let is_revision = can_become && self.failure.get().is_none();
        let engine = (!is_revision).then(|| Engine::new(Arc::clone(score))).transpose()?.map(Box::new);
        if let Some(engine) = &engine {
            self.failure = engine.failure().clone();
        }
        let unplayed = instance.deliveries.spin_lock().deliver(engine, Arc::clone(score));
        drop(unplayed);
        self.delivered = Some(Arc::clone(score));
        Ok(())
    }
}

impl Instance {
    /// Notes in the project what a load has found out, which needs no new load.
    fn amend(&self, amend: impl FnOnce(&mut Project)) {
        amend(Arc::make_mut(&mut self.desk().status.project));
    }
}
