//! One insight as a card, and the three signal cards.

use icondata_core::Icon as Glyph;
use sotto_protocol::item_type::*;

use super::transcript::{Quote, Unverified};
use crate::prelude::*;

fn glyph(item_type: &str) -> Glyph {
    match item_type {
        QUESTION => icon::LuCircleHelp,
        OBSERVATION => icon::LuEye,
        OPPORTUNITY => icon::LuLightbulb,
        ACTION_ITEM => icon::LuListChecks,
        OBJECTION => icon::LuFlag,
        ASKED => icon::LuMessageSquare,
        SIGNAL | SIGNAL_HISTORY => icon::LuRadar,
        _ => icon::LuSparkles,
    }
}

fn mark(app: App, id: Id, mark: Mark) {
    let meeting_id = app.open.id();
    app.run(MarkInsight { meeting_id, id, mark });
    if mark == Mark::Dismiss(true) {
        app.toast.set(Toast::undoable("Card dismissed.", move || {
            app.run(MarkInsight { meeting_id, id, mark: Mark::Dismiss(false) })
        }));
    }
}

#[component]
pub fn InsightCard(id: Id) -> impl IntoView {
    let app = app();
    let card = Memo::new(move |_| {
        app.open
            .insights
            .read()
            .iter()
            .find(|insight| insight.id == id)
            .cloned()
            .unwrap_or_default()
    });
    let vote = move |vote: i8, icon, label: &'static str| {
        let cast = Signal::derive(move || card.read().vote == vote);
        view! { <IconButton icon label pressed=cast on_click=move |_| mark(app, id, Mark::Vote(if cast.get_untracked() { 0 } else { vote })) /> }
    };
    let (starred, dismissed) =
        (Signal::derive(move || card.read().starred), Memo::new(move |_| card.read().dismissed));
    let heading = move || {
        let card = card.read();
        let severity = card.severity.map(|severity| match severity {
            Severity::High => "Serious",
            Severity::Medium => "Handle now",
            Severity::Low => "Can wait",
        });
        let state = severity.or((card.answered && card.is_finding()).then_some("Answered"));
        view! {
            <span class="kind"><Icon icon=glyph(&card.item_type) />{card.label()}</span>
            {state.map(|state| view! { <span class="tag">{state}</span> })}
            {card.unverified.then(Unverified)}
        }
    };
    view! {
        <article class=move || format!("card insight tone-{}", card.read().item_type)>
            <header>
                {heading}
                <span class="grow"></span>
                {vote(1, icon::LuThumbsUp, "Useful")}
                {vote(-1, icon::LuThumbsDown, "Not useful")}
                <IconButton icon=icon::LuStar label="Star" pressed=starred on_click=move |_| mark(app, id, Mark::Star(!starred.get_untracked())) />
                {move || match dismissed.get() {
                    true => view! { <IconButton icon=icon::LuUndo2 label="Restore" on_click=move |_| mark(app, id, Mark::Dismiss(false)) /> }.into_any(),
                    false => view! { <IconButton icon=icon::LuX label="Dismiss" on_click=move |_| mark(app, id, Mark::Dismiss(true)) /> }.into_any(),
                }}
            </header>
            {move || body(app, card.get())}
        </article>
    }
}

