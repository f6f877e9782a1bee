//! Reads a reply as JSON events, whether it comes as server-sent events, as lines, or whole.

use eventsource_stream::Eventsource;
use futures::stream::{BoxStream, StreamExt, TryStreamExt};
use reqwest::Response;
use serde_json::Value;
use tokio_util::codec::{FramedRead, LinesCodec};
use tokio_util::io::StreamReader;

use crate::failure::{Failure, not_an_api, read_json};
use crate::gate::Pass;

/// The stream is given up after `most_bytes`.
pub(crate) async fn read_events(
    pass: &Pass<'_>,
    response: Response,
    most_bytes: usize,
    mut absorb: impl FnMut(&Value),
) -> Result<(), Failure> {
    let headers = response.headers().clone();
    let mut take = |event: Value| {
        if !event["error"].is_null() {
            return Err(Failure::read(pass.route, 200, &headers, &event));
        }
        absorb(&event);
        Ok(())
    };
    let content_type =
        headers.get(reqwest::header::CONTENT_TYPE).and_then(|value| value.to_str().ok());
    let is = |kind| content_type.is_some_and(|content_type| content_type.contains(kind));
    if !is("event-stream") && !is("ndjson") {
        return take(read_json(pass, response).await?);
    }
    let mut received = 0;
    let bytes = response.bytes_stream().map_err(std::io::Error::other).take_while(move |chunk| {
        received += chunk.as_ref().map_or(0, |chunk| chunk.len());
        std::future::ready(received <= most_bytes)
    });
    let mut events: BoxStream<Option<String>> = match is("ndjson") {
        true => {
            FramedRead::new(StreamReader::new(bytes), LinesCodec::new()).map(Result::ok).boxed()
        }
        false => bytes.eventsource().map(|event| Some(event.ok()?.data)).boxed(),
    };
    // A broken stream simply ends. It then lacks its stop reason, which the caller reports.
    while let Some(Some(event)) = events.next().await {
        if !matches!(event.trim(), "" | "[DONE]") {
            take(serde_json::from_str(&event).map_err(|_| not_an_api(pass.route))?)?;
        }
    }
    Ok(())
}
