//! Takes out running headers and page numbers, and reads two columns one after the other.

use std::collections::HashMap;

use super::TextLine;
use super::glyphs::Page;

/// The share of a page's height, at the top and at the bottom, that headers and footers are in.
const EDGE: f32 = 0.11;
const LINES_IN_A_COLUMN: usize = 8;

pub(super) fn arrange(mut pages: Vec<Page>) -> Vec<TextLine> {
    // Without their digits, because those change from page to page.
    let signature = |line: &TextLine, height: f32| {
        let at_edge = line.baseline < EDGE * height || line.baseline > (1.0 - EDGE) * height;
        at_edge.then(|| {
            (
                line.text.chars().filter(|letter| letter.is_alphabetic()).collect::<String>(),
                (line.baseline / 4.0) as i32,
            )
        })
    };
    let mut repeats = HashMap::<_, usize>::new();
    for page in &pages {
        page.lines
            .iter()
            .filter_map(|line| signature(line, page.height))
            .for_each(|key| *repeats.entry(key).or_default() += 1);
    }
    let often = pages.len().clamp(2, 3);
    for page in &mut pages {
        let is_furniture = |(letters, row): (String, i32)| {
            letters.chars().all(|letter| "ivx".contains(letter))
                || repeats[&(letters, row)] >= often
        };
        // "Chapter 2" opens its page where "Chapter 1" did, and is no header.
        page.lines.retain(|line| {
            super::headings::opens_chapter(&line.text)
                || !signature(line, page.height).is_some_and(is_furniture)
        });
    }
    pages.into_iter().flat_map(by_column).collect()
}

fn by_column(Page { width, mut lines, .. }: Page) -> Vec<TextLine> {
    let column = |line: &TextLine| {
        (line.right < width / 2.0 || line.left > width / 2.0).then_some(line.left > width / 2.0)
    };
    let filled = |side| {
        lines
            .iter()
            .filter(|line| column(line) == Some(side) && line.right - line.left > width / 4.0)
            .count()
    };
    if filled(false).min(filled(true)) >= LINES_IN_A_COLUMN {
        // A line across the page, such as a title, ends one pair of columns and begins another.
        lines.split_mut(|line| column(line).is_none()).for_each(|band| band.sort_by_key(column));
    }
    lines
}
