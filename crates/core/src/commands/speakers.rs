//! What the user says about who is who.

use sotto_protocol::*;
use sotto_store::Transcript;

use super::typed;
use crate::Core;
use crate::corrections::Author;
use crate::speakers::{MOST_SPEAKERS, add_voice};

fn make_room(transcript: &Transcript) -> Result<()> {
    if transcript.speakers.len() >= MOST_SPEAKERS {
        return Err(Error::invalid(format!("A meeting holds at most {MOST_SPEAKERS} people.")));
    }
    Ok(())
}

impl Handle<SaveSpeaker> for Core {
    async fn handle(&self, SaveSpeaker { meeting_id, speaker }: SaveSpeaker) -> Result<()> {
        let (name, role) = (
            typed("A name", &speaker.name, 1..=100)?.replace(char::is_control, " "),
            typed("A role", &speaker.role, 0..=100)?,
        );
        let save = |transcript: &mut Transcript| {
            let id = match speaker.id {
                0 => make_room(transcript).map(|()| {
                    transcript.add_speaker(Speaker {
                        name: name.clone(),
                        named: true,
                        ..Speaker::default()
                    })
                })?,
                id => id,
            };
            let saved = transcript.speaker(id)?;
            saved.named |= saved.name != name;
            saved.rename(name);
            (saved.role, saved.side) = (role, speaker.side);
            Ok(())
        };
        self.correct(meeting_id, Author::User, save).await
    }
}

impl Handle<RemoveSpeaker> for Core {
    async fn handle(&self, RemoveSpeaker { meeting_id, id }: RemoveSpeaker) -> Result<()> {
        let remove = |transcript: &mut Transcript| {
            transcript.speakers.retain(|speaker| speaker.id != id || speaker.track.is_some());
            Ok(())
        };
        self.correct(meeting_id, Author::User, remove).await
    }
}

impl Handle<MergeSpeakers> for Core {
    async fn handle(&self, MergeSpeakers { meeting_id, from, into }: MergeSpeakers) -> Result<()> {
        let merge = |transcript: &mut Transcript| {
            let (gone, kept) = (transcript.speaker(from)?.clone(), transcript.speaker(into)?);
            if gone.id == kept.id {
                return Err(Error::invalid("A speaker cannot be merged with itself."));
            }
            if gone.named && !kept.named {
                kept.rename(gone.name.clone());
                kept.side = gone.side;
            }
            if kept.role.is_empty() {
                kept.role = gone.role;
            }
            (kept.track, kept.named) = (kept.track.or(gone.track), true);
            kept.absorbed.extend(gone.absorbed.into_iter().chain([gone.id]));
            let names = gone.former_names.into_iter().chain([gone.name]);
            kept.former_names.extend(names.filter(|name| *name != kept.name));
            let into = kept.id;
            transcript
                .lines
                .iter_mut()
                .filter(|line| line.entry.speaker_id == gone.id)
                .for_each(|line| line.entry.speaker_id = into);
            transcript.speakers.retain(|speaker| speaker.id != gone.id);
            Ok(())
        };
        self.correct(meeting_id, Author::User, merge).await
    }
}

impl Handle<MoveLine> for Core {
    async fn handle(&self, MoveLine { meeting_id, entry_id, speaker_id }: MoveLine) -> Result<()> {
        let give = |transcript: &mut Transcript| {
            let track = transcript.line(entry_id)?.entry.track;
            let id = speaker_id
                .map_or_else(|| make_room(transcript).map(|()| add_voice(transcript, track)), Ok)?;
            let speaker = transcript.speaker(id)?;
            speaker.track.get_or_insert(track);
            let (id, line) = (speaker.id, transcript.line(entry_id)?);
            (line.entry.speaker_id, line.placed) = (id, true);
            Ok(())
        };
        self.correct(meeting_id, Author::User, give).await
    }
}
