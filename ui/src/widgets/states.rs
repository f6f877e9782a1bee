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
            <p><b>{error.message}</b>" "{error.remedy}</p>
            {children.map(|children| children())}
        </div>
    }
}

#[component]
pub fn Working(#[prop(into)] text: Signal<String>) -> impl IntoView {
    view! { <p class="row working" role="status"><span class="spinner"></span>{text}</p> }
}
