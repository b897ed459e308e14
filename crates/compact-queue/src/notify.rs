//! A desktop notification that takes no focus. The text is never part of a script.

use std::process::{Command, Stdio};

use octet_common::settings::{Settings, catalog};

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
    // Linux desktops read the body as markup.
    let markup = text.replace('&', "&amp;").replace('<', "&lt;").replace('\\', r"\\");
    let (program, args): (_, &[&str]) = if cfg!(windows) {
        ("powershell", &["-NoProfile", "-Command", POWERSHELL])
    } else if cfg!(target_os = "macos") {
        ("osascript", &["-e", APPLESCRIPT, "--", text])
    } else {
        ("notify-send", &["--app-name=Octet", "--", "Octet", &markup])
    };
    let mut command = Command::new(program);
    command.args(args).env("OCTET_TEXT", text).stdin(Stdio::null());
    command.output().is_ok_and(|output| output.status.success())
}
