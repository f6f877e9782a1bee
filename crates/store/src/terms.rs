//! Words as the search index knows them. What a user types is only ever words, never syntax.

use std::ops::Range;

use sotto_protocol::is_unspaced;
use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

const MOST_TERMS: usize = 32;
/// Bytes of a snippet before its first match, and in all.
const LEAD_IN: usize = 60;
const SNIPPET: usize = 240;

/// Without accents and strokes, of which SQLite itself only knows the commoner Latin ones.
fn bare(letters: impl Iterator<Item = char>) -> impl Iterator<Item = char> {
    let unstroked = |letter| match letter {
        'ł' | 'Ł' => 'l',
        'ø' | 'Ø' => 'o',
        'đ' | 'Đ' => 'd',
        'ς' => 'σ',
        other => other,
    };
    letters.nfkd().filter(|part| !('\u{300}'..='\u{36f}').contains(part)).map(unstroked)
}

/// The text to index, if it differs. Scripts without spaces are indexed character by character,
/// so that a word of any length can be found in them as a phrase.
pub(crate) fn indexed(text: &str) -> Option<String> {
    let spaced = |letter| if is_unspaced(letter) { vec![' ', letter, ' '] } else { vec![letter] };
    (!text.is_ascii())
        .then(|| bare(text.chars()).nfc().flat_map(spaced).collect::<String>())
        .filter(|spaced| spaced != text)
}

/// Each word's place, and its spelling without case or accents.
fn words(text: &str) -> Vec<(Range<usize>, String)> {
    let (mut words, mut open) = (Vec::<(Range<usize>, String)>::new(), false);
    for (at, letter) in text.char_indices() {
        if !letter.is_alphanumeric() && !is_combining_mark(letter) {
            open = false;
            continue;
        } else if !open || is_unspaced(letter) {
            words.push((at..at, String::new()));
        }
        let (place, folded) = words.last_mut().expect("just opened");
        place.end = at + letter.len_utf8();
        folded.extend(
            bare(std::iter::once(letter))
                .filter(|part| !is_combining_mark(*part))
                .flat_map(char::to_lowercase),
        );
        open = !is_unspaced(letter);
    }
    words
}

pub(crate) struct Terms<'a> {
    typed: Vec<&'a str>,
    /// The last is still being typed, so it matches the start of a word.
    unfinished: bool,
}

impl<'a> Terms<'a> {
    pub fn of(query: &'a str) -> Self {
        let typed: Vec<_> = query
            .split(|letter: char| letter.is_whitespace() || letter.is_control())
            .filter(|term| term.contains(char::is_alphanumeric))
            .take(MOST_TERMS)
            .collect();
        let last_word = typed.last().and_then(|term| words(term).pop());
        Self { unfinished: last_word.is_some_and(|(_, word)| word.chars().count() > 1), typed }
    }

    /// An FTS5 query for text that has every term; none if there are no terms.
    pub fn expression(&self) -> Option<String> {
        let phrase = |term: &&str| {
            format!("\"{}\"", indexed(term).as_deref().unwrap_or(term).replace('"', " "))
        };
        let phrases: Vec<_> = self.typed.iter().map(phrase).collect();
        (!phrases.is_empty()).then(|| phrases.join(" ") + if self.unfinished { "*" } else { "" })
    }

    /// For each term, where it is in `text`.
    fn places(&self, text: &str) -> Vec<Vec<Range<usize>>> {
        let all = words(text);
        let places = |(index, term): (usize, &&str)| {
            let (wanted, is_prefix) =
                (words(term), self.unfinished && index + 1 == self.typed.len());
            let same = |run: &&[(Range<usize>, String)]| {
                run.iter().zip(&wanted).enumerate().all(|(at, (word, other))| {
                    word.1 == other.1
                        || (is_prefix && at + 1 == wanted.len() && word.1.starts_with(&other.1))
                })
            };
            all.windows(wanted.len())
                .filter(same)
                .map(|run| run[0].0.start..run[run.len() - 1].0.end)
                .collect()
        };
        self.typed.iter().enumerate().map(places).collect()
    }

    pub fn all_in(&self, text: &str) -> bool {
        self.places(text).iter().all(|places| !places.is_empty())
    }

    /// The part of `text` around the first match, and the matches within that part.
    pub fn snippet(&self, text: &str) -> (String, Vec<(usize, usize)>) {
        let mut places = self.places(text).concat();
        places.sort_by_key(|place| place.start);
        places.dedup_by(|later, earlier| later.start < earlier.end);
        let first = places.first().map_or(0, |place| place.start);
        let from = text.floor_char_boundary(first.saturating_sub(LEAD_IN));
        let from = if from == 0 {
            0
        } else {
            text[from..first].find(' ').map_or(from, |space| from + space + 1)
        };
        let until = text.floor_char_boundary(from + SNIPPET);
        let (opening, closing) =
            (if from > 0 { "…" } else { "" }, if until < text.len() { "…" } else { "" });
        let shift = |at: usize| at - from + opening.len();
        let matches = places
            .iter()
            .filter(|place| place.end <= until)
            .map(|place| (shift(place.start), shift(place.end)));
        (format!("{opening}{}{closing}", text[from..until].replace('\n', " ")), matches.collect())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn accents_and_strokes_are_ignored_in_every_alphabet_but_kana_keep_their_voicing() {
        for (typed, said) in
            [("καλημερα", "Καλημέρα"), ("отчет", "отчёт"), ("lodz", "Łódź"), ("soren", "Søren")]
        {
            assert_eq!(indexed(said).unwrap().to_lowercase(), typed);
            assert!(Terms::of(typed).all_in(said), "{said}");
        }
        assert_eq!(indexed("が").unwrap().trim(), "が");
    }
}
