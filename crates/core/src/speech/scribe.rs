//! From an utterance to saved entries.

use std::ops::Range;
use std::sync::Arc;

use sotto_agents::{Crew, highlights};
use sotto_protocol::*;
use sotto_speech::Utterance;
use sotto_store::{Line, RecordedTrack};

use super::Transcriber;
use super::leak::is_echo_of;
use crate::Core;
use crate::corrections::Author;
use crate::host::Errand;
use crate::speakers::{Labeller, is_unidentified, unidentified};

/// A stretch of a track that voice detection is done with, and the speech in it if there was any.
pub(crate) struct Heard {
    pub track: Track,
    pub span: Range<usize>,
    pub utterance: Option<Utterance>,
}

/// Saves entries into one meeting, then shows them to the window and the agents.
#[derive(Clone)]
pub(crate) struct Scribe {
    pub core: Core,
    pub meeting_id: Id,
    pub tracks: Vec<RecordedTrack>,
    pub crew: Option<Arc<Crew<Errand>>>,
}

impl Scribe {
    pub async fn new(core: &Core, meeting_id: Id, crew: Option<Arc<Crew<Errand>>>) -> Result<Self> {
        Ok(Self {
            core: core.clone(),
            meeting_id,
            tracks: core.store.tracks(meeting_id).await?,
            crew,
        })
    }

    /// This blocks. On failure nothing is marked as heard, so the stretch is tried again from the
    /// recording.
    pub fn write_down(
        &self,
        transcriber: &mut Transcriber,
        heard: &Heard,
        mut labeller: Option<&mut Labeller>,
    ) -> Result<()> {
        let (line, turns) = std::thread::scope(|scope| {
            let labelling = labeller
                .as_mut()
                .zip(heard.utterance.as_ref())
                .map(|(labeller, utterance)| scope.spawn(|| labeller.turns(utterance)));
            let line =
                heard.utterance.as_ref().map(|utterance| transcriber.line(heard.track, utterance));
            (line, labelling.and_then(|thread| thread.join().ok()).unwrap_or_default())
        });
        self.core.runtime.block_on(async {
            let lines = match (self.without_echoes(line.transpose()?.flatten()).await?, labeller) {
                (Some(line), Some(labeller)) => labeller.label(line, &turns).await?,
                (line, _) => self.unlabelled(line).await?,
            };
            self.save(heard.track, heard.span.clone(), lines).await
        })
    }

    /// Once a shared track's first speaker stands for one person, a line whose voice was not
    /// looked at must not be put in that person's mouth.
    pub(super) async fn unlabelled(&self, line: Option<Line>) -> Result<Vec<Line>> {
        let Some(mut line) = line else { return Ok(Vec::new()) };
        let (Self { core, meeting_id, .. }, track) = (self, line.entry.track);
        let shared = self.tracks.iter().any(|recorded| recorded.track == track && recorded.shared);
        if !shared || !core.models.has_speaker_models() {
            return Ok(vec![line]);
        }
        let mut speakers = core.store.background(*meeting_id).await?.speakers;
        speakers.retain(|speaker| speaker.track == Some(track));
        if let Some(known) = speakers.iter().find(|speaker| is_unidentified(speaker)) {
            line.entry.speaker_id = known.id;
        } else if speakers.len() > 1 || speakers.iter().any(|speaker| speaker.named) {
            let add = |all: &mut sotto_store::Transcript| Ok(all.add_speaker(unidentified(track)));
            let (_, correction) = core.store.correct(*meeting_id, add).await?;
            line.entry.speaker_id = correction.added_speakers[0];
            core.announce_meeting(*meeting_id).await?;
        }
        Ok(vec![line])
    }

    /// Either of an echo and its source may be transcribed first.
    pub(super) async fn without_echoes(&self, line: Option<Line>) -> Result<Option<Line>> {
        let Some(mut line) = line else { return Ok(None) };
        let entry = &mut line.entry;
        entry.speaker_id = self
            .tracks
            .iter()
            .find(|known| known.track == entry.track)
            .map_or(0, |known| known.speaker_id);
        let meanwhile =
            self.core.store.entries_during(self.meeting_id, entry.start..entry.end).await?;
        if meanwhile.iter().any(|saved| is_echo_of(saved, entry)) {
            let remove = |all: &mut sotto_store::Transcript| {
                all.lines.retain(|saved| {
                    saved.edited || saved.placed || !is_echo_of(&saved.entry, entry)
                });
                Ok(())
            };
            self.core.correct(self.meeting_id, Author::Sotto, remove).await?;
        }
        Ok((!meanwhile.iter().any(|saved| is_echo_of(entry, saved))).then_some(line))
    }

    pub(super) async fn save(
        &self,
        track: Track,
        span: Range<usize>,
        lines: Vec<Line>,
    ) -> Result<()> {
        let Self { core, meeting_id, crew, .. } = self;
        for entry in core.store.save_heard(*meeting_id, track, span, lines).await? {
            core.events.emit(Event::EntryAdded {
                meeting_id: *meeting_id,
                highlights: highlights(&entry),
                entry: entry.clone(),
            });
            if let Some(crew) = crew {
                let speakers =
                    core.store.background(*meeting_id).await.unwrap_or_default().speakers;
                let side = speakers
                    .iter()
                    .find(|speaker| speaker.id == entry.speaker_id)
                    .map(|speaker| speaker.side);
                crew.hear(entry, side.unwrap_or_default());
            }
        }
        Ok(())
    }
}
