use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::{Capability, Error, Id, Timestamp, named};

named! {
    pub enum Agent {
        AudioGateway,
        ConsolidatedAnalyst,
        ObjectionHandler,
        Synthesizer,
        OpportunitySpecialist,
        StrategicSignals,
        BriefMeetingLens,
        BriefDiscoveryLens,
        BriefArbiter,
    }
}

impl Agent {
    /// The text agents that run during a call.
    pub const LIVE: [Self; 5] = [
        Self::ConsolidatedAnalyst,
        Self::ObjectionHandler,
        Self::Synthesizer,
        Self::OpportunitySpecialist,
        Self::StrategicSignals,
    ];

    pub fn text_agents() -> impl Iterator<Item = Self> {
        Self::ALL.iter().copied().filter(|agent| *agent != Self::AudioGateway)
    }

    pub fn needs(self) -> Capability {
        if self == Self::AudioGateway { Capability::LiveAudio } else { Capability::Text }
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::AudioGateway => "Live captions",
            Self::ConsolidatedAnalyst => "Consolidated Analyst",
            Self::ObjectionHandler => "Objection Handler",
            Self::Synthesizer => "Principal Agent",
            Self::OpportunitySpecialist => "Opportunity Specialist",
            Self::StrategicSignals => "Strategic Signals",
            Self::BriefMeetingLens => "Briefing: what happened",
            Self::BriefDiscoveryLens => "Briefing: what it means",
            Self::BriefArbiter => "Briefing: arbiter",
        }
    }

    pub fn job(self) -> &'static str {
        match self {
            Self::AudioGateway => "Shows words as people speak.",
            Self::ConsolidatedAnalyst => {
                "Finds questions to ask, observations, openings and actions."
            }
            Self::ObjectionHandler => "Spots pushback and offers a reply.",
            Self::Synthesizer => "Marks questions answered and merges or sharpens cards.",
            Self::OpportunitySpecialist => "Matches opportunities to what you offer.",
            Self::StrategicSignals => "Ranks the three things worth your attention now.",
            Self::BriefMeetingLens => "Drafts the facts of the meeting.",
            Self::BriefDiscoveryLens => "Drafts what they imply.",
            Self::BriefArbiter => "Settles both drafts into the briefing.",
        }
    }

    /// Seconds between runs, or the cooldown of an event-driven agent.
    pub fn default_interval(self) -> Option<u32> {
        match self {
            Self::ConsolidatedAnalyst => Some(40),
            Self::ObjectionHandler => Some(10),
            Self::Synthesizer => Some(75),
            Self::OpportunitySpecialist => Some(55),
            Self::StrategicSignals => Some(45),
            _ => None,
        }
    }
}

/// One thing the analyst looks for.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Lens {
    pub key: String,
    pub label: String,
    pub item_type: String,
    pub enabled: bool,
    pub prompt: String,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct AgentConfig {
    pub agent: Agent,
    pub enabled: bool,
    /// Empty means "Not selected".
    pub model_id: String,
    pub prompt: String,
    pub interval_seconds: Option<u32>,
    /// Intervals that apply only while a given model is assigned.
    pub model_intervals: BTreeMap<String, u32>,
    pub lenses: Vec<Lens>,
    pub knowledge_sources: Vec<Id>,
}

impl AgentConfig {
    pub fn interval(&self) -> Option<u32> {
        let for_model = self.model_intervals.get(&self.model_id).copied();
        for_model.or(self.interval_seconds).or(self.agent.default_interval())
    }
}

named! {
    #[derive(Default)]
    pub enum AgentState {
        Off,
        Blocked,
        #[default]
        Waiting,
        Running,
        Failing,
    }
}

named! {
    /// Why an agent is off or blocked, in order of precedence.
    pub enum Hindrance { MeetingOverride, Disabled, NoModel, PrivacyFirst, MeetingType }
}

impl Hindrance {
    pub fn state(self) -> AgentState {
        match self {
            Self::MeetingOverride | Self::Disabled => AgentState::Off,
            _ => AgentState::Blocked,
        }
    }

    pub fn explanation(self) -> &'static str {
        match self {
            Self::MeetingOverride => "Switched off for this meeting.",
            Self::Disabled => "Switched off in Settings.",
            Self::NoModel => "No model is selected. Choose one in Settings, under Agents.",
            Self::PrivacyFirst => {
                "Privacy First blocks its model. Choose a self-hosted model, or turn Privacy First off."
            }
            Self::MeetingType => {
                "Runs in sales and delivery meetings. Change the meeting type to use it."
            }
        }
    }
}

named! {
    /// How a run ended, unless its request failed.
    pub enum Outcome {
        Insights,
        AllDeduped,
        NoFindings,
        AllFiltered,
        ParseFailed,
        SkippedNoTranscript,
        SkippedUnchanged,
    }
}

impl Outcome {
    pub fn label(self) -> &'static str {
        match self {
            Self::Insights => "Added insights",
            Self::AllDeduped => "Only found what you already have",
            Self::NoFindings => "Found nothing new",
            Self::AllFiltered => "Nothing it returned was usable",
            Self::ParseFailed => "The reply could not be read",
            Self::SkippedNoTranscript => "Nothing to read yet",
            Self::SkippedUnchanged => "Nothing new to read",
        }
    }
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct AgentActivity {
    pub state: AgentState,
    pub hindrance: Option<Hindrance>,
    pub last_start: Option<Timestamp>,
    pub last_seconds: Option<f64>,
    pub next_due: Option<Timestamp>,
    pub last_outcome: Option<Outcome>,
    pub last_error: Option<Error>,
    pub runs: usize,
    pub saved: usize,
    pub duplicates: usize,
    pub errors: usize,
}

pub type CrewActivity = BTreeMap<Agent, AgentActivity>;
