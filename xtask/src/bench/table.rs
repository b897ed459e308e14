//! The benchmark's one table, in Markdown.

#[derive(Clone, Copy)]
pub enum Target {
    /// At most so many times what it is compared with.
    TimesAsLong(f64),
    /// At least so many times as fast as that.
    TimesAsFast(f64),
    /// At most so much of that.
    Percent(f64),
    /// At least so much of all that could be had.
    PercentOrMore(f64),
    /// At most so long.
    Milliseconds(f64),
    /// At most so much memory.
    Megabytes(f64),
}

impl Target {
    fn limit(self) -> f64 {
        let (Self::TimesAsLong(limit)
        | Self::TimesAsFast(limit)
        | Self::Percent(limit)
        | Self::PercentOrMore(limit)
        | Self::Milliseconds(limit)
        | Self::Megabytes(limit)) = self;
        limit
    }

    fn unit(self) -> &'static str {
        match self {
            Self::TimesAsLong(_) => "× as long",
            Self::TimesAsFast(_) => "× as fast",
            Self::Percent(_) | Self::PercentOrMore(_) => "%",
            Self::Milliseconds(_) => " ms",
            Self::Megabytes(_) => " MB",
        }
    }
}

pub struct Row {
    pub work: String,
    /// The figures that the result comes from.
    pub detail: String,
    /// In the target's unit.
    pub result: f64,
    pub target: Target,
}

impl Row {
    pub fn is_met(&self) -> bool {
        match self.target {
            Target::TimesAsFast(least) | Target::PercentOrMore(least) => self.result >= least,
            target => self.result <= target.limit(),
        }
    }
}

/// Octet's time beside another's, for a row's detail.
pub fn against(ours_ms: f64, other: &str, theirs_ms: f64) -> String {
    format!("{} ms; {other} {} ms", figure(ours_ms), figure(theirs_ms))
}

pub fn print(rows: &[Row]) {
    println!("| Work | Measured | Result | Target | Met |\n|---|---|---|---|---|");
    for row in rows {
        let Row { work, detail, result, target } = row;
        let (result, limit, unit) = (figure(*result), target.limit(), target.unit());
        let met = if row.is_met() { "yes" } else { "**no**" };
        println!("| {work} | {detail} | {result}{unit} | {limit}{unit} | {met} |");
    }
}

/// With about three digits.
fn figure(value: f64) -> String {
    let decimals = match value {
        ..10.0 => 2,
        ..100.0 => 1,
        _ => 0,
    };
    format!("{value:.decimals$}")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_speed_has_to_reach_its_target_and_a_cost_to_stay_below() {
        let is_met = |result, target| {
            Row { work: String::new(), detail: String::new(), result, target }.is_met()
        };
        assert!(is_met(5.0, Target::TimesAsFast(5.0)) && !is_met(4.9, Target::TimesAsFast(5.0)));
        assert!(is_met(1.2, Target::TimesAsLong(1.2)) && !is_met(1.21, Target::TimesAsLong(1.2)));
        assert!(is_met(96.0, Target::PercentOrMore(95.0)));
        assert!(!is_met(94.0, Target::PercentOrMore(95.0)));
        assert!(!is_met(f64::NAN, Target::Percent(60.0)));
    }
}
