//! A document review as its host and its guests both see it. Nothing here is private.

use serde::{Deserialize, Serialize};

use crate::*;

/// A place in a document's list of sections.
pub type SectionId = usize;
/// The host is participant zero.
pub type ParticipantId = usize;
pub const HOST: ParticipantId = 0;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Heading {
    /// Such as `3.1`; empty for an unnumbered section among numbered ones.
    pub number: String,
    pub title: String,
    /// From 1, as are pages.
    pub level: usize,
    pub page: usize,
}

impl Heading {
    pub fn label(&self) -> String {
        format!("{} {}", self.number, self.title).trim().into()
    }
}

named! {
    #[derive(Default)]
    pub enum Template {
        #[default]
        General,
        Contract,
        Prd,
        Policy,
        #[serde(rename = "investment-memo")]
        #[strum(serialize = "investment-memo")]
        InvestmentMemo,
        Compliance,
    }
}

impl Template {
    pub fn label(self) -> &'static str {
        match self {
            Self::General => "General",
            Self::Contract => "Contract",
            Self::Prd => "Product brief",
            Self::Policy => "Policy",
            Self::InvestmentMemo => "Investment memo",
            Self::Compliance => "Compliance",
        }
    }
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct ReviewSetup {
    pub scope: Vec<SectionId>,
    pub template: Template,
    pub minutes: u32,
}

named! {
    #[derive(Default)]
    pub enum RoomState {
        #[default]
        Setup,
        Live,
        Paused,
        Ended,
    }
}

named! {
    pub enum EndReason { Timeout, Stopped, Complete }
}

