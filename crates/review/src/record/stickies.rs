//! Notes as cards down the right side of a page.

use super::tint;
use crate::canvas::{Canvas, Colour, INK, Type};

const WIDTH: f32 = 138.0;
const GAP: f32 = 8.0;
/// By how much a page with notes is widened, so that no card hides its words.
pub(super) const GUTTER: f32 = WIDTH + GAP;
const PADDING: f32 = 7.0;
const FOLD: f32 = 9.0;
const BODY: Type = Type::plain(7.5);
const MOST_LINES: usize = 8;
/// Kept free at the foot of the page, for saying that there are more.
const FOOT: f32 = 26.0;

pub(super) struct Sticky<'a> {
    pub anchor: (f32, f32),
    pub author: &'a str,
    pub text: &'a str,
    pub colour: Colour,
}

/// The top of each card that fits, as near to where it `wants` to be as the others allow.
fn arrange(cards: &[(f32, f32)], page_height: f32) -> Vec<f32> {
    let (mut tops, mut needed, mut free_from) = (Vec::new(), GAP, GAP);
    for (wants, height) in cards {
        needed += height + GAP;
        if needed > page_height - FOOT {
            break;
        }
        tops.push(wants.max(free_from));
        free_from = wants.max(free_from) + height + GAP;
    }
    let mut free_until = page_height - FOOT;
    for (top, (_, height)) in tops.iter_mut().zip(cards).rev() {
        *top = top.min(free_until - height - GAP);
        free_until = *top;
    }
    tops
}

pub(super) fn draw((page_width, page_height): (f32, f32), notes: &[Sticky]) -> Canvas {
    let width = WIDTH.min(page_width - 2.0 * GAP);
    let (mut page, left, right) =
        (Canvas::new(page_height), page_width - GAP - width, page_width - GAP);
    let wrap = |note: &Sticky| {
        let mut lines = BODY.wrap(note.text, width - 2.0 * PADDING);
        if lines.len() > MOST_LINES {
            lines.splice(MOST_LINES - 1.., ["… continued in the recap".to_owned()]);
        }
        lines
    };
    let texts: Vec<_> = notes.iter().map(wrap).collect();
    let cards: Vec<_> = notes
        .iter()
        .zip(&texts)
        .map(|(note, lines)| {
            (note.anchor.1 - 12.0, 2.0 * PADDING + (lines.len() + 1) as f32 * BODY.leading())
        })
        .collect();
    let tops = arrange(&cards, page_height);
    // Every leader comes before any card, so that none runs across one.
    for (note, top) in notes.iter().zip(&tops) {
        let dot = ((note.anchor.0 - 7.0).max(3.0), note.anchor.1);
        // Between two lines of text, where it crosses no words.
        let [start, bend] = [dot.0, left - 14.0].map(|x| (x, dot.1 - 7.5));
        [(dot, start), (start, bend), (bend, (left, top + 5.0))]
            .into_iter()
            .for_each(|(from, to)| page.line(from, to, 0.5, note.colour));
        page.line(dot, dot, 5.5, note.colour);
    }
    for (((note, lines), (_, height)), &top) in notes.iter().zip(&texts).zip(&cards).zip(&tops) {
        let bottom = top + height;
        let outline = |by: f32| {
            [
                (left, top),
                (right, top),
                (right, bottom - FOLD),
                (right - FOLD, bottom),
                (left, bottom),
            ]
            .map(|(x, y)| (x + by / 2.0, y + by))
        };
        page.faintly(|page| {
            [0.8, 1.6, 2.4, 3.2].into_iter().for_each(|by| page.polygon(&outline(by), INK))
        });
        page.polygon(&outline(0.0), tint(note.colour, 0.14));
        page.polygon(
            &[(right, bottom - FOLD), (right - FOLD, bottom), (right - FOLD, bottom - FOLD)],
            tint(note.colour, 0.45),
        );
        let author = Type { colour: note.colour, ..Type::bold(BODY.size) };
        page.text(
            left + PADDING,
            top + PADDING + BODY.size,
            author,
            author.wrap(note.author, width - 2.0 * PADDING).first().map_or("", String::as_str),
        );
        for (line, row) in lines.iter().zip(1..) {
            page.text(
                left + PADDING,
                top + PADDING + BODY.size + row as f32 * BODY.leading(),
                BODY,
                line,
            );
        }
    }
    if tops.len() < notes.len() {
        page.line(
            (left + GAP, page_height - 17.0),
            (right - GAP, page_height - 17.0),
            16.0,
            tint(INK, 0.1),
        );
        page.text(
            left + 2.0 * GAP,
            page_height - 14.5,
            Type::bold(BODY.size),
            &format!("{} more in the recap", notes.len() - tops.len()),
        );
    }
    page
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    proptest! {
        #![proptest_config(ProptestConfig { cases: 200, rng_seed: RngSeed::Fixed(1), ..Default::default() })]
        #[test]
        fn cards_never_overlap_or_leave_the_page(cards in prop::collection::vec((-20.0..820.0_f32, 30.0..110.0_f32), 1..25)) {
            let tops = super::arrange(&cards, 792.0);
            let edges: Vec<_> = tops.iter().zip(&cards).flat_map(|(top, (_, height))| [*top, top + height]).collect();
            prop_assert!(edges.is_sorted() && edges[0] >= 0.0 && edges[edges.len() - 1] <= 792.0);
        }
    }
}
