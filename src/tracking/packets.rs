//! What each sender's packets mean, in Roomwalk's axes.

use glam::{EulerRot, Quat, Vec3};
use rosc::{OscMessage, OscPacket, OscType};

use super::Sender;
use crate::space::{Pose, orientation_from_degrees};

/// No tracker reaches this far; a greater number is junk.
const MAX_NUMBER: f64 = 1e5;

/// The head as the packets so far have it. Some carry one number only.
#[derive(Clone, Copy, Default)]
pub struct Reading {
    pub pose: Pose,
    /// Right-handed yaw, pitch and roll, as last sent.
    angles_deg: [f32; 3],
    /// A quaternion as last sent. Its parts may come one by one, so it need not be a rotation.
    quaternion: [f32; 4],
}

impl Reading {
    /// Returns whether anything in the packet was understood. What is not changes nothing.
    pub fn update(&mut self, sender: Sender, packet: &[u8]) -> bool {
        if sender == Sender::OpentrackUdp {
            let Some(pose) = opentrack_pose(packet) else { return false };
            self.pose = pose;
            return true;
        }
        rosc::decoder::decode_udp(packet).is_ok_and(|(_, packet)| self.take_packet(sender, &packet))
    }

    fn take_packet(&mut self, sender: Sender, packet: &OscPacket) -> bool {
        match packet {
            OscPacket::Message(message) => self.take_message(sender, message).is_some(),
            OscPacket::Bundle(bundle) => {
                let mut is_understood = false;
                for part in &bundle.content {
                    is_understood |= self.take_packet(sender, part);
                }
                is_understood
            }
        }
    }

    fn take_message(&mut self, sender: Sender, message: &OscMessage) -> Option<()> {
        let numbers: Vec<f32> = message.args.iter().map(osc_number).collect::<Option<_>>()?;
        let address = match sender {
            Sender::SceneRotator => message.addr.strip_prefix("/SceneRotator")?,
            _ => &message.addr,
        };
        let [yaw, pitch, roll] = self.angles_deg;
        let turn = match (sender, address, numbers.as_slice()) {
            (Sender::OpentrackOsc, "/bridge/quat", &[w, x, y, z]) => {
                // OpenTrack makes it from its own angles, with y up and the roll negated.
                let (yaw, pitch, roll) = quaternion([w, x, y, z])?.to_euler(EulerRot::YXZ);
                opentrack_orientation([yaw, pitch, -roll].map(f32::to_degrees))
            }
            (Sender::OpentrackOsc, ..) => return None,
            (_, "/ypr", &[yaw, pitch, roll]) => self.turn([yaw, pitch, roll]),
            (_, "/yaw", &[yaw]) => self.turn([yaw, pitch, roll]),
            (_, "/pitch", &[pitch]) => self.turn([yaw, pitch, roll]),
            (_, "/roll", &[roll]) => self.turn([yaw, pitch, roll]),
            (_, "/quat" | "/quaternion" | "/quaternions", &[w, x, y, z]) => {
                let turn = quaternion([w, x, y, z])?;
                self.quaternion = [w, x, y, z];
                turn
            }
            (_, "/qw" | "/qx" | "/qy" | "/qz", &[part]) => {
                self.quaternion["wxyz".find(&address[2..])?] = part;
                quaternion(self.quaternion)?
            }
            (Sender::Sparta, "/xyz", &[x, y, z]) => {
                self.pose.position = Vec3::new(x, y, z);
                self.pose.orientation
            }
            (Sender::Sparta, "/xyzypr", &[x, y, z, yaw, pitch, roll]) => {
                self.pose.position = Vec3::new(x, y, z);
                self.turn([yaw, pitch, roll])
            }
            (Sender::Sparta, "/xyzquat", &[x, y, z, qw, qx, qy, qz]) => {
                let turn = quaternion([qw, qx, qy, qz])?;
                self.pose.position = Vec3::new(x, y, z);
                turn
            }
            _ => return None,
        };
        self.pose.orientation = if sender == Sender::SceneRotator { turn.inverse() } else { turn };
        Some(())
    }

    fn turn(&mut self, angles_deg @ [yaw, pitch, roll]: [f32; 3]) -> Quat {
        self.angles_deg = angles_deg;
        orientation_from_degrees([yaw, -pitch, roll])
    }
}

fn plausible(number: f64) -> Option<f32> {
    (number.abs() <= MAX_NUMBER).then_some(number as f32)
}

fn osc_number(argument: &OscType) -> Option<f32> {
    plausible(match *argument {
        OscType::Float(number) => number.into(),
        OscType::Double(number) => number,
        OscType::Int(number) => number.into(),
        _ => return None,
    })
}

fn quaternion([w, x, y, z]: [f32; 4]) -> Option<Quat> {
    let turn = Quat::from_xyzw(x, y, z, w);
    (turn.length() > 0.1).then(|| turn.normalize())
}

/// OpenTrack's yaw turns right and its roll lowers the left ear.
fn opentrack_orientation([yaw, pitch, roll]: [f32; 3]) -> Quat {
    orientation_from_degrees([-yaw, pitch, -roll])
}

