//! Holds counts of work to the table in `tests/product/budgets.md`.

use std::io::Write;

const TABLE: &str = include_str!("../product/budgets.md");

/// What one row of the table counted.
pub struct Work {
    pub name: String,
    pub counts: Vec<Count>,
}

pub struct Count {
    /// The heading of a column.
    pub of: &'static str,
    pub value: u64,
}

/// Fails if any count has passed its budget, or has none. `OCTET_SHOW_COUNTS` prints them all.
#[track_caller]
pub fn assert_within(all: &[Work]) {
    if std::env::var_os("OCTET_SHOW_COUNTS").is_some() {
        let rows: String = all.iter().map(as_row).collect();
        // The test runner would hold back what a macro prints.
        std::io::stderr().write_all(format!("\n{rows}").as_bytes()).unwrap();
    }
    let mut faults = Vec::new();
    for Work { name, counts } in all {
        for Count { of, value } in counts {
            match budget(name, of) {
                Some(budget) if *value <= budget => {}
                Some(budget) => {
                    faults.push(format!("{name}. {of}: {value}, over the budget of {budget}"))
                }
                None => faults.push(format!("{name}. {of}: {value}, with no budget")),
            }
        }
    }
    assert!(
        faults.is_empty(),
        "Octet does more work than tests/product/budgets.md allows:\n  {}\nSee Budgets in docs/testing.md.",
        faults.join("\n  ")
    );
}

/// The cells of each row, the headings first.
fn rows() -> impl Iterator<Item = Vec<&'static str>> {
    let lines = TABLE.lines().filter_map(|line| line.strip_prefix('|')?.strip_suffix('|'));
    lines.map(|line| line.split('|').map(str::trim).collect())
}

fn budget(work: &str, heading: &str) -> Option<u64> {
    let column = rows().next()?.iter().position(|it| *it == heading)?;
    rows().find(|row| row[0] == work)?.get(column)?.replace(',', "").parse().ok()
}

fn as_row(work: &Work) -> String {
    let cell = |heading: &&str| {
        let count = work.counts.iter().find(|count| count.of == *heading);
        count.map(|count| count.value.to_string()).unwrap_or_default()
    };
    let cells: Vec<_> = rows().next().unwrap()[1..].iter().map(cell).collect();
    format!("| {} | {} |\n", work.name, cells.join(" | "))
}
