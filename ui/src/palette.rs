//! Everything by keyboard: the command palette, and the shortcuts that it lists.

use std::sync::Arc;

use leptos::ev::KeyboardEvent;
use wasm_bindgen::JsCast;

use crate::ipc;
use crate::prelude::*;
use crate::settings::{PAGES, Page};

const MOST_SHOWN: usize = 9;

#[derive(Clone)]
struct Order {
    name: String,
    /// Pressed with Ctrl or Command.
    key: Option<char>,
    run: Arc<dyn Fn() + Send + Sync>,
}

fn order(
    name: impl Into<String>,
    key: Option<char>,
    run: impl Fn() + Send + Sync + 'static,
) -> Order {
    Order { name: name.into(), key, run: Arc::new(run) }
}

fn focus_search() {
    let field = document().query_selector(".sidebar [type=search]").ok().flatten();
    field.inspect(|field| drop(field.unchecked_ref::<web_sys::HtmlElement>().focus()));
}

fn orders(app: App) -> Vec<Order> {
    let mut orders = match app.call.get_untracked() {
        None => vec![
            order("Start a call", Some('n'), move || app.start_call(None)),
            order("Prepare a meeting", None, move || app.plan_meeting()),
        ],
        Some(Call { meeting_id, muted, paused, .. }) => vec![
            order("Back to the call", Some('n'), move || app.go(Route::Meeting(meeting_id))),
            order("Compact strip", Some('j'), || ipc::show_strip(true)),
            order(if muted { "Unmute" } else { "Mute" }, Some('d'), move || {
                app.run(MuteCall { muted: !muted })
            }),
            order(if paused { "Resume recording" } else { "Pause recording" }, None, move || {
                app.run(PauseCall { paused: !paused })
            }),
            order("End the call", None, move || app.run(EndCall { briefing: true })),
        ],
    };
    orders.extend([
        // After the palette has closed, which gives the focus back to where it was.
        order("Search all meetings", Some('f'), || request_animation_frame(focus_search)),
        order("Import", Some('o'), move || app.pick_and_import()),
        order("Review a document", None, move || app.pick_and_review()),
        order("Open actions", None, move || app.go(Route::Actions)),
        order("Ask your meetings", None, move || app.go(Route::Chat)),
    ]);
    orders.extend(PAGES.map(|(page, label)| {
        order(format!("Settings: {label}"), (page == Page::Audio).then_some(','), move || {
            app.go(Route::Settings(page))
        })
    }));
    orders
}

#[component]
pub fn Palette() -> impl IntoView {
    let (app, open, typed, place) =
        (app(), RwSignal::new(false), RwSignal::new(String::new()), RwSignal::new(0_usize));
    let shortcuts = window_event_listener(leptos::ev::keydown, move |event| {
        let key = event.key().to_lowercase().parse::<char>().ok().filter(|_| {
            (event.ctrl_key() || event.meta_key()) && !event.alt_key() && !event.shift_key()
        });
        // Leaving a dialog by a shortcut would throw its form away. Muting must always work.
        if app.dialogs.get_untracked() > usize::from(open.get_untracked()) && key != Some('d') {
            return;
        }
        if key == Some('k') {
            event.prevent_default();
            typed.set(String::new());
            place.set(0);
            open.update(|open| *open = !*open);
        } else if let Some(order) =
            key.and_then(|key| orders(app).into_iter().find(|order| order.key == Some(key)))
        {
            event.prevent_default();
            (order.run)();
        }
    });
    on_cleanup(move || shortcuts.remove());
    let found = move || {
        let (wanted, meetings) = (typed.read().to_lowercase(), app.meetings.read());
        let meetings = meetings.iter().map(|&Meeting { id, ref plan, .. }| {
            order(&plan.title, None, move || app.go(Route::Meeting(id)))
        });
        orders(app)
            .into_iter()
            .chain(meetings)
            .filter(|order| {
                wanted.split_whitespace().all(|word| order.name.to_lowercase().contains(word))
            })
            .take(MOST_SHOWN)
            .collect::<Vec<_>>()
    };
    let obey = move |order: &Order| {
        open.set(false);
        (order.run)();
    };
    let steer = move |event: KeyboardEvent| {
        let (found, at) = (untrack(found), place.get_untracked());
        match event.key().as_str() {
            "ArrowDown" => place.set((at + 1) % found.len().max(1)),
            "ArrowUp" => place.set(at.checked_sub(1).unwrap_or(found.len().saturating_sub(1))),
            "Enter" => found.get(at).into_iter().for_each(obey),
            _ => return place.set(0),
        }
        event.prevent_default();
    };
    let row = move |(index, order): (usize, Order)| {
        let (name, keys) =
            (order.name.clone(), order.key.map(|key| format!("Ctrl {}", key.to_uppercase())));
        view! { <div class="nav" role="option" id=format!("order-{index}") aria-selected=move || (place.get() == index).to_string() on:click=move |_| obey(&order)><span class="one-line grow">{name}</span><small>{keys}</small></div> }
    };
    view! {
        <Show when=move || open.get()>
            <Dialog title="Go to" on_close=move || open.set(false)>
                <input class="palette" type="text" autofocus role="combobox" aria-label="A command or a meeting" placeholder="A command or a meeting" aria-expanded="true" aria-controls="orders" aria-activedescendant=move || format!("order-{}", place.get()) bind:value=typed on:keydown=steer />
                <div id="orders" role="listbox" aria-label="Commands and meetings">{move || found().into_iter().enumerate().map(row).collect_view()}</div>
            </Dialog>
        </Show>
    }
}