fn body(app: App, card: Insight) -> impl IntoView {
    let part = |class: &'static str, label: &'static str, text: &str| {
        let text = text.to_owned();
        (!text.is_empty()).then(|| view! { <p class=class dir="auto">{(!label.is_empty()).then(|| view! { <b>{label}</b> })}{text}</p> })
    };
    let directive = Directive { id: 0, text: card.text.clone(), active: true };
    let make_directive = move |_| {
        app.run_then(
            SaveDirective { meeting_id: app.open.id(), directive: directive.clone() },
            move |()| app.tell("The agents will follow this from their next run."),
        )
    };
    view! {
        // A promoted highlight is its own quote.
        {(card.text != card.source_context).then(|| part("headline", "", &card.text))}
        {part("callout", "Say", &card.response_now)}
        {part("callout", "Answer", &card.answer_summary)}
        {part("callout", "You could offer", &card.offering_match)}
        {part("detail", "", &card.rationale)}
        {part("detail", "Underneath: ", &card.bigger_picture)}
        {part("detail", "Still to ask: ", &card.followup_question)}
        {part("detail", "Since then: ", &card.enrichment_notes)}
        {card.entry_id.map(|entry_id| view! { <Quote entry_id words=card.source_context.clone() /> })}
        {card.is(ASKED).then(|| view! { <Button kind="small" icon=icon::LuCompass label="Make directive" on_click=make_directive /> })}
    }
}

/// Three places that are always there, so that the screen does not jump when cards arrive.
#[component]
pub fn SignalPanel() -> impl IntoView {
    let app = app();
    let open = app.open;
    let panel = Memo::new(move |_| {
        open.signals
            .read()
            .panel(|id| open.is_dismissed(id))
            .into_iter()
            .cloned()
            .collect::<Vec<_>>()
    });
    let place = move |index: usize| {
        let cue = Memo::new(move |_| panel.read().get(index).cloned());
        move || {
            match cue.get() {
            Some(cue) => signal_card(app, cue).into_any(),
            None => view! { <div class="signal vacant">{(index == 0).then_some("What matters most will appear here.")}</div> }.into_any(),
        }
        }
    };
    view! { <section class="signals" aria-label="Signals">{[0, 1, 2].map(place)}</section> }
}

/// The one card for the strip: the newest answer, reply to an objection or other insight if it
/// is newer than the signals, and else the first of those.
#[component]
pub fn TopCard() -> impl IntoView {
    let open = app().open;
    let top = Memo::new(move |_| {
        let signal = open.signals.read().panel(|id| open.is_dismissed(id)).first().map(|signal| {
            (
                signal.last_seen,
                signal.section.to_string(),
                signal.section.label(open.meeting_type()).to_owned(),
                signal.point.heading().to_owned(),
            )
        });
        let newest =
            open.insights.read().iter().rfind(|card| !card.dismissed && !card.is_signal()).map(
                |card| {
                    let words = [&card.response_now, &card.answer_summary, &card.text]
                        .into_iter()
                        .find(|words| !words.is_empty());
                    (
                        card.created_at,
                        card.item_type.clone(),
                        card.label(),
                        words.cloned().unwrap_or_default(),
                    )
                },
            );
        signal.max(newest)
    });
    move || {
        top.get().map(|(_, tone, label, words)| view! { <article class=format!("signal tone-{tone}") title=words.clone()><span class="kind">{label}</span><p class="headline" dir="auto">{words.clone()}</p></article> })
    }
}

fn signal_card(
    app: App,
    StrategicSignal { section, point, insight_id, .. }: StrategicSignal,
) -> impl IntoView {
    let said = point
        .evidence_refs
        .iter()
        .find(|evidence| evidence.source == EvidenceSource::Transcript)
        .map(|evidence| evidence.id);
    view! {
        <article class=format!("signal tone-{section}") title=format!("{}\n{}", point.summary, point.rationale)>
            <header>
                <span class="kind">{move || section.label(app.open.meeting_type())}</span>
                {(!point.rests_on_a_quote()).then(Unverified)}
                <span class="grow"></span>
                {said.map(|entry_id| view! { <IconButton icon=icon::LuQuote label="Show in the transcript" on_click=move |_| app.open.reveal(entry_id) /> })}
                <IconButton icon=icon::LuX label="Dismiss" on_click=move |_| mark(app, insight_id, Mark::Dismiss(true)) />
            </header>
            <p class="headline" dir="auto">{point.heading().to_owned()}</p>
            <p class="detail" dir="auto">{(!point.title.is_empty()).then(|| point.summary.clone())}</p>
        </article>
    }
}
