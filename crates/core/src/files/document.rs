//! A PDF, DOCX, Markdown or text file, recognised by its content.

use std::io::{BufReader, Cursor, Read};
use std::path::Path;
use std::sync::Arc;

use pulldown_cmark::{Event as Mark, Options, Parser, Tag, TagEnd};
use quick_xml::events::Event;
use sotto_protocol::{Context, Error, ErrorCode, Result};
use sotto_review::{Paragraph, Source};

use super::{LARGEST_PART, ZIP, decode, name_of, read};

enum Content {
    Pdf(Source, Arc<Vec<u8>>),
    Word(Vec<Paragraph>),
    Text(String),
}

fn open(path: &Path) -> Result<Content> {
    let (name, bytes) = (name_of(path), Arc::new(read(path)?));
    if bytes.starts_with(b"%PDF") {
        Ok(Content::Pdf(Source::from_pdf(&name, bytes.clone())?, bytes))
    } else if bytes.starts_with(ZIP) {
        docx(&bytes)
            .map(Content::Word)
            .context(ErrorCode::Invalid, format!("{name} is not a readable Word document"))
    } else {
        let binary =
            || Error::invalid(format!("{name} is not a PDF, DOCX, Markdown or text file."));
        Some(decode(&bytes))
            .filter(|text| !text.contains('\0'))
            .map(Content::Text)
            .ok_or_else(binary)
    }
}

/// With its lines as they are.
pub(crate) fn read_text(path: &Path) -> Result<String> {
    Ok(match open(path)? {
        Content::Pdf(source, _) => source.text().into(),
        Content::Word(paragraphs) => {
            paragraphs.into_iter().map(|paragraph| paragraph.text + "\n").collect()
        }
        Content::Text(text) => text,
    })
}

/// Without empty lines.
pub(crate) fn read_document(path: &Path) -> Result<String> {
    let (name, text) = (name_of(path), read_text(path)?);
    let lines: Vec<_> =
        text.lines().map(str::trim_end).filter(|line| !line.trim().is_empty()).collect();
    Some(lines.join("\n"))
        .filter(|text| !text.is_empty())
        .ok_or_else(|| Error::invalid(format!("{name} has no text.")))
}

/// With its sections, and with its pages as a PDF.
pub(crate) fn read_source(path: &Path) -> Result<(Source, Vec<u8>)> {
    let is_markdown =
        |text: &str| text.lines().any(|line| line.starts_with('#') || line.starts_with("==="));
    let mut paragraphs = match open(path)? {
        Content::Pdf(source, pdf) => return Ok((source, Arc::unwrap_or_clone(pdf))),
        Content::Word(paragraphs) => paragraphs,
        Content::Text(text) if is_markdown(&text) => markdown(&text),
        Content::Text(text) => text
            .split(['\n', '\r'])
            .map(|line| Paragraph { level: None, text: line.into() })
            .collect(),
    };
    paragraphs.retain(|paragraph| !paragraph.text.trim().is_empty());
    Source::from_paragraphs(&name_of(path), &paragraphs)
}

fn markdown(text: &str) -> Vec<Paragraph> {
    let (mut paragraphs, mut open, mut lists) = (Vec::new(), Paragraph::default(), Vec::new());
    for mark in Parser::new_ext(text, Options::ENABLE_TABLES) {
        match mark {
            Mark::Start(Tag::Heading { level, .. }) => open.level = Some(level as usize),
            Mark::Start(Tag::List(first)) => {
                lists.push(first);
                paragraphs.push(std::mem::take(&mut open));
            }
            Mark::End(TagEnd::List(_)) => drop(lists.pop()),
            Mark::Start(Tag::Item) => {
                open.text +=
                    &lists.last_mut().and_then(Option::as_mut).map_or("• ".into(), |number| {
                        format!("{}. ", std::mem::replace(number, *number + 1))
                    })
            }
            Mark::Text(words) | Mark::Code(words) | Mark::Html(words) | Mark::InlineHtml(words) => {
                open.text += &words
            }
            Mark::SoftBreak | Mark::HardBreak | Mark::End(TagEnd::TableCell) => open.text.push(' '),
            Mark::End(
                TagEnd::Heading(_)
                | TagEnd::Paragraph
                | TagEnd::Item
                | TagEnd::CodeBlock
                | TagEnd::HtmlBlock
                | TagEnd::TableHead
                | TagEnd::TableRow,
            ) => paragraphs.push(std::mem::take(&mut open)),
            _ => {}
        }
    }
    paragraphs
}

/// Word names its heading styles in the writer's language, without their accents.
fn heading_level(style: &str) -> Option<usize> {
    let name = style.trim_end_matches(|letter: char| letter.is_ascii_digit());
    ["heading", "berschrift", "titre", "ttulo", "titolo", "kop"]
        .contains(&name.to_lowercase().as_str())
        .then(|| style[name.len()..].parse().ok())?
}

fn docx(bytes: &[u8]) -> Result<Vec<Paragraph>, Box<dyn std::error::Error>> {
    let mut archive = zip::ZipArchive::new(Cursor::new(bytes))?;
    let mut reader = quick_xml::Reader::from_reader(BufReader::new(
        archive.by_name("word/document.xml")?.take(LARGEST_PART),
    ));
    let (mut paragraphs, mut open, mut buffer, mut in_text) =
        (Vec::new(), Paragraph::default(), Vec::new(), false);
    loop {
        match reader.read_event_into(&mut buffer)? {
            Event::Start(tag) => in_text = tag.local_name().as_ref() == "t",
            Event::Text(run) if in_text => open.text += &run,
            Event::GeneralRef(entity) if in_text => {
                open.text += &quick_xml::escape::unescape(&format!("&{};", &*entity))?
            }
            Event::Empty(tag) => match tag.local_name().as_ref() {
                "tab" => open.text.push(' '),
                "br" => open.text.push('\n'),
                "pStyle" => {
                    open.level = tag
                        .try_get_attribute("w:val")?
                        .and_then(|style| heading_level(&style.value))
                }
                _ => {}
            },
            Event::End(tag) => {
                in_text = false;
                paragraphs
                    .extend((tag.local_name().as_ref() == "p").then(|| std::mem::take(&mut open)));
            }
            Event::Eof => return Ok(paragraphs),
            _ => {}
        }
        buffer.clear();
    }
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use super::*;

    fn text_of(bytes: &[u8]) -> Result<String> {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, bytes).unwrap();
        read_document(file.path())
    }

    #[test]
    fn a_word_document_gives_its_paragraphs_without_deleted_text() {
        let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
        archive.start_file("word/document.xml", zip::write::SimpleFileOptions::default()).unwrap();
        let xml = "<w:body><w:p><w:t>R&amp;D</w:t><w:tab/><w:t>terms</w:t><w:delText>gone</w:delText></w:p><w:p><w:t>Net 30</w:t></w:p></w:body>";
        archive.write_all(xml.as_bytes()).unwrap();
        assert_eq!(text_of(&archive.finish().unwrap().into_inner()).unwrap(), "R&D terms\nNet 30");
    }

    #[test]
    fn unusable_files_are_refused_with_the_cause() {
        for (bytes, cause) in [
            (&b""[..], "is empty"),
            (b" \r\n", "has no text"),
            (b"%PDF-1.7 and then nothing", "is damaged"),
            (b"\x89PNG\0\0\0", "is not a PDF"),
            (b"\xd0\xcf\x11\xe0", "password"),
        ] {
            assert!(text_of(bytes).unwrap_err().message.contains(cause), "{cause}");
        }
    }
}
