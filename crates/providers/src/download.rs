//! Model downloads. They carry no meeting data, so they pass no gate: they follow redirects and
//! use the system's proxy and certificates.

use std::io::Read;
use std::path::Path;
use std::time::Duration;

use reqwest::{Client, StatusCode, header};
use sha2::{Digest, Sha256};
use sotto_protocol::{Context, Error, ErrorCode, Result};
use tokio::io::AsyncWriteExt;

use crate::registry::{FileSpec, LocalSpec};

/// Attempts in a row that bring no new bytes, before giving up.
const FRUITLESS_ATTEMPTS: u32 = 3;

pub struct Download {
    hub: String,
    client: Client,
}

impl Download {
    /// From huggingface.co, or the mirror named by `HF_ENDPOINT`.
    pub fn from_hub() -> Result<Self> {
        let hub = std::env::var("HF_ENDPOINT").unwrap_or_else(|_| "https://huggingface.co".into());
        Self::new(&hub, Duration::from_secs(120))
    }

    pub fn new(hub: &str, stalled_after: Duration) -> Result<Self> {
        let client =
            Client::builder().connect_timeout(Duration::from_secs(20)).read_timeout(stalled_after);
        let client =
            client.build().context(ErrorCode::ApiError, "Networking could not be set up")?;
        Ok(Self { hub: hub.trim_end_matches('/').into(), client })
    }

    /// Fetches a model's files into `folder`, carrying on from whatever is already there.
    /// `progress` is told how many of the model's bytes are on disk.
    pub async fn model(
        &self,
        model: &LocalSpec,
        folder: &Path,
        progress: impl Fn(u64) + Sync,
    ) -> Result<()> {
        if model.repository.is_empty() {
            return Err(Error::invalid(format!("{} cannot be downloaded.", model.name))
                .remedy("Install it from a folder."));
        }
        let mut earlier = 0;
        for file in &model.files {
            let path = folder.join(&file.path);
            std::fs::create_dir_all(path.parent().unwrap_or(folder))
                .context(ErrorCode::Storage, "The download could not be saved")?;
            let url = format!(
                "{}/{}/resolve/{}/{}",
                self.hub, model.repository, model.revision, file.path
            );
            self.file(&url, file, &path, &|done| progress(earlier + done)).await?;
            earlier += file.bytes;
        }
        Ok(())
    }

    /// Fetches a repository's current version of a large file, checked against the hash that the
    /// hub states for it. `progress` is told the bytes on disk, and in all.
    pub async fn latest(
        &self,
        repository: &str,
        name: &str,
        target: &Path,
        progress: impl Fn(u64, u64) + Sync,
    ) -> Result<()> {
        let url = |revision: &str| format!("{}/{repository}/resolve/{revision}/{name}", self.hub);
        let attempt = format!("{} could not be asked for {name}", self.hub);
        // The facts are on the redirect itself.
        let asker = Client::builder()
            .redirect(reqwest::redirect::Policy::none())
            .timeout(Duration::from_secs(30))
            .build()
            .context(ErrorCode::ApiError, &attempt)?;
        let reply = asker
            .head(url("main"))
            .header(header::ACCEPT_ENCODING, "identity")
            .send()
            .await
            .context(ErrorCode::ApiError, &attempt)?;
        let fact = |names: &[&str]| {
            names
                .iter()
                .find_map(|name| Some(reply.headers().get(*name)?.to_str().ok()?.trim_matches('"')))
        };
        let sha256 = fact(&["x-linked-etag", "etag"])
            .filter(|hash| hash.len() == 64 && hex::decode(hash).is_ok());
        let bytes = fact(&["x-linked-size", "content-length"]).and_then(|size| size.parse().ok());
        let (Some(revision), Some(sha256), Some(bytes)) = (fact(&["x-repo-commit"]), sha256, bytes)
        else {
            return Err(Error::new(
                ErrorCode::Refusal,
                format!("{attempt}: it answered {}.", reply.status()),
            )
            .remedy("If it is blocked here, download the file elsewhere and choose it."));
        };
        let (file, unfinished) = (
            FileSpec { path: name.into(), bytes, sha256: sha256.into() },
            target.with_extension("part"),
        );
        std::fs::create_dir_all(target.parent().unwrap_or(target))
            .context(ErrorCode::Storage, "The download could not be saved")?;
        self.file(&url(revision), &file, &unfinished, &|done| progress(done, bytes)).await?;
        std::fs::rename(unfinished, target)
            .context(ErrorCode::Storage, "The download could not be saved")
    }

