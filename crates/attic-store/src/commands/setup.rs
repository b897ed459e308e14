//! `level`, `git-setup` and `merge-driver`.

use std::{path::Path, process::Command};

use anyhow::{Context, Result, ensure};
use octet_cli as cli;
use octet_common::{
    Home, SessionId, Shell, files,
    settings::{Kind, Level, Settings, catalog},
};
use octet_session::Selector;
use serde_json::json;

use super::{Page, page};
use crate::{
    attic::{Attic, DECISIONS, INDEX, read_exactly},
    format::merge::merge,
    level,
    options::Options,
};

pub fn level(home: &Home, attic: &Attic, options: &Options) -> Result<Page> {
    let selector = Selector {
        session: options.get("session").map(|id| cli::parse("--session", id)).transpose()?,
        ..Selector::default()
    };
    let is_default = options.has("default");
    if options.words.is_empty() {
        let session = selector.id().ok().filter(|_| !is_default);
        let level = level::chosen(home, &Settings::load(home), session.as_ref());
        let name = level.unwrap_or(if attic.exists { Level::Full } else { Level::Off }).name();
        return page(name, json!({"level": name}));
    }
    let level = Level::read(options.name()?)?;
    let session = if is_default { selector.named() } else { Some(selector.id()?) };
    page(choose(home, session.as_ref(), level, is_default)?, json!({"level": level.name()}))
}

/// Returns what to tell the user.
pub fn choose(
    home: &Home,
    session: Option<&SessionId>,
    level: Level,
    is_default: bool,
) -> Result<String> {
    if is_default {
        // The installer is the one writer of config.json.
        let mut setup = Command::new(std::env::current_exe()?.with_file_name("octet"));
        setup.arg("--home").arg(home.path()).args([
            "config",
            "set",
            catalog::ATTIC_LEVEL.spec.key,
            level.name(),
        ]);
        let output = setup.output().context("cannot start octet")?;
        ensure!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr).trim());
    }
    session.map(|id| level::set(home, id, level)).transpose()?;
    Ok(format!(
        "The attic's level is {} {}.",
        level.name(),
        if is_default { "from now on, in every project" } else { "for this session" }
    ))
}

pub fn git(attic: &Attic, options: &Options) -> Result<Page> {
    let git = |args: &[&str]| octet_notes::git(&attic.project, args);
    let prefix = git(&["rev-parse", "--show-prefix"])
        .with_context(|| format!("{} is not in a git repository", attic.project.display()))?;
    // Git runs these in its own POSIX shell, on Windows too.
    let program = Shell::Posix.word(
        &std::env::current_exe()?.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/"),
    )?;
    // After an uninstall, git would take our side and call it a conflict, with no marks in it.
    let driver = format!(
        "if test -x {0}; then {0} merge-driver %O %A %B %P; else git merge-file %A %O %B; fi",
        program.replace('%', "%%")
    );
    for (key, value) in
        [("merge.attic.name", "Attic's index and decisions"), ("merge.attic.driver", &driver)]
    {
        git(&["config", "--local", key, value])
            .context("git cannot write its config; run this outside any sandbox")?;
    }
    let path = attic.project.join(".gitattributes");
    let old = read_exactly(&path)?.unwrap_or_default();
    let end = if old.contains("\r\n") { "\r\n" } else { "\n" };
    let wanted = [INDEX, DECISIONS].map(|name| format!(".attic/{name} merge=attic"));
    let missing: String = wanted
        .iter()
        .filter(|it| old.lines().all(|line| line.trim() != *it))
        .map(|it| format!("{it}{end}"))
        .collect();
    if !missing.is_empty() {
        let joint = if old.is_empty() || old.ends_with('\n') { "" } else { end };
        files::replace_shared(&path, format!("{old}{joint}{missing}").as_bytes())?;
    }
    let mut text = "The merge driver is set up in this clone. Commit .gitattributes; every other clone runs git-setup once.".to_owned();
    if options.has("pre-commit") {
        let hook = attic.project.join(
            git(&["rev-parse", "--git-path", "hooks/pre-commit"])
                .context("git names no hooks folder")?,
        );
        text += &pre_commit(&hook, &program, &prefix)?;
    }
    page(text, json!({"driver": driver}))
}

/// It checks what is staged, which need not be what is in the working tree.
fn pre_commit(hook: &Path, program: &str, prefix: &str) -> Result<String> {
    let (attic, project) = (
        Shell::Posix.word(&format!("{prefix}.attic"))?,
        Shell::Posix.word(&format!("./{prefix}"))?,
    );
    let script = format!(
        "#!/bin/sh\n# Checks the staged attic.\ntest -x {program} || exit 0\ngit diff --cached --quiet -- {attic} && exit\nstaged=$(mktemp -d) || exit\ntrap 'rm -rf \"$staged\"' EXIT\nmkdir -p \"$staged\"/{attic}\ngit ls-files -z -- {attic} | git checkout-index -z --stdin --prefix=\"$staged/\"\n{program} --cwd \"$staged\"/{project} validate\n"
    );
    // A hooks folder outside .git is shared, with teammates or with other repositories.
    let is_private = hook.components().any(|part| part.as_os_str() == ".git");
    if !is_private
        || files::read_text(hook)?.is_some_and(|text| !text.contains("# Checks the staged attic."))
    {
        return Ok(format!(
            "\n{} is not Octet's to write. Have it run: attic-store validate",
            hook.display()
        ));
    }
    files::replace_shared(hook, script.as_bytes())?;
    #[cfg(unix)]
    fs_err::set_permissions(hook, std::os::unix::fs::PermissionsExt::from_mode(0o755))?;
    Ok(format!("\n{} now validates each commit that touches the attic.", hook.display()))
}

pub fn merge_driver(words: &[String]) -> Result<Page> {
    let [base, ours, theirs, name] = words else {
        return Err(cli::usage("merge-driver takes %O %A %B %P"));
    };
    ensure!(
        [INDEX, DECISIONS].iter().any(|it| Path::new(name).ends_with(it)),
        "{name} is not for this driver"
    );
    let [base_text, our_text, their_text] = [base, ours, theirs].map(fs_err::read_to_string);
    fs_err::write(ours, merge(&base_text?, &our_text?, &their_text?))?;
    page("", json!({}))
}
