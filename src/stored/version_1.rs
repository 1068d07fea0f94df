//! Reads what the first release stored, which wrote its structs by position, and turns that into sections.
//!
//! The types here are frozen. They name nothing of the rest of the program, and nothing is ever written with them.

use serde::Deserialize;

use super::{Sections, decode};
use crate::Result;
use crate::error::error;

type Point = [f32; 3];
type Bands = [f32; 8];
/// Name, absorption, scattering and transmission.
type Material = (String, Bands, Bands, Bands);
/// First bin, predicted levels, decay times as half-precision bits, moments, and the energy without and with taps.
type Echogram = (u8, Vec<[i16; 8]>, [u16; 8], [[[i8; 8]; 3]; 6], f32, f32);
/// Direction, interaural delay, added delay, and each ear's packed levels.
type HrtfEntry = (Point, f32, f32, [Vec<i16>; 2]);

#[derive(Deserialize)]
struct Recipe {
    name: String,
    /// Vertices, triangles, and each triangle's material.
    mesh: (Vec<Point>, Vec<[u32; 3]>, Vec<u16>),
    materials: Vec<Material>,
    /// Temperature, humidity, and whether it absorbs.
    air: (f32, f32, bool),
    emitters: Option<Vec<Point>>,
    probes: ProbeLayout,
    /// Listener, yaw and source.
    spots: (Option<Point>, Option<f32>, Option<Point>),
    rays: Option<u32>,
    seed: u64,
}

#[derive(Deserialize)]
enum ProbeLayout {
    Automatic,
    Spacing(f32),
    Positions(Vec<Point>),
}

/// Probes, emitters, spots, the probes' spacing and the volume.
type Placement = (Vec<Point>, Vec<Point>, (Point, f32, Point), f32, f32);

#[derive(Deserialize)]
struct Bundle {
    recipe: Recipe,
    placement: Placement,
    /// Volume, area, escaped fraction, decay times, unreached probes and rays.
    report: (f32, f32, f32, Bands, u64, u32),
    from_emitters: Vec<Vec<Echogram>>,
    from_probes: Vec<Echogram>,
}

#[derive(Deserialize)]
struct HrtfSet {
    /// Convention, directions, taps, sample rate and radius.
    facts: (String, u64, u64, u32, f32),
    entries: Vec<HrtfEntry>,
    measured_count: u64,
    diffuse_field: [Vec<i16>; 2],
    warnings: Vec<String>,
}

#[derive(Deserialize)]
struct ResponseHeader {
    _version: u8,
    layout: u8,
    rate_hz: u32,
    channels: u8,
    frames: u32,
}

#[derive(Deserialize)]
enum HeadphoneEq {
    Settings(String),
    Response(u32, Vec<Vec<f32>>),
}

/// A project's JSON, and the room, HRTF and headphone EQ that it embeds.
#[cfg(feature = "plugin")]
pub type State<'a> = (&'a str, [Option<&'a [u8]>; 3]);

#[cfg(feature = "plugin")]
pub fn state(bytes: &[u8]) -> Result<State<'_>> {
    decode(bytes)
}

pub fn recipe(bytes: &[u8]) -> Result<Sections> {
    decode(bytes).map(recipe_sections)
}

fn recipe_sections(recipe: Recipe) -> Sections {
    let mut sections = Sections::default();
    sections.put("name", &recipe.name);
    sections.put("mesh", &recipe.mesh);
    sections.put("materials", &recipe.materials);
    sections.put("air", &recipe.air);
    sections.put_optional("emitters", recipe.emitters.as_ref());
    match recipe.probes {
        ProbeLayout::Automatic => {}
        ProbeLayout::Spacing(spacing_m) => sections.put("probe spacing", &spacing_m),
        ProbeLayout::Positions(positions) => sections.put("probes", &positions),
    }
    sections.put("spots", &recipe.spots);
    sections.put_optional("rays", recipe.rays.as_ref());
    sections.put("seed", &recipe.seed);
    sections
}

pub fn bundle(bytes: &[u8]) -> Result<Sections> {
    let bundle: Bundle = decode(bytes)?;
    let mut sections = Sections::default();
    sections.put_bytes("recipe", recipe_sections(bundle.recipe).to_bytes());
    sections.put("placement", &bundle.placement);
    sections.put("report", &bundle.report);
    sections.put("emitter echograms", &bundle.from_emitters);
    sections.put("probe echograms", &bundle.from_probes);
    Ok(sections)
}

pub fn hrtf_set(bytes: &[u8]) -> Result<Sections> {
    let set: HrtfSet = decode(bytes)?;
    let mut sections = Sections::default();
    sections.put("facts", &set.facts);
    sections.put("directions", &(set.entries, set.measured_count));
    sections.put("diffuse field", &set.diffuse_field);
    sections.put("warnings", &set.warnings);
    Ok(sections)
}

pub fn response(bytes: &[u8]) -> Result<Sections> {
    const LAYOUTS: [&str; 5] = ["mono", "stereo", "true-stereo", "ambix", "fuma"];
    let damaged = || error!(Damaged, "it is cut short or damaged");
    let (header, samples) = postcard::take_from_bytes::<ResponseHeader>(bytes).map_err(|_| damaged())?;
    let mut sections = Sections::default();
    sections.put("layout", LAYOUTS.get(usize::from(header.layout)).ok_or_else(damaged)?);
    sections.put("size", &(header.rate_hz, u32::from(header.channels), header.frames));
    sections.put_bytes("samples", samples.to_vec());
    Ok(sections)
}

pub fn headphone_eq(bytes: &[u8]) -> Result<Sections> {
    let mut sections = Sections::default();
    match decode(bytes)? {
        HeadphoneEq::Settings(text) => sections.put("settings", &text),
        HeadphoneEq::Response(rate_hz, channels) => sections.put("response", &(rate_hz, channels)),
    }
    Ok(sections)
}
