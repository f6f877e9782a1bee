//! The countdown, who is here, the scope, and the score.

use super::{Tab, seat, tone};
use crate::prelude::*;

#[component]
pub fn RoomHeader(children: Children) -> impl IntoView {
    let (seat, explaining) = (seat(), RwSignal::new(false));
    let (score, present) = (
        seat.part(RoomView::score),
        seat.part(|view| {
            view.participants.iter().filter(|person| person.present).cloned().collect::<Vec<_>>()
        }),
    );
    let (state, sections, focus) = (
        seat.part(|view| view.state),
        seat.part(|view| {
            view.sections.iter().map(|section| (section.id, section.state)).collect::<Vec<_>>()
        }),
        seat.part(|view| view.focus),
    );
    let time = seat.part(|view| match view.state {
        RoomState::Ended => view.outcome().into(),
        state => format!(
            "{}{}",
            clock((view.remaining_ms as f64 / 1000.0).round()),
            if state == RoomState::Paused { " paused" } else { " left" }
        ),
    });
    let person = |person: Participant| view! { <span class=format!("tag {}", tone(person.id))>{person.name}</span> };
    let section = move |(id, state): (SectionId, SectionState)| {
        let (label, page) =
            seat.view.with_untracked(|view| (view.label(id), view.headings[id].page));
        let glyph = match state {
            SectionState::Confirmed => icon::LuCircleCheck,
            SectionState::Disputed => icon::LuCircleAlert,
            SectionState::Discussed => icon::LuCircleDot,
            SectionState::Pending => icon::LuCircleDashed,
        };
        let pick = move |_| {
            seat.page.set(page);
            match seat.is_host() && seat.view.read_untracked().ended.is_none() {
                true => seat.act.run((HostAction::Focus(id),)),
                false => seat.tab.set(Tab::Document),
            }
        };
        view! { <button class=format!("row scoped tone-{state}") title=type_label(state.key()) aria-label=format!("{label}, {state}") aria-current=move || (focus.get() == id).then_some("step") on:click=pick><Icon icon=glyph /><span class="one-line">{label.clone()}</span></button> }
    };
    let term = |(name, meaning, part, weight): (&str, &'static str, f64, f64)| view! { <Setting name hint=meaning><b class="number">{format!("{:.1} of {weight}", part * weight)}</b></Setting> };
    view! {
        <header class="bar"><h1 class="title one-line">{seat.part(|view| view.document.clone())}</h1>{children()}</header>
        <div class="status room-status">
            <span class="row timer" class:paused=move || state.get() == RoomState::Paused role="timer"><Show when=move || state.get() != RoomState::Ended><span class="dot"></span></Show><b>{time}</b></span>
            <span class="row wrap grow people" role="group" aria-label="In the room">{move || present.get().into_iter().map(person).collect_view()}</span>
            <button class="activity" title="How the score is made" on:click=move |_| explaining.set(true)>
                <span class="one-line">{move || format!("{:.0}% covered", 100.0 * score.get().coverage)}</span><b class="score">{move || format!("Score {}", score.get().total())}</b><Icon icon=icon::LuInfo />
            </button>
        </div>
        <div class="scope" role="group" aria-label="Scope"><For each=move || sections.get() key=|section| *section children=section /></div>
        <Show when=move || explaining.get()>
            <Dialog title="How the score is made" wide=true on_close=move || explaining.set(false)><div class="panel">{move || score.get().terms().map(term)}</div></Dialog>
        </Show>
    }
}
