use crate::prelude::*;

#[component]
pub fn PrivacyPage() -> impl IntoView {
    let (app, agents) = (app(), Remote::new(|| ListAgents {}));
    app.refresh_model_choices();
    let on = Signal::derive(move || app.settings.read().privacy_first);
    let switch = move |on: bool| match on {
        true => app.set("privacy_first", true),
        false => {
            let text = "Any agent or feature that has a cloud model will then send meeting text or audio to that provider.";
            app.confirmation.set(Confirmation::ask(
                "Turn Privacy First off?",
                text,
                "Turn it off",
                move || app.set("privacy_first", false),
            ));
        }
    };
    let stopped = move || {
        let settings = app.settings.get();
        let features = [
            ("Transcription (this device stands in)", settings.transcription_model),
            ("Questions", settings.ask_model),
            ("Document summaries", settings.summary_model),
        ];
        let uses = agents
            .get()
            .unwrap_or_default()
            .into_iter()
            .filter(|config| config.enabled)
            .map(|config| (config.agent.name(), config.model_id))
            .chain(features);
        let in_cloud = |id: &str| {
            app.model_choices
                .read()
                .iter()
                .any(|model| model.id == id && model.location == Location::Cloud)
        };
        let rows: Vec<_> = uses
            .filter(|(_, id)| in_cloud(id))
            .map(|(name, id)| view! { <Setting name hint=id><Icon icon=icon::LuCloud /></Setting> })
            .collect();
        if rows.is_empty() {
            view! { <div class="setting"><p>"Nothing. You have not chosen any cloud model."</p></div> }.into_any()
        } else {
            rows.into_any()
        }
    };
    view! {
        <div class="panel">
            <Setting name="Privacy First" hint="While it is on, no audio or meeting text leaves this machine and your own network. It takes effect at once, even in a call.">
                <Switch label="Privacy First" on on_change=switch />
            </Setting>
            <Setting name="Allow MCP" hint="Lets programs that use Sotto's MCP server read your meetings, although Privacy First is on. Sotto cannot see where they send them.">
                <Switch label="Allow MCP" on=Signal::derive(move || app.settings.read().mcp_allowed) on_change=move |on: bool| app.set("mcp_allowed", on) />
            </Setting>
        </div>
        <h2 class="eyebrow">"What keeps working while it is on"</h2>
        <div class="panel"><LocalOptions /></div>
        <h2 class="eyebrow">"What stops"</h2>
        <div class="panel">{stopped}</div>
        <p class="hint">"Model downloads that you ask for still work; they carry nothing from your meetings. Each meeting's Usage tab lists what left this machine."</p>
    }
}

/// For each service, the models that can provide it within the user's network.
#[component]
pub fn LocalOptions() -> impl IntoView {
    let app = app();
    let local_options = move |capability: &'static Capability| {
        let names = Signal::derive(move || {
            let choices = app.model_choices.read();
            let usable = choices.iter().filter(|model| {
                model.location != Location::Cloud
                    && model.id != AUTOMATIC
                    && model.capabilities.contains(capability)
            });
            let names: Vec<_> = usable.map(|model| model.name.as_str()).collect();
            if names.is_empty() {
                "Needs a text model of your own; Local Fit finds or fetches one.".into()
            } else {
                names.join(", ")
            }
        });
        view! { <Setting name=capability.services() hint=names><Icon icon=icon::LuShieldCheck /></Setting> }
    };
    Capability::ALL.iter().map(local_options).collect_view()
}
