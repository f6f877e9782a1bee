//! A review in a guest's browser, over a WebSocket that finds its way back when it drops.

use std::time::Duration;

use wasm_bindgen::prelude::*;
use web_sys::{MessageEvent, WebSocket};

use super::{Room, Seat};
use crate::prelude::*;

const RESUME_KEY: &str = "resume key";
/// Failed attempts in a row before the link is called dead. Trying goes on even then.
const PATIENCE: u32 = 4;

#[derive(Clone, Copy)]
struct Line {
    seat: Seat,
    socket: StoredValue<Option<WebSocket>, LocalStorage>,
    name: RwSignal<String>,
    failures: RwSignal<u32>,
    problem: RwSignal<Option<Error>>,
}

/// It outlasts the tab, so that a guest who comes back is not a second voter.
fn storage() -> Option<web_sys::Storage> {
    window().local_storage().ok()?
}

fn resume_key() -> Option<String> {
    storage()?.get_item(RESUME_KEY).ok()?
}

fn transmit(socket: StoredValue<Option<WebSocket>, LocalStorage>, frame: &GuestFrame) {
    if let (Some(socket), Ok(json)) = (socket.get_value(), serde_json::to_string(frame)) {
        let _ = socket.send_with_str(&json);
    }
}

impl Line {
    fn connect(self) {
        self.hang_up();
        let place = window().location();
        let Ok(socket) = WebSocket::new(&format!(
            "ws://{}{}socket",
            place.host().unwrap_or_default(),
            place.pathname().unwrap_or_default()
        )) else {
            return;
        };
        let opened = Closure::<dyn Fn()>::new(move || {
            transmit(
                self.socket,
                &GuestFrame::Join { name: self.name.get_untracked(), resume_key: resume_key() },
            )
        });
        let heard = Closure::<dyn Fn(MessageEvent)>::new(move |event: MessageEvent| {
            event
                .data()
                .as_string()
                .and_then(|json| serde_json::from_str(&json).ok())
                .into_iter()
                .for_each(|frame| self.receive(frame))
        });
        let closed = Closure::<dyn Fn()>::new(move || {
            *self.failures.write() += 1;
            set_timeout(
                move || self.connect(),
                Duration::from_millis(500 * u64::from(self.failures.get_untracked().min(10))),
            );
        });
        socket.set_onopen(Some(opened.into_js_value().unchecked_ref()));
        socket.set_onmessage(Some(heard.into_js_value().unchecked_ref()));
        socket.set_onclose(Some(closed.into_js_value().unchecked_ref()));
        self.socket.set_value(Some(socket));
    }

    fn hang_up(self) {
        if let Some(socket) = self.socket.write_value().take() {
            socket.set_onclose(None);
            let _ = socket.close();
        }
    }

    fn receive(self, frame: RoomFrame) {
        match &frame.event {
            RoomEvent::Welcome { participant, resume_key, .. } => {
                storage().inspect(|kept| drop(kept.set_item(RESUME_KEY, resume_key)));
                self.seat.me.set(*participant);
                self.failures.set(0);
                self.problem.set(None);
                // The room ignores it if it did arrive before the line dropped.
                if let Some(unsure) = self.seat.sending.get_untracked() {
                    transmit(self.socket, &unsure);
                    self.seat.sending.set(None);
                    self.seat.draft.set(String::new());
                }
            }
            RoomEvent::Error { code, message } => {
                self.seat.sending.set(None);
                // A key from another review has only to give way to the form.
                let unknown_key = *code == ErrorCode::Invalid
                    && self.seat.me.get_untracked() == HOST
                    && self.name.read_untracked().is_empty();
                self.problem.set((!unknown_key).then(|| Error::new(*code, message)));
                if matches!(code, ErrorCode::Refusal | ErrorCode::Cancelled)
                    || self.seat.me.get_untracked() == HOST
                {
                    self.hang_up();
                    self.seat.me.set(HOST);
                }
            }
            _ => {}
        }
        if !self.seat.receive(frame) {
            self.connect();
        }
    }
}

#[component]
pub fn GuestPage() -> impl IntoView {
    let (socket, problem) = (StoredValue::new_local(None), RwSignal::new(None));
    let seat = Seat::new(None, move |action| {
        if let HostAction::Take(frame) = action {
            problem.set(None);
            transmit(socket, &frame);
        }
    });
    let line =
        Line { seat, socket, name: RwSignal::default(), failures: RwSignal::new(0), problem };
    if resume_key().is_some() {
        line.connect();
    }
    let notices = move || {
        let lost = match line.failures.get() {
            0 => None,
            1..PATIENCE => Some(
                Error::new(ErrorCode::ApiError, "The connection dropped.").remedy("Joining again…"),
            ),
            _ => Some(
                Error::new(ErrorCode::ApiError, "The review cannot be reached.")
                    .remedy("The host may have stopped sharing it, or made a new link."),
            ),
        };
        view! { <div class="notices">{lost.or(problem.get()).map(|error| view! { <Problem error /> })}</div> }
    };
    let join = move |event: leptos::ev::SubmitEvent| {
        event.prevent_default();
        line.connect();
    };
    let form = move || {
        view! {
            <form class="page joining" on:submit=join>
                <span class="brand"><img src="icon.svg" alt="" />"Sotto"</span>
                <h1>"Join the review"</h1>
                <label class="field">"Your name"<input type="text" autofocus maxlength="40" bind:value=line.name /></label>
                <button class="button primary large" disabled=move || line.name.read().trim().is_empty()>"Join"</button>
            </form>
        }
    };
    view! {
        <main>
            {notices}
            <Show when=move || seat.me.get() != HOST fallback=form><Room><a class="button" href="record.pdf" download="Review record.pdf"><Icon icon=icon::LuFileDown />"PDF"</a></Room></Show>
        </main>
    }
}
