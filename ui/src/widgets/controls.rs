//! Handlers and states are props here. Leptos keeps the first `on:` or `attr:` that is put on a
//! component, and would go on calling a handler for a screen that is gone.

use icondata_core::Icon as Glyph;
use icondata_lu as icon;
use leptos::ev::MouseEvent;
use leptos::prelude::*;

#[component]
pub fn Icon(icon: Glyph) -> impl IntoView {
    view! { <svg class="icon" viewBox="0 0 24 24" aria-hidden="true" inner_html=icon.data></svg> }
}

/// `kind` is any of `primary`, `quiet`, `danger`, `small` and `large`.
#[component]
pub fn Button(
    #[prop(into)] label: Signal<String>,
    #[prop(optional)] icon: Option<Glyph>,
    #[prop(optional)] kind: &'static str,
    #[prop(optional, into)] disabled: Signal<bool>,
    on_click: impl FnMut(MouseEvent) + 'static,
) -> impl IntoView {
    view! { <button type="button" class=format!("button {kind}") disabled=disabled on:click=boxed(on_click)>{icon.map(|icon| view! { <Icon icon /> })}{label}</button> }
}

/// So that a control's view is compiled once, and not for each of its handlers.
fn boxed(handler: impl FnMut(MouseEvent) + 'static) -> Box<dyn FnMut(MouseEvent)> {
    Box::new(handler)
}

#[component]
pub fn IconButton(
    icon: Glyph,
    #[prop(into)] label: String,
    #[prop(optional)] kind: &'static str,
    #[prop(optional, into)] pressed: Option<Signal<bool>>,
    #[prop(optional, into)] disabled: Signal<bool>,
    on_click: impl FnMut(MouseEvent) + 'static,
) -> impl IntoView {
    view! {
        <button type="button" class=format!("icon-button {kind}") title=label.clone() aria-label=label disabled=disabled on:click=boxed(on_click) aria-pressed=move || pressed.map(|pressed| pressed.get().to_string())>
            <Icon icon />
        </button>
    }
}

/// One of a row of choices, drawn as a tab or a chip according to `class`.
#[component]
pub fn Choice(
    class: &'static str,
    #[prop(into)] label: Signal<String>,
    #[prop(into)] chosen: Signal<bool>,
    on_click: impl FnMut(MouseEvent) + 'static,
) -> impl IntoView {
    view! { <button type="button" class=class on:click=boxed(on_click) aria-pressed=move || chosen.get().to_string()>{label}</button> }
}

#[component]
pub fn Switch(
    #[prop(into)] label: String,
    #[prop(into)] on: Signal<bool>,
    #[prop(into)] on_change: Callback<(bool,)>,
) -> impl IntoView {
    view! { <button type="button" class="switch" role="switch" aria-label=label aria-checked=move || on.get().to_string() on:click=move |_| on_change.run((!on.get_untracked(),))></button> }
}

/// `options` are pairs of value and label.
#[component]
pub fn Select(
    #[prop(into)] label: String,
    #[prop(into)] options: Signal<Vec<(String, String)>>,
    #[prop(into)] value: Signal<String>,
    #[prop(into)] on_change: Callback<(String,)>,
) -> impl IntoView {
    let option = move |(key, text): (String, String)| view! { <option value=key.clone() prop:selected=move || *value.read() == key>{text}</option> };
    view! {
        <span class="select">
            <select aria-label=label on:change=move |event| on_change.run((event_target_value(&event),))>
                {move || options.get().into_iter().map(option).collect_view()}
            </select>
            <Icon icon=icon::LuChevronDown />
        </span>
    }
}

pub fn options<T>(
    all: impl IntoIterator<Item = T>,
    describe: impl Fn(T) -> (&'static str, &'static str),
) -> Vec<(String, String)> {
    all.into_iter().map(describe).map(|(key, label)| (key.into(), label.into())).collect()
}

/// Text that is saved when the user leaves it or presses Enter. With `rows` it has several lines.
#[component]
pub fn TextField(
    #[prop(into)] label: String,
    #[prop(into)] value: Signal<String>,
    #[prop(into)] on_change: Callback<(String,)>,
    #[prop(optional)] placeholder: &'static str,
    #[prop(optional)] rows: Option<u32>,
) -> impl IntoView {
    // Only a real change may overwrite what is being typed.
    let value = Memo::new(move |_| value.get());
    let changed = move |event: leptos::ev::Event| on_change.run((event_target_value(&event),));
    match rows {
        Some(rows) => view! { <textarea aria-label=label rows=rows placeholder=placeholder prop:value=value on:change=changed></textarea> }.into_any(),
        None => view! { <input type="text" aria-label=label placeholder=placeholder prop:value=value on:change=changed /> }.into_any(),
    }
}

/// One line that adds something on Enter or with its button, and is then empty again.
#[component]
pub fn AddField(
    placeholder: &'static str,
    action: &'static str,
    #[prop(into)] on_add: Callback<(String,)>,
) -> impl IntoView {
    let draft = RwSignal::new(String::new());
    let submit = move |event: leptos::ev::SubmitEvent| {
        event.prevent_default();
        on_add.run((std::mem::take(&mut draft.write()),));
    };
    view! {
        <form class="row" on:submit=submit>
            <input type="text" class="grow" aria-label=placeholder placeholder=placeholder bind:value=draft />
            <button class="button" disabled=move || draft.read().trim().is_empty()><Icon icon=icon::LuPlus />{action}</button>
        </form>
    }
}

/// A row of a panel: what it is on the left, its controls on the right.
#[component]
pub fn Setting(
    #[prop(into)] name: String,
    #[prop(optional, into)] hint: Signal<String>,
    children: Children,
) -> impl IntoView {
    view! { <div class="setting"><div><b>{name}</b><p>{hint}</p></div><div class="row">{children()}</div></div> }
}

/// The bar for typing to a model. The draft stays until its owner clears it.
#[component]
pub fn Composer(
    draft: RwSignal<String>,
    #[prop(optional, into)] waiting: Signal<bool>,
    #[prop(into)] placeholder: Signal<String>,
    #[prop(into)] on_send: Callback<()>,
    #[prop(optional)] children: Option<Children>,
) -> impl IntoView {
    let idle = move || waiting.get() || draft.read().trim().is_empty();
    let submit = move |event: leptos::ev::SubmitEvent| {
        event.prevent_default();
        if !untrack(idle) {
            on_send.run(());
        }
    };
    view! {
        <form class="composer" on:submit=submit>
            <input type="text" aria-label=placeholder placeholder=placeholder maxlength="2000" readonly=waiting bind:value=draft />
            {children.map(|children| children())}
            <button class="icon-button send" aria-label="Send" disabled=idle>
                <Show when=move || waiting.get() fallback=|| view! { <Icon icon=icon::LuArrowUp /> }><span class="spinner"></span></Show>
            </button>
        </form>
    }
}

/// A bar filled from 0 to 1: `meter` for loudness, `progress` for work.
#[component]
pub fn Bar(
    kind: &'static str,
    #[prop(into)] label: String,
    #[prop(into)] value: Signal<f32>,
) -> impl IntoView {
    let role = if kind == "meter" { "meter" } else { "progressbar" };
    view! {
        <span class=kind role=role aria-label=label aria-valuenow=move || format!("{:.0}", 100.0 * value.get())>
            <span style:transform=move || format!("scaleX({:.2})", value.get())></span>
        </span>
    }
}