/// Six doubles: centimetres to the left, up and back, then yaw, pitch and roll.
fn opentrack_pose(packet: &[u8]) -> Option<Pose> {
    let (words, []) = packet.as_chunks() else { return None };
    let numbers: Vec<f32> = words.iter().map(|&word| plausible(f64::from_ne_bytes(word))).collect::<Option<_>>()?;
    let [left, up, back, yaw, pitch, roll] = numbers[..] else { return None };
    Some(Pose { position: Vec3::new(-back, left, up) / 100.0, orientation: opentrack_orientation([yaw, pitch, roll]) })
}

#[cfg(test)]
pub(super) mod tests {
    use std::f32::consts::FRAC_1_SQRT_2;

    use super::*;

    pub fn osc(address: &str, numbers: &[f32]) -> Vec<u8> {
        let args = numbers.iter().map(|&number| OscType::Float(number)).collect();
        rosc::encoder::encode(&OscPacket::Message(OscMessage { addr: address.to_owned(), args })).unwrap()
    }

    fn doubles(numbers: [f64; 6]) -> Vec<u8> {
        numbers.into_iter().flat_map(f64::to_ne_bytes).collect()
    }

    /// Each is a quarter turn, and where the nose then points.
    fn quarter_turns() -> Vec<(Sender, Vec<u8>, Vec3)> {
        let half = FRAC_1_SQRT_2;
        vec![
            (Sender::Sparta, osc("/ypr", &[90.0, 0.0, 0.0]), Vec3::Y),
            (Sender::Sparta, osc("/pitch", &[90.0]), Vec3::NEG_Z),
            (Sender::Sparta, osc("/quaternion", &[half, 0.0, 0.0, half]), Vec3::Y),
            (Sender::Sparta, osc("/xyzquat", &[1.0, 2.0, 3.0, half, 0.0, 0.0, -half]), Vec3::NEG_Y),
            (Sender::SceneRotator, osc("/SceneRotator/ypr", &[90.0, 0.0, 0.0]), Vec3::NEG_Y),
            (Sender::SceneRotator, osc("/SceneRotator/quaternions", &[half, 0.0, 0.0, half]), Vec3::NEG_Y),
            (Sender::OpentrackUdp, doubles([0.0, 0.0, 0.0, 90.0, 0.0, 0.0]), Vec3::NEG_Y),
            (Sender::OpentrackUdp, doubles([0.0, 0.0, 0.0, 0.0, 90.0, 0.0]), Vec3::Z),
            (Sender::OpentrackOsc, osc("/bridge/quat", &[half, 0.0, half, 0.0]), Vec3::NEG_Y),
        ]
    }

    #[test]
    fn each_sender_has_its_signs() {
        for (index, (sender, packet, nose)) in quarter_turns().into_iter().enumerate() {
            let mut reading = Reading::default();
            assert!(reading.update(sender, &packet), "{index}");
            assert!(reading.pose.facing().abs_diff_eq(nose, 1e-3), "{index}: {}", reading.pose.facing());
        }
    }

    #[test]
    fn separate_angles_add_up_and_a_place_keeps_the_turn() {
        let mut reading = Reading::default();
        for packet in [osc("/yaw", &[90.0]), osc("/pitch", &[-45.0]), osc("/xyz", &[1.0, 2.0, 3.0])] {
            assert!(reading.update(Sender::Sparta, &packet));
        }
        assert!(reading.pose.facing().abs_diff_eq(Vec3::new(0.0, FRAC_1_SQRT_2, FRAC_1_SQRT_2), 1e-5));
        assert_eq!(reading.pose.position, Vec3::new(1.0, 2.0, 3.0));
    }

    #[test]
    fn a_quaternion_may_come_part_by_part() {
        let mut reading = Reading::default();
        for (address, part) in [("/qw", FRAC_1_SQRT_2), ("/qx", 0.0), ("/qy", 0.0), ("/qz", FRAC_1_SQRT_2)] {
            assert!(reading.update(Sender::Sparta, &osc(address, &[part])));
        }
        assert!(reading.pose.facing().abs_diff_eq(Vec3::Y, 1e-5));
    }

    #[test]
    fn junk_is_dropped_and_damage_never_makes_an_unusable_pose() {
        for junk in [osc("/ypr", &[f32::NAN, 0.0, 0.0]), osc("/ypr", &[1.0]), osc("/quat", &[0.0; 4]), Vec::new()] {
            assert!(Sender::ALL.iter().all(|&sender| !Reading::default().update(sender, &junk)));
        }
        let mut random = fastrand::Rng::with_seed(1);
        let mut reading = Reading::default();
        let packets = quarter_turns();
        for _ in 0..20_000 {
            let (sender, mut packet, _) = random.choice(&packets).unwrap().clone();
            for _ in 0..3 {
                let index = random.usize(..packet.len());
                packet[index] = random.u8(..);
            }
            packet.truncate(random.usize(..4 * packet.len()));
            let before = reading.pose;
            assert!(reading.update(sender, &packet) || reading.pose == before);
            assert!(reading.pose.position.is_finite() && reading.pose.orientation.is_normalized());
        }
    }
}
