use std::f64::consts::TAU;

use glam::{Vec3, vec3};

use super::*;
use crate::propagation::PathFinder;
use crate::propagation::test_rooms::*;
use crate::room::Mesh;
use crate::space::harmonics::MAX_CHANNELS;
use crate::space::{harmonics, orientation_from_degrees};
use crate::testing::{
    RATE_HZ, band_power_db, energy, gain_at, noise, residual_db, simd_levels, tone, without_allocating,
};

const SOURCE: Vec3 = vec3(3.0, 0.5, 1.5);
const LISTENER: Vec3 = vec3(1.0, 0.0, 1.0);
const WALL_X_M: f32 = 12.0;
const FEED: usize = MAX_CHANNELS;
const SECOND: usize = RATE_HZ as usize;

fn one_wall() -> Mesh {
    let mut mesh = Mesh::default();
    add_sheet(&mut mesh, WALL_X_M, [-30.0, -30.0], [30.0, 30.0]);
    mesh
}

fn image_of(source: Vec3) -> Vec3 {
    source.with_x(2.0 * WALL_X_M - source.x)
}

fn wall_gain() -> f64 {
    f64::from((1.0 - ABSORPTION) * (1.0 - SCATTERING)).sqrt()
}

fn frames_of(length_m: f32) -> f64 {
    f64::from(length_m / crate::room::Air::default().sound_speed_m_s()) * f64::from(RATE_HZ)
}

fn aim_at(source: Vec3, listener: Vec3) -> TapAim {
    let source = Pose { position: source, ..Pose::default() };
    let controls = RoomControls::default();
    TapAim {
        source,
        listener,
        directivity: Directivity::Omni,
        controls,
        direct_gain: 1.0,
        propagation_delay: true,
        speakers: None,
    }
}

struct Rig {
    finder: PathFinder,
    player: TapPlayer,
    piece_frames: usize,
}

impl Rig {
    fn new(mesh: Mesh) -> Self {
        let room = room_with(mesh, 0.0);
        Self { player: TapPlayer::new(RATE_HZ, &room), finder: PathFinder::new(room), piece_frames: TICK_FRAMES }
    }

    /// The bus's channels and the tail's feed, for the aims that `aim_by` gives for each time in seconds.
    fn play(&mut self, input: &[f32], aim_by: impl Fn(f32) -> TapAim) -> Vec<Vec<f32>> {
        self.player.reset();
        self.finder.reset();
        let mut outputs = vec![Vec::new(); FEED + 1];
        let mut paths = Reflections::default();
        for (tick, dry) in input.as_chunks::<TICK_FRAMES>().0.iter().enumerate() {
            let frame = tick * TICK_FRAMES;
            let aim = aim_by((frame + STEP_FRAMES) as f32 / RATE_HZ as f32);
            let asks = frame.is_multiple_of(4 * STEP_FRAMES);
            if asks {
                self.finder.reflections(0, aim.source.position, aim.listener, &mut paths);
            }
            let mut bus = TickBus::default();
            let mut feed = SILENT_TICK;
            without_allocating(|| {
                if asks {
                    self.player.set_paths(&paths);
                }
                if frame.is_multiple_of(STEP_FRAMES) {
                    self.player.begin_step(&aim);
                }
                for start in (0..TICK_FRAMES).step_by(self.piece_frames) {
                    let piece =
                        Piece { frames: start..TICK_FRAMES.min(start + self.piece_frames), ..Piece::whole(tick) };
                    self.player.process(
                        &piece,
                        dry,
                        TapBuses { ambisonic: Some(&mut bus), panned: &mut TickBus::default() },
                        &mut feed,
                    );
                }
            });
            for (output, tick) in outputs.iter_mut().zip(bus.all_mut().iter().chain([&feed])) {
                output.extend(tick);
            }
        }
        outputs
    }

    fn impulse_response(&mut self, aim: TapAim) -> Vec<Vec<f32>> {
        let mut impulse = vec![0.0; SECOND / 3];
        impulse[0] = 1.0;
        self.play(&impulse, |_| aim)
    }
}

/// A symmetric pulse's time, in frames.
fn centre_of(response: &[f32]) -> f64 {
    let moments = response.iter().enumerate().map(|(frame, &sample)| frame as f64 * f64::from(sample));
    moments.sum::<f64>() / response.iter().map(|&sample| f64::from(sample)).sum::<f64>()
}

