//! Room responses in a SOFA file, binaural or ambisonic, of which one is played.

use glam::Vec3;

use super::Layout;
use crate::Result;
use crate::audio_file::{Audio, check_response_size};
use crate::dsp::energy;
use crate::error::{bail, ensure};
use crate::limits::MAX_RESPONSE_S;
use crate::sofa::{File, Variable};
use crate::space::harmonics::order_of;

pub struct RoomResponses {
    pub convention: String,
    pub rate_hz: u32,
    pub receiver_count: usize,
    emitter_count: usize,
    tap_count: usize,
    /// Whether the samples run by measurement, receiver, tap and emitter. Otherwise the emitter comes before the tap.
    is_emitter_last: bool,
    taps: Vec<f32>,
    delays_samples: Option<Variable>,
    /// For each measurement and then each of its emitters: where the sound comes from, in the listener's axes.
    directions: Vec<Vec3>,
    receivers: Receivers,
}

#[derive(Clone, Copy, PartialEq)]
enum Receivers {
    /// Ears or microphones, each at a place of its own.
    Apart,
    /// Spherical harmonics in ACN order. SOFA's own conventions do not state their weights.
    Harmonics {
        is_n3d: Option<bool>,
    },
    Fuma,
}

impl RoomResponses {
    pub fn read(file: &File) -> Result<Self> {
        let convention = file.convention()?;
        let Some(Variable { shape, values: taps, .. }) = file.optional("Data.IR")? else {
            bail!(Unsupported, "this {convention} file holds no impulse responses; export it with the data type FIR");
        };
        let is_emitter_last = file.global_attribute("DataType")?.is_some_and(|name| name.trim() == "FIR-E");
        let (count, receiver_count, emitter_count, tap_count) = match shape[..] {
            [count, receivers, taps] => (count, receivers, 1, taps),
            [count, receivers, taps, emitters] if is_emitter_last => (count, receivers, emitters, taps),
            [count, receivers, emitters, taps] => (count, receivers, emitters, taps),
            _ => bail!("Data.IR has {} dimensions, and needs 3 or 4", shape.len()),
        };
        Ok(Self {
            convention,
            rate_hz: file.rate_hz()?,
            receiver_count,
            emitter_count,
            tap_count,
            is_emitter_last,
            taps,
            delays_samples: file.optional("Data.Delay")?,
            directions: file.emitter_positions(count, emitter_count)?,
            receivers: Receivers::of(file)?,
        })
    }

    pub fn count(&self) -> usize {
        self.directions.len()
    }

    pub fn duration_s(&self) -> f64 {
        self.tap_count as f64 / f64::from(self.rate_hz)
    }

    /// The first of the responses whose source is most nearly ahead.
    pub fn most_frontal(&self) -> usize {
        let angle_deg = |index: usize| self.directions[index].normalize_or(Vec3::X).angle_between(Vec3::X).to_degrees();
        (0..self.count()).min_by_key(|&index| angle_deg(index).round() as u32).unwrap_or(0)
    }

    /// One response, counted from 1, and what its channels are. `layout` overrules the file.
    pub(super) fn response(&self, number: Option<usize>, layout: Option<Layout>) -> Result<(Audio, Layout)> {
        let count = self.count();
        let number = number.unwrap_or(self.most_frontal() + 1);
        ensure!((1..=count).contains(&number), "`measurement` is {number}, and the file has 1 to {count}");
        let layout = layout.map_or_else(|| self.layout(), Ok)?;
        let kept_count = layout.kept_channels(self.receiver_count)?;
        let mut channels =
            (0..kept_count).map(|receiver| self.channel(number - 1, receiver)).collect::<Result<Vec<_>>>()?;
        let frames = channels.iter().map(Vec::len).max().unwrap_or(0);
        check_response_size(kept_count, frames as u64, self.rate_hz)?;
        for channel in &mut channels {
            channel.resize(frames, 0.0);
        }
        if let (Layout::Ambix, Receivers::Harmonics { is_n3d }) = (layout, self.receivers)
            && is_n3d.unwrap_or_else(|| seems_n3d(&channels))
        {
            for (acn, channel) in channels.iter_mut().enumerate() {
                let gain = ((2 * order_of(acn) + 1) as f32).sqrt().recip();
                for sample in channel {
                    *sample *= gain;
                }
            }
        }
        Ok((Audio { rate_hz: self.rate_hz, channels }, layout))
    }

