//! A program in a terminal, on a tmux server of its own.

use std::path::PathBuf;
use std::process::Command;
use std::sync::atomic::{AtomicU32, Ordering};
use std::thread;
use std::time::Duration;

use super::snapshot::{Snapshot, squeeze};
use crate::programs::provided;
use crate::wait::{PATIENCE, poll_sparingly};
use crate::{Host, Run, Sandbox, wait_until};

const END_OF_OUTPUT: &str = "end of output";

/// A terminal. It borrows its host, so that it closes first, and closing it ends the program.
pub struct Window<'a> {
    sandbox: &'a Sandbox,
    socket: PathBuf,
}

impl<'a> Window<'a> {
    pub const WIDTH: u16 = 160;
    const HEIGHT: u16 = 60;

    /// Runs a command to its end in a terminal, and returns the screen.
    #[track_caller]
    pub fn output_of(sandbox: &Sandbox, command: &Command, width: u16) -> String {
        // When a window's own program ends, tmux drops the output that it has not yet read, and
        // scrolls the top line away. So a shell outlives the program, and marks the end of its output.
        let mut shell = Command::new("/bin/sh");
        shell.args(["-c", r#""$@"; printf '\033]2;%s\007' "$0"; read -r _"#, END_OF_OUTPUT]);
        shell.arg(command.get_program()).args(command.get_args());
        shell.envs(command.get_envs().filter_map(|(name, value)| Some((name, value?))));
        shell.current_dir(command.get_current_dir().map_or(sandbox.project(), PathBuf::from));
        let window = Window::open(sandbox, &shell, width);
        window.wait("the end of the program", |now| now.title() == END_OF_OUTPUT)
    }

    /// Starts a command from [`Sandbox::command`] or [`crate::Host::command`]. It has to keep
    /// running: for one that ends by itself, use [`Window::output_of`].
    #[track_caller]
    pub fn open(sandbox: &'a Sandbox, command: &Command, width: u16) -> Self {
        static OPENED: AtomicU32 = AtomicU32::new(0);
        if let Some(test) = thread::current().name().filter(|name| *name != "main") {
            let advice =
                "have `terminal` in its name, by which it is skipped where tmux is missing";
            assert!(test.contains("terminal"), "{test} opens a window, so it must {advice}");
        }
        let number = OPENED.fetch_add(1, Ordering::Relaxed);
        let window = Self { sandbox, socket: sandbox.temp().join(format!("tmux-{number}")) };
        let mut tmux = window.tmux_command();
        tmux.envs(command.get_envs().filter_map(|(name, value)| Some((name, value?))))
            .current_dir(command.get_current_dir().map_or(sandbox.project(), PathBuf::from))
            // What a program printed before it died is the best clue to why it did.
            .args(["set-option", "-g", "remain-on-exit", "on", ";"])
            .args(["set-option", "-gq", "remain-on-exit-format", "", ";"])
            .args(["set-option", "-g", "status", "off", ";"])
            .args(["set-option", "-s", "focus-events", "on", ";"])
            .args(["new-session", "-d", "-x", &width.to_string(), "-y", &Self::HEIGHT.to_string()])
            // tmux hands a command of one word to the shell, which would split it.
            .arg("/usr/bin/env")
            .arg(command.get_program())
            .args(command.get_args());
        Run::new(tmux).output().success();
        window
    }

    /// Sends a prompt, waits for `answer` to show and for the turn to end, and returns the screen.
    #[track_caller]
    pub fn ask(&self, prompt: &str, answer: &str) -> String {
        self.send(prompt);
        self.wait_for(answer);
        self.wait_until_idle()
    }

    /// Types `/compact` and waits for the end of it.
    #[track_caller]
    pub fn compact<H: Host>(&self) -> String {
        self.ask("/compact", if H::NAME == "claude" { "Compacted" } else { "Context compacted" })
    }

    /// Types `/clear`, and waits until `shown` has left the screen.
    #[track_caller]
    pub fn clear(&self, shown: &str) {
        self.send("/clear");
        self.wait_until("a clear screen", |screen| !screen.contains(shown));
        self.wait_until_idle();
    }

    /// Takes Claude Code back to before its last prompt, and empties the prompt box.
    #[track_caller]
    pub fn rewind_prompt(&self, prompt: &str) {
        self.send("/rewind");
        self.wait_for("(current)");
        self.keys(&["Up", "Enter"]);
        self.wait_for("Restore conversation");
        self.keys(&["Enter"]);
        self.wait_until("the prompt box", |screen| !screen.contains("Restore conversation"));
        self.wait("the prompt back in the box", |now| now.was_just_typed(prompt));
        self.keys(&["C-u"]);
    }

    /// Types a line and presses Enter.
    #[track_caller]
    pub fn send(&self, line: &str) {
        self.type_text(line);
        self.keys(&["Enter"]);
    }

    /// Types without pressing Enter, and waits until the text stands before the cursor: an Enter
    /// that a host reads together with the text would count as part of a paste.
    #[track_caller]
    pub fn type_text(&self, text: &str) {
        // tmux takes a final semicolon for the end of a command.
        let literal = text.strip_suffix(';').map_or(text.into(), |rest| format!(r"{rest}\;"));
        self.tmux(&["send-keys", "-l", "--", &literal]);
        self.wait(&format!("the echo of {text:?}"), |now| now.was_just_typed(text));
    }

    /// Pastes text, as dropping a file on the terminal does.
    #[track_caller]
    pub fn paste(&self, text: &str) {
        self.tmux(&["set-buffer", "--", text, ";", "paste-buffer", "-p"]);
    }

    /// Presses keys by their tmux names: `Enter`, `Escape`, `Down`, `C-u`, `1`.
    #[track_caller]
    pub fn keys(&self, keys: &[&str]) {
        self.tmux(&[&["send-keys", "--"], keys].concat());
    }

    /// Presses a key, and waits until the program has read it. Keys that a host reads together
    /// count as a paste.
    #[track_caller]
    fn press(&self, key: &str) {
        self.keys(&[key]);
        // By the time that tmux answers a second command, it has written the key.
        let device = self.tmux(&["display-message", "-p", "#{pane_tty}"]);
        wait_until(&format!("{key} to be read"), || !has_unread_input(device.trim()));
    }

    /// Presses a key until `text` shows. A dialog drops the keys that come just as it opens.
    #[track_caller]
    pub fn press_until(&self, key: &str, text: &str) {
        let press = || {
            self.press(key);
            poll_sparingly(Duration::from_secs(3), || self.screen().contains(text).then_some(()))
        };
        assert!((0..5).any(|_| press().is_some()), "{key} brought no {text:?}:\n{}", self.screen());
    }

    /// Presses Up until an earlier prompt that ends with `text` is in the box.
    #[track_caller]
    pub fn recall(&self, text: &str) {
        let press = || {
            self.press("Up");
            poll_sparingly(Duration::from_secs(1), || {
                self.snapshot().was_just_typed(text).then_some(())
            })
        };
        assert!((0..8).any(|_| press().is_some()), "Up brought no {text:?}:\n{}", self.screen());
    }

    /// Answers a question of Octet's mod, and waits until `text` shows.
    #[track_caller]
    pub fn choose(&self, number: &str, text: &str) -> String {
        self.wait_for("Type a number and press Enter.");
        self.keys(&[number]);
        let echoes = [format!("Number:{number}"), format!("❯{number}─")];
        self.wait_until("the number", |screen| {
            echoes.iter().any(|it| squeeze(screen).contains(it))
        });
        self.keys(&["Enter"]);
        self.wait_for(text)
    }

    /// Presses the button at this place, from 1, in the row above Claude Code's prompt box.
    #[track_caller]
    pub fn press_button(&self, place: usize) {
        self.press("C-x");
        for _ in 0..place {
            let before = self.coloured_buttons();
            self.press("Tab");
            wait_until("the focus to move", || self.coloured_buttons() != before);
        }
        self.press("Enter");
    }

    /// The rows that have buttons, with their colours, which alone show the focus.
    fn coloured_buttons(&self) -> Vec<String> {
        let screen = self.tmux(&["capture-pane", "-p", "-e"]);
        screen.lines().filter(|row| row.contains("[ ")).map(String::from).collect()
    }

    /// What is on the screen now, without its blank lines.
    #[track_caller]
    pub fn screen(&self) -> String {
        self.snapshot().screen()
    }

    /// Waits until `text` is on the screen, wrapped or not, and returns the screen.
    #[track_caller]
    pub fn wait_for(&self, text: &str) -> String {
        self.wait_until(&format!("{text:?}"), |screen| squeeze(screen).contains(&squeeze(text)))
    }

    /// As [`Window::wait_for`], for something that the host does at the next full minute.
    #[track_caller]
    pub fn wait_for_scheduled(&self, text: &str) -> String {
        self.wait_within(4 * PATIENCE, &format!("{text:?}"), |now| now.screen().contains(text))
    }

    /// Waits until the host shows no work in progress, and returns the screen.
    #[track_caller]
    pub fn wait_until_idle(&self) -> String {
        self.wait("the end of the turn", |now| !now.is_busy())
    }

    /// Waits until the screen meets a condition, and returns it. A failure shows the screen.
    #[track_caller]
    pub fn wait_until(&self, what: &str, mut condition: impl FnMut(&str) -> bool) -> String {
        self.wait(what, |now| condition(&now.screen()))
    }

    #[track_caller]
    pub(super) fn wait(&self, what: &str, condition: impl FnMut(&Snapshot) -> bool) -> String {
        self.wait_within(PATIENCE, what, condition)
    }

    #[track_caller]
    fn wait_within(
        &self,
        timeout: Duration,
        what: &str,
        mut condition: impl FnMut(&Snapshot) -> bool,
    ) -> String {
        let outcome = poll_sparingly(timeout, || {
            let now = self.snapshot();
            let met = condition(&now);
            (met || now.ended).then(|| met.then(|| now.screen()))
        });
        match outcome.flatten() {
            Some(screen) => screen,
            None => panic!("waited for {what}, and the screen shows:\n{}", self.screen()),
        }
    }

    fn snapshot(&self) -> Snapshot {
        Snapshot::parse(&self.tmux(&Snapshot::COMMAND))
    }

    fn has_ended(&self) -> bool {
        self.pane("#{pane_dead}").as_deref() != Some("0")
    }

    fn pane(&self, format: &str) -> Option<String> {
        let output = self.tmux_command().args(["display-message", "-p", format]).output().ok()?;
        output.status.success().then(|| String::from_utf8_lossy(&output.stdout).trim().into())
    }

    #[track_caller]
    fn tmux(&self, args: &[&str]) -> String {
        Run::new(self.tmux_command()).args(args).output().success().stdout
    }

    fn tmux_command(&self) -> Command {
        let mut tmux = self.sandbox.command(provided("OCTET_TEST_TMUX"));
        tmux.args(["-u", "-f", "/dev/null", "-S"]).arg(&self.socket);
        tmux
    }
}

#[cfg(unix)]
fn has_unread_input(terminal_device: &str) -> bool {
    use rustix::event::{PollFd, PollFlags, Timespec, poll};
    use rustix::fs::{Mode, OFlags, open};

    let flags = OFlags::RDONLY | OFlags::NOCTTY | OFlags::NONBLOCK;
    let Ok(device) = open(terminal_device, flags, Mode::empty()) else { return false };
    // Linux passes input on in the background. A poll waits for that, and the count alone would not.
    _ = poll(&mut [PollFd::new(&device, PollFlags::IN)], Some(&Timespec::default()));
    rustix::io::ioctl_fionread(&device).is_ok_and(|bytes| bytes > 0)
}

#[cfg(not(unix))]
fn has_unread_input(_terminal_device: &str) -> bool {
    unreachable!("only Unix has tmux")
}

impl Drop for Window<'_> {
    /// Waits for the program to end, or it would write its last files into a removed sandbox.
    /// Nothing here may panic: the test may be unwinding already.
    fn drop(&mut self) {
        for signal in ["HUP", "KILL"] {
            let Some(pid) = self.pane("#{pane_pid}").filter(|_| !self.has_ended()) else { break };
            let kill = format!("kill -{signal} {pid}");
            drop(self.sandbox.command("/bin/sh").args(["-c", &kill]).output());
            poll_sparingly(Duration::from_secs(10), || self.has_ended().then_some(()));
        }
        drop(self.tmux_command().arg("kill-server").output());
    }
}
