//! A hook that is started with no arguments.
//!
//! Claude Code before 2.1.139, and editors that read its settings, drop a registration's `args`. The
//! hook then does nothing: it has lost its home and its options, and cannot tell who is calling.

use std::{
    io::{IsTerminal, stdin},
    time::Duration,
};

use octet_host::hook::is_event;

use octet_cli::input::{self, Peeked};

/// A host writes the event as soon as it has started the hook. A command whose input is an idle pipe
/// is held up for this long.
const PATIENCE: Duration = Duration::from_millis(500);

/// Whether standard input holds a hook event. Input that cannot be one is left for its next reader,
/// such as a shell loop around the command.
pub(crate) fn is_started_bare(max_bytes: u64) -> bool {
    if stdin().is_terminal() {
        return false;
    }
    let may_be_json = match input::peek(PATIENCE) {
        Peeked::Nothing => false,
        // 0xef starts a byte-order mark.
        Peeked::Byte(first) => first == b'{' || first == 0xef,
        Peeked::Unknown => true,
    };
    may_be_json
        && input::from_host(max_bytes, 64 << 10)
            .is_ok_and(|input| input.len() as u64 > max_bytes || is_event(&input))
}
