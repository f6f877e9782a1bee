//! The record of a review: the document's own pages with the notes on them, and a recap.

mod recap;
mod stickies;

use std::collections::BTreeMap;
use std::sync::Arc;

use hayro::hayro_interpret::TransformExt;
use hayro::hayro_syntax::Pdf;
use hayro::kurbo::{Affine, Point, Rect};
use lopdf::{Dictionary, Document, Object, ObjectId, Stream, dictionary, text_string};
use sotto_protocol::*;
use stickies::Sticky;

use crate::canvas::{self, Colour};
use crate::document::Source;

/// Those of the window's light theme, in its order.
const COLOURS: [Colour; 6] = [
    [0.06, 0.43, 0.4],
    [0.42, 0.27, 0.71],
    [0.53, 0.33, 0.0],
    [0.15, 0.36, 0.69],
    [0.7, 0.2, 0.12],
    [0.15, 0.42, 0.18],
];
const TOP_OF_PAGE: (f32, f32) = (50.0, 40.0);

fn colour(participant: ParticipantId) -> Colour {
    COLOURS[participant % COLOURS.len()]
}

/// Mixed with white.
fn tint(colour: Colour, strength: f32) -> Colour {
    colour.map(|part| 1.0 - strength * (1.0 - part))
}

pub fn write_record(pdf: Arc<Vec<u8>>, source: &Source, view: &RoomView) -> Result<Vec<u8>> {
    const ATTEMPT: &str = "The record could not be written";
    let mut document = Document::load_mem(&pdf).context(ErrorCode::Unreadable, ATTEMPT)?;
    let shown = Pdf::new(pdf)
        .map_err(|_| "the document is damaged")
        .context(ErrorCode::Unreadable, ATTEMPT)?;
    let mut by_page = BTreeMap::<usize, Vec<Sticky>>::new();
    for note in &view.notes {
        let anchor = source.places[note.section].point.unwrap_or(TOP_OF_PAGE);
        by_page.entry(source.headings[note.section].page).or_default().push(Sticky {
            anchor,
            author: view.name(note.author),
            text: &note.text,
            colour: colour(note.author),
        });
    }
    let (ids, mut bytes) = (document.get_pages(), Vec::new());
    let written = by_page.into_iter().try_for_each(|(number, notes)| {
        let page = &shown.pages()[number - 1];
        annotate(
            &mut document,
            ids[&(number as u32)],
            page.render_dimensions(),
            page.initial_transform(false).to_kurbo().inverse(),
            notes,
        )
    });
    written
        .and_then(|()| document.catalog()?.get(b"Pages")?.as_reference())
        .and_then(|root| recap::write(view).append_to(&mut document, root))
        .context(ErrorCode::Internal, ATTEMPT)?;
    document.save_to(&mut bytes).context(ErrorCode::Internal, ATTEMPT)?;
    Ok(bytes)
}

