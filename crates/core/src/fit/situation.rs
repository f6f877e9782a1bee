//! Gathers what the fit rules need. It asks no server, so that a call's start never waits on one.

use sotto_agents::{Available, Configs, FIT_FORMAT, Situation};
use sotto_protocol::*;
use sotto_speech::Parakeet;

use super::{RECORD, machine};
use crate::speech::recognisers;
use crate::{Core, blocking, chosen_language};

impl Core {
    /// The installed speech parts, as the test measures them.
    pub(super) fn speech_parts(&self) -> Vec<Available> {
        let part = |model_id: &str, name: &str, capabilities: &[Capability]| Available {
            model_id: model_id.into(),
            name: name.into(),
            url: String::new(),
            location: Location::Device,
            capabilities: capabilities.into(),
        };
        let installed = recognisers().filter(|spec| self.models.is_installed(&spec.id));
        let mut parts: Vec<_> =
            installed.map(|spec| part(&spec.id, &spec.name, &[Capability::BatchAudio])).collect();
        parts.extend(
            self.models
                .is_installed(PARAKEET)
                .then(|| part(LOCAL_CAPTIONS, "Live captions", &[Capability::LiveAudio])),
        );
        parts.extend(
            self.models.has_speaker_models().then(|| part(SPEAKER_LABELS, "Speaker labels", &[])),
        );
        parts
    }

    /// None for a model that is outside the user's network, or that its server no longer lists.
    pub(super) fn own_text_model(&self, model_id: &str) -> Option<Available> {
        let ModelChoice { name, group, location, capabilities, gone, .. } =
            self.providers.describe(model_id)?;
        let (url, _) = self.providers.connection_url(&Provider::Endpoint(group)).ok()?;
        (location != Location::Cloud && !gone).then(|| Available {
            model_id: model_id.into(),
            name,
            url,
            location,
            capabilities,
        })
    }

    /// Also gives whether any test is stored, readable or not. `call` is a call's own transcription
    /// model and number of tracks.
    pub(crate) async fn situation(
        &self,
        plan: MeetingPlan,
        call: Option<(String, usize)>,
    ) -> Result<(Situation, bool)> {
        let (settings, stored) = (self.refresh().await?, self.store.record(RECORD).await?);
        let run = stored
            .clone()
            .and_then(|stored| serde_json::from_value::<FitRun>(stored).ok())
            .filter(|run| run.format == FIT_FORMAT);
        let configs = Configs::new(self.store.agents().await?);
        let measured =
            run.iter().flat_map(|run| &run.text).map(|measurement| &measurement.model_id);
        let text_models = measured.chain(Agent::LIVE.iter().map(|agent| &configs[*agent].model_id));
        let available: Vec<_> = self
            .speech_parts()
            .into_iter()
            .chain(text_models.filter_map(|id| self.own_text_model(id)))
            .collect();

        let tracks = Track::BOTH
            .iter()
            .filter(|track| Source::from_setting(settings.device(**track)) != Source::None)
            .count();
        let (chosen, tracks) = call.unwrap_or((settings.transcription_model, tracks));
        let covers = |id: &String| {
            id != PARAKEET || chosen_language(&settings.language).is_none_or(Parakeet::covers)
        };
        let installed: Vec<_> = recognisers()
            .map(|spec| spec.id.clone())
            .filter(|id| self.models.is_installed(id) && covers(id))
            .collect();
        let (parakeet, whispers): (Vec<_>, Vec<_>) =
            installed.iter().cloned().partition(|id| id == PARAKEET);
        let transcribers = match chosen.as_str() {
            id if whispers.contains(&chosen) => vec![id.to_owned()],
            id if id == AUTOMATIC || id == PARAKEET || self.providers.check(id, "").is_err() => {
                parakeet.into_iter().chain(whispers.into_iter().take(1)).collect()
            }
            _ => Vec::new(),
        };
        let models = self.paths.models.clone();
        let situation = Situation {
            contention: run.as_ref().map_or(DEFAULT_CONTENTION, |run| run.contention),
            now: crate::now(),
            machine: blocking(move || Ok(machine::describe(&models))).await?,
            fit_for_language: installed.into_iter().rev().collect(),
            run,
            available,
            configs,
            plan,
            tracks,
            transcribers,
        };
        Ok((situation, stored.is_some()))
    }
}
