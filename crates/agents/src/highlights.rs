//! Sentences worth a second look, picked by cue phrases. No text model is involved.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use regex::RegexSet;
use sotto_protocol::item_type::*;
use sotto_protocol::{Entry, Highlight, HighlightKind, Insight, Timestamp};
use unicode_segmentation::UnicodeSegmentation;

/// One pattern for each kind, in the order of [`HighlightKind::ALL`], over all languages' cues.
static CUES: LazyLock<RegexSet> = LazyLock::new(|| {
    let languages: BTreeMap<String, BTreeMap<HighlightKind, Vec<String>>> =
        serde_json::from_str(include_str!("../data/cues.json")).expect("checked by tests");
    let patterns = HighlightKind::ALL.iter().map(|kind| {
        let cues: Vec<_> = languages
            .values()
            .filter_map(|cues| cues.get(kind))
            .flatten()
            .map(String::as_str)
            .collect();
        format!(
            "(?:^|[^a-z0-9])(?:{})(?:[^a-z]|$)",
            cues.join("|").replace(r"\w", "[a-z]").replace(r"\d", "[0-9]")
        )
    });
    RegexSet::new(patterns).expect("checked by tests")
});

pub fn highlights(entry: &Entry) -> Vec<Highlight> {
    let sentences = entry.text.unicode_sentences().map(str::trim).filter_map(|sentence| {
        let matches = CUES.matches(&sentence.to_lowercase().replace('’', "'"));
        let kinds: Vec<_> = matches.iter().map(|index| HighlightKind::ALL[index]).collect();
        let (speaker, text) = (entry.speaker.clone(), sentence.to_owned());
        matches.matched_any().then_some(Highlight {
            entry_id: entry.id,
            kinds,
            text,
            speaker,
            start: entry.start,
        })
    });
    sentences.collect()
}

pub(crate) fn has_pushback(entry: &Entry) -> bool {
    highlights(entry).iter().any(|found| found.kinds.contains(&HighlightKind::Pushback))
}

/// Adds a highlight to the insights, unless it is already there.
pub fn promote(insights: &mut Vec<Insight>, entry: &Entry, highlight: &Highlight, now: Timestamp) {
    let same = |insight: &&mut Insight| {
        insight.entry_id == Some(entry.id) && insight.text == highlight.text
    };
    if let Some(known) = insights.iter_mut().find(same) {
        known.dismissed = false;
        return;
    }
    let item_type = match highlight.kinds.first() {
        Some(HighlightKind::Pushback) => OBJECTION,
        Some(HighlightKind::Commitment) => ACTION_ITEM,
        Some(HighlightKind::Question) => QUESTION,
        _ => OBSERVATION,
    };
    insights.push(Insight {
        item_type: item_type.into(),
        text: highlight.text.clone(),
        source_context: highlight.text.clone(),
        entry_id: Some(entry.id),
        speaker_id: Some(entry.speaker_id),
        agent_source: "highlight".into(),
        created_at: now,
        ..Insight::default()
    });
}

#[cfg(test)]
mod tests {
    use HighlightKind::*;

    use super::*;
    use crate::tests::entry;

    #[test]
    fn each_kind_is_picked_out_and_small_talk_is_not() {
        for (sentence, kinds) in [
            ("That’s too expensive for us.", &[Pushback][..]),
            ("Honestly, $40,000 is more than we budgeted.", &[Pushback, Amount]),
            ("Then let's go with the pilot.", &[Decision]),
            ("I'll send the contract by Friday.", &[Commitment, Date]),
            ("Who else needs to sign off?", &[Question]),
            ("It grew by twelve percent, or 12%.", &[Amount]),
            ("We start in May.", &[Date]),
            ("That may be, but the weather is lovely.", &[]),
            ("Really?", &[]),
        ] {
            let found = highlights(&entry(1, 1, 0.0, &format!("Hello there. {sentence}")));
            let found: Vec<_> = found
                .iter()
                .map(|highlight| (highlight.text.as_str(), &highlight.kinds[..]))
                .collect();
            assert_eq!(found, Vec::from_iter((!kinds.is_empty()).then_some((sentence, kinds))));
        }
    }

    #[test]
    fn promoting_twice_makes_one_card() {
        let (said, mut insights) = (entry(4, 1, 0.0, "I'll send the contract."), Vec::new());
        (0..2).for_each(|_| promote(&mut insights, &said, &highlights(&said)[0], 0));
        assert_eq!(
            insights.iter().map(|i| (i.item_type.as_str(), i.entry_id)).collect::<Vec<_>>(),
            [("action_item", Some(4))]
        );
    }
}
