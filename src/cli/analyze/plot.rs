//! The picture of a response: its echogram, each band's decay curve, its bass, and the figures.

use std::error::Error;
use std::ops::Range;

use plotters::coord::Shift;
use plotters::coord::types::RangedCoordf64;
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};

use super::FIGURES;
use crate::response::analysis::{Analysis, bass_response_db, echogram_db};

type DrawResult<T = ()> = Result<T, Box<dyn Error>>;
type Area<'a> = DrawingArea<BitMapBackend<'a>, Shift>;
type Chart<'a, 'b> = ChartContext<'a, BitMapBackend<'b>, Cartesian2d<RangedCoordf64, RangedCoordf64>>;

/// Plotters does not smooth thick lines, so it draws at twice the final size. All lengths are at that scale.
const OVERSAMPLING: u32 = 2;
const WIDTH: u32 = 2_400;
const HEIGHT: u32 = 2_600;
const TITLE_HEIGHT: u32 = 110;
const ECHOGRAM_HEIGHT: u32 = 560;
const CURVES_HEIGHT: u32 = 800;
const BASS_HEIGHT: u32 = 600;
const AXIS_WIDTH: u32 = 130;
const MARGIN: u32 = 50;
const FONT: &str = "roomwalk";

const BOTTOM_DB: f64 = -80.0;

const PAPER: RGBColor = RGBColor(255, 255, 255);
const INK: RGBColor = RGBColor(20, 24, 32);
const GRID: RGBColor = RGBColor(226, 229, 234);
const ECHOES: RGBColor = RGBColor(84, 110, 146);
/// The bands' colours, from warm for the bass to cool for the treble.
const BAND_COLOURS: [RGBColor; 7] = [
    RGBColor(170, 40, 56),
    RGBColor(226, 104, 40),
    RGBColor(214, 166, 20),
    RGBColor(70, 160, 80),
    RGBColor(20, 158, 172),
    RGBColor(44, 100, 204),
    RGBColor(130, 72, 184),
];

/// Returns the bytes of a PNG file.
pub fn draw(title: &str, response: &[f32], rate_hz: u32, analysis: &Analysis) -> DrawResult<Vec<u8>> {
    plotters::style::register_font(FONT, FontStyle::Normal, epaint_default_fonts::UBUNTU_LIGHT)
        .map_err(|_| "the built-in font is damaged")?;
    let mut pixels = vec![0; (3 * WIDTH * HEIGHT) as usize];
    {
        let page = BitMapBackend::with_buffer(&mut pixels, (WIDTH, HEIGHT)).into_drawing_area();
        page.fill(&PAPER)?;
        page.draw_text(title, &text(54), ((MARGIN + AXIS_WIDTH) as i32, 44))?;
        let heights = [TITLE_HEIGHT, ECHOGRAM_HEIGHT, CURVES_HEIGHT, BASS_HEIGHT];
        let bottoms = [1, 2, 3, 4].map(|count| heights[..count].iter().sum());
        let areas = page.split_by_breakpoints::<u32, u32, _, _>([], bottoms);
        let sounding = &response[(analysis.onset_s * f64::from(rate_hz)) as usize..];
        let span_s = span_s(analysis, sounding.len() as f64 / f64::from(rate_hz));
        draw_echogram(&areas[1], sounding, rate_hz, span_s)?;
        draw_curves(&areas[2], analysis, span_s)?;
        draw_bass(&areas[3], response, rate_hz)?;
        draw_figures(&areas[4], analysis)?;
        page.present()?;
    }
    encode(&pixels)
}

fn text(size: u32) -> TextStyle<'static> {
    (FONT, size).into_font().color(&INK)
}

/// The time axis ends a little after the last curve leaves the picture.
fn span_s(analysis: &Analysis, length_s: f64) -> f64 {
    const SHORTEST_S: f64 = 0.01;
    let visible_s = analysis.bands.iter().map(|band| {
        band.curve_db.iter().take_while(|&&level_db| f64::from(level_db) > BOTTOM_DB).count() as f64 * band.curve_step_s
    });
    visible_s
        .filter(|&time_s| time_s > 0.0)
        .reduce(f64::max)
        .map_or(length_s, |time_s| length_s.min(1.15 * time_s))
        .max(SHORTEST_S)
}

/// Each axis is given as its range and its name.
fn axes<'a, 'b>(area: &'a Area<'b>, x: (Range<f64>, &str), y: (Range<f64>, &str)) -> DrawResult<Chart<'a, 'b>> {
    let mut chart = ChartBuilder::on(area)
        .margin(MARGIN)
        .margin_top(MARGIN / 2)
        .margin_bottom(0)
        .x_label_area_size(100)
        .y_label_area_size(AXIS_WIDTH)
        .build_cartesian_2d(x.0, y.0)?;
    chart
        .configure_mesh()
        .max_light_lines(0)
        .bold_line_style(GRID.stroke_width(2))
        .axis_style(INK.stroke_width(2))
        .label_style(text(34))
        .axis_desc_style(text(36))
        .y_label_formatter(&|level_db| format!("{level_db:.0}"))
        .x_label_formatter(&|value| format!("{}", (value * 1e4).round() / 1e4))
        .x_desc(x.1)
        .y_desc(y.1)
        .draw()?;
    Ok(chart)
}

fn time_axes<'a, 'b>(area: &'a Area<'b>, span_s: f64, level_name: &str) -> DrawResult<Chart<'a, 'b>> {
    axes(area, (0.0..span_s, "Time after the onset (s)"), (BOTTOM_DB..0.0, level_name))
}

