//! Transcripts made of timed cues: WebVTT, SRT, and the older layout of Teams' Word files.

use std::sync::LazyLock;

use regex::Regex;

use super::Said;
use super::dialogue::{is_name, seconds};

fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("a fixed pattern")
}

static TIMING: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"^([\d:.,]+)\s*-->\s*([\d:.,]+)(?:\s|$)"));
static VOICE: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?i)<v(?:\.[^\s>]*)?\s+([^>]*)>"));
/// Only real styling tags, so that spoken text such as "a <b and c> d" keeps its words.
static STYLING: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?i)</?(?:[ibuvc]|ruby|rt|lang|font)(?:\.[\w.-]+)?>|<(?:font|lang) [^>]*>|<[\d:.]{8,}>|\{\\an?\d\}",
    )
});

pub(super) fn timing(line: &str) -> Option<(f64, f64)> {
    let found = TIMING.captures(line)?;
    seconds(&found[1]).zip(seconds(&found[2]))
}

pub(super) fn read(lines: &[&str]) -> Result<Vec<Said>, String> {
    let is_vtt = lines.iter().take(5).any(|line| line.to_uppercase().starts_with("WEBVTT"));
    let above_first = lines.iter().take_while(|line| timing(line).is_none());
    let is_number = |line: &&str| line.parse::<u32>().is_ok();
    let numbered = above_first.filter(|line| !line.is_empty()).last().is_some_and(is_number);
    let mut cues = Vec::new();
    for (index, line) in lines.iter().enumerate() {
        let Some(time) = timing(line) else {
            if line.contains("-->")
                && line.starts_with(|first: char| first.is_ascii_digit())
                && line.contains(':')
            {
                return Err(format!("has a time that cannot be read in line {}", index + 1));
            }
            continue;
        };
        let mut body: Vec<_> =
            lines[index + 1..].iter().copied().take_while(|line| timing(line).is_none()).collect();
        let is_last = index + 1 + body.len() == lines.len();
        let mut paragraphs: Vec<_> = body
            .split(|line| line.is_empty())
            .filter(|paragraph| !paragraph.is_empty())
            .map(Vec::from)
            .collect();
        // Right above the next cue stands its number or name, if it has one.
        if let Some(last) = paragraphs.last_mut().filter(|_| !is_last) {
            let stands_apart = last.len() == 1 && body.contains(&"") && body.last() != Some(&"");
            if stands_apart
                || (numbered
                    && body.iter().rfind(|line| !line.is_empty()).is_some_and(is_number)
                    && body.iter().filter(|line| !line.is_empty()).count() > 1)
            {
                last.pop();
            }
        }
        paragraphs.retain(|paragraph| {
            !paragraph.first().is_some_and(|line| {
                is_vtt && matches!(line.split(' ').next(), Some("NOTE" | "STYLE" | "REGION"))
            })
        });
        body = paragraphs.concat();
        cues.push((time, body));
    }

    // Teams writes its times without leading zeros, and the name on a line of its own.
    let from_teams = !is_vtt
        && lines
            .iter()
            .any(|line| timing(line).is_some() && line.find(':') == Some(1) && !line.contains(','));
    let clean = |text: &str| {
        let text = STYLING.replace_all(text, "");
        if is_vtt { html_escape::decode_html_entities(&text).into() } else { text.into_owned() }
    };
    let mut turns = Vec::new();
    for ((start, end), body) in cues {
        let (speaker, text) = match &body[..] {
            [name, rest @ ..] if from_teams && !rest.is_empty() => (*name, rest.join(" ")),
            _ => ("", body.join(" ")),
        };
        let names = VOICE.captures_iter(&text).map(|found| clean(found[1].trim()));
        let parts = std::iter::once(speaker.to_owned())
            .chain(names)
            .zip(VOICE.split(&text))
            .filter(|(_, words)| !words.trim().is_empty());
        turns.extend(parts.map(|(speaker, words)| Said {
            start: Some(start),
            end: Some(end),
            speaker,
            text: clean(words),
        }));
    }
    take_leading_names(&mut turns);
    Ok(turns)
}

/// Zoom begins each cue with "Name: ". In subtitles, a few cues only happen to look like that.
fn take_leading_names(turns: &mut [Said]) {
    let leading = |turn: &Said| {
        turn.text
            .split_once(": ")
            .filter(|(name, _)| turn.speaker.is_empty() && name.chars().count() <= 100)
            .map(|(name, words)| (name.trim().to_owned(), words.to_owned()))
    };
    let labelled: Vec<_> = turns.iter().filter_map(leading).collect();
    let on_every_cue = labelled.len() == turns.len() && turns.len() > 1;
    if on_every_cue || 3 * labelled.iter().filter(|(name, _)| is_name(name)).count() >= turns.len()
    {
        let mut current = String::new();
        for turn in turns.iter_mut().filter(|turn| turn.speaker.is_empty()) {
            if let Some((name, words)) =
                leading(turn).filter(|(name, _)| on_every_cue || is_name(name))
            {
                (current, turn.text) = (name, words);
            }
            turn.speaker.clone_from(&current);
        }
    }
}
