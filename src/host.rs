//! A CLAP host just large enough to run the built plugin: for `render --plugin`, and for tests.

use std::collections::VecDeque;
use std::ffi::CString;
use std::ops::Range;
use std::path::Path;

use clack_extensions::latency::PluginLatency;
use clack_extensions::params::{ParamInfoBuffer, PluginParams};
use clack_extensions::render::{PluginRender, RenderMode};
use clack_extensions::state::PluginState;
use clack_extensions::tail::{PluginTail, TailLength};
use clack_host::events::event_types::{NoteOnEvent, ParamValueEvent, TransportEvent, TransportFlags};
use clack_host::extensions::{Extension, PluginExtensionSide};
use clack_host::prelude::*;
use clack_host::process::PluginAudioProcessor;
use clack_host::utils::{BeatTime, SecondsTime};

use crate::error::{Context, bail, error};
use crate::{Error, Result};

/// A loaded library of plugins.
#[derive(Clone)]
pub struct Bundle(PluginEntry);

impl Bundle {
    /// The plugins in this very program, so that a test's allocator sees what they do.
    pub fn built_in() -> Result<Self> {
        // SAFETY: both types are CLAP's `clap_plugin_entry`, and this one is the framework's valid entry.
        unsafe { PluginEntry::load_from_raw(&*(&raw const crate::wrapper::clap_entry).cast(), c"built-in") }
            .map(Self)
            .map_err(Error::from_cause)
    }

    pub fn load(path: &Path) -> Result<Self> {
        // A bare name would be looked for in the system's library folders.
        let absolute = path.canonicalize().in_file(path)?;
        // SAFETY: loading a library runs its code, which is what naming a plugin asks for.
        unsafe { PluginEntry::load(absolute) }
            .map(Self)
            .within("this is not a CLAP plugin for this system")
            .in_file(path)
    }
}

/// How a plugin is run.
#[derive(Clone, Copy)]
pub struct Activation {
    pub rate_hz: u32,
    pub max_block_frames: usize,
    pub is_offline: bool,
}

/// One instance, with one input and one output port of `channel_count` channels.
pub struct HostedPlugin {
    processor: Option<PluginAudioProcessor<()>>,
    instance: PluginInstance<()>,
    ports: [AudioPorts; 2],
    /// Inputs, then outputs.
    buffers: [Vec<Vec<f32>>; 2],
    events: EventBuffer,
    /// Frames, parameters and values, in order of time.
    automation: VecDeque<(i64, ClapId, f64)>,
    rate_hz: u32,
    /// Where the transport is. It always plays.
    pub timeline_frame: i64,
    /// The transport's loop. At its end the transport returns to its start, at most once in a block.
    pub looped_frames: Option<Range<i64>>,
}

impl HostedPlugin {
    pub fn new(bundle: &Bundle, plugin_id: &str, channel_count: usize) -> Result<Self> {
        let host = HostInfo::new("Roomwalk", "Roomwalk", "", env!("CARGO_PKG_VERSION")).map_err(Error::from_cause)?;
        let id = CString::new(plugin_id).map_err(Error::from_cause)?;
        let instance = PluginInstance::new(|_| (), |_| (), &bundle.0, &id, &host).within(plugin_id)?;
        Ok(Self {
            processor: None,
            instance,
            ports: [(); 2].map(|()| AudioPorts::with_capacity(channel_count, 1)),
            buffers: [(); 2].map(|()| vec![Vec::new(); channel_count]),
            events: EventBuffer::with_capacity(256),
            automation: VecDeque::new(),
            rate_hz: 0,
            timeline_frame: 0,
            looped_frames: None,
        })
    }

    fn extension<E: Extension<ExtensionSide = PluginExtensionSide>>(&self) -> Result<E> {
        let extension = self.instance.plugin_shared_handle().get_extension();
        extension.ok_or_else(|| error!("the plugin lacks {}", std::any::type_name::<E>()))
    }

    pub fn load_state(&mut self, mut state: &[u8]) -> Result<()> {
        self.extension::<PluginState>()?.load(&self.instance.plugin_handle(), &mut state).map_err(Error::from_cause)
    }

    pub fn save_state(&mut self) -> Result<Vec<u8>> {
        let mut state = Vec::new();
        self.extension::<PluginState>()?.save(&self.instance.plugin_handle(), &mut state).map_err(Error::from_cause)?;
        Ok(state)
    }

    /// Activates the plugin, deactivating it first if need be.
    pub fn activate(&mut self, Activation { rate_hz, max_block_frames, is_offline }: Activation) -> Result<()> {
        self.deactivate();
        let mode = if is_offline { RenderMode::Offline } else { RenderMode::Realtime };
        self.extension::<PluginRender>()?.set(&self.instance.plugin_handle(), mode).map_err(Error::from_cause)?;
        let configuration = PluginAudioConfiguration {
            sample_rate: rate_hz.into(),
            min_frames_count: 1,
            max_frames_count: max_block_frames as u32,
        };
        self.processor = Some(self.instance.activate(|_, _| (), configuration).map_err(Error::from_cause)?.into());
        for channel in self.buffers.iter_mut().flatten() {
            channel.resize(max_block_frames, 0.0);
        }
        self.rate_hz = rate_hz;
        self.timeline_frame = 0;
        Ok(())
    }

    fn deactivate(&mut self) {
        if let Some(processor) = self.processor.take() {
            self.instance.deactivate(processor.into_stopped());
        }
    }

    pub fn reset(&mut self) {
        if let Some(processor) = &mut self.processor {
            processor.reset();
        }
        self.timeline_frame = 0;
    }

