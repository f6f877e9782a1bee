use crate::prelude::*;

#[component]
pub fn Player() -> impl IntoView {
    let app = app();
    let (open, meeting_id) = (app.open, app.open.id());
    let length = Memo::new(move |_| open.background.read().meeting.seconds);
    let waveform = Remote::new(move || {
        length.track();
        GetWaveform { meeting_id }
    });
    let (position, playing) =
        (RwSignal::new(0.0), Memo::new(move |_| open.playing_at(app).is_some()));
    Effect::new(move || open.playing_at(app).into_iter().for_each(|seconds| position.set(seconds)));
    on_cleanup(move || app.run(StopPlayback {}));
    let toggle = move |_| match playing.get_untracked() {
        true => app.run(StopPlayback {}),
        false => open.play(
            app,
            Some(position.get_untracked())
                .filter(|at| *at < length.get_untracked() - 0.5)
                .unwrap_or(0.0),
        ),
    };
    let move_to = move |seconds: f64| {
        position.set(seconds);
        if playing.get_untracked() {
            open.play(app, seconds);
        }
    };
    let bars = move || {
        waveform.get().unwrap_or_default().into_iter().map(|loudness| view! { <span style:height=format!("{:.0}%", 8.0 + 92.0 * loudness)></span> }).collect_view()
    };
    let speeds = options(
        [("0.75", "0.75×"), ("1", "1×"), ("1.25", "1.25×"), ("1.5", "1.5×"), ("2", "2×")],
        |pair| pair,
    );
    view! {
        <div class="row player">
            {move || match playing.get() {
                true => view! { <IconButton kind="send" icon=icon::LuPause label="Pause" on_click=toggle /> },
                false => view! { <IconButton kind="send" icon=icon::LuPlay label="Play" on_click=toggle /> },
            }}
            <time>{move || clock(position.get())}</time>
            <div class="waveform">
                <div aria-hidden="true">{bars}</div>
                <div class="played" aria-hidden="true" style:clip-path=move || format!("inset(0 {:.2}% 0 0)", 100.0 - 100.0 * position.get() / length.get().max(1.0))>{bars}</div>
                <input type="range" aria-label="Position" max=length step="1" prop:value=position on:input=move |event| move_to(event_target_value(&event).parse().unwrap_or(0.0)) />
            </div>
            <time>{move || clock(length.get())}</time>
            <Select label="Speed" options=speeds value=Signal::derive(move || open.speed.get().to_string()) on_change=move |speed: String| { open.speed.set(speed.parse().unwrap_or(1.0)); move_to(position.get_untracked()); } />
        </div>
    }
}

/// A moment of the meeting, which plays from there if it can.
#[component]
pub fn Moment(#[prop(into)] seconds: Signal<f64>) -> impl IntoView {
    let app = app();
    view! {
        <Show when=move || app.open.can_play(app) fallback=move || view! { <time>{move || clock(seconds.get())}</time> }>
            <button class="moment" aria-label=move || format!("Play from {}", clock(seconds.get())) on:click=move |_| app.open.play(app, seconds.get_untracked())>
                <time>{move || clock(seconds.get())}</time><Icon icon=icon::LuPlay />
            </button>
        </Show>
    }
}
