//! Notes that let a fresh session go on with another's work.
//!
//! - A [`Note`] is Markdown, with the [`Place`] and the session that it came from.
//! - The [`Store`] keeps notes, reads oct-toolkit's checkpoints where they lie, and never deletes.
//! - [`handoff`] makes a note from a transcript, without a model.
//! - The [`carry`]-over follows a compaction, and a [`lookup`] finds what that has left out.
//!
//! A note's text is masked before it is stored. The crate does not choose which note to wake.

pub mod carry;
mod checkpoint;
mod front_matter;
mod git;
pub mod handoff;
pub mod lookup;
mod note;
mod place;
mod store;

pub use front_matter::{FrontMatter, plain};
pub use git::{git, git_bytes};
pub use note::{Kind, Note, NoteId, Todo};
pub use place::Place;
pub use store::{Change, Kept, Store};
