//! Names are resolved by the tests themselves, and only ever to loopback.

use std::sync::Arc;

use parking_lot::Mutex;
use sotto_core::{Core, Options};
use sotto_protocol::*;
use sotto_providers::Lookup;
use sotto_tests::*;

use crate::providers::{Client, clouds_at, endless, ollama};
use crate::{play, set};

#[tokio::test(flavor = "multi_thread")]
async fn with_cloud_models_everywhere_a_whole_call_resolves_no_name_and_opens_no_connection() {
    let (sandbox, cloud, resolved) =
        (Sandbox::default(), StandIn::start(advice).await, Arc::new(Mutex::new(Vec::new())));
    let names = resolved.clone();
    let lookup: Lookup = Arc::new(move |name| {
        names.lock().push(name.to_owned());
        vec![[127, 0, 0, 1].into()]
    });
    // Private by its spelling, so that no proxy is consulted; it is still a cloud to the gate.
    let (mut network, keys) = clouds_at(&format!("http://cloud.localhost:{}", cloud.port));
    network.lookup = Some(lookup);
    sotto_core::start_logging(&sandbox.paths);
    let core = Core::open(Options { network, keys, ..sandbox.options() }).await.unwrap();
    for (key, value) in [
        ("agents.all.model", "gpt-5.6-terra"),
        ("agents.objection_handler.model", "claude-haiku-5-5"),
        ("agents.all.interval_seconds", "5"),
        ("agents.audio_gateway.model", "gemini-3.5-transcribe-live"),
        ("transcription_model", "gpt-transcribe"),
        ("ask_model", "gemini-3.7-flash"),
    ] {
        set(&core, key, value).await;
    }
    let meeting_id = play(&core, sandbox.excerpt(Track::System, 5.0..32.0), 4.0).await;
    let agents = eventually("activity", async || {
        Some(core.handle(GetSnapshot {}).await.unwrap().agents).filter(|agents| !agents.is_empty())
    })
    .await;
    assert!(agents.values().all(|agent| agent.hindrance == Some(Hindrance::PrivacyFirst)));
    core.settle().await;
    let refusals = [
        core.handle(Ask { meeting_id, question: "Price?".into() }).await.unwrap_err(),
        core.handle(Chat {
            meeting_ids: vec![meeting_id],
            messages: vec![Message::user("Price?")],
        })
        .await
        .unwrap_err(),
        core.handle(Analyze { meeting_id }).await.unwrap_err(),
        core.handle(GenerateBriefing { meeting_id, language: None }).await.unwrap_err(),
        core.handle(TestConnection { provider: Provider::Cloud(Cloud::Openai) }).await.unwrap_err(),
    ];
    core.handle(ListModels {}).await.unwrap();

    assert!(refusals.iter().all(|error| error.code == ErrorCode::PrivacyFirst
        && error.remedy.starts_with("Choose a self-hosted")));
    assert!(
        refusals[0].message.contains("Ask") && refusals[0].message.contains("gemini-3.7-flash")
    );
    assert_eq!((resolved.lock().len(), cloud.connections()), (0, 0));
    assert!(
        core.handle(GetUsage { meeting_id: Some(meeting_id) }).await.unwrap().transfers.is_empty()
    );
    assert!(
        core.handle(GetMeeting { id: meeting_id }).await.unwrap().entries[1]
            .text
            .contains("too expensive")
    );

    // The same observers do see a request once it is allowed, and it leaves nothing in the log.
    set(&core, "privacy_first", "false").await;
    assert!(!core.handle(Analyze { meeting_id }).await.unwrap().is_empty());
    assert_eq!(
        (resolved.lock().clone(), cloud.connections()),
        (vec!["cloud.localhost".to_owned()], 1)
    );
    let logs: String = std::fs::read_dir(sandbox.paths.home.join("logs"))
        .unwrap()
        .map(|file| std::fs::read_to_string(file.unwrap().path()).unwrap())
        .collect();
    assert!(
        logs.contains("a call started")
            && ["sk-very", "expensive", "deliveries", "Price"]
                .iter()
                .all(|secret| !logs.contains(secret))
    );
}

#[tokio::test]
async fn ollama_models_that_forward_to_a_cloud_are_refused_before_any_text_is_sent() {
    let client = Client::of(StandIn::start(ollama).await);
    client.providers.set_privacy_first(true);
    assert_eq!(
        client.ask("endpoint:own:big:120b-Cloud").await.unwrap_err().code,
        ErrorCode::PrivacyFirst
    );
    assert_eq!(client.server.connections(), 0);
    assert_eq!(
        client.ask("endpoint:own:innocent").await.unwrap_err().code,
        ErrorCode::PrivacyFirst
    );
    assert!(
        client.server.received("/api/chat").is_empty()
            && client.server.received("/api/show").is_empty()
    );
    client.ask("endpoint:own:qwen:7b").await.unwrap();

    client.providers.set_privacy_first(false);
    client.ask("endpoint:own:innocent").await.unwrap();
    assert_eq!(
        client.book.1.lock().iter().map(|sent| sent.location).collect::<Vec<_>>(),
        [Location::Device, Location::Cloud]
    );
}

#[tokio::test]
async fn the_switch_cuts_a_cloud_request_that_is_under_way() {
    let client = Client::of(StandIn::start(|_| Some(endless())).await);
    let switch = async {
        eventually("the request", async || client.server.received("chat").pop()).await;
        client.providers.set_privacy_first(true);
    };
    assert_eq!(
        tokio::join!(client.ask("gpt-5.6-luna"), switch).0.unwrap_err().code,
        ErrorCode::PrivacyFirst
    );
    assert_eq!(client.book.1.lock().len(), 1);
}

#[tokio::test]
async fn moving_an_endpoint_off_the_network_is_refused_or_must_be_confirmed() {
    let sandbox = Sandbox::default();
    let core = Core::open(sandbox.options()).await.unwrap();
    let save = async |url: &str, confirmed| {
        let endpoint = Endpoint { name: "Box".into(), url: url.into() };
        core.handle(SaveEndpoint { endpoint, confirmed })
            .await
            .map(drop)
            .map_err(|error| error.code)
    };
    assert_eq!(save("localhost:1", false).await, Ok(()));
    assert_eq!(save("https://models.example", true).await, Err(ErrorCode::PrivacyFirst));
    set(&core, "privacy_first", "false").await;
    assert_eq!(save("https://models.example", false).await, Err(ErrorCode::Unconfirmed));
    assert_eq!(save("https://models.example", true).await, Ok(()));
}

#[tokio::test(flavor = "multi_thread")]
async fn an_own_server_is_never_reached_through_a_proxy() {
    let (mut sandbox, model, proxy) =
        (Sandbox::default(), StandIn::start(advice).await, StandIn::start(|_| None).await);
    ["http_proxy", "HTTP_PROXY", "ALL_PROXY"]
        .into_iter()
        .for_each(|name| sandbox.set_variable(name, &proxy.url));
    assert_eq!(sandbox.sotto(&["endpoint", "add", "own", &model.url]), "endpoint:own:adviser\n");
    assert_eq!(proxy.connections(), 0);
}
