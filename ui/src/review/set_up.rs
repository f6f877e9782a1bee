//! Choosing the scope, the template and the time box.

use super::document::{IndexState, Pages};
use super::host_dialogs::ReviewModelSettings;
use super::seat;
use crate::prelude::*;

#[component]
pub fn SetUp(children: Children) -> impl IntoView {
    let (seat, listen) = (seat(), RwSignal::new(true));
    let (scope, template, minutes) = (
        RwSignal::new(Vec::<SectionId>::new()),
        RwSignal::new(Template::default().to_string()),
        RwSignal::new("30".to_owned()),
    );
    let ids = seat.part(|view| (0..view.headings.len()).collect::<Vec<_>>());
    let row = move |id: SectionId| {
        let heading = seat.view.read_untracked().headings[id].clone();
        let pick = move |_| {
            scope.update(|scope| toggle(scope, id));
            seat.page.set(heading.page);
        };
        view! {
            <label class="check" style:padding-left=format!("{}px", 18 * (heading.level.clamp(1, 4) - 1))>
                <input type="checkbox" aria-label=heading.label() prop:checked=move || scope.read().contains(&id) on:change=pick />
                <span class="one-line grow">{heading.label()}</span><small>{heading.page}</small>
            </label>
        }.into_any()
    };
    let main_sections = move |_| {
        scope.set(seat.view.with_untracked(|view| {
            (0..view.headings.len()).filter(|id| view.headings[*id].level <= 1).collect()
        }))
    };
    let start = move |_| {
        let setup = untrack(|| ReviewSetup {
            scope: scope.get(),
            template: template.read().parse().unwrap_or_default(),
            minutes: minutes.read().trim().parse().unwrap_or(0),
        });
        seat.act.run((HostAction::Start { setup, listen: listen.get_untracked() },));
    };
    view! {
        <header class="bar ruled">
            <h1 class="title one-line">{seat.part(|view| view.document.clone())}</h1>{children()}
            <Button kind="primary" icon=icon::LuPlay label="Start the review" disabled=move || scope.read().is_empty() on_click=start />
        </header>
        <div class="columns pages">
            <section class="column"><Pages /></section>
            <section class="column set-up">
                <div class="row padded">
                    <b class="grow one-line">{move || match scope.read().len() { 0 => "Choose the scope".into(), count => format!("{} in the scope", counted(count, "section")) }}</b>
                    <Button kind="small quiet" label="All" on_click=main_sections /><Button kind="small quiet" label="None" on_click=move |_| scope.set(Vec::new()) />
                </div>
                <VirtualList class="padded" label="Sections" keys=ids row_height=33.0 row><IndexState /></VirtualList>
                <div class="stack choices">
                    <div class="row spread">"Kind of document"<Select label="Kind of document" options=options(Template::ALL, |template| (template.key(), template.label())) value=template on_change=move |key| template.set(key) /></div>
                    <label class="row spread">"Minutes"<input type="text" size="4" inputmode="numeric" bind:value=minutes /></label>
                    <div class="row spread">"Record, and count what is said aloud"<Switch label="Record, and count what is said aloud" on=listen on_change=move |on| listen.set(on) /></div>
                    <ReviewModelSettings />
                </div>
            </section>
        </div>
    }
}
