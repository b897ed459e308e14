//! When a session that is left alone is offered a compaction.

use octet_common::Span;

/// Late, so that few breaks are troubled, and with time left to answer before the cache expires.
pub fn offer_after(lifetime: Span) -> Span {
    const HOUR: u64 = 3600;
    let seconds = match lifetime.whole_seconds() {
        long @ HOUR.. => long - 300,
        short => short * 6 / 10,
    };
    Span::seconds(seconds as u32)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_comes_five_minutes_before_an_hour_and_at_three_fifths_of_less() {
        assert_eq!([60, 30, 5].map(Span::minutes).map(offer_after), [55, 18, 3].map(Span::minutes));
    }
}
