//! JSON-RPC with a `codex app-server` over its stdin and stdout.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::thread;
use std::time::Duration;

use serde_json::{Value, json};

use crate::wait::{PATIENCE, poll};

/// An initialized connection. Dropping it ends the server.
pub struct AppServer {
    child: Child,
    incoming: Receiver<Value>,
    unclaimed: Vec<Value>,
    last_id: u64,
}

impl AppServer {
    /// Starts `command app-server`, where `command` is Codex or something that stands in for it.
    #[track_caller]
    pub fn start(mut command: Command) -> Self {
        command.arg("app-server").stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut child = command.stderr(Stdio::null()).spawn().unwrap();
        let lines = BufReader::new(child.stdout.take().unwrap()).lines().map_while(Result::ok);
        let (sender, incoming) = mpsc::channel();
        thread::spawn(move || {
            lines.map(|line| serde_json::from_str(&line).unwrap()).try_for_each(|m| sender.send(m))
        });
        let mut server = Self { child, incoming, unclaimed: Vec::new(), last_id: 0 };
        server.call("initialize", json!({"clientInfo": {"name": "octet-tests", "version": "0"}}));
        server.send(&json!({"method": "initialized"}));
        server
    }

    /// Returns the call's result, and fails the test on an error.
    #[track_caller]
    pub fn call(&mut self, method: &str, params: Value) -> Value {
        self.last_id += 1;
        let id = self.last_id;
        self.send(&json!({"id": id, "method": method, "params": params}));
        // The server numbers its own requests too, so the id alone does not mark a reply.
        let mut reply = self.claim(method, |m| m["id"] == id && m["method"].is_null());
        assert!(reply["error"].is_null(), "{method} failed: {}", reply["error"]);
        reply["result"].take()
    }

    /// The parameters of the next notification of this kind, such as `turn/completed`.
    #[track_caller]
    pub fn wait_for(&mut self, method: &str) -> Value {
        self.claim(method, |message| message["method"] == method)["params"].take()
    }

    /// The messages so far that no call and no wait has taken.
    pub fn unclaimed(&mut self) -> &[Value] {
        self.unclaimed.extend(self.incoming.try_iter());
        &self.unclaimed
    }

    fn send(&mut self, message: &Value) {
        self.child.stdin.as_mut().unwrap().write_all(format!("{message}\n").as_bytes()).unwrap();
    }

    #[track_caller]
    fn claim(&mut self, what: &str, wanted: impl Fn(&Value) -> bool) -> Value {
        loop {
            if let Some(index) = self.unclaimed.iter().position(&wanted) {
                return self.unclaimed.remove(index);
            }
            match self.incoming.recv_timeout(PATIENCE) {
                Ok(message) => self.unclaimed.push(message),
                Err(error) => panic!("waited for {what} ({error}), and got {:?}", self.unclaimed),
            }
        }
    }
}

impl Drop for AppServer {
    fn drop(&mut self) {
        drop(self.child.stdin.take());
        if poll(Duration::from_secs(10), || self.child.try_wait().ok().flatten()).is_none() {
            drop(self.child.kill().and_then(|()| self.child.wait()));
        }
    }
}