    async fn file(
        &self,
        url: &str,
        file: &FileSpec,
        path: &Path,
        progress: &(impl Fn(u64) + Sync),
    ) -> Result<()> {
        let on_disk = || std::fs::metadata(path).map_or(0, |about| about.len());
        let (mut furthest, mut fruitless) = (on_disk(), 0);
        while on_disk() < file.bytes {
            let attempt = self.append(url, path, on_disk(), file.bytes, progress).await;
            fruitless = if on_disk() > furthest { 0 } else { fruitless + 1 };
            furthest = furthest.max(on_disk());
            match attempt {
                Err(error) if error.code != ErrorCode::ApiError => return Err(error),
                attempt if fruitless == FRUITLESS_ATTEMPTS => {
                    let short = Error::new(
                        ErrorCode::ApiError,
                        format!("{} arrived incomplete.", file.path),
                    );
                    let remedy = "Check the connection and try again; the download carries on where it stopped.";
                    return Err(attempt.err().unwrap_or(short).remedy(remedy));
                }
                _ => tokio::time::sleep(Duration::from_millis(250) * fruitless).await,
            }
        }
        let checked = verify(path, &file.sha256).await;
        if checked.is_err() {
            let _ = std::fs::remove_file(path);
        }
        checked.map_err(|error| error.remedy("It was removed; download the model again."))
    }

    async fn append(
        &self,
        url: &str,
        path: &Path,
        mut done: u64,
        size: u64,
        progress: &impl Fn(u64),
    ) -> Result<()> {
        let failed = |error: reqwest::Error| {
            let cause = std::iter::successors(Some(&error as &dyn std::error::Error), |error| {
                error.source()
            })
            .last();
            let cause = cause.map(ToString::to_string).unwrap_or_default();
            Error::new(
                ErrorCode::ApiError,
                format!("The download from {} failed: {cause}.", self.hub),
            )
        };
        let mut request = self.client.get(url).header(header::ACCEPT_ENCODING, "identity");
        if done > 0 {
            request = request.header(header::RANGE, format!("bytes={done}-"));
        }
        let mut response = request.send().await.map_err(failed)?;
        match response.status() {
            StatusCode::PARTIAL_CONTENT => {}
            // The server ignored the range, and is sending the file from its start.
            StatusCode::OK => done = 0,
            status => {
                let passing = status.is_server_error() || status == StatusCode::TOO_MANY_REQUESTS;
                let code = if passing { ErrorCode::ApiError } else { ErrorCode::Refusal };
                return Err(Error::new(code, format!("{} answered {status}.", self.hub))
                    .remedy("If it is blocked here, download the files elsewhere and install from a folder."));
            }
        }
        let unwritable = |error: std::io::Error| {
            Error::new(ErrorCode::Storage, format!("The download could not be saved: {error}."))
                .remedy("Free some disk space.")
        };
        let mut out = tokio::fs::File::options()
            .create(true)
            .append(true)
            .open(path)
            .await
            .map_err(unwritable)?;
        out.set_len(done).await.map_err(unwritable)?;
        let received = loop {
            match response.chunk().await {
                Ok(Some(chunk)) if done <= size => {
                    out.write_all(&chunk).await.map_err(unwritable)?;
                    done += chunk.len() as u64;
                    progress(done.min(size));
                }
                ended => break ended.map(drop).map_err(failed),
            }
        };
        out.flush().await.map_err(unwritable)?;
        received
    }
}

pub fn sha256(path: &Path) -> std::io::Result<String> {
    let (mut file, mut hasher, mut buffer) =
        (std::fs::File::open(path)?, Sha256::new(), vec![0; 1 << 20]);
    loop {
        match file.read(&mut buffer)? {
            0 => return Ok(hex::encode(hasher.finalize())),
            count => hasher.update(&buffer[..count]),
        }
    }
}

/// Checks a file against its SHA-256.
pub async fn verify(path: &Path, expected: &str) -> Result<()> {
    let (owned, attempt) = (path.to_owned(), format!("{} could not be read", path.display()));
    let hash = tokio::task::spawn_blocking(move || sha256(&owned))
        .await
        .context(ErrorCode::Internal, &attempt)?;
    if hash.context(ErrorCode::Model, &attempt)? == expected {
        return Ok(());
    }
    Err(Error::new(
        ErrorCode::Model,
        format!("{} is damaged or is another version: its checksum is wrong.", path.display()),
    ))
}
