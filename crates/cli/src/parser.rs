//! The one parser. A flag may stand before or after its command.

use std::ffi::{OsStr, OsString};

use anyhow::Result;
use lexopt::{
    Arg::{Long, Short, Value},
    Parser, ValueExt,
};

use super::{Arguments, Command, Flag, flag::Takes, usage};

pub(crate) enum Parsed<'a, T> {
    /// With the command that was named before `--help`, if any.
    Help(Option<&'a Command<T>>),
    Version,
    Run(&'a Command<T>, Arguments),
}

pub(crate) fn parse<'a, T>(commands: &'a [Command<T>], args: &[OsString]) -> Result<Parsed<'a, T>> {
    let default = commands.iter().find(|command| command.is_default);
    let called = |name: &str| commands.iter().find(|it| it.name == name && !name.is_empty());
    let flags = || commands.iter().flat_map(Command::all_flags);

    let mut parser = Parser::from_args(args);
    let mut named: Option<&Command<T>> = None;
    let mut arguments = Arguments::default();
    while let Some(arg) = parser.next()? {
        let flag = match arg {
            Long("help") | Short('h') => return alone(&mut parser, Parsed::Help(named)),
            Long("version") | Short('V') => return alone(&mut parser, Parsed::Version),
            Long(name) => flags().find(|flag| flag.name == name),
            Short(letter) => flags().find(|flag| flag.letter == Some(letter)),
            Value(word) => {
                let word = word.string()?;
                let command = match named {
                    None => called(&word),
                    Some(_) if !arguments.operands.is_empty() => None,
                    Some(parent) => called(&format!("{} {word}", parent.name)),
                };
                match (command, named.or(default)) {
                    (Some(found), _) => {
                        named = command;
                        if found.operands.are_passed_on {
                            let rest = parser.raw_args()?.map(ValueExt::string);
                            arguments.operands = rest.collect::<Result<_, _>>()?;
                        }
                    }
                    (None, Some(current)) if named.is_some() || current.operands.most() > 0 => {
                        arguments.operands.push(word);
                        take_verbatim(current, &mut parser, &mut arguments)?;
                    }
                    (None, _) => return Err(usage(format!("there is no command {word:?}"))),
                }
                continue;
            }
        };
        match (flag, &arg) {
            (Some(flag), _) => arguments.flags.push((flag, value(flag, &mut parser)?)),
            (None, Long(name)) if named.is_none() => {
                named = Some(called(&format!("--{name}")).ok_or_else(|| arg.unexpected())?);
            }
            (None, _) => return Err(arg.unexpected().into()),
        }
    }

    let command = named
        .or(default)
        .ok_or_else(|| usage(format!("expected a command: {}", names(commands.iter()))))?;
    check_flags(commands, command, &mut arguments)?;
    check_operands(command, &arguments.operands)?;
    Ok(Parsed::Run(command, arguments))
}

/// Keeps a word such as `-hello` from passing for `-h`.
fn alone<R>(parser: &mut Parser, request: R) -> Result<R> {
    match parser.optional_value() {
        None => Ok(request),
        Some(_) => Err(usage("put -- before a word that starts with a dash")),
    }
}

fn value(flag: &Flag, parser: &mut Parser) -> Result<OsString> {
    Ok(match flag.takes {
        Takes::Nothing => OsString::new(),
        Takes::Text => parser.value()?.string()?.into(),
        Takes::Path => parser.value()?,
        Takes::Optional { fits, default } => {
            let is_value =
                |word: &OsStr| word.to_str().is_some_and(|it| !it.starts_with('-') && fits(it));
            let given =
                parser.optional_value().or_else(|| parser.try_raw_args()?.next_if(is_value));
            given.unwrap_or(default.into()).string()?.into()
        }
    })
}

fn take_verbatim<T>(
    command: &Command<T>,
    parser: &mut Parser,
    arguments: &mut Arguments,
) -> Result<()> {
    let is_next = arguments.operands.len() + 1 == command.operands.most();
    if command.operands.last_is_verbatim
        && is_next
        && let Ok(word) = parser.value()
    {
        arguments.operands.push(word.string()?);
    }
    Ok(())
}

