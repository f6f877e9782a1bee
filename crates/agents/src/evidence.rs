//! Checks a model's quotes against the transcript. What comes out is the transcript's own words.

use std::collections::{BTreeSet, HashMap};
use std::sync::LazyLock;

use regex::{Captures, Regex};
use sotto_protocol::{Entry, Evidence, EvidenceSource, Id, Insight};
use unicode_segmentation::UnicodeSegmentation;

use crate::words::{LEXICON, Word, words};

/// One word in this many may be wrong, missing or added.
const WORDS_PER_SLIP: usize = 5;
const LONGEST_QUOTE: usize = 200;

static LINE_LABEL: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"\[L\d+\]\s*|[^.?!\n\]]{0,60}\(S\d+, \w+\):").expect("a fixed pattern")
});
static QUOTATION: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"(?m)^[ \t]*>[ \t]*["“]?([^"“”\n]+)["”]?$|"([^"\n]+)"|„([^“”\n]+)[“”]|“([^”\n]+)”|«([^»\n]+)»|「([^」\n]+)」|\B['‘](?<single>\p{L}(?:[^'’\n]|\b['’]\b)*)['’]\B"#).expect("a fixed pattern")
});

fn spoken_words(text: &str) -> Vec<Word> {
    words(text).into_iter().filter(|word| !LEXICON.fillers.has(&word.folded)).collect()
}

/// Whether a slip changes the sense: a negation lost or gained, or another number or date.
fn contradicts(quote: &[Word], said: &[&Word]) -> bool {
    let among = |is_kind: &dyn Fn(&str) -> bool| -> [BTreeSet<&str>; 2] {
        let sides = [quote.iter().collect(), said.to_vec()];
        sides.map(|side| {
            side.iter().map(|word| &*word.folded).filter(|word| is_kind(word)).collect()
        })
    };
    let [quoted, spoken] = among(&|word| LEXICON.negations.has(word));
    // Digits and number words are compared apart, so that "40" may stand for "forty".
    let facts: [&dyn Fn(&str) -> bool; 3] = [
        &|word| word.contains(|letter: char| letter.is_ascii_digit()),
        &|word| LEXICON.numbers.has(word) || LEXICON.large_numbers.has(word),
        &|word| LEXICON.dates.has(word),
    ];
    quoted.is_empty() != spoken.is_empty()
        || facts
            .map(among)
            .iter()
            .any(|[ours, theirs]| !ours.is_subset(theirs) && !theirs.is_subset(ours))
}

/// A transcript prepared for searching.
pub(crate) struct Transcript<'a> {
    entries: &'a [Entry],
    words: Vec<Vec<Word>>,
    /// The entries that each word occurs in.
    occurrences: HashMap<String, Vec<usize>>,
}

impl<'a> Transcript<'a> {
    pub fn new(entries: &'a [Entry]) -> Self {
        let words: Vec<_> = entries.iter().map(|entry| spoken_words(&entry.text)).collect();
        let mut occurrences = HashMap::<_, Vec<_>>::new();
        for (index, word) in
            words.iter().enumerate().flat_map(|(i, words)| words.iter().map(move |w| (i, w)))
        {
            occurrences.entry(word.folded.clone()).or_default().push(index);
        }
        Self { entries, words, occurrences }
    }

    /// Where `quote` was said. Among equally good places the `hint` entry wins, then the newest.
    pub fn find(&self, quote: &str, hint: Option<Id>) -> Option<Evidence> {
        let quote = LINE_LABEL.replace_all(quote, " ");
        // Models join sentences that were not adjacent. The longest real one still stands.
        let mut pieces: Vec<_> = quote
            .split("...")
            .flat_map(|part| part.split('…'))
            .flat_map(str::unicode_sentences)
            .map(spoken_words)
            .collect();
        pieces.retain(|piece| piece.len() >= WORDS_PER_SLIP);
        pieces.sort_by_key(|piece| std::cmp::Reverse(piece.len()));
        std::iter::once(spoken_words(&quote))
            .chain(pieces)
            .find_map(|piece| self.locate(&piece, hint, true))
            .map(|(_, found)| found)
    }

    /// Links a card to the transcript, or marks it unverified and shows no quote.
    pub fn ground(&self, insight: &mut Insight, quote: &str) {
        let found = self.find(quote, None);
        insight.unverified = found.is_none();
        insight.entry_id = found.as_ref().map(|evidence| evidence.id);
        insight.source_context = found.map(|evidence| evidence.quote).unwrap_or_default();
    }

    /// A quotation inside prose, where even a single word is worth checking, after its number of slips.
    pub fn find_quotation(&self, quotation: &str) -> Option<(usize, Evidence)> {
        let (slips, mut found) = self.locate(&spoken_words(quotation), None, false)?;
        // The sentence around a quotation brings its own full stop.
        if !quotation.ends_with('.') {
            found.quote.truncate(found.quote.trim_end_matches('.').len());
        }
        Some((slips, found))
    }

