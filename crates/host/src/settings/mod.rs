//! What a host will really do in a folder, and where each value comes from.

pub mod in_force;
pub mod layers;
pub mod lever;
pub mod rules;
pub mod sources;