named! {
    pub enum Attendance { Host, Guest, Speaker, Unidentified }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Participant {
    /// It also picks the colour.
    pub id: ParticipantId,
    pub name: String,
    pub attendance: Attendance,
    pub present: bool,
    pub observer: bool,
    /// Removed, or merged into another. The name is kept for what they wrote.
    pub gone: bool,
}

impl Participant {
    pub fn may_vote(&self) -> bool {
        !self.observer && !self.gone && self.attendance != Attendance::Unidentified
    }
}

named! {
    pub enum Vote { Approve, Object, Withdraw }
}

named! {
    #[derive(Default)]
    pub enum SectionState {
        Disputed,
        Confirmed,
        Discussed,
        #[default]
        Pending,
    }
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct ReviewedSection {
    pub id: SectionId,
    pub state: SectionState,
    /// Never `Withdraw`.
    pub votes: Vec<(ParticipantId, Vote)>,
    pub summary: String,
    /// More has been said than the summary covers, and no model could read it.
    pub stale: bool,
}

impl ReviewedSection {
    pub fn vote_of(&self, voter: ParticipantId) -> Option<Vote> {
        self.votes.iter().find(|(holder, _)| *holder == voter).map(|(_, vote)| *vote)
    }
}

named! { pub enum Utterer { Typed, Spoken, Moderator, Voting }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct RoomMessage {
    /// Its place among the room's messages.
    pub id: usize,
    pub kind: Utterer,
    pub from: Option<ParticipantId>,
    pub text: String,
    pub at: Timestamp,
    /// For a vote: its section, and the vote that undoes it.
    pub undo: Option<(SectionId, Vote)>,
    pub citations: Vec<Excerpt>,
    /// What its sender called it, so that sending it again after a lost connection does no harm.
    pub client_id: Option<String>,
}

impl RoomMessage {
    pub fn is_human(&self) -> bool {
        matches!(self.kind, Utterer::Typed | Utterer::Spoken)
    }
}

/// Words of the document, exactly as they stand in it.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Excerpt {
    pub text: String,
    pub page: usize,
    pub section: String,
}

impl Excerpt {
    pub fn source(&self) -> String {
        match self.section.as_str() {
            "" => format!("Page {}", self.page),
            section => format!("{section}, page {}", self.page),
        }
    }
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct DocumentAnswer {
    pub answer: String,
    /// The best first. None means that the document is silent.
    pub excerpts: Vec<Excerpt>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct SectionNote {
    pub author: ParticipantId,
    pub section: SectionId,
    pub text: String,
}

named! {
    #[derive(Default)]
    pub enum CardKind {
        #[default]
        Decision,
        Risk,
        Action,
    }
}

named! {
    #[derive(Default)]
    pub enum CardStatus {
        #[default]
        Proposed,
        Agreed,
        Open,
        Mitigated,
        Accepted,
        Done,
        Dismissed,
    }
}

impl CardKind {
    /// The first is the default.
    pub fn statuses(self) -> &'static [CardStatus] {
        use CardStatus::*;
        match self {
            Self::Decision => &[Proposed, Agreed, Dismissed],
            Self::Risk => &[Open, Mitigated, Accepted, Dismissed],
            Self::Action => &[Open, Done, Dismissed],
        }
    }
}

named! {
    #[derive(Default)]
    pub enum CardSource {
        Model,
        Vote,
        #[default]
        Manual,
    }
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct LedgerCard {
    /// From 1; zero for one that is not saved yet.
    pub id: usize,
    pub kind: CardKind,
    pub text: String,
    pub section: Option<SectionId>,
    pub source: CardSource,
    pub evidence: Option<Excerpt>,
    pub status: CardStatus,
    /// Who made a decision, or who owns an action.
    pub who: String,
    pub due: String,
    pub severity: Option<Severity>,
    /// The fields that the host has set, which no model changes.
    pub hand_set: Vec<String>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Ledger {
    pub summary: String,
    pub cards: Vec<LedgerCard>,
    pub stale: bool,
}

impl Ledger {
    /// The cards of a kind that are not dismissed.
    pub fn standing(&self, kind: CardKind) -> Vec<&LedgerCard> {
        self.cards
            .iter()
            .filter(|card| card.kind == kind && card.status != CardStatus::Dismissed)
            .collect()
    }
}

/// Each part is from 0 to 1.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Score {
    pub coverage: f64,
    pub consensus: f64,
    pub risks: f64,
    pub actions: f64,
}

impl Score {
    pub fn of(sections: &[ReviewedSection], cards: &[LedgerCard]) -> Self {
        // Each item is a weight and how far it counts; with no weight at all there is no share.
        let share = |items: Vec<(f64, f64)>| {
            let all: f64 = items.iter().map(|(weight, _)| weight).sum();
            (all > 0.0).then(|| items.iter().map(|(weight, part)| weight * part).sum::<f64>() / all)
        };
        let of_kind = |kind| {
            cards
                .iter()
                .filter(move |card| card.kind == kind && card.status != CardStatus::Dismissed)
        };
        let covered = |section: &ReviewedSection| match section.state {
            SectionState::Confirmed => (1.0, 1.0),
            SectionState::Pending => (1.0, 0.0),
            _ => (1.0, 0.5),
        };
        let handled = |risk: &LedgerCard| {
            (
                1.0 + f64::from(risk.severity.unwrap_or(Severity::Medium) as u8),
                f64::from(risk.status != CardStatus::Open),
            )
        };
        let ready = |action: &LedgerCard| match action.status {
            CardStatus::Done => (1.0, 1.0),
            _ => (
                1.0,
                0.5 * f64::from(!action.who.is_empty()) + 0.5 * f64::from(!action.due.is_empty()),
            ),
        };
        let coverage = share(sections.iter().map(covered).collect()).unwrap_or(0.0);
        Self {
            coverage,
            consensus: share(
                sections
                    .iter()
                    .flat_map(|section| &section.votes)
                    .map(|(_, vote)| (1.0, f64::from(*vote == Vote::Approve)))
                    .collect(),
            )
            .unwrap_or(0.0),
            risks: share(of_kind(CardKind::Risk).map(handled).collect()).unwrap_or(coverage),
            actions: share(of_kind(CardKind::Action).map(ready).collect()).unwrap_or(coverage),
        }
    }

    /// Each term's name, what it measures, its part and its weight.
    pub fn terms(self) -> [(&'static str, &'static str, f64, f64); 4] {
        [
            (
                "Coverage",
                "Confirmed sections count whole; discussed and disputed ones half.",
                self.coverage,
                45.0,
            ),
            ("Consensus", "The share of standing votes that approve.", self.consensus, 25.0),
            (
                "Risks",
                "The share that is mitigated or accepted, by severity. With none, it equals coverage.",
                self.risks,
                20.0,
            ),
            (
                "Actions",
                "Half for an owner and half for a date, or whole when done. With none, it equals coverage.",
                self.actions,
                10.0,
            ),
        ]
    }

    pub fn total(self) -> u32 {
        // A half that rounding error has left just short must still round up.
        (self.terms().iter().map(|(_, _, part, weight)| part * weight).sum::<f64>() + 1e-9).round()
            as u32
    }
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct IndexProgress {
    pub chunks: usize,
    pub embedded: usize,
    pub graphed: usize,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct RoomView {
    /// The last event that it includes.
    pub seq: u64,
    pub document: String,
    pub pages: usize,
    pub pages_without_text: Vec<usize>,
    pub headings: Vec<Heading>,
    pub state: RoomState,
    pub ended: Option<EndReason>,
    pub remaining_ms: u64,
    pub participants: Vec<Participant>,
    /// The scope.
    pub sections: Vec<ReviewedSection>,
    pub focus: SectionId,
    pub messages: Vec<RoomMessage>,
    pub notes: Vec<SectionNote>,
    pub ledger: Ledger,
    pub index: IndexProgress,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum RoomEvent {
    Welcome { participant: ParticipantId, resume_key: String, snapshot: Box<RoomView> },
    Timer { remaining_ms: u64, state: RoomState },
    Message { message: RoomMessage },
    Presence { participants: Vec<Participant> },
    Section { section: ReviewedSection },
    Focus { section: SectionId },
    Note { note: SectionNote },
    Ledger { ledger: Ledger },
    IndexProgress { index: IndexProgress },
    Ended { reason: EndReason },
    Error { code: ErrorCode, message: String },
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct RoomFrame {
    /// An error, which is no change to the room, repeats the number before it.
    pub seq: u64,
    #[serde(flatten)]
    pub event: RoomEvent,
}

impl RoomView {
    /// False if events were missed, and a new snapshot is needed.
    pub fn apply(&mut self, RoomFrame { seq, event }: RoomFrame) -> bool {
        match event {
            RoomEvent::Welcome { snapshot, .. } => *self = *snapshot,
            _ if seq != self.seq + 1 => return seq <= self.seq,
            RoomEvent::Timer { remaining_ms, state } => {
                (self.remaining_ms, self.state) = (remaining_ms, state)
            }
            RoomEvent::Message { message } => self.messages.push(message),
            RoomEvent::Presence { participants } => self.participants = participants,
            RoomEvent::Section { section } => {
                match self.sections.iter_mut().find(|known| known.id == section.id) {
                    Some(known) => *known = section,
                    None => self.sections.push(section),
                }
            }
            RoomEvent::Focus { section } => self.focus = section,
            RoomEvent::Note { note } => self.notes.push(note),
            RoomEvent::Ledger { ledger } => self.ledger = ledger,
            RoomEvent::IndexProgress { index } => self.index = index,
            RoomEvent::Ended { reason } => {
                (self.state, self.ended) = (RoomState::Ended, Some(reason))
            }
            RoomEvent::Error { .. } => {}
        }
        self.seq = seq;
        true
    }

    pub fn scope(&self) -> Vec<SectionId> {
        self.sections.iter().map(|section| section.id).collect()
    }

    pub fn unconfirmed(&self) -> Vec<SectionId> {
        self.sections
            .iter()
            .filter(|section| section.state != SectionState::Confirmed)
            .map(|section| section.id)
            .collect()
    }

    pub fn outcome(&self) -> &'static str {
        match self.ended {
            None => "Not ended yet",
            Some(EndReason::Timeout) => "Time ran out",
            Some(EndReason::Stopped) => "Ended",
            Some(EndReason::Complete) => "Completed",
        }
    }

    /// Who approves of a section and who objects, in words.
    pub fn tally(&self, section: &ReviewedSection) -> String {
        let side = |(wanted, words): (Vote, &str)| {
            let names: Vec<_> = section
                .votes
                .iter()
                .filter(|(_, vote)| *vote == wanted)
                .map(|(voter, _)| self.name(*voter))
                .collect();
            (!names.is_empty()).then(|| format!("{words} {}.", names.join(", ")))
        };
        [(Vote::Approve, "Approved by"), (Vote::Object, "Objection from")]
            .into_iter()
            .filter_map(side)
            .collect::<Vec<_>>()
            .join(" ")
    }

    /// A card's section, severity, people and date, as far as it has them.
    pub fn particulars(&self, card: &LedgerCard) -> String {
        let parts = [
            card.section.map(|section| self.label(section)),
            card.severity.map(|severity| format!("{} severity", type_label(severity.key()))),
            Some(card.who.clone()),
            (!card.due.is_empty()).then(|| format!("Due {}", card.due)),
        ];
        parts.into_iter().flatten().filter(|part| !part.is_empty()).collect::<Vec<_>>().join(" · ")
    }

    pub fn score(&self) -> Score {
        Score::of(&self.sections, &self.ledger.cards)
    }

    pub fn name(&self, participant: ParticipantId) -> &str {
        self.participants.get(participant).map_or("", |participant| &participant.name)
    }

    pub fn label(&self, section: SectionId) -> String {
        self.headings.get(section).map(Heading::label).unwrap_or_default()
    }
}

/// What anyone in the room can do.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum GuestFrame {
    Join { name: String, resume_key: Option<String> },
    Say { client_id: String, text: String },
    Vote { section: SectionId, vote: Vote },
    Refresh,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum HostAction {
    /// With `listen`, a call is recorded beside the review and its speech takes part.
    Start {
        setup: ReviewSetup,
        listen: bool,
    },
    Pause,
    Resume,
    Stop,
    Take(GuestFrame),
    Focus(SectionId),
    SaveCard(Box<LedgerCard>),
    ClearVote {
        participant: ParticipantId,
        section: SectionId,
    },
    SetObserver {
        participant: ParticipantId,
        observer: bool,
    },
    Merge {
        speaker: ParticipantId,
        guest: ParticipantId,
    },
    Remove(ParticipantId),
    FinishGraph,
    /// Switching it on again makes a new link.
    Share(bool),
}

/// What only the host sees.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Hosting {
    pub link: Option<String>,
    /// The link's QR code, row by row.
    pub qr: Vec<Vec<bool>>,
    /// Why a model is not being used, for each that is not.
    pub notices: Vec<Error>,
}