/// Until the command was known, a flag of any command would do. Now each has to be its own.
fn check_flags<T>(
    commands: &[Command<T>],
    command: &Command<T>,
    arguments: &mut Arguments,
) -> Result<()> {
    for index in 0..arguments.flags.len() {
        let name = arguments.flags[index].0.name;
        let Some(own) = command.flag(name) else {
            let others = names(commands.iter().filter(|other| other.flag(name).is_some()));
            return Err(usage(format!(
                "{} takes no --{name}, which is for {others}",
                title(command)
            )));
        };
        let is_repeated = arguments.flags[..index].iter().any(|(flag, _)| flag.name == name);
        if is_repeated && !own.is_repeatable {
            return Err(usage(format!("--{name} is given twice")));
        }
        arguments.flags[index].0 = own;
    }
    Ok(())
}

fn check_operands<T>(command: &Command<T>, given: &[String]) -> Result<()> {
    let operands = &command.operands;
    if let Some(word) = given.get(operands.most()) {
        return Err(usage(format!("unexpected argument {word:?}")));
    }
    if given.len() < operands.least() {
        return Err(usage(format!("{} needs {}", title(command), operands.usage)));
    }
    Ok(())
}

fn title<T>(command: &Command<T>) -> &'static str {
    if command.name.is_empty() { "the default command" } else { command.name }
}

fn names<'a, T: 'a>(commands: impl Iterator<Item = &'a Command<T>>) -> String {
    Vec::from_iter(commands.filter(|command| !command.is_hidden).map(title)).join(", ")
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};

    use super::*;

    const TITLE: Flag = Flag::text("title", "TEXT", "");
    const TAG: Flag = Flag::text("tag", "TEXT", "").repeatable();
    const LAST: Flag = Flag::text("last", "N", "").or_else("1", |word| word.parse::<u8>().is_ok());
    const NULL: Flag = Flag::switch("null", "").letter('0');
    const COMMANDS: &[Command<()>] = &[
        Command::new("", "", |_| Ok(())).by_default().operands("[ID]").flags(&[&[LAST]]),
        Command::new("--all", "", |_| Ok(())),
        Command::new("add", "", |_| Ok(())).operands("WORD...").flags(&[&[TITLE, TAG, NULL]]),
        Command::new("config", "", |_| Ok(())),
        Command::new("via", "", |_| Ok(())).passes_on(),
        Command::new("config set", "", |_| Ok(())).operands("KEY VALUE").last_is_verbatim(),
    ];

    fn outcome(words: &[&str]) -> String {
        match parse(COMMANDS, &Vec::from_iter(words.iter().map(OsString::from))) {
            Ok(Parsed::Help(command)) => format!("help {}", command.map_or("", |it| it.name)),
            Ok(Parsed::Version) => "version".into(),
            Ok(Parsed::Run(command, Arguments { operands, flags })) => {
                let flags = flags.iter().map(|(flag, value)| format!(" {}={value:?}", flag.name));
                format!("{}{operands:?}{}", command.name, String::from_iter(flags))
            }
            Err(error) => error.to_string(),
        }
    }

    #[test]
    fn each_form_is_read_or_its_fault_is_named() {
        for (line, expected) in [
            ("", "[]"),
            ("--last 1234", r#"["1234"] last="1""#),
            ("--last 12", r#"[] last="12""#),
            ("--all", "--all[]"),
            ("--title add add -0 add", r#"add["add"] title="add" null="""#),
            ("add --tag a --tag=b -- -h", r#"add["-h"] tag="a" tag="b""#),
            ("config set key --help", r#"config set["key", "--help"]"#),
            ("add -h", "help add"),
            ("via --help -- a", r#"via["--help", "--", "a"]"#),
            ("add a -V", "version"),
            ("add -hello", "put -- before a word that starts with a dash"),
            ("add a --title b --title b", "--title is given twice"),
            ("add a -0 --null", "--null is given twice"),
            ("--title a config", "config takes no --title, which is for add"),
            ("config --all", "invalid option '--all'"),
            ("config get", r#"unexpected argument "get""#),
            ("config set key", "config set needs KEY VALUE"),
        ] {
            assert_eq!(outcome(&Vec::from_iter(line.split_whitespace())), expected, "{line}");
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(11), ..Default::default() })]

        #[test]
        fn any_text_is_a_value_on_either_side_of_the_command(
            text in "-h|-V|--help|--version|--|--tag|add|[ -~]{0,6}",
        ) {
            let expected = format!(r#"add["a"] title={:?}"#, OsStr::new(&text));
            prop_assert_eq!(&outcome(&["add", "--title", &text, "a"]), &expected);
            prop_assert_eq!(&outcome(&["--title", &text, "add", "a"]), &expected);
            prop_assert_eq!(&outcome(&["add", "a", &format!("--title={text}")]), &expected);
        }
    }
}
