//! Which on-device models are there, and loading each once.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::SystemTime;

use parking_lot::Mutex;
use sotto_protocol::*;
use sotto_providers::registry::{LOCAL, LocalSpec};
use sotto_speech::{
    Accelerator, Architecture, Embedder, Engines, Parakeet, PrintModel, Runtime, SpeakerModels,
    TurnModel, Whisper,
};

use super::stamp::{Scrutiny, Stamp};
use crate::Paths;

const INSTALL_REMEDY: &str =
    "Install it in Settings, under Audio and transcription, or run `sotto setup`.";

/// Each lane has its own copy of Whisper, so more would cost too much memory.
const MOST_LANES: usize = 4;

/// A model by id, with when it was installed. Failures are kept too, until it is installed again.
type Loaded<T> = Mutex<HashMap<String, (SystemTime, Result<Arc<T>>)>>;

pub(crate) struct LocalModels {
    paths: Paths,
    threads: usize,
    /// The recognisers give each utterance one thread, and not each all of them.
    side_by_side: AtomicBool,
    parakeets: Loaded<Parakeet>,
    whispers: Loaded<Whisper>,
    turns: Loaded<TurnModel>,
    prints: Loaded<PrintModel>,
    embedders: Loaded<Embedder>,
    /// The one chosen, and why it is not being used if it is not.
    accelerator: Mutex<(Option<Accelerator>, Option<Error>)>,
    /// Installations under way, and failures.
    states: Mutex<HashMap<String, InstallState>>,
    pub(super) installing: tokio::sync::Mutex<()>,
}

pub(super) fn spec(id: &str) -> Result<(&'static LocalSpec, Architecture)> {
    let found = LOCAL
        .iter()
        .find(|spec| spec.id == id)
        .and_then(|spec| Some((spec, Architecture::named(&spec.architecture)?)));
    found.ok_or_else(|| {
        let known: Vec<_> = LOCAL.iter().map(|spec| spec.id.as_str()).collect();
        Error::invalid(format!("\"{id}\" is not an on-device model."))
            .remedy(format!("There are {}.", known.join(", ")))
    })
}

fn of_kind(kind: Architecture) -> impl Iterator<Item = &'static LocalSpec> {
    LOCAL.iter().filter(move |spec| Architecture::named(&spec.architecture) == Some(kind))
}

/// The models that can transcribe, the most accurate last.
pub(crate) fn recognisers() -> impl Iterator<Item = &'static LocalSpec> {
    of_kind(Architecture::Whisper).chain(of_kind(Architecture::Parakeet))
}

impl LocalModels {
    pub fn new(paths: Paths, threads: usize) -> Self {
        let (parakeets, whispers, turns, prints, embedders, states, installing) =
            Default::default();
        Self {
            paths,
            threads,
            side_by_side: false.into(),
            parakeets,
            whispers,
            turns,
            prints,
            embedders,
            accelerator: Mutex::default(),
            states,
            installing,
        }
    }

    pub fn folder(&self, id: &str) -> PathBuf {
        self.paths.models.join(id)
    }

    pub fn is_installed(&self, id: &str) -> bool {
        Stamp::time(&self.folder(id)).is_some()
    }

    pub fn bytes_on_disk(&self, id: &str) -> u64 {
        Stamp::read(&self.folder(id))
            .map_or(0, |stamp| stamp.files.iter().map(|file| file.bytes).sum())
    }

    pub fn list(&self) -> Vec<LocalModel> {
        let describe = |spec: &LocalSpec| {
            let on_disk = if self.is_installed(&spec.id) && self.paths.runtime.exists() {
                InstallState::Installed
            } else {
                InstallState::Missing
            };
            LocalModel {
                id: spec.id.clone(),
                name: spec.name.clone(),
                purpose: spec.purpose.clone(),
                licence: spec.licence.clone(),
                download_bytes: spec.files.iter().map(|file| file.bytes).sum(),
                standard: spec.standard,
                optional: spec.optional,
                labels_speakers: matches!(
                    Architecture::named(&spec.architecture),
                    Some(Architecture::Turns | Architecture::Voiceprints)
                ),
                state: self.states.lock().get(&spec.id).cloned().unwrap_or(on_disk),
            }
        };
        // One that cannot be downloaded is not offered, only shown once it is there.
        let offered =
            |spec: &&LocalSpec| !spec.repository.is_empty() || self.folder(&spec.id).exists();
        LOCAL.iter().filter(offered).map(describe).collect()
    }

