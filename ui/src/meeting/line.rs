//! One saved line of the transcript, and correcting it.

use super::people::PersonFields;
use super::speakers::{Suggestion, correct};
use crate::prelude::*;

#[component]
pub fn TranscriptLine(first_seen: Entry, correcting: RwSignal<Option<Id>>) -> impl IntoView {
    let (open, Entry { id, track, .. }) = (app().open, first_seen);
    let entry = Memo::new(move |_| {
        open.entries.track();
        open.entry(id).unwrap_or_else(|| first_seen.clone())
    });
    let speaker_id = Memo::new(move |_| entry.read().speaker_id);
    view! {
        <div class=move || format!("line {track} {}", open.tone(speaker_id.get())) class:revealed=move || open.revealed.get() == Some(id)>
            <div class="who">
                <b>{move || open.speaker(speaker_id.get()).name}</b>
                <time>{move || clock(entry.read().start)}</time>
                {move || view! { <Suggestion id=speaker_id.get() /> }}
                <IconButton kind="on-hover" icon=icon::LuPencil label="Correct this line" on:click=move |_| correcting.set(Some(id)) />
            </div>
            <p dir="auto">{move || entry.read().text.clone()}</p>
        </div>
    }
}

#[component]
pub fn LineEditor(entry: Entry, #[prop(into)] on_close: Callback<()>) -> impl IntoView {
    let app = app();
    let (open, meeting_id, entry_id) = (app.open, app.open.id(), entry.id);
    let people = open
        .background
        .get_untracked()
        .speakers
        .into_iter()
        .map(|speaker| (speaker.id.to_string(), speaker.name));
    let people: Vec<_> = people.chain([("new".to_owned(), "Someone new".to_owned())]).collect();
    let give = move |to: String| {
        correct(app, MoveLine { meeting_id, entry_id, speaker_id: to.parse().ok() }, |()| {
            "Line moved.".into()
        });
        on_close.run(());
    };
    view! {
        <Dialog title=format!("The line at {}", clock(entry.start)) wide=true on_close>
            <p class="detail" dir="auto">{entry.text}</p>
            <div class="panel">
                <Setting name="Said by" hint="Moves only this line."><Select label="Said by" options=people value=entry.speaker_id.to_string() on_change=give /></Setting>
                <div class="stack"><b>"This speaker, in every line"</b><PersonFields id=entry.speaker_id>{()}</PersonFields></div>
            </div>
        </Dialog>
    }
}
