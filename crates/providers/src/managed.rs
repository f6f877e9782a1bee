//! A `llama-server` that Sotto runs itself: on loopback, with a random port and key, only while
//! it is needed, and never for longer than Sotto.

use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::sync::{Arc, Weak};
use std::time::Duration;

use parking_lot::Mutex;
use sotto_protocol::*;
use tokio::process::{Child, Command};
use tokio::time::Instant;

const PROGRAM: &str = "llama-server";
const CONTEXT: &str = "16384";
const LOADING: Duration = Duration::from_secs(300);

pub(crate) struct Managed {
    file: Mutex<Option<PathBuf>>,
    running: Arc<tokio::sync::Mutex<Option<Arc<Running>>>>,
    idle_after: Duration,
}

/// The server stays up for as long as a request holds this.
pub(crate) struct Running {
    pub url: String,
    pub key: String,
    file: PathBuf,
    child: Mutex<Child>,
    last_used: Mutex<Instant>,
}

/// Where `llama-server` is, or the one command that installs it on this system.
pub fn find_llama_server() -> Result<PathBuf> {
    let install = match std::env::consts::OS {
        "macos" => "brew install llama.cpp",
        "windows" => "winget install llama.cpp",
        _ => "conda install -c conda-forge llama.cpp",
    };
    // A program that is started from the desktop's menu lacks the folders that these add to a shell.
    let home = std::env::home_dir().unwrap_or_default();
    let installers =
        ["miniforge3", "miniconda3", "anaconda3", "micromamba", "/opt/homebrew", "/usr/local"];
    let installed = || {
        installers
            .iter()
            .find_map(|folder| which::which(home.join(folder).join("bin").join(PROGRAM)).ok())
    };
    which::which(PROGRAM).ok().or_else(installed).ok_or_else(|| {
        Error::new(
            ErrorCode::SetupRequired,
            "llama-server, which runs the model, is not installed.",
        )
        .remedy(install)
    })
}

impl Managed {
    pub fn new(idle_after: Duration) -> Self {
        Self { file: Mutex::default(), running: Arc::default(), idle_after }
    }

    pub fn set_file(&self, file: Option<PathBuf>) {
        *self.file.lock() = file;
    }

    pub fn model_name(&self) -> Option<String> {
        Some(self.file.lock().as_ref()?.file_stem()?.to_string_lossy().into())
    }

    /// Starts the server, or starts it again, unless it is running.
    pub async fn server(&self, model: &str) -> Result<Arc<Running>> {
        let gone = || {
            Error::new(
                ErrorCode::SetupRequired,
                format!("{model} is no longer the model that Sotto runs."),
            )
            .remedy("Pick another in Settings, under Agents.")
        };
        let file = self
            .file
            .lock()
            .clone()
            .filter(|file| file.file_stem().is_some_and(|name| name == model))
            .ok_or_else(gone)?;
        let mut slot = self.running.lock().await;
        let alive = slot.take().filter(|running| {
            running.file == file && matches!(running.child.lock().try_wait(), Ok(None))
        });
        let running = match alive {
            Some(running) => running,
            None => {
                let running = Arc::new(start(&file, model).await?);
                tokio::spawn(unload_when_idle(
                    Arc::downgrade(&self.running),
                    Arc::downgrade(&running),
                    self.idle_after,
                ));
                running
            }
        };
        *running.last_used.lock() = Instant::now();
        Ok(slot.insert(running).clone())
    }
}

async fn unload_when_idle(
    slot: Weak<tokio::sync::Mutex<Option<Arc<Running>>>>,
    watched: Weak<Running>,
    idle_after: Duration,
) {
    while watched.strong_count() > 0 {
        tokio::time::sleep(idle_after / 10).await;
        let Some(slot) = slot.upgrade() else { return };
        slot.lock().await.take_if(|running| {
            let mut last_used = running.last_used.lock();
            if Arc::strong_count(running) > 1 {
                *last_used = Instant::now();
            }
            last_used.elapsed() > idle_after
        });
    }
}

/// On Unix a shell waits beside the server for Sotto's end of a pipe to close, which happens
/// however Sotto ends, and then kills it.
fn tethered(program: &Path) -> Command {
    let mut command = Command::new(if cfg!(unix) { Path::new("/bin/sh") } else { program });
    if cfg!(unix) {
        command
            .args(["-c", r#"exec 3<&0; (read _ <&3; kill -9 $$) & exec "$@""#, "sh"])
            .arg(program);
    }
    // Ctrl-C ends a call in the terminal, and the briefing that follows still needs the server.
    #[cfg(unix)]
    command.process_group(0);
    command.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).kill_on_drop(true);
    command
}

async fn start(file: &Path, model: &str) -> Result<Running> {
    const ATTEMPT: &str = "llama-server could not be started";
    let free =
        std::net::TcpListener::bind("127.0.0.1:0").and_then(|listener| listener.local_addr());
    let (port, mut secret) = (free.context(ErrorCode::ApiError, ATTEMPT)?.port(), [0; 24]);
    getrandom::fill(&mut secret).context(ErrorCode::Internal, ATTEMPT)?;
    let (url, key) = (format!("http://127.0.0.1:{port}"), hex::encode(secret));
    let mut command = tethered(&find_llama_server()?);
    command.arg("--model").arg(file).args([
        "--alias",
        model,
        "--host",
        "127.0.0.1",
        "--port",
        &port.to_string(),
    ]);
    // On a processor, flash attention is several times slower. Arguments are public; the key is not.
    command
        .args([
            "--ctx-size",
            CONTEXT,
            "--parallel",
            "1",
            "--flash-attn",
            "off",
            "--cache-ram",
            "1024",
            "--offline",
        ])
        .env("LLAMA_API_KEY", &key);
    let mut child = command.spawn().context(ErrorCode::ApiError, ATTEMPT)?;

    let client = reqwest::Client::builder()
        .no_proxy()
        .timeout(Duration::from_secs(2))
        .build()
        .context(ErrorCode::ApiError, ATTEMPT)?;
    let began = Instant::now();
    while !client
        .get(format!("{url}/health"))
        .send()
        .await
        .is_ok_and(|reply| reply.status().is_success())
    {
        if !matches!(child.try_wait(), Ok(None)) || began.elapsed() > LOADING {
            return Err(Error::new(ErrorCode::Model, format!("llama-server could not load {}.", file.display())).remedy("Check that the file is whole and fits in memory, and that llama.cpp is up to date."));
        }
        tokio::time::sleep(Duration::from_millis(100)).await;
    }
    Ok(Running {
        url,
        key,
        file: file.into(),
        child: child.into(),
        last_used: Instant::now().into(),
    })
}
