//! What the agents are doing and how the call is keeping up, in one line that opens.

use std::time::Duration;

use crate::fit::CapacityReport;
use crate::prelude::*;
use crate::settings::Page;
use crate::time;

#[component]
pub fn Activity() -> impl IntoView {
    let (app, expanded) = (app(), RwSignal::new(false));
    let count = move |wanted: fn(&AgentActivity) -> bool| {
        app.agents.read().values().filter(|agent| wanted(agent)).count()
    };
    let summary = move || {
        let parts = [
            (count(|agent| agent.state == AgentState::Failing), "failing"),
            (count(|agent| agent.state == AgentState::Running), "thinking"),
            (count(|agent| agent.state == AgentState::Waiting), "listening"),
            (count(|agent| agent.hindrance == Some(Hindrance::NoModel)), "need setup"),
            (
                count(|agent| agent.hindrance == Some(Hindrance::PrivacyFirst)),
                "blocked by Privacy First",
            ),
        ];
        let parts: Vec<_> = parts
            .iter()
            .filter(|(count, _)| *count > 0)
            .map(|(count, what)| format!("{count} {what}"))
            .collect();
        format!("Agents: {}", if parts.is_empty() { "off".into() } else { parts.join(" · ") })
    };
    let troubled = move || {
        count(|agent| agent.state == AgentState::Failing) > 0
            || app.call.read().as_ref().is_some_and(|call| call.health.degraded())
    };
    view! {
        <button class="activity" class:troubled=troubled on:click=move |_| expanded.set(true)><Icon icon=icon::LuActivity /><span class="one-line">{summary}</span></button>
        <Show when=move || expanded.get()>
            <Dialog title="Agents and call health" wide=true on_close=move || expanded.set(false)><Details /></Dialog>
        </Show>
    }
}

#[component]
fn Details() -> impl IntoView {
    let (app, now) = (app(), RwSignal::new(time::now()));
    every(Duration::from_secs(1), move || now.set(time::now()));
    let row = move |agent: Agent| {
        let activity =
            Memo::new(move |_| app.agents.read().get(&agent).cloned().unwrap_or_default());
        let needs_settings = move || {
            activity.with(|now| {
                now.state == AgentState::Failing
                    || matches!(now.hindrance, Some(Hindrance::NoModel | Hindrance::PrivacyFirst))
            })
        };
        view! {
            <Setting name=agent.name() hint=Signal::derive(move || describe(&activity.read(), now.get()))>
                <Show when=needs_settings><Button kind="small" label="Agent settings" on_click=move |_| app.go(Route::Settings(Page::Agents)) /></Show>
                <span class="tag" class:warning=move || activity.read().state == AgentState::Failing>{move || type_label(activity.read().state.key())}</span>
            </Setting>
        }
    };
    let health = Memo::new(move |_| app.call.get().unwrap_or_default().health);
    let transcription = Signal::derive(move || {
        health.with(|now| {
            format!(
                "{} done, {} waiting, {} left to catch up from the recording.",
                counted(now.transcribed, "utterance"),
                now.queued,
                now.deferred
            )
        })
    });
    view! {
        <div class="panel">{Agent::LIVE.map(row)}</div>
        <div class="panel stack">
            <CapacityReport capacity=Signal::derive(move || app.call.get().and_then(|call| call.admission).map(|capacity| *capacity).unwrap_or_default()) />
            <div class="row wrap">{Relief::ALL.iter().map(|&relief| view! {
                <Choice class="chip" label=relief.label() chosen=Signal::derive(move || health.read().relief.contains(&relief)) on_click=move |_| {
                    let mut wanted = health.get_untracked().relief;
                    toggle(&mut wanted, relief);
                    app.run(Relieve { relief: wanted });
                } />
            }).collect_view()}</div>
        </div>
        <div class="panel">
            <Setting name="Live captions"><span class="tag">{move || match health.read().captions {
                CaptionState::Ok => "On",
                CaptionState::Off => "Off",
                CaptionState::Reconnecting => "Reconnecting",
            }}</span></Setting>
            <Setting name="Transcript" hint=transcription><span class="tag">{move || if health.read().queued > 1 { "Behind" } else { "Keeping up" }}</span></Setting>
            <Setting name="Speaker labels" hint=Signal::derive(move || format!("{} labelled by side alone, to keep up. The pass after the call labels those too.", counted(health.read().unlabelled, "utterance")))>
                <span class="tag">{move || if health.read().notices.iter().any(|notice| notice.concern == Concern::Speakers) { "By side" } else { "On" }}</span>
            </Setting>
        </div>
    }
}

fn describe(activity: &AgentActivity, now: Timestamp) -> String {
    if let Some(hindrance) = activity.hindrance {
        return hindrance.explanation().into();
    }
    let AgentActivity { runs, saved, duplicates, errors, .. } = *activity;
    let last = activity
        .last_error
        .as_ref()
        .map(Error::to_string)
        .or(activity.last_outcome.map(|outcome| format!("{}.", outcome.label())));
    let ran = activity.last_start.zip(activity.last_seconds).map(|(start, seconds)| {
        format!(
            "Last ran at {} for {seconds:.1} s. {}, {saved} saved, {}, {}.",
            time::time_of_day(start),
            counted(runs, "run"),
            counted(duplicates, "repeat"),
            counted(errors, "error")
        )
    });
    let next =
        activity.next_due.map(|due| format!("Next in {}\u{a0}s.", (due - now).max(0) / 1000));
    let sentences: Vec<_> = [last, ran, next].into_iter().flatten().collect();
    if sentences.is_empty() {
        "Runs when there is something for it.".into()
    } else {
        sentences.join(" ")
    }
}
