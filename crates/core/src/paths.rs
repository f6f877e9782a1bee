use std::fs::{File, TryLockError};
use std::path::{Path, PathBuf};

use sotto_protocol::{Context, Error, ErrorCode, Id, Result, Track};
use sotto_providers::registry::RUNTIME;

/// Where Sotto keeps things.
#[derive(Debug, Clone)]
pub struct Paths {
    /// The library: database, recordings and logs.
    pub home: PathBuf,
    pub models: PathBuf,
    /// The ONNX Runtime library.
    pub runtime: PathBuf,
}

impl Paths {
    pub fn from_environment() -> Result<Self> {
        let choose = |variable: &str, standard: Option<PathBuf>, inside: &str| {
            let chosen =
                std::env::var_os(variable).filter(|path| !path.is_empty()).map(PathBuf::from);
            let path = chosen
                .or(standard.map(|folder| folder.join(inside)))
                .and_then(|path| std::path::absolute(path).ok());
            path.ok_or_else(|| {
                Error::new(ErrorCode::Storage, "This user has no home folder.")
                    .remedy(format!("Set {variable}."))
            })
        };
        let library = RUNTIME.for_this_machine().map_or("onnxruntime", |build| &build.library);
        Ok(Self {
            home: choose("SOTTO_HOME", dirs::data_local_dir(), "sotto")?,
            models: choose("SOTTO_MODELS", dirs::cache_dir(), "sotto/models")?,
            runtime: match packaged(library) {
                Some(folder) => choose("ORT_DYLIB_PATH", Some(folder), library)?,
                None => choose(
                    "ORT_DYLIB_PATH",
                    dirs::cache_dir(),
                    &format!("sotto/runtime/{library}"),
                )?,
            },
        })
    }

    pub fn database(&self) -> PathBuf {
        self.home.join("sotto.db")
    }

    /// Exists once damage has been found deep in the database.
    pub(crate) fn damage_mark(&self) -> PathBuf {
        self.home.join("damaged")
    }

    pub(crate) fn backups(&self) -> PathBuf {
        self.home.join("backups")
    }

    /// Where a backup is put together or taken apart, under [`Self::lock_backups`].
    pub(crate) fn scratch(&self) -> PathBuf {
        self.backups().join("scratch")
    }

    /// Every program that has the library open holds this.
    pub(crate) fn use_library(&self) -> Result<Claim> {
        let locked = File::create(self.home.join("users.lock"))
            .and_then(|file| file.lock_shared().map(|()| Claim(file)));
        locked.context(ErrorCode::Storage, format!("{} could not be written", self.home.display()))
    }

    pub(crate) fn is_unused(&self) -> bool {
        File::create(self.home.join("users.lock"))
            .is_ok_and(|file| file.try_lock().map(|()| Claim(file)).is_ok())
    }

    /// Held while backups are made or changed. Taking it clears what an interrupted one left.
    pub(crate) async fn lock_backups(&self) -> Result<Claim> {
        let (folder, scratch) = (self.backups(), self.scratch());
        crate::blocking(move || {
            create_private(&folder)?;
            let locked = File::create(folder.join("lock"))
                .and_then(|file| file.lock().map(|()| Claim(file)));
            locked
                .inspect(|_| drop(std::fs::remove_dir_all(scratch)))
                .context(ErrorCode::Storage, "The backup folder could not be written")
        })
        .await
    }

    pub(crate) fn recordings(&self) -> PathBuf {
        self.home.join("recordings")
    }

    pub(crate) fn meeting(&self, id: Id) -> PathBuf {
        self.recordings().join(id.to_string())
    }

    pub fn recording(&self, id: Id, track: Track) -> PathBuf {
        self.meeting(id).join(format!("{track}.opus"))
    }

    /// Claims a meeting for recording or background work; none if some program already has.
    /// The system drops the claim when its holder dies, which is how a crash is recognised.
    pub(crate) fn claim(&self, id: Id) -> Result<Option<Claim>> {
        self.try_lock(id, "lock")
    }

    /// A review's room has a claim of its own, since its call runs beside it.
    pub(crate) fn claim_room(&self, id: Id) -> Result<Claim> {
        self.try_lock(id, "room.lock")?.ok_or_else(|| {
            Error::new(ErrorCode::Busy, "This review is open in another copy of Sotto.")
        })
    }

    fn try_lock(&self, id: Id, name: &str) -> Result<Option<Claim>> {
        create_private(&self.meeting(id))?;
        let attempt = "The meeting's folder could not be written";
        let file =
            File::create(self.meeting(id).join(name)).context(ErrorCode::Storage, attempt)?;
        match file.try_lock() {
            Err(TryLockError::WouldBlock) => Ok(None),
            locked => locked.map(|()| Some(Claim(file))).context(ErrorCode::Storage, attempt),
        }
    }

    /// Claims a meeting for something that the user asked for, and says so if it is taken.
    pub(crate) fn claim_now(&self, id: Id) -> Result<Claim> {
        let busy =
            Error::new(ErrorCode::Busy, "This meeting is still being recorded or worked on.");
        self.claim(id)?.ok_or_else(|| busy.remedy("Try again when that has finished."))
    }
}

/// The folder of a file that came in Sotto's package, for Linux, macOS or Windows.
fn packaged(file: &str) -> Option<PathBuf> {
    let program = std::env::current_exe().ok()?;
    ["../lib/Sotto", "../Resources", "."]
        .into_iter()
        .map(|folder| program.with_file_name(folder))
        .find(|folder| folder.join(file).exists())
}

pub(crate) struct Claim(File);

impl Drop for Claim {
    fn drop(&mut self) {
        // Closing alone is not enough while a child process that is starting shares the handle.
        let _ = self.0.unlock();
    }
}

/// Makes a folder that only this user can open.
pub(crate) fn create_private(folder: &Path) -> Result<()> {
    let mut builder = std::fs::DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder
        .recursive(true)
        .create(folder)
        .context(ErrorCode::Storage, format!("{} could not be created", folder.display()))
}
