use crate::ipc;
use crate::prelude::*;

/// Asks where the open meeting should go, and writes it there.
pub async fn save_export(app: App, format: ExportFormat) {
    let Meeting { id, plan, .. } = app.open.background.get_untracked().meeting;
    let Some(path) = ipc::pick_target(&format!("{}.{format}", file_stem(&plan.title))).await else {
        return;
    };
    match ipc::call(Export { meeting_id: id, format, path: path.clone() }).await {
        Ok(()) => app.tell(format!("Saved as {}.", path.display())),
        Err(error) => app.complain(&error),
    }
}

#[component]
pub fn ExportButton() -> impl IntoView {
    let (app, choosing, email, working) =
        (app(), RwSignal::new(false), RwSignal::new(None), RwSignal::new(false));
    let (open, meeting_id) = (app.open, app.open.id());
    let save = move |format| {
        spawn_local(async move {
            working.set(true);
            save_export(app, format).await;
            working.try_set(false);
            choosing.try_set(false);
        })
    };
    let choice = move |format: &'static ExportFormat| {
        view! {
            <Button label=format.label() disabled=move || working.get() || (format.is_audio() && !open.background.read().meeting.has_audio) on_click=move |_| save(*format) />
        }
    };
    let draft = move |_| {
        app.run_then(DraftEmail { meeting_id }, move |text| {
            choosing.try_set(false);
            email.try_set(Some(RwSignal::new(text)));
        })
    };
    view! {
        <Button icon=icon::LuShare label="Export" on_click=move |_| choosing.set(true) />
        <Show when=move || choosing.get()>
            <Dialog title="Export" on_close=move || choosing.set(false)>
                <p class="detail">"Documents hold your notes and insights too. For the other side, draft a follow-up."</p>
                <div class="grid">{ExportFormat::ALL.iter().filter(|format| **format != ExportFormat::Pdf).map(choice).collect_view()}<Button kind="primary" icon=icon::LuMail label="Follow-up email" on_click=draft /></div>
                <Show when=move || working.get()><Working text="Writing the file…" /></Show>
            </Dialog>
        </Show>
        {move || email.get().map(|text: RwSignal<String>| view! {
            <Dialog title="Follow-up email" wide=true on_close=move || email.set(None)>
                <p class="detail">"Only outcomes, actions and open questions. Read it before you send it."</p>
                <textarea aria-label="Email" rows="16" bind:value=text></textarea>
                <div class="row end"><Button kind="primary" icon=icon::LuCopy label="Copy" on_click=move |_| app.copy(text.get_untracked()) /></div>
            </Dialog>
        })}
    }
}
