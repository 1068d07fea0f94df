//! Which of a file's measurements to use: valid ones, at one distance, no direction twice, and not too many.

use glam::Vec3;

use super::sofa::SofaRecording;
use crate::Result;
use crate::error::ensure;

/// This many directions are about 3° apart. More would cost memory and loading time, and change nothing that can be
/// heard.
pub const MAX_DIRECTIONS: usize = 4_096;
/// Directions closer than this, half a degree, count as the same.
const MIN_SPACING_RAD: f32 = 0.008_7;
/// Distances within this ratio count as one.
const SHELL_RATIO: f32 = 1.15;
/// Above any real sample, in any unit, and below netCDF's mark for missing data.
const MAX_SAMPLE: f32 = 1e15;

/// The indices of the chosen measurements, from the lowest direction up, and their distance.
pub fn select(recording: &SofaRecording, warnings: &mut Vec<String>) -> Result<(Vec<usize>, f32)> {
    let count = recording.positions.len();
    let mut chosen: Vec<usize> = (0..count).filter(|&index| is_usable(recording, index)).collect();
    let unusable = count - chosen.len();
    ensure!(
        unusable <= count / 2,
        "{unusable} of the {count} measurements are silent, not numbers or without a direction; export the file again"
    );
    if unusable > 0 {
        warnings.push(format!("left out {unusable} measurements that are silent, not numbers or without a direction"));
    }

    let usable_count = chosen.len();
    let radius_m = keep_one_distance(&recording.positions, &mut chosen);
    if chosen.len() < usable_count {
        warnings.push(format!(
            "the file has several distances; using the {} measurements at {radius_m:.2} m",
            chosen.len()
        ));
    }

    let direction = |index: usize| recording.positions[index].normalize();
    chosen.sort_by(|&a, &b| direction(a).z.total_cmp(&direction(b).z).then(a.cmp(&b)));
    let mut spacing_rad = MIN_SPACING_RAD;
    loop {
        let spaced = spaced_out(&chosen, direction, spacing_rad);
        if spaced.len() <= MAX_DIRECTIONS {
            if spacing_rad > MIN_SPACING_RAD {
                let kept = spaced.len();
                let all = chosen.len();
                let apart_deg = spacing_rad.to_degrees();
                warnings.push(format!("using {kept} of the {all} directions, at least {apart_deg:.1}° apart"));
            }
            return Ok((spaced, radius_m));
        }
        spacing_rad *= 1.15;
    }
}

fn is_usable(recording: &SofaRecording, index: usize) -> bool {
    let is_response =
        |taps: &[f32]| taps.iter().all(|tap| tap.abs() < MAX_SAMPLE) && taps.iter().any(|tap| tap.is_normal());
    recording.positions[index].try_normalize().is_some()
        && recording.delays_samples[index].iter().all(|delay| delay.abs() < MAX_SAMPLE)
        && recording.responses(index).into_iter().all(is_response)
}

/// Keeps the furthest distance that has at least half as many measurements as the fullest, and returns it.
fn keep_one_distance(positions: &[Vec3], chosen: &mut Vec<usize>) -> f32 {
    let radius_m = |index: usize| positions[index].length();
    chosen.sort_by(|&a, &b| radius_m(b).total_cmp(&radius_m(a)));
    let shell_end =
        |start: usize| chosen.partition_point(|&index| radius_m(index) * SHELL_RATIO >= radius_m(chosen[start]));
    let shells: Vec<_> = (0..chosen.len()).map(|start| start..shell_end(start)).collect();
    let fullest = shells.iter().map(|shell| shell.len()).max().unwrap_or(0);
    let first = shells.iter().find(|shell| 2 * shell.len() >= fullest).cloned().unwrap_or_default();
    // If a few stray distances lead that shell, one that starts after them is fuller.
    let shell = shells[first].iter().rev().max_by_key(|shell| shell.len()).cloned().unwrap_or_default();
    *chosen = chosen[shell].to_vec();
    radius_m(chosen[chosen.len() / 2])
}

/// The measurements whose directions are at least `spacing_rad` from all kept before them. Stops once there are too
/// many.
fn spaced_out(rising: &[usize], direction: impl Fn(usize) -> Vec3, spacing_rad: f32) -> Vec<usize> {
    let mut kept: Vec<(usize, Vec3)> = Vec::new();
    for &index in rising {
        let candidate = direction(index);
        let mut at_same_height = kept.iter().rev().take_while(|(_, other)| candidate.z - other.z < spacing_rad);
        if at_same_height.all(|(_, other)| other.distance_squared(candidate) >= spacing_rad * spacing_rad) {
            kept.push((index, candidate));
        }
        if kept.len() > MAX_DIRECTIONS {
            break;
        }
    }
    kept.into_iter().map(|(index, _)| index).collect()
}
