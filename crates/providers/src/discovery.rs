//! Model servers on this machine, and asking Ollama for a model.

use std::time::Duration;

use reqwest::Method;
use serde_json::json;
use sotto_protocol::*;

use crate::catalogue::served_models;
use crate::failure::{accepted, within};
use crate::routes::Route;
use crate::{Providers, parse_url, text};

/// Each kind of server, by the name its endpoint gets, and the port that it usually has.
pub(crate) const USUAL_PORTS: [(&str, u16); 5] = [
    ("ollama", 11434),
    ("lm-studio", 1234),
    ("llama-cpp", 9931),
    ("llama-cpp-8080", 8080),
    ("vllm", 8000),
];
const SOURCE: &str = "model_listing";

impl Providers {
    /// Whatever else listens on those ports is left out.
    pub async fn find_servers(&self) -> Vec<FoundServer> {
        let look = async |(name, port): &(&str, u16)| {
            let base = parse_url(&format!("127.0.0.1:{port}")).ok()?;
            let endpoint = Endpoint { name: (*name).into(), url: base.to_string() };
            let route =
                Route::to(Provider::Endpoint(endpoint.name.clone()), base, Location::Device);
            let pass = self.gate.admit(&route, SOURCE, None).ok()?;
            let (models, is_ollama) =
                within(Duration::from_secs(3), &route, served_models(&pass)).await.ok()?;
            let local =
                models.into_iter().filter(|(_, forwarded)| !forwarded).map(|(name, _)| name);
            Some(FoundServer { endpoint, models: local.collect(), is_ollama })
        };
        let looking: Vec<_> = self.local_ports.iter().map(look).collect();
        futures::future::join_all(looking).await.into_iter().flatten().collect()
    }

    /// `progress` is told the bytes done and in all of the part being fetched.
    pub async fn pull(
        &self,
        endpoint: &str,
        model: &str,
        progress: impl Fn(u64, u64),
    ) -> Result<()> {
        let route = self
            .with_key(self.provider_route(&Provider::Endpoint(endpoint.into()))?, SOURCE)
            .await?;
        let pass = self.gate.admit(&route, SOURCE, None)?;
        let request =
            pass.request(Method::POST, route.native_url("api/pull")).json(&json!({"model": model}));
        let (response, mut succeeded) =
            (accepted(&pass, pass.send(request, 0).await?).await?, false);
        let follow = |event: &serde_json::Value| {
            succeeded = event["status"] == "success";
            event["completed"]
                .as_u64()
                .zip(event["total"].as_u64())
                .inspect(|(done, all)| progress(*done, *all));
        };
        text::read_events(&pass, response, usize::MAX, follow).await?;
        succeeded.then_some(()).ok_or_else(|| {
            Error::new(ErrorCode::ApiError, format!("Ollama stopped before it had {model}."))
                .remedy("Try again; it carries on where it stopped.")
        })
    }
}
