use crate::prelude::*;

/// While `live`, captions follow the saved lines and the view keeps to the newest.
#[component]
pub fn Transcript(#[prop(optional)] live: bool) -> impl IntoView {
    let app = app();
    let open = app.open;
    let ids =
        Memo::new(move |_| open.entries.read().iter().map(|entry| entry.id).collect::<Vec<_>>());
    let line = move |id| {
        let Some(entry) = open.entry(id) else { return ().into_any() };
        view! {
            <div class=format!("line {}", entry.track) class:revealed=move || open.revealed.get() == Some(id)>
                <div class="who"><b>{move || open.speaker_name(entry.speaker_id)}</b><time>{clock(entry.start)}</time></div>
                <p dir="auto">{entry.text}</p>
            </div>
        }
        .into_any()
    };
    let caption = move |track: Track| {
        let name = move || {
            open.background
                .read()
                .speakers
                .iter()
                .find(|speaker| speaker.track == Some(track))
                .map(|speaker| speaker.name.clone())
        };
        view! {
            <Show when=move || live && !app.captions.read()[track].is_empty()>
                <div class=format!("line caption {track}")>
                    <div class="who"><b>{name}</b><time>"speaking"</time></div>
                    <p dir="auto">{move || app.captions.read()[track].clone()}</p>
                </div>
            </Show>
        }
    };
    let caption_length = Signal::derive(move || {
        if live {
            app.captions.with(|captions| captions.mic.len() + captions.system.len())
        } else {
            0
        }
    });
    let (title, text) = match live {
        true => ("Listening", "Words appear here as people speak."),
        false => ("No transcript", "No speech has been transcribed in this meeting."),
    };
    view! {
        <VirtualList class="transcript" label="Transcript" keys=ids row_height=72.0 row=line follow=live tail=caption_length reveal=open.revealed>
            {Track::BOTH.map(caption)}
            <Show when=move || ids.read().is_empty() && caption_length.get() == 0><Empty icon=icon::LuAudioLines title text /></Show>
        </VirtualList>
    }
}

/// Words from the transcript, which lead back to their line.
#[component]
pub fn Quote(entry_id: Id, words: String) -> impl IntoView {
    let open = app().open;
    let source = open.entry(entry_id).map(|entry| {
        move || format!("{}, {}", open.speaker_name(entry.speaker_id), clock(entry.start))
    });
    view! { <button class="quote" title="Show in the transcript" on:click=move |_| open.reveal(entry_id)><q dir="auto">{words}</q><small>{source}</small></button> }
}

#[component]
pub fn Unverified() -> impl IntoView {
    view! { <span class="tag warning" title="The model gave no quote that is really in the transcript.">"Unverified"</span> }
}