    /// With none, the state is again whatever is on disk.
    pub(super) fn set_state(&self, id: &str, state: Option<InstallState>) {
        match state {
            Some(state) => self.states.lock().insert(id.into(), state),
            None => self.states.lock().remove(id),
        };
    }

    pub fn runtime(&self) -> Result<Runtime> {
        if !self.paths.runtime.exists() {
            let message = format!(
                "ONNX Runtime, which runs the speech models, is not at {}.",
                self.paths.runtime.display()
            );
            return Err(Error::new(ErrorCode::SetupRequired, message)
                .remedy("Install a speech model in Settings, or run `sotto setup`."));
        }
        Runtime::load(&self.paths.runtime, self.threads)
            .map_err(|error| error.remedy("Run `sotto setup`, or correct ORT_DYLIB_PATH."))
    }

    /// Reads every byte of an installed model.
    pub fn verify(&self, id: &str) -> Result<()> {
        check(id, &self.folder(id), Scrutiny::Everything)
    }

    pub fn parakeet(&self) -> Result<Arc<Parakeet>> {
        self.load(&self.parakeets, PARAKEET, |runtime, folder| {
            self.accelerated(runtime, |runtime| Parakeet::load(runtime, folder))
        })
    }

    /// Only counts before a recogniser is loaded.
    pub(super) fn favour_long_recordings(&self) {
        // More utterances are begun than there are lanes, and only the cores then bound the threads.
        let every_core =
            std::thread::available_parallelism().is_ok_and(|cores| cores.get() == self.threads);
        let fits = every_core && self.threads <= MOST_LANES && self.accelerator.lock().0.is_none();
        self.side_by_side.store(fits, Ordering::Relaxed);
    }

    pub(super) fn lanes(&self) -> Option<usize> {
        self.side_by_side.load(Ordering::Relaxed).then_some(self.threads)
    }

    pub fn set_accelerator(&self, chosen: Option<Accelerator>) {
        if self.accelerator.lock().0 != chosen {
            *self.accelerator.lock() = (chosen, None);
            self.parakeets.lock().clear();
            self.whispers.lock().clear();
        }
    }

    /// What the recognisers that have been loaded run on, in words.
    pub fn backend(&self) -> String {
        match &*self.accelerator.lock() {
            (None, _) => "the processor".into(),
            (Some(accelerator), None) => accelerator.name().into(),
            (_, Some(why)) => format!("the processor. {why}"),
        }
    }

    fn accelerated<T>(&self, runtime: &Runtime, open: impl Fn(&Runtime) -> Result<T>) -> Result<T> {
        let Some(chosen) = self.accelerator.lock().0 else {
            return open(
                &self.lanes().map_or_else(|| runtime.clone(), |lanes| runtime.side_by_side(lanes)),
            );
        };
        let opened = if runtime.accelerators().contains(&chosen) {
            open(&runtime.on(chosen)).map_err(|error| error.message)
        } else {
            Err("this ONNX Runtime does not offer it".into())
        };
        opened.context(ErrorCode::Model, format!("{} cannot be used", chosen.name())).or_else(
            |why| {
                self.accelerator.lock().1 = Some(why);
                open(runtime)
            },
        )
    }

    /// The models behind a transcription setting. Parakeet comes with a Whisper if there is one,
    /// for the languages that it lacks.
    pub fn engines(&self, model_id: &str) -> Result<Engines> {
        let whisper = |id: &str| {
            self.load(&self.whispers, id, |runtime, folder| {
                self.accelerated(runtime, |runtime| Whisper::load(runtime, folder))
            })
        };
        let any_whisper = || {
            let mut attempts = of_kind(Architecture::Whisper).map(|spec| whisper(&spec.id));
            let first = attempts.next().expect("the registry has a Whisper");
            first.or_else(|error| attempts.find(Result::is_ok).unwrap_or(Err(error)))
        };
        match model_id {
            PARAKEET => {
                Ok(Engines { parakeet: Some(self.parakeet()?), whisper: any_whisper().ok() })
            }
            AUTOMATIC => match (self.parakeet(), any_whisper()) {
                (Err(broken), Err(missing))
                    if missing.code == ErrorCode::SetupRequired && broken.code != missing.code =>
                {
                    Err(broken)
                }
                (Err(_), Err(error)) => Err(error),
                (parakeet, whisper) => {
                    Ok(Engines { parakeet: parakeet.ok(), whisper: whisper.ok() })
                }
            },
            other => Ok(Engines { parakeet: None, whisper: Some(whisper(other)?) }),
        }
    }

