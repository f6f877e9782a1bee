//! The pages at the end of the record.

use sotto_protocol::*;

use super::{COLOURS, colour, tint};
use crate::canvas::{A4, Colour, Flow, MARGIN, Type};

const SOFT: Colour = [0.36, 0.38, 0.37];
const BODY: Type = Type::plain(10.0);
const SMALL: Type = Type { colour: SOFT, ..Type::plain(9.0) };
/// Where text begins beside a pill.
const BESIDE: f32 = 76.0;

fn heading(flow: &mut Flow, text: &str) {
    let (page, y) = flow.advance(34.0, 50.0);
    page.text(MARGIN, y, Type::bold(13.0), text);
    page.line((MARGIN, y + 7.0), (A4.0 - MARGIN, y + 7.0), 0.5, tint(SOFT, 0.3));
    flow.y += 8.0;
}

/// Begins an entry whose first line has a pill before it.
fn pill(flow: &mut Flow, word: &str, tone: Colour) {
    let (page, y) = flow.advance(8.0, 30.0);
    let (style, label) = (Type { colour: tone, ..Type::bold(8.0) }, type_label(word));
    page.line((MARGIN + 7.0, y + 10.0), (MARGIN + 57.0, y + 10.0), 14.0, tint(tone, 0.14));
    page.text(MARGIN + 32.0 - style.width(&label) / 2.0, y + 12.8, style, &label);
}

pub(super) fn write(view: &RoomView) -> Flow {
    let (mut flow, score, [accent, _, amber, blue, red, green]) =
        (Flow::default(), view.score(), COLOURS);
    let (page, y) = flow.advance(14.0, 0.0);
    page.text(MARGIN, y, Type { colour: accent, ..Type::bold(20.0) }, "Sotto");
    let total = format!("Score {}", score.total());
    page.text(A4.0 - MARGIN - Type::bold(20.0).width(&total), y, Type::bold(20.0), &total);
    flow.y += 12.0;
    flow.paragraph(0.0, Type::bold(13.0), &format!("Review of {}", view.document));
    let people: Vec<_> = view
        .participants
        .iter()
        .filter(|person| !person.gone)
        .map(|person| person.name.as_str())
        .collect();
    flow.paragraph(0.0, SMALL, &format!("{}. With {}.", view.outcome(), people.join(", ")));
    flow.paragraph(
        0.0,
        SMALL,
        &score
            .terms()
            .map(|(name, _, part, weight)| format!("{name} {:.1} of {weight}", part * weight))
            .join("  ·  "),
    );
    flow.y += 6.0;
    flow.paragraph(0.0, BODY, &view.ledger.summary);

    heading(&mut flow, "Sections");
    for section in &view.sections {
        let tone = match section.state {
            SectionState::Confirmed => green,
            SectionState::Disputed => red,
            SectionState::Discussed => blue,
            SectionState::Pending => SOFT,
        };
        pill(&mut flow, section.state.key(), tone);
        flow.paragraph(BESIDE, Type::bold(10.0), &view.label(section.id));
        flow.paragraph(BESIDE, SMALL, &view.tally(section));
        flow.paragraph(BESIDE, BODY, &section.summary);
        flow.paragraph(
            BESIDE,
            SMALL,
            if section.stale && !section.summary.is_empty() {
                "More was said after this summary."
            } else {
                ""
            },
        );
        for note in view.notes.iter().filter(|note| note.section == section.id) {
            let (page, y) = flow.advance(4.0, 16.0);
            page.line(
                (MARGIN + BESIDE + 3.5, y + 10.0),
                (MARGIN + BESIDE + 3.5, y + 10.0),
                7.0,
                colour(note.author),
            );
            flow.paragraph(
                BESIDE + 13.0,
                BODY,
                &format!("{}: {}", view.name(note.author), note.text),
            );
        }
    }
    for kind in CardKind::ALL {
        heading(&mut flow, &format!("{}s", type_label(kind.key())));
        let cards = view.ledger.standing(*kind);
        flow.paragraph(0.0, SMALL, if cards.is_empty() { "None." } else { "" });
        for card in cards {
            pill(
                &mut flow,
                card.status.key(),
                if card.status == kind.statuses()[0] { amber } else { green },
            );
            flow.paragraph(BESIDE, BODY, &card.text);
            flow.paragraph(BESIDE, SMALL, &view.particulars(card));
            card.evidence.iter().for_each(|evidence| {
                flow.paragraph(
                    BESIDE,
                    SMALL,
                    &format!("“{}” (page {})", evidence.text, evidence.page),
                )
            });
        }
    }
    flow
}
