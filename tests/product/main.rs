//! The built program and the built plugin, from outside. One binary, so that they are linked once.

#[path = "../../src/testing/allocation_trap.rs"]
mod allocation_trap;
mod cli;
mod hosted;
mod vst3;

use std::env::consts::{DLL_PREFIX, DLL_SUFFIX};
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use serde_json::Value;
use tempfile::TempDir;

/// The library that `cargo xtask bundle` renames, as built for these tests.
fn built_plugin() -> PathBuf {
    std::env::current_exe().unwrap().with_file_name(format!("{DLL_PREFIX}roomwalk{DLL_SUFFIX}"))
}

/// The CLI in a folder of its own, which is also where it caches.
struct Roomwalk(TempDir);

impl Roomwalk {
    fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn program(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        command.current_dir(self.0.path()).env("ROOMWALK_CACHE", self.path("cache"));
        command
    }

    fn command(&self, arguments: &[&str]) -> Command {
        let mut command = self.program(env!("CARGO_BIN_EXE_roomwalk"));
        command.args(arguments);
        command
    }

    /// The CLI with the limits and ignored signals that the shell commands in `setup` leave it.
    #[cfg(unix)]
    fn command_after(&self, setup: &str, arguments: &[&str]) -> Command {
        let mut shell = self.program("sh");
        shell.args(["-c", &format!(r#"{setup}; exec "$0" "$@""#), env!("CARGO_BIN_EXE_roomwalk")]).args(arguments);
        shell
    }

    fn call(&self, arguments: &[&str]) -> Output {
        self.command(arguments).output().unwrap()
    }

    /// What a call that ends with `status` prints on stderr.
    fn messages(&self, arguments: &[&str], status: i32) -> String {
        let output = self.call(arguments);
        let messages = String::from_utf8(output.stderr).unwrap();
        assert_eq!(output.status.code(), Some(status), "{arguments:?}: {messages}");
        messages
    }

    fn run(&self, arguments: &[&str]) -> String {
        let output = self.call(arguments);
        assert!(output.status.success(), "{arguments:?}: {}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap()
    }

    fn write_json(&self, name: &str, document: &Value) {
        std::fs::write(self.path(name), document.to_string()).unwrap();
    }

    /// Half a second of noise at 48 kHz.
    fn write_noise(&self, name: &str, channels: u16) {
        let spec = hound::WavSpec {
            channels,
            sample_rate: 48_000,
            bits_per_sample: 32,
            sample_format: hound::SampleFormat::Float,
        };
        let mut writer = hound::WavWriter::create(self.path(name), spec).unwrap();
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..24_000 * u32::from(channels) {
            writer.write_sample(random.f32() - 0.5).unwrap();
        }
    }

    /// The interleaved samples that a command writes.
    fn audio(&self, arguments: &[&str]) -> Vec<f32> {
        self.run(&[arguments, &["-o", "out.wav"]].concat());
        read_wav(&self.path("out.wav"))
    }
}

fn read_wav(path: &Path) -> Vec<f32> {
    hound::WavReader::open(path).unwrap().into_samples().map(Result::unwrap).collect()
}

fn energy(signal: impl IntoIterator<Item = f32>) -> f64 {
    signal.into_iter().map(|sample| f64::from(sample).powi(2)).sum()
}

fn residual_db(actual: &[f32], expected: &[f32]) -> f64 {
    assert_eq!(actual.len(), expected.len());
    let reference = energy(expected.iter().copied());
    assert!(reference > 0.0, "the reference is silent");
    10.0 * (energy(actual.iter().zip(expected).map(|(a, b)| a - b)) / reference).max(1e-30).log10()
}
