use super::language_options;
use super::lenses::Lenses;
use super::model_picker::{ModelPicker, OneModelForAll, SettingModelPicker};
use crate::prelude::*;

/// One agent's configuration, saved on every change.
#[derive(Clone, Copy)]
pub struct Editable {
    app: App,
    pub config: RwSignal<AgentConfig>,
    all: Remote<Vec<AgentConfig>>,
}

impl Editable {
    pub fn read<T: Send + Sync + 'static>(
        self,
        part: impl Fn(&AgentConfig) -> T + Send + Sync + 'static,
    ) -> Signal<T> {
        Signal::derive(move || part(&self.config.read()))
    }

    /// The stored state is read back either way, which undoes a change that the core refused.
    pub fn change(self, change: impl FnOnce(&mut AgentConfig)) {
        self.config.update(change);
        let request = SaveAgent { config: Box::new(self.config.get_untracked()) };
        leptos::task::spawn_local(async move {
            crate::ipc::call(request).await.err().inspect(|error| self.app.complain(error));
            self.all.reload();
        });
    }
}

#[component]
pub fn AgentsPage() -> impl IntoView {
    let (app, all) = (app(), Remote::new(|| ListAgents {}));
    app.refresh_model_choices();
    let language = Signal::derive(move || app.settings.read().briefing_language.clone());
    view! {
        <div class="panel">
            <OneModelForAll configs=all />
            <Setting name="Questions" hint="Ask during a call, and chat afterwards.">
                <SettingModelPicker label="Model for questions" key="ask_model" capability=Capability::Text read=|settings| &settings.ask_model />
            </Setting>
            <Setting name="Document summaries" hint="Without a model, agents read a document's first 4,000 characters.">
                <SettingModelPicker label="Model for document summaries" key="summary_model" capability=Capability::Text read=|settings| &settings.summary_model />
            </Setting>
            <Setting name="Briefing language">
                <Select label="Briefing language" options=language_options("Meeting's language") value=language on_change=move |code: String| app.set("briefing_language", code) />
            </Setting>
        </div>
        <p class="hint">"Changes to an agent apply from the next call."</p>
        {all.status()}
        <For each=move || all.get().unwrap_or_default() key=|config| config.agent children=move |config| agent_panel(Editable { app, config: RwSignal::new(config), all }) />
    }
}

fn agent_panel(editable: Editable) -> impl IntoView {
    let Editable { app, config, all } = editable;
    let agent = config.read_untracked().agent;
    Effect::new(move || {
        if let Some(stored) =
            all.with(|all| all.iter().find(|stored| stored.agent == agent).cloned())
        {
            config.set(stored);
        }
    });
    let reset = all.changer();
    let confirm_reset = move |_| {
        app.confirmation.set(Confirmation::ask(
            "Reset this agent?",
            "Its prompt and lenses go back to Sotto's own. Its model and interval stay.",
            "Reset",
            move || reset(ResetAgent { agent }),
        ))
    };
    let set_interval = move |seconds: String| {
        editable.change(|config| {
            config.model_intervals.remove(&config.model_id);
            config.interval_seconds =
                (!seconds.trim().is_empty()).then(|| seconds.trim().parse().unwrap_or(0));
        })
    };
    let event_driven = matches!(agent, Agent::Synthesizer | Agent::OpportunitySpecialist);
    view! {
        <section class="panel">
            <Setting name=agent.name() hint=agent.job()>
                <ModelPicker label=format!("Model for {}", agent.name()) capability=agent.needs() role=agent value=editable.read(|config| config.model_id.clone()) on_change=move |id| editable.change(|config| config.model_id = id) />
                <Switch label=agent.name() on=editable.read(|config| config.enabled) on_change=move |on| editable.change(|config| config.enabled = on) />
            </Setting>
            {(agent != Agent::AudioGateway).then(|| view! {
                <details>
                    <summary>"Fine-tune"</summary>
                    {agent.default_interval().map(|_| view! {
                        <Setting name=if event_driven { "Cooldown" } else { "Interval" } hint="In seconds, from 5 to 300.">
                            <TextField label="Seconds" attr:size="4" value=editable.read(|config| config.interval().unwrap_or_default().to_string()) on_change=set_interval />
                        </Setting>
                    })}
                    {(agent == Agent::ConsolidatedAnalyst).then(|| view! { <Lenses editable /> })}
                    {(agent == Agent::OpportunitySpecialist).then(|| view! { <Sources editable /> })}
                    <div class="stack">
                        <div class="row spread"><b>"Prompt"</b><Button kind="small" icon=icon::LuUndo2 label="Reset" on_click=confirm_reset /></div>
                        <TextField label="Prompt" rows=9 value=editable.read(|config| config.prompt.clone()) on_change=move |prompt| editable.change(|config| config.prompt = prompt) />
                    </div>
                </details>
            })}
        </section>
    }
}

#[component]
fn Sources(editable: Editable) -> impl IntoView {
    let source = move |KnowledgeSource { id, name, .. }| {
        view! {
            <Choice class="chip" label=name chosen=editable.read(move |config| config.knowledge_sources.contains(&id)) on_click=move |_| editable.change(|config| toggle(&mut config.knowledge_sources, id)) />
        }
    };
    let sources = Remote::new(|| ListKnowledge {})
        .view(move |all: Vec<KnowledgeSource>| all.into_iter().map(source).collect_view());
    view! { <Setting name="Knowledge" hint="With none chosen, it reads your offerings.">{sources}</Setting> }
}
