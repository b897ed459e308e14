//! A desktop notification that takes no focus. The text is never part of a script.

use std::{
    process::{Command, Stdio},
    thread::sleep,
    time::Duration,
};

use anyhow::Result;
use octet_common::{
    Timestamp, env,
    settings::{Settings, catalog},
};
use octet_session::compaction::WhenIdle;

use crate::{
    live_session::LiveSession,
    offer::{self, Next},
};

pub const JOB: &str = "notify";

const APPLESCRIPT: &str = r#"on run argv
display notification (item 1 of argv) with title "Octet"
end run"#;

const POWERSHELL: &str = "Add-Type -AssemblyName System.Windows.Forms, System.Drawing; \
    $icon = New-Object System.Windows.Forms.NotifyIcon; \
    $icon.Icon = [System.Drawing.SystemIcons]::Information; $icon.Visible = $true; \
    $icon.ShowBalloonTip(10000, 'Octet', $env:OCTET_TEXT, 'Info'); Start-Sleep 6; $icon.Dispose()";

/// Returns false if the user wants one and this system has not shown it.
pub fn show(settings: &Settings, text: &str) -> bool {
    if !settings.get(&catalog::QUEUE_NOTIFY) {
        return true;
    }
    let (program, args): (_, &[&str]) = if cfg!(windows) {
        ("powershell", &["-NoProfile", "-Command", POWERSHELL])
    } else if cfg!(target_os = "macos") {
        ("osascript", &["-e", APPLESCRIPT, "--", text])
    } else {
        ("notify-send", &["--app-name=Octet", "--", "Octet", &markup(text)])
    };
    let mut command = Command::new(program);
    command.args(args).env("OCTET_TEXT", text).stdin(Stdio::null());
    command.output().is_ok_and(|output| output.status.success())
}

/// Linux desktops read the body as markup.
fn markup(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('\\', r"\\")
}

/// Linux desktops have them, with libnotify 0.7.10 or later. `osascript` and Windows' balloon have none.
pub fn has_buttons(settings: &Settings) -> bool {
    let help = || Command::new("notify-send").arg("--help").output();
    settings.get(&catalog::QUEUE_NOTIFY)
        && cfg!(target_os = "linux")
        && env("DBUS_SESSION_BUS_ADDRESS").is_some()
        && help().is_ok_and(|help| String::from_utf8_lossy(&help.stdout).contains("--action"))
}

/// The body of a detached process: shows the offer with buttons, and carries out the one that is pressed.
pub fn ask(session: &LiveSession) -> Result<()> {
    let Next::Show { text, until, .. } = offer::advance(session)? else { return Ok(()) };
    let mut command = Command::new("notify-send");
    command.args([
        "--app-name=Octet",
        "--action=now=Compact now",
        "--action=always=Always in this session",
        "--action=mute=Mute",
    ]);
    command.args(["--", "Octet", &markup(&format!("{}: {text}", session.title()))]);
    let mut child = command.stdin(Stdio::null()).stdout(Stdio::piped()).spawn()?;

    // A desktop may keep a notification for days, and the offer ends with the cache or a new prompt.
    while child.try_wait()?.is_none() {
        if Timestamp::now() > until || !session.record().load().offer.is_some_and(|it| it.is_open) {
            return Ok(child.kill().and_then(|()| child.wait()).map(drop)?);
        }
        sleep(Duration::from_millis(500));
    }
    match child.wait_with_output()?.stdout.trim_ascii() {
        b"now" if matches!(offer::advance(session)?, Next::Show { .. }) => offer::accept(session),
        b"always" => offer::choose(session, WhenIdle::Always),
        b"mute" => offer::choose(session, WhenIdle::Mute),
        _ => Ok(()),
    }
}
