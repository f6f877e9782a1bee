use std::time::Duration;

use icondata_lu as icon;
use leptos::prelude::*;

use super::states::with_commands;
use super::{Button, IconButton};
use crate::app::{App, app};

type Action = std::sync::Arc<dyn Fn() + Send + Sync>;

#[derive(Clone)]
pub struct Toast {
    pub text: String,
    /// An error stays until it is closed.
    pub is_error: bool,
    pub action: Option<(&'static str, Action)>,
}

impl Toast {
    pub fn undoable(text: &str, undo: impl Fn() + Send + Sync + 'static) -> Option<Self> {
        Self::offering(text, "Undo", undo)
    }

    pub fn offering(
        text: &str,
        label: &'static str,
        action: impl Fn() + Send + Sync + 'static,
    ) -> Option<Self> {
        Some(Self {
            text: text.into(),
            is_error: false,
            action: Some((label, std::sync::Arc::new(action))),
        })
    }
}

#[derive(Clone)]
pub struct Confirmation {
    title: String,
    text: String,
    action: &'static str,
    on_confirm: Action,
}

impl Confirmation {
    pub fn ask(
        title: impl Into<String>,
        text: impl Into<String>,
        action: &'static str,
        on_confirm: impl Fn() + Send + Sync + 'static,
    ) -> Option<Self> {
        Some(Self {
            title: title.into(),
            text: text.into(),
            action,
            on_confirm: std::sync::Arc::new(on_confirm),
        })
    }
}

/// Open for as long as it is rendered. The browser traps focus in it, and closes it on Escape.
#[component]
pub fn Dialog(
    #[prop(into)] title: String,
    #[prop(into)] on_close: Callback<()>,
    #[prop(optional)] wide: bool,
    children: Children,
) -> impl IntoView {
    let element = NodeRef::<leptos::html::Dialog>::new();
    element.on_load(|dialog| drop(dialog.show_modal()));
    let close = move |_| element.get_untracked().iter().for_each(|dialog| dialog.close());
    // Everything outside the topmost dialog is inert, so a toast is shown inside it. Guests have none.
    let toast = use_context::<App>().map(|app| {
        app.dialogs.update(|open| *open += 1);
        on_cleanup(move || app.dialogs.update(|open| *open -= 1));
        let depth = app.dialogs.get_untracked();
        view! { <Toasts depth /> }
    });
    view! {
        <dialog node_ref=element class:wide=wide aria-label=title.clone() on:close=move |_| on_close.run(())>
            <header class="row spread"><h2>{title.clone()}</h2><IconButton icon=icon::LuX label="Close" on_click=close /></header>
            {children()}
            {toast}
        </dialog>
    }
}

/// Shows the toast while `depth` dialogs are open.
#[component]
fn Toasts(depth: usize) -> impl IntoView {
    let app = app();
    let toast = move |Toast { text, is_error, action }| {
        let action = action.map(|(label, act)| {
            view! {
                <Button kind="small" label on_click=move |_| { app.toast.set(None); act(); } />
            }
        });
        view! { <div class="toast" class:error=is_error><p>{with_commands(&text)}</p>{action}<IconButton icon=icon::LuX label="Close" on_click=move |_| app.toast.set(None) /></div> }
    };
    view! { <div class="toasts" role="alert">{move || app.toast.get().filter(|_| app.dialogs.get() == depth).map(toast)}</div> }
}

#[component]
pub fn Overlays() -> impl IntoView {
    let app = app();
    Effect::new(move |earlier: Option<Option<TimeoutHandle>>| {
        earlier.flatten().inspect(|timer| timer.clear());
        let passing = app.toast.read().as_ref().is_some_and(|toast| !toast.is_error);
        passing
            .then(|| {
                set_timeout_with_handle(move || app.toast.set(None), Duration::from_secs(7)).ok()
            })
            .flatten()
    });
    let confirmation = move |Confirmation { title, text, action, on_confirm }| {
        view! {
            <Dialog title on_close=move || app.confirmation.set(None)>
                <p>{text}</p>
                <div class="row end">
                    <Button label="Cancel" on_click=move |_| app.confirmation.set(None) />
                    <Button kind="danger" label=action on_click=move |_| {
                        on_confirm();
                        app.confirmation.set(None);
                    } />
                </div>
            </Dialog>
        }
    };
    view! {
        <Toasts depth=0 />
        {move || app.confirmation.get().map(confirmation)}
    }
}
