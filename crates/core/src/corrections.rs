//! Changing saved speakers and lines, so that quotes follow, listeners hear of it, and the
//! user's latest change can be undone.

use sotto_agents::{Host, follow_quotes};
use sotto_protocol::*;
use sotto_store::{Correction, Transcript};

use crate::Core;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Author {
    User,
    Sotto,
}

pub(crate) struct Undo {
    meeting_id: Id,
    correction: Correction,
    /// As they were, because a quote that the change removed cannot be found again from its card.
    insights: Vec<Insight>,
    briefing: Option<Briefing>,
}

/// Whether a line has another speaker now, or a speaker another name, role or side.
fn changes_speakers(Correction { replaced, .. }: &Correction, now: &Transcript) -> bool {
    let speaker_of: std::collections::HashMap<_, _> =
        now.lines.iter().map(|line| (line.entry.id, line.entry.speaker_id)).collect();
    replaced.speakers.iter().any(|old| {
        old.track.is_some()
            && now.speakers.iter().all(|new| {
                (new.id, &new.name, &new.role, new.side) != (old.id, &old.name, &old.role, old.side)
            })
    }) || replaced
        .lines
        .iter()
        .any(|old| speaker_of.get(&old.entry.id).is_some_and(|id| *id != old.entry.speaker_id))
}

impl Core {
    pub(crate) async fn correct<T>(
        &self,
        meeting_id: Id,
        author: Author,
        change: impl FnOnce(&mut Transcript) -> Result<T>,
    ) -> Result<T> {
        self.store.meeting(meeting_id).await?;
        let (result, correction) = self.store.correct(meeting_id, change).await?;
        if correction.is_empty() {
            // Undoing this one must not take back the one before it.
            self.undo
                .lock()
                .take_if(|undo| author == Author::User && undo.meeting_id == meeting_id);
            return Ok(result);
        }
        let (errand, now) = (self.errand(meeting_id), self.store.transcript(meeting_id).await?);
        let (insights, (_, briefing)) = (errand.insights().await?, errand.synthesis().await?);
        if author == Author::User && changes_speakers(&correction, &now) {
            self.store.raise_speaker_version(meeting_id).await?;
        }
        let before: Vec<_> =
            correction.replaced.lines.iter().map(|line| line.entry.clone()).collect();
        follow_quotes(
            &errand,
            &before,
            &now.lines.into_iter().map(|line| line.entry).collect::<Vec<_>>(),
        )
        .await?;
        match author {
            Author::User => {
                *self.undo.lock() = Some(Undo { meeting_id, correction, insights, briefing })
            }
            // Undoing across another change could bring back lines that it has since split.
            Author::Sotto => drop(self.undo.lock().take_if(|undo| undo.meeting_id == meeting_id)),
        }
        self.events.emit(Event::TranscriptChanged { meeting_id });
        if author == Author::User {
            self.mirror(meeting_id).await;
        }
        self.announce_meeting(meeting_id).await.map(|()| result)
    }
}

impl Handle<UndoCorrection> for Core {
    async fn handle(&self, UndoCorrection { meeting_id }: UndoCorrection) -> Result<()> {
        let undo = self.undo.lock().take_if(|undo| undo.meeting_id == meeting_id);
        let Undo { correction, insights, briefing, .. } =
            undo.ok_or_else(|| Error::not_found("correction left to undo"))?;
        let restore = |transcript: &mut Transcript| {
            correction.undo(transcript);
            Ok(())
        };
        self.correct(meeting_id, Author::User, restore).await?;
        let errand = self.errand(meeting_id);
        let restore_quotes = |cards: &mut Vec<Insight>| {
            for (card, old) in cards
                .iter_mut()
                .zip(insights)
                .filter(|(card, old)| card.revision_count == old.revision_count)
            {
                (card.entry_id, card.speaker_id, card.source_context, card.unverified) =
                    (old.entry_id, old.speaker_id, old.source_context, old.unverified);
            }
        };
        errand.revise(restore_quotes).await?;
        match briefing.zip(errand.synthesis().await?.1) {
            Some((old, now)) if old.created_at == now.created_at && old.is_usable() => {
                errand.save_briefing(&old).await
            }
            _ => Ok(()),
        }
    }
}