    /// The main recogniser, loaded anew on this runtime for a trial.
    pub fn fresh_engines(&self, runtime: &Runtime) -> Result<Engines> {
        Ok(match self.is_installed(PARAKEET) {
            true => Engines {
                parakeet: Some(Parakeet::load(runtime, &self.folder(PARAKEET))?.into()),
                whisper: None,
            },
            false => Engines {
                parakeet: None,
                whisper: Some(
                    Whisper::load(
                        runtime,
                        &self.folder(&self.preferred(Architecture::Whisper).id),
                    )?
                    .into(),
                ),
            },
        })
    }

    /// The first installed model of a kind, or else the standard one.
    fn preferred(&self, kind: Architecture) -> &'static LocalSpec {
        let installed = of_kind(kind).find(|spec| self.is_installed(&spec.id));
        installed.or(of_kind(kind).next()).expect("the registry has each kind")
    }

    pub fn some_are_arriving(&self) -> bool {
        self.states.lock().values().any(InstallState::in_progress)
    }

    pub fn has_speaker_models(&self) -> bool {
        [Architecture::Turns, Architecture::Voiceprints]
            .into_iter()
            .all(|kind| self.is_installed(&self.preferred(kind).id))
    }

    /// With the id of the voiceprint model.
    pub fn speaker_models(&self) -> Result<(&'static str, SpeakerModels)> {
        let (turns, spec) =
            (self.preferred(Architecture::Turns), self.preferred(Architecture::Voiceprints));
        let prints = self.load(&self.prints, &spec.id, |runtime, folder| {
            PrintModel::load(runtime, folder, &spec.tuning)
        })?;
        Ok((
            &spec.id,
            SpeakerModels { turns: self.load(&self.turns, &turns.id, TurnModel::load)?, prints },
        ))
    }

    pub fn embedder(&self) -> Result<Arc<Embedder>> {
        let spec = self.preferred(Architecture::Embedder);
        self.load(&self.embedders, &spec.id, |runtime, folder| {
            Embedder::load(runtime, folder, &spec.tuning)
        })
    }

    pub(super) fn unload(&self, id: &str) {
        self.embedders.lock().remove(id);
        self.turns.lock().remove(id);
        self.prints.lock().remove(id);
        self.parakeets.lock().remove(id);
        self.whispers.lock().remove(id);
    }

    fn load<T>(
        &self,
        loaded: &Loaded<T>,
        id: &str,
        open: impl FnOnce(&Runtime, &Path) -> Result<T>,
    ) -> Result<Arc<T>> {
        let (folder, mut loaded) = (self.folder(id), loaded.lock());
        let installed_at = Stamp::time(&folder).ok_or_else(|| missing(id))?;
        if let Some((_, model)) = loaded.get(id).filter(|(time, _)| *time == installed_at) {
            return model.clone();
        }
        let runtime = self.runtime()?;
        let model = check(id, &folder, Scrutiny::Changed).and_then(|()| open(&runtime, &folder));
        let model = model.map(Arc::new).map_err(|error| {
            error.remedy(INSTALL_REMEDY.replace("Install it", "Install it again"))
        });
        self.set_state(
            id,
            model.as_ref().err().map(|error| InstallState::Failed { error: error.clone() }),
        );
        loaded.insert(id.into(), (installed_at, model.clone()));
        model
    }
}

fn missing(id: &str) -> Error {
    spec(id).map_or_else(
        |unknown| unknown,
        |(spec, _)| {
            Error::new(ErrorCode::SetupRequired, format!("{} is not installed.", spec.name))
                .remedy(INSTALL_REMEDY)
        },
    )
}

pub(super) fn check(id: &str, folder: &Path, scrutiny: Scrutiny) -> Result<()> {
    let (spec, architecture) = spec(id)?;
    let stamp = Stamp::read(folder).filter(|stamp| stamp.id == id).ok_or_else(|| missing(id))?;
    let problem = match stamp.damaged_file(folder, scrutiny) {
        _ if stamp.converter_version != architecture.converter_version() => {
            "was built by another version of Sotto".into()
        }
        Some(file) => format!("is damaged ({file})"),
        None => return Ok(()),
    };
    Err(Error::new(ErrorCode::Model, format!("{} {problem}.", spec.name))
        .remedy("Run `sotto setup` to install it again."))
}
