//! A thin class around the framework's, which mends three things in nice-plug 0.4.2 and forwards the rest.
//!
//! - It learns of an offline render one `setupProcessing` late, and never from a block, which is where Ardour says it.
//! - It answers with an invented speaker arrangement for 16 channels, so that JUCE hosts refuse the Bus.
//! - It reports no tail until a block has been processed.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};

use nice_plug::prelude::Vst3Plugin;
use nice_plug::wrapper::vst3::Wrapper;
use vst3::Class;
use vst3::Steinberg::Vst::ChannelContext::{IInfoListener, IInfoListenerTrait};
use vst3::Steinberg::Vst::*;
use vst3::Steinberg::{
    FIDString, FUnknown, IBStream, IPlugView, IPluginBaseTrait, TBool, TUID, int16, int32, kInvalidArgument, kResultOk,
    tresult, uint32,
};

use crate::plugin::effect::NEWEST_INSTANCE;
use crate::plugin::{Instance, Kind};

// The enumeration is signed on Windows only.
#[allow(clippy::unnecessary_cast)]
const OFFLINE: int32 = ProcessModes_::kOffline as int32;

pub struct Component<P: Vst3Plugin> {
    wrapper: Wrapper<P>,
    instance: Arc<Instance>,
    is_set_up_offline: AtomicBool,
    /// What the host last asked of the Bus, indexed by direction: input, output.
    arrangements: [AtomicU64; 2],
}

impl<P: Vst3Plugin> Component<P> {
    pub fn new() -> Option<Self> {
        let wrapper = Wrapper::new();
        Some(Self {
            wrapper,
            instance: NEWEST_INSTANCE.take().upgrade()?,
            is_set_up_offline: AtomicBool::new(false),
            arrangements: [SpeakerArr::kAmbi3rdOrderACN; 2].map(AtomicU64::new),
        })
    }
}

impl<P: Vst3Plugin> Class for Component<P> {
    type Interfaces =
        (IComponent, IEditController, IAudioProcessor, IProcessContextRequirements, IUnitInfo, IInfoListener);
}

/// Implements methods of an interface by calling the framework's.
macro_rules! forward {
    ($interface:ident: $(fn $method:ident($($argument:ident: $type:ty),*) -> $answer:ty;)+) => {$(
        unsafe fn $method(&self, $($argument: $type),*) -> $answer {
            unsafe { $interface::$method(&self.wrapper, $($argument),*) }
        }
    )+};
}

impl<P: Vst3Plugin> IAudioProcessorTrait for Component<P> {
    unsafe fn setBusArrangements(
        &self,
        inputs: *mut SpeakerArrangement,
        input_count: int32,
        outputs: *mut SpeakerArrangement,
        output_count: int32,
    ) -> tresult {
        let result = unsafe { self.wrapper.setBusArrangements(inputs, input_count, outputs, output_count) };
        // The framework accepts only one of each.
        if result == kResultOk {
            self.arrangements[0].store(unsafe { *inputs }, Relaxed);
            self.arrangements[1].store(unsafe { *outputs }, Relaxed);
        }
        result
    }

    unsafe fn getBusArrangement(
        &self,
        direction: BusDirection,
        index: int32,
        answer: *mut SpeakerArrangement,
    ) -> tresult {
        if self.instance.kind == Kind::Insert {
            return unsafe { self.wrapper.getBusArrangement(direction, index, answer) };
        }
        match self.arrangements.get(direction as usize) {
            Some(arrangement) if index == 0 && !answer.is_null() => {
                unsafe { answer.write(arrangement.load(Relaxed)) };
                kResultOk
            }
            _ => kInvalidArgument,
        }
    }

    unsafe fn setupProcessing(&self, setup: *mut ProcessSetup) -> tresult {
        let is_offline = unsafe { setup.as_ref() }.is_some_and(|setup| setup.processMode == OFFLINE);
        self.is_set_up_offline.store(is_offline, Relaxed);
        // The first call only tells the framework the mode for the next.
        unsafe { self.wrapper.setupProcessing(setup) };
        unsafe { self.wrapper.setupProcessing(setup) }
    }

    unsafe fn process(&self, data: *mut ProcessData) -> tresult {
        let is_offline = unsafe { data.as_ref() }.is_some_and(|data| data.processMode == OFFLINE);
        self.instance.set_offline(is_offline || self.is_set_up_offline.load(Relaxed));
        unsafe { self.wrapper.process(data) }
    }

