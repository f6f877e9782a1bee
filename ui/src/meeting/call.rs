//! The screen for half an eye, beside a video call.

use super::Title;
use super::activity::Activity;
use super::cards::SignalPanel;
use super::command_bar::CommandBar;
use super::feed::InsightFeed;
use super::plan::{PlanEditor, TypePicker};
use super::transcript::Transcript;
use crate::prelude::*;

#[component]
pub fn CallScreen() -> impl IntoView {
    let (app, editing) = (app(), RwSignal::new(false));
    let call = Memo::new(move |_| app.call.get().unwrap_or_default());
    let (paused, muted) =
        (Memo::new(move |_| call.read().paused), Memo::new(move |_| call.read().muted));
    let meter = move |track: Track, icon| {
        view! {
            <span class="row"><Icon icon /><Bar kind="meter" label=track.label() value=Signal::derive(move || if paused.get() { 0.0 } else { app.levels.read()[track] }) /></span>
        }
    };
    let notices = Memo::new(move |_| {
        let mut notices = call.get().health.notices;
        notices.dedup_by(|a, b| a.error == b.error);
        notices
    });
    let has_signals = move || {
        app.agents
            .read()
            .get(&Agent::StrategicSignals)
            .is_some_and(|agent| agent.hindrance.is_none())
            || !app.open.signals.read().current.is_empty()
    };
    let state = move || match (paused.get(), muted.get()) {
        (true, _) => "Paused",
        (_, true) => "Recording, muted",
        _ => "Recording",
    };
    view! {
        <header class="bar">
            <Title />
            <TypePicker />
            <IconButton icon=icon::LuPencil label="Context, people, directives and documents" on_click=move |_| editing.set(true) />
            <Button kind="quiet" label="End without briefing" on_click=move |_| app.run(EndCall { briefing: false }) />
            <Button kind="danger" icon=icon::LuSquare label="End call" on_click=move |_| app.run(EndCall { briefing: true }) />
        </header>
        <div class="status">
            <span class="row timer" class:paused=paused><span class="dot"></span><b>{move || clock(app.seconds.get() as f64)}</b>{state}</span>
            {meter(Track::Mic, icon::LuMic)}
            {meter(Track::System, icon::LuVolume2)}
            <span class="row tight">
                <IconButton icon=icon::LuMicOff label="Mute my microphone in Sotto" pressed=muted on_click=move |_| app.run(MuteCall { muted: !muted.get_untracked() }) />
                <IconButton icon=icon::LuPause label="Pause recording" pressed=paused on_click=move |_| app.run(PauseCall { paused: !paused.get_untracked() }) />
                <ConsentButton />
                <IconButton icon=icon::LuPictureInPicture2 label="Compact strip" on_click=|_| crate::ipc::show_strip(true) />
            </span>
            <Activity />
        </div>
        {move || call.read().stops_at.map(|stops_at| view! {
            <div class="notices"><Problem error=Error::new(ErrorCode::Audio, "Is the call over?").remedy(format!("Nobody has spoken for a long time. Recording stops at {}.", clock(stops_at)))>
                <Button kind="small" label="Keep recording" on_click=move |_| app.run(KeepRecording {}) />
            </Problem></div>
        })}
        <crate::fit::Admission />
        <Show when=has_signals><SignalPanel /></Show>
        <div class="columns">
            <section class="column">
                <Transcript live=true />
                <div class="notices">{move || notices.get().into_iter().map(|notice| view! { <Problem error=notice.error calm=!notice.degraded /> }).collect_view()}</div>
            </section>
            <section class="column"><InsightFeed live=true /></section>
        </div>
        <CommandBar />
        <Show when=move || editing.get()>
            <Dialog title="About this meeting" wide=true on_close=move || editing.set(false)><PlanEditor /></Dialog>
        </Show>
    }
}

#[component]
pub fn ConsentButton() -> impl IntoView {
    let app = app();
    view! {
        <Show when=move || !app.settings.read().consent_text.is_empty()>
            <IconButton icon=icon::LuHandshake label="Copy a request for consent" on_click=move |_| app.copy(app.settings.get_untracked().consent_text) />
        </Show>
    }
}
