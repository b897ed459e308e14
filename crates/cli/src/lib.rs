//! The start and end that all binaries share.
//!
//! A binary declares a [`Program`]: its [`Command`]s, their [`Flag`]s, and which of them a model
//! may use unasked. [`main`] checks a command line against that, has the command turn its
//! [`Arguments`] into the binary's own type, and runs that. `--help` comes from the same declaration,
//! and `--describe` prints it as JSON, for the shell completions and the tests. A command's result is
//! one [`Output`], which [`show`] prints.
//!
//! This crate does not know what a hook does. It hands `on-event` to the program's [`Hook`].

mod approval;
mod arguments;
mod declaration;
mod error;
mod flag;
mod help;
pub mod input;
mod output;
mod page;
mod parser;
mod start;
pub mod table;

pub use self::{
    approval::is_a_hosts_shell,
    arguments::Arguments,
    declaration::{Command, Hook, Program},
    error::{parse, usage},
    flag::{Flag, HOST, JSON},
    output::{
        Format, Output, Tabular, confirm, note, print, print_escaped, print_json, render, show,
    },
    page::{Cell, Layout, Page, Table},
    start::{SUCCESS, main},
};
