use super::transcript::Quote;
use crate::prelude::*;

#[component]
pub fn Highlights(newest_first: bool) -> impl IntoView {
    let app = app();
    let keys = Memo::new(move |_| {
        let mut keys: Vec<_> = app
            .open
            .highlights
            .read()
            .iter()
            .map(|found| (found.entry_id, found.text.clone()))
            .collect();
        let mut seen = std::collections::HashSet::new();
        keys.retain(|key| seen.insert(key.clone()));
        if newest_first {
            keys.reverse();
        }
        keys
    });
    let row = move |(entry_id, text): (Id, String)| {
        let found = app
            .open
            .highlights
            .read_untracked()
            .iter()
            .find(|found| found.entry_id == entry_id && found.text == text)
            .cloned();
        let Some(highlight) = found else { return ().into_any() };
        let kinds = highlight.kinds.iter().map(|kind| view! { <span class=format!("tag tone-{kind}")>{type_label(kind.key())}</span> }).collect_view();
        let promote = move |_| {
            app.run_then(
                PromoteHighlight { meeting_id: app.open.id(), highlight: highlight.clone() },
                move |()| app.tell("Added to the insights."),
            )
        };
        view! {
            <article class="card highlight">
                <header>{kinds}<span class="grow"></span><IconButton icon=icon::LuPlus label="Make this an insight" on_click=promote /></header>
                <Quote entry_id words=text />
            </article>
        }
        .into_any()
    };
    view! {
        <VirtualList class="cards" label="Highlights" keys row_height=96.0 row>
            <Show when=move || keys.read().is_empty()>
                <Empty icon=icon::LuHighlighter title="No highlights yet" text="Commitments, decisions, questions, pushback, dates and amounts are picked out here, word for word. No text model is needed." />
            </Show>
        </VirtualList>
    }
}
