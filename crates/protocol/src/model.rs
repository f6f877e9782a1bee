use serde::{Deserialize, Serialize};

use crate::{Agent, Error, named};

/// The transcription setting that picks Parakeet where it can and Whisper elsewhere.
pub const AUTOMATIC: &str = "automatic";
pub const PARAKEET: &str = "local-parakeet-tdt-0.6b";
pub const LOCAL_CAPTIONS: &str = "local-parakeet-live";

named! {
    /// What a model can be asked to do.
    pub enum Capability { BatchAudio, LiveAudio, Text }
}

impl Capability {
    pub fn services(self) -> &'static str {
        match self {
            Self::BatchAudio => "Transcription",
            Self::LiveAudio => "Live captions",
            Self::Text => "Agents, briefing, Ask, chat and document summaries",
        }
    }
}

named! {
    /// Where a model runs, which is all that Privacy First asks.
    pub enum Location { Device, OnPrem, Cloud }
}

impl Location {
    pub fn label(self) -> &'static str {
        match self {
            Self::Device => "This machine",
            Self::OnPrem => "Your network",
            Self::Cloud => "Cloud",
        }
    }
}

/// An entry of a model picker.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ModelChoice {
    pub id: String,
    pub name: String,
    /// The provider or endpoint it is listed under.
    pub group: String,
    pub location: Location,
    pub capabilities: Vec<Capability>,
    pub recommended_for: Vec<Agent>,
    pub recommended_for_transcription: bool,
    /// The provider no longer lists it.
    pub gone: bool,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(tag = "state", rename_all = "snake_case")]
pub enum InstallState {
    #[default]
    Missing,
    Queued,
    Downloading {
        done: u64,
    },
    Converting,
    Installed,
    Failed {
        error: Error,
    },
}

impl InstallState {
    pub fn in_progress(&self) -> bool {
        matches!(self, Self::Queued | Self::Downloading { .. } | Self::Converting)
    }
}

/// A model that runs on this device.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct LocalModel {
    pub id: String,
    pub name: String,
    pub purpose: String,
    pub licence: String,
    pub download_bytes: u64,
    /// Installed by `sotto setup` and the first run unless the user chooses otherwise.
    pub standard: bool,
    /// Calls, captions and transcripts work without it.
    pub optional: bool,
    /// It is one of the two that tell speakers apart.
    pub labels_speakers: bool,
    #[serde(flatten)]
    pub state: InstallState,
}

named! {
    pub enum Cloud { Openai, Google, Anthropic }
}

impl Cloud {
    pub fn name(self) -> &'static str {
        match self {
            Self::Openai => "OpenAI",
            Self::Google => "Google Gemini",
            Self::Anthropic => "Anthropic",
        }
    }
}

/// An OpenAI-compatible server. Its models are called `endpoint:NAME:MODEL`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Endpoint {
    pub name: String,
    pub url: String,
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Provider {
    Cloud(Cloud),
    Endpoint(String),
}

impl Provider {
    pub fn name(&self) -> &str {
        match self {
            Self::Cloud(cloud) => cloud.name(),
            Self::Endpoint(name) => name,
        }
    }
}

named! {
    pub enum KeySource { Keyring, Environment }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Connection {
    pub provider: Provider,
    pub url: String,
    pub location: Location,
    pub key: Option<KeySource>,
    /// The environment variable that can hold the key instead of the keyring.
    pub key_variable: String,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Connections {
    pub connections: Vec<Connection>,
    pub keyring_available: bool,
}
