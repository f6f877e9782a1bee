use super::notes::save_as_typed;
use crate::ipc;
use crate::prelude::*;
use crate::settings::AskModelPicker;

#[derive(Debug, Clone, Copy, PartialEq)]
enum Mode {
    Chat,
    Directive,
    Note,
}

#[component]
pub fn CommandBar() -> impl IntoView {
    let (app, draft, waiting, mode) =
        (app(), RwSignal::new(String::new()), RwSignal::new(false), RwSignal::new(Mode::Chat));
    let finish_note = save_as_typed(draft, Signal::derive(move || mode.get() == Mode::Note));
    let send = move || {
        let (meeting_id, text, mode) = (app.open.id(), draft.get_untracked(), mode.get_untracked());
        if mode == Mode::Note {
            return finish_note();
        }
        waiting.set(true);
        spawn_local(async move {
            let sent = match mode {
                Mode::Directive => ipc::call(SaveDirective {
                    meeting_id,
                    directive: Directive { id: 0, text, active: true },
                })
                .await
                .map(|()| app.tell("The agents will follow this from their next run.")),
                _ => ipc::call(Ask { meeting_id, question: text }).await.map(drop),
            };
            match sent {
                Ok(()) => drop(draft.try_set(String::new())),
                Err(error) => app.complain(&error),
            }
            waiting.try_set(false);
        });
    };
    let placeholder = Signal::derive(move || {
        match mode.get() {
            Mode::Chat => "Ask about this call",
            Mode::Directive => "Tell the agents what to watch for",
            Mode::Note => "Write a note",
        }
        .to_owned()
    });
    let choice = move |each: Mode| {
        let choose = move |_| {
            if mode.get_untracked() == Mode::Note && !draft.read_untracked().is_empty() {
                finish_note();
            }
            mode.set(each);
        };
        view! { <Choice class="chip" label=format!("{each:?}") chosen=Signal::derive(move || mode.get() == each) on_click=choose /> }
    };
    view! {
        <Composer draft waiting placeholder on_send=send>
            <Show when=move || mode.get() == Mode::Chat><AskModelPicker /></Show>
            <span class="segmented" role="group" aria-label="Mode">{[Mode::Chat, Mode::Directive, Mode::Note].map(choice)}</span>
        </Composer>
    }
}
