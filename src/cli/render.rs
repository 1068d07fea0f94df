//! `roomwalk render`: plays a scene, or an audio file in a scene made for it, into a WAV file.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use serde::Serialize;

use super::bits::Bits;
use super::outputs::check_output;
use super::{loading, progress, stems, warn};
use crate::Result;
use crate::adm::Master;
use crate::audio_file::{AudioReader, WavWriter};
use crate::error::{Context, bail, ensure};
use crate::files::{self, OutputFile};
use crate::offline::{BlockProcessor, SceneRenderer};
use crate::player::ScenePlayer;
use crate::scene::{RendererChoice, Scene, SourceEntry};
use crate::space::beds::{BedLayout, Speaker};
use crate::spatializer::Stats;

#[derive(clap::Args)]
pub struct Arguments {
    /// A scene file, a factory scene's name, or audio to place around the listener: mono, stereo, a bed or an ADM
    /// master
    #[arg(value_name = "SCENE|AUDIO")]
    scene: PathBuf,
    /// Audio for the scene's inputs, as a host would feed them
    #[arg(long, value_name = "AUDIO")]
    input: Option<PathBuf>,
    /// The file to write
    #[arg(short, long, value_name = "OUT.wav")]
    output: PathBuf,
    /// In place of the scene's room: a factory name, a room file, a bundle, a mesh or an impulse response
    #[arg(long)]
    room: Option<PathBuf>,
    /// In place of the scene's HRTF: a SOFA file, or ku100 or kemar
    #[arg(long, value_name = "FILE.sofa")]
    hrtf: Option<PathBuf>,
    /// In place of the scene's sample rate
    #[arg(long, value_name = "HZ")]
    rate: Option<u32>,
    /// The host block length to imitate; the result is the same
    #[arg(long, value_name = "N", default_value_t = 512, value_parser = clap::value_parser!(u32).range(1..=1 << 20))]
    block: u32,
    /// Also writes the peak counts of sources, voices and clusters
    #[arg(long, value_name = "FILE.json")]
    stats: Option<PathBuf>,
    /// Also writes each bus and the room to a file of its own in this folder
    #[arg(long, value_name = "DIR")]
    stems: Option<PathBuf>,
    /// Renders through the built plugin, in a CLAP host of its own
    #[cfg_attr(not(feature = "plugin"), arg(hide = true))]
    #[arg(long, value_name = "BUNDLE.clap", conflicts_with_all = ["stats", "stems"])]
    plugin: Option<PathBuf>,
    /// For the project's test sessions; it may change without notice
    #[arg(long, hide = true, requires = "plugin")]
    automation: Option<PathBuf>,
    #[command(flatten)]
    bits: Bits,
}

pub fn run(arguments: Arguments) -> Result<()> {
    ensure!(
        cfg!(feature = "plugin") || arguments.plugin.is_none(),
        Unsupported,
        "--plugin needs a build with the feature `plugin`"
    );
    let (named_scene, input) = read_scene(&arguments)?;
    // A file that a flag stands in for is still the scene's.
    let mut inputs = loading::scene_files(&named_scene, &arguments.scene);
    let scene = with_flags(named_scene, &arguments)?;
    inputs.extend(scene.files());
    inputs.extend([&arguments.input, &arguments.plugin, &arguments.automation].into_iter().flatten().cloned());
    if let Some(stats) = &arguments.stats {
        check_output(stats, &inputs)?;
    }
    let create = |path: &Path| {
        check_output(path, &inputs)?;
        WavWriter::create(path, scene.output.format.channel_count(), scene.sample_rate, arguments.bits.depth())
    };
    // Wrong paths should not cost a bake.
    let writer = create(&arguments.output)?;
    let stats_file = arguments.stats.as_deref().map(OutputFile::create).transpose()?;
    input.map(AudioReader::open).transpose()?;

    let mut renderer = loading::load(&scene)?;
    renderer.block_frames = arguments.block as usize;
    connect_input(&mut renderer, input, &arguments.scene)?;
    renderer.check_playable().in_file(&arguments.scene)?;

    #[cfg(feature = "plugin")]
    if let Some(bundle) = &arguments.plugin {
        let mut plugin = super::hosting::open(bundle, &scene, renderer.block_frames, arguments.automation.as_deref())?;
        let mut writer = writer;
        bounce(&mut renderer, &mut plugin, std::slice::from_mut(&mut writer))?;
        warn(&writer.finish()?);
        return Ok(());
    }
    let stems = arguments.stems.as_deref().map(|folder| stems::open(folder, &renderer, create)).transpose()?;
    let (stems, mut writers): (Vec<_>, Vec<_>) = stems.into_iter().flatten().unzip();
    writers.insert(0, writer);
    let mut player = renderer.player().and_then(|player| player.with_stems(&stems)).in_file(&arguments.scene)?;
    bounce(&mut renderer, &mut player, &mut writers)?;
    let warnings: Vec<String> = writers.iter().filter_map(WavWriter::level_warning).collect();
    let mut outputs = writers.into_iter().map(WavWriter::into_output).collect::<Result<Vec<_>>>()?;
    if let Some((mut output, path)) = stats_file.zip(arguments.stats.as_deref()) {
        write_stats(output.file(), &player).in_file(path)?;
        outputs.push(output);
    }
    files::commit_together(outputs)?;
    warn(&warnings);
    Ok(())
}

