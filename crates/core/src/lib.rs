//! Binds capture, speech, agents and storage. Shells send it commands and listen to its events.

mod call;
mod commands;
mod corrections;
mod events;
mod export;
mod files;
mod finishing;
mod fit;
mod host;
mod import;
mod jobs;
mod library;
mod logging;
mod paths;
mod review;
mod speakers;
mod speech;

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

pub use logging::start_logging;
pub use paths::Paths;
pub use review::Assets;
use sotto_protocol::*;
use sotto_providers::{Keys, Network, Providers};
use sotto_store::Store;
pub use speech::{FileTranscriber, FileTranscript};
use tokio::sync::broadcast;
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

/// How the core meets the machine it runs on.
pub struct Options {
    pub paths: Paths,
    /// Threads for speech models. By default a call leaves cores for the video call beside it.
    pub threads: Option<usize>,
    pub network: Network,
    pub keys: Keys,
    /// Where a shared review listens. By default, this machine's address on its local network.
    pub share_address: Option<String>,
}

impl Options {
    pub fn new(paths: Paths) -> Self {
        Self {
            paths,
            threads: None,
            network: Network::default(),
            keys: Keys::default(),
            share_address: std::env::var("SOTTO_SHARE_ADDRESS").ok(),
        }
    }
}

/// A handle to the core; clones share it.
#[derive(Clone)]
pub struct Core(Arc<Shared>);

pub struct Shared {
    paths: Paths,
    store: Store,
    _in_use: paths::Claim,
    providers: Providers,
    models: speech::LocalModels,
    events: events::Events,
    /// Held while a call starts, so that a double click starts only one.
    call: tokio::sync::Mutex<call::Slot>,
    /// Settings are read and applied under this, so that an older reading never wins.
    refreshing: tokio::sync::Mutex<()>,
    undo: parking_lot::Mutex<Option<corrections::Undo>>,
    /// Local Fit's task, and the same again if that task is the test.
    fit_task: parking_lot::Mutex<Option<CancellationToken>>,
    fit_test: parking_lot::Mutex<Option<CancellationToken>>,
    /// Cancels the job that each meeting has, if any.
    jobs: parking_lot::Mutex<HashMap<Id, CancellationToken>>,
    /// Imports take turns, since each uses every core that it is given.
    importing: tokio::sync::Mutex<()>,
    playing: parking_lot::Mutex<Option<CancellationToken>>,
    reviews: review::Reviews,
    share_address: Option<String>,
    assets: std::sync::OnceLock<Assets>,
    /// Work that should finish before the program ends.
    tasks: TaskTracker,
    runtime: tokio::runtime::Handle,
}

impl std::ops::Deref for Core {
    type Target = Shared;

    fn deref(&self) -> &Shared {
        &self.0
    }
}

impl Core {
    pub async fn open(options: Options) -> Result<Self> {
        let Options { paths, threads, network, keys, share_address } = options;
        paths::create_private(&paths.home)?;
        let (store, recovery) = library::open_store(&paths).await?;
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        let core = Self(Arc::new(Shared {
            store,
            _in_use: paths.use_library()?,
            providers: Providers::new(network, keys),
            models: speech::LocalModels::new(
                paths.clone(),
                threads.unwrap_or((cores / 2).clamp(2, 4).min(cores)),
            ),
            paths,
            events: events::Events::new(recovery),
            call: Default::default(),
            refreshing: Default::default(),
            undo: Default::default(),
            jobs: Default::default(),
            importing: Default::default(),
            playing: Default::default(),
            fit_task: Default::default(),
            fit_test: Default::default(),
            reviews: Default::default(),
            share_address,
            assets: Default::default(),
            tasks: TaskTracker::new(),
            runtime: tokio::runtime::Handle::current(),
        }));
        core.refresh().await?;
        core.announce_models();

        // The command line may change Privacy First or install a model while the window is open.
        let weak = Arc::downgrade(&core.0);
        tokio::spawn(async move {
            loop {
                tokio::time::sleep(Duration::from_secs(1)).await;
                let Some(core) = weak.upgrade().map(Core) else { break };
                let _ = core.refresh().await;
                core.announce_models();
            }
        });
        Ok(core)
    }

    /// Gives it the front end, for the guests of reviews.
    pub fn serve_assets(&self, assets: Assets) {
        let _ = self.assets.set(assets);
    }

    pub fn snapshot(&self) -> Snapshot {
        self.events.read(Snapshot::clone)
    }

    /// Tells the user of a failure that no command is waiting to return.
    pub fn report(&self, error: Error) {
        self.events.emit(Event::JobFailed { error });
    }

    pub fn subscribe(&self) -> broadcast::Receiver<Envelope> {
        self.events.subscribe()
    }

    /// Waits until no call or background job is left.
    pub async fn settle(&self) {
        self.tasks.close();
        self.tasks.wait().await;
        self.tasks.reopen();
    }

    /// As stored this very moment; the snapshot may be a second behind another program.
    pub async fn settings(&self) -> Result<Settings> {
        self.refresh().await
    }

    /// Reads the stored settings and endpoints, and puts them into effect.
    async fn refresh(&self) -> Result<Settings> {
        let _in_order = self.refreshing.lock().await;
        let settings = self.store.settings().await?;
        self.providers.set_privacy_first(settings.privacy_first);
        self.models.set_accelerator(sotto_speech::Accelerator::named(&settings.accelerator));
        self.providers.set_managed_model(
            Some(settings.managed_model.clone().into())
                .filter(|_| !settings.managed_model.is_empty()),
        );
        self.providers.set_endpoints(self.store.endpoints().await?);
        if self.events.read(|now| now.settings != settings) {
            self.events.emit(Event::SettingsChanged { settings: settings.clone() });
        }
        Ok(settings)
    }

    fn announce_models(&self) {
        let models = self.models.list();
        if self.events.read(|now| now.models != models) {
            self.events.emit(Event::ModelsChanged { models });
        }
    }

    async fn announce_meeting(&self, id: Id) -> Result<()> {
        let background = Box::new(self.store.background(id).await?);
        self.events.emit(Event::MeetingChanged { background });
        Ok(())
    }
}

fn now() -> Timestamp {
    jiff::Timestamp::now().as_millisecond()
}

/// Runs slow or CPU-bound work off the async threads. A panic in it becomes an error.
async fn blocking<T: Send + 'static>(
    work: impl FnOnce() -> Result<T> + Send + 'static,
) -> Result<T> {
    let crashed =
        |_| Error::new(ErrorCode::Internal, "That crashed inside Sotto; nothing was lost.");
    tokio::task::spawn_blocking(work).await.map_err(crashed)?
}

/// A language setting as speech models and agents take it: none for "detect it".
fn chosen_language(setting: &str) -> Option<&str> {
    Some(setting).filter(|language| *language != DETECT_LANGUAGE)
}
