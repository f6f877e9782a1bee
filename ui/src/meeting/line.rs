//! One saved line of the transcript, and correcting it.

use super::people::PersonFields;
use super::player::Moment;
use super::speakers::{Suggestion, correct};
use crate::prelude::*;

#[component]
pub fn TranscriptLine(first_seen: Entry, correcting: RwSignal<Option<Id>>) -> impl IntoView {
    let (app, id, track) = (app(), first_seen.id, first_seen.track);
    let open = app.open;
    let entry = Memo::new(move |_| {
        open.entries.track();
        open.entry(id).unwrap_or_else(|| first_seen.clone())
    });
    let speaker_id = Memo::new(move |_| entry.read().speaker_id);
    let playing = Memo::new(move |_| {
        open.playing_at(app).is_some_and(|now| {
            entry.with(|entry| entry.start - 0.2 <= now && now < entry.end + 0.3)
        })
    });
    // Dragging over words to copy them is no wish to hear them.
    let hear = move |_| {
        if window().get_selection().ok().flatten().is_none_or(|selection| selection.is_collapsed())
        {
            open.play(app, entry.read_untracked().start)
        }
    };
    view! {
        <div class=move || format!("line {track} {} {} {}", open.tone(speaker_id.get()), if playing.get() { "playing" } else { "" }, if open.revealed.get() == Some(id) { "revealed" } else { "" })>
            <div class="who">
                <b>{move || open.speaker(speaker_id.get()).name}</b>
                <Moment seconds=Signal::derive(move || entry.read().start) />
                {move || view! { <Suggestion id=speaker_id.get() /> }}
                <IconButton kind="on-hover" icon=icon::LuPencil label="Correct this line" on_click=move |_| correcting.set(Some(id)) />
            </div>
            <p dir="auto" on:click=hear>{move || entry.read().text.clone()}</p>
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
            <TextField label="Words" rows=4 value=entry.text on_change=move |text| correct(app, EditLine { meeting_id, entry_id, text }, |()| "Line saved.".into()) />
            <div class="panel">
                <Setting name="Said by" hint="Moves only this line."><Select label="Said by" options=people value=entry.speaker_id.to_string() on_change=give /></Setting>
                <div class="stack"><b>"This speaker, in every line"</b><PersonFields id=entry.speaker_id /></div>
            </div>
        </Dialog>
    }
}
