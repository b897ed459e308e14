//! Folds over records. Nothing here knows a row or tells one host from another.

pub mod bill;
pub mod cache;
pub mod labels;
pub mod latest;
pub mod meter;
pub mod passages;
pub mod queries;
pub mod speed;
pub mod story;
pub mod tab;
pub mod timeline;
pub mod turn;
pub mod warmth;