    fn parameter(&mut self, name: &str) -> Result<(ClapId, f64)> {
        let params = self.extension::<PluginParams>()?;
        let plugin = self.instance.plugin_handle();
        let mut buffer = ParamInfoBuffer::new();
        let named = |index| {
            let info = params.get_info(&plugin, index, &mut buffer).filter(|info| info.name == name.as_bytes())?;
            Some((info.id, info.max_value))
        };
        (0..params.count(&plugin)).find_map(named).ok_or("there is no such parameter").within(name)
    }

    /// Sets a parameter to a normalized value when the transport gets to `frame`.
    pub fn automate(&mut self, name: &str, frame: i64, normalized: f64) -> Result<()> {
        let (id, max_value) = self.parameter(name)?;
        let index = self.automation.partition_point(|&(earlier, ..)| earlier <= frame);
        self.automation.insert(index, (frame, id, normalized * max_value));
        Ok(())
    }

    /// Sets a parameter as if `text` were typed into it, at the start of the next block.
    pub fn set_parameter(&mut self, name: &str, text: &str) -> Result<()> {
        let (id, max_value) = self.parameter(name)?;
        let typed = CString::new(text).map_err(Error::from_cause)?;
        let value = self.extension::<PluginParams>()?.text_to_value(&self.instance.plugin_handle(), id, &typed);
        let Some(value) = value else { bail!("`{name}` cannot be `{text}`") };
        self.automate(name, self.timeline_frame, value / max_value)
    }

    /// Plays a note at the start of the next block.
    pub fn play_note(&mut self, note: u8, velocity: f64) {
        self.events.push(&NoteOnEvent::new(0, Pckn::new(0u16, 0u16, u16::from(note), 0u32), velocity));
    }

    /// One block, as long as the first output. Channels that are not given are silent, or dropped.
    pub fn process(&mut self, inputs: &[&[f32]], outputs: &mut [&mut [f32]]) -> Result<()> {
        let frames = outputs.first().map_or(0, |output| output.len());
        let transport = self.transport(0, self.timeline_frame);
        let (start, end) = (self.timeline_frame, self.timeline_frame + frames as i64);
        while let Some((frame, id, value)) = self.automation.pop_front_if(|(frame, ..)| *frame < end) {
            self.events.push(&ParamValueEvent::new((frame - start).max(0) as u32, id, Pckn::match_all(), value));
        }
        self.timeline_frame = end;
        if let Some(looped) = self.looped_frames.as_ref().filter(|looped| (start..end).contains(&looped.end)) {
            self.events.push(&self.transport((looped.end - start) as u32, looped.start));
            self.events.sort();
            self.timeline_frame = looped.start + end - looped.end;
        }
        let Some(processor) = &mut self.processor else { bail!("the plugin is not active") };
        let [input_ports, output_ports] = &mut self.ports;
        let [input_buffers, output_buffers] = &mut self.buffers;
        for (channel, buffer) in input_buffers.iter_mut().enumerate() {
            match inputs.get(channel) {
                Some(input) => buffer[..frames].copy_from_slice(input),
                None => buffer[..frames].fill(0.0),
            }
        }
        let channels = AudioPortBufferType::f32_input_only(
            input_buffers.iter_mut().map(|buffer| InputChannel::variable(&mut buffer[..frames])),
        );
        let input_audio = input_ports.with_input_buffers([AudioPortBuffer { latency: 0, channels }]);
        let channels =
            AudioPortBufferType::f32_output_only(output_buffers.iter_mut().map(|buffer| &mut buffer[..frames]));
        let mut output_audio = output_ports.with_output_buffers([AudioPortBuffer { latency: 0, channels }]);
        let input_events = self.events.as_input();
        let mut output_events = OutputEvents::void();
        (processor.ensure_processing_started().map_err(Error::from_cause)?)
            .process(&input_audio, &mut output_audio, &input_events, &mut output_events, None, Some(&transport))
            .within("the plugin cannot play the scene whole; render it without --plugin to learn why")?;
        for (output, buffer) in outputs.iter_mut().zip(output_buffers.iter()) {
            output.copy_from_slice(&buffer[..frames]);
        }
        self.events.clear();
        Ok(())
    }

    fn transport(&self, block_frame: u32, timeline_frame: i64) -> TransportEvent {
        TransportEvent {
            header: EventHeader::new_core(block_frame, clack_host::events::EventFlags::empty()),
            flags: TransportFlags::HAS_SECONDS_TIMELINE | TransportFlags::HAS_TEMPO | TransportFlags::IS_PLAYING,
            song_pos_seconds: SecondsTime::from_float(timeline_frame as f64 / f64::from(self.rate_hz)),
            song_pos_beats: BeatTime::default(),
            tempo: 120.0,
            tempo_inc: 0.0,
            loop_start_beats: BeatTime::default(),
            loop_end_beats: BeatTime::default(),
            loop_start_seconds: SecondsTime::default(),
            loop_end_seconds: SecondsTime::default(),
            bar_start: BeatTime::default(),
            bar_number: 0,
            time_signature_numerator: 0,
            time_signature_denominator: 0,
        }
    }

    pub fn latency_frames(&mut self) -> usize {
        self.extension::<PluginLatency>().map_or(0, |latency| latency.get(&self.instance.plugin_handle()) as usize)
    }

    /// Zero if the plugin says that it never ends.
    pub fn tail_frames(&mut self) -> usize {
        let tail = self.extension::<PluginTail>().ok().zip(self.processor.as_mut());
        match tail.map(|(tail, processor)| tail.get(&processor.plugin_handle())) {
            Some(TailLength::Finite(frames)) => frames as usize,
            _ => 0,
        }
    }
}

impl Drop for HostedPlugin {
    fn drop(&mut self) {
        self.deactivate();
    }
}
