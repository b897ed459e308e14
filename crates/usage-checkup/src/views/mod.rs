//! The ways to show a history. Each has its command's flags and its result.

pub mod calls;
pub mod causes;
pub mod html;
pub mod limits;
pub mod remedies;
pub mod report;
mod rows;
pub mod sessions;
