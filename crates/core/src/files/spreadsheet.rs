//! Offerings and records from CSV or XLSX, as spreadsheets and people really save them.

use std::io::Cursor;
use std::path::Path;

use calamine::{Data, Reader, Xlsx};
use sotto_protocol::{Context, Error, ErrorCode, KnowledgeRecord, Result};

use super::{LARGEST_PART, ZIP, decode, name_of, read};

const MOST_ROWS: usize = 50_000;
const MOST_COLUMNS: usize = 200;
/// How far down the header may be, below titles and notes.
const HEADER_WITHIN: usize = 30;

type Table = Vec<Vec<String>>;

/// For each field, the headings that mean it, best first and with letters only.
const HEADINGS: [&[&str]; 9] = [
    &["productname", "product", "offeringname", "offering", "title", "name", "service", "question"],
    &["description", "body", "text", "content", "details", "answer", "summary"],
    &["vendor", "vendorname", "supplier", "manufacturer", "brand"],
    &["category"],
    &["subcategory"],
    &["usecases", "usecase"],
    &["note", "notes", "comment", "comments"],
    &["tags", "tag", "keywords"],
    &["active", "isactive", "enabled"],
];

struct Header {
    row: usize,
    /// The column of each field of [`HEADINGS`].
    columns: [Option<usize>; 9],
}

/// A workbook's sheets, or a text's rows as each likely separator would cut them.
fn tables(path: &Path) -> Result<Vec<Table>> {
    match read(path)? {
        bytes if bytes.starts_with(ZIP) => sheets(&bytes).context(
            ErrorCode::Invalid,
            format!("{} is not a readable XLSX workbook", name_of(path)),
        ),
        bytes => Ok(delimited(&decode(&bytes))),
    }
}

/// The column headed "Term" or the like; without one, every cell of a plain list.
pub(crate) fn read_terms(path: &Path) -> Result<Vec<String>> {
    let is_heading = |cell: &String| {
        ["term", "terms", "word", "words", "name", "names", "phrase", "glossary"]
            .contains(&cell.trim().to_lowercase().as_str())
    };
    let heading = |table: &Table| {
        table
            .iter()
            .take(HEADER_WITHIN)
            .enumerate()
            .rev()
            .find_map(|(row, cells)| Some((row, cells.iter().position(is_heading)?)))
    };
    let tables = tables(path)?;
    let best = tables
        .iter()
        .rev()
        .max_by_key(|table| (heading(table).is_some(), table.iter().map(Vec::len).sum::<usize>()));
    let table = best.ok_or_else(|| Error::invalid(format!("{} has no terms.", name_of(path))))?;
    Ok(match heading(table) {
        Some((row, column)) => {
            table[row + 1..].iter().filter_map(|cells| cells.get(column).cloned()).collect()
        }
        None => table.iter().flatten().filter(|cell| !cell.starts_with("sep=")).cloned().collect(),
    })
}

pub(crate) fn read_records(path: &Path) -> Result<Vec<KnowledgeRecord>> {
    let (name, tables) = (name_of(path), tables(path)?);
    // The separator is whichever one yields the best header.
    let headed = tables.iter().rev().filter_map(|table| Some((header(table)?, table)));
    let (header, table) = headed
        .max_by_key(|(header, _)| header.columns.iter().flatten().count())
        .ok_or_else(|| {
            Error::invalid(format!("{name} has no header row that names the entries.")).remedy(
                "Head one column \"Product name\" or \"Title\", and another \"Description\".",
            )
        })?;
    if table.len() > MOST_ROWS {
        return Err(Error::invalid(format!("{name} is over the limit of {MOST_ROWS} rows.")));
    }
    let rows = table
        .iter()
        .zip(1..)
        .skip(header.row + 1)
        .filter(|(row, _)| row.iter().any(|cell| cell.contains(char::is_alphanumeric)));
    let records = rows.map(|(row, number)| {
        record(row, &header, &table[header.row]).map_err(|problem| {
            Error::invalid(format!("Row {number} of {name} {problem}."))
                .remedy("Nothing was imported.")
        })
    });
    Some(records.collect::<Result<Vec<_>>>()?)
        .filter(|records| !records.is_empty())
        .ok_or_else(|| Error::invalid(format!("{name} has no rows below its header.")))
}

