//! The rows of prices.tsv. A hook needs one model, so only that one's are parsed.

use octet_common::Timestamp;

use crate::Model;

pub(crate) const TABLE: &str = include_str!("../prices.tsv");
/// Found while compiling, since finding the ends of the lines would cost a hook more than all else here.
static LINES: [Line; count_lines()] = lines();

/// The columns after the model's id and the date, which are also the keys of an override.
pub const FIELDS: [&str; 17] = [
    "window",
    "input",
    "output",
    "cache_read",
    "write_short",
    "write_long",
    "fast",
    "ultrafast",
    "flex",
    "batch",
    "us_only",
    "tier_above",
    "tier_input",
    "tier_output",
    "tier_cache_read",
    "tier_write_short",
    "tier_write_long",
];

/// A model's figures, in the order of [`FIELDS`].
pub(crate) fn slots(model: &mut Model) -> [&mut Option<f64>; FIELDS.len()] {
    let Model { window, rates, fast, ultrafast, flex, batch, us_only, tier_above, tier, .. } =
        model;
    [
        window,
        &mut rates.input,
        &mut rates.output,
        &mut rates.cache_read,
        &mut rates.write_short,
        &mut rates.write_long,
        fast,
        ultrafast,
        flex,
        batch,
        us_only,
        tier_above,
        &mut tier.input,
        &mut tier.output,
        &mut tier.cache_read,
        &mut tier.write_short,
        &mut tier.write_long,
    ]
}

pub(crate) struct Row {
    /// A model's first row has none.
    pub since: Option<Timestamp>,
    figures: &'static str,
}

impl Row {
    pub fn model(&self) -> Model {
        let mut model = Model::default();
        for (slot, cell) in slots(&mut model).into_iter().zip(self.figures.split('\t')) {
            *slot = if cell == "-" { None } else { cell.parse().ok() };
        }
        model
    }
}

/// The oldest comes first.
pub(crate) fn of(id: &str) -> impl Iterator<Item = Row> {
    let first = LINES.partition_point(|line| line.text() < id);
    LINES[first..].iter().map_while(move |line| {
        let (since, figures) =
            line.text().strip_prefix(id)?.strip_prefix('\t')?.split_once('\t')?;
        let since = if since == "-" { None } else { Some(since.parse().ok()?) };
        Some(Row { since, figures })
    })
}

/// In order, and once for each of its rows.
pub(crate) fn ids() -> impl Iterator<Item = &'static str> {
    LINES.iter().filter_map(|line| line.text().split('\t').next())
}

/// A place in the table. A `&str` would have to be relocated at each start of a program.
#[derive(Clone, Copy)]
struct Line {
    start: u32,
    end: u32,
}

impl Line {
    const fn at(start: usize) -> Line {
        let mut end = start;
        while TABLE.as_bytes()[end] != b'\n' {
            end += 1;
        }
        Line { start: start as u32, end: end as u32 }
    }

    const fn start_of_next(self) -> usize {
        self.end as usize + 1
    }

    fn text(self) -> &'static str {
        &TABLE[self.start as usize..self.end as usize]
    }
}

/// After the comments and the names of the columns.
const fn start_of_rows() -> usize {
    let mut line = Line::at(0);
    while TABLE.as_bytes()[line.start as usize] == b'#' {
        line = Line::at(line.start_of_next());
    }
    line.start_of_next()
}

const fn count_lines() -> usize {
    let (mut count, mut start) = (0, start_of_rows());
    while start < TABLE.len() {
        (count, start) = (count + 1, Line::at(start).start_of_next());
    }
    count
}

const fn lines<const COUNT: usize>() -> [Line; COUNT] {
    let mut lines = [Line::at(start_of_rows()); COUNT];
    let mut index = 1;
    while index < COUNT {
        lines[index] = Line::at(lines[index - 1].start_of_next());
        index += 1;
    }
    lines
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::canonical_id;

    #[test]
    fn the_table_is_well_formed() {
        let mut rows = TABLE.lines().filter(|line| !line.starts_with('#'));
        assert_eq!(rows.next().unwrap(), format!("model\tsince\t{}", FIELDS.join("\t")));
        assert!(rows.clone().eq(LINES.map(Line::text)) && rows.clone().is_sorted());
        for row in rows {
            let cells: Vec<_> = row.split('\t').collect();
            assert_eq!(cells.len(), 2 + FIELDS.len(), "{row}");
            assert_eq!(canonical_id(cells[0]), cells[0]);
            assert!(
                cells[2..].iter().all(|cell| *cell == "-" || cell.parse::<f64>().is_ok()),
                "{row}"
            );
            let dates = Vec::from_iter(of(cells[0]).map(|row| row.since));
            assert_eq!(dates.len(), ids().filter(|id| *id == cells[0]).count(), "{row}");
            assert!(dates[0].is_none() && dates.is_sorted_by(|one, next| one < next), "{row}");
        }
    }
}
