//! Offerings and other records from a spreadsheet.

use std::path::Path;

use sotto_protocol::{Error, KnowledgeRecord, Result};

use super::name_of;
use super::tables::{HEADER_WITHIN, MOST_ROWS, Table, tables};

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

impl Header {
    fn fields(&self) -> usize {
        self.columns.iter().flatten().count()
    }
}

pub(crate) fn read_records(path: &Path) -> Result<Vec<KnowledgeRecord>> {
    let name = name_of(path);
    let sheets = tables(path, |table| header(table).map(|header| header.fields()))?;
    let mut headed: Vec<_> = (sheets.iter().zip(1..))
        .filter_map(|(table, sheet)| Some((header(table)?, table, sheet)))
        .collect();
    let best = headed.iter().map(|(header, ..)| header.fields()).max().ok_or_else(|| {
        Error::invalid(format!("{name} has no header row that names the entries."))
            .remedy("Head one column \"Product name\" or \"Title\", and another \"Description\".")
    })?;
    // Beside a fuller sheet, one with nothing but a "Name" is a list of something else.
    headed.retain(|(header, ..)| header.fields() >= best.min(2));
    if headed.iter().map(|(_, table, _)| table.len()).sum::<usize>() > MOST_ROWS {
        return Err(Error::invalid(format!("{name} is over the limit of {MOST_ROWS} rows.")));
    }
    let mut records = Vec::new();
    for (header, table, sheet) in headed {
        let place =
            if sheets.len() > 1 { format!("sheet {sheet} of {name}") } else { name.clone() };
        let rows = table.iter().zip(1..).skip(header.row + 1);
        for (row, number) in rows.filter(|(row, _)| row.concat().contains(char::is_alphanumeric)) {
            records.push(record(row, &header, &table[header.row]).map_err(|problem| {
                Error::invalid(format!("Row {number} of {place} {problem}."))
                    .remedy("Nothing was imported.")
            })?);
        }
    }
    Some(records)
        .filter(|records| !records.is_empty())
        .ok_or_else(|| Error::invalid(format!("{name} has no rows below its header.")))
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
    candidates.filter(|header| header.columns[0].is_some()).max_by_key(Header::fields)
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
    use super::super::tables::workbook;
    use super::*;

    fn records(bytes: &[u8]) -> Result<Vec<KnowledgeRecord>> {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, bytes).unwrap();
        read_records(file.path())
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
            workbook(&[&[["Our range", "", ""], ["Active", "Name", "Description"], ["1", "Café kit", "Beans, cups"], ["0", "Old kit", "Retired"]]]),
        ] {
            assert_eq!(records(&saved).unwrap(), clean);
        }
    }

    #[test]
    fn every_sheet_of_offerings_is_read() {
        let sheet = |title| [["Name", "Description", ""], [title, "Words", ""]];
        let staff = [["Name", "", ""], ["A person", "", ""]];
        let read = records(&workbook(&[&sheet("Scanner"), &staff, &sheet("Training")])).unwrap();
        assert_eq!(
            read.iter().map(|record| &*record.title).collect::<Vec<_>>(),
            ["Scanner", "Training"]
        );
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
