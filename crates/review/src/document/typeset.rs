//! Lays out a document that is not a PDF as one, so that it has pages to show and to annotate.

use lopdf::{Document, dictionary};

use super::TextLine;
use crate::canvas::{A4, Flow, MARGIN, Type};

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Paragraph {
    /// For a heading, from 1.
    pub level: Option<usize>,
    pub text: String,
}

pub(super) fn lay_out(paragraphs: &[Paragraph]) -> lopdf::Result<(Vec<u8>, Vec<TextLine>)> {
    let (mut flow, mut lines) = (Flow::default(), Vec::new());
    for Paragraph { level, text } in paragraphs {
        let style =
            level.map_or(Type::plain(10.5), |level| Type::bold(17.0 - 2.0 * level.min(3) as f32));
        flow.y += style.size * if level.is_some() { 1.0 } else { 0.5 };
        for (index, text) in style.wrap(text, A4.0 - 2.0 * MARGIN).into_iter().enumerate() {
            let (page, baseline) =
                flow.advance(style.leading(), if level.is_some() { 40.0 } else { 0.0 });
            page.text(MARGIN, baseline, style, &text);
            let size = if index == 0 { style.size } else { 10.5 };
            lines.push(TextLine {
                page: flow.pages.len(),
                left: MARGIN,
                right: MARGIN + style.width(&text),
                baseline,
                size,
                bold: style.bold && index == 0,
                level: level.filter(|_| index == 0),
                text,
            });
        }
    }
    let (mut document, mut bytes) = (Document::with_version("1.5"), Vec::new());
    let root = document.add_object(
        dictionary! {"Type" => "Pages", "Kids" => Vec::<lopdf::Object>::new(), "Count" => 0},
    );
    let catalog = document.add_object(dictionary! {"Type" => "Catalog", "Pages" => root});
    document.trailer.set("Root", catalog);
    flow.append_to(&mut document, root)?;
    document.save_to(&mut bytes)?;
    Ok((bytes, lines))
}
