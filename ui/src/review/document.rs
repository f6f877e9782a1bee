//! The pages, beside each section's votes, summary and notes.

use super::{Seat, seat, tone};
use crate::prelude::*;

#[component]
pub fn DocumentTab() -> impl IntoView {
    let seat = seat();
    if seat.page.get_untracked() == 0 {
        seat.page.set(seat.view.with_untracked(|view| {
            view.headings.get(view.focus).map_or(1, |heading| heading.page)
        }));
    }
    view! {
        <div class="columns pages">
            <section class="column"><Pages /></section>
            <section class="column">
                <VirtualList class="cards" label="Sections" keys=seat.part(RoomView::scope) row_height=110.0 row=move |id| section(seat, id)><IndexState /></VirtualList>
            </section>
        </div>
    }
}

#[component]
pub fn Pages() -> impl IntoView {
    let seat = seat();
    let (page, count) = (Memo::new(move |_| seat.page.get().max(1)), seat.part(|view| view.pages));
    let drawn = seat
        .meeting_id
        .map(|meeting_id| Remote::new(move || RenderPage { meeting_id, page: page.get() }));
    let source = move || drawn.map_or(Some(format!("page/{}", page.get())), Remote::get);
    let turn = move |to: usize| seat.page.set(to.clamp(1, count.get_untracked()));
    view! {
        <div class="row pager">
            <IconButton icon=icon::LuChevronLeft label="Previous page" disabled=move || page.get() == 1 on_click=move |_| turn(page.get_untracked() - 1) />
            <span class="row figures"><TextField label="Page" value=Signal::derive(move || page.get().to_string()) on_change=move |typed: String| turn(typed.trim().parse().unwrap_or(1)) />{move || format!("of {}", count.get())}</span>
            <IconButton icon=icon::LuChevronRight label="Next page" disabled=move || page.get() == count.get() on_click=move |_| turn(page.get_untracked() + 1) />
        </div>
        <div class="scroll sheet" role="region" aria-label="The document" tabindex="0">{drawn.map(Remote::status)}{move || source().map(|source| view! { <img src=source alt=format!("Page {}", page.get_untracked()) /> })}</div>
    }
}

fn section(seat: Seat, id: SectionId) -> AnyView {
    let state = seat.part(move |view| {
        view.sections.iter().find(|section| section.id == id).cloned().unwrap_or_default()
    });
    let notes = seat.part(move |view| {
        view.notes
            .iter()
            .filter(|note| note.section == id)
            .map(|note| (note.author, view.name(note.author).to_owned(), note.text.clone()))
            .collect::<Vec<_>>()
    });
    let (open, may_vote) = (
        seat.is_open(),
        seat.part(move |view| {
            view.participants.get(seat.me.get()).is_some_and(Participant::may_vote)
        }),
    );
    let (label, page) = seat.view.with_untracked(|view| (view.label(id), view.headings[id].page));
    let button = |vote: Vote, icon| {
        let cast = Signal::derive(move || state.read().vote_of(seat.me.get()) == Some(vote));
        let press = move |_| {
            seat.send(GuestFrame::Vote {
                section: id,
                vote: if cast.get_untracked() { Vote::Withdraw } else { vote },
            })
        };
        view! { <IconButton icon label=format!("{}: {label}", type_label(vote.key())) pressed=cast disabled=move || !open.get() || !may_vote.get() on_click=press /> }
    };
    let (buttons, tally) = (
        [button(Vote::Approve, icon::LuThumbsUp), button(Vote::Object, icon::LuThumbsDown)],
        seat.part(move |view| view.tally(&state.read())),
    );
    let note = |(author, name, text)| view! { <p class=format!("callout {}", tone(author)) dir="auto"><b>{name}</b>{text}</p> };
    view! {
        <article class=move || format!("card reviewed tone-{}", state.read().state)>
            <header><span class="tag">{move || type_label(state.read().state.key())}</span><span class="grow"></span>{buttons}</header>
            <button class="headline" on:click=move |_| seat.page.set(page)>{label}</button>
            <p class="detail">{tally}</p>
            <p dir="auto">{move || state.with(|now| format!("{}{}", now.summary, if now.stale && !now.summary.is_empty() { " (More has been said since.)" } else { "" }))}</p>
            {move || notes.get().into_iter().map(note).collect_view()}
        </article>
    }.into_any()
}

#[component]
pub fn IndexState() -> impl IntoView {
    let seat = seat();
    let (index, blank) = (
        seat.part(|view| view.index.clone()),
        seat.part(|view| {
            view.pages_without_text.iter().map(usize::to_string).collect::<Vec<_>>().join(", ")
        }),
    );
    view! {
        <p class="hint index">
            {move || index.with(|IndexProgress { chunks, embedded, graphed }| format!("Passages embedded {embedded}/{chunks} · graph {graphed}/{chunks}. "))}
            {move || (!blank.read().is_empty()).then(|| format!("Pages without text: {}. ", blank.get()))}
            <Show when=move || seat.is_host() && index.with(|index| index.graphed < index.chunks)><button class="link" on:click=move |_| seat.act.run((HostAction::FinishGraph,))>"Finish the graph"</button></Show>
        </p>
    }
}
