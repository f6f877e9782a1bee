//! Keeps quotes attached to their lines when the transcript is corrected.

use std::collections::HashMap;

use sotto_protocol::*;

use crate::Host;
use crate::evidence::Transcript;

/// Lines this far from an old one may have taken over its words.
const NEAR: f64 = 2.0;

struct Anchors<'a> {
    before: &'a [Entry],
    now: &'a [Entry],
}

impl Anchors<'_> {
    /// None if the line is as it was. Otherwise where its quote is now, if it still is anywhere.
    fn follow(&self, entry_id: Id, quote: &str) -> Option<Option<(Evidence, Id)>> {
        let old = self.before.iter().find(|entry| entry.id == entry_id)?;
        let near = |entry: &&Entry| entry.start < old.end + NEAR && entry.end > old.start - NEAR;
        let near: Vec<_> = self.now.iter().filter(near).cloned().collect();
        let transcript = Transcript::new(&near);
        let same = near.iter().find(|entry| entry.id == entry_id && entry.text.contains(quote));
        let same = same.map(|_| Evidence {
            source: EvidenceSource::Transcript,
            id: entry_id,
            quote: quote.into(),
        });
        let found = same.or_else(|| transcript.find(quote, Some(entry_id)));
        Some(found.and_then(|found| {
            let speaker_id = near.iter().find(|entry| entry.id == found.id)?.speaker_id;
            Some((found, speaker_id))
        }))
    }

    /// `cards` has the new quote of each card that was mended, of which a point holds a copy.
    fn mend(&self, point: &mut Point, cards: &HashMap<Id, String>) {
        point.evidence_refs.retain_mut(|evidence| {
            if let (EvidenceSource::Insight, Some(quote)) =
                (evidence.source, cards.get(&evidence.id))
            {
                evidence.quote.clone_from(quote);
            }
            let quoted = evidence.source == EvidenceSource::Transcript;
            match quoted.then(|| self.follow(evidence.id, &evidence.quote)).flatten() {
                Some(found) => found.map(|(found, _)| *evidence = found).is_some(),
                None => true,
            }
        });
    }
}

/// `before` holds the lines that were changed or removed, as they were. A quote that is no longer
/// in the transcript is dropped, which marks its card as unverified.
pub async fn follow_quotes(host: &impl Host, before: &[Entry], now: &[Entry]) -> Result<()> {
    let anchors = &Anchors { before, now };
    let mend_cards = |cards: &mut Vec<Insight>| {
        let mut mended = HashMap::new();
        for card in cards {
            match card.entry_id.and_then(|id| anchors.follow(id, &card.source_context)) {
                Some(Some((found, speaker_id))) => {
                    (card.entry_id, card.speaker_id, card.source_context) =
                        (Some(found.id), Some(speaker_id), found.quote);
                }
                Some(None) => {
                    (card.entry_id, card.source_context, card.unverified) =
                        (None, String::new(), true)
                }
                None => continue,
            }
            mended.insert(card.id, card.source_context.clone());
        }
        mended
    };
    let cards = host.revise(mend_cards).await?;
    let (mut signals, briefing) = host.synthesis().await?;
    signals
        .current
        .iter_mut()
        .chain(&mut signals.history)
        .for_each(|signal| anchors.mend(&mut signal.point, &cards));
    host.save_signals(&signals).await?;
    let Some(mut briefing) = briefing else { return Ok(()) };
    for sections in briefing.drafts.values_mut().chain([&mut briefing.sections]) {
        sections.values_mut().flatten().for_each(|point| anchors.mend(point, &cards));
    }
    host.save_briefing(&briefing).await
}
