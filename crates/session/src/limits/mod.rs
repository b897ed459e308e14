//! A subscription's usage limits. A host's folder stands for its account.
//!
//! An [`Account`] has the newest reading that any of its sessions has seen. The [`spool`] holds those
//! that no log has, until the ledger takes them. A [`Fit`] turns a cost into a share of a limit.

mod account;
pub mod spool;

pub use octet_limits::*;

pub use self::account::Account;
