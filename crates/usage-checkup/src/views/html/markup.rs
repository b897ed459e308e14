//! Text and tables as HTML.

use octet_cli::{Cell, Table};
use octet_common::text::printable;

pub fn escape(text: &str) -> String {
    printable(text)
        .replace('&', "&amp;")
        .replace('<', "&lt;")
        .replace('>', "&gt;")
        .replace('"', "&quot;")
}

pub fn paragraphs(notes: &[String]) -> String {
    String::from_iter(notes.iter().map(|note| format!("<p>{}</p>\n", escape(note))))
}

/// With a bar under the dollars, if its column for them is `usd`. On a narrow screen it scrolls by itself.
pub fn table(table: &Table) -> String {
    let bar = table.columns.iter().position(|name| *name == "usd");
    let Some(first) = table.rows.first() else { return String::new() };
    let class = |column: usize| if first[column].is_text() { " class=\"text\"" } else { "" };
    let usd = |cell: &Cell| if let Cell::Usd(Some(usd)) = cell { *usd } else { 0.0 };
    let amounts = table.rows.iter().chain(&table.on_top).filter_map(|row| Some(usd(&row[bar?])));
    let most = amounts.fold(f64::MIN_POSITIVE, f64::max);

    let head = table.columns.iter().enumerate().map(|(column, name)| {
        format!("<th{}>{}</th>", class(column), name.replace("usd", "cost").replace('_', " "))
    });
    let cell = |(column, cell): (usize, &Cell)| {
        let bar = (bar == Some(column)).then(|| {
            format!("<div class=\"bar\" style=\"width:{:.1}%\"></div>", usd(cell) / most * 100.0)
        });
        format!("<td{}>{}{}</td>", class(column), escape(&cell.shown()), bar.unwrap_or_default())
    };
    let rows =
        table.rows.iter().chain(&table.on_top).map(|row| {
            format!("<tr>{}</tr>\n", String::from_iter(row.iter().enumerate().map(cell)))
        });
    format!(
        "<div class=\"table\"><table>\n<tr>{}</tr>\n{}</table></div>\n",
        String::from_iter(head),
        String::from_iter(rows)
    )
}

/// Labels under a chart: at its start, in its middle and at its end.
pub fn axis(labels: [String; 3]) -> String {
    let labels = labels.map(|label| format!("<span>{}</span>", escape(&label)));
    format!("<div class=\"axis\">{}</div>\n", labels.concat())
}
