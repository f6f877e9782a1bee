//! Finding the passages of a document that bear on a question.

use std::collections::{BTreeSet, HashMap};
use std::ops::Range;

use serde::{Deserialize, Serialize};
use sotto_protocol::*;

use crate::document::Source;
use crate::words::{all_words, content_words, sentences};

/// In characters.
const CHUNK: usize = 800;
const OVERLAP: usize = 150;
const EXCERPTS: usize = 4;
const MOST_FACTS: usize = 8;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Fact {
    pub subject: String,
    pub predicate: String,
    pub object: String,
}

pub struct Index {
    pub source: Source,
    chunks: Vec<Range<usize>>,
    /// The chunks that hold each content word.
    postings: HashMap<String, Vec<usize>>,
    /// For the first so many chunks, in order. Each has length one.
    pub embeddings: Vec<Vec<f32>>,
    /// None for a chunk that no model has read yet.
    pub facts: Vec<Option<Vec<Fact>>>,
}

pub fn leans_on_earlier_talk(question: &str) -> bool {
    let (words, lower) = (all_words(question), question.trim().to_lowercase());
    ["it", "that", "they", "them", "those"].iter().any(|word| words.contains(*word))
        || ["what about", "how about", "and "].iter().any(|opening| lower.starts_with(opening))
}

impl Index {
    pub fn new(source: Source) -> Self {
        // Chunks begin and end on multiples of this many characters.
        const STEP: usize = 50;
        let marks: Vec<_> = source.text.char_indices().map(|(at, _)| at).step_by(STEP).collect();
        let starts = (0..marks.len().saturating_sub(OVERLAP / STEP).max(1))
            .step_by((CHUNK - OVERLAP) / STEP);
        let chunks: Vec<_> = starts
            .map(|first| {
                marks[first]..*marks.get(first + CHUNK / STEP).unwrap_or(&source.text.len())
            })
            .collect();
        let mut postings = HashMap::<_, Vec<_>>::new();
        for (index, chunk) in chunks.iter().enumerate() {
            content_words(&source.text[chunk.clone()])
                .into_iter()
                .for_each(|word| postings.entry(word).or_default().push(index));
        }
        Self { facts: vec![None; chunks.len()], source, chunks, postings, embeddings: Vec::new() }
    }

    pub fn progress(&self) -> IndexProgress {
        IndexProgress {
            chunks: self.chunks.len(),
            embedded: self.embeddings.len(),
            graphed: self.facts.iter().flatten().count(),
        }
    }

    pub fn chunk(&self, index: usize) -> Option<&str> {
        Some(&self.source.text[self.chunks.get(index)?.clone()])
    }

    /// The first chunk without facts: of those `retrieved`, else of the `sections`, else of all.
    pub fn next_for_graph(
        &self,
        retrieved: BTreeSet<usize>,
        sections: &[SectionId],
    ) -> Option<(usize, &str)> {
        let within = |span: Range<usize>| {
            self.chunks.partition_point(|chunk| chunk.end <= span.start)
                ..self.chunks.partition_point(|chunk| chunk.start < span.end)
        };
        let mut in_order = retrieved
            .into_iter()
            .chain(sections.iter().flat_map(|section| within(self.source.span(*section))))
            .chain(0..self.chunks.len());
        in_order
            .find(|chunk| self.facts[*chunk].is_none())
            .and_then(|chunk| Some((chunk, self.chunk(chunk)?)))
    }

