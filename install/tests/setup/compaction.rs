//! Claude Code's plugin, and the server in Codex's config.toml.

use crate::Bench;

const CONFIG: &str = ".codex/config.toml";

fn bench() -> Bench {
    Bench::new().with("compact-queue").with("compact-queue-sidecar")
}

#[test]
fn any_config_gets_the_server_once_and_its_bytes_back() {
    for theirs in [
        "# mine\nmodel = 'x'   # why\n\n[tui]\na = 1\n",
        "\u{feff}model = 'x'\r\n\r\n[mcp_servers.other]\r\ncommand = 'y'\r\n\r\n[tui]\r\n# end\r\n",
        "a = 1\r\nb = 2\n\r\n[tui]\nc = 3\r\n",
        "model = 'x'",
        "mcp_servers.other.command = 'y'\n",
        "[mcp_servers]\n",
        "",
        "\n",
    ] {
        let bench = bench();
        bench.sandbox.write(CONFIG, theirs);
        let before = bench.tree();

        bench.ok("install --host claude,codex");
        let config: toml_edit::DocumentMut = bench.sandbox.read(CONFIG).parse().unwrap();
        assert_eq!(config["mcp_servers"]["octet"]["args"][0].as_str(), Some("mcp"));
        assert!(bench.sandbox.bin("compact-queue-sidecar").exists());
        assert!(bench.ok("install --host claude,codex").stdout.contains("up to date"));

        bench.ok("uninstall");
        assert_eq!(bench.sandbox.read(CONFIG), theirs);
        assert!(bench.tree() == before);
    }
}

#[test]
fn a_key_of_the_users_survives_an_upgrade_and_a_foreign_server_is_left() {
    let bench = bench();
    bench.ok("install --host codex");
    bench.sandbox.write(CONFIG, bench.sandbox.read(CONFIG) + "enabled = false\n");
    bench.ok("install --host codex --portable");
    let config = bench.sandbox.read(CONFIG);
    assert!(
        config.contains("command = \"compact-queue\"") && config.ends_with("enabled = false\n")
    );

    let foreign = "[mcp_servers.octet]\ncommand = 'other'\n";
    bench.sandbox.write(CONFIG, foreign);
    assert!(bench.ok("install --host codex").stdout.contains("has another [mcp_servers.octet]"));
    bench.ok("uninstall");
    assert_eq!(bench.sandbox.read(CONFIG), foreign);
}

#[test]
fn a_broken_config_stops_the_install_before_any_change() {
    for (broken, cause) in [("model = \n", "line 1"), ("mcp_servers = 3\n", "not a table")] {
        let bench = bench();
        bench.sandbox.write(CONFIG, broken);
        let before = bench.tree();
        let output = bench.run("install --host claude,codex").output();
        assert!(
            output.code == 1 && output.stderr.contains(cause) && bench.tree() == before,
            "{output}"
        );
    }
}