    /// What was really said where prose has a quotation.
    pub fn really_said(&self, quotation: &str) -> Option<String> {
        self.find_quotation(quotation).map(|(_, found)| found.quote)
    }

    /// A card's prose, in which nothing stays in quotation marks unless it was said.
    pub fn honest(&self, prose: &str) -> String {
        check_quotations(prose, "", |quotation| self.really_said(quotation))
    }

    fn locate(
        &self,
        quote: &[Word],
        hint: Option<Id>,
        as_evidence: bool,
    ) -> Option<(usize, Evidence)> {
        let slips = quote.len() / WORDS_PER_SLIP;
        // With so few slips, at least one of the rarest words must be right.
        let mut places: Vec<_> = quote
            .iter()
            .map(|word| self.occurrences.get(&word.folded).map_or(&[][..], Vec::as_slice))
            .collect();
        places.sort_by_key(|places| places.len());
        let mut candidates: Vec<_> = places
            .into_iter()
            .take(slips + 1)
            .flatten()
            .flat_map(|index| [index.saturating_sub(1), *index])
            .collect();
        candidates.sort_unstable();
        candidates.dedup();

        let matches =
            candidates.into_iter().filter(|_| quote.len() <= LONGEST_QUOTE).filter_map(|index| {
                // A pause may have split one speaker's sentence over two entries.
                let continues = self
                    .entries
                    .get(index + 1)
                    .is_some_and(|next| next.speaker_id == self.entries[index].speaker_id);
                let own = &self.words[index];
                let heard: Vec<_> = own
                    .iter()
                    .chain(self.words.get(index + 1).filter(|_| continues).into_iter().flatten())
                    .collect();
                let (errors, first, last) = closest_passage(quote, &heard)?;
                // A word or two proves nothing, unless it is all that was said, like "No."
                let substantial = !as_evidence || quote.len() > 2 || quote.len() == own.len();
                let stands = errors <= slips && first < own.len() && substantial;
                (stands && !contradicts(quote, &heard[first..=last])).then(|| {
                    let (entry, start, end) =
                        (&self.entries[index], heard[first].span.start, heard[last].span.end);
                    let said = match last < own.len() {
                        true => with_closing_mark(&entry.text, start, end).to_owned(),
                        false => format!(
                            "{} {}",
                            &entry.text[start..],
                            with_closing_mark(&self.entries[index + 1].text, 0, end)
                        ),
                    };
                    ((std::cmp::Reverse(errors), hint == Some(entry.id), index), said)
                })
            });
        let matches: Vec<_> = matches.collect();
        // A "Yeah." that was said several times points to no line in particular.
        let ambiguous = as_evidence && quote.len() <= 2 && matches.len() > 1;
        let ((std::cmp::Reverse(slips), _, index), quote) =
            matches.into_iter().max().filter(|((_, hinted, _), _)| *hinted || !ambiguous)?;
        Some((
            slips,
            Evidence { source: EvidenceSource::Transcript, id: self.entries[index].id, quote },
        ))
    }
}

fn with_closing_mark(text: &str, start: usize, end: usize) -> &str {
    let mark = text[end..].chars().next().filter(|mark| ".?!%。？！".contains(*mark));
    &text[start..end + mark.map_or(0, char::len_utf8)]
}

/// The fewest word edits that turn `quote` into a passage of `heard`, with that passage's ends.
fn closest_passage(quote: &[Word], heard: &[&Word]) -> Option<(usize, usize, usize)> {
    // For each length of the quote's opening: its best cost, and where that passage starts.
    let mut column: Vec<_> = (0..=quote.len()).map(|cost| (cost, 0)).collect();
    let mut best: Option<(usize, usize, usize)> = None;
    for (position, word) in heard.iter().enumerate() {
        let mut diagonal = std::mem::replace(&mut column[0], (0, position + 1));
        for (index, wanted) in quote.iter().enumerate() {
            let replaced = (diagonal.0 + usize::from(wanted.folded != word.folded), diagonal.1);
            diagonal = column[index + 1];
            column[index + 1] = replaced
                .min((diagonal.0 + 1, diagonal.1))
                .min((column[index].0 + 1, column[index].1));
        }
        let (cost, start) = column[quote.len()];
        // On a tie the longer passage wins, so a misquoted last word is shown as it was said.
        if start <= position
            && best.is_none_or(|(least, from, _)| cost < least || (cost == least && start == from))
        {
            best = Some((cost, start, position));
        }
    }
    best
}

