//! The real editor on a virtual X display, in a host that maps it late and only hides it, as Ardour does.

use std::collections::BTreeSet;
use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::thread;
use std::time::Duration;

use vst3::ComPtr;
use vst3::Steinberg::Linux::IEventHandlerTrait;
use vst3::Steinberg::Vst::ProcessModes_::kRealtime;
use vst3::Steinberg::Vst::{IEditControllerTrait, ViewType};
use vst3::Steinberg::{IPlugView, IPlugViewTrait, kPlatformTypeX11EmbedWindowID};
use x11rb::connection::Connection;
use x11rb::protocol::Event;
use x11rb::protocol::xproto::*;
use x11rb::protocol::xtest::ConnectionExt as _;
use x11rb::rust_connection::RustConnection;
use x11rb::{CURRENT_TIME, NONE};

use super::host::{Plugin, in_own_process, succeed, thread_names, wait_until};
use super::play_automated;

const SIZE: (u16, u16) = (1_200, 800);
const WALK_KEY: Keysym = b'w' as Keysym;
const CONTROL_KEY: Keysym = 0xFFE3;

struct Display(Child);

impl Display {
    fn start_for(test: &mut Command) -> Self {
        let mut server = Command::new("Xvfb");
        server.args(["-displayfd", "1", "-nolisten", "tcp", "-noreset", "-screen", "0", "1280x900x24"]);
        let server = server.stdout(Stdio::piped()).stderr(Stdio::null()).spawn();
        let mut server = Self(server.expect("this test needs Xvfb and Mesa's OpenGL"));
        let number = BufReader::new(server.0.stdout.take().unwrap()).lines().next().unwrap().unwrap();
        test.env("DISPLAY", format!(":{number}"));
        server
    }
}

impl Drop for Display {
    fn drop(&mut self) {
        // On SIGTERM, unlike SIGKILL, Xvfb removes its socket.
        unsafe { libc::kill(self.0.id() as i32, libc::SIGTERM) };
        self.0.wait().unwrap();
    }
}

struct HostWindow<'a> {
    plugin: &'a Plugin,
    view: ComPtr<IPlugView>,
    connection: RustConnection,
    parent: Window,
    editor: Window,
}

impl<'a> HostWindow<'a> {
    fn open(plugin: &'a Plugin) -> Self {
        let (connection, screen) = RustConnection::connect(None).unwrap();
        let root = connection.setup().roots[screen].root;
        let parent = connection.generate_id().unwrap();
        // With the redirect, the editor's window is mapped only when the host does it.
        let events = CreateWindowAux::new().event_mask(EventMask::SUBSTRUCTURE_REDIRECT | EventMask::KEY_PRESS);
        let class = WindowClass::INPUT_OUTPUT;
        connection.create_window(0, parent, root, 0, 0, SIZE.0, SIZE.1, 0, class, 0, &events).unwrap().check().unwrap();
        let view = unsafe { ComPtr::from_raw(plugin.controller.createView(ViewType::kEditor)) }.unwrap();
        unsafe {
            succeed(view.setFrame(plugin.strict_handler.as_com_ref().unwrap().as_ptr()));
            succeed(view.attached(parent as usize as *mut _, kPlatformTypeX11EmbedWindowID));
        }
        thread::sleep(Duration::from_millis(200));
        let editor = connection.query_tree(parent).unwrap().reply().unwrap().children[0];
        connection.map_window(editor).unwrap();
        let window = Self { plugin, view, connection, parent, editor };
        window.show();
        window
    }

    fn show(&self) {
        self.connection.map_window(self.parent).unwrap().check().unwrap();
        self.connection.set_input_focus(InputFocus::NONE, self.editor, CURRENT_TIME).unwrap().check().unwrap();
        self.run_until("the editor paints", || {
            let image = self.connection.get_image(ImageFormat::Z_PIXMAP, self.parent, 0, 0, 400, 50, !0).unwrap();
            // Smoothed text has hundreds of colours.
            image.reply().unwrap().data.chunks(4).collect::<BTreeSet<_>>().len() > 50
        });
    }

