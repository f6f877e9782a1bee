use sotto_protocol::Entry;

use super::pages::flat;

fn times(entry: &Entry, point: char) -> String {
    let time = |seconds: f64| {
        let whole = (seconds * 1000.0).round() as u64;
        format!(
            "{:02}:{:02}:{:02}{point}{:03}",
            whole / 3_600_000,
            whole / 60_000 % 60,
            whole / 1000 % 60,
            whole % 1000
        )
    };
    format!("{} --> {}", time(entry.start), time(entry.end))
}

pub(super) fn srt(entries: &[Entry]) -> String {
    let cue = |(entry, number): (&Entry, usize)| {
        format!(
            "{number}\n{}\n{}: {}\n\n",
            times(entry, ','),
            flat(&entry.speaker).replace(": ", " "),
            flat(&entry.text)
        )
    };
    entries.iter().zip(1..).map(cue).collect()
}

pub(super) fn vtt(entries: &[Entry]) -> String {
    let escaped = |text: &str| html_escape::encode_text(&flat(text)).into_owned();
    let cue = |entry: &Entry| {
        format!(
            "\n{}\n<v {}>{}</v>\n",
            times(entry, '.'),
            escaped(&entry.speaker),
            escaped(&entry.text)
        )
    };
    "WEBVTT\n".to_owned() + &entries.iter().map(cue).collect::<String>()
}
