//! Calls to Codex's app-server: over the daemon's socket, or through the sidecar that started us.
//!
//! An [`Rpc`] is one connection, and [`thread`] has its calls about a session. [`mcp`] is the other
//! direction, in which a host calls a server of ours. The crate does not know what the calls are for.

mod clients;
pub mod mcp;
pub mod thread;

use std::{path::PathBuf, time::Duration};

#[cfg(unix)]
use anyhow::Context;
use anyhow::{Result, bail, ensure};
use octet_cli as cli;
use octet_common::text::{clip, printable};
use octet_host::Host;
use serde_json::{Value, json};

pub use self::clients::clients;

pub struct Rpc {
    wire: Wire,
    calls: u64,
}

/// How a connection to the daemon is to be used.
#[derive(Clone, Copy)]
pub struct Terms {
    /// For each reply.
    pub patience: Duration,
    /// It may make the calls that Codex has not declared stable.
    pub is_experimental: bool,
}

impl Default for Terms {
    fn default() -> Terms {
        Terms { patience: Duration::from_secs(10), is_experimental: false }
    }
}

enum Wire {
    #[cfg(unix)]
    Daemon(Box<tungstenite::WebSocket<std::os::unix::net::UnixStream>>),
    Sidecar,
}

/// A socket's address has room for 104 bytes on macOS. The link's own path may be longer, and
/// so may its target once /tmp or /var is resolved, so the target is taken as Codex wrote it.
fn daemon_address(host: Host) -> Option<PathBuf> {
    let link = host.control().daemon_socket()?;
    Some(link.read_link().map_or(link.clone(), |target| link.with_file_name("").join(target)))
}

impl Rpc {
    pub fn through_sidecar() -> Rpc {
        Rpc { wire: Wire::Sidecar, calls: 0 }
    }

    #[cfg(unix)]
    pub fn to_daemon(host: Host, terms: Terms) -> Result<Rpc> {
        let address = daemon_address(host).context("the session is no longer open")?;
        let stream = std::os::unix::net::UnixStream::connect(address);
        let stream = stream.context("Codex's daemon is not running")?;
        stream.set_read_timeout(Some(terms.patience))?;
        stream.set_write_timeout(Some(terms.patience))?;
        let (socket, _) = tungstenite::client("ws://localhost/", stream)
            .context("Codex's daemon does not answer")?;
        let mut rpc = Rpc { wire: Wire::Daemon(Box::new(socket)), calls: 0 };
        let client = json!({"name": "octet", "version": env!("CARGO_PKG_VERSION")});
        let capabilities = json!({"experimentalApi": terms.is_experimental});
        rpc.call("initialize", json!({"clientInfo": client, "capabilities": capabilities}))?;
        rpc.send(&json!({"method": "initialized"}))?;
        Ok(rpc)
    }

    #[cfg(not(unix))]
    pub fn to_daemon(_: Host, _: Terms) -> Result<Rpc> {
        bail!("Octet cannot reach Codex's daemon on this system")
    }

    pub fn call(&mut self, method: &str, params: Value) -> Result<Value> {
        let id = self.start(method, params)?;
        result_of(method, self.reply_to(&id)?)
    }

    /// Returns the call's id.
    fn start(&mut self, method: &str, params: Value) -> Result<String> {
        self.calls += 1;
        // The sidecar tells our calls from the app's by this.
        let id = format!("octet-{}-{}", std::process::id(), self.calls);
        self.send(&json!({"id": id, "method": method, "params": params}))?;
        Ok(id)
    }

    fn reply_to(&mut self, id: &str) -> Result<Value> {
        loop {
            let message = self.receive()?;
            if message["id"] == id {
                return Ok(message);
            }
        }
    }

    /// For each message from now on. It fails if there is no time left at all.
    #[cfg_attr(not(unix), allow(unused_variables))]
    fn set_patience(&self, patience: Duration) -> Result<()> {
        match &self.wire {
            #[cfg(unix)]
            Wire::Daemon(socket) => Ok(socket.get_ref().set_read_timeout(Some(patience))?),
            Wire::Sidecar => Ok(()),
        }
    }

    fn send(&mut self, message: &Value) -> Result<()> {
        match &mut self.wire {
            #[cfg(unix)]
            Wire::Daemon(socket) => Ok(socket.send(message.to_string().into())?),
            Wire::Sidecar => cli::print_json(message),
        }
    }

    fn receive(&mut self) -> Result<Value> {
        let mut line = String::new();
        match &mut self.wire {
            #[cfg(unix)]
            Wire::Daemon(socket) => line += socket.read()?.to_text().unwrap_or_default(),
            Wire::Sidecar => {
                ensure!(std::io::stdin().read_line(&mut line)? > 0, "the app has closed")
            }
        }
        Ok(serde_json::from_str(&line).unwrap_or_default())
    }
}

fn result_of(method: &str, mut reply: Value) -> Result<Value> {
    if let Some(message) = reply["error"]["message"].as_str() {
        bail!("Codex refused {method}: {}", clip(&printable(message), 200));
    }
    Ok(reply["result"].take())
}
