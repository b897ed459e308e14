//! From a request to its result, in the form that was asked for.

use std::mem::ManuallyDrop;

use anyhow::Result;
use octet_cli::{Layout, render};
use octet_ledger::{Detail, History, allowances};
use octet_replay::{Overhead, Own, Replay, savings::Savings, tune::Tuning};

use crate::{
    benchmark,
    command::{Command, Request},
    habits,
    views::{
        calls::Calls, causes::Spend, html, limits::Limits, remedies::Remedies, report::Report,
        sessions::Sessions,
    },
};

pub fn of(request: &Request, own: Own, width: Option<usize>) -> Result<String> {
    let Request { command, query, .. } = request;
    let (format, layout) = (request.format, Layout { width, page_size: request.page_size });
    // The program ends next, which frees a history faster than dropping its many small parts.
    let load = |detail| History::load(own.home, own.settings, query, detail).map(ManuallyDrop::new);
    match command {
        Command::Calls(flags) => {
            let history = ManuallyDrop::into_inner(load(Detail::Calls)?);
            let calls = Calls::of(own.home, history, &query.selector, flags)?;
            render(&calls, format, layout)
        }
        Command::Sessions(flags) => {
            render(&Sessions::of(&*load(Detail::Facts)?, flags), format, layout)
        }
        Command::Report(flags) => render(&Report::of(&*load(Detail::Sums)?, flags), format, layout),
        Command::Html { path, by } => {
            render(&html::write(&*load(Detail::Facts)?, own, path, *by)?, format, layout)
        }
        Command::Limits { show } => {
            let history = load(Detail::Windows)?;
            let remedies = Remedies::new(&history, own);
            render(&Limits::of(own, &history, *show, format, &remedies), format, layout)
        }
        Command::Causes => {
            let history = load(Detail::Facts)?;
            render(&Spend::of(&history, &Remedies::new(&history, own)), format, layout)
        }
        Command::Habits(flags) => {
            render(&habits::run(own, query.selector.host, flags)?, format, layout)
        }
        Command::Replay => render(&Replay::of(&*load(Detail::Calls)?, own)?, format, layout),
        Command::Tune(wish) => {
            render(&Tuning::of(&*load(Detail::Facts)?, own, wish)?, format, layout)
        }
        Command::Overhead => render(&Overhead::of(&*load(Detail::Facts)?), format, layout),
        Command::Savings => {
            let history = load(Detail::Facts)?;
            render(&Savings::of(own, &history, &allowances::of(&history))?, format, layout)
        }
        Command::Benchmark(flags) => {
            render(&benchmark::run(own, &query.selector, flags)?, format, layout)
        }
    }
}
