//! API keys. They live in the system keyring or the environment, and never in a file of ours.

use std::collections::HashMap;

use parking_lot::Mutex;
use sotto_protocol::{Cloud, Context, Error, ErrorCode, KeySource, Provider, Result};

type Found = Option<(String, KeySource)>;

#[derive(Default)]
pub struct Keys {
    /// Spares the keyring, which may ask the user each time it is opened.
    known: Mutex<HashMap<Provider, Found>>,
    /// Only `known` is consulted.
    detached: bool,
}

impl Keys {
    /// Exactly these keys, with neither keyring nor environment behind them.
    pub fn fixed(keys: impl IntoIterator<Item = (Provider, String)>) -> Self {
        let known =
            keys.into_iter().map(|(provider, key)| (provider, Some((key, KeySource::Environment))));
        Self { known: Mutex::new(known.collect()), detached: true }
    }

    pub fn variable(provider: &Provider) -> String {
        match provider {
            Provider::Cloud(Cloud::Openai) => "OPENAI_API_KEY".into(),
            Provider::Cloud(Cloud::Google) => "GEMINI_API_KEY".into(),
            Provider::Cloud(Cloud::Anthropic) => "ANTHROPIC_API_KEY".into(),
            Provider::Endpoint(name) => {
                format!("SOTTO_KEY_{}", name.to_uppercase().replace('-', "_"))
            }
        }
    }

    pub async fn keyring_available(&self) -> bool {
        !self.detached && blocking(|| keyring::Entry::store_status().is_ok()).await
    }

    pub async fn get(&self, provider: &Provider) -> Found {
        if let Some(known) = self.known.lock().get(provider) {
            return known.clone();
        }
        if self.detached {
            return None;
        }
        let variable = Self::variable(provider);
        let from_environment = std::env::var(&variable).ok().filter(|key| !key.trim().is_empty());
        let found = match blocking(move || keyring::Entry::new("sotto", &variable)?.get_password())
            .await
        {
            Ok(key) => Some((key, KeySource::Keyring)),
            Err(_) => from_environment.map(|key| (key.trim().to_owned(), KeySource::Environment)),
        };
        self.known.lock().insert(provider.clone(), found.clone());
        found
    }

    /// An empty key removes the stored one.
    pub async fn set(&self, provider: &Provider, key: &str) -> Result<()> {
        let (variable, key) = (Self::variable(provider), key.trim().to_owned());
        if !key.bytes().all(|byte| byte.is_ascii_graphic()) {
            return Err(Error::invalid("A key has no spaces, line breaks or accents.")
                .remedy("Copy it again."));
        }
        if !self.keyring_available().await {
            return Err(Error::new(
                ErrorCode::SetupRequired,
                "This system has no keyring, and Sotto never keeps a key in a file.",
            )
            .remedy(format!("Set the environment variable {variable} before starting Sotto.")));
        }
        let saved = blocking(move || {
            let entry = keyring::Entry::new("sotto", &variable)?;
            match if key.is_empty() { entry.delete_credential() } else { entry.set_password(&key) }
            {
                Err(keyring::Error::NoEntry) => Ok(()),
                other => other,
            }
        });
        saved.await.context(ErrorCode::Storage, "The keyring refused the key")?;
        self.known.lock().remove(provider);
        Ok(())
    }
}

async fn blocking<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> T {
    tokio::task::spawn_blocking(work)
        .await
        .unwrap_or_else(|panic| std::panic::resume_unwind(panic.into_panic()))
}
