//! The text of a PDF, DOCX, Markdown or text file, recognised by its content.

use std::io::{BufReader, Cursor, Read};
use std::path::Path;

use quick_xml::events::Event;
use sotto_protocol::{Context, Error, ErrorCode, Result};

use super::{LARGEST_PART, ZIP, decode, name_of, read};

/// With its lines as they are.
pub(crate) fn read_text(path: &Path) -> Result<String> {
    let (name, bytes) = (name_of(path), read(path)?);
    Ok(if bytes.starts_with(b"%PDF") {
        let extracted =
            std::panic::catch_unwind(|| pdf_extract::extract_text_from_mem(&bytes).ok());
        extracted
            .ok()
            .flatten()
            .ok_or_else(|| Error::invalid(format!("{name} is damaged, or has a password.")))?
    } else if bytes.starts_with(ZIP) {
        docx(&bytes)
            .context(ErrorCode::Invalid, format!("{name} is not a readable Word document"))?
    } else {
        let binary =
            || Error::invalid(format!("{name} is not a PDF, DOCX, Markdown or text file."));
        Some(decode(&bytes)).filter(|text| !text.contains('\0')).ok_or_else(binary)?
    })
}

/// Without empty lines.
pub(crate) fn read_document(path: &Path) -> Result<String> {
    let (name, text) = (name_of(path), read_text(path)?);
    let lines: Vec<_> =
        text.lines().map(str::trim_end).filter(|line| !line.trim().is_empty()).collect();
    if lines.is_empty() {
        return Err(Error::invalid(format!("{name} has no text."))
            .remedy("If it is a scan, run text recognition on it first."));
    }
    Ok(lines.join("\n"))
}

fn docx(bytes: &[u8]) -> Result<String, Box<dyn std::error::Error>> {
    let mut archive = zip::ZipArchive::new(Cursor::new(bytes))?;
    let mut reader = quick_xml::Reader::from_reader(BufReader::new(
        archive.by_name("word/document.xml")?.take(LARGEST_PART),
    ));
    let (mut text, mut buffer, mut in_text) = (String::new(), Vec::new(), false);
    loop {
        match reader.read_event_into(&mut buffer)? {
            Event::Start(tag) => in_text = tag.local_name().as_ref() == "t",
            Event::Text(run) if in_text => text += &run,
            Event::GeneralRef(entity) if in_text => {
                text += &quick_xml::escape::unescape(&format!("&{};", &*entity))?
            }
            Event::Empty(tag) if tag.local_name().as_ref() == "tab" => text.push(' '),
            Event::Empty(tag) if tag.local_name().as_ref() == "br" => text.push('\n'),
            Event::End(tag) => {
                in_text = false;
                text.extend((tag.local_name().as_ref() == "p").then_some('\n'));
            }
            Event::Eof => return Ok(text),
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
