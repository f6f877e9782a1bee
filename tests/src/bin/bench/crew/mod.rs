//! What a long meeting costs, and what a small model makes of the prompts.

mod host;
mod replay;
mod small_model;

use sotto_protocol::{Entry, Track};

pub fn run(parts: &[String]) {
    let wanted = |part: &str| parts.is_empty() || parts.iter().any(|named| named == part);
    let runtime = || tokio::runtime::Builder::new_multi_thread().enable_all().build().unwrap();
    if wanted("replay") {
        let prompts = replay::costs();
        runtime().block_on(replay::objection_delay());
        runtime().block_on(replay::cache_hits(&prompts));
    }
    if wanted("model") {
        runtime().block_on(small_model::judge(parts));
    }
}

fn entry(index: usize, speaker_id: i64, start: f64, end: f64, text: &str) -> Entry {
    let track = if speaker_id == 1 { Track::Mic } else { Track::System };
    Entry {
        id: index as i64 + 1,
        start,
        end,
        speaker: String::new(),
        speaker_id,
        track,
        text: text.into(),
    }
}

/// The first 35 minutes of an AMI meeting, in the order in which its turns ended.
fn ami_meeting() -> Vec<Entry> {
    let path = crate::data("meetings/ami-TS3011c.timed.tsv");
    let table = std::fs::read_to_string(path).unwrap();
    let mut turns: Vec<(f64, f64, &str, &str)> = table
        .lines()
        .filter_map(|line| {
            let [start, end, speaker, text] = line.split('\t').collect::<Vec<_>>()[..] else {
                return None;
            };
            Some((
                start.parse().ok()?,
                end.parse().ok().filter(|end| *end < 2100.0)?,
                speaker,
                text,
            ))
        })
        .collect();
    turns.sort_by(|a, b| a.1.total_cmp(&b.1));
    let user = turns[0].2;
    turns
        .iter()
        .enumerate()
        .map(|(index, (start, end, speaker, text))| {
            entry(index, if *speaker == user { 1 } else { 2 }, *start, *end, text)
        })
        .collect()
}
