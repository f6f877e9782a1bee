//! Saying why there is nothing to see.

use icondata_core::Icon as Glyph;
use icondata_lu as icon;
use leptos::prelude::*;
use sotto_protocol::Error;

use super::Icon;

#[component]
pub fn Empty(
    icon: Glyph,
    title: &'static str,
    #[prop(into)] text: String,
    #[prop(optional)] children: Option<Children>,
) -> impl IntoView {
    view! { <div class="empty"><Icon icon /><h2>{title}</h2><p>{text}</p>{children.map(|children| children())}</div> }
}

/// The core writes a command between backticks, as a terminal shows it.
pub(super) fn with_commands(text: &str) -> Vec<AnyView> {
    let part = |(index, part): (usize, &str)| match index % 2 {
        0 => part.to_owned().into_any(),
        _ => view! { <code>{part.to_owned()}</code> }.into_any(),
    };
    text.split('`').enumerate().map(part).collect()
}

/// A problem with its remedy. A `calm` one is a state of affairs, not a fault.
#[component]
pub fn Problem(
    error: Error,
    #[prop(optional)] calm: bool,
    #[prop(optional)] children: Option<Children>,
) -> impl IntoView {
    view! {
        <div class="notice" class:warning=!calm role="status">
            <Icon icon=if calm { icon::LuInfo } else { icon::LuTriangleAlert } />
            <p><b>{with_commands(&error.message)}</b>" "{with_commands(&error.remedy)}</p>
            {children.map(|children| children())}
        </div>
    }
}

#[component]
pub fn Working(#[prop(into)] text: Signal<String>) -> impl IntoView {
    view! { <p class="row working" role="status"><span class="spinner"></span>{text}</p> }
}
