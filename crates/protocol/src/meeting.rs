use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::*;

named! {
    /// One side of a call.
    pub enum Track { Mic, System }
}

impl Track {
    pub const BOTH: [Self; 2] = [Self::Mic, Self::System];

    pub fn label(self) -> &'static str {
        match self {
            Self::Mic => "Microphone",
            Self::System => "System audio",
        }
    }
}

/// One value for each side of a call.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct PerTrack<T> {
    pub mic: T,
    pub system: T,
}

impl<T> PerTrack<T> {
    pub fn from_fn(mut make: impl FnMut(Track) -> T) -> Self {
        Self { mic: make(Track::Mic), system: make(Track::System) }
    }

    pub fn try_from_fn<E>(mut make: impl FnMut(Track) -> Result<T, E>) -> Result<Self, E> {
        Ok(Self { mic: make(Track::Mic)?, system: make(Track::System)? })
    }
}

impl<T> std::ops::Index<Track> for PerTrack<T> {
    type Output = T;

    fn index(&self, track: Track) -> &T {
        match track {
            Track::Mic => &self.mic,
            Track::System => &self.system,
        }
    }
}

impl<T> std::ops::IndexMut<Track> for PerTrack<T> {
    fn index_mut(&mut self, track: Track) -> &mut T {
        match track {
            Track::Mic => &mut self.mic,
            Track::System => &mut self.system,
        }
    }
}

named! {
    #[derive(Default)]
    pub enum MeetingType {
        ClientSales,
        CustomerDelivery,
        InternalEnablement,
        InternalCheckin,
        VendorPartner,
        #[default]
        #[serde(other)]
        General,
    }
}

impl MeetingType {
    pub fn label(self) -> &'static str {
        match self {
            Self::General => "General",
            Self::ClientSales => "Sales call",
            Self::CustomerDelivery => "Customer delivery",
            Self::InternalEnablement => "Training",
            Self::InternalCheckin => "Check-in",
            Self::VendorPartner => "Vendor or partner",
        }
    }

    /// Whether opportunities are sought and matched to the user's offerings.
    pub fn matches_offerings(self) -> bool {
        matches!(self, Self::ClientSales | Self::CustomerDelivery)
    }

    pub fn opportunity_label(self) -> &'static str {
        match self {
            Self::General | Self::ClientSales => "Opportunity",
            Self::CustomerDelivery => "Delivery",
            Self::InternalEnablement => "Enablement",
            Self::InternalCheckin => "Support",
            Self::VendorPartner => "Partner",
        }
    }
}

named! {
    #[derive(Default)]
    pub enum MeetingStatus {
        /// Prepared, but not recorded yet.
        #[default]
        Planned,
        Recording,
        Completed,
    }
}

/// What the user may say about a meeting. All of it is optional.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct MeetingPlan {
    pub title: String,
    pub meeting_type: MeetingType,
    pub context: String,
    /// The name of the group that it is filed in, if any.
    pub group: String,
    /// Agents switched on or off for this meeting alone.
    pub overrides: BTreeMap<Agent, bool>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Meeting {
    pub id: Id,
    #[serde(flatten)]
    pub plan: MeetingPlan,
    pub status: MeetingStatus,
    pub started_at: Timestamp,
    pub seconds: f64,
    /// The call stopped without End Call and was recovered from disk.
    pub interrupted: bool,
    /// Recorded audio that no speech model has heard yet.
    pub untranscribed_seconds: f64,
    pub has_audio: bool,
    pub is_review: bool,
    pub wrap_up: WrapUp,
    pub enhancement: Enhancement,
}

impl Meeting {
    pub fn has_work_left(&self) -> bool {
        self.status == MeetingStatus::Recording
            || self.untranscribed_seconds > 0.0
            || self.wrap_up.import.is_some()
            || self.wrap_up.find_speakers
            || !self.wrap_up.pending.is_empty()
    }
}

named! {
    /// A step of the work that follows a call.
    pub enum Stage { FinalInsights, InsightReconciliation, OpportunityMatching, CallBriefing }
}

impl Stage {
    pub fn label(self) -> &'static str {
        match self {
            Self::FinalInsights => "Reading the last minutes",
            Self::InsightReconciliation => "Reconciling insights",
            Self::OpportunityMatching => "Matching offerings",
            Self::CallBriefing => "Writing the briefing",
        }
    }
}

/// The work after a call. It is stored, so that it carries on after a restart.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct WrapUp {
    /// The recording came from a file, and was not made by Sotto.
    pub imported: bool,
    /// The file whose audio is still to be taken in.
    pub import: Option<std::path::PathBuf>,
    /// What the user should know about how it was imported.
    pub warning: Option<String>,
    /// The speakers are still to be told apart over the whole recording.
    pub find_speakers: bool,
    pub pending: Vec<Stage>,
    pub done: Vec<StageResult>,
    /// Entries with a higher id have not been read by the analyst.
    pub analyst_read: Id,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct StageResult {
    pub stage: Stage,
    /// Insights added or changed.
    pub saved: usize,
    pub error: Option<Error>,
}

/// One saved line of the transcript. Times are seconds from the start of the meeting.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Entry {
    pub id: Id,
    pub start: f64,
    pub end: f64,
    pub speaker: String,
    pub speaker_id: Id,
    pub track: Track,
    pub text: String,
}

/// A standing instruction from the user to the agents.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Directive {
    pub id: Id,
    pub text: String,
    pub active: bool,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Document {
    pub id: Id,
    pub name: String,
    pub summary: String,
    /// The summary is only the opening of the document, because no model summarised it.
    pub excerpt: bool,
}

/// What agents know about a meeting besides what was said.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Background {
    #[serde(flatten)]
    pub meeting: Meeting,
    pub speakers: Vec<Speaker>,
    pub directives: Vec<Directive>,
    pub documents: Vec<Document>,
    pub notes: Vec<Note>,
    /// The user's names and jargon. They belong to no one meeting, so they are never exported.
    #[serde(skip)]
    pub glossary: Vec<String>,
}

/// Everything stored about one meeting.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct MeetingDetail {
    #[serde(flatten)]
    pub background: Background,
    pub entries: Vec<Entry>,
    pub insights: Vec<Insight>,
    pub highlights: Vec<Highlight>,
    pub signals: Signals,
    pub briefing: Option<Briefing>,
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_unknown_meeting_type_reads_as_general() {
        let plan: MeetingPlan = serde_json::from_str(r#"{"meeting_type":"seance"}"#).unwrap();
        assert_eq!(plan.meeting_type, MeetingType::General);
    }
}
