//! One paid turn, and what its requests cost.

use anyhow::{Context, Result};
use octet_common::Timestamp;
use octet_host::headless::{self, Start};
use octet_pricing::{Prices, Usage};
use octet_session::{LogFile, Selector};
use octet_transcript::{
    Payer, Response, Transcript,
    tab::{Item, Tab},
};

pub struct Turn<'a> {
    /// The session whose host and folder it runs in.
    pub like: &'a LogFile,
    pub model: &'a str,
    pub start: Start<'a>,
    /// One variable for the host. `OCTET_OFF` keeps Octet out of the comparison.
    pub variable: &'static str,
}

pub struct Reply {
    pub session: String,
    pub answer: String,
    pub requests: Vec<Response>,
    pub usage: Usage,
    pub usd: Option<f64>,
}

impl Reply {
    pub fn first(&self, payer: Payer) -> Option<Usage> {
        self.requests.iter().find(|request| request.payer == payer).map(|request| request.usage)
    }
}

impl Turn<'_> {
    /// Its cost is read from the transcript, since the host's own total carries over into a fork.
    pub fn ask(&self, prompt: &str, prices: &Prices) -> Result<Reply> {
        let (host, began) = (self.like.host, Timestamp::now());
        let mut command =
            headless::command(host, Some(self.model), self.start, headless::Access::Read);
        command.args(host.short_turn_arguments());
        let folder = self.like.header()?.project.context("the session names no folder")?;
        command.current_dir(folder).env(self.variable, "1");
        let headless::Turn { session, answer, .. } = headless::ask(host, command, prompt)?;

        let log = Selector { session: Some(session.parse()?), host: Some(host), transcript: None }
            .resolve()?
            .path;
        let side_log = octet_transcript::format(host).side_log(&log);
        let mut requests = Vec::new();
        for path in [log].into_iter().chain(side_log) {
            let Some(log) = Transcript::open_if_written(&path, host)? else { continue };
            for item in Tab::default().read_on(&log)? {
                if let Item::Call { response, .. } = item
                    && response.at >= Some(began)
                {
                    requests.push(*response);
                }
            }
        }
        let usage = requests.iter().fold(Usage::default(), |sum, request| sum.plus(&request.usage));
        let usd =
            requests.iter().map(|request| prices.find(&request.model)?.cost(&request.usage)).sum();
        Ok(Reply { session, answer, requests, usage, usd })
    }
}
