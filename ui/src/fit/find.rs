//! Getting a text model: from a server that is running already, or for Sotto to run itself.

use crate::ipc;
use crate::prelude::*;

#[component]
pub fn FindModel(busy: Memo<bool>) -> impl IntoView {
    let (app, offers, found) = (app(), Remote::new(|| ListTextModelOffers {}), RwSignal::new(None));
    let managed = Signal::derive(move || app.settings.read().managed_model.clone());
    Effect::new(move || {
        busy.track();
        managed.track();
        app.refresh_model_choices();
    });
    // A server may have been started, or an endpoint added, since this screen opened.
    every(std::time::Duration::from_secs(10), move || app.refresh_model_choices());
    let own_models = Signal::derive(move || {
        let choices = app.model_choices.read();
        let own = choices.iter().filter(|model| {
            model.location != Location::Cloud
                && !model.gone
                && model.capabilities.contains(&Capability::Text)
        });
        let names: Vec<_> = own.map(|model| model.name.as_str()).collect();
        if names.is_empty() { "None yet.".into() } else { format!("{}.", names.join(", ")) }
    });
    let look = move |_| {
        app.run_then(FindServers {}, move |servers: Vec<FoundServer>| {
            for server in &servers {
                app.run_then(
                    SaveEndpoint { endpoint: server.endpoint.clone(), confirmed: false },
                    move |_| app.refresh_model_choices(),
                );
            }
            found.try_set(Some(servers));
        })
    };
    let server = move |FoundServer { endpoint, models, is_ollama }| {
        let (name, hint) = (
            endpoint.name.clone(),
            format!("{} · {}", endpoint.url, counted(models.len(), "model")),
        );
        let missing = offers
            .with(|all| all.offers.first().cloned())
            .filter(|offer| is_ollama && !models.contains(&offer.ollama));
        let pull = missing.map(|offer| view! {
            <Button icon=icon::LuDownload label=format!("Pull {}, about {}", offer.name, byte_size(offer.about_bytes)) disabled=busy on_click=move |_| app.run(PullModel { endpoint: endpoint.clone(), model: offer.ollama.clone() }) />
        });
        view! { <Setting name hint>{pull}<span class="row ready"><Icon icon=icon::LuCircleCheck />"Added"</span></Setting> }
    };
    let servers = move || {
        found.get().map(|servers| match servers.is_empty() {
        true => view! { <div class="setting"><p>"No server is running here. Sotto can run a model itself, below."</p></div> }.into_any(),
        false => servers.into_iter().map(server).collect_view().into_any(),
    })
    };
    let offer = move |(index, offer): (usize, TextModelOffer)| {
        let hint = format!(
            "{}{}.",
            if index == 0 { "Suits this machine's memory. " } else { "Lighter and quicker. " },
            offer.licence
        );
        let (name, file) = (offer.name.clone(), offer.file);
        let (label, size) = (format!("Download {name}"), byte_size(offer.about_bytes));
        view! {
            <Setting name=offer.name hint>{move || match managed.read().ends_with(&file) {
                true => view! { <span class="row ready"><Icon icon=icon::LuCircleCheck />"In use"</span> }.into_any(),
                false => {
                    let name = name.clone();
                    view! { <small>{size.clone()}</small><Button icon=icon::LuDownload label="Download" attr:aria-label=label.clone() disabled=busy on_click=move |_| app.run(DownloadTextModel { name: name.clone() }) /> }.into_any()
                }
            }}</Setting>
        }
    };
    let choose = move |_| {
        spawn_local(async move {
            ipc::pick(&["gguf"])
                .await
                .pop()
                .into_iter()
                .for_each(|path| app.set("managed_model", path.display()))
        })
    };
    view! {
        <section class="panel">
            <Setting name="Text models on your own machines" hint=own_models>
                <Button icon=icon::LuSearch label="Look for servers" attr:title="Ollama, LM Studio, llama.cpp and vLLM, on this machine" on_click=look />
            </Setting>
            {servers}
        </section>
        <section class="panel">
            <div class="setting"><div><b>"Or let Sotto run one"</b><p>"It starts when needed, is reachable only by Sotto, and unloads when idle."</p></div></div>
            {offers.view(move |TextModelOffers { offers: suited, program_missing }| view! {
                {program_missing.map(|error| view! {
                    <div class="setting"><p>{error.message}" Install it with "<code>{error.remedy}</code></p><Button kind="small" label="Look again" on_click=move |_| offers.reload() /></div>
                })}
                {suited.into_iter().enumerate().map(offer).collect_view()}
            })}
            <div class="stack"><div class="row fields">
                <TextField label="Model file" placeholder="Or a GGUF file that you have" value=managed on_change=move |path: String| app.set("managed_model", path) />
                <Button label="Choose…" on_click=choose />
            </div></div>
        </section>
    }
}
