use icondata_core::Icon as Glyph;

use super::highlights::Highlights;
use super::transcript::{Quote, Unverified};
use crate::prelude::*;
use crate::settings::{Page, language_options};
use crate::{ipc, time};

fn glyph(section: Section) -> Glyph {
    match section {
        Section::TopOutcomes => icon::LuTrophy,
        Section::Objectives => icon::LuTarget,
        Section::TopOpportunities => icon::LuLightbulb,
        Section::RisksBlockers => icon::LuTriangleAlert,
        Section::ActionPlan => icon::LuListChecks,
        Section::OpenQuestions => icon::LuCircleHelp,
    }
}

#[component]
pub fn BriefingTab() -> impl IntoView {
    let app = app();
    let busy = Memo::new(move |_| app.job(app.open.id()).is_some());
    let failure = move || {
        let briefing = app.open.briefing.get().filter(|_| !busy.get())?;
        let kept = if briefing.is_usable() { " The earlier briefing is kept." } else { "" };
        let error = briefing.error?;
        Some(
            view! { <Problem error=Error { message: format!("The briefing could not be written. {}{kept}", error.message), ..error } /> },
        )
    };
    move || {
        match app.open.briefing.get().filter(Briefing::is_usable) {
        Some(briefing) => view! { <div class="scroll"><div class="page">{failure}{whole(app, briefing)}</div></div> }.into_any(),
        None => view! {
            <div class="notices">
                {failure}
                <div class="panel setting">
                    <div>
                        <b>{move || if busy.get() { "Working on this meeting" } else { "No briefing yet" }}</b>
                        <p>"These highlights are picked from the transcript on this device. A briefing needs a "<button class="link" on:click=move |_| app.go(Route::Settings(Page::Agents))>"text model"</button>"."</p>
                    </div>
                    <Generate label="Generate briefing" />
                </div>
            </div>
            <Highlights newest_first=false />
        }
        .into_any(),
    }
    }
}

#[component]
fn Generate(label: &'static str) -> impl IntoView {
    let app = app();
    let (meeting_id, language) =
        (app.open.id(), RwSignal::new(app.settings.read_untracked().briefing_language.clone()));
    let generate = move |_| {
        let request = GenerateBriefing { meeting_id, language: Some(language.get_untracked()) };
        spawn_local(async move {
            // A failure that was stored with the briefing is on screen already.
            let stored = || app.open.briefing.get_untracked().and_then(|briefing| briefing.error);
            ipc::call(request)
                .await
                .err()
                .filter(|error| stored().as_ref() != Some(error))
                .inspect(|error| app.complain(error));
        });
    };
    view! {
        <div class="row">
            <Select label="Briefing language" options=language_options("Meeting's language") value=language on_change=move |code| language.set(code) />
            <Button icon=icon::LuRefreshCw label disabled=move || app.job(meeting_id).is_some() on_click=generate />
        </div>
    }
}

