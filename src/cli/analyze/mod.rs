//! `roomwalk analyze`: the ISO 3382-1 figures of a response, as a table, JSON or CSV, and as a picture.

mod plot;

use std::fmt::Write as _;
use std::io::Write as _;
use std::path::PathBuf;

use serde_json::{Map, Value};

use super::outputs::check_output;
use crate::audio_file::Audio;
use crate::error::{Context, bail};
use crate::response::analysis::{Analysis, BandAnalysis, analyze};
use crate::{Result, files};

#[derive(clap::Args)]
pub struct Arguments {
    /// An impulse response: WAV, AIFF or FLAC
    #[arg(value_name = "IR")]
    response: PathBuf,
    /// The channel to measure
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u16).range(1..))]
    channel: u16,
    /// Print JSON instead of a table
    #[arg(long, conflicts_with = "csv")]
    json: bool,
    /// Print CSV instead of a table, a row for each band
    #[arg(long)]
    csv: bool,
    /// Also draw the echogram, the decay curves and the bass response
    #[arg(long, value_name = "OUT.png")]
    plot: Option<PathBuf>,
}

struct Figure {
    key: &'static str,
    label: &'static str,
    /// The decimals in the table. JSON and CSV have two more.
    decimals: usize,
    of: fn(&BandAnalysis) -> Option<f64>,
}

const FIGURES: [Figure; 8] = [
    Figure { key: "t20_s", label: "T20 (s)", decimals: 2, of: |band| band.t20_s },
    Figure { key: "t30_s", label: "T30 (s)", decimals: 2, of: |band| band.t30_s },
    Figure { key: "edt_s", label: "EDT (s)", decimals: 2, of: |band| band.edt_s },
    Figure { key: "c50_db", label: "C50 (dB)", decimals: 1, of: |band| band.c50_db },
    Figure { key: "c80_db", label: "C80 (dB)", decimals: 1, of: |band| band.c80_db },
    Figure { key: "d50", label: "D50", decimals: 2, of: |band| band.d50 },
    Figure { key: "ts_ms", label: "Ts (ms)", decimals: 0, of: |band| band.ts_ms },
    Figure { key: "range_db", label: "Range (dB)", decimals: 0, of: |band| band.range_db },
];

impl Figure {
    fn shown(&self, band: &BandAnalysis) -> String {
        (self.of)(band).map_or("-".to_owned(), |value| format!("{value:.*}", self.decimals))
    }

    fn exported(&self, band: &BandAnalysis) -> Option<f64> {
        let scale = 10f64.powi(self.decimals as i32 + 2);
        (self.of)(band).map(|value| (value * scale).round() / scale)
    }
}

pub fn run(arguments: Arguments) -> Result<()> {
    let path = &arguments.response;
    if let Some(picture) = &arguments.plot {
        check_output(picture, std::slice::from_ref(path))?;
    }
    let audio = Audio::read_response(path)?;
    let Some(response) = audio.channels.get(usize::from(arguments.channel) - 1) else {
        bail!("{}: there is no channel {}; the file has {}", path.display(), arguments.channel, audio.channels.len());
    };
    let analysis =
        analyze(response, audio.rate_hz).within(format_args!("channel {}", arguments.channel)).in_file(path)?;
    if let Some(picture) = &arguments.plot {
        let title = path.file_name().unwrap_or_default().to_string_lossy();
        files::write(picture, &plot::draw(&title, response, audio.rate_hz, &analysis).in_file(picture)?)?;
    }
    let report = match (arguments.json, arguments.csv) {
        (true, _) => json(&analysis),
        (_, true) => csv(&analysis),
        _ => table(&analysis),
    };
    std::io::stdout().write_all(report.as_bytes()).within("standard output")
}

fn json(analysis: &Analysis) -> String {
    let mut report = Map::new();
    report.insert("bands_hz".into(), analysis.bands.iter().map(|band| band.centre_hz as u32).collect());
    for figure in &FIGURES {
        report.insert(figure.key.into(), analysis.bands.iter().map(|band| figure.exported(band)).collect());
    }
    report.insert("onset_s".into(), analysis.onset_s.into());
    format!("{:#}\n", Value::Object(report))
}

/// Every cell is a number, a key or empty, so none needs quoting.
fn csv(analysis: &Analysis) -> String {
    let mut text = format!("band_hz,{}\n", FIGURES.map(|figure| figure.key).join(","));
    for band in &analysis.bands {
        let cells = FIGURES.map(|figure| figure.exported(band).map_or(String::new(), |value| value.to_string()));
        let _ = writeln!(text, "{},{}", band.centre_hz, cells.join(","));
    }
    text
}

fn table(analysis: &Analysis) -> String {
    let row = |label: &str, cell: &dyn Fn(&BandAnalysis) -> String| {
        let cells: String = analysis.bands.iter().map(|band| format!("{:>8}", cell(band))).collect();
        format!("{label:<10}{cells}\n")
    };
    let mut text = row("Band (Hz)", &|band| band.centre_hz.to_string());
    text.extend(FIGURES.iter().map(|figure| row(figure.label, &|band| figure.shown(band))));
    if analysis.bands.iter().any(|band| FIGURES.iter().any(|figure| (figure.of)(band).is_none())) {
        text += "\n-: cannot be measured. T30 needs a range of 45 dB, T20 35 dB, the others 20 dB.\n";
        text += "A decay time also needs a decay: a direct sound that drowns the room leaves none.\n";
    }
    text
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_format_shows_a_figure_and_a_missing_one() {
        let band = BandAnalysis { centre_hz: 125.0, t20_s: Some(1.234_56), ..BandAnalysis::default() };
        let analysis = Analysis { onset_s: 0.0, bands: vec![band] };
        let report: Value = serde_json::from_str(&json(&analysis)).unwrap();
        assert_eq!((&report["bands_hz"][0], &report["t20_s"][0]), (&125.into(), &1.2346.into()));
        assert_eq!(report["t30_s"], serde_json::json!([null]));
        assert!(csv(&analysis).ends_with("range_db\n125,1.2346,,,,,,,\n"));
        assert!(table(&analysis).contains("T20 (s)       1.23\nT30 (s)          -\n"));
    }
}