fn delimited(text: &str) -> Vec<Table> {
    let table = |separator| {
        let mut reader = csv::ReaderBuilder::new()
            .delimiter(separator)
            .has_headers(false)
            .flexible(true)
            .from_reader(text.as_bytes());
        reader
            .records()
            .flatten()
            .take(MOST_ROWS + 1)
            .map(|row| row.iter().take(MOST_COLUMNS).map(str::to_owned).collect())
            .collect()
    };
    b",;\t|".map(table).into()
}

/// Cell by cell, because one stray cell in a far corner would make a whole sheet enormous.
fn sheets(bytes: &[u8]) -> Result<Vec<Table>, Box<dyn std::error::Error>> {
    if zip::ZipArchive::new(Cursor::new(bytes))?
        .decompressed_size()
        .is_some_and(|size| size > LARGEST_PART.into())
    {
        return Err("it unpacks to over 200 MB".into());
    }
    let (mut workbook, mut tables) = (Xlsx::new(Cursor::new(bytes))?, Vec::new());
    for sheet in workbook.sheet_names() {
        let Ok(mut cells) = workbook.worksheet_cells_reader(&sheet) else { continue };
        let mut table = Table::new();
        while let Some(cell) = cells.next_cell()? {
            let (row, column) =
                (MOST_ROWS.min(cell.get_position().0 as usize), cell.get_position().1 as usize);
            let text = Data::from(cell.get_value().clone()).to_string();
            if !text.is_empty() && column < MOST_COLUMNS {
                table.resize(table.len().max(row + 1), Vec::new());
                let cells = &mut table[row];
                cells.resize(cells.len().max(column + 1), String::new());
                cells[column] = text;
            }
        }
        tables.push(table);
    }
    Ok(tables)
}

fn header(table: &Table) -> Option<Header> {
    let candidates = table.iter().take(HEADER_WITHIN).enumerate().rev().map(|(row, cells)| {
        let headings: Vec<String> = cells
            .iter()
            .map(|cell| cell.to_lowercase().chars().filter(|c| c.is_alphanumeric()).collect())
            .collect();
        Header {
            row,
            columns: HEADINGS.map(|names| {
                names.iter().find_map(|name| headings.iter().position(|heading| heading == name))
            }),
        }
    });
    candidates
        .filter(|header| header.columns[0].is_some())
        .max_by_key(|header| header.columns.iter().flatten().count())
}