#[test]
fn a_reflection_has_its_time_level_and_direction_at_any_fraction_of_a_frame() {
    let mut rig = Rig::new(one_wall());
    for source in (0..6).map(|step| SOURCE + 0.0013 * step as f32 * Vec3::X) {
        let outputs = rig.impulse_response(aim_at(source, LISTENER));
        let offset = image_of(source) - LISTENER;
        assert!((centre_of(&outputs[0]) - frames_of(offset.length())).abs() < 0.01);
        assert!((centre_of(&outputs[FEED]) - frames_of(source.distance(LISTENER))).abs() < 0.01);
        for frequency_hz in [100.0, 4_000.0, 12_000.0, 18_000.0] {
            let gain = gain_at(&outputs[0], frequency_hz, RATE_HZ) * f64::from(offset.length()) / wall_gain();
            // The spline's first image is 50 dB down at 18 kHz.
            assert!((gain - 1.0).abs() < 0.006, "{gain} at {frequency_hz} Hz");
        }
        for (channel, harmonic) in outputs.iter().zip(harmonics::encode(offset.normalize())) {
            assert!(channel.iter().zip(&outputs[0]).all(|(sample, omni)| (sample - harmonic * omni).abs() < 1e-6));
        }
    }
}

#[test]
fn a_moving_image_plays_the_tone_that_its_distance_dictates() {
    let mut rig = Rig::new(one_wall());
    for (speed_m_s, frequency_hz) in [(2.0, 4_000.0), (-14.0, 1_000.0), (-25.0, 1_000.0), (-60.0, 1_000.0)] {
        let source_by = |time_s: f32| LISTENER + (2.0 + speed_m_s * time_s) * Vec3::X;
        let outputs = rig.play(&tone(frequency_hz, SECOND / 2), |time_s| aim_at(source_by(time_s), LISTENER));
        let expected = (SECOND / 4..SECOND / 2).map(|frame| {
            let length_m = image_of(source_by(frame as f32 / RATE_HZ as f32)).distance(LISTENER);
            let phase = TAU * frequency_hz * (frame as f64 - frames_of(length_m)) / f64::from(RATE_HZ);
            (wall_gain() * phase.sin() / f64::from(length_m)) as f32
        });
        // A position in `f32` is good to 2 micrometres, which is -75 dB at 4 kHz.
        let residual_db = residual_db(&outputs[0][SECOND / 4..], &expected.collect::<Vec<_>>());
        assert!(residual_db < -65.0, "{residual_db} dB at {speed_m_s} m/s");
    }
}

#[test]
fn a_passing_image_is_encoded_from_where_it_is_in_every_frame() {
    let mut rig = Rig::new(one_wall());
    let listener = LISTENER.with_x(WALL_X_M - 2.0);
    // The panning is held through each vector at the first speed, and ramps at the second.
    for speed_m_s in [1.4, 8.0] {
        let source_by = |time_s: f32| listener + vec3(1.0, speed_m_s * (time_s - 0.375), 0.0);
        let outputs = rig.play(&tone(1_000.0, SECOND / 2), |time_s| aim_at(source_by(time_s), listener));
        let frames = SECOND / 4..SECOND / 2;
        // Of all harmonics, this one changes the most: sin 3φ.
        let expected = frames.clone().map(|frame| {
            let offset = image_of(source_by(frame as f32 / RATE_HZ as f32)) - listener;
            harmonics::encode(offset.normalize())[9] * outputs[0][frame]
        });
        let errors: Vec<f32> = expected.zip(&outputs[9][frames.clone()]).map(|(right, found)| found - right).collect();
        let error_db = 10.0 * (energy(&errors) / energy(&outputs[0][frames])).log10();
        assert!(error_db < -77.0, "{error_db} dB at {speed_m_s} m/s");
    }
}

/// From `from_m` to `to_m` away between 0.1 s and `end_s`.
fn move_along_x(from_m: f32, to_m: f32, end_s: f32) -> impl Fn(f32) -> TapAim {
    move |time_s| {
        let progress = ((time_s - 0.1) / (end_s - 0.1)).clamp(0.0, 1.0);
        aim_at(LISTENER - (from_m + (to_m - from_m) * progress) * Vec3::X, LISTENER)
    }
}

#[test]
fn the_feed_of_a_moving_source_keeps_its_pitch_and_its_power() {
    let mut rig = Rig::new(one_wall());
    let hiss = noise(2 * SECOND, 1);
    let at_rest = energy(&rig.play(&hiss, move_along_x(5.0, 5.0, 2.0))[FEED][SECOND / 4..]);
    for (from_m, to_m) in [(16.0, 2.0), (2.0, 16.0), (2.0, 30.0)] {
        // The direct sound is 80 Hz off or more, and the glide may take 6 Hz.
        let feed = rig.play(&tone(4_000.0, 2 * SECOND), move_along_x(from_m, to_m, 2.0)).swap_remove(FEED);
        assert!(band_power_db(&feed[SECOND / 4..], |hz| (hz - 4_000.0).abs() > 25.0) < -20.0);
        assert!(band_power_db(&feed[SECOND / 4..], |hz| (hz - 4_000.0).abs() > 1_500.0) < -70.0);
        let feed = rig.play(&hiss, move_along_x(from_m, to_m, 2.0)).swap_remove(FEED);
        assert!((energy(&feed[SECOND / 4..]) / at_rest - 1.0).abs() < 0.03);
    }
}

