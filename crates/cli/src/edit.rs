//! Correcting a meeting.

use sotto_core::Core;
use sotto_protocol::*;

use crate::arguments::Edit;
use crate::output::{self, say};

pub async fn run(core: &Core, meeting_id: Id, edit: Edit) -> Result<()> {
    let Background { meeting: Meeting { plan, seconds, .. }, speakers, .. } =
        core.handle(GetMeeting { id: meeting_id }).await?.background;
    let speaker = |name: &str| {
        let found = speakers
            .iter()
            .find(|speaker| speaker.name.to_lowercase() == name.trim().to_lowercase());
        found
            .cloned()
            .ok_or_else(|| Error::not_found(format!("speaker called {name} in this meeting")))
    };
    match edit {
        Edit::Title { title } => {
            core.handle(EditMeeting { id: meeting_id, plan: MeetingPlan { title, ..plan } }).await
        }
        Edit::Group { group } => {
            core.handle(EditMeeting { id: meeting_id, plan: MeetingPlan { group, ..plan } }).await
        }
        Edit::Line { line, text } => {
            core.handle(EditLine { meeting_id, entry_id: line, text }).await
        }
        Edit::Replace { find, replacement } => core
            .handle(ReplaceText { meeting_id, find, replacement })
            .await
            .map(|count| say(format!("{count} replaced"))),
        Edit::Rename { from, name } => {
            core.handle(SaveSpeaker { meeting_id, speaker: Speaker { name, ..speaker(&from)? } })
                .await
        }
        Edit::Merge { from, into } => {
            core.handle(MergeSpeakers {
                meeting_id,
                from: speaker(&from)?.id,
                into: speaker(&into)?.id,
            })
            .await
        }
        Edit::Speakers { count } => {
            output::following(core, core.handle(FindSpeakers { meeting_id, count })).await
        }
        Edit::Note { text, at } => core
            .handle(SaveNote {
                meeting_id,
                note: Note { id: 0, seconds: at.unwrap_or(seconds), text },
            })
            .await
            .map(drop),
        Edit::Transcribe { model, language } => {
            output::following(
                core,
                core.handle(TranscribeAgain { meeting_id, model_id: model, language }),
            )
            .await
        }
    }
}

pub async fn play(core: &Core, meeting_id: Id, from: f64, speed: f64) -> Result<()> {
    let mut events = core.subscribe();
    core.handle(Play { meeting_id, from, speed }).await?;
    let mut entries = core
        .handle(GetMeeting { id: meeting_id })
        .await?
        .entries
        .into_iter()
        .filter(|entry| entry.end > from)
        .peekable();
    loop {
        match events.recv().await.map(|sent| sent.event) {
            Ok(Event::Playing { playback: Some(now) }) => {
                std::iter::from_fn(|| entries.next_if(|entry| entry.start <= now.seconds))
                    .for_each(|entry| output::entry(&entry))
            }
            Ok(Event::Playing { playback: None }) => return Ok(()),
            _ => {}
        }
    }
}
