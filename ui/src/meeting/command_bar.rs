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
    let (app, draft, mode) = (app(), RwSignal::new(String::new()), RwSignal::new(Mode::Chat));
    // The question leaves the field, so that notes can be taken while a slow model answers.
    let asked = RwSignal::new(None::<String>);
    let waiting = Signal::derive(move || mode.get() == Mode::Chat && asked.read().is_some());
    let finish_note = save_as_typed(draft, Signal::derive(move || mode.get() == Mode::Note));
    let send = move || {
        let (meeting_id, sent_as) = (app.open.id(), mode.get_untracked());
        if sent_as == Mode::Note {
            return finish_note();
        }
        let text = std::mem::take(&mut *draft.write());
        spawn_local(async move {
            let sent = if sent_as == Mode::Directive {
                let directive = Directive { id: 0, text: text.clone(), active: true };
                let saved = ipc::call(SaveDirective { meeting_id, directive }).await;
                saved.map(|()| app.tell("The agents will follow this from their next run."))
            } else {
                asked.try_set(Some(text.clone()));
                let answer = ipc::call(Ask { meeting_id, question: text.clone() }).await;
                asked.try_set(None);
                answer.map(drop)
            };
            if let Err(error) = sent {
                app.complain(&error);
                if mode.try_get_untracked() == Some(sent_as) && draft.read_untracked().is_empty() {
                    draft.set(text);
                }
            }
        });
    };
    let placeholder = Signal::derive(move || match (mode.get(), asked.get()) {
        (Mode::Chat, Some(question)) => question,
        (Mode::Chat, None) => "Ask about this call".into(),
        (Mode::Directive, _) => "Tell the agents what to watch for".into(),
        (Mode::Note, _) => "Write a note".into(),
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
