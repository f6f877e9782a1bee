//! The ledger's decisions, risks and actions.

use super::{Seat, seat};
use crate::prelude::*;

fn statuses(kind: CardKind) -> Vec<(String, String)> {
    kind.statuses().iter().map(|status| (status.to_string(), type_label(status.key()))).collect()
}

#[component]
pub fn Cards(kind: CardKind) -> impl IntoView {
    let (seat, editing) = (seat(), RwSignal::new(None));
    let ids = seat.part(move |view| {
        let mut cards: Vec<_> = view
            .ledger
            .cards
            .iter()
            .filter(|card| card.kind == kind)
            .map(|card| (card.status == CardStatus::Dismissed, card.id))
            .collect();
        cards.sort_unstable();
        cards.into_iter().map(|(_, id)| id).collect::<Vec<_>>()
    });
    let summary = seat.part(|view| match (view.ledger.summary.as_str(), view.ledger.stale) {
        ("", true) => {
            "No model has read the talk, so cards come from votes and from the host.".into()
        }
        (summary, stale) => {
            format!("{summary}{}", if stale { " (More has been said since.)" } else { "" })
        }
    });
    let add = move |_| {
        editing.set(Some(LedgerCard {
            kind,
            status: kind.statuses()[0],
            severity: (kind == CardKind::Risk).then_some(Severity::Medium),
            ..LedgerCard::default()
        }))
    };
    view! {
        <div class="row chips ledger">
            <p class="grow detail" dir="auto">{summary}</p>
            <Button kind="small" icon=icon::LuRefreshCw label="Refresh" on_click=move |_| seat.send(GuestFrame::Refresh) />
            {seat.is_host().then(|| view! { <Button kind="small" icon=icon::LuPlus label=format!("Add {kind}") on_click=add /> })}
        </div>
        <VirtualList class="cards" label="Cards" keys=ids row_height=110.0 row=move |id| card(seat, id, editing)>
            <Show when=move || ids.read().is_empty()><Empty icon=icon::LuClipboardList title="Nothing here yet" text=format!("Each {kind} of the review gets a card, with the words of the document that it rests on.") /></Show>
        </VirtualList>
        {move || editing.get().map(|card| view! { <CardEditor card on_close=move || editing.set(None) /> })}
    }
}

fn card(seat: Seat, id: usize, editing: RwSignal<Option<LedgerCard>>) -> AnyView {
    let card = seat.part(move |view| {
        view.ledger.cards.iter().find(|card| card.id == id).cloned().unwrap_or_default()
    });
    let set_status = move |status: String| {
        seat.act.run((HostAction::SaveCard(Box::new(LedgerCard {
            status: status.parse().unwrap_or_default(),
            ..card.get_untracked()
        })),))
    };
    let status = match seat.is_host() {
        true => view! {
            <Select label="Status" options=statuses(card.read_untracked().kind) value=Signal::derive(move || card.read().status.to_string()) on_change=set_status />
            <IconButton icon=icon::LuPencil label="Edit this card" on_click=move |_| editing.set(Some(card.get_untracked())) />
        }.into_any(),
        false => view! { <span class="tag">{move || type_label(card.read().status.key())}</span> }.into_any(),
    };
    let evidence = move |Excerpt { text, page, .. }| view! { <button class="quote" on:click=move |_| seat.show_page(page)><q dir="auto">{text}</q><small>{format!("Page {page}")}</small></button> };
    view! {
        <article class="card entry" class:dismissed=move || card.read().status == CardStatus::Dismissed>
            <header><p class="headline grow" dir="auto">{move || card.get().text}</p>{status}</header>
            <p class="detail">{seat.part(move |view| view.particulars(&card.read()))}</p>
            {move || card.get().evidence.map(evidence)}
        </article>
    }.into_any()
}

#[component]
fn CardEditor(card: LedgerCard, #[prop(into)] on_close: Callback<()>) -> impl IntoView {
    let (seat, kind) = (seat(), card.kind);
    let (section, severity) = (
        card.section.map(|section| section.to_string()),
        card.severity.map(|severity| severity.to_string()),
    );
    let [text, who, due, section, severity] = [
        card.text.clone(),
        card.who.clone(),
        card.due.clone(),
        section.unwrap_or_default(),
        severity.unwrap_or_default(),
    ]
    .map(RwSignal::new);
    let scoped = seat.view.with_untracked(|view| {
        view.scope().into_iter().map(|id| (id.to_string(), view.label(id))).collect::<Vec<_>>()
    });
    let (sections, severities) = (
        [vec![(String::new(), "No section".to_owned())], scoped].concat(),
        Severity::ALL
            .iter()
            .map(|level| (level.to_string(), type_label(level.key())))
            .collect::<Vec<_>>(),
    );
    let save = move |event: leptos::ev::SubmitEvent| {
        event.prevent_default();
        let card = untrack(|| LedgerCard {
            text: text.get(),
            who: who.get(),
            due: due.get(),
            section: section.read().parse().ok(),
            severity: severity.read().parse().ok(),
            ..card.clone()
        });
        seat.act.run((HostAction::SaveCard(Box::new(card)),));
        on_close.run(());
    };
    view! {
        <Dialog title=type_label(kind.key()) on_close>
            <form class="stack" on:submit=save>
                <label class="field">"What it is"<input type="text" autofocus bind:value=text /></label>
                {(kind != CardKind::Risk).then(|| view! { <label class="field">{if kind == CardKind::Action { "Owner" } else { "Decided by" }}<input type="text" bind:value=who /></label> })}
                {(kind == CardKind::Action).then(|| view! { <label class="field">"Due"<input type="text" bind:value=due /></label> })}
                {(kind == CardKind::Risk).then(|| view! { <div class="row spread">"Severity"<Select label="Severity" options=severities value=severity on_change=move |level| severity.set(level) /></div> })}
                <div class="row spread">"Section"<Select label="Section" options=sections value=section on_change=move |id| section.set(id) /></div>
                <div class="row end"><button class="button primary" disabled=move || text.read().trim().is_empty()>"Save"</button></div>
            </form>
        </Dialog>
    }
}
