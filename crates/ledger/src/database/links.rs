//! Which logs may have copies of each other's calls or share a host's total, and so must be added up together.

/// Half of each call's key or counters, above the id of its row. Halves that are equal by chance
/// only make a group larger than it has to be.
#[derive(Default)]
pub struct Marks(Vec<u64>);

impl Marks {
    pub fn read(bytes: &[u8]) -> Marks {
        Marks(bytes.as_chunks().0.iter().map(|mark| u64::from_le_bytes(*mark)).collect())
    }

    pub fn bytes(&self) -> Vec<u8> {
        Vec::from_iter(self.0.iter().map(|mark| mark.to_le_bytes())).into_flattened()
    }

    pub fn forget(&mut self, is_forgotten: impl Fn(usize) -> bool) {
        self.0.retain(|mark| !is_forgotten(id_in(*mark)));
    }

    pub fn add(&mut self, id: usize, identities: &[u64]) {
        self.0.extend(identities.iter().map(|hash| hash << 32 | id as u64));
    }

    /// For each id below `rows`, the lowest id that it is linked to, through any number of others.
    pub fn groups(&mut self, rows: usize) -> Vec<usize> {
        // Most are in order from the last time, which the stable sort makes use of.
        self.0.sort();
        let mut groups = Vec::from_iter(0..rows);
        for pair in self.0.windows(2).filter(|pair| pair[0] >> 32 == pair[1] >> 32) {
            let [one, other] = [pair[0], pair[1]].map(|mark| lowest(&mut groups, id_in(mark)));
            groups[one.max(other)] = one.min(other);
        }
        (0..rows).map(|id| lowest(&mut groups, id)).collect()
    }
}

fn id_in(mark: u64) -> usize {
    mark as u32 as usize
}

fn lowest(groups: &mut [usize], mut id: usize) -> usize {
    while groups[id] != id {
        groups[id] = groups[groups[id]];
        id = groups[id];
    }
    id
}
