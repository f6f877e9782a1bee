use std::collections::BTreeSet;
use std::sync::LazyLock;

use rust_stemmers::{Algorithm, Stemmer};
use sotto_protocol::is_unspaced;

static FUNCTION_WORDS: LazyLock<BTreeSet<&str>> = LazyLock::new(|| {
    "a about after all also am an and any are as at be been before being between both but by can could did do does \
     each for from get gets give had has have he her here his how i if in into is it its just long many may me mean \
     means might more much must my need no not of on one or other our please s say says shall she should so some such t tell \
     than that the their them then there these they this those to under up us was we were what when where whether which \
     while who whom whose why will with would you your document explain summarise summarize happen happens"
        .split_whitespace()
        .collect()
});

/// The stems of the words that carry a text's meaning; for an unspaced script, character pairs.
pub(crate) fn content_words(text: &str) -> BTreeSet<String> {
    let (stemmer, lower, mut found) =
        (Stemmer::create(Algorithm::English), text.to_lowercase(), BTreeSet::new());
    for word in lower
        .split(|letter: char| !letter.is_alphanumeric())
        .filter(|word| !word.is_empty() && !FUNCTION_WORDS.contains(word))
    {
        match word.contains(is_unspaced) {
            true => found.extend(
                word.chars().zip(word.chars().skip(1)).map(|(a, b)| String::from_iter([a, b])),
            ),
            false => drop(found.insert(stemmer.stem(word).into())),
        }
    }
    found
}

pub(crate) fn all_words(text: &str) -> BTreeSet<String> {
    text.split(|letter: char| !letter.is_alphanumeric())
        .filter(|word| !word.is_empty())
        .map(str::to_lowercase)
        .collect()
}

pub(crate) fn jaccard(a: &BTreeSet<String>, b: &BTreeSet<String>) -> f64 {
    a.intersection(b).count() as f64 / a.union(b).count().max(1) as f64
}

/// On one line, and cut off with a mark after `most` words.
pub(crate) fn at_most(text: &str, most: usize) -> String {
    let words: Vec<_> = text
        .split(|letter: char| letter.is_whitespace() || letter.is_control())
        .filter(|word| !word.is_empty())
        .collect();
    words[..words.len().min(most)].join(" ") + if words.len() > most { "…" } else { "" }
}

/// Each sentence with its closing marks. The point in "3.1" ends none.
pub(crate) fn sentences(text: &str) -> impl Iterator<Item = &str> {
    let mut closed = false;
    text.split_inclusive(move |letter: char| {
        let ends = (closed && letter.is_whitespace()) || matches!(letter, '。' | '？' | '！');
        closed = matches!(letter, '.' | '?' | '!');
        ends
    })
}