    /// The host's run loop.
    fn run_until(&self, what: &str, mut is_so: impl FnMut() -> bool) {
        wait_until(
            || what.to_owned(),
            || {
                let watched = self.plugin.strict_handler.record().watched.clone();
                for (handler, fd) in watched {
                    if unsafe { libc::poll(&mut libc::pollfd { fd, events: libc::POLLIN, revents: 0 }, 1, 0) } > 0 {
                        unsafe { handler.onFDIsSet(fd) };
                    }
                }
                is_so()
            },
        );
    }

    fn keycode(&self, keysym: Keysym) -> Keycode {
        let keysym_of = |code| self.connection.get_keyboard_mapping(code, 1).unwrap().reply().unwrap().keysyms[0];
        (self.connection.setup().min_keycode..).find(|&code| keysym_of(code) == keysym).unwrap()
    }

    /// Presses or releases a key on the server's own keyboard, since the editor asks that which keys are down.
    fn send_key(&self, event_type: u8, keysym: Keysym) {
        self.connection.xtest_fake_input(event_type, self.keycode(keysym), 0, NONE, 0, 0, 0).unwrap().check().unwrap();
    }

    fn start_walking(&self) {
        let edit_count = self.plugin.strict_handler.record().edit_count;
        self.send_key(KEY_PRESS_EVENT, WALK_KEY);
        self.run_until("the walk is recorded", || self.plugin.strict_handler.record().edit_count > edit_count + 2);
        assert!(!self.plugin.strict_handler.record().open_gestures.is_empty());
    }

    fn check_keys_reach_the_host(&self) {
        let plain = KeyButMask::default();
        let keys = [(b' '.into(), plain), (CONTROL_KEY, plain), (b's'.into(), KeyButMask::CONTROL)];
        for event_type in [KEY_PRESS_EVENT, KEY_RELEASE_EVENT] {
            for (keysym, _) in keys {
                self.send_key(event_type, keysym);
            }
        }
        let mut heard = Vec::new();
        self.run_until("the host gets its keys", || {
            if let Some(Event::KeyPress(press)) = self.connection.poll_for_event().unwrap() {
                heard.push((press.detail, press.state));
            }
            heard.len() == keys.len()
        });
        assert_eq!(heard, keys.map(|(keysym, state)| (self.keycode(keysym), state)), "and not the walk's");
    }
}

/// Ends the audio thread even if the test fails.
struct StopOnDrop<'a>(&'a AtomicBool);

impl Drop for StopOnDrop<'_> {
    fn drop(&mut self) {
        self.0.store(true, Relaxed);
    }
}

#[test]
fn the_editor_paints_records_passes_keys_and_leaves_nothing_behind() {
    in_own_process(Display::start_for, |module| {
        let plugin = module.insert();
        let is_over = AtomicBool::new(false);
        plugin.activate(48_000.0, kRealtime);
        thread::scope(|scope| {
            scope.spawn(|| {
                for block in (0..).take_while(|_| !is_over.load(Relaxed)) {
                    play_automated(&plugin, block);
                    thread::sleep(Duration::from_millis(5));
                }
            });
            let _stop = StopOnDrop(&is_over);
            for _ in 0..2 {
                let window = HostWindow::open(&plugin);
                window.start_walking();
                window.send_key(KEY_RELEASE_EVENT, WALK_KEY);
                window.run_until("the walk ends", || plugin.strict_handler.record().open_gestures.is_empty());
                window.check_keys_reach_the_host();

                window.start_walking();
                window.connection.unmap_window(window.parent).unwrap().check().unwrap();
                window.run_until("hiding ends the gesture", || plugin.strict_handler.record().open_gestures.is_empty());
                let is_the_editors = |name: &String| ["roomwalk-view\n", "roomwalk-paint\n"].contains(&name.as_str());
                window.run_until("its threads end", || !thread_names().iter().any(is_the_editors));

                window.send_key(KEY_RELEASE_EVENT, WALK_KEY);
                window.show();
                window.start_walking();
                succeed(unsafe { window.view.removed() });
                assert!(plugin.strict_handler.record().open_gestures.is_empty(), "closing ends the gesture");
                window.send_key(KEY_RELEASE_EVENT, WALK_KEY);
            }
        });
    });
}
