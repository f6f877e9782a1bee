//! Reading the files that users bring: documents and spreadsheets.

mod document;
mod records;
mod tables;
mod terms;

use std::path::Path;

pub(crate) use document::{read_document, read_source, read_text};
pub(crate) use records::read_records;
use sotto_protocol::{Context, Error, ErrorCode, Result};
pub(crate) use terms::read_terms;

const LARGEST_FILE: u64 = 50_000_000;
/// The most that one part of a DOCX or XLSX may unpack to.
const LARGEST_PART: u64 = 200_000_000;
const ZIP: &[u8] = b"PK\x03\x04";
/// The container of old Office files, and of new ones that have a password.
const COMPOUND_FILE: &[u8] = b"\xd0\xcf\x11\xe0";

pub(crate) fn name_of(path: &Path) -> String {
    path.file_name().unwrap_or(path.as_os_str()).to_string_lossy().into()
}

/// Whether a file that begins like this is text or an Office or PDF file, as opposed to sound.
pub(crate) fn is_document(opening: &[u8]) -> bool {
    let is_binary = |letter: char| {
        letter.is_ascii_control() && !letter.is_ascii_whitespace() && letter != '\x1a'
    };
    [ZIP, COMPOUND_FILE, b"%PDF"].iter().any(|start| opening.starts_with(start))
        || !decode(opening).contains(is_binary)
}

fn read(path: &Path) -> Result<Vec<u8>> {
    let (name, attempt) = (name_of(path), format!("{} could not be read", path.display()));
    if std::fs::metadata(path).context(ErrorCode::NotFound, &attempt)?.len() > LARGEST_FILE {
        return Err(Error::invalid(format!("{name} is over the limit of 50 MB.")));
    }
    match std::fs::read(path).context(ErrorCode::Invalid, &attempt)? {
        bytes if bytes.is_empty() => Err(Error::invalid(format!("{name} is empty."))),
        bytes if bytes.starts_with(COMPOUND_FILE) => {
            Err(Error::invalid(format!("{name} has a password, or is in an old Office format."))
                .remedy("Save it as DOCX or XLSX without a password."))
        }
        bytes => Ok(bytes),
    }
}

fn decode(bytes: &[u8]) -> String {
    let mut detector = chardetng::EncodingDetector::new(chardetng::Iso2022JpDetection::Deny);
    detector.feed(bytes, true);
    detector.guess(None, chardetng::Utf8Detection::Allow).decode(bytes).0.into_owned()
}
