//! What starting a process costs, and nothing else.

fn main() {}
