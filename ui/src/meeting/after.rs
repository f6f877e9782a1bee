//! A meeting whose call is over.

use super::briefing::BriefingTab;
use super::export::ExportButton;
use super::feed::InsightFeed;
use super::notes::{NoteComposer, Notes};
use super::plan::PlanEditor;
use super::player::Player;
use super::speakers::{EnhanceOffer, SpeakersTab};
use super::transcript::Transcript;
use super::transcript_tools::TranscriptTools;
use super::{DeleteButton, Title};
use crate::chat::ChatPane;
use crate::prelude::*;
use crate::settings::Page;
use crate::time;
use crate::usage::UsageReport;

#[derive(Debug, Clone, Copy, PartialEq)]
enum Tab {
    Briefing,
    Transcript,
    Notes,
    Insights,
    Speakers,
    Chat,
    Details,
    Usage,
}

#[component]
pub fn AfterCall() -> impl IntoView {
    let (app, tab, conversation) = (app(), RwSignal::new(Tab::Briefing), RwSignal::default());
    let id = app.open.id();
    Effect::new(move || {
        if app.open.revealed.read().is_some() {
            tab.set(Tab::Transcript);
        }
    });
    Effect::new(move || match app.open.wanted.get() {
        Some(HitKind::Note) => tab.set(Tab::Notes),
        Some(HitKind::Insight) => tab.set(Tab::Insights),
        _ => {}
    });
    let meeting = Memo::new(move |_| app.open.background.read().meeting.clone());
    let facts = move || {
        meeting.with(|meeting| {
            format!(
                "{}, {} · {} · {}",
                time::day(meeting.started_at),
                time::time_of_day(meeting.started_at),
                clock(meeting.seconds),
                meeting.plan.meeting_type.label()
            )
        })
    };
    let tabs = [Tab::Briefing, Tab::Transcript, Tab::Notes, Tab::Insights, Tab::Speakers, Tab::Chat, Tab::Details, Tab::Usage].map(|each| view! {
        <Choice class="tab" label=format!("{each:?}") chosen=Signal::derive(move || tab.get() == each) on_click=move |_| tab.set(each) />
    });
    let analyze = move |_| {
        app.run_then(Analyze { meeting_id: id }, move |added| {
            app.tell(format!("Found {}.", counted(added.len(), "new insight")))
        })
    };
    let shown = Memo::new(move |_| tab.get());
    let content = move || {
        match shown.get() {
        Tab::Briefing => view! { <BriefingTab /> }.into_any(),
        Tab::Transcript => view! { <TranscriptTools /><Transcript /> }.into_any(),
        Tab::Notes => view! { <Notes /><NoteComposer /> }.into_any(),
        Tab::Insights => view! {
            <InsightFeed />
            <div class="row end toolbar"><Button icon=icon::LuSparkles label="Analyze" disabled=move || app.job(id).is_some() on_click=analyze /></div>
        }
        .into_any(),
        Tab::Speakers => view! { <SpeakersTab /> }.into_any(),
        Tab::Chat => view! { <ChatPane meeting_ids=vec![id] conversation /> }.into_any(),
        Tab::Details => view! { <div class="scroll"><div class="page"><PlanEditor /></div></div> }.into_any(),
        Tab::Usage => view! { <div class="scroll" tabindex="0"><div class="page"><UsageReport meeting_id=Some(id) /></div></div> }.into_any(),
    }
    };
    let progress = move || {
        app.job(id).map(|Progress { stage, step, total, percent }| {
let text = match percent { Some(percent) => format!("{stage}, {percent}%"), None if total > 1 => format!("{stage} ({step} of {total})"), None => stage };
view! { <Working text />{percent.map(|_| view! { <Button kind="small" label="Cancel" on_click=move |_| app.run(CancelJob { meeting_id: id }) /> })} }
})
    };
    view! {
        <header class="bar plain"><Title /><span class="facts">{facts}</span><ExportButton /><DeleteButton /></header>
        <nav class="tabs" aria-label="Parts of the meeting">{tabs}<span class="grow"></span>{progress}</nav>
        <div class="after">
            <div class="notices">{move || app.job(id).is_none().then(|| leftovers(meeting.get()))}<EnhanceOffer /></div>
            {content}
        </div>
        <Show when=move || meeting.with(|meeting| meeting.has_audio && meeting.wrap_up.import.is_none()) && app.call.read().is_none()><Player /></Show>
    }
}

/// What did not go to plan, and what can still be done about it.
fn leftovers(meeting: Meeting) -> impl IntoView {
    let app = app();
    let notice =
        |message: String, remedy: &str| Error::new(ErrorCode::Internal, message).remedy(remedy);
    let untranscribed = (meeting.untranscribed_seconds > 0.0).then(|| {
        let error = notice(format!("{} of the recording is not transcribed yet.", clock(meeting.untranscribed_seconds.ceil())), "It is safe on disk, and needs a speech model.");
        view! {
            <Problem error calm=true>
                <Button kind="small" label="Speech models" on_click=move |_| app.go(Route::Settings(Page::Audio)) />
                <Button kind="small" label="Transcribe now" on_click=move |_| app.run(Repair {}) />
            </Problem>
        }
    });
    let state = match meeting.status {
        MeetingStatus::Recording => {
            Some(notice("This meeting is being recorded by another copy of Sotto.".into(), ""))
        }
        _ => meeting.interrupted.then(|| {
            notice("This call was interrupted.".into(), "Sotto recovered it from the recording.")
        }),
    };
    // The briefing shows its own error, which a later attempt clears.
    let failed = meeting
        .wrap_up
        .done
        .into_iter()
        .filter(|done| done.stage != Stage::CallBriefing)
        .find_map(|done| {
            done.error.map(|error| {
                notice(format!("{} failed. {}", done.stage.label(), error.message), &error.remedy)
            })
        });
    (
        meeting
            .wrap_up
            .warning
            .map(|warning| view! { <Problem error=notice(warning, "") calm=true /> }),
        untranscribed,
        state.map(|error| view! { <Problem error calm=true /> }),
        failed.map(|error| view! { <Problem error /> }),
    )
}
