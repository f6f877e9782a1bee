//! What the analyst looks for.

use super::agents::Editable;
use crate::prelude::*;

#[component]
pub fn Lenses(editable: Editable) -> impl IntoView {
    let add = move |label: String| {
        editable.change(|config| {
            let words: String = label
                .trim()
                .to_lowercase()
                .chars()
                .map(|c| if c.is_ascii_alphanumeric() { c } else { '_' })
                .take(40)
                .collect();
            let stem = if words.starts_with(|c: char| c.is_ascii_lowercase()) {
                words
            } else {
                "lens".into()
            };
            let mut candidates =
                std::iter::once(stem.clone()).chain((2..).map(|number| format!("{stem}_{number}")));
            let key = candidates
                .find(|key| config.lenses.iter().all(|lens| lens.key != *key))
                .unwrap_or_default();
            config.lenses.push(Lens {
                item_type: key.clone(),
                key,
                label,
                enabled: true,
                prompt: String::new(),
            });
        })
    };
    let keys = editable
        .read(|config| config.lenses.iter().map(|lens| lens.key.clone()).collect::<Vec<_>>());
    view! {
        <div class="stack">
            <b>"Lenses"</b>
            <For each=move || keys.get() key=String::clone children=move |key| lens(editable, StoredValue::new(key)) />
            <AddField placeholder="A name for a new lens, such as Competitors" action="Add lens" on_add=add />
        </div>
    }
}

fn lens(editable: Editable, key: StoredValue<String>) -> impl IntoView {
    let app = app();
    let is_this = move |lens: &Lens| lens.key == *key.read_value();
    let current = Memo::new(move |_| {
        editable.config.read().lenses.iter().find(|lens| is_this(lens)).cloned().unwrap_or_default()
    });
    let change = move |change: &dyn Fn(&mut Lens)| {
        editable
            .change(|config| config.lenses.iter_mut().filter(|lens| is_this(lens)).for_each(change))
    };
    let remove = move |_| {
        let remove = move || editable.change(|config| config.lenses.retain(|lens| !is_this(lens)));
        app.confirmation.set(Confirmation::ask(
            "Remove this lens?",
            "Cards that it has already written stay.",
            "Remove",
            remove,
        ));
    };
    view! {
        <div class="stack lens">
            <div class="row fields">
                <Switch label="Use this lens" on=Signal::derive(move || current.read().enabled) on_change=move |on| change(&|lens| lens.enabled = on) />
                <TextField label="Lens label" value=Signal::derive(move || current.get().label) on_change=move |text: String| change(&|lens| lens.label.clone_from(&text)) />
                <TextField label="Card type" attr:title="The type of its cards" value=Signal::derive(move || current.get().item_type) on_change=move |text: String| change(&|lens| lens.item_type.clone_from(&text)) />
                <IconButton icon=icon::LuTrash2 label="Remove this lens" on_click=remove />
            </div>
            <TextField label="What this lens looks for" rows=2 placeholder="What to look for, and what to leave out. A lens without this is not used." value=Signal::derive(move || current.get().prompt) on_change=move |text: String| change(&|lens| lens.prompt.clone_from(&text)) />
        </div>
    }
}
