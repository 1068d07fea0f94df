//! `roomwalk bake`: traces a room into a probe bundle, and reports what it found.

use std::io::Write;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use super::loading::{is_mesh, room_choice};
use super::outputs::check_output;
use super::progress::show_bake;
use super::warn;
use crate::Result;
use crate::dsp::bands::BAND_CENTRES_HZ;
use crate::error::{Context, bail};
use crate::files::OutputFile;
use crate::room::{BakeMonitor, ProbeBundle, Recipe, RoomFile, bake, factory};

#[derive(clap::Args)]
pub struct Arguments {
    /// A factory room's name, a room file, a mesh, or a bundle to bake again
    room: PathBuf,
    /// The bundle to write
    #[arg(short, long, value_name = "OUT.probes")]
    output: PathBuf,
    /// How many threads to use; the result is the same [default: one for each core]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1_024))]
    threads: Option<u16>,
}

pub fn run(arguments: Arguments) -> Result<()> {
    // A bundle holds its recipe, so it may be baked again in place.
    let is_bundle = ProbeBundle::is_meant_by(&arguments.room);
    let inputs = if is_bundle { Vec::new() } else { room_choice(&arguments.room).files() };
    check_output(&arguments.output, &inputs)?;
    let mut warnings = Vec::new();
    let recipe = read_recipe(&arguments.room, &mut warnings)?;
    warn(&warnings);
    // A wrong output path should not cost a bake.
    let mut output = OutputFile::create(&arguments.output)?;
    let thread_count = arguments.threads.and_then(|count| NonZeroUsize::new(count.into()));
    let monitor = thread_count.map(BakeMonitor::with_threads).unwrap_or_default();
    let bundle = show_bake(&monitor, || bake(recipe, &monitor)).in_file(&arguments.room)?;
    let bytes = bundle.to_bytes();
    output.file().write_all(&bytes).in_file(&arguments.output)?;
    output.commit()?;
    warn(&bundle.report.warnings());
    // The bundle is in place, so the command has succeeded even if nobody reads its report.
    if let Err(error) = std::io::stdout().write_all(describe(&bundle, bytes.len()).as_bytes()) {
        warn(&[format!("the report could not be printed: {error}")]);
    }
    Ok(())
}

fn read_recipe(room: &Path, warnings: &mut Vec<String>) -> Result<Recipe> {
    if let Some(bundle) = room.to_str().and_then(factory::bundle) {
        return Ok(bundle?.recipe);
    }
    if ProbeBundle::is_meant_by(room) {
        return Ok(ProbeBundle::read(room)?.recipe);
    }
    if !room.exists() {
        let names: Vec<&str> = factory::names().collect();
        bail!("{}: there is no such file or factory room; those are {}", room.display(), names.join(", "));
    }
    if is_mesh(room) {
        return RoomFile::from_mesh_file(room).load(warnings);
    }
    RoomFile::read(room)?.load(warnings).in_file(room)
}

fn describe(ProbeBundle { recipe, placement, report, .. }: &ProbeBundle, byte_count: usize) -> String {
    let octaves = BAND_CENTRES_HZ.map(|centre_hz| format!("{centre_hz:<6}")).concat();
    let decays = report.decay_s.map(|decay_s| format!("{decay_s:<5.2} ")).concat();
    let rows = [
        ("Room", recipe.name.clone()),
        ("Triangles", recipe.mesh.triangles.len().to_string()),
        ("Volume", format!("{:.0} m³", report.volume_m3)),
        ("Area", format!("{:.0} m²", report.area_m2)),
        ("Probes", format!("{}, about {:.1} m apart", placement.probes.len(), placement.probe_spacing_m)),
        ("Emitters", format!("{}, with {} rays each", placement.emitters.len(), report.rays)),
        ("Escaped", format!("{:.2}% of the sound", 100.0 * report.escaped_share)),
        ("Octave, Hz", octaves),
        ("T30, s", decays),
        ("Bundle", format!("{} kB", byte_count.div_ceil(1_000))),
    ];
    rows.map(|(name, value)| format!("{name:<12}{}\n", value.trim_end())).concat()
}