    unsafe fn getTailSamples(&self) -> uint32 {
        self.instance.tail_frames().unwrap_or(kInfiniteTail)
    }

    forward! { IAudioProcessorTrait:
        fn canProcessSampleSize(size: int32) -> tresult;
        fn getLatencySamples() -> uint32;
        fn setProcessing(state: TBool) -> tresult;
    }
}

impl<P: Vst3Plugin> IPluginBaseTrait for Component<P> {
    forward! { IPluginBaseTrait:
        fn initialize(context: *mut FUnknown) -> tresult;
        fn terminate() -> tresult;
    }
}

impl<P: Vst3Plugin> IComponentTrait for Component<P> {
    forward! { IComponentTrait:
        fn getControllerClassId(id: *mut TUID) -> tresult;
        fn setIoMode(mode: IoMode) -> tresult;
        fn getBusCount(media: MediaType, direction: BusDirection) -> int32;
        fn getBusInfo(media: MediaType, direction: BusDirection, index: int32, info: *mut BusInfo) -> tresult;
        fn getRoutingInfo(input: *mut RoutingInfo, output: *mut RoutingInfo) -> tresult;
        fn activateBus(media: MediaType, direction: BusDirection, index: int32, state: TBool) -> tresult;
        fn setActive(state: TBool) -> tresult;
        fn setState(stream: *mut IBStream) -> tresult;
        fn getState(stream: *mut IBStream) -> tresult;
    }
}

impl<P: Vst3Plugin> IEditControllerTrait for Component<P> {
    forward! { IEditControllerTrait:
        fn setComponentState(stream: *mut IBStream) -> tresult;
        fn setState(stream: *mut IBStream) -> tresult;
        fn getState(stream: *mut IBStream) -> tresult;
        fn getParameterCount() -> int32;
        fn getParameterInfo(index: int32, info: *mut ParameterInfo) -> tresult;
        fn getParamStringByValue(id: ParamID, value: ParamValue, text: *mut String128) -> tresult;
        fn getParamValueByString(id: ParamID, text: *mut TChar, value: *mut ParamValue) -> tresult;
        fn normalizedParamToPlain(id: ParamID, value: ParamValue) -> ParamValue;
        fn plainParamToNormalized(id: ParamID, value: ParamValue) -> ParamValue;
        fn getParamNormalized(id: ParamID) -> ParamValue;
        fn setParamNormalized(id: ParamID, value: ParamValue) -> tresult;
        fn setComponentHandler(handler: *mut IComponentHandler) -> tresult;
        fn createView(name: FIDString) -> *mut IPlugView;
    }
}

impl<P: Vst3Plugin> IProcessContextRequirementsTrait for Component<P> {
    forward! { IProcessContextRequirementsTrait:
        fn getProcessContextRequirements() -> uint32;
    }
}

impl<P: Vst3Plugin> IUnitInfoTrait for Component<P> {
    forward! { IUnitInfoTrait:
        fn getUnitCount() -> int32;
        fn getUnitInfo(index: int32, info: *mut UnitInfo) -> tresult;
        fn getProgramListCount() -> int32;
        fn getProgramListInfo(index: int32, info: *mut ProgramListInfo) -> tresult;
        fn getProgramName(list: ProgramListID, index: int32, name: *mut String128) -> tresult;
        fn getProgramInfo(list: ProgramListID, index: int32, attribute: CString, value: *mut String128) -> tresult;
        fn hasProgramPitchNames(list: ProgramListID, index: int32) -> tresult;
        fn getProgramPitchName(list: ProgramListID, index: int32, pitch: int16, name: *mut String128) -> tresult;
        fn getSelectedUnit() -> UnitID;
        fn selectUnit(id: UnitID) -> tresult;
        fn getUnitByBus(media: MediaType, direction: BusDirection, bus: int32, channel: int32, id: *mut UnitID) -> tresult;
        fn setUnitProgramData(list: int32, index: int32, data: *mut IBStream) -> tresult;
    }
}

impl<P: Vst3Plugin> IInfoListenerTrait for Component<P> {
    forward! { IInfoListenerTrait:
        fn setChannelContextInfos(list: *mut IAttributeList) -> tresult;
    }
}
