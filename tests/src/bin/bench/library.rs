//! Every command that a user waits for, on a small library and on a very large one.

use std::time::{Duration, Instant};

use sotto_core::Core;
use sotto_protocol::*;
use sotto_tests::Sandbox;
use sqlx::{Connection, SqliteConnection};

use crate::{data, percentile, screens, table};

pub const LONG_MEETING: &str = "Three hours";
const QUERIES: [&str; 8] = [
    "the",
    "re",
    "remote control",
    "battery",
    "the the zebra",
    "yeah but I think",
    "what about the price",
    "kinetic",
];

/// A transcript of this many hours, from real meetings one after another.
fn transcript(sandbox: &Sandbox, title: &str, hours: f64, first: usize) -> String {
    let (mut text, mut offset) = (String::new(), 0.0);
    for name in ["ES2011b", "ES2011c", "IS1003b", "TS3011c"].into_iter().cycle().skip(first) {
        let mut last = 0.0_f64;
        for line in std::fs::read_to_string(data(&format!("meetings/ami-{name}.timed.tsv")))
            .unwrap()
            .lines()
        {
            let cells: Vec<_> = line.split('\t').collect();
            let Ok(start) = cells[0].parse::<f64>() else { continue };
            if offset + start > 3600.0 * hours {
                let path = sandbox.file(&format!("{title}.txt"));
                std::fs::write(&path, text).unwrap();
                return path.display().to_string();
            }
            text += &format!("[{}] {}: {}\n", clock(offset + start), cells[2], cells[3]);
            last = last.max(start);
        }
        offset += last + 5.0;
    }
    unreachable!("the meetings go round for ever")
}

/// Copies meetings 2 to 5, each an hour long, until there are `count` of that length.
async fn multiply(sandbox: &Sandbox, count: usize) {
    let mut database =
        SqliteConnection::connect(sandbox.paths.database().to_str().unwrap()).await.unwrap();
    let copying = format!(
        "PRAGMA cache_size = -400000; BEGIN;
         CREATE TEMP TABLE copies AS WITH RECURSIVE n(id) AS (SELECT 6 UNION ALL SELECT id + 1 FROM n WHERE id <= {count}) SELECT id, 2 + id % 4 AS original FROM n;
         INSERT INTO meetings (id, plan_json, status, started_at, seconds) SELECT copies.id, plan_json, status, started_at - copies.id * 28800000, seconds FROM copies JOIN meetings ON meetings.id = original;
         INSERT INTO syntheses (meeting_id) SELECT id FROM copies;
         INSERT INTO speakers (id, meeting_id, speaker_json) SELECT 100 * copies.id + speakers.id, copies.id, json_set(speaker_json, '$.id', 100 * copies.id + speakers.id) FROM copies CROSS JOIN speakers ON meeting_id = original;
         INSERT INTO entries SELECT NULL, copies.id, 100 * copies.id + speaker_id, track, start_seconds, end_seconds, text, word_offsets_json, 0, 0, indexed_text FROM copies CROSS JOIN entries ON meeting_id = original;
         COMMIT"
    );
    sqlx::raw_sql(sqlx::AssertSqlSafe(copying)).execute(&mut database).await.unwrap();
    database.close().await.unwrap();
}

async fn measure(sandbox: &mut Sandbox) -> Vec<(String, f64)> {
    let (core, mut rows) = (Core::open(sandbox.options()).await.unwrap(), Vec::new());
    let mut searches = Vec::new();
    for (text, person) in
        QUERIES.into_iter().flat_map(|text| [(text, ""), (text, "Marketing"), (text, "Nobody")])
    {
        let began = Instant::now();
        core.handle(Search {
            query: Query { text: text.into(), person: person.into(), ..Query::default() },
        })
        .await
        .unwrap();
        searches.push(began.elapsed());
    }
    rows.extend([("median", 50), ("worst", 100)].map(|(name, percent)| {
        (
            format!("Search in the core, {name} of {}", searches.len()),
            percentile(&mut searches, percent),
        )
    }));
    let (file, target) = (
        sandbox.file(&format!("{LONG_MEETING}.txt")).display().to_string(),
        sandbox.file("export").display().to_string(),
    );
    let exports = ["md", "docx", "html", "srt", "json", "xlsx"]
        .map(|format| vec!["export", "1", "--format", format, "--output", &target]);
    let commands = [
        vec!["--version"],
        vec!["list"],
        vec!["show", "1"],
        vec!["search", "battery"],
        vec!["actions"],
        vec!["import", &file],
        vec!["edit", "1", "replace", "remote", "Remote"],
    ];
    for command in commands.into_iter().chain(exports) {
        let time = |_| {
            let began = Instant::now();
            sandbox.sotto(&command);
            began.elapsed()
        };
        let shown: Vec<_> = command
            .iter()
            .copied()
            .take_while(|word| !word.starts_with('/') && *word != "--output")
            .collect();
        rows.push((format!("`sotto {}`", shown.join(" ")), percentile(&mut [0; 3].map(time), 50)));
    }
    let began = Instant::now();
    sandbox.sotto(&["delete", &core.handle(ListMeetings {}).await.unwrap()[0].id.to_string()]);
    rows.push(("`sotto delete`".into(), percentile(&mut [began.elapsed()], 50)));
    tokio::time::sleep(Duration::from_secs(1)).await;
    rows.extend(screens::measure(sandbox).await);
    rows
}

pub async fn run() {
    let mut sandbox = Sandbox::default();
    sandbox.sotto(&["config", "set", "first_run_done", "true"]);
    sandbox.sotto(&["import", &transcript(&sandbox, LONG_MEETING, 3.0, 0)]);
    (0..4).for_each(|first| {
        drop(sandbox.sotto(&["import", &transcript(&sandbox, "An hour", 1.0, first)]))
    });
    let mut large = Sandbox::default();
    assert!(
        std::process::Command::new("cp")
            .arg("-r")
            .args([
                &sandbox.paths.home,
                &sandbox.file(&format!("{LONG_MEETING}.txt")),
                &large.file("")
            ])
            .status()
            .unwrap()
            .success()
    );
    multiply(&large, 2000).await;
    // Today's backup of the small library would otherwise stand in for the large one's.
    std::fs::remove_dir_all(large.paths.home.join("backups")).unwrap();
    let began = Instant::now();
    Core::open(large.options()).await.unwrap().handle(Tidy {}).await.unwrap();
    println!(
        "The large library's database has {}, and its daily backup takes {:.1?}.",
        byte_size(std::fs::metadata(large.paths.database()).unwrap().len()),
        began.elapsed()
    );
    let (few, many) = (measure(&mut sandbox).await, measure(&mut large).await);
    table(&["Milliseconds; meeting 1 lasts 3 hours", "5 meetings", "2,000 meetings"]);
    few.iter()
        .zip(many)
        .for_each(|((name, few), (_, many))| println!("| {name} | {few:.0} | {many:.0} |"));
}
