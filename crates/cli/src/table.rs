//! Rows as plain columns, two spaces apart. It is the one table printer, and no hook's usual path runs it.

use comfy_table::{CellAlignment, Table, presets};

/// The columns for which `is_number` holds are aligned to the right. Every line ends with a newline.
pub fn render(
    rows: impl IntoIterator<Item = Vec<String>>,
    is_number: impl Fn(usize) -> bool,
) -> String {
    let mut table = Table::new();
    table.load_preset(presets::NOTHING).add_rows(rows);
    for (index, column) in table.column_iter_mut().enumerate() {
        column.set_padding((0, 2));
        if is_number(index) {
            column.set_cell_alignment(CellAlignment::Right);
        }
    }
    table.lines().map(|line| format!("{}\n", line.trim_end())).collect()
}

/// For rows of text with tabs between their cells.
pub fn from_tabbed(rows: impl IntoIterator<Item = String>) -> String {
    let cells = |row: String| row.split('\t').map(str::to_owned).collect();
    render(rows.into_iter().map(cells), |_| false)
}
