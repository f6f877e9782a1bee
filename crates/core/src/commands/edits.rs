//! The user's own words: corrections of the transcript, notes and the glossary.

use std::ops::Range;

use regex::RegexBuilder;
use sotto_protocol::*;
use sotto_store::{Line, Transcript};

use super::typed;
use crate::corrections::Author;
use crate::files::read_terms;
use crate::{Core, blocking};

const LONGEST_TEXT: usize = 20_000;
const MOST_TERMS: usize = 500;

fn rewrite(line: &mut Line, text: String) {
    if text.split(' ').count() != line.word_offsets.len() {
        line.word_offsets.clear();
    }
    line.edited |= line.entry.text != text;
    line.entry.text = text;
}

impl Handle<EditLine> for Core {
    async fn handle(&self, EditLine { meeting_id, entry_id, text }: EditLine) -> Result<()> {
        let text = typed("A line", &text, 0..=LONGEST_TEXT)?
            .split_whitespace()
            .collect::<Vec<_>>()
            .join(" ");
        let edit = |transcript: &mut Transcript| {
            rewrite(transcript.line(entry_id)?, text);
            transcript.lines.retain(|line| !line.entry.text.is_empty());
            Ok(())
        };
        self.correct(meeting_id, Author::User, edit).await
    }
}

/// So that "art" leaves "start" alone and "Don" leaves "don't", though not "Don's". Scripts without
/// spaces have an edge everywhere.
fn is_whole_word(text: &str, place: &Range<usize>) -> bool {
    let spaced = |letter: char| letter.is_alphanumeric() && !is_unspaced(letter);
    let (before, found, after) = (&text[..place.start], &text[place.clone()], &text[place.end..]);
    let contracted = after.strip_prefix(['\'', '’']).is_some_and(|rest| rest.starts_with('t'));
    let joined_before = found.starts_with(spaced) && before.ends_with(spaced);
    let joined_after = found.ends_with(spaced) && (after.starts_with(spaced) || contracted);
    !joined_before && !joined_after
}

impl Handle<ReplaceText> for Core {
    async fn handle(
        &self,
        ReplaceText { meeting_id, find, replacement }: ReplaceText,
    ) -> Result<usize> {
        let (find, replacement) = (
            typed("What to find", &find, 1..=200)?,
            typed("The replacement", &replacement, 0..=200)?,
        );
        let pattern = RegexBuilder::new(&regex::escape(&find))
            .case_insensitive(true)
            .build()
            .context(ErrorCode::Invalid, "That cannot be searched for")?;
        let replace = |transcript: &mut Transcript| {
            let mut count = 0;
            for line in &mut transcript.lines {
                let mut text = line.entry.text.clone();
                let mut places: Vec<_> =
                    pattern.find_iter(&text).map(|found| found.range()).collect();
                places.retain(|place| is_whole_word(&text, place));
                count += places.len();
                places
                    .iter()
                    .rev()
                    .for_each(|place| text.replace_range(place.clone(), &replacement));
                if !places.is_empty() {
                    rewrite(line, text.split_whitespace().collect::<Vec<_>>().join(" "));
                }
            }
            transcript.lines.retain(|line| !line.entry.text.is_empty());
            Ok(count)
        };
        self.correct(meeting_id, Author::User, replace).await
    }
}

impl Handle<SaveNote> for Core {
    async fn handle(&self, SaveNote { meeting_id, note }: SaveNote) -> Result<Id> {
        let text = typed("A note", &note.text, 0..=LONGEST_TEXT)?;
        let id = self
            .store
            .save_note(meeting_id, &Note { text, seconds: note.seconds.max(0.0), ..note })
            .await?;
        self.mirror(meeting_id).await;
        self.announce_meeting(meeting_id).await.map(|()| id)
    }
}

/// Terms as they are stored: one to a line, each once.
pub(super) fn glossary(terms: impl Iterator<Item = impl AsRef<str>>) -> Result<String> {
    let mut kept = Vec::<String>::new();
    for term in terms.filter(|term| term.as_ref().contains(char::is_alphanumeric)) {
        let term = typed("A glossary term", term.as_ref(), 1..=60)?
            .split_whitespace()
            .collect::<Vec<_>>()
            .join(" ");
        if kept.iter().all(|known| known.to_lowercase() != term.to_lowercase()) {
            kept.push(term);
        }
        if kept.len() > MOST_TERMS {
            return Err(Error::invalid(format!("The glossary holds at most {MOST_TERMS} terms.")));
        }
    }
    Ok(kept.join("\n"))
}

impl Handle<ImportGlossary> for Core {
    async fn handle(&self, ImportGlossary { path }: ImportGlossary) -> Result<usize> {
        let (known, new) =
            (self.store.settings().await?.glossary, blocking(move || read_terms(&path)).await?);
        let all = glossary(known.lines().chain(new.iter().map(String::as_str)))?;
        self.store.set_setting("glossary", &all.as_str().into()).await?;
        self.refresh().await.map(|_| all.lines().count() - known.lines().count())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_word_ends_at_another_script_or_a_possessive_but_not_inside_a_contraction() {
        let whole = |text: &str| {
            let start = text.find("don").unwrap();
            is_whole_word(text, &(start..start + 3))
        };
        assert!(["don", "ask don.", "don's turn", "我们用don开会"].into_iter().all(whole));
        assert!(!["don't", "don’t", "london", "done"].into_iter().any(whole));
    }
}