fn whole(app: App, briefing: Briefing) -> impl IntoView {
    let strip = [(Section::TopOutcomes, "outcome"), (Section::ActionPlan, "action"), (Section::RisksBlockers, "risk"), (Section::OpenQuestions, "open question")]
        .map(|(section, noun)| view! { <span class=format!("tag tone-{section}")>{counted(briefing.points(section).len(), noun)}</span> });
    let sections = Section::ALL.iter().filter(|section| !briefing.points(**section).is_empty()).map(|&section| view! {
        <section class=format!("panel section tone-{section}")>
            <h2 class="kind"><Icon icon=glyph(section) />{move || section.heading(app.open.meeting_type())}</h2>
            {briefing.points(section).iter().map(|item| point(app, item.clone(), None)).collect_view()}
        </section>
    });
    let clusters = briefing.clusters.iter().map(|cluster| view! {
        <div class="point">
            <h3>{cluster.title.clone()}<span class="tag">{format!("{} confidence", type_label(cluster.confidence.key()))}</span></h3>
            <p class="detail">{cluster.summary.clone()}</p>
        </div>
    });
    let models: std::collections::BTreeSet<_> =
        briefing.models.values().map(String::as_str).collect();
    let byline = format!(
        "Written {}, {}, by {}.",
        time::day(briefing.created_at).to_lowercase(),
        time::time_of_day(briefing.created_at),
        Vec::from_iter(models).join(", ")
    );
    view! {
        <div class="row wrap spread">
            <div class="row wrap">{strip}<span class="tag" class:warning=!briefing.gaps.is_empty()>{type_label(briefing.status.key())}</span></div>
            <Generate label="Write again" />
        </div>
        {briefing.gaps.iter().map(|gap| view! { <Problem error=Error::new(ErrorCode::Internal, gap) calm=true /> }).collect_view()}
        {sections.collect_view()}
        {(!briefing.clusters.is_empty()).then(|| view! { <section class="panel section"><h2 class="kind"><Icon icon=icon::LuSparkles />"Themes"</h2>{clusters.collect_view()}</section> })}
        <Show when=move || !app.open.signals.read().history.is_empty()><CallSignals /></Show>
        <p class="hint">{briefing.arbiter_notes.clone()}" "{byline}</p>
    }
}

fn point(app: App, point: Point, tag: Option<String>) -> impl IntoView {
    let owned = point.clone();
    let owner = move || {
        Some(owned.owner_name(&app.open.background.read().speakers).to_owned())
            .filter(|name| !name.is_empty())
    };
    let status = point
        .status
        .filter(|status| *status != PointStatus::Unknown)
        .map(|status| type_label(status.key()));
    let evidence =
        point.evidence_refs.iter().filter(|evidence| !evidence.quote.is_empty()).filter_map(
            |evidence| {
                let via_card = || {
                    app.open
                        .insights
                        .read_untracked()
                        .iter()
                        .find(|insight| insight.id == evidence.id)?
                        .entry_id
                };
                let entry_id = if evidence.source == EvidenceSource::Transcript {
                    evidence.id
                } else {
                    via_card()?
                };
                Some(view! { <Quote entry_id words=evidence.quote.clone() /> })
            },
        );
    view! {
        <div class="point">
            <h3 dir="auto">
                {point.heading().to_owned()}
                {move || owner().map(|name| view! { <span class="tag owner">{name}</span> })}
                {tag.or(status).map(|text| view! { <span class="tag">{text}</span> })}
                {(!point.rests_on_a_quote()).then(Unverified)}
            </h3>
            {(!point.title.is_empty()).then(|| view! { <p dir="auto">{point.summary.clone()}</p> })}
            {evidence.collect_view()}
            {(!point.rationale.is_empty()).then(|| view! { <details><summary>"Why this matters"</summary><p class="detail">{point.rationale.clone()}</p></details> })}
        </div>
    }
}

#[component]
fn CallSignals() -> impl IntoView {
    let (app, history) = (app(), RwSignal::new(false));
    let signals = move || {
        let Signals { current, history: all } = app.open.signals.get();
        let shown = if history.get() { all } else { current }
            .into_iter()
            .filter(|signal| !app.open.is_dismissed(signal.insight_id));
        let times = |count| if count > 1 { format!(" · {count} times") } else { String::new() };
        shown
            .map(|signal| {
                point(
                    app,
                    signal.point,
                    Some(format!(
                        "{}{}",
                        signal.section.label(app.open.meeting_type()),
                        times(signal.count)
                    )),
                )
            })
            .collect_view()
    };
    view! {
        <section class="panel section tone-signal">
            <div class="row spread">
                <h2 class="kind"><Icon icon=icon::LuRadar />"Signals during the call"</h2>
                <Choice class="chip" label="History" chosen=history on_click=move |_| history.update(|on| *on = !*on) />
            </div>
            {signals}
        </section>
    }
}