#[test]
fn the_feed_stays_near_the_flight_and_is_exact_at_rest() {
    const PERIOD: usize = SECOND / 10;
    let mut rig = Rig::new(one_wall());
    // The faint noise keeps the player from falling silent, when it would be exact anyway.
    let mut input: Vec<f32> = noise(8 * SECOND, 1).iter().map(|sample| 1e-6 * sample).collect();
    for click in input.iter_mut().step_by(PERIOD) {
        *click = 1.0;
    }
    for (from_m, to_m) in [(20.0, 2.0), (2.0, 20.0), (2.0, 5.0)] {
        let aim_by = move_along_x(from_m, to_m, 3.0);
        let feed = rig.play(&input, &aim_by).swap_remove(FEED);
        for (index, response) in feed.chunks(PERIOD).enumerate() {
            let flight_after = |frames: f64| {
                let time_s = ((index * PERIOD) as f32 + frames as f32) / RATE_HZ as f32;
                frames_of(aim_by(time_s).source.position.distance(LISTENER))
            };
            let flight_frames = flight_after(flight_after(0.0));
            let share_within = |early_m: f32, late_m: f32| {
                let [start, end] = [-early_m, late_m].map(|off_m| (flight_frames + frames_of(off_m)) as usize);
                energy(&response[start..end]) / energy(response)
            };
            assert!(share_within(2.1, 3.1) > 0.99 && share_within(1.4, 2.4) > 0.45, "click {index} to {to_m} m");
            let is_first_hop_over = index > 25;
            assert!(!is_first_hop_over || share_within(0.7, 3.1) > 0.75, "click {index} to {to_m} m");
        }
        assert!(rig.player.feed.is_steady());
        assert!((rig.player.feed.longest_delay_frames() - frames_of(to_m)).abs() < 0.01);
    }
}

#[test]
fn a_bass_note_in_the_feed_does_not_step_on_a_walk() {
    let mut rig = Rig::new(one_wall());
    for (from_m, to_m) in [(9.0, 2.0), (2.0, 9.0)] {
        // A hop is about half a wavelength of this note, which is the worst case.
        let feed = rig.play(&tone(100.0, 7 * SECOND), move_along_x(from_m, to_m, 6.0)).swap_remove(FEED);
        let amplitude = |periods: &[f32]| (2.0 * energy(periods) / periods.len() as f64).sqrt();
        let amplitudes: Vec<f64> = feed[SECOND / 10..].chunks_exact(3 * SECOND / 100).map(amplitude).collect();
        // A standing wave of the same power changes by 0.09 in these 3.6 cm.
        assert!(amplitudes.windows(2).all(|pair| (pair[1] - pair[0]).abs() < 0.07), "{amplitudes:?}");
    }
}

fn walk_through_the_door(time_s: f32) -> TapAim {
    let mut aim = aim_at(vec3(4.0, 3.0 - 0.3 * time_s, 1.5), vec3(6.5 + 1.5 * time_s, 2.8 + 0.3 * time_s, 1.7));
    aim.source.orientation = orientation_from_degrees([200.0 * time_s, 0.0, 0.0]);
    TapAim { directivity: Directivity::Voice, ..aim }
}

#[test]
fn taps_come_and_go_without_clicks_while_the_controls_move() {
    let outputs = Rig::new(two_rooms(0.2)).play(&tone(500.0, 3 * SECOND), |time_s| {
        // The knob moves in steps, as a host would send it.
        let knob = (time_s * 30.0).floor() / 90.0;
        let predelay_ms = 20.0 * knob;
        let early_db = -6.0 * knob;
        let damping = knob;
        let size_scale = 1.0 + 0.5 * knob;
        let decay_scale = 1.0 - 0.3 * knob;
        let controls =
            RoomControls { predelay_ms, early_db, damping, size_scale, decay_scale, ..RoomControls::default() };
        TapAim { controls, ..walk_through_the_door(time_s) }
    });
    for channel in [0, 1, 15, FEED] {
        let splatter_db = band_power_db(&outputs[channel][SECOND / 4..], |frequency_hz| frequency_hz > 2_000.0);
        assert!(splatter_db < -70.0, "{splatter_db} dB in channel {channel}");
    }
}

