//! A document as a review needs it: its text in reading order, its pages and its sections.

mod glyphs;
mod headings;
mod reading_order;
#[cfg(test)]
mod tests;
mod typeset;

use std::sync::Arc;

use hayro::hayro_syntax::{LoadPdfError, Pdf};
use serde::{Deserialize, Serialize};
use sotto_protocol::*;
pub use typeset::Paragraph;

const MOST_PAGES: usize = 2000;
const MOST_BYTES_OF_TEXT: usize = 10_000_000;
const RENDERED_WIDTH: f32 = 1400.0;

/// One line of a page. Positions are points from the top left, as the page is shown.
#[derive(Debug, Clone, Default)]
struct TextLine {
    page: usize,
    left: f32,
    right: f32,
    baseline: f32,
    /// Of its first word.
    size: f32,
    bold: bool,
    /// The level of heading that the source says it is.
    level: Option<usize>,
    text: String,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Place {
    /// In the text.
    pub offset: usize,
    /// Of the heading on its page; none if it could not be found there.
    pub point: Option<(f32, f32)>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Source {
    pub name: String,
    pub headings: Vec<Heading>,
    pub(crate) places: Vec<Place>,
    pub(crate) text: String,
    /// Where each page begins in the text.
    pub(crate) page_starts: Vec<usize>,
}

fn refusal(name: &str, why: &str) -> Error {
    Error::new(ErrorCode::Unreadable, format!("{name} {why}."))
}

impl Source {
    pub fn from_pdf(name: &str, bytes: Arc<Vec<u8>>) -> Result<Self> {
        let pdf = Pdf::new(bytes.clone()).map_err(|error| match error {
            LoadPdfError::Decryption(_) => {
                refusal(name, "has a password").remedy("Save a copy without one.")
            }
            LoadPdfError::Invalid => refusal(name, "is damaged"),
        })?;
        if pdf.pages().len() > MOST_PAGES {
            return Err(refusal(name, &format!("is over the limit of {MOST_PAGES} pages")));
        }
        // The record is written with this reader, so it must manage the file too.
        let editable = lopdf::Document::load_mem(&bytes).ok().filter(|editable| {
            editable.get_pages().len() == pdf.pages().len() && !pdf.pages().is_empty()
        });
        let bookmarks = editable
            .ok_or_else(|| refusal(name, "is damaged"))?
            .get_toc()
            .map(|toc| toc.toc)
            .unwrap_or_default();
        let lines = reading_order::arrange(glyphs::read(&pdf));
        Self::assemble(name, pdf.pages().len(), &lines, &bookmarks)
    }

    /// Lays the paragraphs out, and gives the PDF of that too.
    pub fn from_paragraphs(name: &str, paragraphs: &[Paragraph]) -> Result<(Self, Vec<u8>)> {
        if paragraphs.iter().map(|paragraph| paragraph.text.len()).sum::<usize>()
            > MOST_BYTES_OF_TEXT
        {
            return Err(refusal(name, "is over the limit of 10 MB of text"));
        }
        let (pdf, lines) = typeset::lay_out(paragraphs)
            .context(ErrorCode::Internal, format!("{name} could not be laid out"))?;
        match lines.last().map_or(0, |line| line.page) {
            pages if pages > MOST_PAGES => {
                Err(refusal(name, &format!("is over the limit of {MOST_PAGES} pages")))
            }
            pages => Ok((Self::assemble(name, pages, &lines, &[])?, pdf)),
        }
    }

    fn assemble(
        name: &str,
        pages: usize,
        lines: &[TextLine],
        bookmarks: &[lopdf::TocType],
    ) -> Result<Self> {
        let (mut text, mut page_starts, mut offsets) = (String::new(), Vec::new(), Vec::new());
        for line in lines {
            // A word that was broken at the end of a line is made whole again.
            let broken =
                text.strip_suffix("- ").is_some_and(|stem| stem.ends_with(char::is_lowercase))
                    && line.text.starts_with(char::is_lowercase);
            text.truncate(text.len() - if broken { 2 } else { 0 });
            page_starts.resize(page_starts.len().max(line.page), text.len());
            offsets.push(text.len());
            text.extend([line.text.as_str(), " "]);
        }
        page_starts.resize(pages, text.len());
        if text.chars().filter(|letter| letter.is_alphabetic()).nth(20).is_none() {
            return Err(refusal(name, "has no readable text")
                .remedy("If it is a scan, run text recognition on it first."));
        }
        let place = |(heading, line): (Heading, Option<usize>)| {
            let offset = line.map_or(page_starts[heading.page - 1], |line| offsets[line]);
            (
                heading,
                Place {
                    offset,
                    point: line.map(|line| {
                        (lines[line].left, lines[line].baseline - 0.3 * lines[line].size)
                    }),
                },
            )
        };
        let mut sections: Vec<_> =
            headings::find(lines, bookmarks).into_iter().map(place).collect();
        sections.sort_by_key(|(_, place)| place.offset);
        let (headings, places) = sections.into_iter().unzip();
        Ok(Self { name: name.into(), headings, places, text, page_starts })
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    pub fn pages(&self) -> usize {
        self.page_starts.len()
    }

    pub fn pages_without_text(&self) -> Vec<usize> {
        let ends = self.page_starts.iter().skip(1).copied().chain([self.text.len()]);
        self.page_starts
            .iter()
            .zip(ends)
            .zip(1..)
            .filter(|((start, end), _)| *start == end)
            .map(|(_, page)| page)
            .collect()
    }

    /// A section's text, with that of its subsections.
    pub(crate) fn span(&self, section: SectionId) -> std::ops::Range<usize> {
        let next = (section + 1..self.headings.len())
            .find(|other| self.headings[*other].level <= self.headings[section].level);
        self.places[section].offset..next.map_or(self.text.len(), |next| self.places[next].offset)
    }

    /// `text`, cited by where `offset` lies.
    pub(crate) fn cite(&self, text: &str, offset: usize) -> Excerpt {
        let section = self.places.partition_point(|place| place.offset <= offset).checked_sub(1);
        Excerpt {
            text: text.trim().into(),
            page: self.page_starts.partition_point(|start| *start <= offset),
            section: section.map(|section| self.headings[section].label()).unwrap_or_default(),
        }
    }
}

/// A page, counted from 1, as PNG.
pub fn render_page(pdf: Arc<Vec<u8>>, page: usize) -> Result<Vec<u8>> {
    let pdf = Pdf::new(pdf).context(ErrorCode::Unreadable, "The document could not be opened")?;
    let page =
        pdf.pages().get(page.wrapping_sub(1)).ok_or_else(|| Error::not_found("such page"))?;
    let (width, height) = page.render_dimensions();
    let scale = RENDERED_WIDTH / width.max(height / 3.0).max(1.0);
    let settings = hayro::PixmapSettings {
        x_scale: scale,
        y_scale: scale,
        bg_color: hayro::vello_cpu::color::palette::css::WHITE,
    };
    hayro::render(
        page,
        &hayro::RenderCache::new(),
        &Default::default(),
        &Default::default(),
        &settings,
    )
    .into_png()
    .context(ErrorCode::Internal, "The page could not be drawn")
}
