//! An HTTP server that answers as a test tells it to, and remembers what it was asked.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use axum::Router;
use axum::body::Bytes;
use axum::http::{HeaderMap, StatusCode, Uri};
use axum::response::{IntoResponse, Response};
use axum::serve::ListenerExt;
use parking_lot::Mutex;
use serde_json::{Value, json};

#[derive(Clone)]
pub struct Received {
    /// With its query.
    pub path: String,
    pub headers: HeaderMap,
    pub body: Bytes,
    pub json: Value,
}

pub struct StandIn {
    pub url: String,
    pub port: u16,
    received: Arc<Mutex<Vec<Received>>>,
    connections: Arc<AtomicUsize>,
}

impl StandIn {
    /// Whatever `answer` gives none for is a 404.
    pub async fn start(
        answer: impl Fn(&Received) -> Option<Response> + Send + Sync + 'static,
    ) -> Self {
        Self::with_routes(Router::new(), answer).await
    }

    pub async fn with_routes(
        routes: Router,
        answer: impl Fn(&Received) -> Option<Response> + Send + Sync + 'static,
    ) -> Self {
        let (received, connections) =
            (Arc::<Mutex<Vec<_>>>::default(), Arc::<AtomicUsize>::default());
        let (answer, log, counter) = (Arc::new(answer), received.clone(), connections.clone());
        let handler = move |uri: Uri, headers: HeaderMap, body: Bytes| {
            let request = Received {
                path: uri.to_string(),
                headers,
                json: serde_json::from_slice(&body).unwrap_or_default(),
                body,
            };
            log.lock().push(request.clone());
            std::future::ready(answer(&request).unwrap_or(StatusCode::NOT_FOUND.into_response()))
        };
        let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
        let port = listener.local_addr().unwrap().port();
        let counted = listener.tap_io(move |_| {
            counter.fetch_add(1, Ordering::SeqCst);
        });
        tokio::spawn(axum::serve(counted, routes.fallback(handler)).into_future());
        Self { url: format!("http://127.0.0.1:{port}"), port, received, connections }
    }

    /// The requests whose path holds `part`.
    pub fn received(&self, part: &str) -> Vec<Received> {
        self.received.lock().iter().filter(|request| request.path.contains(part)).cloned().collect()
    }

    pub fn connections(&self) -> usize {
        self.connections.load(Ordering::SeqCst)
    }
}

pub fn event_stream(events: impl IntoIterator<Item = Value>) -> Response {
    let body: String = events.into_iter().map(|event| format!("data: {event}\n\n")).collect();
    ([("content-type", "text/event-stream")], body).into_response()
}

/// A streamed chat completion, with usage in a last chunk that has no choices.
pub fn openai_reply(text: &str, finish_reason: &str) -> Response {
    let (first, rest) = text.split_at(text.floor_char_boundary(text.len() / 2));
    event_stream([
        json!({"choices": [{"delta": {"content": first}, "finish_reason": null}]}),
        json!({"choices": [{"delta": {"content": rest}, "finish_reason": finish_reason}]}),
        json!({"choices": [], "usage": {"prompt_tokens": 1000, "completion_tokens": 200, "prompt_tokens_details": {"cached_tokens": 400}}}),
    ])
}

/// An OpenAI-compatible model called `adviser`, scripted for the sample meeting. It gives each
/// item of its script once the item's quote is in the prompt; one without a real quote, always.
pub fn advice(request: &Received) -> Option<Response> {
    if request.path.ends_with("/v1/models") && !request.path.contains("/api/") {
        return Some(axum::Json(json!({"data": [{"id": "adviser"}]})).into_response());
    }
    let prompt = request.json.get("messages")?.to_string().to_lowercase();
    let script: Value = serde_json::from_str(include_str!("../advice.json")).unwrap();
    let Some(source) = request.json["response_format"]["json_schema"]["name"].as_str() else {
        return Some(openai_reply(script["prose"].as_str()?, "stop"));
    };
    let mut reply = script[if source.starts_with("brief") {
        "briefing"
    } else if source == "analyze" {
        "consolidated_analyst"
    } else {
        source
    }]
    .clone();
    for items in reply.as_object_mut()?.values_mut().filter_map(Value::as_array_mut) {
        items.retain(|item| {
            let quote = item["source_context"]
                .as_str()
                .or(item["evidence_refs"][0]["quote"].as_str())
                .unwrap_or_default();
            item["invented"] == true || prompt.contains(&quote.to_lowercase())
        });
    }
    Some(openai_reply(&reply.to_string(), "stop"))
}
