//! `octet config`.

use serde_json::json;

use crate::Bench;

const CONFIG: &str = ".octet/config.json";

#[test]
fn a_setting_is_set_shown_and_reset() {
    let bench = Bench::new();
    bench.ok("config set saturation-check.warn_at 60%,0.9");
    bench.ok("config set prices.gpt-5.5.input 4.5");
    assert_eq!(
        bench.json(CONFIG),
        json!({"version": 1, "saturation-check": {"warn_at": [0.6, 0.9]}, "prices": {"gpt-5.5": {"input": 4.5}}})
    );
    let get = || bench.run("config get saturation-check.warn_at --json");
    assert_eq!(get().output().json()["origin"], "config");
    let overridden = get().env("OCTET_SATURATION_CHECK_WARN_AT", "70%").output().json();
    assert_eq!(
        [&overridden["origin"], &overridden["value"]],
        [&json!("environment"), &json!([0.7])]
    );

    bench.ok("config reset saturation-check.warn_at");
    assert_eq!(bench.ok("config get saturation-check.warn_at").stdout, "0.5,0.85\n");
    bench.ok("config reset --all");
    assert_eq!(bench.json(CONFIG), json!({"version": 1}));
}

#[test]
fn an_edit_keeps_the_files_style_spelling_and_unknown_keys() {
    let bench = Bench::new();
    let file =
        "\u{feff}{\r\n\t\"version\": 1,\r\n\t\"Window\": \"1m\",\r\n\t\"mine\": [1]\r\n}\r\n";
    bench.sandbox.write(CONFIG, file);
    bench.ok("config set window 150k");
    assert_eq!(bench.sandbox.read(CONFIG), file.replace("\"1m\"", "150000"));
    assert!(bench.ok("config").stderr.contains("mine in config.json is not a setting"));
}

#[test]
fn a_bad_value_or_file_is_refused_and_loses_nothing() {
    let bench = Bench::new();
    for (file, line, cause) in [
        ("{}", "config set window lots", "expected a size"),
        ("{}", "config set saturation-check.warn_at 50,85", "expected a share"),
        ("{}", "config set prices.m.input -1", "expected a number"),
        ("{}", "config set windw 1", "there is no setting"),
        ("{\"off\": true,}", "config set off false", "line 1 column 14"),
        ("{\"off\": true,}", "config", "line 1 column 14"),
        ("{\"version\": 2}", "config set off true", "newer Octet"),
    ] {
        bench.sandbox.write(CONFIG, file);
        let output = bench.run(line).output();
        assert!(output.code == 1 && output.stderr.contains(cause), "{output}");
        assert_eq!(bench.sandbox.read(CONFIG), file);
    }
}
