//! Endpoints, keys, and the models that they offer.

use sotto_protocol::*;
use sotto_providers::registry::CLOUD;
use sotto_providers::{Keys, locate, parse_url};

use crate::Core;
use crate::speech::recognisers;

impl Core {
    async fn all_providers(&self) -> Result<Vec<Provider>> {
        let managed = (!self.refresh().await?.managed_model.is_empty())
            .then(|| Provider::Endpoint(MANAGED.into()));
        let endpoints = self
            .store
            .endpoints()
            .await?
            .into_iter()
            .map(|endpoint| Provider::Endpoint(endpoint.name));
        Ok(managed
            .into_iter()
            .chain(endpoints)
            .chain(Cloud::ALL.iter().copied().map(Provider::Cloud))
            .collect())
    }
}

fn on_device() -> impl Iterator<Item = ModelChoice> {
    let choice = |id: &str, name: &str, capability| ModelChoice {
        id: id.into(),
        name: name.into(),
        group: "This device".into(),
        location: Location::Device,
        capabilities: vec![capability],
        recommended_for: Vec::new(),
        recommended_for_transcription: false,
        gone: false,
    };
    let fixed = [
        choice(AUTOMATIC, "Automatic", Capability::BatchAudio),
        choice(LOCAL_CAPTIONS, "Parakeet", Capability::LiveAudio),
    ];
    fixed.into_iter().chain(
        recognisers().map(move |model| choice(&model.id, &model.name, Capability::BatchAudio)),
    )
}

impl Handle<ListModels> for Core {
    async fn handle(&self, _: ListModels) -> Result<Vec<ModelChoice>> {
        let (mut choices, fit) =
            (self.model_choices(true).await?, self.handle(GetFit { contention: None }).await?);
        for choice in &mut choices {
            let roles = fit
                .text
                .iter()
                .filter(|model| model.model_id == choice.id)
                .flat_map(|model| &model.result)
                .flat_map(|fit| &fit.roles);
            choice
                .recommended_for
                .extend(roles.filter(|role| role.fastest || role.largest).map(|role| role.agent));
            if fit.speech.iter().any(|part| {
                part.model_id == choice.id && part.result.as_ref().is_ok_and(|fit| fit.recommended)
            }) {
                choice.recommended_for_transcription = true;
                choice.recommended_for.push(Agent::AudioGateway);
            }
        }
        Ok(choices)
    }
}

impl Core {
    pub(crate) async fn model_choices(&self, ask_clouds: bool) -> Result<Vec<ModelChoice>> {
        let mut providers = self.all_providers().await?;
        providers.retain(|provider| ask_clouds || matches!(provider, Provider::Endpoint(_)));
        let listings = futures::future::join_all(
            providers.iter().map(|provider| self.providers.list_models(provider)),
        )
        .await;
        let answered: Vec<_> = providers
            .iter()
            .zip(&listings)
            .filter(|(_, listing)| listing.is_ok())
            .map(|(provider, _)| provider.name())
            .collect();
        let mut choices: Vec<_> =
            on_device().chain(listings.iter().flatten().flatten().cloned()).collect();

        // The registry's models and those in use are offered even if their provider is silent.
        let settings = self.store.settings().await?;
        let in_use = self.store.agents().await?.into_iter().map(|config| config.model_id);
        let in_use = in_use.chain([
            settings.ask_model,
            settings.summary_model,
            settings.review_model,
            settings.review_summary_model,
            settings.transcription_model,
        ]);
        for id in CLOUD.models.iter().map(|model| model.id.clone()).chain(in_use) {
            if !choices.iter().any(|choice| choice.id == id)
                && let Some(choice) = self.providers.describe(&id)
            {
                choices.push(ModelChoice {
                    gone: answered.contains(&choice.group.as_str()),
                    ..choice
                });
            }
        }
        choices.sort_by_key(|choice| {
            (
                choice.location == Location::Cloud,
                choice.id.starts_with("endpoint:"),
                choice.group.clone(),
            )
        });
        Ok(choices)
    }
}

impl Handle<ListConnections> for Core {
    async fn handle(&self, _: ListConnections) -> Result<Connections> {
        let (keys, mut connections) = (self.providers.keys(), Vec::new());
        for provider in
            self.all_providers().await?.into_iter().filter(|provider| provider.name() != MANAGED)
        {
            let (url, location) = self.providers.connection_url(&provider)?;
            let key = keys.get(&provider).await.map(|(_, source)| source);
            connections.push(Connection {
                key_variable: Keys::variable(&provider),
                provider,
                url,
                location,
                key,
            });
        }
        Ok(Connections { connections, keyring_available: keys.keyring_available().await })
    }
}

impl Handle<SaveEndpoint> for Core {
    async fn handle(&self, SaveEndpoint { endpoint, confirmed }: SaveEndpoint) -> Result<Endpoint> {
        let name = endpoint.name.split_whitespace().collect::<Vec<_>>().join("-").to_lowercase();
        if !(1..=40).contains(&name.len())
            || !name.chars().all(|c| c.is_ascii_alphanumeric() || matches!(c, '-' | '_'))
        {
            return Err(Error::invalid(
                "An endpoint's name is 1 to 40 letters, digits, hyphens and underscores.",
            ));
        }
        if name == MANAGED {
            return Err(Error::invalid("That name is kept for the model that Sotto runs itself."));
        }
        let url = parse_url(&endpoint.url)?;
        let privacy_first = self.refresh().await?.privacy_first;
        let was_private = self
            .providers
            .connection_url(&Provider::Endpoint(name.clone()))
            .is_ok_and(|(_, location)| location != Location::Cloud);
        // Agents that were given this endpoint would start sending meetings somewhere new.
        if was_private && locate(&url) == Location::Cloud && (privacy_first || !confirmed) {
            let message = format!(
                "That would move {name} outside your network, and the agents that use it would send meeting text there."
            );
            return Err(match privacy_first {
                true => Error::new(ErrorCode::PrivacyFirst, message)
                    .remedy("Keep it on your network, or turn Privacy First off."),
                false => Error::new(ErrorCode::Unconfirmed, message),
            });
        }
        let endpoint = Endpoint { name, url: url.into() };
        self.store.save_endpoint(&endpoint).await?;
        self.refresh().await.map(|_| endpoint)
    }
}

impl Handle<RemoveEndpoint> for Core {
    async fn handle(&self, RemoveEndpoint { name }: RemoveEndpoint) -> Result<()> {
        let provider = Provider::Endpoint(name.to_lowercase());
        self.providers.connection_url(&provider)?;
        // A later endpoint of the same name must not be sent this one's key.
        if let Some((_, KeySource::Keyring)) = self.providers.keys().get(&provider).await {
            self.providers.keys().set(&provider, "").await?;
        }
        self.store.remove_endpoint(provider.name()).await?;
        self.refresh().await.map(drop)
    }
}

impl Handle<SetKey> for Core {
    async fn handle(&self, SetKey { provider, key }: SetKey) -> Result<()> {
        self.providers.keys().set(&provider, &key).await
    }
}

impl Handle<TestConnection> for Core {
    async fn handle(&self, TestConnection { provider }: TestConnection) -> Result<Vec<String>> {
        self.refresh().await?;
        Ok(self.providers.list_models(&provider).await?.into_iter().map(|model| model.id).collect())
    }
}
