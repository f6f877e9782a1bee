use super::line::{LineEditor, TranscriptLine};
use crate::prelude::*;

/// While `live`, captions follow the saved lines and the view keeps to the newest.
#[component]
pub fn Transcript(#[prop(optional)] live: bool) -> impl IntoView {
    let app = app();
    let open = app.open;
    let ids =
        Memo::new(move |_| open.entries.read().iter().map(|entry| entry.id).collect::<Vec<_>>());
    let correcting = RwSignal::new(None);
    // The view keeps to the line that is playing, or else to the one that a quote led to.
    let playing = Memo::new(move |_| {
        open.playing_at(app).and_then(|now| {
            open.entries.with(|all| {
                all[..all.partition_point(|entry| entry.start <= now + 0.2)]
                    .last()
                    .map(|entry| entry.id)
            })
        })
    });
    let in_view = RwSignal::new(None);
    Effect::new(move || playing.get().into_iter().for_each(|id| in_view.set(Some(id))));
    Effect::new(move || open.revealed.get().into_iter().for_each(|id| in_view.set(Some(id))));
    let line = move |id| {
        open.entry(id)
            .map(|first_seen| view! { <TranscriptLine first_seen correcting /> })
            .into_any()
    };
    let caption = move |track: Track| {
        // Who of several is speaking is only known once the line is saved.
        let name = move || {
            let speakers = open.background.get().speakers;
            match &speakers
                .into_iter()
                .filter(|speaker| speaker.track == Some(track))
                .collect::<Vec<_>>()[..]
            {
                [only] => only.name.clone(),
                _ if track == Track::Mic => "This room".into(),
                _ => "Them".into(),
            }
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
        <VirtualList class="transcript" label="Transcript" keys=ids row_height=72.0 row=line follow=live tail=caption_length reveal=in_view>
            {Track::BOTH.map(caption)}
            <Show when=move || ids.read().is_empty() && caption_length.get() == 0><Empty icon=icon::LuAudioLines title text /></Show>
        </VirtualList>
        {move || correcting.get().and_then(|id| open.entry(id)).map(|entry| view! { <LineEditor entry on_close=move || correcting.set(None) /> })}
    }
}

/// Words from the transcript, which lead back to their line.
#[component]
pub fn Quote(entry_id: Id, words: String) -> impl IntoView {
    let app = app();
    let open = app.open;
    let follow = move |_| {
        open.reveal(entry_id);
        open.entry(entry_id).into_iter().for_each(|entry| open.play(app, entry.start));
    };
    let source = open.entry(entry_id).map(|entry| {
        move || format!("{}, {}", open.speaker(entry.speaker_id).name, clock(entry.start))
    });
    view! { <button class="quote" title="Show in the transcript" on:click=follow><q dir="auto">{words}</q><small>{source}</small></button> }
}

#[component]
pub fn Unverified() -> impl IntoView {
    view! { <span class="tag warning" title="The model gave no quote that is really in the transcript.">"Unverified"</span> }
}
