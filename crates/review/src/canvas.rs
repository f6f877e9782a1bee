//! Drawing on PDF pages, in points from the top left. Text is in the two Helveticas that every
//! reader has, as far as they reach.

use std::collections::BTreeSet;
use std::io::Write;

use lopdf::{Dictionary, Document, Object, ObjectId, Stream, dictionary};

use crate::lettering;

pub(crate) type Colour = [f32; 3];
pub(crate) const INK: Colour = [0.11, 0.13, 0.13];
pub(crate) const A4: (f32, f32) = (595.0, 842.0);
pub(crate) const MARGIN: f32 = 60.0;

/// Helvetica's widths from the space to the tilde, in thousandths of the type size.
const WIDTHS: [u16; 95] = [
    278, 278, 355, 556, 556, 889, 667, 191, 333, 333, 389, 584, 278, 333, 278, 278, 556, 556, 556,
    556, 556, 556, 556, 556, 556, 556, 278, 278, 584, 584, 584, 556, 1015, 667, 667, 722, 722, 667,
    611, 778, 722, 278, 500, 667, 556, 833, 722, 778, 667, 778, 722, 667, 611, 722, 667, 944, 667,
    667, 611, 278, 278, 278, 469, 556, 333, 556, 556, 500, 556, 556, 278, 556, 556, 222, 222, 500,
    222, 833, 556, 556, 556, 556, 333, 500, 278, 556, 500, 722, 500, 500, 500, 334, 260, 334, 584,
];

/// The letter's code in Helvetica, if it has one.
fn western(letter: char) -> Option<u8> {
    match encoding_rs::WINDOWS_1252.encode(letter.encode_utf8(&mut [0; 4])) {
        _ if letter.is_control() => Some(b'?'),
        (bytes, _, unmappable) => Some(bytes[0]).filter(|_| !unmappable),
    }
}

/// From left to right, whichever way each part is read.
fn as_seen(text: &str) -> String {
    let bidi = unicode_bidi::ParagraphBidiInfo::new(text, None);
    if bidi.has_rtl() { bidi.reorder_line(0..text.len()).into() } else { text.into() }
}

#[derive(Clone, Copy)]
pub(crate) struct Type {
    pub size: f32,
    pub bold: bool,
    pub colour: Colour,
}

impl Type {
    pub const fn plain(size: f32) -> Self {
        Self { size, bold: false, colour: INK }
    }

    pub const fn bold(size: f32) -> Self {
        Self { size, bold: true, colour: INK }
    }

    pub fn leading(self) -> f32 {
        1.35 * self.size
    }

    pub fn width(self, text: &str) -> f32 {
        let boldness = if self.bold { 1.09 } else { 1.0 };
        let thousandths = |letter: char| match WIDTHS.get((letter as usize).wrapping_sub(32)) {
            Some(width) => boldness * f32::from(*width),
            None if western(letter).is_some() => boldness * 670.0,
            None => lettering::glyph(letter).map_or(boldness * 670.0, |glyph| glyph.width),
        };
        text.chars().map(thousandths).sum::<f32>() / 1000.0 * self.size
    }

    /// A word that is wider than a line is broken.
    pub fn wrap(self, text: &str, width: f32) -> Vec<String> {
        let (mut lines, mut used) = (Vec::<String>::new(), f32::MAX);
        for word in text.split_whitespace() {
            match lines.last_mut().filter(|_| used + self.width(word) + self.width(" ") <= width) {
                Some(line) => {
                    line.push(' ');
                    used += self.width(" ");
                }
                None => used = f32::MAX,
            }
            for letter in word.chars() {
                let advance = self.width(letter.encode_utf8(&mut [0; 4]));
                if used + advance > width + 0.01 {
                    lines.push(String::new());
                    used = 0.0;
                }
                lines.last_mut().expect("just begun").push(letter);
                used += advance;
            }
        }
        lines
    }
}

pub(crate) struct Canvas {
    pub content: Vec<u8>,
    /// Those drawn that Helvetica lacks.
    pub letters: BTreeSet<char>,
    height: f32,
}

impl Canvas {
    pub fn new(height: f32) -> Self {
        Self { content: Vec::new(), letters: BTreeSet::new(), height }
    }

    fn put(&mut self, operators: std::fmt::Arguments) {
        writeln!(self.content, "{operators}").expect("writing to memory");
    }