fn draw_echogram(area: &Area, response: &[f32], rate_hz: u32, span_s: f64) -> DrawResult {
    let frames = ((span_s * f64::from(rate_hz)) as usize).min(response.len());
    let step_frames = frames.div_ceil((WIDTH / OVERSAMPLING) as usize).max(1);
    let step_s = step_frames as f64 / f64::from(rate_hz);
    let bars = (echogram_db(&response[..frames], step_frames).into_iter().enumerate())
        .map(|(step, level_db)| (step as f64 * step_s, f64::from(level_db)))
        .filter(|&(_, level_db)| level_db > BOTTOM_DB)
        .map(|(time_s, level_db)| Rectangle::new([(time_s, level_db), (time_s + step_s, BOTTOM_DB)], ECHOES.filled()));
    time_axes(area, span_s, "Echogram (dB)")?.draw_series(bars)?;
    Ok(())
}

fn draw_curves(area: &Area, analysis: &Analysis, span_s: f64) -> DrawResult {
    const POINTS: f64 = 400.0;
    let mut chart = time_axes(area, span_s, "Decay curves (dB)")?;
    for (band, colour) in analysis.bands.iter().zip(BAND_COLOURS) {
        let points = (band.curve_db.iter().enumerate())
            .step_by(((span_s / POINTS / band.curve_step_s) as usize).max(1))
            .map(|(step, &level_db)| (step as f64 * band.curve_step_s, f64::from(level_db)))
            .take_while(|&(time_s, level_db)| time_s <= span_s && level_db >= BOTTOM_DB);
        chart.draw_series(LineSeries::new(points, colour.stroke_width(5)))?;
    }
    Ok(())
}

/// The frequency axis is linear, on which a room's modes are about equally wide.
fn draw_bass(area: &Area, response: &[f32], rate_hz: u32) -> DrawResult {
    const BASS_HZ: Range<f64> = 20.0..300.0;
    const RANGE_DB: f64 = 50.0;
    let mut points = bass_response_db(response, rate_hz, BASS_HZ.end);
    points.retain(|(frequency_hz, _)| BASS_HZ.contains(frequency_hz));
    let top_db = 5.0 * (points.iter().map(|point| point.1).fold(-200.0, f64::max) / 5.0 + 0.2).ceil();
    let bottom_db = top_db - RANGE_DB;
    let line = points.into_iter().map(|(frequency_hz, gain_db)| (frequency_hz, gain_db.max(bottom_db)));
    axes(area, (BASS_HZ, "Frequency (Hz)"), (bottom_db..top_db, "Bass response (dB)"))?
        .draw_series(LineSeries::new(line, ECHOES.stroke_width(4)))?;
    Ok(())
}

/// The table, whose headings are also the key to the curves' colours.
fn draw_figures(area: &Area, analysis: &Analysis) -> DrawResult {
    const ROW_HEIGHT: i32 = 51;
    const COLUMN_WIDTH: i32 = 275;
    let top_of = |row: usize| 36 + ROW_HEIGHT * row as i32;
    let right_aligned = text(38).pos(Pos::new(HPos::Right, VPos::Top));
    for (row, figure) in FIGURES.iter().enumerate() {
        area.draw_text(figure.label, &text(38), ((MARGIN + AXIS_WIDTH) as i32, top_of(row + 1) + 10))?;
    }
    for (column, (band, colour)) in analysis.bands.iter().zip(BAND_COLOURS).enumerate() {
        let right = (WIDTH - MARGIN) as i32 - COLUMN_WIDTH * (analysis.bands.len() - 1 - column) as i32;
        area.draw_text(&format!("{} Hz", band.centre_hz), &right_aligned, (right, top_of(0)))?;
        area.draw(&Rectangle::new([(right - 150, top_of(1) - 10), (right, top_of(1) - 3)], colour.filled()))?;
        for (row, figure) in FIGURES.iter().enumerate() {
            area.draw_text(&figure.shown(band), &right_aligned, (right, top_of(row + 1) + 10))?;
        }
    }
    Ok(())
}

fn encode(oversampled: &[u8]) -> DrawResult<Vec<u8>> {
    let (width, height) = (WIDTH / OVERSAMPLING, HEIGHT / OVERSAMPLING);
    let mut sums = vec![0u32; (3 * width * height) as usize];
    for (index, pixel) in (0..).zip(oversampled.chunks_exact(3)) {
        let (x, y): (u32, u32) = (index % WIDTH / OVERSAMPLING, index / WIDTH / OVERSAMPLING);
        for (sum, &value) in sums[3 * (y * width + x) as usize..].iter_mut().zip(pixel) {
            *sum += u32::from(value);
        }
    }
    let pixels: Vec<u8> = sums.iter().map(|sum| (sum / OVERSAMPLING.pow(2)) as u8).collect();
    let mut bytes = Vec::new();
    let mut encoder = png::Encoder::new(&mut bytes, width, height);
    encoder.set_color(png::ColorType::Rgb);
    let mut writer = encoder.write_header()?;
    writer.write_image_data(&pixels)?;
    writer.finish()?;
    Ok(bytes)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::response::analysis::analyze;
    use crate::testing::{RATE_HZ, noise};

    #[test]
    fn a_decay_and_a_lone_click_are_both_drawn() {
        let decay = noise(24_000, 1).iter().zip(0..).map(|(sample, frame)| sample * 0.9997f32.powi(frame)).collect();
        for response in [decay, vec![1.0]] {
            let bytes = draw("Saal", &response, RATE_HZ, &analyze(&response, RATE_HZ).unwrap()).unwrap();
            let mut reader = png::Decoder::new(std::io::Cursor::new(bytes)).read_info().unwrap();
            let mut pixels = vec![0; reader.output_buffer_size().unwrap()];
            reader.next_frame(&mut pixels).unwrap();
            assert!(pixels.chunks_exact(3).any(|pixel| pixel == [ECHOES.0, ECHOES.1, ECHOES.2]));
        }
    }
}
