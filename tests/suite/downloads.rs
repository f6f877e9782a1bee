//! A hub that misbehaves in one way for each test.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use axum::body::Body;
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use futures::StreamExt;
use serde_json::json;
use sotto_protocol::Result;
use sotto_providers::Download;
use sotto_tests::*;

const CONTENT: &str = "hello world";
const SHA256: &str = "b94d27b9934d3e08a52e52d7da7dabfac484efe37a5380ee9088f7ace2efcde9";

/// Downloads on top of `earlier`. `serve` is given the offset asked for and the attempt's number.
async fn download(
    earlier: &str,
    serve: fn(usize, usize) -> Response,
) -> (Result<()>, Option<String>) {
    let attempts = AtomicUsize::new(0);
    let hub = StandIn::start(move |request| {
        if request.path == "/maker/model/resolve/abc/weights" {
            return Some((StatusCode::FOUND, [("location", "/cdn")]).into_response());
        }
        let offset = request
            .headers
            .get("range")
            .map_or(0, |range| range.to_str().unwrap()[6..].trim_end_matches('-').parse().unwrap());
        Some(serve(offset, attempts.fetch_add(1, Ordering::SeqCst)))
    })
    .await;
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("weights"), earlier).unwrap();
    let spec = json!({
        "id": "", "name": "", "purpose": "", "architecture": "", "standard": true, "licence": "", "repository": "maker/model",
        "revision": "abc", "files": [{"path": "weights", "bytes": CONTENT.len(), "sha256": SHA256}],
    });
    let download = Download::new(&hub.url, Duration::from_secs(1)).unwrap();
    let result =
        download.model(&serde_json::from_value(spec).unwrap(), folder.path(), |_| {}).await;
    (result, std::fs::read_to_string(folder.path().join("weights")).ok())
}

fn whole() -> (Result<()>, Option<String>) {
    (Ok(()), Some(CONTENT.into()))
}

#[tokio::test]
async fn a_half_downloaded_file_is_resumed() {
    assert_eq!(
        download("hello", |offset, _| (StatusCode::PARTIAL_CONTENT, &CONTENT[offset.max(5)..])
            .into_response())
        .await,
        whole()
    );
}

#[tokio::test]
async fn an_ignored_range_starts_the_file_again() {
    assert_eq!(download("hello", |_, _| CONTENT.into_response()).await, whole());
}

#[tokio::test]
async fn a_stalled_download_carries_on_where_it_stopped() {
    let serve = |offset, attempt| match attempt {
        0 => Body::from_stream(
            futures::stream::iter([Ok::<_, std::io::Error>("hel")])
                .chain(futures::stream::pending()),
        )
        .into_response(),
        _ => (StatusCode::PARTIAL_CONTENT, &CONTENT[offset..]).into_response(),
    };
    assert_eq!(download("", serve).await, whole());
}

#[tokio::test]
async fn a_wrong_checksum_removes_the_file() {
    let (result, left) = download("", |_, _| "jello world".into_response()).await;
    assert!(result.unwrap_err().message.contains("checksum") && left.is_none());
}

#[tokio::test]
async fn a_blocked_hub_keeps_what_has_arrived_and_suggests_a_folder() {
    let (result, left) = download("hello", |_, _| StatusCode::FORBIDDEN.into_response()).await;
    assert!(result.unwrap_err().remedy.contains("from a folder") && left.unwrap() == "hello");
}

#[tokio::test(flavor = "multi_thread")]
async fn downloads_go_through_the_systems_proxy() {
    let (mut sandbox, proxy) = (Sandbox::without_models(), StandIn::start(|_| None).await);
    sandbox.set_variable("http_proxy", &proxy.url);
    sandbox.set_variable("HTTP_PROXY", &proxy.url);
    ["no_proxy", "NO_PROXY"].into_iter().for_each(|name| sandbox.set_variable(name, ""));
    assert_eq!(sandbox.attempt(&["setup"]).0, 1);
    assert!(proxy.received("")[0].path.contains("openai/whisper-base/resolve/"));
}
