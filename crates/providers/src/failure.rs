//! What a provider's error reply means, and whether trying again can help.

use std::time::{Duration, SystemTime};

use reqwest::Response;
use reqwest::header::HeaderMap;
use serde_json::Value;
use sotto_protocol::{Error, ErrorCode, Result};

use crate::gate::Pass;
use crate::routes::Route;

const PAUSES: [Duration; 2] = [Duration::from_millis(500), Duration::from_secs(2)];
const LONGEST_PAUSE: Duration = Duration::from_secs(120);
/// No reply that Sotto asks for comes near this.
pub(crate) const LARGEST_REPLY: usize = 8 << 20;

pub(crate) struct Failure {
    pub error: Error,
    pub status: u16,
    /// The server's context length, if it named it.
    pub context: Option<usize>,
    /// How long the provider wants us to wait, if waiting helps at all.
    retry: Option<Duration>,
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self { error, status: 0, context: None, retry: None }
    }
}

impl From<Failure> for Error {
    fn from(failure: Failure) -> Self {
        failure.error
    }
}

impl Failure {
    /// Reads an error reply. One inside a stream comes with status 200.
    pub fn read(route: &Route, status: u16, headers: &HeaderMap, body: &Value) -> Self {
        let detail = &body["error"];
        let said = [&detail["message"], detail, &body["message"], &body["detail"]]
            .into_iter()
            .find_map(Value::as_str);
        let mut said = said.unwrap_or("no reason given").to_owned();
        if let Some(key) = &route.key {
            said = said.replace(key, "[key]");
        }
        said.truncate(said.floor_char_boundary(300));
        let everything = body.to_string().to_lowercase();
        let mentions = |phrases: &[&str]| phrases.iter().any(|phrase| everything.contains(phrase));

        let billing = [
            "insufficient_quota",
            "credit_balance_exhausted",
            "billing_not_active",
            "_spend_limit_exceeded",
            "perday",
        ];
        let too_long = [
            "context_length",
            "context length",
            "context size",
            "context_size",
            "context window",
            "too long",
            "max_tokens",
        ];
        let (code, remedy, transient) = match status {
            _ if status == 402 || mentions(&billing) => (
                ErrorCode::Refusal,
                "The quota is used up. Top it up, or pick another model.",
                false,
            ),
            200 | 400 | 413 | 422 if mentions(&too_long) => (
                ErrorCode::TooLong,
                "The next try sends less at once. A larger context or another model also helps.",
                false,
            ),
            300..400 => (
                ErrorCode::ApiError,
                "Redirects are not followed. Give the final address in Settings.",
                false,
            ),
            400 | 401 | 403 | 404 | 422 => {
                (ErrorCode::Refusal, "Check the key and the model.", false)
            }
            429 => (
                ErrorCode::ApiError,
                "The provider is limiting requests. Lengthen the agents' intervals.",
                true,
            ),
            _ => (
                ErrorCode::ApiError,
                "Check the connection and the server's log.",
                matches!(status, 408 | 409 | 500..),
            ),
        };
        let header = |name: &str| headers.get(name)?.to_str().ok();
        let transient = header("x-should-retry").map_or(transient, |advice| advice == "true");
        let seconds =
            |text: &str| Duration::try_from_secs_f64(text.trim_end_matches('s').parse().ok()?).ok();
        let date =
            |text| httpdate::parse_http_date(text).ok()?.duration_since(SystemTime::now()).ok();
        let pause = header("retry-after-ms")
            .and_then(seconds)
            .map(|thousandfold| thousandfold / 1000)
            .or_else(|| header("retry-after").and_then(|text| seconds(text).or_else(|| date(text))))
            .or_else(|| {
                detail["details"]
                    .as_array()?
                    .iter()
                    .find_map(|item| seconds(item["retryDelay"].as_str()?))
            });

        let what = if status == 200 { "failed".to_owned() } else { format!("answered {status}") };
        let message = format!("{} {what}: {}.", route.provider.name(), said.trim_end_matches('.'));
        Self {
            error: Error::new(code, message).remedy(remedy),
            status,
            context: detail["n_ctx"].as_u64().map(|tokens| tokens as usize),
            retry: Some(pause.unwrap_or_default())
                .filter(|pause| transient && *pause <= LONGEST_PAUSE),
        }
    }
}

/// Passes a successful response through, and reads any other as a failure.
pub(crate) async fn accepted(pass: &Pass<'_>, response: Response) -> Result<Response, Failure> {
    let (status, headers) = (response.status(), response.headers().clone());
    if status.is_success() {
        return Ok(response);
    }
    let body = read_json(pass, response).await.unwrap_or_default();
    Err(Failure::read(pass.route, status.as_u16(), &headers, &body))
}

pub(crate) async fn read_json(pass: &Pass<'_>, mut response: Response) -> Result<Value> {
    let mut body = Vec::new();
    while body.len() <= LARGEST_REPLY
        && let Some(chunk) = response.chunk().await.map_err(|error| pass.unreachable(&error))?
    {
        body.extend_from_slice(&chunk);
    }
    serde_json::from_slice(&body).map_err(|_| not_an_api(pass.route))
}

pub(crate) fn not_an_api(route: &Route) -> Error {
    Error::new(
        ErrorCode::ApiError,
        format!("{} did not answer like a model server.", route.destination()),
    )
    .remedy("Check its address in Settings, under Connections.")
}

/// Tries up to three times while the provider says that the trouble will pass.
pub(crate) async fn with_retries<T, Attempt>(
    mut attempt: impl FnMut() -> Attempt,
) -> Result<T, Failure>
where
    Attempt: Future<Output = Result<T, Failure>>,
{
    for pause in PAUSES {
        match attempt().await {
            Err(Failure { retry: Some(asked), .. }) => tokio::time::sleep(pause.max(asked)).await,
            settled => return settled,
        }
    }
    attempt().await
}

pub(crate) async fn within<T>(
    limit: Duration,
    route: &Route,
    work: impl Future<Output = Result<T>>,
) -> Result<T> {
    tokio::time::timeout(limit, work).await.unwrap_or_else(|_| {
        let message =
            format!("{} did not finish within {} s.", route.provider.name(), limit.as_secs());
        Err(Error::new(ErrorCode::Timeout, message)
            .remedy("Check the server, or pick a faster model."))
    })
}
