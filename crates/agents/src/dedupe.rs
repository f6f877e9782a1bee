//! Deciding whether a proposed insight is new.

use std::collections::BTreeSet;

use sotto_protocol::item_type::{OBJECTION, OPPORTUNITY, QUESTION};
use sotto_protocol::{Insight, Outcome, Timestamp};

use crate::words::{LEXICON, content_tokens, words};

/// Restatements tend to come a minute apart; the same point much later may be news again.
pub(crate) const LIVE_MEMORY: Timestamp = 300_000;

/// What became of one run's proposals.
#[derive(Debug, Default, Clone, Copy)]
pub(crate) struct Tally {
    pub saved: usize,
    pub duplicates: usize,
    pub dropped: usize,
    pub opportunities: usize,
}

impl Tally {
    pub fn outcome(self) -> Outcome {
        match self {
            Self { saved: 1.., .. } => Outcome::Insights,
            Self { duplicates: 1.., .. } => Outcome::AllDeduped,
            Self { dropped: 1.., .. } => Outcome::AllFiltered,
            _ => Outcome::NoFindings,
        }
    }

    /// Adds `proposal` unless it repeats something saved within `memory` before it.
    pub fn admit(&mut self, insights: &mut Vec<Insight>, proposal: Insight, memory: Timestamp) {
        let family =
            |insight: &Insight| [QUESTION, OBJECTION].into_iter().find(|kind| insight.is(kind));
        let proposed = Gist::of(&proposal.text);
        let repeated = insights.iter_mut().rev().find(|saved| {
            saved.is_finding()
                && proposal.created_at - saved.created_at <= memory
                && family(saved) == family(&proposal)
                && proposed.repeats(&Gist::of(&saved.text))
        });
        match repeated {
            Some(saved) if proposal.severity > saved.severity => {
                let Insight { id, meeting_id, starred, dismissed, vote, voted, created_at, .. } =
                    *saved;
                *saved = Insight {
                    id,
                    meeting_id,
                    starred,
                    dismissed,
                    vote,
                    voted,
                    created_at,
                    enrichment_notes: std::mem::take(&mut saved.enrichment_notes),
                    revision_count: saved.revision_count + 1,
                    updated_at: Some(proposal.created_at),
                    ..proposal
                };
                self.saved += 1;
            }
            Some(_) => self.duplicates += 1,
            None => {
                self.saved += 1;
                self.opportunities += usize::from(proposal.is(OPPORTUNITY));
                insights.push(proposal);
            }
        }
    }
}

/// What two texts must share to be the same point.
struct Gist {
    tokens: BTreeSet<String>,
    negated: bool,
    numbers: BTreeSet<String>,
    dates: BTreeSet<String>,
    /// Capitalised words, which are names unless the other text has them too.
    capitalised: BTreeSet<String>,
}

impl Gist {
    fn of(text: &str) -> Self {
        let mut gist = Self {
            tokens: content_tokens(text),
            negated: LEXICON.negations.occurs_unspaced_in(text),
            numbers: BTreeSet::new(),
            dates: BTreeSet::new(),
            capitalised: BTreeSet::new(),
        };
        for word in words(text) {
            let (capital, folded) =
                (text[word.span.clone()].starts_with(char::is_uppercase), word.folded);
            if LEXICON.negations.has(&folded) {
                gist.negated = true;
            } else if let Some(value) = LEXICON.numbers.position(&folded) {
                gist.numbers.insert(value.to_string());
            } else if folded.contains(|c: char| c.is_ascii_digit())
                || LEXICON.large_numbers.has(&folded)
            {
                gist.numbers.insert(
                    folded
                        .strip_suffix('k')
                        .map_or_else(|| folded.clone(), |digits| format!("{digits}000")),
                );
            } else if LEXICON.dates.has(&folded) && (folded != "may" || capital) {
                gist.dates.insert(folded);
            } else if capital && !LEXICON.function.has(&folded) && !LEXICON.openers.has(&folded) {
                gist.capitalised.insert(folded);
            }
        }
        gist
    }

