//! The insight cards, with chips to filter them.

use super::cards::InsightCard;
use super::highlights::Highlights;
use crate::prelude::*;

#[derive(Clone, PartialEq, Eq, Hash)]
enum Filter {
    View(Feed),
    Type(String),
    Highlights,
    Notes,
}

#[component]
pub fn InsightFeed(#[prop(optional)] live: bool) -> impl IntoView {
    let app = app();
    let (open, chosen) = (app.open, RwSignal::new(None));
    let cards = move |filter: &Filter| -> Vec<Id> {
        let (insights, cited) =
            (open.insights.read(), open.signals.read().cited(|id| open.is_dismissed(id)));
        let (view, item_type) = match filter {
            Filter::View(view) => (*view, None),
            Filter::Type(item_type) => (Feed::All, Some(item_type)),
            Filter::Highlights | Filter::Notes => return Vec::new(),
        };
        view.select(&insights, &cited)
            .iter()
            .filter(|card| item_type.is_none_or(|wanted| card.is(wanted)))
            .map(|card| card.id)
            .collect()
    };
    // With no agent able to write cards, highlights are the better thing to open on.
    let filter = Memo::new(move |_| {
        let unadvised = live
            && open.insights.read().is_empty()
            && app.agents.read().values().all(|agent| agent.hindrance.is_some());
        chosen.get().unwrap_or(if unadvised { Filter::Highlights } else { Filter::View(Feed::All) })
    });
    let chips = Memo::new(move |_| {
        let types: std::collections::BTreeSet<_> = open
            .insights
            .read()
            .iter()
            .filter(|card| !card.is_signal())
            .map(|card| card.item_type.clone())
            .collect();
        let others = types
            .into_iter()
            .map(Filter::Type)
            .chain(Feed::ALL[1..].iter().copied().map(Filter::View));
        let in_use = others.filter(|other| !cards(other).is_empty() || *other == *filter.read());
        [Filter::View(Feed::All), Filter::Highlights]
            .into_iter()
            .chain(live.then_some(Filter::Notes))
            .chain(in_use)
            .collect::<Vec<_>>()
    });
    let chip = move |chip: Filter| {
        let chip = StoredValue::new(chip);
        let label = Signal::derive(move || match &chip.get_value() {
            Filter::Highlights => format!("Highlights {}", open.highlights.read().len()),
            Filter::Notes => format!("Notes {}", open.background.read().notes.len()),
            filter @ Filter::View(view) => {
                format!("{} {}", type_label(view.key()), cards(filter).len())
            }
            filter @ Filter::Type(item_type) => {
                format!("{} {}", type_label(item_type), cards(filter).len())
            }
        });
        view! { <Choice class="chip" label chosen=Signal::derive(move || filter.get() == chip.get_value()) on_click=move |_| chosen.set(Some(chip.get_value())) /> }
    };
    let ids = Memo::new(move |_| cards(&filter.read()));
    let text = if live {
        "Questions to ask, objections to answer and commitments appear here as the call goes on."
    } else {
        "Analyze reads the whole transcript for them."
    };
    view! {
        <div class="chips" role="group" aria-label="Filter insights"><For each=move || chips.get() key=Filter::clone children=chip /></div>
        <Show when=move || *filter.read() == Filter::Highlights><Highlights newest_first=live /></Show>
        <Show when=move || *filter.read() == Filter::Notes><super::notes::Notes /></Show>
        <Show when=move || !matches!(*filter.read(), Filter::Highlights | Filter::Notes)>
            <VirtualList class="cards" label="Insights" keys=ids row_height=150.0 row=|id| view! { <InsightCard id /> }.into_any()>
                <Show when=move || ids.read().is_empty()><Empty icon=icon::LuSparkles title="No cards yet" text /></Show>
            </VirtualList>
        </Show>
    }
}
