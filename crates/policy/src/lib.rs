//! The rules for when to act. The hooks and the replay of history call the same ones.
//!
//! - [`compaction`] says whether compacting pays, and [`idle`] when to offer it.
//! - [`gate`] says which prompt to stop.
//! - [`shed`] says which tool results may leave a context, and [`warm`] when to keep a cache warm.
//! - [`cache`] says how long a user's cache has been seen to last.
//!
//! Each is a plain function of figures. This crate reads no file and knows no log.

pub mod cache;
pub mod compaction;
pub mod gate;
pub mod idle;
pub mod shed;
pub mod warm;
