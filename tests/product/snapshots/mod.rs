//! All that a user or a model reads, held to the files in `expected/`.
//!
//! Each test plays a [`scene::Scene`] and compares its record with one file. `INSTA_UPDATE=always`
//! rewrites the files.

mod claude_mod;
mod commands;
mod help;
mod hooks;
mod installed;
mod scene;
