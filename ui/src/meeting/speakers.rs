//! Who spoke, how much and when, and putting that right.

use super::people::PersonFields;
use crate::prelude::*;
use crate::settings::{ModelPicker, Page};

/// The timeline's resolution, so that a long meeting does not draw thousands of marks.
const SLOTS: f64 = 400.0;

/// Sends a correction, and offers to take it back.
pub fn correct<R: Request + 'static>(
    app: App,
    request: R,
    done: impl Fn(R::Reply) -> String + 'static,
) {
    let meeting_id = app.open.id();
    app.amend(request, move |reply| offer_undo(app, meeting_id, &done(reply)));
}

pub fn offer_undo(app: App, meeting_id: Id, done: &str) {
    app.toast.set(Toast::undoable(done, move || app.run(UndoCorrection { meeting_id })))
}

#[component]
pub fn SpeakersTab() -> impl IntoView {
    let (app, count) = (app(), RwSignal::new(String::new()));
    let (open, meeting_id, voices) = (app.open, app.open.id(), Remote::new(|| ListVoices {}));
    let heard = move || {
        open.background
            .get()
            .speakers
            .into_iter()
            .filter(|speaker| speaker.track.is_some())
            .map(|speaker| speaker.id)
            .collect::<Vec<_>>()
    };
    let has_models = move || {
        app.local_models
            .read()
            .iter()
            .filter(|model| model.labels_speakers && model.state == InstallState::Installed)
            .count()
            >= 2
    };
    let counts = (1..=12).map(|count| (count.to_string(), counted(count, "speaker")));
    let counts = Signal::stored(
        [(String::new(), "Work out how many".to_owned())]
            .into_iter()
            .chain(counts)
            .collect::<Vec<_>>(),
    );
    let find = move |_| {
        correct(app, FindSpeakers { meeting_id, count: count.get_untracked().parse().ok() }, |()| {
            "The speakers were told apart again.".into()
        })
    };
    view! {
        <div class="scroll"><div class="page">
            <section class="panel"><For each=heard key=|id| *id children=move |id| view! { <SpeakerRow id voices /> } /></section>
            <div class="panel">
                <Show when=has_models fallback=move || view! {
                    <Setting name="Speakers are labelled by their side of the call" hint="Telling voices apart needs two small models.">
                        <Button label="Speech models" on_click=move |_| app.go(Route::Settings(Page::Audio)) />
                    </Setting>
                }>
                    <Setting name="Listen again" hint="Tells the voices apart anew. Your names and corrections stay. In a call, count only the other side.">
                        <Select label="Number of speakers" options=counts value=count on_change=move |chosen| count.set(chosen) />
                        <Button icon=icon::LuUsers label="Find speakers" disabled=move || app.job(meeting_id).is_some() on_click=find />
                    </Setting>
                </Show>
            </div>
        </div></div>
    }
}

