//! From a model's id to the place that serves it.

use reqwest::RequestBuilder;
use reqwest::header::HeaderValue;
use sotto_protocol::*;
use url::Url;

use crate::address::has_cloud_tag;
use crate::{Keys, Providers, locate, parse_url, registry};

#[derive(Clone)]
pub(crate) struct Route {
    pub provider: Provider,
    pub base: Url,
    pub location: Location,
    pub model_id: String,
    /// The model as its provider spells it.
    pub model: String,
    pub key: Option<String>,
}

impl Route {
    pub fn to(provider: Provider, base: Url, location: Location) -> Self {
        Self { provider, base, location, model_id: String::new(), model: String::new(), key: None }
    }

    pub fn is_managed(&self) -> bool {
        matches!(&self.provider, Provider::Endpoint(name) if name == MANAGED)
    }

    pub fn url(&self, path: &str) -> String {
        format!("{}/{path}", self.base.as_str().trim_end_matches('/'))
    }

    /// A path beside the OpenAI-compatible API, where servers keep their own.
    pub fn native_url(&self, path: &str) -> String {
        format!("{}/{path}", self.base.as_str().trim_end_matches('/').trim_end_matches("/v1"))
    }

    pub fn destination(&self) -> String {
        let host =
            if self.is_managed() { "Sotto's own llama-server" } else { self.base.authority() };
        let forwarded =
            matches!(self.provider, Provider::Endpoint(_)) && self.location != locate(&self.base);
        if forwarded { format!("Ollama's cloud, through {host}") } else { host.to_owned() }
    }

    pub fn authorise(&self, request: RequestBuilder) -> RequestBuilder {
        let Some(key) = &self.key else { return request };
        let secret = |name| {
            let mut value = HeaderValue::from_str(key).unwrap_or(HeaderValue::from_static(""));
            value.set_sensitive(true);
            (name, value)
        };
        let (request, (name, value)) = match self.provider {
            Provider::Cloud(Cloud::Google) => (request, secret("x-goog-api-key")),
            Provider::Cloud(Cloud::Anthropic) => {
                (request.header("anthropic-version", "2026-10-21"), secret("x-api-key"))
            }
            _ => return request.bearer_auth(key),
        };
        request.header(name, value)
    }
}

impl Providers {
    /// Where a model runs, as far as is known without connecting. An unknown model is an error.
    pub fn location(&self, model_id: &str) -> Result<Location> {
        self.route(model_id).map(|route| route.location)
    }

    /// Fails if Privacy First would refuse the model now.
    pub fn check(&self, model_id: &str, source: &str) -> Result<()> {
        self.gate.check(&self.route(model_id)?, source)
    }

    pub(crate) fn route(&self, model_id: &str) -> Result<Route> {
        let listed = self.listed.lock().get(model_id).cloned();
        let by_prefix = [
            ("gemini-", Cloud::Google),
            ("claude-", Cloud::Anthropic),
            ("gpt-", Cloud::Openai),
            ("o", Cloud::Openai),
        ]
        .into_iter()
        .find(|(prefix, _)| {
            model_id
                .strip_prefix(prefix)
                .is_some_and(|rest| prefix.len() > 1 || rest.starts_with(char::is_numeric))
        });
        let cloud = registry::cloud_model(model_id)
            .map(|model| model.provider)
            .or(by_prefix.map(|(_, cloud)| cloud));
        let endpoint = model_id.strip_prefix("endpoint:").and_then(|rest| rest.split_once(':'));
        let (provider, model) = match (endpoint, cloud, &listed) {
            (Some((name, model)), ..) if !model.is_empty() => {
                (Provider::Endpoint(name.to_lowercase()), model)
            }
            (None, Some(cloud), _) => (Provider::Cloud(cloud), model_id),
            (None, None, Some((provider, _))) => (provider.clone(), model_id),
            _ if model_id.is_empty() => {
                return Err(Error::new(ErrorCode::SetupRequired, "No model is selected.")
                    .remedy("Choose one in Settings."));
            }
            _ => {
                return Err(Error::invalid(format!(
                    "\"{model_id}\" is not a model that Sotto knows."
                ))
                .remedy("A self-hosted model is written endpoint:NAME:MODEL."));
            }
        };
        let mut route = Route {
            model_id: model_id.into(),
            model: model.into(),
            ..self.provider_route(&provider)?
        };
        if has_cloud_tag(model) || listed.is_some_and(|(_, location)| location == Location::Cloud) {
            route.location = Location::Cloud;
        }
        Ok(route)
    }

    pub(crate) fn provider_route(&self, provider: &Provider) -> Result<Route> {
        let (base, location) = match provider {
            Provider::Cloud(cloud) => {
                let official = match cloud {
                    Cloud::Openai => "https://api.openai.com/v1",
                    Cloud::Google => "https://generativelanguage.googleapis.com/v1beta",
                    Cloud::Anthropic => "https://api.anthropic.com/v1",
                };
                (
                    parse_url(self.cloud_urls.get(cloud).map_or(official, String::as_str))?,
                    Location::Cloud,
                )
            }
            // Its port is only known while it runs.
            Provider::Endpoint(name) if name == MANAGED && self.managed.model_name().is_some() => {
                (parse_url("127.0.0.1")?, Location::Device)
            }
            Provider::Endpoint(name) => {
                let endpoints = self.endpoints.lock();
                let endpoint =
                    endpoints.iter().find(|endpoint| endpoint.name == *name).ok_or_else(|| {
                        Error::new(
                            ErrorCode::SetupRequired,
                            format!("There is no endpoint called {name}."),
                        )
                        .remedy("Add it in Settings, under Connections.")
                    })?;
                let base = parse_url(&endpoint.url)?;
                let location = locate(&base);
                (base, location)
            }
        };
        Ok(Route::to(provider.clone(), base, location))
    }

    /// Adds the key. The gate is asked first, so that its refusal is what the user hears of.
    pub(crate) async fn with_key(&self, mut route: Route, source: &str) -> Result<Route> {
        self.gate.check(&route, source)?;
        if route.is_managed() {
            return Ok(route);
        }
        route.key = self.keys.get(&route.provider).await.map(|(key, _)| key);
        if route.key.is_none() && matches!(route.provider, Provider::Cloud(_)) {
            return Err(Error::new(
                ErrorCode::SetupRequired,
                format!("There is no key for {}.", route.provider.name()),
            )
            .remedy(format!(
                "Add one in Settings, under Connections, or set {}.",
                Keys::variable(&route.provider)
            )));
        }
        Ok(route)
    }
}
