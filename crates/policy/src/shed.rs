//! Which tool results a shed takes out of a context.

/// A smaller result is not much larger than the stub that would stand for it.
const MIN_BYTES: usize = 1500;
/// The newest results stay: at least so many, and all that fit in so many bytes.
const RECENT_RESULTS: usize = 3;
const RECENT_BYTES: usize = 40_000;
/// Less is not worth the model's earlier thinking, which a shed costs.
pub const MIN_TOKENS: u64 = 5000;
/// The share of shed or capped output that the model is assumed to fetch again.
pub const FETCHED_AGAIN: f64 = 0.4;

/// For the sizes of a context's results, oldest first: whether each may go.
pub fn old_and_large(sizes: &[usize]) -> Vec<bool> {
    let mut bytes = 0;
    let fitting = sizes.iter().rev().take_while(|size| {
        bytes += **size;
        bytes <= RECENT_BYTES
    });
    let first_recent = sizes.len().saturating_sub(fitting.count().max(RECENT_RESULTS));
    let may_go = |(index, size): (usize, &usize)| index < first_recent && *size >= MIN_BYTES;
    sizes.iter().enumerate().map(may_go).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_last_three_stay_however_large_and_so_does_what_is_small() {
        let sizes = [1500, 1499, 50_000, 50_000, 50_000];
        assert_eq!(old_and_large(&sizes), [true, false, false, false, false]);
    }

    #[test]
    fn more_stay_while_they_fit_in_forty_kilobytes() {
        assert_eq!(old_and_large(&[10_000; 5]), [true, false, false, false, false]);
    }
}
