//! Transcripts as people and meeting apps write them: a name, perhaps a time, and words.

use std::sync::LazyLock;

use regex::Regex;

use super::Said;

const TIME: &str = r"[\[(]?(?<time>\d{1,3}:\d\d(?::\d\d)?(?:[.,]\d{1,3})?)[\])]?";
/// A time of day, as chats give it.
const HALF: &str = r"(?: ?(?<half>(?i:[ap]))\.?(?i:m)\b\.?[\])]?)?";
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
static OPENINGS: LazyLock<[Regex; 5]> = LazyLock::new(|| {
    [
        format!(r"^{TIME}{HALF}[\s-]*{NAME}\s*[:：]\s*(?<words>.*)$"),
        format!(r"^{NAME}\s*{TIME}{HALF}\s*[:：](?:\s+(?<words>.*))?$"),
        format!(r"^{NAME}\s*[:：]\s*\[(?<time>[\d:.,]{{4,}})\]\s*(?<words>.*)$"),
        format!(r"^{NAME}\s*(?::(?:\s+|$|(?<glued>\p{{L}}))|：)(?<words>.*)$"),
        format!(r"^{NAME}\s+{TIME}$"),
    ]
    .map(|pattern| Regex::new(&pattern).expect("a fixed pattern"))
});

/// A time on a line of its own, as Google Meet writes it.
static MARK: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(&format!("^{TIME}$")).expect("a fixed pattern"));
/// What meeting apps call someone who has dialled in.
static PHONE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"^(?:[+(][\d ()*.-]{6,}|[\d*]{10,}|\d{3}[ .-]\d{3}[ .-]\d{4})$")
        .expect("a fixed pattern")
});
const DAY: f64 = 24.0 * 3600.0;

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

/// Seconds since midnight, of `10:02` or `10:02:30` in the morning or the afternoon.
fn time_of_day(time: &str, afternoon: bool) -> Option<f64> {
    let seconds = seconds(time)? * if time.matches(':').count() == 1 { 60.0 } else { 1.0 };
    Some(seconds % (DAY / 2.0) + if afternoon { DAY / 2.0 } else { 0.0 })
}

pub(super) fn is_name(text: &str) -> bool {
    let mut words: Vec<_> = text.split_whitespace().collect();
    // A nickname in quotation marks may stand between two names.
    if let [_, nickname, _, ..] = words[..]
        && nickname.starts_with(['"', '“'])
        && nickname.ends_with(['"', '”'])
    {
        words.remove(1);
    }
    let in_lower_case =
        words.iter().skip(1).filter(|word| word.starts_with(char::is_lowercase)).count();
    PHONE.is_match(text)
        || (text.starts_with(char::is_alphabetic)
            && words.len() <= 6
            && in_lower_case <= 2
            && !words.concat().contains(['?', '!', '"', '“', ';', '。']))
}

/// `began` is the first time of day in the file, from which the others are counted.
fn opening(line: &str, began: &mut Option<f64>) -> Option<Said> {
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
        let start = match part("half") {
            "" => seconds(part("time")),
            half => time_of_day(part("time"), half.eq_ignore_ascii_case("p"))
                .map(|now| (now - *began.get_or_insert(now)).rem_euclid(DAY)),
        };
        (!is_prose).then(|| Said {
            start,
            end: None,
            speaker: part("name").trim().into(),
            text: [part("glued"), part("words")].concat(),
        })
    })
}

/// Takes out the openings above the first turn that are only headings, such as "Meeting date".
fn drop_headings(openings: &mut [Option<Said>]) {
    let is_heading = |turn: &Said| {
        let label = turn.speaker.to_lowercase();
        turn.start.is_none()
            && label.rsplit(' ').next().is_some_and(|last| HEADINGS.contains(&last))
    };
    let all: Vec<_> = openings.iter().flatten().collect();
    // A title such as "Weekly sync: Q3" gives itself away by the headings below it.
    let has_title = matches!(all[..], [first, second, ..] if first.start.is_none()
        && is_heading(second)
        && all[1..].iter().all(|turn| turn.speaker != first.speaker));
    let count = usize::from(has_title)
        + all.iter().skip(usize::from(has_title)).take_while(|turn| is_heading(turn)).count();
    openings.iter_mut().filter(|opening| opening.is_some()).take(count).for_each(|own| *own = None);
}

pub(super) fn read(lines: &[&str]) -> Result<Vec<Said>, String> {
    let (mut lines, mut began) = (lines.to_vec(), None);
    lines.retain(|line| line.contains(char::is_alphanumeric));
    let mut openings: Vec<_> = lines.iter().map(|line| opening(line, &mut began)).collect();
    drop_headings(&mut openings);
    // Where turns have times, a line without one is somebody's words, whatever it looks like.
    let timed = 2 * openings.iter().flatten().filter(|turn| turn.start.is_some()).count()
        > openings.iter().flatten().count();
    let (mut turns, mut loose) = (Vec::<Said>::new(), 0);
    for (index, line) in lines.iter().enumerate() {
        // A bare "10:30" may be the end of somebody's sentence.
        let mark = MARK.captures(line).filter(|_| !timed && (line.len() > 5 || turns.is_empty()));
        let next = openings.get_mut(index + 1).and_then(Option::as_mut);
        if let Some((mark, next)) = mark.zip(next) {
            next.start = next.start.or(seconds(&mark["time"]));
            continue;
        }
        match (
            openings[index].take().filter(|turn| turn.start.is_some() || !timed),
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
