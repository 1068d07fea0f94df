//! Bakes and modes, kept on disk under a hash of what they were made from, so that each is worked out once.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use super::bake::MODEL_VERSION;
use super::bundle::{EXTENSION, FORMAT_VERSION};
use super::modes::{self, Modes, NoModes, SOLVER_VERSION};
use super::{BakeMonitor, Geometry, ProbeBundle, Recipe, bake};
use crate::{Result, files};

const MODES_EXTENSION: &str = "modes";
/// Past this size, the entries that have been unused the longest are removed.
const MAX_CACHE_BYTES: u64 = 1_000_000_000;

/// As [`bake`], through the user's cache folder. A cache that is damaged or cannot be written only costs time.
pub fn bake_cached(recipe: Recipe, monitor: &BakeMonitor) -> Result<ProbeBundle> {
    match folder() {
        Some(folder) => bake_through(&folder, recipe, monitor),
        None => bake(recipe, monitor),
    }
}

/// A room's modes, through the user's cache folder. That a room has none is quickly found, and is not kept.
pub(super) fn solve_modes_cached(
    bundle: &ProbeBundle,
    geometry: &Geometry,
    monitor: &BakeMonitor,
) -> Result<Result<Modes, NoModes>> {
    match folder() {
        Some(folder) => solve_through(&folder, bundle, geometry, monitor),
        None => modes::solve(bundle, geometry, monitor),
    }
}

/// `ROOMWALK_CACHE`, or else a folder in the system's place for caches. Unit tests have none.
fn folder() -> Option<PathBuf> {
    if cfg!(test) {
        return None;
    }
    let chosen = std::env::var_os("ROOMWALK_CACHE").filter(|folder| !folder.is_empty());
    chosen.map(PathBuf::from).or_else(|| Some(dirs::cache_dir()?.join("roomwalk")))
}

fn bake_through(folder: &Path, recipe: Recipe, monitor: &BakeMonitor) -> Result<ProbeBundle> {
    let path = entry_path(folder, &recipe);
    if let Ok(bundle) = ProbeBundle::read(&path)
        && bundle.recipe == recipe
    {
        mark_as_used(&path);
        return Ok(bundle);
    }
    let bundle = bake(recipe, monitor)?;
    store(folder, &path, &bundle.to_bytes());
    Ok(bundle)
}

fn solve_through(
    folder: &Path,
    bundle: &ProbeBundle,
    geometry: &Geometry,
    monitor: &BakeMonitor,
) -> Result<Result<Modes, NoModes>> {
    let path = path_for(folder, (SOLVER_VERSION, bundle.hash().as_bytes()), MODES_EXTENSION);
    if let Some(modes) = fs::read(&path).ok().and_then(|bytes| Modes::from_bytes(&bytes)) {
        mark_as_used(&path);
        return Ok(Ok(modes));
    }
    Ok(modes::solve(bundle, geometry, monitor)?.inspect(|modes| store(folder, &path, &modes.to_bytes())))
}

fn mark_as_used(path: &Path) {
    let _ = File::options().write(true).open(path).and_then(|file| file.set_modified(SystemTime::now()));
}

fn store(folder: &Path, path: &Path, bytes: &[u8]) {
    if fs::create_dir_all(folder).is_ok() && files::write(path, bytes).is_ok() {
        let _ = trim(folder, MAX_CACHE_BYTES);
    }
}

fn entry_path(folder: &Path, recipe: &Recipe) -> PathBuf {
    path_for(folder, (FORMAT_VERSION, MODEL_VERSION, recipe.to_bytes()), EXTENSION)
}

fn path_for(folder: &Path, key: impl serde::Serialize, extension: &str) -> PathBuf {
    let key = postcard::to_stdvec(&(env!("CARGO_PKG_VERSION"), key)).expect("a key holds only plain data");
    folder.join(blake3::hash(&key).to_hex().as_str()).with_extension(extension)
}

