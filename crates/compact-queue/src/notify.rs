//! A desktop notification that takes no focus. The text is never part of a script.

use std::{
    process::{Command, Stdio},
    thread::sleep,
    time::Duration,
};

use anyhow::Result;
use octet_common::{Span, Timestamp, env, settings::catalog, text::printable};
use octet_session::Session;

use crate::{
    job::Job,
    offer::{self, Next},
};

/// A shorter cache expires at every coffee break, which is no news for the desktop.
const SHORTEST_CACHE: Span = Span::minutes(30);

const APPLESCRIPT: &str = r#"on run argv
display notification (item 1 of argv) with title "Octet"
end run"#;

const POWERSHELL: &str = "Add-Type -AssemblyName System.Windows.Forms, System.Drawing; \
    $icon = New-Object System.Windows.Forms.NotifyIcon; \
    $icon.Icon = [System.Drawing.SystemIcons]::Information; $icon.Visible = $true; \
    $icon.ShowBalloonTip(10000, 'Octet', $env:OCTET_TEXT, 'Info'); Start-Sleep 6; $icon.Dispose()";

/// Tells the desktop of a new offer. Returns the text if the user wants it and this system has not shown it.
pub fn announce(session: &Session, offer: &str) -> Result<Option<String>> {
    if !session.settings.get(&catalog::QUEUE_NOTIFY)
        || session.reading()?.cache_lifetime() < SHORTEST_CACHE
    {
        return Ok(None);
    }
    if has_buttons() {
        return Job::Notify.detach(session).map(|()| None);
    }
    let text = titled(session, offer);
    Ok((!show(&text)).then_some(text))
}

/// Says which of many windows is meant.
fn titled(session: &Session, offer: &str) -> String {
    let project = session.header().ok().and_then(|header| header.project.as_ref()?.file_name());
    let name = printable(&project.unwrap_or_default().to_string_lossy());
    format!("{} in {name}: {offer}", session.host)
}

fn show(text: &str) -> bool {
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
fn has_buttons() -> bool {
    let help = || Command::new("notify-send").arg("--help").output();
    cfg!(target_os = "linux")
        && env("DBUS_SESSION_BUS_ADDRESS").is_some()
        && help().is_ok_and(|help| String::from_utf8_lossy(&help.stdout).contains("--action"))
}

/// The body of a detached process: shows the offer with buttons, and carries out the one that is pressed.
pub fn ask(session: &Session) -> Result<()> {
    let Next::Show { text, until, .. } = offer::advance(session)? else { return Ok(()) };
    let mut command = Command::new("notify-send");
    command.args([
        "--app-name=Octet",
        "--action=now=Compact now",
        "--action=always=Always in this session",
        "--action=mute=Mute",
    ]);
    command.args(["--", "Octet", &markup(&titled(session, &text))]);
    let mut child = command.stdin(Stdio::null()).stdout(Stdio::piped()).spawn()?;

    // A desktop may keep a notification for days, and the offer ends with the cache or a new prompt.
    while child.try_wait()?.is_none() {
        if Timestamp::now() > until || !offer::is_open(&session.afresh()) {
            return Ok(child.kill().and_then(|()| child.wait()).map(drop)?);
        }
        sleep(Duration::from_millis(500));
    }
    let pressed = String::from_utf8_lossy(&child.wait_with_output()?.stdout).trim().to_owned();
    serde_json::from_value(pressed.into())
        .map_or(Ok(()), |key| offer::press(&session.afresh(), key))
}
