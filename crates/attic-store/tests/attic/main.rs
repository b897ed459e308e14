//! The real binary, with real git.

mod edited;
mod hook;
mod items;
#[cfg(unix)]
mod preapproved;
mod safety;
mod team;

use octet_tests::{Run, Sandbox};

const PROGRAM: &str = env!("CARGO_BIN_EXE_attic-store");
const INDEX: &str = "project/.attic/INDEX.md";

fn attic(sandbox: &Sandbox, line: &str) -> Run {
    sandbox.run(PROGRAM, line.split(' '))
}

#[track_caller]
fn ok(sandbox: &Sandbox, line: &str) -> String {
    attic(sandbox, line).output().success().stdout
}

/// `line` is the slug, and any further flags.
#[track_caller]
fn stash(sandbox: &Sandbox, line: &str, body: &str) -> String {
    attic(sandbox, &format!("stash --slug {line}")).stdin(body).output().success().stdout
}

fn item(slug: &str) -> String {
    format!("project/.attic/items/{slug}.md")
}

/// An item and its line as Attic writes them.
fn attics_own(sandbox: &Sandbox, slug: &str, head: &str) {
    sandbox.write(item(slug), format!("---\ntitle: [An] old one\nkind: finding\ndate: 2020-01-02\ntags: []\n{head}---\n\nBody\n"));
    let index =
        std::fs::read_to_string(sandbox.home().join(INDEX)).unwrap_or("# Attic index\n\n".into());
    sandbox.write(
        INDEX,
        format!("{index}- [{slug}](items/{slug}.md) · finding · the hook of {slug}\n"),
    );
}
