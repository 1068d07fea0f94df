//! The objects that a VST3 host hands to a plugin.

use std::cell::{Cell, RefCell};
use std::collections::BTreeSet;
use std::ffi::c_void;
use std::sync::{Mutex, MutexGuard};
use std::thread::{self, ThreadId};

use vst3::Steinberg::Linux::*;
use vst3::Steinberg::Vst::*;
use vst3::Steinberg::*;
use vst3::{Class, ComPtr, ComRef, ComWrapper};

/// What a plugin has told the host.
#[derive(Default)]
pub struct Record {
    /// Each breach of the rules. A panic could not cross the plugin's frames.
    pub violations: Vec<String>,
    pub open_gestures: BTreeSet<ParamID>,
    pub edit_count: usize,
    pub restart_flags: int32,
    pub watched: Vec<(ComPtr<IEventHandler>, FileDescriptor)>,
}

/// The component handler, the view's frame and the run loop, all of them for the thread that makes it.
pub struct StrictHandler {
    main_thread: ThreadId,
    record: Mutex<Record>,
}

impl StrictHandler {
    pub fn new() -> ComWrapper<Self> {
        ComWrapper::new(Self { main_thread: thread::current().id(), record: Mutex::default() })
    }

    pub fn record(&self) -> MutexGuard<'_, Record> {
        self.record.lock().unwrap()
    }

    /// `act` notes the call, and says whether it was in order.
    fn check(&self, call: &str, act: impl FnOnce(&mut Record) -> bool) -> tresult {
        let mut record = self.record();
        if thread::current().id() != self.main_thread {
            record.violations.push(format!("{call} came from the thread {:?}", thread::current().name()));
        }
        if !act(&mut record) {
            record.violations.push(format!("{call} was out of order"));
        }
        kResultOk
    }
}

impl Class for StrictHandler {
    type Interfaces = (IComponentHandler, IPlugFrame, IRunLoop);
}

impl IComponentHandlerTrait for StrictHandler {
    unsafe fn beginEdit(&self, id: ParamID) -> tresult {
        self.check("beginEdit", |record| record.open_gestures.insert(id))
    }

    unsafe fn performEdit(&self, id: ParamID, value: ParamValue) -> tresult {
        self.check("performEdit", |record| {
            record.edit_count += 1;
            record.open_gestures.contains(&id) && (0.0..=1.0).contains(&value)
        })
    }

    unsafe fn endEdit(&self, id: ParamID) -> tresult {
        self.check("endEdit", |record| record.open_gestures.remove(&id))
    }

    unsafe fn restartComponent(&self, flags: int32) -> tresult {
        self.check("restartComponent", |record| {
            record.restart_flags |= flags;
            true
        })
    }
}

impl IPlugFrameTrait for StrictHandler {
    unsafe fn resizeView(&self, view: *mut IPlugView, size: *mut ViewRect) -> tresult {
        self.check("resizeView", |_| true);
        unsafe { ComRef::from_raw_unchecked(view).onSize(size) }
    }
}

impl IRunLoopTrait for StrictHandler {
    unsafe fn registerEventHandler(&self, handler: *mut IEventHandler, descriptor: FileDescriptor) -> tresult {
        self.check("registerEventHandler", |record| {
            record.watched.push((unsafe { ComRef::from_raw_unchecked(handler) }.to_com_ptr(), descriptor));
            true
        })
    }

    unsafe fn unregisterEventHandler(&self, handler: *mut IEventHandler) -> tresult {
        self.check("unregisterEventHandler", |record| {
            record.watched.extract_if(.., |(watched, _)| watched.as_ptr() == handler).count() == 1
        })
    }

    unsafe fn registerTimer(&self, _: *mut ITimerHandler, _: TimerInterval) -> tresult {
        kNotImplemented
    }

    unsafe fn unregisterTimer(&self, _: *mut ITimerHandler) -> tresult {
        kNotImplemented
    }
}

/// One parameter's points in a block: frames and values.
pub struct Lane(pub ParamID, pub Vec<(int32, ParamValue)>);

impl Class for Lane {
    type Interfaces = (IParamValueQueue,);
}

impl IParamValueQueueTrait for Lane {
    unsafe fn getParameterId(&self) -> ParamID {
        self.0
    }

    unsafe fn getPointCount(&self) -> int32 {
        self.1.len() as int32
    }

    unsafe fn getPoint(&self, index: int32, frame: *mut int32, value: *mut ParamValue) -> tresult {
        unsafe { (*frame, *value) = self.1[index as usize] };
        kResultOk
    }

    unsafe fn addPoint(&self, _: int32, _: ParamValue, _: *mut int32) -> tresult {
        kNotImplemented
    }
}

pub struct Lanes(Vec<ComPtr<IParamValueQueue>>);

impl Lanes {
    pub fn of(lanes: Vec<Lane>) -> ComPtr<IParameterChanges> {
        let lanes = lanes.into_iter().map(|lane| ComWrapper::new(lane).to_com_ptr().unwrap());
        ComWrapper::new(Self(lanes.collect())).to_com_ptr().unwrap()
    }
}

impl Class for Lanes {
    type Interfaces = (IParameterChanges,);
}

impl IParameterChangesTrait for Lanes {
    unsafe fn getParameterCount(&self) -> int32 {
        self.0.len() as int32
    }

    unsafe fn getParameterData(&self, index: int32) -> *mut IParamValueQueue {
        self.0[index as usize].as_ptr()
    }

    unsafe fn addParameterData(&self, _: *const ParamID, _: *mut int32) -> *mut IParamValueQueue {
        std::ptr::null_mut()
    }
}

/// A stream that cannot seek, and gives few bytes at a time, as a host's may.
#[derive(Default)]
pub struct Stream {
    pub bytes: RefCell<Vec<u8>>,
    position: Cell<usize>,
}

impl Class for Stream {
    type Interfaces = (IBStream,);
}

impl IBStreamTrait for Stream {
    unsafe fn read(&self, buffer: *mut c_void, wanted: int32, given: *mut int32) -> tresult {
        let rest = &self.bytes.borrow()[self.position.get()..];
        let count = rest.len().min(wanted as usize).min(100);
        unsafe { buffer.cast::<u8>().copy_from(rest.as_ptr(), count) };
        unsafe { *given = count as int32 };
        self.position.update(|position| position + count);
        kResultOk
    }

    unsafe fn write(&self, buffer: *mut c_void, count: int32, taken: *mut int32) -> tresult {
        self.bytes.borrow_mut().extend(unsafe { std::slice::from_raw_parts(buffer.cast::<u8>(), count as usize) });
        unsafe { *taken = count };
        kResultOk
    }

    unsafe fn seek(&self, _: int64, _: int32, _: *mut int64) -> tresult {
        kNotImplemented
    }

    unsafe fn tell(&self, _: *mut int64) -> tresult {
        kNotImplemented
    }
}
