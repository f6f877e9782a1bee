//! The turns in the text of a transcript, whatever its layout.

mod cues;
pub(super) mod dialogue;

pub(super) const MOST_LINES: usize = 200_000;
const MOST_SPEAKERS: usize = 500;

/// One turn as a file gives it.
#[derive(Debug, Default, PartialEq)]
pub(super) struct Said {
    pub start: Option<f64>,
    pub end: Option<f64>,
    pub speaker: String,
    pub text: String,
}

pub(super) fn parse(text: &str) -> Result<Vec<Said>, String> {
    let text = text
        .replace("\r\n", "\n")
        .replace('\r', "\n")
        .replace('\u{feff}', "")
        .replace(['\u{a0}', '\u{202f}'], " ");
    let lines: Vec<_> = text.lines().map(str::trim).collect();
    let has_cues = lines.iter().any(|line| cues::timing(line).is_some())
        || text.trim_start().starts_with("WEBVTT");
    let mut turns = if has_cues { cues::read(&lines)? } else { dialogue::read(&lines)? };
    turns
        .iter_mut()
        .for_each(|turn| turn.text = turn.text.split_whitespace().collect::<Vec<_>>().join(" "));
    turns.retain(|turn| !turn.text.is_empty());
    let speakers: std::collections::HashSet<_> =
        turns.iter().map(|turn| turn.speaker.to_lowercase()).collect();
    match turns.len() {
        0 => Err("has nothing spoken in it".into()),
        count if count > MOST_LINES || speakers.len() > MOST_SPEAKERS => {
            Err(format!("is over the limit of {MOST_LINES} lines and {MOST_SPEAKERS} speakers"))
        }
        _ => Ok(turns),
    }
}
