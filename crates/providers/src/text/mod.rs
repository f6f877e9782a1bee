//! Asking a text model, whoever serves it.

mod queue;
mod stream;
mod wire;

use std::time::Duration;

pub(crate) use queue::Queue;
use reqwest::{Method, header};
use sotto_protocol::*;
pub(crate) use stream::read_events;
use tokio::sync::watch;
pub(crate) use wire::Reply;
use wire::{Ending, Question};

use crate::failure::{Failure, LARGEST_REPLY, accepted, with_retries, within};
use crate::gate::Pass;
use crate::server::{Kind, Served};
use crate::{Ledger, Providers};

const CLOUD_LIMITS: (Duration, usize) = (Duration::from_secs(120), 4096);
const SELF_HOSTED_LIMITS: (Duration, usize) = (Duration::from_secs(900), 8192);
const SMALLEST_CAP: usize = 1024;

/// How a server is asked for JSON, strictest first.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub(crate) enum Format {
    #[default]
    Schema,
    Object,
    Plain,
}

impl Providers {
    /// How many tokens a model can hold.
    pub async fn context(&self, model_id: &str) -> Result<usize> {
        Ok(self.serve(model_id, "model_listing").await?.context)
    }

    /// How many bytes of prompt a model can read and still have room to answer.
    pub async fn prompt_room(&self, model_id: &str, source: &str) -> Result<usize> {
        let Served { context, server, route, .. } = self.serve(model_id, source).await?;
        let tokens = context.saturating_sub((context / 4).clamp(SMALLEST_CAP, 4096));
        let learnt = server.smaller_prompts.lock().get(&(route.model, context)).copied();
        Ok(learnt.unwrap_or(usize::MAX).min(tokens * BYTES_PER_TOKEN))
    }

    /// The model's whole reply, without any reasoning. `so_far` follows it as it arrives.
    pub async fn complete(
        &self,
        request: &TextRequest,
        ledger: &dyn Ledger,
        so_far: &watch::Sender<String>,
    ) -> Result<String> {
        let served = self.serve(&request.model_id, request.source).await?;
        let is_cloud = matches!(served.kind, Kind::Cloud(_));
        let _turn =
            if is_cloud { None } else { Some(served.server.queue.wait(request.urgency).await) };
        let pass = self.gate.admit(&served.route, request.source, Some(ledger))?;
        let (limit, cap) = if is_cloud { CLOUD_LIMITS } else { SELF_HOSTED_LIMITS };
        let room = served.context.saturating_sub(request.prompt_bytes() / BYTES_PER_TOKEN);
        let format =
            if request.schema.is_some() { *served.server.format.lock() } else { Format::Plain };
        let question =
            Question { request, served: &served, format, cap: cap.min(room).max(SMALLEST_CAP) };
        within(limit, &served.route, pass.guard(negotiate(&pass, question, so_far))).await
    }
}

/// Asks, and asks again in other terms for as long as the server's answer suggests any.
async fn negotiate(
    pass: &Pass<'_>,
    mut question: Question<'_>,
    so_far: &watch::Sender<String>,
) -> Result<String> {
    let Question { request, served, .. } = question;
    let is_cloud = matches!(served.kind, Kind::Cloud(_));
    loop {
        let failure = match with_retries(|| ask(pass, &question, so_far)).await {
            Ok(Reply { ending: Some(Ending::CutOff), .. })
                if is_cloud && question.cap <= CLOUD_LIMITS.1 =>
            {
                question.cap = 4 * CLOUD_LIMITS.1;
                continue;
            }
            Ok(reply) => {
                if request.schema.is_some() && !is_cloud {
                    *served.server.format.lock() = question.format;
                }
                return reply.finished(&served.route);
            }
            Err(failure) => failure,
        };
        let complaint = failure.error.message.to_lowercase();
        let about_format =
            ["format", "schema", "grammar", "json"].iter().any(|word| complaint.contains(word));
        let format_refused = (failure.status >= 400 && about_format)
            || (!is_cloud && matches!(failure.status, 400 | 422));
        match (failure.error.code, question.format) {
            (ErrorCode::TooLong, _)
                if !is_cloud && question.cap > SMALLEST_CAP && failure.context.is_none() =>
            {
                question.cap = (question.cap / 2).max(SMALLEST_CAP);
            }
            // These servers' contexts are known, so it is the text that is denser than reckoned.
            (ErrorCode::TooLong, _) if matches!(served.kind, Kind::LlamaCpp | Kind::Ollama) => {
                let bytes = (request.prompt_bytes() * 2 / 3).max(SMALLEST_CAP * BYTES_PER_TOKEN);
                let key = (served.route.model.clone(), served.context);
                served.server.smaller_prompts.lock().insert(key, bytes);
                return Err(failure.error);
            }
            (ErrorCode::TooLong, _) => {
                // The next prompt is cut to what has just been learnt.
                let context = failure
                    .context
                    .unwrap_or(request.prompt_bytes() / BYTES_PER_TOKEN * 2 / 3)
                    .max(2 * SMALLEST_CAP);
                served.server.smaller_contexts.lock().insert(served.route.model.clone(), context);
                return Err(failure.error);
            }
            (_, Format::Schema) if format_refused => question.format = Format::Object,
            (_, Format::Object) if format_refused => question.format = Format::Plain,
            _ => return Err(failure.error),
        }
    }
}

async fn ask(
    pass: &Pass<'_>,
    question: &Question<'_>,
    so_far: &watch::Sender<String>,
) -> Result<Reply, Failure> {
    let (url, body) = question.encode();
    let body = body.to_string();
    let bytes = body.len();
    let request =
        pass.request(Method::POST, url).header(header::CONTENT_TYPE, "application/json").body(body);
    let response = accepted(pass, pass.send(request, bytes).await?).await?;
    let mut reply = Reply::default();
    let read = read_events(pass, response, LARGEST_REPLY, |event| {
        reply.absorb(question.served.kind, event);
        so_far.send_if_modified(|shown| {
            let changed = shown != reply.answer();
            reply.answer().clone_into(shown);
            changed
        });
    });
    let read = read.await;
    pass.used(reply.used);
    read.map(|()| reply)
}
