//! Changing a meeting's speakers and lines together, and taking such a change back.

use std::collections::HashMap;

use sotto_protocol::{Error, Id, Speaker};
use sqlx::query;

use crate::background::{save_speaker, speakers};
use crate::transcript::{delete_lines, lines, save_lines};
use crate::{Line, Result, Store};

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Transcript {
    pub speakers: Vec<Speaker>,
    /// In spoken order when read. A new one has id zero.
    pub lines: Vec<Line>,
}

impl Transcript {
    /// Gives the new speaker a negative id, by which lines can name it until it is saved.
    pub fn add_speaker(&mut self, speaker: Speaker) -> Id {
        let id = self.speakers.iter().map(|known| known.id).fold(0, Id::min) - 1;
        self.speakers.push(Speaker { id, ..speaker });
        id
    }

    pub fn speaker(&mut self, id: Id) -> Result<&mut Speaker, Error> {
        let found = self.speakers.iter_mut().find(|speaker| speaker.answers_to(id));
        found.ok_or_else(|| Error::not_found("such speaker"))
    }

    pub fn line(&mut self, id: Id) -> Result<&mut Line, Error> {
        let found = self.lines.iter_mut().find(|line| line.entry.id == id);
        found.ok_or_else(|| Error::not_found("such line"))
    }
}

/// What a change did, and all that is needed to undo it.
#[derive(Debug, Default)]
pub struct Correction {
    /// The rows that it changed or removed, as they were.
    pub replaced: Transcript,
    pub added_speakers: Vec<Id>,
    pub added_lines: Vec<Id>,
}

impl Correction {
    pub fn is_empty(&self) -> bool {
        self.replaced == Transcript::default()
            && self.added_speakers.is_empty()
            && self.added_lines.is_empty()
    }

    /// Lines that were spoken since are kept.
    pub fn undo(self, transcript: &mut Transcript) {
        let Transcript { speakers, lines } = self.replaced;
        let gone: std::collections::HashSet<_> =
            lines.iter().map(|line| line.entry.id).chain(self.added_lines).collect();
        transcript.lines.retain(|line| !gone.contains(&line.entry.id));
        transcript.lines.extend(lines);
        let speaks = |id| transcript.lines.iter().any(|line| line.entry.speaker_id == id);
        transcript.speakers.retain(|known| {
            speakers.iter().all(|earlier| earlier.id != known.id)
                && (!self.added_speakers.contains(&known.id) || speaks(known.id))
        });
        transcript.speakers.extend(speakers);
    }
}

impl Store {
    pub async fn transcript(&self, meeting_id: Id) -> Result<Transcript> {
        let mut database = self.pool.acquire().await?;
        Ok(Transcript {
            speakers: speakers(&mut *database, meeting_id).await?,
            lines: lines(&mut database, meeting_id).await?,
        })
    }

    /// Lets `change` edit a meeting's speakers and lines, and saves the difference, all in one
    /// transaction. If it fails, nothing is saved.
    pub async fn correct<T>(
        &self,
        meeting_id: Id,
        change: impl FnOnce(&mut Transcript) -> Result<T, Error>,
    ) -> Result<(T, Correction)> {
        let mut transaction = self.write().await?;
        let before = Transcript {
            speakers: speakers(&mut *transaction, meeting_id).await?,
            lines: lines(&mut transaction, meeting_id).await?,
        };
        let (mut after, mut correction) = (before.clone(), Correction::default());
        let result = change(&mut after)?;

        let mut old_speakers: HashMap<_, _> =
            before.speakers.into_iter().map(|s| (s.id, s)).collect();
        let mut saved_ids = HashMap::new();
        for speaker in after.speakers {
            let old = old_speakers.remove(&speaker.id);
            if old.as_ref() != Some(&speaker) {
                let unsaved = speaker.id;
                let id = save_speaker(
                    &mut transaction,
                    meeting_id,
                    &Speaker { id: unsaved.max(0), ..speaker },
                )
                .await?;
                saved_ids.insert(unsaved, id);
                correction.added_speakers.extend(old.is_none().then_some(id));
                correction.replaced.speakers.extend(old);
            }
        }
        let mut old_lines: HashMap<_, _> =
            before.lines.into_iter().map(|l| (l.entry.id, l)).collect();
        let mut changed = Vec::new();
        for mut line in after.lines {
            let old = old_lines.remove(&line.entry.id);
            if old.as_ref() != Some(&line) {
                let speaker_id = &mut line.entry.speaker_id;
                *speaker_id = *saved_ids.get(speaker_id).unwrap_or(speaker_id);
                correction.added_lines.extend(crate::key(line.entry.id).filter(|_| old.is_none()));
                changed.push(line);
                correction.replaced.lines.extend(old);
            }
        }
        correction.added_lines.extend(save_lines(&mut transaction, meeting_id, &changed).await?);
        delete_lines(&mut transaction, &old_lines.keys().copied().collect()).await?;
        for id in old_speakers.keys() {
            query("DELETE FROM speakers WHERE id = ?").bind(id).execute(&mut *transaction).await?;
        }
        correction.replaced.lines.extend(old_lines.into_values());
        correction.replaced.speakers.extend(old_speakers.into_values());
        transaction.commit().await?;
        Ok((result, correction))
    }
}