/// `ROOMWALK_CACHE` may name a folder that also holds the user's own bundles, which are not the cache's to remove.
fn is_entry(path: &Path) -> bool {
    let is_named_by_a_hash =
        path.file_stem().is_some_and(|stem| blake3::Hash::from_hex(stem.as_encoded_bytes()).is_ok());
    is_named_by_a_hash
        && path.extension().is_some_and(|extension| extension == EXTENSION || extension == MODES_EXTENSION)
}

fn trim(folder: &Path, max_bytes: u64) -> std::io::Result<()> {
    let mut entries = Vec::new();
    for entry in folder.read_dir()? {
        let path = entry?.path();
        if is_entry(&path) {
            let facts = path.metadata()?;
            entries.push((facts.modified()?, facts.len(), path));
        }
    }
    entries.sort();
    let mut kept_bytes = 0;
    for (_, bytes, path) in entries.into_iter().rev() {
        kept_bytes += bytes;
        if kept_bytes > max_bytes {
            fs::remove_file(path)?;
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use glam::Vec3;

    use super::*;
    use crate::room::test_rooms::uniform_box;

    fn recipe(absorption: f32) -> Recipe {
        let mut recipe = uniform_box(absorption, 0.5, &[Vec3::ONE], &[Vec3::splat(2.0)]);
        recipe.bake.rays = Some(500);
        recipe
    }

    /// The bundle, and whether it had to be baked.
    fn fetch(folder: &Path, absorption: f32) -> (ProbeBundle, bool) {
        let monitor = BakeMonitor::default();
        (bake_through(folder, recipe(absorption), &monitor).unwrap(), monitor.estimate().is_some())
    }

    #[test]
    fn a_room_is_baked_again_only_if_it_changes_or_its_entry_is_damaged() {
        let folder = tempfile::tempdir().unwrap();
        let (bundle, _) = fetch(folder.path(), 0.5);
        assert_eq!(fetch(folder.path(), 0.5), (bundle.clone(), false));
        assert!(fetch(folder.path(), 0.6).1);
        fs::write(entry_path(folder.path(), &recipe(0.5)), &bundle.to_bytes()[..100]).unwrap();
        assert_eq!(fetch(folder.path(), 0.5), (bundle.clone(), true));
        assert_eq!(fetch(folder.path(), 0.5), (bundle, false));
    }

    #[test]
    fn modes_are_solved_again_only_if_their_entry_is_damaged() {
        let folder = tempfile::tempdir().unwrap();
        let mut recipe = recipe(0.2);
        recipe.mesh = crate::room::Mesh::shoebox(Vec3::splat(2.2));
        let bundle = crate::room::test_rooms::baked(recipe);
        let fetch = || {
            let monitor = BakeMonitor::default();
            let modes = solve_through(folder.path(), &bundle, &Geometry::new(&bundle.recipe.mesh), &monitor);
            (modes.unwrap().unwrap().to_bytes(), monitor.mode_progress().is_some())
        };
        let (mut bytes, _) = fetch();
        assert!(fetch() == (bytes.clone(), false));
        bytes[500] ^= 1;
        fs::write(folder.path().read_dir().unwrap().next().unwrap().unwrap().path(), bytes).unwrap();
        assert!(fetch().1);
    }

    #[test]
    fn a_cache_that_cannot_be_made_only_costs_time() {
        let file = tempfile::NamedTempFile::new().unwrap();
        assert!((0..2).all(|_| fetch(&file.path().join("cache"), 0.5).1));
    }

    #[test]
    fn the_longest_unused_entry_goes_first_and_other_files_stay() {
        let folder = tempfile::tempdir().unwrap();
        let [old, new] = [0.5, 0.6].map(|absorption| entry_path(folder.path(), &recipe(absorption)));
        let paths = [old, new, folder.path().join("my hall.probes")];
        for path in &paths {
            fs::write(path, [0; 10]).unwrap();
        }
        File::options().write(true).open(&paths[0]).unwrap().set_modified(SystemTime::UNIX_EPOCH).unwrap();
        trim(folder.path(), 15).unwrap();
        assert_eq!(paths.map(|path| path.exists()), [false, true, true]);
    }
}
