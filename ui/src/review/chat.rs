//! Speech, typing and the moderator, in one list.

use super::{Seat, seat, tone};
use crate::prelude::*;
use crate::time;

#[component]
pub fn RoomChat() -> impl IntoView {
    let seat = seat();
    let (count, open) = (seat.part(|view| view.messages.len()), seat.is_open());
    let send = move || {
        let text = seat.draft.get_untracked();
        // The same words under the same id, so that pressing Enter twice posts them once.
        let again = seat
            .sending
            .get_untracked()
            .filter(|frame| matches!(frame, GuestFrame::Say { text: sent, .. } if *sent == text));
        let frame = again.unwrap_or(GuestFrame::Say {
            client_id: format!("{}-{}", seat.me.get_untracked(), time::now()),
            text,
        });
        seat.sending.set(Some(frame.clone()));
        seat.send(frame);
    };
    view! {
        <VirtualList class="transcript" label="Chat" keys=Memo::new(move |_| (0..count.get()).collect()) row_height=64.0 row=move |id| message(seat, id) follow=true>
            <Show when=move || count.get() == 0><Empty icon=icon::LuHourglass title="Not begun yet" text="The host is choosing what to review." /></Show>
        </VirtualList>
        <Show when=move || open.get()><Composer draft=seat.draft placeholder="Say something, or ask @sotto" on_send=send /></Show>
    }
}

fn message(seat: Seat, id: usize) -> AnyView {
    let Some(RoomMessage { kind, from, text, at, undo, mut citations, .. }) =
        seat.view.read_untracked().messages.get(id).cloned()
    else {
        return ().into_any();
    };
    if kind == Utterer::Voting {
        let is_latest = move |view: &RoomView, section| {
            !view.messages.iter().skip(id + 1).any(|later| {
                later.from == from && later.undo.is_some_and(|(other, _)| other == section)
            })
        };
        let undo = seat.part(move |view| {
            undo.filter(|(section, _)| {
                from == Some(seat.me.get()) && view.ended.is_none() && is_latest(view, *section)
            })
        });
        let link = move |(section, vote)| view! { <button class="link" on:click=move |_| seat.send(GuestFrame::Vote { section, vote })>"Undo"</button> };
        return view! { <p class=format!("row voting {}", tone(from.unwrap_or(HOST)))><Icon icon=icon::LuVote /><span>{text}</span>{move || undo.get().map(link)}</p> }.into_any();
    }
    let mut pages = std::collections::HashSet::new();
    citations.retain(|excerpt| pages.insert(excerpt.source()));
    let cite = move |excerpt: Excerpt| view! { <button class="chip" title=excerpt.text.clone() on:click=move |_| seat.show_page(excerpt.page)>{excerpt.source()}</button> };
    view! {
        <div class=format!("line {}", from.map_or("moderator".into(), tone))>
            <div class="who"><b>{seat.part(move |view| from.map_or("Sotto", |from| view.name(from)).to_owned())}</b><time>{time::time_of_day(at)}{(kind == Utterer::Spoken).then_some(" · spoken")}</time></div>
            <p dir="auto">{text}</p>
            {(!citations.is_empty()).then(|| view! { <div class="row wrap citations">{citations.into_iter().map(cite).collect_view()}</div> })}
        </div>
    }.into_any()
}
