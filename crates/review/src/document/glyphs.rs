//! From a PDF's glyphs to lines, in the order that they are drawn.

use hayro::hayro_interpret::font::{Glyph, GlyphRun};
use hayro::hayro_interpret::hayro_cmap::BfString;
use hayro::hayro_interpret::*;
use hayro::hayro_syntax::Pdf;
use hayro::kurbo::{BezPath, Point, Rect};
use unicode_normalization::UnicodeNormalization;

use super::TextLine;

/// Glyphs are a thousand units to the em.
const EM: f64 = 1000.0;
// In ems.
const WORD_GAP: f32 = 0.14;
const GUTTER: f32 = 1.2;

#[derive(Default)]
pub(super) struct Page {
    pub width: f32,
    pub height: f32,
    pub lines: Vec<TextLine>,
}

pub(super) fn read(pdf: &Pdf) -> Vec<Page> {
    let cache = InterpreterCache::new();
    let mut pages = Vec::new();
    for (page, number) in pdf.pages().iter().zip(1..) {
        let (width, height) = page.render_dimensions();
        let (mut read, bounds) = (
            Page { width, height, lines: Vec::new() },
            Rect::new(0.0, 0.0, width.into(), height.into()),
        );
        let mut context = Context::new(
            page.initial_transform(true).to_kurbo(),
            bounds,
            &cache,
            pdf.xref(),
            InterpreterSettings::default(),
        );
        interpret_page(page, &mut context, &mut read);
        for line in &mut read.lines {
            (line.page, line.text) = (
                number,
                line.text
                    .nfkc()
                    .collect::<String>()
                    .split_whitespace()
                    .collect::<Vec<_>>()
                    .join(" "),
            );
        }
        // Filled and then outlined text, a way to fake bold, is drawn twice.
        read.lines.dedup_by(|a, b| a.text == b.text && (a.baseline - b.baseline).abs() < 1.0);
        read.lines.retain(|line| !line.text.is_empty());
        pages.push(read);
    }
    pages
}

fn is_bold(glyph: &Glyph) -> bool {
    let Glyph::Outline(glyph) = glyph else { return false };
    glyph.font_data().is_some_and(|font| {
        font.weight >= Some(600)
            || font.postscript_name.is_some_and(|name| {
                ["Bold", "Medi", "Black", "BX"].iter().any(|mark| name.contains(mark))
            })
    })
}

impl Device<'_> for Page {
    fn draw_glyph_run(&mut self, run: &GlyphRun<'_, '_>, props: DrawProps<'_>, _: &DrawMode) {
        for glyph in run.glyphs() {
            let transform = props.transform * glyph.transform();
            let advance = match &**glyph {
                Glyph::Outline(glyph) => glyph.advance_width(),
                Glyph::Type3(glyph) => glyph.advance_width(),
            };
            let (origin, end) = (
                transform * Point::ZERO,
                transform * Point::new(advance.unwrap_or(500.0).into(), 0.0),
            );
            let (left, baseline, size) = (
                origin.x as f32,
                origin.y as f32,
                (transform * Point::new(0.0, EM)).distance(origin) as f32,
            );
            let text = match glyph.as_unicode() {
                Some(BfString::Char(letter)) => letter.into(),
                Some(BfString::String(text)) => text,
                None => continue,
            };
            let (middle, blank) = (self.width / 2.0, text.trim().is_empty());
            let continues = |line: &&mut TextLine| {
                let crosses_gutter =
                    line.right < middle && left > middle && left - line.right > GUTTER * size;
                (line.baseline - baseline).abs() < 0.6 * size.max(line.size)
                    && left > line.right - 2.0 * size
                    && !crosses_gutter
            };
            match self.lines.last_mut().filter(continues) {
                Some(line) if blank => line.text.push(' '),
                Some(line) => {
                    line.text.extend((left - line.right > WORD_GAP * size).then_some(' '));

                    line.text += &text;
                    line.right = end.x as f32;
                }
                None if blank => {}
                None => self.lines.push(TextLine {
                    left,
                    right: end.x as f32,
                    baseline,
                    size,
                    bold: is_bold(glyph),
                    text,
                    ..TextLine::default()
                }),
            }
        }
    }

    fn draw_path(&mut self, _: &BezPath, _: DrawProps<'_>, _: &DrawMode) {}
    fn push_clip_path(&mut self, _: &ClipPath) {}
    fn push_transparency_group(
        &mut self,
        _: f32,
        _: Option<SoftMask<'_>>,
        _: BlendMode,
        _: bool,
        _: bool,
    ) {
    }
    fn draw_image(&mut self, _: Image<'_, '_>, _: ImageDrawProps<'_>) {}
    fn pop_clip(&mut self) {}
    fn pop_transparency_group(&mut self) {}
}