/// `to_page` leads from the page as it is shown to its own space, which may be turned or cropped.
fn annotate(
    document: &mut Document,
    page: ObjectId,
    (width, height): (f32, f32),
    to_page: Affine,
    mut notes: Vec<Sticky>,
) -> lopdf::Result<()> {
    notes.sort_by(|a, b| a.anchor.1.total_cmp(&b.anchor.1));
    let numbers =
        |values: &[f64]| values.iter().map(|value| Object::from(*value as f32)).collect::<Vec<_>>();
    let up_to =
        |right: f32| to_page.transform_rect_bbox(Rect::new(0.0, 0.0, right.into(), height.into()));
    let (original, width) = (up_to(width), width + stickies::GUTTER);
    let corners = |area: Rect| numbers(&[area.x0, area.y0, area.x1, area.y1]);
    let cards = stickies::draw((width, height), &notes);
    let form = dictionary! {"Type" => "XObject", "Subtype" => "Form", "BBox" => numbers(&[0.0, 0.0, width.into(), height.into()]), "Matrix" => numbers(&to_page.as_coeffs()), "Resources" => canvas::resources(document, &cards.letters)};
    let form = document.add_object(Stream::new(form, cards.content));

    let mut lineage = std::iter::successors(document.get_dictionary(page).ok(), |node| {
        node.get_deref(b"Parent", document).and_then(Object::as_dict).ok()
    })
    .take(100);
    let mut resources = lineage
        .find_map(|node| node.get_deref(b"Resources", document).and_then(Object::as_dict).ok())
        .cloned()
        .unwrap_or_default();
    let mut forms = resources
        .get_deref(b"XObject", document)
        .and_then(Object::as_dict)
        .cloned()
        .unwrap_or_default();
    // Named after its object, so that the record of a record keeps the earlier notes.
    let name = format!("Notes{}", form.0);
    forms.set(name.as_str(), form);
    resources.set("XObject", forms);

    // The original is bracketed, since it may leave its coordinates or colours changed, and
    // clipped, since the wider page would show what its author cropped away.
    let [before, after] = [
        format!(
            "q {} {} {} {} re W n\n",
            original.x0,
            original.y0,
            original.width(),
            original.height()
        ),
        format!("\nQ /{name} Do\n"),
    ]
    .map(|text| document.add_object(Stream::new(Dictionary::new(), text.into())));
    let contents: Vec<_> = [vec![before], document.get_page_contents(page), vec![after]]
        .concat()
        .into_iter()
        .map(Object::from)
        .collect();

    let mut annotations = document
        .get_dictionary(page)?
        .get_deref(b"Annots", document)
        .and_then(Object::as_array)
        .cloned()
        .unwrap_or_default();
    let mut top = 0.0_f32;
    for note in &notes {
        top = (note.anchor.1 - 8.0).max(top + 20.0).min(height - 20.0);
        let area = to_page.transform_rect_bbox(
            (
                Point::new(4.0, (height - top).into()),
                Point::new(22.0, (height - top - 18.0).into()),
            )
                .into(),
        );
        let annotation = dictionary! {
            "Type" => "Annot", "Subtype" => "Text", "Name" => "Comment", "Rect" => corners(area),
            "T" => text_string(note.author), "Contents" => text_string(note.text), "C" => numbers(&note.colour.map(f64::from)),
        };
        annotations.push(document.add_object(annotation).into());
    }
    let page = document.get_dictionary_mut(page)?;
    page.set("MediaBox", corners(up_to(width)));
    page.set("CropBox", corners(up_to(width)));
    page.set("Resources", resources);
    page.set("Contents", contents);
    page.set("Annots", annotations);
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::document::Paragraph;
    use crate::room::Room;

    #[test]
    fn the_record_keeps_the_pages_and_has_every_note_even_when_the_page_overflows() {
        let (source, pdf) = Source::from_paragraphs(
            "terms",
            &[Paragraph { level: None, text: "Liability is capped at one month of fees.".into() }],
        )
        .unwrap();
        let notes = (0..60).map(|number| SectionNote {
            author: HOST,
            section: 0,
            text: format!("Note number {number} ends here"),
        });
        let view = RoomView {
            notes: notes.collect(),
            sections: vec![ReviewedSection::default()],
            ..Room::new(&source, "Zoë").view().clone()
        };
        let record = write_record(Arc::new(pdf), &source, &view).unwrap();
        let (raw, document) =
            (String::from_utf8_lossy(&record).into_owned(), Document::load_mem(&record).unwrap());
        assert_eq!(document.get_page_annotations(document.get_pages()[&1]).unwrap().len(), 60);
        let read = Source::from_pdf("record", Arc::new(record)).unwrap();
        let (first, recap) = read.text.split_at(read.page_starts[1]);
        assert!(
            first.contains("Liability is capped")
                && first.contains("more in the recap")
                && recap.contains("Zoë"),
            "{first}\n{recap}"
        );
        assert!(
            view.notes.iter().all(|note| raw.contains(&note.text) && recap.contains(&note.text))
        );
    }
}
