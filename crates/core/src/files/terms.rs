//! Glossary terms from a list or a spreadsheet.

use std::path::Path;

use sotto_protocol::Result;

use super::tables::{HEADER_WITHIN, Table, tables};

const HEADINGS: [&str; 5] = ["term", "terms", "words", "names", "phrase"];
/// These can also be terms themselves, or a title.
const DOUBTFUL_HEADINGS: [&str; 3] = ["word", "name", "glossary"];

pub(crate) fn read_terms(path: &Path) -> Result<Vec<String>> {
    let merit =
        |table: &Table| (header(table).is_some(), table.iter().map(Vec::len).sum::<usize>());
    Ok(tables(path, merit)?.iter().flat_map(terms).collect())
}

fn filled(row: &[String]) -> impl Iterator<Item = &String> {
    row.iter().filter(|cell| !cell.trim().is_empty() && !cell.starts_with("sep="))
}

fn is_among(headings: &[&str], cell: &str) -> bool {
    headings.contains(&cell.trim().to_lowercase().as_str())
}

/// The row and column of the terms' heading, in a table that has other columns too.
fn header(table: &Table) -> Option<(usize, usize)> {
    let rows = table.iter().take(HEADER_WITHIN).enumerate();
    let mut wide = rows.filter(|(_, cells)| filled(cells).count() > 1);
    let sure = wide.clone().find_map(|(row, cells)| {
        Some((row, cells.iter().position(|cell| is_among(&HEADINGS, cell))?))
    });
    sure.or_else(|| {
        let (row, cells) = wide.next().filter(|(row, _)| row + 1 < table.len())?;
        Some((row, cells.iter().position(|cell| is_among(&DOUBTFUL_HEADINGS, cell))?))
    })
}

/// The column under the heading; or of a plain list, every cell below its title.
fn terms(table: &Table) -> Vec<String> {
    if let Some((row, column)) = header(table) {
        return table[row + 1..].iter().filter_map(|cells| cells.get(column).cloned()).collect();
    }
    let cells: Vec<_> = table.iter().flat_map(|row| filled(row)).cloned().collect();
    let heading = cells.iter().take(3).position(|cell| is_among(&HEADINGS, cell));
    let titles = cells.iter().take_while(|cell| is_among(&DOUBTFUL_HEADINGS, cell)).count();
    cells[heading.map_or(titles, |place| place + 1)..].to_vec()
}

#[cfg(test)]
mod tests {
    use super::super::tables::workbook;
    use super::*;

    #[test]
    fn every_way_of_listing_terms_gives_them_all() {
        let sheet = |term| [["Term", "Meaning", ""], [term, "A program", ""]];
        let texts = [
            "Excel\nWord\nTeams",
            "Excel, Word, Teams",
            "Term\nExcel\nWord\nTeams",
            "Glossary\nExcel, Word, Teams",
            "Our programs\n\nTERMS\nExcel\nWord\nTeams\n",
            "sep=;\r\nGlossary;\r\nMeaning;Name\r\nSheets, mostly;Excel\r\nText;Word\r\nCalls;Teams",
        ];
        let book = workbook(&[&sheet("Excel"), &sheet("Word"), &sheet("Teams")]);
        for saved in texts.map(Vec::from).into_iter().chain([book]) {
            let file = tempfile::NamedTempFile::new().unwrap();
            std::fs::write(&file, &saved).unwrap();
            let read = read_terms(file.path()).unwrap();
            assert_eq!(
                read.iter().map(|term| term.trim()).collect::<Vec<_>>(),
                ["Excel", "Word", "Teams"],
                "{}",
                String::from_utf8_lossy(&saved)
            );
        }
    }
}
