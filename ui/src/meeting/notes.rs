//! The user's notes, each saved with every keystroke.

use std::sync::{Arc, Mutex};

use super::player::Moment;
use crate::ipc;
use crate::prelude::*;

/// Saves one note's text in order: while a save is on its way, only the newest text waits.
#[derive(Clone, Copy)]
struct NoteWriter {
    app: App,
    meeting_id: Id,
    state: StoredValue<Arc<Mutex<Writing>>>,
}

#[derive(Default)]
struct Writing {
    note: Note,
    saving: bool,
}

impl NoteWriter {
    pub fn new(app: App, note: Note) -> Self {
        Self {
            app,
            meeting_id: app.open.id(),
            state: StoredValue::new(Arc::new(Mutex::new(Writing { note, saving: false }))),
        }
    }

    fn is_fresh(self) -> bool {
        self.state.read_value().lock().is_ok_and(|now| now.note.id == 0 && !now.saving)
    }

    /// What is typed next is another note.
    pub fn begin_another(self) {
        self.state.set_value(Arc::default());
    }

    pub fn write(self, text: String) {
        let (Self { app, meeting_id, .. }, state) = (self, self.state.get_value());
        let Ok(mut now) = state.lock() else { return };
        if now.note.id == 0 && !now.saving {
            now.note.seconds = untrack(|| app.open.present(app));
        }
        now.note.text = text;
        if std::mem::replace(&mut now.saving, true) {
            return;
        }
        let mut note = now.note.clone();
        drop(now);
        spawn_local(async move {
            loop {
                let saved = ipc::call(SaveNote { meeting_id, note: note.clone() })
                    .await
                    .inspect_err(|error| app.complain(error));
                let Ok(mut now) = state.lock() else { return };
                now.note.id = saved.unwrap_or(note.id);
                now.saving = now.note.text != note.text;
                if !now.saving {
                    return;
                }
                note = now.note.clone();
            }
        });
    }
}

#[component]
pub fn Notes() -> impl IntoView {
    let app = app();
    let notes = Memo::new(move |_| app.open.background.read().notes.clone());
    let row = move |note: Note| {
        let (id, writer, editing) =
            (note.id, NoteWriter::new(app, note.clone()), RwSignal::new(false));
        let text = Memo::new(move |shown: Option<&String>| match shown.filter(|_| editing.get()) {
            // While it is typed in, an echo of an earlier keystroke must not replace it.
            Some(shown) => shown.clone(),
            None => notes
                .read()
                .iter()
                .find(|note| note.id == id)
                .map(|note| note.text.clone())
                .unwrap_or_default(),
        });
        let remove = move |_| {
            let (meeting_id, note) = (app.open.id(), Note { text: text.get_untracked(), ..note });
            writer.write(String::new());
            app.toast.set(Toast::undoable("Note deleted.", move || {
                app.run(SaveNote { meeting_id, note: note.clone() })
            }));
        };
        view! {
            <article class="card note">
                <header><Moment seconds=note.seconds /><span class="grow"></span><IconButton icon=icon::LuTrash2 label="Delete this note" on_click=remove /></header>
                <textarea aria-label="Note" dir="auto" rows=move || 1 + text.read().len() / 60 prop:value=text on:focus=move |_| editing.set(true) on:blur=move |_| editing.set(false)
                    on:input=move |event| Some(event_target_value(&event)).filter(|text| !text.trim().is_empty()).into_iter().for_each(|text| writer.write(text))></textarea>
            </article>
        }
    };
    view! {
        <div class="scroll cards" role="region" aria-label="Notes">
            <For each=move || notes.get() key=|note| note.id children=row />
            <Show when=move || notes.read().is_empty()><Empty icon=icon::LuNotebookPen title="No notes yet" text="Notes are saved as you type, with their moment. The briefing reads them, and never changes them." /></Show>
        </div>
    }
}

#[component]
pub fn NoteComposer() -> impl IntoView {
    let draft = RwSignal::new(String::new());
    let finish = save_as_typed(draft, Signal::stored(true));
    view! { <Composer draft placeholder="Add a note" on_send=finish /> }
}

/// Keeps `draft` saved as a note while `active`. What it gives finishes that note.
pub fn save_as_typed(draft: RwSignal<String>, active: Signal<bool>) -> impl Fn() + Copy {
    let writer = NoteWriter::new(app(), Note::default());
    Effect::watch(
        move || (draft.get(), active.get()),
        move |now @ (text, active), before, _| {
            if *active && before != Some(now) && !(text.is_empty() && writer.is_fresh()) {
                writer.write(text.clone())
            }
        },
        false,
    );
    move || {
        writer.write(draft.get_untracked());
        writer.begin_another();
        draft.set(String::new());
    }
}
