//! Insights as a table.

use rust_xlsxwriter::{Format, Workbook, XlsxError};
use sotto_protocol::*;

use super::pages::flat;

const COLUMNS: [(&str, u8); 9] = [
    ("Type", 14),
    ("Insight", 60),
    ("Why", 40),
    ("Answer or reply", 40),
    ("Quote", 40),
    ("Speaker", 16),
    ("Time", 8),
    ("Starred", 8),
    ("Verified", 8),
];

fn rows(detail: &MeetingDetail) -> impl Iterator<Item = [String; 9]> {
    let yes_no = |is: bool| if is { "yes" } else { "no" };
    detail.insights.iter().filter(|card| !card.dismissed).map(move |card| {
        let entry = detail.entries.iter().find(|entry| Some(entry.id) == card.entry_id);
        let (speaker, time) =
            entry.map(|entry| (entry.speaker.as_str(), clock(entry.start))).unwrap_or_default();
        let answer = [&card.answer_summary, &card.response_now, &card.offering_match]
            .map(String::as_str)
            .join(" ");
        [
            &card.label(),
            &card.text,
            &card.rationale,
            &answer,
            &card.source_context,
            speaker,
            &time,
            yes_no(card.starred),
            yes_no(!card.unverified),
        ]
        .map(flat)
    })
}

pub(super) fn csv(detail: &MeetingDetail) -> std::io::Result<Vec<u8>> {
    // The mark tells Excel that the file is UTF-8, and the apostrophe that a cell is no formula.
    let mut writer = csv::Writer::from_writer("\u{feff}".as_bytes().to_vec());
    writer.write_record(COLUMNS.map(|(heading, _)| heading))?;
    for row in rows(detail) {
        writer.write_record(row.map(|cell| {
            if cell.starts_with(['=', '+', '-', '@']) { format!("'{cell}") } else { cell }
        }))?;
    }
    writer.into_inner().map_err(|error| error.into_error())
}

pub(super) fn xlsx(detail: &MeetingDetail) -> Result<Vec<u8>, XlsxError> {
    let (mut workbook, bold, wrapped) = (
        Workbook::new(),
        Format::new().set_bold(),
        Format::new().set_text_wrap().set_num_format("@"),
    );
    let sheet = workbook.add_worksheet().set_name("Insights")?.set_freeze_panes(1, 0)?;
    for ((heading, width), column) in COLUMNS.into_iter().zip(0..) {
        sheet
            .set_column_width(column, width)?
            .write_string_with_format(0, column, heading, &bold)?;
    }
    for (cells, row) in rows(detail).zip(1..) {
        sheet.write_row_with_format(row, 0, cells, &wrapped)?;
    }
    workbook.save_to_buffer()
}
