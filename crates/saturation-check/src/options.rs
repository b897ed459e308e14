//! The command line.

use anyhow::Result;
use lexopt::{
    Arg::{Long, Value},
    Parser, ValueExt,
};
use octet_common::{Share, Span, cli, settings::Window};
use octet_session::Selector;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Command {
    Once,
    Watch,
    Check,
    Hook,
    All,
    History,
}

impl Command {
    fn takes(self, option: &str) -> bool {
        use Command::*;
        match option {
            "session" | "transcript" => matches!(self, Once | Watch | Check),
            "threshold" | "on-exceed" => matches!(self, Check | Hook),
            "since" | "watch" => self == All,
            "window" => self != History,
            _ => true,
        }
    }
}

#[derive(Debug, Default)]
pub struct Options {
    pub selector: Selector,
    pub window: Option<u64>,
    pub threshold: Option<Share>,
    pub on_exceed: Option<String>,
    pub since: Option<Span>,
    pub watch: bool,
    pub json: bool,
}

impl Options {
    pub fn parse(mut args: Parser) -> Result<(Command, Options)> {
        let (mut options, mut name, mut given) = (Options::default(), None, Vec::new());
        while let Some(arg) = args.next()? {
            let option = match arg {
                Long(option) => option.to_owned(),
                Value(word) if name.is_none() => {
                    name = Some(word.string()?);
                    continue;
                }
                _ => return Err(arg.unexpected().into()),
            };
            match option.as_str() {
                "window" => options.window = Some(cli::value::<Window>(&mut args, "--window")?.0),
                "threshold" => options.threshold = Some(cli::value(&mut args, "--threshold")?),
                "on-exceed" => options.on_exceed = Some(args.value()?.string()?),
                "since" => options.since = Some(cli::value(&mut args, "--since")?),
                "watch" => options.watch = true,
                "json" => options.json = true,
                _ => options.selector.take(option.clone(), &mut args)?,
            }
            given.push(option);
        }
        let name = name.as_deref().unwrap_or("once");
        let command = match name {
            "once" | "json" => Command::Once,
            "watch" => Command::Watch,
            "check" => Command::Check,
            "hook" => Command::Hook,
            "all" => Command::All,
            "history" => Command::History,
            _ => return Err(cli::usage(format!("there is no command {name:?}"))),
        };
        options.json |= name == "json";
        match given.iter().find(|option| !command.takes(option)) {
            Some(option) => Err(cli::usage(format!("{name} takes no --{option}"))),
            None => Ok((command, options)),
        }
    }
}
