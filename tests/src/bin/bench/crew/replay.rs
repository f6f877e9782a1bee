use std::collections::HashMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use futures::FutureExt;
use parking_lot::Mutex;
use serde_json::{Value, json};
use sotto_core::Core;
use sotto_protocol::*;
use sotto_tests::{Llama, Sandbox, StandIn, advice};

use super::host::Bench;

type Prompts = Vec<(Timestamp, TextRequest)>;

/// Takes a second, and as the analyst makes a question and an observation of the last two lines.
async fn stand_in(request: TextRequest) -> Result<String> {
    tokio::time::sleep(Duration::from_secs(1)).await;
    let spoken = request.messages[0]
        .content
        .lines()
        .rev()
        .filter(|line| line.starts_with("[L") && line.len() > 80);
    let item = |(line, item_type): (&str, &str)| {
        let words: String = line.split_once("): ").unwrap().1.chars().take(120).collect();
        json!({"item_type": item_type, "text": words, "source_context": words, "rationale": "It bears on what is decided next."})
    };
    let items: Vec<_> = spoken
        .zip(["question", "observation"])
        .filter(|_| request.source == "consolidated_analyst")
        .map(item)
        .collect();
    Ok(json!({"items": items, "operations": [], "signals": []}).to_string())
}

/// Plays the meeting, looped to this many minutes, to the whole live crew on a simulated clock.
fn replay(minutes: f64) -> Prompts {
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_time()
        .start_paused(true)
        .build()
        .unwrap();
    runtime.block_on(async {
        let (bench, meeting) = (
            Bench::new(MeetingType::General, |request| stand_in(request).boxed()),
            super::ami_meeting(),
        );
        let crew = bench.start(&Agent::LIVE, None, Vec::new()).await;
        for (index, turn) in meeting.iter().cycle().enumerate() {
            let offset = (index / meeting.len()) as f64 * 2100.0;
            if turn.end + offset > minutes * 60.0 {
                break;
            }
            tokio::time::sleep_until(bench.began + Duration::from_secs_f64(turn.end + offset))
                .await;
            let side = if turn.speaker_id == 1 { Side::Team } else { Side::External };
            crew.hear(
                super::entry(
                    index,
                    turn.speaker_id,
                    turn.start + offset,
                    turn.end + offset,
                    &turn.text,
                ),
                side,
            );
        }
        crew.drain().await;
        std::mem::take(&mut bench.seen.lock().requests)
    })
}

pub fn costs() -> Prompts {
    let (short, long) = (replay(35.0), replay(180.0));
    let total = |prompts: &Prompts| {
        prompts.iter().map(|(_, request)| request.prompt_bytes()).sum::<usize>() as f64
    };
    let (mut previous, mut repeated) = (HashMap::new(), 0);
    for (_, request) in &short {
        let text = request.system.clone() + &request.messages[0].content;
        let before = previous.insert(request.source, text.clone()).unwrap_or_default();
        repeated += before.bytes().zip(text.bytes()).take_while(|(a, b)| a == b).count();
    }
    println!(
        "Prompt text that repeats that agent's previous prompt: {:.0}% of {} requests",
        100.0 * repeated as f64 / total(&short),
        short.len()
    );
    let (early, late) = (total(&short) / 35e3, total(&long) / 180e3);
    println!(
        "Prompt text a minute: {early:.1} kB over 35 minutes, {late:.1} kB over 3 hours, ratio {:.2}",
        late / early
    );
    short
}

/// In real time, through the real pipeline, database and HTTP client.
pub async fn objection_delay() {
    let (sandbox, asked) = (Sandbox::default(), Arc::new(Mutex::new(None)));
    let first = asked.clone();
    let server = StandIn::start(move |request| {
        if request.json["messages"].to_string().contains("too expensive") {
            first.lock().get_or_insert(Instant::now());
        }
        advice(request)
    })
    .await;
    sandbox.sotto(&["endpoint", "add", "own", &server.url]);
    sandbox.sotto(&["config", "set", "agents.objection_handler.model", "endpoint:own:adviser"]);
    let core = Core::open(sandbox.options()).await.unwrap();
    let mut events = core.subscribe();
    core.handle(StartSample { speed: Some(2.0) }).await.unwrap();
    while !matches!(events.recv().await.unwrap().event, Event::EntryAdded { entry, .. } if entry.text.contains("too expensive"))
    {
    }
    let saved = Instant::now();
    let delay = sotto_tests::eventually("the request", async || *asked.lock()).await - saved;
    println!(
        "From saved pushback to the objection request reaching the server: {} ms",
        delay.as_millis()
    );
    core.handle(EndCall { briefing: false }).await.unwrap();
    core.settle().await;
}

/// Sends three minutes of the replay's prompts to llama-server in order; the first fills its cache.
pub async fn cache_hits(prompts: &Prompts) {
    let llama = Llama::start(8192).await;
    let client = reqwest::Client::builder().no_proxy().build().unwrap();
    let (mut cached, mut all) = (0.0, 0.0);
    for (time, request) in prompts.iter().filter(|(time, _)| (120_000..300_000).contains(time)) {
        let body = json!({"max_tokens": 1, "messages": [{"role": "system", "content": request.system}, request.messages[0]]});
        let reply: Value = client
            .post(format!("{}/v1/chat/completions", llama.url))
            .json(&body)
            .send()
            .await
            .unwrap()
            .json()
            .await
            .unwrap();
        if *time >= 180_000 {
            cached += reply["timings"]["cache_n"].as_f64().unwrap();
            all += reply["usage"]["prompt_tokens"].as_f64().unwrap();
        }
    }
    println!(
        "Prompt tokens that llama-server took from its cache: {:.0}% of {all}",
        100.0 * cached / all
    );
}
