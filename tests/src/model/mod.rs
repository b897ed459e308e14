//! A scripted model on loopback that both hosts can talk to.

mod anthropic;
pub(crate) mod http;
mod openai;
mod request;
mod script;
mod step;

use std::net::{Ipv4Addr, SocketAddr, TcpListener, TcpStream};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::Duration;

use serde_json::json;

pub use request::{Kind, Request, ToolResult};
pub use step::{Step, Usage};

use crate::wait::{PATIENCE, poll, wait_until};
use http::Response;
use request::Api;
use script::Scripts;

/// Plays one [`Step`] per request, says "ok" when it has none left, and keeps every [`Request`].
pub struct Model {
    address: SocketAddr,
    shared: Arc<Shared>,
}

#[derive(Default)]
struct Shared {
    scripts: Mutex<Scripts>,
    requests: Mutex<Vec<Request>>,
    director: Mutex<Option<Director>>,
    withholds_titles: AtomicBool,
    stopped: AtomicBool,
}

type Director = Box<dyn FnMut(&Request) -> Step + Send>;

impl Model {
    /// The text of every compaction that [`Model::script_compaction`] does not cover.
    pub const SUMMARY: &str = "The scripted summary.";

    pub fn start() -> Self {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).unwrap();
        let model = Self { address: listener.local_addr().unwrap(), shared: Arc::default() };
        let shared = model.shared.clone();
        thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                if shared.stopped.load(Ordering::SeqCst) {
                    break;
                }
                let shared = shared.clone();
                // A host hangs up whenever a turn is interrupted, so a broken connection is no fault.
                thread::spawn(move || http::serve(stream, |request| shared.answer(request)));
            }
        });
        model
    }

    pub fn url(&self) -> String {
        format!("http://{}", self.address)
    }

    /// Adds steps to the script of the main conversation.
    pub fn script(&self, steps: impl IntoIterator<Item = Step>) {
        self.shared.scripts.lock().unwrap().main.extend(steps);
    }

    /// Adds a script for the subagent that is given `task`, as by [`Step::delegate`].
    pub fn script_subagent(&self, task: &str, steps: impl IntoIterator<Item = Step>) {
        let script = (task.to_owned(), steps.into_iter().collect());
        self.shared.scripts.lock().unwrap().subagents.push(script);
    }

    /// Adds answers for the next requests that only keep the cache warm.
    pub fn script_keep_warm(&self, steps: impl IntoIterator<Item = Step>) {
        self.shared.scripts.lock().unwrap().keep_warm.extend(steps);
    }

    /// Adds answers for the next compactions. A step's text is the summary.
    pub fn script_compaction(&self, steps: impl IntoIterator<Item = Step>) {
        self.shared.scripts.lock().unwrap().compactions.extend(steps);
    }

    /// Has `director` answer every request in the scripts' place. Such requests are not kept.
    pub fn answer_with(&self, director: impl FnMut(&Request) -> Step + Send + 'static) {
        *self.shared.director.lock().unwrap() = Some(Box::new(director));
    }

    /// Leaves Claude Code's requests for a session's title unanswered. The host makes one beside
    /// the first turn, and keeps the usage limits of whichever answer comes last.
    pub fn withhold_titles(&self) {
        self.shared.withholds_titles.store(true, Ordering::SeqCst);
    }

    /// The requests of one kind so far, oldest first.
    pub fn requests(&self, kind: Kind) -> Vec<Request> {
        let requests = self.shared.requests.lock().unwrap();
        requests.iter().filter(|request| request.kind == kind).cloned().collect()
    }

    /// The kind of each request so far, for assertions on their order.
    pub fn kinds(&self) -> Vec<Kind> {
        self.shared.requests.lock().unwrap().iter().map(|request| request.kind).collect()
    }

    /// The newest request of the main conversation.
    #[track_caller]
    pub fn last_request(&self) -> Request {
        self.requests(Kind::Main).pop().expect("the model has had no request")
    }

    /// Waits until `count` requests of a kind have arrived, and returns the last of those.
    #[track_caller]
    pub fn wait_for(&self, kind: Kind, count: usize) -> Request {
        match poll(PATIENCE, || self.requests(kind).into_iter().nth(count - 1)) {
            Some(request) => request,
            None => panic!("waited for {count} {kind:?} requests, and got {:?}", self.kinds()),
        }
    }
}

impl Drop for Model {
    fn drop(&mut self) {
        self.shared.stopped.store(true, Ordering::SeqCst);
        // Wakes the listener, so that it sees the flag.
        drop(TcpStream::connect(self.address));
    }
}

impl Shared {
    fn answer(&self, request: http::Request) -> Response {
        let api = match request.path.split('?').next() {
            Some("/v1/messages") => Api::Anthropic,
            Some("/v1/responses") => Api::OpenAi,
            Some("/v1/messages/count_tokens") => {
                return Response::json(200, &json!({"input_tokens": request.body.len() / 4}));
            }
            _ => return Response::json(404, &json!({"error": {"type": "not_found_error"}})),
        };
        let request = Request::new(api, request);
        let is_for_a_title =
            || api == Api::Anthropic && request.kind == Kind::Side && request.contains("title");
        if self.withholds_titles.load(Ordering::SeqCst) && is_for_a_title() {
            poll(Duration::MAX, || self.stopped.load(Ordering::SeqCst).then_some(()));
        }
        let directed = self.director.lock().unwrap().as_mut().map(|director| director(&request));
        let mut step = directed.unwrap_or_else(|| {
            let step = self.scripts.lock().unwrap().next(&request);
            // Recorded before any wait, so that a test can act while the host is waiting.
            self.requests.lock().unwrap().push(request.clone());
            step
        });
        if let Some(make) = step.make.take() {
            step = make(&request);
        }
        if let Some(before) = step.before.take() {
            before();
        }
        if let Some(folder) = step.logs.as_ref().filter(|_| api == Api::Anthropic) {
            wait_until("the host's log", || anthropic::results_are_logged(&request.body, folder));
        }

        // Resumed sessions and ledgers tell responses apart by id, also across models.
        let id = format!("{:016x}", fastrand::u64(..));
        let mut response = match api {
            Api::Anthropic => anthropic::respond(&request, &step, &id),
            Api::OpenAi => openai::respond(&request, &step, &id),
        };
        response.headers.push(("request-id".into(), format!("req_{id}")));
        response.headers.extend(step.headers);
        response
    }
}
