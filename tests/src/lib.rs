//! What end-to-end tests run against. Every server here is started by the test, on loopback.

mod guest;
mod llama;
mod sandbox;
mod sound;
mod stand_in;
mod window;

use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

pub use guest::{Guest, open_review};
pub use llama::Llama;
pub use sandbox::{Listening, Sandbox, sample, samples_of, words_of};
pub use sound::SoundServer;
pub use stand_in::{Received, StandIn, advice, event_stream, openai_reply};
pub use window::{Desktop, Window};

/// Generous, because it is only ever waited out by a test that is failing.
pub const PATIENCE: Duration = Duration::from_secs(120);

/// A program that is killed when the test ends, however it ends.
pub struct Process(pub Child);

impl Process {
    pub fn start(command: &mut Command) -> Self {
        let started = command.stdin(Stdio::null()).spawn();
        Self(started.unwrap_or_else(|error| {
            panic!("{command:?} did not start ({error}); run scripts/test")
        }))
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

/// Other people's recordings and documents. None, with a word on stderr, where they are absent.
pub fn shared_data() -> Option<PathBuf> {
    let data = PathBuf::from(env!("CARGO_MANIFEST_DIR")).join("../../shared/data");
    if !data.exists() {
        eprintln!("skipped: there is no {}", data.display());
    }
    data.exists().then_some(data)
}

/// One of the workspace's own programs.
pub fn program(name: &str) -> PathBuf {
    let own = std::env::current_exe().unwrap();
    own.ancestors().skip(1).find(|folder| !folder.ends_with("deps")).unwrap().join(name)
}

/// A loopback port that nothing listens on.
pub fn free_port() -> u16 {
    std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port()
}

/// Polls until `look` finds something.
pub async fn eventually<T>(what: &str, mut look: impl AsyncFnMut() -> Option<T>) -> T {
    let began = Instant::now();
    loop {
        if let Some(found) = look().await {
            return found;
        }
        assert!(began.elapsed() < PATIENCE, "gave up waiting for {what}");
        tokio::time::sleep(Duration::from_millis(50)).await;
    }
}
