//! Getting a model: download or find the makers' files, check them, convert, and only then rename.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use sotto_protocol::*;
use sotto_providers::registry::{LOCAL, LocalSpec};
use sotto_providers::{Download, install_runtime, verify};

use super::models::{check, spec};
use super::stamp::{Scrutiny, Stamp};
use crate::{Core, blocking};

const UNWRITABLE: &str = "The model folder could not be written";

impl Handle<InstallModels> for Core {
    async fn handle(&self, InstallModels { ids, folder }: InstallModels) -> Result<()> {
        let canonical = |id: &String| {
            if id == LOCAL_CAPTIONS { PARAKEET.to_owned() } else { id.clone() }
        };
        let ids: Vec<_> = ids.iter().map(canonical).collect();
        ids.iter().try_for_each(|id| spec(id).map(drop))?;
        let wanted = LOCAL.iter().filter(|model| match &folder {
            _ if !ids.is_empty() => ids.contains(&model.id),
            Some(folder) => find_in(folder, model).is_some(),
            None => model.standard,
        });
        let wanted: Vec<_> = wanted.collect();
        if let Some(folder) = folder.as_ref().filter(|_| wanted.is_empty()) {
            return Err(not_in(folder, &LOCAL[0]));
        }
        let listed = self.models.list();
        for model in listed.iter().filter(|model| wanted.iter().any(|spec| spec.id == model.id)) {
            if model.state != InstallState::Installed && !model.state.in_progress() {
                self.show_state(&model.id, Some(InstallState::Queued));
            }
        }

        let _one_at_a_time = self.models.installing.lock().await;
        let mut outcome = Ok(());
        for model in wanted {
            let installed = self.install(model, folder.as_deref()).await;
            self.show_state(
                &model.id,
                installed.clone().err().map(|error| InstallState::Failed { error }),
            );
            if installed == Ok(true) {
                // Calls that were recorded with no model can now be transcribed.
                let core = self.clone();
                self.tasks.spawn(async move { core.repair().await });
            }
            // The failure of an optional model that nobody asked for by name shows only in its state.
            if !(model.optional && ids.is_empty() && folder.is_none()) {
                outcome = outcome.and(installed.map(drop));
            }
        }
        outcome
    }
}

impl Handle<RemoveModel> for Core {
    async fn handle(&self, RemoveModel { id }: RemoveModel) -> Result<()> {
        self.models.unload(&spec(&id)?.0.id);
        std::fs::remove_dir_all(self.models.folder(&id))
            .context(ErrorCode::Storage, "The model could not be removed")?;
        self.show_state(&id, None);
        Ok(())
    }
}

impl Core {
    fn show_state(&self, id: &str, state: Option<InstallState>) {
        self.models.set_state(id, state);
        self.announce_models();
    }

    /// Gets ONNX Runtime unless a working one is there. True if it had to.
    pub async fn install_runtime(&self) -> Result<bool> {
        let needed = self.models.runtime().is_err();
        // A library that the user pointed to is theirs to replace.
        if needed && std::env::var_os("ORT_DYLIB_PATH").is_none() {
            install_runtime(&self.paths.runtime).await?;
        }
        self.models.runtime().map(|_| needed)
    }

    /// True if anything had to be done.
    async fn install(&self, model: &'static LocalSpec, from: Option<&Path>) -> Result<bool> {
        let needs_runtime = self.install_runtime().await?;
        let beside = |suffix: &str| self.models.folder(&format!("{}.{suffix}", model.id));
        let (target, lock, downloads, building) =
            (self.models.folder(&model.id), beside("lock"), beside("download"), beside("building"));
        let core = self.clone();
        // Another program may be installing the same model; then this one waits and finds it done.
        let (_lock, whole) = blocking(move || {
            let file = std::fs::create_dir_all(&core.paths.models)
                .and_then(|()| std::fs::File::create(lock));
            let locked = file.and_then(|file| file.lock().map(|()| file));
            match core.models.verify(&model.id) {
                Ok(()) => Ok((None, true)),
                Err(_) => Ok((Some(locked.context(ErrorCode::Storage, UNWRITABLE)?), false)),
            }
        })
        .await?;
        if whole {
            return Ok(needs_runtime);
        }

        let source = match from {
            Some(folder) => find_in(folder, model).ok_or_else(|| not_in(folder, model))?,
            None => self.download(model, &downloads).await.map(|()| downloads.clone())?,
        };
        self.show_state(&model.id, Some(InstallState::Converting));
        if from.is_some() && Stamp::read(&source).is_none() {
            for file in &model.files {
                verify(&source.join(&file.path), &file.sha256).await?;
            }
        }
        blocking(move || build(model, &source, &building, &target)).await?;
        let _ = std::fs::remove_dir_all(downloads);
        Ok(true)
    }

    async fn download(&self, model: &LocalSpec, folder: &Path) -> Result<()> {
        std::fs::create_dir_all(folder).context(ErrorCode::Storage, UNWRITABLE)?;
        let last_shown = Mutex::new(None::<Instant>);
        let progress = |done| {
            let mut last_shown = last_shown.lock();
            if last_shown.is_none_or(|time| time.elapsed() > Duration::from_millis(200)) {
                *last_shown = Some(Instant::now());
                self.show_state(&model.id, Some(InstallState::Downloading { done }));
            }
        };
        Download::from_hub()?.model(model, folder, progress).await
    }
}

/// `source` holds the makers' files, or a model that another copy of Sotto has converted.
fn build(model: &LocalSpec, source: &Path, building: &Path, target: &Path) -> Result<()> {
    let architecture = spec(&model.id)?.1;
    let _ = std::fs::remove_dir_all(building);
    std::fs::create_dir_all(building).context(ErrorCode::Storage, UNWRITABLE)?;
    match Stamp::read(source) {
        Some(stamp) => {
            check(&model.id, source, Scrutiny::Everything)?;
            for name in stamp.files.iter().filter_map(|file| Path::new(&file.name).file_name()) {
                std::fs::copy(source.join(name), building.join(name))
                    .context(ErrorCode::Storage, UNWRITABLE)?;
            }
        }
        None => architecture.convert(
            source,
            &model.files.iter().map(|file| file.path.as_str()).collect::<Vec<_>>(),
            building,
        )?,
    }
    Stamp::write(building, &model.id, architecture.converter_version())
        .context(ErrorCode::Storage, UNWRITABLE)?;
    let _ = std::fs::remove_dir_all(target);
    std::fs::rename(building, target).context(ErrorCode::Storage, UNWRITABLE)
}

/// The folder itself or one directly inside it, whichever has this model's files.
fn find_in(folder: &Path, model: &LocalSpec) -> Option<PathBuf> {
    let inside = std::fs::read_dir(folder).ok()?.flatten().map(|entry| entry.path());
    std::iter::once(folder.to_owned()).chain(inside).find(|folder| {
        let is_there = |file: &sotto_providers::registry::FileSpec| {
            std::fs::metadata(folder.join(&file.path)).is_ok_and(|about| about.len() == file.bytes)
        };
        model.files.iter().all(is_there)
            || Stamp::read(folder).is_some_and(|stamp| stamp.id == model.id)
    })
}

fn not_in(folder: &Path, model: &LocalSpec) -> Error {
    let files: Vec<_> = model.files.iter().map(|file| file.path.as_str()).collect();
    Error::new(
        ErrorCode::NotFound,
        format!("{} holds no whole copy of {}.", folder.display(), model.name),
    )
    .remedy(format!("It needs {} from huggingface.co/{}.", files.join(", "), model.repository))
}
