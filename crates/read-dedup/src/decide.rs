//! What an agent's earlier Reads of a file mean for the present one. They are given oldest first.

use crate::sightings::Sighting;

/// With more Reads than this to check, a file is let through.
const MAX_WITNESSES: usize = 8;

/// The Reads that must all have shown the present lines as they are now: the newest that holds them
/// all, and then each later one that holds some. `None` if the lines have to go through.
pub fn witnesses<'a>(present: &Sighting, earlier: &'a [Sighting]) -> Option<Vec<&'a Sighting>> {
    let mut found = Vec::new();
    for sighting in earlier.iter().rev().filter(|it| it.overlaps(present)).take(MAX_WITNESSES) {
        // With another total, the same lines would hide that the file has grown or been cut short.
        let differs = sighting.total != present.total
            || (sighting.lines == present.lines && sighting.hash != present.hash);
        if differs || sighting.withheld.is_some() {
            return None;
        }
        found.insert(0, sighting);
        if sighting.covers(present) {
            return Some(found);
        }
    }
    None
}

/// The size of each withheld result that the present Read is the first to ask for again.
pub fn asked_again(present: &Sighting, earlier: &[Sighting]) -> Vec<u64> {
    let is_open =
        |index: usize| !earlier[index + 1..].iter().any(|it| it.overlaps(&earlier[index]));
    (earlier.iter().enumerate())
        .filter(|(index, sighting)| sighting.overlaps(present) && is_open(*index))
        .filter_map(|(_, sighting)| sighting.withheld)
        .collect()
}
