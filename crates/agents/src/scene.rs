//! A meeting as a model is shown it.

use sotto_protocol::item_type::QUESTION;
use sotto_protocol::*;

use crate::prompt::{block, flat};

/// Everything about a meeting as one run sees it. It also hands out the short aliases that
/// stand for ids in prompts (`S2`, `L14`, `I3`, `D1`, `F1`), and reads them back.
pub(crate) struct Scene {
    pub background: Background,
    /// In spoken order.
    pub entries: Vec<Entry>,
    pub insights: Vec<Insight>,
    pub now: Timestamp,
    /// One less than the lowest entry id.
    line_base: Id,
}

fn number(alias: &str, letter: char) -> Option<usize> {
    alias.trim_matches(['[', ']', ' ']).to_uppercase().strip_prefix(letter)?.parse().ok()
}

fn aliased<'a, T>(items: &'a [T], alias: &str, letter: char) -> Option<&'a T> {
    items.get(number(alias, letter)?.checked_sub(1)?)
}

impl Scene {
    pub fn new(
        background: Background,
        entries: Vec<Entry>,
        insights: Vec<Insight>,
        now: Timestamp,
    ) -> Self {
        let line_base = entries.iter().map(|entry| entry.id - 1).min().unwrap_or(0);
        Self { background, entries, insights, now, line_base }
    }

    pub fn meeting_type(&self) -> MeetingType {
        self.background.meeting.plan.meeting_type
    }

    pub fn newest_entry(&self) -> Id {
        self.entries.iter().map(|entry| entry.id).max().unwrap_or(0)
    }

    pub fn speaker(&self, alias: &str) -> Option<&Speaker> {
        aliased(&self.background.speakers, alias, 'S')
    }

    pub fn directive(&self, alias: &str) -> Option<&Directive> {
        aliased(&self.background.directives, alias, 'D').filter(|directive| directive.active)
    }

    pub fn document(&self, alias: &str) -> Option<&Document> {
        aliased(&self.background.documents, alias, 'F')
    }

    pub fn insight(&self, alias: &str) -> Option<&Insight> {
        aliased(&self.insights, alias, 'I')
            .filter(|insight| !insight.dismissed && !insight.is_signal())
    }

    pub fn entry_id(&self, alias: &str) -> Option<Id> {
        self.line_base.checked_add(number(alias, 'L')?.try_into().ok()?)
    }

    pub fn alias(&self, source: EvidenceSource, id: Id) -> String {
        let (letter, index) = match source {
            EvidenceSource::Transcript => return format!("L{}", id - self.line_base),
            EvidenceSource::Insight => ('I', self.insights.iter().position(|item| item.id == id)),
            EvidenceSource::Document => {
                ('F', self.background.documents.iter().position(|item| item.id == id))
            }
            EvidenceSource::Directive => {
                ('D', self.background.directives.iter().position(|item| item.id == id))
            }
        };
        format!("{letter}{}", index.map_or(0, |index| index + 1))
    }

    /// A speaker with their alias, such as `S2`.
    pub fn speaker_by_id(&self, id: Id) -> Option<(String, &Speaker)> {
        let found =
            self.background.speakers.iter().zip(1..).find(|(speaker, _)| speaker.answers_to(id));
        found.map(|(speaker, number)| (format!("S{number}"), speaker))
    }

    pub fn line(&self, entry: &Entry) -> String {
        let who = self
            .speaker_by_id(entry.speaker_id)
            .map(|(alias, s)| format!("{} ({alias}, {})", flat(&s.name), s.side));
        let alias = self.alias(EvidenceSource::Transcript, entry.id);
        format!("[{alias}] {}: {}", who.unwrap_or_else(|| flat(&entry.speaker)), flat(&entry.text))
    }

    pub fn lines(&self, entries: &[Entry]) -> Vec<String> {
        entries.iter().map(|entry| self.line(entry)).collect()
    }

    pub fn card(&self, insight: &Insight) -> String {
        let answer = if insight.answered {
            format!(" Answer: {}", insight.answer_summary)
        } else {
            String::new()
        };
        flat(&format!(
            "[{}] {}: {}{answer}",
            self.alias(EvidenceSource::Insight, insight.id),
            insight.item_type,
            insight.text
        ))
    }

    /// The `count` newest undismissed insights that are `wanted`, oldest first.
    pub fn latest_cards(&self, count: usize, wanted: impl Fn(&Insight) -> bool) -> Vec<String> {
        let newest =
            self.insights.iter().rev().filter(|insight| !insight.dismissed && wanted(insight));
        newest
            .take(count)
            .map(|insight| self.card(insight))
            .collect::<Vec<_>>()
            .into_iter()
            .rev()
            .collect()
    }

    pub fn open_questions(&self) -> String {
        block(
            "Open questions, already shown to the user",
            self.latest_cards(24, |card| card.is(QUESTION) && !card.answered),
        )
    }

    pub fn meeting_context(&self) -> String {
        let plan = &self.background.meeting.plan;
        let emphasis = match plan.meeting_type {
            MeetingType::General => {
                "Work out its purpose from what is said, and keep your wording neutral."
            }
            MeetingType::ClientSales => {
                "Watch for the client's goals, signs of buying, and the seller's next move."
            }
            MeetingType::CustomerDelivery => "Watch for decisions, dependencies, owners and dates.",
            MeetingType::InternalEnablement => {
                "Watch for concepts taught, misunderstandings and gaps in learning."
            }
            MeetingType::InternalCheckin => {
                "Watch for concerns, promises and the support that people need."
            }
            MeetingType::VendorPartner => {
                "Watch for roadmap and programme news, and for what each side asks of the other."
            }
        };
        let own_words = Some(plan.context.trim())
            .filter(|text| !text.is_empty())
            .map(|text| format!("\nThe user says: {text}"));
        format!(
            "Kind of meeting: {}. {emphasis}{}\n\n",
            plan.meeting_type.label(),
            own_words.unwrap_or_default()
        )
    }

    pub fn roster(&self) -> String {
        let person = |(speaker, number): (&Speaker, usize)| {
            let role =
                if speaker.role.is_empty() { String::new() } else { format!(", {}", speaker.role) };
            flat(&format!("S{number}: {}{role} ({})", speaker.name, speaker.side))
        };
        block("People", self.background.speakers.iter().zip(1..).map(person))
    }

    pub fn directives(&self) -> String {
        let active =
            self.background.directives.iter().zip(1..).filter(|(directive, _)| directive.active);
        block(
            "Directives from the user, to be followed",
            active.map(|(directive, number)| format!("D{number}: {}", flat(&directive.text))),
        )
    }

    pub fn documents(&self) -> String {
        let documents = self.background.documents.iter().zip(1..);
        block(
            "Documents",
            documents.map(|(document, number)| {
                flat(&format!("F{number}: {}. {}", document.name, document.summary))
            }),
        )
    }

    pub fn full_context(&self) -> String {
        let terms = &self.background.glossary;
        let glossary = block(
            "Names and terms, which the transcript may misspell",
            (!terms.is_empty()).then(|| terms.join(", ")),
        );
        self.roster() + &self.directives() + &self.documents() + &glossary
    }

    pub fn notes(&self) -> String {
        let notes = self
            .background
            .notes
            .iter()
            .map(|note| flat(&format!("- [{}] {}", clock(note.seconds), note.text)));
        block(
            "The user's own notes, which show what matters to them but were not said aloud",
            notes,
        )
    }
}
