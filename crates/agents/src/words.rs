//! Text as comparable words, in spaced and unspaced scripts.

use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::LazyLock;

use serde::Deserialize;
use sotto_protocol::is_unspaced;
use unicode_normalization::UnicodeNormalization;
use unicode_segmentation::UnicodeSegmentation;

#[derive(Deserialize)]
#[serde(from = "String")]
pub(crate) struct WordList(Vec<String>);

impl From<String> for WordList {
    fn from(spaced: String) -> Self {
        Self(spaced.split(' ').map(str::to_owned).collect())
    }
}

impl WordList {
    pub fn position(&self, word: &str) -> Option<usize> {
        self.0.iter().position(|listed| listed == word)
    }

    pub fn has(&self, word: &str) -> bool {
        self.position(word).is_some()
    }

    /// Whether an entry in an unspaced script occurs anywhere in `text`.
    pub fn occurs_unspaced_in(&self, text: &str) -> bool {
        self.0.iter().any(|entry| entry.starts_with(is_unspaced) && text.contains(entry.as_str()))
    }
}

#[derive(Deserialize)]
pub(crate) struct Lexicon {
    pub function: WordList,
    pub fillers: WordList,
    pub negations: WordList,
    pub dates: WordList,
    /// In order from zero.
    pub numbers: WordList,
    pub large_numbers: WordList,
    /// Words that are capitalised because they open a card, not because they are names.
    pub openers: WordList,
}

pub(crate) static LEXICON: LazyLock<Lexicon> = LazyLock::new(|| {
    serde_json::from_str(include_str!("../data/words.json")).expect("checked by tests")
});

pub(crate) fn fold(text: &str) -> String {
    match text.is_ascii() {
        true => text.to_ascii_lowercase(),
        false => caseless::default_case_fold_str(&text.nfkc().collect::<String>()),
    }
}

pub(crate) struct Word {
    pub folded: String,
    /// Where it stands in the text.
    pub span: Range<usize>,
}

/// The words of a text without case or punctuation. An unspaced script gives one a character.
pub(crate) fn words(text: &str) -> Vec<Word> {
    let mut found = Vec::new();
    for (start, word) in text.unicode_word_indices() {
        let mut add = |offset: usize, piece: &str| {
            let folded = fold(piece).replace(['\'', '’', ','], "");
            found.push(Word { folded, span: start + offset..start + offset + piece.len() });
        };
        match word.starts_with(is_unspaced) {
            true => word.grapheme_indices(true).for_each(|(offset, letter)| add(offset, letter)),
            false => add(0, word),
        }
    }
    found
}

/// The words that carry a text's meaning; for an unspaced script, overlapping character pairs.
pub(crate) fn content_tokens(text: &str) -> BTreeSet<String> {
    let words = words(text);
    let joined = |a: &Word, b: &Word| {
        a.span.end == b.span.start
            && a.folded.starts_with(is_unspaced)
            && b.folded.starts_with(is_unspaced)
    };
    let tokens = words.chunk_by(joined).flat_map(|run| match run {
        [word] => vec![word.folded.clone()],
        run => run.windows(2).map(|pair| format!("{}{}", pair[0].folded, pair[1].folded)).collect(),
    });
    tokens.filter(|token| !LEXICON.function.has(token)).collect()
}

/// At most `limit` characters, ending in `mark` if any were cut.
pub(crate) fn shorten(text: &str, limit: usize, mark: &str) -> String {
    if text.chars().nth(limit).is_none() {
        return text.to_owned();
    }
    text.chars().take(limit.saturating_sub(mark.chars().count())).chain(mark.chars()).collect()
}