    /// `y` is the baseline. A letter that no font on this machine has is drawn as a question mark.
    pub fn text(
        &mut self,
        x: f32,
        y: f32,
        Type { size, bold, colour: [r, g, b] }: Type,
        text: &str,
    ) {
        let (helvetica, y) = (if bold { "Bold" } else { "Plain" }, self.height - y);
        self.put(format_args!("BT {r} {g} {b} rg {x} {y} Td"));
        let locate = |letter| match western(letter) {
            None if lettering::glyph(letter).is_some() => {
                self.letters.insert(letter);
                lettering::place(letter)
            }
            code => (helvetica.into(), code.unwrap_or(b'?')),
        };
        let placed: Vec<_> = as_seen(text).chars().map(locate).collect();
        for run in placed.chunk_by(|a, b| a.0 == b.0) {
            let codes: String = run.iter().map(|(_, code)| format!("{code:02X}")).collect();
            self.put(format_args!("/{} {size} Tf <{codes}> Tj", run[0].0));
        }
        self.put(format_args!("ET"));
    }

    pub fn polygon(&mut self, corners: &[(f32, f32)], [r, g, b]: Colour) {
        self.put(format_args!("{r} {g} {b} rg"));
        for (index, (x, y)) in corners.iter().enumerate() {
            let y = self.height - y;
            self.put(format_args!("{x} {y} {}", if index == 0 { "m" } else { "l" }));
        }
        self.put(format_args!("f"));
    }

    /// With round ends, so that a short thick one is a pill and one of no length a dot.
    pub fn line(&mut self, from: (f32, f32), to: (f32, f32), width: f32, [r, g, b]: Colour) {
        let height = self.height;
        self.put(format_args!(
            "{r} {g} {b} RG {width} w 1 J {} {} m {} {} l S",
            from.0,
            height - from.1,
            to.0 + 0.01,
            height - to.1
        ));
    }

    /// Draws nearly transparently, so that repeating it a little apart gives a soft edge.
    pub fn faintly(&mut self, draw: impl FnOnce(&mut Self)) {
        self.put(format_args!("q /Faint gs"));
        draw(self);
        self.put(format_args!("Q"));
    }
}

/// What canvases with these `letters` need beside their content.
pub(crate) fn resources(document: &mut Document, letters: &BTreeSet<char>) -> Dictionary {
    let font = |name: &str| dictionary! {"Type" => "Font", "Subtype" => "Type1", "BaseFont" => name, "Encoding" => "WinAnsiEncoding"};
    let mut fonts = lettering::embed(document, letters);
    fonts.set("Plain", font("Helvetica"));
    fonts.set("Bold", font("Helvetica-Bold"));
    dictionary! {
        "Font" => fonts,
        "ExtGState" => dictionary! {"Faint" => dictionary! {"ca" => 0.05}},
    }
}

/// A4 pages that are filled from the top, one after another.
#[derive(Default)]
pub(crate) struct Flow {
    pub pages: Vec<Canvas>,
    pub y: f32,
}

impl Flow {
    /// Moves down by `height`, on a new page unless `keep` more would fit too.
    pub fn advance(&mut self, height: f32, keep: f32) -> (&mut Canvas, f32) {
        if self.pages.is_empty() || self.y + height + keep > A4.1 - MARGIN {
            self.pages.push(Canvas::new(A4.1));
            self.y = MARGIN;
        }
        self.y += height;
        (self.pages.last_mut().expect("just begun"), self.y)
    }

    pub fn paragraph(&mut self, indent: f32, style: Type, text: &str) {
        for line in style.wrap(text, A4.0 - 2.0 * MARGIN - indent) {
            let (page, y) = self.advance(style.leading(), 0.0);
            page.text(MARGIN + indent, y, style, &line);
        }
    }

    /// Adds the pages at the end of the page tree `root`.
    pub fn append_to(self, document: &mut Document, root: ObjectId) -> lopdf::Result<()> {
        let tree = document.get_dictionary(root)?;
        let (mut kids, count) = (
            tree.get_deref(b"Kids", document)?.as_array()?.clone(),
            tree.get_deref(b"Count", document)?.as_i64()? + self.pages.len() as i64,
        );
        let letters = self.pages.iter().flat_map(|page| &page.letters).copied().collect();
        let shared = resources(document, &letters);
        let (shared, size) = (
            document.add_object(shared),
            vec![Object::from(0), 0.into(), A4.0.into(), A4.1.into()],
        );
        for page in self.pages {
            let contents = document.add_object(Stream::new(Dictionary::new(), page.content));
            // Box and rotation are stated, or they would be inherited from the original's pages.
            let page = dictionary! {"Type" => "Page", "Parent" => root, "MediaBox" => size.clone(), "CropBox" => size.clone(), "Rotate" => 0, "Resources" => shared, "Contents" => contents};
            kids.push(document.add_object(page).into());
        }
        let tree = document.get_dictionary_mut(root)?;
        tree.set("Kids", kids);
        tree.set("Count", count);
        Ok(())
    }
}
