//! Getting a text model: from a server that is there already, or for Sotto to run itself.

use sotto_protocol::*;
use sotto_providers::registry::TEXT;
use sotto_providers::{Download, find_llama_server};

use super::machine;
use crate::{Core, blocking};

impl Handle<FindServers> for Core {
    async fn handle(&self, _: FindServers) -> Result<Vec<FoundServer>> {
        let (known, mut found) =
            (self.store.endpoints().await?, self.providers.find_servers().await);
        for FoundServer { endpoint, .. } in &mut found {
            let same = known
                .iter()
                .find(|known| known.url.replace("localhost", "127.0.0.1") == endpoint.url);
            match same {
                Some(same) => endpoint.clone_from(same),
                None if known.iter().any(|known| known.name == endpoint.name) => {
                    endpoint.name += "-here"
                }
                None => {}
            }
        }
        Ok(found)
    }
}

impl Handle<ListTextModelOffers> for Core {
    async fn handle(&self, _: ListTextModelOffers) -> Result<TextModelOffers> {
        let models = self.paths.models.clone();
        let memory = blocking(move || Ok(machine::describe(&models).memory_bytes)).await?;
        let offers =
            TEXT.iter().rev().filter(|offer| offer.machine_bytes <= memory).cloned().collect();
        Ok(TextModelOffers { offers, program_missing: find_llama_server().err() })
    }
}

impl Core {
    fn show_download(&self, name: &str, done: u64, all: u64) {
        self.show_fit_progress(
            format!("Downloading {name}, {}", byte_size(all)),
            (200 * done / all.max(1)) as usize,
            200,
        );
    }
}

impl Handle<PullModel> for Core {
    async fn handle(&self, PullModel { endpoint, model }: PullModel) -> Result<()> {
        let name = self.handle(SaveEndpoint { endpoint, confirmed: false }).await?.name;
        self.as_fit_task(|_| {
            self.show_fit_progress(format!("Asking Ollama for {model}"), 0, 1);
            self.providers.pull(&name, &model, |done, all| self.show_download(&model, done, all))
        })
        .await
    }
}

impl Handle<DownloadTextModel> for Core {
    async fn handle(&self, DownloadTextModel { name }: DownloadTextModel) -> Result<()> {
        let offer =
            TEXT.iter().find(|offer| offer.name.eq_ignore_ascii_case(&name)).ok_or_else(|| {
                let names: Vec<_> = TEXT.iter().map(|offer| offer.name.as_str()).collect();
                Error::invalid(format!("\"{name}\" is not a model that Sotto offers."))
                    .remedy(format!("There are {}.", names.join(", ")))
            })?;
        let path = self.paths.models.join("text").join(&offer.file);
        if !path.exists() {
            self.as_fit_task(|_| async {
                self.show_download(&offer.name, 0, offer.about_bytes);
                Download::from_hub()?
                    .latest(&offer.repository, &offer.file, &path, |done, all| {
                        self.show_download(&offer.name, done, all)
                    })
                    .await
            })
            .await?;
        }
        self.handle(SetSetting { key: "managed_model".into(), value: path.display().to_string() })
            .await
    }
}
