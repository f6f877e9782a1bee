//! What the Local Fit test measures, and what follows from it.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::*;

/// The endpoint whose `llama-server` Sotto runs itself.
pub const MANAGED: &str = "managed";
/// Stands for the two speaker models together, among the measured speech parts.
pub const SPEAKER_LABELS: &str = "speakers";
pub const DEFAULT_CONTENTION: f64 = 1.5;

/// A measurement only holds for the hardware that it was made on.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Hardware {
    pub processor: String,
    pub cores: usize,
    /// What runs the speech models.
    pub backend: String,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Machine {
    pub hardware: Hardware,
    pub memory_bytes: u64,
    /// What Sotto and its model servers could use between them; none if unknown.
    pub usable_bytes: Option<u64>,
    pub free_disk_bytes: u64,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Timing {
    pub seconds: f64,
    pub prompt_bytes: usize,
    /// What the prompt would have had, if the model's context had held all of it.
    pub whole_prompt_bytes: usize,
    /// Until the first word of the reply, which is the time spent reading.
    pub reading_seconds: f64,
    /// The reply had the shape that was asked for, at the first attempt.
    pub valid: bool,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct TextTimings {
    pub short: Timing,
    pub long: Timing,
    pub context_tokens: Option<usize>,
    /// The cores that its server kept busy, and the server's memory, where they can be seen.
    pub server_cores: Option<f64>,
    pub server_bytes: Option<u64>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct SpeechTimings {
    /// Both per second of audio.
    pub wall_seconds: f64,
    pub cpu_seconds: f64,
    pub weight_bytes: u64,
    pub working_bytes: u64,
    /// For captions: how long a word waits.
    pub delay_seconds: Option<f64>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Measurement<T> {
    pub model_id: String,
    /// Empty for what runs inside Sotto.
    pub url: String,
    pub result: Result<T>,
}

/// The stored test. Verdicts are never stored.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct FitRun {
    pub format: u32,
    pub contention: f64,
    pub measured_at: Timestamp,
    pub hardware: Hardware,
    pub text: Vec<Measurement<TextTimings>>,
    pub speech: Vec<Measurement<SpeechTimings>>,
}

/// The speech that the speech models are timed on.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Clip {
    #[default]
    BuiltIn,
    File(PathBuf),
    /// Ten seconds from the microphone.
    Spoken,
}

named! {
    pub enum Verdict { Green, Yellow, Red }
}

impl Verdict {
    pub fn label(self) -> &'static str {
        match self {
            Self::Green => "Keeps up",
            Self::Yellow => "Tight",
            Self::Red => "Too slow",
        }
    }
}

named! {
    pub enum Validity { Incompatible, Superseded, Aged, Current }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct RoleFit {
    pub agent: Agent,
    pub effective_seconds: f64,
    /// For a briefing agent, the longest acceptable wait.
    pub budget: u32,
    pub verdict: Verdict,
    /// None for a briefing agent, which has no budget to edit.
    pub recommended_budget: Option<u32>,
    /// The fastest, and the largest, of the models that qualify for this role.
    pub fastest: bool,
    pub largest: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct TextFit {
    pub roles: Vec<RoleFit>,
    pub valid_replies: bool,
    /// The wait for a briefing after an hour's meeting.
    pub hour_briefing_seconds: f64,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct SpeechFit {
    /// Processing time over audio time, under the assumed load.
    pub effective: f64,
    /// What `effective` may be at most.
    pub limit: f64,
    pub verdict: Verdict,
    pub delay_seconds: Option<f64>,
    pub recommended: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Judged<T> {
    pub model_id: String,
    pub name: String,
    pub usable_for: Vec<Capability>,
    pub validity: Validity,
    /// Why it is not current.
    pub note: String,
    pub result: Result<T>,
}

named! {
    #[derive(Default)]
    pub enum CapacityStatus {
        #[default]
        Ok,
        Thin,
        OverBudget,
    }
}

named! {
    /// What a call gives up when the machine is short, in this order.
    pub enum Relief { DropCaptions, WidenIntervals, ShedSpeakerLabels }
}

impl Relief {
    pub fn label(self) -> &'static str {
        match self {
            Self::DropCaptions => "Drop live captions",
            Self::WidenIntervals => "Run agents half as often",
            Self::ShedSpeakerLabels => "Label speakers after the call",
        }
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Demand {
    pub name: String,
    pub cores: f64,
    pub bytes: u64,
}

/// Whether everything that a call would run fits on this machine together.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Capacity {
    pub status: CapacityStatus,
    /// Some parts are not measured, so the status is no clean pass.
    pub partial: bool,
    pub parts: Vec<Demand>,
    pub cores: f64,
    pub core_budget: f64,
    pub bytes: u64,
    pub byte_limit: u64,
    /// What makes it thin or over budget, in numbers.
    pub reasons: Vec<String>,
    pub not_modelled: Vec<Error>,
    pub annotations: Vec<String>,
    pub relief: Vec<Relief>,
}

impl Capacity {
    pub fn summary(&self) -> String {
        let status = match (self.status, self.partial) {
            (CapacityStatus::Ok, false) => return "The whole call fits on this machine.".into(),
            (CapacityStatus::Ok, true) if self.parts.is_empty() => {
                return "It is not known what fits on this machine.".into();
            }
            (CapacityStatus::Ok, true) => "What has been measured fits",
            (CapacityStatus::Thin, _) => "The call only just fits on this machine",
            (CapacityStatus::OverBudget, _) => "The call asks more than this machine can give",
        };
        format!("{status}{}.", if self.partial { ", and some parts are not measured" } else { "" })
    }
}

/// The most useful set-up that fits. Nothing changes until the user applies it.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Proposal {
    /// For the agents, questions and document summaries.
    pub text_model: Option<String>,
    /// The live agents that run, each with its budget. The others are switched off.
    pub budgets: BTreeMap<Agent, u32>,
    pub transcription_model: Option<String>,
    pub captions: Option<bool>,
    pub explanation: String,
    /// What would differ from now, in words.
    pub changes: Vec<String>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct FitReport {
    pub machine: Machine,
    pub contention: f64,
    pub measured_at: Option<Timestamp>,
    /// A stored test could not be read, and counts as never made.
    pub incompatible: bool,
    /// The leading model first.
    pub text: Vec<Judged<TextFit>>,
    pub speech: Vec<Judged<SpeechFit>>,
    pub capacity: Capacity,
    pub proposal: Option<Proposal>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct FoundServer {
    pub endpoint: Endpoint,
    pub models: Vec<String>,
    pub is_ollama: bool,
}

/// A text model that Sotto can fetch.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct TextModelOffer {
    pub name: String,
    pub licence: String,
    pub repository: String,
    pub file: String,
    pub ollama: String,
    pub about_bytes: u64,
    /// The least memory of a machine that it suits.
    pub machine_bytes: u64,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct TextModelOffers {
    /// Those that suit this machine's memory, the largest first.
    pub offers: Vec<TextModelOffer>,
    /// Set when `llama-server` is missing; the remedy is the command that installs it.
    pub program_missing: Option<Error>,
}