    /// Up to four relevant chunks, the best first. `meaning` is the question's embedding, with the
    /// cosine at which its model counts a chunk as relevant.
    pub fn search(&self, question: &str, meaning: Option<(&[f32], f32)>) -> Vec<usize> {
        let (asked, count) = (content_words(question), self.chunks.len());
        // How many of the words each chunk has, and how rare they are, which breaks ties.
        let mut overlap = vec![(0_usize, 0.0_f32); count];
        let mut whole_rarity = 0.0;
        for holding in
            asked.iter().map(|word| self.postings.get(word).map_or(&[][..], Vec::as_slice))
        {
            let rarity = (count as f32 / (1 + holding.len()) as f32).ln_1p();
            whole_rarity += rarity;
            holding.iter().for_each(|chunk| {
                overlap[*chunk] = (overlap[*chunk].0 + 1, overlap[*chunk].1 + rarity)
            });
        }
        let dot = |(own, _): (&[f32], f32), other: &Vec<f32>| {
            own.iter().zip(other).map(|(a, b)| a * b).sum::<f32>()
        };
        let cosines: Vec<_> = meaning
            .into_iter()
            .flat_map(|meaning| self.embeddings.iter().map(move |other| dot(meaning, other)))
            .collect();

        let (mut by_words, mut by_meaning): (Vec<_>, Vec<_>) = (
            (0..count).filter(|chunk| overlap[*chunk].0 > 0).collect(),
            (0..cosines.len()).collect(),
        );
        by_words.sort_by(|a, b| {
            overlap[*b].0.cmp(&overlap[*a].0).then(overlap[*b].1.total_cmp(&overlap[*a].1))
        });
        by_meaning.sort_by(|a, b| cosines[*b].total_cmp(&cosines[*a]));
        let mut fused = vec![0.0_f64; count];
        [by_words, by_meaning]
            .iter()
            .flat_map(|ranking| ranking.iter().zip(1..))
            .for_each(|(chunk, rank)| fused[*chunk] += 1.0 / (60.0 + f64::from(rank)));

        let is_relevant = |chunk: &usize| {
            let (words, rarity) = overlap[*chunk];
            let has_half = words > 0 && 2 * words >= asked.len();
            // Common words make up half of many a question that the document is silent on. So where
            // the meaning does not fit, the words that match must also be the telling ones.
            let telling = words >= asked.len().min(2) && 2.0 * rarity >= whole_rarity;
            cosines
                .get(*chunk)
                .zip(meaning)
                .map_or(has_half, |(cosine, (_, floor))| *cosine >= floor || (has_half && telling))
        };
        let mut relevant: Vec<_> = (0..count).filter(is_relevant).collect();
        relevant.sort_by(|a, b| fused[*b].total_cmp(&fused[*a]));
        relevant.truncate(EXCERPTS);
        relevant
    }

    /// The sentence in `span` that has most of the words, with its offset and how many it has.
    fn best_sentence(&self, span: Range<usize>, wanted: &BTreeSet<String>) -> (usize, &str, usize) {
        let mut offset = span.start;
        let scored: Vec<_> = sentences(&self.source.text[span])
            .map(|sentence| {
                offset += sentence.len();
                (
                    offset - sentence.len(),
                    sentence,
                    content_words(sentence).intersection(wanted).count(),
                )
            })
            .collect();
        scored.into_iter().rev().max_by_key(|(_, _, shared)| *shared).unwrap_or((offset, "", 0))
    }

    /// A chunk in whole words. It may cross pages and sections, so it is cited by the sentence in
    /// it that fits the question best.
    pub fn excerpt(&self, chunk: usize, question: &str) -> Excerpt {
        let (text, Range { start, end }) = (&self.source.text, self.chunks[chunk].clone());
        let start = text[..start]
            .rfind(' ')
            .filter(|space| start - space < 40)
            .map_or(start, |space| space + 1);
        let end = text[end..].find(' ').filter(|rest| *rest < 40).map_or(end, |rest| end + rest);
        let (offset, sentence, _) = self.best_sentence(start..end, &content_words(question));
        self.source.cite(&text[start..end], offset + sentence.len() / 2)
    }

