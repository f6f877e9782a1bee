//! Finds the sections: from bookmarks, else from headings, else one for each page.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use regex::Regex;
use sotto_protocol::Heading;

use super::TextLine;
use crate::words::{all_words, at_most};

const LONGEST_TITLE: usize = 12;
const MOST_SECTIONS: usize = 5000;
/// How far back, in candidates, the heading before this one is looked for.
const REACH: usize = 300;

static NUMBERED: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"^(?:(?i:chapter|article|section|clause)\s+|§\s*)?(\d{1,3}(?:\.\d{1,3}){0,4})(?:[.):]?(?:\s+[-–—]?\s*|$)|\.)(\p{Lu}.*|\p{Lo}.*|[“\x22].*|)$").expect("a fixed pattern")
});

/// With the line that it is in, if that is known.
type Found = (Heading, Option<usize>);

pub(super) fn opens_chapter(text: &str) -> bool {
    text.starts_with(char::is_alphabetic)
        && NUMBERED.captures(text).is_some_and(|found| found[2].is_empty())
}

fn split_number(text: &str) -> (String, String) {
    NUMBERED
        .captures(text)
        .filter(|found| !found[2].is_empty())
        .map_or((String::new(), text.into()), |found| (found[1].into(), found[2].into()))
}

pub(super) fn find(lines: &[TextLine], bookmarks: &[lopdf::TocType]) -> Vec<Found> {
    let mut sizes = BTreeMap::<i32, usize>::new();
    lines.iter().for_each(|line| {
        *sizes.entry((line.size * 10.0).round() as i32).or_default() += line.text.len()
    });
    let body = sizes
        .iter()
        .max_by_key(|(_, letters)| **letters)
        .map_or(10.0, |(size, _)| *size as f32 / 10.0);
    let (chain, declared) = (numbered(lines, body), declared(lines));
    let mut found = match () {
        () if bookmarks.len() >= 2 => {
            bookmarks.iter().map(|bookmark| locate(bookmark, lines, &chain)).collect()
        }
        () if declared.len() >= 2 && 2 * declared.len() > chain.len() => declared,
        () => by_looks(lines, body, chain),
    };
    if found.is_empty() {
        let firsts = lines
            .iter()
            .enumerate()
            .filter(|(index, line)| *index == 0 || lines[index - 1].page != line.page);
        let page = |(_, line): (usize, &TextLine)| {
            (
                Heading {
                    number: line.page.to_string(),
                    title: format!("Page {}", line.page),
                    level: 1,
                    page: line.page,
                },
                None,
            )
        };
        found = firsts.map(page).collect();
    }
    // Numbers are how people name sections aloud, so a document without any gets some.
    if found.iter().all(|(heading, _)| heading.number.is_empty()) {
        found
            .iter_mut()
            .zip(1..)
            .for_each(|((heading, _), number)| heading.number = format!("{number}"));
    }
    found.truncate(MOST_SECTIONS);
    found
}

fn heading(lines: &[TextLine], index: usize, level: usize) -> Found {
    let (number, title) = split_number(&lines[index].text);
    (
        Heading { number, title: at_most(&title, LONGEST_TITLE), level, page: lines[index].page },
        Some(index),
    )
}

fn declared(lines: &[TextLine]) -> Vec<Found> {
    let marked: Vec<_> =
        lines.iter().enumerate().filter_map(|(index, line)| Some((index, line.level?))).collect();
    // A first heading above all the others is the document's title.
    let is_title = marked.len() > 2 && marked[1..].iter().all(|(_, level)| *level > marked[0].1);
    let sections = &marked[usize::from(is_title)..];
    let top = sections.iter().map(|(_, level)| *level).min().unwrap_or(1);
    sections.iter().map(|(index, level)| heading(lines, *index, level + 1 - top)).collect()
}

fn locate(bookmark: &lopdf::TocType, lines: &[TextLine], chain: &[Found]) -> Found {
    let (number, title) = split_number(bookmark.title.trim());
    let (wanted, page) = (all_words(&at_most(&title, 4)), bookmark.page);
    let on_page = lines.partition_point(|line| line.page < page)
        ..lines.partition_point(|line| line.page <= page);
    let holding = on_page.filter(|index| wanted.is_subset(&all_words(&lines[*index].text)));
    // The page often has a number for it that the bookmark leaves out.
    let printed = chain.iter().find(|(heading, _)| {
        heading.page == page && all_words(&heading.title) == all_words(&title)
    });
    let line = printed
        .and_then(|(_, line)| *line)
        .or(holding.min_by_key(|index| lines[*index].text.len()));
    let number =
        printed.filter(|_| number.is_empty()).map_or(number, |(heading, _)| heading.number.clone());
    (
        Heading { number, title: at_most(&title, 2 * LONGEST_TITLE), level: bookmark.level, page },
        line,
    )
}

/// How many numbers are skipped between two headings; none if `next` cannot follow at all.
fn skipped(previous: &[u32], next: &[u32]) -> Option<u32> {
    let common = previous.iter().zip(next).take_while(|(a, b)| a == b).count();
    let step = next.get(common)?.checked_sub(previous.get(common).unwrap_or(&0) + 1)?;
    Some(step + next[common + 1..].iter().map(|part| part.max(&1)).sum::<u32>())
        .filter(|skipped| *skipped <= 3)
}

