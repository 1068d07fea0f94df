use std::sync::{Arc, LazyLock};

use super::errors::ErrorMeter;
use super::*;
use crate::joc::filterbank::BAND_COUNT;
use crate::space::even_directions;
use crate::testing::power_db;

pub static KEMAR: LazyLock<HrtfSet> = LazyLock::new(|| HrtfSet::built_in("kemar").unwrap());

/// KEMAR, equalised.
pub fn model() -> Arc<JocModel> {
    static MODEL: LazyLock<Arc<JocModel>> = LazyLock::new(|| Arc::new(JocModel::fit(&KEMAR, true)));
    MODEL.clone()
}

/// §6 and §7 in double precision: `[ear][band]` gains, the delay in samples and the room send.
pub fn exact_gains(model: &JocModel, position_m: Vec3, profile: Profile) -> ([[f64; BAND_COUNT]; 2], f64, f64) {
    let geometry = ObjectGeometry::new(position_m, profile, JocMode::default());
    let (alpha, paths) = (geometry.outwardness, EarPaths::new(geometry.direction, geometry.radius_m));
    let terms = paths.directions.map(basis);
    let gains = [0, 1].map(|ear_index| {
        Filterbank::shared().bands.each_ref().map(|band| {
            let field = model.ears[ear_index].band_gains.each_ref().map(|values| f64::from(values.get(band)));
            let outside =
                (0..TERMS).map(|term| field[term] * terms[ear_index][term]).sum::<f64>() * paths.weights()[ear_index];
            geometry.direct_gain * (outside * alpha + field[0] * FRAC_1_SQRT_2 * (1.0 - alpha))
        })
    });
    let [left_m, right_m] = [0, 1].map(|ear_index| {
        paths.lengths_m[ear_index]
            + (0..TERMS).map(|term| model.ears[ear_index].detour_m[term] * terms[ear_index][term]).sum::<f64>().max(0.0)
    });
    (gains, (right_m - left_m) * 48_000.0 / 343.3 * alpha, geometry.room_send)
}

fn fitted(samples: &[fit::WeightedMeasurement]) -> JocModel {
    let ears = fit::fit(samples, KEMAR.facts().radius_m);
    JocModel { ears, diffuse_coherences: BandValues::default(), warnings: Vec::new() }
}

fn gains_at(model: &JocModel, position_m: Vec3) -> ChannelGains {
    let mut gains = ChannelGains::default();
    model.gains(
        Level::new(),
        ChannelPosition::Object { position_m, profile: Profile::Far },
        JocMode::DirectionOnly,
        &mut gains,
    );
    gains
}

#[test]
fn directions_left_out_of_the_fit_are_predicted() {
    const FOLDS: usize = 5;
    let (meter, measured_count) = (ErrorMeter::new(), KEMAR.measurements().len());
    let mut direction_errors = Vec::new();
    for fold in 0..FOLDS {
        let mut random = fastrand::Rng::with_seed(1);
        let mut samples = fit::samples(&KEMAR, false);
        let left_out: Vec<_> = samples.extract_if(..measured_count, |_| random.usize(..FOLDS) == fold).collect();
        let model = fitted(&samples);
        direction_errors
            .extend(left_out.iter().map(|sample| meter.measure(&model, &sample.measurement, KEMAR.facts().radius_m)));
    }
    let errors = FitErrors::summarize(&direction_errors);
    println!("{errors}");
    // A fit of third order fails these, as does a head mirrored front to back or upside down.
    let level_limits = [(0.6, 1.2), (1.3, 3.3), (2.0, 4.2), (2.1, 4.2)];
    let others = [(errors.interaural_level_db, (1.1, 3.0)), (errors.interaural_delay_us, (15.0, 35.0))];
    for (stats, (mean, percentile)) in errors.levels.iter().map(|level| level.error_db).zip(level_limits).chain(others)
    {
        assert!(stats.mean > 0.0 && stats.mean < mean && stats.percentile_95 < percentile, "{errors}");
    }
}

#[test]
fn an_equalised_model_has_a_flat_diffuse_field_at_0_db() {
    let model = model();
    let all_round: Vec<ChannelGains> =
        even_directions(300).map(|direction| gains_at(&model, 2.0 * direction)).collect();
    for band in Filterbank::shared().bands.iter().filter(|band| band.centre_hz.abs() < 16_000.0) {
        for ear_index in 0..2 {
            let power =
                all_round.iter().map(|gains| f64::from(gains.ears[ear_index].get(band)).powi(2)).sum::<f64>() / 300.0;
            assert!(power_db(power).abs() < 1.0, "{} Hz: {} dB", band.centre_hz, power_db(power));
            assert!((f64::from(model.diffuse_field().gains[ear_index].get(band)) / power.sqrt() - 1.0).abs() < 0.05);
        }
    }
}

#[test]
fn a_few_directions_or_one_plane_still_give_a_bounded_head() {
    let in_plane: fn(usize, Vec3) -> bool = |_, direction| direction.z.abs() < 0.01;
    for keeps in [in_plane, |index, _| index % 150 == 0, |index, _| index == 0] {
        let samples = fit::samples(&KEMAR, true).into_iter().enumerate();
        let kept = samples.filter(|(index, sample)| keeps(*index, sample.measurement.direction));
        let model = fitted(&kept.map(|(_, sample)| sample).collect::<Vec<_>>());
        for gains in even_directions(100).map(|direction| gains_at(&model, direction)) {
            // No measurement of an equalised head is 15 dB up, or has much over 0.8 ms between the ears.
            assert!(gains.ears.iter().flat_map(|ear| ear.0.as_flattened()).all(|gain| gain.abs() < 5.6));
            assert!(gains.delay_samples.abs() < 45.0);
        }
    }
}

#[test]
fn a_close_object_differs_more_between_the_ears() {
    let band = &Filterbank::shared().bands[4];
    let ratio = |distance_m: f32| {
        let [left, right] = gains_at(&model(), distance_m * Vec3::Y).ears;
        left.get(band) / right.get(band)
    };
    // On the ears' axis the directions stay, and only the paths' lengths change.
    let by_paths = |distance_m: f32| (distance_m + 0.0875) / (distance_m - 0.0875);
    assert!((ratio(0.25) / ratio(4.0) - by_paths(0.25) / by_paths(4.0)).abs() < 1e-3);
}
