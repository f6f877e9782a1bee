use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::{Agent, Error, Id, MeetingType, Speaker, Timestamp, named};

named! {
    pub enum EvidenceSource { Transcript, Insight, Document, Directive }
}

/// Where a point comes from. A quote is always the source's own words.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Evidence {
    #[serde(rename = "type")]
    pub source: EvidenceSource,
    pub id: Id,
    pub quote: String,
}

named! {
    pub enum PointStatus { Open, Blocked, Done, Unknown }
}

/// One item of a briefing or one strategic signal.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Point {
    pub title: String,
    pub summary: String,
    pub rationale: String,
    /// A name as the model wrote it; empty when `owner_id` names a speaker.
    pub owner: String,
    pub owner_id: Option<Id>,
    pub status: Option<PointStatus>,
    pub evidence_refs: Vec<Evidence>,
}

impl Point {
    pub fn heading(&self) -> &str {
        if self.title.is_empty() { &self.summary } else { &self.title }
    }

    /// Citing a document, a directive or an unverified card does not show that anyone said it.
    pub fn rests_on_a_quote(&self) -> bool {
        self.evidence_refs.iter().any(|evidence| !evidence.quote.is_empty())
    }

    /// The owner as currently named, so that renaming a speaker reaches old briefings.
    pub fn owner_name<'a>(&'a self, speakers: &'a [Speaker]) -> &'a str {
        match self.owner_id {
            Some(id) => {
                speakers.iter().find(|speaker| speaker.answers_to(id)).map_or("", |s| &s.name)
            }
            None => &self.owner,
        }
    }
}

named! {
    pub enum Section {
        TopOutcomes,
        Objectives,
        TopOpportunities,
        RisksBlockers,
        ActionPlan,
        OpenQuestions,
    }
}

impl Section {
    pub fn heading(self, meeting_type: MeetingType) -> &'static str {
        use MeetingType::*;
        match (self, meeting_type) {
            (Self::TopOutcomes, _) => "Top outcomes",
            (Self::Objectives, ClientSales) => "What the client wants",
            (Self::Objectives, InternalEnablement) => "Learning goals",
            (Self::Objectives, _) => "Objectives",
            (Self::TopOpportunities, General | ClientSales) => "Opportunities",
            (Self::TopOpportunities, CustomerDelivery) => "Delivery openings",
            (Self::TopOpportunities, InternalEnablement) => "Enablement needs",
            (Self::TopOpportunities, InternalCheckin) => "Support needed",
            (Self::TopOpportunities, VendorPartner) => "Partner openings",
            (Self::RisksBlockers, InternalCheckin) => "Concerns",
            (Self::RisksBlockers, _) => "Risks and blockers",
            (Self::ActionPlan, _) => "Action plan",
            (Self::OpenQuestions, _) => "Open questions",
        }
    }
}

pub type Sections = BTreeMap<Section, Vec<Point>>;

named! {
    #[derive(Default)]
    pub enum Confidence {
        High,
        #[default]
        Medium,
        Low,
    }
}

/// Insights that tell one story.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Cluster {
    pub title: String,
    pub summary: String,
    pub priority: i64,
    pub confidence: Confidence,
    pub insight_ids: Vec<Id>,
}

named! {
    #[derive(Default)]
    pub enum BriefingStatus {
        #[default]
        Pending,
        Completed,
        Partial,
        Error,
    }
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Briefing {
    pub status: BriefingStatus,
    pub sections: Sections,
    pub arbiter_notes: String,
    pub clusters: Vec<Cluster>,
    pub drafts: BTreeMap<Agent, Sections>,
    pub models: BTreeMap<Agent, String>,
    /// Why the briefing is partial.
    pub gaps: Vec<String>,
    /// Why the latest attempt failed. A usable briefing beside it is from an earlier attempt.
    pub error: Option<Error>,
    pub created_at: Timestamp,
}

impl Briefing {
    pub fn is_usable(&self) -> bool {
        matches!(self.status, BriefingStatus::Completed | BriefingStatus::Partial)
    }

    pub fn points(&self, section: Section) -> &[Point] {
        self.sections.get(&section).map_or(&[], Vec::as_slice)
    }
}

named! {
    pub enum SignalSection { Signal, Risk, NextQuestion, Opportunity, ActionCue }
}

impl SignalSection {
    pub fn label(self, meeting_type: MeetingType) -> &'static str {
        match self {
            Self::Signal => "Signal",
            Self::Risk => "Risk",
            Self::NextQuestion => "Next question",
            Self::Opportunity => meeting_type.opportunity_label(),
            Self::ActionCue => "Action cue",
        }
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct StrategicSignal {
    pub section: SignalSection,
    /// 1 is the most urgent; none means unranked.
    pub priority: Option<u32>,
    #[serde(flatten)]
    pub point: Point,
    /// The row that carries this signal's star, vote and dismissal.
    pub insight_id: Id,
    pub count: u32,
    pub first_seen: Timestamp,
    pub last_seen: Timestamp,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Signals {
    /// The latest run's signals, best first.
    pub current: Vec<StrategicSignal>,
    /// Every signal of the meeting, most recently seen first.
    pub history: Vec<StrategicSignal>,
}

impl Signals {
    /// The three cards above the call.
    pub fn panel(&self, is_dismissed: impl Fn(Id) -> bool) -> Vec<&StrategicSignal> {
        self.current.iter().filter(|signal| !is_dismissed(signal.insight_id)).take(3).collect()
    }

    /// The insights that the panel's cards rest on.
    pub fn cited(&self, is_dismissed: impl Fn(Id) -> bool) -> Vec<Id> {
        let evidence = self.panel(is_dismissed).into_iter().flat_map(|s| &s.point.evidence_refs);
        evidence.filter(|e| e.source == EvidenceSource::Insight).map(|e| e.id).collect()
    }
}
