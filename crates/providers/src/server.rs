//! Finding out what kind of server an endpoint is, and how much its model can really read.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use reqwest::Method;
use serde_json::{Value, json};
use sotto_protocol::*;

use crate::Providers;
use crate::failure::{accepted, read_json, within};
use crate::gate::Pass;
use crate::managed::Running;
use crate::routes::Route;
use crate::text::{Format, Queue};

pub(crate) const PROBE_LIMIT: Duration = Duration::from_secs(20);
/// Ollama is told which context to use. Changing it reloads the model, so it is fixed.
const OLLAMA_CONTEXT: usize = 16_384;
const ASSUMED_CONTEXT: usize = 32_768;
const CLOUD_CONTEXT: usize = 128_000;

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Kind {
    Cloud(Cloud),
    Ollama,
    LlamaCpp,
    /// LM Studio, vLLM or any other OpenAI-compatible server.
    Compatible,
}

/// What is remembered about a server from one request to the next.
#[derive(Default)]
pub(crate) struct Server {
    pub queue: Arc<Queue>,
    /// The strictest reply format that it has accepted.
    pub format: Mutex<Format>,
    /// Contexts by model, as learnt from refusals.
    pub smaller_contexts: Mutex<HashMap<String, usize>>,
    /// Bytes of prompt by model and context, where text took more tokens than was reckoned.
    pub smaller_prompts: Mutex<HashMap<(String, usize), usize>>,
}

/// A model, ready to be asked.
pub(crate) struct Served {
    pub route: Route,
    pub kind: Kind,
    pub server: Arc<Server>,
    /// In tokens.
    pub context: usize,
    pub vllm: bool,
    /// Keeps a managed server loaded.
    _lease: Option<Arc<Running>>,
}

/// A server's own API, or null if it has no such thing. Being down or broken is an error:
/// mistaking Ollama for another server would hide that it forwards a model to a cloud.
pub(crate) async fn probe(pass: &Pass<'_>, url: String, body: Option<Value>) -> Result<Value> {
    let request = match body {
        Some(body) => pass.request(Method::POST, url).json(&body),
        None => pass.request(Method::GET, url),
    };
    match accepted(pass, pass.send(request, 0).await?).await {
        Ok(response) => Ok(read_json(pass, response).await.unwrap_or_default()),
        Err(failure)
            if matches!(failure.status, 300..=499 | 501)
                && !matches!(failure.status, 408 | 429) =>
        {
            Ok(Value::Null)
        }
        Err(failure) => Err(failure.into()),
    }
}

pub(crate) fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

/// Ollama's models as `(name, whether it forwards them)`. Only this listing shows that.
pub(crate) async fn ollama_models(pass: &Pass<'_>) -> Result<Option<Vec<(String, bool)>>> {
    if probe(pass, pass.route.native_url("api/version"), None).await?["version"].is_null() {
        return Ok(None);
    }
    let tags = probe(pass, pass.route.native_url("api/tags"), None).await?;
    let forwarded = |model: &Value| {
        ["remote_host", "remote_model"]
            .iter()
            .any(|key| model[key].as_str().is_some_and(|text| !text.is_empty()))
    };
    let models = items(&tags["models"])
        .filter_map(|model| Some((model["name"].as_str()?.to_owned(), forwarded(model))));
    Ok(Some(models.collect()))
}

impl Providers {
    /// Asks the server afresh each time, since its model, context or forwarding may have changed.
    pub(crate) async fn serve(&self, model_id: &str, source: &str) -> Result<Served> {
        let mut route = self.with_key(self.route(model_id)?, source).await?;
        let server = self.servers.lock().entry(route.base.to_string()).or_default().clone();
        let _lease = match route.is_managed() {
            true => Some(self.managed.server(&route.model).await?),
            false => None,
        };
        if let Some(running) = &_lease {
            (route.base, route.key) = (crate::parse_url(&running.url)?, Some(running.key.clone()));
        }
        let mut served = Served {
            _lease,
            route: route.clone(),
            kind: Kind::Compatible,
            server,
            context: CLOUD_CONTEXT,
            vllm: false,
        };
        if let Provider::Cloud(cloud) = route.provider {
            served.kind = Kind::Cloud(cloud);
        } else {
            let pass = self.gate.admit(&route, source, None)?;
            within(PROBE_LIMIT, &route, pass.guard(self.examine(&pass, &mut served, source)))
                .await?;
        }
        let learnt = served.server.smaller_contexts.lock().get(&route.model).copied();
        served.context = learnt.unwrap_or(usize::MAX).min(served.context);
        Ok(served)
    }

    async fn examine(&self, pass: &Pass<'_>, served: &mut Served, source: &str) -> Result<()> {
        let route = pass.route;
        let count =
            |value: &Value| value.as_u64().filter(|count| *count > 0).map(|count| count as usize);
        let props = probe(pass, route.native_url("props"), None).await?;
        let (context, slots) = if let Some(context) =
            count(&props["default_generation_settings"]["n_ctx"])
        {
            served.kind = Kind::LlamaCpp;
            (Some(context), count(&props["total_slots"]))
        } else if let Some(models) = ollama_models(pass).await? {
            served.kind = Kind::Ollama;
            let stem = |name: &str| name.to_lowercase().trim_end_matches(":latest").to_owned();
            let listed = models.iter().find(|(name, _)| stem(name) == stem(&route.model));
            if listed.is_some_and(|(_, forwarded)| *forwarded) {
                self.listed
                    .lock()
                    .insert(route.model_id.clone(), (route.provider.clone(), Location::Cloud));
                served.route.location = Location::Cloud;
            } else if listed.is_none() && route.location != Location::Cloud {
                return Err(Error::new(
                    ErrorCode::Refusal,
                    format!("Ollama has no model called {}.", route.model),
                )
                .remedy("Pull it, or pick another in Settings."));
            }
            self.gate.check(&served.route, source)?;
            let shown =
                probe(pass, route.native_url("api/show"), Some(json!({"model": route.model})))
                    .await?;
            let mut facts = shown["model_info"].as_object().into_iter().flatten();
            let trained = facts
                .find(|(key, _)| key.ends_with(".context_length"))
                .and_then(|(_, value)| count(value));
            (Some(trained.unwrap_or(usize::MAX).min(OLLAMA_CONTEXT)), None)
        } else {
            let studio = probe(pass, route.native_url("api/v1/models"), None).await?;
            let instances =
                items(&studio["models"]).flat_map(|model| items(&model["loaded_instances"]));
            let loaded =
                instances.into_iter().find(|instance| instance["id"] == route.model.as_str());
            let listing = probe(pass, route.url("models"), None).await?;
            let listed = items(&listing["data"]).find(|model| model["id"] == route.model.as_str());
            match (loaded, listed.and_then(|model| count(&model["max_model_len"]))) {
                (Some(loaded), _) => (
                    count(&loaded["config"]["context_length"]),
                    count(&loaded["config"]["parallel"]),
                ),
                (None, Some(context)) => {
                    served.vllm = true;
                    (Some(context), Some(8))
                }
                // LM Studio loads a model on first use, with this context unless told otherwise.
                (None, None) => (studio["models"].is_array().then_some(4096), None),
            }
        };
        served.context = context.unwrap_or(ASSUMED_CONTEXT);
        served.server.queue.set_slots(if route.location == Location::Cloud {
            8
        } else {
            slots.unwrap_or(1)
        });
        Ok(())
    }
}
