//! One description of a list's columns gives both its table and its CSV.

use anyhow::Result;

use super::cell::{Cell, Column};

/// One long text would otherwise widen every row of its table.
const WIDEST_FIELD: usize = 100;
/// Without it, Excel does not read CSV as UTF-8.
const BYTE_ORDER_MARK: &str = "\u{feff}";

/// A row for each record. Lines are never wrapped, so that ids can be copied and rows grepped.
pub fn rows<T>(columns: &[Column<T>], records: &[T]) -> String {
    let headings = columns.iter().map(|(heading, _)| label(heading).to_uppercase());
    let row = |record| columns.iter().map(|(_, cell)| in_row(&cell(record))).collect();
    aligned(std::iter::once(headings.collect()).chain(records.iter().map(row)))
}

/// A heading for people. CSV keeps the API's word, since scripts read it.
fn label(heading: &str) -> String {
    if heading == "generation" { "round".to_owned() } else { heading.replace('_', " ") }
}

fn in_row(cell: &Cell) -> String {
    let text = cell.for_people();
    if text.is_empty() {
        "-".to_owned()
    } else if matches!(cell, Cell::Field(_)) && text.chars().count() > WIDEST_FIELD {
        text.chars().take(WIDEST_FIELD - 1).chain(['…']).collect()
    } else {
        text
    }
}

/// A line for each of one record's fields that has a value.
pub fn fields<T>(columns: &[Column<T>], record: &T) -> String {
    let lines = columns.iter().map(|(name, cell)| (name, cell(record).for_people()));
    aligned(
        lines.filter(|(_, value)| !value.is_empty()).map(|(name, value)| vec![label(name), value]),
    )
}

fn aligned(rows: impl Iterator<Item = Vec<String>>) -> String {
    let mut table = comfy_table::Table::new();
    table.load_preset(comfy_table::presets::NOTHING).add_rows(rows);
    for column in table.column_iter_mut() {
        column.set_padding((0, 2));
    }
    table.trim_fmt()
}

/// A whole file, laid out as the console's export is.
pub fn csv<T>(columns: &[Column<T>], records: &[T]) -> Result<String> {
    // Quoting every cell keeps it whole in spreadsheets that also split on semicolons.
    let mut writer = csv::WriterBuilder::new()
        .quote_style(csv::QuoteStyle::Always)
        .terminator(csv::Terminator::CRLF)
        .from_writer(Vec::from(BYTE_ORDER_MARK));
    writer.write_record(columns.iter().map(|(heading, _)| heading))?;
    for record in records {
        writer.write_record(columns.iter().map(|(_, cell)| cell(record).for_csv()))?;
    }
    Ok(String::from_utf8(writer.into_inner()?)?)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::output::cell::{field, target};

    const REFERENCE: &str = "=a,\"b\"\n";
    const COLUMNS: &[Column<&str>] = &[
        ("delivery", |_| target("acme", "d1")),
        ("reference", |reference| field(reference)),
        ("cause", |_| Cell::Empty),
        ("created_at", |_| Cell::Time("2026-03-01T14:00:00.123Z".parse().unwrap())),
    ];

    #[test]
    fn a_record_is_one_aligned_row() {
        let expected = "DELIVERY  REFERENCE  CAUSE  CREATED AT\n\
                        acme/d1   =a,\"b\"\\n   -      2026-03-01T14:00:00Z";
        assert_eq!(rows(COLUMNS, &[REFERENCE]), expected);
    }

    #[test]
    fn csv_quotes_cells_and_disarms_formulas() {
        let csv = csv(COLUMNS, &[REFERENCE]).unwrap();
        let expected = r#""acme/d1","'=a,""b""\n","","2026-03-01T14:00:00.123Z""#;
        assert_eq!(csv.lines().nth(1), Some(expected));
    }
}
