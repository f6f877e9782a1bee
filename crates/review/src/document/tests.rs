use lopdf::{Document, dictionary};

use super::*;
use crate::canvas::{A4, Canvas, Flow, Type};

fn pdf(pages: Vec<Canvas>) -> Arc<Vec<u8>> {
    let (mut document, mut bytes) = (Document::with_version("1.5"), Vec::new());
    let root = document.add_object(
        dictionary! {"Type" => "Pages", "Kids" => Vec::<lopdf::Object>::new(), "Count" => 0},
    );
    let catalog = document.add_object(dictionary! {"Type" => "Catalog", "Pages" => root});
    document.trailer.set("Root", catalog);
    Flow { pages, y: 0.0 }.append_to(&mut document, root).unwrap();
    document.save_to(&mut bytes).unwrap();
    Arc::new(bytes)
}

fn labels(source: &Source) -> Vec<(String, usize)> {
    source.headings.iter().map(|heading| (heading.label(), heading.page)).collect()
}

#[test]
fn two_columns_drawn_row_by_row_are_read_in_order_without_their_running_header() {
    let page = |number: usize| {
        let mut page = Canvas::new(A4.1);
        page.text(60.0, 40.0, Type::plain(10.0), &format!("{number} Supply Terms, draft"));
        for (row, (column, x)) in (0..10).flat_map(|row| [(row, (1, 60.0)), (row, (2, 320.0))]) {
            let clause = 2 * (number - 1) + column;
            let text = match row {
                0 => format!("{clause}. Topic {clause}. The parties agree as set out in"),
                1 => "9. Hours of service, and in the schedules of".into(),
                _ => format!("clause {clause} row {row} with enough words to fill it"),
            };
            page.text(x, 120.0 + 14.0 * row as f32, Type::plain(10.0), &text);
        }
        page
    };
    let source =
        Source::from_pdf("terms.pdf", pdf(vec![page(1), page(2), page(3), Canvas::new(A4.1)]))
            .unwrap();
    assert_eq!(
        labels(&source),
        (1..=6)
            .map(|clause: usize| (format!("{clause} Topic {clause}"), clause.div_ceil(2)))
            .collect::<Vec<_>>()
    );
    assert!(
        !source.text.contains("Supply Terms")
            && source.text[source.span(0)]
                .trim_end()
                .ends_with("clause 1 row 9 with enough words to fill it")
    );
    assert_eq!(source.pages_without_text(), [4]);
}

#[test]
fn sections_come_from_declared_headings_and_else_from_pages() {
    let paragraph = |level, text: &str| Paragraph { level, text: text.into() };
    let body = paragraph(None, &"Words that go on and on. ".repeat(150));
    let headed = [
        paragraph(Some(1), "Travel policy"),
        paragraph(Some(2), "Flights"),
        body.clone(),
        paragraph(Some(3), "Upgrades"),
        body.clone(),
        paragraph(Some(2), "Hotels"),
    ];
    let (source, bytes) = Source::from_paragraphs("policy.md", &headed).unwrap();
    assert_eq!(
        labels(&source),
        [("1 Flights".into(), 1), ("2 Upgrades".into(), 1), ("3 Hotels".into(), 2)]
    );
    assert!(render_page(Arc::new(bytes), 2).unwrap().starts_with(b"\x89PNG"));
    assert_eq!(
        labels(&Source::from_paragraphs("plain.txt", &[body.clone(), body]).unwrap().0),
        [("1 Page 1".into(), 1), ("2 Page 2".into(), 2)]
    );
}

#[test]
fn a_damaged_file_and_one_without_text_are_refused_with_the_cause() {
    let cause = |bytes| Source::from_pdf("x.pdf", bytes).unwrap_err().message;
    assert_eq!(cause(Arc::new(b"%PDF-1.7 and then nothing".to_vec())), "x.pdf is damaged.");
    assert_eq!(cause(pdf(vec![Canvas::new(A4.1)])), "x.pdf has no readable text.");
    assert!(
        cause(pdf((0..2001).map(|_| Canvas::new(A4.1)).collect())).contains("limit of 2000 pages")
    );
}

#[test]
fn letters_beyond_western_europe_are_drawn_and_read_back() {
    let text = "Łukasz przyjął; Ольга согласна; το δέχομαι (合同已经签署).";
    let mut page = Canvas::new(A4.1);
    page.text(60.0, 120.0, Type::plain(12.0), text);
    assert_eq!(Source::from_pdf("note.pdf", pdf(vec![page])).unwrap().text.trim(), text);
}
