//! The worker that types `/compact` into Claude Code's prompt box, if that is empty.

use std::{process::Command, thread::sleep, time::Duration};

use anyhow::{Context, Result, ensure};
use octet_common::text::printable_lines;
use octet_session::Session;

use super::outcome::await_record;
use crate::{machine::Input, queue, words};

const PAUSE: Duration = Duration::from_millis(200);

fn tmux(server: &str, args: &[&str]) -> Result<String> {
    let output = Command::new("tmux").arg("-u").args(args).env("TMUX", server).output();
    let output = output.context("cannot start tmux")?;
    ensure!(output.status.success(), "the tmux pane is gone");
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}

/// The text in the box without white space. `None` during a turn, in a dialog or in copy mode.
fn look(server: &str, pane: &str) -> Result<Option<String>> {
    let place = ["display-message", "-p", "-t", pane, "#{pane_in_mode} #{cursor_y}", ";"];
    Ok(draft(&tmux(server, &[&place[..], &["capture-pane", "-p", "-e", "-t", pane]].concat())?))
}

fn draft(capture: &str) -> Option<String> {
    let (place, screen) = capture.split_once('\n')?;
    let cursor: usize = place.strip_prefix("0 ")?.parse().ok()?;
    // The hint in an empty box is dim.
    let rows: Vec<_> = screen
        .lines()
        .map(|row| printable_lines(row.split("\x1b[2m").next().unwrap_or(row)))
        .collect();
    let all = printable_lines(screen);
    let is_rule = |row: &usize| all.lines().nth(*row).is_some_and(|text| text.starts_with("──"));
    let (top, bottom) = ((0..cursor).rfind(is_rule)?, (cursor..rows.len()).find(is_rule)?);
    let text: String = rows.get(top + 1..bottom)?.concat().split_whitespace().collect();
    let is_busy = all.contains("esc to interrupt") || all.contains("-- NORMAL --");
    text.strip_prefix('❯').filter(|_| !is_busy).map(str::to_owned)
}

pub fn is_idle(server: &str, pane: &str) -> Result<bool> {
    Ok(look(server, pane)?.is_some_and(|text| text.is_empty()))
}

pub fn deliver(session: &Session, server: &str, pane: &str) -> Result<()> {
    let (mut looks, mut quiet) = (0, 0);
    while quiet < 3 {
        if looks == 25 {
            // The user is writing. It waits for the next answer.
            return queue::apply(&session.afresh(), Input::Resumed).map(drop);
        }
        sleep(PAUSE);
        (looks, quiet) = (looks + 1, if is_idle(server, pane)? { quiet + 1 } else { 0 });
    }
    let Some(request) = queue::start(&session.afresh())? else { return Ok(()) };
    let line = format!("/compact {}", words::instructions(&request).unwrap_or_default());
    tmux(server, &["send-keys", "-t", pane, "-l", "--", &line])?;
    let typed = Some(line.split_whitespace().collect());
    let arrived = (0..10).any(|_| {
        sleep(PAUSE);
        look(server, pane).is_ok_and(|text| text == typed)
    });
    ensure!(arrived, "something else was typed at the same moment, so Enter was not pressed");
    tmux(server, &["send-keys", "-t", pane, "Enter"])?;
    await_record(session, || Ok(false))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_box_with_no_more_than_its_hint_is_empty() {
        let at = |cursor, rows: &str| {
            draft(&format!("{cursor}\n❯ earlier\n\x1b[38;5;244m────\n{rows}\n────\nfooter\n"))
        };
        assert_eq!(at("0 2", "❯\u{a0}\x1b[2mTry \"fix it\"\x1b[0m"), Some(String::new()));
        assert_eq!(at("0 2", "❯ \n  a draft"), Some("adraft".into()));
        assert_eq!(at("0 2", "! ls"), None);
        assert_eq!(at("1 2", "❯ "), None);
        assert_eq!(at("0 0", "❯ "), None);
        assert_eq!(at("0 3", "Do you want to proceed?\n❯ 1. Yes"), None);
    }
}
