//! Every way to install without a checkout. A sandbox has no Rust on its PATH.
//!
//! If `OCTET_TEST_PREVIOUS` names a folder with an earlier release, each way installs over that.

use std::{
    collections::BTreeMap,
    env,
    path::{Path, PathBuf},
};

use octet_tests::{BINARIES, Claude, Codex, Host, Run, Sandbox, Step, provided, registry};

const VERSION: &str = env!("CARGO_PKG_VERSION");

fn dist() -> PathBuf {
    provided("OCTET_TEST_DIST")
}

/// The file in `target/dist` that is for this machine.
fn packed(has: &str, ending: &str) -> PathBuf {
    let files = fs_err::read_dir(dist()).unwrap().map(|entry| entry.unwrap().path());
    let mut found = files
        .filter(|path| path.to_str().is_some_and(|it| it.contains(has) && it.ends_with(ending)));
    found.next().unwrap_or_else(|| panic!("nothing with {has} is packed"))
}

fn archive() -> PathBuf {
    let system = if cfg!(target_os = "macos") { "apple" } else { "unknown" };
    packed(&format!("{}-{system}", env::consts::ARCH), ".tar.gz")
}

fn node_folder() -> PathBuf {
    provided("OCTET_TEST_NODE").with_file_name("")
}

fn npx<'a>(sandbox: &Sandbox, args: impl IntoIterator<Item = &'a str>) -> Run {
    let path = env::join_paths([node_folder(), "/usr/bin".into(), "/bin".into()]).unwrap();
    sandbox
        .run(node_folder().join("npx"), args)
        .env("PATH", path)
        .env("npm_config_update_notifier", "false")
}

fn hosts_files(sandbox: &Sandbox) -> BTreeMap<&'static str, Option<Vec<u8>>> {
    let files = [
        ".claude/settings.json",
        ".codex/config.toml",
        ".codex/hooks.json",
        ".claude/skills/oct-nap/SKILL.md",
    ];
    files.into_iter().map(|file| (file, fs_err::read(sandbox.home().join(file)).ok())).collect()
}

/// Installs in one way, works in both hosts, and uninstalls.
fn assert_installs(install: impl Fn(&Sandbox)) {
    let sandbox = Sandbox::new();
    let (claude, codex) = (Claude::new(&sandbox), Codex::new(&sandbox));
    sandbox.write(".claude/settings.json", "{\n\t\"model\": \"opus\"\n}");
    let before = hosts_files(&sandbox);
    let uninstall = || sandbox.run(sandbox.bin("octet"), ["uninstall"]).output().success();
    let upgrade = || {
        if let Some(folder) = env::var_os("OCTET_TEST_PREVIOUS") {
            sandbox.run(Path::new(&folder).join("octet"), ["install"]).output().success();
        }
        install(&sandbox);
    };

    // Before the hosts have written anything of their own into those files.
    upgrade();
    uninstall();
    assert!(hosts_files(&sandbox) == before && !sandbox.octet_home().join("bin").exists());

    upgrade();
    let _ = fs_err::remove_dir_all(sandbox.home().join(".npm"));
    codex.trust_hooks();
    assert!(
        BINARIES.iter().chain(&["compact-queue-sidecar"]).all(|name| sandbox.bin(name).is_file())
    );
    sandbox
        .run(sandbox.bin("octet"), ["attic", "stash", "--slug", "a", "--body", "a finding"])
        .output()
        .success();
    assert_works(&sandbox, &claude);
    assert_works(&sandbox, &codex);
}

fn assert_works<H: Host>(sandbox: &Sandbox, host: &H) {
    host.model().script([Step::say("Done")]);
    host.ask("go");
    assert_eq!(host.model().last_request().count("a · finding · a finding"), 1);
    let doctor = host
        .run_beside(&sandbox.bin("octet"))
        .args(["doctor", "--host", H::NAME])
        .output()
        .success();
    assert!(!doctor.stdout.contains("warn"), "{doctor}");
}

