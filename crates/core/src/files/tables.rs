//! The rows of a CSV or XLSX file, as spreadsheets and people really save them.

use std::io::Cursor;
use std::path::Path;

use calamine::{Data, Reader, SheetVisible, Xlsx};
use sotto_protocol::{Context, ErrorCode, Result};

use super::{LARGEST_PART, ZIP, decode, name_of, read};

pub(super) const MOST_ROWS: usize = 50_000;
const MOST_COLUMNS: usize = 200;
/// How far down the header may be, below titles and notes.
pub(super) const HEADER_WITHIN: usize = 30;

pub(super) type Table = Vec<Vec<String>>;

/// A workbook's sheets, or a text's rows as cut by the separator that has the most `merit`.
pub(super) fn tables<M: Ord>(path: &Path, merit: impl Fn(&Table) -> M) -> Result<Vec<Table>> {
    match read(path)? {
        bytes if bytes.starts_with(ZIP) => sheets(&bytes).context(
            ErrorCode::Invalid,
            format!("{} is not a readable XLSX workbook", name_of(path)),
        ),
        bytes => Ok(Vec::from_iter(delimited(&decode(&bytes)).into_iter().rev().max_by_key(merit))),
    }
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
    for sheet in workbook.sheets_metadata().to_vec() {
        let cells = workbook.worksheet_cells_reader(&sheet.name);
        let (SheetVisible::Visible, Ok(mut cells)) = (sheet.visible, cells) else { continue };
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

#[cfg(test)]
pub(super) fn workbook(sheets: &[&[[&str; 3]]]) -> Vec<u8> {
    use std::io::Write;

    let kind = "http://schemas.openxmlformats.org/officeDocument/2006/relationships";
    let link = |id, what: &str, target: &str| {
        format!(r#"<Relationship Id="r{id}" Type="{kind}/{what}" Target="{target}"/>"#)
    };
    let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
    let mut add = |part: &str, xml: String| {
        archive.start_file(part, zip::write::SimpleFileOptions::default()).unwrap();
        archive.write_all(xml.as_bytes()).unwrap();
    };
    let (mut names, mut links) = (String::new(), String::new());
    for (rows, id) in sheets.iter().zip(1..) {
        let cell = |text| format!("<c t=\"inlineStr\"><is><t>{text}</t></is></c>");
        let rows: String =
            rows.iter().map(|row| format!("<row>{}</row>", row.map(cell).concat())).collect();
        let part = format!("worksheets/sheet{id}.xml");
        add(&format!("xl/{part}"), format!("<worksheet><sheetData>{rows}</sheetData></worksheet>"));
        names += &format!(r#"<sheet name="S{id}" sheetId="{id}" r:id="r{id}"/>"#);
        links += &link(id, "worksheet", &part);
    }
    let root = link(0, "officeDocument", "xl/workbook.xml");
    add("_rels/.rels", format!("<Relationships>{root}</Relationships>"));
    add(
        "xl/workbook.xml",
        format!(r#"<workbook xmlns:r="{kind}"><sheets>{names}</sheets></workbook>"#),
    );
    add("xl/_rels/workbook.xml.rels", format!("<Relationships>{links}</Relationships>"));
    archive.finish().unwrap().into_inner()
}