    /// An excerpt's best sentence and the next two, up to a heading's number, for reading out.
    pub fn read_out<'a>(excerpt: &'a Excerpt, question: &str) -> &'a str {
        let wanted = content_words(question);
        let best = sentences(&excerpt.text)
            .collect::<Vec<_>>()
            .into_iter()
            .rev()
            .max_by_key(|sentence| content_words(sentence).intersection(&wanted).count());
        let rest = &excerpt.text[best.and_then(|best| excerpt.text.find(best)).unwrap_or(0)..];
        // A heading has no full stop, and so runs into its first sentence.
        let title = excerpt.section.split_once(' ').map_or("", |(_, title)| title);
        let after_title = rest.strip_prefix(title).map(str::trim_start);
        let rest =
            after_title.filter(|after| after.starts_with(char::is_uppercase)).unwrap_or(rest);
        let same_clause = sentences(rest).enumerate().take_while(|(place, sentence)| {
            *place == 0 || !sentence.trim_start().starts_with(|first: char| first.is_ascii_digit())
        });
        rest[..same_clause.take(3).map(|(_, sentence)| sentence.len()).sum()].trim_end()
    }

    /// The part of a section that best fits what was said about it.
    pub fn excerpt_of(&self, section: SectionId, talk: &str) -> Excerpt {
        let (span, text) = (self.source.span(section), &self.source.text);
        let (offset, _, _) = self.best_sentence(
            span.start..text.floor_char_boundary(span.end.min(span.start + 40 * CHUNK)),
            &content_words(talk),
        );
        self.source
            .cite(&text[offset..text.floor_char_boundary(span.end.min(offset + CHUNK))], offset)
    }

    /// Up to four parts of a section: those that fit the question best, and else the first.
    pub fn parts_of(&self, section: SectionId, question: &str) -> Vec<Excerpt> {
        let (span, text, wanted) =
            (self.source.span(section), &self.source.text, content_words(question));
        let mut parts = vec![Range { start: span.start, end: span.start }];
        for sentence in sentences(&text[span]) {
            let last = parts.last_mut().expect("it begins with one");
            let next = last.end..last.end + sentence.len();
            match last.len() + next.len() > CHUNK && last.len() > OVERLAP {
                true => parts.push(next),
                false => last.end = next.end,
            }
        }
        let telling: BTreeSet<_> = &wanted - &content_words("section clause");
        parts.sort_by_cached_key(|part| {
            std::cmp::Reverse(content_words(&text[part.clone()]).intersection(&telling).count())
        });
        let cite = |part: Range<usize>| {
            let end = text.floor_char_boundary(part.end.min(part.start + 2 * CHUNK));
            self.source.cite(&text[part.start..end], part.start)
        };
        parts.into_iter().take(EXCERPTS).map(cite).collect()
    }

    /// The sentence of the document that a card rests on, if one shares half of its words.
    pub fn evidence(&self, card: &str, section: Option<SectionId>) -> Option<Excerpt> {
        let wanted = content_words(card);
        let span = section
            .map(|section| self.source.span(section))
            .or_else(|| Some(self.chunks[*self.search(card, None).first()?].clone()))?;
        let (offset, sentence, shared) = self.best_sentence(span, &wanted);
        (shared >= 2 && 2 * shared >= wanted.len())
            .then(|| self.source.cite(&sentence[..sentence.floor_char_boundary(CHUNK)], offset))
    }

    /// Facts about what the question names, except those that the excerpts state anyway.
    pub fn facts_about(&self, question: &str, excerpts: &[Excerpt]) -> Vec<Fact> {
        let (asked, stated): (_, Vec<_>) = (
            content_words(question),
            excerpts.iter().map(|excerpt| content_words(&excerpt.text)).collect(),
        );
        let is_named = |part: &str| {
            Some(content_words(part))
                .is_some_and(|words| !words.is_empty() && words.is_subset(&asked))
        };
        let is_new = |fact: &&Fact| {
            !stated.iter().any(|words| {
                content_words(&format!("{} {} {}", fact.subject, fact.predicate, fact.object))
                    .is_subset(words)
            })
        };
        self.facts
            .iter()
            .flatten()
            .flatten()
            .filter(|fact| is_named(&fact.subject) || is_named(&fact.object))
            .filter(is_new)
            .take(MOST_FACTS)
            .cloned()
            .collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::document::Paragraph;

    fn index() -> Index {
        let section = |(title, rule): (&str, &str)| {
            [
                Paragraph { level: Some(1), text: title.into() },
                Paragraph {
                    level: None,
                    text: format!("{0}{rule} {0}", "Général filler goes here. ".repeat(90)),
                },
            ]
        };
        let sections = [
            ("Payment", "Invoices are due within thirty days."),
            ("Exit", "Either party may terminate with notice."),
        ];
        Index::new(Source::from_paragraphs("terms", &sections.map(section).concat()).unwrap().0)
    }

    #[test]
    fn chunks_of_800_characters_overlap_by_150_and_cover_everything() {
        let index = index();
        let length = |span: Range<usize>| index.source.text[span].chars().count();
        assert!(index.chunks.windows(2).all(
            |pair| length(pair[0].clone()) == 800 && length(pair[1].start..pair[0].end) == 150
        ));
        assert_eq!(
            (index.chunks[0].start, index.chunks.last().unwrap().end),
            (0, index.source.text.len())
        );
    }

    #[test]
    fn a_section_that_is_asked_about_is_read_from_its_start_or_where_it_fits() {
        let index = index();
        let whole = index.parts_of(1, "summarise it");
        assert!(whole.len() == 4 && whole.iter().all(|part| part.section == "2 Exit"));
        assert!(whole[0].text.contains("Exit"));
        assert!(index.parts_of(1, "who may terminate?")[0].text.contains("Either party"));
    }

    #[test]
    fn half_of_the_words_or_a_cosine_at_the_floor_makes_a_chunk_relevant() {
        let mut index = index();
        let question = "When can a party terminate?";
        let best = index.excerpt(index.search(question, None)[0], question);
        assert!(
            Index::read_out(&best, question).starts_with("Either party")
                && (best.page, &*best.section) == (2, "2 Exit")
        );
        assert!(index.search("Who insures the party's fleet?", None).is_empty());
        index.embeddings = vec![vec![0.0, 1.0], vec![0.6, 0.8]];
        assert_eq!(
            [0.6, 0.61]
                .map(|floor| index.search("Anything on insurance?", Some((&[1.0, 0.0], floor)))),
            [vec![1], vec![]]
        );
    }

    #[test]
    fn common_words_do_not_outvote_a_meaning_that_does_not_fit() {
        let mut index = index();
        index.embeddings = vec![vec![0.0, 1.0]; index.chunks.len()];
        let found = |question| !index.search(question, Some((&[1.0, 0.0], 0.4))).is_empty();
        assert!(found("Are invoices due on holidays?") && !found("Is the filler in escrow?"));
    }

    #[test]
    fn what_is_read_out_has_no_heading_and_stops_before_the_next_section() {
        let text = "It begins in May. 1. Payment Invoices are due in thirty days. Interest follows. 2. Liability It is capped.";
        let excerpt = Excerpt { text: text.into(), page: 1, section: "1 Payment".into() };
        assert_eq!(
            Index::read_out(&excerpt, "When are invoices due?"),
            "Invoices are due in thirty days. Interest follows."
        );
    }

    #[test]
    fn evidence_is_the_documents_own_sentence_and_facts_add_only_what_is_new() {
        let mut index = index();
        assert_eq!(
            index.evidence("Thirty days is short for invoices", Some(0)).unwrap().text,
            "Invoices are due within thirty days."
        );
        assert_eq!(index.evidence("Lunch is late", None), None);
        let fact = |subject: &str, object: &str| Fact {
            subject: subject.into(),
            predicate: "due within".into(),
            object: object.into(),
        };
        index.facts[0] = Some(vec![
            fact("Invoices", "thirty days"),
            fact("Invoices", "ten days abroad"),
            fact("Refunds", "a week"),
        ]);
        assert_eq!(
            [(vec![3], 1), (vec![0], 1), (vec![], 0)].map(|(retrieved, focus)| index
                .next_for_graph(BTreeSet::from_iter(retrieved), &[focus])
                .unwrap()
                .0),
            [3, 7, 1]
        );
        let excerpts = [index.excerpt(index.search("invoices due", None)[0], "")];
        assert_eq!(
            index.facts_about("When are invoices due?", &excerpts),
            [fact("Invoices", "ten days abroad")]
        );
    }
}
