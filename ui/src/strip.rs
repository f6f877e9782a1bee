//! The narrow window that stays on top of a call.

use crate::ipc;
use crate::meeting::{CommandBar, ConsentButton, TopCard};
use crate::prelude::*;

#[component]
pub fn Strip() -> impl IntoView {
    let app = App::start();
    crate::settings::apply_theme(None);
    let live = Memo::new(move |_| app.call.read().as_ref().map(|call| call.meeting_id));
    Effect::new(move || live.get().into_iter().for_each(|id| app.go(Route::Meeting(id))));
    let muted = Memo::new(move |_| app.call.read().as_ref().is_some_and(|call| call.muted));
    let toggle_mute = move || app.run(MuteCall { muted: !muted.get_untracked() });
    window_event_listener(leptos::ev::keydown, move |event| {
        match (event.ctrl_key() || event.meta_key(), &*event.key()) {
            (true, "d") => toggle_mute(),
            (true, "j") => ipc::show_strip(false),
            _ => {}
        }
    });
    let ending = move || app.call.read().as_ref().is_some_and(|call| call.stops_at.is_some());
    let words = move || {
        let (entries, captions) = (app.open.entries.read(), app.captions.get());
        let saved = entries[entries.len().saturating_sub(2)..].iter().map(|entry| {
            (
                app.open.tone(entry.speaker_id),
                app.open.speaker(entry.speaker_id).name,
                entry.text.clone(),
            )
        });
        let spoken = Track::BOTH
            .into_iter()
            .filter(|track| !captions[*track].is_empty())
            .map(|track| (format!("caption {track}"), String::new(), captions[track].clone()));
        saved.chain(spoken).map(|(class, name, text)| view! { <p class=class dir="auto"><b>{name}</b>" "{text}</p> }).collect_view()
    };
    let trouble = Memo::new(move |_| {
        let call = app.call.get()?;
        let over = call.stops_at.map(|_| {
            Error::new(
                ErrorCode::Audio,
                "Nobody has spoken for a long time, so recording stops soon.",
            )
        });
        over.or(call
            .health
            .notices
            .into_iter()
            .find(|notice| notice.degraded)
            .map(|notice| notice.error))
    });
    view! {
        <main class="strip">
            <Show when=move || live.get().is_some() fallback=Offer>
                <header class="row">
                    <span class="row timer grow" class:paused=move || app.call.read().as_ref().is_some_and(|call| call.paused)><span class="dot"></span><b>{move || clock(app.seconds.get() as f64)}</b></span>
                    <IconButton icon=icon::LuMicOff label="Mute my microphone in Sotto" pressed=muted on_click=move |_| toggle_mute() />
                    <ConsentButton />
                    <IconButton icon=icon::LuMaximize2 label="Open the whole window" on_click=|_| ipc::show_strip(false) />
                    <Button kind="small danger" label="End call" on_click=move |_| app.run(EndCall { briefing: true }) />
                </header>
                <div class="latest">{words}</div>
                {move || trouble.get().map(|error| view! { <Problem error><Show when=ending><Button kind="small" label="Keep recording" on_click=move |_| app.run(KeepRecording {}) /></Show></Problem> })}
                <TopCard />
                <CommandBar />
            </Show>
        </main>
        <Overlays />
    }
}

/// Asks whether to record, while another program has the microphone.
#[component]
pub fn Offer() -> impl IntoView {
    let app = app();
    move || {
        app.offer.get().map(|program| view! {
        <div class="notices offer">
            <Problem calm=true error=Error::new(ErrorCode::Audio, format!("{program} is using the microphone.")).remedy("Record this call?")>
                <Button kind="small quiet" label="Not now" on_click=move |_| app.run(DeclineOffer {}) />
                <Button kind="small primary" label="Record" on_click=move |_| app.start_call(None) />
            </Problem>
        </div>
    })
    }
}