/// Many lines begin with a number: lists, tables, the contents. The headings are the weightiest
/// run of them whose numbers follow on from each other.
fn numbered(lines: &[TextLine], body: f32) -> Vec<Found> {
    let candidate = |(index, line): (usize, &TextLine)| {
        let found = NUMBERED.captures(&line.text).filter(|_| line.size > 0.95 * body)?;
        let words = if found[2].is_empty() && opens_chapter(&line.text) {
            &lines.get(index + 1)?.text
        } else {
            &found[2]
        };
        let in_contents = words.contains(". . .")
            || words.contains("....")
            || lines.get(index + 1).is_some_and(|next| {
                next.text.parse::<u32>().is_ok() && (next.baseline - line.baseline).abs() < 1.0
            });
        // A clause's title runs into its text, and ends at the first full stop.
        let title =
            words.split_once(". ").map_or(words, |(title, _)| title).trim_end_matches(['.', ':']);
        let title = at_most(
            title,
            if title.split(' ').count() > LONGEST_TITLE { 6 } else { LONGEST_TITLE },
        );
        let numbers: Vec<u32> = found[1].split('.').filter_map(|part| part.parse().ok()).collect();
        let weight = if line.bold || line.size > 1.05 * body { 4 } else { 2 };
        let heading =
            Heading { number: found[1].into(), title, level: numbers.len(), page: line.page };
        (!in_contents && !words.is_empty()).then_some((numbers, weight, (heading, Some(index))))
    };
    let candidates: Vec<(Vec<u32>, i64, Found)> =
        lines.iter().enumerate().filter_map(candidate).collect();
    let mut best = Vec::<(i64, Option<usize>)>::new();
    for (index, (numbers, weight, _)) in candidates.iter().enumerate() {
        let after = (index.saturating_sub(REACH)..index).filter_map(|earlier| {
            Some((
                best[earlier].0 - i64::from(skipped(&candidates[earlier].0, numbers)?),
                Some(earlier),
            ))
        });
        let (score, previous) = after.chain([(0, None)]).max().unwrap_or_default();
        best.push((score + weight, previous));
    }
    let last = (0..best.len()).max_by_key(|index| best[*index].0);
    let mut chain: Vec<_> = std::iter::successors(last, |index| best[*index].1)
        .map(|index| candidates[index].2.clone())
        .collect();
    chain.reverse();
    if chain.len() < 2 { Vec::new() } else { chain }
}

fn by_looks(lines: &[TextLine], body: f32, mut chain: Vec<Found>) -> Vec<Found> {
    let is_short = |line: &TextLine| {
        line.text.split(' ').count() <= LONGEST_TITLE
            && line.text.starts_with(|first: char| first.is_alphabetic() && !first.is_lowercase())
            && !line.text.ends_with(['.', ',', ';', ':'])
            && !line.text.contains('@')
    };
    let large: Vec<_> = (0..lines.len())
        .filter(|index| lines[*index].size > 1.07 * body && is_short(&lines[*index]))
        .collect();
    let stands_out = |(_, line): &Found| {
        line.is_some_and(|line| lines[line].bold || lines[line].size > 1.05 * body)
    };
    if chain.len() >= large.len() || chain.iter().any(stands_out) {
        // "References" and the like have no number, but look like the numbered ones.
        let sizes: Vec<_> = chain
            .iter()
            .filter(|(heading, _)| heading.level == 1)
            .filter_map(|(_, line)| Some(lines[(*line)?].size))
            .collect();
        let taken: Vec<_> = chain.iter().filter_map(|(_, line)| *line).collect();
        let alike = |index: &usize| {
            sizes.iter().any(|size| (size - lines[*index].size).abs() < 0.1)
                && lines[*index].text.split(' ').count() <= 2
        };
        let apart = |index: &usize| {
            taken.iter().all(|line| !(*line..=line + 1).contains(index))
                && lines.get(index + 1).is_some_and(|next| next.size < lines[*index].size - 0.5)
        };
        chain.extend(
            large.iter().copied().filter(alike).filter(apart).map(|index| heading(lines, index, 1)),
        );
        if !chain.is_empty() {
            return chain;
        }
    }
    let shouted = |index: &usize| {
        is_short(&lines[*index])
            && (lines[*index].bold
                || lines[*index]
                    .text
                    .chars()
                    .filter(|letter| letter.is_alphabetic())
                    .all(char::is_uppercase))
    };
    let chosen = if large.len() >= 2 { large } else { (0..lines.len()).filter(shouted).collect() };
    let largest = chosen.iter().skip(1).map(|index| lines[*index].size).fold(0.0, f32::max);
    let found: Vec<_> = chosen
        .iter()
        .map(|index| heading(lines, *index, if lines[*index].size > largest - 0.5 { 1 } else { 2 }))
        .collect();
    if found.len() < 2 || 3 * found.len() > lines.len() + 6 { Vec::new() } else { found }
}
