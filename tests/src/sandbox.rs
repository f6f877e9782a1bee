//! An empty library, cut off from the user's own sound server, keyring and keys.

use std::ffi::OsString;
use std::io::{BufRead, BufReader, Lines};
use std::path::{Path, PathBuf};
use std::process::{ChildStdout, Command, Stdio};

use serde_json::Value;
use sotto_core::{Options, Paths};
use sotto_protocol::{Track, samples_in};
use sotto_providers::Keys;
use tempfile::TempDir;

use crate::{Process, program};

pub struct Sandbox {
    folder: TempDir,
    pub paths: Paths,
    variables: Vec<(&'static str, OsString)>,
}

/// One side of the sample meeting.
pub fn sample(track: Track) -> String {
    format!("{}/../sample/{track}.opus", env!("CARGO_MANIFEST_DIR"))
}

pub fn samples_of(file: &str) -> Vec<f32> {
    let (mut file, mut samples) =
        (sotto_audio::AudioFile::open(Path::new(file)).unwrap(), Vec::new());
    while file.read(16_000, &mut samples).unwrap() {}
    samples
}

/// The text of JSON entries, in lower case and joined.
pub fn words_of(entries: &Value) -> String {
    entries
        .as_array()
        .unwrap()
        .iter()
        .map(|entry| entry["text"].as_str().unwrap().to_lowercase() + " ")
        .collect()
}

impl Default for Sandbox {
    /// With the models that `sotto setup` installed.
    fn default() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let paths =
            Paths { home: folder.path().join("home"), ..Paths::from_environment().unwrap() };
        let nowhere = folder.path().join("nowhere");
        let variables = vec![
            ("PULSE_SERVER", format!("unix:{}", nowhere.display()).into()),
            ("XDG_RUNTIME_DIR", folder.path().into()),
            ("XDG_DATA_HOME", folder.path().into()),
            ("XDG_CONFIG_HOME", folder.path().into()),
            ("SOTTO_SHARE_ADDRESS", "127.0.0.1".into()),
            ("DBUS_SESSION_BUS_ADDRESS", format!("unix:path={}", nowhere.display()).into()),
            // A test that downloads by mistake finds no hub.
            ("HF_ENDPOINT", format!("http://127.0.0.1:{}", crate::free_port()).into()),
        ];
        Self { folder, paths, variables }
    }
}

impl Sandbox {
    pub fn without_models() -> Self {
        let mut sandbox = Self::default();
        sandbox.paths.models = sandbox.file("models");
        sandbox
    }

    /// With only these of the installed models.
    pub fn with_models(ids: &[&str]) -> Self {
        let sandbox = Self::without_models();
        std::fs::create_dir(&sandbox.paths.models).unwrap();
        for id in ids {
            std::os::unix::fs::symlink(
                Self::default().paths.models.join(id),
                sandbox.paths.models.join(id),
            )
            .unwrap();
        }
        sandbox
    }

    /// None, with a word on stderr, where no voiceprint model could be installed.
    pub fn with_speaker_models() -> Option<Self> {
        let sandbox = Self::default();
        let installed = sandbox.attempt(&["doctor"]).1.contains("Speaker labels: by voice");
        if !installed {
            eprintln!("skipped: no voiceprint model is installed");
        }
        installed.then_some(sandbox)
    }

