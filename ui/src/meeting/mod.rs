//! One meeting: before, during and after its call.

mod activity;
mod after;
mod briefing;
mod call;
mod cards;
mod command_bar;
mod export;
mod feed;
mod highlights;
mod line;
mod notes;
mod open;
mod people;
mod plan;
mod player;
mod speakers;
mod transcript;
mod transcript_tools;

use crate::prelude::*;
pub use call::ConsentButton;
pub use cards::TopCard;
pub use command_bar::CommandBar;
pub use export::save_export;
pub use open::OpenMeeting;
pub use plan::DOCUMENT_TYPES;

#[derive(Clone, PartialEq)]
enum Phase {
    Loading,
    Failed(Error),
    Review,
    Planned,
    Live,
    Over,
}

/// The host of a review has turned to its call.
#[derive(Clone, Copy)]
struct BesideReview(RwSignal<bool>);

#[component]
pub fn MeetingScreen(id: Id) -> impl IntoView {
    let (app, beside_review) = (app(), BesideReview(RwSignal::new(false)));
    provide_context(beside_review);
    let phase = Memo::new(move |_| match app.open.loaded.get() {
        None => Phase::Loading,
        Some(Err(error)) => Phase::Failed(error),
        _ if app.open.background.read().meeting.is_review
            && !beside_review.0.get()
            && app.open.wanted.get().is_none_or(|kind| kind == HitKind::Title) =>
        {
            Phase::Review
        }
        _ if app.call.read().as_ref().is_some_and(|call| call.meeting_id == id) => Phase::Live,
        _ if app.open.background.read().meeting.status == MeetingStatus::Planned => Phase::Planned,
        _ => Phase::Over,
    });
    move || {
        match phase.get() {
        Phase::Loading => view! { <div class="empty"><Working text="Opening…" /></div> }.into_any(),
        Phase::Failed(error) => view! { <Empty icon=icon::LuTriangleAlert title="This meeting could not be opened" text=error.to_string() /> }.into_any(),
        Phase::Review => view! { <crate::review::ReviewScreen meeting_id=id on_leave=move || beside_review.0.set(true) /> }.into_any(),
Phase::Live => view! { <call::CallScreen /> }.into_any(),
        Phase::Over => view! { <after::AfterCall /> }.into_any(),
        Phase::Planned => view! {
            <header class="bar">
                <Title />
                <DeleteButton />
                <Button kind="primary" icon=icon::LuMic label="Start this call" on_click=move |_| app.start_call(Some(id)) />
            </header>
            <div class="scroll"><div class="page">
                <p class="lead">"All of this is optional, and helps the agents give better advice."</p>
                <plan::PlanEditor />
            </div></div>
        }
        .into_any(),
    }
    }
}

#[component]
fn Title() -> impl IntoView {
    let app = app();
    let title = Signal::derive(move || app.open.background.read().meeting.plan.title.clone());
    let BesideReview(beside_review) = expect_context();
    let back = move |_| {
        app.open.wanted.set(None);
        beside_review.set(false);
    };
    view! {
        <Show when=move || app.open.background.read().meeting.is_review><IconButton icon=icon::LuArrowLeft label="Back to the review" on_click=back /></Show>
        <h1 class="title"><TextField label="Title" value=title on_change=move |title| plan::edit(app, |plan| plan.title = title) /></h1>
    }
}

#[component]
pub fn DeleteButton() -> impl IntoView {
    let app = app();
    let ask = move |_| {
        let Meeting { id, plan, .. } = app.open.background.get_untracked().meeting;
        let text = format!(
            "The recording, transcript and insights of \"{}\" will be erased from this machine. This cannot be undone.",
            plan.title
        );
        app.confirmation.set(Confirmation::ask(
            "Delete this meeting?",
            text,
            "Delete",
            move || {
                app.tell("Erasing the meeting, and its copies in the automatic backups…");
                app.run_then(DeleteMeeting { id }, move |()| app.tell("The meeting is erased."));
            },
        ));
    };
    view! { <IconButton icon=icon::LuTrash2 label="Delete meeting" on_click=ask /> }
}