#[component]
fn SpeakerRow(id: Id, voices: Remote<Vec<RememberedVoice>>) -> impl IntoView {
    let app = app();
    let (open, meeting_id) = (app.open, app.open.id());
    let speaker = Memo::new(move |_| open.speaker(id));
    let seconds = Memo::new(move |_| talk_time(&open.entries.read(), id));
    let share = Signal::derive(move || {
        (seconds.get()
            / open
                .entries
                .read()
                .iter()
                .map(|entry| entry.end - entry.start)
                .sum::<f64>()
                .max(1e-9)) as f32
    });
    let marks = move || {
        let length = open.background.read().meeting.seconds.max(1.0);
        let mut marks = Vec::<(Id, f64, f64)>::new();
        for entry in open.entries.read().iter().filter(|entry| entry.speaker_id == id) {
            match marks.last_mut() {
                Some(last) if entry.start - last.2 < length / SLOTS => last.2 = entry.end,
                _ => marks.push((entry.id, entry.start, entry.end)),
            }
        }
        let percent = move |seconds: f64| format!("{:.2}%", 100.0 * seconds / length);
        marks.into_iter().map(|(entry_id, start, end)| view! { <span title=clock(start) style:left=percent(start) style:width=percent(end - start) on:click=move |_| open.reveal(entry_id)></span> }).collect_view()
    };
    let others = Signal::derive(move || {
        let others = open
            .background
            .get()
            .speakers
            .into_iter()
            .filter(|other| other.id != id)
            .map(|other| (other.id.to_string(), other.name));
        [(String::new(), "Same person as…".to_owned())].into_iter().chain(others).collect()
    });
    let merge = move |into: String| {
        into.parse().into_iter().for_each(|into| {
            correct(app, MergeSpeakers { meeting_id, from: id, into }, |()| {
                "Speakers merged.".into()
            })
        })
    };
    let remember = voices.changer();
    let remembered = move || {
        voices
            .with(|all| all.iter().any(|voice| voice.name == speaker.read().name).then_some(()))
            .is_some()
    };
    view! {
        <div class=move || format!("stack speaker {}", open.tone(id))>
            <PersonFields id><Select label="Same person as" options=others value=String::new() on_change=merge /></PersonFields>
            <div class="timeline" role="img" aria-label=move || format!("When {} spoke", speaker.read().name)>{marks}</div>
            <div class="row">
                <Bar kind="meter" label="Share of the talking" value=share />
                <small class="grow">{move || format!("{:.0}% · {}", 100.0 * share.get(), clock(seconds.get()))}</small>
                <Suggestion id />
                {move || match (remembered(), speaker.read().named) {
                    (true, _) => view! { <small class="row"><Icon icon=icon::LuCircleCheck />"Voice remembered"</small> }.into_any(),
                    (_, true) => view! { <Button kind="small quiet" icon=icon::LuFingerprint label="Remember this voice" on_click=move |_| remember(RememberVoice { meeting_id, speaker_id: id }) /> }.into_any(),
                    _ => ().into_any(),
                }}
            </div>
        </div>
    }
}

/// Offers the name of a remembered voice to a speaker who has none yet.
#[component]
pub fn Suggestion(id: Id) -> impl IntoView {
    let app = app();
    let name = Memo::new(move |_| {
        Some(app.open.speaker(id))
            .filter(|speaker| !speaker.named)
            .map(|speaker| speaker.suggestion)
            .filter(|name| !name.is_empty())
    });
    move || {
        name.get().map(|name| {
            let label = format!("Is this {name}?");
            let accept = move |_| {
                correct(
                    app,
                    SaveSpeaker {
                        meeting_id: app.open.id(),
                        speaker: Speaker { name: name.clone(), ..untrack(|| app.open.speaker(id)) },
                    },
                    |()| "Speaker named.".into(),
                )
            };
            view! { <button class="link" on:click=accept>{label}</button> }
        })
    }
}

/// Shown after a correction, for as long as the cards may rest on the old speakers.
#[component]
pub fn EnhanceOffer() -> impl IntoView {
    let (app, other_model) = (app(), RwSignal::new(String::new()));
    let (open, meeting_id) = (app.open, app.open.id());
    let state = Memo::new(move |_| {
        let advised = open.insights.read().iter().any(Insight::is_finding)
            || open.briefing.read().as_ref().is_some_and(Briefing::is_usable);
        Some(open.background.read().meeting.enhancement.clone())
            .filter(|state| state.is_needed() && advised && app.job(meeting_id).is_none())
    });
    let enhance = move |_| {
        app.run_then(
            EnhanceInsights {
                meeting_id,
                model_id: Some(other_model.get_untracked()).filter(|id| !id.is_empty()),
            },
            move |()| app.tell("The insights follow the corrected speakers."),
        )
    };
    move || {
        state.get().map(|state| {
        let failed = state.error.is_some();
        if failed {
            app.refresh_model_choices();
        }
        let error = match state.error {
            Some(error) => Error { message: format!("Enhancing stopped after {}. {}", counted(state.done.len(), "insight"), error.message), ..error },
            None => Error::new(ErrorCode::Internal, "The speakers have changed.").remedy("Cards and the briefing may still credit the wrong person."),
        };
        view! {
            <Problem error calm=!failed>
                {failed.then(|| view! { <ModelPicker label="Another model" capability=Capability::Text value=other_model on_change=move |id| other_model.set(id) /> })}
                <Button kind="small" icon=icon::LuSparkles label=if failed { "Try again" } else { "Enhance insights" } on_click=enhance />
            </Problem>
        }
    })
    }
}
