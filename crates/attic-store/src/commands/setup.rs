//! `level`, `git-setup` and `merge-driver`.

use std::{
    path::{Path, PathBuf},
    process::Command,
};

use anyhow::{Context, Result, ensure};
use octet_cli::Output;
use octet_common::{
    Home, SessionId, Shell, files,
    settings::{Level, Settings, catalog},
};
use octet_session::Selector;
use serde::Serialize;

use crate::{
    attic::{Attic, DECISIONS, INDEX, read_exactly},
    format::merge::merge,
    level,
};

pub struct Choice {
    /// Without one, the level is only shown.
    pub level: Option<Level>,
    pub session: Option<SessionId>,
    pub is_default: bool,
}

#[derive(Serialize)]
pub struct Chosen {
    pub level: Level,
    /// For what it holds, if it has just been set.
    #[serde(skip)]
    scope: Option<&'static str>,
}

impl Output for Chosen {
    fn text(&self) -> String {
        let name = self.level.name();
        self.scope.map_or(name.into(), |scope| format!("The attic's level is {name} {scope}."))
    }
}

pub fn level(
    home: &Home,
    attic: &Attic,
    Choice { level, session, is_default }: Choice,
) -> Result<Chosen> {
    let selector = Selector { session, ..Selector::default() };
    let Some(level) = level else {
        let session = selector.id().ok().filter(|_| !is_default);
        let level = level::chosen(home, &Settings::load(home), session.as_ref());
        let level = level.unwrap_or(if attic.exists { Level::Full } else { Level::Off });
        return Ok(Chosen { level, scope: None });
    };
    let session = if is_default { selector.named() } else { Some(selector.id()?) };
    choose(home, session.as_ref(), level, is_default)
}

pub fn choose(
    home: &Home,
    session: Option<&SessionId>,
    level: Level,
    is_default: bool,
) -> Result<Chosen> {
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
    let scope = if is_default { "from now on, in every project" } else { "for this session" };
    Ok(Chosen { level, scope: Some(scope) })
}

#[derive(Serialize)]
pub struct GitSetup {
    driver: String,
    /// What became of the pre-commit hook, if one was asked for.
    #[serde(skip)]
    remark: String,
}

impl Output for GitSetup {
    fn text(&self) -> String {
        format!(
            "The merge driver is set up in this clone. Commit .gitattributes; every other clone runs git-setup once.{}",
            self.remark
        )
    }
}

pub fn git(attic: &Attic, with_pre_commit: bool) -> Result<GitSetup> {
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
    let mut remark = String::new();
    if with_pre_commit {
        let hook = attic.project.join(
            git(&["rev-parse", "--git-path", "hooks/pre-commit"])
                .context("git names no hooks folder")?,
        );
        remark = pre_commit(&hook, &program, &prefix)?;
    }
    Ok(GitSetup { driver, remark })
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

/// The files that git hands to a merge driver.
pub struct Versions {
    pub base: PathBuf,
    pub ours: PathBuf,
    pub theirs: PathBuf,
    /// Where the result will be stored.
    pub name: PathBuf,
}

pub fn merge_driver(Versions { base, ours, theirs, name }: &Versions) -> Result<()> {
    let is_known = [INDEX, DECISIONS].iter().any(|it| name.ends_with(it));
    ensure!(is_known, "{} is not for this driver", name.display());
    let [base_text, our_text, their_text] = [base, ours, theirs].map(fs_err::read_to_string);
    Ok(fs_err::write(ours, merge(&base_text?, &our_text?, &their_text?))?)
}
