//! The models that each provider offers today.

use reqwest::Method;
use sotto_protocol::*;

use crate::address::has_cloud_tag;
use crate::failure::{accepted, not_an_api, read_json, within};
use crate::gate::Pass;
use crate::server::{PROBE_LIMIT, items, ollama_models};
use crate::{Providers, registry};

const SOURCE: &str = "model_listing";
const MOST_PAGES: usize = 20;

impl Providers {
    /// Asks a provider for its models, which also proves its address and key.
    pub async fn list_models(&self, provider: &Provider) -> Result<Vec<ModelChoice>> {
        let route = self.with_key(self.provider_route(provider)?, SOURCE).await?;
        let pass = self.gate.admit(&route, SOURCE, None)?;
        let models = match self.managed.model_name().filter(|_| route.is_managed()) {
            Some(name) => vec![(name, false)],
            None => within(PROBE_LIMIT, &route, pass.guard(served_models(&pass))).await?.0,
        };
        let mut listed = self.listed.lock();
        listed.retain(|_, (owner, _)| owner != provider);
        let choices = models.into_iter().map(|(name, forwarded)| {
            let location =
                if forwarded || has_cloud_tag(&name) { Location::Cloud } else { route.location };
            let choice = choice(provider, &name, location);
            listed.insert(choice.id.clone(), (provider.clone(), location));
            choice
        });
        Ok(choices.filter(|choice| !choice.capabilities.is_empty()).collect())
    }

    /// Whether a model's server answers now.
    pub async fn probe(&self, model_id: &str) -> Result<()> {
        self.list_models(&self.route(model_id)?.provider).await.map(drop)
    }

    /// A picker entry for a model that its provider has not listed.
    pub fn describe(&self, model_id: &str) -> Option<ModelChoice> {
        let (route, listed) = (self.route(model_id).ok()?, self.listed.lock());
        let gone = match route.is_managed() {
            true => self.managed.model_name().as_ref() != Some(&route.model),
            false => {
                !listed.contains_key(model_id)
                    && listed.values().any(|(owner, _)| *owner == route.provider)
            }
        };
        Some(ModelChoice { gone, ..choice(&route.provider, &route.model, route.location) })
    }

    pub fn connection_url(&self, provider: &Provider) -> Result<(String, Location)> {
        self.provider_route(provider).map(|route| (route.base.into(), route.location))
    }
}

/// Each model with whether it is forwarded to a cloud, and whether the server is Ollama.
pub(crate) async fn served_models(pass: &Pass<'_>) -> Result<(Vec<(String, bool)>, bool)> {
    if matches!(pass.route.provider, Provider::Endpoint(_))
        && let Some(models) = ollama_models(pass).await?
    {
        return Ok((models, true));
    }
    Ok((model_names(pass).await?.into_iter().map(|name| (name, false)).collect(), false))
}

fn choice(provider: &Provider, name: &str, location: Location) -> ModelChoice {
    let (id, spec) = match provider {
        Provider::Cloud(_) => (name.to_owned(), registry::cloud_model(name)),
        Provider::Endpoint(endpoint) => (format!("endpoint:{endpoint}:{name}"), None),
    };
    ModelChoice {
        id,
        // llama.cpp names a model by its whole path.
        name: name.rsplit(['/', '\\']).next().unwrap_or(name).into(),
        group: provider.name().into(),
        location,
        capabilities: spec
            .map_or_else(|| guess_capabilities(provider, name), |spec| spec.capabilities.clone()),
        recommended_for: spec.map(|spec| spec.recommended_for.clone()).unwrap_or_default(),
        recommended_for_transcription: spec.is_some_and(|spec| spec.recommended_for_transcription),
        gone: false,
    }
}

/// Listings do not say what a model is for, so for one outside the registry its name must.
fn guess_capabilities(provider: &Provider, name: &str) -> Vec<Capability> {
    let name = name.to_lowercase();
    let mentions = |words: &[&str]| words.iter().any(|word| name.contains(word));
    let is_cloud = matches!(provider, Provider::Cloud(_));
    let listens = mentions(&["whisper", "transcribe", "parakeet"]);
    if listens && is_cloud && mentions(&["live", "realtime"]) {
        vec![Capability::LiveAudio]
    } else if listens {
        vec![Capability::BatchAudio]
    } else if mentions(&["embed", "rerank", "tts", "image", "dall-e", "moderation"])
        || (is_cloud && mentions(&["live", "realtime", "audio"]))
    {
        vec![]
    } else {
        vec![Capability::Text]
    }
}

async fn model_names(pass: &Pass<'_>) -> Result<Vec<String>> {
    let (list, name, cursor_parameter) = match pass.route.provider {
        Provider::Cloud(Cloud::Google) => ("models", "name", "pageToken"),
        Provider::Cloud(Cloud::Anthropic) => ("data", "id", "after_id"),
        _ => ("data", "id", "after"),
    };
    let (mut names, mut url) = (Vec::new(), pass.route.url("models"));
    for _ in 0..MOST_PAGES {
        let response = accepted(pass, pass.send(pass.request(Method::GET, url), 0).await?).await?;
        let page = read_json(pass, response).await?;
        if page.get(list).is_none() {
            return Err(not_an_api(pass.route));
        }
        let listed = items(&page[list]).filter_map(|model| model[name].as_str());
        let prefix = if list == "models" { "models/" } else { "" };
        names.extend(listed.map(|name| name.strip_prefix(prefix).unwrap_or(name).to_owned()));
        let more = page["last_id"].as_str().filter(|_| page["has_more"] == true);
        let Some(cursor) =
            more.or(page["nextPageToken"].as_str()).filter(|cursor| !cursor.is_empty())
        else {
            break;
        };
        let cursor: String = url::form_urlencoded::byte_serialize(cursor.as_bytes()).collect();
        url = pass.route.url(&format!("models?{cursor_parameter}={cursor}"));
    }
    Ok(names)
}
