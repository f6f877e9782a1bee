//! Sotto's own JSON export, whose ids are those of the library that it came from.

use std::collections::HashMap;

use sotto_agents::Host;
use sotto_protocol::*;

use crate::Core;

type Ids = HashMap<Id, Id>;

pub(super) fn read(name: &str, text: &str) -> Result<Box<MeetingDetail>> {
    let detail: Box<MeetingDetail> = serde_json::from_str(text)
        .context(ErrorCode::Unreadable, format!("{name} is not a meeting that Sotto exported"))?;
    let speakers: std::collections::HashSet<_> =
        detail.background.speakers.iter().map(|speaker| speaker.id).collect();
    if detail.entries.len() > super::text::MOST_LINES
        || detail.entries.iter().any(|entry| !speakers.contains(&entry.speaker_id))
    {
        return Err(Error::new(
            ErrorCode::Unreadable,
            format!(
                "{name} has a line by a speaker that it does not list, or is over the limit of {} lines.",
                super::text::MOST_LINES
            ),
        ));
    }
    Ok(detail)
}

/// Everything that refers to speakers and lines, which have been saved under these new ids.
pub(super) async fn restore_the_rest(
    core: &Core,
    id: Id,
    detail: MeetingDetail,
    speakers: &Ids,
    entries: &Ids,
) -> Result<()> {
    let MeetingDetail { background, insights, mut briefing, mut signals, .. } = detail;
    for note in background.notes {
        core.store.save_note(id, &Note { id: 0, ..note }).await?;
    }
    for directive in background.directives {
        core.store.save_directive(id, &Directive { id: 0, ..directive }).await?;
    }
    for document in &background.documents {
        core.store.add_document(id, document).await?;
    }
    let renumbered = |ids: &Ids, old: Option<Id>| ids.get(&old?).copied();
    let cards = insights.iter().map(|card| Insight {
        id: 0,
        entry_id: renumbered(entries, card.entry_id),
        speaker_id: renumbered(speakers, card.speaker_id),
        directive_id: None,
        ..card.clone()
    });
    let ((), saved) = core.store.revise_insights(id, |all| all.extend(cards)).await?;
    let cards: Ids = insights.iter().zip(saved).map(|(old, new)| (old.id, new.after.id)).collect();
    let mend = |point: &mut Point| {
        point.owner_id = renumbered(speakers, point.owner_id);
        point.evidence_refs.retain_mut(|evidence| {
            let ids = match evidence.source {
                EvidenceSource::Transcript => entries,
                EvidenceSource::Insight => &cards,
                _ => return true,
            };
            ids.get(&evidence.id).inspect(|new| evidence.id = **new).is_some()
        });
    };
    for signal in signals.current.iter_mut().chain(&mut signals.history) {
        mend(&mut signal.point);
        signal.insight_id = renumbered(&cards, Some(signal.insight_id)).unwrap_or(0);
    }
    core.store.set_signals(id, &signals).await?;
    let Some(briefing) = &mut briefing else { return Ok(()) };
    briefing
        .drafts
        .values_mut()
        .chain([&mut briefing.sections])
        .flat_map(|sections| sections.values_mut().flatten())
        .for_each(mend);
    briefing.clusters.iter_mut().for_each(|cluster| {
        cluster.insight_ids =
            cluster.insight_ids.iter().filter_map(|old| cards.get(old).copied()).collect()
    });
    core.errand(id).save_briefing(briefing).await
}