/// The scene, and the file for its inputs.
fn read_scene(arguments: &Arguments) -> Result<(Scene, Option<&Path>)> {
    let name = arguments.scene.as_path();
    Ok(if loading::is_audio(name) {
        ensure!(arguments.input.is_none(), "{}: --input goes with a scene, and this is audio", name.display());
        let scene = scene_around(name)?;
        let is_fed = scene.sources.iter().any(|source| source.input.is_some());
        (scene, is_fed.then_some(name))
    } else {
        (loading::read_scene(name)?, arguments.input.as_deref())
    })
}

fn with_flags(mut scene: Scene, arguments: &Arguments) -> Result<Scene> {
    scene.room = arguments.room.as_deref().map(loading::room_choice).or(scene.room);
    if let Some(hrtf) = &arguments.hrtf {
        loading::choose_hrtf(&mut scene.hrtf, hrtf);
    }
    scene.sample_rate = arguments.rate.unwrap_or(scene.sample_rate);
    scene.check()?;
    Ok(scene)
}

/// A scene that plays an audio file as it is meant.
fn scene_around(path: &Path) -> Result<Scene> {
    let reader = AudioReader::open(path)?;
    if Master::read(path)?.is_some() {
        let sources = vec![SourceEntry { adm: Some(path.to_owned()), ..SourceEntry::default() }];
        return Ok(Scene { renderer: RendererChoice::Joc, sources, ..Scene::default() });
    }
    let count = reader.channels();
    let masked = reader.channel_mask().and_then(|mask| Speaker::from_channel_mask(mask, count));
    let sources = match masked.or_else(|| BedLayout::from_channel_count(count).map(BedLayout::speakers)) {
        _ if count == 1 => vec![SourceEntry { input: Some(1), ..SourceEntry::default() }],
        Some(speakers) => {
            speakers.into_iter().zip(1..).map(|(speaker, input)| SourceEntry::speaker(input, speaker)).collect()
        }
        None => bail!(
            "{}: its {count} channels do not say where their speakers are; write a scene with a `layout` and use --input",
            path.display()
        ),
    };
    Ok(Scene { sources, ..Scene::default() })
}

fn connect_input(renderer: &mut SceneRenderer, input: Option<&Path>, scene_name: &Path) -> Result<()> {
    let score = renderer.score();
    if let Some(path) = input {
        renderer.set_input_file(path)?;
    } else if score.config.input_count > 0 {
        let advice = format!("{}: some sources play an `input`; give it with --input", scene_name.display());
        ensure!(!score.clips.is_empty(), "{advice}");
        warn(&[advice]);
    }
    warn(&renderer.take_warnings());
    Ok(())
}

/// Renders the mix and each stem into its writer, and shows the progress.
fn bounce(renderer: &mut SceneRenderer, processor: &mut dyn BlockProcessor, writers: &mut [WavWriter]) -> Result<()> {
    let bar = progress::bar("Rendering", renderer.expected_frames());
    let channel_count = renderer.channel_count();
    renderer.render_through(processor, writers.len() - 1, |channels| {
        bar.inc(channels[0].len() as u64);
        writers.iter_mut().zip(channels.chunks(channel_count)).try_for_each(|(writer, channels)| writer.write(channels))
    })?;
    bar.finish_and_clear();
    warn(&renderer.take_warnings());
    Ok(())
}

fn write_stats(file: &mut impl Write, player: &ScenePlayer) -> io::Result<()> {
    #[derive(Serialize)]
    struct Report {
        #[serde(flatten)]
        peaks: Stats,
        rebuilds: u64,
    }
    let report = Report { peaks: player.peak_stats(), rebuilds: player.rebuild_count() };
    serde_json::to_writer_pretty(&mut *file, &report)?;
    writeln!(file)
}
