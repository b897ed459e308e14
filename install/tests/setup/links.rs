//! A cloned project's links lead no read or write out of it.

use fs_err::os::unix::fs::symlink;

use crate::Bench;

const INSTALL: &str = "install --scope project --host claude,codex";
const PLACES: [&str; 9] = [
    ".claude",
    ".claude/settings.json",
    ".claude/skills",
    ".claude/skills/oct-compact/SKILL.md",
    ".claude/skills/octet/hooks",
    ".claude/skills/octet/.mcp.json",
    ".codex/hooks.json",
    ".codex/config.toml",
    ".codex/skills/oct-help/agents",
];

#[test]
fn no_command_follows_a_link_out_of_the_project() {
    for place in PLACES {
        let bench = Bench::new().with("compact-queue").with("nap-note");
        bench.ok(INSTALL);
        let (link, outside) = (bench.sandbox.project().join(place), bench.sandbox.temp());
        fs_err::rename(&link, outside.join("target")).unwrap();
        symlink(outside.join("target"), &link).unwrap();
        let before = octet_tests::tree::files(&outside);

        let refused = bench.run(&format!("{INSTALL} --portable")).output();
        let doctor = bench.run("doctor").output().stdout;
        let uninstall = bench.ok("uninstall").stdout;

        assert_eq!(refused.code, 1, "{refused}");
        for said in [refused.stderr, doctor, uninstall] {
            assert!(said.contains(&format!("{place} is a link that leads out")), "{said}");
        }
        assert!(octet_tests::tree::files(&outside) == before, "{place}");
    }
}

#[test]
fn a_link_within_the_project_is_followed_and_one_among_the_hosts_files_is_only_removed() {
    let bench = Bench::new().with("compact-queue");
    let (shared, own) =
        (bench.sandbox.write("project/team/a", ""), bench.sandbox.write("own", "x"));
    symlink("team", bench.sandbox.project().join(".claude")).unwrap();
    bench.ok(INSTALL);
    assert!(shared.with_file_name("settings.json").exists());
    symlink(&own, shared.with_file_name("skills/octet/tsconfig.json")).unwrap();
    bench.ok("uninstall");
    assert!(own.exists() && !shared.with_file_name("skills").exists());
}
