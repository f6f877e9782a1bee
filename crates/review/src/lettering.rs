//! Letters that Helvetica lacks, taken from the machine's fonts and put into the PDF as outlines.
//!
//! Each block of 256 code points becomes one Type 3 font, so a letter's font and code follow from
//! the letter alone.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::fmt::Write;
use std::sync::{Arc, LazyLock, Mutex};

use hayro::kurbo::{BezPath, CubicBez, PathEl, Point, QuadBez, Rect};
use lopdf::{Dictionary, Document, Object, Stream, dictionary};
use skrifa::outline::OutlinePen;
use skrifa::prelude::*;

/// Outlines are in thousandths of the type size.
const EM: f32 = 1000.0;

pub(crate) struct Glyph {
    pub width: f32,
    outline: BezPath,
}

struct Fonts {
    installed: fontdb::Database,
    /// Those that look most like Helvetica first.
    order: Vec<fontdb::ID>,
    glyphs: HashMap<char, Option<Arc<Glyph>>>,
}

static FONTS: LazyLock<Mutex<Fonts>> = LazyLock::new(|| {
    let mut installed = fontdb::Database::new();
    installed.load_system_fonts();
    let mut faces: Vec<_> = installed.faces().collect();
    faces.sort_by_key(|face| {
        let name = face.post_script_name.as_str();
        let preferred = ["Helvetica", "Arial", "LiberationSans", "Sans"];
        (
            (face.style != fontdb::Style::Normal, face.weight.0.abs_diff(400), face.monospaced),
            face.stretch != fontdb::Stretch::Normal,
            preferred.iter().position(|part| name.contains(part)).unwrap_or(preferred.len()),
            name,
        )
    });
    let order = faces.iter().map(|face| face.id).collect();
    Mutex::new(Fonts { installed, order, glyphs: HashMap::new() })
});

/// None if no font on this machine has an outline for the letter.
pub(crate) fn glyph(letter: char) -> Option<Arc<Glyph>> {
    let Fonts { installed, order, glyphs } =
        &mut *FONTS.lock().unwrap_or_else(std::sync::PoisonError::into_inner);
    let in_face = |id| installed.with_face_data(id, |data, index| trace(data, index, letter))?;
    glyphs
        .entry(letter)
        .or_insert_with(|| order.iter().copied().find_map(in_face).map(Arc::new))
        .clone()
}

fn trace(data: &[u8], index: u32, letter: char) -> Option<Glyph> {
    let (font, size) = (FontRef::from_index(data, index).ok()?, Size::new(EM));
    let (id, mut pen) = (font.charmap().map(letter)?, Pen::default());
    font.outline_glyphs().get(id)?.draw(size, &mut pen).ok()?;
    let width = font.glyph_metrics(size, LocationRef::default()).advance_width(id)?;
    Some(Glyph { width: width.round(), outline: pen.0 })
}

#[derive(Default)]
struct Pen(BezPath);

impl OutlinePen for Pen {
    fn move_to(&mut self, x: f32, y: f32) {
        self.0.move_to((x, y));
    }

    fn line_to(&mut self, x: f32, y: f32) {
        self.0.line_to((x, y));
    }

    fn quad_to(&mut self, cx: f32, cy: f32, x: f32, y: f32) {
        self.0.quad_to((cx, cy), (x, y));
    }

    fn curve_to(&mut self, ax: f32, ay: f32, bx: f32, by: f32, x: f32, y: f32) {
        self.0.curve_to((ax, ay), (bx, by), (x, y));
    }

    fn close(&mut self) {
        self.0.close_path();
    }
}

impl Glyph {
    fn bounds(&self) -> Rect {
        self.outline.control_box().expand()
    }

    fn procedure(&self) -> Stream {
        let Rect { x0, y0, x1, y1 } = self.bounds();
        let (mut text, mut at) =
            (format!("{} 0 {x0} {y0} {x1} {y1} d1\n", self.width), Point::ZERO);
        for element in self.outline.elements() {
            let (points, operator) = match *element {
                PathEl::MoveTo(to) => (vec![to], 'm'),
                PathEl::LineTo(to) => (vec![to], 'l'),
                PathEl::QuadTo(control, to) => {
                    let CubicBez { p1, p2, .. } = QuadBez::new(at, control, to).raise();
                    (vec![p1, p2, to], 'c')
                }
                PathEl::CurveTo(first, second, to) => (vec![first, second, to], 'c'),
                PathEl::ClosePath => (Vec::new(), 'h'),
            };
            at = points.last().copied().unwrap_or(at);
            text.extend(points.iter().map(|point| format!("{:.0} {:.0} ", point.x, point.y)));
            text.extend([operator, '\n']);
        }
        Stream::new(Dictionary::new(), (text + "f").into())
    }
}

/// The name of a letter's font, and its code there.
pub(crate) fn place(letter: char) -> (String, u8) {
    (format!("Block{}", letter as u32 >> 8), letter as u32 as u8)
}

/// Adds the fonts that draw these letters, and gives them by name.
pub(crate) fn embed(document: &mut Document, letters: &BTreeSet<char>) -> Dictionary {
    let mut blocks = BTreeMap::<_, Vec<_>>::new();
    letters.iter().for_each(|letter| blocks.entry(place(*letter).0).or_default().push(*letter));
    blocks.into_iter().map(|(name, letters)| (name, font(document, &letters))).collect()
}

fn font(document: &mut Document, letters: &[char]) -> Object {
    let (mut procedures, mut names, mut widths) = (Dictionary::new(), Vec::new(), [0.0; 256]);
    let mut bounds = Rect::ZERO;
    // What lets a reader search and copy the text.
    let mut meanings = "/CIDInit /ProcSet findresource begin 12 dict begin begincmap /CMapName /Block def /CMapType 2 def\n1 begincodespacerange <00> <FF> endcodespacerange\n".to_owned();
    for (letter, glyph) in letters.iter().filter_map(|letter| Some((*letter, glyph(*letter)?))) {
        let (code, name) = (place(letter).1, format!("u{:04X}", letter as u32));
        procedures.set(name.as_str(), document.add_object(glyph.procedure()));
        names.extend([Object::from(code), name.as_str().into()]);
        widths[usize::from(code)] = glyph.width;
        bounds = bounds.union(glyph.bounds());
        let units: String =
            letter.encode_utf16(&mut [0; 2]).iter().map(|unit| format!("{unit:04X}")).collect();
        writeln!(meanings, "1 beginbfchar <{code:02X}> <{units}> endbfchar")
            .expect("writing to memory");
    }
    meanings += "endcmap CMapName currentdict /CMap defineresource pop end end";
    let meanings = document.add_object(Stream::new(Dictionary::new(), meanings.into()));
    let numbers = |values: &[f32]| values.iter().copied().map(Object::from).collect::<Vec<_>>();
    let font = dictionary! {
        "Type" => "Font",
        "Subtype" => "Type3",
        "FontBBox" => numbers(&[bounds.x0, bounds.y0, bounds.x1, bounds.y1].map(|edge| edge as f32)),
        "FontMatrix" => numbers(&[1.0 / EM, 0.0, 0.0, 1.0 / EM, 0.0, 0.0]),
        "CharProcs" => procedures,
        "Encoding" => dictionary! {"Differences" => names},
        "FirstChar" => 0,
        "LastChar" => 255,
        "Widths" => numbers(&widths),
        "ToUnicode" => meanings,
    };
    document.add_object(font).into()
}
