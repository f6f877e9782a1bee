//! Settings by key, as the window and `sotto config` both set them, and agent configuration.

use serde_json::{Value, json};
use sotto_agents::{Configs, default_config, for_storage, validate};
use sotto_protocol::*;
use sotto_speech::Accelerator;

use super::typed;
use crate::Core;
use crate::speech::recognisers;

fn switch(key: &str, value: &str) -> Result<bool> {
    match value.to_lowercase().as_str() {
        "true" | "on" | "yes" | "1" => Ok(true),
        "false" | "off" | "no" | "0" => Ok(false),
        _ => Err(Error::invalid(format!("{key} is true or false, not \"{value}\"."))),
    }
}

fn whole_number(key: &str, value: &str, most: u32) -> Result<u32> {
    let number = value.parse().ok().filter(|number| *number <= most);
    number.ok_or_else(|| {
        Error::invalid(format!("{key} is a whole number from 0 to {most}, not \"{value}\"."))
    })
}

fn gguf_path(typed: &str) -> Result<String> {
    if typed.is_empty() {
        return Ok(String::new());
    }
    let (mut opening, attempt) = ([0; 4], format!("{typed} could not be read"));
    let path = std::path::absolute(typed).context(ErrorCode::Invalid, &attempt)?;
    std::fs::File::open(&path)
        .and_then(|mut file| std::io::Read::read(&mut file, &mut opening))
        .context(ErrorCode::Invalid, &attempt)?;
    (&opening == b"GGUF")
        .then(|| path.display().to_string())
        .ok_or_else(|| Error::invalid(format!("{typed} is not a GGUF model.")))
}

fn folder_path(typed: &str) -> Result<String> {
    let folder = std::path::absolute(typed)
        .ok()
        .filter(|path| path.is_dir())
        .map(|path| path.display().to_string());
    folder
        .or(typed.is_empty().then(String::new))
        .ok_or_else(|| Error::invalid(format!("{typed} is not a folder.")))
}

fn unknown(key: &str) -> Error {
    Error::invalid(format!("There is no setting called \"{key}\"."))
        .remedy("`sotto config get` lists them.")
}

impl Core {
    /// Whether a model exists and can do a job. Whether it may is for the gate to say, each time.
    pub(crate) fn check_model(&self, model_id: &str, capability: Capability) -> Result<()> {
        let able = match model_id {
            "" => capability != Capability::BatchAudio,
            LOCAL_CAPTIONS => capability == Capability::LiveAudio,
            _ if model_id == AUTOMATIC || recognisers().any(|model| model.id == model_id) => {
                capability == Capability::BatchAudio
            }
            // An endpoint's owner knows what its model is for better than its name says.
            _ if model_id.starts_with("endpoint:") => {
                self.providers.location(model_id).map(|_| capability != Capability::LiveAudio)?
            }
            _ => self.providers.location(model_id).map(|_| {
                self.providers
                    .describe(model_id)
                    .is_some_and(|model| model.capabilities.contains(&capability))
            })?,
        };
        if able {
            Ok(())
        } else {
            Err(Error::invalid(format!(
                "\"{model_id}\" cannot be used for: {}.",
                capability.services()
            )))
        }
    }

    async fn set_agent_setting(&self, key: &str, value: &str) -> Result<()> {
        let parts = key.strip_prefix("agents.").and_then(|rest| rest.split_once('.'));
        let (slug, field) = parts.ok_or_else(|| unknown(key))?;
        let agents: Vec<Agent> = if slug == "all" {
            Agent::text_agents().collect()
        } else {
            vec![slug.parse().map_err(|_| unknown(key))?]
        };
        let configs = Configs::new(self.store.agents().await?);
        for agent in agents {
            let mut config = Box::new(configs[agent].clone());
            match field {
                "model" => config.model_id = value.into(),
                "enabled" => config.enabled = switch(key, value)?,
                "prompt" => config.prompt = value.into(),
                "interval_seconds" if slug == "all" && agent.default_interval().is_none() => {}
                "interval_seconds" => {
                    config.interval_seconds = Some(value.parse().map_err(|_| {
                        Error::invalid("An interval is a whole number of seconds.")
                    })?);
                    config.model_intervals.remove(&config.model_id);
                }
                _ => return Err(unknown(key)),
            }
            self.handle(SaveAgent { config }).await?;
        }
        Ok(())
    }
}