    pub fn file(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn set_variable(&mut self, name: &'static str, value: impl Into<OsString>) {
        self.variables.push((name, value.into()));
    }

    pub(crate) fn variable(&self, name: &str) -> OsString {
        self.variables.iter().rfind(|(known, _)| *known == name).unwrap().1.clone()
    }

    /// For a core in this process.
    pub fn options(&self) -> Options {
        Options {
            keys: Keys::fixed([]),
            share_address: Some("127.0.0.1".into()),
            ..Options::new(self.paths.clone())
        }
    }

    pub fn command(&self, program: impl AsRef<Path>) -> Command {
        let mut command = Command::new(program.as_ref());
        command
            .env("SOTTO_HOME", &self.paths.home)
            .env("SOTTO_MODELS", &self.paths.models)
            .env("ORT_DYLIB_PATH", &self.paths.runtime);
        for key in ["OPENAI_API_KEY", "GEMINI_API_KEY", "ANTHROPIC_API_KEY", "WAYLAND_DISPLAY"] {
            command.env_remove(key);
        }
        command.envs(self.variables.iter().cloned());
        command
    }

    /// The exit code, stdout and stderr.
    pub fn attempt(&self, arguments: &[&str]) -> (i32, String, String) {
        let output = self.command(program("sotto")).args(arguments).output().unwrap();
        (
            output.status.code().unwrap(),
            String::from_utf8(output.stdout).unwrap(),
            String::from_utf8(output.stderr).unwrap(),
        )
    }

    pub fn sotto(&self, arguments: &[&str]) -> String {
        let (code, out, errors) = self.attempt(arguments);
        assert_eq!(code, 0, "sotto {arguments:?}: {errors}");
        out
    }

    pub fn json(&self, arguments: &[&str]) -> Value {
        serde_json::from_str(&self.sotto(arguments)).unwrap()
    }

    pub fn meeting(&self, id: i64) -> Value {
        self.json(&["show", &id.to_string(), "--json"])
    }

    pub fn listen(&self, arguments: &[&str]) -> Listening {
        Listening::to(self.command(program("sotto")).args(["listen", "--json"]).args(arguments))
    }

    /// Some seconds of one side of the sample, as a WAV file.
    pub fn excerpt(&self, track: Track, seconds: std::ops::Range<f64>) -> String {
        let samples = samples_of(&sample(track));
        self.wav(
            &format!("{track}-{}-{}.wav", seconds.start, seconds.end),
            &samples[samples_in(seconds.start)..samples_in(seconds.end)],
        )
    }

    pub fn wav(&self, name: &str, samples: &[f32]) -> String {
        let spec = hound::WavSpec {
            channels: 1,
            sample_rate: 16_000,
            bits_per_sample: 16,
            sample_format: hound::SampleFormat::Int,
        };
        let mut writer = hound::WavWriter::create(self.file(name), spec).unwrap();
        samples.iter().for_each(|sample| writer.write_sample((sample * 32767.0) as i16).unwrap());
        writer.finalize().unwrap();
        self.file(name).display().to_string()
    }
}

/// A running `sotto listen`, as its events.
pub struct Listening {
    pub process: Process,
    lines: Lines<BufReader<ChildStdout>>,
}

impl Iterator for Listening {
    type Item = Value;

    fn next(&mut self) -> Option<Value> {
        Some(serde_json::from_str(&self.lines.next()?.unwrap()).unwrap())
    }
}

impl Listening {
    pub fn to(command: &mut Command) -> Self {
        let mut process = Process::start(command.stdout(Stdio::piped()));
        Self { lines: BufReader::new(process.0.stdout.take().unwrap()).lines(), process }
    }

    /// The next event whose JSON holds all of these words, in any case.
    pub fn wait_for(&mut self, words: &[&str]) -> Value {
        let (done, finished) = std::sync::mpsc::channel::<()>();
        let process = self.process.0.id().to_string();
        std::thread::spawn(move || {
            if finished.recv_timeout(crate::PATIENCE)
                == Err(std::sync::mpsc::RecvTimeoutError::Timeout)
            {
                let _ = Command::new("kill").arg(process).status();
            }
        });
        let found = self.find(|event| {
            words.iter().all(|word| event.to_string().to_lowercase().contains(&word.to_lowercase()))
        });
        drop(done);
        found.unwrap_or_else(|| panic!("the call ended without {words:?}"))
    }

    /// Presses Ctrl-C, and gives the last event.
    pub fn end(self) -> Value {
        assert!(
            Command::new("kill")
                .args(["-INT", &self.process.0.id().to_string()])
                .status()
                .unwrap()
                .success()
        );
        self.last().unwrap()
    }
}
