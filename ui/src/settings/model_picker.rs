use crate::prelude::*;

/// `role` decides which models carry the Recommended badge.
#[component]
pub fn ModelPicker(
    #[prop(into)] label: String,
    capability: Capability,
    #[prop(optional)] role: Option<Agent>,
    #[prop(into)] value: Signal<String>,
    #[prop(into)] on_change: Callback<(String,)>,
) -> impl IntoView {
    let app = app();
    let describe = move |model: &ModelChoice| {
        let recommended = match capability {
            Capability::BatchAudio => model.recommended_for_transcription,
            _ => model.recommended_for.contains(&role.unwrap_or(Agent::ConsolidatedAnalyst)),
        };
        let notes = [
            (true, model.group.as_str()),
            (model.location == Location::Cloud, "cloud"),
            (recommended, "recommended"),
            (model.gone, "no longer offered"),
        ];
        let notes: Vec<_> =
            notes.iter().filter(|(applies, _)| *applies).map(|(_, note)| *note).collect();
        (model.id.clone(), format!("{} · {}", model.name, notes.join(", ")))
    };
    let choices = Memo::new(move |_| {
        let (all, value) = (app.model_choices.read(), value.get());
        let none = (capability != Capability::BatchAudio)
            .then(|| (String::new(), "Not selected".to_owned()));
        let mut choices: Vec<_> = none
            .into_iter()
            .chain(
                all.iter().filter(|model| model.capabilities.contains(&capability)).map(describe),
            )
            .collect();
        if !choices.iter().any(|(id, _)| *id == value) {
            choices.push((value.clone(), value));
        }
        choices
    });
    let choose = move |id: String| {
        offer_to_lift_privacy(app, &id, capability);
        on_change.run((id,));
    };
    view! { <Select label options=choices value on_change=choose /> }
}

fn offer_to_lift_privacy(app: App, model_id: &str, capability: Capability) {
    let model = app
        .model_choices
        .read_untracked()
        .iter()
        .find(|model| model.id == model_id && model.location == Location::Cloud)
        .cloned();
    let Some(ModelChoice { name, group, .. }) =
        model.filter(|_| app.settings.read_untracked().privacy_first)
    else {
        return;
    };
    let sent = match capability {
        Capability::Text => {
            "transcripts, your context and directives, document summaries and offerings"
        }
        _ => "the sound of everyone who speaks",
    };
    let text = format!(
        "{name} runs in a cloud, so it is blocked while Privacy First is on. With Privacy First off, Sotto sends {sent} to {group}."
    );
    app.confirmation.set(Confirmation::ask(
        "Turn Privacy First off?",
        text,
        "Turn it off",
        move || app.set("privacy_first", false),
    ));
}

/// A picker for one of the settings that name a model.
#[component]
pub fn SettingModelPicker(
    label: &'static str,
    key: &'static str,
    capability: Capability,
    read: fn(&Settings) -> &String,
) -> impl IntoView {
    let app = app();
    let value = Signal::derive(move || read(&app.settings.read()).clone());
    view! { <ModelPicker label capability value on_change=move |id: String| app.set(key, id) /> }
}

#[component]
pub fn AskModelPicker() -> impl IntoView {
    let app = app();
    app.refresh_model_choices();
    let still_offered = move |id: &String| {
        app.model_choices.read().iter().any(|model| model.id == *id && !model.gone)
    };
    let value = Signal::derive(move || {
        Some(app.settings.get().ask_model).filter(still_offered).unwrap_or_default()
    });
    view! { <ModelPicker label="Model for questions" capability=Capability::Text value on_change=move |id: String| app.set("ask_model", id) /> }
}

/// Gives one model to every text agent, to questions and to document summaries.
#[component]
pub fn OneModelForAll(configs: Remote<Vec<AgentConfig>>) -> impl IntoView {
    let app = app();
    let shared = Signal::derive(move || {
        let all = configs.get().unwrap_or_default();
        let mut models = all
            .into_iter()
            .filter(|config| config.agent != Agent::AudioGateway)
            .map(|config| config.model_id);
        let first = models.next().unwrap_or_default();
        if models.all(|model| model == first) { first } else { "Several models".into() }
    });
    let change = configs.changer();
    let choose = move |value: String| {
        app.set("ask_model", &value);
        app.set("summary_model", &value);
        change(SetSetting { key: "agents.all.model".into(), value });
    };
    view! {
        <Setting name="One model for everything" hint="Sets every agent, questions and document summaries at once.">
            <ModelPicker label="One model for everything" capability=Capability::Text value=shared on_change=choose />
        </Setting>
    }
}
