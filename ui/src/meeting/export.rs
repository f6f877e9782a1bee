use crate::ipc;
use crate::prelude::*;

#[component]
pub fn ExportButton() -> impl IntoView {
    let (app, choosing, email, working) =
        (app(), RwSignal::new(false), RwSignal::new(None), RwSignal::new(false));
    let (open, meeting_id) = (app.open, app.open.id());
    let save = move |format: ExportFormat| {
        spawn_local(async move {
            let name = format!(
                "{}.{format}",
                file_stem(&open.background.read_untracked().meeting.plan.title)
            );
            let Some(path) = ipc::pick_target(&name).await else { return };
            working.try_set(true);
            match ipc::call(Export { meeting_id, format, path: path.clone() }).await {
                Ok(()) => app.tell(format!("Saved as {}.", path.display())),
                Err(error) => app.complain(&error),
            }
            working.try_set(false);
            choosing.try_set(false);
        })
    };
    let choice = move |format: &'static ExportFormat| {
        view! {
            <Button label=format.label() attr:disabled=move || working.get() || (format.is_audio() && !open.background.read().meeting.has_audio) on:click=move |_| save(*format) />
        }
    };
    let draft = move |_| {
        app.run_then(DraftEmail { meeting_id }, move |text| {
            choosing.try_set(false);
            email.try_set(Some(RwSignal::new(text)));
        })
    };
    view! {
        <Button icon=icon::LuShare label="Export" on:click=move |_| choosing.set(true) />
        <Show when=move || choosing.get()>
            <Dialog title="Export" on_close=move || choosing.set(false)>
                <p class="detail">"Documents hold your notes and insights too. For the other side, draft a follow-up."</p>
                <div class="grid">{ExportFormat::ALL.iter().map(choice).collect_view()}<Button kind="primary" icon=icon::LuMail label="Follow-up email" on:click=draft /></div>
                <Show when=move || working.get()><Working text="Writing the file…" /></Show>
            </Dialog>
        </Show>
        {move || email.get().map(|text: RwSignal<String>| view! {
            <Dialog title="Follow-up email" wide=true on_close=move || email.set(None)>
                <p class="detail">"Only outcomes, actions and open questions. Read it before you send it."</p>
                <textarea aria-label="Email" rows="16" bind:value=text></textarea>
                <div class="row end"><Button kind="primary" icon=icon::LuCopy label="Copy" on:click=move |_| app.copy(text.get_untracked()) /></div>
            </Dialog>
        })}
    }
}
