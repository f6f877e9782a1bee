//! Transcripts as people and meeting apps write them: a name, perhaps a time, and words.

use std::sync::LazyLock;

use regex::Regex;

use super::Said;

const TIME: &str = r"[\[(]?(?<time>\d{1,3}:\d\d(?::\d\d)?(?:[.,]\d{1,3})?)[\])]?";
const NAME: &str = r"(?<name>[^:：]{1,60}?)";
/// Lines above the first turn that only look like one.
const HEADINGS: [&str; 12] = [
    "title",
    "date",
    "time",
    "duration",
    "attendees",
    "participants",
    "present",
    "subject",
    "topic",
    "location",
    "meeting",
    "transcript",
];

/// The ways that a turn can begin. In the last, as Teams and Otter write it, its words follow.
static OPENINGS: LazyLock<[Regex; 4]> = LazyLock::new(|| {
    [
        format!(r"^{TIME}[\s-]*{NAME}\s*[:：]\s*(?<words>.*)$"),
        format!(r"^{NAME}\s*{TIME}\s*[:：](?:\s+(?<words>.*))?$"),
        format!(r"^{NAME}\s*(?::(?:\s+|$|(?<glued>\p{{L}}))|：)(?<words>.*)$"),
        format!(r"^{NAME}\s+{TIME}$"),
    ]
    .map(|pattern| Regex::new(&pattern).expect("a fixed pattern"))
});

/// `1:02`, `01:02:03` or `0:1:2.80`, in which the part after the point counts milliseconds.
pub fn seconds(time: &str) -> Option<f64> {
    let (whole, fraction) = time.split_once(['.', ',']).unwrap_or((time, "0"));
    let parts: Vec<f64> = whole
        .split(':')
        .map(|part| part.parse::<u32>().ok().map(f64::from))
        .collect::<Option<_>>()?;
    let padded = whole.split(':').skip(1).all(|part| part.len() == 2) && !whole.starts_with("0:");
    let fraction = if padded {
        format!("0.{fraction}").parse().ok()?
    } else {
        f64::from(fraction.parse::<u32>().ok()?) / 1000.0
    };
    (2..=3)
        .contains(&parts.len())
        .then(|| parts.iter().fold(0.0, |sum, part| 60.0 * sum + part) + fraction)
}

pub(super) fn is_name(text: &str) -> bool {
    let words: Vec<_> = text.split_whitespace().collect();
    let in_lower_case =
        words.iter().skip(1).filter(|word| word.starts_with(char::is_lowercase)).count();
    text.starts_with(char::is_alphabetic)
        && words.len() <= 6
        && in_lower_case <= 2
        && !text.contains(['?', '!', '"', '“', ';', '。'])
}

fn opening(line: &str) -> Option<Said> {
    OPENINGS.iter().find_map(|pattern| {
        let found = pattern.captures(line).filter(|found| is_name(&found["name"]))?;
        let part = |name| found.name(name).map_or("", |part| part.as_str());
        // "We meet at 10:30" is no turn, though "Ana Ruiz 10:30" is.
        let is_prose = found.name("words").is_none()
            && part("name")
                .rsplit(' ')
                .next()
                .is_some_and(|word| word.starts_with(char::is_lowercase))
            && !line.contains("  ")
            && !line.ends_with(':');
        (!is_prose).then(|| Said {
            start: seconds(part("time")),
            end: None,
            speaker: part("name").trim().into(),
            text: [part("glued"), part("words")].concat(),
        })
    })
}

pub(super) fn read(lines: &[&str]) -> Result<Vec<Said>, String> {
    let openings: Vec<_> = lines.iter().map(|line| opening(line)).collect();
    // Where turns have times, a line without one is somebody's words, whatever it looks like.
    let timed = 2 * openings.iter().flatten().filter(|turn| turn.start.is_some()).count()
        > openings.iter().flatten().count();
    let (mut turns, mut loose) = (Vec::<Said>::new(), 0);
    for (line, opening) in
        lines.iter().zip(openings).filter(|(line, _)| line.contains(char::is_alphanumeric))
    {
        let is_heading = |turn: &Said| {
            turns.is_empty() && HEADINGS.contains(&turn.speaker.to_lowercase().as_str())
        };
        match (
            opening.filter(|turn| (turn.start.is_some() || !timed) && !is_heading(turn)),
            turns.last_mut(),
        ) {
            (Some(turn), _) => turns.push(turn),
            (None, _)
                if line.ends_with(" started transcription")
                    || line.ends_with(" stopped transcription") => {}
            (None, last) => {
                loose += 1;
                last.into_iter().for_each(|turn| turn.text += &format!(" {line}"));
            }
        }
    }
    if turns.is_empty() || (!timed && loose > 5 * turns.len() + 10) {
        return Err("does not look like a transcript".into());
    }
    Ok(turns)
}
