//! Wakes a Linux host's main thread, through a socket that its run loop watches.

use std::io::{Read, Write};
use std::os::fd::AsRawFd;
use std::os::unix::net::UnixStream;
use std::rc::Rc;
use std::sync::Arc;

use vst3::Steinberg::Linux::{FileDescriptor, IEventHandler, IEventHandlerTrait, IRunLoop, IRunLoopTrait};
use vst3::Steinberg::kResultOk;
use vst3::{Class, ComPtr, ComWrapper};

use super::handler::Waker;

struct EventHandler {
    socket: Arc<UnixStream>,
    on_wake: Rc<dyn Fn()>,
}

impl Class for EventHandler {
    type Interfaces = (IEventHandler,);
}

impl IEventHandlerTrait for EventHandler {
    unsafe fn onFDIsSet(&self, _: FileDescriptor) {
        while matches!((&*self.socket).read(&mut [0; 256]), Ok(1..)) {}
        // The host may close the window from within the call, which releases this handler.
        let on_wake = Rc::clone(&self.on_wake);
        on_wake();
    }
}

/// An event handler's registration with the run loop, which lasts until this is dropped.
pub struct Registration {
    run_loop: ComPtr<IRunLoop>,
    handler: ComPtr<IEventHandler>,
}

impl Registration {
    /// The waker has `on_wake` run on the main thread, and never blocks.
    pub fn new(run_loop: ComPtr<IRunLoop>, on_wake: impl Fn() + 'static) -> Option<(Self, Waker)> {
        let (watched, written) = UnixStream::pair().ok()?;
        watched.set_nonblocking(true).and_then(|()| written.set_nonblocking(true)).ok()?;
        let watched = Arc::new(watched);
        let handler = EventHandler { socket: Arc::clone(&watched), on_wake: Rc::new(on_wake) };
        let handler = ComWrapper::new(handler).to_com_ptr::<IEventHandler>()?;
        // SAFETY: both stay valid until the handler is unregistered.
        if unsafe { run_loop.registerEventHandler(handler.as_ptr(), watched.as_raw_fd()) } != kResultOk {
            return None;
        }
        let wake = move || {
            // The other end is kept open, since writing to a closed one raises a signal that hosts may not expect.
            let _open = &watched;
            // If the socket is full, a wake is pending already.
            let _ = (&written).write(&[0]);
        };
        Some((Self { run_loop, handler }, Arc::new(wake)))
    }
}

impl Drop for Registration {
    fn drop(&mut self) {
        // SAFETY: it was registered with this run loop.
        unsafe { self.run_loop.unregisterEventHandler(self.handler.as_ptr()) };
    }
}
