//! The commands that the Windows build writes under wine, read by PowerShell. `cargo xtask cross wine` runs this.
#![cfg(target_os = "linux")]

use std::path::Path;

use octet_tests::{Output, Sandbox, provided, registry, tree};
use serde_json::{Value, json};

const HOME: &str = "Zoë's home (1)";

/// Prints each script's parse errors, and the programs that it calls.
const PARSE: &str = r#"
foreach ($script in Get-Content -Raw scripts.json | ConvertFrom-Json) {
    $errors = $null
    $tree = [Management.Automation.Language.Parser]::ParseInput($script, [ref]$null, [ref]$errors)
    $calls = $tree.FindAll({ $args[0] -is [Management.Automation.Language.CommandAst] }, $true)
    @{ script = $script; errors = @($errors.Message | Where-Object { $_ }); programs = @($calls | ForEach-Object { $_.GetCommandName() }) } | ConvertTo-Json -Compress
}"#;

fn powershell(sandbox: &Sandbox, args: &[&str], url: &str) -> Output {
    let run = sandbox
        .run(provided("OCTET_TEST_PWSH"), ["-NoProfile"])
        .args(args)
        .env("OCTET_RELEASE_URL", url);
    run.env("POWERSHELL_TELEMETRY_OPTOUT", "1").env("POWERSHELL_UPDATECHECK", "Off").output()
}

fn wine(sandbox: &Sandbox, program: &Path, args: &[&str], input: &str) -> String {
    // Wine's own processes outlive the program, and would hold a pipe open.
    let run = sandbox
        .run("sh", ["-c", r#"wine "$@" > "$TMPDIR/said" 2>&1"#, "sh"])
        .arg(program)
        .args(args)
        .stdin(input);
    let folders =
        [("OCTET_HOME", ".octet"), ("CLAUDE_CONFIG_DIR", ".claude"), ("CODEX_HOME", ".codex")];
    let run = folders
        .iter()
        .fold(run, |run, (name, folder)| run.env(name, on_drive(&sandbox.home().join(folder))));
    let code = run
        .env("WINEPREFIX", provided("OCTET_TEST_WINEPREFIX"))
        .env("WINEDEBUG", "-all")
        .output()
        .code;
    let said = sandbox.read(sandbox.temp().join("said"));
    assert!(code == 0, "{program:?} {args:?}: {said}");
    said
}

fn on_drive(path: &Path) -> String {
    format!("Z:{}", path.display()).replace('/', "\\")
}

/// The fenced blocks and the inline commands that name one of our programs.
fn commands_in(markdown: &str) -> Vec<String> {
    let parts = markdown.split("```").enumerate().flat_map(|(index, part)| match index % 2 {
        0 => Vec::from_iter(part.split('`').skip(1).step_by(2)),
        _ => vec![part.trim_start_matches("powershell")],
    });
    parts.filter(|text| text.contains(".exe")).map(str::to_owned).collect()
}

#[test]
fn every_generated_command_parses_and_calls_our_program() {
    let sandbox = Sandbox::with_home_named(HOME);
    sandbox.write(
        ".claude/settings.json",
        r#"{"statusLine": {"type": "command", "command": "echo 'mine'"}}"#,
    );
    wine(
        &sandbox,
        &provided("OCTET_TEST_WINDOWS").join("octet.exe"),
        &["install", "--host", "claude,codex"],
        "",
    );
    let installed = |name: &str| sandbox.bin(name).with_extension("exe");
    wine(&sandbox, &installed("octet"), &["pulse", "append"], "");

    let read = |file| serde_json::from_str::<Value>(&sandbox.read(file)).unwrap();
    let (claude, codex) = (read(".claude/settings.json"), read(".codex/hooks.json"));
    let groups = codex["hooks"].as_object().unwrap().values().flat_map(|it| it.as_array().unwrap());
    let handlers = groups.map(|group| &group["hooks"][0]).chain([&claude["statusLine"]]);
    let handlers = handlers.filter(|handler| handler["type"] == "command");
    let mut scripts = Vec::from_iter(handlers.map(|it| it["command"].as_str().unwrap().to_owned()));
    for (_, text) in
        tree::files(&sandbox.home()).iter().filter(|(path, _)| path.ends_with("SKILL.md"))
    {
        scripts.extend(commands_in(str::from_utf8(text).unwrap().split("\n---\n").nth(1).unwrap()));
    }
    let event = json!({"hook_event_name": "UserPromptSubmit", "session_id": "a", "cwd": on_drive(&sandbox.project()), "prompt": "$attic"});
    let reply = wine(
        &sandbox,
        &installed("attic-store"),
        &["on-event", "--host", "codex"],
        &event.to_string(),
    );
    let reply: Value = serde_json::from_str(&reply).unwrap();
    let rules = reply["hookSpecificOutput"]["additionalContext"].as_str().unwrap();
    scripts.push(
        rules.split("The one way is:").nth(1).unwrap().split("Other kinds").next().unwrap().into(),
    );
    let recipe = wine(&sandbox, &installed("saturation-check"), &["hook", "save-note"], "");
    let recipe =
        serde_json::Deserializer::from_str(&recipe).into_iter::<Value>().next().unwrap().unwrap();
    scripts.push(
        recipe["hooks"]["Stop"][0]["hooks"][0]["args"]
            .as_array()
            .unwrap()
            .last()
            .unwrap()
            .as_str()
            .unwrap()
            .into(),
    );
    sandbox.write("project/scripts.json", json!(scripts).to_string());

    let parsed = powershell(&sandbox, &["-Command", PARSE], "").success().stdout;

    assert!(scripts.len() > 50 && parsed.lines().count() == scripts.len(), "{parsed}");
    for line in parsed.lines() {
        let script: Value = serde_json::from_str(line).unwrap();
        let is_ours = script["programs"][0].as_str().is_some_and(|program| program.contains(HOME));
        assert!(script["errors"] == json!([]) && is_ours, "{script:#}");
    }
    let allowed = claude["permissions"]["allow"].to_string();
    assert_eq!(
        [allowed.matches("Bash(").count(), allowed.matches("PowerShell(& ").count()],
        [16, 16]
    );
    println!("{} commands were parsed.", scripts.len());
}

#[test]
fn the_install_script_checks_its_download_and_passes_its_options_on() {
    let (sandbox, name) = (Sandbox::new(), "octet-1-x86_64-pc-windows-gnu");
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).with_file_name("packaging/install.ps1");
    sandbox.write(
        "project/install.ps1",
        sandbox.read(source).replace("@VERSION@", "1").replace("@URL@", ""),
    );
    // A stand-in, since PowerShell on Linux starts no Windows program.
    sandbox.write(format!("project/{name}/octet.exe"), "#!/bin/sh\necho \"ran $*\"\n");
    let pack = format!(
        "chmod +x {name}/*; tar -czf {name}.tar.gz {name}; sha256sum {name}.tar.gz > {name}.tar.gz.sha256"
    );
    sandbox.run("sh", ["-ec", &pack]).output().success();
    let server = registry::serve(&sandbox.project());
    let install = |url| powershell(&sandbox, &["-File", "install.ps1", "--dry-run"], url);

    for url in ["", &server] {
        assert_eq!(install(url).success().stdout, "ran install --dry-run\n");
    }

    sandbox.write(format!("project/{name}.tar.gz"), "something else");
    let refused = install(&server);
    assert!(refused.code != 0 && refused.stderr.contains("checksum"), "{refused}");
}
