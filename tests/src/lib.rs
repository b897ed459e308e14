//! The test harness.
//!
//! A [`Sandbox`] is a throwaway home. It starts a program as a [`Run`], which ends in an [`Output`].
//!
//! Octet's crates use this one in their tests, so it knows none of them.

mod run;
mod sandbox;
mod wait;

pub use run::{Output, Run};
pub use sandbox::Sandbox;
pub use wait::wait_until;