    fn layout(&self) -> Result<Layout> {
        match (self.receivers, self.receiver_count) {
            (_, 1) => Ok(Layout::Mono),
            (_, 2) => Ok(Layout::Stereo),
            (Receivers::Fuma, _) => Ok(Layout::Fuma),
            (Receivers::Harmonics { .. }, _) => Ok(Layout::Ambix),
            (Receivers::Apart, count) => bail!(
                Unsupported,
                "its {count} receivers are the microphones of an array; encode them as ambisonics, or if they are, give \
                 the room's `layout`"
            ),
        }
    }

    fn channel(&self, index: usize, receiver: usize) -> Result<Vec<f32>> {
        /// Above any real sample, in any unit, and below netCDF's mark for missing data.
        const MAX_SAMPLE: f32 = 1e15;
        let (measurement, emitter) = (index / self.emitter_count, index % self.emitter_count);
        let start = (measurement * self.receiver_count + receiver) * self.emitter_count * self.tap_count;
        let (offset, step) =
            if self.is_emitter_last { (emitter, self.emitter_count) } else { (emitter * self.tap_count, 1) };
        let taps = self.taps[start + offset..].iter().step_by(step).take(self.tap_count).copied();
        ensure!(
            taps.clone().all(|tap| tap.abs() < MAX_SAMPLE),
            "measurement {} has samples that are not numbers",
            index + 1
        );
        let delay = self.delays_samples.as_ref().map_or(0.0, |delays| delays.at(&[measurement, receiver, emitter]));
        ensure!(
            f64::from(delay) < MAX_RESPONSE_S * f64::from(self.rate_hz),
            OverLimit,
            "Data.Delay is over the limit of {MAX_RESPONSE_S} s"
        );
        Ok(std::iter::repeat_n(0.0, delay.round() as usize).chain(taps).collect())
    }
}

impl Receivers {
    fn of(file: &File) -> Result<Self> {
        let stated = |name: &str| {
            let of_file = || Some(file.global_attribute(name).ok()??.to_ascii_lowercase());
            file.keyword("Data.IR", name).or_else(of_file)
        };
        let weights = stated("Normalization");
        if stated("ChannelOrdering").is_some_and(|order| order == "fuma") {
            return Ok(Self::Fuma);
        }
        let are_harmonics = weights.is_some()
            || file.keyword("ReceiverPosition", "Type").is_some_and(|name| name.contains("harmonic"))
            || file.optional("ReceiverPosition")?.is_some_and(|it| it.values.iter().all(|&value| value == 0.0));
        let is_n3d = weights.map(|weights| weights == "n3d");
        Ok(if are_harmonics { Self::Harmonics { is_n3d } } else { Self::Apart })
    }
}

/// In any sound field, the first order together has the energy of W with SN3D weights, and three times that with N3D.
fn seems_n3d(channels: &[Vec<f32>]) -> bool {
    channels[1..4].iter().map(|channel| energy(channel)).sum::<f32>() > 3f32.sqrt() * energy(&channels[0])
}

#[cfg(test)]
mod tests {
    use super::*;

    fn responses(bytes: &[u8]) -> RoomResponses {
        RoomResponses::read(&File::open(bytes).unwrap()).unwrap()
    }

    #[test]
    fn the_loudspeaker_ahead_is_played_with_its_delays_whichever_dimension_comes_last() {
        for bytes in
            [&include_bytes!("../../sofa/fixture/speakers.sofa")[..], include_bytes!("../../sofa/fixture/mimo.sofa")]
        {
            let channels = |number| responses(bytes).response(number, None).map(|(audio, _)| audio.channels);
            assert_eq!(channels(None).unwrap(), [[0.0, 2.0, 0.0, 0.0, 0.0], [0.0, 0.0, 0.0, 4.0, 0.0]]);
            assert_eq!(channels(Some(1)).unwrap(), [[0.0, 1.0, 0.0], [0.0, 3.0, 0.0]]);
            assert!(channels(Some(3)).unwrap_err().to_string().contains("1 to 2"));
        }
    }

    #[test]
    fn harmonics_in_n3d_become_ambix_and_a_radius_of_0_keeps_its_direction() {
        let field = responses(include_bytes!("../../sofa/fixture/field.sofa"));
        let (audio, layout) = field.response(None, None).unwrap();
        assert!(layout == Layout::Ambix && (audio.channels[1][0] - 1.0).abs() < 1e-6);
        assert!(field.directions[0].normalize().abs_diff_eq(Vec3::Y, 1e-6));
    }
}