fn record(row: &[String], header: &Header, headings: &[String]) -> Result<KnowledgeRecord, String> {
    let cell = |column: usize| {
        row.get(column).map(|cell| cell.trim().replace("\r\n", "\n")).unwrap_or_default()
    };
    if (headings.len()..row.len()).any(|column| !cell(column).is_empty()) {
        return Err("has more cells than the header has headings".into());
    }
    let [title, body, vendor, category, subcategory, use_cases, note, tags, active] =
        header.columns.map(|column| column.map(cell).unwrap_or_default());
    let active = match active.to_lowercase().as_str() {
        "" | "true" | "yes" | "y" | "1" | "x" | "active" | "wahr" | "ja" | "vrai" | "oui"
        | "verdadero" | "sí" => true,
        "false" | "no" | "n" | "0" | "inactive" | "falsch" | "nein" | "faux" | "non" | "falso" => {
            false
        }
        _ => return Err(format!("says \"{active}\" where yes or no is expected")),
    };
    if title.is_empty() {
        return Err("has no name".into());
    }
    // Columns that Sotto has no field for, such as a price, are kept in the note.
    let others = (0..headings.len())
        .filter(|column| !header.columns.contains(&Some(*column)) && !cell(*column).is_empty());
    let notes = std::iter::once(note)
        .chain(others.map(|column| format!("{}: {}", headings[column].trim(), cell(column))));
    let note = notes.filter(|note| !note.is_empty()).collect::<Vec<_>>().join("; ");
    Ok(KnowledgeRecord {
        id: 0,
        title,
        body,
        vendor,
        category,
        subcategory,
        use_cases,
        note,
        tags,
        active,
    })
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use super::*;

    fn records(bytes: &[u8]) -> Result<Vec<KnowledgeRecord>> {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, bytes).unwrap();
        read_records(file.path())
    }

    fn workbook(rows: &[[&str; 3]]) -> Vec<u8> {
        let cell = |text: &&str| format!("<c t=\"inlineStr\"><is><t>{text}</t></is></c>");
        let rows: String = rows
            .iter()
            .map(|row| format!("<row>{}</row>", row.iter().map(cell).collect::<String>()))
            .collect();
        let kind = "http://schemas.openxmlformats.org/officeDocument/2006/relationships";
        let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
        for (part, xml) in [
            (
                "_rels/.rels",
                format!(
                    r#"<Relationships><Relationship Id="r0" Type="{kind}/officeDocument" Target="xl/workbook.xml"/></Relationships>"#
                ),
            ),
            (
                "xl/workbook.xml",
                format!(
                    r#"<workbook xmlns:r="{kind}"><sheets><sheet name="A" sheetId="1" r:id="r1"/></sheets></workbook>"#
                ),
            ),
            (
                "xl/_rels/workbook.xml.rels",
                format!(
                    r#"<Relationships><Relationship Id="r1" Type="{kind}/worksheet" Target="worksheets/sheet1.xml"/></Relationships>"#
                ),
            ),
            (
                "xl/worksheets/sheet1.xml",
                format!("<worksheet><sheetData>{rows}</sheetData></worksheet>"),
            ),
        ] {
            archive.start_file(part, zip::write::SimpleFileOptions::default()).unwrap();
            archive.write_all(xml.as_bytes()).unwrap();
        }
        archive.finish().unwrap().into_inner()
    }

    #[test]
    fn every_way_of_saving_a_sheet_gives_the_same_records() {
        let clean = records("product_name,description,active\nCafé kit,\"Beans, cups\",true\nOld kit,Retired,false\n".as_bytes()).unwrap();
        assert_eq!(
            (&*clean[0].title, &*clean[0].body, clean[0].active, clean[1].active),
            ("Café kit", "Beans, cups", true, false)
        );
        let tabbed = "\u{feff}Product Name\tDescription\tActive\r\nCafé kit\tBeans, cups\tYes\r\nOld kit\tRetired\tNo\r\n";
        for saved in [
            tabbed.as_bytes().to_vec(),
            tabbed.encode_utf16().flat_map(u16::to_le_bytes).collect(),
            b"sep=;\r\nPrice list 2027;;\r\n;;\r\nPRODUCT;DESCRIPTION;ACTIVE;\r\n Caf\xe9 kit ;Beans, cups;WAHR;\r\n;;\r\nOld kit;Retired;FALSCH;\r\n".to_vec(),
            workbook(&[["Our range", "", ""], ["Active", "Name", "Description"], ["1", "Café kit", "Beans, cups"], ["0", "Old kit", "Retired"]]),
        ] {
            assert_eq!(records(&saved).unwrap(), clean);
        }
    }

    #[test]
    fn columns_without_a_field_are_kept_in_the_note() {
        assert_eq!(
            records(b"Title,Price,Notes\nPilot,=900,Six weeks").unwrap()[0].note,
            "Six weeks; Price: =900"
        );
    }

    #[test]
    fn an_unclear_sheet_is_refused_with_its_row() {
        for (text, cause) in [
            ("Pilot,Six weeks", "no header row"),
            ("name,body\nA,a\n,orphan", "Row 3"),
            ("name,active\nA,perhaps", "\"perhaps\""),
            ("name,body\nA,one, two", "more cells"),
            ("name,body\n", "no rows"),
        ] {
            assert!(records(text.as_bytes()).unwrap_err().message.contains(cause), "{cause}");
        }
    }
}
