//! The agents inside real calls.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use sotto_core::Core;
use sotto_protocol::*;
use sotto_tests::*;

fn assign(sandbox: &Sandbox, url: &str) -> String {
    let model_id = sandbox.sotto(&["endpoint", "add", "own", url]).trim().to_owned();
    for key in ["agents.all.model", "ask_model"] {
        sandbox.sotto(&["config", "set", key, &model_id]);
    }
    model_id
}

#[tokio::test(flavor = "multi_thread")]
async fn alone_the_analyst_runs_on_a_real_llama_server_which_accepts_every_agents_request() {
    let (sandbox, llama, scripted) =
        (Sandbox::default(), Llama::start(8192).await, StandIn::start(advice).await);
    assign(&sandbox, &scripted.url);
    sandbox.sotto(&["config", "set", "agents.all.interval_seconds", "5"]);
    std::fs::write(
        sandbox.file("range.csv"),
        "Product,Description\nAcademy,Training for dispatchers\n",
    )
    .unwrap();
    sandbox.sotto(&["offerings", "import", sandbox.file("range.csv").to_str().unwrap()]);
    let core = Core::open(sandbox.options()).await.unwrap();
    core.handle(StartSample { speed: Some(4.0) }).await.unwrap();
    core.settle().await;

    // The tiny model fills a briefing for many minutes, so it only begins each agent's reply.
    let (client, requests) =
        (reqwest::Client::builder().no_proxy().build().unwrap(), scripted.received("chat"));
    for agent in Agent::text_agents() {
        let is_its = |request: &&Received| {
            request.json["response_format"]["json_schema"]["name"] == agent.key()
        };
        let mut body = requests
            .iter()
            .find(is_its)
            .unwrap_or_else(|| panic!("{agent} sent nothing"))
            .json
            .clone();
        (body["max_tokens"], body["stream"], body["stream_options"]) =
            (4.into(), false.into(), serde_json::Value::Null);
        // It is the form of the request that is in question, and reading all of it takes minutes.
        for message in body["messages"].as_array_mut().unwrap() {
            message["content"] = message["content"].as_str().unwrap().lines().next().into();
        }
        let reply = client
            .post(format!("{}/v1/chat/completions", llama.url))
            .json(&body)
            .send()
            .await
            .unwrap();
        let reply: serde_json::Value = reply.json().await.unwrap();
        assert!(reply["choices"][0]["message"]["content"].is_string(), "{agent}: {reply}");
    }

    assign(&sandbox, &llama.url);
    crate::set(&core, "agents.all.model", "").await;
    let mut analyst = core.handle(ListAgents {}).await.unwrap().remove(1);
    (analyst.model_id, analyst.interval_seconds) = ("endpoint:own:smol".into(), None);
    core.handle(SaveAgent { config: Box::new(analyst) }).await.unwrap();
    let id = crate::play(&core, sandbox.excerpt(Track::System, 5.0..32.0), 8.0).await;
    core.settle().await;
    let done = core.handle(GetMeeting { id }).await.unwrap().background.meeting.wrap_up.done;
    assert_eq!((done[0].stage, &done[0].error), (Stage::FinalInsights, &None));
    let usage = core.handle(GetUsage { meeting_id: Some(id) }).await.unwrap();
    assert!(usage.transfers.iter().any(|sent| llama.url.ends_with(&sent.destination)));
}

#[tokio::test(flavor = "multi_thread")]
async fn an_unreachable_endpoint_costs_no_entry_and_analyze_brief_and_ask_make_up_for_it() {
    let (sandbox, model) = (Sandbox::default(), StandIn::start(advice).await);
    assign(&sandbox, &model.url);
    sandbox.sotto(&["endpoint", "add", "own", &format!("127.0.0.1:{}", free_port())]);
    let (code, out, errors) = sandbox.attempt(&["listen", "--sample", "--speed", "8"]);
    assert!(
        code == 0
            && out.contains("by Friday")
            && errors.contains("Check that the server is running"),
        "{errors}"
    );
    assert_eq!(sandbox.meeting(1)["briefing"]["status"], "error");

    assign(&sandbox, &model.url);
    assert!(sandbox.sotto(&["analyze", "1"]).contains("Action item: Send the pilot agreement"));
    assert_eq!(sandbox.sotto(&["analyze", "1", "--json"]), "[]\n");
    let briefing = sandbox.sotto(&["brief", "1", "--language", "fr"]);
    assert!(
        briefing.contains("security report [You]")
            && briefing.contains("The board may object (unverified)")
            && !briefing.contains("hates"),
        "{briefing}"
    );
    assert!(model.received("chat").pop().unwrap().json.to_string().contains("in French"));
    assert!(
        sandbox.sotto(&["ask", "1", "Was it too dear?"]).contains("sign this week (unverified)")
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn the_work_after_a_call_resumes_after_a_crash() {
    let (sandbox, hanging) = (Sandbox::default(), Arc::new(AtomicBool::new(true)));
    let hangs = hanging.clone();
    let is_briefing =
        |request: &Received| request.json["response_format"].to_string().contains("brief_");
    let model = StandIn::start(move |request| {
        if is_briefing(request) && hangs.load(Ordering::SeqCst) {
            Some(crate::providers::endless())
        } else {
            advice(request)
        }
    })
    .await;
    assign(&sandbox, &model.url);
    let mut call = sandbox.listen(&["--sample", "--speed", "8"]);
    // Twice, because progress is repeated while a stage takes long.
    (0..2)
        .for_each(|_| drop(call.wait_for(&["job_progress", "Writing the briefing", "\"step\":5"])));
    drop(call);

    hanging.store(false, Ordering::SeqCst);
    let before = model.received("chat").len();
    sandbox.sotto(&["doctor", "--repair"]);
    assert!(model.received("chat")[before..].iter().all(is_briefing));
    let meeting = sandbox.meeting(1);
    assert!(
        meeting["briefing"]["status"] == "completed" && meeting["wrap_up"]["done"][0]["saved"] == 3,
        "{meeting}"
    );
}