/// Rewrites each quotation as `really_said` gives it. One that was never said loses its
/// quotation marks, and gains `mark` if it is long enough to pass for speech.
pub(crate) fn check_quotations(
    prose: &str,
    mark: &str,
    mut really_said: impl FnMut(&str) -> Option<String>,
) -> String {
    let checked = QUOTATION.replace_all(prose, |found: &Captures| {
        let quotation = found.iter().skip(1).flatten().next().map_or("", |inner| inner.as_str());
        // Single marks around a word or two name a thing more often than they quote it.
        if found.name("single").is_some() && words(quotation).len() <= 2 {
            return found[0].to_owned();
        }
        match really_said(quotation) {
            Some(said) if found.get(1).is_some() => format!("> “{said}”"),
            Some(said) => format!("“{said}”"),
            None if words(quotation).len() > 2 => format!("{quotation}{mark}"),
            None => quotation.to_owned(),
        }
    });
    checked.into_owned()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;
    use crate::tests::entry;

    fn call() -> Vec<Entry> {
        let lines = [
            (2, "Honestly, um, forty thousand a year is more than we budgeted."),
            (1, "Would a pilot help?"),
            (2, "No."),
            (2, "We would need the security review"),
            (2, "before the board meets in March."),
            (1, "客户很担心数据安全。"),
        ];
        lines
            .iter()
            .zip(1..)
            .map(|((speaker, text), id)| entry(id, *speaker, id as f64, text))
            .collect()
    }

    #[test]
    fn a_quote_is_shown_in_the_transcripts_own_words_or_not_at_all() {
        let entries = call();
        let transcript = Transcript::new(&entries);
        for (quote, expected) in [
            ("HONESTLY forty thousand a year", Some((1, "Honestly, um, forty thousand a year"))),
            (
                "forty thousand per year is more than we budgeted",
                Some((1, "forty thousand a year is more than we budgeted.")),
            ),
            ("fifty thousand a year is more than we planned for", None),
            ("fifty thousand a year is more than we budgeted", None),
            ("forty thousand a year is not more than we budgeted", None),
            ("before the board meets in April", None),
            (
                "40 thousand a year is more than we budgeted",
                Some((1, "forty thousand a year is more than we budgeted.")),
            ),
            ("a year is more than we wanted", Some((1, "a year is more than we budgeted."))),
            ("[L2] Sam (S1, team): Would a pilot help?", Some((2, "Would a pilot help?"))),
            ("no", Some((3, "No."))),
            ("pilot", None),
            (
                "security review before the board meets",
                Some((4, "security review before the board meets")),
            ),
            (
                "We love it. Forty thousand a year is more than we budgeted.",
                Some((1, "forty thousand a year is more than we budgeted.")),
            ),
            ("担心数据安全", Some((6, "担心数据安全。"))),
            ("We will sign the contract tomorrow", None),
            ("", None),
        ] {
            let found = transcript.find(quote, None);
            assert_eq!(
                found.as_ref().map(|found| (found.id, found.quote.as_str())),
                expected,
                "{quote}"
            );
        }
    }

    #[test]
    fn a_word_that_was_said_twice_is_evidence_only_with_its_line() {
        let entries = [entry(1, 2, 1.0, "Yeah."), entry(2, 1, 2.0, "Yeah.")];
        let found = |hint| Transcript::new(&entries).find("yeah", hint).map(|found| found.id);
        assert_eq!((found(None), found(Some(1))), (None, Some(1)));
    }

    #[test]
    fn prose_keeps_quotation_marks_only_around_what_was_said() {
        let entries = call();
        let transcript = Transcript::new(&entries);
        let prose =
            "She said \"more than we budgeted\" and “we will sign today”.\n> They love the price";
        let checked = check_quotations(prose, " (unverified)", |q| transcript.really_said(q));
        assert_eq!(
            checked,
            "She said “more than we budgeted” and we will sign today (unverified).\nThey love the price (unverified)"
        );
    }

    #[test]
    fn single_marks_are_checked_too_and_apostrophes_are_left_alone() {
        let entries = call();
        assert_eq!(
            Transcript::new(&entries).honest(
                "It's the buyers' 'big worry'. She said 'we'll sign it today' and ‘more than we budgeted’."
            ),
            "It's the buyers' 'big worry'. She said we'll sign it today and “more than we budgeted”."
        );
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 300, rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn whatever_is_found_is_a_piece_of_the_transcript(quote in "((we|the|year|a|is|more|than|review|before|No\\.|安全|\\PC) ){0,9}") {
            let entries = call();
            let everything = entries.iter().map(|entry| entry.text.as_str()).collect::<Vec<_>>().join(" ");
            let found = Transcript::new(&entries).find(&quote, None);
            prop_assert!(found.is_none_or(|found| everything.contains(&found.quote)));
        }
    }
}
