//! The backstop behind echo cancellation: a microphone line that only repeats what the other
//! side was saying at that very moment.

use sotto_protocol::{Entry, Track};

const FEWEST_WORDS: usize = 4;
/// How far outside the other side's line an echo of it may reach, in seconds.
const SLACK: f64 = 0.8;

fn words(text: &str) -> Vec<String> {
    let words =
        text.split(|letter: char| !letter.is_alphanumeric()).filter(|word| !word.is_empty());
    words.map(str::to_lowercase).collect()
}

pub(super) fn is_echo_of(mic: &Entry, far: &Entry) -> bool {
    let (own, theirs) = (words(&mic.text), words(&far.text));
    let repeated = own.windows(2).filter(|pair| theirs.windows(2).any(|other| other == *pair));
    (mic.track, far.track) == (Track::Mic, Track::System)
        && mic.start > far.start - SLACK
        && mic.end < far.end + SLACK
        && own.len() >= FEWEST_WORDS
        && 5 * repeated.count() >= 4 * (own.len() - 1)
}

#[cfg(test)]
mod tests {
    use sotto_store::Line;

    use super::*;

    #[test]
    fn only_the_same_words_at_the_same_time_are_an_echo() {
        let far = Line::new(
            Track::System,
            2,
            10.0..14.0,
            "We budgeted twenty five thousand this year.".into(),
        );
        let echoes = |seconds, text: &str| {
            is_echo_of(&Line::new(Track::Mic, 1, seconds, text.into()).entry, &far.entry)
        };
        assert!(echoes(10.2..14.3, "we budgeted twenty-five thousand"));
        assert!(!echoes(13.8..16.0, "Twenty five thousand this year."));
        assert!(!echoes(10.2..14.3, "Sorry, twenty five thousand for all of it?"));
        assert!(!echoes(13.0..14.0, "This year."));
    }
}