#[test]
fn pieces_resets_and_instruction_sets_change_nothing() {
    let mut rig = Rig::new(two_rooms(0.0));
    let input = [noise(3_000, 1), vec![0.0; 12_345], noise(6_000, 2)].concat();
    let whole = rig.play(&input, walk_through_the_door);
    rig.piece_frames = 7;
    assert!(whole == rig.play(&input, walk_through_the_door));
    rig.piece_frames = TICK_FRAMES;
    for level in simd_levels() {
        rig.player.simd_level = level;
        assert!(residual_db(&rig.play(&input, walk_through_the_door)[5], &whole[5]) < -110.0);
    }
}

#[test]
fn the_controls_act_on_the_time_after_the_straight_line() {
    let mut rig = Rig::new(one_wall());
    let straight_m = SOURCE.distance(LISTENER);
    let length_m = image_of(SOURCE).distance(LISTENER);
    let size_scale = 2.0;
    let predelay_ms = 50.0;
    let decay_scale = 0.5;
    let controls = RoomControls { size_scale, predelay_ms, decay_scale, early_db: -100.0, ..RoomControls::default() };
    let outputs = rig.impulse_response(TapAim { controls, propagation_delay: false, ..aim_at(SOURCE, LISTENER) });
    assert!((centre_of(&outputs[0]) - 2_400.0 - 2.0 * frames_of(length_m - straight_m)).abs() < 0.01);
    assert!((centre_of(&outputs[FEED]) - 2_400.0).abs() < 0.01);
    // Stretched, the reflection counts as late; and half the decay time is the absorption twice over.
    let expected = f64::from((1.0 - ABSORPTION) * (1.0 - SCATTERING).sqrt() / length_m);
    assert!((gain_at(&outputs[0], 1_000.0, RATE_HZ) / expected - 1.0).abs() < 1e-3);
    assert!(!rig.player.is_ringing() && rig.player.tail_frames() as f64 > centre_of(&outputs[0]));
}

#[test]
fn a_source_that_turns_from_the_wall_sends_it_less() {
    let mut rig = Rig::new(one_wall());
    let mut gains = |directivity, yaw_deg| {
        let mut aim = TapAim { directivity, ..aim_at(LISTENER + Vec3::X, LISTENER) };
        aim.source.orientation = orientation_from_degrees([yaw_deg, 0.0, 0.0]);
        let response = &rig.impulse_response(aim)[0];
        [250.0, 4_000.0].map(|frequency_hz| (gain_at(response, frequency_hz, RATE_HZ) * 21.0 / wall_gain()) as f32)
    };
    let back = Directivity::Voice.gains(-1.0);
    let cases = [
        (Directivity::Cardioid, 0.0, [1.0; 2]),
        (Directivity::Cardioid, 90.0, [0.5; 2]),
        (Directivity::Voice, 180.0, [back[1], back[5]]),
    ];
    for (directivity, yaw_deg, expected) in cases {
        let found = gains(directivity, yaw_deg);
        assert!((0..2).all(|band| (found[band] / expected[band] - 1.0).abs() < 0.03), "{found:?} at {yaw_deg}");
    }
}

#[test]
fn a_jump_does_not_chirp_and_has_arrived_within_50_ms() {
    let mut rig = Rig::new(two_rooms(0.0));
    let before = aim_at(vec3(4.0, 3.0, 1.5), vec3(2.0, 2.0, 1.6));
    let after = aim_at(vec3(13.0, 1.0, 1.5), vec3(9.0, 5.0, 1.6));
    let input = tone(2_000.0, SECOND);
    let jumped = rig.play(&input, |time_s| if time_s < 0.5 { before } else { after });
    let settled = rig.play(&input, |_| after);
    for channel in [0, FEED] {
        assert!(
            band_power_db(&jumped[channel][21_000..29_000], |frequency_hz| (frequency_hz - 2_000.0).abs() > 400.0)
                < -35.0
        );
        assert!(residual_db(&jumped[channel][26_400..], &settled[channel][26_400..]) < -80.0);
    }
}

#[test]
fn wild_aims_give_bounded_output() {
    let places = [Vec3::ONE, Vec3::ZERO, vec3(8.0, 1.0, 1.0), Vec3::NAN, Vec3::splat(1e6), vec3(1e-3, 1e-3, 1e-3)];
    let outputs = Rig::new(two_rooms(0.0)).play(&noise(2 * SECOND, 1), |time_s| {
        let mut random = fastrand::Rng::with_seed((time_s * 25.0) as u64);
        let mut aim = aim_at(places[random.usize(..places.len())], places[random.usize(..places.len())]);
        aim.controls.predelay_ms = 600.0 * random.f32().powi(8);
        aim.controls.size_scale = 5.0 * random.f32();
        TapAim { propagation_delay: random.bool(), ..aim }
    });
    // In a corner, seven images join the source at the nearest distance.
    assert!(energy(&outputs[0]) > 0.0 && outputs.iter().flatten().all(|sample| sample.abs() < 60.0));
}
