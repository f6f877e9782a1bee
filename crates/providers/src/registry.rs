//! The data files under `models/`: what can be downloaded, and what cloud models do and cost.

use std::collections::HashMap;
use std::sync::LazyLock;

use serde::Deserialize;
use sotto_protocol::{Agent, Capability, Cloud, Quantities, TextModelOffer};

#[derive(Debug, Clone, Deserialize)]
pub struct LocalSpec {
    pub id: String,
    pub name: String,
    pub purpose: String,
    pub architecture: String,
    pub standard: bool,
    /// Calls, captions and transcripts work without it.
    #[serde(default)]
    pub optional: bool,
    pub licence: String,
    /// Empty for a model that can only be installed from a folder.
    pub repository: String,
    pub revision: String,
    pub files: Vec<FileSpec>,
    /// Thresholds and the like, which only the model's own code reads.
    #[serde(default)]
    pub tuning: serde_json::Value,
}

#[derive(Debug, Clone, Deserialize)]
pub struct FileSpec {
    pub path: String,
    pub bytes: u64,
    pub sha256: String,
}

#[derive(Deserialize)]
pub struct RuntimeSpec {
    pub package: String,
    pub version: String,
    builds: HashMap<String, RuntimeBuild>,
}

#[derive(Deserialize)]
pub struct RuntimeBuild {
    pub pip_platform: String,
    pub library: String,
    pub sha256: String,
}

impl RuntimeSpec {
    pub fn for_this_machine(&self) -> Option<&RuntimeBuild> {
        self.builds.get(&format!("{}-{}", std::env::consts::OS, std::env::consts::ARCH))
    }
}

#[derive(Deserialize)]
pub struct CloudRegistry {
    pub rates_as_of: String,
    pub models: Vec<CloudSpec>,
}

#[derive(Deserialize)]
pub struct CloudSpec {
    pub id: String,
    pub provider: Cloud,
    pub capabilities: Vec<Capability>,
    #[serde(default)]
    pub recommended_for: Vec<Agent>,
    #[serde(default)]
    pub recommended_for_transcription: bool,
    #[serde(default)]
    pub high_effort_for: Vec<Agent>,
    price: Option<Price>,
}

/// US dollars per million tokens, or per minute of audio.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Price {
    input: f64,
    output: f64,
    cached: Option<f64>,
    audio: Option<f64>,
    audio_minute: f64,
}

/// On-device models, in the order they are installed: the small one first.
pub static LOCAL: LazyLock<Vec<LocalSpec>> =
    LazyLock::new(|| parse(include_str!("../../../models/local.json")));
/// Text models that Sotto can fetch, the smallest first.
pub static TEXT: LazyLock<Vec<TextModelOffer>> =
    LazyLock::new(|| parse(include_str!("../../../models/text.json")));
pub static CLOUD: LazyLock<CloudRegistry> =
    LazyLock::new(|| parse(include_str!("../../../models/cloud.json")));
pub static RUNTIME: LazyLock<RuntimeSpec> =
    LazyLock::new(|| parse(include_str!("../../../models/runtime.json")));

fn parse<T: serde::de::DeserializeOwned>(text: &str) -> T {
    serde_json::from_str(text).expect("the registry is checked by its tests")
}

pub fn cloud_model(id: &str) -> Option<&'static CloudSpec> {
    CLOUD.models.iter().find(|model| model.id == id)
}

/// What some usage cost in US dollars; none for a model without a confirmed price.
pub fn cost(model_id: &str, used: &Quantities) -> Option<f64> {
    if model_id.starts_with("local-") {
        return Some(0.0);
    }
    let price = cloud_model(model_id)?.price.as_ref()?;
    let text_tokens = used.input_tokens.saturating_sub(used.cached_tokens + used.audio_tokens);
    let per_million = text_tokens as f64 * price.input
        + used.cached_tokens as f64 * price.cached.unwrap_or(price.input)
        + used.audio_tokens as f64 * price.audio.unwrap_or(price.input)
        + used.output_tokens as f64 * price.output;
    Some(per_million / 1e6 + used.audio_seconds / 60.0 * price.audio_minute)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_download_is_pinned_and_whisper_comes_first() {
        assert_eq!(LOCAL[0].id, "local-whisper-base");
        assert!(
            LOCAL.iter().all(|model| model.repository.is_empty() || model.revision.len() == 40)
        );
        assert!(LOCAL.iter().flat_map(|model| &model.files).all(|file| file.sha256.len() == 64));
        assert!(RUNTIME.builds.values().all(|build| build.sha256.len() == 64));
    }

    #[test]
    fn cost_is_each_quantity_times_its_rate() {
        let text = Quantities {
            input_tokens: 1_000_000,
            cached_tokens: 400_000,
            output_tokens: 100_000,
            ..Default::default()
        };
        assert_eq!(cost("gpt-5.6-terra", &text), Some(4.0));
        assert_eq!(
            cost("gpt-live-transcribe", &Quantities { audio_seconds: 120.0, ..Default::default() }),
            Some(0.034)
        );
        assert_eq!(cost("local-whisper-base", &text), Some(0.0));
        assert_eq!(cost("endpoint:box:llama", &text), None);
        assert_eq!(cost("claude-haiku-5-5", &text), None);
    }
}