impl Handle<ListSettings> for Core {
    async fn handle(&self, _: ListSettings) -> Result<Vec<(String, String)>> {
        let mut all = json!(self.store.settings().await?);
        for config in self.handle(ListAgents {}).await? {
            let key = |field| format!("agents.{}.{field}", config.agent);
            (all[key("enabled")], all[key("model")]) =
                (config.enabled.into(), config.model_id.clone().into());
            if let Some(seconds) = config.interval() {
                all[key("interval_seconds")] = seconds.into();
            }
            if !config.prompt.is_empty() {
                all[key("prompt")] = config.prompt.into();
            }
        }
        let as_text = |(key, value): (&String, &Value)| {
            (key.clone(), value.as_str().map_or_else(|| value.to_string(), str::to_owned))
        };
        Ok(all.as_object().into_iter().flatten().map(as_text).collect())
    }
}

impl Handle<SetSetting> for Core {
    async fn handle(&self, SetSetting { key, value }: SetSetting) -> Result<()> {
        // The model may be on an endpoint that another program has only just added.
        self.refresh().await?;
        let value = value.trim();
        let model = |capability| self.check_model(value, capability).map(|()| json!(value));
        let stored = match key.as_str() {
            "silence_minutes" => whole_number(&key, value, 1440)?.into(),
            "privacy_first" | "first_run_done" | "shared_microphone" | "economy_captions"
            | "mcp_allowed" | "offer_recording" => switch(&key, value)?.into(),
            "language" | "briefing_language" => parse_language(value)?.into(),
            "user_name" => typed("Your name", value, 1..=100)?.into(),
            "microphone" | "system_audio" => typed("A device's name", value, 1..=500)?.into(),
            "audio_retention_days" => whole_number(&key, value, 36_500)?.into(),
            "glossary" => super::edits::glossary(value.split(['\n', '\r', ',', ';']))?.into(),
            "global_shortcut" => typed("A shortcut", value, 0..=60)?.into(),
            "consent_text" => typed("The request for consent", value, 0..=2000)?.into(),
            "accelerator" if value.is_empty() => value.into(),
            "accelerator" => Accelerator::named(value)
                .ok_or_else(|| Error::invalid("An accelerator is CUDA, CoreML or DirectML."))?
                .name()
                .into(),
            "markdown_folder" => folder_path(value)?.into(),
            "managed_model" => gguf_path(value)?.into(),
            "transcription_model" => model(Capability::BatchAudio)?,
            "ask_model" | "summary_model" | "review_model" | "review_summary_model" => {
                model(Capability::Text)?
            }
            _ => return self.set_agent_setting(&key, value).await,
        };
        self.store.set_setting(&key, &stored).await?;
        self.refresh().await.map(drop)
    }
}

impl Handle<ListAgents> for Core {
    async fn handle(&self, _: ListAgents) -> Result<Vec<AgentConfig>> {
        Ok(Configs::new(self.store.agents().await?).into_list())
    }
}

impl Handle<SaveAgent> for Core {
    async fn handle(&self, SaveAgent { config }: SaveAgent) -> Result<()> {
        validate(&config)?;
        // A model that has since gone must not stand in the way of other edits.
        if Configs::new(self.store.agents().await?)[config.agent].model_id != config.model_id {
            self.check_model(&config.model_id, config.agent.needs())?;
        }
        Ok(self.store.save_agent(&for_storage(*config)).await?)
    }
}

impl Handle<ResetAgent> for Core {
    async fn handle(&self, ResetAgent { agent }: ResetAgent) -> Result<()> {
        let AgentConfig { prompt, lenses, .. } = default_config(agent);
        let config = AgentConfig {
            prompt,
            lenses,
            ..Configs::new(self.store.agents().await?)[agent].clone()
        };
        self.handle(SaveAgent { config: Box::new(config) }).await
    }
}
