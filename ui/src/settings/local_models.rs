use crate::ipc;
use crate::prelude::*;

#[component]
pub fn LocalModelList(standard_only: bool) -> impl IntoView {
    let app = app();
    let models = move || {
        app.local_models.get().into_iter().filter(move |model| model.standard || !standard_only)
    };
    let from_folder = move |_| {
        spawn_local(async move {
            if let Some(folder) = ipc::pick(&[]).await.pop() {
                app.run(InstallModels { ids: Vec::new(), folder: Some(folder) });
            }
        });
    };
    view! {
        <section class="panel" aria-label="Speech models">
            <For each=models key=|model| model.id.clone() children=|model| view! { <ModelRow model /> } />
            <div class="setting"><p>"Downloads blocked at work? "<button class="link" on:click=from_folder>"Install from a folder"</button></p></div>
        </section>
    }
}

#[component]
fn ModelRow(model: LocalModel) -> impl IntoView {
    let (app, total, id) = (app(), model.download_bytes, StoredValue::new(model.id));
    let state = Memo::new(move |_| {
        app.local_models
            .read()
            .iter()
            .find(|known| known.id == *id.read_value())
            .map(|known| known.state.clone())
            .unwrap_or_default()
    });
    // A failure is shown in the row, so it needs no toast.
    let install = move |_| {
        spawn_local(async move {
            drop(ipc::call(InstallModels { ids: vec![id.get_value()], folder: None }).await)
        })
    };
    let name = StoredValue::new(model.name.clone());
    let remove = move |_| {
        let (id, text) =
            (id.get_value(), format!("Using it again takes a download of {}.", byte_size(total)));
        app.confirmation.set(Confirmation::ask(
            format!("Remove {}?", name.get_value()),
            text,
            "Remove",
            move || app.run(RemoveModel { id: id.clone() }),
        ));
    };
    let control = move || {
        match state.get() {
        InstallState::Missing => view! { <small>{byte_size(total)}</small><Button icon=icon::LuDownload label="Download" attr:aria-label=format!("Download {}", name.get_value()) on_click=install /> }.into_any(),
        InstallState::Failed { .. } => view! { <Button icon=icon::LuRefreshCw label="Try again" on_click=install /> }.into_any(),
        InstallState::Queued => view! { <Working text="Waiting" /> }.into_any(),
        InstallState::Converting => view! { <Working text="Tuning for this device" /> }.into_any(),
        InstallState::Downloading { done } => view! {
            <small>{format!("{} of {}", byte_size(done), byte_size(total))}</small>
            <Bar kind="progress" label="Download" value={done as f32 / total as f32} />
        }
        .into_any(),
        InstallState::Installed => view! {
            <span class="row ready"><Icon icon=icon::LuCircleCheck />"Ready"</span>
            <IconButton icon=icon::LuTrash2 label=format!("Remove {}", name.get_value()) on_click=remove />
        }
        .into_any(),
    }
    };
    view! {
        <Setting name=model.name hint=format!("{} {}.", model.purpose, model.licence)>{control}</Setting>
        {move || if let InstallState::Failed { error } = state.get() { Some(view! { <Problem error /> }) } else { None }}
    }
}
