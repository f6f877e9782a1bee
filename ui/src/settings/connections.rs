//! The user's own model servers, and keys for cloud providers.

use super::model_picker::OneModelForAll;
use crate::ipc;
use crate::prelude::*;

#[component]
pub fn ConnectionList() -> impl IntoView {
    let (app, all, agents) =
        (app(), Remote::new(|| ListConnections {}), Remote::new(|| ListAgents {}));
    let connections = Memo::new(move |_| all.get().unwrap_or_default());
    Effect::new(move || {
        connections.track();
        app.refresh_model_choices();
    });
    let rows = move |cloud: bool| {
        let listed = move || {
            connections
                .get()
                .connections
                .into_iter()
                .filter(move |each| matches!(each.provider, Provider::Cloud(_)) == cloud)
        };
        view! { <For each=listed key=|each| (each.provider.clone(), each.url.clone(), each.key) children=move |connection| view! { <ConnectionRow connection all /> } /> }
    };
    let (name, url) = (RwSignal::new(String::new()), RwSignal::new(String::new()));
    let add = move |event: leptos::ev::SubmitEvent| {
        event.prevent_default();
        let name = Some(name.get_untracked())
            .filter(|name| !name.trim().is_empty())
            .unwrap_or_else(|| {
                let taken = |name: &String| {
                    connections
                        .read_untracked()
                        .connections
                        .iter()
                        .any(|each| each.provider.name() == name)
                };
                std::iter::once("local".to_owned())
                    .chain((2..).map(|number| format!("local-{number}")))
                    .find(|name| !taken(name))
                    .unwrap_or_default()
            });
        save(app, all, Endpoint { name, url: url.get_untracked() }, false);
    };
    Effect::new(move || {
        connections.track();
        name.set(String::new());
        url.set(String::new());
    });
    view! {
        {all.status()}
        <section class="panel">
            <div class="stack">
                <div><b>"Your own servers"</b><p class="detail">"Ollama, LM Studio, llama.cpp, vLLM, or anything else that speaks the OpenAI API."</p></div>
                <form class="row" on:submit=add>
                    <input type="text" class="grow" aria-label="Server address" placeholder="Address, such as localhost:11434" bind:value=url />
                    <input type="text" size="14" aria-label="Server name" placeholder="Name (optional)" bind:value=name />
                    <button class="button" disabled=move || url.read().trim().is_empty()><Icon icon=icon::LuPlus />"Add server"</button>
                </form>
            </div>
            {rows(false)}
        </section>
        <div class="panel"><OneModelForAll configs=agents /></div>
        <section class="panel">
            <div class="stack"><div><b>"Cloud providers"</b><p class="detail">"Used only while Privacy First is off. Keys are kept in the system keyring."</p></div></div>
            {rows(true)}
        </section>
    }
}

fn save(app: App, all: Remote<Connections>, endpoint: Endpoint, confirmed: bool) {
    spawn_local(async move {
        match ipc::call(SaveEndpoint { endpoint: endpoint.clone(), confirmed }).await {
            Ok(_) => all.reload(),
            Err(error) if error.code == ErrorCode::Unconfirmed => {
                app.confirmation.set(Confirmation::ask(
                    "Move this server?",
                    error.message,
                    "Move it",
                    move || save(app, all, endpoint.clone(), true),
                ));
            }
            Err(error) => app.complain(&error),
        }
    });
}

#[component]
fn ConnectionRow(connection: Connection, all: Remote<Connections>) -> impl IntoView {
    let Connection { provider, url, location, key, key_variable } = connection;
    let (app, name, is_server) =
        (app(), provider.name().to_owned(), matches!(provider, Provider::Endpoint(_)));
    let (provider, testing, tested) =
        (StoredValue::new(provider), RwSignal::new(false), RwSignal::new(None));
    let test = move || {
        let request = TestConnection { provider: provider.get_value() };
        testing.set(true);
        spawn_local(async move {
            tested.try_set(Some(ipc::call(request).await));
            testing.try_set(false);
        });
    };
    if location != Location::Cloud {
        test();
    }
    let (set_key, remove_endpoint) = (all.changer(), all.changer());
    let set_key = move |key| set_key(SetKey { provider: provider.get_value(), key });
    let remove = move |_| {
        let name = provider.read_value().name().to_owned();
        let question = format!("Remove {name}?");
        app.confirmation.set(Confirmation::ask(
            question,
            "Agents that use its models will need another.",
            "Remove",
            move || remove_endpoint(RemoveEndpoint { name: name.clone() }),
        ));
    };
    let key_state = match key {
        Some(KeySource::Keyring) => "Key in the keyring".to_owned(),
        Some(KeySource::Environment) => format!("Key from {key_variable}"),
        None => "No key".into(),
    };
    let key_control = match (key, untrack(|| all.with(|all| Some(all.keyring_available))) == Some(true)) {
        (Some(KeySource::Keyring), _) => view! { <div><Button kind="small" label="Forget the key" on_click=move |_| set_key(String::new()) /></div> }.into_any(),
        (_, true) => view! { <input type="password" aria-label=format!("API key for {name}") placeholder="Paste an API key and press Enter" on:change=move |event| set_key(event_target_value(&event)) /> }.into_any(),
        (_, false) => view! { <p class="detail">{format!("This system has no keyring, and Sotto never keeps a key in a file. Set {key_variable} before starting Sotto.")}</p> }.into_any(),
    };
    let move_to = move |url| {
        save(app, all, Endpoint { name: provider.read_value().name().into(), url }, false)
    };
    let hint = if is_server { format!("{url} · {}", location.label()) } else { key_state };
    let result = move || {
        match tested.get() {
        _ if testing.get() => view! { <Working text="Testing" /> }.into_any(),
        Some(Ok(models)) => view! { <span class="row ready"><Icon icon=icon::LuCircleCheck />{counted(Vec::len(&models), "model")}</span> }.into_any(),
        _ => ().into_any(),
    }
    };
    view! {
        <div>
            <Setting name hint>
                {result}
                <Button kind="small" label="Test connection" on_click=move |_| {
                    test();
                    app.refresh_model_choices();
                } />
                {is_server.then(|| view! { <IconButton icon=icon::LuTrash2 label="Remove this server" on_click=remove /> })}
            </Setting>
            <details class="nested">
                <summary>{if is_server { "Address and key" } else { "Key" }}</summary>
                <div class="stack">{is_server.then(|| view! { <TextField label="Address" value=url on_change=move_to /> })}{key_control}</div>
            </details>
            {move || tested.get().and_then(Result::err).map(|error| view! { <Problem error /> })}
        </div>
    }
}
