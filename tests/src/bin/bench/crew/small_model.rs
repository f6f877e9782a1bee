//! What SmolLM2 1.7B makes of the prompts. Its cards are printed, because they need reading.

use std::sync::Arc;
use std::time::Duration;

use futures::FutureExt;
use sotto_protocol::*;
use sotto_providers::{Keys, Ledger, Network, Providers};
use sotto_tests::Llama;

use super::host::Bench;

struct Unrecorded;

impl Ledger for Unrecorded {
    fn sent(&self, _: Transfer) {}

    fn used(&self, _: &str, _: &str, _: Quantities) {}
}

fn sample_meeting() -> Vec<Entry> {
    let lines = include_str!("../../../../../sample/script.tsv")
        .lines()
        .filter(|line| !line.starts_with('#'));
    let entry = |(index, line): (usize, &str)| {
        let time = 6.0 * index as f64;
        super::entry(
            index,
            if line.starts_with("mic") { 1 } else { 2 },
            time,
            time + 5.0,
            line.rsplit('\t').next().unwrap(),
        )
    };
    lines.enumerate().map(entry).collect()
}

/// Runs the agents whose slugs are `named`, or all three if none is.
pub async fn judge(named: &[String]) {
    let llama =
        Llama::serving(&std::env::var("SOTTO_BENCH_MODEL").expect("run scripts/bench"), 4096).await;
    let providers = Arc::new(Providers::new(Network::default(), Keys::fixed([])));
    providers.set_endpoints(vec![Endpoint { name: "own".into(), url: llama.url.clone() }]);
    let ami: Vec<_> = super::ami_meeting()
        .into_iter()
        .filter(|turn| (1500.0..1560.0).contains(&turn.end))
        .collect();
    let (mut requests, mut valid, mut cards) = (0, 0, Vec::new());
    let agents: Vec<_> = named.iter().filter_map(|slug| slug.parse().ok()).collect();
    let all = vec![Agent::ObjectionHandler, Agent::StrategicSignals, Agent::ConsolidatedAnalyst];
    for agent in if agents.is_empty() { all } else { agents } {
        for (name, meeting_type, entries) in [
            ("sample", MeetingType::ClientSales, sample_meeting()),
            ("AMI", MeetingType::General, ami.clone()),
        ] {
            let providers = providers.clone();
            let bench = Bench::new(meeting_type, move |request| {
                let providers = providers.clone();
                async move { providers.complete(&request, &Unrecorded, &Default::default()).await }
                    .boxed()
            });
            let crew = bench.start(&[agent], Some(1), entries).await;
            while bench.seen.lock().activity.get(&agent).is_none_or(|activity| activity.runs == 0) {
                tokio::time::sleep(Duration::from_millis(100)).await;
            }
            crew.stop();
            let seen = bench.seen.lock();
            requests += seen.requests.len();
            valid += usize::from(seen.activity[&agent].errors == 0);
            println!(
                "\n{} on the {name} meeting, {} s",
                agent.name(),
                bench.began.elapsed().as_secs()
            );
            for card in &seen.detail.insights {
                println!(
                    "- {}: {} | {}{} | “{}”",
                    card.label(),
                    card.text,
                    card.rationale,
                    card.response_now,
                    card.source_context
                );
            }
            cards.extend(seen.detail.insights.iter().map(|card| !card.unverified));
        }
    }
    let verified = cards.iter().filter(|verified| **verified).count();
    println!(
        "\nValid replies: {valid} of {requests}. Cards with a verified quote: {verified} of {}.",
        cards.len()
    );
}
