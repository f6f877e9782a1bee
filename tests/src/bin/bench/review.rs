//! Retrieval, indexing and a full room.

use std::path::Path;
use std::time::{Duration, Instant};

use axum::response::IntoResponse;
use sotto_core::Core;
use sotto_protocol::*;
use sotto_tests::*;

use crate::{data, percentile, table};

const DOCUMENTS: [(&str, &str); 3] = [
    ("contract", "contract-bonterms-cloud-terms-1.0.pdf"),
    ("paper", "paper-two-column-N18-3011.pdf"),
    ("long", "long-riscv-privileged-1.10.pdf"),
];

pub async fn run() {
    let sandbox = Sandbox::default();
    let core = Core::open(sandbox.options()).await.unwrap();
    let (mut outcomes, long) = (Vec::new(), data("documents").join(DOCUMENTS[2].1));
    table(&[
        "Document",
        "Searchable by keyword",
        "Embedded",
        "Lookup: median, worst",
        "A page drawn",
        "The record",
    ]);
    for (name, file) in DOCUMENTS {
        outcomes.extend(question(&core, &sandbox, &data("documents").join(file), name).await);
    }
    assert!(
        std::process::Command::new("pdfunite")
            .args([&long; 10])
            .arg(sandbox.file("tenfold.pdf"))
            .status()
            .unwrap()
            .success()
    );
    question(&core, &sandbox, &sandbox.file("tenfold.pdf"), "long").await;
    let count = |answerable| {
        let of_kind = outcomes.iter().filter(|(kind, ..)| *kind == answerable);
        format!("{} of {}", of_kind.clone().filter(|(_, right, _)| *right).count(), of_kind.count())
    };
    println!(
        "\nThe right page is among the excerpts: {}. Declined where the document is silent: {}.",
        count(true),
        count(false)
    );
    outcomes
        .iter()
        .filter(|(_, right, _)| !right)
        .for_each(|(.., question)| println!("- Missed: {question}"));
    crowd(&core, &sandbox).await;
}

/// For each question: whether the document answers it, whether Sotto was right, and its words.
async fn question(
    core: &Core,
    sandbox: &Sandbox,
    path: &Path,
    name: &str,
) -> Vec<(bool, bool, &'static str)> {
    let began = Instant::now();
    let (meeting_id, _) = open_review(core, path).await;
    let searchable = began.elapsed();
    // On a slow machine, the longest document takes longer than a test would wait.
    let view = loop {
        let view = core.handle(GetRoom { meeting_id }).await.unwrap().0;
        if view.index.embedded == view.index.chunks {
            break view;
        }
        tokio::time::sleep(Duration::from_millis(100)).await;
    };
    let (embedded, mut lookups, mut outcomes) = (began.elapsed(), Vec::new(), Vec::new());
    for line in include_str!("questions.tsv").lines().filter(|line| line.starts_with(name)) {
        let [_, pages, question] = line.split('\t').collect::<Vec<_>>()[..] else {
            panic!("{line}")
        };
        let (mut events, asked) = (core.subscribe(), Instant::now());
        let say = GuestFrame::Say {
            client_id: outcomes.len().to_string(),
            text: format!("@sotto {question}"),
        };
        core.handle(ActInRoom { meeting_id, action: HostAction::Take(say) }).await.unwrap();
        let citations = loop {
            if let Event::Room { meeting_id: id, frame } = events.recv().await.unwrap().event
                && id == meeting_id
                && let RoomEvent::Message { message } = frame.event
                && message.kind == Utterer::Moderator
            {
                break message.citations;
            }
        };
        lookups.push(asked.elapsed());
        let right = if pages.is_empty() {
            citations.is_empty()
        } else {
            pages
                .split(',')
                .any(|page| citations.iter().any(|excerpt| excerpt.page.to_string() == page))
        };
        outcomes.push((!pages.is_empty(), right, question));
    }
    let began = Instant::now();
    core.handle(RenderPage { meeting_id, page: 3 }).await.unwrap();
    let drawn = began.elapsed();
    core.handle(Export { meeting_id, format: ExportFormat::Pdf, path: sandbox.file("record.pdf") })
        .await
        .unwrap();
    println!(
        "| {} pages | {searchable:.2?} | {embedded:.1?} | {:.0} ms, {:.0} ms | {drawn:.0?} | {:.0?} |",
        view.pages,
        percentile(&mut lookups, 50),
        percentile(&mut lookups, 100),
        began.elapsed() - drawn
    );
    core.handle(ActInRoom { meeting_id, action: HostAction::Stop }).await.unwrap();
    outcomes
}

/// For 40 s, twenty guests each write every four seconds, while every model request takes twelve.
async fn crowd(core: &Core, sandbox: &Sandbox) {
    let slowly = async || {
        tokio::time::sleep(Duration::from_secs(12)).await;
        openai_reply("{}", "stop").into_response()
    };
    let model = StandIn::with_routes(
        axum::Router::new().route("/v1/chat/completions", axum::routing::post(slowly)),
        advice,
    )
    .await;
    sandbox.sotto(&["endpoint", "add", "slow", &model.url]);
    for key in ["review_model", "review_summary_model"] {
        core.handle(SetSetting { key: key.into(), value: "endpoint:slow:adviser".into() })
            .await
            .unwrap();
    }
    let (link, began) =
        (open_review(core, &data("documents").join(DOCUMENTS[0].1)).await.1, Instant::now());
    let attend = |link: String, number: u64| async move {
        let (mut guest, mut delays, mut ticks) =
            (Guest::join(&link, &format!("Guest {number}"), None).await, Vec::new(), Vec::new());
        let mut turns = tokio::time::interval_at(
            (began + Duration::from_millis(2000 + 200 * number)).into(),
            Duration::from_secs(4),
        );
        while began.elapsed() < Duration::from_secs(42) {
            tokio::select! {
                _ = turns.tick() => guest.say(&format!("{} is when I raise the fees of section 2", began.elapsed().as_micros())).await,
                event = guest.next() => match event.unwrap() {
                    RoomEvent::Message { message } if message.is_human() => delays.push(began.elapsed() - Duration::from_micros(message.text.split(' ').next().unwrap().parse().unwrap())),
                    RoomEvent::Timer { .. } => ticks.push(began.elapsed()),
                    _ => {}
                },
            }
        }
        (delays, ticks.windows(2).map(|pair| pair[1] - pair[0]).max().unwrap())
    };
    let guests =
        futures::future::join_all((0..20).map(|number| tokio::spawn(attend(link.clone(), number))))
            .await;
    let (delays, gaps): (Vec<_>, Vec<_>) = guests.into_iter().map(Result::unwrap).unzip();
    let mut delays = delays.concat();
    println!(
        "\nTwenty guests, {} deliveries: median {:.0} ms, p95 {:.0} ms. Longest gap between ticks: {:.2?}.",
        delays.len(),
        percentile(&mut delays, 50),
        percentile(&mut delays, 95),
        gaps.iter().max().unwrap()
    );
}
