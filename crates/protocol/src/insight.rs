use serde::{Deserialize, Serialize};

use crate::{Id, Timestamp, named};

/// The built-in values of [`Insight::item_type`]. A user's lens may add others.
pub mod item_type {
    pub const QUESTION: &str = "question";
    pub const OBSERVATION: &str = "observation";
    pub const OPPORTUNITY: &str = "opportunity";
    pub const ACTION_ITEM: &str = "action_item";
    pub const OBJECTION: &str = "objection";
    pub const ASKED: &str = "asked";
    pub const SIGNAL: &str = "signal";
    pub const SIGNAL_HISTORY: &str = "signal_history";

    /// The types of the four default lenses.
    pub const LENSES: [&str; 4] = [QUESTION, OBSERVATION, OPPORTUNITY, ACTION_ITEM];
}

named! {
    pub enum Severity { Low, Medium, High }
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Insight {
    pub id: Id,
    pub meeting_id: Id,
    pub item_type: String,
    pub lens_label: String,
    pub text: String,
    pub rationale: String,
    /// Words copied from the transcript entry `entry_id`, never a model's own.
    pub source_context: String,
    pub entry_id: Option<Id>,
    /// A model proposed this without a quote that could be found in the transcript.
    pub unverified: bool,
    pub answer_summary: String,
    pub followup_question: String,
    pub enrichment_notes: String,
    pub offering_match: String,
    pub agent_source: String,
    /// For an objection: what to say now.
    pub response_now: String,
    /// For an objection: the worry beneath it.
    pub bigger_picture: String,
    pub severity: Option<Severity>,
    pub starred: bool,
    pub dismissed: bool,
    pub answered: bool,
    pub needs_followup: bool,
    pub enhanced: bool,
    pub vote: i8,
    /// The vote has been cast, by the user or by a signal card, and is not cast again.
    pub voted: bool,
    pub revision_count: u32,
    pub speaker_id: Option<Id>,
    pub directive_id: Option<Id>,
    pub created_at: Timestamp,
    pub updated_at: Option<Timestamp>,
}

impl Insight {
    pub fn is(&self, item_type: &str) -> bool {
        self.item_type == item_type
    }

    pub fn is_signal(&self) -> bool {
        self.is(item_type::SIGNAL) || self.is(item_type::SIGNAL_HISTORY)
    }

    /// A finding that agents may compare, revise and build on.
    pub fn is_finding(&self) -> bool {
        !self.is_signal() && !self.is(item_type::ASKED)
    }

    pub fn changed_at(&self) -> Timestamp {
        self.updated_at.unwrap_or(self.created_at)
    }

    /// The card's heading: its lens, or its type in words.
    pub fn label(&self) -> String {
        match self.lens_label.as_str() {
            "" => type_label(&self.item_type),
            label => label.to_owned(),
        }
    }
}

/// `action_item` as `Action item`.
pub fn type_label(item_type: &str) -> String {
    let mut letters = item_type.chars().map(|c| if c == '_' { ' ' } else { c });
    letters.next().map(|c| c.to_ascii_uppercase()).into_iter().chain(letters).collect()
}

named! {
    /// A view of the insight feed that is not simply one type.
    pub enum Feed { All, Starred, Strategic, History, Dismissed }
}

impl Feed {
    /// The cards of this view in live order: starred, cited by a panel card, upvoted, newest.
    pub fn select<'a>(self, insights: &'a [Insight], cited: &[Id]) -> Vec<&'a Insight> {
        const RECENTLY_RETIRED: usize = 3;
        let shown =
            insights.iter().filter(|insight| insight.dismissed == (self == Self::Dismissed));
        let mut retired: Vec<_> =
            shown.clone().filter(|insight| insight.is(item_type::SIGNAL_HISTORY)).collect();
        retired.sort_by_key(|insight| std::cmp::Reverse((insight.changed_at(), insight.id)));
        let mut cards: Vec<_> = match self {
            Self::All => shown.filter(|insight| !insight.is_signal()).collect(),
            Self::Starred => shown.filter(|insight| insight.starred).collect(),
            Self::Dismissed => shown.collect(),
            Self::History => return retired,
            Self::Strategic => shown.filter(|insight| insight.is(item_type::SIGNAL)).collect(),
        };
        cards.sort_by_key(|card| {
            std::cmp::Reverse((card.starred, cited.contains(&card.id), card.vote > 0, card.id))
        });
        if self == Self::Strategic {
            cards.extend(retired.into_iter().take(RECENTLY_RETIRED));
        }
        cards
    }
}

named! {
    pub enum HighlightKind { Pushback, Decision, Commitment, Question, Amount, Date }
}

/// A sentence picked out of the transcript on the device, word for word.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Highlight {
    pub entry_id: Id,
    pub kinds: Vec<HighlightKind>,
    pub text: String,
    pub speaker: String,
    pub start: f64,
}

#[cfg(test)]
mod tests {
    use super::*;

    fn ids(feed: Feed, insights: &[Insight], cited: &[Id]) -> Vec<Id> {
        feed.select(insights, cited).iter().map(|insight| insight.id).collect()
    }

    fn card(id: Id, item_type: &str) -> Insight {
        Insight { id, item_type: item_type.into(), created_at: id, ..Insight::default() }
    }

    #[test]
    fn live_order_is_starred_cited_upvoted_newest() {
        let insights = [
            Insight { starred: true, ..card(1, "question") },
            card(2, "question"),
            Insight { vote: 1, ..card(3, "observation") },
            card(4, "question"),
            card(5, "asked"),
            Insight { dismissed: true, ..card(6, "question") },
            card(7, "signal"),
        ];
        assert_eq!(ids(Feed::All, &insights, &[2]), [1, 2, 3, 5, 4]);
        assert_eq!(ids(Feed::Dismissed, &insights, &[]), [6]);
    }

    #[test]
    fn strategic_lists_current_signals_and_the_three_last_retired() {
        let mut insights: Vec<_> = (1..=5).map(|id| card(id, "signal_history")).collect();
        insights[0].updated_at = Some(99);
        insights.push(card(6, "signal"));
        assert_eq!(ids(Feed::Strategic, &insights, &[]), [6, 1, 5, 4]);
        assert_eq!(ids(Feed::History, &insights, &[]), [1, 5, 4, 3, 2]);
    }
}