    fn repeats(&self, other: &Self) -> bool {
        let conflict = |a: &BTreeSet<_>, b: &BTreeSet<_>| !a.is_empty() && !b.is_empty() && a != b;
        let names_another = |a: &Self, b: &Self| !a.capitalised.is_subset(&b.tokens);
        if self.negated != other.negated
            || conflict(&self.numbers, &other.numbers)
            || conflict(&self.dates, &other.dates)
            || (names_another(self, other) && names_another(other, self))
        {
            return false;
        }
        match self.tokens.len().min(other.tokens.len()) {
            0 => false,
            1 | 2 => self.tokens == other.tokens,
            fewer => self.tokens.intersection(&other.tokens).count() * 5 >= fewer * 3,
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;
    use sotto_protocol::Severity;

    use super::*;

    fn repeats(a: &str, b: &str) -> bool {
        Gist::of(a).repeats(&Gist::of(b))
    }

    #[test]
    fn restatements_are_duplicates_and_different_facts_are_not() {
        for (saved, proposed, duplicate) in [
            ("Procurement needs a security review", "Security review needed by procurement.", true),
            ("They will ship in May", "They will not ship in May", false),
            ("They will ship the new scanners", "They won’t ship the new scanners", false),
            ("Annual licence budget is 50k", "Annual licence budget is 80k", false),
            ("Annual licence budget is 50k", "The annual licence budget is 50,000", true),
            ("Anna sends the contract on Friday", "Ben sends the contract on Friday", false),
            (
                "Anna sends the signed contract on Friday",
                "Anna sends the signed contract on Monday",
                false,
            ),
            ("What is the budget?", "What is the timeline?", false),
            ("What is the budget?", "ＷＨＡＴ is the Budget", true),
            ("客户担心数据安全问题", "客户很担心数据安全", true),
            ("客户担心数据安全问题", "客户不担心数据安全问题", false),
            ("It is.", "It is.", false),
        ] {
            assert_eq!(repeats(saved, proposed), duplicate, "{saved} / {proposed}");
        }
    }

    fn card(item_type: &str, seconds: i64) -> Insight {
        let text = "The rollout needs a security review".into();
        Insight {
            item_type: item_type.into(),
            text,
            created_at: seconds * 1000,
            ..Insight::default()
        }
    }

    fn is_saved(earlier: Insight, proposal: Insight) -> bool {
        let mut insights = vec![earlier];
        Tally::default().admit(&mut insights, proposal, LIVE_MEMORY);
        insights.len() == 2
    }

    #[test]
    fn only_recent_insights_of_the_same_family_are_compared() {
        assert!(!is_saved(card("observation", 0), card("action_item", 300)));
        assert!(is_saved(card("observation", 0), card("observation", 301)));
        assert!(!is_saved(Insight { dismissed: true, ..card("question", 0) }, card("question", 9)));
        for apart in ["question", "objection", "asked", "signal", "signal_history"] {
            assert!(is_saved(card(apart, 0), card("observation", 9)), "{apart}");
        }
    }

    #[test]
    fn an_objection_that_escalates_updates_its_card() {
        let objection = |severity| Insight { severity: Some(severity), ..card("objection", 5) };
        let mut insights = vec![Insight { id: 7, starred: true, ..objection(Severity::Medium) }];
        let mut tally = Tally::default();
        tally.admit(&mut insights, objection(Severity::Low), LIVE_MEMORY);
        tally.admit(&mut insights, objection(Severity::High), LIVE_MEMORY);
        let [card] = &insights[..] else { panic!("{insights:?}") };
        assert_eq!(
            (card.id, card.starred, card.severity, card.revision_count),
            (7, true, Some(Severity::High), 1)
        );
        assert_eq!((tally.saved, tally.duplicates), (1, 1));
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 200, rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn comparison_is_symmetric_and_a_negation_is_never_a_repeat(
            a in "((Anna|ben|budget|50k|Friday|ships|数据|安全|the) ){0,6}",
            b in "((Anna|ben|budget|80k|Friday|ships|数据|\\PC) ){0,6}",
        ) {
            prop_assert_eq!(repeats(&a, &b), repeats(&b, &a));
            let negated = format!("not {a}");
            prop_assert!(!repeats(&a, &negated));
        }
    }
}
