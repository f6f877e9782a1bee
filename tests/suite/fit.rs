//! Local Fit, the model that Sotto runs itself, and admission at the start of a call.

use std::process::Command;
use std::time::Duration;

use axum::Json;
use axum::http::{Method, StatusCode};
use axum::response::IntoResponse;
use serde_json::json;
use sotto_core::{Core, Options};
use sotto_protocol::*;
use sotto_providers::{Download, Network};
use sotto_tests::*;

const MANAGED_MODEL: &str = "endpoint:managed:fit-test";

/// The test model, under a name that no other server on this machine has in its arguments.
fn model_file(sandbox: &Sandbox) -> String {
    let link = sandbox.file("fit-test.gguf");
    std::os::unix::fs::symlink(std::env::var("SOTTO_TEST_MODEL").unwrap(), &link).unwrap();
    link.display().to_string()
}

fn server_of(file: &str) -> Option<String> {
    let found = Command::new("pgrep")
        .args(["-f", &format!("^[^ ]*llama-server --model {file}")])
        .output()
        .unwrap();
    Some(String::from_utf8(found.stdout).unwrap().trim().to_owned()).filter(|id| !id.is_empty())
}

#[tokio::test(flavor = "multi_thread")]
async fn alone_the_wizard_measures_a_managed_model_which_then_serves_a_call_and_dies_with_the_window()
 {
    let mut sandbox = Sandbox::default();
    let (_desktop, file) = (Desktop::start(&mut sandbox), model_file(&sandbox));
    sandbox.sotto(&["config", "set", "first_run_done", "true"]);
    let window = Window::open(&sandbox).await;
    window.press("Find a model").await;
    window.see(".machine", "Cores").await;
    window.enter("Model file", &file).await;
    window.see("main", "fit-test.").await;
    assert_eq!(server_of(&file), None);
    window.inspect("fit-find").await;
    window.press("Run the test").await;
    for stage in ["warming up", "a short request", "a long request"] {
        window.see(".working", stage).await;
    }
    // On two cores, the long request alone can take most of the usual patience.
    for _ in 0..180 {
        if !window.text(".working").await.contains("a long request") {
            break;
        }
        tokio::time::sleep(Duration::from_secs(1)).await;
    }
    window.see(".verdicts", "Usable for").await;
    window.enter("Budget of Objection Handler", "5").await;
    eventually("the budget", async || {
        (sandbox.json(&["fit", "--last", "--json"])["text"][0]["result"]["Ok"]["roles"][1]["budget"]
            == 5)
            .then_some(())
    })
    .await;
    let before = window.text(".verdicts").await;
    window.script("const s = document.querySelector('[type=range]'); s.value = 1; s.dispatchEvent(new Event('input', {bubbles: true})); s.scrollIntoView()").await;
    eventually("new verdicts", async || (window.text(".verdicts").await != before).then_some(()))
        .await;
    window.inspect("fit-verdicts").await;
    window.script("document.querySelector('[aria-label=Proposal]').scrollIntoView()").await;
    window.inspect("fit-apply").await;
    window.press("Apply these changes").await;
    window.see("[aria-label=Proposal]", "This is how Sotto is set up").await;
    assert_eq!(
        sandbox.sotto(&["config", "get", "agents.brief_arbiter.model"]).trim(),
        MANAGED_MODEL
    );

    window.press("Sotto: home").await;
    window.press("Play a sample meeting").await;
    window.see(".line.mic:not(.caption)", "planning now").await;
    window.press("Pause recording").await;
    window.enter("Ask about this call", "Say yes.").await;
    // The tiny model may ramble for minutes, so its answer is not waited for.
    let core = Core::open(sandbox.options()).await.unwrap();
    eventually("the question to reach the model", async || {
        let usage = core.handle(GetUsage { meeting_id: Some(1) }).await.unwrap();
        usage.transfers.iter().any(|sent| sent.source == "ask").then_some(())
    })
    .await;
    assert!(server_of(&file).is_some());
    drop(window);
    eventually("the server to end", async || server_of(&file).is_none().then_some(())).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn the_managed_server_wants_its_key_restarts_after_a_crash_and_unloads_when_idle() {
    let sandbox = Sandbox::without_models();
    let (file, network) = (
        model_file(&sandbox),
        Network { unload_after: Duration::from_secs(3), ..Network::default() },
    );
    let providers = sotto_providers::Providers::new(network, sotto_providers::Keys::fixed([]));
    providers.set_managed_model(Some(file.clone().into()));
    assert!(providers.context(MANAGED_MODEL).await.unwrap() >= 8192);
    let first = server_of(&file).unwrap();
    let arguments = std::fs::read_to_string(format!("/proc/{first}/cmdline")).unwrap();
    let port = arguments.split('\0').skip_while(|word| *word != "--port").nth(1).unwrap();
    let stranger = reqwest::Client::builder()
        .no_proxy()
        .build()
        .unwrap()
        .post(format!("http://127.0.0.1:{port}/v1/chat/completions"));
    assert_eq!(stranger.json(&json!({})).send().await.unwrap().status(), 401);

    Command::new("kill").args(["-KILL", &first]).status().unwrap();
    eventually("a new server", async || providers.context(MANAGED_MODEL).await.ok()).await;
    assert_ne!(server_of(&file).unwrap(), first);
    eventually("the server to unload", async || server_of(&file).is_none().then_some(())).await;

    std::fs::write(sandbox.file("torn.gguf"), b"GGUF and no more").unwrap();
    providers.set_managed_model(Some(sandbox.file("torn.gguf")));
    assert!(
        providers
            .context("endpoint:managed:torn")
            .await
            .unwrap_err()
            .message
            .contains("could not load")
    );
    assert!(
        sandbox
            .attempt(&["config", "set", "managed_model", &sample(Track::Mic)])
            .2
            .contains("not a GGUF")
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn a_bad_server_fails_only_its_row_and_a_bad_clip_or_cancelling_keeps_the_last_result() {
    let (sandbox, good) =
        (Sandbox::with_models(&["local-whisper-base"]), StandIn::start(advice).await);
    sandbox.sotto(&["endpoint", "add", "good", &good.url]);
    sandbox.sotto(&["endpoint", "add", "dead", &format!("127.0.0.1:{}", free_port())]);
    sandbox.sotto(&["config", "set", "agents.synthesizer.model", "endpoint:dead:adviser"]);
    let table = sandbox.sotto(&["fit"]);
    assert!(
        ["Whisper base", "Keeps up", "Failed.", "could not be reached", "Proposal"]
            .iter()
            .all(|words| table.contains(words)),
        "{table}"
    );
    let asked: Vec<_> = good
        .received("chat")
        .iter()
        .map(|request| request.json["messages"][1]["content"].as_str().unwrap().to_owned())
        .collect();
    let opening = |prompt: &String| prompt.split("[L1]").nth(1).unwrap()[..40].to_owned();
    assert!(
        asked.len() == 3 && opening(&asked[0]) != opening(&asked[1]) && asked[2].contains("[L50]"),
        "{asked:#?}"
    );

    let measured = || sandbox.json(&["fit", "--last", "--json"])["measured_at"].as_i64().unwrap();
    let (first, silence) = (measured(), sandbox.wav("silence.wav", &[0.0; 80_000]));
    for (clip, cause) in
        [(silence, "Nobody speaks"), (sandbox.excerpt(Track::Mic, 1.0..3.0), "only 2.0 s")]
    {
        assert!(sandbox.attempt(&["fit", "--clip", &clip]).2.contains(cause));
    }
    let hanging = StandIn::start(|request| {
        if request.path.contains("chat") {
            Some(crate::providers::endless())
        } else {
            advice(request)
        }
    })
    .await;
    sandbox.sotto(&["endpoint", "add", "dead", &hanging.url]);
    let core = Core::open(sandbox.options()).await.unwrap();
    let cancel = async {
        eventually("the request", async || hanging.received("chat").pop()).await;
        core.handle(CancelFit {}).await.unwrap();
    };
    let (cancelled, ()) =
        tokio::join!(core.handle(MeasureFit { clip: Clip::BuiltIn, contention: None }), cancel);
    assert_eq!((cancelled.unwrap_err().code, measured()), (ErrorCode::Cancelled, first));

    let budgets = [(Agent::ConsolidatedAnalyst, 60), (Agent::Synthesizer, 181)].into();
    assert!(
        core.handle(SetBudgets { model_id: "endpoint:good:adviser".into(), budgets })
            .await
            .is_err()
    );
    assert!(
        core.handle(ListAgents {})
            .await
            .unwrap()
            .iter()
            .all(|config| config.model_intervals.is_empty())
    );
    let choices = core.handle(ListModels {}).await.unwrap();
    assert!(choices.iter().any(|model| model.id == "endpoint:good:adviser"
        && model.recommended_for.contains(&Agent::ObjectionHandler)));
}

#[tokio::test(flavor = "multi_thread")]
async fn a_call_consults_admission_and_records_whatever_the_verdict() {
    let sandbox = Sandbox::with_models(&["local-whisper-base"]);
    let narrow = StandIn::start(|request| match request.path.as_str() {
        "/props" => {
            Some(Json(json!({"default_generation_settings": {"n_ctx": 2400}})).into_response())
        }
        _ => advice(request),
    })
    .await;
    let call = ["listen", "--system", &sandbox.excerpt(Track::System, 5.0..15.0), "--speed", "8"];
    assert!(sandbox.attempt(&call).2.contains("It is not known what fits"));
    sandbox.sotto(&["endpoint", "add", "narrow", &narrow.url]);
    sandbox.sotto(&[
        "config",
        "set",
        "agents.consolidated_analyst.model",
        "endpoint:narrow:adviser",
    ]);
    sandbox.sotto(&["fit"]);
    let (code, out, errors) = sandbox.attempt(&call);
    assert!(
        code == 0 && errors.contains("asks more than this machine") && errors.contains("has 2400"),
        "{errors}"
    );
    assert!(out.contains("two new depots") && sandbox.meeting(2)["seconds"] == 10.0);
}

#[tokio::test(flavor = "multi_thread")]
async fn servers_are_found_on_the_ports_given_and_ollama_is_asked_to_pull() {
    let ollama = StandIn::start(|request| {
        Some(match request.path.as_str() {
            "/api/version" => Json(json!({"version": "0.33.0"})).into_response(),
            "/api/tags" => Json(json!({"models": [{"name": "small:1b"}]})).into_response(),
            "/api/pull" => {
                let last = if request.json["model"] == "good" {
                    json!({"status": "success"})
                } else {
                    json!({"error": "file does not exist"})
                };
                (
                    [("content-type", "application/x-ndjson")],
                    format!(
                        "{}\n{last}\n",
                        json!({"status": "pulling", "total": 2000, "completed": 500})
                    ),
                )
                    .into_response()
            }
            _ => return None,
        })
    })
    .await;
    let (sandbox, website) =
        (Sandbox::without_models(), StandIn::start(|_| Some("<html>".into_response())).await);
    let network = Network {
        local_ports: vec![
            ("ollama", ollama.port),
            ("vllm", website.port),
            ("lm-studio", free_port()),
        ],
        ..Network::default()
    };
    let core = Core::open(Options { network, ..sandbox.options() }).await.unwrap();
    let [found] = &core.handle(FindServers {}).await.unwrap()[..] else {
        panic!("not exactly one server")
    };
    assert!(found.is_ollama && found.models == ["small:1b"]);
    let (mut events, pull) = (core.subscribe(), |model: &str| {
        core.handle(PullModel { endpoint: found.endpoint.clone(), model: model.into() })
    });
    pull("good").await.unwrap();
    assert!(std::iter::from_fn(|| events.try_recv().ok()).any(|sent| matches!(
        sent.event,
        Event::FitProgress { progress: Some(Progress { step: 50, total: 200, .. }) }
    )));
    assert!(pull("bad").await.unwrap_err().message.contains("does not exist"));
}

#[tokio::test]
async fn a_text_model_is_fetched_at_the_hubs_current_commit_and_checked_against_its_hash() {
    const HASH_OF_ABC: &str = "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad";
    let redirect = async |method: Method| {
        assert_eq!(method, Method::HEAD);
        (
            StatusCode::FOUND,
            [
                ("location", "/cdn"),
                ("x-repo-commit", "c0ffee"),
                ("x-linked-etag", HASH_OF_ABC),
                ("x-linked-size", "3"),
            ],
        )
    };
    let routes = axum::Router::new()
        .route("/maker/{model}/resolve/main/m.gguf", axum::routing::any(redirect));
    let hub = StandIn::with_routes(routes, |request| {
        request
            .path
            .contains("c0ffee")
            .then(|| if request.path.contains("whole") { "abc" } else { "abd" }.into_response())
    })
    .await;
    let (sandbox, download) =
        (Sandbox::without_models(), Download::new(&hub.url, PATIENCE).unwrap());
    let target = sandbox.file("text/m.gguf");
    assert!(
        download
            .latest("maker/altered", "m.gguf", &target, |_, _| {})
            .await
            .unwrap_err()
            .message
            .contains("checksum")
            && !target.exists()
    );
    download.latest("maker/whole", "m.gguf", &target, |_, _| {}).await.unwrap();
    assert_eq!(std::fs::read(target).unwrap(), b"abc");
}