#[test]
fn npx_installs_from_a_registry() {
    let url = registry::serve(&dist());
    assert_installs(|sandbox| {
        npx(sandbox, ["--yes", "octet-hooks", "install"])
            .env("npm_config_registry", &url)
            .output()
            .success();
    });
}

#[test]
fn npx_installs_from_the_tarballs_with_no_network() {
    let system = if cfg!(target_os = "macos") { "darwin" } else { "linux" };
    let cpu = if cfg!(target_arch = "aarch64") { "arm64" } else { "x64" };
    let tarballs = [
        dist().join(format!("octet-hooks-{VERSION}.tgz")),
        packed(&format!("{system}-{cpu}"), ".tgz"),
    ];
    assert_installs(|sandbox| {
        let packages = tarballs.iter().map(|path| format!("--package={}", path.display()));
        npx(sandbox, ["--yes", "--offline"])
            .args(packages)
            .args(["octet", "install"])
            .output()
            .success();
    });
}

#[test]
fn the_script_installs_from_a_server_through_a_pipe() {
    let (url, script) =
        (registry::serve(&dist()), fs_err::read(dist().join("install.sh")).unwrap());
    assert_installs(|sandbox| {
        sandbox.run("sh", []).stdin(&script).env("OCTET_RELEASE_URL", &url).output().success();
    });
}

#[test]
fn the_script_takes_the_archive_beside_it_unless_that_was_changed() {
    let (sandbox, archive) = (Sandbox::new(), archive());
    let name = archive.file_name().unwrap().to_str().unwrap();
    for file in ["install.sh", name, &format!("{name}.sha256")] {
        sandbox.write(format!("my downloads/{file}"), fs_err::read(dist().join(file)).unwrap());
    }
    let install = || sandbox.run("sh", ["../my downloads/install.sh", "--dry-run"]).output();
    assert!(install().success().stdout.contains("Would copy"));

    sandbox.write(format!("my downloads/{name}"), "something else");

    let refused = install();
    assert!(refused.code == 1 && refused.stderr.contains("checksum"), "{refused}");
}

#[test]
fn the_archive_has_its_checksums_and_licences() {
    let (sandbox, archive) = (Sandbox::new(), archive());
    sandbox.run("tar", ["--strip-components=1", "-xzf"]).arg(&archive).output().success();
    if cfg!(target_os = "linux") {
        sandbox.run("sha256sum", ["--check", "--strict", "SHA256SUMS"]).output().success();
    }
    assert!(sandbox.read("project/THIRD-PARTY.txt").contains("rusqlite v"));
}

#[test]
fn the_marketplace_leads_to_the_one_installation() {
    let sandbox = Sandbox::new();
    let mut claude = Claude::new(&sandbox);
    claude.put_on_path(&node_folder());
    claude.set_env("npm_config_registry", &registry::serve(&dist()));
    let checkout = Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap();
    claude.run(&["plugin", "marketplace", "add"]).arg(checkout).output().success();
    claude.run(&["plugin", "install", "octet-installer@octet"]).output().success();
    if let Some(folder) = env::var_os("OCTET_TEST_PREVIOUS") {
        sandbox.run(Path::new(&folder).join("octet"), ["install"]).output().success();
    }

    let said = claude.ask_with(&[], "/octet-install").output;
    assert!(said.stdout.contains("Octet is installed for Claude Code"), "{said}");
    assert!(claude.model().kinds().is_empty());

    assert!(sandbox.install(&[]).success().stdout.contains("up to date"));
    sandbox
        .run(sandbox.bin("attic-store"), ["stash", "--slug", "a", "--body", "a finding"])
        .output()
        .success();
    assert_works(&sandbox, &claude);
}

#[test]
fn what_cargo_installs_from_git_works() {
    assert_installs(|sandbox| {
        sandbox.run(provided("OCTET_TEST_FROM_GIT").join("octet"), ["install"]).output().success();
    });
}
