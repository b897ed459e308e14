//! One paid turn of a host, without a terminal, for the checks that a user asks for.

use std::{
    io::Write,
    path::PathBuf,
    process::{Command, Stdio},
};

use anyhow::{Context, Result, bail};
use serde_json::Value;

use octet_common::{env, process::on_path, text::clip};

use crate::Host;
pub use crate::adapter::{Access, Start};

pub struct Turn {
    pub session: String,
    pub answer: String,
    /// All that the host printed.
    pub events: Vec<Value>,
}

pub fn program(host: Host) -> PathBuf {
    let chosen = env(&format!("{}_BIN", host.id().to_uppercase()));
    chosen.map(PathBuf::from).or_else(|| on_path(host.id())).unwrap_or(host.id().into())
}

pub fn command(host: Host, model: Option<&str>, start: Start, access: Access) -> Command {
    let mut command = Command::new(program(host));
    command.args(host.headless_arguments(model, start, access));
    command
}

pub fn ask(host: Host, mut command: Command, prompt: &str) -> Result<Turn> {
    let child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn();
    let mut child = child.with_context(|| {
        format!("cannot start {:?} in the session's folder", command.get_program())
    })?;
    child.stdin.take().map(|mut pipe| pipe.write_all(prompt.as_bytes())).transpose()?;
    let output = child.wait_with_output()?;
    let events = serde_json::Deserializer::from_slice(&output.stdout).into_iter::<Value>();
    let events = Vec::from_iter(events.map_while(Result::ok));
    let last = |pointers: &[&str]| {
        let mut newest_first = events.iter().rev();
        newest_first
            .find_map(|event| pointers.iter().find_map(|it| event.pointer(it)?.as_str()))
            .map(str::to_owned)
    };
    let answer = last(&["/result", "/item/text", "/error/message"]).unwrap_or_default();
    match last(&["/session_id", "/thread_id"]) {
        Some(session) if output.status.success() => Ok(Turn { session, answer, events }),
        _ => bail!(
            "{host} failed: {}",
            clip(&format!("{answer} {}", String::from_utf8_lossy(&output.stderr)), 300)
        ),
    }
}
